//! The commands that take a queue.

use super::batch::{Batch, legacy_uses, timeline_values};
use super::device::Device;
use super::schedule::Schedule;
use crate::raw::{slice, status};
use ash::vk::{self, Handle};

/// A command that needs nothing but the real queue, and sole use of it.
macro_rules! on_real_queue {
    ($pfn:ident, $name:literal, ($($argument:ident: $type:ty),*) -> $result:ty) => {{
        unsafe extern "system" fn call(queue: vk::Queue, $($argument: $type),*) -> $result {
            let device = Device::of(queue);
            let _sole_use = device.schedule();
            device.function::<vk::$pfn>($name)(device.behind(queue), $($argument),*)
        }
        call
    }};
}

/// An added queue's labels stop here, or they would nest wrongly among those of the real one.
macro_rules! label {
    ($function:ident($($label:ident)?)) => {{
        unsafe extern "system" fn call(queue: vk::Queue, $($label: *const vk::DebugUtilsLabelEXT)?) {
            let device = Device::of(queue);
            if !device.is_added(queue) {
                let _sole_use = device.schedule();
                (device.instance.debug_utils.$function)(queue, $($label)?);
            }
        }
        call
    }};
}

/// The driver would take an added queue for an object of its own.
macro_rules! annotate {
    ($function:ident($info:ident)) => {{
        unsafe extern "system" fn call(raw: vk::Device, info: *const vk::$info) -> vk::Result {
            let device = Device::of(raw);
            if (*info).object_type == vk::ObjectType::QUEUE && device.is_added(Handle::from_raw((*info).object_handle))
            {
                return vk::Result::SUCCESS;
            }
            (device.instance.debug_utils.$function)(raw, info)
        }
        call
    }};
}

hooks! {
    PFN_vkQueueSubmit => submit_legacy,
    PFN_vkQueueSubmit2 => submit_sync2,
    PFN_vkQueuePresentKHR => present,
    PFN_vkQueueBindSparse => bind_sparse,
    PFN_vkQueueBeginDebugUtilsLabelEXT => label!(queue_begin_debug_utils_label_ext(label)),
    PFN_vkQueueInsertDebugUtilsLabelEXT => label!(queue_insert_debug_utils_label_ext(label)),
    PFN_vkQueueEndDebugUtilsLabelEXT => label!(queue_end_debug_utils_label_ext()),
    PFN_vkSetDebugUtilsObjectNameEXT => annotate!(set_debug_utils_object_name_ext(DebugUtilsObjectNameInfoEXT)),
    PFN_vkSetDebugUtilsObjectTagEXT => annotate!(set_debug_utils_object_tag_ext(DebugUtilsObjectTagInfoEXT)),
    PFN_vkQueueSetPerformanceConfigurationINTEL => on_real_queue!(
        PFN_vkQueueSetPerformanceConfigurationINTEL, c"vkQueueSetPerformanceConfigurationINTEL",
        (configuration: vk::PerformanceConfigurationINTEL) -> vk::Result
    ),
}

unsafe extern "system" fn submit_legacy(
    queue: vk::Queue,
    count: u32,
    infos: *const vk::SubmitInfo,
    fence: vk::Fence,
) -> vk::Result {
    submit(queue, slice(infos, count).iter().map(|info| Batch::from_legacy(info)).collect(), fence)
}

unsafe extern "system" fn submit_sync2(
    queue: vk::Queue,
    count: u32,
    infos: *const vk::SubmitInfo2,
    fence: vk::Fence,
) -> vk::Result {
    submit(queue, slice(infos, count).iter().map(|info| Batch::from_sync2(info)).collect(), fence)
}

/// A fence covers everything earlier on its queue, so the last batch can carry it.
unsafe fn submit(queue: vk::Queue, mut batches: Vec<Batch>, fence: vk::Fence) -> vk::Result {
    let mut last = batches.pop().unwrap_or_default();
    last.fence = fence;
    let device = Device::of(queue);
    let mut schedule = device.schedule();
    batches.into_iter().chain([last]).for_each(|batch| schedule.add(queue, batch));
    let outcome = device.run_due(&mut schedule);
    schedule.forget_originals();
    status(outcome)
}

/// Makes a call that cannot be kept for later, after the batches that it follows.
unsafe fn at_once(
    queue: vk::Queue,
    waits: impl IntoIterator<Item = (vk::Semaphore, u64)>,
    call: impl FnOnce(&Device, &mut Schedule) -> vk::Result,
) -> vk::Result {
    let device = Device::of(queue);
    let mut schedule = device.schedule();
    schedule.need_queues(|it| it == queue);
    waits.into_iter().for_each(|(semaphore, value)| schedule.need_signal(semaphore, value));
    device.run_due(&mut schedule).err().unwrap_or_else(|| call(&device, &mut schedule))
}

unsafe extern "system" fn present(queue: vk::Queue, info: *const vk::PresentInfoKHR) -> vk::Result {
    let waits = slice((*info).p_wait_semaphores, (*info).wait_semaphore_count);
    at_once(queue, waits.iter().map(|&semaphore| (semaphore, 0)), |device, _| {
        device.function::<vk::PFN_vkQueuePresentKHR>(c"vkQueuePresentKHR")(device.behind(queue), info)
    })
}

unsafe extern "system" fn bind_sparse(
    queue: vk::Queue,
    count: u32,
    infos: *const vk::BindSparseInfo,
    fence: vk::Fence,
) -> vk::Result {
    let (mut waits, mut signals) = (Vec::new(), Vec::new());
    for info in slice(infos, count) {
        let [waited, signalled] = timeline_values(info.p_next);
        waits.extend(legacy_uses(slice(info.p_wait_semaphores, info.wait_semaphore_count), waited, &[]));
        signals.extend(legacy_uses(slice(info.p_signal_semaphores, info.signal_semaphore_count), signalled, &[]));
    }
    at_once(queue, waits.iter().map(|wait| (wait.semaphore, wait.value)), |device, schedule| {
        let bound = (device.below.fp_v1_0().queue_bind_sparse)(device.behind(queue), count, infos, fence);
        status(bound.result().and_then(|()| {
            signals.iter().for_each(|signal| schedule.signalled(signal.semaphore, signal.value));
            device.run_due(schedule)
        }))
    })
}
