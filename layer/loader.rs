//! The layer's place in the loader's chain: its instances and devices, and which functions it hands out.

use crate::chain::{DEVICE_CHAIN, INSTANCE_CHAIN, Negotiation, live, take_link};
use crate::convert::{Allocator, text};
use crate::device::{DEVICES, Device};
use crate::format::{Awaited, Record, RecordedDevice, TIME_VARIABLE};
use crate::hook::Function;
use crate::process::Process;
use crate::raw::{find, slice};
use crate::registry::Registry;
use crate::timing::DeviceTimer;
use crate::{calls, commands, newer, opaque};
use ash::vk;
use rustc_hash::FxHashMap;
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, OnceLock};
use std::{env, mem, ptr};

static INSTANCES: Registry<Instance> = Registry::new();

/// Each spelling of each hook, with its slot in a device's table.
static DEVICE_HOOKS: LazyLock<FxHashMap<CString, (usize, Function)>> = LazyLock::new(|| {
    let mut table = FxHashMap::default();
    for hook in calls::HOOKS.iter().chain(commands::HOOKS).copied().flatten() {
        hook.first_slot.store(table.len(), Relaxed);
        for (spelling, entry) in hook.spellings.iter().zip(hook.entries) {
            table.insert(CString::new(spelling.trim_start_matches("PFN_")).unwrap_or_default(), (table.len(), entry));
        }
    }
    table
});

/// A `VkInstance`, with the next layer's functions.
struct Instance {
    raw: vk::Instance,
    process: &'static Process,
    get_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    functions: ash::InstanceFnV1_0,
    surface: ash::khr::surface::InstanceFn,
    surface2: ash::khr::get_surface_capabilities2::InstanceFn,
}

