//! Makes the panel's snapshot from the engine, and carries out the actions that the panel returns.

use super::answering::Answering;
use super::editing::Editing;
use super::requests::Requests;
use crate::answers::{AnswerLog, Ask, SceneRequest};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::gpu::validation::ValidationReport;
use crate::settings::config::{Config, ConfigSaver};
use crate::settings::{Settings, Timing};
use crate::sync::edit::Edit;
use crate::ui::{self, Action, ControlPanel, Snapshot};
use std::path::Path;
use std::time::Duration;

const FIRST_CONFIG_PATH: &str = "synclab.toml";
/// While nobody touches the panel only its figures change, and nobody reads those faster than this.
const IDLE_REFRESH: Duration = Duration::from_millis(80);

/// The panel, with the state of everything that it sets going.
pub struct PanelHost {
    pub context: egui::Context,
    panel: ControlPanel,
    work: PanelWork,
    /// When the last layout goes stale, and the window's size and scale that it was for.
    fresh_until: f64,
    laid_out_for: (Option<egui::Rect>, Option<f32>),
}

/// What the panel's actions have started or measured.
#[derive(Default)]
struct PanelWork {
    answering: Answering,
    editing: Editing,
    /// The user's own scenes that have been left for another, the latest last.
    left: Vec<LeftScene>,
    /// A preset is running, which is only a detour: nothing leads back to it.
    is_in_preset: bool,
    /// The frame after which a single step ends.
    step_until: Option<u64>,
    /// Made at the first frame, whose settings it takes as the unchanged ones.
    saver: Option<ConfigSaver>,
    config_path: String,
    config_exists: bool,
}

/// A scene as it was left.
struct LeftScene {
    name: Option<String>,
    saver: ConfigSaver,
    settings: Settings,
    edits: Vec<Edit>,
}

impl PanelHost {
    pub fn new(shows_inspector: bool) -> Self {
        let (context, mut work) = (egui::Context::default(), PanelWork::default());
        ui::install_theme(&context);
        work.set_config_path(FIRST_CONFIG_PATH.into());
        Self { context, panel: ControlPanel::new(shows_inspector), work, fresh_until: 0.0, laid_out_for: (None, None) }
    }

    /// Lays the panel out for one frame, and does what the user asked for in it. With no result, the last layout stands.
    pub fn run(
        &mut self,
        input: egui::RawInput,
        engine: &mut Engine,
        requests: &mut Requests,
    ) -> Option<egui::FullOutput> {
        let (now, window) =
            (input.time.unwrap_or_default(), (input.screen_rect, input.viewport().native_pixels_per_point));
        if input.events.is_empty() && now < self.fresh_until && window == self.laid_out_for {
            self.work.advance(now, engine, requests);
            return None;
        }
        let output = self.context.clone().run_ui(input, |ui| self.show(ui, engine, requests));
        let asked = output.viewport_output.values().map(|viewport| viewport.repaint_delay);
        (self.fresh_until, self.laid_out_for) = (now + asked.fold(IDLE_REFRESH, Duration::min).as_secs_f64(), window);
        Some(output)
    }

    /// Ends all that the panel has set going on the GPU.
    pub fn into_answers(self) -> AnswerLog {
        self.work.answering.log
    }

    pub fn take_over(&mut self, answers: AnswerLog) {
        self.work.answering.log = answers;
    }

    #[cfg(test)]
    pub(super) fn answers(&self) -> &AnswerLog {
        &self.work.answering.log
    }

    pub(super) fn show(&mut self, ui: &mut egui::Ui, engine: &mut Engine, requests: &mut Requests) {
        self.work.advance(ui.input(|input| input.time), engine, requests);
        let validation = engine.detectors().current_validation();
        for action in self.panel.show(ui, &self.work.snapshot(engine, requests, &validation)) {
            ui.ctx().request_repaint();
            if let Err(failure) = self.work.apply(action, engine, requests) {
                requests.message = Some(failure.to_string());
            }
        }
    }
}

impl PanelWork {
    /// Carries on what earlier actions began, and forgets what no longer holds.
    fn advance(&mut self, seconds: f64, engine: &mut Engine, requests: &mut Requests) {
        self.saver.get_or_insert_with(|| ConfigSaver::new(requests.config.clone(), &own_settings(engine, requests)));
        if self.step_until.take_if(|last| engine.frames() >= *last).is_some() {
            engine.playback_mut().paused = true;
        }
        if let Some(request) = self.answering.advance(seconds, engine)
            && let Err(failure) = self.enter(&request, engine, requests)
        {
            self.answering.log.take_failure(&failure);
        }
        self.editing.follow(engine, requests);
    }

