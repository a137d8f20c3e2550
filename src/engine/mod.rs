//! Settings in, one frame out. The window and headless runs are this same engine with another target.
//!
//! A [`DeviceContext`] has the device and its pipelines, a `FrameCompiler` makes frames of settings, and a `Runner`
//! submits them and takes their results. [`Engine`] joins them, and lets in only settings that have been calibrated.

pub mod breaking;
mod calibrate;
mod compiler;
mod context;
pub mod detectors;
pub mod exercise;
mod hazard_list;
pub mod isolated;
mod limits;
pub mod planning;
mod playback;
pub mod prewarm;
mod probe;
#[cfg(test)]
mod reference;
mod resources;
mod runner;
#[cfg(test)]
mod shader_tests;
pub mod summary;
#[cfg(test)]
pub mod tests;
mod turns;

pub use context::DeviceContext;
pub use limits::scaled;
pub use runner::{Observations, Target};
pub use turns::Turns;

use crate::error::{Error, Result};
use crate::gpu::device::Device;
use crate::measure::timeline::{FrameTiming, Timeline};
use crate::scene::READ_BACK;
use crate::settings::Settings;
use crate::sync::edit::Edit;
use crate::sync::plan::{Plan, ResourceLabel};
use compiler::{FrameCompiler, PassClock};
use detectors::Detectors;
use planning::Planned;
use playback::Playback;
use runner::Runner;
use std::sync::Arc;

/// One running scene, whose settings and edits can change between any two frames.
pub struct Engine {
    // First, so that the GPU is idle before anything else is dropped.
    runner: Runner,
    compiler: FrameCompiler,
    playback: Playback,
    notes: Vec<String>,
}

impl Engine {
    /// Nothing is allocated until the first frame or [`Self::apply`].
    pub fn new(context: &DeviceContext, settings: &Settings) -> Result<Self> {
        Self::beside(None, context, settings)
    }

    /// Another engine on the same device, for measuring without disturbing this one.
    pub fn sibling(&self, settings: &Settings) -> Result<Self> {
        self.sibling_maker(self.context().clone(), settings.clone())()
    }

    /// Makes a sibling on another thread, to which an engine cannot be sent. `context` has to be of this one's device.
    pub fn sibling_maker(&self, context: DeviceContext, settings: Settings) -> impl FnOnce() -> Result<Self> + use<> {
        let (running, view) = (self.settings().clone(), self.playback.view);
        move || {
            let mut sibling = Self::beside(Some(&running), &context, &settings)?;
            sibling.playback.view = view;
            Ok(sibling)
        }
    }

    /// Keeps the frames in flight and the next few out of the timeline, since other work on the GPU changes their times.
    pub fn leave_untimed(&mut self) {
        self.runner.leave_untimed(self.frames());
    }

    /// Finishes this engine's frames, and lets `work` run those of siblings. All share validation's log, but what it
    /// says meanwhile is not held against this engine's current frames.
    pub fn stand_aside<T>(&mut self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        self.finish()?;
        let logged = self.detectors().logged_validation_errors();
        let outcome = work(self);
        self.runner.detectors_mut().disown_validation_errors_since(logged);
        outcome
    }

    fn beside(running: Option<&Settings>, context: &DeviceContext, settings: &Settings) -> Result<Self> {
        let (settings, notes) = calibrate::resolve(context, settings, running)?;
        let compiler = FrameCompiler::new(context.clone(), settings);
        Ok(Self { runner: Runner::new(context.device())?, compiler, playback: Playback::default(), notes })
    }

    /// Switches to `settings` from the next frame on. If that fails, the old ones stay in effect.
    pub fn apply(&mut self, settings: &Settings) -> Result<()> {
        let old = self.settings();
        let (new, notes) = calibrate::resolve(self.context(), settings, Some(old))?;
        let is_another_simulation = (old.particles, old.seed) != (new.particles, new.seed);
        let moves_edits = *old != new && !self.edits().is_empty();
        self.compiler.set_settings(new)?;
        self.notes = notes;
        if is_another_simulation {
            self.playback.rewind();
        }
        if moves_edits {
            self.runner.note_change_of_edits(self.frames() + 1);
        }
        Ok(())
    }

    /// Breaks or widens these dependencies from the next frame on, and no others.
    pub fn set_edits(&mut self, edits: Vec<Edit>) {
        if edits != self.edits() {
            self.compiler.set_edits(edits);
            self.runner.note_change_of_edits(self.frames() + 1);
        }
    }

