//! The subject of the layer's own tests: one queue fills a buffer with 7, and the other copies it out.
//!
//! Flags: `--validate`, `--legacy`, `--no-semaphore`, `--from-graphics` to swap the queues, and `--techniques`. It
//! prints one JSON document: the value that was copied and validation's messages, or the error that stopped it.
//!
//! # Safety
//!
//! Every `unsafe fn` makes Vulkan calls on objects that live until the end of `main`.
#![allow(unsafe_op_in_unsafe_fn, reason = "the contract above covers every operation")]

mod gpu;
mod techniques;

use ash::{prelude::VkResult, vk};
use gpu::{Gpu, flag};
use serde_json::{Value, json};

const STAGE: vk::PipelineStageFlags2 = vk::PipelineStageFlags2::TRANSFER;

fn main() {
    // SAFETY: nothing is destroyed before the device has been waited for.
    let outcome = unsafe { Gpu::new().and_then(|gpu| hand_over(&gpu).inspect(|_| gpu.destroy())) };
    println!("{}", outcome.unwrap_or_else(|error| json!({"error": format!("{error:?}")})));
}

unsafe fn hand_over(gpu: &Gpu) -> VkResult<Value> {
    let device = &gpu.device;
    let (producer, consumer) = if flag("--from-graphics") { (0, 1) } else { (1, 0) };
    let (data, _) = gpu.buffer(c"data")?;
    let (copy, copied) = gpu.buffer(c"copy")?;
    let (filled, done) = (gpu.timeline(c"filled")?, gpu.timeline(c"done")?);
    let clock = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(1);
    let clock = device.create_query_pool(&clock, None)?;

    let fill = gpu.commands(producer, |commands| device.cmd_fill_buffer(commands, data, 0, 4, 7))?;
    let read = gpu.commands(consumer, |commands| {
        device.cmd_copy_buffer(commands, data, copy, &[vk::BufferCopy::default().size(4)]);
        show_to_host(device, commands, copy);
        device.cmd_reset_query_pool(commands, clock, 0, 1);
        device.cmd_write_timestamp2(commands, STAGE, clock, 0);
    })?;
    submit(gpu, producer, fill, &[], filled)?;
    submit(gpu, consumer, read, &[filled][..usize::from(!flag("--no-semaphore"))], done)?;
    device.wait_semaphores(&vk::SemaphoreWaitInfo::default().semaphores(&[done]).values(&[1]), u64::MAX)?;
    let value = *copied;
    device.device_wait_idle()?;
    if flag("--techniques") {
        submit(gpu, 0, techniques::record(gpu)?, &[], gpu.timeline(c"shown")?)?;
        device.queue_wait_idle(gpu.queue(0))?;
    }
    let mut ticks = [0_u64];
    device.get_query_pool_results(clock, 0, &mut ticks, vk::QueryResultFlags::TYPE_64)?;
    Ok(json!({"value": value, "ticks": ticks[0], "messages": gpu::messages(), "device": gpu.describe()?}))
}

unsafe fn show_to_host(device: &ash::Device, commands: vk::CommandBuffer, buffer: vk::Buffer) {
    if flag("--legacy") {
        let barrier = vk::BufferMemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ);
        let (src, dst) = (vk::PipelineStageFlags::TRANSFER, vk::PipelineStageFlags::HOST);
        let barriers = [barrier.buffer(buffer).size(4)];
        device.cmd_pipeline_barrier(commands, src, dst, vk::DependencyFlags::empty(), &[], &barriers, &[]);
    } else {
        let barrier = vk::BufferMemoryBarrier2::default()
            .src_stage_mask(STAGE)
            .src_access_mask(vk::AccessFlags2::TRANSFER_WRITE)
            .dst_stage_mask(vk::PipelineStageFlags2::HOST)
            .dst_access_mask(vk::AccessFlags2::HOST_READ);
        let barriers = [barrier.buffer(buffer).size(4)];
        device.cmd_pipeline_barrier2(commands, &vk::DependencyInfo::default().buffer_memory_barriers(&barriers));
    }
}

/// Every wait and signal is for the value 1.
unsafe fn submit(
    gpu: &Gpu,
    queue: usize,
    commands: vk::CommandBuffer,
    waits: &[vk::Semaphore],
    signal: vk::Semaphore,
) -> VkResult<()> {
    let (queue, fence) = (gpu.queue(queue), vk::Fence::null());
    if flag("--legacy") {
        let (commands, signals, stages) = ([commands], [signal], [vk::PipelineStageFlags::TRANSFER]);
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&[1][..waits.len()])
            .signal_semaphore_values(&[1]);
        let info = vk::SubmitInfo::default().wait_dst_stage_mask(&stages).wait_semaphores(waits);
        let info = info.command_buffers(&commands).signal_semaphores(&signals).push_next(&mut values);
        return gpu.device.queue_submit(queue, &[info], fence);
    }
    let at_one = |semaphore, stage| vk::SemaphoreSubmitInfo::default().semaphore(semaphore).value(1).stage_mask(stage);
    let waits: Vec<_> = waits.iter().map(|&semaphore| at_one(semaphore, STAGE)).collect();
    let signals = [at_one(signal, vk::PipelineStageFlags2::ALL_COMMANDS)];
    let commands = [vk::CommandBufferSubmitInfo::default().command_buffer(commands)];
    let info = vk::SubmitInfo2::default().wait_semaphore_infos(&waits).signal_semaphore_infos(&signals);
    gpu.device.queue_submit2(queue, &[info.command_buffer_infos(&commands)], fence)
}
