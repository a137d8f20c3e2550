//! A lab that plans and checks its frames with no GPU, and ways to drive its panel by label.

use crate::engine::planning::{Planned, steady_state};
use crate::gpu::info::Capabilities;
use crate::measure::timeline::Timeline;
use crate::scene::Output;
use crate::scene::view::View;
use crate::settings::Settings;
use crate::settings::config::Config;
use crate::sync::checker;
use crate::sync::edit::Edit;
use crate::sync::strategy::QueueLayout;
use crate::sync::wording::WordedFinding;
use crate::ui::{AbState, Action, ControlPanel, EditAction, EditingState, Snapshot, install_theme};
use egui::OutputCommand;
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};

/// It follows the actions that change the frame, and lists all of them.
pub struct ImaginedLab {
    pub panel: ControlPanel,
    pub device: Capabilities,
    pub settings: Settings,
    pub notes: Vec<String>,
    pub edits: Vec<Edit>,
    pub hazards_without_maintenance9: Vec<WordedFinding>,
    pub view: View,
    pub ab: AbState<'static>,
    pub config_path: String,
    pub config_exists: bool,
    pub message: Option<&'static str>,
    pub actions: Vec<Action>,
}

impl ImaginedLab {
    fn frame(&mut self, ui: &mut egui::Ui) {
        let settings = self.settings.in_effect(&self.device).0;
        let Planned { described, edits_apply, .. } =
            steady_state(&settings, &self.device, &Output::default(), &self.edits).unwrap().1;
        let snapshot = Snapshot {
            device: &Default::default(),
            capabilities: &self.device,
            settings: &settings,
            notes: &self.notes,
            edits: &self.edits,
            editing: EditingState { edits_apply: &edits_apply, hides_fixes: false },
            steady_plan: Some(&described),
            view: self.view,
            paused: false,
            hazards: &checker::tests::sketch::check(&described),
            hazards_without_maintenance9: &self.hazards_without_maintenance9,
            validation: &Default::default(),
            tags: &Default::default(),
            timeline: &Timeline::new(&self.device, None),
            uses_shader_clock: true,
            isolated: None,
            ab: self.ab,
            config: &Config::default(),
            config_path: &self.config_path,
            config_exists: self.config_exists,
            can_capture: false,
            message: self.message,
            shader_error: None,
        };
        for action in self.panel.show(ui, &snapshot) {
            match &action {
                Action::Set { key, value } => self.settings.set(key, value).unwrap(),
                Action::Edit(EditAction::Break(fault)) => {
                    (self.settings, self.edits) = (fault.prepare(&settings), vec![fault.edit()])
                }
                Action::Edit(EditAction::SetEdits(edits)) => self.edits = edits.clone(),
                Action::SetView(view) => self.view = *view,
                Action::SetConfigPath(path) => self.config_path = path.clone(),
                _ => {}
            }
            self.actions.push(action);
        }
    }
}

pub type PanelHarness = Harness<'static, ImaginedLab>;

pub fn open(layout: QueueLayout) -> PanelHarness {
    let lab = ImaginedLab {
        panel: ControlPanel::new(false),
        device: Capabilities::imagined(layout),
        settings: Settings { bloom: false, lights: 0, ..Settings::default() },
        notes: Vec::new(),
        edits: Vec::new(),
        hazards_without_maintenance9: Vec::new(),
        view: View::default(),
        ab: AbState::NothingKept,
        config_path: "my".into(),
        config_exists: false,
        message: None,
        actions: Vec::new(),
    };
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
