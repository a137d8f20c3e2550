//! What the loader and a layer tell each other: the structures of vk_layer.h, which ash lacks.

use crate::hook::Function;
use crate::raw::find_type;
use ash::vk;
use std::ffi::c_void;
use std::{iter, mem};

pub const INSTANCE_CHAIN: vk::StructureType = vk::StructureType::LOADER_INSTANCE_CREATE_INFO;
pub const DEVICE_CHAIN: vk::StructureType = vk::StructureType::LOADER_DEVICE_CREATE_INFO;

/// A `VkNegotiateLayerInterface`.
#[repr(C)]
pub struct Negotiation {
    s_type: i32,
    p_next: *mut c_void,
    version: u32,
    get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    get_device_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    get_physical_device_proc_addr: Option<Function>,
}

/// A `VkLayerInstanceCreateInfo` or a `VkLayerDeviceCreateInfo`, which holds a link if `function` is 0.
#[repr(C)]
pub struct LoaderInfo {
    pub s_type: vk::StructureType,
    pub p_next: *const c_void,
    pub function: i32,
    pub link: *const ChainLink,
}

/// A `VkLayerDeviceLink`. A `VkLayerInstanceLink` differs only in its last member.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ChainLink {
    pub next: *const ChainLink,
    pub get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    pub get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
}

impl Negotiation {
    pub fn answer(
        &mut self,
        instance: vk::PFN_vkGetInstanceProcAddr,
        device: vk::PFN_vkGetDeviceProcAddr,
    ) -> vk::Result {
        if self.version < 2 {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        }
        (self.version, self.get_physical_device_proc_addr) = (2, None);
        (self.get_instance_proc_addr, self.get_device_proc_addr) = (instance, device);
        vk::Result::SUCCESS
    }
}

impl ChainLink {
    /// Calls the `vkCreateInstance` that the link leads to.
    pub unsafe fn create_instance(
        &self,
        info: *const vk::InstanceCreateInfo,
        allocator: *const vk::AllocationCallbacks,
        out: *mut vk::Instance,
    ) -> vk::Result {
        match (self.get_instance_proc_addr)(vk::Instance::null(), c"vkCreateInstance".as_ptr()) {
            Some(create) => mem::transmute::<Function, vk::PFN_vkCreateInstance>(create)(info, allocator, out),
            None => vk::Result::ERROR_INITIALIZATION_FAILED,
        }
    }
}

/// A handle that is not null, and so has a dispatch table.
pub fn live<H: vk::Handle + Copy>(handle: H) -> Option<H> {
    Some(handle).filter(|handle| !handle.is_null())
}

unsafe fn links<'a>(mut chain: *const c_void, s_type: vk::StructureType) -> Option<&'a mut LoaderInfo> {
    loop {
        let info = find_type::<LoaderInfo>(chain, s_type).as_mut()?;
        if info.function == 0 {
            return Some(info);
        }
        chain = info.p_next;
    }
}

/// Takes this layer's link, and leaves the next one's in its place.
pub unsafe fn take_link<'a>(chain: *const c_void, s_type: vk::StructureType) -> Option<&'a ChainLink> {
    let info = links(chain, s_type)?;
    let link = info.link.as_ref()?;
    info.link = link.next;
    Some(link)
}

/// As [`take_link`], but during `call` there is one more link, ahead of the last, which leads to the driver. `added`
/// makes it from a copy of that one.
pub unsafe fn with_link_at_bottom(
    chain: *const c_void,
    s_type: vk::StructureType,
    added: impl FnOnce(ChainLink) -> ChainLink,
    call: impl FnOnce(&ChainLink) -> vk::Result,
) -> vk::Result {
    let first = links(chain, s_type).and_then(|info| info.link.as_ref());
    let mut all: Vec<_> = iter::successors(first, |link| link.next.as_ref()).copied().collect();
    let Some(last) = all.pop() else { return vk::Result::ERROR_INITIALIZATION_FAILED };
    all.extend([added(last), last]);
    let first = all.as_mut_ptr();
    (1..all.len()).for_each(|index| (*first.add(index - 1)).next = first.add(index));
    if let Some(info) = links(chain, s_type) {
        info.link = (*first).next;
    }
    call(&*first)
}
