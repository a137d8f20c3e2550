//! Runs a plan for as many frames as it takes to judge it, and gathers the findings.

use super::log::{Log, Reporting};
use super::memory::MOST_STEPS;
use super::operation::SubmitStep;
use super::submission::{FrameRun, RepeatingWorld};
use super::swapchain::UsedSwapchain;
use super::{fixes, lowering, validity};
use crate::sync::finding::{Finding, Problem, Violation};
use crate::sync::masks::{Layout, Stages};
use crate::sync::plan::limits::{self, Refusal};
use crate::sync::plan::{Command, Item, Plan, ResourceId};
use std::cell::LazyCell;
use std::collections::HashSet;

/// Judges frame after frame, each in the light of those before it.
#[derive(Debug, Default)]
pub struct Checker {
    world: RepeatingWorld,
    plans_seen: u64,
}

/// The log of the frame that was judged, and what the frames before it reported of their own.
pub struct Judgement {
    pub log: Log,
    at_start: Vec<Finding>,
    /// What the judged frame cost.
    #[cfg_attr(not(test), expect(dead_code, reason = "the tests count steps in place of time"))]
    pub steps: usize,
}

/// A plan, ready to be run.
struct LoweredPlan<'a> {
    plan: &'a Plan,
    operations: Vec<Vec<SubmitStep>>,
    swapchains: Vec<UsedSwapchain>,
}

impl Checker {
    /// Resources are told apart by identity. New ones start unowned and UNDEFINED, and absent ones are forgotten.
    pub fn observe(&mut self, plan: &Plan) -> Result<Vec<Finding>, Refusal> {
        self.plans_seen += 1;
        let (lowered, mut log) = (LoweredPlan::new(plan, self.plans_seen)?, Log::default());
        self.world.now.device.memory.adopt(plan, Some(Layout::UNDEFINED));
        let steps = lowered.run_frame(&mut self.world, &mut log)?;
        Ok(Judgement { log, at_start: Vec::new(), steps }.findings(plan))
    }
}

impl<'a> LoweredPlan<'a> {
    fn new(plan: &'a Plan, plan_number: u64) -> Result<Self, Refusal> {
        limits::admit(plan)?;
        let lower = |submit| lowering::lower(plan, plan_number, submit, Vec::new());
        Ok(Self {
            plan,
            operations: (0..plan.submits.len()).map(lower).collect(),
            swapchains: UsedSwapchain::all(plan),
        })
    }

    /// Returns what it cost, in steps.
    fn run_frame(&self, world: &mut RepeatingWorld, log: &mut Log) -> Result<usize, Refusal> {
        FrameRun::new(self.plan, &self.operations, world, log).run(&self.swapchains);
        if world.now.device.memory.is_exhausted() {
            let cause = format!(
                "too many overlaps between the ranges of a resource: the limit is {MOST_STEPS} steps a frame. Name \
                 narrower ranges, use global barriers, or declare the parts as resources"
            );
            return Err(Refusal { site: None, cause });
        }
        Ok(world.now.device.memory.end_frame())
    }
}

/// How many frames it takes until every copy has been through the plan, and every wait has its signal.
fn warm_up_frames(plan: &Plan) -> u32 {
    if plan.once {
        return 0;
    }
    let copies = plan.resources.iter().map(|resource| resource.copies).chain(plan.semaphore_and_event_copies());
    let waits = plan.submits.iter().flat_map(|submit| &submit.waits).map(|wait| wait.frames_ago);
    let host_waits = plan.submits.iter().flat_map(|submit| &submit.host_waits).map(|wait| wait.frames_ago());
    // A region names a copy whose life began that many frames ago, and which must have had a whole turn before that.
    let turns = plan.regions().map(|region| {
        let copies = plan.resources[region.resource].copies;
        copies + region.frames_ago % copies
    });
    // Whether the host puts off a read depends on the copy's last turn, and shows in its next.
    let on_host = plan.commands().flat_map(Command::uses).filter(|usage| usage.scope.stages.contains(Stages::HOST));
    let turns = turns.chain(on_host.map(|usage| 2 * plan.resources[usage.region.resource].copies));
    copies.map(|copies| copies + 1).chain(turns).chain(waits).chain(host_waits).max().unwrap_or(0).max(1)
}

