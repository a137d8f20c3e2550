//! Rewrites exact synchronization2 masks in a coarser style, or for the legacy API.

use crate::sync::legacy;
use crate::sync::masks::{Accesses, Scope, Stages};
use crate::sync::plan::{Barrier, Command, ExternalDependencies, Pass, Plan, Range};
use crate::sync::strategy::Precision;

pub(super) fn set_precision(plan: &mut Plan, precision: Precision) {
    let widen = match precision {
        Precision::Precise => return,
        Precision::Coarse => coarse,
        Precision::Full => full,
    };
    for submit in &mut plan.submits {
        let family = plan.queues[submit.queue].family;
        for barrier in submit.commands.iter_mut().flat_map(|command| command.barrier_lists_mut()).flatten() {
            widen_near_sides(barrier, family, widen);
        }
    }
}

/// Older Khronos validation takes `vkCmdFillBuffer` for a copy, so a buffer's barrier names COPY beside CLEAR.
pub(super) fn name_copies_with_fills(plan: &mut Plan) {
    let barriers = plan.commands_mut().flat_map(|command| command.barrier_lists_mut()).flatten();
    for barrier in barriers.filter(|it| it.region.is_some_and(|region| matches!(region.range, Range::Bytes { .. }))) {
        for scope in [&mut barrier.src, &mut barrier.dst] {
            if scope.stages.contains(Stages::CLEAR) {
                scope.stages |= Stages::COPY;
            }
        }
    }
}

/// Makes one entry, recorded in `family`, a full barrier.
pub(in crate::sync) fn widen_fully(barrier: &mut Barrier, family: u32) {
    widen_near_sides(barrier, family, full);
}

/// The far side of a transfer is ignored, and ALL_COMMANDS does not include the host, so those stay.
fn widen_near_sides(barrier: &mut Barrier, family: u32, widen: fn(Scope) -> Scope) {
    if !barrier.is_acquire_on(family) {
        barrier.src = widen(barrier.src);
    }
    if !barrier.is_release_on(family) && barrier.dst.stages != Stages::HOST {
        barrier.dst = widen(barrier.dst);
    }
}

fn full(_: Scope) -> Scope {
    Scope::new(Stages::ALL_COMMANDS, Accesses::MEMORY_READ | Accesses::MEMORY_WRITE)
}

fn coarse(scope: Scope) -> Scope {
    let graphics = Stages::VERTEX_ATTRIBUTE_INPUT
        | Stages::VERTEX_SHADER
        | Stages::EARLY_FRAGMENT_TESTS
        | Stages::FRAGMENT_SHADER
        | Stages::LATE_FRAGMENT_TESTS
        | Stages::COLOR_ATTACHMENT_OUTPUT;
    let stages = if scope.stages.intersects(graphics) {
        scope.stages & !(graphics | Stages::DRAW_INDIRECT) | Stages::ALL_GRAPHICS
    } else {
        scope.stages
    };
    legacy::scope(Scope { stages, ..scope })
}

/// Leaves only masks that the plan's calls can take, so that it shows what the GPU gets.
pub(in crate::sync) fn lower_to_api(plan: &mut Plan) {
    for command in plan.commands_mut() {
        if let Command::Pass(Pass { subpass: Some(dependencies), .. }) = command {
            keep_subpass_to_graphics(dependencies);
            share_outgoing_destinations(&mut dependencies.outgoing);
        }
    }
    if plan.legacy {
        lower_to_legacy(plan);
    }
}

/// A subpass's own side of a dependency may name only graphics stages (VUIDs 03054 and 03055).
fn keep_subpass_to_graphics(ExternalDependencies { incoming, outgoing }: &mut ExternalDependencies) {
    let own_sides = incoming.iter_mut().map(|it| &mut it.dst).chain(outgoing.iter_mut().map(|it| &mut it.src));
    for scope in own_sides.filter(|scope| scope.stages.contains(Stages::ALL_COMMANDS)) {
        scope.stages = Stages::ALL_GRAPHICS;
    }
}

/// Every outgoing dependency guards every final layout transition, but Khronos validation applies only one of them. So
/// each names the destinations of all.
fn share_outgoing_destinations(outgoing: &mut [Barrier]) {
    if outgoing.iter().any(Barrier::changes_layout) {
        let all = outgoing.iter().fold(Scope::NONE, |all, dependency| all | dependency.dst);
        outgoing.iter_mut().for_each(|dependency| dependency.dst = all);
    }
}

/// 32-bit masks, and one pair of stage masks a call.
fn lower_to_legacy(plan: &mut Plan) {
    for submit in &mut plan.submits {
        for wait in &mut submit.waits {
            wait.stages = legacy::scope(Scope::execution(wait.stages)).stages;
        }
        for call in submit.commands.iter_mut().flat_map(|command| command.barrier_lists_mut()) {
            let (src, dst) = legacy::call_stages(call);
            for barrier in call {
                barrier.src = Scope { stages: src, ..legacy::scope(barrier.src) };
                barrier.dst = Scope { stages: dst, ..legacy::scope(barrier.dst) };
            }
        }
    }
}
