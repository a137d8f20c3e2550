//! The panel with a real engine behind it, and its errands on their thread.

use super::{PanelHost, Requests};
use crate::engine::tests::lavapipe;
use crate::engine::{Engine, Target};
use crate::experiment::report;
use crate::experiment::results::Results;
use crate::settings::Settings;
use crate::settings::config::Config;
use egui::accesskit::Role;
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use std::path::Path;
use std::time::{Duration, Instant};

type LabHarness = Harness<'static, (PanelHost, Engine, Requests)>;

use crate::engine::breaking::break_with;

fn open() -> LabHarness {
    let light =
        Settings { particles: 256, size: [32, 32], bloom: false, lights: 0, backdrop: 0, ..Settings::default() };
    let engine = Engine::new(&lavapipe(), &light).unwrap();
    let frame = |ui: &mut egui::Ui, (host, engine, requests): &mut (PanelHost, Engine, Requests)| {
        host.show(ui, engine, requests);
        requests.settings.take().into_iter().for_each(|settings| engine.apply(&settings).unwrap());
        requests.edits.take().into_iter().for_each(|edits| engine.set_edits(edits));
        engine.frame(Target::default()).unwrap();
    };
    let lab = (PanelHost::new(false), engine, Requests::new(Config::default(), Default::default(), false));
    let mut harness = Harness::builder().with_size([1280.0, 1200.0]).build_ui_state(frame, lab);
    harness.state_mut().0.context = harness.ctx.clone();
    harness
}

fn click(lab: &mut LabHarness, label: &str) {
    lab.get_by_label(label).click_accesskit();
    lab.run_steps(3);
}

fn shows(lab: &LabHarness, text: &str) -> bool {
    lab.query_all_by_label_contains(text).next().is_some()
}

/// The errand has a thread of its own, so how many frames it takes is not known.
fn run_until(lab: &mut LabHarness, reached: impl Fn(&LabHarness) -> bool) {
    let deadline = Instant::now() + Duration::from_secs(600);
    while !reached(lab) {
        assert!(Instant::now() < deadline, "the panel hangs");
        lab.step();
    }
}

fn run_until_answered(lab: &mut LabHarness) {
    run_until(lab, |lab| lab.query_by_label("Stop").is_none());
}

fn open_config(lab: &mut LabHarness, path: &Path) {
    lab.get_all_by_role(Role::TextInput).next().unwrap().focus();
    lab.step();
    lab.key_press_modifiers(egui::Modifiers::COMMAND, egui::Key::A);
    lab.get_all_by_role(Role::TextInput).next().unwrap().type_text(path.to_str().unwrap());
    lab.step();
    click(lab, "Open config");
}

#[test]
fn a_switch_is_measured_between_frames_that_stay_out_of_the_timeline_and_the_report_takes_the_result() {
    let mut lab = open();
    click(&mut lab, "barriers=full");
    run_until_answered(&mut lab);
    assert!(shows(&lab, "software device"));
    let (host, engine, _) = lab.state();
    let last_timed = engine.timeline().frames().back().unwrap().number;
    assert!(last_timed < 30 && engine.frames() > last_timed + 3, "{last_timed} of {}", engine.frames());

    let file = tempfile::NamedTempFile::new().unwrap();
    serde_json::to_writer(&file, &host.answers().export(None).unwrap()).unwrap();
    let results = Results::load(file.path()).unwrap();
    assert!(results.comparisons[0].control.samples_ms.len() >= 10 && results.is_faultless());
    assert!(report::page(&[results]).contains("barriers=full"));
    lab.run_steps(8);
    assert!(lab.state().1.timeline().frames().back().unwrap().number > last_timed, "the timeline goes on");
}

#[test]
fn a_config_takes_over_from_advice_and_the_way_back_restores_the_scene() {
    let (mut lab, folder) = (open(), tempfile::tempdir().unwrap());
    let (home, path) = (lab.state().1.settings().clone(), folder.path().join("my.toml"));
    click(&mut lab, "Advise");
    run_until(&mut lab, |lab| shows(lab, "Searching"));
    click(&mut lab, "Presets and configs");
    open_config(&mut lab, &path);
    assert!(lab.state().2.message.as_ref().is_some_and(|it| it.contains("my.toml")) && shows(&lab, "Stop"));

    std::fs::write(&path, "scene = 'none'\n[[pass]]\nname = 'fog'\nkind = 'compute'\nwork = 1").unwrap();
    click(&mut lab, "Open config");
    run_until_answered(&mut lab);
    assert!(shows(&lab, "fog") && shows(&lab, "This frame has no picture"));
    assert!(lab.state().2.command_line(&lab.state().1).contains("my.toml"));
    click(&mut lab, "Back to my scene");
    assert!(*lab.state().1.settings() == home && !shows(&lab, "Back to my scene"));
}

