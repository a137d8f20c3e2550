//! Runs config files' own passes on lavapipe, under the two-queue test layer.

#[path = "../gpu/support/mod.rs"]
pub mod support;

use serde_json::Value;
use std::{fs, process::Command};
use support::{Hold, Run, synclab, validation_available};
use tempfile::NamedTempFile;

const EDITED_COST: &str = include_str!("edited-cost.toml");

/// The file has to outlive the run.
fn lab(text: &str, options: &str) -> (Run, NamedTempFile) {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    let run = synclab().args("run --headless --json --frames 4 --set size=64x32 --config".split(' '));
    (run.args([file.path()]).args(options.split_whitespace()), file)
}

fn summary(text: &str, options: &str) -> Value {
    let (run, _file) = lab(text, options);
    run.run().exits(0).json
}

#[test]
fn a_file_of_the_wrong_kind_is_told_which_command_takes_it() {
    let path = |name: &str| format!("{}/tests/{name}", env!("CARGO_MANIFEST_DIR"));
    let recording = NamedTempFile::new().unwrap();
    fs::write(&recording, b"\x89synclab\r\n\x1a\n").unwrap();
    let kinds = [
        (path("cases/no-semaphore.good.toml"), "is a plan file, not", "synclab check", &["plan", "report"][..]),
        (path("configs/version-1.toml"), "is a config, not", "--config", &["check", "report"]),
        (path("results/version-1.json"), "is a result of", "synclab report", &["check"]),
        (recording.path().display().to_string(), "is a recording, not", "synclab check", &["plan", "report"]),
    ];
    for (file, kind, taker, wrong_commands) in kinds {
        for &command in wrong_commands {
            let options = match command {
                "plan" => &["--config"][..],
                "report" => &["--out", "page.html"],
                _ => &[],
            };
            let stderr = synclab().args([command]).args(options).args([&file]).run().exits(2).stderr;
            assert!(stderr.contains(kind) && stderr.contains(taker), "{stderr}");
        }
    }
}

#[test]
fn a_result_of_the_first_release_serves_as_a_config_unless_it_had_passes_of_its_own() {
    let plan = |result: &str| {
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, result).unwrap();
        synclab().args(["plan", "--json", "--config"]).args([file.path()]).run()
    };
    let result = include_str!("../results/version-1.json");
    assert_eq!(plan(result).exits(0).json["settings"]["size"], "96x64");
    let with_passes = result.replacen("\"async\":", "\"pass.fog.kind\": \"compute\", \"async\":", 1);
    assert!(plan(&with_passes).exits(2).stderr.contains("lacks its frame"));
}

#[test]
fn a_copy_is_calibrated_to_its_cost() {
    let json = summary("scene = 'none'\npass = [{ name = 'a', kind = 'copy', cost_ms = 10 }]", "");
    assert!(json["settings"]["pass.a.work"].as_u64().unwrap() > 100, "{json}");
}

#[test]
fn an_edited_cost_takes_effect() {
    let json = summary(&EDITED_COST.replace("100", "20"), "");
    assert!(json["settings"]["pass.a.work"].as_u64().unwrap() > 100, "{json}");
    assert!(json["notes"].to_string().contains("stands over work = 1"), "{json}");
}

#[test]
fn stated_work_that_is_far_from_its_cost_is_kept_with_a_note_that_outlasts_a_switch() {
    let first_release = format!("version = 1\n{EDITED_COST}bound = 'arithmetic'\nasync = 'off'\ncount = 1\n");
    let stated = [
        (format!("{first_release}reads = []\nwrites = []"), ""),
        (format!("{EDITED_COST}work_for = 'compute arithmetic 100 ms'"), "--at 2:barriers=full"),
        (EDITED_COST.into(), "--set pass.a.work=1"),
    ];
    for (text, options) in stated {
        let json = summary(&text, options);
        assert_eq!(json["settings"]["pass.a.work"], 1);
        assert!(json["notes"].to_string().contains("not its cost of 100"), "{json}");
    }
}

#[test]
fn calibration_stops_within_one_try_of_an_interrupt() {
    let submits = |calls: &[Value]| calls.iter().filter(|line| line["call"] == "submit").count();
    let pass = |n: u32| format!("[[pass]]\nname = 'p{n}'\nkind = 'compute'\ncost_ms = {}\n", 20 + n);
    let (run, _file) = lab(&format!("scene = 'none'\n{}", (0..20).map(pass).collect::<String>()), "");
    let mut running = run.record().spawn();
    running.wait_for(|calls| submits(calls) > 0);
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", running.id())]).status().unwrap().success());
    let sent_at = submits(&running.calls());
    let outcome = running.wait().exits(130);
    // A try is nine frames, and the signal's handler may run only as the next one begins.
    assert!(submits(&outcome.calls) <= sent_at + 2 * 9 + 1, "{} after {sent_at}", submits(&outcome.calls));
}

#[test]
fn counted_writers_fills_and_clashing_names_run_clean() {
    let text = "
        particles = 200
        pass = [
            { name = 'ui', kind = 'compute', work = 1, async = true, count = 18, writes = 'hdr' },
            { name = 'poison hdr #0', kind = 'compute', bound = 'occupancy', work = 1, reads = 'a=b', writes = 'picture' },
            { name = 'ui 2', kind = 'raster', bound = 'fill', work = 70, reads = ['hdr', 'picture'], writes = 'picture' },
            { name = 'a=b,c', kind = 'raster', bound = 'fill', work = 1, count = 2, reads = 'picture', writes = 'a=b' },
        ]";
    let validate = if validation_available() { "--validate" } else { "" };
    for (hold, options) in Hold::ALL.into_iter().zip(["--panel", "--set clear=command --set rendering=render_pass"]) {
        let (run, _file) = lab(text, &format!("{validate} {options} --set pass.a=b,c.work=2"));
        let json = run.hold(hold).run().exits(0).json;
        assert_eq!([&json["conclusion"], &json["settings"]["pass.a=b,c.work"]], [&Value::from("correct"), &2.into()]);
    }
}

#[test]
fn a_reader_checks_the_tags_of_each_of_a_counted_writer_s_images() {
    let text = include_str!("counted-writer.toml").replace("cost_ms = 0.1", "work = 1");
    let checked = |count: &str| summary(&text, &format!("--set pass.cascade.count={count}"))["tags"]["checked"].clone();
    assert_eq!(checked("4"), 4 * checked("1").as_u64().unwrap());
}
