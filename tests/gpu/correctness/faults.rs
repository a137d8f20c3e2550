//! Broken dependencies, and the three detectors.

use super::lab::{lab, list, trial};
use crate::support::{Hold, Layout, Run, synclab, validation_available};
use fastrand::Rng;
use serde_json::Value;
use std::collections::BTreeSet;

#[track_caller]
pub fn assert_only_races(validation: &Value) {
    let is_race = |message: &Value| message["id"].as_str().unwrap().starts_with("SYNC-HAZARD-");
    assert!(list(&validation["messages"]).iter().all(is_race), "{validation:#}");
}

#[test]
fn all_three_detectors_notice_a_missing_semaphore() {
    if validation_available() {
        let run = lab().hold(Hold::Compute);
        let json = trial(run, 6, "--validate --break=missing-semaphore fetch=storage_buffer").outcome.exits(1).json;
        assert!(json["checker"]["hazards"][0].is_object() && json["validation"]["errors"].as_u64() > Some(0));
        assert_eq!(json["conclusion"], "illegal-and-seen");
    }
}

#[test]
fn tags_tell_older_newer_and_never_written_apart() {
    let cases = [
        ("older", Hold::Compute, 7, "5:break=missing-semaphore", Some(-2)),
        ("newer", Hold::Graphics, 7, "--break=overwrite-in-use", Some(2)),
        // The second frame is the first to draw the second copy.
        ("never_written", Hold::Compute, 2, "--break=missing-semaphore", None),
    ];
    for (kind, hold, frames, fault, frames_off) in cases {
        let tags = &trial(lab().hold(hold), frames, fault).outcome.exits(1).json["tags"];
        assert!(tags[kind] != 0 && tags[kind] == tags["stale"], "{kind}: {tags}");
        let example = list(&tags["examples"]).iter().find(|it| it["pass"] == "particles").unwrap();
        let expected = example["frame_expected"].as_i64().unwrap();
        assert_eq!(example["frame_seen"].as_i64().map(|seen| seen - expected), frames_off, "{example}");
    }
}

#[test]
fn fixing_recovers_without_a_restart() {
    if validation_available() {
        let run = |frames, switches: &str| trial(lab().hold(Hold::Compute), frames, &format!("--validate {switches}"));
        let [just_fixed, later] = [9, 20].map(|frames| run(frames, "3:break=missing-semaphore 7:break=none"));
        for count in ["/tags/stale", "/validation/errors"] {
            let [then, now] = [&just_fixed, &later].map(|it| it.outcome.json.pointer(count).unwrap().as_u64());
            assert!(then > Some(0) && then == now, "{count} went from {then:?} to {now:?}");
        }
        later.assert_same_state(&run(20, ""));
    }
}

#[test]
fn every_named_fault_is_flagged_and_makes_only_valid_calls() {
    if validation_available() {
        let table = synclab().hold(Hold::Compute).args(["faults", "--try", "--json"]).run().exits(0).json;
        assert_only_races(&table["validation"]);
        assert!(list(&table["faults"]).iter().all(|fault| fault["hazards"][0].is_object()), "{table:#}");
        let seen = |name: &str| {
            let fault = list(&table["faults"]).iter().find(|fault| fault["name"] == name).unwrap();
            [fault["validation_errors"] != 0, fault["tags"]["stale"] != 0]
        };
        assert_eq!(
            ["missing-semaphore", "missed-mip", "missing-transfer"].map(seen),
            [[true; 2], [true, false], [false; 2]]
        );
    }
}

#[test]
fn a_missing_transfer_is_judged_by_the_device_as_it_was_created() {
    let says_so = |json: &Value| {
        let notes = list(&json["notes"]).iter().filter_map(Value::as_str);
        notes.filter(|note| note.contains("maintenance9 enabled, but illegal without it")).count() > 0
    };
    let (image, attachment) = ("--break=drop=bloom up,upsample 0,tonemap", "--break=drop=hdr,trails,downsample 0");
    // A release leaves the contents undefined under maintenance9 too, and attachments are not covered by it.
    for (fault, is_legal) in [
        ("--break=missing-transfer", true),
        (image, true),
        (attachment, false),
        ("--break=missing-acquire", false),
        ("--break=missing-release", false),
        ("--break=narrow-transfer-wait", false),
    ] {
        let run = |run: Run| trial(run.args([fault]), 5, "async_work=all").outcome;
        let with = run(lab()).exits(i32::from(!is_legal)).json;
        assert_eq!((with["conclusion"] == "correct", says_so(&with)), (is_legal, is_legal), "{fault}: {with:#}");
        assert!(!says_so(&run(synclab()).exits(1).json), "{fault}");
    }
}

