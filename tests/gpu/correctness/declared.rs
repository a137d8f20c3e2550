//! Configs that declare their resources, and have copy passes.

use super::lab::{Trial, clean_trial, lab, list, trial};
use super::recording;
use super::strategies::random_strategy_tour;
use crate::support::{Hold, Layout, synclab, validation_available};
use serde_json::Value;
use std::collections::BTreeSet;
use std::fs;

/// The commands that were recorded for a queue.
fn commands_on<'a>(tried: &'a Trial, queue: &str) -> BTreeSet<&'a str> {
    let submits = tried.outcome.calls_to("submit").filter(|submit| submit["queue"] == queue);
    submits.flat_map(|submit| list(&submit["commands"])).map(|command| command["cmd"].as_str().unwrap()).collect()
}

#[test]
fn every_use_makes_its_real_call_and_is_clean_through_random_switches() {
    if !validation_available() {
        return;
    }
    for (seed, hold) in (0..).zip([Hold::Graphics, Hold::Compute, Hold::Transfer]) {
        let (frames, switches) = random_strategy_tour(seed);
        let settings = format!("every-use uploads=transfer {switches} 4:uploads=graphics 7:uploads=transfer");
        let tried = clean_trial(lab().layout(Layout::Transfer).hold(hold).record(), frames, &settings);
        recording::assert_equals_plans(&tried);
        assert!(tried.outcome.json["tags"]["checked"].as_u64().unwrap() > 1000 * frames as u64);
        for (queue, expected) in [
            ("graphics", &["draw_indexed_indirect", "draw_indexed", "draw_indirect", "copy_image"][..]),
            ("compute", &["dispatch_indirect"]),
            ("transfer", &["copy_buffer", "copy_buffer_to_image", "copy_image", "copy_image_to_buffer"]),
        ] {
            let found = commands_on(&tried, queue);
            assert!(expected.iter().all(|command| found.contains(command)), "{queue} has only {found:?}");
        }
    }
}

/// How many wrong tags a frame of these passes finds, which must check some.
fn wrong_tags(hold: Hold, resource: &str, passes: [&str; 2], options: &str) -> u64 {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = format!(
        "scene = 'none'\n{resource}\npass = [{{ name = 'w', {} }}, {{ name = 'r', {} }}]",
        passes[0], passes[1]
    );
    fs::write(&file, &text).unwrap();
    let settings = format!("--config={} sharing=concurrent {options}", file.path().display());
    let tags = &trial(lab().layout(Layout::Transfer).hold(hold), 8, &settings).outcome.json["tags"];
    assert!(tags["checked"].as_u64() > Some(0), "{text}");
    tags["stale"].as_u64().unwrap()
}

#[test]
fn tags_catch_a_stale_buffer_through_every_kind_of_use() {
    let writers = [
        ("kind = 'copy', queue = 'transfer', to = 'x'", Hold::Transfer),
        ("kind = 'compute', work = 1, queue = 'compute', writes = 'x'", Hold::Compute),
    ];
    let draws = ["indirect", "index", "vertex", "uniform", "storage_read"].map(|key| ("raster", key));
    for ((kind, key), (writer, hold)) in draws.into_iter().chain([("compute", "indirect")]).zip(writers.repeat(3)) {
        let passes = [writer, &format!("kind = '{kind}', work = 1, {key} = 'x'")];
        let stale = |fault| wrong_tags(hold, "buffer = [{ name = 'x', size = 4 }]", passes, fault) > 0;
        assert_eq!([stale(""), stale("--break=drop-wait=x,w,r")], [false, true], "{passes:?}");
    }
}

/// The GPU is spared a dropped wait for an image, so here the writer's shaders stamp the tag of an earlier frame.
#[test]
fn tags_catch_a_stale_image_in_every_kind_of_format() {
    let folder = tempfile::tempdir().unwrap();
    let tags = include_str!("../../../shaders/tags.glsl").replace("STAMP frame.tag", "STAMP (frame.tag - 1u)");
    fs::write(folder.path().join("tags.glsl"), tags).unwrap();
    for format in ["rgba8_srgb", "r8", "r16i", "r11f_g11f_b10f", "d16"] {
        let image = format!("image = [{{ name = 'x', format = '{format}' }}]");
        let passes = ["kind = 'raster', work = 1, writes = 'x'", "kind = 'compute', work = 1, reads = 'x'"];
        let stale = |options: &str| wrong_tags(Hold::Compute, &image, passes, options);
        assert_eq!([stale(""), stale(&format!("--shader-dir={}", folder.path().display()))], [0, 8 * 48], "{format}");
    }
}

#[test]
fn a_copy_shows_on_the_transfer_queue_s_track_with_its_time() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace.json");
    let settings = format!("every-use timing=passes --trace={}", path.display());
    let tried = trial(lab().layout(Layout::Transfer), 6, &settings);
    assert!(tried.outcome.json["pass_ms"]["streaming"].is_number(), "{}", tried.outcome.json["pass_ms"]);
    let trace: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    let events = list(&trace["traceEvents"]);
    let track = &events.iter().find(|event| event["name"] == "streaming").unwrap()["tid"];
    assert!(events.iter().any(|event| event["tid"] == *track && event["args"]["name"] == "transfer passes 1"));
}

#[test]
fn the_uploads_preset_compares_two_plans_and_its_result_serves_as_a_config() {
    let folder = tempfile::tempdir().unwrap();
    let result = folder.path().join("result.json");
    let quick = ["size=48x32", "pass.shadows.work=1", "pass.shading.work=1", "pass.streaming.size=1MiB"];
    let quick = quick.map(|setting| format!("--set={setting}"));
    let compare = ["compare", "--config=uploads", "uploads=graphics", "uploads=transfer", "--seconds=0.1", "--out"];
    let run = synclab().layout(Layout::Transfer).record().args(compare).args([&result]).args(&quick);
    assert!(run.run().exits(0).calls_to("submit").any(|submit| submit["queue"] == "transfer"));

    let plan = || synclab().args(["plan", "--json", "--queues=transfer"]);
    let of_result = plan().args(["--config".as_ref(), result.as_os_str()]).run().exits(0).json;
    let of_preset = plan().args(["--config=uploads"]).args(&quick).run().exits(0).json;
    assert!(of_result["plan"].is_object() && of_result["plan"] == of_preset["plan"]);
    assert_eq!(of_result["settings"]["pass.streaming.size"], "1 MiB");
}
