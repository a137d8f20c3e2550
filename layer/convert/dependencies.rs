//! Barriers, in both of Vulkan's spellings.

use super::images;
use crate::format::{BarrierEntry, BarrierTarget, DependencyCall, Masks};
use crate::newer::memory_range_barriers;
use crate::raw::slice;
use ash::vk::{self, Handle};

/// The masks of a structure that has all four.
macro_rules! masks {
    ($barrier:expr) => {
        $crate::format::Masks {
            src_stages: $barrier.src_stage_mask.as_raw().into(),
            src_accesses: $barrier.src_access_mask.as_raw().into(),
            dst_stages: $barrier.dst_stage_mask.as_raw().into(),
            dst_accesses: $barrier.dst_access_mask.as_raw().into(),
        }
    };
}

pub(crate) use masks;

/// The entries of three arrays of barriers, whose members have the same names in both spellings.
macro_rules! entries {
    ($globals:expr, $buffers:expr, $images:expr, |$barrier:ident| $masks:expr) => {{
        let globals = $globals.map(|$barrier| BarrierEntry { masks: $masks, target: BarrierTarget::Global });
        let buffers = $buffers.iter().map(|$barrier| BarrierEntry {
            masks: $masks,
            target: BarrierTarget::Buffer {
                buffer: $barrier.buffer.as_raw(),
                offset: $barrier.offset,
                size: $barrier.size,
                families: [$barrier.src_queue_family_index, $barrier.dst_queue_family_index],
            },
        });
        let images = $images.iter().map(|$barrier| BarrierEntry {
            masks: $masks,
            target: BarrierTarget::Image {
                image: $barrier.image.as_raw(),
                range: images::range(&$barrier.subresource_range),
                layouts: [$barrier.old_layout.as_raw(), $barrier.new_layout.as_raw()],
                families: [$barrier.src_queue_family_index, $barrier.dst_queue_family_index],
            },
        });
        globals.chain(buffers).chain(images).collect::<Vec<_>>()
    }};
}

pub unsafe fn dependency(info: &vk::DependencyInfo) -> DependencyCall {
    // The format has no entry for a range of addresses. A global one orders no less, so no hazard is made up.
    let ranges = memory_range_barriers(info.p_next).iter().map(|barrier| &barrier.start);
    let entries = entries!(
        slice(info.p_memory_barriers, info.memory_barrier_count).iter().chain(ranges),
        slice(info.p_buffer_memory_barriers, info.buffer_memory_barrier_count),
        slice(info.p_image_memory_barriers, info.image_memory_barrier_count),
        |barrier| masks!(barrier)
    );
    DependencyCall { is_legacy: false, flags: info.dependency_flags.as_raw(), entries }
}

pub fn legacy_dependency(
    [src, dst]: [vk::PipelineStageFlags; 2],
    flags: vk::DependencyFlags,
    globals: &[vk::MemoryBarrier],
    buffers: &[vk::BufferMemoryBarrier],
    images: &[vk::ImageMemoryBarrier],
) -> DependencyCall {
    let stages = Masks { src_stages: src.as_raw().into(), dst_stages: dst.as_raw().into(), ..Masks::default() };
    let mut entries = entries!(globals.iter(), buffers, images, |barrier| Masks {
        src_accesses: barrier.src_access_mask.as_raw().into(),
        dst_accesses: barrier.dst_access_mask.as_raw().into(),
        ..stages
    });
    if entries.is_empty() {
        entries.push(BarrierEntry { masks: stages, target: BarrierTarget::Global });
    }
    DependencyCall { is_legacy: true, flags: flags.as_raw(), entries }
}