#[test]
fn the_fault_table_says_what_only_maintenance9_makes_legal() {
    let table = lab().without_validation_layer().args(["faults", "--try"]).run().exits(0).stdout;
    let row =
        "| `missing-transfer` | legal with maintenance9 | unavailable | missed | correct here, but illegal without";
    assert!(table.contains(row), "{table}");
}

#[test]
fn the_fault_table_says_what_could_not_be_tried() {
    let table = lab().layout(Layout::One).without_validation_layer().args(["faults", "--try"]).run().exits(0).stdout;
    for row in [
        "| `missing-barrier` | read-after-write | unavailable | missed | illegal, but nothing showed on this GPU |",
        "| `missing-semaphore` | | | | cannot apply: this device has one queue",
    ] {
        assert!(table.contains(row), "{table}");
    }
}

/// `--break` arguments for the waits of a plan, and for its barriers.
pub fn edits_of(plan: &Value) -> [BTreeSet<String>; 2] {
    let submits = list(&plan["submit"]);
    let waits = submits.iter().flat_map(|submit| list(&submit["wait"]));
    let commands = submits.iter().flat_map(|submit| list(&submit["command"]));
    let entries =
        commands.flat_map(|command| ["barrier", "incoming", "outgoing"].map(|key| list(&command[key]))).flatten();
    let edits = |verb: &str, dependencies: Vec<&Value>| {
        let reasons = dependencies.into_iter().flat_map(|it| list(&it["why"])).filter_map(Value::as_str);
        let targets = reasons.map(|why| why.split_once(" on ").unwrap().1.replace(": ", ",").replace(" -> ", ","));
        targets.filter(|target| !target.ends_with(",host")).map(|target| format!("{verb}={target}")).collect()
    };
    [edits("drop-wait", waits.collect()), edits("drop", entries.collect())]
}

#[test]
fn whatever_validation_or_the_tags_catch_the_checker_caught_too() {
    if !validation_available() {
        return;
    }
    let (mut rng, mut caught) = (Rng::with_seed(3), 0);
    for settings in [
        "async_work=all buffering=single",
        "async_work=all sharing=concurrent image_sharing=concurrent post_latency=1 frames_in_flight=3 events=on",
        "async_work=bloom rendering=render_pass api=legacy release=lazy clear=command",
        "scene=deferred transfer=maintenance8 schedule=declared events=on",
    ] {
        let [waits, barriers] = edits_of(&trial(lab(), 6, settings).plans[4]);
        for edit in [rng.choose_multiple(waits, 2), rng.choose_multiple(barriers, 6)].concat() {
            let run = lab().hold(rng.choice(Hold::ALL).unwrap()).args(["--validate", "--break", &edit]);
            let json = trial(run, 6, settings).outcome.json;
            assert_only_races(&json["validation"]);
            if json["validation"]["errors"] != 0 || json["tags"]["stale"] != 0 {
                caught += 1;
                assert!(json["checker"]["hazards"][0].is_object(), "{edit} with {settings}: {json:#}");
            }
        }
    }
    assert!(caught >= 10, "only {caught} edits were caught, which proves little");
}

#[test]
fn a_fault_that_no_frame_ran_says_so() {
    for (frames, status) in [("1", 0), ("2", 1)] {
        let run = crate::support::synclab()
            .args("run --headless --set size=16x16 --set particles=64 --break missing-barrier".split(' '));
        let outcome = run.args(["--frames", frames]).run().exits(status);
        assert_eq!(outcome.stdout.contains("missing-barrier never ran"), frames == "1", "{}", outcome.stdout);
    }
}
