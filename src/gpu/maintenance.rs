//! What ash's headers lack of VK_KHR_maintenance8 and VK_KHR_maintenance9.

use ash::vk;
use std::ffi::{CStr, c_void};

pub const MAINTENANCE_8: &CStr = c"VK_KHR_maintenance8";
pub const MAINTENANCE_9: &CStr = c"VK_KHR_maintenance9";
pub const TRANSFER_USES_ALL_STAGES: vk::DependencyFlags = vk::DependencyFlags::from_raw(0x20);

/// The three structures that the lab needs have the same shape: a header and one 32-bit field.
#[repr(C)]
pub struct OneField<const TYPE: i32> {
    structure_type: vk::StructureType,
    next: *mut c_void,
    pub value: u32,
}

/// `VkPhysicalDeviceMaintenance8FeaturesKHR`.
pub type Maintenance8Features = OneField<1_000_574_000>;
/// `VkPhysicalDeviceMaintenance9FeaturesKHR`.
pub type Maintenance9Features = OneField<1_000_584_000>;
/// Its value has a bit for each family to which optimal images keep their contents without a transfer.
pub type OwnershipTransferProperties = OneField<1_000_584_002>;

impl<const TYPE: i32> OneField<TYPE> {
    pub fn new(value: u32) -> Self {
        Self { structure_type: vk::StructureType::from_raw(TYPE), next: std::ptr::null_mut(), value }
    }
}

// SAFETY: it has the layout of VkPhysicalDeviceMaintenance8FeaturesKHR, which extends this structure.
unsafe impl vk::ExtendsPhysicalDeviceFeatures2 for Maintenance8Features {}
// SAFETY: it has the layout of VkPhysicalDeviceMaintenance9FeaturesKHR, which extends this structure.
unsafe impl vk::ExtendsPhysicalDeviceFeatures2 for Maintenance9Features {}
// SAFETY: it has the layout of VkQueueFamilyOwnershipTransferPropertiesKHR, which extends this structure.
unsafe impl vk::ExtendsQueueFamilyProperties2 for OwnershipTransferProperties {}
