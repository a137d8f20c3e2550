//! Keeps the private data of added queues, which the driver would take for objects of its own.

use super::device::Device;
use crate::raw::lock;
use ash::vk::{self, Handle};

hooks! {
    PFN_vkSetPrivateData => set,
    PFN_vkGetPrivateData => get,
    PFN_vkDestroyPrivateDataSlot => destroy_slot,
}

fn is_added(device: &Device, kind: vk::ObjectType, handle: u64) -> bool {
    kind == vk::ObjectType::QUEUE && device.is_added(Handle::from_raw(handle))
}

/// The driver's function, by its core name or else the extension's.
unsafe fn below<F>(device: &Device, names: [&std::ffi::CStr; 2]) -> F {
    let is_core = (device.get_proc_addr)(device.below.handle(), names[0].as_ptr()).is_some();
    device.function(names[usize::from(!is_core)])
}

unsafe extern "system" fn set(
    raw: vk::Device,
    kind: vk::ObjectType,
    handle: u64,
    slot: vk::PrivateDataSlot,
    data: u64,
) -> vk::Result {
    let device = Device::of(raw);
    if is_added(&device, kind, handle) {
        lock(&device.private_data).insert((slot, handle), data);
        return vk::Result::SUCCESS;
    }
    below::<vk::PFN_vkSetPrivateData>(&device, [c"vkSetPrivateData", c"vkSetPrivateDataEXT"])(
        raw, kind, handle, slot, data,
    )
}

unsafe extern "system" fn get(
    raw: vk::Device,
    kind: vk::ObjectType,
    handle: u64,
    slot: vk::PrivateDataSlot,
    out: *mut u64,
) {
    let device = Device::of(raw);
    match is_added(&device, kind, handle) {
        true => *out = lock(&device.private_data).get(&(slot, handle)).copied().unwrap_or(0),
        false => below::<vk::PFN_vkGetPrivateData>(&device, [c"vkGetPrivateData", c"vkGetPrivateDataEXT"])(
            raw, kind, handle, slot, out,
        ),
    }
}

unsafe extern "system" fn destroy_slot(
    raw: vk::Device,
    slot: vk::PrivateDataSlot,
    allocator: *const vk::AllocationCallbacks,
) {
    let (device, names) = (Device::of(raw), [c"vkDestroyPrivateDataSlot", c"vkDestroyPrivateDataSlotEXT"]);
    lock(&device.private_data).retain(|key, _| key.0 != slot);
    below::<vk::PFN_vkDestroyPrivateDataSlot>(&device, names)(raw, slot, allocator);
}
