//! The panel, driven by its labels, over a lab that plans and checks its frames with no GPU.

use super::{AbState, Action, ControlPanel, Snapshot, install_theme};
use crate::engine::planning::{Planned, steady_state};
use crate::experiment::comparison::Comparison;
use crate::gpu::info::Capabilities;
use crate::measure::timeline::Timeline;
use crate::scene::Output;
use crate::scene::breakage::Breakage;
use crate::scene::faults::Fault;
use crate::scene::view::View;
use crate::settings::config::Config;
use crate::settings::{DECLARATIONS, Group, Settings};
use crate::sync::checker;
use crate::sync::edit::{Change, Edit, EditTarget};
use crate::sync::strategy::QueueLayout;
use crate::sync::wording::WordedFinding;
use egui::accesskit::{Role, Toggled};
use egui::{Key, OutputCommand};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use std::sync::LazyLock;

/// It follows the actions that change the frame, and lists all of them.
struct ImaginedLab {
    panel: ControlPanel,
    device: Capabilities,
    settings: Settings,
    notes: Vec<String>,
    edits: Vec<Edit>,
    hazards_without_maintenance9: Vec<WordedFinding>,
    view: View,
    ab: AbState<'static>,
    config_path: String,
    config_exists: bool,
    message: Option<&'static str>,
    actions: Vec<Action>,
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
            edits_apply: &edits_apply,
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
                Action::Break(fault) => (self.settings, self.edits) = (fault.prepare(&settings), vec![fault.edit()]),
                Action::SetEdits(edits) => self.edits = edits.clone(),
                Action::SetView(view) => self.view = *view,
                Action::SetConfigPath(path) => self.config_path = path.clone(),
                _ => {}
            }
            self.actions.push(action);
        }
    }
}

type PanelHarness = Harness<'static, ImaginedLab>;

