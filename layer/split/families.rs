//! Answers a program's questions about queue families.

use super::instance::{Families, Instance};
use crate::raw::enumerate;
use ash::vk;

/// An added family cannot present, like the compute family of many GPUs.
macro_rules! presentation_support {
    ($table:ident.$function:ident($($argument:ident: $type:ty),*)) => {{
        unsafe extern "system" fn get(physical: vk::PhysicalDevice, family: u32, $($argument: $type),*) -> vk::Bool32 {
            match Families::of(physical).is_added(family) {
                true => vk::FALSE,
                false => (Instance::of(physical).$table.$function)(physical, family, $($argument),*),
            }
        }
        get
    }};
}

hooks! {
    PFN_vkGetPhysicalDeviceQueueFamilyProperties => get_families,
    PFN_vkGetPhysicalDeviceQueueFamilyProperties2 => get_families2,
    PFN_vkGetPhysicalDeviceSurfaceSupportKHR => get_surface_support,
    PFN_vkGetPhysicalDeviceWaylandPresentationSupportKHR =>
        presentation_support!(wayland.get_physical_device_wayland_presentation_support_khr(display: *mut vk::wl_display)),
    PFN_vkGetPhysicalDeviceWin32PresentationSupportKHR =>
        presentation_support!(win32.get_physical_device_win32_presentation_support_khr()),
    PFN_vkGetPhysicalDeviceXcbPresentationSupportKHR => presentation_support!(
        xcb.get_physical_device_xcb_presentation_support_khr(to: *mut vk::xcb_connection_t, visual: vk::xcb_visualid_t)
    ),
    PFN_vkGetPhysicalDeviceXlibPresentationSupportKHR => presentation_support!(
        xlib.get_physical_device_xlib_presentation_support_khr(display: *mut vk::Display, visual: vk::VisualID)
    ),
}

unsafe extern "system" fn get_families(
    physical: vk::PhysicalDevice,
    count: *mut u32,
    out: *mut vk::QueueFamilyProperties,
) {
    let _ = enumerate(&Families::of(physical).shown, count, out, |out, family| *out = *family);
}

/// Each family's `pNext` chain is filled as that of the real family behind it.
unsafe extern "system" fn get_families2(
    physical: vk::PhysicalDevice,
    count: *mut u32,
    out: *mut vk::QueueFamilyProperties2,
) {
    let families = Families::of(physical);
    let get = Instance::of(physical).v1_1.get_physical_device_queue_family_properties2;
    let _ = enumerate(&Vec::from_iter((0..).zip(&families.shown)), count, out, |out, &(number, &shown)| {
        let mut real = vec![vk::QueueFamilyProperties2::default(); families.real.len()];
        real[families.behind(number) as usize].p_next = out.p_next;
        get(physical, &mut (real.len() as u32), real.as_mut_ptr());
        out.queue_family_properties = shown;
    });
}

unsafe extern "system" fn get_surface_support(
    physical: vk::PhysicalDevice,
    family: u32,
    surface: vk::SurfaceKHR,
    supported: *mut vk::Bool32,
) -> vk::Result {
    if Families::of(physical).is_added(family) {
        *supported = vk::FALSE;
        return vk::Result::SUCCESS;
    }
    (Instance::of(physical).surface.get_physical_device_surface_support_khr)(physical, family, surface, supported)
}
