//! The buffers and images that a config file declares, and the ways in which its passes use them.

use crate::sync::strategy::choice;
use ash::vk::Format;

choice!(
    /// The key under which a pass lists a resource. `Reads` and `Writes` stand for the usual way to do so.
    UseKey {
        Reads, Writes, Indirect, Vertex, Index, Uniform, Sampled, StorageRead, StorageWrite, Storage, Color, Depth,
        DepthTest, From, To
    }
);

/// One `[[buffer]]` or `[[image]]` table of a config file.
#[derive(Clone, Debug, PartialEq)]
pub struct CustomResource {
    pub name: String,
    pub shape: CustomShape,
}

/// A buffer or an image, as a config file states it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CustomShape {
    Buffer {
        bytes: u64,
    },
    /// Without `mips`, it has as many as its size allows.
    Image {
        size: ImageSize,
        format: Format,
        mips: Option<u32>,
        layers: u32,
    },
}

/// The size of an image's first mip.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ImageSize {
    Pixels([u32; 2]),
    /// This multiple of each side of the frame.
    OfFrame(f64),
}

/// One entry in one of a pass's lists of resources.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CustomUse {
    pub key: UseKey,
    pub resource: String,
    pub mip: Option<u32>,
    pub layer: Option<u32>,
    /// It reads what the last frame left, even if an earlier pass has written the resource in this one.
    pub last_frame: bool,
}
