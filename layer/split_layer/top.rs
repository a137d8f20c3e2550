//! The layer where the loader has put it: it only adds its link at the bottom of each new chain.

use super::bottom;
use crate::chain::{self, ChainLink, DEVICE_CHAIN, INSTANCE_CHAIN, live};
use crate::convert::{Allocator, text};
use crate::hook::Function;
use crate::registry::Registry;
use crate::split;
use ash::vk;
use std::ffi::c_char;
use std::mem::transmute;

static INSTANCES: Registry<Instance> = Registry::new();
static DEVICES: Registry<vk::PFN_vkGetDeviceProcAddr> = Registry::new();

/// A `VkInstance`, with the next layer's functions.
struct Instance {
    raw: vk::Instance,
    get_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    destroy: vk::PFN_vkDestroyInstance,
}

hooks! {
    PFN_vkGetInstanceProcAddr => get_instance_proc_addr,
    PFN_vkCreateInstance => create_instance,
    PFN_vkDestroyInstance => destroy_instance,
    PFN_vkGetDeviceProcAddr => get_device_proc_addr,
    PFN_vkCreateDevice => create_device,
    PFN_vkDestroyDevice => destroy_device,
}

pub unsafe extern "system" fn get_instance_proc_addr(raw: vk::Instance, name: *const c_char) -> vk::PFN_vkVoidFunction {
    hook(&text(name)).or_else(|| (INSTANCES.get(live(raw)?)?.get_proc_addr)(raw, name))
}

pub unsafe extern "system" fn get_device_proc_addr(raw: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    match &*text(name) {
        own @ ("vkGetDeviceProcAddr" | "vkDestroyDevice") => hook(own),
        _ => DEVICES.get(live(raw)?)?(raw, name),
    }
}

unsafe extern "system" fn create_instance(
    info: *const vk::InstanceCreateInfo,
    allocator: Allocator,
    out: *mut vk::Instance,
) -> vk::Result {
    let own = |last: ChainLink| ChainLink { get_instance_proc_addr: bottom::get_instance_proc_addr, ..last };
    chain::with_link_at_bottom((*info).p_next, INSTANCE_CHAIN, own, |next| {
        let result = next.create_instance(info, allocator, out);
        if result == vk::Result::SUCCESS {
            let destroy = (next.get_instance_proc_addr)(*out, c"vkDestroyInstance".as_ptr());
            let destroy = transmute::<Option<Function>, vk::PFN_vkDestroyInstance>(destroy);
            INSTANCES.insert(*out, Instance { raw: *out, get_proc_addr: next.get_instance_proc_addr, destroy });
        }
        result
    })
}

unsafe extern "system" fn destroy_instance(raw: vk::Instance, allocator: Allocator) {
    if let Some(instance) = live(raw).and_then(|raw| INSTANCES.remove(raw)) {
        (instance.destroy)(raw, allocator);
    }
}

unsafe extern "system" fn create_device(
    physical: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    allocator: Allocator,
    out: *mut vk::Device,
) -> vk::Result {
    let own = |last: ChainLink| ChainLink {
        get_instance_proc_addr: bottom::get_instance_proc_addr,
        get_device_proc_addr: Some(split::get_device_proc_addr),
        ..last
    };
    let instance = INSTANCES.get(physical).map_or(vk::Instance::null(), |instance| instance.raw);
    chain::with_link_at_bottom((*info).p_next, DEVICE_CHAIN, own, |next| {
        let create = (next.get_instance_proc_addr)(instance, c"vkCreateDevice".as_ptr());
        let (Some(create), Some(get_proc_addr)) = (create, next.get_device_proc_addr) else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let result = transmute::<Function, vk::PFN_vkCreateDevice>(create)(physical, info, allocator, out);
        if result == vk::Result::SUCCESS {
            DEVICES.insert(*out, get_proc_addr);
        }
        result
    })
}

unsafe extern "system" fn destroy_device(raw: vk::Device, allocator: Allocator) {
    if let Some(destroy) = live(raw).and_then(|raw| DEVICES.remove(raw)?(raw, c"vkDestroyDevice".as_ptr())) {
        transmute::<Function, vk::PFN_vkDestroyDevice>(destroy)(raw, allocator);
    }
}
