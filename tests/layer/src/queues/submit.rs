//! Both submit commands, brought to one form.

use std::ffi::c_void;

use ash::vk;
use serde_json::{Value, json};

use super::{
    families,
    funnel::{self, Batch, SemaphoreUse},
};
use crate::{
    commands,
    config::CONFIG,
    driver,
    machine::emulation,
    names,
    raw::{find, slice},
    record,
};

hooks! {
    PFN_vkCreateSemaphore => create_semaphore,
    PFN_vkQueueSubmit => submit_legacy,
    PFN_vkQueueSubmit2 => submit_sync2,
}

unsafe extern "system" fn create_semaphore(
    device: vk::Device,
    info: *const vk::SemaphoreCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    semaphore: *mut vk::Semaphore,
) -> vk::Result {
    let result = (driver::device().fp_v1_0().create_semaphore)(device, info, allocator, semaphore);
    if result == vk::Result::SUCCESS {
        let kind = find::<vk::SemaphoreTypeCreateInfo>((*info).p_next);
        let timeline = kind.filter(|kind| kind.semaphore_type == vk::SemaphoreType::TIMELINE);
        funnel::add_semaphore(*semaphore, timeline.map(|timeline| timeline.initial_value));
        names::created(*semaphore, Value::Null);
    }
    result
}

unsafe extern "system" fn submit_legacy(
    queue: vk::Queue,
    count: u32,
    infos: *const vk::SubmitInfo,
    fence: vk::Fence,
) -> vk::Result {
    let uses = |semaphores: &[vk::Semaphore], values: &[u64], stages: &[vk::PipelineStageFlags]| {
        let one = |(index, &semaphore): (usize, _)| {
            // A legacy signal has no mask, and covers all commands.
            let stages = stages.get(index).unwrap_or(&vk::PipelineStageFlags::ALL_COMMANDS);
            let stages = vk::PipelineStageFlags2::from_raw(stages.as_raw().into());
            SemaphoreUse { semaphore, value: values.get(index).copied().unwrap_or(0), stages }
        };
        semaphores.iter().enumerate().map(one).collect()
    };
    let batches = slice(infos, count).iter().map(|info| {
        let values = find::<vk::TimelineSemaphoreSubmitInfo>(info.p_next).copied().unwrap_or_default();
        let batch = Batch {
            waits: uses(
                slice(info.p_wait_semaphores, info.wait_semaphore_count),
                slice(values.p_wait_semaphore_values, values.wait_semaphore_value_count),
                slice(info.p_wait_dst_stage_mask, info.wait_semaphore_count),
            ),
            commands: slice(info.p_command_buffers, info.command_buffer_count).to_vec(),
            signals: uses(
                slice(info.p_signal_semaphores, info.signal_semaphore_count),
                slice(values.p_signal_semaphore_values, values.signal_semaphore_value_count),
                &[],
            ),
            ..Batch::default()
        };
        (batch, info.p_next)
    });
    submit(queue, "legacy", batches, fence)
}

unsafe extern "system" fn submit_sync2(
    queue: vk::Queue,
    count: u32,
    infos: *const vk::SubmitInfo2,
    fence: vk::Fence,
) -> vk::Result {
    let uses = |infos: &[vk::SemaphoreSubmitInfo]| {
        infos
            .iter()
            .map(|it| SemaphoreUse { semaphore: it.semaphore, value: it.value, stages: it.stage_mask })
            .collect()
    };
    let batches = slice(infos, count).iter().map(|info| {
        let commands = slice(info.p_command_buffer_infos, info.command_buffer_info_count);
        let batch = Batch {
            waits: uses(slice(info.p_wait_semaphore_infos, info.wait_semaphore_info_count)),
            commands: commands.iter().map(|it| it.command_buffer).collect(),
            signals: uses(slice(info.p_signal_semaphore_infos, info.signal_semaphore_info_count)),
            ..Batch::default()
        };
        (batch, info.p_next)
    });
    submit(queue, "sync2", batches, fence)
}

/// Each batch comes with its `pNext` chain.
unsafe fn submit(
    queue: vk::Queue,
    api: &str,
    batches: impl Iterator<Item = (Batch, *const c_void)>,
    fence: vk::Fence,
) -> vk::Result {
    let role = families::role(queue);
    funnel::status(funnel::with(|funnel| {
        if record::strikes(&CONFIG.device_lost) {
            return funnel.lose_device();
        }
        for (batch, chain) in batches {
            if record::enabled() {
                families::record_call("submit", queue, describe(api, &batch, chain, fence));
            }
            funnel.submit(role, batch)?;
        }
        // A fence covers everything earlier on its queue, so it can follow as a batch of its own.
        if fence == vk::Fence::null() { Ok(()) } else { funnel.submit(role, Batch { fence, ..Batch::default() }) }
    }))
}

unsafe fn describe(api: &str, batch: &Batch, chain: *const c_void, fence: vk::Fence) -> Value {
    let uses = |uses: &[SemaphoreUse]| -> Value {
        uses.iter()
            .map(|it| json!({"semaphore": names::name(it.semaphore), "value": it.value, "stage": it.stages.as_raw()}))
            .collect()
    };
    json!({
        "api": api, "waits": uses(&batch.waits), "signals": uses(&batch.signals), "fence": names::name(fence),
        "frame_boundary": emulation::frame_boundary(chain), "commands": commands::recorded(&batch.commands),
    })
}
