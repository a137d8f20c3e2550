//! Judges a plan by the Vulkan specification. It knows no strategy, and has its own reading of every mask.
//!
//! docs/checker.md explains the method with a worked example. The files, from the bottom up:
//!
//! - `pipelines`, `stage_access`, `layouts` and `entries` say what masks and layouts mean.
//! - `lowering` turns commands into `operation`s.
//! - `clock` tracks what dependencies guarantee, and `memory`, `cell_map`, `cell` and `history` what has been done to resources.
//! - `hazards`, `transitions` and `contents` judge one access against one cell, into the `log`.
//! - `execution` runs a command, `subpasses` a render pass, and `submission` a frame, with its `semaphores`, `events` and `swapchain`.
//! - `judgement` runs enough frames, and adds the rules of `validity` and the `fixes`. `advice` comes last.
//! - `stream` takes the place of `submission` and `judgement` for a recorded program. Both keep their state in a `world`.
//! - `ordering` finds the chain between two passes, for the views.

mod advice;
mod cell;
mod cell_map;
mod clock;
mod contents;
mod entries;
mod events;
mod execution;
mod fixes;
mod hazards;
mod history;
mod judgement;
mod layouts;
mod log;
mod lowering;
mod memory;
mod operation;
mod ordering;
mod pipelines;
pub mod possibilities;
mod semaphores;
mod spans;
mod stage_access;
mod stream;
mod submission;
mod subpasses;
mod swapchain;
#[cfg(test)]
pub mod tests;
mod transitions;
mod validity;
mod world;

pub use advice::{CommandNote, EntryAdvice, EntryTallies, Unseen};
pub use judgement::Checker;
pub use layouts::{is_read_only, stays_read_only};
pub use ordering::{LinkKind, PassOrder, order_between};
pub use pipelines::in_legacy_terms;
pub use stream::{AccessSighting, Milestone, Sighting, SightingSide, Stream};

use super::finding::{Advice, Finding};
use super::masks::{Accesses, Stages};
use super::plan::Plan;
use super::plan::limits::Refusal;
use judgement::Judgement;
use stage_access::StageAccessSet;

/// What is wrong with a plan or, if nothing is, what it could do without.
#[derive(Debug)]
pub struct Review {
    pub findings: Vec<Finding>,
    /// Any of it can be taken, singly or together.
    pub advice: Vec<Advice>,
}

/// Judges a frame that repeats for ever in its steady state, and a stream that does not from its start.
pub fn check(plan: &Plan) -> Result<Vec<Finding>, Refusal> {
    Ok(Judgement::of(plan, false)?.findings(plan))
}

/// As [`check`], with advice.
pub fn review(plan: &Plan) -> Result<Review, Refusal> {
    // Any barrier of a stream may guard what comes before it or after it, so a stream gets no advice.
    let judgement = Judgement::of(plan, !plan.once)?;
    let findings = judgement.findings(plan);
    let advice = if findings.is_empty() { advice::advise(plan, &judgement) } else { Vec::new() };
    Ok(Review { findings, advice })
}

/// The rules of valid usage that single commands of an admitted plan break, whatever came before them.
pub fn invalid_commands(plan: &Plan) -> Vec<Finding> {
    validity::findings(plan)
}

/// Whether the checker knows what a single stage means.
pub fn knows_stage(stage: Stages) -> bool {
    !StageAccessSet::of_stages(stage).is_empty()
}

/// Whether any of these accesses is a write.
pub fn is_write(accesses: Accesses) -> bool {
    !StageAccessSet::of_accesses(accesses).writes().is_empty()
}

/// Whether the checker knows what a single access means.
pub fn knows_access(access: Accesses) -> bool {
    !StageAccessSet::of_accesses(access).is_empty()
}