#[test]
fn a_configs_edits_outlast_another_scene_and_every_save_leaves_a_file_that_opens() {
    let (mut lab, folder) = (open(), tempfile::tempdir().unwrap());
    let [edited, faulty] = ["edited.toml", "faulty.toml"].map(|name| folder.path().join(name));
    let texts = [
        "particles = 256\nbreak = ['widen=history,trails,tonemap']\n",
        "particles = 256\nbreak = ['missed-mip']\nbloom = false\n",
    ];
    click(&mut lab, "Presets and configs");
    for (path, text) in [&edited, &faulty].into_iter().zip(texts) {
        std::fs::write(path, text).unwrap();
        open_config(&mut lab, path);
        run_until_answered(&mut lab);
        click(&mut lab, "Replace config");
        assert_eq!(std::fs::read_to_string(path).unwrap(), text);
    }
    click(&mut lab, "Back to my scene");
    assert!(lab.state().2.command_line(&lab.state().1).contains("widen=history"));

    open_config(&mut lab, &edited);
    run_until_answered(&mut lab);
    let settings = Settings { trails: false, ..lab.state().1.settings().clone() };
    lab.state_mut().2.settings = Some(settings);
    lab.run_steps(6);
    click(&mut lab, "Replace config");
    assert!(shows(&lab, "Nothing was saved") && std::fs::read_to_string(&edited).unwrap() == texts[0]);
}

const TWO_EDITS: &str = "particles = 256\nbreak = ['widen=history,trails,tonemap', 'widen=hdr,particles,trails']\n";

/// Opens a config with two edits, takes one back and throws a switch.
fn change_a_config(lab: &mut LabHarness, path: &Path) {
    std::fs::write(path, TWO_EDITS).unwrap();
    click(lab, "Presets and configs");
    open_config(lab, path);
    run_until_answered(lab);
    ["Undo", "events=on", "Stop"].iter().for_each(|label| click(lab, label));
}

fn has_those_changes(lab: &LabHarness) -> bool {
    lab.state().1.settings().events && shows(lab, "1 edit by hand")
}

#[test]
fn a_configs_unsaved_changes_and_their_undo_outlast_leaving_it_and_a_change_of_its_file() {
    let (mut lab, file) = (open(), tempfile::NamedTempFile::new().unwrap());
    change_a_config(&mut lab, file.path());
    click(&mut lab, "Back to my scene");
    assert!(shows(&lab, "Back in your scene") && shows(&lab, "unsaved changes") && !shows(&lab, "Events: off to on"));
    std::fs::write(&file, "not a config").unwrap();
    click(&mut lab, "Open config");
    assert!(has_those_changes(&lab) && shows(&lab, "It has your unsaved changes"));

    std::fs::write(&file, "particles = 512\n").unwrap();
    click(&mut lab, "Open config");
    run_until_answered(&mut lab);
    assert_eq!(lab.state().1.settings().particles, 512);
    click(&mut lab, "Back to my scene");
    assert!(has_those_changes(&lab));
    click(&mut lab, "Redo");
    assert!(shows(&lab, "2 edits by hand"));
}

#[test]
fn edits_that_a_fault_has_shelved_outlast_leaving_a_config_that_has_that_fault() {
    let (mut lab, file) = (open(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, "particles = 256\nbreak = ['missing-barrier']\n").unwrap();
    click(&mut lab, "Presets and configs");
    open_config(&mut lab, file.path());
    run_until_answered(&mut lab);
    // A finding has a line of that name too.
    let fix = |lab: &mut LabHarness| {
        lab.get_all_by_role_and_label(Role::Button, "Fix").next().unwrap().click_accesskit();
        lab.run_steps(3);
    };
    fix(&mut lab);
    let by_hand = "widen=history,trails,tonemap".parse().unwrap();
    let engine = &mut lab.state_mut().1;
    let (_, edits) =
        break_with(&[by_hand], engine.settings().clone(), |same| same, engine.device().capabilities()).unwrap();
    engine.set_edits(edits);
    lab.run_steps(3);
    ["Break a dependency", "missing-barrier", "Back to my scene", "Open config"]
        .iter()
        .for_each(|label| click(&mut lab, label));
    fix(&mut lab);
    assert!(shows(&lab, "1 edit by hand"));
}

#[test]
fn another_device_goes_on_with_the_scene_its_edits_the_panes_and_the_way_back() {
    let (mut lab, file) = (open(), tempfile::NamedTempFile::new().unwrap());
    let home = lab.state().1.settings().clone();
    change_a_config(&mut lab, file.path());
    click(&mut lab, "Frame");
    let mut next = open();
    let (host, engine, requests) = lab.state_mut();
    let handover = std::mem::replace(host, PanelHost::new(false)).hand_over(engine, requests);
    let (host, engine, requests) = next.state_mut();
    host.take_over(handover, engine, requests);
    next.run_steps(3);
    assert!(has_those_changes(&next) && shows(&next, "Picture of the frame") && shows(&next, "Findings"));
    click(&mut next, "Replace config");
    let saved = std::fs::read_to_string(&file).unwrap();
    assert!(saved.contains("events") && !saved.contains("widen=hdr") && saved.lines().count() == 3, "{saved}");
    click(&mut next, "Back to my scene");
    assert!(*next.state().1.settings() == home);
}
