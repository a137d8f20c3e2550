//! What a click is answered with. The log is the real one, and each test plays the GPU.

use super::support::*;
use crate::answers::{Errand, SHOWCASES};
use crate::engine::planning::steady_state;
use crate::experiment::answer::Recommendation;
use crate::experiment::comparison::Bar;
use crate::experiment::results::{Question, Results};
use crate::gpu::info::{Capabilities, DeviceKind};
use crate::measure::statistics::Verdict;
use crate::scene::Output;
use crate::settings::config::preset_names;
use crate::settings::{Scene, Settings};
use crate::sync::strategy::QueueLayout;
use crate::ui::Action;
use egui_kittest::kittest::Queryable;

/// A comparison of two sides, the first of which takes 2 ms.
fn results(verdict: Verdict, percent: f64, noise_percent: f64) -> Results {
    let mut results: Results = serde_json::from_str(include_str!("../../../tests/results/version-1.json")).unwrap();
    let comparison = &mut results.comparisons[0];
    (comparison.caveats, results.notes) = Default::default();
    comparison.results.truncate(1);
    comparison.variants.iter_mut().for_each(|side| (side.frame_ms, side.cpu_ms) = (2.0, 0.1));
    let result = &mut comparison.results[0];
    (result.verdict, result.change_percent, result.noise_percent) = (verdict, Some(percent), noise_percent);
    (result.interval_percent, result.caveats) = (Some([percent - 0.25, percent + 0.25]), Vec::new());
    results
}

/// Lets the frame settle, and returns what the log then wants done.
fn errand(panel: &mut PanelHarness) -> Option<Errand> {
    panel.run_steps(12);
    panel.state_mut().answers.take_errand().map(|(_, errand)| errand)
}

fn finish(panel: &mut PanelHarness, results: Results) {
    let lab = panel.state_mut();
    lab.answers.take_results(results, &lab.device);
    settle(panel);
}

fn measure(panel: &mut PanelHarness, switch: &str, results: Results) {
    click(panel, switch);
    errand(panel).expect("a switch is measured unasked");
    finish(panel, results);
}

fn sides(errand: Option<Errand>) -> [String; 2] {
    let Some(Errand::Compare { switchover, .. }) = errand else { panic!("{errand:?} is no comparison") };
    switchover.variants(1.0).map(|side| side.name)
}

/// Enters the scene that the log wants calibrated, as the host would.
fn enter(panel: &mut PanelHarness) {
    let Some(Errand::Calibrate(request)) = errand(panel) else { panic!("no scene was asked for") };
    panel.state_mut().enter(&request);
    settle(panel);
}

#[test]
fn a_switch_gets_a_mark_its_calls_and_then_a_verdict_unasked() {
    let mut panel = open(QueueLayout::Split);
    assert!(shows(&panel, "Throw a switch"));
    click(&mut panel, "sharing=concurrent");
    assert!(shows(&panel, "Buffer sharing: exclusive to concurrent") && shows(&panel, "2 transfers gone"));
    assert!(shows(&panel, "marked Buffer sharing concurrent") && shows(&panel, "Measuring"));
    assert!(panel.state_mut().answers.take_errand().is_none(), "the plot shows the new frame first");
    assert_eq!(sides(errand(&mut panel)), ["sharing=exclusive", "sharing=concurrent"]);
    finish(&mut panel, results(Verdict::Faster, -10.0, 0.1));
    assert!(shows(&panel, "10.0% faster") && shows(&panel, "2.00 to 1.80 ms") && shows(&panel, "95% interval -10.25%"));
    click(&mut panel, "Details");
    assert!(shows(&panel, "- compute: barrier, release") && shows(&panel, "A/A noise"));
}

#[test]
fn a_further_click_or_stop_supersedes_a_measurement_which_can_be_taken_up_again() {
    let mut panel = open(QueueLayout::Split);
    click(&mut panel, "barriers=coarse");
    errand(&mut panel);
    let first = panel.state().answers.inquiries[0].id;
    assert!(panel.state().answers.awaits(first));
    click(&mut panel, "barriers=full");
    assert!(shows(&panel, "other masks in"));
    assert_eq!(sides(errand(&mut panel)), ["barriers=coarse", "barriers=full"]);
    assert!(!panel.state().answers.awaits(first));
    click(&mut panel, "Stop");
    assert!(shows(&panel, "Stopped") && !panel.state().answers.is_measuring());
    click(&mut panel, "Measure");
    assert_eq!(sides(errand(&mut panel)), ["barriers=coarse", "barriers=full"]);
    click(&mut panel, "Recent answers");
    assert!(shows(&panel, "Barrier masks: precise to coarse: Not measured"));
}

