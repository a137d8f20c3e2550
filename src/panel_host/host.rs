//! Makes the panel's snapshot from the engine, and carries out the actions that the panel returns.

use super::ab_test::AbTest;
use super::editing::Editing;
use super::requests::Requests;
use crate::engine::Engine;
use crate::engine::isolated::IsolatedTiming;
use crate::error::{Error, Result};
use crate::gpu::validation::ValidationReport;
use crate::settings::config::ConfigSaver;
use crate::settings::{DECLARATIONS, Declaration, Group, Settings, Timing};
use crate::ui::{self, Action, ControlPanel, Snapshot};
use std::path::Path;

const FIRST_CONFIG_PATH: &str = "synclab.toml";

/// The panel, with the state of everything that it sets going.
pub struct PanelHost {
    pub context: egui::Context,
    panel: ControlPanel,
    work: PanelWork,
}

/// What the panel's actions have started or measured.
#[derive(Default)]
struct PanelWork {
    ab: AbTest,
    editing: Editing,
    /// The passes' isolated times, with the settings that they were measured under.
    isolated: Option<(Settings, IsolatedTiming)>,
    /// The frame after which a single step ends.
    step_until: Option<u64>,
    /// Made at the first frame, whose settings it takes as the unchanged ones.
    saver: Option<ConfigSaver>,
    config_path: String,
    config_exists: bool,
}

impl PanelHost {
    pub fn new(shows_inspector: bool) -> Self {
        let (context, mut work) = (egui::Context::default(), PanelWork::default());
        ui::install_theme(&context);
        work.set_config_path(FIRST_CONFIG_PATH.into());
        Self { context, panel: ControlPanel::new(shows_inspector), work }
    }

    /// Lays the panel out for one frame, and does what the user asked for in it.
    pub fn run(&mut self, input: egui::RawInput, engine: &mut Engine, requests: &mut Requests) -> egui::FullOutput {
        self.work.advance(engine, requests);
        let (validation, mut actions) = (engine.detectors().current_validation(), Vec::new());
        let snapshot = self.work.snapshot(engine, requests, &validation);
        let output = self.context.run_ui(input, |ui| actions.extend(self.panel.show(ui, &snapshot)));
        for action in actions {
            if let Err(failure) = self.work.apply(action, engine, requests) {
                requests.message = Some(failure.to_string());
            }
        }
        output
    }
}

impl PanelWork {
    /// Carries on what earlier actions began, and forgets what no longer holds.
    fn advance(&mut self, engine: &mut Engine, requests: &mut Requests) {
        self.saver.get_or_insert_with(|| ConfigSaver::new(requests.config.clone(), &own_settings(engine, requests)));
        if self.step_until.take_if(|last| engine.frames() >= *last).is_some() {
            engine.playback_mut().paused = true;
        }
        self.isolated.take_if(|(measured, _)| !is_same_workload(measured, engine.settings()));
        self.ab.follow(engine.settings(), engine.edits());
        if let Err(failure) = self.ab.step(engine) {
            requests.message = Some(format!("A/B stopped: {failure}"));
        }
    }

    fn snapshot<'a>(
        &'a self,
        engine: &'a Engine,
        requests: &'a Requests,
        validation: &'a ValidationReport,
    ) -> Snapshot<'a> {
        let planned = engine.planned();
        Snapshot {
            device: engine.device().info(),
            capabilities: engine.device().capabilities(),
            settings: engine.settings(),
            notes: engine.notes(),
            edits: engine.edits(),
            editing: self.editing.state(engine),
            steady_plan: planned.filter(|planned| planned.repeats).map(|planned| &planned.described),
            view: engine.playback().view,
            paused: engine.playback().paused,
            hazards: engine.detectors().current_hazards(),
            hazards_without_maintenance9: engine.detectors().current_hazards_without_maintenance9(),
            validation,
            tags: engine.detectors().current_tags(),
            timeline: engine.timeline(),
            uses_shader_clock: engine.uses_shader_clock(),
            isolated: self.isolated.as_ref().map(|(_, times)| times),
            ab: self.ab.state(),
            config: &requests.config,
            config_path: &self.config_path,
            config_exists: self.config_exists,
            can_capture: requests.can_capture,
            message: requests.message.as_deref(),
            shader_error: requests.shader_error.as_deref(),
        }
    }

    fn apply(&mut self, action: Action, engine: &mut Engine, requests: &mut Requests) -> Result<()> {
        let saver = self.saver.as_mut().expect("`advance` comes first");
        match action {
            Action::Set { key, value } => {
                next_settings(engine, requests).set(&key, &value).map_err(Error::Input)?;
                requests.displaced.forget(&key);
                requests.message = None;
                if key == "sim_work" {
                    saver.balances_queues = value == "auto";
                }
            }
            Action::Edit(action) => self.editing.apply(action, engine, requests)?,
            Action::SetView(view) => engine.playback_mut().view = view,
            Action::TogglePause => engine.playback_mut().paused ^= true,
            Action::Step => (engine.playback_mut().paused, self.step_until) = (false, Some(engine.frames() + 1)),
            Action::Reset => engine.playback_mut().rewind(),
            Action::TimeInIsolation => {
                next_settings(engine, requests).timing = Timing::Passes;
                engine.finish()?;
                self.isolated = Some((engine.settings().clone(), IsolatedTiming::measure(engine)?));
            }
            Action::KeepAsA => self.ab.keep(engine.settings(), engine.edits()),
            Action::StartComparison => self.ab.start(engine)?,
            Action::StopComparison => self.ab.stop(),
            Action::Capture => requests.capture = true,
            Action::SetConfigPath(path) => self.set_config_path(path),
            Action::SaveConfig => {
                let own = own_settings(engine, requests);
                saver.save(Path::new(&self.config_path), &own, engine.device().capabilities())?;
                (requests.config, self.config_exists) = (saver.config.clone(), true);
                requests.message = Some(format!("saved {}", self.config_path));
            }
            Action::DismissMessage => requests.message = None,
        }
        Ok(())
    }

    fn set_config_path(&mut self, path: String) {
        (self.config_exists, self.config_path) = (Path::new(&path).exists(), path);
    }
}

/// The running settings, without what a fault has set.
fn own_settings(engine: &Engine, requests: &Requests) -> Settings {
    requests.displaced.put_back(engine.settings())
}

/// The settings that the session will switch to before the next frame.
fn next_settings<'a>(engine: &Engine, requests: &'a mut Requests) -> &'a mut Settings {
    requests.settings.get_or_insert_with(|| engine.settings().clone())
}

/// Whether the two agree in all that the passes' own costs depend on.
fn is_same_workload(one: &Settings, other: &Settings) -> bool {
    let matters = |declared: &&Declaration| {
        declared.group == Group::Workload
            || matches!(declared.key, "async_work" | "on_compute" | "on_transfer" | "uploads" | "tags")
    };
    one.passes == other.passes
        && DECLARATIONS.iter().filter(matters).all(|declared| declared.get(one) == declared.get(other))
}
