//! What a device allows of a pass's uses: how many it can bind, and in which formats.

use super::instance::InstanceUse;
use crate::gpu::memory::Format;
use crate::gpu::work::{MAX_BOUND_USES, descriptor_type};
use crate::scene::frame::Frame;
use crate::sync::usage::{ShaderStage, Usage};
use ash::vk::{DescriptorType, FormatFeatureFlags2 as Features};
use std::collections::HashMap;

/// Every device can bind this many.
const MAX_VERTEX_BUFFERS: u32 = 16;
/// The instruments' two, and the filler.
const OTHER_STORAGE_BUFFERS: u32 = 3;

/// Keeps to the device's limits, and puts the uses that are made first: a shader reports on a use by its place.
pub fn choose_uses_to_make(frame: &Frame, uses: &mut [InstanceUse]) {
    let mut descriptors: HashMap<_, _> = frame.device.max_descriptors.into_iter().collect();
    descriptors.entry(DescriptorType::STORAGE_BUFFER).and_modify(|left| *left -= OTHER_STORAGE_BUFFERS);
    let mut inputs = HashMap::from([
        (Usage::IndirectArguments, 1),
        (Usage::IndexBuffer, 1),
        (Usage::VertexBuffer, MAX_VERTEX_BUFFERS),
    ]);
    let mut by_urgency: Vec<_> = uses.iter_mut().collect();
    by_urgency.sort_by_key(|used| (descriptor_type(used.region, used.usage).is_some(), !used.usage.writes()));
    // One place is the filler's.
    let mut places = MAX_BOUND_USES - 1;
    for used in by_urgency {
        let of_descriptor = descriptor_type(used.region, used.usage).and_then(|kind| descriptors.get_mut(&kind));
        let left = of_descriptor.or(inputs.get_mut(&used.usage));
        used.is_made = places > 0 && left.as_deref() != Some(&0);
        if used.is_made {
            places -= 1;
            left.into_iter().for_each(|left| *left -= 1);
        }
    }
    uses.sort_by_key(|used| !used.is_made);
}

pub fn why_unsupported(frame: &Frame, used: &InstanceUse) -> Option<String> {
    let name = &frame.resources[used.region.resource].description.name;
    let writes_in_draw = matches!(
        used.usage,
        Usage::StorageWrite(ShaderStage::Fragment) | Usage::StorageReadWrite(ShaderStage::Fragment)
    );
    if writes_in_draw && !frame.device.raster_stores {
        return Some(format!("this device's fragment shaders cannot write storage, such as `{name}`"));
    }
    let format = used.format(frame)?;
    let without_qualifier = |features| if format.qualifier().is_none() { features } else { Features::empty() };
    let (read, write) = (Features::STORAGE_READ_WITHOUT_FORMAT, Features::STORAGE_WRITE_WITHOUT_FORMAT);
    let storage = |features| (Features::STORAGE_IMAGE | without_qualifier(features), "as a storage image");
    let (features, purpose) = match used.usage {
        Usage::Sampled(_) | Usage::SampledWhileTested(_) => (Features::SAMPLED_IMAGE, "for sampling"),
        Usage::StorageRead(_) => storage(read),
        Usage::StorageWrite(_) => storage(write),
        Usage::StorageReadWrite(_) => storage(read | write),
        Usage::Color(_) => (Features::COLOR_ATTACHMENT, "as a colour target"),
        Usage::Depth(_) | Usage::DepthTest => (Features::DEPTH_STENCIL_ATTACHMENT, "as a depth attachment"),
        _ => (Features::empty(), "in a copy"),
    };
    let is_supported =
        |format: Format| frame.device.supports(format, features | Features::TRANSFER_SRC | Features::TRANSFER_DST);
    (!is_supported(format.format))
        .then(|| format!("this device cannot use {} {purpose}; give `{name}` another format", format.name))
}
