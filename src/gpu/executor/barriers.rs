//! Records a Plan's barriers and events, with either API.

use super::recorder::Recorder;
use crate::gpu::maintenance::TRANSFER_USES_ALL_STAGES;
use crate::gpu::memory::subresources;
use crate::gpu::render_pass::{memory_barrier, narrow};
use crate::sync::plan::{Barrier, Command, EventId, Range, Submit};
use ash::vk;

/// One call's entries, in synchronization2's structures.
#[derive(Default)]
struct Entries {
    flags: vk::DependencyFlags,
    global: Vec<vk::MemoryBarrier2<'static>>,
    buffers: Vec<vk::BufferMemoryBarrier2<'static>>,
    images: Vec<vk::ImageMemoryBarrier2<'static>>,
}

impl Recorder<'_, '_> {
    pub fn dependency(&self, command: &Command) {
        let mut entries = Entries::default();
        command.barriers().for_each(|barrier| self.add_entry(&mut entries, barrier));
        if self.program.plan().legacy { self.legacy_call(command, &entries) } else { self.call(command, &entries) }
    }

    fn call(&self, command: &Command, entries: &Entries) {
        let (device, commands) = (&self.device.raw, self.commands);
        let info = vk::DependencyInfo::default()
            .dependency_flags(entries.flags)
            .memory_barriers(&entries.global)
            .buffer_memory_barriers(&entries.buffers)
            .image_memory_barriers(&entries.images);
        // SAFETY: see the recorder's note. A plan sets each of its events ahead of the wait, so no wait is endless.
        unsafe {
            match command {
                Command::SetEvent { event, .. } => device.cmd_set_event2(commands, self.event(event), &info),
                Command::WaitEvent { event, .. } => device.cmd_wait_events2(commands, &[self.event(event)], &[info]),
                _ => device.cmd_pipeline_barrier2(commands, &info),
            }
        }
    }

    /// The plan has already given all of a call's entries the same stages.
    fn legacy_call(&self, command: &Command, entries: &Entries) {
        let Some(first) = command.barriers().next() else { return };
        let (src, dst) = (narrow(first.src).0, narrow(first.dst).0);
        let access = |mask: vk::AccessFlags2| vk::AccessFlags::from_raw(mask.as_raw() as u32);
        let global = entries.global.iter().map(|entry| {
            vk::MemoryBarrier::default()
                .src_access_mask(access(entry.src_access_mask))
                .dst_access_mask(access(entry.dst_access_mask))
        });
        let buffers = entries.buffers.iter().map(|entry| {
            vk::BufferMemoryBarrier::default()
                .src_access_mask(access(entry.src_access_mask))
                .dst_access_mask(access(entry.dst_access_mask))
                .src_queue_family_index(entry.src_queue_family_index)
                .dst_queue_family_index(entry.dst_queue_family_index)
                .buffer(entry.buffer)
                .offset(entry.offset)
                .size(entry.size)
        });
        let images = entries.images.iter().map(|entry| {
            vk::ImageMemoryBarrier::default()
                .src_access_mask(access(entry.src_access_mask))
                .dst_access_mask(access(entry.dst_access_mask))
                .src_queue_family_index(entry.src_queue_family_index)
                .dst_queue_family_index(entry.dst_queue_family_index)
                .old_layout(entry.old_layout)
                .new_layout(entry.new_layout)
                .image(entry.image)
                .subresource_range(entry.subresource_range)
        });
        let (global, buffers, images): (Vec<_>, Vec<_>, Vec<_>) =
            (global.collect(), buffers.collect(), images.collect());
        let (device, commands) = (&self.device.raw, self.commands);
        // SAFETY: as in `call`.
        unsafe {
            match command {
                Command::SetEvent { event, .. } => device.cmd_set_event(commands, self.event(event), src),
                Command::WaitEvent { event, .. } => {
                    device.cmd_wait_events(commands, &[self.event(event)], src, dst, &global, &buffers, &images);
                }
                _ => device.cmd_pipeline_barrier(commands, src, dst, entries.flags, &global, &buffers, &images),
            }
        }
    }

    /// A plan's events are fresh in each frame. They are reset where a submit ends, since the queue drains there anyway.
    pub fn reset_events(&self, submit: &Submit) {
        let (device, commands) = (&self.device.raw, self.commands);
        for command in &submit.commands {
            let Command::WaitEvent { event, .. } = command else { continue };
            // SAFETY: see the recorder's note. The reset follows the wait, and the host waits before the next set.
            unsafe {
                if self.program.plan().legacy {
                    device.cmd_reset_event(commands, self.event(event), vk::PipelineStageFlags::ALL_COMMANDS);
                } else {
                    device.cmd_reset_event2(commands, self.event(event), vk::PipelineStageFlags2::ALL_COMMANDS);
                }
            }
        }
    }

    fn event(&self, event: &EventId) -> vk::Event {
        *self.slot.events[*event]
    }

    fn add_entry(&self, entries: &mut Entries, barrier: &Barrier) {
        let Barrier { src, dst, .. } = *barrier;
        let Some(region) = barrier.region else { return entries.global.push(memory_barrier(src, dst)) };
        let ignored = (vk::QUEUE_FAMILY_IGNORED, vk::QUEUE_FAMILY_IGNORED);
        let (src_family, dst_family) = barrier.transfer.map_or(ignored, |it| (it.src_family, it.dst_family));
        if barrier.transfer.is_some_and(|transfer| transfer.use_all_stages) {
            entries.flags |= TRANSFER_USES_ALL_STAGES;
        }
        match region.range {
            Range::Bytes { offset, size } => entries.buffers.push(
                vk::BufferMemoryBarrier2::default()
                    .src_stage_mask(src.stages)
                    .src_access_mask(src.accesses)
                    .dst_stage_mask(dst.stages)
                    .dst_access_mask(dst.accesses)
                    .src_queue_family_index(src_family)
                    .dst_queue_family_index(dst_family)
                    .buffer(self.buffer(region))
                    .offset(offset)
                    .size(size),
            ),
            Range::Image { .. } => entries.images.push(
                vk::ImageMemoryBarrier2::default()
                    .src_stage_mask(src.stages)
                    .src_access_mask(src.accesses)
                    .dst_stage_mask(dst.stages)
                    .dst_access_mask(dst.accesses)
                    .src_queue_family_index(src_family)
                    .dst_queue_family_index(dst_family)
                    .old_layout(barrier.old_layout)
                    .new_layout(barrier.new_layout)
                    .image(self.image(region))
                    .subresource_range(subresources(region.range)),
            ),
        }
    }
}
