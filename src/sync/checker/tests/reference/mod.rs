//! A slow, plain judge of plans, written from the specification's text. It shares no logic with the checker.
//!
//! It unrolls a plan into explicit operations and a happens-before graph ([`unroll`], [`graph`]), and then takes each
//! byte or texel by itself, and each pair of accesses to it ([`locations`]). [`facts`] restates vk.xml's tables, and
//! [`valid_usage`] the rules that a command breaks by itself.

mod commands;
pub mod facts;
mod graph;
mod locations;
mod unroll;
mod valid_usage;

pub use graph::Objection;

use crate::sync::plan::{Plan, SemaphoreKind};
use std::collections::BTreeSet;

/// All that is wrong with a plan.
pub fn judge(plan: &Plan) -> BTreeSet<Objection> {
    let binaries = plan.semaphores.iter().filter_map(|semaphore| match semaphore.kind {
        SemaphoreKind::Binary { copies } => copies,
        SemaphoreKind::Timeline => None,
    });
    let copies =
        plan.resources.iter().map(|resource| resource.copies).chain(plan.events.iter().filter_map(|it| it.copies));
    let waits = plan.submits.iter().flat_map(|submit| &submit.waits).map(|wait| wait.frames_ago);
    let cycle = copies.chain(binaries).chain(waits).fold(2, u32::max);
    // Longer than the checker warms up, and each copy's frame is judged, so a state that has not settled by then shows.
    let (frames, judged_from) = if plan.once { (1, 0) } else { (2 * cycle + 2, cycle + 2) };
    let mut run = unroll::unroll(plan, frames, judged_from);
    locations::judge_all(plan, &mut run);
    run.objections.into_iter().chain(valid_usage::judge(plan)).collect()
}
