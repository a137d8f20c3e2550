//! Imports and exports. What could be exported, and never is, stays the program's own.

use crate::convert::Allocator;
use crate::device::Device;
use crate::format::Record;
use crate::hook::Hook;
use crate::newer::is_in_use;
use crate::raw::find_type;
use ash::vk::{self, Handle, StructureType as Type};
use std::ffi::{c_int, c_void};

/// These are ignored if their first member, the handle type, is 0.
const TYPED_IMPORTS: [Type; 6] = [
    Type::IMPORT_MEMORY_FD_INFO_KHR,
    Type::IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
    Type::IMPORT_MEMORY_WIN32_HANDLE_INFO_KHR,
    Type::IMPORT_MEMORY_WIN32_HANDLE_INFO_NV,
    Type::IMPORT_MEMORY_ZIRCON_HANDLE_INFO_FUCHSIA,
    // VkImportMemoryMetalHandleInfoEXT.
    Type::from_raw(1_000_602_000),
];

/// With one of these an object is shared from the start: others can open a Windows handle by its name.
const SHARED_AT_CREATION: [Type; 7] = [
    Type::IMPORT_ANDROID_HARDWARE_BUFFER_INFO_ANDROID,
    Type::IMPORT_METAL_BUFFER_INFO_EXT,
    Type::IMPORT_METAL_SHARED_EVENT_INFO_EXT,
    Type::EXPORT_METAL_OBJECT_CREATE_INFO_EXT,
    Type::EXPORT_MEMORY_WIN32_HANDLE_INFO_KHR,
    Type::EXPORT_SEMAPHORE_WIN32_HANDLE_INFO_KHR,
    Type::EXPORT_FENCE_WIN32_HANDLE_INFO_KHR,
];

/// A call whose structure names the object in `$member`. An export has a place for its result too.
macro_rules! shares {
    ($pfn:ident, $info:ty, $member:ident $(, $exported:ty)?) => {
        succeeded!($pfn, |device, info: *const $info $(, _out: *mut $exported)?| share(device, (*info).$member))
    };
}

pub static HOOKS: &[&Hook] = &[
    succeeded!(PFN_vkAllocateMemory, |device,
                                      info: *const vk::MemoryAllocateInfo,
                                      _allocator: Allocator,
                                      out: *mut vk::DeviceMemory| {
        created(device, (*info).p_next, *out);
    }),
    succeeded!(PFN_vkCreateFence, |device,
                                   info: *const vk::FenceCreateInfo,
                                   _allocator: Allocator,
                                   out: *mut vk::Fence| {
        created(device, (*info).p_next, *out);
    }),
    shares!(PFN_vkGetMemoryFdKHR, vk::MemoryGetFdInfoKHR, memory, c_int),
    shares!(PFN_vkGetMemoryWin32HandleKHR, vk::MemoryGetWin32HandleInfoKHR, memory, vk::HANDLE),
    shares!(PFN_vkGetMemoryRemoteAddressNV, vk::MemoryGetRemoteAddressInfoNV, memory, vk::RemoteAddressNV),
    succeeded!(PFN_vkGetMemoryWin32HandleNV, |device,
                                              memory: vk::DeviceMemory,
                                              _handle_type: vk::ExternalMemoryHandleTypeFlagsNV,
                                              _out: *mut vk::HANDLE| {
        share(device, memory);
    }),
    shares!(PFN_vkGetSemaphoreFdKHR, vk::SemaphoreGetFdInfoKHR, semaphore, c_int),
    shares!(PFN_vkGetSemaphoreWin32HandleKHR, vk::SemaphoreGetWin32HandleInfoKHR, semaphore, vk::HANDLE),
    shares!(PFN_vkImportSemaphoreFdKHR, vk::ImportSemaphoreFdInfoKHR, semaphore),
    shares!(PFN_vkImportSemaphoreWin32HandleKHR, vk::ImportSemaphoreWin32HandleInfoKHR, semaphore),
    shares!(PFN_vkGetFenceFdKHR, vk::FenceGetFdInfoKHR, fence, c_int),
    shares!(PFN_vkGetFenceWin32HandleKHR, vk::FenceGetWin32HandleInfoKHR, fence, vk::HANDLE),
    shares!(PFN_vkImportFenceFdKHR, vk::ImportFenceFdInfoKHR, fence),
    shares!(PFN_vkImportFenceWin32HandleKHR, vk::ImportFenceWin32HandleInfoKHR, fence),
];

/// Notes an object as shared, if the chain that it was made with says so.
pub unsafe fn created(device: &Device, chain: *const c_void, handle: impl Handle) {
    let has = |&s_type: &Type| !find_type::<c_void>(chain, s_type).is_null();
    if TYPED_IMPORTS.iter().any(|&s_type| is_in_use(chain, s_type)) || SHARED_AT_CREATION.iter().any(has) {
        share(device, handle);
    }
}

fn share<H: Handle>(device: &Device, handle: H) {
    let handle = handle.as_raw();
    // Its payload may now be another, so earlier polls say nothing of it.
    device.tracked().forget(H::TYPE, handle);
    device.write(Record::Shared { kind: H::TYPE.as_raw(), handle });
}
