//! What `synclab run` does around each frame, with or without a window.

use super::options::Json;
use super::run_options::RunOptions;
use super::script::{Cue, Script};
use super::terminal::{self, Outcome};
use crate::engine::breaking::configure;
use crate::engine::detectors::Conclusion;
use crate::engine::prewarm::prewarm;
use crate::engine::summary::Summary;
use crate::engine::{DeviceContext, Engine, Target};
use crate::error::{Error, Result};
use crate::gpu::capture::Capturer;
use crate::gpu::info::{Capabilities, DeviceKind};
use crate::gpu::shaders::ShaderWatch;
use crate::interrupt;
use crate::panel_host::Requests;
use crate::scene::breakage::Breakage;
use crate::settings::Settings;
use crate::settings::displaced::Displaced;
use crate::spelling::one_line;
use crate::sync::edit::Edit;
use crate::ui;

/// A run in progress: its engine, and all that the command line asks to be done around the frames.
pub struct Session {
    pub engine: Engine,
    /// What the panel asks of the session, and is told by it.
    pub requests: Requests,
    script: Script,
    json: Json,
    capturer: Option<Capturer>,
    capture_frame: Option<u64>,
    shaders: ShaderWatch,
    notes: Vec<String>,
    /// The edits of the last frame, and whether any frame has run with them.
    edits: Vec<Edit>,
    edits_have_run: bool,
}

