//! The same dependencies, written in each of the ways that the settings offer.

use super::bench::*;
use crate::sync::plan::Plan;
use crate::sync::strategy::GRAPHICS;
use crate::sync::usage::{Load, Usage};

/// Two independent producers, each followed by its consumer.
fn two_chains(settings: &str) -> Plan {
    let mut bench = Bench::with(settings);
    let (vertices, data) = (bench.buffer("vertices"), bench.buffer("data"));
    bench.pass("skin", GRAPHICS, &[(vertices, WRITE)]);
    bench.pass("draw", GRAPHICS, &[(vertices, Usage::VertexBuffer)]);
    bench.pass("upload", GRAPHICS, &[(data, Usage::CopyDestination)]);
    bench.pass("use", GRAPHICS, &[(data, READ)]);
    bench.frame()
}

#[test]
fn overlap_groups_independent_passes_behind_one_call() {
    assert_eq!(outline(&two_chains("")), ["graphics: skin, upload, barrier, draw, use"]);
}

#[test]
fn declared_order_has_a_barrier_before_each_consumer() {
    assert_eq!(outline(&two_chains("schedule=declared")), ["graphics: skin, barrier, draw, upload, barrier, use"]);
}

#[test]
fn without_batching_each_resource_has_a_call() {
    assert_eq!(outline(&two_chains("batching=off")), ["graphics: skin, upload, barrier, barrier, draw, use"]);
}

#[test]
fn coarse_and_full_barriers_widen_both_sides() {
    let masks = |settings| between(&two_chains(settings), "skin", "draw");
    assert_eq!(masks("barriers=coarse"), ["COMPUTE_SHADER / SHADER_WRITE -> ALL_GRAPHICS / VERTEX_ATTRIBUTE_READ"]);
    let everything = "ALL_COMMANDS / MEMORY_READ|MEMORY_WRITE";
    assert_eq!(masks("barriers=full"), [format!("{everything} -> {everything}")]);
}

#[test]
fn a_legacy_call_merges_the_stages_of_its_entries() {
    assert_eq!(
        two_chains("api=legacy").barriers().map(masks).collect::<Vec<_>>(),
        [
            "COMPUTE_SHADER|ALL_TRANSFER / SHADER_WRITE -> VERTEX_INPUT|COMPUTE_SHADER / VERTEX_ATTRIBUTE_READ",
            "COMPUTE_SHADER|ALL_TRANSFER / TRANSFER_WRITE -> VERTEX_INPUT|COMPUTE_SHADER / SHADER_READ",
        ]
    );
    let alone = between(&two_chains("api=legacy batching=off"), "skin", "draw");
    assert_eq!(alone, ["COMPUTE_SHADER / SHADER_WRITE -> VERTEX_INPUT / VERTEX_ATTRIBUTE_READ"]);
}

#[test]
fn an_event_splits_a_barrier_around_other_work() {
    let mut bench = Bench::with("events=on schedule=declared");
    let product = bench.buffer("product");
    bench.pass("produce", GRAPHICS, &[(product, WRITE)]);
    bench.pass("bystander", GRAPHICS, &[]);
    bench.pass("consume", GRAPHICS, &[(product, READ)]);
    let plan = bench.frame();
    assert_eq!(outline(&plan), ["graphics: produce, set event, bystander, wait event, consume"]);
    let both_halves = ["COMPUTE_SHADER / SHADER_STORAGE_WRITE -> COMPUTE_SHADER / SHADER_STORAGE_READ"; 2];
    assert_eq!(between(&plan, "produce", "consume"), both_halves);
}

#[test]
fn neighbours_need_no_event() {
    assert_eq!(two_chains("events=on schedule=declared"), two_chains("schedule=declared"));
}

#[test]
fn subpass_dependencies_guard_attachments_in_place_of_barriers() {
    let mut bench = Bench::with("rendering=render_pass");
    let target = bench.image("target");
    bench.pass("draw", GRAPHICS, &[(target, Usage::Color(Load::Overwrite))]);
    bench.pass("sample", GRAPHICS, &[(target, SAMPLE)]);
    let plan = bench.steady();
    assert_eq!(outline(&plan), ["graphics: draw, sample"]);
    let subpass = plan.passes().next().unwrap().subpass.as_ref().unwrap();
    assert_eq!(
        [&subpass.incoming, &subpass.outgoing].map(|entries| entries.iter().map(masks).collect::<String>()),
        [
            "FRAGMENT_SHADER / NONE -> COLOR_ATTACHMENT_OUTPUT / COLOR_ATTACHMENT_WRITE, \
             UNDEFINED -> COLOR_ATTACHMENT_OPTIMAL",
            "COLOR_ATTACHMENT_OUTPUT / COLOR_ATTACHMENT_WRITE -> FRAGMENT_SHADER / SHADER_SAMPLED_READ, \
             COLOR_ATTACHMENT_OPTIMAL -> SHADER_READ_ONLY_OPTIMAL",
        ]
    );
}

#[test]
fn full_barriers_stop_at_graphics_stages_on_a_subpass_s_own_side() {
    let mut bench = Bench::with("rendering=render_pass barriers=full");
    let target = bench.image("target");
    bench.pass("draw", GRAPHICS, &[(target, Usage::Color(Load::Overwrite))]);
    bench.pass("sample", GRAPHICS, &[(target, SAMPLE)]);
    let plan = bench.steady();
    let stages: Vec<_> = plan.barriers().map(|it| format!("{:?} -> {:?}", it.src.stages, it.dst.stages)).collect();
    assert_eq!(stages, ["ALL_COMMANDS -> ALL_GRAPHICS", "ALL_GRAPHICS -> ALL_COMMANDS"]);
}

#[test]
fn a_fill_is_also_guarded_as_a_copy() {
    let mut bench = Bench::default();
    let buffer = bench.buffer("buffer");
    bench.pass("fill", GRAPHICS, &[(buffer, Usage::Clear)]);
    bench.pass("read", GRAPHICS, &[(buffer, READ)]);
    let masks = between(&bench.steady(), "fill", "read");
    assert_eq!(masks, ["COPY|CLEAR / TRANSFER_WRITE -> COMPUTE_SHADER / SHADER_STORAGE_READ"]);
}
