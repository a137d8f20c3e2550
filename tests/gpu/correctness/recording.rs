//! Compares the calls that the layer recorded with the plans that the lab says it ran.

use super::lab::{Trial, list};
use serde_json::{Value, json};
use std::collections::HashMap;

/// Labels nest frame, strategy, command.
const COMMAND_DEPTH: usize = 3;
const USE_ALL_STAGES: u32 = 0x20;
const TOP_OF_PIPE: u32 = 0x1;
const BOTTOM_OF_PIPE: u32 = 0x2000;
const MASKS: [&str; 4] = ["src_stage", "src_access", "dst_stage", "dst_access"];

/// A frame's number and plan.
#[derive(Clone, Copy)]
pub struct Frame<'a>(pub i64, pub &'a Value);

impl Frame<'_> {
    /// The name of the buffer or image that a use or an entry of the plan means.
    pub fn object(self, region: &Value) -> Value {
        let Some(name) = region["resource"].as_str() else { return Value::Null };
        let copies = self.1["resources"][name]["copies"].as_i64().unwrap();
        let copy = (self.0 - region["frames_ago"].as_i64().unwrap()).rem_euclid(copies);
        let name = name.trim_start_matches("old ");
        if copies == 1 { name.into() } else { format!("{name} #{copy}").into() }
    }
}

/// Each planned submit with its recorded one.
pub fn submits(trial: &Trial) -> Vec<(Frame<'_>, &Value, &Value)> {
    let frames = (1..).zip(&trial.plans).map(|(number, plan)| Frame(number, plan));
    let planned: Vec<_> = frames.flat_map(|frame| list(&frame.1["submit"]).iter().map(move |it| (frame, it))).collect();
    assert_eq!(planned.len(), trial.outcome.calls_to("submit").count());
    planned.into_iter().zip(trial.outcome.calls_to("submit")).map(|((frame, plan), call)| (frame, plan, call)).collect()
}

#[track_caller]
pub fn assert_equals_plans(trial: &Trial) {
    let (mut signals, mut events) = (HashMap::new(), HashMap::new());
    for (frame, planned, recorded) in submits(trial) {
        let context = format!("frame {} of {}", frame.0, trial.outcome.command);
        assert_eq!(recorded["queue"], planned["queue"], "{context}");
        assert_eq!(recorded["api"] == "legacy", frame.1["legacy"], "{context}");

        let awaited = list(&planned["wait"]).iter().map(|wait| {
            let signal: &Value = signals[&(frame.0 - wait["frames_ago"].as_i64().unwrap(), &wait["semaphore"])];
            json!({"semaphore": signal["semaphore"], "value": signal["value"], "stage": wait["stage_bits"]})
        });
        assert_eq!(recorded["waits"], awaited.collect::<Value>(), "{context}");
        assert_eq!(pick(&recorded["signals"], &["stage"]), pick(&planned["signal"], &["stage_bits"]), "{context}");
        let names = list(&planned["signal"]).iter().map(|signal| (frame.0, &signal["semaphore"]));
        signals.extend(names.zip(list(&recorded["signals"])));

        let commands = list(&planned["command"]);
        let set = commands.iter().filter_map(|command| command.get("set_event"));
        let objects = list(&recorded["commands"]).iter().filter(|it| it["cmd"] == "set_event").map(|it| &it["event"]);
        events.extend(set.zip(objects));
        let resets = commands.iter().filter_map(|it| it.get("wait_event")).map(|it| json!(["reset_event", events[it]]));
        let expected: Vec<_> = commands.iter().flat_map(|it| planned_calls(frame, it, &events)).chain(resets).collect();
        assert_eq!(recorded_calls(recorded), expected, "{context}");
    }
}

/// These fields of each entry.
fn pick(entries: &Value, keys: &[&str]) -> Vec<Value> {
    list(entries).iter().map(|entry| keys.iter().map(|key| entry[key].clone()).collect()).collect()
}

/// A call keeps buffers and images in lists of their own, so the order of its entries means nothing.
fn sorted(entries: impl Iterator<Item = Value>) -> Vec<String> {
    let mut entries: Vec<_> = entries.map(|entry| entry.to_string()).collect();
    entries.sort();
    entries
}

