//! Semaphores and ownership transfers, and what a switch does to those that are under way.

use super::bench::*;
use crate::sync::masks::Aspects;
use crate::sync::plan::{Plan, Sharing};
use crate::sync::strategy::{COMPUTE, GRAPHICS, QueueLayout};
use crate::sync::usage::{Load, ShaderStage::Compute, Usage};

/// Compute writes one of two copies of the vertices, and graphics draws it.
fn hand_over(settings: &str) -> Bench {
    let mut bench = Bench::with(settings);
    let vertices = bench.buffer("vertices");
    bench.declared(vertices).copies = 2;
    bench.declared(vertices).sharing = bench.settings.sharing;
    bench.pass("simulate", COMPUTE, &[(vertices, WRITE)]);
    bench.pass("draw", GRAPHICS, &[(vertices, Usage::VertexBuffer)]);
    bench
}

/// Compute updates the very state that graphics draws, which graphics releases for the next frame.
fn round_trip(settings: &str) -> Bench {
    let mut bench = hand_over(settings);
    bench.graph.resources[0].resource.copies = 1;
    bench.graph.tasks[0].uses[0].1 = UPDATE;
    bench
}

const SEMAPHORE_ALONE: [&str; 2] = ["compute: simulate", "graphics: wait at VERTEX_ATTRIBUTE_INPUT, draw"];

#[test]
fn an_exclusive_buffer_is_released_and_acquired_behind_a_wide_wait() {
    let plan = hand_over("").steady();
    assert_eq!(outline(&plan), ["compute: simulate, release", "graphics: wait at ALL_COMMANDS, acquire, draw"]);
    assert_eq!(
        between(&plan, "simulate", "draw"),
        [
            "COMPUTE_SHADER / SHADER_STORAGE_WRITE -> NONE / NONE",
            "NONE / NONE -> VERTEX_ATTRIBUTE_INPUT / VERTEX_ATTRIBUTE_READ"
        ]
    );
}

#[test]
fn a_concurrent_buffer_needs_only_a_narrow_wait() {
    assert_eq!(outline(&hand_over("sharing=concurrent").steady()), SEMAPHORE_ALONE);
    let wide = hand_over("sharing=concurrent semaphore_wait=all_commands").steady();
    assert_eq!(outline(&wide)[1], "graphics: wait at ALL_COMMANDS, draw");
}

#[test]
fn two_queues_of_one_family_need_no_transfer() {
    let mut bench = hand_over("");
    bench.queues = Some(QueueLayout::Same.queues());
    assert_eq!(outline(&bench.steady()), SEMAPHORE_ALONE);
}

#[test]
fn a_third_frame_in_flight_waits_before_it_overwrites_a_copy() {
    let plan = hand_over("sharing=concurrent frames_in_flight=3").steady();
    let wait = &plan.submits[0].waits[0];
    assert_eq!(plan.describe_wait(wait), "wait for \"draw done\" (2 frames ago) at COMPUTE_SHADER");
}

#[test]
fn maintenance8_gives_a_transfer_real_stages() {
    let plan = hand_over("transfer=maintenance8").steady();
    assert_eq!(outline(&plan)[1], "graphics: wait at VERTEX_ATTRIBUTE_INPUT, acquire, draw");
    assert_eq!(
        between(&plan, "simulate", "draw"),
        [
            "COMPUTE_SHADER / SHADER_STORAGE_WRITE -> COMPUTE_SHADER / NONE",
            "VERTEX_ATTRIBUTE_INPUT / NONE -> VERTEX_ATTRIBUTE_INPUT / VERTEX_ATTRIBUTE_READ"
        ]
    );
    assert!(plan.barriers().all(|barrier| barrier.transfer.unwrap().use_all_stages));
}

#[test]
fn maintenance9_spares_buffers_and_some_images_the_transfer() {
    assert_eq!(outline(&hand_over("transfer=maintenance9").steady()), SEMAPHORE_ALONE);
    for (implicit_transfer, halves) in [(true, 0), (false, 2)] {
        let mut bench = Bench::with("transfer=maintenance9");
        let image = bench.resource("image", image_kind(1, Aspects::COLOR, implicit_transfer));
        bench.pass("write", COMPUTE, &[(image, WRITE)]);
        bench.pass("sample", GRAPHICS, &[(image, SAMPLE)]);
        assert_eq!(bench.steady().barriers().filter(|barrier| barrier.transfer.is_some()).count(), halves);
    }
}

