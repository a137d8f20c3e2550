//! Submits a recorded frame, turning the Plan's signals into timeline values.

use super::input::FrameInput;
use super::program::Program;
use crate::error::{Error, Result};
use crate::gpu::device::{Device, LockedQueues};
use crate::gpu::failure::During;
use crate::gpu::owned::Owned;
use crate::gpu::render_pass::narrow;
use crate::sync::masks::Scope;
use crate::sync::plan::{Plan, Queue, QueueId, ResourceKind, SemaphoreId, Submit, Wait};
use crate::sync::strategy::{GRAPHICS, MAX_FRAMES_IN_FLIGHT};
use ash::{prelude::VkResult, vk};
use index_vec::IndexVec;
use std::collections::{HashMap, VecDeque};
use std::ffi::CStr;
use std::sync::Arc;

type SemaphoreInfos = Vec<vk::SemaphoreSubmitInfo<'static>>;

/// A value of each queue's timeline semaphore.
pub(super) type TimelineValues = IndexVec<QueueId, u64>;

/// What one of a plan's signals became.
#[derive(Clone, Copy)]
struct TimelinePoint {
    queue: QueueId,
    value: u64,
}

/// A timeline semaphore for each queue, and what has been submitted to them.
pub(super) struct Timelines {
    device: Arc<Device>,
    semaphores: IndexVec<QueueId, Owned<vk::Semaphore>>,
    /// The last value that each queue was asked to signal.
    values: TimelineValues,
    /// The last value of each queue that the host has waited for.
    awaited: TimelineValues,
    /// The signals of the latest frame, then of the one before, and so on, by the identities of their semaphores.
    signals: VecDeque<HashMap<u64, TimelinePoint>>,
    /// After a failed submit some values are never signalled, so nothing may wait any more.
    failure: Option<Error>,
}

