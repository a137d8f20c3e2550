//! The layer does what the GPU tests rely on.

#[path = "../../gpu/support/harness/mod.rs"]
pub mod harness;

use ash::vk;
use harness::{Hold, Layout, Run, validation_available};
use serde_json::{Value, json};

const APIS: [&str; 2] = ["--sync2", "--legacy"];

fn client(flags: &[&str]) -> Run {
    // An example and not a binary: with two packages that have binaries, `cargo install --git` asks for a name.
    let program = std::env::current_exe().unwrap().parent().unwrap().with_file_name("examples").join("client");
    Run::new(program.to_str().unwrap()).args(flags)
}

fn printed(run: Run) -> Value {
    run.run().exits(0).json
}

#[test]
fn each_layout_offers_its_second_queue() {
    for (layout, second) in Layout::ALL.into_iter().zip([[1, 0], [0, 1], [0, 0]]) {
        let result = printed(client(&[]).layout(layout));
        assert_eq!((&result["device"]["queues"][1], &result["value"]), (&json!(second), &json!(7)));
    }
}

/// Validation can see two queues only from above the layer.
#[test]
fn validation_reports_a_race_between_queues_and_nothing_else() {
    if !validation_available() {
        return;
    }
    for (layout, api) in [Layout::Split, Layout::Same].into_iter().flat_map(|layout| APIS.map(|api| (layout, api))) {
        let racing = printed(client(&["--validate", "--no-semaphore", api]).layout(layout));
        assert_eq!(racing["messages"], json!(["SYNC-HAZARD-READ-RACING-WRITE"]));
        let ordered = printed(client(&["--validate", api]).layout(layout).hold(Hold::Compute));
        assert_eq!((&ordered["messages"], &ordered["value"]), (&json!([]), &json!(7)));
    }
}

#[test]
fn a_held_producer_runs_late_unless_a_semaphore_needs_it() {
    for (hold, producer) in [(Hold::Compute, "--from-compute"), (Hold::Graphics, "--from-graphics")] {
        for api in APIS {
            assert_eq!(printed(client(&[producer, api, "--no-semaphore"]))["value"], 7);
            assert_eq!(printed(client(&[producer, api, "--no-semaphore"]).hold(hold))["value"], 0);
            assert_eq!(printed(client(&[producer, api]).hold(hold))["value"], 7);
        }
    }
}

#[test]
fn a_host_wait_releases_a_held_consumer() {
    assert_eq!(printed(client(&[]).hold(Hold::Graphics))["value"], 7);
}

#[test]
fn both_apis_are_recorded_alike_by_name() {
    let [transfer, host, all] =
        [vk::PipelineStageFlags2::TRANSFER, vk::PipelineStageFlags2::HOST, vk::PipelineStageFlags2::ALL_COMMANDS]
            .map(|stage| stage.as_raw());
    for api in APIS {
        let outcome = client(&[api]).record().run().exits(0);
        let submits: Vec<_> = outcome.calls_to("submit").collect();
        let fill = json!({
            "call": "submit", "queue": "compute", "queue_name": "second queue", "family": 1, "api": api[2..],
            "waits": [], "signals": [{"semaphore": "filled", "value": 1, "stage": all}],
            "fence": null, "frame_boundary": null,
            "commands": [{"cmd": "fill_buffer", "resource": "data", "offset": 0, "size": 4, "data": 7}],
        });
        assert_eq!(*submits[0], fill);
        assert_eq!(submits[1]["waits"], json!([{"semaphore": "filled", "value": 1, "stage": transfer}]));
        let barrier = json!({
            "kind": "buffer", "resource": "copy", "offset": 0, "size": 4, "src_family": 0, "dst_family": 0,
            "src_stage": transfer, "src_access": vk::AccessFlags2::TRANSFER_WRITE.as_raw(),
            "dst_stage": host, "dst_access": vk::AccessFlags2::HOST_READ.as_raw(),
        });
        assert_eq!(outcome.commands("barrier").next().unwrap()["barriers"], json!([barrier]));
        let buffer = outcome.calls_to("create_buffer").next().unwrap();
        assert_eq!((&buffer["name"], &buffer["sharing"]), (&json!("data"), &json!("concurrent")));
        assert_eq!(outcome.calls.last().unwrap()["unnamed"], json!({"COMMAND_POOL": 2, "QUERY_POOL": 1}));
    }
}

