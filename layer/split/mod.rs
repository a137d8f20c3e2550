//! Shows more queues than a device has, and runs them all on one that it does have.
//!
//! `split_layer` makes a Vulkan layer of this, and the test layer a driver. Either gives it each new instance and device,
//! and asks [`intercept`] for every entry point. What lies above makes real releases, acquires and semaphores. What lies
//! below gets valid calls for the queues that it has.

mod barriers;
mod batch;
mod device;
mod families;
mod instance;
mod parents;
mod private_data;
mod queues;
mod schedule;
mod sharing;
mod waits;

#[allow(unused_imports, reason = "the test layer records them")]
pub use batch::{Batch, SemaphoreUse};
pub use device::create_device;
pub use instance::{Emulation, Families, Instance, adopt_instance};

use ash::vk;
use std::ffi::{CStr, c_char};

const MODULES: &[fn(&str) -> vk::PFN_vkVoidFunction] = &[
    hook,
    barriers::hook,
    device::hook,
    families::hook,
    instance::hook,
    private_data::hook,
    queues::hook,
    sharing::hook,
    waits::hook,
];

hooks! {
    PFN_vkGetDeviceProcAddr => get_device_proc_addr,
}

/// The entry point to hand out in place of the one from `below`.
pub unsafe fn intercept(name: *const c_char, below: vk::PFN_vkVoidFunction) -> vk::PFN_vkVoidFunction {
    let name = CStr::from_ptr(name).to_string_lossy();
    let own = |name: &str| MODULES.iter().find_map(|hook| hook(name));
    below.and_then(|_| own(&name).or_else(|| own(name.strip_suffix("KHR").or(name.strip_suffix("EXT"))?))).or(below)
}

pub unsafe extern "system" fn get_device_proc_addr(raw: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    let device = device::Device::of(raw);
    let below = (device.get_proc_addr)(raw, name);
    let is_own = [c"vkGetDeviceProcAddr", c"vkDestroyDevice"].contains(&CStr::from_ptr(name));
    if is_own || device.is_emulated { intercept(name, below) } else { below }
}
