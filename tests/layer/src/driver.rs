//! The real driver's entry points, behind the emulation of queues.

use std::{
    ffi::{CStr, c_char},
    mem::transmute,
    sync::{Arc, LazyLock, RwLock},
};

use ash::vk;
use libloading::Library;

use crate::{config::CONFIG, queues::families::EMULATION, split};

pub struct Exports {
    pub negotiate: unsafe extern "system" fn(*mut u32) -> vk::Result,
    instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    pub physical_device_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    _library: Library,
}

// SAFETY: the library is a Vulkan driver, and the loader's driver interface gives these exports these types.
pub static EXPORTS: LazyLock<Exports> = LazyLock::new(|| unsafe {
    let library = Library::new(&CONFIG.driver).expect("SYNCLAB_LAYER_DRIVER names lavapipe's library");
    Exports {
        negotiate: *library.get(b"vk_icdNegotiateLoaderICDInterfaceVersion").unwrap(),
        instance_proc_addr: *library.get(b"vk_icdGetInstanceProcAddr").unwrap(),
        physical_device_proc_addr: *library.get(b"vk_icdGetPhysicalDeviceProcAddr").unwrap(),
        _library: library,
    }
});

static INSTANCE: RwLock<Option<Arc<ash::Instance>>> = RwLock::new(None);
static DEVICE: RwLock<Option<Arc<ash::Device>>> = RwLock::new(None);

pub fn instance() -> Arc<ash::Instance> {
    INSTANCE.read().unwrap().clone().expect("an instance exists")
}

pub fn device() -> Arc<ash::Device> {
    DEVICE.read().unwrap().clone().expect("a device exists")
}

pub fn has_device() -> bool {
    DEVICE.read().unwrap().is_some()
}

pub fn set_device(device: Option<ash::Device>) {
    let mut current = DEVICE.write().unwrap();
    assert!(current.is_none() || device.is_none(), "the test layer serves one device at a time");
    *current = device.map(Arc::new);
}

pub unsafe extern "system" fn get_instance_proc_addr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    split::intercept(name, (EXPORTS.instance_proc_addr)(instance, name))
}

/// An extension's entry point, which ash's core tables lack. `F` must be its `PFN` type.
pub unsafe fn extension<F: Copy>(name: &CStr) -> F {
    let function = get_instance_proc_addr(instance().handle(), name.as_ptr());
    std::mem::transmute_copy(&function.expect("only entry points that the driver has are intercepted"))
}

pub unsafe extern "system" fn create_instance(
    info: *const vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    instance: *mut vk::Instance,
) -> vk::Result {
    let create: vk::PFN_vkCreateInstance =
        transmute(get_instance_proc_addr(vk::Instance::null(), c"vkCreateInstance".as_ptr()));
    // The layer itself calls Vulkan 1.3, whatever the application asks for.
    let application = (*info).p_application_info.as_ref().copied().unwrap_or_default();
    let application = application.api_version(application.api_version.max(vk::API_VERSION_1_3));
    let result = create(&(*info).application_info(&application), allocator, instance);
    if result == vk::Result::SUCCESS {
        split::adopt_instance(*instance, EXPORTS.instance_proc_addr, EMULATION);
        let table = ash::Instance::load(&ash::StaticFn { get_instance_proc_addr }, *instance);
        *INSTANCE.write().unwrap() = Some(Arc::new(table));
    }
    result
}
