//! Dependencies within a queue, beginning with those of the Khronos synchronization examples.

use super::bench::*;
use crate::sync::graph::IMAGE_DRAWN;
use crate::sync::masks::Aspects;
use crate::sync::plan::ResourceKind;
use crate::sync::strategy::GRAPHICS;
use crate::sync::usage::{Load, ShaderStage::*, Usage};

const BUFFER: ResourceKind = ResourceKind::Buffer { size: 256 };
const DRAW: Usage = Usage::Color(Load::Overwrite);

/// A test for each scenario: a resource, two usages, and the one entry between them.
macro_rules! scenarios {
    ($($name:ident: $kind:expr, $first:expr, $second:expr => $masks:expr;)+) => {$(
        #[test]
        fn $name() {
            let mut bench = Bench::default();
            let resource = bench.resource("resource", $kind);
            if !$first.writes() {
                bench.pass("fill", GRAPHICS, &[(resource, Usage::Clear)]);
            }
            bench.pass("first", GRAPHICS, &[(resource, $first)]);
            bench.pass("second", GRAPHICS, &[(resource, $second)]);
            assert_eq!(between(&bench.steady(), "first", "second"), [$masks]);
        }
    )+};
}

fn color() -> ResourceKind {
    image_kind(1, Aspects::COLOR, false)
}

fn depth() -> ResourceKind {
    image_kind(1, Aspects::DEPTH, false)
}

scenarios! {
    dispatch_reads_what_a_dispatch_wrote: BUFFER, WRITE, READ
        => "COMPUTE_SHADER / SHADER_STORAGE_WRITE -> COMPUTE_SHADER / SHADER_STORAGE_READ";
    overwriting_what_was_read_flushes_nothing_and_names_the_write: BUFFER, READ, WRITE
        => "COMPUTE_SHADER / NONE -> COMPUTE_SHADER / SHADER_STORAGE_WRITE";
    overwriting_a_write_needs_a_memory_dependency: BUFFER, WRITE, WRITE
        => "COMPUTE_SHADER / SHADER_STORAGE_WRITE -> COMPUTE_SHADER / SHADER_STORAGE_WRITE";
    storage_image_stays_general_between_dispatches: color(), WRITE, READ
        => "COMPUTE_SHADER / SHADER_STORAGE_WRITE -> COMPUTE_SHADER / SHADER_STORAGE_READ";
    dispatch_writes_vertices: BUFFER, WRITE, Usage::VertexBuffer
        => "COMPUTE_SHADER / SHADER_STORAGE_WRITE -> VERTEX_ATTRIBUTE_INPUT / VERTEX_ATTRIBUTE_READ";
    dispatch_writes_indirect_arguments: BUFFER, WRITE, Usage::IndirectArguments
        => "COMPUTE_SHADER / SHADER_STORAGE_WRITE -> DRAW_INDIRECT / INDIRECT_COMMAND_READ";
    fragment_shader_samples_a_storage_image: color(), WRITE, SAMPLE
        => "COMPUTE_SHADER / SHADER_STORAGE_WRITE -> FRAGMENT_SHADER / SHADER_SAMPLED_READ, \
            GENERAL -> SHADER_READ_ONLY_OPTIMAL";
    dispatch_samples_a_color_attachment: color(), DRAW, Usage::Sampled(Compute)
        => "COLOR_ATTACHMENT_OUTPUT / COLOR_ATTACHMENT_WRITE -> COMPUTE_SHADER / SHADER_SAMPLED_READ, \
            COLOR_ATTACHMENT_OPTIMAL -> SHADER_READ_ONLY_OPTIMAL";
    vertex_shader_samples_a_color_attachment: color(), DRAW, Usage::Sampled(Vertex)
        => "COLOR_ATTACHMENT_OUTPUT / COLOR_ATTACHMENT_WRITE -> VERTEX_SHADER / SHADER_SAMPLED_READ, \
            COLOR_ATTACHMENT_OPTIMAL -> SHADER_READ_ONLY_OPTIMAL";
    fragment_shader_samples_a_shadow_map: depth(), Usage::Depth(Load::Clear), SAMPLE
        => "EARLY_FRAGMENT_TESTS|LATE_FRAGMENT_TESTS / DEPTH_STENCIL_ATTACHMENT_WRITE -> \
            FRAGMENT_SHADER / SHADER_SAMPLED_READ, DEPTH_STENCIL_ATTACHMENT_OPTIMAL -> SHADER_READ_ONLY_OPTIMAL";
    depth_buffer_is_reused: depth(), Usage::Depth(Load::Clear), Usage::Depth(Load::Clear)
        => "EARLY_FRAGMENT_TESTS|LATE_FRAGMENT_TESTS / DEPTH_STENCIL_ATTACHMENT_WRITE -> \
            EARLY_FRAGMENT_TESTS|LATE_FRAGMENT_TESTS / DEPTH_STENCIL_ATTACHMENT_READ|DEPTH_STENCIL_ATTACHMENT_WRITE";
    sampled_image_is_drawn_over_and_discarded: color(), SAMPLE, DRAW
        => "FRAGMENT_SHADER / NONE -> COLOR_ATTACHMENT_OUTPUT / COLOR_ATTACHMENT_WRITE, \
            UNDEFINED -> COLOR_ATTACHMENT_OPTIMAL";
    sampled_image_is_blended_into_and_kept: color(), SAMPLE, Usage::Color(Load::Keep)
        => "FRAGMENT_SHADER / NONE -> COLOR_ATTACHMENT_OUTPUT / COLOR_ATTACHMENT_READ|COLOR_ATTACHMENT_WRITE, \
            SHADER_READ_ONLY_OPTIMAL -> COLOR_ATTACHMENT_OPTIMAL";
    vertices_are_uploaded: BUFFER, Usage::CopyDestination, Usage::VertexBuffer
        => "COPY / TRANSFER_WRITE -> VERTEX_ATTRIBUTE_INPUT / VERTEX_ATTRIBUTE_READ";
    texture_is_uploaded: color(), Usage::CopyDestination, SAMPLE
        => "COPY / TRANSFER_WRITE -> FRAGMENT_SHADER / SHADER_SAMPLED_READ, \
            TRANSFER_DST_OPTIMAL -> SHADER_READ_ONLY_OPTIMAL";
}