#[test]
fn events_rendering_and_transfers_are_recorded_and_stay_valid() {
    if !validation_available() {
        return;
    }
    let run = client(&["--techniques", "--validate", "VK_KHR_maintenance8"]).mock("EMULATE", "VK_KHR_maintenance8");
    let outcome = run.record().run().exits(0);
    assert_eq!(outcome.json["messages"], json!([]));
    let last = |cmd| outcome.commands(cmd).last().unwrap();
    assert_eq!([&last("begin_label")["text"], &last("begin_label")["color"][0]], [&json!("techniques"), &json!(0.5)]);
    assert_eq!(last("set_event")["barriers"], last("wait_events")["barriers"]);
    assert_eq!(last("wait_events")["events"], json!(["ready"]));
    let target = &last("begin_rendering")["attachments"][0];
    assert_eq!(target["resource"], "target");
    assert_eq!(target["load_op"], vk::AttachmentLoadOp::CLEAR.as_raw());
    let pass = last("begin_render_pass");
    assert_eq!(pass["attachments"][0]["resource"], "target");
    assert_eq!(pass["dependencies"][0]["src_access"], vk::AccessFlags2::COLOR_ATTACHMENT_WRITE.as_raw());
    let release = last("barrier");
    assert_eq!([&release["flags"], &release["barriers"][0]["dst_family"]], [0x20, 1]);
}

#[test]
fn failures_strike_the_chosen_call() {
    let lost = client(&[]).mock("DEVICE_LOST", 2).record().run();
    assert_eq!((&lost.json["error"], lost.calls_to("submit").count()), (&json!("ERROR_DEVICE_LOST"), 1));
    for (name, value) in [("OUT_OF_MEMORY", 3), ("OUT_OF_MEMORY", 4), ("MEMORY_BUDGET", 511)] {
        let full = client(&[]).mock(name, value).record().run();
        assert_eq!(full.json["error"], "ERROR_OUT_OF_DEVICE_MEMORY");
        assert_eq!(full.calls_to("allocate_memory").count(), 1);
    }
    assert_eq!(printed(client(&[]).mock("MEMORY_BUDGET", 512).mock("OUT_OF_MEMORY", 5))["value"], 7);
}

#[test]
fn a_narrow_clock_is_about_to_wrap() {
    let ticks = printed(client(&[]).mock("TIMESTAMP_BITS", 36))["ticks"].as_u64().unwrap();
    assert!(((1 << 36) - 1_000_000_000..1 << 36).contains(&ticks), "{ticks}");
}

#[test]
fn capabilities_are_added_and_taken_away() {
    let added = ["VK_EXT_frame_boundary", "VK_KHR_maintenance8", "VK_KHR_maintenance9"];
    let run = client(&added).args(["VK_KHR_shader_clock"]).mock("EMULATE", added.join(","));
    let run = run.mock("HIDE", "largePoints,VK_KHR_shader_clock").mock("MAX_STORAGE_BUFFER_RANGE", 4096);
    let outcome = run.record().run().exits(0);
    assert_eq!(outcome.calls[0]["extensions"], json!(added));
    let device = &outcome.json["device"];
    assert_eq!([&device["frame_boundary"], &device["large_points"], &device["max_storage_buffer_range"]], [1, 0, 4096]);
}

#[test]
fn a_lesser_device_is_staged() {
    let run = client(&["VK_KHR_portability_subset"]).mock("EMULATE", "VK_KHR_portability_subset");
    let result = printed(run.mock("HIDE", "events").mock("API_VERSION", "1.2").mock("TIMESTAMP_BITS", 0));
    let reported = ["events", "triangle_fans", "minor_version", "timestamp_bits"].map(|key| &result["device"][key]);
    assert_eq!(reported, [0, 1, 2, 0]);
}

#[test]
fn a_portability_driver_hides_from_those_who_do_not_ask() {
    assert_eq!(printed(client(&[]).portability_subset())["error"], "ERROR_INCOMPATIBLE_DRIVER");
}

#[test]
#[should_panic(expected = "unknown SYNCLAB_LAYER_ variables")]
fn a_misspelt_variable_stops_the_run() {
    client(&[]).mock("DEVICE_LOSS", 1).run();
}
