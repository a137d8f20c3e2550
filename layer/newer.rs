//! ash's declarations, and those of later Vulkan versions that the layer needs.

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

/// Whether a chain has this structure, with a first member other than zero.
pub unsafe fn is_in_use(chain: *const c_void, s_type: StructureType) -> bool {
    crate::raw::find_type::<FirstMember>(chain, s_type).as_ref().is_some_and(|found| found.value != 0)
}
