//! A batch of either submit command, in a form that can be kept for later.

use crate::raw::{find, slice};
use ash::prelude::VkResult;
use ash::vk;
use std::ffi::c_void;
use std::ptr;

/// A wait or a signal. A binary semaphore's value means nothing.
#[derive(Clone, Copy, Default)]
pub struct SemaphoreUse {
    pub semaphore: vk::Semaphore,
    pub value: u64,
    pub stages: vk::PipelineStageFlags2,
}

/// The program's own structure, which is valid only during its call.
#[derive(Clone, Copy)]
pub struct Original(*const c_void);

// SAFETY: a batch loses it before the schedule is unlocked, so no other thread ever sees one.
unsafe impl Send for Original {}

/// A `VkSubmitInfo` or a `VkSubmitInfo2`.
#[derive(Default)]
pub struct Batch {
    pub waits: Vec<SemaphoreUse>,
    pub commands: Vec<vk::CommandBuffer>,
    pub signals: Vec<SemaphoreUse>,
    pub fence: vk::Fence,
    /// It goes to the driver as it came, since a program need not have enabled the newer command.
    is_sync2: bool,
    /// A batch that is passed on during its own call keeps its `pNext` chain and device masks. A later one loses them.
    pub original: Option<Original>,
}

/// The semaphores of a `VkSubmitInfo` or a `VkBindSparseInfo`. What has no mask covers all commands.
pub fn legacy_uses(
    semaphores: &[vk::Semaphore],
    values: &[u64],
    stages: &[vk::PipelineStageFlags],
) -> Vec<SemaphoreUse> {
    let one = |(index, &semaphore): (usize, _)| {
        let stages = stages.get(index).unwrap_or(&vk::PipelineStageFlags::ALL_COMMANDS);
        let stages = vk::PipelineStageFlags2::from_raw(stages.as_raw().into());
        SemaphoreUse { semaphore, value: values.get(index).copied().unwrap_or(0), stages }
    };
    semaphores.iter().enumerate().map(one).collect()
}

/// The values to wait for and to signal.
pub unsafe fn timeline_values<'a>(chain: *const c_void) -> [&'a [u64]; 2] {
    let it = find::<vk::TimelineSemaphoreSubmitInfo>(chain).copied().unwrap_or_default();
    [
        slice(it.p_wait_semaphore_values, it.wait_semaphore_value_count),
        slice(it.p_signal_semaphore_values, it.signal_semaphore_value_count),
    ]
}

impl Batch {
    pub unsafe fn from_legacy(info: &vk::SubmitInfo) -> Self {
        let [waited, signalled] = timeline_values(info.p_next);
        let stages = slice(info.p_wait_dst_stage_mask, info.wait_semaphore_count);
        Self {
            waits: legacy_uses(slice(info.p_wait_semaphores, info.wait_semaphore_count), waited, stages),
            commands: slice(info.p_command_buffers, info.command_buffer_count).to_vec(),
            signals: legacy_uses(slice(info.p_signal_semaphores, info.signal_semaphore_count), signalled, &[]),
            original: Some(Original(ptr::from_ref(info).cast())),
            ..Self::default()
        }
    }

    pub unsafe fn from_sync2(info: &vk::SubmitInfo2) -> Self {
        let uses = |infos: &[vk::SemaphoreSubmitInfo]| {
            let one = |it: &vk::SemaphoreSubmitInfo| SemaphoreUse {
                semaphore: it.semaphore,
                value: it.value,
                stages: it.stage_mask,
            };
            infos.iter().map(one).collect()
        };
        let commands = slice(info.p_command_buffer_infos, info.command_buffer_info_count);
        Self {
            waits: uses(slice(info.p_wait_semaphore_infos, info.wait_semaphore_info_count)),
            commands: commands.iter().map(|it| it.command_buffer).collect(),
            signals: uses(slice(info.p_signal_semaphore_infos, info.signal_semaphore_info_count)),
            is_sync2: true,
            original: Some(Original(ptr::from_ref(info).cast())),
            ..Self::default()
        }
    }

    pub(super) unsafe fn submit(&self, device: &ash::Device, queue: vk::Queue) -> VkResult<()> {
        match (self.original, self.is_sync2) {
            (Some(Original(info)), true) => device.queue_submit2(queue, slice(info.cast(), 1), self.fence),
            (Some(Original(info)), false) => device.queue_submit(queue, slice(info.cast(), 1), self.fence),
            (None, true) => self.submit_sync2(device, queue),
            (None, false) => self.submit_legacy(device, queue),
        }
    }

    unsafe fn submit_sync2(&self, device: &ash::Device, queue: vk::Queue) -> VkResult<()> {
        let info = |it: &SemaphoreUse| {
            vk::SemaphoreSubmitInfo::default().semaphore(it.semaphore).value(it.value).stage_mask(it.stages)
        };
        let [waits, signals] = [&self.waits, &self.signals].map(|uses| Vec::from_iter(uses.iter().map(info)));
        let commands: Vec<_> =
            self.commands.iter().map(|&it| vk::CommandBufferSubmitInfo::default().command_buffer(it)).collect();
        let submit = vk::SubmitInfo2::default().wait_semaphore_infos(&waits).signal_semaphore_infos(&signals);
        device.queue_submit2(queue, &[submit.command_buffer_infos(&commands)], self.fence)
    }

    unsafe fn submit_legacy(&self, device: &ash::Device, queue: vk::Queue) -> VkResult<()> {
        let [(waits, waited), (signals, signalled)]: [(Vec<_>, Vec<_>); 2] =
            [&self.waits, &self.signals].map(|uses| uses.iter().map(|it| (it.semaphore, it.value)).unzip());
        let stages: Vec<_> =
            self.waits.iter().map(|it| vk::PipelineStageFlags::from_raw(it.stages.as_raw() as u32)).collect();
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&waited)
            .signal_semaphore_values(&signalled);
        let mut submit = vk::SubmitInfo::default().wait_semaphores(&waits).wait_dst_stage_mask(&stages);
        submit = submit.command_buffers(&self.commands).signal_semaphores(&signals);
        // A driver that has no timeline semaphores ignores the structure, as it must any that it does not know.
        device.queue_submit(queue, &[submit.push_next(&mut values)], self.fence)
    }
}
