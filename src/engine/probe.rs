//! Runs frames only to learn how long they take, before an engine accepts its settings.

use super::compiler::FrameCompiler;
use super::context::DeviceContext;
use super::playback::Playback;
use super::runner::Runner;
use crate::error::Result;
use crate::measure::timeline::Timeline;
use crate::settings::Settings;

/// A compiler and a runner that take their settings as given, and time passes with timestamps.
pub struct Probe {
    // First, so that the GPU is idle before anything else is dropped.
    runner: Runner,
    compiler: FrameCompiler,
    playback: Playback,
}

impl Probe {
    /// `settings` must be in effect on the device, and known to be safe.
    pub fn new(context: &DeviceContext, settings: Settings) -> Result<Self> {
        let mut compiler = FrameCompiler::new(context.clone(), settings);
        compiler.time_passes_with_timestamps();
        Ok(Self { runner: Runner::new(context.device())?, compiler, playback: Playback::default() })
    }

    pub fn set_settings(&mut self, settings: Settings) -> Result<()> {
        self.compiler.set_settings(settings)
    }

    /// Takes the scene back to its first step.
    pub fn rewind(&mut self) {
        self.playback.rewind();
    }

    /// Runs frames and waits for them. They are the last on the timeline.
    pub fn run(&mut self, frames: usize) -> Result<&Timeline> {
        self.runner.run_offscreen(&mut self.compiler, &mut self.playback, frames)?;
        Ok(self.runner.timeline())
    }
}