#[test]
fn no_difference_says_why_from_what_was_measured() {
    let why = |switch, change: &dyn Fn(&mut Results)| {
        let (mut panel, mut results) = (open(QueueLayout::Split), results(Verdict::NoDifference, 0.0, 0.1));
        change(&mut results);
        measure(&mut panel, switch, results);
        assert!(shows(&panel, "No difference") && shows(&panel, "Try it where it can matter"));
        panel.state().answers.inquiries[0].reply().unwrap().why.clone()
    };
    let with_compute = |[start_ms, end_ms]: [f64; 2]| {
        let bar = |queue, start_ms, end_ms| Bar {
            frame: 0,
            queue,
            queue_name: "".into(),
            start_ms,
            end_ms,
            passes: "".into(),
        };
        why("async=off", &|it| {
            it.comparisons[0].variants[0].timeline = vec![bar(0, 0.0, 1.5), bar(1, start_ms, end_ms)]
        })
    };
    assert!(with_compute([0.0, 0.01]).contains("only 0.010 ms of work to hide"));
    assert!(with_compute([1.5, 2.0]).contains("the queues take turns"));
    assert!(with_compute([0.0, 1.0]).contains("overlap for 1.00 ms, and slow each other down"));
    assert!(why("barriers=full", &|_| ()).contains("µs apiece"));
    let busy_host = |it: &mut Results| it.comparisons[0].variants.iter_mut().for_each(|side| side.cpu_ms = 1.9);
    assert!(why("barriers=full", &busy_host).starts_with("The CPU sets the pace: it takes 1.90 ms of each 2.00 ms."));
}

#[test]
fn noise_is_inconclusive_and_never_no_difference() {
    let mut panel = open(QueueLayout::Split);
    measure(&mut panel, "barriers=full", results(Verdict::Inconclusive, 0.5, 4.0));
    assert!(shows(&panel, "Inconclusive") && shows(&panel, "differ by up to 4.0%") && !shows(&panel, "apiece"));
    click(&mut panel, "Measure longer");
    assert!(matches!(errand(&mut panel), Some(Errand::Compare { seconds: 5.0, .. })));
    assert_eq!(panel.state().answers.inquiries.len(), 2, "the first verdict stays listed");
}

#[test]
fn a_switch_with_nothing_to_act_on_says_so_and_leads_to_a_scene_where_it_has() {
    let mut panel = open(QueueLayout::Split);
    panel.state_mut().restart(Settings { bloom: false, lights: 0, backdrop: 0, trails: false, ..Settings::default() });
    click(&mut panel, "events=on");
    assert!(shows(&panel, "Nothing to measure") && shows(&panel, "no barrier can be split"));
    assert!(errand(&mut panel).is_none());
    click(&mut panel, "Try it where it can matter");
    enter(&mut panel);
    assert_eq!(panel.state().settings.scene, Scene::Particles);
    assert!(shows(&panel, "Events: off to on, in split-barrier") && shows(&panel, "new event"));
    assert_eq!(sides(errand(&mut panel)), ["events=off", "events=on"]);
    finish(&mut panel, results(Verdict::NoDifference, 0.0, 0.1));
    assert!(!shows(&panel, "Try it where"), "the lab is there already");
    assert_eq!(click(&mut panel, "Back to my scene"), [Action::LeaveScene]);
}

#[test]
fn every_preset_has_a_picture_and_a_question_that_changes_its_calls() {
    let mut presets: Vec<_> = SHOWCASES.iter().map(|it| it.preset).collect();
    presets.sort();
    assert_eq!(presets, preset_names().collect::<Vec<_>>());
    let mut panel = open(QueueLayout::Transfer);
    click(&mut panel, "Presets and configs");
    for preset in presets {
        panel.get_by_label(preset).click_accesskit();
        enter(&mut panel);
        assert_ne!(panel.state().settings.scene, Scene::None);
        assert!(matches!(errand(&mut panel), Some(Errand::Compare { .. })), "{preset}");
    }
}

