//! The extensions, features and limits that the device reports.

use std::ffi::{c_char, c_void};

use ash::vk;

use super::emulation;
use crate::{config::CONFIG, driver, raw};

hooks! {
    PFN_vkEnumerateDeviceExtensionProperties => enumerate_extensions,
    PFN_vkGetPhysicalDeviceFeatures => get_features,
    PFN_vkGetPhysicalDeviceFeatures2 => get_features2,
    PFN_vkGetPhysicalDeviceProperties => get_properties,
    PFN_vkGetPhysicalDeviceProperties2 => get_properties2,
}

/// Where a feature that is to be hidden lies, if `core` or `chain` has it.
unsafe fn feature<'a>(
    name: &str,
    core: &'a mut vk::PhysicalDeviceFeatures,
    chain: *mut c_void,
) -> Option<&'a mut vk::Bool32> {
    let clock = || raw::find_mut::<vk::PhysicalDeviceShaderClockFeaturesKHR>(chain);
    match name {
        "drawIndirectFirstInstance" => Some(&mut core.draw_indirect_first_instance),
        "largePoints" => Some(&mut core.large_points),
        "vertexPipelineStoresAndAtomics" => Some(&mut core.vertex_pipeline_stores_and_atomics),
        "fragmentStoresAndAtomics" => Some(&mut core.fragment_stores_and_atomics),
        "shaderSubgroupClock" => clock().map(|it| &mut it.shader_subgroup_clock),
        "shaderDeviceClock" => clock().map(|it| &mut it.shader_device_clock),
        "events" => raw::find_mut::<vk::PhysicalDevicePortabilitySubsetFeaturesKHR>(chain).map(|it| &mut it.events),
        _ => panic!("the test layer cannot hide `{name}`"),
    }
}

fn hidden_features() -> impl Iterator<Item = &'static String> {
    CONFIG.hide.iter().filter(|name| !name.starts_with("VK_"))
}

unsafe fn hide_features(core: &mut vk::PhysicalDeviceFeatures, chain: *mut c_void) {
    for name in hidden_features() {
        if let Some(supported) = feature(name, core, chain) {
            *supported = vk::FALSE;
        }
    }
}

pub unsafe fn asks_for_hidden_feature(info: &vk::DeviceCreateInfo) -> bool {
    let chained = raw::find::<vk::PhysicalDeviceFeatures2>(info.p_next).map(|it| &it.features);
    let mut core = info.p_enabled_features.as_ref().or(chained).copied().unwrap_or_default();
    hidden_features().any(|name| feature(name, &mut core, info.p_next.cast_mut()).is_some_and(|on| *on == vk::TRUE))
}

unsafe extern "system" fn enumerate_extensions(
    physical: vk::PhysicalDevice,
    _layer: *const c_char,
    count: *mut u32,
    out: *mut vk::ExtensionProperties,
) -> vk::Result {
    let mut extensions = match driver::instance().enumerate_device_extension_properties(physical) {
        Ok(extensions) => extensions,
        Err(error) => return error,
    };
    extensions.retain(|extension| {
        let name = extension.extension_name_as_c_str().unwrap();
        !emulation::provides(name) && !CONFIG.hide.iter().any(|hidden| hidden.as_bytes() == name.to_bytes())
    });
    let first_revision = vk::ExtensionProperties::default().spec_version(1);
    extensions.extend(emulation::extensions().map(|it| first_revision.extension_name(it.name).unwrap()));
    raw::enumerate(&extensions, count, out, |out, extension| *out = *extension)
}

unsafe extern "system" fn get_features(physical: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceFeatures) {
    *out = driver::instance().get_physical_device_features(physical);
    hide_features(&mut *out, std::ptr::null_mut());
}

unsafe extern "system" fn get_features2(physical: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceFeatures2) {
    let out = &mut *out;
    driver::instance().get_physical_device_features2(physical, out);
    emulation::advertise_features(out.p_next);
    hide_features(&mut out.features, out.p_next);
}

fn lower(properties: &mut vk::PhysicalDeviceProperties) {
    if let Some(minor) = CONFIG.api_minor_version {
        properties.api_version = vk::make_api_version(0, 1, minor, 0);
    }
    if CONFIG.moltenvk && !driver::has_device() {
        properties.limits.timestamp_period = 0.0;
    }
    if CONFIG.discrete {
        properties.device_type = vk::PhysicalDeviceType::DISCRETE_GPU;
    }
    if let Some(range) = CONFIG.max_storage_buffer_range {
        properties.limits.max_storage_buffer_range = range;
    }
    if CONFIG.timestamp_bits == Some(0) {
        properties.limits.timestamp_compute_and_graphics = vk::FALSE;
    }
}

unsafe extern "system" fn get_properties(physical: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceProperties) {
    *out = driver::instance().get_physical_device_properties(physical);
    lower(&mut *out);
}

unsafe extern "system" fn get_properties2(physical: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceProperties2) {
    let out = &mut *out;
    driver::instance().get_physical_device_properties2(physical, out);
    emulation::advertise_properties(out.p_next);
    if let Some(driver) = raw::find_mut::<vk::PhysicalDeviceDriverProperties>(out.p_next).filter(|_| CONFIG.moltenvk) {
        driver.driver_id = vk::DriverId::MOLTENVK;
    }
    lower(&mut out.properties);
}
