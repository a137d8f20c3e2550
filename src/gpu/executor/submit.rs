//! Submits a recorded frame, turning the Plan's named signals into timeline values.

use super::{Executor, FrameInput, Program, Signalled};
use crate::error::Result;
use crate::gpu::failure::During;
use crate::gpu::render_pass::narrow;
use crate::sync::masks::Scope;
use crate::sync::plan::{Plan, ResourceKind, SemaphoreId, Submit};
use crate::sync::strategy::{GRAPHICS, MAX_FRAMES_IN_FLIGHT};
use ash::{prelude::VkResult, vk};
use std::collections::HashMap;
use std::ffi::CStr;

type Semaphores = Vec<vk::SemaphoreSubmitInfo<'static>>;

impl Executor {
    pub(super) fn submit_frame(
        &mut self,
        program: &Program,
        recorded: &[Vec<vk::CommandBuffer>],
        input: &FrameInput,
    ) -> Result<()> {
        let (plan, device) = (&program.plan, self.device.clone());
        let queues = device.queues();
        self.signals.truncate(MAX_FRAMES_IN_FLIGHT as usize);
        self.signals.push_front(HashMap::new());
        let binary = binary_semaphores(plan, input);
        if input.delimit {
            self.mark_queue(queues[GRAPHICS], c"AmdFrameBegin");
        }
        for (index, (submit, commands)) in plan.submits.iter().zip(recorded).enumerate() {
            let (waits, signals) = self.semaphores(plan, submit, &binary);
            let ends_frame = index + 1 == recorded.len();
            let mut boundary = (input.delimit && device.abilities().frame_boundaries).then(|| {
                let flags = if ends_frame { vk::FrameBoundaryFlagsEXT::FRAME_END } else { Default::default() };
                vk::FrameBoundaryEXT::default().flags(flags).frame_id(input.number)
            });
            let queue = queues[submit.queue];
            let call = if plan.legacy { submit_legacy } else { submit2 };
            // SAFETY: the queue is locked, the frame in flight keeps what the commands use alive, and every wait is
            // for a signal that has been submitted.
            unsafe {
                call(&device.raw, queue, &waits, commands, &signals, boundary.as_mut()).during("submitting a frame")?;
                if plan.serialize {
                    device.raw.queue_wait_idle(queue).during("waiting for a queue")?;
                }
            }
            if let Some(image) =
                input.swapchain_image.filter(|image| signals.iter().any(|it| it.semaphore == image.drawn()))
            {
                image.mark_drawn();
            }
        }
        if input.delimit {
            self.mark_queue(queues[GRAPHICS], c"AmdFrameEnd");
        }
        Ok(())
    }

    /// The submit's waits and its signals. Whatever is not `binary` is a value of a queue's timeline.
    fn semaphores(
        &mut self,
        plan: &Plan,
        submit: &Submit,
        binary: &HashMap<SemaphoreId, vk::Semaphore>,
    ) -> (Semaphores, Semaphores) {
        let info = |semaphore, stages| vk::SemaphoreSubmitInfo::default().semaphore(semaphore).stage_mask(stages);
        let waits = submit.waits.iter().map(|wait| match binary.get(&wait.semaphore) {
            Some(&semaphore) => info(semaphore, wait.stages),
            None => {
                let Signalled { queue, value } =
                    self.signals[wait.frames_ago as usize][&plan.semaphores[wait.semaphore].identity];
                info(*self.timelines[queue], wait.stages).value(value)
            }
        });
        let waits = waits.collect();
        let signals = submit.signals.iter().map(|signal| match binary.get(&signal.semaphore) {
            Some(&semaphore) => info(semaphore, signal.stages),
            None => {
                let (queue, value) = (submit.queue, self.values[submit.queue] + 1);
                self.values[queue] = value;
                self.signals[0].entry(plan.semaphores[signal.semaphore].identity).or_insert(Signalled { queue, value });
                info(*self.timelines[queue], signal.stages).value(value)
            }
        });
        (waits, signals.collect())
    }

    /// AMD's driver takes these labels as the bounds of a frame that is never presented.
    fn mark_queue(&self, queue: vk::Queue, text: &CStr) {
        if let Some(debug) = &self.device.debug {
            // SAFETY: the caller has locked the queue.
            unsafe { debug.queue_insert_debug_utils_label(queue, &vk::DebugUtilsLabelEXT::default().label_name(text)) };
        }
    }
}

/// The swapchain's semaphores, by the plan's ids for them.
fn binary_semaphores(plan: &Plan, input: &FrameInput) -> HashMap<SemaphoreId, vk::Semaphore> {
    let mut semaphores = HashMap::new();
    for resource in &plan.resources {
        if let (ResourceKind::Swapchain { acquired, presented }, Some(image)) = (&resource.kind, input.swapchain_image)
        {
            semaphores.extend([(*acquired, image.acquired()), (*presented, image.drawn())]);
        }
    }
    semaphores
}

/// # Safety
/// As for `vkQueueSubmit2`.
unsafe fn submit2(
    device: &ash::Device,
    queue: vk::Queue,
    waits: &[vk::SemaphoreSubmitInfo],
    commands: &[vk::CommandBuffer],
    signals: &[vk::SemaphoreSubmitInfo],
    boundary: Option<&mut vk::FrameBoundaryEXT>,
) -> VkResult<()> {
    let commands: Vec<_> =
        commands.iter().map(|&it| vk::CommandBufferSubmitInfo::default().command_buffer(it)).collect();
    let info = vk::SubmitInfo2::default().wait_semaphore_infos(waits).signal_semaphore_infos(signals);
    let info = boundary.into_iter().fold(info.command_buffer_infos(&commands), |info, next| info.push_next(next));
    // SAFETY: the caller's promise.
    unsafe { device.queue_submit2(queue, &[info], vk::Fence::null()) }
}

/// # Safety
/// As for `vkQueueSubmit`.
unsafe fn submit_legacy(
    device: &ash::Device,
    queue: vk::Queue,
    waits: &[vk::SemaphoreSubmitInfo],
    commands: &[vk::CommandBuffer],
    signals: &[vk::SemaphoreSubmitInfo],
    boundary: Option<&mut vk::FrameBoundaryEXT>,
) -> VkResult<()> {
    let apart = |infos: &[vk::SemaphoreSubmitInfo]| -> (Vec<_>, Vec<_>) {
        infos.iter().map(|info| (info.semaphore, info.value)).unzip()
    };
    let ((waited, wait_values), (signalled, signal_values)) = (apart(waits), apart(signals));
    let stages: Vec<_> = waits.iter().map(|wait| narrow(Scope::execution(wait.stage_mask)).0).collect();
    let mut values = vk::TimelineSemaphoreSubmitInfo::default()
        .wait_semaphore_values(&wait_values)
        .signal_semaphore_values(&signal_values);
    let info = vk::SubmitInfo::default().wait_semaphores(&waited).wait_dst_stage_mask(&stages);
    let info = info.command_buffers(commands).signal_semaphores(&signalled).push_next(&mut values);
    let info = boundary.into_iter().fold(info, |info, next| info.push_next(next));
    // SAFETY: the caller's promise.
    unsafe { device.queue_submit(queue, &[info], vk::Fence::null()) }
}
