//! Makes the panel's snapshot from the engine, and carries out the actions that the panel returns.

use super::answering::Answering;
use super::requests::Requests;
use super::scenes::{SceneKeeper, SceneRun};
use crate::answers::{Ask, SceneRequest};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::gpu::info::Capabilities;
use crate::gpu::validation::ValidationReport;
use crate::settings::{Settings, Timing};
use crate::spelling::one_line;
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
    scenes: SceneKeeper,
    /// The frame after which a single step ends.
    step_until: Option<u64>,
    config_path: String,
    config_exists: bool,
}

/// All of a panel that outlasts its device.
pub struct PanelHandover {
    panel: ControlPanel,
    work: PanelWork,
    /// Which sections are open, and how far each pane is dragged and scrolled.
    widgets: egui::util::IdTypeMap,
    run: SceneRun,
    device: Capabilities,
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
    pub fn hand_over(self, engine: &Engine, requests: &Requests) -> PanelHandover {
        let device = engine.device().capabilities().clone();
        PanelHandover {
            panel: self.panel.for_other_device(),
            work: PanelWork { answering: self.work.answering.for_other_queues(&device), step_until: None, ..self.work },
            widgets: self.context.data(Clone::clone),
            run: SceneRun::of(engine, requests),
            device,
        }
    }

    /// Goes on where the panel of another device has stopped.
    pub fn take_over(&mut self, handover: PanelHandover, engine: &mut Engine, requests: &mut Requests) {
        let PanelHandover { panel, work, widgets, run, device } = handover;
        (self.panel, self.work) = (panel, work);
        self.context.data_mut(|data| *data = widgets);
        if let Err(failure) = self.work.scenes.change_device(run, &device, engine, requests) {
            requests.message = Some(failure.to_string());
        }
    }

    #[cfg(test)]
    pub(super) fn answers(&self) -> &crate::answers::AnswerLog {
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
        if self.step_until.take_if(|last| engine.frames() >= *last).is_some() {
            engine.playback_mut().paused = true;
        }
        if let Some(request) = self.answering.advance(seconds, engine)
            && let Err(failure) = self.enter(&request, engine, requests)
        {
            self.answering.log.take_failure(&failure);
        }
        self.scenes.follow(engine, requests);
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
            editing: self.scenes.running.editing.state(engine),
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
        self.answering.log.is_attended |= !matches!(action, Action::SetView(_));
        match action {
            Action::Set { key, value } => {
                next_settings(engine, requests).set(&key, &value).map_err(Error::Input)?;
                requests.displaced.forget(&key);
                requests.message = None;
                if key == "sim_work" {
                    self.scenes.running.saver.balances_queues = value == "auto";
                }
            }
            Action::Edit(action) => self.scenes.running.editing.apply(action, engine, requests),
            Action::SetView(view) => engine.playback_mut().view = view,
            Action::TogglePause => engine.playback_mut().paused ^= true,
            Action::Step => (engine.playback_mut().paused, self.step_until) = (false, Some(engine.frames() + 1)),
            Action::Reset => engine.playback_mut().rewind(),
            Action::Ask(ask) => {
                requests.message = None;
                if ask == Ask::TimeInIsolation {
                    next_settings(engine, requests).timing = Timing::Passes;
                }
                self.ask(ask, engine, requests)?;
            }
            Action::Export(only) => requests.message = Some(self.answering.export(only)?),
            Action::LeaveScene => self.leave_scene(engine, requests)?,
            Action::EmulateQueue(is_on) => requests.emulated_queue = Some(is_on),
            Action::Capture => requests.capture = true,
            Action::SetConfigPath(path) => self.set_config_path(path),
            Action::SaveConfig => {
                self.scenes.save(Path::new(&self.config_path), engine, requests)?;
                self.config_exists = true;
                requests.message = Some(format!("saved {}", self.config_path));
            }
            Action::DismissMessage => requests.message = None,
        }
        Ok(())
    }

    fn enter(&mut self, request: &SceneRequest, engine: &mut Engine, requests: &mut Requests) -> Result<()> {
        self.scenes.enter(request, engine, requests)?;
        self.answering.log.arrive(request, self.answering.moment(engine));
        Ok(())
    }

    /// A scene that was left with unsaved changes goes on from those.
    fn ask(&mut self, ask: Ask, engine: &mut Engine, requests: &mut Requests) -> Result<()> {
        let scene = match &ask {
            Ask::Config(path) => Some(path.as_str()),
            Ask::Preset(showcase, None) => Some(showcase.preset),
            _ => None,
        };
        match scene {
            Some(name) if self.scenes.resume(name, engine, requests)? => {
                self.come_back("It has your unsaved changes. Open it once more for the file as it is.", engine);
                Ok(())
            }
            _ => self.answering.ask(ask, engine),
        }
    }

    fn leave_scene(&mut self, engine: &mut Engine, requests: &mut Requests) -> Result<()> {
        let remark = self.scenes.go_back(engine, requests)?.map_or("It is as you left it.".into(), |name| {
            format!("The unsaved changes to {} are kept until the lab closes. Open it again for them.", one_line(&name))
        });
        self.come_back(&remark, engine);
        Ok(())
    }

    fn come_back(&mut self, remark: &str, engine: &Engine) {
        self.answering.log.come_back(self.scenes.running.name.clone(), remark, self.answering.moment(engine));
    }

    fn set_config_path(&mut self, path: String) {
        (self.config_exists, self.config_path) = (Path::new(&path).exists(), path);
    }
}

/// The settings that the session will switch to before the next frame.
fn next_settings<'a>(engine: &Engine, requests: &'a mut Requests) -> &'a mut Settings {
    requests.settings.get_or_insert_with(|| engine.settings().clone())
}
