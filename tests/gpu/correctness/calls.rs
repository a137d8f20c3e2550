//! Each setting changes the recorded calls as it claims to.

use super::lab::{Trial, lab, list, trial};
use super::ownership::transfers;
use super::recording::{labelled, only_flushes_a_timestamp, submits};
use ash::vk::{AttachmentLoadOp, PipelineStageFlags2 as Stages};
use serde_json::Value;

const FRAMES: usize = 5;

/// The recorded submits of a frame that neither sets up nor reads back.
fn steady(trial: &Trial) -> impl Iterator<Item = &Value> {
    submits(trial).into_iter().filter(|(frame, ..)| frame.0 == FRAMES as i64 - 1).map(|(.., recorded)| recorded)
}

fn commands<'a>(trial: &'a Trial, cmd: &'a str) -> impl Iterator<Item = &'a Value> {
    steady(trial)
        .flat_map(|submit| list(&submit["commands"]))
        .filter(move |command| command["cmd"] == cmd && !only_flushes_a_timestamp(command))
}

fn has(trial: &Trial, cmd: &str) -> bool {
    commands(trial, cmd).count() > 0
}

fn entries(trial: &Trial) -> impl Iterator<Item = &Value> {
    commands(trial, "barrier").flat_map(|call| list(&call["barriers"]))
}

fn waits_at(trial: &Trial, stages: Stages) -> bool {
    steady(trial).flat_map(|submit| list(&submit["waits"])).any(|wait| wait["stage"] == stages.as_raw())
}

fn runs_on_compute(trial: &Trial, pass: &str) -> bool {
    let on_compute = steady(trial).filter(|submit| submit["queue"] == "compute");
    on_compute.flat_map(labelled).any(|(labels, _)| labels.last() == Some(&pass))
}

fn created<'a>(trial: &'a Trial, name: &str) -> &'a Value {
    trial.outcome.calls.iter().find(|call| call["name"] == name).unwrap_or(&Value::Null)
}

fn submits_before_the_host_waits(trial: &Trial) -> usize {
    let early = trial.outcome.calls.iter().take_while(|call| call["call"] != "wait_semaphores");
    early.filter(|call| call["call"] == "submit" && call["queue"] == "compute").count()
}

fn idle_waits_after_submits(trial: &Trial) -> usize {
    let is_one = |pair: &&[Value]| pair[0]["call"] == "submit" && pair[1]["call"] == "queue_wait_idle";
    trial.outcome.calls.windows(2).filter(is_one).count()
}

type Claim = fn(&Trial) -> bool;

/// Each claim must hold with its setting, and must not hold without it.
fn assert_claims(base: &str, claims: &[(&str, Claim)]) {
    let run = |setting: &str| trial(lab().record(), FRAMES, &format!("{base} {setting}"));
    let without = run("");
    for (setting, claim) in claims {
        assert_eq!([claim(&without), claim(&run(setting))], [false, true], "without {setting}, and with it");
    }
}

#[test]
fn settings_across_queues_make_the_calls_that_they_claim() {
    assert_claims(
        "",
        &[
            ("async=off", |it| steady(it).all(|submit| submit["queue"] == "graphics")),
            ("async_work=bloom", |it| runs_on_compute(it, "upsample 0") && !runs_on_compute(it, "simulate")),
            ("async_work=all", |it| runs_on_compute(it, "upsample 0") && runs_on_compute(it, "simulate")),
            ("post_latency=1", |it| created(it, "hdr #1").is_object()),
            ("sharing=concurrent", |it| transfers(it).count() == 0),
            ("buffering=single", |it| transfers(it).any(|to| to["resource"] == "positions" && to["dst_family"] == 1)),
            ("buffering=triple", |it| created(it, "render copy #2").is_object()),
            ("release=lazy", |it| steady(it).filter(|submit| submit["queue"] == "compute").count() == 2),
            ("transfer=maintenance8", |it| {
                commands(it, "barrier").any(|call| call["flags"] == 0x20) && !waits_at(it, Stages::ALL_COMMANDS)
            }),
            ("transfer=maintenance9", |it| {
                transfers(it).count() == 0 && created(it, "render copy #0")["sharing"] == "exclusive"
            }),
            ("frames_in_flight=1", |it| submits_before_the_host_waits(it) == 1),
            ("frames_in_flight=3", |it| submits_before_the_host_waits(it) == 3),
        ],
    );
    assert_claims("sharing=concurrent", &[("semaphore_wait=all_commands", |it| waits_at(it, Stages::ALL_COMMANDS))]);
    assert_claims(
        "async_work=bloom",
        &[("image_sharing=concurrent", |it| {
            transfers(it).count() == 0 && created(it, "hdr")["sharing"] == "concurrent"
        })],
    );
}

#[test]
fn settings_within_a_queue_make_the_calls_that_they_claim() {
    assert_claims(
        "async=off",
        &[
            ("barriers=coarse", |it| entries(it).any(|entry| entry["dst_stage"] == Stages::ALL_GRAPHICS.as_raw())),
            ("barriers=full", |it| entries(it).all(|entry| entry["src_stage"] == Stages::ALL_COMMANDS.as_raw())),
            ("events=on", |it| ["set_event", "wait_events", "reset_event"].iter().all(|cmd| has(it, cmd))),
            ("batching=off", |it| commands(it, "barrier").all(|call| list(&call["barriers"]).len() == 1)),
            ("schedule=declared", |it| {
                let place = |pass: &str| commands(it, "begin_label").position(|label| label["text"] == pass);
                place("gather lights") < place("backdrop")
            }),
            ("api=legacy", |it| {
                let calls = steady(it).chain(commands(it, "barrier")).chain(commands(it, "timestamp"));
                calls.into_iter().all(|call| call["api"] == "legacy")
            }),
            ("rendering=render_pass", |it| has(it, "begin_render_pass") && !has(it, "begin_rendering")),
            ("clear=command", |it| {
                let mut attachments = commands(it, "begin_rendering").flat_map(|begin| list(&begin["attachments"]));
                has(it, "clear_image") && attachments.all(|one| one["load_op"] != AttachmentLoadOp::CLEAR.as_raw())
            }),
            ("fetch=storage_buffer", |it| has(it, "draw_indirect") && !has(it, "bind_vertex_buffers")),
            ("serialize=on", |it| idle_waits_after_submits(it) == submits(it).len()),
        ],
    );
}
