//! What a capture tool sees: names, labels and the ends of frames.

use super::lab::{lab, trial};
use super::recording::{labelled, only_flushes_a_timestamp, submits};
use serde_json::json;

#[test]
fn every_object_has_a_name() {
    let settings = "own-passes events=on 2:rendering=render_pass 3:renderer=splat 4:scene=deferred";
    let outcome = trial(lab().record(), 5, settings).outcome.exits(0);
    assert_eq!(outcome.calls_to("destroy_device").map(|call| &call["unnamed"]).collect::<Vec<_>>(), [&json!({})]);
}

#[test]
fn work_is_labelled_by_frame_then_strategy_then_pass() {
    let tried = trial(lab().record(), 3, "3:events=on");
    for (frame, _, recorded) in submits(&tried) {
        let events = if frame.0 < 3 { "events=off" } else { "events=on" };
        let work = labelled(recorded).into_iter().filter(|(_, command)| {
            !["begin_label", "end_label", "timestamp", "reset_event"].contains(&command["cmd"].as_str().unwrap())
        });
        for (labels, command) in work.filter(|(_, command)| !only_flushes_a_timestamp(command)) {
            let [number, strategy, _] = labels[..] else { panic!("{command} is labelled {labels:?}") };
            assert!(number == format!("frame {}", frame.0) && strategy.contains(events), "{labels:?}");
        }
    }
}

#[test]
fn headless_frames_are_delimited_by_boundaries_or_else_by_amd_s_labels() {
    for has_boundaries in [true, false] {
        let device = if has_boundaries { lab() } else { lab().mock("EMULATE", "VK_KHR_maintenance8") };
        let tried = trial(device.record(), 3, "");
        let marks = tried.outcome.calls.iter().filter_map(|call| match call["call"].as_str()? {
            "insert_queue_label" => Some(call["text"].as_str()?.to_owned()),
            "submit" => Some(format!("{} {}", call["frame_boundary"]["id"], call["frame_boundary"]["flags"])),
            _ => None,
        });
        let expected = (1..).zip(&tried.plans).flat_map(|(number, plan)| {
            let count = plan["submit"].as_array().unwrap().len();
            match has_boundaries {
                true => (1..=count).map(|submit| format!("{number} {}", u8::from(submit == count))).collect(),
                false => {
                    [vec!["AmdFrameBegin".into()], vec!["null null".into(); count], vec!["AmdFrameEnd".into()]].concat()
                }
            }
        });
        assert_eq!(marks.collect::<Vec<_>>(), expected.collect::<Vec<String>>());
    }
}
