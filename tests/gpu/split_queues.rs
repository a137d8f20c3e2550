//! `--queues split` on a device with one queue. The test layer lies below it, and so records what the driver gets.

use crate::support::{Layout, Outcome, PROGRAMS, RecentLavapipe, Run, synclab, validation_available};
use crate::verdicts::{assert_mentions, briefly, list};
use ash::vk;
use serde_json::Value;

const LAB: &str = "run --headless --frames 6 --json --set size=48x32 --set particles=600";

fn lab(more: &str) -> Run {
    synclab().layout(Layout::One).args(LAB.split(' ').chain(more.split_whitespace()))
}

fn barriers(outcome: &Outcome) -> impl Iterator<Item = &Value> {
    outcome.commands("barrier").flat_map(|call| list(&call["barriers"]))
}

#[test]
fn the_lab_runs_on_two_families_says_so_and_computes_the_same() {
    if !validation_available() {
        return;
    }
    let native = lab("").run().exits(0).json;
    assert_eq!(native["settings"]["async"], "off");
    assert_eq!(native["device"]["emulated_compute_queue"], false);
    let switches = "--at 2:sharing=concurrent --at 3:barriers=full --at 4:events=on --at 5:async_work=all";
    let split = lab(&format!("--queues split --validate {switches}")).record().run().exits(0);
    assert_eq!([&split.json["settings"]["async"], &split.json["settings"]["sharing"]], ["on", "concurrent"]);
    assert_eq!(split.json["device"]["emulated_compute_queue"], true);
    assert_mentions(&split.json["device"]["name"], &["emulated"]);
    assert_eq!(split.json["state_hash"], native["state_hash"]);
    assert!(split.calls_to("create_buffer").all(|buffer| buffer["sharing"] == "exclusive"));
}

/// A second change from the old layout would corrupt a compressed image.
#[test]
fn the_driver_gets_no_transfer_and_each_layout_change_once() {
    for api in ["sync2", "legacy"] {
        let settings = format!("--set async_work=all --set api={api}");
        let real = lab(&settings).layout(Layout::Split).record().run().exits(0);
        let split = lab(&settings).args(["--queues", "split"]).record().run().exits(0);
        let changes = |it: &&Value| it["old_layout"] != it["new_layout"];
        let transfers = |it: &&Value| it["src_family"] != it["dst_family"];
        let keeps_contents = |it: &&Value| it["old_layout"] != vk::ImageLayout::UNDEFINED.as_raw();
        let halves = barriers(&real).filter(changes).filter(transfers).filter(keeps_contents).count();
        assert!(halves > 0);
        assert_eq!(barriers(&split).filter(transfers).count(), 0);
        assert_eq!(barriers(&split).filter(changes).count(), barriers(&real).filter(changes).count() - halves / 2);
    }
}

#[test]
fn a_missing_semaphore_is_seen_by_all_three_detectors_and_serializing_hides_it() {
    if !validation_available() {
        return;
    }
    let broken = |more| lab("--queues split --break missing-semaphore").args([more]).run().exits(1);
    let seen = broken("--validate");
    assert_mentions(&seen.stderr, &["RACING", "[compute queue]"]);
    assert!(seen.json["tags"]["stale"].as_u64() > Some(0) && !list(&seen.json["checker"]["hazards"]).is_empty());
    assert_eq!(broken("--set=serialize=on").json["tags"]["stale"], 0);
}

#[test]
fn a_device_with_a_compute_family_keeps_its_own() {
    for (layout, is_emulated) in [(Layout::Split, false), (Layout::Same, true), (Layout::One, true)] {
        let listed = synclab().layout(layout).args(["devices", "--queues", "split", "--json"]).run().exits(0).json;
        let run = lab("--queues split").layout(layout).run().exits(0).json;
        for device in [&listed["devices"][0], &run["device"]] {
            assert_eq!(device["emulated_compute_queue"], is_emulated);
            assert_eq!((list(&device["queue_families"]).len(), &device["compute_queue"]["family"]), (2, &1.into()));
        }
    }
}

#[test]
fn a_loader_that_refuses_the_layer_fails_the_run() {
    let outcome = lab("--queues split").envs([("VK_LOADER_LAYERS_DISABLE", "*SYNCLAB*")]).run().exits(3);
    assert_mentions(outcome.stderr, &["cannot emulate a compute queue"]);
}

#[test]
fn only_sides_that_use_the_emulated_queue_alike_get_a_verdict() {
    let measured = |command: &str| briefly(command).layout(Layout::One).args(["--queues", "split"]).run();
    let json = measured("compare async=on async=off sharing=concurrent release=lazy barriers=full").exits(0).json;
    let withheld: Vec<_> = list(&json["results"]).iter().map(|result| result["verdict"] == "emulated").collect();
    assert_eq!(withheld, [true, true, true, false]);
    assert_eq!(json["results"][0]["interval_percent"], Value::Null);
    assert_mentions(&json["results"][3]["taints"], &["emulated"]);

    let sweep = measured("sweep lights=1,2").exits(0).json;
    assert_mentions(&sweep["summary"], &["No conclusion", "emulated compute queue rules out"]);
    assert_mentions(measured("advise").exits(2).stderr, &["no advice", "--queues split"]);
    let faulty = &measured("compare break=none break=missing-transfer").exits(1).json["results"][0];
    assert!(faulty["verdict"] == "faulty" && faulty["change_percent"].is_null(), "{faulty}");
}

/// The loader puts a layer that the program asks for below those of `record`.
#[test]
fn a_recorded_program_takes_its_async_path_and_its_own_validation_sees_two_queues() {
    if !validation_available() {
        return;
    }
    let run = synclab().layout(Layout::One).args(["record", "--queues", "split", "--json", "--"]);
    let run = run.args([env!("CARGO_BIN_EXE_synclab")]).args(LAB.split(' '));
    let outcome = run.args(["--validate", "--break", "missing-semaphore"]).run().exits(1);
    assert_mentions(&outcome.json["hazards"], &["ownership", "read-after-write"]);
    assert_eq!(outcome.json["coverage"]["emulated_compute_queue"], true);
    assert_mentions(&outcome.stderr, &["RACING", "[compute queue]"]);
}

/// On one real queue, either wait would block its own signal.
#[test]
fn a_recorded_program_may_submit_a_wait_before_its_signal() {
    let Some(lavapipe) = RecentLavapipe::find() else { return };
    for program in [
        "wait_before_signal",
        "host_signal",
        "query_behind_host_signal",
        "legacy_timeline_semaphore",
        "external_semaphore",
    ] {
        let run = lavapipe.alone(synclab()).args(["record", "--queues", "split", "--", &PROGRAMS, program, "right"]);
        run.run().exits(0);
    }
}
