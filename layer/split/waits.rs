//! The host's signals, waits and polls. Each lets go of the held batches that it needs, and no more.

use super::device::Device;
use super::schedule::Schedule;
use crate::raw::{find, slice, status};
use ash::vk;
use std::ffi::c_void;
use std::iter::zip;
use std::time::Duration;

const QUERY_POLL: Duration = Duration::from_micros(200);

/// Whoever shares an imported semaphore may signal it unseen.
macro_rules! import {
    ($pfn:ident, $name:literal, $info:ident) => {{
        unsafe extern "system" fn import(raw: vk::Device, info: *const vk::$info) -> vk::Result {
            let device = Device::of(raw);
            device.schedule().timelines.remove(&(*info).semaphore);
            device.function::<vk::$pfn>($name)(raw, info)
        }
        import
    }};
}

hooks! {
    PFN_vkCreateSemaphore => create_semaphore,
    PFN_vkDestroySemaphore => destroy_semaphore,
    PFN_vkImportSemaphoreFdKHR => import!(PFN_vkImportSemaphoreFdKHR, c"vkImportSemaphoreFdKHR", ImportSemaphoreFdInfoKHR),
    PFN_vkImportSemaphoreWin32HandleKHR => import!(
        PFN_vkImportSemaphoreWin32HandleKHR, c"vkImportSemaphoreWin32HandleKHR", ImportSemaphoreWin32HandleInfoKHR
    ),
    PFN_vkSignalSemaphore => signal_semaphore,
    PFN_vkWaitSemaphores => wait_semaphores,
    PFN_vkWaitForFences => wait_for_fences,
    PFN_vkQueueWaitIdle => queue_wait_idle,
    PFN_vkDeviceWaitIdle => device_wait_idle,
    PFN_vkGetSemaphoreCounterValue => get_counter_value,
    PFN_vkGetFenceStatus => get_fence_status,
    PFN_vkGetQueryPoolResults => get_query_results,
}

unsafe extern "system" fn create_semaphore(
    raw: vk::Device,
    info: *const vk::SemaphoreCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    out: *mut vk::Semaphore,
) -> vk::Result {
    let device = Device::of(raw);
    let result = (device.below.fp_v1_0().create_semaphore)(raw, info, allocator, out);
    let is_shared = find::<vk::ExportSemaphoreCreateInfo>((*info).p_next).is_some_and(|it| !it.handle_types.is_empty());
    if let Some(kind) = find::<vk::SemaphoreTypeCreateInfo>((*info).p_next)
        && (result, kind.semaphore_type, is_shared) == (vk::Result::SUCCESS, vk::SemaphoreType::TIMELINE, false)
    {
        device.schedule().timelines.insert(*out, kind.initial_value);
    }
    result
}

unsafe extern "system" fn destroy_semaphore(
    raw: vk::Device,
    semaphore: vk::Semaphore,
    allocator: *const vk::AllocationCallbacks,
) {
    let device = Device::of(raw);
    device.schedule().timelines.remove(&semaphore);
    (device.below.fp_v1_0().destroy_semaphore)(raw, semaphore, allocator);
}

unsafe extern "system" fn signal_semaphore(raw: vk::Device, info: *const vk::SemaphoreSignalInfo) -> vk::Result {
    let device = Device::of(raw);
    status(device.below.signal_semaphore(&*info).and_then(|()| {
        let mut schedule = device.schedule();
        schedule.signalled((*info).semaphore, (*info).value);
        device.run_due(&mut schedule)
    }))
}

/// Makes the driver's `call`, which may block, with the queues unlocked.
unsafe fn wait(
    raw: vk::Device,
    need: impl FnOnce(&mut Schedule),
    call: impl FnOnce(&ash::Device) -> vk::Result,
) -> vk::Result {
    let device = Device::of(raw);
    let mut schedule = device.schedule();
    need(&mut schedule);
    if let Err(error) = device.run_due(&mut schedule) {
        return error;
    }
    schedule.waiting_threads += 1;
    drop(schedule);
    let result = call(&device.below);
    device.schedule().waiting_threads -= 1;
    result
}

unsafe extern "system" fn wait_semaphores(
    raw: vk::Device,
    info: *const vk::SemaphoreWaitInfo,
    timeout: u64,
) -> vk::Result {
    let count = (*info).semaphore_count;
    let waits = zip(slice((*info).p_semaphores, count), slice((*info).p_values, count));
    let need = |schedule: &mut Schedule| waits.for_each(|(&semaphore, &value)| schedule.need_signal(semaphore, value));
    wait(raw, need, |below| (below.fp_v1_2().wait_semaphores)(raw, info, timeout))
}

unsafe extern "system" fn wait_for_fences(
    raw: vk::Device,
    count: u32,
    fences: *const vk::Fence,
    all: vk::Bool32,
    timeout: u64,
) -> vk::Result {
    let need = |schedule: &mut Schedule| slice(fences, count).iter().for_each(|&fence| schedule.need_fence(fence));
    wait(raw, need, |below| (below.fp_v1_0().wait_for_fences)(raw, count, fences, all, timeout))
}

unsafe extern "system" fn queue_wait_idle(queue: vk::Queue) -> vk::Result {
    let device = Device::of(queue);
    status(device.drain(|it| it == queue).and_then(|_sole_use| device.below.queue_wait_idle(device.behind(queue))))
}

unsafe extern "system" fn device_wait_idle(raw: vk::Device) -> vk::Result {
    let device = Device::of(raw);
    status(device.drain(|_| true).and_then(|_sole_use| device.below.device_wait_idle()))
}

/// Each poll brings the next signal, so that a loop of them ends.
unsafe extern "system" fn get_counter_value(raw: vk::Device, semaphore: vk::Semaphore, out: *mut u64) -> vk::Result {
    let need = |schedule: &mut Schedule| {
        let reached = schedule.timelines.get(&semaphore).copied().unwrap_or(0);
        schedule.need_signal(semaphore, reached.saturating_add(1));
    };
    wait(raw, need, |below| (below.fp_v1_2().get_semaphore_counter_value)(raw, semaphore, out))
}

unsafe extern "system" fn get_fence_status(raw: vk::Device, fence: vk::Fence) -> vk::Result {
    wait(raw, |schedule| schedule.need_fence(fence), |below| (below.fp_v1_0().get_fence_status)(raw, fence))
}

/// Which batch writes a query is not known here, so one that is not ready needs them all.
unsafe extern "system" fn get_query_results(
    raw: vk::Device,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
    size: usize,
    data: *mut c_void,
    stride: vk::DeviceSize,
    flags: vk::QueryResultFlags,
) -> vk::Result {
    let device = Device::of(raw);
    let get =
        |flags| (device.below.fp_v1_0().get_query_pool_results)(raw, pool, first, count, size, data, stride, flags);
    // A driver may refuse to wait for a batch that it has not got, and another thread may have to set that free.
    while device.schedule().holds_any(|_| true) {
        let result = match get(flags & !vk::QueryResultFlags::WAIT) {
            vk::Result::NOT_READY => {
                wait(raw, |schedule| schedule.need_queues(|_| true), |_| get(flags & !vk::QueryResultFlags::WAIT))
            }
            result => result,
        };
        if result != vk::Result::NOT_READY || !flags.contains(vk::QueryResultFlags::WAIT) {
            return result;
        }
        std::thread::sleep(QUERY_POLL);
    }
    wait(raw, |_| {}, |_| get(flags))
}
