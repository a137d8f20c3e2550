//! Pipeline barriers and events.

use std::iter::zip;

use ash::vk;
use serde_json::{Value, json};

use super::{
    dependency::{Legacy, Sync2},
    log,
};
use crate::{driver, machine::emulation, names::name, raw::slice, record::merge};

hooks! {
    PFN_vkCmdPipelineBarrier => barrier,
    PFN_vkCmdPipelineBarrier2 => barrier2,
    PFN_vkCmdSetEvent => logged!(fp_v1_0.cmd_set_event(event: vk::Event, stage: vk::PipelineStageFlags)
        as "set_event" {"api": "legacy", "event": name(event), "stage": stage.as_raw()}),
    PFN_vkCmdSetEvent2 => set_event2,
    PFN_vkCmdWaitEvents => wait_events,
    PFN_vkCmdWaitEvents2 => wait_events2,
    PFN_vkCmdResetEvent => logged!(fp_v1_0.cmd_reset_event(event: vk::Event, stage: vk::PipelineStageFlags)
        as "reset_event" {"api": "legacy", "event": name(event), "stage": stage.as_raw()}),
    PFN_vkCmdResetEvent2 => logged!(fp_v1_3.cmd_reset_event2(event: vk::Event, stage: vk::PipelineStageFlags2)
        as "reset_event" {"api": "sync2", "event": name(event), "stage": stage.as_raw()}),
}

unsafe extern "system" fn barrier(
    buffer: vk::CommandBuffer,
    src: vk::PipelineStageFlags,
    dst: vk::PipelineStageFlags,
    flags: vk::DependencyFlags,
    memory_count: u32,
    memory: *const vk::MemoryBarrier<'_>,
    buffer_count: u32,
    buffers: *const vk::BufferMemoryBarrier<'_>,
    image_count: u32,
    images: *const vk::ImageMemoryBarrier<'_>,
) {
    let it = Legacy::new(slice(memory, memory_count), slice(buffers, buffer_count), slice(images, image_count));
    log(buffer, "barrier", || it.describe(src, dst, flags));
    let flags = flags & !emulation::DEPENDENCY_FLAGS;
    driver::device().cmd_pipeline_barrier(buffer, src, dst, flags, it.memory, it.buffers, it.images);
}

fn without_emulated_flags<'a>(info: &vk::DependencyInfo<'a>) -> vk::DependencyInfo<'a> {
    info.dependency_flags(info.dependency_flags & !emulation::DEPENDENCY_FLAGS)
}

unsafe extern "system" fn barrier2(buffer: vk::CommandBuffer, info: *const vk::DependencyInfo) {
    log(buffer, "barrier", || Sync2::describe(&*info));
    driver::device().cmd_pipeline_barrier2(buffer, &without_emulated_flags(&*info));
}

unsafe extern "system" fn set_event2(buffer: vk::CommandBuffer, event: vk::Event, info: *const vk::DependencyInfo) {
    log(buffer, "set_event", || merge(json!({"event": name(event)}), Sync2::describe(&*info)));
    driver::device().cmd_set_event2(buffer, event, &without_emulated_flags(&*info));
}

unsafe extern "system" fn wait_events(
    buffer: vk::CommandBuffer,
    event_count: u32,
    events: *const vk::Event,
    src: vk::PipelineStageFlags,
    dst: vk::PipelineStageFlags,
    memory_count: u32,
    memory: *const vk::MemoryBarrier<'_>,
    buffer_count: u32,
    buffers: *const vk::BufferMemoryBarrier<'_>,
    image_count: u32,
    images: *const vk::ImageMemoryBarrier<'_>,
) {
    let events = slice(events, event_count);
    let it = Legacy::new(slice(memory, memory_count), slice(buffers, buffer_count), slice(images, image_count));
    log(buffer, "wait_events", || {
        let events: Value = events.iter().map(|&event| name(event)).collect();
        merge(json!({"events": events}), it.describe(src, dst, vk::DependencyFlags::empty()))
    });
    driver::device().cmd_wait_events(buffer, events, src, dst, it.memory, it.buffers, it.images);
}

/// Each event has a dependency of its own, so each is logged and passed on by itself.
unsafe extern "system" fn wait_events2(
    buffer: vk::CommandBuffer,
    count: u32,
    events: *const vk::Event,
    infos: *const vk::DependencyInfo,
) {
    for (&event, info) in zip(slice(events, count), slice(infos, count)) {
        log(buffer, "wait_events", || merge(json!({"events": [name(event)]}), Sync2::describe(info)));
        driver::device().cmd_wait_events2(buffer, &[event], &[without_emulated_flags(info)]);
    }
}
