//! What `synclab run` does around each frame, with or without a window.

use super::options::{Json, break_with};
use super::run_options::RunOptions;
use super::script::{Cue, Script};
use super::switch::Switch;
use super::terminal::{self, Outcome};
use crate::engine::witnesses::Conclusion;
use crate::engine::{Engine, Target};
use crate::error::{Error, Result};
use crate::gpu::capture::Capturer;
use crate::gpu::info::DeviceKind;
use crate::gpu::pipelines::Pipelines;
use crate::gpu::shaders::ShaderWatch;
use crate::interrupt;
use crate::measure::trace;
use crate::settings::Settings;
use crate::sync::file;
use crate::ui::Requests;
use std::sync::Arc;

pub struct Session {
    pub engine: Engine,
    /// What the panel asks of the session, and is told by it.
    pub requests: Requests,
    script: Script,
    json: Json,
    capturer: Option<Capturer>,
    capture_frame: Option<u64>,
    shaders: ShaderWatch,
    plans: Vec<serde_json::Value>,
    notes: Vec<String>,
}

impl Session {
    /// `window_size` stands over the settings' own.
    pub fn start(
        options: &RunOptions,
        script: Script,
        pipelines: Arc<Pipelines>,
        window_size: Option<[u32; 2]>,
    ) -> Result<Self> {
        let device = pipelines.device.abilities();
        let mut defaults = Settings::for_device(device);
        // A measured amount of work would differ from run to run, and a CPU takes many seconds to measure.
        if script.last_frame.is_none() && device.kind != DeviceKind::Software {
            defaults.sim_work = None;
        }
        let breakages = &options.breakages.breakages;
        let chosen = script.config.over(defaults.clone());
        let (mut settings, edits) = break_with(breakages, defaults, |base| script.config.over(base), device)?;
        let needed = Some(settings.changes_from(&chosen)).filter(|changes| !changes.is_empty());
        let notes = needed.iter().map(|changes| format!("--break also set {}", changes.join(" "))).collect();
        settings.size = window_size.unwrap_or(settings.size);
        let capturer = Capturer::attached();
        if options.capture.is_some() && capturer.is_none() {
            return Err(Error::Input("--capture needs RenderDoc: start the lab with `renderdoccmd capture`".into()));
        }
        let mut engine = Engine::new(&pipelines, &settings)?;
        engine.set_edits(edits);
        prewarm(&engine, settings, &script.cues)?;
        interrupt::catch();
        Ok(Self {
            engine,
            requests: Requests::new(script.config.clone(), capturer.is_some()),
            script,
            json: options.json,
            capturer,
            capture_frame: options.capture,
            shaders: ShaderWatch::new(options.shaders()),
            plans: Vec::new(),
            notes,
        })
    }

    pub fn is_over(&self) -> bool {
        interrupt::requested() || self.script.last_frame.is_some_and(|last| self.engine.frames() >= last)
    }

    pub fn next_frame_is_last(&self) -> bool {
        self.script.last_frame == Some(self.engine.frames() + 1)
    }

    /// Makes the switches that are due, and reloads shaders that have been edited.
    pub fn before_frame(&mut self) -> Result<()> {
        let due = self.script.cues.partition_point(|cue| cue.frame <= self.engine.frames() + 1);
        if due > 0 {
            let (mut settings, mut edits) = (self.engine.settings().clone(), self.engine.edits().to_vec());
            for switch in self.script.cues.drain(..due).flat_map(|cue| cue.switches) {
                match switch {
                    Switch::Set(assignment) => settings.assign(&assignment)?,
                    Switch::Break(breakage) => {
                        let device = self.engine.device.abilities();
                        (settings, edits) = break_with(breakage.as_slice(), settings, |same| same, device)?;
                    }
                }
            }
            if self.try_settings(&settings)? {
                self.engine.set_edits(edits);
            }
        }
        if self.shaders.changed() {
            self.requests.shader_error = self.engine.reload_shaders().err().map(|error| error.to_string());
            self.requests.shader_error.iter().for_each(terminal::warn);
        }
        Ok(())
    }

    /// A change that does not fit is refused, and the old scene keeps running. Returns whether it was made.
    pub fn try_settings(&mut self, settings: &Settings) -> Result<bool> {
        match self.engine.apply(settings) {
            Ok(()) => Ok(true),
            Err(fatal @ Error::Machine(_)) => Err(self.explain(fatal)),
            Err(refusal) => {
                let changes = settings.changes_from(self.engine.settings()).join(" ");
                let refusal = format!("refused {changes} at frame {}: {refusal}", self.engine.frames() + 1);
                terminal::warn(&refusal);
                self.requests.message = Some(refusal.clone());
                self.notes.push(refusal);
                Ok(false)
            }
        }
    }

    pub fn frame(&mut self, target: Target) -> Result<()> {
        let target = Target { hash_state: target.hash_state || self.next_frame_is_last(), ..target };
        let captures =
            std::mem::take(&mut self.requests.capture) || self.capture_frame == Some(self.engine.frames() + 1);
        let engine = &mut self.engine;
        match self.capturer.as_mut().filter(|_| captures) {
            Some(capturer) => capturer.capture(|| engine.frame(target)),
            None => engine.frame(target),
        }
        .map_err(|failure| self.explain(failure))?;
        if let (Some(_), Some(planned)) = (&self.script.plans, &self.engine.planned) {
            self.plans.push(file::to_json(&planned.submitted));
        }
        Ok(())
    }

    /// After a lost device, what was running is the first thing that anyone will ask.
    pub fn explain(&self, failure: Error) -> Error {
        let Error::Machine(cause) = failure else { return failure };
        let (frames, command) = (self.engine.frames(), self.requests.command_line(&self.engine));
        Error::Machine(format!("{cause}, in frame {frames} of: {command}"))
    }

    /// A run that was cut short needs one more frame, with the scene paused, to hash its state and fill `last`.
    pub fn wind_up(&mut self, last: Target) -> Result<()> {
        if self.script.last_frame != Some(self.engine.frames()) {
            self.engine.paused = true;
            self.frame(Target { hash_state: true, ..last })?;
        }
        self.engine.finish().map_err(|failure| self.explain(failure))
    }

    /// Every other holder of the device should be gone by now, so that validation can speak of leaks.
    pub fn report(mut self) -> Result<Outcome> {
        if let Some(file) = &self.script.trace {
            let trace = trace::to_json(self.engine.timeline.frames.make_contiguous(), &self.engine.device.info().name);
            file.replace(trace.to_string().as_bytes())?;
        }
        if let Some(file) = &self.script.plans {
            file.replace(serde_json::Value::Array(self.plans).to_string().as_bytes())?;
        }
        let mut summary = self.engine.into_summary();
        summary.notes.extend(self.notes);
        self.json.print(&summary, &summary)?;
        Ok(Outcome::clean_if(summary.conclusion == Conclusion::Correct))
    }
}

/// Makes the pipelines for the start and for each frame's switches, so that no frame waits for a compiler.
fn prewarm(engine: &Engine, mut settings: Settings, cues: &[Cue]) -> Result<()> {
    engine.prewarm(&settings);
    for together in cues.chunk_by(|cue, next| cue.frame == next.frame) {
        together.iter().flat_map(Cue::assignments).try_for_each(|assignment| settings.assign(assignment))?;
        engine.prewarm(&settings);
    }
    Ok(())
}
