//! The switches and the tools.

use super::support::*;
use crate::answers::Ask;
use crate::engine::planning::steady_state;
use crate::scene::Output;
use crate::scene::faults::Fault;
use crate::settings::config::Config;
use crate::settings::{DECLARATIONS, Group, Settings};
use crate::sync::checker;
use crate::sync::strategy::QueueLayout;
use crate::ui::Action;
use egui::Key;
use egui::accesskit::{Role, Toggled};
use egui_kittest::kittest::{NodeT, Queryable};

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
    assert!(shows(&panel, "Async compute does nothing here: this device has one queue"));
    click(&mut panel, "Break a dependency");
    assert!(is_disabled(&panel, "missing-semaphore"));
    assert_eq!(click(&mut panel, "Emulate a compute queue"), [Action::EmulateQueue(true)]);
    click(&mut panel, "missing-barrier");
    assert_eq!(click(&mut panel, "Emulate a compute queue"), [Action::EmulateQueue(true)], "edits come along");
}

#[test]
fn an_emulated_queue_is_called_so_and_promises_no_gain() {
    let mut panel = open(QueueLayout::Split);
    panel.state_mut().pass_ms = Some(0.1);
    panel.run_steps(40);
    assert!(shows(&panel, "async gains") && !shows(&panel, "emulate"));
    panel.state_mut().device.emulated_compute_queue = true;
    panel.run_steps(40);
    assert!(shows(&panel, "The compute queue is emulated") && !shows(&panel, "async gains"));
    assert_eq!(click(&mut panel, "Use real queues"), [Action::EmulateQueue(false)]);
}

#[test]
fn the_state_leaves_as_a_config_or_a_command_line() {
    let mut panel = open(QueueLayout::Split);
    click(&mut panel, "barriers=full");
    click(&mut panel, "Instruments and captures");
    assert!(copied_by(&mut panel, "Copy command line").starts_with("synclab run --set barriers=full "));
    assert!(is_disabled(&panel, "RenderDoc capture"));

    click(&mut panel, "Presets and configs");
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
    assert_eq!(click(&mut panel, "Time each pass alone"), [Action::Ask(Ask::TimeInIsolation)]);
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
    panel.get_by_label("1 note").hover();
    panel.run_steps(6);
    assert!(shows(&panel, "it takes longer"));
}

#[test]
fn every_pass_of_a_config_is_listed_with_its_queue() {
    let mut panel = open(QueueLayout::Split);
    let pass = |index| format!("[[pass]]\nname = 'p{index}'\nkind = 'compute'\nwork = 1\nasync = {}\n", index < 5);
    let config = Config::parse("my.toml", &("scene = 'none'\n".to_string() + &(0..20).map(pass).collect::<String>()));
    panel.state_mut().restart(config.unwrap().over(Settings::default()));
    settle(&mut panel);
    click(&mut panel, "20 passes");
    panel.run_steps(20);
    assert!((0..20).all(|index| panel.query_by_label(&format!("p{index}")).is_some()));
    assert_eq!(["compute", "graphics"].map(|queue| panel.query_all_by_label(queue).count()), [5, 15]);
    assert_eq!(click(&mut panel, "Add the galaxy"), [Action::set("scene", "particles")]);
}

#[test]
fn a_label_is_words_and_its_tooltip_has_the_key() {
    let mut panel = open(QueueLayout::Split);
    assert!(!shows(&panel, "sim_work"));
    panel.get_by_label("Simulation work").hover();
    panel.run_steps(6);
    assert!(shows(&panel, "sim_work") && shows(&panel, "octaves of turbulence"));
}

#[test]
fn enter_in_the_path_opens_the_config() {
    let mut panel = open(QueueLayout::Split);
    panel.state_mut().config_path = "balanced".into();
    click(&mut panel, "Presets and configs");
    panel.get_by_role(egui::accesskit::Role::TextInput).focus();
    settle(&mut panel);
    panel.key_press(egui::Key::Enter);
    assert_eq!(settle(&mut panel), [Action::Ask(crate::answers::Ask::Config("balanced".into()))]);
}
