//! ash's declarations, and those of later Vulkan versions that the layer needs.

use crate::raw::{find_type, slice};
use std::ffi::c_void;

pub use ash::vk::*;

#[allow(non_camel_case_types, reason = "named as ash names the others")]
pub type PFN_vkCmdEndRendering2KHR = unsafe extern "system" fn(CommandBuffer, *const c_void);

/// A structure of which only the first member matters, a `VkBool32` or a count.
#[repr(C)]
struct FirstMember {
    s_type: StructureType,
    p_next: *const c_void,
    value: u32,
}

pub const MAINTENANCE_9_FEATURES: StructureType = StructureType::from_raw(1_000_584_000);
pub const PIPELINE_BINARY_INFO: StructureType = StructureType::from_raw(1_000_483_002);

const MEMORY_RANGE_BARRIERS_INFO: StructureType = StructureType::from_raw(1_000_318_004);

/// A `VkMemoryRangeBarriersInfoKHR`.
#[repr(C)]
struct MemoryRangeBarriers<'a> {
    s_type: StructureType,
    p_next: *const c_void,
    count: u32,
    barriers: *const MemoryRangeBarrier<'a>,
}

/// A `VkMemoryRangeBarrierKHR`, which begins as a global barrier does.
#[repr(C)]
pub struct MemoryRangeBarrier<'a> {
    pub start: MemoryBarrier2<'a>,
    families: [u32; 2],
    range: [u64; 2],
    flags: u32,
}

pub unsafe fn memory_range_barriers<'a>(chain: *const c_void) -> &'a [MemoryRangeBarrier<'a>] {
    let info = find_type::<MemoryRangeBarriers>(chain, MEMORY_RANGE_BARRIERS_INFO).as_ref();
    info.map_or(&[], |info| slice(info.barriers, info.count))
}

/// Whether a chain has this structure, with a first member other than zero.
pub unsafe fn is_in_use(chain: *const c_void, s_type: StructureType) -> bool {
    find_type::<FirstMember>(chain, s_type).as_ref().is_some_and(|found| found.value != 0)
}
