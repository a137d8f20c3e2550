//! Queues, and what is submitted to them.

use crate::convert::{handles, map};
use crate::device::Device;
use crate::format::{Record, SemaphoreOperation, SubmitBatch};
use crate::hook::Hook;
use crate::raw::{find, slice};
use ash::vk::{self, Handle};
use std::ffi::c_void;

/// A call that submits an array of batches.
macro_rules! submits {
    ($($spelling:ident)|+, $info:ty, $batch:expr) => {
        before!(vk::Result, $($spelling)|+, |device,
                                              queue: vk::Queue,
                                              count: u32,
                                              infos: *const $info,
                                              fence: vk::Fence| {
            let ends_frame = slice(infos, count).iter().any(|info| ends_frame(info.p_next));
            submit(device, queue, map(infos, count, |info| $batch(info)), fence, ends_frame);
        })
    };
}

pub static HOOKS: &[&Hook] = &[
    around!(PFN_vkGetDeviceQueue, |device,
                                   next,
                                   _raw: vk::Device,
                                   family: u32,
                                   index: u32,
                                   out: *mut vk::Queue|
     -> () {
        next();
        device.process.note(|| fetched(device, *out, family, index));
    }),
    around!(PFN_vkGetDeviceQueue2, |device,
                                    next,
                                    _raw: vk::Device,
                                    info: *const vk::DeviceQueueInfo2,
                                    out: *mut vk::Queue|
     -> () {
        next();
        device.process.note(|| fetched(device, *out, (*info).queue_family_index, (*info).queue_index));
    }),
    submits!(PFN_vkQueueSubmit, vk::SubmitInfo, batch),
    submits!(PFN_vkQueueSubmit2 | vkQueueSubmit2KHR, vk::SubmitInfo2, batch2),
    submits!(PFN_vkQueueBindSparse, vk::BindSparseInfo, sparse_batch),
];

fn fetched(device: &Device, queue: vk::Queue, family: u32, index: u32) {
    if !queue.is_null() {
        device.write(Record::Queue { handle: queue.as_raw(), family, index });
    }
}

unsafe fn submit(device: &Device, queue: vk::Queue, batches: Vec<SubmitBatch>, fence: vk::Fence, ends_frame: bool) {
    device.tracked().polled_events.clear();
    let (queue, fence, thread) = (queue.as_raw(), fence.as_raw(), device.process.thread());
    device.time_submit(queue, &batches, fence);
    device.write_now(Record::Submit { queue, batches, fence, ends_frame, thread, stack: device.stack() });
}

unsafe fn ends_frame(chain: *const c_void) -> bool {
    find::<vk::FrameBoundaryEXT>(chain).is_some_and(|it| it.flags.contains(vk::FrameBoundaryFlagsEXT::FRAME_END))
}

/// The semaphores of a batch in Vulkan 1.0's spelling, all with ALL_COMMANDS.
unsafe fn semaphores(chain: *const c_void, waits: &[vk::Semaphore], signals: &[vk::Semaphore]) -> SubmitBatch {
    let values = find::<vk::TimelineSemaphoreSubmitInfo>(chain).copied().unwrap_or_default();
    let operations = |semaphores: &[vk::Semaphore], values: &[u64]| {
        let operation = |(index, semaphore): (usize, &vk::Semaphore)| SemaphoreOperation {
            semaphore: semaphore.as_raw(),
            value: values.get(index).copied().unwrap_or(0),
            stages: vk::PipelineStageFlags2::ALL_COMMANDS.as_raw(),
        };
        semaphores.iter().enumerate().map(operation).collect()
    };
    SubmitBatch {
        waits: operations(waits, slice(values.p_wait_semaphore_values, values.wait_semaphore_value_count)),
        command_buffers: Vec::new(),
        signals: operations(signals, slice(values.p_signal_semaphore_values, values.signal_semaphore_value_count)),
    }
}

unsafe fn batch(info: &vk::SubmitInfo) -> SubmitBatch {
    let signals = slice(info.p_signal_semaphores, info.signal_semaphore_count);
    let mut batch = semaphores(info.p_next, slice(info.p_wait_semaphores, info.wait_semaphore_count), signals);
    for (wait, stages) in batch.waits.iter_mut().zip(slice(info.p_wait_dst_stage_mask, info.wait_semaphore_count)) {
        wait.stages = stages.as_raw().into();
    }
    SubmitBatch { command_buffers: handles(info.p_command_buffers, info.command_buffer_count), ..batch }
}

unsafe fn sparse_batch(info: &vk::BindSparseInfo) -> SubmitBatch {
    let waits = slice(info.p_wait_semaphores, info.wait_semaphore_count);
    let batch = semaphores(info.p_next, waits, slice(info.p_signal_semaphores, info.signal_semaphore_count));
    SubmitBatch { command_buffers: vec![0], ..batch }
}

unsafe fn batch2(info: &vk::SubmitInfo2) -> SubmitBatch {
    let operation = |it: &vk::SemaphoreSubmitInfo| SemaphoreOperation {
        semaphore: it.semaphore.as_raw(),
        value: it.value,
        stages: it.stage_mask.as_raw(),
    };
    SubmitBatch {
        waits: map(info.p_wait_semaphore_infos, info.wait_semaphore_info_count, operation),
        command_buffers: map(info.p_command_buffer_infos, info.command_buffer_info_count, |it| {
            it.command_buffer.as_raw()
        }),
        signals: map(info.p_signal_semaphore_infos, info.signal_semaphore_info_count, operation),
    }
}