/// The images whose layout some barrier or render pass may change.
fn transitioned_resources(plan: &Plan) -> HashSet<ResourceId> {
    let by_barriers = plan.barriers().filter(|entry| entry.changes_layout());
    let renderings = plan.commands().filter(|command| matches!(command, Command::BeginRendering(_)));
    let regions = by_barriers.filter_map(|entry| entry.region).chain(renderings.flat_map(Command::regions));
    regions.map(|region| region.resource).collect()
}

impl Judgement {
    /// Judges a plan that repeats in its steady state, and one that does not from its start.
    /// `for_advice` also logs the needs of that frame, and the calls of all.
    pub fn of(plan: &Plan, for_advice: bool) -> Result<Self, Refusal> {
        let (lowered, mut world) = (LoweredPlan::new(plan, 0)?, RepeatingWorld::default());
        let (warm_up, memory) = (warm_up_frames(plan), &mut world.now.device.memory);
        memory.adopt(plan, None);
        if !plan.once {
            memory.settle_on(plan.regions().chain(lowered.swapchains.iter().map(|it| it.image)), warm_up.into());
        }
        let (mut calls, mut at_start) = (for_advice.then(Vec::new), Vec::new());
        for _ in 0..warm_up {
            let mut log = Log::new(Reporting::InitialStates, calls, None);
            lowered.run_frame(&mut world, &mut log)?;
            at_start.extend(log.cases.iter().map(|case| fixes::finding(plan, case, true, log.stalled)));
            calls = log.calls;
        }
        let mut log = Log::new(Reporting::Everything, calls, for_advice.then(Vec::new));
        let steps = lowered.run_frame(&mut world, &mut log)?;
        Ok(Self { log, at_start, steps })
    }

    pub fn is_clean(&self) -> bool {
        self.log.cases.is_empty() && self.log.invalid.is_empty() && self.at_start.is_empty()
    }

    /// In the order of their sites, with those of valid usage.
    pub fn findings(&self, plan: &Plan) -> Vec<Finding> {
        let mut findings = validity::findings(plan);
        findings.extend_from_slice(&self.log.invalid);
        let transitioned = LazyCell::new(|| transitioned_resources(plan));
        findings.extend(self.log.cases.iter().map(|case| {
            // A start that the plan never leaves is as wrong in every frame as in the first, and has the same cure.
            let (id, first) = (case.consumer.region.resource, &case.evidence[0]);
            let is_from_start = match first.problem {
                _ if plan.once => false,
                Problem::WrongLayout { actual, .. } => {
                    plan.resources[id].initial_layout == Some(actual) && !transitioned.contains(&id)
                }
                Problem::NotOwner { owner, .. } => {
                    plan.resources[id].initial_family == Some(owner) && first.producer.is_none()
                }
                _ => false,
            };
            fixes::finding(plan, case, is_from_start, self.log.stalled)
        }));
        let key = |finding: &Finding| (finding.site, finding.problem.hazard());
        let mut known: HashSet<_> = findings.iter().map(key).collect();
        findings.extend(self.at_start.iter().filter(|finding| known.insert(key(finding))).cloned());
        // A submit's signals come after its commands.
        let is_signal = |finding: &Finding| matches!(finding.site.item, Some(Item::Signal(_)));
        // A stage that a subpass lacks does nothing there, so it is not the cause of a hazard at the same site.
        let is_idle =
            |finding: &Finding| matches!(finding.problem, Problem::Invalid(Violation::NonGraphicsStagesInSubpass(_)));
        findings.sort_by_key(|finding| (finding.site.submit, is_signal(finding), finding.site, is_idle(finding)));
        findings
    }
}
