//! Machines that lack something, run out of memory or lose their device.

use std::fs;

use serde_json::Value;

use crate::support::{Outcome, Run, synclab, validation_available};

fn words(run: Run, line: &str) -> Run {
    run.args(line.split(' '))
}

fn tiny(more: &str) -> Run {
    words(words(synclab(), "run --headless --json --set size=48x32 --set particles=600"), more)
}

#[track_caller]
fn says(outcome: &Outcome, parts: &[&str]) {
    assert!(parts.iter().all(|part| outcome.stderr.contains(part)), "{parts:?} in {}", outcome.stderr);
}

fn has_note(json: &Value, text: &str) -> bool {
    json["notes"].as_array().unwrap().iter().any(|note| note.as_str().unwrap().contains(text))
}

#[test]
fn a_machine_that_cannot_run_the_lab_is_told_what_to_do() {
    let cases = [
        (tiny("--frames 1").without_driver(), ["driver", "mesa-vulkan-drivers"]),
        (tiny("--frames 1").mock("API_VERSION", "1.2"), ["has Vulkan 1.2", "Install"]),
        (synclab(), ["no display", "--headless"]),
    ];
    for (run, parts) in cases {
        let outcome = run.run().exits(3);
        says(&outcome, &parts);
        assert_eq!((outcome.stderr.lines().count(), outcome.stdout.as_str()), (1, ""), "{}", outcome.stderr);
    }
}

#[test]
fn validation_that_is_missing_or_cannot_load_fails_every_command_that_asks_for_it() {
    let folder = tempfile::tempdir().unwrap();
    let manifest = serde_json::json!({"file_format_version": "1.2.0", "layer": {
        "name": "VK_LAYER_KHRONOS_validation", "type": "GLOBAL", "library_path": folder.path().join("gone.so"),
        "api_version": "1.4.341", "implementation_version": "1", "description": "listed, but not there",
    }});
    fs::write(folder.path().join("layer.json"), manifest.to_string()).unwrap();
    for command in ["run --headless --frames 1", "compare async=off async=on", "advise", "sweep lights=1,2", "soak"] {
        let run = || words(words(synclab(), command), "--validate --json --set size=48x32 --set particles=600");
        let broken = run().envs([("VK_LAYER_PATH", folder.path())]);
        for (run, why) in [(run().without_validation_layer(), "not installed"), (broken, "failed to load")] {
            let outcome = run.run().exits(3);
            says(&outcome, &["cannot validate", why]);
            assert_eq!(outcome.stdout, "", "{command}");
        }
    }
}

#[test]
fn a_lost_device_is_reported_with_the_settings_and_the_fault() {
    for submit in [1, 2, 9] {
        let run = tiny("--frames 20 --set barriers=coarse --break missing-semaphore");
        let outcome = run.mock("DEVICE_LOST", submit).run().exits(3);
        says(&outcome, &["device was lost", "--set barriers=coarse", "--break missing-semaphore"]);
    }
}

#[test]
fn a_device_that_is_lost_during_calibration_is_reported_with_a_command_line() {
    let lost = |run: Run| run.args(["--config", "balanced"]).mock("DEVICE_LOST", 1).run().exits(3);
    says(&lost(tiny("--frames 1")), &["device was lost", "before the first frame of: synclab run --config balanced"]);
    says(&lost(words(synclab(), "soak --seed 4")), &["device was lost", "synclab soak --seed 4", "--config balanced"]);
}

/// The panel copies this same command line.
#[test]
fn the_command_line_in_a_report_gives_the_same_settings() {
    let config = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/configs/version-1.toml");
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("saved.toml");
    fs::copy(config, &copy).unwrap();
    let first = || tiny("--frames 1 --set scene=none --set pass.fog.work=3 --set events=off --config").args([&copy]);
    // The first ten submits time the file's work against its cost.
    let report = first().mock("DEVICE_LOST", 11).run().exits(3).stderr;
    let command = report.trim().split_once("of: synclab ").unwrap().1;
    let again = words(words(synclab(), command), "--headless --frames 1 --json").run().exits(0);
    assert_eq!(again.json["settings"], first().run().exits(0).json["settings"]);
}

