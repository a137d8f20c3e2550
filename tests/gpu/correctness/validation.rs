//! Khronos validation has nothing to say about right frames, and what it watches is what is timed.

use super::lab::{Trial, clean_trial, lab, trial};
use super::strategies::random_strategy_tour;
use crate::support::{Hold, Layout, Run, validation_available};
use fastrand::Rng;
use serde_json::Value;
use std::fs;

/// Runs a frame of these `[[pass]]` tables alone, and asserts that no detector has anything to say.
#[track_caller]
fn assert_clean(run: Run, passes: &[String], frames: usize, settings: &str) {
    let folder = tempfile::tempdir().unwrap();
    let config = folder.path().join("frame.toml");
    // Captured, and shown if the test fails.
    println!("{}", passes.concat());
    fs::write(&config, passes.concat()).unwrap();
    clean_trial(run.args(["--config".as_ref(), config.as_os_str()]), frames, &format!("scene=none {settings}"));
}

fn pass(name: &str, kind: &str, reads: &[&str], writes: &[&str]) -> String {
    format!("[[pass]]\nname = {name:?}\nkind = {kind:?}\nwork = 1\nreads = {reads:?}\nwrites = {writes:?}\n")
}

#[test]
fn a_layer_that_the_environment_loads_is_noticed_and_reports_a_fault() {
    if validation_available() {
        let outcome = trial(lab().validated_from_outside(), 4, "--break=missing-barrier").outcome.exits(1);
        assert!(outcome.validation_log.contains("SYNC-HAZARD-READ-AFTER-WRITE"), "{}", outcome.validation_log);
        let verdict = &outcome.json["validation"];
        assert_eq!((&verdict["available"], &verdict["errors"]), (&true.into(), &Value::Null));
    }
}

#[test]
fn validation_changes_no_plan() {
    if validation_available() {
        let settings = "async=off events=on buffering=single 4:renderer=splat 4:rendering=render_pass";
        let plans = |run| trial(run, 6, settings).plans;
        let unwatched = plans(lab());
        assert!(plans(lab().args(["--validate"])) == unwatched && plans(lab().validated_from_outside()) == unwatched);
    }
}

#[test]
fn only_under_validation_does_an_event_wait_begin_a_command_buffer() {
    if validation_available() {
        // Each command buffer opens with the frame's label.
        let extra_buffers = |run: Run| {
            let Trial { outcome, .. } = trial(run.record(), 1, "events=on");
            let buffers = outcome.commands("begin_label").filter(|label| label["text"] == "frame 1").count();
            buffers - outcome.calls_to("submit").count()
        };
        let [plain, asked, forced] =
            [lab(), lab().args(["--validate"]), lab().validated_from_outside()].map(extra_buffers);
        assert!(plain == 0 && asked > 0 && forced == asked, "{plain}, {asked} and {forced}");
    }
}

#[test]
fn a_render_pass_may_hand_its_attachments_to_different_uses() {
    if validation_available() {
        let passes = [pass("draw", "raster", &[], &["a", "b"]), pass("update", "compute", &["b", "a"], &["a"])];
        assert_clean(lab(), &passes, 6, "async=off rendering=render_pass 4:api=legacy");
    }
}

#[test]
fn the_compute_queue_may_sit_idle_for_some_frames() {
    if validation_available() {
        let passes =
            [pass("draw", "raster", &[], &["a"]), pass("overwrite", "compute", &[], &["a"]) + "async = true\n"];
        assert_clean(lab(), &passes, 16, "async=off 4:async=on 8:async=off 12:async=on");
    }
}

/// Passes that read this frame's images and the last one's, and overwrite and update each other's.
fn random_passes(rng: &mut Rng) -> Vec<String> {
    let images = &["a", "b", "c", "d", "e"][..rng.usize(1..=5)];
    let some = |rng: &mut Rng, of: &[&'static str]| {
        let count = rng.usize(1..=3);
        let mut chosen = rng.choose_multiple(of.iter().copied(), count);
        chosen.sort();
        chosen.dedup();
        chosen
    };
    let writes: Vec<_> = (0..rng.usize(2..=6)).map(|_| some(rng, images)).collect();
    let declare = |(index, own): (usize, &Vec<_>)| {
        let (draws, mut reads) = (rng.u8(..3) == 0, some(rng, &writes.concat()));
        reads.truncate(rng.usize(..=3));
        let table = pass(&format!("pass {index}"), if draws { "raster" } else { "compute" }, &reads, own);
        format!("{table}async = {}\ncount = {}\n", !draws && rng.bool(), 1 + u8::from(rng.u8(..4) == 0))
    };
    writes.iter().enumerate().map(declare).collect()
}

/// `SYNCLAB_RANDOM_FRAMES` asks for more of them.
#[test]
fn random_frames_of_a_users_passes_are_clean_under_random_switches() {
    if !validation_available() {
        return;
    }
    let count = std::env::var("SYNCLAB_RANDOM_FRAMES").map_or(24, |count| count.parse().unwrap());
    for seed in 0..count {
        let rng = &mut Rng::with_seed(seed);
        let layout = [Layout::Split, Layout::Same, Layout::Split, Layout::One][seed as usize % 4];
        let run = lab().layout(layout).hold(rng.choice(Hold::ALL).unwrap()).shader_accesses(rng.bool());
        let (frames, switches) = random_strategy_tour(seed);
        assert_clean(run, &random_passes(rng), frames, &switches);
    }
}

#[test]
fn validation_is_refused_where_settings_from_outside_would_hide_its_messages() {
    let folder = tempfile::tempdir().unwrap();
    let file = "khronos_validation.message_id_filter =\nkhronos_validation.validate_sync = false # for speed\n";
    let vkconfig = folder.path().join("vulkan/settings.d");
    fs::create_dir_all(&vkconfig).unwrap();
    fs::write(vkconfig.join("vk_layer_settings.txt"), file).unwrap();
    let [data, own] = [folder.path(), &vkconfig].map(|path| path.to_str().unwrap());
    let broken = |variables: &[(&str, &str)]| {
        let line = "--headless --json --validate --frames 3 --set size=8x8 --set particles=9 --break missing-barrier";
        lab().envs(variables.iter().copied()).args(line.split(' ')).run()
    };
    for (name, value) in [
        ("VK_LAYER_VALIDATE_SYNC", "false"),
        ("VK_KHRONOS_VALIDATION_VALIDATE_CORE", "0"),
        ("VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "False"),
        ("VK_VALIDATION_MESSAGE_ID_FILTER", "SYNC-HAZARD-READ-AFTER-WRITE"),
        ("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_BEST_PRACTICES_EXT"),
        ("VK_LAYER_ENABLE_MESSAGE_LIMIT", "1"),
        ("VK_LAYER_SETTINGS_PATH", own),
        ("XDG_DATA_HOME", data),
    ] {
        let said = broken(&[(name, value)]).exits(3).stderr;
        assert!(said.contains("would hide") && said.contains(value), "{said}");
    }
    if validation_available() {
        // The environment stands over the file, and the last two concern only the layer's own log.
        let heard = broken(&[
            ("VK_LAYER_SETTINGS_PATH", own),
            ("VK_LAYER_VALIDATE_SYNC", "true"),
            ("VK_LAYER_REPORT_FLAGS", "perf"),
            ("VK_LAYER_DEBUG_ACTION", "VK_DBG_LAYER_ACTION_IGNORE"),
        ]);
        assert!(heard.exits(1).json["validation"]["errors"].as_u64() > Some(0));
    }
}
