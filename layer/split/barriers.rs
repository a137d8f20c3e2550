//! Barriers as the driver can take them: a transfer between two families that are really one is no transfer.
//!
//! A release and its acquire both name the same layout change, which happens once. Here the release makes it. The masks
//! that Vulkan ignores in each half now count, so they are widened to all commands.

use super::device::Device;
use crate::raw::{lock, slice};
use ash::vk::{self, PipelineStageFlags as Stages, PipelineStageFlags2 as Stages2};

hooks! {
    PFN_vkCmdPipelineBarrier => barrier,
    PFN_vkCmdPipelineBarrier2 => barrier2,
    PFN_vkCmdSetEvent2 => set_event2,
    PFN_vkCmdWaitEvents => wait_events,
    PFN_vkCmdWaitEvents2 => wait_events2,
}

/// The halves of an ownership transfer.
#[derive(Clone, Copy, PartialEq)]
enum Half {
    Release,
    Acquire,
}

/// Gives a barrier real families. If that leaves nothing of a transfer, says which half it was.
fn localize(device: &Device, buffer: vk::CommandBuffer, source: &mut u32, destination: &mut u32) -> Option<Half> {
    let shown = [*source, *destination];
    [*source, *destination] = shown.map(|family| device.families.behind(family));
    if shown[0] == shown[1] || source != destination {
        return None;
    }
    [*source, *destination] = [vk::QUEUE_FAMILY_IGNORED; 2];
    let pools = lock(&device.pools);
    let family = pools.of_buffers.get(&buffer).and_then(|pool| pools.families.get(pool));
    Some(if family == Some(&shown[0]) { Half::Release } else { Half::Acquire })
}

/// Both APIs spell their fields alike but share no type. `$widen` gets each barrier that was half of a transfer.
macro_rules! localized {
    ($device:ident, $buffer:ident, $barriers:expr, |$it:ident, $half:ident| $widen:expr) => {{
        let mut barriers = $barriers.to_vec();
        for $it in &mut barriers {
            if let Some($half) =
                localize(&$device, $buffer, &mut $it.src_queue_family_index, &mut $it.dst_queue_family_index)
            {
                match $half {
                    Half::Release => $it.dst_access_mask = Default::default(),
                    Half::Acquire => $it.src_access_mask = Default::default(),
                }
                $widen;
            }
        }
        barriers
    }};
}

/// Contents that are discarded need no transfer, so such an acquire may have had no release.
fn layout_before(half: Half, old: vk::ImageLayout, new: vk::ImageLayout) -> vk::ImageLayout {
    if half == Half::Acquire && old != vk::ImageLayout::UNDEFINED { new } else { old }
}

unsafe extern "system" fn barrier(
    buffer: vk::CommandBuffer,
    source: Stages,
    destination: Stages,
    flags: vk::DependencyFlags,
    memory_count: u32,
    memory: *const vk::MemoryBarrier,
    buffer_count: u32,
    buffers: *const vk::BufferMemoryBarrier,
    image_count: u32,
    images: *const vk::ImageMemoryBarrier,
) {
    let (device, mut stages) = (Device::of(buffer), [source, destination]);
    let mut widen = |half| stages[usize::from(half == Half::Release)] |= Stages::ALL_COMMANDS;
    let buffers = localized!(device, buffer, slice(buffers, buffer_count), |it, half| widen(half));
    let images = localized!(device, buffer, slice(images, image_count), |it, half| {
        it.old_layout = layout_before(half, it.old_layout, it.new_layout);
        widen(half);
    });
    let memory = slice(memory, memory_count);
    device.below.cmd_pipeline_barrier(buffer, stages[0], stages[1], flags, memory, &buffers, &images);
}

/// An event carries no transfer, but its barriers may name the family that they stay in.
unsafe extern "system" fn wait_events(
    buffer: vk::CommandBuffer,
    event_count: u32,
    events: *const vk::Event,
    source: Stages,
    destination: Stages,
    memory_count: u32,
    memory: *const vk::MemoryBarrier,
    buffer_count: u32,
    buffers: *const vk::BufferMemoryBarrier,
    image_count: u32,
    images: *const vk::ImageMemoryBarrier,
) {
    let (device, events, memory) = (Device::of(buffer), slice(events, event_count), slice(memory, memory_count));
    let buffers = localized!(device, buffer, slice(buffers, buffer_count), |it, half| {});
    let images = localized!(device, buffer, slice(images, image_count), |it, half| {});
    device.below.cmd_wait_events(buffer, events, source, destination, memory, &buffers, &images);
}

/// Calls the driver with `infos` as it can take them.
unsafe fn with_localized(
    buffer: vk::CommandBuffer,
    infos: &[vk::DependencyInfo],
    call: impl FnOnce(&ash::Device, &[vk::DependencyInfo]),
) {
    let device = Device::of(buffer);
    let widen = |half, source: &mut Stages2, destination: &mut Stages2| {
        *(if half == Half::Release { destination } else { source }) = Stages2::ALL_COMMANDS;
    };
    let mut barriers = Vec::new();
    for info in infos {
        let buffers = slice(info.p_buffer_memory_barriers, info.buffer_memory_barrier_count);
        let images = slice(info.p_image_memory_barriers, info.image_memory_barrier_count);
        barriers.push((
            localized!(device, buffer, buffers, |it, half| widen(half, &mut it.src_stage_mask, &mut it.dst_stage_mask)),
            localized!(device, buffer, images, |it, half| {
                it.old_layout = layout_before(half, it.old_layout, it.new_layout);
                widen(half, &mut it.src_stage_mask, &mut it.dst_stage_mask);
            }),
        ));
    }
    let local = infos.iter().zip(&barriers);
    let local =
        local.map(|(info, (buffers, images))| info.buffer_memory_barriers(buffers).image_memory_barriers(images));
    call(&device.below, &Vec::from_iter(local));
}

unsafe extern "system" fn barrier2(buffer: vk::CommandBuffer, info: *const vk::DependencyInfo) {
    with_localized(buffer, slice(info, 1), |below, infos| below.cmd_pipeline_barrier2(buffer, &infos[0]));
}

unsafe extern "system" fn set_event2(buffer: vk::CommandBuffer, event: vk::Event, info: *const vk::DependencyInfo) {
    with_localized(buffer, slice(info, 1), |below, infos| below.cmd_set_event2(buffer, event, &infos[0]));
}

unsafe extern "system" fn wait_events2(
    buffer: vk::CommandBuffer,
    count: u32,
    events: *const vk::Event,
    infos: *const vk::DependencyInfo,
) {
    with_localized(buffer, slice(infos, count), |below, infos| {
        below.cmd_wait_events2(buffer, slice(events, count), infos);
    });
}