impl Timelines {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let timeline = |queue: &Queue| {
            let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
            let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
            // SAFETY: timeline semaphores are enabled.
            unsafe { device.own(&format!("{} timeline", queue.name), device.raw.create_semaphore(&info, None)) }
        };
        let queues = &device.capabilities().queues;
        let zeros: TimelineValues = queues.iter().map(|_| 0).collect();
        Ok(Self {
            device: device.clone(),
            semaphores: queues.iter().map(timeline).collect::<Result<_>>()?,
            values: zeros.clone(),
            awaited: zeros,
            signals: VecDeque::new(),
            failure: None,
        })
    }

    pub fn submitted(&self) -> &TimelineValues {
        &self.values
    }

    pub fn ensure_intact(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Whether earlier frames have submitted all the signals that `plan`, as the next frame, expects of them.
    pub fn has_earlier_signals(&self, plan: &Plan) -> bool {
        let is_submitted = |wait: &Wait| {
            let frame =
                self.signals.get(wait.frames_ago as usize - 1).filter(|_| wait.frames_ago <= MAX_FRAMES_IN_FLIGHT);
            frame.is_some_and(|frame| frame.contains_key(&plan.semaphores[wait.semaphore].identity))
        };
        plan.submits.iter().flat_map(|submit| &submit.waits).filter(|wait| wait.frames_ago > 0).all(is_submitted)
    }

    /// Waits for values that [`Self::submitted`] gave.
    pub fn wait_for(&mut self, values: &TimelineValues) -> Result<()> {
        self.block_until(values)?;
        self.awaited.clone_from(values);
        Ok(())
    }

    pub fn wait_for_all(&self) -> Result<()> {
        self.block_until(&self.values)
    }

    /// Leaves out a queue that has signalled nothing since the last wait. Khronos validation would take a second wait
    /// for one value as a wait for the next, forget work that is still running, and report hazards with older work.
    fn block_until(&self, values: &TimelineValues) -> Result<()> {
        self.ensure_intact()?;
        let advanced = self.semaphores.indices().filter(|&queue| values[queue] > self.awaited[queue]);
        let (semaphores, values): (Vec<_>, Vec<_>) =
            advanced.map(|queue| (*self.semaphores[queue], values[queue])).unzip();
        if semaphores.is_empty() {
            return Ok(());
        }
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphores are alive, and signals of these values have been submitted.
        unsafe { self.device.raw.wait_semaphores(&info, u64::MAX) }.during("waiting for a frame")
    }

    /// # Safety
    /// `recorded` must be the program's submits as recorded with `input`, which must suit the program.
    /// [`Self::has_earlier_signals`] must hold, and all that the commands use must live until they are complete.
    pub unsafe fn submit_frame(
        &mut self,
        program: &Program,
        recorded: &[Vec<vk::CommandBuffer>],
        input: &FrameInput,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.submit_each(program.plan(), recorded, input) }
            .inspect_err(|cause| self.failure = Some(cause.clone()))
    }

    /// # Safety
    /// As for [`Self::submit_frame`].
    unsafe fn submit_each(
        &mut self,
        plan: &Plan,
        recorded: &[Vec<vk::CommandBuffer>],
        input: &FrameInput,
    ) -> Result<()> {
        let device = self.device.clone();
        let queues = device.queues();
        self.signals.truncate(MAX_FRAMES_IN_FLIGHT as usize);
        self.signals.push_front(HashMap::new());
        let binary = binary_semaphores(plan, input);
        let uses_labels = input.delimit && !device.capabilities().frame_boundaries;
        if uses_labels {
            self.mark_frame(&queues, c"AmdFrameBegin");
        }
        for (index, (submit, commands)) in plan.submits.iter().zip(recorded).enumerate() {
            let (waits, signals) = self.semaphore_infos(plan, submit, &binary);
            let ends_frame = index + 1 == recorded.len();
            let mut boundary = (input.delimit && device.capabilities().frame_boundaries).then(|| {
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
        if uses_labels {
            self.mark_frame(&queues, c"AmdFrameEnd");
        }
        Ok(())
    }

    /// The submit's waits and its signals. Whatever is not `binary` is a value of a queue's timeline.
    fn semaphore_infos(
        &mut self,
        plan: &Plan,
        submit: &Submit,
        binary: &HashMap<SemaphoreId, vk::Semaphore>,
    ) -> (SemaphoreInfos, SemaphoreInfos) {
        let info = |semaphore, stages| vk::SemaphoreSubmitInfo::default().semaphore(semaphore).stage_mask(stages);
        let waits = submit.waits.iter().map(|wait| match binary.get(&wait.semaphore) {
            Some(&semaphore) => info(semaphore, wait.stages),
            None => {
                let TimelinePoint { queue, value } =
                    self.signals[wait.frames_ago as usize][&plan.semaphores[wait.semaphore].identity];
                info(*self.semaphores[queue], wait.stages).value(value)
            }
        });
        let waits = waits.collect();
        let signals = submit.signals.iter().map(|signal| match binary.get(&signal.semaphore) {
            Some(&semaphore) => info(semaphore, signal.stages),
            None => {
                let (queue, value) = (submit.queue, self.values[submit.queue] + 1);
                self.values[queue] = value;
                self.signals[0]
                    .entry(plan.semaphores[signal.semaphore].identity)
                    .or_insert(TimelinePoint { queue, value });
                info(*self.semaphores[queue], signal.stages).value(value)
            }
        });
        (waits, signals.collect())
    }

    /// AMD's driver takes these labels as the bounds of a frame that is never presented. While RGP's panel is open it also
    /// waits for the queue to go idle at the second, which ends all overlap between frames, so they are a last resort.
    fn mark_frame(&self, queues: &LockedQueues, text: &CStr) {
        if let Some(debug) = &self.device.debug {
            // SAFETY: the queues are locked.
            unsafe {
                debug.queue_insert_debug_utils_label(
                    queues[GRAPHICS],
                    &vk::DebugUtilsLabelEXT::default().label_name(text),
                )
            };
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
