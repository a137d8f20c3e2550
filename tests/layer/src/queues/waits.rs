//! The host's waits, which are recorded, and its polls. All fail on a lost device.

use std::iter::zip;

use ash::vk;
use serde_json::{Value, json};

use super::{families, loss::unless_lost};
use crate::{
    driver, names,
    raw::{slice, status},
    record,
};

hooks! {
    PFN_vkWaitSemaphores => wait_semaphores,
    PFN_vkWaitForFences => wait_for_fences,
    PFN_vkQueueWaitIdle => queue_wait_idle,
    PFN_vkDeviceWaitIdle => device_wait_idle,
    PFN_vkGetSemaphoreCounterValue => get_counter_value,
    PFN_vkGetFenceStatus => get_fence_status,
}

unsafe extern "system" fn wait_semaphores(
    _: vk::Device,
    info: *const vk::SemaphoreWaitInfo,
    timeout: u64,
) -> vk::Result {
    let info = &*info;
    let waits = || zip(slice(info.p_semaphores, info.semaphore_count), slice(info.p_values, info.semaphore_count));
    let named: Value = waits().map(|(&it, value)| json!({"semaphore": names::name(it), "value": value})).collect();
    record::line(json!({"call": "wait_semaphores", "waits": named, "timeout": timeout}));
    unless_lost(|| status(driver::device().wait_semaphores(info, timeout)))
}

unsafe extern "system" fn wait_for_fences(
    _: vk::Device,
    count: u32,
    fences: *const vk::Fence,
    all: vk::Bool32,
    timeout: u64,
) -> vk::Result {
    let fences = slice(fences, count);
    let named: Value = fences.iter().map(|&fence| names::name(fence)).collect();
    record::line(json!({"call": "wait_fences", "fences": named, "timeout": timeout}));
    unless_lost(|| status(driver::device().wait_for_fences(fences, all == vk::TRUE, timeout)))
}

unsafe extern "system" fn queue_wait_idle(queue: vk::Queue) -> vk::Result {
    families::record_call("queue_wait_idle", queue, Value::Null);
    unless_lost(|| status(driver::device().queue_wait_idle(queue)))
}

unsafe extern "system" fn device_wait_idle(_: vk::Device) -> vk::Result {
    record::line(json!({"call": "device_wait_idle"}));
    unless_lost(|| status(driver::device().device_wait_idle()))
}

unsafe extern "system" fn get_counter_value(_: vk::Device, semaphore: vk::Semaphore, value: *mut u64) -> vk::Result {
    unless_lost(|| status(driver::device().get_semaphore_counter_value(semaphore).map(|now| *value = now)))
}

unsafe extern "system" fn get_fence_status(device: vk::Device, fence: vk::Fence) -> vk::Result {
    unless_lost(|| (driver::device().fp_v1_0().get_fence_status)(device, fence))
}