#[test]
fn every_switch_that_a_preset_is_offered_for_changes_its_calls() {
    let (device, base) = (Capabilities::imagined(QueueLayout::Transfer), Settings::default());
    for switch in Settings::strategy_switches() {
        let other = switch.domain.choices().iter().find(|choice| **choice != switch.get(&base)).unwrap();
        let mut lab = ImaginedLab::new(QueueLayout::Transfer);
        lab.answers.follow(moment(&base, &[], &device, &lab.timeline));
        let mut thrown = base.clone();
        thrown.set(switch.key, other).unwrap();
        lab.answers.follow(moment(&thrown, &[], &device, &lab.timeline));
        let (switchover, _) = lab.answers.inquiries[0].switch.as_ref().unwrap();
        let Some(showcase) = SHOWCASES.iter().find(|it| it.suits(switch.key)) else { continue };
        let mut settings = showcase.request(Some(switchover), &thrown, &device).unwrap().settings;
        let plan = |settings: &Settings| steady_state(settings, &device, &Output::default(), &[]).unwrap().1.submitted;
        let after = plan(&settings);
        switch.copy(&base, &mut settings);
        assert!(plan(&settings) != after, "{} in {}", switch.key, showcase.preset);
    }
}

#[test]
fn a_hazard_gets_no_speed_verdict() {
    let mut panel = open(QueueLayout::Split);
    let lab = panel.state_mut();
    let fault = crate::scene::faults::Fault::named("missing-semaphore").unwrap();
    (lab.settings, lab.edits) = (fault.prepare(&lab.settings), vec![fault.edit()]);
    assert!(errand(&mut panel).is_none());
    assert!(shows(&panel, "Edited frame against the planner's") && shows(&panel, "This frame has a hazard"));
    assert!(is_disabled(&panel, "Advise"));
    panel.state_mut().edits.clear();
    assert!(errand(&mut panel).is_none() && shows(&panel, "The frame before had a hazard"));
}

#[test]
fn an_emulated_queue_shows_the_calls_and_times_only_what_stays_on_one_queue() {
    let mut panel = open(QueueLayout::Split);
    panel.state_mut().device.emulated_compute_queue = true;
    click(&mut panel, "sharing=concurrent");
    assert!(errand(&mut panel).is_none() && shows(&panel, "2 transfers gone") && shows(&panel, "is emulated here"));
    assert!(is_disabled(&panel, "Advise"));
    click(&mut panel, "barriers=full");
    assert!(errand(&mut panel).is_some());
    click(&mut panel, "Details");
    assert!(shows(&panel, "-   src COMPUTE_SHADER") && shows(&panel, "+   src ALL_COMMANDS"));
}

#[test]
fn slow_frames_wait_to_be_asked_on_a_gpu_and_shrink_on_a_cpu() {
    let slow = |kind| {
        let mut panel = open(QueueLayout::Split);
        (panel.state_mut().device.kind, panel.state_mut().pass_ms) = (kind, Some(40.0));
        click(&mut panel, "barriers=full");
        (errand(&mut panel), shows(&panel, "would make the window stutter"))
    };
    assert!(matches!(slow(DeviceKind::Discrete), (None, true)));
    assert!(matches!(slow(DeviceKind::Software), (Some(Errand::Compare { share: ..0.1, .. }), false)));
}

#[test]
fn measuring_unasked_can_be_turned_off_and_a_and_b_span_several_switches() {
    let mut panel = open(QueueLayout::Split);
    click(&mut panel, "Recent answers");
    click(&mut panel, "Measure every switch");
    assert!(is_disabled(&panel, "Compare A/B"));
    for label in ["Keep as A", "barriers=full", "async=off"] {
        click(&mut panel, label);
    }
    assert!(errand(&mut panel).is_none() && shows(&panel, "only on request"));
    click(&mut panel, "Compare A/B");
    assert!(shows(&panel, "Async compute and Barrier masks"));
    assert_eq!(sides(errand(&mut panel)), ["async=on,barriers=precise", "async=off,barriers=full"]);
}

#[test]
fn recent_verdicts_stay_listed_and_export_as_one_result() {
    let mut panel = open(QueueLayout::Split);
    click(&mut panel, "Recent answers");
    assert!(is_disabled(&panel, "Export all"));
    measure(&mut panel, "async=off", results(Verdict::Slower, 60.0, 0.1));
    measure(&mut panel, "async=on", results(Verdict::Faster, -37.5, 0.1));
    assert!(shows(&panel, "on to off: 60.0% slower") && shows(&panel, "off to on: 1.60x faster"));
    assert_eq!(click(&mut panel, "Export all"), [Action::Export(None)]);
    let exported = panel.state().answers.export(None).unwrap();
    assert_eq!(Vec::from_iter(exported.results.iter().map(|it| it.verdict)), [Verdict::Slower, Verdict::Faster]);
}

