//! Faults, edits by hand and exercises.

use super::support::*;
use crate::engine::breaking::{break_with, configure};
use crate::engine::planning::{UneditedPlan, steady_state};
use crate::gpu::info::Capabilities;
use crate::panel_host::Surroundings;
use crate::scene::Output;
use crate::scene::faults::{FAULTS, Fault};
use crate::settings::Settings;
use crate::settings::config::{Config, ConfigSaver};
use crate::sync::edit::{Change, Edit, EditTarget};
use crate::sync::plan::{Command, Item, Plan, Site};
use crate::sync::strategy::QueueLayout;
use crate::ui::{Action, command_line};
use egui::{Key, Modifiers};
use egui_kittest::kittest::{NodeT, Queryable};

/// With the list of faults open, and one light.
fn open_faults() -> PanelHarness {
    let mut panel = open(QueueLayout::Split);
    panel.state_mut().settings.lights = 1;
    press(&mut panel, "Break a dependency");
    panel
}

/// Clicks the first thing with this label, even if it is scrolled out of sight.
fn press(panel: &mut PanelHarness, label: &str) -> Vec<Action> {
    let button = panel.query_all_by_label(label).find(|it| it.accesskit_node().role() != egui::accesskit::Role::Label);
    let button = button.unwrap_or_else(|| panic!("`{label}` is not offered"));
    button.click_accesskit();
    settle(panel)
}

/// `pass NAME`, `wait SEMAPHORE`, `entry REASON` for the last entry with that reason, or `first REASON`.
fn find(plan: &Plan, what: &str) -> Option<Site> {
    let (kind, name) = what.split_once(' ')?;
    let mut entries = (plan.sited_commands())
        .flat_map(|(site, command)| command.barrier_items().map(move |item| site.at(item)).zip(command.barriers()))
        .filter(|(_, entry)| entry.reasons.iter().any(|reason| EditTarget::of(reason).to_string() == name))
        .map(|(site, _)| site);
    match kind {
        "pass" => plan.sited_commands().find(|(_, it)| it.name().is_some_and(|it| **it == *name)).map(|it| it.0),
        "wait" => plan.submits.iter().enumerate().find_map(|(submit, it)| {
            let index = it.waits.iter().position(|wait| *plan.semaphores[wait.semaphore].name == *name)?;
            Some(Site::of_submit(submit).at(Item::Wait(index)))
        }),
        "first" => entries.next(),
        _ => entries.last(),
    }
}

/// Opens the editor on something, and clicks each of the labels, which have `; ` between them.
fn edit(panel: &mut PanelHarness, what: &'static str, labels: &str) {
    panel.state_mut().edited = Some(std::sync::Arc::new(move |plan| find(plan, what)));
    settle(panel);
    labels.split_terminator("; ").for_each(|label| drop(press(panel, label)));
}

fn plan_of(panel: &PanelHarness) -> Plan {
    let lab = panel.state();
    Plan::clone(&steady_state(&lab.settings, &lab.device, &Output::default(), &lab.edits).unwrap().1.described)
}

fn practise(panel: &mut PanelHarness, name: &str) {
    press(panel, "Exercises");
    press(panel, &format!("Exercise {}", Fault::named(name).unwrap().exercise_number()));
}

const LIGHT: &str = "entry scattered light: light -> gather lights";
const HDR: &str = "entry hdr: particles -> trails";
const RENDER_COPY: &str = "entry render copy: simulate -> particles";
const FROM_COMPUTE: &str = "Edit the source; Source stages: COMPUTE_SHADER; Source accesses: SHADER_STORAGE_WRITE";

