//! The layer at the bottom of the chain, where it adds the family, and says so in the device's name.

use crate::chain::{DEVICE_CHAIN, INSTANCE_CHAIN, live, take_link};
use crate::convert::{Allocator, text};
use crate::format::{EMULATED_SUFFIX, LATE_VARIABLE};
use crate::split::{self, Emulation, Families, Instance};
use ash::vk::{self, QueueFlags};
use std::ffi::{CString, c_char};

hooks! {
    PFN_vkGetInstanceProcAddr => get_instance_proc_addr,
    PFN_vkCreateInstance => create_instance,
    PFN_vkCreateDevice => create_device,
    PFN_vkGetPhysicalDeviceProperties => get_properties,
    PFN_vkGetPhysicalDeviceProperties2 => get_properties2,
}

pub unsafe extern "system" fn get_instance_proc_addr(raw: vk::Instance, name: *const c_char) -> vk::PFN_vkVoidFunction {
    let own = hook(text(name).trim_end_matches("KHR"));
    // These are asked for before there is an instance.
    if matches!(&*text(name), "vkGetInstanceProcAddr" | "vkCreateInstance" | "vkCreateDevice") {
        return own;
    }
    let below = split::intercept(name, (Instance::of(live(raw)?).get_proc_addr)(raw, name));
    below.and(own).or(below)
}

fn is_compute_only(family: &vk::QueueFamilyProperties) -> bool {
    family.queue_flags & (QueueFlags::GRAPHICS | QueueFlags::COMPUTE) == QueueFlags::COMPUTE
}

fn add_compute_family(families: &mut Vec<vk::QueueFamilyProperties>) {
    let host = families.iter().find(|family| family.queue_flags.contains(QueueFlags::COMPUTE)).copied();
    if !families.iter().any(is_compute_only) {
        families.extend(host.map(|host| host.queue_flags(QueueFlags::COMPUTE | QueueFlags::TRANSFER).queue_count(1)));
    }
}

unsafe extern "system" fn create_instance(
    info: *const vk::InstanceCreateInfo,
    allocator: Allocator,
    out: *mut vk::Instance,
) -> vk::Result {
    let Some(link) = take_link((*info).p_next, INSTANCE_CHAIN) else { return vk::Result::ERROR_INITIALIZATION_FAILED };
    let result = link.create_instance(info, allocator, out);
    if result == vk::Result::SUCCESS {
        let emulation = match std::env::var_os(LATE_VARIABLE).is_some_and(|value| !value.is_empty()) {
            true => {
                Emulation { add_queues: add_compute_family, is_late: |families, family, _| families.is_added(family) }
            }
            false => Emulation { add_queues: add_compute_family, is_late: |_, _, _| false },
        };
        split::adopt_instance(*out, link.get_instance_proc_addr, emulation);
    }
    result
}

unsafe extern "system" fn create_device(
    physical: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    allocator: Allocator,
    out: *mut vk::Device,
) -> vk::Result {
    match take_link((*info).p_next, DEVICE_CHAIN).and_then(|link| link.get_device_proc_addr) {
        Some(below) => split::create_device(physical, &*info, allocator, out, below),
        None => vk::Result::ERROR_INITIALIZATION_FAILED,
    }
}

unsafe fn label(physical: vk::PhysicalDevice, properties: &mut vk::PhysicalDeviceProperties) {
    let families = Families::of(physical);
    if families.shown.len() > families.real.len() {
        let name = text(properties.device_name.as_ptr());
        let room = vk::MAX_PHYSICAL_DEVICE_NAME_SIZE - 1 - EMULATED_SUFFIX.len();
        let name = CString::new([&name[..name.floor_char_boundary(room)], EMULATED_SUFFIX].concat());
        *properties = properties.device_name(&name.unwrap_or_default()).unwrap_or(*properties);
    }
}

unsafe extern "system" fn get_properties(physical: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceProperties) {
    (Instance::of(physical).v1_0.get_physical_device_properties)(physical, out);
    label(physical, &mut *out);
}

unsafe extern "system" fn get_properties2(physical: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceProperties2) {
    (Instance::of(physical).v1_1.get_physical_device_properties2)(physical, out);
    label(physical, &mut (*out).properties);
}
