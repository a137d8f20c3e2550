//! An instance: the queue families that it shows, the real ones behind them, and the functions below.

use super::parents::Parents;
use crate::raw::load_promoted;
use ash::{ext, khr, vk};
use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::Arc;

static INSTANCES: Parents<Instance> = Parents::new();

/// The queues to show, and how to run them.
#[derive(Clone, Copy)]
pub struct Emulation {
    /// Adds queues to a device's families, or families after them. They all run on the first graphics queue.
    pub add_queues: fn(&mut Vec<vk::QueueFamilyProperties>),
    /// Says by family and index whether a queue runs as late as Vulkan allows, which makes a missing wait for it show.
    /// The others run as soon as they can.
    pub is_late: fn(&Families, u32, u32) -> bool,
}

/// A `VkInstance`. The functions are all fetched at its creation: later the loader answers with the top of the chain.
pub struct Instance {
    pub emulation: Emulation,
    pub get_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    pub v1_0: ash::InstanceFnV1_0,
    pub v1_1: ash::InstanceFnV1_1,
    pub debug_utils: ext::debug_utils::DeviceFn,
    pub surface: khr::surface::InstanceFn,
    pub wayland: khr::wayland_surface::InstanceFn,
    pub win32: khr::win32_surface::InstanceFn,
    pub xcb: khr::xcb_surface::InstanceFn,
    pub xlib: khr::xlib_surface::InstanceFn,
}

/// A physical device's queue families.
pub struct Families {
    pub real: Vec<vk::QueueFamilyProperties>,
    /// The real ones keep their numbers.
    pub shown: Vec<vk::QueueFamilyProperties>,
    /// The real family whose first queue runs all that were added.
    pub host: u32,
}

impl Families {
    pub unsafe fn of(physical: vk::PhysicalDevice) -> Self {
        let instance = Instance::of(physical);
        let (get, mut count) = (instance.v1_0.get_physical_device_queue_family_properties, 0);
        get(physical, &mut count, ptr::null_mut());
        let mut real = vec![vk::QueueFamilyProperties::default(); count as usize];
        get(physical, &mut count, real.as_mut_ptr());
        let universal = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        let host = real.iter().position(|family| family.queue_flags.contains(universal));
        let mut shown = real.clone();
        if host.is_some() {
            (instance.emulation.add_queues)(&mut shown);
        }
        Self { real, shown, host: host.unwrap_or(0) as u32 }
    }

    pub fn is_added(&self, family: u32) -> bool {
        (self.real.len()..self.shown.len()).contains(&(family as usize))
    }

    /// How many of a family's queues the device has.
    pub fn real_queues(&self, family: u32) -> u32 {
        self.real.get(family as usize).map_or(0, |family| family.queue_count)
    }

    /// Special numbers, such as `VK_QUEUE_FAMILY_EXTERNAL`, stay as they are.
    pub fn behind(&self, family: u32) -> u32 {
        if self.is_added(family) { self.host } else { family }
    }
}

hooks! {
    PFN_vkDestroyInstance => destroy_instance,
}

pub unsafe fn adopt_instance(raw: vk::Instance, below: vk::PFN_vkGetInstanceProcAddr, emulation: Emulation) {
    let exact = |name: &CStr| below(raw, name.as_ptr()).map_or(ptr::null(), |function| function as *const c_void);
    let instance = Instance {
        emulation,
        get_proc_addr: below,
        v1_0: ash::InstanceFnV1_0::load(exact),
        v1_1: ash::InstanceFnV1_1::load(|name| load_promoted(name, |name| below(raw, name))),
        debug_utils: ext::debug_utils::DeviceFn::load(exact),
        surface: khr::surface::InstanceFn::load(exact),
        wayland: khr::wayland_surface::InstanceFn::load(exact),
        win32: khr::win32_surface::InstanceFn::load(exact),
        xcb: khr::xcb_surface::InstanceFn::load(exact),
        xlib: khr::xlib_surface::InstanceFn::load(exact),
    };
    INSTANCES.insert(raw, instance);
}

impl Instance {
    /// From the instance, or one of its physical devices.
    pub unsafe fn of(handle: impl vk::Handle) -> Arc<Self> {
        INSTANCES.get(handle).expect("a hook is only called for an instance that was adopted")
    }
}

unsafe extern "system" fn destroy_instance(raw: vk::Instance, allocator: *const vk::AllocationCallbacks) {
    if let Some(instance) = INSTANCES.remove(raw) {
        (instance.v1_0.destroy_instance)(raw, allocator);
    }
}