hooks! {
    PFN_vkGetInstanceProcAddr => get_instance_proc_addr,
    PFN_vkCreateInstance => create_instance,
    PFN_vkDestroyInstance => destroy_instance,
    PFN_vkGetDeviceProcAddr => get_device_proc_addr,
    PFN_vkCreateDevice => create_device,
    PFN_vkDestroyDevice => destroy_device,
    PFN_vkGetPhysicalDeviceSurfaceSupportKHR => get_surface_support,
    PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR => get_surface_capabilities,
    PFN_vkGetPhysicalDeviceSurfaceCapabilities2KHR => get_surface_capabilities2,
    PFN_vkDestroySurfaceKHR => destroy_surface,
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vkNegotiateLoaderLayerInterfaceVersion(negotiation: *mut Negotiation) -> vk::Result {
    (*negotiation).answer(get_instance_proc_addr, get_device_proc_addr)
}

unsafe extern "system" fn get_instance_proc_addr(raw: vk::Instance, name: *const c_char) -> vk::PFN_vkVoidFunction {
    let own = hook(&text(name));
    // These are asked for before there is an instance.
    if matches!(&*text(name), "vkGetInstanceProcAddr" | "vkCreateInstance" | "vkCreateDevice") {
        return own;
    }
    let instance = INSTANCES.get(live(raw)?)?;
    let next = (instance.get_proc_addr)(raw, name)?;
    // The loader fetches the device functions of instance extensions, such as debug labels, here.
    own.or_else(|| Some(DEVICE_HOOKS.get(CStr::from_ptr(name))?.1)).or(Some(next))
}

unsafe extern "system" fn get_device_proc_addr(raw: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    if text(name) == "vkGetDeviceProcAddr" {
        return hook("vkGetDeviceProcAddr");
    }
    let device = DEVICES.get(live(raw)?)?;
    let next = (device.get_proc_addr)(raw, name)?;
    if text(name) == "vkDestroyDevice" {
        return hook("vkDestroyDevice");
    }
    let mut function = next;
    device.process.note(|| match DEVICE_HOOKS.get(CStr::from_ptr(name)) {
        Some(&(_, entry)) => function = entry,
        None => function = opaque::watch(device, &text(name), next),
    });
    Some(function)
}

unsafe extern "system" fn create_instance(
    info: *const vk::InstanceCreateInfo,
    allocator: Allocator,
    out: *mut vk::Instance,
) -> vk::Result {
    let Some(link) = take_link((*info).p_next, INSTANCE_CHAIN) else {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    };
    let (get_proc_addr, result) = (link.get_instance_proc_addr, link.create_instance(info, allocator, out));
    if result == vk::Result::SUCCESS {
        let raw = *out;
        let load = |name: &CStr| get_proc_addr(raw, name.as_ptr()).map_or(ptr::null(), |it| it as *const c_void);
        let functions = ash::InstanceFnV1_0::load(load);
        let surface = ash::khr::surface::InstanceFn::load(load);
        let surface2 = ash::khr::get_surface_capabilities2::InstanceFn::load(load);
        INSTANCES
            .insert(raw, Instance { raw, process: Process::current(), get_proc_addr, functions, surface, surface2 });
    }
    result
}

unsafe extern "system" fn destroy_instance(raw: vk::Instance, allocator: Allocator) {
    if let Some(instance) = live(raw).and_then(|raw| INSTANCES.remove(raw)) {
        instance.process.note(|| instance.process.flush());
        (instance.functions.destroy_instance)(raw, allocator);
    }
}

unsafe fn instance_of<'a>(physical_device: vk::PhysicalDevice) -> &'a Instance {
    INSTANCES.get(physical_device).expect("a hook is only called for an instance that was made through the layer")
}

unsafe extern "system" fn create_device(
    physical_device: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    allocator: Allocator,
    out: *mut vk::Device,
) -> vk::Result {
    let instance = instance_of(physical_device);
    let link = take_link((*info).p_next, DEVICE_CHAIN);
    let Some((Some(get_proc_addr), Some(create))) = link.map(|link| {
        (link.get_device_proc_addr, (link.get_instance_proc_addr)(instance.raw, c"vkCreateDevice".as_ptr()))
    }) else {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    };
    let result = mem::transmute::<Function, vk::PFN_vkCreateDevice>(create)(physical_device, info, allocator, out);
    if result != vk::Result::SUCCESS {
        return result;
    }
    let (raw, process) = (*out, Process::current());
    let mut hooked = vec![None; DEVICE_HOOKS.len()];
    for (name, &(slot, _)) in &*DEVICE_HOOKS {
        // Only these belong to an instance extension. Asking the instance for others can crash loader 1.3.239.
        let of_instance = || {
            text(name.as_ptr()).contains("DebugUtils").then(|| (instance.get_proc_addr)(instance.raw, name.as_ptr()))?
        };
        hooked[slot] = get_proc_addr(raw, name.as_ptr()).or_else(of_instance);
    }
    let mut device = Device {
        raw,
        process,
        number: process.count_device(),
        get_proc_addr,
        hooked,
        opaque: [const { OnceLock::new() }; _],
        command_buffers: Default::default(),
        tracked: Default::default(),
        deferred: Default::default(),
        timer: None,
        pending: Default::default(),
    };
    process.note(|| {
        let (properties, families) = properties_of(instance, physical_device);
        device.write(Record::Device(describe(&properties, &families, &*info)));
        if env::var_os(TIME_VARIABLE).is_some_and(|value| !value.is_empty()) {
            let (timer, clocks) = DeviceTimer::new(raw, get_proc_addr, &*info, &properties, &families);
            device.timer = Some(timer);
            device.write(clocks);
        }
        process.flush();
    });
    DEVICES.insert(raw, device);
    result
}

unsafe fn properties_of(
    instance: &Instance,
    physical_device: vk::PhysicalDevice,
) -> (vk::PhysicalDeviceProperties, Vec<vk::QueueFamilyProperties>) {
    let mut properties = vk::PhysicalDeviceProperties::default();
    (instance.functions.get_physical_device_properties)(physical_device, &mut properties);
    let (get_families, mut count) = (instance.functions.get_physical_device_queue_family_properties, 0);
    get_families(physical_device, &mut count, ptr::null_mut());
    let mut families = vec![vk::QueueFamilyProperties::default(); count as usize];
    get_families(physical_device, &mut count, families.as_mut_ptr());
    (properties, families)
}

unsafe fn describe(
    properties: &vk::PhysicalDeviceProperties,
    families: &[vk::QueueFamilyProperties],
    info: &vk::DeviceCreateInfo,
) -> RecordedDevice {
    let extensions = slice(info.pp_enabled_extension_names, info.enabled_extension_count);
    let group = find::<vk::DeviceGroupDeviceCreateInfo>(info.p_next);
    RecordedDevice {
        name: text(properties.device_name.as_ptr()).into_owned(),
        families: families.iter().map(|family| family.queue_flags.as_raw()).collect(),
        extensions: extensions.iter().map(|&name| text(name).into_owned()).collect(),
        maintenance9: newer::is_in_use(info.p_next, newer::MAINTENANCE_9_FEATURES),
        physical_devices: group.map_or(1, |group| group.physical_device_count.max(1)),
    }
}

unsafe extern "system" fn destroy_device(raw: vk::Device, allocator: Allocator) {
    let Some(device) = live(raw).and_then(|raw| DEVICES.remove(raw)) else { return };
    device.process.note(|| {
        device.collect_timestamps(Awaited::DeviceIdle);
        device.destroy(raw);
        device.process.flush();
    });
    device.timer.iter().for_each(|timer| timer.destroy_pools());
    if let Some(destroy) = device.function::<vk::PFN_vkDestroyDevice>(&[c"vkDestroyDevice"]) {
        destroy(raw, allocator);
    }
}

unsafe extern "system" fn destroy_surface(raw: vk::Instance, surface: vk::SurfaceKHR, allocator: Allocator) {
    let Some(instance) = live(raw).and_then(|raw| INSTANCES.get(raw)) else { return };
    let process = Process::current();
    process.note(|| process.destroyed_surface(surface));
    (instance.surface.destroy_surface_khr)(raw, surface, allocator);
}

unsafe fn asked_about_surface<'a>(physical_device: vk::PhysicalDevice, surface: vk::SurfaceKHR) -> &'a Instance {
    let process = Process::current();
    process.note(|| process.asked_about_surface(surface));
    instance_of(physical_device)
}

unsafe extern "system" fn get_surface_support(
    physical_device: vk::PhysicalDevice,
    family: u32,
    surface: vk::SurfaceKHR,
    out: *mut vk::Bool32,
) -> vk::Result {
    let next = asked_about_surface(physical_device, surface).surface.get_physical_device_surface_support_khr;
    next(physical_device, family, surface, out)
}

unsafe extern "system" fn get_surface_capabilities(
    physical_device: vk::PhysicalDevice,
    surface: vk::SurfaceKHR,
    out: *mut vk::SurfaceCapabilitiesKHR,
) -> vk::Result {
    let next = asked_about_surface(physical_device, surface).surface.get_physical_device_surface_capabilities_khr;
    next(physical_device, surface, out)
}

unsafe extern "system" fn get_surface_capabilities2(
    physical_device: vk::PhysicalDevice,
    info: *const vk::PhysicalDeviceSurfaceInfo2KHR,
    out: *mut vk::SurfaceCapabilities2KHR,
) -> vk::Result {
    let next =
        asked_about_surface(physical_device, (*info).surface).surface2.get_physical_device_surface_capabilities2_khr;
    next(physical_device, info, out)
}