    /// Compiles the shaders again. If one fails, the old ones keep running.
    pub fn reload_shaders(&mut self) -> Result<()> {
        self.compiler.reload_shaders()
    }

    /// Submits the next frame. Its results come in with a later one, or with [`Self::finish`].
    pub fn frame(&mut self, target: Target) -> Result<()> {
        self.runner.frame(&mut self.compiler, &mut self.playback, target)
    }

    /// Runs frames that nobody looks at, and waits for them.
    pub fn run_offscreen(&mut self, frames: usize) -> Result<()> {
        self.runner.run_offscreen(&mut self.compiler, &mut self.playback, frames)
    }

    /// Runs frames from the scene's first step, and hands over all that has been observed, which the engine forgets.
    pub fn observe_from_start(&mut self, frames: usize) -> Result<Observations> {
        self.playback.rewind();
        self.run_offscreen(frames)?;
        self.observe()
    }

    /// Waits for every frame in flight, and hands over all that has been observed, which the engine forgets.
    pub fn observe(&mut self) -> Result<Observations> {
        self.finish()?;
        Ok(self.runner.take_observations())
    }

    /// Switches to `settings` and submits frames from the scene's first step, with no wait for the last of them unless
    /// a window needs the GPU back. Hands over the times of all frames that have completed meanwhile.
    pub fn run_on(&mut self, settings: &Settings, frames: usize) -> Result<Vec<FrameTiming>> {
        self.apply(settings)?;
        self.compiler.plan_ahead(frames)?;
        self.playback.rewind();
        match self.context().turns {
            Some(_) => self.run_offscreen(frames)?,
            None => (0..frames).try_for_each(|_| self.frame(Target::default()))?,
        }
        Ok(self.runner.take_observations().frames)
    }

    /// Spares the host the checker's work, for good: it could not follow frames after some that it had missed.
    pub fn stop_checking(&mut self) {
        self.runner.detectors_mut().is_checking = false;
    }

    /// Waits for every frame in flight, and takes its results.
    pub fn finish(&mut self) -> Result<()> {
        self.runner.finish()
    }

    /// What the last frame was asked to read back.
    pub fn read_back(&self) -> Result<Vec<u8>> {
        let copy = self.compiler.last().and_then(|last| last.resources.memory_of(&ResourceLabel::from(READ_BACK).key));
        self.runner.read(copy.ok_or_else(|| Error::Input("this scene has nothing of that name to read back".into()))?)
    }

    pub fn context(&self) -> &DeviceContext {
        self.compiler.context()
    }

    pub fn device(&self) -> &Arc<Device> {
        self.context().device()
    }

    /// The settings in effect, with calibrated values as their numbers.
    pub fn settings(&self) -> &Settings {
        self.compiler.settings()
    }

    /// Remarks on settings that this device runs differently than they were asked for.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub fn edits(&self) -> &[Edit] {
        self.compiler.edits()
    }

    /// How many frames have been submitted, which is also the last one's number.
    pub fn frames(&self) -> u64 {
        self.compiler.frames()
    }

    /// The plan of the frame that was submitted last.
    pub fn planned(&self) -> Option<&Planned> {
        self.compiler.last().map(|last| &last.planned)
    }

    /// The plan that the settings and edits settle into.
    pub fn steady_plan(&self) -> Option<&Arc<Plan>> {
        self.compiler.steady_plan()
    }

    /// Whether the last frame gave new memory its contents, and so ran without the edits.
    pub fn has_prepared_memory(&self) -> bool {
        self.compiler.last().is_some_and(|last| last.resources.prepares_memory)
    }

    /// The memory of the last frame's resources, in all their copies.
    pub fn scene_bytes(&self) -> u64 {
        let memory = self.compiler.last().into_iter().flat_map(|last| last.resources.memory.iter().flatten());
        memory.map(|memory| memory.bytes()).sum()
    }

    /// Whether `timing=passes` reads the shader clock, and not timestamps, which can keep passes from overlapping.
    pub fn uses_shader_clock(&self) -> bool {
        self.compiler.pass_clock() == PassClock::ShaderClock
    }

    pub fn playback(&self) -> &Playback {
        &self.playback
    }

    pub fn playback_mut(&mut self) -> &mut Playback {
        &mut self.playback
    }

    pub fn detectors(&self) -> &Detectors {
        self.runner.detectors()
    }

    pub fn timeline(&self) -> &Timeline {
        self.runner.timeline()
    }
}
