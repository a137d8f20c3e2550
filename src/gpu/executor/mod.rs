//! Runs Plans: the only place that records barriers and events, or submits.

mod barriers;
mod descriptors;
mod instruments;
mod passes;
mod program;
mod recorder;
mod slot;
mod submit;

pub use instruments::{Counters, Readings};
pub use program::{Program, pipeline_keys};

use super::device::Device;
use super::failure::During;
use super::memory::Memory;
use super::overlay::Overlay;
use super::owned::Owned;
use super::swapchain::SwapchainImage;
use super::work::Constants;
use crate::error::Result;
use crate::sync::plan::{PassKey, Queue, QueueId};
use crate::sync::strategy::MAX_FRAMES_IN_FLIGHT;
use ash::vk;
use descriptors::Samplers;
use index_vec::IndexVec;
use recorder::Recorder;
use slot::Slot;
use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::Instant;

/// All that differs from one frame of a program to the next.
pub struct FrameInput<'a> {
    /// Counts the executor's frames from 1. It labels the frame, and picks the resources' copies.
    pub number: u64,
    pub constants: Constants,
    /// The passes that get `Constants::FRESH`.
    pub fresh: &'a HashSet<PassKey>,
    pub timestamps: Timestamps,
    pub swapchain_image: Option<&'a SwapchainImage>,
    pub overlay: Option<&'a mut Overlay>,
    /// Tell capture tools where the frame ends, which otherwise they learn from its present.
    pub delimit: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Timestamps {
    None,
    Submits,
    SubmitsAndPasses,
}

/// What the GPU reported about a frame. Lists follow the plan's order; stamps that were not taken are absent.
pub struct Completed {
    pub program: Arc<Program>,
    /// The tag that its writers stamped.
    pub tag: u32,
    /// When the host's wait for it ended.
    pub seen_at: Instant,
    pub submit_stamps: Vec<[u64; 2]>,
    pub pass_stamps: Vec<[u64; 2]>,
    pub readings: Vec<Readings>,
}

/// A value of each queue's timeline semaphore.
type TimelineValues = IndexVec<QueueId, u64>;

struct InFlight {
    slot: Slot,
    program: Arc<Program>,
    timestamps: Timestamps,
    tag: u32,
    /// The value of each queue's timeline that completes the frame.
    done: TimelineValues,
    _swapchain_image: Option<SwapchainImage>,
}

struct Signalled {
    queue: QueueId,
    value: u64,
}

pub struct Executor {
    device: Arc<Device>,
    timelines: IndexVec<QueueId, Owned<vk::Semaphore>>,
    /// The last value that each queue was asked to signal.
    values: TimelineValues,
    /// The last value of each queue that the host has waited for.
    awaited: TimelineValues,
    /// The signals of this frame, then of the last one, and so on, by the identities of their semaphores.
    signals: VecDeque<HashMap<u64, Signalled>>,
    samplers: Samplers,
    in_flight: VecDeque<InFlight>,
    idle: Vec<Slot>,
}

impl Executor {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        device.instance.ensure_validation()?;
        let timeline = |queue: &Queue| {
            let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
            let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
            // SAFETY: timeline semaphores are enabled.
            unsafe { device.own(&format!("{} timeline", queue.name), device.raw.create_semaphore(&info, None)) }
        };
        let zeros: TimelineValues = device.abilities().queues.iter().map(|_| 0).collect();
        Ok(Self {
            device: device.clone(),
            timelines: device.abilities().queues.iter().map(timeline).collect::<Result<_>>()?,
            values: zeros.clone(),
            awaited: zeros.clone(),
            signals: VecDeque::new(),
            samplers: Samplers::new(device)?,
            in_flight: VecDeque::new(),
            idle: (0..MAX_FRAMES_IN_FLIGHT).map(|number| Slot::new(device, number)).collect::<Result<_>>()?,
        })
    }

    /// If more than `at_most` frames are in flight, waits for the oldest and takes its results.
    /// If that fails, the frame stays in flight.
    pub fn retire(&mut self, at_most: u32) -> Result<Option<Completed>> {
        let Some(oldest) = self.in_flight.front().filter(|_| self.in_flight.len() > at_most as usize) else {
            return Ok(None);
        };
        self.wait_for(&oldest.done)?;
        self.awaited.clone_from(&oldest.done);
        let (submits, passes) = (oldest.program.plan.submits.len(), oldest.program.passes.len());
        let mut submit_stamps = oldest.slot.timestamps(match oldest.timestamps {
            Timestamps::None => 0,
            Timestamps::Submits => submits,
            Timestamps::SubmitsAndPasses => submits + passes,
        })?;
        // Older lavapipes wait for idle in that call, which is no work of the lab's.
        let seen_at = Instant::now();
        let InFlight { mut slot, program, tag, .. } = self.in_flight.pop_front().expect("just seen");
        let pass_stamps = submit_stamps.split_off(submits.min(submit_stamps.len()));
        // SAFETY: the host has just waited for the slot's frame.
        let readings = unsafe { slot.room.instruments.take_readings(&program) };
        self.idle.push(slot);
        Ok(Some(Completed { program, tag, seen_at, submit_stamps, pass_stamps, readings }))
    }

    /// Records and submits a frame. The frames that its plan expects to be complete must have been retired.
    pub fn run(&mut self, program: &Arc<Program>, mut input: FrameInput) -> Result<()> {
        let allowed = program.plan.frames_in_flight.unwrap_or(MAX_FRAMES_IN_FLIGHT) as usize;
        assert!(self.in_flight.len() < allowed, "the plan relies on a host wait that was not made");
        let mut slot = self.idle.pop().expect("there is a slot for each frame in flight");
        slot.prepare(program)?;
        let commands = Recorder::new(&self.device, &self.samplers, program, &mut slot, &mut input)?.record()?;
        self.in_flight.push_back(InFlight {
            slot,
            program: program.clone(),
            timestamps: input.timestamps,
            tag: input.constants.tag,
            done: self.values.clone(),
            _swapchain_image: input.swapchain_image.cloned(),
        });
        self.submit_frame(program, &commands, &input)?;
        self.in_flight.back_mut().expect("just pushed").done.clone_from(&self.values);
        Ok(())
    }

    /// The contents of a host buffer, once all frames are complete.
    pub fn read(&self, memory: &Memory) -> Result<Vec<u8>> {
        self.wait_for(&self.values)?;
        // SAFETY: every frame is complete, and an engine's memory is used by its own executor alone.
        Ok(unsafe { memory.mapped() }.to_vec())
    }

    /// Leaves out a queue that has signalled nothing since the last wait. Khronos validation would take a second wait
    /// for one value as a wait for the next, forget work that is still running, and report hazards with older work.
    fn wait_for(&self, values: &TimelineValues) -> Result<()> {
        let advanced = self.timelines.indices().filter(|&queue| values[queue] > self.awaited[queue]);
        let (semaphores, values): (Vec<_>, Vec<_>) =
            advanced.map(|queue| (*self.timelines[queue], values[queue])).unzip();
        if semaphores.is_empty() {
            return Ok(());
        }
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphores are alive, and signals of these values have been submitted.
        unsafe { self.device.raw.wait_semaphores(&info, u64::MAX) }.during("waiting for a frame")
    }
}

impl Drop for Executor {
    fn drop(&mut self) {
        // A lost device counts as idle, so the frames in flight can go either way.
        let _ = self.device.wait_idle();
    }
}
