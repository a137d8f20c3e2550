//! The rules of valid usage that a command breaks by itself, whatever came before it.

mod barriers;
mod renderings;
mod rules;
mod uses;

pub use rules::{fits_subpass, only_graphics, outside};

use super::entries::{self, EffectiveEntry};
use super::stage_access::StageAccessSet;
use crate::sync::amendment::Amendment;
use crate::sync::finding::{Finding, Violation};
use crate::sync::masks::{Scope, Stages};
use crate::sync::plan::{
    Barrier, Command, HostWait, Item, Pass, Plan, Queue, QueueKind, Region, Rendering, Site, SubpassDependency,
};
use rules::{Rules, Validity, forbid};
use rustc_hash::{FxHashMap, FxHashSet};

/// At most one finding for each item.
pub fn findings(plan: &Plan) -> Vec<Finding> {
    let mut findings = pending_fences(plan);
    for (index, submit) in plan.submits.iter().enumerate() {
        let Queue { kind: queue, family, .. } = plan.queues[submit.queue];
        let mut inspection = Inspection {
            rules: Rules { plan, queue, family, rendering: None, attached: Vec::new() },
            findings: &mut findings,
        };
        let site = Site::of_submit(index);
        for (place, wait) in submit.waits.iter().enumerate() {
            let on_host = forbid(plan.legacy && wait.stages.contains(Stages::HOST), Violation::HostStageInWait);
            inspection.stage_mask(site.at(Item::Wait(place)), wait.stages, on_host);
        }
        for (place, signal) in submit.signals.iter().enumerate() {
            inspection.stage_mask(site.at(Item::Signal(place)), signal.stages, Ok(()));
        }
        for (place, command) in submit.commands.iter().enumerate() {
            inspection.command(Site::of_command(index, place), command, &submit.commands[place + 1..]);
        }
    }
    findings
}

/// Each frame has fences of its own, but within it the host must wait for one before it submits it again.
fn pending_fences(plan: &Plan) -> Vec<Finding> {
    let (mut pending, mut findings) = (vec![FxHashSet::default(); plan.queues.len()], Vec::new());
    for (index, submit) in plan.submits.iter().enumerate().filter(|_| !plan.serialize && !plan.fences.is_empty()) {
        for wait in &submit.host_waits {
            match *wait {
                HostWait::Fence { fence, frames_ago: 0 } => {
                    pending.iter_mut().for_each(|fences| _ = fences.remove(&fence))
                }
                HostWait::QueueIdle(queue) => pending[queue.index()].clear(),
                HostWait::DeviceIdle => pending.fill(FxHashSet::default()),
                _ => {}
            }
        }
        let Some(fence) = submit.fence else { continue };
        if pending.iter().any(|fences| fences.contains(&fence)) {
            findings.push(Finding::invalid(Site::of_submit(index), Violation::FenceStillPending, Vec::new()));
        }
        pending[submit.queue.index()].insert(fence);
    }
    findings
}

/// Applies the rules to each command of a submit.
struct Inspection<'a> {
    rules: Rules<'a>,
    findings: &'a mut Vec<Finding>,
}

impl<'a> Inspection<'a> {
    fn report(
        &mut self,
        site: Site,
        region: Option<Region>,
        verdict: Validity,
        fix: impl FnOnce(&Rules, &Violation) -> Option<Amendment>,
    ) {
        if let Err(violation) = verdict {
            let fix = fix(&self.rules, &violation).into_iter().collect();
            self.findings.push(Finding { region, ..Finding::invalid(site, violation, fix) });
        }
    }

    /// `rest` are the commands after it.
    fn command(&mut self, site: Site, command: &'a Command, rest: &[Command]) {
        let plan = self.rules.plan;
        self.report(site, None, self.placement(command), |_, violation| match (violation, command) {
            (Violation::CommandNotOnQueue(_), Command::WaitEvent { barriers, .. }) => {
                Some(Amendment::ReplaceCommand(site, Command::Barrier(barriers.clone())))
            }
            (Violation::CommandNotOnQueue(_), Command::SetEvent { .. } | Command::ResetEvent { .. }) => {
                Some(Amendment::Remove(site))
            }
            _ => None,
        });
        match command {
            Command::Pass(pass) => self.pass(site, pass),
            Command::ResetEvent { stages, .. } => {
                if self.placement(command).is_ok() {
                    self.stage_mask(site, *stages, forbid(stages.contains(Stages::HOST), Violation::HostStageInEvent));
                }
            }
            Command::BeginRendering(rendering) => {
                self.begin_rendering(site, rendering);
                self.rules.enter_subpass(rendering, 0, rest);
            }
            Command::NextSubpass => {
                let (rendering, subpass) = self.rules.rendering.expect("an admitted plan has begun a rendering");
                self.rules.enter_subpass(rendering, subpass + 1, rest);
            }
            Command::EndRendering => (self.rules.rendering, self.rules.attached) = (None, Vec::new()),
            Command::Barrier(barriers) | Command::SetEvent { barriers, .. } | Command::WaitEvent { barriers, .. } => {
                for (place, entry) in entries::of_call(plan, site, barriers).iter().enumerate() {
                    let verdict =
                        self.rules.entry(command, entry).and_then(|()| self.rules.entry_in_subpass(command, entry));
                    self.report_entry(site.at(Item::Barrier(place)), entry, verdict);
                }
            }
        }
    }

