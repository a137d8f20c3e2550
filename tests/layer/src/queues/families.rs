//! The queue families and queues that the application sees.

use std::sync::atomic::AtomicUsize;

use ash::vk::{self, Handle};
use serde_json::{Value, json};

use crate::{
    config::{CONFIG, Layout, Role},
    creation, driver,
    machine::emulation,
    names, raw, record,
};

hooks! {
    PFN_vkGetPhysicalDeviceQueueFamilyProperties => get_families,
    PFN_vkGetPhysicalDeviceQueueFamilyProperties2 => get_families2,
    PFN_vkGetDeviceQueue => get_queue,
    PFN_vkGetDeviceQueue2 => get_queue2,
    PFN_vkCreateCommandPool => create_command_pool,
    PFN_vkQueueBeginDebugUtilsLabelEXT => begin_label,
    PFN_vkQueueInsertDebugUtilsLabelEXT => insert_label,
    PFN_vkQueueEndDebugUtilsLabelEXT => end_label,
}

/// A queue's handle points at a word that holds this until the loader puts its dispatch table there.
const LOADER_MAGIC: usize = 0x01CD_C0DE;
static QUEUES: [AtomicUsize; Role::ALL.len()] = [const { AtomicUsize::new(LOADER_MAGIC) }; Role::ALL.len()];

fn handle(role: Role) -> vk::Queue {
    vk::Queue::from_raw(QUEUES[role as usize].as_ptr() as u64)
}

pub fn role(queue: vk::Queue) -> Role {
    Role::ALL.into_iter().find(|&role| handle(role) == queue).unwrap_or(Role::Graphics)
}

/// Records a call on a queue.
pub fn record_call(call: &str, queue: vk::Queue, fields: Value) {
    let family = if CONFIG.layout == Layout::Same { 0 } else { role(queue) as u32 };
    let line = json!({"call": call, "queue": role(queue).name(), "queue_name": names::name(queue), "family": family});
    record::line(record::merge(line, fields));
}

unsafe fn families(physical: vk::PhysicalDevice) -> Vec<vk::QueueFamilyProperties> {
    let real = driver::instance().get_physical_device_queue_family_properties(physical)[0];
    let graphics = real.queue_count(1).timestamp_valid_bits(CONFIG.timestamp_bits.unwrap_or(real.timestamp_valid_bits));
    let compute = graphics.queue_flags(vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER);
    match CONFIG.layout {
        Layout::Split => vec![graphics, compute],
        Layout::Transfer => vec![graphics, compute, graphics.queue_flags(vk::QueueFlags::TRANSFER)],
        Layout::Same => vec![graphics.queue_count(2)],
        Layout::One => vec![graphics],
    }
}

unsafe extern "system" fn get_families(
    physical: vk::PhysicalDevice,
    count: *mut u32,
    out: *mut vk::QueueFamilyProperties,
) {
    let _ = raw::enumerate(&families(physical), count, out, |out, family| *out = *family);
}

unsafe extern "system" fn get_families2(
    physical: vk::PhysicalDevice,
    count: *mut u32,
    out: *mut vk::QueueFamilyProperties2,
) {
    let families = families(physical);
    let _ = raw::enumerate(&families, count, out, |out, family| {
        out.queue_family_properties = *family;
        emulation::allow_image_transfers(out.p_next, families.len());
    });
}

unsafe extern "system" fn get_queue(_: vk::Device, family: u32, index: u32, queue: *mut vk::Queue) {
    *queue = handle(match (CONFIG.layout, family, index) {
        (_, 0, 0) => Role::Graphics,
        (Layout::Split | Layout::Transfer, 1, 0) | (Layout::Same, 0, 1) => Role::Compute,
        (Layout::Transfer, 2, 0) => Role::Transfer,
        _ => panic!("there is no queue {index} in family {family}"),
    });
}

unsafe extern "system" fn get_queue2(device: vk::Device, info: *const vk::DeviceQueueInfo2, queue: *mut vk::Queue) {
    get_queue(device, (*info).queue_family_index, (*info).queue_index, queue);
}

unsafe extern "system" fn create_command_pool(
    device: vk::Device,
    info: *const vk::CommandPoolCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    pool: *mut vk::CommandPool,
) -> vk::Result {
    let info = (*info).queue_family_index(0);
    let result = (driver::device().fp_v1_0().create_command_pool)(device, &info, allocator, pool);
    creation::note(result, pool, 1, Value::Null)
}

unsafe extern "system" fn begin_label(queue: vk::Queue, label: *const vk::DebugUtilsLabelEXT) {
    record_call("begin_queue_label", queue, names::label(label));
}

unsafe extern "system" fn insert_label(queue: vk::Queue, label: *const vk::DebugUtilsLabelEXT) {
    record_call("insert_queue_label", queue, names::label(label));
}

unsafe extern "system" fn end_label(queue: vk::Queue) {
    record_call("end_queue_label", queue, Value::Null);
}
