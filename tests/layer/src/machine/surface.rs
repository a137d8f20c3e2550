//! What a surface reports: its size and its formats.

use ash::vk;

use crate::{config::CONFIG, driver, raw, record};

hooks! {
    PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR => get_capabilities,
    PFN_vkGetPhysicalDeviceSurfaceCapabilities2KHR => get_capabilities2,
    PFN_vkGetPhysicalDeviceSurfaceFormatsKHR => get_formats,
    PFN_vkGetPhysicalDeviceSurfaceFormats2KHR => get_formats2,
}

fn stage_extent(capabilities: &mut vk::SurfaceCapabilitiesKHR) {
    let extent = |width, height| vk::Extent2D { width, height };
    let mut set = |current, min, max| {
        *capabilities = capabilities.current_extent(current).min_image_extent(min).max_image_extent(max);
    };
    if record::strikes(&CONFIG.undefined_extent) {
        set(extent(u32::MAX, u32::MAX), extent(1, 1), extent(16384, 16384));
    }
    if record::strikes(&CONFIG.zero_extent) {
        set(extent(120, 0), extent(120, 0), extent(120, 0));
    }
}

unsafe extern "system" fn get_capabilities(
    physical: vk::PhysicalDevice,
    surface: vk::SurfaceKHR,
    out: *mut vk::SurfaceCapabilitiesKHR,
) -> vk::Result {
    let get: vk::PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR =
        driver::extension(c"vkGetPhysicalDeviceSurfaceCapabilitiesKHR");
    let result = get(physical, surface, out);
    stage_extent(&mut *out);
    result
}

unsafe extern "system" fn get_capabilities2(
    physical: vk::PhysicalDevice,
    surface: *const vk::PhysicalDeviceSurfaceInfo2KHR,
    out: *mut vk::SurfaceCapabilities2KHR,
) -> vk::Result {
    let get: vk::PFN_vkGetPhysicalDeviceSurfaceCapabilities2KHR =
        driver::extension(c"vkGetPhysicalDeviceSurfaceCapabilities2KHR");
    let result = get(physical, surface, out);
    stage_extent(&mut (*out).surface_capabilities);
    result
}

fn only_format() -> Option<vk::SurfaceFormatKHR> {
    let color_space = vk::ColorSpaceKHR::SRGB_NONLINEAR;
    CONFIG.surface_format.map(|format| vk::SurfaceFormatKHR { format: vk::Format::from_raw(format), color_space })
}

unsafe extern "system" fn get_formats(
    physical: vk::PhysicalDevice,
    surface: vk::SurfaceKHR,
    count: *mut u32,
    out: *mut vk::SurfaceFormatKHR,
) -> vk::Result {
    let get: vk::PFN_vkGetPhysicalDeviceSurfaceFormatsKHR = driver::extension(c"vkGetPhysicalDeviceSurfaceFormatsKHR");
    match only_format() {
        Some(format) => raw::enumerate(&[format], count, out, |out, format| *out = *format),
        None => get(physical, surface, count, out),
    }
}

unsafe extern "system" fn get_formats2(
    physical: vk::PhysicalDevice,
    surface: *const vk::PhysicalDeviceSurfaceInfo2KHR,
    count: *mut u32,
    out: *mut vk::SurfaceFormat2KHR,
) -> vk::Result {
    let get: vk::PFN_vkGetPhysicalDeviceSurfaceFormats2KHR =
        driver::extension(c"vkGetPhysicalDeviceSurfaceFormats2KHR");
    match only_format() {
        Some(format) => raw::enumerate(&[format], count, out, |out, format| out.surface_format = *format),
        None => get(physical, surface, count, out),
    }
}
