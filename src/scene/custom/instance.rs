//! One of the passes that a `[[pass]]` table stands for, with all that it uses.

use crate::gpu::copies::{CopyCommand, CopyEnd};
use crate::gpu::formats::TexelFormat;
use crate::gpu::memory::Shape;
use crate::scene::frame::Frame;
use crate::settings::custom::CustomPass;
use crate::sync::plan::{PassLabel, Range, Region, ResourceLabel};
use crate::sync::usage::Usage;

/// A pass on its way into the frame.
pub struct PassInstance<'a> {
    pub pass: &'a CustomPass,
    pub label: PassLabel,
    pub uses: Vec<InstanceUse>,
    pub copies: Vec<CopyCommand>,
}

/// A use, and what the pass finds there.
#[derive(Clone, Copy, Debug)]
pub struct InstanceUse {
    pub region: Region,
    pub usage: Usage,
    /// How many frames ago its contents were written.
    pub age: u32,
    /// The pass's command really makes it. One beyond the device's limits is only waited for.
    pub is_made: bool,
    /// How many of its first texels or words hold a tag.
    pub tagged: u32,
    /// Every mip and layer is tagged like the first, as far as it is wide.
    pub is_tagged_throughout: bool,
}

impl PassInstance<'_> {
    /// The label of a resource that is this pass's alone.
    pub fn private_resource(&self, purpose: &'static str, index: usize) -> ResourceLabel {
        let number = if index > 0 { format!(" {}", index + 1) } else { String::new() };
        self.label.derive(purpose, index, format!("{} {purpose}{number}", self.label.name))
    }
}

impl InstanceUse {
    pub fn new((region, usage): (Region, Usage)) -> Self {
        Self { region, usage, age: 0, is_made: true, tagged: 0, is_tagged_throughout: false }
    }

    pub fn end(&self, frame: &Frame) -> CopyEnd {
        (frame.resources[self.region.resource].description.shape, self.region.range)
    }

    /// Absent for a buffer.
    pub fn format(&self, frame: &Frame) -> Option<&'static TexelFormat> {
        TexelFormat::of(self.end(frame).0.format())
    }

    /// Its counts of mips and of layers.
    pub fn counts(&self) -> [u32; 2] {
        match self.region.range {
            Range::Image { mip_count, layer_count, .. } => [mip_count, layer_count],
            Range::Bytes { .. } => [1, 1],
        }
    }
}

/// The size of a region's first mip; absent for a buffer.
pub fn size_of_region(frame: &Frame, region: Region) -> Option<[u32; 2]> {
    match (frame.resources[region.resource].description.shape, region.range) {
        (Shape::Image(shape), Range::Image { base_mip, .. }) => Some(shape.mip_size(base_mip)),
        _ => None,
    }
}

/// Each layer of each mip by itself, or a buffer as it is.
pub fn subresources(region: Region) -> Vec<Region> {
    let Range::Image { base_mip, mip_count, base_layer, layer_count, aspects } = region.range else {
        return vec![region];
    };
    let single = |base_mip, base_layer| Range::Image { base_mip, mip_count: 1, base_layer, layer_count: 1, aspects };
    let layers_of = |mip| (base_layer..base_layer + layer_count).map(move |layer| single(mip, layer));
    (base_mip..base_mip + mip_count).flat_map(layers_of).map(|range| Region { range, ..region }).collect()
}
