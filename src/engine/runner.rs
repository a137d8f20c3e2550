//! Submits frames, and takes the results of those that are complete.

use super::compiler::{FrameCompiler, PassClock};
use super::detectors::Detectors;
use super::playback::Playback;
use crate::error::Result;
use crate::gpu::device::Device;
use crate::gpu::executor::{Completed, Executor, FrameInput, Timestamps};
use crate::gpu::memory::Memory;
use crate::gpu::overlay::Overlay;
use crate::gpu::swapchain::SwapchainImage;
use crate::measure::span::Span;
use crate::measure::tags::Tags;
use crate::measure::timeline::{FrameTiming, Timeline};
use crate::scene::Output;
use crate::scene::frame::Pixels;
use crate::settings::Timing;
use crate::sync::strategy::MAX_FRAMES_IN_FLIGHT;
use crate::sync::wording::WordedFinding;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Where one frame goes. The default is an image that nobody looks at.
#[derive(Default)]
pub struct Target<'a> {
    pub swapchain_image: Option<&'a SwapchainImage>,
    pub overlay: Option<&'a mut Overlay>,
    /// What laying out the panel took, to be counted with the frame's CPU time.
    pub panel_time: Duration,
    pub hash_state: bool,
    /// A resource for [`super::Engine::read_back`].
    pub read_back: Option<&'static str>,
    /// Mark the frame's ends for capture tools.
    pub delimit: bool,
}

/// What was measured and found in a stretch of frames.
pub struct Observations {
    pub frames: Vec<FrameTiming>,
    pub tags: Tags,
    pub hazards: Vec<WordedFinding>,
}

/// A frame that has been submitted, and whose results have not been taken.
struct InFlight {
    number: u64,
    cpu: Span,
    prepares_memory: bool,
}

/// Runs a compiler's frames on the GPU, and keeps their times and what the detectors find in them.
pub struct Runner {
    // First, so that the GPU is idle before anything else is dropped.
    executor: Executor,
    in_flight: VecDeque<InFlight>,
    detectors: Detectors,
    timeline: Timeline,
    /// The first frame that the timeline keeps.
    first_timed: u64,
    state_hash: Option<u64>,
}