#[test]
fn masks_are_picked_and_undone_and_the_checker_answers() {
    let mut panel = open_faults();
    edit(&mut panel, LIGHT, "Source accesses: SHADER_STORAGE_WRITE");
    assert!(shows(&panel, "1 edit by hand") && shows(&panel, "1 hazard found"));
    edit(&mut panel, LIGHT, "Source accesses: MEMORY_WRITE");
    assert!(shows(&panel, "source is COMPUTE_SHADER / MEMORY_WRITE") && shows(&panel, "No hazard"));
    press(&mut panel, "Undo");
    assert!(shows(&panel, "1 hazard found"));
    panel.key_press_modifiers(Modifiers::COMMAND, Key::Z);
    settle(&mut panel);
    assert!(panel.state().edits.is_empty() && !shows(&panel, "by hand"));
    panel.key_press_modifiers(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
    settle(&mut panel);
    assert!(shows(&panel, "1 hazard found"));
    press(&mut panel, "Redo");
    press(&mut panel, "Time it");
    let (timed, _) = panel.state().answers.inquiries[0].switch.clone().unwrap();
    assert!(
        panel.state_mut().answers.take_errand().is_some()
            && timed.before.edits.is_empty()
            && timed.after.edits.len() == 1
    );
    press(&mut panel, "Undo");
    edit(&mut panel, LIGHT, "Source accesses: SHADER_STORAGE_WRITE");
    assert_eq!(panel.state().edits, [], "what is as planned again is no edit");
}

#[test]
fn a_barrier_is_deleted_put_back_inserted_and_moved() {
    let mut panel = open_faults();
    let planned = plan_of(&panel);
    edit(&mut panel, LIGHT, "Change: Delete");
    assert!(shows(&panel, "1 hazard found"));
    edit(&mut panel, "pass gather lights", "Add: The planned barrier on scattered light");
    assert_eq!(plan_of(&panel), planned);

    edit(&mut panel, LIGHT, "Change: Delete");
    edit(&mut panel, "pass gather lights", "Insert a barrier on: all memory; Change: Widen; Move: One pass earlier");
    assert!(shows(&panel, "2 edits by hand") && shows(&panel, "No hazard"));
    let (plan, inserted) = (plan_of(&panel), "entry all memory: before gather lights");
    let next = find(&plan, inserted).unwrap().command.unwrap() + 1;
    assert_eq!(find(&plan, "pass backdrop").unwrap().command, Some(next));
    edit(&mut panel, inserted, "Move: One pass earlier");
    assert!(shows(&panel, "1 hazard found"), "it is ahead of the light now");
    press(&mut panel, "Take back edit 1");
    assert!(shows(&panel, "No hazard"));
    press(&mut panel, "Clear");
    assert_eq!(plan_of(&panel), planned);
}

#[test]
fn what_would_be_an_invalid_call_is_not_offered() {
    let mut panel = open_faults();
    edit(&mut panel, "first render copy: simulate -> particles", "");
    assert!(shows(&panel, "Source stages: COMPUTE_SHADER") && shows(&panel, "Source accesses: SHADER_WRITE"));
    for absent in ["Source stages: FRAGMENT_SHADER", "Source accesses: TRANSFER_WRITE", "Destination stages"] {
        assert!(!shows(&panel, absent), "{absent} in a release on the compute queue");
    }
    edit(&mut panel, HDR, "");
    assert!(is_disabled(&panel, "Move: One pass earlier") && is_disabled(&panel, "Move: One pass later"));
    assert!(shows(&panel, "Change: Empty the masks") && !shows(&panel, "Change: Delete"));
    edit(&mut panel, "wait simulate done", "");
    assert!(is_disabled(&panel, "Wait stages: ALL_COMMANDS"));
    edit(&mut panel, "entry read-back: simulate -> host", "");
    assert!(shows(&panel, "This cannot be edited"));

    panel.state_mut().settings.assign("api=legacy").unwrap();
    edit(&mut panel, LIGHT, "Source stages: DRAW_INDIRECT");
    assert!(shows(&panel, "Source accesses: SHADER_WRITE") && !shows(&panel, "Source accesses: SHADER_STORAGE"));
    let plan = plan_of(&panel);
    assert!(matches!(plan.command_at(find(&plan, LIGHT).unwrap()), Some(Command::Barrier(alone)) if alone.len() == 1));
}

#[test]
fn the_editor_stays_under_the_pointer_while_the_findings_and_the_masks_change() {
    let mut panel = open_faults();
    press(&mut panel, "wrong-source-stage");
    let label = "Source stages: ALL_COMMANDS";
    let place = panel.get_by_label(label).rect();
    panel.get_by_label(label).hover();
    settle(&mut panel);
    for label in ["Source stages: LATE_FRAGMENT_TESTS", label, "Source accesses: MEMORY_WRITE"] {
        click(&mut panel, label);
    }
    assert!(shows(&panel, "No hazards."));
    assert_eq!(panel.get_by_label(label).rect(), place);
}

#[test]
fn an_order_without_visibility_is_not_called_enough() {
    let mut panel = open_faults();
    press(&mut panel, "execution-only");
    assert!(shows(&panel, "light comes before gather lights, but order is not enough"));
    assert!(shows(&panel, "settings changed"));
    panel.query_all_by_label("barrier on scattered light").last().unwrap().click();
    settle(&mut panel);
    press(&mut panel, "Change: Widen");
    assert!(shows(&panel, "Finding: over-wide barrier on scattered light") && shows(&panel, "Waste"));
}

#[test]
fn an_edit_that_a_switch_rules_out_says_why_and_is_not_copied() {
    let mut panel = open_faults();
    panel.state_mut().settings.use_async = false;
    edit(&mut panel, RENDER_COPY, "Source stages: FRAGMENT_SHADER");
    panel.state_mut().settings.use_async = true;
    settle(&mut panel);
    assert!(shows(&panel, "Not made, since a compute queue has no FRAGMENT_SHADER"));
    let lab = panel.state();
    assert!(!command_line(&Config::default(), &lab.settings, &lab.edits, &lab.device).contains("--break"));
}

#[test]
fn leaving_a_fault_brings_back_the_settings_and_the_edits_from_before_it() {
    let mut panel = open_faults();
    edit(&mut panel, HDR, "Change: Widen");
    let state = |panel: &PanelHarness| (panel.state().settings.clone(), panel.state().edits.clone());
    let before = state(&panel);
    press(&mut panel, "missed-layer");
    assert!(shows(&panel, "Fault: missed-layer") && shows(&panel, "hazards found"));
    press(&mut panel, "missed-mip");
    press(&mut panel, "overwrite-in-use");
    let last = Fault::named("overwrite-in-use").unwrap();
    assert_eq!(state(&panel), (last.prepare(&before.0), vec![last.edit()]), "bloom is off again");
    press(&mut panel, "Fix");
    assert_eq!(state(&panel), before);
    press(&mut panel, "Undo");
    assert_eq!(state(&panel), (last.prepare(&before.0), vec![last.edit()]));

    press(&mut panel, "Reset to defaults");
    let defaults = Settings { bloom: false, lights: 0, ..Settings::default() };
    assert_eq!(state(&panel), (defaults.clone(), Vec::new()));
    ["Undo", "Fix"].iter().for_each(|label| drop(press(&mut panel, label)));
    assert_eq!(state(&panel), before);
}

#[test]
fn an_exercise_keeps_its_answer_until_it_is_asked_and_tells_correct_from_minimal() {
    let (mut panel, fault) = (open_faults(), Fault::named("execution-only").unwrap());
    practise(&mut panel, fault.name);
    let card = |panel: &PanelHarness| panel.get_by_label("Leave").rect();
    let first = card(&panel);
    edit(&mut panel, LIGHT, "");
    for secret in fault.hints().into_iter().chain([fault.name, "masks emptied", "As planned"]) {
        assert!(!shows(&panel, secret), "{secret}");
    }
    panel.key_press_modifiers(Modifiers::COMMAND, Key::Z);
    for hint in fault.hints() {
        press(&mut panel, "Hint");
        assert!(shows(&panel, hint) && shows(&panel, "1 hazard to go") && card(&panel) == first, "{hint}");
    }
    assert!(is_disabled(&panel, "Hint"));

    edit(&mut panel, LIGHT, "Change: Widen");
    assert!(shows(&panel, "Correct, but not minimal") && !shows(&panel, "Hint: "));
    press(&mut panel, "Hint");
    assert!(shows(&panel, "Hint: the barrier on scattered light is wider") && card(&panel) == first);
    press(&mut panel, "Undo");

    panel.state_mut().settings.lights = 0;
    settle(&mut panel);
    assert!(shows(&panel, "Hidden by the settings"));
    press(&mut panel, "Start again");
    edit(
        &mut panel,
        LIGHT,
        "Source accesses: SHADER_WRITE; Edit the destination; Destination accesses: SHADER_STORAGE_READ",
    );
    assert!(shows(&panel, "Correct and minimal") && shows(&panel, "Exercise 5, solved"));
    press(&mut panel, "Next");
    assert!(shows(&panel, "Exercise 6: Stages and accesses") && !shows(&panel, "Hint 3"));
}

#[test]
fn a_wait_that_holds_up_everything_is_correct_but_not_minimal() {
    let mut panel = open_faults();
    practise(&mut panel, "late-wait");
    edit(&mut panel, "wait simulate done", "Wait stages: ALL_COMMANDS");
    assert!(shows(&panel, "Correct, but not minimal") && shows(&panel, "the wait for \"simulate done\" does more"));
}

#[test]
fn a_catch_all_access_is_correct_but_not_minimal() {
    let mut panel = open_faults();
    practise(&mut panel, "source-none");
    edit(&mut panel, LIGHT, "Source stages: COMPUTE_SHADER; Source accesses: MEMORY_WRITE");
    press(&mut panel, "Hint");
    assert!(shows(&panel, "Correct, but not minimal") && shows(&panel, "has the catch-all MEMORY_WRITE"));
}

#[test]
fn edits_that_came_at_once_are_undone_one_by_one_and_redo_stays_in_its_place() {
    let mut panel = open(QueueLayout::Split);
    let lab = panel.state_mut();
    let widened = ["widen=hdr,particles,trails", "widen=history,trails,tonemap"].map(|it| it.parse().unwrap());
    lab.edits = break_with(&widened, lab.settings.clone(), |same| same, &lab.device).unwrap().1;
    settle(&mut panel);
    let redo = panel.get_by_label("Redo").rect();
    for left in ["1 edit by hand", "No edits"] {
        press(&mut panel, "Undo");
        assert!(shows(&panel, left) && panel.get_by_label("Redo").rect() == redo, "{left}");
    }
    press(&mut panel, "Redo");
    assert!(shows(&panel, "1 edit by hand"));
    ["Undo", "Close"].iter().for_each(|label| drop(press(&mut panel, label)));
    assert!(!shows(&panel, "No edits"));
}

fn open_faults_at_1280_by_720() -> PanelHarness {
    let mut panel = open_faults();
    panel.set_size(egui::vec2(1280.0, 720.0));
    settle(&mut panel);
    panel
}

#[test]
fn every_exercise_opens_with_nothing_selected_and_shows_its_hints_whole() {
    let mut panel = open_faults_at_1280_by_720();
    for fault in FAULTS {
        practise(&mut panel, fault.name);
        assert!(shows(&panel, "That is the exercise.") && shows(&panel, "Click a pass"), "{}", fault.name);
        let button = panel.get_by_label("Hint").rect();
        for hint in fault.hints() {
            press(&mut panel, "Hint");
            assert!(painted_whole(&panel, hint).is_some() && panel.get_by_label("Hint").rect() == button, "{hint}");
        }
    }
}

#[test]
fn a_barrier_between_a_hazards_ends_has_room_and_its_fix_stays_in_sight_beside_the_editor() {
    let mut panel = open_faults_at_1280_by_720();
    panel.state_mut().settings.bloom = true;
    press(&mut panel, "missing-transfer");
    assert!(shows(&panel, "on `compute`, just before the barrier call after `simulate`, record"));
    assert!(shows(&panel, "on `graphics`, just before `particles`, record"));
    press(&mut panel, "execution-only");
    let [write, read] = ["light writes scattered light", "gather lights reads scattered light"]
        .map(|label| panel.get_by_label(label).rect().center());
    assert!(read.x - write.x >= 58.0, "{write} {read}");
    let tags = panel.output().shapes.iter().filter_map(|clipped| match &clipped.shape {
        egui::Shape::Text(text) if text.galley.text() == "read-after-write" => Some(text.visual_bounding_rect()),
        _ => None,
    });
    let [tag] = tags.collect::<Vec<_>>()[..] else { panic!("the hazard has one tag") };
    let is_sign = |it: &egui_kittest::Node| it.rect().size() == egui::Vec2::splat(4.0);
    let signs: Vec<_> =
        panel.query_all_by_role(egui::accesskit::Role::Button).filter(is_sign).map(|it| it.rect()).collect();
    assert!(!signs.is_empty() && !signs.iter().any(|sign| sign.intersects(tag)));

    let is_between = |it: &egui_kittest::Node| (write.x..read.x).contains(&it.rect().center().x);
    panel.query_all_by_label("barrier on scattered light").find(is_between).unwrap().click();
    settle(&mut panel);
    assert!(shows(&panel, "Change: Widen") && painted_whole(&panel, "just before `gather lights`").is_some());
}

#[test]
fn a_scrolled_editor_holds_still_when_it_gets_fewer_buttons() {
    let mut panel = open_faults_at_1280_by_720();
    press(&mut panel, "missed-mip");
    press(&mut panel, "Change: Widen");
    let unscrolled = panel.get_by_label("Edit the destination").rect();
    panel.get_by_label("Edit the destination").scroll_down();
    panel.run_steps(8);
    panel.get_by_label("Edit the destination").hover();
    settle(&mut panel);
    let place = panel.get_by_label("Edit the destination").rect();
    assert!(place.top() < unscrolled.top() - 50.0);
    click(&mut panel, "Edit the destination");
    press(&mut panel, "Change: Empty the masks");
    assert_eq!(panel.get_by_label("Edit the destination").rect(), place);
}

#[test]
fn cards_and_a_long_message_hide_no_button_of_a_frame_without_a_picture() {
    let mut panel = open_faults_at_1280_by_720();
    let text = "scene = 'none'\nbreak = ['drop=a,one,two']\nbuffer = [{ name = 'a', size = 256 }]\n\
        pass = [{ name = 'one', kind = 'compute', work = 1, writes = 'a' }, \
        { name = 'two', kind = 'compute', work = 1, reads = 'a' }]";
    let lab = panel.state_mut();
    let config = Config::parse("my.toml", text).unwrap();
    (lab.settings, lab.edits) = configure(&config, &[], Settings::default(), &lab.device).unwrap();
    (lab.answers.scene, lab.message) = (config.origin, Some(&*"A long message. ".repeat(20).leak()));
    settle(&mut panel);
    let [clear, add, ok] = ["Clear", "Add the galaxy", "OK"].map(|label| painted_whole(&panel, label).unwrap());
    assert!(clear.bottom() < add.top() && add.bottom() < ok.top() && painted_whole(&panel, "A long message").is_some());
    assert_eq!(click(&mut panel, "OK"), [Action::DismissMessage]);
    assert_eq!(click(&mut panel, "Add the galaxy"), [Action::set("scene", "particles")]);
}

/// What each fault's last hint says to do.
#[test]
fn every_exercise_can_be_solved_with_the_offered_controls() {
    let to =
        |stage, access| format!("Edit the destination; Destination stages: {stage}; Destination accesses: {access}");
    let insert = |on, dst| format!("Insert a barrier on: {on}; {FROM_COMPUTE}; {dst}");
    let solution = |name| -> (_, String) {
        match name {
            "missing-barrier" => {
                ("pass gather lights", insert("scattered light", to("COMPUTE_SHADER", "SHADER_STORAGE_READ")))
            }
            "wrong-source-stage" => (
                HDR,
                "Edit the source; Source stages: FRAGMENT_SHADER; Source stages: COLOR_ATTACHMENT_OUTPUT; \
                    Source accesses: COLOR_ATTACHMENT_WRITE"
                    .into(),
            ),
            "wrong-destination-stage" => (
                RENDER_COPY,
                to("VERTEX_ATTRIBUTE_INPUT", "VERTEX_ATTRIBUTE_READ") + "; Destination stages: VERTEX_SHADER",
            ),
            "source-none" => (LIGHT, FROM_COMPUTE.into()),
            "execution-only" => (
                LIGHT,
                "Edit the source; Source accesses: SHADER_STORAGE_WRITE; Edit the destination; \
                    Destination accesses: SHADER_STORAGE_READ"
                    .into(),
            ),
            "forgotten-indirect-read" => {
                ("pass particles", insert("draw arguments", to("DRAW_INDIRECT", "INDIRECT_COMMAND_READ")))
            }
            "history-discarded" => ("entry history: trails -> tonemap", "Old layout: COLOR_ATTACHMENT_OPTIMAL".into()),
            "missed-mip" => (
                "entry bloom down: downsample 0 -> downsample 1",
                format!("{FROM_COMPUTE}; {}", to("COMPUTE_SHADER", "SHADER_SAMPLED_READ")),
            ),
            "missed-layer" => (
                "entry shadow map: shadow 3 -> lighting",
                "Edit the source; Source stages: EARLY_FRAGMENT_TESTS; Source stages: LATE_FRAGMENT_TESTS; \
                    Source accesses: DEPTH_STENCIL_ATTACHMENT_WRITE; "
                    .to_string()
                    + &to("COMPUTE_SHADER", "SHADER_SAMPLED_READ"),
            ),
            "missing-semaphore" => ("pass particles", "Add: A wait for \"simulate done\"".into()),
            "late-wait" => ("wait simulate done", "Wait stages: DRAW_INDIRECT".into()),
            "overwrite-in-use" => ("pass simulate", "Add: A wait for \"particles done\"".into()),
            "early-event" => ("first render copy: simulate -> particles", "Move: One pass later".into()),
            "missing-release" => ("pass simulate", "Add: A release of render copy".into()),
            "missing-acquire" => ("pass particles", "Add: An acquire of render copy".into()),
            "missing-transfer" => ("pass particles", "Add: A release and an acquire of render copy".into()),
            "narrow-transfer-wait" => ("wait simulate done", "Wait stages: ALL_COMMANDS".into()),
            _ => panic!("{name} needs a solution here"),
        }
    };
    let mut panel = open_faults();
    for fault in FAULTS {
        practise(&mut panel, fault.name);
        assert!(shows(&panel, " to go"), "{}", fault.name);
        let (what, labels) = solution(fault.name);
        edit(&mut panel, what, &labels);
        assert!(shows(&panel, "Correct and minimal"), "{}: {:#?}", fault.name, panel.state().edits);
    }
    assert!(is_disabled(&panel, "Next"));
}

/// Saves to a file with this text, and starts a lab from it.
fn saved_and_loaded(panel: &mut PanelHarness, old: &str) -> (String, Settings, Vec<Edit>) {
    let (lab, file) = (panel.state_mut(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, old).unwrap();
    let config = Config::load(file.path()).unwrap();
    let around = Surroundings { device: &lab.device, config: &config, displaced: &mut lab.displaced };
    let (own, edits) = lab.workbench.to_save(&lab.settings, &around);
    let mut saver = ConfigSaver::new(config, &Settings::default());
    saver.edits = edits;
    saver.save(file.path(), &own, &lab.device).unwrap();
    let (settings, edits) = configure(&saver.config, &[], Settings::default(), &lab.device).unwrap();
    (std::fs::read_to_string(file).unwrap(), settings, edits)
}

#[test]
fn edits_by_hand_are_saved_and_a_fault_only_once_it_is_edited() {
    let mut panel = open_faults();
    let own = panel.state().settings.clone();
    let old = "break = ['widen=hdr,particles,trails'] # mine\n";
    let (text, ..) = saved_and_loaded(&mut panel, old);
    assert!(text.starts_with(old), "--break had only put them aside: {text}");
    edit(&mut panel, HDR, "Change: Widen; Change: As planned");
    let (text, _, edits) = saved_and_loaded(&mut panel, old);
    assert!(text.starts_with("break = [] # mine\n") && edits.is_empty(), "{text}");

    edit(&mut panel, LIGHT, "Change: Delete");
    edit(&mut panel, "pass gather lights", &format!("Insert a barrier on: scattered light; {FROM_COMPUTE}"));
    let by_hand = panel.state().edits.clone();
    press(&mut panel, "missed-mip");
    let (text, settings, edits) = saved_and_loaded(&mut panel, "# mine\n");
    assert_eq!((text.contains("# mine"), settings, edits), (true, own, by_hand), "{text}");

    edit(&mut panel, HDR, "Change: Widen");
    let (_, settings, edits) = saved_and_loaded(&mut panel, "");
    assert_eq!((&settings, &edits), (&panel.state().settings, &panel.state().edits));
}

#[test]
fn a_copied_command_line_tells_apart_dependencies_with_the_same_names() {
    let config = Config::parse("my.toml", include_str!("../../../tests/gpu/correctness/awkward-names.toml")).unwrap();
    let mut settings = config.over(Settings::default());
    settings.assign("schedule=declared").unwrap();
    let device = Capabilities::imagined(QueueLayout::Split);
    let plan = UneditedPlan::plan(&settings, &device).unwrap();
    let alike = EditTarget::all_in(&plan).into_iter().filter(|it| it.names.join(",") == "hdr,particles,trails");
    let edits: Vec<_> = alike.map(|target| Edit { target, change: Change::DropBarrier }).collect();
    assert_eq!(edits.len(), 2);
    for edit in edits {
        let command = command_line(&config, &settings, std::slice::from_ref(&edit), &device);
        let breakage = command.split_once("--break ").unwrap().1.trim_matches('\'').parse().unwrap();
        assert_eq!(break_with(&[breakage], settings.clone(), |same| same, &device).unwrap().1, [edit]);
    }
}
