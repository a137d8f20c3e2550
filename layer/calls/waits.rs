//! Fences, semaphores and events, as the host waits for them and signals them.

use super::sharing;
use crate::convert::Allocator;
use crate::device::Device;
use crate::format::{Awaited, Record};
use crate::hook::Hook;
use crate::raw::{find, slice};
use ash::vk::{self, Handle};

/// In nanoseconds. A wait with a shorter timeout is a poll.
const PATIENT_TIMEOUT: u64 = 1_000_000_000;

pub static HOOKS: &[&Hook] = &[
    succeeded!(PFN_vkCreateSemaphore, |device,
                                       info: *const vk::SemaphoreCreateInfo,
                                       _allocator: Allocator,
                                       out: *mut vk::Semaphore| {
        let typed = find::<vk::SemaphoreTypeCreateInfo>((*info).p_next);
        let initial_value =
            typed.filter(|it| it.semaphore_type == vk::SemaphoreType::TIMELINE).map(|it| it.initial_value);
        device.write(Record::Semaphore { handle: (*out).as_raw(), initial_value });
        sharing::created(device, (*info).p_next, *out);
    }),
    succeeded!(PFN_vkWaitForFences, |device, count: u32, fences: *const vk::Fence, all: vk::Bool32, timeout: u64| {
        let is_any = all == vk::FALSE && count > 1;
        let done = slice(fences, count).iter().filter(|&&fence| !is_any || is_signalled(device, fence));
        waited(device, done.map(|fence| Awaited::Fence(fence.as_raw())), is_any || timeout < PATIENT_TIMEOUT);
    }),
    succeeded!(PFN_vkGetFenceStatus, |device, fence: vk::Fence| waited(device, [Awaited::Fence(fence.as_raw())], true)),
    succeeded!(
        PFN_vkWaitSemaphores | vkWaitSemaphoresKHR,
        |device, info: *const vk::SemaphoreWaitInfo, timeout: u64| {
            let (info, count) = (&*info, (*info).semaphore_count);
            let is_any = info.flags.contains(vk::SemaphoreWaitFlags::ANY) && count > 1;
            let awaited = slice(info.p_semaphores, count).iter().zip(slice(info.p_values, count));
            let done = awaited.filter(|&(&semaphore, &value)| !is_any || has_reached(device, semaphore, value));
            let done = done.map(|(semaphore, &value)| Awaited::Timeline { semaphore: semaphore.as_raw(), value });
            waited(device, done, is_any || timeout < PATIENT_TIMEOUT);
        }
    ),
    succeeded!(
        PFN_vkGetSemaphoreCounterValue | vkGetSemaphoreCounterValueKHR,
        |device, semaphore: vk::Semaphore, out: *mut u64| {
            waited(device, [Awaited::Timeline { semaphore: semaphore.as_raw(), value: *out }], true);
        }
    ),
    around!(PFN_vkGetEventStatus, |device, next, _raw: vk::Device, event: vk::Event| -> vk::Result {
        let result = next();
        device.process.note(|| match result {
            vk::Result::EVENT_SET => waited(device, [Awaited::Event(event.as_raw())], true),
            _ => device.tracked().forget(vk::ObjectType::EVENT, event.as_raw()),
        });
        result
    }),
    around!(PFN_vkQueueWaitIdle, |device, next, queue: vk::Queue| -> vk::Result {
        let result = next();
        if result == vk::Result::SUCCESS {
            device.process.note(|| waited(device, [Awaited::QueueIdle(queue.as_raw())], false));
        }
        result
    }),
    succeeded!(PFN_vkDeviceWaitIdle, |device| waited(device, [Awaited::DeviceIdle], false)),
    before!(vk::Result, PFN_vkResetFences, |device, _raw: vk::Device, count: u32, fences: *const vk::Fence| {
        for fence in slice(fences, count) {
            device.collect_timestamps(Awaited::Fence(fence.as_raw()));
            device.tracked().forget(vk::ObjectType::FENCE, fence.as_raw());
            device.write(Record::ResetFence { fence: fence.as_raw() });
        }
    }),
    before!(
        vk::Result,
        PFN_vkSignalSemaphore | vkSignalSemaphoreKHR,
        |device, _raw: vk::Device, info: *const vk::SemaphoreSignalInfo| {
            let (semaphore, value) = ((*info).semaphore.as_raw(), (*info).value);
            device.write_now(Record::SignalSemaphore { semaphore, value, stack: device.stack() });
        }
    ),
    before!(vk::Result, PFN_vkSetEvent, |device, _raw: vk::Device, event: vk::Event| host_event(device, event, true)),
    before!(vk::Result, PFN_vkResetEvent, |device, _raw: vk::Device, event: vk::Event| host_event(
        device, event, false
    )),
    destroy!(PFN_vkDestroySemaphore, vk::Semaphore),
    before!((), PFN_vkDestroyFence, |device, _raw: vk::Device, fence: vk::Fence, _allocator: Allocator| {
        if !fence.is_null() {
            device.collect_timestamps(Awaited::Fence(fence.as_raw()));
        }
        device.destroy(fence);
    }),
    destroy!(PFN_vkDestroyEvent, vk::Event),
];

unsafe fn is_signalled(device: &Device, fence: vk::Fence) -> bool {
    let ask = device.function::<vk::PFN_vkGetFenceStatus>(&[c"vkGetFenceStatus"]);
    ask.is_some_and(|ask| ask(device.raw, fence) == vk::Result::SUCCESS)
}

unsafe fn has_reached(device: &Device, semaphore: vk::Semaphore, value: u64) -> bool {
    let spellings = [c"vkGetSemaphoreCounterValueKHR", c"vkGetSemaphoreCounterValue"];
    let (ask, mut reached) = (device.function::<vk::PFN_vkGetSemaphoreCounterValue>(&spellings), 0);
    ask.is_some_and(|ask| ask(device.raw, semaphore, &mut reached) == vk::Result::SUCCESS) && reached >= value
}

fn host_event(device: &Device, event: vk::Event, is_set: bool) {
    device.tracked().forget(vk::ObjectType::EVENT, event.as_raw());
    device.write_now(Record::HostEvent { event: event.as_raw(), is_set });
}

/// A poll that tells nothing new is left out, or a program that spins on one would fill the disk.
unsafe fn waited(device: &Device, done: impl IntoIterator<Item = Awaited>, is_poll: bool) {
    let thread = device.process.thread();
    for awaited in done {
        device.collect_timestamps(awaited);
        // Held until the entry is in, since a thread that finds its poll known goes on to rely on that entry.
        let mut tracked = device.tracked();
        if !is_poll || tracked.is_news(awaited) {
            device.write(Record::Waited { awaited, is_poll, thread });
        }
    }
    device.process.flush();
}
