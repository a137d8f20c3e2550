//! The barrier structures of one call in either API, described for the recording.

use ash::vk;
use serde_json::{Value, json};

use crate::{names::name, raw::slice, record::merge};

/// Both APIs spell their fields alike but share no type, so this expands once for each.
macro_rules! dependency {
    ($type:ident, $memory:ident, $buffer:ident, $image:ident) => {
        pub struct $type<'a> {
            pub memory: &'a [vk::$memory<'a>],
            pub buffers: &'a [vk::$buffer<'a>],
            pub images: &'a [vk::$image<'a>],
        }

        impl<'a> $type<'a> {
            pub fn new(memory: &'a [vk::$memory<'a>], buffers: &'a [vk::$buffer<'a>], images: &'a [vk::$image<'a>]) -> Self {
                Self { memory, buffers, images }
            }

            /// Everything but the stage masks, in the order memory, buffers, images.
            fn entries(&self) -> impl Iterator<Item = Value> {
                let memory = self.memory.iter().map(|it| dependency!(@entry it, "memory"));
                let buffers = self.buffers.iter().map(|it| {
                    dependency!(@resource it, "buffer", it.buffer, json!({"offset": it.offset, "size": it.size}))
                });
                let images = self.images.iter().map(|it| {
                    let layouts = json!({"old_layout": it.old_layout.as_raw(), "new_layout": it.new_layout.as_raw()});
                    let range = merge(layouts, super::subresources(&it.subresource_range));
                    dependency!(@resource it, "image", it.image, range)
                });
                memory.chain(buffers).chain(images)
            }
        }
    };
    (@entry $it:ident, $kind:literal) => {
        json!({"kind": $kind, "src_access": $it.src_access_mask.as_raw(), "dst_access": $it.dst_access_mask.as_raw()})
    };
    (@resource $it:ident, $kind:literal, $handle:expr, $range:expr) => {{
        let families = json!({"src_family": $it.src_queue_family_index, "dst_family": $it.dst_queue_family_index});
        [json!({"resource": name($handle)}), families, $range].into_iter().fold(dependency!(@entry $it, $kind), merge)
    }};
}

dependency!(Legacy, MemoryBarrier, BufferMemoryBarrier, ImageMemoryBarrier);
dependency!(Sync2, MemoryBarrier2, BufferMemoryBarrier2, ImageMemoryBarrier2);

impl Legacy<'_> {
    /// The call's stage masks are repeated in every entry, so that both APIs read alike.
    pub fn describe(
        &self,
        src: vk::PipelineStageFlags,
        dst: vk::PipelineStageFlags,
        flags: vk::DependencyFlags,
    ) -> Value {
        let stages = json!({"src_stage": src.as_raw(), "dst_stage": dst.as_raw()});
        let barriers: Value = self.entries().map(|entry| merge(entry, stages.clone())).collect();
        merge(json!({"api": "legacy", "flags": flags.as_raw(), "barriers": barriers}), stages)
    }
}

impl<'a> Sync2<'a> {
    unsafe fn read(info: &vk::DependencyInfo<'a>) -> Self {
        Self::new(
            slice(info.p_memory_barriers, info.memory_barrier_count),
            slice(info.p_buffer_memory_barriers, info.buffer_memory_barrier_count),
            slice(info.p_image_memory_barriers, info.image_memory_barrier_count),
        )
    }

    pub unsafe fn describe(info: &vk::DependencyInfo<'a>) -> Value {
        let this = Self::read(info);
        let stages = (this.memory.iter().map(|it| (it.src_stage_mask, it.dst_stage_mask)))
            .chain(this.buffers.iter().map(|it| (it.src_stage_mask, it.dst_stage_mask)))
            .chain(this.images.iter().map(|it| (it.src_stage_mask, it.dst_stage_mask)))
            .map(|(src, dst)| json!({"src_stage": src.as_raw(), "dst_stage": dst.as_raw()}));
        let barriers: Value = this.entries().zip(stages).map(|(entry, stages)| merge(entry, stages)).collect();
        json!({"api": "sync2", "flags": info.dependency_flags.as_raw(), "barriers": barriers})
    }
}
