//! The queue families and queues that the application sees.

use std::{collections::BTreeMap, sync::Mutex};

use ash::vk;
use serde_json::{Value, json};

use crate::{
    config::{CONFIG, Layout, Role},
    driver,
    machine::emulation,
    names, record,
    split::Emulation,
};

hooks! {
    PFN_vkGetPhysicalDeviceQueueFamilyProperties2 => get_families2,
    PFN_vkGetDeviceQueue => get_queue,
    PFN_vkGetDeviceQueue2 => get_queue2,
    PFN_vkQueueBeginDebugUtilsLabelEXT => begin_label,
    PFN_vkQueueInsertDebugUtilsLabelEXT => insert_label,
    PFN_vkQueueEndDebugUtilsLabelEXT => end_label,
}

pub const EMULATION: Emulation =
    Emulation { add_queues, is_late: |_, family, index| CONFIG.hold == Some(role_at(family, index)) };

static ROLES: Mutex<BTreeMap<vk::Queue, Role>> = Mutex::new(BTreeMap::new());

fn role(queue: vk::Queue) -> Role {
    ROLES.lock().unwrap()[&queue]
}

fn role_at(family: u32, index: u32) -> Role {
    match (CONFIG.layout, family, index) {
        (_, 0, 0) => Role::Graphics,
        (Layout::Split | Layout::Transfer, 1, 0) | (Layout::Same, 0, 1) => Role::Compute,
        (Layout::Transfer, 2, 0) => Role::Transfer,
        _ => panic!("there is no queue {index} in family {family}"),
    }
}

/// Records a call on a queue.
pub fn record_call(call: &str, queue: vk::Queue, fields: Value) {
    let family = if CONFIG.layout == Layout::Same { 0 } else { role(queue) as u32 };
    let line = json!({"call": call, "queue": role(queue).name(), "queue_name": names::name(queue), "family": family});
    record::line(record::merge(line, fields));
}

fn add_queues(families: &mut Vec<vk::QueueFamilyProperties>) {
    let real = families[0];
    let graphics = real.queue_count(1).timestamp_valid_bits(CONFIG.timestamp_bits.unwrap_or(real.timestamp_valid_bits));
    let compute = graphics.queue_flags(vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER);
    *families = match CONFIG.layout {
        Layout::Split => vec![graphics, compute],
        Layout::Transfer => vec![graphics, compute, graphics.queue_flags(vk::QueueFlags::TRANSFER)],
        Layout::Same => vec![graphics.queue_count(2)],
        Layout::One => vec![graphics],
    };
}

unsafe extern "system" fn get_families2(
    physical: vk::PhysicalDevice,
    count: *mut u32,
    out: *mut vk::QueueFamilyProperties2,
) {
    (driver::instance().fp_v1_1().get_physical_device_queue_family_properties2)(physical, count, out);
    for family in crate::raw::slice(out, *count) {
        emulation::allow_image_transfers(family.p_next, *count as usize);
    }
}

unsafe extern "system" fn get_queue(_: vk::Device, family: u32, index: u32, queue: *mut vk::Queue) {
    let role = role_at(family, index);
    *queue = driver::device().get_device_queue(family, index);
    ROLES.lock().unwrap().insert(*queue, role);
}

unsafe extern "system" fn get_queue2(device: vk::Device, info: *const vk::DeviceQueueInfo2, queue: *mut vk::Queue) {
    get_queue(device, (*info).queue_family_index, (*info).queue_index, queue);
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
