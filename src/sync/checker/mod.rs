//! Judges a plan by the Vulkan specification. It knows no strategy, and shares only the vocabulary with the planner.
//!
//! Dependencies move vector clocks ([`clock`]) over sets of stage and access pairs ([`lanes`]). Each piece of a
//! resource keeps its last write and the reads since ([`memory`]), and a new access asks the clocks about those alone.

mod advice;
mod barriers;
mod calls;
mod clock;
mod contents;
mod finding;
mod frame;
mod lanes;
pub mod limits;
mod log;
mod memory;
mod mend;
mod part;
mod passes;
mod swapchain;
#[cfg(test)]
pub mod tests;
mod validity;

pub use advice::{Advice, advise};
pub use finding::{Finding, Site};

use super::masks::{Accesses, Layout, Stages};
use super::plan::Plan;
use barriers::Applied;
use frame::{Frame, State};
use lanes::Lanes;
use log::Log;

/// Judges frame after frame, each in the light of those before it.
#[derive(Debug, Default)]
pub struct Checker(State);

impl Checker {
    /// Resources are told apart by identity. New ones start unowned and UNDEFINED, and absent ones are forgotten.
    pub fn observe(&mut self, plan: &Plan) -> Vec<Finding> {
        verdict(plan, || {
            self.0.adopt(plan, Some(Layout::UNDEFINED));
            Frame::new(&mut self.0, plan).run().findings
        })
    }
}

/// Judges a frame that repeats for ever, in its steady state.
pub fn check(plan: &Plan) -> Vec<Finding> {
    verdict(plan, || steady_state(plan, &mut State::default(), None).findings)
}

/// Whether the checker knows what a single stage means.
pub fn knows_stage(stage: Stages) -> bool {
    !Lanes::of_stages(stage).is_empty()
}

/// Whether the checker knows what a single access means.
pub fn knows_access(access: Accesses) -> bool {
    !Lanes::of_accesses(access).is_empty()
}

fn verdict(plan: &Plan, hazards: impl FnOnce() -> Vec<Finding>) -> Vec<Finding> {
    if let Err(reason) = limits::admit(plan) {
        return vec![Finding::invalid(Site::default(), "".into(), reason, "keep the plan within the checker's limits")];
    }
    let mut findings = validity::findings(plan);
    findings.extend(hazards());
    findings.sort_by_key(|finding| finding.site);
    findings
}

/// Repeats the frame until every copy has been through it and every wait has its signal, then judges one more.
fn steady_state<'a>(plan: &'a Plan, state: &'a mut State, mut applied: Option<&'a mut Vec<Applied>>) -> Log<'a> {
    let cycles = plan.resources.iter().map(|resource| resource.copies + 1);
    let waits = plan.submits.iter().flat_map(|submit| &submit.waits).map(|wait| wait.frames_ago);
    state.adopt(plan, None);
    for _ in 0..cycles.chain(waits).max().unwrap_or(0) {
        let mut frame = Frame::new(state, plan);
        frame.log.muted = true;
        frame.applied = applied.as_deref_mut();
        frame.run();
    }
    let mut frame = Frame::new(state, plan);
    frame.log.needs = applied.is_some().then(Vec::new);
    frame.applied = applied;
    frame.run()
}
