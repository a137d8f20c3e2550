//! Barriers and events.

use crate::convert::dependencies::{dependency, legacy_dependency};
use crate::convert::handles;
use crate::format::CommandCall;
use crate::hook::Hook;
use crate::raw::slice;
use ash::vk::{self, Handle, PipelineStageFlags as Stages};

pub static HOOKS: &[&Hook] = &[
    command!(PFN_vkCmdPipelineBarrier, |calls,
                                        src: Stages,
                                        dst: Stages,
                                        flags: vk::DependencyFlags,
                                        global_count: u32,
                                        globals: *const vk::MemoryBarrier,
                                        buffer_count: u32,
                                        buffers: *const vk::BufferMemoryBarrier,
                                        image_count: u32,
                                        images: *const vk::ImageMemoryBarrier| {
        let (globals, buffers) = (slice(globals, global_count), slice(buffers, buffer_count));
        let dependency = legacy_dependency([src, dst], flags, globals, buffers, slice(images, image_count));
        calls.push(CommandCall::Barrier { dependency, stack: calls.stack() });
    }),
    command!(PFN_vkCmdPipelineBarrier2 | vkCmdPipelineBarrier2KHR, |calls, info: *const vk::DependencyInfo| {
        calls.push(CommandCall::Barrier { dependency: dependency(&*info), stack: calls.stack() });
    }),
    command!(PFN_vkCmdSetEvent, |calls, event: vk::Event, stages: Stages| {
        let dependency = legacy_dependency([stages, Stages::NONE], Default::default(), &[], &[], &[]);
        calls.push(CommandCall::SetEvent { event: event.as_raw(), dependency, stack: calls.stack() });
    }),
    command!(PFN_vkCmdSetEvent2 | vkCmdSetEvent2KHR, |calls, event: vk::Event, info: *const vk::DependencyInfo| {
        calls.push(CommandCall::SetEvent {
            event: event.as_raw(),
            dependency: dependency(&*info),
            stack: calls.stack(),
        });
    }),
    command!(PFN_vkCmdWaitEvents, |calls,
                                   count: u32,
                                   events: *const vk::Event,
                                   src: Stages,
                                   dst: Stages,
                                   global_count: u32,
                                   globals: *const vk::MemoryBarrier,
                                   buffer_count: u32,
                                   buffers: *const vk::BufferMemoryBarrier,
                                   image_count: u32,
                                   images: *const vk::ImageMemoryBarrier| {
        let (buffers, images) = (slice(buffers, buffer_count), slice(images, image_count));
        let dependency =
            legacy_dependency([src, dst], Default::default(), slice(globals, global_count), buffers, images);
        calls.push(CommandCall::WaitEvents { events: handles(events, count), dependency, stack: calls.stack() });
    }),
    command!(
        PFN_vkCmdWaitEvents2 | vkCmdWaitEvents2KHR,
        |calls, count: u32, events: *const vk::Event, infos: *const vk::DependencyInfo| {
            let stack = calls.stack();
            for (event, info) in slice(events, count).iter().zip(slice(infos, count)) {
                calls.push(CommandCall::WaitEvents {
                    events: vec![event.as_raw()],
                    dependency: dependency(info),
                    stack,
                });
            }
        }
    ),
    command!(PFN_vkCmdResetEvent, |calls, event: vk::Event, stages: Stages| {
        calls.push(CommandCall::ResetEvent {
            event: event.as_raw(),
            stages: stages.as_raw().into(),
            stack: calls.stack(),
        });
    }),
    command!(PFN_vkCmdResetEvent2 | vkCmdResetEvent2KHR, |calls, event: vk::Event, stages: vk::PipelineStageFlags2| {
        calls.push(CommandCall::ResetEvent { event: event.as_raw(), stages: stages.as_raw(), stack: calls.stack() });
    }),
];
