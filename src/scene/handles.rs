//! Typed handles to a frame's buffers and images, and the ways in which a pass can use each kind.

use crate::sync::plan::{Range, Region, ResourceId};
use crate::sync::usage::{Load, ShaderStage, Usage};
use std::marker::PhantomData;

/// A resource of the frame, or a part of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ResourceHandle<Kind> {
    region: Region,
    kind: PhantomData<Kind>,
}

/// Marks the handle of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OfBuffer {}

/// Marks the handle of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OfImage {}

/// Marks a handle that allows only what buffers and images have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OfEither {}

/// A buffer has no mips or layers, and can be neither sampled nor drawn to.
pub type Buffer = ResourceHandle<OfBuffer>;
/// An image has no byte ranges, and holds no vertices or indirect arguments.
pub type Image = ResourceHandle<OfImage>;

/// What a pass does to a part of a resource.
pub type DeclaredUse = (Region, Usage);

impl<Kind> ResourceHandle<Kind> {
    /// `region` must be of a resource of this kind.
    pub(super) fn new(region: Region) -> Self {
        Self { region, kind: PhantomData }
    }

    pub(super) fn region(self) -> Region {
        self.region
    }

    pub fn id(self) -> ResourceId {
        self.region.resource
    }

    /// The copy that was current so many frames ago.
    pub fn ago(self, frames_ago: u32) -> Self {
        Self::new(Region { frames_ago, ..self.region })
    }

    /// An image's mips one by one, or a buffer as it is.
    pub fn each_mip(self) -> Vec<Self> {
        let Range::Image { base_mip, mip_count, .. } = self.region.range else { return vec![self] };
        (base_mip..base_mip + mip_count).map(|mip| Self::new(Image::new(self.region).mip(mip).region)).collect()
    }

    pub fn storage_read(self, stage: ShaderStage) -> DeclaredUse {
        (self.region, Usage::StorageRead(stage))
    }

    /// Overwrites all of it.
    pub fn storage_write(self, stage: ShaderStage) -> DeclaredUse {
        (self.region, Usage::StorageWrite(stage))
    }

    pub fn storage_read_write(self, stage: ShaderStage) -> DeclaredUse {
        (self.region, Usage::StorageReadWrite(stage))
    }

    pub fn copy_source(self) -> DeclaredUse {
        (self.region, Usage::CopySource)
    }

    pub fn copy_destination(self) -> DeclaredUse {
        (self.region, Usage::CopyDestination)
    }

    /// A clear or a fill command overwrites it.
    pub fn cleared(self) -> DeclaredUse {
        (self.region, Usage::Clear)
    }
}

impl Buffer {
    /// One of its equal parts of `size` bytes.
    pub fn part(self, index: u32, size: u64) -> Self {
        Self::new(Region { range: Range::Bytes { offset: u64::from(index) * size, size }, ..self.region })
    }

    pub fn indirect_arguments(self) -> DeclaredUse {
        (self.region, Usage::IndirectArguments)
    }

    pub fn vertex_buffer(self) -> DeclaredUse {
        (self.region, Usage::VertexBuffer)
    }
}

impl Image {
    pub fn mip(mut self, mip: u32) -> Self {
        let Range::Image { base_mip, mip_count, .. } = &mut self.region.range else { unreachable!("it is an image") };
        (*base_mip, *mip_count) = (mip, 1);
        self
    }

    pub fn layer(mut self, layer: u32) -> Self {
        let Range::Image { base_layer, layer_count, .. } = &mut self.region.range else {
            unreachable!("it is an image")
        };
        (*base_layer, *layer_count) = (layer, 1);
        self
    }

    pub fn sampled(self, stage: ShaderStage) -> DeclaredUse {
        (self.region, Usage::Sampled(stage))
    }

    pub fn color_attachment(self, load: Load) -> DeclaredUse {
        (self.region, Usage::Color(load))
    }

    pub fn depth_attachment(self, load: Load) -> DeclaredUse {
        (self.region, Usage::Depth(load))
    }
}
