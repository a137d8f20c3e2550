//! A lab that plans and checks its frames with no GPU, and ways to drive its panel by label.

use crate::answers::{AnswerLog, LabMoment, SceneRequest};
use crate::engine::planning::{Planned, steady_state};
use crate::gpu::info::Capabilities;
use crate::measure::span::Span;
use crate::measure::timeline::{FrameTiming, PassTiming, Timeline};
use crate::panel_host::{EditBench, Surroundings};
use crate::scene::Output;
use crate::scene::view::View;
use crate::settings::Settings;
use crate::settings::config::Config;
use crate::settings::displaced::Displaced;
use crate::sync::checker;
use crate::sync::edit::Edit;
use crate::sync::plan::{PassLabel, Plan, Site};
use crate::sync::strategy::QueueLayout;
use crate::sync::wording::WordedFinding;
use crate::ui::{Action, ControlPanel, Snapshot, editing, install_theme};
use egui::OutputCommand;
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use std::sync::Arc;

type SiteFinder = Arc<dyn Fn(&Plan) -> Option<Site>>;

/// It follows the actions that change the frame, and lists all of them.
pub struct ImaginedLab {
    pub panel: ControlPanel,
    pub device: Capabilities,
    pub settings: Settings,
    pub notes: Vec<String>,
    pub edits: Vec<Edit>,
    pub workbench: EditBench,
    pub displaced: Displaced,
    /// Finds the site that an editor of its own is open on.
    pub edited: Option<SiteFinder>,
    pub hazards_without_maintenance9: Vec<WordedFinding>,
    pub view: View,
    pub answers: AnswerLog,
    pub timeline: Timeline,
    /// If present, frames get times: most passes take this long.
    pub pass_ms: Option<f64>,
    frames: u64,
    plan: Option<Arc<Plan>>,
    pub config_path: String,
    pub config_exists: bool,
    pub message: Option<&'static str>,
    pub actions: Vec<Action>,
}

impl ImaginedLab {
    pub fn new(layout: QueueLayout) -> Self {
        let device = Capabilities::imagined(layout);
        Self {
            panel: ControlPanel::new(false),
            timeline: Timeline::new(&device, None),
            device,
            settings: Settings { bloom: false, lights: 0, ..Settings::default() },
            notes: Vec::new(),
            edits: Vec::new(),
            workbench: EditBench::default(),
            displaced: Displaced::default(),
            edited: None,
            hazards_without_maintenance9: Vec::new(),
            view: View::default(),
            answers: AnswerLog::default(),
            pass_ms: None,
            frames: 0,
            plan: None,
            config_path: "my".into(),
            config_exists: false,
            message: None,
            actions: Vec::new(),
        }
    }

    /// As if the lab had been started with these settings.
    pub fn restart(&mut self, settings: Settings) {
        (self.settings, self.answers) = (settings, AnswerLog::default());
    }

    pub fn enter(&mut self, request: &SceneRequest) {
        self.settings = request.settings.in_effect(&self.device).0;
        let now = moment(&self.settings, &[], &self.device, &self.timeline);
        self.answers.arrive(request, LabMoment { frames: self.frames, ..now });
    }

    /// Runs a frame, and hands its snapshot to `show`.
    pub fn look<T>(
        &mut self,
        ui: &mut egui::Ui,
        show: impl FnOnce(&mut ControlPanel, &mut egui::Ui, &Snapshot) -> T,
    ) -> T {
        let settings = self.settings.in_effect(&self.device).0;
        let Planned { described, obstacles, .. } =
            steady_state(&settings, &self.device, &Output::default(), &self.edits).unwrap().1;
        // As in the lab, a plan that has not changed is the same object, so what is kept about it can go stale.
        let described = self.plan.take().filter(|known| *known == described).unwrap_or(described);
        self.plan = Some(described.clone());
        self.frames += 1;
        if let Some(pass_ms) = self.pass_ms {
            let start = self.timeline.frames().back().map_or(0.0, |last| last.completed_at);
            self.timeline.keep(imagined_times(self.frames, &described, start, pass_ms));
        }
        let now = moment(&settings, &self.edits, &self.device, &self.timeline);
        self.answers.follow(LabMoment { frames: self.frames, seconds: ui.input(|input| input.time), ..now });
        self.workbench.follow(&settings, &self.edits, &self.device, &self.displaced);
        let snapshot = Snapshot {
            device: &Default::default(),
            capabilities: &self.device,
            settings: &settings,
            notes: &self.notes,
            edits: &self.edits,
            editing: self.workbench.state(&obstacles),
            steady_plan: Some(&described),
            view: self.view,
            paused: false,
            hazards: &checker::tests::sketch::check(&described),
            hazards_without_maintenance9: &self.hazards_without_maintenance9,
            validation: &Default::default(),
            tags: &Default::default(),
            timeline: &self.timeline,
            uses_shader_clock: true,
            isolated: None,
            answers: &self.answers,
            config: &Config::default(),
            config_path: &self.config_path,
            config_exists: self.config_exists,
            can_capture: false,
            is_scripted: false,
            message: self.message,
            shader_error: None,
        };
        show(&mut self.panel, ui, &snapshot)
    }

