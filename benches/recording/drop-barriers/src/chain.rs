//! The layer's place in the loader's chain: what lies below each instance and device.

use std::{
    collections::BTreeMap,
    ffi::{CStr, c_char, c_void},
    mem,
    sync::RwLock,
};

use ash::vk::{self, Handle};

use crate::raw;

/// The next layer's functions for one device.
#[derive(Clone, Copy)]
pub struct NextDevice {
    pub get_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    pub pipeline_barrier: vk::PFN_vkCmdPipelineBarrier,
    pub pipeline_barrier2: Option<vk::PFN_vkCmdPipelineBarrier2>,
}

/// By dispatch key. An entry outlives its object, until a new one with the same key replaces it.
static INSTANCES: RwLock<BTreeMap<usize, (vk::Instance, vk::PFN_vkGetInstanceProcAddr)>> = RwLock::new(BTreeMap::new());
static DEVICES: RwLock<BTreeMap<usize, NextDevice>> = RwLock::new(BTreeMap::new());

/// The start of `VkLayerInstanceCreateInfo` and of `VkLayerDeviceCreateInfo`.
#[repr(C)]
struct LoaderInfo {
    s_type: vk::StructureType,
    p_next: *const c_void,
    /// 0 is `VK_LAYER_LINK_INFO`.
    function: u32,
    link: *const Link,
}

/// `VkLayerDeviceLink`. `VkLayerInstanceLink` differs only in the last field.
#[repr(C)]
struct Link {
    next: *const Link,
    get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
}

/// Gives a function back the type that its name has.
unsafe fn cast<Function>(function: vk::PFN_vkVoidFunction) -> Function {
    mem::transmute_copy(&function)
}

/// An instance shares its key with its physical devices, and a device with its command buffers.
unsafe fn dispatch_key(handle: impl Handle) -> usize {
    *(handle.as_raw() as *const usize)
}

/// Takes this layer's link, and leaves the next layer's in its place.
unsafe fn take_link<'a>(mut chain: *const c_void, s_type: vk::StructureType) -> &'a Link {
    loop {
        let info = &mut *raw::find_type::<LoaderInfo>(chain, s_type);
        if info.function == 0 {
            let link = &*info.link;
            info.link = link.next;
            return link;
        }
        chain = info.p_next;
    }
}

pub unsafe fn next_instance_function(instance: vk::Instance, name: *const c_char) -> vk::PFN_vkVoidFunction {
    if instance.is_null() {
        return None;
    }
    let (_, next) = INSTANCES.read().unwrap()[&dispatch_key(instance)];
    next(instance, name)
}

pub unsafe fn below(device_or_commands: impl Handle) -> NextDevice {
    DEVICES.read().unwrap()[&dispatch_key(device_or_commands)]
}

pub unsafe extern "system" fn create_instance(
    info: *const vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    instance: *mut vk::Instance,
) -> vk::Result {
    let next = take_link((*info).p_next, vk::StructureType::LOADER_INSTANCE_CREATE_INFO).get_instance_proc_addr;
    let create: vk::PFN_vkCreateInstance = cast(next(vk::Instance::null(), c"vkCreateInstance".as_ptr()));
    let result = create(info, allocator, instance);
    if result == vk::Result::SUCCESS {
        INSTANCES.write().unwrap().insert(dispatch_key(*instance), (*instance, next));
    }
    result
}

pub unsafe extern "system" fn create_device(
    physical: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    device: *mut vk::Device,
) -> vk::Result {
    let link = take_link((*info).p_next, vk::StructureType::LOADER_DEVICE_CREATE_INFO);
    let get_proc_addr = link.get_device_proc_addr.expect("a device's link has it");
    let (instance, _) = INSTANCES.read().unwrap()[&dispatch_key(physical)];
    let create: vk::PFN_vkCreateDevice = cast((link.get_instance_proc_addr)(instance, c"vkCreateDevice".as_ptr()));
    let result = create(physical, info, allocator, device);
    if result == vk::Result::SUCCESS {
        let find = |name: &CStr| get_proc_addr(*device, name.as_ptr());
        let next = NextDevice {
            get_proc_addr,
            pipeline_barrier: cast(find(c"vkCmdPipelineBarrier")),
            pipeline_barrier2: cast(find(c"vkCmdPipelineBarrier2").or_else(|| find(c"vkCmdPipelineBarrier2KHR"))),
        };
        DEVICES.write().unwrap().insert(dispatch_key(*device), next);
    }
    result
}
