//! Runs Plans: the only place that records barriers and events, or submits.

mod barriers;
mod descriptors;
mod frame;
mod input;
mod instruments;
mod job_rules;
mod passes;
mod program;
mod recorder;
mod runnable;
mod slot;
mod submit;
#[cfg(test)]
mod tests;
mod transfers;

pub use input::{FrameInput, Timestamps};
pub use instruments::{Counters, Readings};
#[cfg(test)]
pub use program::pipeline_keys;
pub use program::{Program, prepare_pipelines};
pub use runnable::RunnablePlan;

use super::claim::ExecutorId;
use super::device::Device;
use super::memory::Memory;
use super::swapchain::SwapchainImage;
use super::work::Work;
use crate::error::Result;
use crate::sync::plan::ResourceId;
use crate::sync::strategy::MAX_FRAMES_IN_FLIGHT;
use descriptors::Samplers;
use recorder::Recorder;
use slot::Slot;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;
use submit::{TimelineValues, Timelines};

/// What the GPU reported about a frame. Lists follow the plan's order; stamps that were not taken are absent.
pub struct Completed {
    pub program: Arc<Program>,
    /// The tag that its writers stamped.
    pub tag: u32,
    /// When the host's wait for it ended.
    pub seen_at: Instant,
    pub timestamp_period_ns: f64,
    pub submit_stamps: Vec<[u64; 2]>,
    pub pass_stamps: Vec<[u64; 2]>,
    pub readings: Vec<Readings>,
}

/// A frame in flight, which keeps alive all that it uses.
struct SubmittedFrame {
    slot: Slot,
    program: Arc<Program>,
    timestamps: Timestamps,
    tag: u32,
    /// The value of each queue's timeline that completes the frame.
    done: TimelineValues,
    _swapchain_image: Option<SwapchainImage>,
}

/// Records and submits frames, and holds them until they are complete.
pub struct Executor {
    id: ExecutorId,
    device: Arc<Device>,
    timelines: Timelines,
    samplers: Samplers,
    in_flight: VecDeque<SubmittedFrame>,
    idle: Vec<Slot>,
}

impl Executor {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        device.instance.ensure_validation()?;
        Ok(Self {
            id: ExecutorId::unique(),
            device: device.clone(),
            timelines: Timelines::new(device)?,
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
        self.timelines.wait_for(&oldest.done)?;
        let (submits, passes) = (oldest.program.plan().submits.len(), oldest.program.passes.len());
        let pairs = match oldest.timestamps {
            Timestamps::None => 0,
            Timestamps::Submits | Timestamps::SubmitsAndCopies => submits,
            Timestamps::SubmitsAndPasses => submits + passes,
        };
        // SAFETY: the frame is complete, and wrote this many pairs.
        let mut submit_stamps = unsafe { oldest.slot.timestamps(0, pairs) }?;
        let mut copy_stamps = Vec::new();
        for (index, pass) in oldest.program.passes.iter().enumerate() {
            if oldest.timestamps == Timestamps::SubmitsAndCopies && pass.job.is_timed_copy() {
                // SAFETY: the frame is complete, and wrote this pair.
                copy_stamps.push((index, unsafe { oldest.slot.timestamps(submits + index, 1) }?[0]));
            }
        }
        // Older lavapipes wait for idle in that call, which is no work of the lab's.
        let seen_at = Instant::now();
        let SubmittedFrame { mut slot, program, tag, .. } = self.in_flight.pop_front().expect("just seen");
        let pass_stamps = submit_stamps.split_off(submits.min(submit_stamps.len()));
        // SAFETY: the host has just waited for the slot's frame.
        let mut readings = unsafe { slot.pools.instruments.take_readings(&program) };
        copy_stamps.into_iter().for_each(|(index, stamps)| readings[index].clocks = stamps);
        self.idle.push(slot);
        let timestamp_period_ns = self.device.timestamp_period_ns();
        Ok(Some(Completed { program, tag, seen_at, timestamp_period_ns, submit_stamps, pass_stamps, readings }))
    }

    /// Records and submits a frame.
    ///
    /// # Panics
    /// If the frames that its plan expects to be complete have not been retired, those whose signals it waits for have
    /// not been run, or `input` lacks what it draws to.
    pub fn run(&mut self, program: &Arc<Program>, mut input: FrameInput) -> Result<()> {
        self.timelines.ensure_intact()?;
        self.assert_ready_for(program, &input);
        let slot = self.idle.last_mut().expect("there is a slot for each frame in flight");
        // SAFETY: an idle slot's last frame is complete, and the program and the input have just been checked.
        let commands = unsafe {
            slot.prepare(program)?;
            Recorder::new(program, slot, &mut input).record_frame(&self.samplers)?
        };
        // SAFETY: the commands are the program's, and the frame holds all that they use, even if this fails half way.
        let submitted = unsafe { self.timelines.submit_frame(program, &commands, &input) };
        self.in_flight.push_back(SubmittedFrame {
            slot: self.idle.pop().expect("just used"),
            program: program.clone(),
            timestamps: input.timestamps,
            tag: input.constants.tag,
            done: self.timelines.submitted().clone(),
            _swapchain_image: input.swapchain_image.cloned(),
        });
        submitted
    }

    /// What [`RunnablePlan`] cannot know, since it differs from frame to frame.
    fn assert_ready_for(&self, program: &Program, input: &FrameInput) {
        let runnable = &program.runnable;
        let allowed = runnable.plan().frames_in_flight.unwrap_or(1) as usize;
        assert!(self.in_flight.len() < allowed, "the plan relies on a host wait that was not made");
        assert!(self.timelines.has_earlier_signals(runnable.plan()), "the plan waits for a signal that was not made");
        assert!(Arc::ptr_eq(&program.device, &self.device), "the program is another device's");
        program.memory.iter().flatten().for_each(|memory| memory.claim.assert_for(self.id));

        let format_of = |resource: ResourceId| runnable.descriptions()[resource].shape.format();
        let image = input.swapchain_image.filter(|image| image.can_be_drawn_on(&self.device));
        let offered = image.map(|image| image.shape().format);
        assert!(runnable.swapchain().map(format_of) == offered, "the plan is for another swapchain image");
        if let Some(job) = runnable.jobs().iter().find(|job| job.work == Work::Overlay) {
            let overlay = input.overlay.as_ref().expect("a plan with the panel is run with it");
            overlay.claim.assert_for(self.id);
            let suits = overlay.draws_to(format_of(job.task.uses[0].0.resource), &self.device);
            assert!(suits, "the panel was made for another target");
        }
    }

    /// The contents of a host buffer, once all frames are complete.
    pub fn read(&self, memory: &Memory) -> Result<Vec<u8>> {
        memory.claim.assert_for(self.id);
        self.timelines.wait_for_all()?;
        // SAFETY: no other executor uses the memory, and every frame of this one is complete.
        Ok(unsafe { memory.mapped() }.to_vec())
    }
}

impl Drop for Executor {
    fn drop(&mut self) {
        // A lost device counts as idle, so the frames in flight can go either way.
        let _ = self.device.wait_idle();
    }
}