fn planned_calls(frame: Frame, command: &Value, events: &HashMap<&Value, &Value>) -> Vec<Value> {
    let masks = |entry: &Value| MASKS.map(|key| entry[format!("{key}_bits")].clone());
    if let Some(pass) = command.get("pass") {
        let sides = ["incoming", "outgoing"].map(|side| list(&command[side]).iter().map(masks).collect::<Vec<_>>());
        let render_pass = command["incoming"].is_array().then(|| json!(["render pass", sides]));
        return [json!(["pass", pass])].into_iter().chain(render_pass).collect();
    }
    let entry = |entry: &Value| {
        let keys = ["offset", "size", "base_mip", "mip_count", "base_layer", "layer_count", "aspect_bits"];
        let layouts = ["old_layout_bits", "new_layout_bits"].map(|key| &entry[key]);
        let families = ["src_family", "dst_family"].map(|key| entry[key].as_u64().unwrap_or(u32::MAX.into()));
        json!([frame.object(entry), masks(entry), keys.map(|key| &entry[key]), layouts, families])
    };
    let (entries, first) = (sorted(list(&command["barrier"]).iter().map(entry)), &command["barrier"][0]);
    let flagged = list(&command["barrier"]).iter().any(|entry| entry["use_all_stages"] == true);
    vec![match (command.get("set_event"), command.get("wait_event")) {
        (Some(event), _) if frame.1["legacy"] == true => json!(["set_event", events[event], first["src_stage_bits"]]),
        (Some(event), _) => json!(["set_event", events[event], entries]),
        (_, Some(event)) => json!(["wait_events", [events[event]], entries]),
        _ => json!(["barrier", if flagged { USE_ALL_STAGES } else { 0 }, entries]),
    }]
}

fn recorded_calls(submit: &Value) -> Vec<Value> {
    let masks = |entry: &Value| MASKS.map(|key| entry[key].clone());
    let entry = |entry: &Value| {
        let keys = ["offset", "size", "base_mip", "mips", "base_layer", "layers", "aspect"];
        let layouts = ["old_layout", "new_layout"].map(|key| &entry[key]);
        let families = ["src_family", "dst_family"].map(|key| entry[key].as_u64().unwrap_or(u32::MAX.into()));
        json!([entry["resource"], masks(entry), keys.map(|key| &entry[key]), layouts, families])
    };
    let call = |(labels, command): (Vec<&str>, &Value)| {
        let entries = sorted(list(&command["barriers"]).iter().map(entry));
        Some(match command["cmd"].as_str().unwrap() {
            // The label of a dependency gives its reasons after a colon.
            "begin_label" if labels.len() == COMMAND_DEPTH && !labels[2].contains(": ") => json!(["pass", labels[2]]),
            "begin_render_pass" => {
                let from =
                    |inside| list(&command["dependencies"]).iter().filter(move |it| (it["src_subpass"] == 0) == inside);
                json!([
                    "render pass",
                    [from(false).map(masks).collect::<Vec<_>>(), from(true).map(masks).collect::<Vec<_>>()]
                ])
            }
            "barrier" if only_flushes_a_timestamp(command) => return None,
            "barrier" => json!(["barrier", command["flags"], entries]),
            "set_event" if command["api"] == "legacy" => json!(["set_event", command["event"], command["stage"]]),
            "set_event" => json!(["set_event", command["event"], entries]),
            "wait_events" => json!(["wait_events", command["events"], entries]),
            "reset_event" => json!(["reset_event", command["event"]]),
            _ => return None,
        })
    };
    labelled(submit).into_iter().filter_map(call).collect()
}

/// The empty barrier that follows an opening timestamp on a software device.
pub fn only_flushes_a_timestamp(command: &Value) -> bool {
    let orders_nothing = |entry: &Value| entry["src_stage"] == TOP_OF_PIPE && entry["dst_stage"] == BOTTOM_OF_PIPE;
    let is_empty = |entry: &Value| entry["resource"].is_null() && orders_nothing(entry);
    command["cmd"] == "barrier" && list(&command["barriers"]).iter().all(is_empty)
}

/// A recorded submit's commands, each with the labels that are open around it.
pub fn labelled(submit: &Value) -> Vec<(Vec<&str>, &Value)> {
    let (mut open, mut commands) = (Vec::new(), Vec::new());
    for command in list(&submit["commands"]) {
        match command["cmd"].as_str() {
            Some("begin_label") => open.push(command["text"].as_str().unwrap()),
            Some("end_label") => _ = open.pop().expect("a label ends that never began"),
            _ => {}
        }
        commands.push((open.clone(), command));
    }
    assert_eq!(open, [""; 0], "labels were left open");
    commands
}
