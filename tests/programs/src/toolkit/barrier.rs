//! A barrier, described once for both of Vulkan's APIs.

use ash::vk;

use super::{
    resources::{Buffer, Image},
    scope::Scope,
};

#[derive(Clone, Copy)]
enum Target {
    Global,
    Buffer(Buffer),
    Image(vk::Image, vk::ImageSubresourceRange),
}

#[derive(Clone, Copy)]
pub struct Barrier {
    pub src: Scope,
    pub dst: Scope,
    target: Target,
    layouts: [vk::ImageLayout; 2],
    families: [u32; 2],
}

pub fn global(src: Scope, dst: Scope) -> Barrier {
    Barrier { src, dst, target: Target::Global, layouts: Default::default(), families: [vk::QUEUE_FAMILY_IGNORED; 2] }
}

impl Buffer {
    pub fn barrier(self, src: Scope, dst: Scope) -> Barrier {
        Barrier { target: Target::Buffer(self), ..global(src, dst) }
    }
}

impl Image {
    pub fn barrier(self, src: Scope, dst: Scope) -> Barrier {
        Barrier { target: Target::Image(self.raw, self.range()), layouts: [self.layout; 2], ..global(src, dst) }
    }
}

/// The three lists of a barrier command.
#[derive(Default)]
pub struct Entries<M, B, I> {
    pub memory: Vec<M>,
    pub buffers: Vec<B>,
    pub images: Vec<I>,
}

type Entries2 =
    Entries<vk::MemoryBarrier2<'static>, vk::BufferMemoryBarrier2<'static>, vk::ImageMemoryBarrier2<'static>>;
type LegacyEntries =
    Entries<vk::MemoryBarrier<'static>, vk::BufferMemoryBarrier<'static>, vk::ImageMemoryBarrier<'static>>;

/// Puts a barrier in its list. The two APIs' structures differ only in their masks.
macro_rules! push_entry {
    ($entries:ident, $barrier:expr, $memory:ident, $buffer:ident, $image:ident, { $($masks:tt)* }) => {{
        let Barrier { target, layouts: [old_layout, new_layout], families, .. } = $barrier;
        let [src_queue_family_index, dst_queue_family_index] = families;
        match target {
            Target::Global => $entries.memory.push(vk::$memory { $($masks)* ..Default::default() }),
            Target::Buffer(Buffer { raw: buffer, offset, size, .. }) => $entries.buffers.push(vk::$buffer {
                $($masks)* src_queue_family_index, dst_queue_family_index, buffer, offset, size, ..Default::default()
            }),
            Target::Image(image, subresource_range) => $entries.images.push(vk::$image {
                $($masks)* src_queue_family_index, dst_queue_family_index, old_layout, new_layout, image,
                subresource_range, ..Default::default()
            }),
        }
    }};
}

impl Barrier {
    pub fn to_layout(self, layout: vk::ImageLayout) -> Self {
        Self { layouts: [self.layouts[0], layout], ..self }
    }

    pub fn families(self, from: u32, to: u32) -> Self {
        Self { families: [from, to], ..self }
    }
}

impl LegacyEntries {
    pub fn legacy(barriers: &[Barrier]) -> Self {
        let mut entries = Self::default();
        for &it in barriers {
            push_entry!(entries, it, MemoryBarrier, BufferMemoryBarrier, ImageMemoryBarrier, {
                src_access_mask: it.src.legacy_accesses(), dst_access_mask: it.dst.legacy_accesses(),
            });
        }
        entries
    }
}

impl Entries2 {
    pub fn new(barriers: &[Barrier]) -> Self {
        let mut entries = Self::default();
        for &it in barriers {
            push_entry!(entries, it, MemoryBarrier2, BufferMemoryBarrier2, ImageMemoryBarrier2, {
                src_stage_mask: it.src.0, src_access_mask: it.src.1,
                dst_stage_mask: it.dst.0, dst_access_mask: it.dst.1,
            });
        }
        entries
    }

    pub fn info(&self) -> vk::DependencyInfo<'_> {
        let info = vk::DependencyInfo::default().memory_barriers(&self.memory);
        info.buffer_memory_barriers(&self.buffers).image_memory_barriers(&self.images)
    }
}