fn open(layout: QueueLayout) -> PanelHarness {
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
fn settle(panel: &mut PanelHarness) -> Vec<Action> {
    panel.run_steps(3);
    panel.state_mut().actions.drain(..).filter(|action| !matches!(action, Action::SetView(_))).collect()
}

/// Clicks the first thing with this label.
fn click(panel: &mut PanelHarness, label: &str) -> Vec<Action> {
    panel.get_all_by_label(label).next().unwrap().click();
    settle(panel)
}

/// The text that a click puts on the clipboard.
fn copied_by(panel: &mut PanelHarness, label: &str) -> String {
    panel.get_all_by_label(label).next().unwrap().click_accesskit();
    panel.step();
    let [OutputCommand::CopyText(text)] = &panel.output().platform_output.commands[..] else { panic!("no copy") };
    text.clone()
}

fn shows(panel: &PanelHarness, text: &str) -> bool {
    panel.query_all_by_label_contains(text).next().is_some()
}

fn is_disabled(panel: &PanelHarness, label: &str) -> bool {
    panel.get_by_label(label).accesskit_node().is_disabled()
}

#[test]
fn every_value_of_every_main_switch_is_one_click_away() {
    let mut panel = open(QueueLayout::Split);
    for switch in DECLARATIONS.iter().filter(|declared| declared.group == Group::Main) {
        let mut choices = switch.domain.choices().to_vec();
        choices.sort_by_key(|choice| *choice == switch.get(&Settings::default()));
        for choice in choices {
            let label = format!("{}={choice}", switch.key);
            let toggled = |panel: &PanelHarness| panel.get_by_label(&label).accesskit_node().toggled();
            assert_eq!(toggled(&panel), Some(Toggled::False), "{label}");
            assert_eq!(click(&mut panel, &label), [Action::set(switch.key, choice)]);
            assert_eq!(toggled(&panel), Some(Toggled::True), "{label}");
        }
    }
}

#[test]
fn what_one_queue_cannot_do_is_disabled_and_explained() {
    let mut panel = open(QueueLayout::One);
    assert_eq!(click(&mut panel, "async=on"), []);
    assert!(shows(&panel, "async does nothing here: this device has one queue"));
    click(&mut panel, "Break a dependency");
    assert!(is_disabled(&panel, "missing-semaphore"));
}

#[test]
fn a_fault_is_found_and_then_fixed() {
    let mut panel = open(QueueLayout::Split);
    click(&mut panel, "Break a dependency");
    let actions = click(&mut panel, "missing-semaphore");
    assert!(matches!(actions[..], [Action::Break(fault)] if fault.name == "missing-semaphore"));
    assert!(shows(&panel, "illegal, but nothing showed") && !shows(&panel, "0 hazards"));
    assert_eq!(click(&mut panel, "Fix"), [Action::SetEdits(Vec::new())]);
    assert!(shows(&panel, "0 hazards") && panel.query_by_label("correct").is_some() && !shows(&panel, "Fix"));
}

#[test]
fn the_inspector_shows_the_plan_the_owners_and_the_last_switch() {
    let mut panel = open(QueueLayout::Split);
    click(&mut panel, "async=off");
    click(&mut panel, "Inspector");
    assert!(shows(&panel, "graphics queue, family 0: submit 1") && !shows(&panel, "compute queue, family"));
    assert!(copied_by(&mut panel, "C++").contains("vkCmdPipelineBarrier2"));
    click(&mut panel, "Owners and layouts");
    assert!(shows(&panel, "tonemap: family 0") && !shows(&panel, "submit 1"));
    click(&mut panel, "Last switch");
    assert!(shows(&panel, " to 1; barrier and event calls"));
}

#[test]
fn the_inspector_drops_and_widens_a_dependency() {
    let mut panel = open(QueueLayout::Split);
    click(&mut panel, "async=off");
    click(&mut panel, "Inspector");
    let changes = |panel: &PanelHarness| panel.state().edits.iter().map(|edit| edit.change).collect::<Vec<_>>();
    assert!(!shows(&panel, "MEMORY_WRITE"));
    click(&mut panel, "widen");
    assert_eq!(changes(&panel), [Change::Widen]);
    assert!(shows(&panel, "MEMORY_WRITE") && shows(&panel, "0 hazards"));
    click(&mut panel, "widen");
    assert_eq!(changes(&panel), []);
    click(&mut panel, "drop");
    assert_eq!(changes(&panel), [Change::DropBarrier]);
    assert!(shows(&panel, "illegal"));
}

#[test]
fn a_and_b_are_kept_measured_and_judged() {
    static OUTCOME: LazyLock<Comparison> = LazyLock::new(|| {
        let saved: serde_json::Value =
            serde_json::from_str(include_str!("../../tests/results/version-1.json")).unwrap();
        serde_json::from_value(saved["comparisons"][0].clone()).unwrap()
    });
    let mut panel = open(QueueLayout::Split);
    let reach = |panel: &mut PanelHarness, state| {
        panel.state_mut().ab = state;
        settle(panel);
    };
    assert!(is_disabled(&panel, "Compare A/B"));
    assert_eq!(click(&mut panel, "Keep as A"), [Action::KeepAsA]);
    reach(&mut panel, AbState::Kept { difference: "B is A with events=on" });
    assert!(shows(&panel, "B is A with events=on"));
    assert_eq!(click(&mut panel, "Compare A/B"), [Action::StartComparison]);
    reach(&mut panel, AbState::Measuring { progress: 0.5 });
    assert!(!shows(&panel, "Keep as A"));
    assert_eq!(click(&mut panel, "Stop"), [Action::StopComparison]);
    reach(&mut panel, AbState::Measured { difference: "B is A with events=on", outcome: &OUTCOME });
    assert!(shows(&panel, &format!("B {} A", OUTCOME.results[0].relation())));
    assert!(shows(&panel, &format!("events=on: {:.3} ms to", OUTCOME.variants[0].frame_ms)));
}

#[test]
fn the_state_leaves_as_a_config_or_a_command_line() {
    let mut panel = open(QueueLayout::Split);
    click(&mut panel, "barriers=full");
    click(&mut panel, "Instruments and captures");
    assert!(copied_by(&mut panel, "Copy command line").starts_with("synclab run --set barriers=full "));
    assert!(is_disabled(&panel, "RenderDoc capture"));

    panel.get_by_role(Role::TextInput).click();
    settle(&mut panel);
    // Typing an S must not step the scene.
    panel.key_press(Key::S);
    panel.get_by_role(Role::TextInput).type_text("s.toml");
    assert_eq!(settle(&mut panel), [Action::SetConfigPath("mys.toml".into())]);
    assert_eq!(click(&mut panel, "Save config"), [Action::SaveConfig]);
    (panel.state_mut().config_exists, panel.state_mut().message) = (true, Some("saved mys.toml"));
    settle(&mut panel);
    assert!(shows(&panel, "saved mys.toml"));
    assert_eq!(click(&mut panel, "Replace config"), [Action::SaveConfig]);
    assert_eq!(click(&mut panel, "OK"), [Action::DismissMessage]);
}

#[test]
fn buttons_and_keys_pause_step_reset_and_hide() {
    let mut panel = open(QueueLayout::Split);
    let controls =
        [("Pause", Key::Space, Action::TogglePause), ("Step", Key::S, Action::Step), ("Reset", Key::R, Action::Reset)];
    for (label, key, action) in controls {
        panel.key_press(key);
        assert_eq!([settle(&mut panel), click(&mut panel, label)].concat(), [action.clone(), action]);
    }
    assert_eq!(click(&mut panel, "Time alone"), [Action::TimeInIsolation]);
    assert_eq!(click(&mut panel, "Passes"), [Action::set("timing", "passes")]);
    panel.key_press(Key::H);
    settle(&mut panel);
    assert!(!shows(&panel, "Pause"));
}

#[test]
fn dragging_the_scene_orbits_it() {
    let mut panel = open(QueueLayout::Split);
    let mut expected = panel.state().view;
    let [from, to] = [egui::pos2(1200.0, 100.0), egui::pos2(1300.0, 100.0)];
    panel.hover_at(from);
    panel.drag_at(from);
    panel.hover_at(to);
    panel.drop_at(to);
    settle(&mut panel);
    expected.orbit(glam::vec2(0.6, 0.0));
    assert!(panel.state().view.rows(1.0)[0].abs_diff_eq(expected.rows(1.0)[0], 1e-4));
}

#[test]
fn a_frame_that_only_maintenance9_makes_legal_is_not_just_called_correct() {
    let mut panel = open(QueueLayout::Split);
    let (lab, fault) = (panel.state_mut(), Fault::named("missing-transfer").unwrap());
    let broken = steady_state(&fault.prepare(&lab.settings), &lab.device, &Output::default(), &[fault.edit()]);
    lab.hazards_without_maintenance9 = checker::tests::sketch::check(&broken.unwrap().1.described);
    assert!(!shows(&panel, "illegal without maintenance9"));
    settle(&mut panel);
    assert!(shows(&panel, "correct here, but illegal without maintenance9"));
}

#[test]
fn a_copied_command_line_tells_apart_dependencies_with_the_same_names() {
    let config = Config::parse("my.toml", include_str!("../../tests/gpu/correctness/awkward-names.toml")).unwrap();
    let mut settings = config.over(Settings::default());
    settings.assign("schedule=declared").unwrap();
    let device = Capabilities::imagined(QueueLayout::Split);
    let plan = steady_state(&settings, &device, &Output::default(), &[]).unwrap().1.submitted;
    let alike = EditTarget::all_in(&plan).into_iter().filter(|it| it.names.join(",") == "hdr,particles,trails");
    let edits: Vec<_> = alike.map(|target| Edit { target, change: Change::DropBarrier }).collect();
    assert_eq!(edits.len(), 2);
    for edit in edits {
        let command = super::command_line(&config, &settings, std::slice::from_ref(&edit), &device);
        let breakage: Breakage = command.split_once("--break ").unwrap().1.trim_matches('\'').parse().unwrap();
        assert_eq!(breakage.resolve(&plan).unwrap(), Some(edit));
    }
}

#[test]
fn a_note_does_not_move_the_sliders() {
    let mut panel = open(QueueLayout::Split);
    let config = Config::parse("my.toml", "[[pass]]\nname = 'fog'\nkind = 'compute'\ncost_ms = 1\nwork = 1").unwrap();
    panel.state_mut().settings = config.over(Settings::default());
    let sliders = |panel: &mut PanelHarness| {
        settle(panel);
        panel.get_all_by_role(Role::Slider).map(|slider| slider.rect()).collect::<Vec<_>>()
    };
    let before = sliders(&mut panel);
    panel.state_mut().notes.push("it takes longer".into());
    assert_eq!((sliders(&mut panel), before.len()), (before, 4));
    assert!(shows(&panel, "it takes longer"));
}
