//! Predictions by the model, for twins that are written out by hand.

use super::*;
use crate::engine::tests::lavapipe;
use crate::recording::twin::tests::{DRAW, THIN, WIDE, pass, twin_of};
use crate::recording::twin::to_config;
use crate::settings::config::Config;
use crate::sync::checker::Unseen;

fn beside_a_draw(unseen: Unseen) -> Twin {
    twin_of(|_| {
        let mut passes = vec![pass("simulation", THIN, 2.0, &[], &[0]), pass("geometry", DRAW, 2.0, &[], &[1])];
        passes[0].3.unseen = unseen;
        passes.push(pass("composite", DRAW, 0.1, &[0, 1], &[2]));
        passes
    })
}

#[test]
fn an_independent_dispatch_is_moved_and_the_saved_twin_has_it_moved() {
    let twin = beside_a_draw(Unseen::Nothing);
    let advised = AdvisedTwin::new(&twin, None).unwrap();
    let prediction = advised.modelled();
    let [moved] = &prediction.predicted_moves[..] else { panic!("{prediction}") };
    assert_eq!((&*moved.pass, &*moved.queue, &*moved.beside[0].pass), ("simulation", "compute", "geometry"));
    let [least, most] = prediction.predicted_gain_ms;
    assert!(least < most && (1.9..2.0).contains(&(most - UNLIKENESS * 4.1)), "{prediction}");
    assert!(prediction.to_string().lines().all(|line| line.starts_with("prediction: ")));

    let saved = Config::parse("twin", &to_config(&twin, &advised.settings, "a.rec")).unwrap().over(Settings::default());
    assert_eq!(saved, advised.settings);
    assert_eq!(saved.on_compute.names().unwrap(), ["simulation"]);
}

#[test]
fn what_was_not_seen_and_what_has_nothing_beside_it_stays() {
    let chain = twin_of(|_| vec![pass("step", WIDE, 1.0, &[1], &[0]), pass("draw", DRAW, 1.0, &[0], &[1])]);
    for twin in [beside_a_draw(Unseen::Reads), chain] {
        let prediction = AdvisedTwin::new(&twin, None).unwrap().modelled();
        assert!(prediction.predicted_moves.is_empty(), "{prediction}");
    }
}

#[test]
fn a_run_counts_only_if_the_twin_took_about_its_costs() {
    let twin = beside_a_draw(Unseen::Nothing);
    let advised = AdvisedTwin::new(&twin, None).unwrap();
    let after_run = |twin_ms| {
        let case =
            PredictedCase { measured_on: Some("a GPU".into()), ..PredictedCase::modelled("any".into(), twin_ms) };
        advised.with_measured(vec![(case, 4.1)])
    };
    let least_ms = after_run([4.2, 3.7]).predicted_gain_ms[0];
    assert!((least_ms - (0.5 - UNLIKENESS * 4.1)).abs() < 1e-6, "{least_ms}");
    let unlike = after_run([2.6, 2.1]);
    assert_eq!(unlike.predicted_gain_ms, advised.modelled().predicted_gain_ms);
    assert!(unlike.to_string().contains("taking 2.60 ms in place of 4.10"), "{unlike}");
}

#[test]
fn a_twin_with_a_history_runs_on_a_device_with_no_wrong_tag() {
    let twin = twin_of(|frame| {
        let copy = frame % 2;
        vec![pass("simulation", THIN, 3.0, &[1 - copy], &[copy]), pass("geometry", DRAW, 3.0, &[copy], &[2])]
    });
    let settings = Settings { size: [64, 64], ..twin.settings(&BoundGuess::plainest(&twin)) };
    let case = TwinRunner::new(&lavapipe()).run(settings, |same| same, 0.1, &|_| ()).unwrap();
    assert!(case.twin_ms[0] > 0.0 && case.predicted_gain_ms[0] <= case.predicted_gain_ms[1], "{case:?}");
}

fn predicted(twin: &Twin) -> GainPrediction {
    AdvisedTwin::new(twin, None).unwrap().modelled()
}

#[test]
fn all_that_would_cross_queues_is_named_even_if_nothing_writes_it() {
    let prediction = predicted(&twin_of(|_| {
        let reader = |name, work, target| pass(name, work, 2.0, &[9], &[target]);
        vec![reader("a, b", THIN, 0), reader("geometry", DRAW, 1), pass("composite", DRAW, 0.1, &[0, 1], &[2])]
    }));
    for expected in
        ["move `a, b` (", "at once: `buffer 9`\n", "transfer: `buffer 0`, `buffer 9`\n", "assumes 2 frames in flight"]
    {
        assert!(prediction.to_string().contains(expected), "{prediction}");
    }
}

#[test]
fn only_queues_of_the_recorded_device_are_advised() {
    use QueueKind::*;
    let mut twin = twin_of(|_| {
        let copy = pass("upload", crate::recording::format::PassWork::Copies, 2.0, &[], &[0]);
        vec![copy, pass("simulation", THIN, 2.0, &[], &[1]), pass("geometry", DRAW, 2.0, &[], &[2])]
    });
    for (kinds, expected) in [
        (vec![Graphics, Compute, Transfer], [true; 2]),
        (vec![Graphics, Compute], [true, false]),
        (vec![Graphics], [false; 2]),
    ] {
        twin.queue_kinds = kinds;
        let moves = predicted(&twin).predicted_moves;
        assert_eq!(["compute", "transfer"].map(|queue| moves.iter().any(|it| it.queue == queue)), expected);
    }
}

#[test]
fn a_twin_that_runs_long_promises_nothing_and_tiny_passes_stay() {
    let mut twin = beside_a_draw(Unseen::Nothing);
    twin.timing.gpu_ms = Some(2.0);
    let case = PredictedCase::modelled("any".into(), [4.0, 3.0]);
    let prediction = AdvisedTwin::new(&twin, None).unwrap().report(vec![case]);
    assert_eq!(prediction.predicted_gain_percent.map(f64::round), [0.0, 27.0]);
    assert!(prediction.to_string().contains("4.000 ms in place of the recorded 2.000"), "{prediction}");

    let tiny = twin_of(|_| vec![pass("step", THIN, 0.004, &[], &[0]), pass("draw", DRAW, 0.004, &[], &[1])]);
    assert!(predicted(&tiny).to_string().contains("no pass is worth moving"));
}

#[test]
fn a_neighbour_of_another_frame_is_called_so() {
    let prediction = predicted(&twin_of(|frame| {
        vec![pass("prepass", DRAW, 2.0, &[], &[frame % 2]), pass("taa", THIN, 1.5, &[frame % 2], &[2])]
    }));
    assert!(prediction.to_string().contains("beside the next frame's `prepass`"), "{prediction}");
}
