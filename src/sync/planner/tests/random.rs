//! Random frames, strategies and switches, all judged by the checker.

use super::bench::*;
use crate::sync::masks::Aspects;
use crate::sync::plan::{Queue, QueueKind, Queues, Range, Region, ResourceKind, Sharing};
use crate::sync::strategy::{GRAPHICS, QueueLayout};
use crate::sync::usage::{Load, ShaderStage::*, Usage};
use fastrand::Rng;

const SEEDS: u64 = 500;

fn add_resource(bench: &mut Bench, rng: &mut Rng) -> Region {
    let kind = match rng.u8(..5) {
        0 | 1 => ResourceKind::Buffer { size: 256 },
        2 => image_kind(1, Aspects::DEPTH, false),
        _ => image_kind(rng.u32(1..3), Aspects::COLOR, rng.bool()),
    };
    let whole = bench.resource(&format!("r{}", bench.graph.resources.len()), kind);
    bench.graph.resources[whole.resource].buffer_parts = 2;
    bench.declared(whole).sharing = if rng.u8(..3) == 0 { Sharing::Concurrent } else { Sharing::Exclusive };
    bench.declared(whole).copies = rng.u32(1..4);
    for copy in 0..bench.declared(whole).copies {
        let name = format!("fill {} #{copy}", bench.declared(whole).name);
        bench.pass(&name, GRAPHICS, &[(whole.ago(copy), Usage::Clear)]).once = true;
    }
    whole
}

fn random_use(bench: &mut Bench, whole: Region, draws: bool, rng: &mut Rng) -> (Region, Usage) {
    let shader = if draws { rng.choice([Vertex, Fragment]).unwrap() } else { Compute };
    let load = rng.choice([Load::Overwrite, Load::Clear, Load::Keep]).unwrap();
    let mut usages = vec![Usage::StorageRead(shader), Usage::StorageWrite(shader), Usage::StorageReadWrite(shader)];
    let resource = bench.declared(whole);
    let region = match resource.kind {
        ResourceKind::Image { mips, aspects, .. } => {
            usages.push(Usage::Sampled(shader));
            let attached = if aspects == Aspects::DEPTH { Usage::Depth(load) } else { Usage::Color(load) };
            usages.extend(if draws { [attached; 2] } else { [Usage::CopySource, Usage::Clear] });
            whole.mip(rng.u32(..mips))
        }
        _ => {
            usages.extend([Usage::IndirectArguments, if draws { Usage::VertexBuffer } else { Usage::CopyDestination }]);
            if rng.bool() {
                whole
            } else {
                Region { range: Range::Bytes { offset: 128 * rng.u64(..2), size: 128 }, ..whole }
            }
        }
    };
    let frames_ago = if rng.u8(..4) == 0 { rng.u32(..resource.copies) } else { 0 };
    (region.ago(frames_ago), rng.choice(usages).unwrap())
}

/// Replaces the passes that repeat.
fn declare_passes(bench: &mut Bench, resources: &[Region], swapchain: Option<Region>, rng: &mut Rng) {
    bench.graph.tasks.retain(|task| task.once);
    for index in 0..rng.usize(1..8) {
        let (draws, count) = (rng.u8(..3) == 0, rng.usize(1..4));
        let chosen = rng.choose_multiple(resources.iter().copied(), count);
        let mut uses: Vec<_> = chosen.into_iter().map(|whole| random_use(bench, whole, draws, rng)).collect();

        let needs_graphics = |&(region, usage): &(Region, Usage)| {
            draws || usage == Usage::Clear && region.range.aspects() == Aspects::DEPTH
        };
        let least = if uses.iter().any(needs_graphics) { QueueKind::Graphics } else { QueueKind::Compute };
        let queues = bench.queues.as_ref().unwrap();
        let may_copy = |kind| !draws && kind == QueueKind::Transfer;
        let able: Vec<_> =
            queues.indices().filter(|&it| queues[it].kind >= least || may_copy(queues[it].kind)).collect();
        let queue = rng.choice(able).unwrap();
        if queues[queue].kind == QueueKind::Transfer {
            uses.iter_mut()
                .for_each(|(_, usage)| *usage = rng.choice([Usage::CopySource, Usage::CopyDestination]).unwrap());
        }
        bench.pass(&format!("p{index}"), queue, &uses).once = rng.u8(..10) == 0;
    }
    if let Some(swapchain) = swapchain {
        let input = random_use(bench, resources[0], true, rng);
        bench.pass("show", GRAPHICS, &[input, (swapchain, Usage::Color(Load::Clear))]);
    }
}

fn random_life(seed: u64, layouts: &[Queues]) {
    let (mut bench, rng) = (Bench::default(), &mut Rng::with_seed(seed));
    bench.queues = rng.choice(layouts).cloned();
    let resources: Vec<_> = (0..rng.usize(1..5)).map(|_| add_resource(&mut bench, rng)).collect();
    let swapchain = rng.bool().then(|| bench.swapchain());
    declare_passes(&mut bench, &resources, swapchain, rng);
    for _ in 0..5 {
        bench.settings = random_strategy(rng);
        for _ in 0..rng.u8(1..4) {
            bench.frame();
        }
        if rng.bool() {
            declare_passes(&mut bench, &resources, swapchain, rng);
        }
    }
    bench.steady();
}

fn assert_lives_are_clean(layouts: &[Queues]) {
    let fails = |&seed: &u64| std::panic::catch_unwind(|| random_life(seed, layouts)).is_err();
    let failed: Vec<_> = (0..SEEDS).filter(fails).collect();
    assert!(failed.is_empty(), "seeds that failed: {failed:?}");
}

#[test]
fn random_frames_pass_the_checker_through_every_switch_and_then_repeat() {
    use QueueLayout::*;
    assert_lives_are_clean(&[Split, Split, Same, One].map(QueueLayout::queues));
}

#[test]
fn so_do_random_frames_on_three_and_four_queues() {
    let with = |layout: QueueLayout, kind, family| {
        let mut queues = layout.queues();
        queues.push(Queue { name: "extra".into(), kind, family });
        queues
    };
    assert_lives_are_clean(&[
        QueueLayout::Transfer.queues(),
        with(QueueLayout::Same, QueueKind::Compute, 1),
        with(QueueLayout::Transfer, QueueKind::Graphics, 0),
        with(QueueLayout::Transfer, QueueKind::Compute, 1),
        with(QueueLayout::Transfer, QueueKind::Compute, 3),
    ]);
}
