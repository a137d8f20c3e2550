//! Feeds all queues into the real one, which runs batches strictly in turn. So the order in which batches leave here
//! is the order in which they run, and those of the held queue leave as late as Vulkan allows.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Mutex,
};

use ash::{prelude::VkResult, vk};

use crate::{
    config::{CONFIG, Role},
    driver,
};

/// A host that polls this often without submitting is waiting, and must not wait for ever.
const PATIENCE: u32 = 64;

/// A wait or a signal. A binary semaphore's value means nothing.
#[derive(Clone, Copy)]
pub struct SemaphoreUse {
    pub semaphore: vk::Semaphore,
    pub value: u64,
    pub stages: vk::PipelineStageFlags2,
}

#[derive(Default)]
pub struct Batch {
    pub waits: Vec<SemaphoreUse>,
    pub commands: Vec<vk::CommandBuffer>,
    pub signals: Vec<SemaphoreUse>,
    pub fence: vk::Fence,
}

pub struct Funnel {
    pub queue: vk::Queue,
    held: VecDeque<Batch>,
    /// For each timeline semaphore, the value that it reaches without any held batch.
    timelines: BTreeMap<vk::Semaphore, u64>,
    polls: u32,
    lost: bool,
}

static FUNNEL: Mutex<Option<Funnel>> = Mutex::new(None);

pub fn open(queue: vk::Queue) {
    let funnel = Funnel { queue, held: VecDeque::new(), timelines: BTreeMap::new(), polls: 0, lost: false };
    *FUNNEL.lock().unwrap() = Some(funnel);
}

/// Gives sole use of the real queue, unless the device is lost.
pub fn with<T>(action: impl FnOnce(&mut Funnel) -> VkResult<T>) -> VkResult<T> {
    let mut guard = FUNNEL.lock().unwrap();
    let funnel = guard.as_mut().expect("a device exists");
    if funnel.lost { Err(vk::Result::ERROR_DEVICE_LOST) } else { action(funnel) }
}

/// Tells a new timeline semaphore, with its initial value, from a binary one that may have an old timeline's handle.
pub fn add_semaphore(semaphore: vk::Semaphore, timeline: Option<u64>) {
    if let Some(funnel) = FUNNEL.lock().unwrap().as_mut() {
        match timeline {
            Some(value) => funnel.timelines.insert(semaphore, value),
            None => funnel.timelines.remove(&semaphore),
        };
    }
}

/// The outcome as an entry point returns it.
pub fn status(outcome: VkResult<()>) -> vk::Result {
    outcome.err().unwrap_or(vk::Result::SUCCESS)
}

impl Funnel {
    pub unsafe fn submit(&mut self, role: Role, batch: Batch) -> VkResult<()> {
        self.polls = 0;
        if CONFIG.hold == Some(role) {
            self.held.push_back(batch);
            return Ok(());
        }
        batch.waits.iter().try_for_each(|wait| self.release_signal(wait.semaphore, wait.value))?;
        self.forward(&batch)
    }

    /// Lets go of what a wait for this semaphore needs.
    pub unsafe fn release_signal(&mut self, semaphore: vk::Semaphore, value: u64) -> VkResult<()> {
        let reached = self.timelines.get(&semaphore).copied();
        if reached.is_some_and(|reached| reached >= value) {
            return Ok(());
        }
        let satisfies = |it: &SemaphoreUse| it.semaphore == semaphore && (reached.is_none() || it.value >= value);
        self.release_through(|batch| batch.signals.iter().any(satisfies))
    }

    pub unsafe fn release_fence(&mut self, fence: vk::Fence) -> VkResult<()> {
        self.release_through(|batch| batch.fence == fence)
    }

    pub unsafe fn release_queue(&mut self, role: Role) -> VkResult<()> {
        if CONFIG.hold == Some(role) { self.release_all() } else { Ok(()) }
    }

    pub unsafe fn release_all(&mut self) -> VkResult<()> {
        self.release(self.held.len())
    }

    /// The host looked at progress without waiting for it.
    pub unsafe fn poll(&mut self) -> VkResult<()> {
        self.polls += 1;
        if self.polls > PATIENCE { self.release(self.held.len().min(1)) } else { Ok(()) }
    }

    /// The application may now destroy anything, so the driver must really have stopped.
    pub unsafe fn lose_device(&mut self) -> VkResult<()> {
        self.lost = true;
        driver::device().queue_wait_idle(self.queue)?;
        Err(vk::Result::ERROR_DEVICE_LOST)
    }

    /// A signal covers everything earlier on its queue, so the batches ahead of the needed one go too.
    unsafe fn release_through(&mut self, needed: impl Fn(&Batch) -> bool) -> VkResult<()> {
        self.release(self.held.iter().position(needed).map_or(0, |index| index + 1))
    }

    unsafe fn release(&mut self, count: usize) -> VkResult<()> {
        let batches: Vec<_> = self.held.drain(..count).collect();
        batches.iter().try_for_each(|batch| self.forward(batch))
    }

    unsafe fn forward(&mut self, batch: &Batch) -> VkResult<()> {
        for signal in &batch.signals {
            self.timelines.entry(signal.semaphore).and_modify(|reached| *reached = signal.value);
        }
        let info = |it: &SemaphoreUse| {
            vk::SemaphoreSubmitInfo::default().semaphore(it.semaphore).value(it.value).stage_mask(it.stages)
        };
        let waits: Vec<_> = batch.waits.iter().map(info).collect();
        let signals: Vec<_> = batch.signals.iter().map(info).collect();
        let commands: Vec<_> =
            batch.commands.iter().map(|&it| vk::CommandBufferSubmitInfo::default().command_buffer(it)).collect();
        let submit = vk::SubmitInfo2::default()
            .wait_semaphore_infos(&waits)
            .command_buffer_infos(&commands)
            .signal_semaphore_infos(&signals);
        driver::device().queue_submit2(self.queue, &[submit], batch.fence)
    }
}