    /// Whether the command may be recorded where it is at all.
    fn placement(&self, command: &Command) -> Validity {
        let (name, needs) = match command {
            Command::SetEvent { .. } => ("SetEvent2", QueueKind::Compute),
            Command::WaitEvent { .. } => ("WaitEvents2", QueueKind::Compute),
            Command::ResetEvent { .. } => ("ResetEvent2", QueueKind::Compute),
            Command::BeginRendering(Rendering { dependencies: None, .. }) => ("BeginRendering", QueueKind::Graphics),
            Command::BeginRendering(_) | Command::Pass(Pass { subpass: Some(_), .. }) => {
                ("BeginRenderPass2", QueueKind::Graphics)
            }
            _ => return Ok(()),
        };
        forbid(self.rules.queue < needs, Violation::CommandNotOnQueue(name))?;
        let changes_event = matches!(command, Command::SetEvent { .. } | Command::ResetEvent { .. });
        forbid(changes_event && self.rules.rendering.is_some(), Violation::EventChangedInSubpass)
    }

    /// A semaphore's or a reset's.
    fn stage_mask(&mut self, site: Site, stages: Stages, own_rule: Validity) {
        self.report(site, None, self.rules.stages_on_queue(stages).and(own_rule), |rules, _| {
            let left = stages & !outside(stages, StageAccessSet::on(rules.queue) - StageAccessSet::HOST);
            Some(Amendment::SetStages(site, if left.is_empty() { Stages::ALL_COMMANDS } else { left }))
        });
    }

    fn pass(&mut self, site: Site, pass: &Pass) {
        let in_subpass = pass.subpass.is_some() || self.rules.rendering.is_some();
        let mut clashes = FxHashMap::default();
        for places in self.rules.plan.rival_uses(pass) {
            for (count, &place) in places.iter().enumerate() {
                let against = |&earlier: &usize| self.rules.no_clash(&pass.uses[earlier], &pass.uses[place]);
                clashes.extend(places[..count].iter().try_for_each(against).err().map(|violation| (place, violation)));
            }
        }
        for (place, usage) in pass.uses.iter().enumerate() {
            let verdict = self.rules.usage(usage, in_subpass).and(clashes.remove(&place).map_or(Ok(()), Err));
            self.report(site.at(Item::Use(place)), Some(usage.region), verdict, |_, violation| {
                (*violation == Violation::AliasesInOneCommand)
                    .then_some(Amendment::GiveOwnMemory(usage.region.resource))
            });
        }
        let Some(dependencies) = &pass.subpass else { return };
        let incoming = dependencies.incoming.iter().enumerate().map(|(place, it)| (Item::Incoming(place), it, it.dst));
        let outgoing = dependencies.outgoing.iter().enumerate().map(|(place, it)| (Item::Outgoing(place), it, it.src));
        let command = self.rules.plan.command_at(site).expect("the site is this pass's");
        for (item, barrier, own_side) in incoming.chain(outgoing) {
            let entry = entries::of_render_pass(self.rules.plan, site, barrier);
            self.report_entry(
                site.at(item),
                &entry,
                self.rules.entry(command, &entry).and_then(|()| only_graphics(own_side.stages)),
            );
        }
    }

    fn report_entry(&mut self, site: Site, entry: &EffectiveEntry, verdict: Validity) {
        let barrier = entry.barrier;
        self.report(site, barrier.region, verdict, |rules, violation| {
            if let Violation::NonGraphicsStagesInSubpass(others) = *violation {
                let graphics = |scope: Scope| rules.trimmed(Scope { stages: scope.stages & !others, ..scope });
                return match site.item {
                    Some(Item::Incoming(_)) => Some(Barrier { dst: graphics(barrier.dst), ..barrier.clone() }),
                    Some(Item::Outgoing(_)) => Some(Barrier { src: graphics(barrier.src), ..barrier.clone() }),
                    _ => None,
                }
                .map(|entry| Amendment::ReplaceBarrier(site, entry));
            }
            let trimmed =
                Barrier { src: rules.trimmed(barrier.src), dst: rules.trimmed(barrier.dst), ..barrier.clone() };
            let is_about_masks =
                matches!(violation, Violation::StagesNotOnQueue(_) | Violation::AccessNotInStages { .. });
            is_about_masks.then_some(Amendment::ReplaceBarrier(site, trimmed))
        });
    }

    fn begin_rendering(&mut self, site: Site, rendering: &Rendering) {
        for (place, attachment) in rendering.attachments.iter().enumerate() {
            let verdict = self
                .rules
                .attachment(attachment)
                .and_then(|()| self.rules.no_alias_attached(attachment, &rendering.attachments[..place]));
            self.report(site.at(Item::Attachment(place)), Some(attachment.region), verdict, |_, _| None);
        }
        for (place, dependency) in rendering.dependencies.iter().flatten().enumerate() {
            let site = site.at(Item::Dependency(place));
            self.report(site, None, self.rules.dependency(rendering, dependency), |rules, violation| {
                let trimmed = SubpassDependency {
                    src: rules.trimmed(dependency.src),
                    dst: rules.trimmed(dependency.dst),
                    ..*dependency
                };
                matches!(violation, Violation::AccessNotInStages { .. })
                    .then_some(Amendment::ReplaceDependency(site, trimmed))
            });
        }
    }
}