#[test]
fn two_readers_share_one_entry() {
    let mut bench = Bench::default();
    let buffer = bench.buffer("buffer");
    bench.pass("write", GRAPHICS, &[(buffer, WRITE)]);
    bench.pass("draw", GRAPHICS, &[(buffer, Usage::IndirectArguments)]);
    bench.pass("read", GRAPHICS, &[(buffer, READ)]);
    let plan = bench.frame();
    assert_eq!(outline(&plan), ["graphics: write, barrier, draw, read"]);
    let readers = "DRAW_INDIRECT|COMPUTE_SHADER / INDIRECT_COMMAND_READ|SHADER_STORAGE_READ";
    assert_eq!(between(&plan, "write", "draw"), [format!("COMPUTE_SHADER / SHADER_STORAGE_WRITE -> {readers}")]);
}

#[test]
fn each_mip_has_a_barrier_of_its_own() {
    let mut bench = Bench::default();
    let chain = bench.resource("chain", image_kind(3, Aspects::COLOR, false));
    bench.pass("top", GRAPHICS, &[(chain.mip(0), WRITE)]);
    bench.pass("halve", GRAPHICS, &[(chain.mip(0), READ), (chain.mip(1), WRITE)]);
    let plan = bench.frame();
    let subjects: Vec<_> = plan.barriers().map(|barrier| plan.describe_subject(barrier, GRAPHICS)).collect();
    assert_eq!(subjects, ["chain mip 0", "chain mip 0", "chain mip 1"]);
}

#[test]
fn what_the_host_waited_for_needs_no_barrier() {
    for (frames_in_flight, expected) in [(1, "graphics: update"), (2, "graphics: barrier, update")] {
        let mut bench = Bench::with(&format!("frames_in_flight={frames_in_flight}"));
        let state = bench.buffer("state");
        bench.pass("update", GRAPHICS, &[(state, UPDATE)]);
        assert_eq!(outline(&bench.steady()), [expected]);
    }
}

#[test]
fn writes_are_exposed_to_the_host() {
    let mut bench = Bench::default();
    bench.pass("count", GRAPHICS, &[]).writes_for_host = WRITE.scope();
    assert_eq!(between(&bench.frame(), "count", "host"), ["COMPUTE_SHADER / SHADER_STORAGE_WRITE -> HOST / HOST_READ"]);
}

#[test]
fn swapchain_image_is_awaited_only_by_the_pass_that_draws_to_it() {
    let mut bench = Bench::default();
    let (scene, swapchain) = (bench.image("scene"), bench.swapchain());
    bench.pass("draw", GRAPHICS, &[(scene, DRAW)]);
    bench.pass("show", GRAPHICS, &[(scene, SAMPLE), (swapchain, DRAW)]);
    let plan = bench.steady();
    assert_eq!(
        outline(&plan),
        ["graphics: barrier, draw", "graphics: wait at COLOR_ATTACHMENT_OUTPUT, barrier, show, barrier"]
    );
    assert_eq!(
        [between(&plan, "present", "show"), between(&plan, "show", "present")].concat(),
        [
            "COLOR_ATTACHMENT_OUTPUT / NONE -> COLOR_ATTACHMENT_OUTPUT / COLOR_ATTACHMENT_WRITE, \
             UNDEFINED -> COLOR_ATTACHMENT_OPTIMAL",
            "COLOR_ATTACHMENT_OUTPUT / COLOR_ATTACHMENT_WRITE -> NONE / NONE, \
             COLOR_ATTACHMENT_OPTIMAL -> PRESENT_SRC_KHR",
        ]
    );
    assert!(plan.submits[1].signals.iter().any(|signal| signal.semaphore == IMAGE_DRAWN));
}
