//! Buffers, images and swapchains, and the parts of them that commands name.

use super::ids::{AllocationId, Name, ResourceId, SemaphoreId};
use crate::sync::masks::{Aspects, Layout};
use std::ops;

/// A buffer, an image or a swapchain, in all its copies.
#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    pub name: Name,
    /// Tells the same memory from one plan to the next. A recreated resource has a new identity; its name may stay.
    pub identity: u64,
    pub kind: ResourceKind,
    pub sharing: Sharing,
    /// Each frame uses the next copy in turn.
    pub copies: u32,
    /// The layout before the first frame. If it is not stated, it is whatever the first use expects.
    pub initial_layout: Option<Layout>,
    /// The queue family that owns it before the first frame. If none does, the first use takes it.
    pub initial_family: Option<u32>,
    /// Absent if no other resource shares its memory.
    pub binding: Option<MemoryBinding>,
    /// It is a recorded multi-planar image, and its mips stand for its planes.
    pub has_planes: bool,
}

/// What a resource is, with its size.
#[derive(Clone, Debug, PartialEq)]
pub enum ResourceKind {
    /// A plan file need not state the size, which is then `u64::MAX`.
    Buffer { size: u64 },
    /// With `implicit_transfer`, maintenance9 covers this image too.
    Image { mips: u32, layers: u32, aspects: Aspects, implicit_transfer: bool },
    /// Each frame acquires one image, which signals `acquired`, and ends by presenting it after `presented`.
    Swapchain { acquired: SemaphoreId, presented: SemaphoreId },
}

/// `VkSharingMode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Sharing {
    #[default]
    Exclusive,
    Concurrent,
}

/// The bytes of an allocation that a resource is bound to. Each copy has an allocation of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct MemoryBinding {
    pub allocation: AllocationId,
    pub bytes: ops::Range<u64>,
}

/// A part of one copy of a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    pub resource: ResourceId,
    /// Picks the copy that an earlier frame called its own.
    pub frames_ago: u32,
    pub range: Range,
}

/// Bytes of a buffer, or subresources of an image. "All that remains" is resolved before a plan is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Range {
    Bytes { offset: u64, size: u64 },
    Image { base_mip: u32, mip_count: u32, base_layer: u32, layer_count: u32, aspects: Aspects },
}

/// The texels from `min` up to, but not including, `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rect {
    pub min: [u32; 2],
    pub max: [u32; 2],
}

impl Resource {
    /// An exclusive resource of one copy, with memory of its own.
    pub fn new(name: impl Into<Name>, identity: u64, kind: ResourceKind) -> Self {
        Self {
            name: name.into(),
            identity,
            kind,
            sharing: Sharing::Exclusive,
            copies: 1,
            initial_layout: None,
            initial_family: None,
            binding: None,
            has_planes: false,
        }
    }

    pub fn is_buffer(&self) -> bool {
        matches!(self.kind, ResourceKind::Buffer { .. })
    }

    /// The bytes of shared memory that `range` may occupy. An image's subresources may lie anywhere in its binding.
    pub fn shared_bytes(&self, range: Range) -> Option<MemoryBinding> {
        let MemoryBinding { allocation, bytes } = self.binding.clone()?;
        let bytes = match range {
            Range::Image { .. } => bytes,
            Range::Bytes { offset, size } => {
                let start = bytes.start.saturating_add(offset);
                start..start.saturating_add(size)
            }
        };
        Some(MemoryBinding { allocation, bytes })
    }
}

impl ResourceKind {
    pub fn whole(&self) -> Range {
        let image = |mip_count, layer_count, aspects| Range::Image {
            base_mip: 0,
            mip_count,
            base_layer: 0,
            layer_count,
            aspects,
        };
        match *self {
            Self::Buffer { size } => Range::Bytes { offset: 0, size },
            Self::Image { mips, layers, aspects, .. } => image(mips, layers, aspects),
            Self::Swapchain { .. } => image(1, 1, Aspects::COLOR),
        }
    }
}

impl Rect {
    pub fn overlaps(self, other: Self) -> bool {
        (0..2).all(|axis| self.min[axis] < other.max[axis] && other.min[axis] < self.max[axis])
    }
}

impl MemoryBinding {
    pub fn overlaps(&self, other: &Self) -> bool {
        self.allocation == other.allocation && self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end
    }
}

impl Range {
    /// `NONE` for a buffer.
    pub fn aspects(self) -> Aspects {
        match self {
            Self::Bytes { .. } => Aspects::NONE,
            Self::Image { aspects, .. } => aspects,
        }
    }

    /// 1 for a buffer.
    pub fn layer_count(self) -> u32 {
        if let Self::Image { layer_count, .. } = self { layer_count } else { 1 }
    }

    /// Whether `part` is not empty, and lies within this range.
    pub fn contains(self, part: Self) -> bool {
        let within = |(all, part): (ops::Range<u128>, ops::Range<u128>)| {
            !part.is_empty() && all.start <= part.start && part.end <= all.end
        };
        let same_kind = matches!(self, Self::Bytes { .. }) == matches!(part, Self::Bytes { .. });
        let has_aspect = matches!(part, Self::Bytes { .. }) || !part.aspects().is_empty();
        same_kind && has_aspect && self.aspects().contains(part.aspects()) && self.axes().zip(part.axes()).all(within)
    }

    pub fn overlaps(self, other: Self) -> bool {
        let share_aspects = self.aspects().is_empty() || self.aspects().intersects(other.aspects());
        share_aspects
            && self.axes().zip(other.axes()).all(|(one, other)| one.start < other.end && other.start < one.end)
    }

    /// Bytes, or mips and then layers.
    fn axes(self) -> impl Iterator<Item = ops::Range<u128>> {
        let axis = |first: u64, count: u64| u128::from(first)..u128::from(first) + u128::from(count);
        match self {
            Self::Bytes { offset, size } => [axis(offset, size), 0..1],
            Self::Image { base_mip, mip_count, base_layer, layer_count, .. } => {
                [axis(base_mip.into(), mip_count.into()), axis(base_layer.into(), layer_count.into())]
            }
        }
        .into_iter()
    }
}
