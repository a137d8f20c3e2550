//! The commands, options and JSON fields of the manual of synclab 0.1.0, and the results that it saved.

use crate::support::{synclab, validation_available};
use crate::verdicts::{VERSION_1, assert_mentions, briefly, list, measuring, path_in, report};
use serde_json::Value;
use tempfile::TempDir;

const ADVISE: &str = include_str!("../results/version-1-advise.json");
const SWEEP: &str = include_str!("../results/version-1-sweep.json");

/// `names` are fields of the object at the JSON pointer `place`.
#[track_caller]
fn assert_fields(json: &Value, place: &str, names: &str) {
    let object = json.pointer(place).and_then(Value::as_object).unwrap_or_else(|| panic!("no object at `{place}`"));
    names.split_whitespace().for_each(|name| assert!(object.contains_key(name), "no `{name}` at `{place}`"));
}

#[test]
fn every_command_has_its_options() {
    let measure = "--config --set --device --validate --json --seconds --out --csv";
    let run = "--headless --frames --at --break --validate --device --screenshot --panel --inspector --plans --trace \
               --capture --shader-dir --shader-debug --json --config --set";
    for (command, options) in [
        ("run", run),
        ("compare", measure),
        ("advise", measure),
        ("sweep", measure),
        ("report", "--out --json"),
        ("soak", "--seconds --frames --seed --gap --config --set --device --validate --json"),
        ("plan", "--queues --format --headless --config --set --break --json"),
        ("check", "--json"),
        ("faults", "--try --device --json"),
        ("devices", "--json"),
        ("settings", "--json"),
    ] {
        let help = synclab().args([command, "--help"]).run().exits(0).stdout;
        let offered: Vec<_> = help.lines().filter_map(|line| line.split_whitespace().next()).collect();
        options.split_whitespace().for_each(|option| assert!(offered.contains(&option), "{command} lacks {option}"));
    }
}

#[test]
fn settings_presets_and_faults_keep_their_names() {
    let old: Value = serde_json::from_str(VERSION_1).unwrap();
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let assignments = old["settings"].as_object().unwrap().iter().map(|(key, it)| format!("--set={key}={}", text(it)));
    let new = synclab().args(["plan", "--json"]).args(assignments).run().exits(0).json;
    old["settings"].as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(new["settings"][key], *value));

    let presets = synclab().args(["settings", "--json"]).run().exits(0).json["presets"].take();
    for preset in ["balanced", "bandwidth-bound", "deferred", "independent-passes", "small-passes", "split-barrier"] {
        assert!(list(&presets).contains(&preset.into()), "{preset}");
    }
    let faults = synclab().args(["faults", "--json"]).run().exits(0).json["faults"].take();
    let names = "missing-barrier wrong-source-stage wrong-destination-stage source-none execution-only \
                 forgotten-indirect-read missing-semaphore late-wait overwrite-in-use missing-release \
                 missing-acquire missing-transfer narrow-transfer-wait history-discarded missed-mip missed-layer \
                 early-event";
    for fault in names.split_whitespace() {
        assert!(list(&faults).iter().any(|known| known["name"] == fault), "{fault}");
    }
}

#[test]
fn run_soak_and_check_keep_their_fields() {
    let run = measuring("run --headless --frames 8 --at 2:events=on --at 4:break=missing-barrier --set timing=passes");
    let json = run.args(validation_available().then_some("--validate")).run().exits(1).json;
    assert_fields(&json, "", "frames device settings notes edits state_hash conclusion pass_ms scene_bytes");
    assert_fields(&json, "/tags", "checked stale older newer never_written examples");
    assert_fields(&json, "/checker/hazards/0", "kind resource message mend");
    assert_fields(&json, "/validation", "available errors warnings messages");
    for times in ["/frame_ms", "/gpu_ms", "/overlap_ms", "/cpu_ms"] {
        assert_fields(&json, times, "median mean p95 max");
    }
    assert_fields(&measuring("soak --frames 1 --seed 1").run().exits(0).json, "/memory/0", "pipelines");

    let folder = TempDir::new().unwrap();
    let frame = path_in(&folder, "frame.toml");
    let plan = synclab().args("plan --queues one --format toml --break missing-barrier".split(' ')).run().exits(0);
    std::fs::write(&frame, plan.stdout).unwrap();
    let json = synclab().args(["check", &frame, "--json"]).run().exits(1).json;
    assert_fields(&json, "", "advice");
    assert_fields(&json, "/hazards/0", "line kind resource earlier later message mend");
}

#[test]
fn results_keep_every_field() {
    /// Each field of `old` is in `new`, with a value of the same kind. Lists are told by their first items.
    fn assert_covers(new: &Value, old: &Value, place: &str) {
        if place.ends_with("/validation_errors") {
            // The release wrote 0 where nothing was counted.
            return assert!(new.is_null(), "{place}: {new}");
        }
        assert_eq!(std::mem::discriminant(new), std::mem::discriminant(old), "{place}: {new} was {old}");
        for (key, old) in old.as_object().into_iter().flatten() {
            assert_covers(new.get(key).unwrap_or_else(|| panic!("no {place}/{key}")), old, &format!("{place}/{key}"));
        }
        if let (Some(new), Some(old)) = (new.get(0), old.get(0)) {
            assert_covers(new, old, place);
        }
    }
    let bare = "--set bloom=off --set trails=off --set backdrop=0";
    for (command, old) in [("compare async=off async=on", VERSION_1), ("sweep sim_work=1,8", SWEEP), ("advise", ADVISE)]
    {
        let new = briefly(command).args(bare.split(' ')).run().exits(0).json;
        assert_covers(&new, &serde_json::from_str(old).unwrap(), command);
    }
}

#[test]
fn saved_results_open_whole() {
    let (outcome, page) = report(&[VERSION_1, ADVISE, SWEEP]);
    outcome.exits(0);
    let mut rows = 0;
    for document in [VERSION_1, ADVISE, SWEEP].map(|text| serde_json::from_str::<Value>(text).unwrap()) {
        let titles = list(&document["comparisons"]).iter().map(|comparison| &comparison["title"]);
        let names = list(&document["results"]).iter().map(|result| &result["variant"]);
        for text in list(&document["summary"]).iter().chain(titles).chain(names) {
            assert_mentions(&page, &[text.as_str().unwrap()]);
        }
        rows += list(&document["results"]).len();
    }
    let (overview, runs) = page.split_once("id=\"run-0\"").unwrap();
    assert_eq!(runs.matches("class=\"verdict\"").count(), rows);
    assert_mentions(runs, &["Frame time with async"]);
    // Side by side stand compare's variant and advise's move, and neither switches nor a sweep's points.
    assert_eq!(overview.matches("class=\"verdict\"").count(), 2);
    assert_mentions(overview, &["<div>moving the particles<"]);
    // Both were saved as `no-difference`, with intervals of over 60% either way.
    assert_eq!(overview.matches("class=\"row inconclusive\"").count(), 2);
}