    fn snapshot<'a>(
        &'a self,
        engine: &'a Engine,
        requests: &'a Requests,
        validation: &'a ValidationReport,
    ) -> Snapshot<'a> {
        Snapshot {
            device: engine.device().info(),
            capabilities: engine.device().capabilities(),
            settings: engine.settings(),
            notes: engine.notes(),
            edits: engine.edits(),
            editing: self.editing.state(engine),
            steady_plan: engine.steady_plan(),
            view: engine.playback().view,
            paused: engine.playback().paused,
            hazards: engine.detectors().current_hazards(),
            hazards_without_maintenance9: engine.detectors().current_hazards_without_maintenance9(),
            validation,
            tags: engine.detectors().current_tags(),
            timeline: engine.timeline(),
            uses_shader_clock: engine.uses_shader_clock(),
            isolated: self.answering.isolated.as_ref().map(|(_, times)| times),
            answers: &self.answering.log,
            config: &requests.config,
            config_path: &self.config_path,
            config_exists: self.config_exists,
            can_capture: requests.can_capture,
            is_scripted: requests.is_scripted,
            message: requests.message.as_deref(),
            shader_error: requests.shader_error.as_deref(),
        }
    }

    fn apply(&mut self, action: Action, engine: &mut Engine, requests: &mut Requests) -> Result<()> {
        let saver = self.saver.as_mut().expect("`advance` comes first");
        self.answering.log.is_attended |= !matches!(action, Action::SetView(_));
        match action {
            Action::Set { key, value } => {
                next_settings(engine, requests).set(&key, &value).map_err(Error::Input)?;
                requests.displaced.forget(&key);
                requests.message = None;
                if key == "sim_work" {
                    saver.balances_queues = value == "auto";
                }
            }
            Action::Edit(action) => self.editing.apply(action, engine, requests),
            Action::SetView(view) => engine.playback_mut().view = view,
            Action::TogglePause => engine.playback_mut().paused ^= true,
            Action::Step => (engine.playback_mut().paused, self.step_until) = (false, Some(engine.frames() + 1)),
            Action::Reset => engine.playback_mut().rewind(),
            Action::Ask(ask) => {
                requests.message = None;
                if ask == Ask::TimeInIsolation {
                    next_settings(engine, requests).timing = Timing::Passes;
                }
                self.answering.ask(ask, engine)?;
            }
            Action::Export(only) => requests.message = Some(self.answering.export(only)?),
            Action::LeaveScene => self.leave_scene(engine, requests)?,
            Action::EmulateQueue(is_on) => requests.emulated_queue = Some(is_on),
            Action::Capture => requests.capture = true,
            Action::SetConfigPath(path) => self.set_config_path(path),
            Action::SaveConfig => {
                if let Some(obstacle) = self.editing.state(engine).obstacles.iter().flatten().next() {
                    let why = "a config with an edit that is not made would not open";
                    return Err(Error::Input(format!(
                        "Nothing was saved: {why}, and {obstacle}. Take that edit back, or the switch."
                    )));
                }
                let own;
                (own, saver.edits) = self.editing.to_save(engine, requests);
                saver.save(Path::new(&self.config_path), &own, engine.device().capabilities())?;
                (requests.config, self.config_exists) = (saver.config.clone(), true);
                requests.message = Some(format!("saved {}", self.config_path));
            }
            Action::DismissMessage => requests.message = None,
        }
        Ok(())
    }

    fn enter(&mut self, request: &SceneRequest, engine: &mut Engine, requests: &mut Requests) -> Result<()> {
        let own = own_settings(engine, requests);
        switch_scene(&request.config, &request.settings, &request.edits, engine, requests)?;
        requests.displaced = request.displaced.clone();
        let (name, edits) = (self.answering.log.scene.clone(), self.editing.start_afresh());
        let saver = self.saver.replace(ConfigSaver::new(request.config.clone(), &own_settings(engine, requests)));
        if !std::mem::replace(&mut self.is_in_preset, request.against.is_some()) {
            self.left.extend(saver.map(|saver| LeftScene { name, saver, settings: own, edits }));
        }
        self.answering.log.arrive(request, self.answering.moment(engine));
        Ok(())
    }

    fn leave_scene(&mut self, engine: &mut Engine, requests: &mut Requests) -> Result<()> {
        let Some(LeftScene { saver, settings, edits, .. }) = self.left.last() else { return Ok(()) };
        switch_scene(&saver.config, settings, edits, engine, requests)?;
        self.editing.start_afresh();
        let LeftScene { name, saver, .. } = self.left.pop().expect("it has just been entered");
        (self.saver, self.is_in_preset) = (Some(saver), false);
        self.answering.log.come_back(name, self.answering.moment(engine));
        Ok(())
    }

    fn set_config_path(&mut self, path: String) {
        (self.config_exists, self.config_path) = (Path::new(&path).exists(), path);
    }
}

/// If the settings do not fit, all stays as it was. Edits belong to the scene that they were made in.
fn switch_scene(
    config: &Config,
    settings: &Settings,
    edits: &[Edit],
    engine: &mut Engine,
    requests: &mut Requests,
) -> Result<()> {
    engine.apply(&Settings { size: engine.settings().size, ..settings.clone() })?;
    engine.set_edits(edits.to_vec());
    // Hearing of the settings makes the window prepare the new scene's switches.
    (requests.config, requests.settings) = (config.clone(), Some(engine.settings().clone()));
    requests.displaced = Default::default();
    Ok(())
}

/// The running settings, without what a fault has set.
fn own_settings(engine: &Engine, requests: &Requests) -> Settings {
    requests.displaced.put_back(engine.settings())
}

/// The settings that the session will switch to before the next frame.
fn next_settings<'a>(engine: &Engine, requests: &'a mut Requests) -> &'a mut Settings {
    requests.settings.get_or_insert_with(|| engine.settings().clone())
}
