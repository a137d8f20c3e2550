//! A device's life: the driver is asked for nothing that the layer only pretends to have.

use std::ffi::CStr;

use ash::vk;
use serde_json::json;

use crate::{
    driver,
    machine::{capabilities, emulation},
    names,
    queues::loss,
    raw::{self, slice},
    record, split,
};

hooks! {
    PFN_vkCreateDevice => create_device,
    PFN_vkDestroyDevice => destroy_device,
}

unsafe extern "system" fn create_device(
    physical: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    device: *mut vk::Device,
) -> vk::Result {
    let info = *info;
    if capabilities::asks_for_hidden_feature(&info) {
        return vk::Result::ERROR_FEATURE_NOT_PRESENT;
    }
    let asked = slice(info.pp_enabled_extension_names, info.enabled_extension_count);
    let real: Vec<_> = asked.iter().copied().filter(|&name| !emulation::provides(CStr::from_ptr(name))).collect();
    let (instance, below) = (driver::instance(), split::Instance::of(physical).v1_0.get_device_proc_addr);
    let result = raw::without(&mut info.enabled_extension_names(&real), &emulation::feature_structures(), |info| {
        split::create_device(physical, info, allocator, device, below)
    });
    if result == vk::Result::SUCCESS {
        driver::set_device(Some(ash::Device::load(instance.fp_v1_0(), *device)));
        loss::forget();
        let extensions: Vec<_> = asked.iter().map(|&name| CStr::from_ptr(name).to_string_lossy()).collect();
        let queues = slice(info.p_queue_create_infos, info.queue_create_info_count).iter();
        let queues: Vec<_> =
            queues.map(|it| json!({"family": it.queue_family_index, "count": it.queue_count})).collect();
        record::line(json!({"call": "create_device", "extensions": extensions, "queues": queues}));
    }
    result
}

unsafe extern "system" fn destroy_device(device: vk::Device, allocator: *const vk::AllocationCallbacks) {
    record::line(json!({"call": "destroy_device", "unnamed": names::take_unnamed()}));
    (driver::device().fp_v1_0().destroy_device)(device, allocator);
    driver::set_device(None);
}
