//! Submits a frame, and takes the results of those that are complete.

use super::Engine;
use super::prepared::Prepared;
use crate::error::Result;
use crate::gpu::executor::{Completed, FrameInput, Timestamps};
use crate::gpu::overlay::Overlay;
use crate::gpu::swapchain::SwapchainImage;
use crate::gpu::work::Constants;
use crate::measure::span::Span;
use crate::measure::tags::tag_of;
use crate::scene::Output;
use crate::scene::frame::Pixels;
use crate::settings::{Scene, Settings, Timing};
use std::time::{Duration, Instant};

/// Where one frame goes. The default is an image that nobody looks at.
#[derive(Default)]
pub struct Target<'a> {
    pub swapchain_image: Option<&'a SwapchainImage>,
    pub overlay: Option<&'a mut Overlay>,
    /// What laying out the panel took, to be counted with the frame's CPU time.
    pub panel_time: Duration,
    pub hash_state: bool,
    /// A resource for [`Engine::read_back`].
    pub read_back: Option<&'static str>,
    /// Mark the frame's ends for capture tools.
    pub delimit: bool,
}

pub(super) struct InFlight {
    number: u64,
    cpu: Span,
}

impl Engine {
    pub fn frame(&mut self, mut target: Target) -> Result<()> {
        let called = Instant::now();
        let started = self.retire(self.frames_left_running())?.unwrap_or(called);

        let output = Output {
            window: target.swapchain_image.map(|image| image.shape().format),
            atlas: target.overlay.as_ref().map(|overlay| Pixels(overlay.atlas.clone())),
            hash_state: target.hash_state,
            read_back: target.read_back,
        };
        self.next_is_current &= output == self.output;
        self.output = output;
        let Prepared { stage, planned, program, .. } = self.take_next()?;
        self.frames += 1;
        if !self.paused && !self.reset_due {
            self.step = self.step.wrapping_add(1);
        }
        let input = FrameInput {
            number: self.frames,
            constants: self.constants(),
            fresh: &stage.fresh_passes(self.frames, std::mem::take(&mut self.reset_due)),
            timestamps: self.timestamps(),
            swapchain_image: target.swapchain_image,
            overlay: target.overlay.take(),
            delimit: target.delimit,
        };
        self.executor.run(&program, input)?;
        self.last_frame_tagged = self.settings.tags;
        let judged = self.witnesses.judge(&planned.described, self.settings.transfer, self.frames);
        if stage.is_fragile {
            self.fragile_until = self.frames;
        }
        self.next = Some(Prepared { stage, planned, program, is_new: false });

        let started = started.checked_sub(target.panel_time).unwrap_or(started);
        let cpu = Span { start: self.timeline.ms(started), end: self.timeline.ms(Instant::now()) };
        self.in_flight.push_back(InFlight { number: self.frames, cpu });
        judged?;
        // Validation reports false hazards if the host waits for a serialized frame once a later one is in flight.
        if self.settings.serialize { self.finish() } else { Ok(()) }
    }

    /// Runs frames that nobody looks at, and waits for them.
    pub fn run_offscreen(&mut self, frames: usize) -> Result<()> {
        (0..frames).try_for_each(|_| self.frame(Target::default()))?;
        self.finish()
    }

    /// Waits for every frame in flight, and takes its results.
    pub fn finish(&mut self) -> Result<()> {
        self.retire(0).map(drop)
    }

    /// How many earlier frames may still be running when the next is submitted.
    fn frames_left_running(&self) -> u32 {
        // A fault must not let a reader race with the poisoning of its memory, which then might hold anything.
        let is_preparing = self.in_flight.front().is_some_and(|oldest| oldest.number <= self.fragile_until);
        let sheltering = is_preparing && !self.edits.is_empty();
        // Validation does not infer from one idle queue that what it waited for is done, so serializing starts at rest.
        if sheltering || self.settings.serialize { 0 } else { self.settings.frames_in_flight - 1 }
    }

    /// Returns when the last wait ended, if there was one.
    fn retire(&mut self, leaving: u32) -> Result<Option<Instant>> {
        let mut waited_until = None;
        while let Some(frame) = self.executor.retire(leaving)? {
            let InFlight { number, cpu } = self.in_flight.pop_front().expect("each submitted frame is listed");
            self.witnesses.hear(&frame, number);
            let used_shader_clock = self.uses_shader_clock();
            self.timeline.add(&frame, number, cpu);
            // A clock that has just proved wrong is taken out of the shaders.
            self.next_is_current &= self.uses_shader_clock() == used_shader_clock;
            self.state_hash = state_hash(&frame).or(self.state_hash);
            waited_until = Some(frame.seen_at);
        }
        Ok(waited_until)
    }

    fn timestamps(&self) -> Timestamps {
        match self.settings.timing {
            Timing::Off => Timestamps::None,
            Timing::Passes if !self.uses_shader_clock() => Timestamps::SubmitsAndPasses,
            Timing::Frame | Timing::Passes => Timestamps::Submits,
        }
    }

    fn constants(&self) -> Constants {
        let Settings { size, seed, scene, .. } = self.settings;
        let flags = [(self.last_frame_tagged, Constants::LAST_FRAME_TAGGED), (self.paused, Constants::PAUSED)];
        let mut view = self.view;
        view.upright = scene == Scene::Deferred;
        Constants {
            view: view.rows(size[0] as f32 / size[1] as f32).map(Into::into),
            attractor: view.attractor().into(),
            scene_size: size,
            tag: tag_of(self.frames),
            step: self.step,
            flags: flags.into_iter().map(|(set, bit)| if set { bit } else { 0 }).sum(),
            seed,
            ..Constants::default()
        }
    }
}

/// Each chunk of particles is hashed by a pass of its own, and the halves of their hashes add up.
fn state_hash(frame: &Completed) -> Option<u64> {
    let half = |half: usize| frame.readings.iter().map(|pass| pass.counters.hash[half]).fold(0, u32::wrapping_add);
    let hash = u64::from(half(0)) << 32 | u64::from(half(1));
    (hash != 0).then_some(hash)
}
