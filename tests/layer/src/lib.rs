//! The two-queue test layer: it records calls and stages users' machines, over the queues that `layer/split` adds.
//!
//! The loader sees it as a driver, and it loads the real one itself. So it lies below every Vulkan layer, Khronos
//! validation included, however those were enabled. It serves one device at a time. See docs/testing.md.
//!
//! # Safety
//!
//! Every `unsafe fn` here is a Vulkan entry point or reads the arguments of one. They share one contract, the valid
//! usage of that command: handles are live, and pointers lead to as many valid elements as their counts say.
#![allow(unsafe_op_in_unsafe_fn, reason = "the contract above covers every operation in an entry point")]

#[macro_use]
mod raw;

mod commands;
mod config;
mod creation;
mod device;
mod driver;
mod machine;
mod names;
mod queues;
mod record;
mod resources;
#[path = "../../../layer/split/mod.rs"]
#[allow(dead_code, unused_imports, reason = "some of it is only for a layer")]
mod split;

use std::ffi::{CStr, c_char};

use ash::vk;

const MODULES: &[fn(&str) -> vk::PFN_vkVoidFunction] = &[
    hook,
    commands::barriers::hook,
    commands::rendering::hook,
    commands::work::hook,
    creation::hook,
    device::hook,
    machine::capabilities::hook,
    machine::surface::hook,
    machine::swapchain::hook,
    machine::timestamps::hook,
    names::hook,
    queues::families::hook,
    queues::submit::hook,
    queues::waits::hook,
    resources::hook,
];

hooks! {
    PFN_vkGetInstanceProcAddr => vk_icdGetInstanceProcAddr,
    PFN_vkGetDeviceProcAddr => get_device_proc_addr,
    PFN_vkCreateInstance => driver::create_instance,
}

/// Our entry point in place of the driver's, where both exist.
unsafe fn intercept(name: *const c_char, real: vk::PFN_vkVoidFunction) -> vk::PFN_vkVoidFunction {
    let name = CStr::from_ptr(name).to_string_lossy();
    let promoted = match &*name {
        "vkGetCalibratedTimestampsEXT" => "vkGetCalibratedTimestampsKHR",
        name => name.trim_end_matches("KHR"),
    };
    real.and_then(|_| MODULES.iter().find_map(|hook| hook(&name).or_else(|| hook(promoted)))).or(real)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: *mut u32) -> vk::Result {
    // From version 7 on the loader would ask for the driver's own copies of these exports, and go around us.
    *version = (*version).min(6);
    (driver::EXPORTS.negotiate)(version)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetInstanceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    intercept(name, driver::get_instance_proc_addr(instance, name))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetPhysicalDeviceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    intercept(name, split::intercept(name, (driver::EXPORTS.physical_device_proc_addr)(instance, name)))
}

unsafe extern "system" fn get_device_proc_addr(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    intercept(name, driver::instance().get_device_proc_addr(device, name))
}
