//! What `synclab run` does around each frame, with or without a window.

use super::options::{BreakOptions, DeviceOptions, Json, SettingsOptions, break_with};
use super::terminal::{self, Outcome};
use crate::engine::witnesses::Conclusion;
use crate::engine::{Engine, Target};
use crate::error::{Error, Result};
use crate::files::OutputFile;
use crate::gpu::capture::Capturer;
use crate::gpu::info::DeviceKind;
use crate::gpu::pipelines::Pipelines;
use crate::gpu::shaders::{ShaderSource, ShaderWatch};
use crate::measure::trace;
use crate::scene::breakage::Breakage;
use crate::settings::Settings;
use crate::settings::config::Config;
use crate::sync::file;
use crate::ui::Requests;
use clap::Args;
use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

const HEADLESS_FRAMES: u64 = 300;

#[derive(Args)]
pub struct RunOptions {
    /// Render to an image, with no window or display
    #[arg(long)]
    headless: bool,
    /// Stop after this many frames, which are then the same work in every run [headless default: 300]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    frames: Option<u64>,
    #[command(flatten)]
    settings: SettingsOptions,
    /// Switch a setting before that frame, counted from 1; break=FAULT and break=none work too
    #[arg(long, value_name = "FRAME:KEY=VALUE")]
    at: Vec<String>,
    #[command(flatten)]
    breakages: BreakOptions,
    #[command(flatten)]
    pub device: DeviceOptions,
    /// Save the last frame; implies --headless
    #[arg(long, value_name = "FILE.png")]
    pub screenshot: Option<PathBuf>,
    /// Draw the panel in a headless run too
    #[arg(long)]
    pub panel: bool,
    /// Open the panel's inspector from the start
    #[arg(long)]
    pub inspector: bool,
    /// Save the timeline of the last 2,000 frames, for Perfetto
    #[arg(long, value_name = "FILE.json")]
    trace: Option<PathBuf>,
    /// Save the plan of every frame, as a JSON list
    #[arg(long, value_name = "FILE.json")]
    plans: Option<PathBuf>,
    /// Capture this frame; the lab must have been started from RenderDoc
    #[arg(long, value_name = "FRAME", value_parser = clap::value_parser!(u64).range(1..))]
    capture: Option<u64>,
    /// Take shaders from this folder where it has them, and reload them when they change
    #[arg(long, value_name = "FOLDER")]
    shader_dir: Option<PathBuf>,
    /// Keep debug information in the shaders, for capture tools
    #[arg(long)]
    shader_debug: bool,
    #[command(flatten)]
    json: Json,
}

impl RunOptions {
    pub fn needs_no_window(&self) -> bool {
        self.headless || self.screenshot.is_some()
    }

    pub fn shaders(&self) -> ShaderSource {
        ShaderSource { folder: self.shader_dir.clone(), debug_info: self.shader_debug }
    }
}

enum Switch {
    Set(String),
    Break(Option<Breakage>),
}

/// All of the options that can be checked before a device is opened.
pub struct Script {
    pub config: Config,
    pub last_frame: Option<u64>,
    switches: VecDeque<(u64, Switch)>,
    trace: Option<OutputFile>,
    plans: Option<OutputFile>,
}

impl Script {
    pub fn read(options: &RunOptions) -> Result<Self> {
        let config = options.settings.load()?;
        let last_frame = options.frames.or(options.needs_no_window().then_some(HEADLESS_FRAMES));
        let read_switch = |text: &String| {
            let refuse = |cause: &dyn std::fmt::Display| Error::Input(format!("--at {text}: {cause}"));
            let parts = text.split_once(':').and_then(|(frame, rest)| Some((frame.trim().parse::<u64>().ok()?, rest)));
            let (frame, assignment) = parts.ok_or_else(|| refuse(&"expected FRAME:KEY=VALUE"))?;
            let switch = match assignment.trim().strip_prefix("break=") {
                Some("none") => Ok(Switch::Break(None)),
                Some(fault) => fault.parse().map(|fault| Switch::Break(Some(fault))),
                None => config.clone().assign(assignment).map(|()| Switch::Set(assignment.into())),
            };
            Ok((frame, switch.map_err(|cause| refuse(&cause))?))
        };
        let mut switches = options.at.iter().map(read_switch).collect::<Result<Vec<_>>>()?;
        switches.sort_by_key(|(frame, _)| *frame);
        let latest = switches.last().map(|(frame, _)| *frame).max(options.capture);
        if let Some((latest, last)) = latest.zip(last_frame).filter(|(latest, last)| latest > last) {
            return Err(Error::Input(format!(
                "frame {latest} never comes: the run ends with frame {last}; see --frames"
            )));
        }
        if let Some(folder) = options.shader_dir.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(Error::Input(format!("--shader-dir {}: there is no such folder", folder.display())));
        }
        let prepare = |path: &Option<PathBuf>| path.as_deref().map(OutputFile::prepare).transpose();
        Ok(Self {
            config,
            last_frame,
            switches: switches.into(),
            trace: prepare(&options.trace)?,
            plans: prepare(&options.plans)?,
        })
    }
}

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
    refusals: Vec<String>,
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
        let (mut settings, edits) = break_with(breakages, defaults, |base| script.config.over(base), device)?;
        settings.size = window_size.unwrap_or(settings.size);
        let capturer = Capturer::attached();
        if options.capture.is_some() && capturer.is_none() {
            return Err(Error::Input("--capture needs RenderDoc: start the lab with `renderdoccmd capture`".into()));
        }
        let mut engine = Engine::new(&pipelines, &settings)?;
        engine.set_edits(edits);
        engine.prewarm(&settings);
        for batch in script.switches.as_slices().0.chunk_by(|(frame, _), (next, _)| frame == next) {
            for (_, switch) in batch {
                if let Switch::Set(assignment) = switch {
                    settings.assign(assignment)?;
                }
            }
            engine.prewarm(&settings);
        }
        terminal::catch_interrupts();
        Ok(Self {
            engine,
            requests: Requests::new(script.config.clone(), capturer.is_some()),
            script,
            json: options.json,
            capturer,
            capture_frame: options.capture,
            shaders: ShaderWatch::new(options.shaders()),
            plans: Vec::new(),
            refusals: Vec::new(),
        })
    }

    pub fn is_over(&self) -> bool {
        terminal::interrupted() || self.script.last_frame.is_some_and(|last| self.engine.frames() >= last)
    }

    pub fn next_frame_is_last(&self) -> bool {
        self.script.last_frame == Some(self.engine.frames() + 1)
    }

    /// Makes the switches that are due, and reloads shaders that have been edited.
    pub fn before_frame(&mut self) -> Result<()> {
        let next = self.engine.frames() + 1;
        if self.script.switches.front().is_some_and(|(frame, _)| *frame <= next) {
            let (mut settings, mut edits) = (self.engine.settings().clone(), self.engine.edits().to_vec());
            while let Some((_, switch)) = self.script.switches.pop_front_if(|(frame, _)| *frame <= next) {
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
                self.refusals.push(refusal);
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
        summary.notes.extend(self.refusals);
        self.json.print(&summary, &summary)?;
        Ok(Outcome::clean_if(summary.conclusion == Conclusion::Correct))
    }
}