impl Runner {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self {
            executor: Executor::new(device)?,
            in_flight: VecDeque::new(),
            detectors: Detectors::new(device.instance.validation.clone()),
            timeline: Timeline::new(device.capabilities(), device.timestamp_now()),
            first_timed: 0,
            state_hash: None,
        })
    }

    /// Waits until another frame may be in flight, then compiles, submits and checks it.
    pub fn frame(&mut self, compiler: &mut FrameCompiler, playback: &mut Playback, target: Target) -> Result<()> {
        let called = Instant::now();
        let started = self.retire(self.frames_left_running(compiler))?.unwrap_or(called);
        if self.timeline.distrusts_shader_clock() {
            compiler.time_passes_with_timestamps();
        }

        let frame = compiler.next_frame(Output {
            window: target.swapchain_image.map(|image| image.shape().format),
            atlas: target.overlay.as_ref().map(|overlay| Pixels(overlay.atlas.clone())),
            hash_state: target.hash_state,
            read_back: target.read_back,
        })?;
        let (number, settings) = (compiler.frames(), compiler.settings());
        let fresh = frame.resources.fresh_passes(number, playback.is_at_start());
        let input = FrameInput {
            number,
            constants: playback.advance(number, settings),
            fresh: &fresh,
            timestamps: timestamps(settings.timing, compiler.pass_clock()),
            swapchain_image: target.swapchain_image,
            overlay: target.overlay,
            delimit: target.delimit,
        };
        self.executor.run(&frame.program, input)?;
        let checked = self.detectors.check(&frame, settings.transfer, number);

        let started = started.checked_sub(target.panel_time).unwrap_or(started);
        let cpu = Span { start: self.timeline.ms(started), end: self.timeline.ms(Instant::now()) };
        self.in_flight.push_back(InFlight { number, cpu, prepares_memory: frame.resources.prepares_memory });
        checked?;
        // Validation reports false hazards if the host waits for a serialized frame once a later one is in flight.
        if settings.serialize { self.finish() } else { Ok(()) }
    }

    /// Runs frames that nobody looks at, and waits for them.
    pub fn run_offscreen(
        &mut self,
        compiler: &mut FrameCompiler,
        playback: &mut Playback,
        frames: usize,
    ) -> Result<()> {
        let turns = compiler.context().turns.clone();
        // The window must not wait for a compiler.
        let _turn = turns.as_deref().map(|turns| compiler.compile_ahead().and_then(|()| turns.take())).transpose()?;
        (0..frames).try_for_each(|_| self.frame(compiler, playback, Target::default()))?;
        self.finish()
    }

    /// Waits for every frame in flight, and takes its results.
    pub fn finish(&mut self) -> Result<()> {
        self.retire(0).map(drop)
    }

    /// The contents of a host buffer, once all frames are complete.
    pub fn read(&self, memory: &Memory) -> Result<Vec<u8>> {
        self.executor.read(memory)
    }

    pub fn detectors(&self) -> &Detectors {
        &self.detectors
    }

    pub fn detectors_mut(&mut self) -> &mut Detectors {
        &mut self.detectors
    }

    pub fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    /// The simulation's hash, from the last completed frame that was asked for it.
    pub fn state_hash(&self) -> Option<u64> {
        self.state_hash
    }

    /// Tells the detectors that frame `number` is the first with other dependencies broken than before.
    pub fn note_change_of_edits(&mut self, number: u64) {
        self.detectors.restart_current_counts(number);
    }

    /// Leaves out of the timeline the frames that can overlap with frame `number`, or follow them directly.
    pub fn leave_untimed(&mut self, number: u64) {
        self.first_timed = number + u64::from(MAX_FRAMES_IN_FLIGHT) + 1;
    }

    /// Hands over all that has been observed since the last call.
    pub fn take_observations(&mut self) -> Observations {
        let (tags, hazards) = self.detectors.take_totals();
        Observations { frames: self.timeline.take_frames(), tags, hazards }
    }

    /// How many earlier frames may still be running when the next is submitted.
    fn frames_left_running(&self, compiler: &FrameCompiler) -> u32 {
        // A fault must not let a reader race with the poisoning of its memory, which then might hold anything.
        let would_race = !compiler.edits().is_empty() && self.in_flight.iter().any(|frame| frame.prepares_memory);
        // Validation does not infer from one idle queue that what it waited for is done, so serializing starts at rest.
        if would_race || compiler.settings().serialize { 0 } else { compiler.settings().frames_in_flight - 1 }
    }

    /// Waits until only `leaving` frames are in flight. Returns when the last wait ended, if there was one.
    fn retire(&mut self, leaving: u32) -> Result<Option<Instant>> {
        let mut waited_until = None;
        while let Some(frame) = self.executor.retire(leaving)? {
            let InFlight { number, cpu, .. } = self.in_flight.pop_front().expect("each submitted frame is listed");
            self.detectors.count_tags(&frame, number);
            self.timeline.add(&frame, number, cpu, number >= self.first_timed);
            self.state_hash = state_hash(&frame).or(self.state_hash);
            waited_until = Some(frame.seen_at);
        }
        Ok(waited_until)
    }
}

fn timestamps(timing: Timing, pass_clock: PassClock) -> Timestamps {
    match (timing, pass_clock) {
        (Timing::Off, _) => Timestamps::None,
        (Timing::Passes, PassClock::Timestamps) => Timestamps::SubmitsAndPasses,
        (Timing::Passes, PassClock::ShaderClock) => Timestamps::SubmitsAndCopies,
        (Timing::Frame, _) => Timestamps::Submits,
    }
}

/// Each chunk of particles is hashed by a pass of its own, and the halves of their hashes add up.
fn state_hash(frame: &Completed) -> Option<u64> {
    let half = |half: usize| frame.readings.iter().map(|pass| pass.counters.hash[half]).fold(0, u32::wrapping_add);
    let hash = u64::from(half(0)) << 32 | u64::from(half(1));
    (hash != 0).then_some(hash)
}
