//! Binds what each pass declared: ordinary descriptors over exact ranges, which validation can follow.

use super::program::{FIRST_OWN_BINDING, InstrumentBinding};
use super::recorder::Recorder;
use crate::error::Result;
use crate::gpu::device::Device;
use crate::gpu::failure::During;
use crate::gpu::owned::Owned;
use crate::gpu::work::{Work, descriptor_type};
use crate::sync::masks::Aspects;
use crate::sync::plan::{Range, Region};
use crate::sync::usage::Usage;
use ash::vk;
use std::slice;
use std::sync::Arc;

/// Every device can bind this much of a uniform buffer.
const UNIFORM_BYTES: u64 = 16384;

/// The samplers that all passes share.
pub(super) struct Samplers {
    linear: Owned<vk::Sampler>,
    /// For depth, and for any format that the device cannot filter.
    nearest: Owned<vk::Sampler>,
}

impl Samplers {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let sampler = |name, filter| {
            let edge = vk::SamplerAddressMode::CLAMP_TO_EDGE;
            let info = vk::SamplerCreateInfo::default().mag_filter(filter).min_filter(filter);
            // SAFETY: a plain sampler needs no feature.
            unsafe {
                device.own(name, device.raw.create_sampler(&info.address_mode_u(edge).address_mode_v(edge), None))
            }
        };
        Ok(Self { linear: sampler("linear", vk::Filter::LINEAR)?, nearest: sampler("nearest", vk::Filter::NEAREST)? })
    }
}

enum Descriptor {
    Buffer(vk::DescriptorType, vk::DescriptorBufferInfo),
    Image(vk::DescriptorType, vk::DescriptorImageInfo),
}

impl Recorder<'_, '_> {
    /// One allocation and one update serve the whole frame.
    pub fn write_descriptor_sets(&self, samplers: &Samplers) -> Result<Vec<vk::DescriptorSet>> {
        // `binders` are the passes that get a set; a descriptor goes with its set's place among them, and its binding.
        let (mut binders, mut layouts, mut descriptors) = (Vec::new(), Vec::new(), Vec::new());
        for (index, pass) in self.program.passes.iter().enumerate() {
            let first_binding = match (&pass.pipeline, &self.input.overlay) {
                (Some(pipeline), _) => {
                    layouts.push(*pipeline.set_layout);
                    for binding in InstrumentBinding::needed_by(&pass.job) {
                        let slot = self.slot.pools.instruments.slot(binding, index);
                        descriptors.push((
                            binders.len(),
                            binding as u32,
                            Descriptor::Buffer(vk::DescriptorType::STORAGE_BUFFER, slot),
                        ));
                    }
                    FIRST_OWN_BINDING
                }
                (None, Some(overlay)) if pass.job.work == Work::Overlay => {
                    layouts.push(overlay.atlas_layout());
                    0
                }
                _ => continue,
            };
            for (binding, (region, usage)) in (first_binding..).zip(pass.job.bound_uses()) {
                descriptors.push((binders.len(), binding, self.descriptor(region, usage, samplers)?));
            }
            binders.push(index);
        }

        let pool = *self.slot.pools.descriptors;
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        // SAFETY: the slot has sole use of its pool, and its last frame is complete.
        unsafe { self.device.raw.reset_descriptor_pool(pool, Default::default()) }.during("freeing descriptor sets")?;
        // SAFETY: the pool has room for every pass.
        let sets = unsafe { self.device.raw.allocate_descriptor_sets(&info) }.during("allocating descriptor sets")?;
        let writes: Vec<_> = (descriptors.iter())
            .map(|(set, binding, descriptor)| {
                let write = vk::WriteDescriptorSet::default().dst_set(sets[*set]).dst_binding(*binding);
                match descriptor {
                    Descriptor::Buffer(kind, buffer) => {
                        write.descriptor_type(*kind).buffer_info(slice::from_ref(buffer))
                    }
                    Descriptor::Image(kind, image) => write.descriptor_type(*kind).image_info(slice::from_ref(image)),
                }
            })
            .collect();
        // SAFETY: the sets are new, and their layouts were made from the same declarations as the writes.
        unsafe { self.device.raw.update_descriptor_sets(&writes, &[]) };

        let mut by_pass = vec![vk::DescriptorSet::null(); self.program.passes.len()];
        for (pass, set) in binders.into_iter().zip(sets) {
            // SAFETY: the set is new.
            unsafe { self.device.name_with(set, &self.program.passes[pass].label) };
            by_pass[pass] = set;
        }
        Ok(by_pass)
    }

    fn descriptor(&self, region: Region, usage: Usage, samplers: &Samplers) -> Result<Descriptor> {
        let (kind, device) =
            (descriptor_type(region, usage).expect("the job's rules held"), self.device.capabilities());
        let mut region = region;
        match &mut region.range {
            &mut Range::Bytes { offset, size } => {
                let most =
                    if kind == vk::DescriptorType::UNIFORM_BUFFER { UNIFORM_BYTES } else { device.max_storage_bytes };
                let info = vk::DescriptorBufferInfo { buffer: self.buffer(region), offset, range: size.min(most) };
                return Ok(Descriptor::Buffer(kind, info));
            }
            // A shader sees one aspect.
            Range::Image { aspects, .. } => *aspects &= !Aspects::STENCIL,
        }
        let can_filter = region.range.aspects() == Aspects::COLOR
            && device.supports(self.shape(region).format(), vk::FormatFeatureFlags2::SAMPLED_IMAGE_FILTER_LINEAR);
        let sampler = match kind {
            vk::DescriptorType::STORAGE_IMAGE => vk::Sampler::null(),
            _ if can_filter => *samplers.linear,
            _ => *samplers.nearest,
        };
        let image = vk::DescriptorImageInfo { sampler, image_view: self.view(region)?, image_layout: usage.layout() };
        Ok(Descriptor::Image(kind, image))
    }
}