    fn frame(&mut self, ui: &mut egui::Ui) {
        let settings = self.settings.in_effect(&self.device).0;
        let edited = self.edited.clone();
        let actions = self.look(ui, |panel, ui, lab| {
            let mut actions = panel.show(ui, lab);
            if let Some((plan, site)) = lab.steady_plan.and_then(|plan| Some((plan, edited?(plan)?))) {
                egui::Window::new("editor").show(ui.ctx(), |ui| editing::editor(ui, lab, plan, site, &mut actions));
            }
            actions
        });
        for action in actions {
            self.answers.is_attended = true;
            match &action {
                Action::Set { key, value } => self.settings.set(key, value).unwrap(),
                Action::Edit(action) => {
                    let (device, config, displaced) = (&self.device, &Config::default(), &mut self.displaced);
                    let around = &mut Surroundings { device, config, displaced };
                    self.edits = self.workbench.apply(action.clone(), &mut self.settings, around);
                }
                Action::Ask(ask) => {
                    self.answers.ask(ask.clone(), moment(&settings, &self.edits, &self.device, &self.timeline)).unwrap()
                }
                Action::SetView(view) => self.view = *view,
                Action::SetConfigPath(path) => self.config_path = path.clone(),
                _ => {}
            }
            self.actions.push(action);
        }
    }
}

pub fn moment<'a>(
    settings: &'a Settings,
    edits: &'a [Edit],
    device: &'a Capabilities,
    timeline: &'a Timeline,
) -> LabMoment<'a> {
    LabMoment { settings, edits, device, timeline, frames: 0, seconds: 0.0 }
}

/// The submits follow each other, and all passes of one start together. The simulation is twenty times as long as the rest.
fn imagined_times(number: u64, plan: &Arc<Plan>, start: f64, pass_ms: f64) -> FrameTiming {
    let (mut submits, mut passes, mut end) = (Vec::new(), Vec::new(), start);
    for submit in &plan.submits {
        let start = end;
        for pass in submit.passes() {
            let span = Span { start, end: start + pass_ms * if &*pass.name == "simulate" { 20.0 } else { 1.0 } };
            let label = PassLabel { key: pass.key.clone().unwrap(), name: pass.name.clone() };
            passes.push(PassTiming { label, queue: submit.queue, span: Some(span) });
            end = end.max(span.end);
        }
        submits.push(Span { start, end });
    }
    let (plan, cpu, ms) = (plan.clone(), Span { start, end: start }, Some(end - start));
    FrameTiming {
        number,
        strategy: Default::default(),
        plan,
        cpu,
        submits,
        passes,
        completed_at: end,
        interval_ms: ms,
        gpu_ms: ms,
        overlap_ms: 0.0,
    }
}

pub type PanelHarness = Harness<'static, ImaginedLab>;

pub fn open(layout: QueueLayout) -> PanelHarness {
    let lab = ImaginedLab::new(layout);
    let mut harness = Harness::builder().with_size([1400.0, 1400.0]).build_ui_state(|ui, lab| lab.frame(ui), lab);
    install_theme(&harness.ctx);
    settle(&mut harness);
    harness
}

/// Returns the actions since the last call, but for the moves that centre the scene.
pub fn settle(panel: &mut PanelHarness) -> Vec<Action> {
    panel.run_steps(3);
    panel.state_mut().actions.drain(..).filter(|action| !matches!(action, Action::SetView(_))).collect()
}

/// Clicks the first thing with this label.
pub fn click(panel: &mut PanelHarness, label: &str) -> Vec<Action> {
    panel.get_all_by_label(label).next().unwrap().click();
    settle(panel)
}

/// The text that a click puts on the clipboard.
pub fn copied_by(panel: &mut PanelHarness, label: &str) -> String {
    panel.get_all_by_label(label).next().unwrap().click_accesskit();
    panel.step();
    let [OutputCommand::CopyText(text)] = &panel.output().platform_output.commands[..] else { panic!("no copy") };
    text.clone()
}

pub fn shows(panel: &PanelHarness, text: &str) -> bool {
    panel.query_all_by_label_contains(text).next().is_some()
}

pub fn is_disabled(panel: &PanelHarness, label: &str) -> bool {
    panel.get_by_label(label).accesskit_node().is_disabled()
}

/// Where the text that has these words is painted, unless any of it is cut off.
pub fn painted_whole(panel: &PanelHarness, words: &str) -> Option<egui::Rect> {
    panel.output().shapes.iter().find_map(|clipped| {
        let egui::Shape::Text(text) = &clipped.shape else { return None };
        let place = text.visual_bounding_rect();
        let is_whole = !text.galley.elided && clipped.clip_rect.contains_rect(place);
        (is_whole && text.galley.text().contains(words)).then_some(place)
    })
}
