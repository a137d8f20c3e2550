//! Records the lab with `--time`, and has `advise` make a twin of it.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Hold, Layout, Run, synclab, validation_available};

const LAB: &str = env!("CARGO_BIN_EXE_synclab");
const FRAME: &str = r#"
scene = "none"
size = "64x64"
buffer = [{ name = "instances", size = 4096 }, { name = "forces", size = 4096, copies = 2 }]
pass = [
    { name = "upload", kind = "copy", to = "instances" },
    { name = "simulation", kind = "compute", bound = "occupancy", work = 4000, writes = "forces", async = true },
    { name = "geometry", kind = "raster", work = 1000, reads = "instances", writes = "colour" },
    { name = "composite", kind = "raster", work = 1, reads = ["forces", "colour"], writes = "picture" },
]"#;

/// A folder with that frame in it.
struct Study(TempDir);

impl Study {
    fn new() -> Self {
        let study = Self(TempDir::new().unwrap());
        fs::write(study.path("frame.toml"), FRAME).unwrap();
        study
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    /// Records 24 frames into `frame.rec`.
    fn record(&self, run: Run, options: &[&str], settings: &[&str]) -> Run {
        let run = run.args(["record", "--json", "--out", &self.path("frame.rec")]).args(options);
        let lab = run.args(["--", LAB, "run", "--headless", "--frames", "24", "--config", &self.path("frame.toml")]);
        lab.args(settings.iter().flat_map(|setting| ["--set", setting]))
    }

    fn advise(&self) -> Run {
        synclab().args(["advise", "--config", &self.path("frame.rec")])
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn pass<'a>(timing: &'a Value, name: &str) -> &'a Value {
    list(&timing["passes"]).iter().find(|pass| pass["name"] == name).unwrap_or_else(|| panic!("{name} in {timing:#}"))
}

#[test]
fn three_queues_are_timed_across_a_wrap_of_the_clock_and_stay_valid() {
    if !validation_available() {
        return;
    }
    let (study, run) = (Study::new(), synclab().layout(Layout::Transfer).mock("TIMESTAMP_BITS", 36));
    let outcome = study.record(run.validated_from_outside(), &["--time"], &["uploads=transfer"]).run().exits(0);
    assert_eq!(outcome.validation_log, "");
    let timing = &outcome.json["timing"];
    assert_eq!(timing["untimed"], json!({}));
    for (name, queue) in [("upload", "transfer"), ("simulation", "compute"), ("geometry", "graphics")] {
        assert!(pass(timing, name)["queue"].as_str().unwrap().contains(queue), "{timing:#}");
    }
    let [by_pass, at_ends] = ["by_pass", "at_ends"].map(|way| timing["measuring"][way]["timestamps"].as_f64().unwrap());
    assert!(by_pass > at_ends, "{timing:#}");

    let trace = study.path("trace.json");
    synclab().args(["check", &study.path("frame.rec"), "--trace", &trace]).run().exits(0);
    let trace: Value = serde_json::from_slice(&fs::read(trace).unwrap()).unwrap();
    let tracks = Vec::from_iter(list(&trace["traceEvents"]).iter().filter_map(|event| event["args"]["name"].as_str()));
    assert!(tracks.contains(&"graphics queue"), "{tracks:?}");
    let starts = list(&trace["traceEvents"]).iter().filter(|event| event["name"] == "geometry");
    let starts = Vec::from_iter(starts.map(|event| event["ts"].as_f64().unwrap()));
    assert!(starts.len() >= 8 && starts.is_sorted_by(|one, next| one < next), "{starts:?}");
}

#[test]
fn a_family_without_timestamps_is_counted_and_gets_no_twin() {
    let study = Study::new();
    let timing = &study.record(synclab().mock("TIMESTAMP_BITS", 0), &["--time"], &[]).run().exits(0).json["timing"];
    assert!(timing["untimed"]["family_without_timestamps"].as_u64().unwrap() >= 24 * 4, "{timing:#}");
    assert_eq!((&timing["gpu_ms"], &timing["passes"]), (&Value::Null, &json!([])));
    assert!(study.advise().run().exits(2).stderr.contains("could be timed"));
}

#[test]
fn without_time_nothing_is_timed_and_the_user_is_told_what_to_do() {
    let study = Study::new();
    assert_eq!(study.record(synclab(), &[], &[]).run().exits(0).json["timing"], Value::Null);
    let trace = synclab().args(["check", &study.path("frame.rec"), "--trace", &study.path("trace.json")]);
    for run in [study.advise(), trace] {
        assert!(run.run().exits(2).stderr.contains("synclab record --time"));
    }
}

#[test]
fn the_twin_has_the_programs_passes_and_moves_the_independent_one() {
    let study = Study::new();
    study.record(synclab(), &["--time"], &["async=off"]).run().exits(0);
    let answer = study.advise().args(["--json", "--save", &study.path("twin.toml")]).run().exits(0).json;
    let prediction = &answer["prediction"];
    let passes = list(&prediction["twin_passes"]).iter().map(|pass| [&pass["name"], &pass["could_run_on"]]);
    let passes = Vec::from_iter(passes.map(|pass| pass.map(|text| text.as_str().unwrap())));
    for expected in [["upload", "transfer"], ["simulation", "compute"], ["geometry", "graphics"]] {
        assert!(passes.contains(&expected), "{passes:?}");
    }
    assert!(list(&prediction["predicted_moves"]).iter().any(|moved| moved["pass"] == "simulation"), "{answer:#}");
    assert!(list(&answer["summary"]).iter().all(|line| line.as_str().unwrap().starts_with("prediction: ")));

    let saved = fs::read_to_string(study.path("twin.toml")).unwrap();
    assert!(saved.contains("copies = 2") && saved.contains("# `bound` is a guess"), "{saved}");
    assert!(study.advise().args(["--save", &study.path("twin.toml")]).run().exits(2).stderr.contains("would replace"));
    assert_eq!(fs::read_to_string(study.path("twin.toml")).unwrap(), saved);
    let run = synclab().args([
        "run",
        "--headless",
        "--frames",
        "8",
        "--set",
        "size=64x64",
        "--config",
        &study.path("twin.toml"),
    ]);
    let outcome = run.hold(Hold::Compute).record().run().exits(0);
    assert!(outcome.calls_to("submit").any(|submit| submit["queue"] == "compute"));
}