#[test]
fn each_missing_feature_leaves_the_same_simulation() {
    if !validation_available() {
        return;
    }
    let run = || tiny("--frames 5 --validate --set sprite_px=3 --set timing=passes --set transfer=maintenance9");
    let hash = run().run().exits(0).json["state_hash"].take();
    let lesser = [
        (run().mock("HIDE", "drawIndirectFirstInstance"), "lacks VK_KHR_maintenance9"),
        (run().mock("HIDE", "largePoints"), "sprite_px=3 runs as 1"),
        (run().mock("HIDE", "vertexPipelineStoresAndAtomics"), "tags=on runs as off"),
        (run().mock("HIDE", "fragmentStoresAndAtomics"), "tags=on runs as off"),
        (run().mock("HIDE", "VK_KHR_shader_clock,VK_EXT_calibrated_timestamps"), "maintenance9"),
        (words(run(), "--set events=on").portability_subset(), "events=on runs as off"),
    ];
    for (run, note) in lesser {
        let json = run.run().exits(0).json;
        assert!(has_note(&json, note), "{note} in {}", json["notes"]);
        assert_eq!((&json["state_hash"], &json["validation"]["errors"]), (&hash, &0.into()), "{note}");
    }
}

#[test]
fn without_timestamps_none_is_written_and_gpu_time_is_unavailable() {
    if !validation_available() {
        return;
    }
    let outcome = tiny("--frames 8 --validate --panel --set sim_work=auto").mock("TIMESTAMP_BITS", 0).record().run();
    let outcome = outcome.exits(0);
    assert_eq!((outcome.commands("timestamp").count(), &outcome.json["gpu_ms"]), (0, &Value::Null));
    assert!(outcome.json["frame_ms"]["median"].as_f64() > Some(0.0));
}

#[test]
fn a_narrow_clock_that_wraps_makes_no_absurd_frame() {
    let json = tiny("--frames 120").mock("TIMESTAMP_BITS", 36).run().exits(0).json;
    // A wrap taken for time would add 2^36 ns.
    for times in [&json["frame_ms"], &json["gpu_ms"]] {
        assert!(times["mean"].as_f64() > Some(0.0) && times["max"].as_f64() < Some(60_000.0), "{times}");
    }
}

#[test]
fn memory_may_run_out_at_any_allocation() {
    if !validation_available() {
        return;
    }
    let bare = "--frames 3 --validate --panel --set bloom=off --set trails=off --set lights=0 --set backdrop=0";
    let run = || words(tiny(bare), "--at 2:sharing=concurrent");
    let whole = run().record().run().exits(0);
    let calls = ["allocate_memory", "create_buffer", "create_image"].map(|call| whole.calls_to(call).count());
    let mut refusals = 0;
    for failing in 1..=calls.iter().sum::<usize>() {
        let outcome = run().mock("OUT_OF_MEMORY", failing).run();
        assert!(!outcome.stderr.contains("validation:"), "allocation {failing}: {}", outcome.stderr);
        if outcome.status == 0 {
            assert_eq!(outcome.json["state_hash"], whole.json["state_hash"], "allocation {failing}");
            refusals += usize::from(has_note(&outcome.json, "refused sharing=concurrent"));
        } else {
            says(&outcome.exits(3), &["out of memory"]);
        }
    }
    assert!(refusals > 0);
}

#[test]
fn a_live_change_that_does_not_fit_is_refused_and_the_scene_runs_on() {
    if !validation_available() {
        return;
    }
    let undisturbed = tiny("--frames 6").run().exits(0).json;
    let run = tiny("--frames 6 --validate --at 2:particles=20M --at 4:particles=500M --at 5:size=6000x6000");
    let json = run.mock("MEMORY_BUDGET", 200 << 20).run().exits(0).json;
    for refused in ["refused particles=20000000", "refused particles=500000000", "refused size=6000x6000"] {
        assert!(has_note(&json, refused), "{}", json["notes"]);
    }
    assert_eq!((&json["state_hash"], &json["settings"]), (&undisturbed["state_hash"], &undisturbed["settings"]));
}