fn image_hand_over(sharing: Sharing) -> Plan {
    let mut bench = Bench::default();
    let image = bench.image("image");
    bench.declared(image).sharing = sharing;
    bench.pass("draw", GRAPHICS, &[(image, Usage::Color(Load::Overwrite))]);
    bench.pass("blur", COMPUTE, &[(image, Usage::Sampled(Compute))]);
    bench.steady()
}

#[test]
fn an_image_changes_family_and_layout_in_one_transfer() {
    let layouts = "COLOR_ATTACHMENT_OPTIMAL -> SHADER_READ_ONLY_OPTIMAL";
    assert_eq!(
        between(&image_hand_over(Sharing::Exclusive), "draw", "blur"),
        [
            format!("COLOR_ATTACHMENT_OUTPUT / COLOR_ATTACHMENT_WRITE -> NONE / NONE, {layouts}"),
            format!("NONE / NONE -> COMPUTE_SHADER / SHADER_SAMPLED_READ, {layouts}"),
        ]
    );
}

#[test]
fn a_concurrent_image_changes_layout_where_its_wait_blocks() {
    let plan = image_hand_over(Sharing::Concurrent);
    assert_eq!(outline(&plan)[1], "compute: wait at COMPUTE_SHADER, barrier, blur");
    assert_eq!(
        masks(plan.barriers().last().unwrap()),
        "COMPUTE_SHADER / NONE -> COMPUTE_SHADER / SHADER_SAMPLED_READ, \
         COLOR_ATTACHMENT_OPTIMAL -> SHADER_READ_ONLY_OPTIMAL"
    );
}

#[test]
fn a_lazy_release_has_a_submit_of_its_own() {
    assert_eq!(
        outline(&hand_over("release=lazy").steady()),
        ["compute: simulate", "compute: release", "graphics: wait at ALL_COMMANDS, acquire, draw"]
    );
}

#[test]
fn state_that_both_families_need_makes_a_round_trip() {
    assert_eq!(
        outline(&round_trip("").steady()),
        [
            "compute: wait at ALL_COMMANDS, acquire, simulate, release",
            "graphics: wait at ALL_COMMANDS, acquire, draw, release"
        ]
    );
}

#[test]
fn an_orphaned_release_is_finished_and_handed_back() {
    let mut bench = round_trip("");
    bench.steady();
    bench.graph.tasks[0].queue = GRAPHICS;
    let plan = bench.frame();
    assert_eq!(between(&plan, "draw", "simulate").len(), 3, "each half is named after the pass that used it last");
    assert_eq!(
        outline(&plan),
        [
            "compute: wait at ALL_COMMANDS, acquire, release",
            "graphics: wait at ALL_COMMANDS, acquire, simulate, barrier, draw"
        ]
    );
    assert_eq!(outline(&bench.steady()), ["graphics: barrier, simulate, barrier, draw"]);
}

#[test]
fn an_orphaned_release_is_never_acquired_if_the_contents_are_overwritten() {
    let mut bench = round_trip("");
    bench.steady();
    (bench.graph.tasks[0].queue, bench.graph.tasks[0].uses[0].1) = (GRAPHICS, WRITE);
    assert_eq!(outline(&bench.frame()), ["graphics: barrier, simulate, barrier, draw"]);
}

#[test]
fn a_lazy_release_that_was_never_submitted_is_simply_dropped() {
    let mut bench = round_trip("release=lazy");
    bench.steady();
    bench.graph.tasks[0].queue = GRAPHICS;
    assert_eq!(outline(&bench.frame()), ["graphics: barrier, simulate, barrier, draw"]);
}

#[test]
fn ownership_does_not_return_while_a_resource_lies_idle() {
    let mut bench = Bench::default();
    let data = bench.buffer("data");
    bench.pass("write", COMPUTE, &[(data, WRITE)]).once = true;
    bench.pass("other work", GRAPHICS, &[]);
    bench.steady();
    bench.pass("read", GRAPHICS, &[(data, READ)]);
    assert_eq!(outline(&bench.frame())[1..], ["compute: release", "graphics: wait at ALL_COMMANDS, acquire, read"]);
}

#[test]
fn independent_graphics_work_goes_ahead_of_the_wait() {
    let mut bench = hand_over("sharing=concurrent");
    bench.pass("backdrop", GRAPHICS, &[]);
    assert_eq!(outline(&bench.steady()), [SEMAPHORE_ALONE[0], "graphics: backdrop", SEMAPHORE_ALONE[1]]);
}