impl Session {
    /// `window_size` stands over the settings' own.
    pub fn start(
        options: &RunOptions,
        script: Script,
        context: DeviceContext,
        window_size: Option<[u32; 2]>,
    ) -> Result<Self> {
        let device = context.device().capabilities();
        let mut defaults = Settings::for_device(device);
        // A measured amount of work would differ from run to run, and a CPU takes many seconds to measure.
        if script.last_frame.is_none() && device.kind != DeviceKind::Software {
            defaults.sim_work = None;
        }
        let chosen = script.config.over(defaults.clone());
        let (mut settings, edits) = configure(&script.config, &script.breakages, defaults, device)?;
        let needed = Some(settings.changes_from(&chosen)).filter(|changes| !changes.is_empty());
        let notes = needed.iter().map(|changes| format!("--break also set {}", changes.join(" "))).collect();
        let mut displaced = Displaced::default();
        displaced.note(&chosen.in_effect(device).0, &settings.in_effect(device).0);
        settings.size = window_size.unwrap_or(settings.size);
        let capturer = Capturer::attached();
        if options.capture.is_some() && capturer.is_none() {
            return Err(Error::Input("--capture needs RenderDoc: start the lab with `renderdoccmd capture`".into()));
        }
        let later_settings = rehearse(&script.cues, &settings, device)?;
        interrupt::catch();
        let command = || ui::command_line(&script.config, &settings, &edits, device);
        let mut engine = Engine::new(&context, &settings)
            .map_err(|failure| located(failure, "before the first frame", &command()))?;
        engine.set_edits(edits);
        // So that no frame waits for a compiler.
        for settings in [&settings].into_iter().chain(&later_settings) {
            interrupt::check()?;
            prewarm(&engine, settings);
        }
        let mut requests = Requests::new(script.config.clone(), displaced, capturer.is_some());
        requests.is_scripted = script.last_frame.is_some() || !script.cues.is_empty();
        Ok(Self {
            engine,
            requests,
            script,
            json: options.json,
            capturer,
            capture_frame: options.capture,
            shaders: ShaderWatch::new(options.shaders()),
            notes,
            edits: Vec::new(),
            edits_have_run: false,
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
            let device = self.engine.device().capabilities();
            let apply = |cue: Cue| cue.apply(&mut settings, &mut edits, &mut self.requests.displaced, device);
            let made = self.script.cues.drain(..due).try_for_each(apply);
            made.map_err(|failure| self.abort(failure))?;
            let needed = settings.changes_from(&self.requests.displaced.put_back(&settings));
            if !needed.is_empty() && edits != self.engine.edits() && !edits.is_empty() {
                self.notes.push(format!(
                    "the fault at frame {} also set {}",
                    self.engine.frames() + 1,
                    needed.join(" ")
                ));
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
            Err(fatal @ Error::Machine(_)) => Err(self.abort(fatal)),
            // The run is about to end, with the old settings.
            Err(Error::Interrupted) => Ok(false),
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
        .map_err(|failure| self.abort(failure))?;
        if let Some(planned) = self.engine.planned() {
            self.script.files.add_plan(&planned.submitted);
        }
        if self.edits != self.engine.edits() {
            self.note_edits_that_never_ran();
            (self.edits, self.edits_have_run) = (self.engine.edits().to_vec(), false);
        }
        self.edits_have_run |= !self.engine.has_prepared_memory();
        Ok(())
    }

    fn note_edits_that_never_ran(&mut self) {
        let why = "a frame that gets new memory runs without edits, so allow one more";
        let unmade = self.edits.iter().filter(|_| !self.edits_have_run);
        self.notes.extend(unmade.map(|edit| format!("{} never ran: {why}", Breakage::of(edit))));
    }

    /// Ends the run for a failure: saves and prints what there is so far, and adds to the failure what was running.
    pub fn abort(&mut self, failure: Error) -> Error {
        self.script.files.save(&self.engine).unwrap_or_else(terminal::warn);
        let command = self.requests.command_line(&self.engine);
        let failure = located(failure, &format!("in frame {}", self.engine.frames()), &command);
        let mut summary = Summary::failed(&self.engine, failure.to_string());
        summary.notes.append(&mut self.notes);
        self.json.print(&summary, &summary).unwrap_or_else(terminal::warn);
        failure
    }

    /// A run that was cut short needs one more frame, with the scene paused, to hash its state and fill `last`.
    pub fn wind_up(&mut self, last: Target) -> Result<()> {
        if self.script.last_frame != Some(self.engine.frames()) {
            self.engine.playback_mut().paused = true;
            self.frame(Target { hash_state: true, ..last })?;
        }
        let finished = self.engine.finish().and_then(|()| self.engine.device().let_profilers_catch_up());
        finished.map_err(|failure| self.abort(failure))
    }

    /// Gives up the device, and returns the script with which another session goes on from here.
    pub fn hand_over(mut self) -> Result<Script> {
        self.engine.finish().map_err(|failure| self.abort(failure))?;
        let config = self.requests.running_config(&self.engine)?;
        Ok(Script { config, breakages: vec![Breakage::Nothing], ..self.script })
    }

    /// Saves the file that `encode` makes of the pixels that were read back.
    pub fn save_screenshot(&mut self, encode: fn([u32; 2], &[u8]) -> Vec<u8>) -> Result<()> {
        let pixels = self.engine.read_back().map_err(|failure| self.abort(failure))?;
        self.script.files.save_screenshot(&encode(self.engine.settings().size, &pixels));
        Ok(())
    }

    /// Every other holder of the device should be gone by now, so that validation can speak of leaks.
    pub fn report(mut self) -> Result<Outcome> {
        self.note_edits_that_never_ran();
        let saved = self.script.files.save(&self.engine);
        let mut summary = Summary::closing(self.engine);
        summary.notes.extend(self.notes);
        terminal::last_failure([saved, self.json.print(&summary, &summary)])?;
        Ok(Outcome::clean_if(summary.conclusion == Some(Conclusion::Correct)))
    }
}

/// Adds to a failure of the machine when it came, and in which command.
fn located(failure: Error, moment: &str, command: &str) -> Error {
    let Error::Machine(cause) = failure else { return failure };
    Error::Machine(format!("{}, {moment} of: {}", cause.trim_end_matches('.'), one_line(command)))
}

/// The settings after each frame's switches. A fault that cannot apply is so refused before the first frame.
fn rehearse(cues: &[Cue], first: &Settings, device: &Capabilities) -> Result<Vec<Settings>> {
    let mut settings = first.clone();
    let after = |together: &[Cue]| {
        together
            .iter()
            .try_for_each(|cue| cue.apply(&mut settings, &mut Vec::new(), &mut Displaced::default(), device))?;
        Ok(settings.clone())
    };
    cues.chunk_by(|cue, next| cue.frame == next.frame).map(after).collect()
}
