//! What carries the frame tag at the start of a config's buffer or image, as bytes for the host to write.

use super::formats::TexelFormat;
use ash::vk::Format;
use std::sync::Arc;

/// Tags are checked in this many of an image's first texels, as in shaders/load.glsl.
pub const CHECKED_TEXELS: u32 = 64;
/// The tag of memory that no frame has written.
pub const POISON_TAG: u8 = 1;

/// The first bytes of a resource, for any tag.
#[derive(Clone, Debug, PartialEq)]
pub enum Stamp {
    /// Each word of a buffer is `base + factor * (tag & mask)`, of these three numbers.
    Words(Arc<[[u32; 3]]>),
    Texels(Format),
}

impl Stamp {
    pub fn bytes(&self, tag: u8) -> Vec<u8> {
        match self {
            Self::Words(words) => {
                let word = |[base, factor, mask]: &[u32; 3]| base + factor * (u32::from(tag) & mask);
                words.iter().flat_map(|terms| word(terms).to_le_bytes()).collect()
            }
            Self::Texels(format) => {
                let format = TexelFormat::of(*format).expect("a config's images have known formats");
                format.tagged_texel(tag).repeat(CHECKED_TEXELS as usize)
            }
        }
    }

    pub fn size(&self) -> u64 {
        self.bytes(0).len() as u64
    }

    /// The stamp of each tag in turn. An upload that begins at one of them carries that tag, with no work for the host.
    pub fn of_every_tag(&self) -> Vec<u8> {
        (0..=u8::MAX).flat_map(|tag| self.bytes(tag)).collect()
    }
}