#[test]
fn a_scene_larger_than_the_device_is_refused_before_it_is_allocated() {
    let outcome = tiny("--set particles=1G --set buffering=triple --set size=16000x16000").record().run().exits(3);
    says(&outcome, &["out of memory", "MiB for a device with"]);
    assert_eq!(outcome.calls_to("allocate_memory").count(), 0);
}

#[test]
fn work_that_would_trip_the_watchdog_is_refused_at_launch_and_live() {
    let on_gpu = |more| tiny(more).mock("DEVICE_TYPE", "discrete").record().run();
    says(&on_gpu("--set particles=10M --set sim_work=50k").exits(2), &["would take about", "sim_work=50000"]);
    let live = on_gpu("--frames 4 --at 2:particles=10M --at 2:sim_work=50k").exits(0).json;
    assert!(has_note(&live, "would take about") && live["settings"]["particles"] == 600, "{}", live["notes"]);
    let ordinary = on_gpu("--frames 4 --at 2:barriers=full --at 3:particles=900").exits(0);
    assert_eq!(ordinary.calls_to("device_wait_idle").count(), 1, "no engine ran but the lab's own");
}

#[test]
fn the_smallest_scenes_run() {
    if !validation_available() {
        return;
    }
    for scene in ["renderer=sprites", "renderer=splat", "scene=deferred"] {
        let json = tiny(&format!("--frames 4 --validate --panel --set size=1x1 --set particles=1 --set {scene}"));
        assert!(json.run().exits(0).json["tags"]["checked"].as_u64() > Some(0));
    }
}

#[test]
fn a_soak_under_memory_pressure_is_clean_and_leaves_nothing_behind() {
    if !validation_available() {
        return;
    }
    let run = words(synclab(), "soak --frames 150 --gap 3 --seed 1 --validate --json").record();
    let outcome = run.mock("MEMORY_BUDGET", 100 << 20).run().exits(0);
    let json = &outcome.json;
    assert_eq!((&json["frames"], &json["validation"]["errors"]), (&150.into(), &0.into()));
    assert!(json["switches"].as_u64() > Some(30) && json["tags"]["checked"].as_u64() > Some(0));
    assert!(json["memory"].as_array().unwrap().iter().all(|sample| sample["host_bytes"].as_u64() > Some(0)));
    assert!(outcome.calls_to("staged").any(|it| it["what"] == "MEMORY_BUDGET"));
    assert_eq!(outcome.calls_to("free_memory").last().unwrap()["total"], 0);
    assert_eq!(outcome.calls.last().unwrap()["call"], "destroy_device");
}

#[test]
fn leaving_serialize_raises_no_validation_error() {
    if !validation_available() {
        return;
    }
    let run = tiny("--frames 9 --validate --set serialize=on --at 4:serialize=off --set trails=off --set backdrop=0");
    let json =
        words(run, "--set async_work=bloom --set post_latency=1 --set image_sharing=concurrent").run().exits(0).json;
    assert_eq!(json["validation"]["errors"], 0);
}

#[test]
fn a_soak_that_fails_prints_a_command_that_replays_it() {
    let run = |line: &str| words(synclab(), line).mock("DEVICE_LOST", 30).record().run().exits(3);
    let first = run("soak --seconds 500 --gap 2 --set particles=300");
    let command = first.stderr.lines().find_map(|line| line.split_once("to replay this: synclab ")).unwrap().1;
    let again = run(command);
    assert!(first.commands("dispatch").count() > 0 && first.commands("dispatch").eq(again.commands("dispatch")));
    assert!(first.commands("barrier").eq(again.commands("barrier")), "{command}");
}

/// The staged period is 0 until there is a device.
#[test]
fn under_moltenvk_events_are_refused_and_the_timestamp_period_is_read_again() {
    let json = tiny("--frames 12 --set events=on").mock("DRIVER_ID", "moltenvk").run().exits(0).json;
    assert!(json["settings"]["events"] == "off" && has_note(&json, "MoltenVK"), "{}", json["notes"]);
    assert!(json["gpu_ms"]["median"].as_f64() > Some(0.0), "{json}");
}
