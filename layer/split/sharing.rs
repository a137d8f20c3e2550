//! Objects that are made for queue families: command pools, and resources that several families share.

use super::device::Device;
use crate::raw::{lock, slice};
use ash::vk;

/// Runs `$call` with `$local` as a copy of a create info that names only real families.
macro_rules! localized {
    ($device:ident, $info:expr, $mode:ident, |$local:ident| $call:expr) => {{
        let (mut $local, mut families) = ($info, Vec::new());
        // Under EXCLUSIVE sharing the list is ignored, and may dangle.
        if $local.$mode == vk::SharingMode::CONCURRENT {
            let shown = slice($local.p_queue_family_indices, $local.queue_family_index_count);
            families.extend(shown.iter().map(|&family| $device.families.behind(family)));
            families.sort_unstable();
            families.dedup();
        }
        if families.len() < 2 {
            $local.$mode = vk::SharingMode::EXCLUSIVE;
        }
        let $local = $local.queue_family_indices(&families);
        $call
    }};
}

macro_rules! create {
    ($info:ident.$mode:ident -> $handle:ident, |$device:ident| $function:expr) => {{
        unsafe extern "system" fn create(
            raw: vk::Device,
            info: *const vk::$info,
            allocator: *const vk::AllocationCallbacks,
            out: *mut vk::$handle,
        ) -> vk::Result {
            let $device = Device::of(raw);
            localized!($device, *info, $mode, |local| $function(raw, &local, allocator, out))
        }
        create
    }};
}

/// The answer must be for the resource as it will be made.
macro_rules! memory_requirements {
    ($function:ident($info:ident)) => {{
        unsafe extern "system" fn get(raw: vk::Device, info: *const vk::$info, out: *mut vk::MemoryRequirements2) {
            let (device, info) = (Device::of(raw), *info);
            let get = device.below.fp_v1_3().$function;
            localized!(device, *info.p_create_info, sharing_mode, |local| get(raw, &info.create_info(&local), out))
        }
        get
    }};
}

hooks! {
    PFN_vkCreateBuffer => create!(BufferCreateInfo.sharing_mode -> Buffer, |device| device.below.fp_v1_0().create_buffer),
    PFN_vkCreateImage => create!(ImageCreateInfo.sharing_mode -> Image, |device| device.below.fp_v1_0().create_image),
    PFN_vkCreateSwapchainKHR => create!(SwapchainCreateInfoKHR.image_sharing_mode -> SwapchainKHR, |device| {
        device.function::<vk::PFN_vkCreateSwapchainKHR>(c"vkCreateSwapchainKHR")
    }),
    PFN_vkGetDeviceBufferMemoryRequirements =>
        memory_requirements!(get_device_buffer_memory_requirements(DeviceBufferMemoryRequirements)),
    PFN_vkGetDeviceImageMemoryRequirements =>
        memory_requirements!(get_device_image_memory_requirements(DeviceImageMemoryRequirements)),
    PFN_vkCreateCommandPool => create_pool,
    PFN_vkDestroyCommandPool => destroy_pool,
    PFN_vkAllocateCommandBuffers => allocate_command_buffers,
    PFN_vkFreeCommandBuffers => free_command_buffers,
}

unsafe extern "system" fn create_pool(
    raw: vk::Device,
    info: *const vk::CommandPoolCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    out: *mut vk::CommandPool,
) -> vk::Result {
    let (device, family) = (Device::of(raw), (*info).queue_family_index);
    let local = (*info).queue_family_index(device.families.behind(family));
    let result = (device.below.fp_v1_0().create_command_pool)(raw, &local, allocator, out);
    if result == vk::Result::SUCCESS {
        lock(&device.pools).families.insert(*out, family);
    }
    result
}

unsafe extern "system" fn destroy_pool(
    raw: vk::Device,
    pool: vk::CommandPool,
    allocator: *const vk::AllocationCallbacks,
) {
    let device = Device::of(raw);
    let mut pools = lock(&device.pools);
    pools.families.remove(&pool);
    pools.of_buffers.retain(|_, it| *it != pool);
    (device.below.fp_v1_0().destroy_command_pool)(raw, pool, allocator);
}

unsafe extern "system" fn allocate_command_buffers(
    raw: vk::Device,
    info: *const vk::CommandBufferAllocateInfo,
    out: *mut vk::CommandBuffer,
) -> vk::Result {
    let device = Device::of(raw);
    let result = (device.below.fp_v1_0().allocate_command_buffers)(raw, info, out);
    if result == vk::Result::SUCCESS {
        let made = slice(out, (*info).command_buffer_count).iter();
        lock(&device.pools).of_buffers.extend(made.map(|&buffer| (buffer, (*info).command_pool)));
    }
    result
}

unsafe extern "system" fn free_command_buffers(
    raw: vk::Device,
    pool: vk::CommandPool,
    count: u32,
    buffers: *const vk::CommandBuffer,
) {
    let device = Device::of(raw);
    for buffer in slice(buffers, count) {
        lock(&device.pools).of_buffers.remove(buffer);
    }
    (device.below.fp_v1_0().free_command_buffers)(raw, pool, count, buffers);
}