#[test]
fn a_verdict_outlives_a_change_of_queues_and_is_exported_apart() {
    let mut panel = open(QueueLayout::Split);
    click(&mut panel, "Recent answers");
    measure(&mut panel, "events=on", results(Verdict::Inconclusive, 0.5, 3.0));
    click(&mut panel, "async=off");
    let lab = panel.state_mut();
    lab.answers = std::mem::take(&mut lab.answers).for_other_queues(&lab.device);
    settle(&mut panel);
    assert!(shows(&panel, "off to on, on real queues") && !shows(&panel, "on to off") && errand(&mut panel).is_none());
    assert!(is_disabled(&panel, "Export all"));
    let answers = &panel.state().answers;
    assert_eq!(answers.offers(&answers.inquiries[0]).count(), 0);
    assert_eq!(answers.export(Some(answers.inquiries[0].id)).unwrap().results[0].verdict, Verdict::Inconclusive);
}

#[test]
fn advice_shows_its_progress_and_is_applied_in_one_click() {
    let mut panel = open(QueueLayout::Split);
    click(&mut panel, "Advise");
    assert!(matches!(errand(&mut panel), Some(Errand::Advise { share: 1.0 })));
    panel.state_mut().answers.report_progress("Searching one queue", 0.3);
    settle(&mut panel);
    assert!(shows(&panel, "Searching one queue") && shows(&panel, "Stop"));

    let mut advised = Results { command: Question::Advise, ..results(Verdict::Faster, -10.0, 0.1) };
    let explanation = serde_json::json!({
        "frame_ms": 1.8, "given_ms": 2.0, "one_queue_ms": 3.0, "extra_bytes": 0, "extra_latency_ms": 0.0,
        "critical_path": [], "critical_path_ms": 1.0, "least_ms": 1.0, "pictures": [],
        "topics": [{"title": "Change", "sentences": ["Move simulate to the compute queue."]}],
    });
    advised.answer.advice = Some(Recommendation {
        best: vec!["frames_in_flight=3".into(), "on_compute=simulate".into()],
        confirmed: true,
        verdict: Some(Verdict::Faster),
        explanation: serde_json::from_value(explanation).unwrap(),
        audit: None,
    });
    finish(&mut panel, advised);
    assert!(shows(&panel, "10.0% faster") && shows(&panel, "Move simulate to the compute queue."));
    let applied = click(&mut panel, "Apply the advice");
    assert_eq!(applied, [Action::set("frames_in_flight", 3), Action::set("on_compute", "simulate")]);
    click(&mut panel, "Schedule by name");
    assert_eq!(click(&mut panel, "back to automatic"), [Action::set("on_compute", "auto")]);
}

#[test]
fn at_1280_by_720_nothing_jumps_and_the_verdicts_never_scroll_away() {
    let mut panel = open(QueueLayout::Split);
    panel.set_size(egui::vec2(1280.0, 720.0));
    panel.state_mut().pass_ms = Some(0.5);
    let places = |panel: &mut PanelHarness, labels: &[&str]| {
        settle(panel);
        Vec::from_iter(labels.iter().map(|label| panel.get_by_label(label).rect()))
    };
    let all = ["GPU frame time", "correct", "Advise", "Pause", "Within a queue"];
    let before = places(&mut panel, &all);
    let mut wordy = results(Verdict::Inconclusive, 0.0, 9.0);
    wordy.notes = vec!["a long caveat ".repeat(40)];
    measure(&mut panel, "barriers=full", wordy);
    panel.state_mut().message = Some("refused");
    assert_eq!(places(&mut panel, &all), before);

    let verdict = places(&mut panel, &["Inconclusive"]);
    panel.get_by_label("Within a queue").click_accesskit();
    settle(&mut panel);
    panel.get_by_label("Device and queues").scroll_to_me();
    panel.run_steps(6);
    let after = places(&mut panel, &all);
    assert!(after[3].top() < before[3].top(), "the controls have scrolled");
    assert_eq!((&after[..3], places(&mut panel, &["Inconclusive"])), (&before[..3], verdict));
}
