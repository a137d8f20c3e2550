//! Breaks or widens dependencies of a Plan, without ever making a call invalid.
//!
//! Masks are emptied but layout changes stay; events and transfers go in pairs; the swapchain and the host are spared.

use super::masks::{Layout, Scope, Stages, mask_names};
use super::plan::{Barrier, Command, DependencyKey, Hazard, Name, Plan, Range, Reason, ResourceKind, Submit, Wait};
use super::planner::{lower_to_api, widen_fully};
use std::collections::{BTreeSet, HashSet};
use std::fmt;

/// A change to one dependency.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub target: EditTarget,
    pub change: Change,
}

/// The dependency that an edit changes. It outlasts a change of strategy, where a place in a plan does not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EditTarget {
    pub key: DependencyKey,
    /// The names of the resource, the producer and the consumer, for display.
    pub names: [Name; 3],
}

/// What an edit does to its dependency.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    /// Drops a barrier entry, an event's entry, or both halves of a transfer.
    DropBarrier,
    /// Drops a semaphore wait, with the transfers that depend on it.
    DropWait,
    /// Drops a release. Only the checker is shown the acquire that is left.
    DropRelease,
    /// Drops a buffer's acquire. An image would be left in the wrong layout.
    DropAcquire,
    /// Makes it ALL_COMMANDS, with every access.
    Widen,
    /// Replaces a barrier's source.
    Source(Scope),
    /// Replaces a barrier's destination.
    Destination(Scope),
    /// Empties a barrier's access masks.
    ExecutionOnly,
    /// Replaces the stages of a semaphore wait.
    WaitAt(Stages),
    /// Makes a layout transition start from UNDEFINED.
    DiscardContents,
    /// Sets an event ahead of its producer.
    SetEventEarly,
}

/// Applies edits frame after frame. A transfer can span frames, so it remembers the releases that it withheld.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Editor {
    submitted: PlanEditor,
    described: PlanEditor,
}

/// Edits either the submitted plans or the described ones, which withhold different releases.
#[derive(Clone, Debug, Default, PartialEq)]
struct PlanEditor {
    withheld: Vec<Withheld>,
}

/// A release that was left out, and whose acquire must be left out too.
#[derive(Clone, Debug, PartialEq)]
struct Withheld {
    identity: u64,
    frames_ago: u32,
    range: Range,
}

/// A plan after its edits.
pub struct Edited {
    /// What the GPU gets.
    pub submitted: Plan,
    /// What the edits describe, where that may not be submitted: an acquire alone, or an image whose layout two queues
    /// change in no order.
    pub described: Option<Plan>,
}

impl EditTarget {
    pub fn of(reason: &Reason) -> Self {
        let names = [&reason.resource, &reason.producer, &reason.consumer].map(Name::clone);
        Self { key: reason.dependency.clone(), names }
    }

    /// Every dependency of a plan, once, in an order that no strategy changes.
    pub fn all_in(plan: &Plan) -> BTreeSet<Self> {
        let of_waits = plan.submits.iter().flat_map(|submit| &submit.waits).flat_map(|wait| &wait.reasons);
        of_waits.chain(plan.barriers().flat_map(|barrier| &barrier.reasons)).map(Self::of).collect()
    }

    fn is_among(&self, reasons: &[Reason]) -> bool {
        reasons.iter().any(|reason| reason.dependency == self.key)
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let change = match self.change {
            Change::DropBarrier => "barrier dropped".into(),
            Change::DropWait => "semaphore wait dropped".into(),
            Change::DropRelease => "release dropped".into(),
            Change::DropAcquire => "acquire dropped".into(),
            Change::Widen => "widened".into(),
            Change::Source(scope) => format!("source is {scope}"),
            Change::Destination(scope) => format!("destination is {scope}"),
            Change::ExecutionOnly => "access masks emptied".into(),
            Change::WaitAt(stages) => format!("wait is at {}", mask_names(stages)),
            Change::DiscardContents => "old layout is UNDEFINED".into(),
            Change::SetEventEarly => "event set early".into(),
        };
        write!(out, "{} ({change})", self.target)
    }
}

impl fmt::Display for EditTarget {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [resource, producer, consumer] = &self.names;
        write!(out, "{resource}: {producer} -> {consumer}")
    }
}

/// Whether breaking this entry leaves the lab able to present and to read its instruments.
pub fn may_break_barrier(plan: &Plan, barrier: &Barrier) -> bool {
    barrier.region.is_some_and(|region| !matches!(plan.resources[region.resource].kind, ResourceKind::Swapchain { .. }))
}

pub fn may_break_wait(plan: &Plan, wait: &Wait) -> bool {
    let acquires = |kind: &_| matches!(kind, ResourceKind::Swapchain { acquired, .. } if *acquired == wait.semaphore);
    !plan.resources.iter().any(|resource| acquires(&resource.kind))
}

/// Without such a wait, either queue could find the image in another layout than it states.
fn orders_an_image(plan: &Plan, wait: &Wait) -> bool {
    let mut resources = wait.reasons.iter().filter_map(|reason| reason.resource_id);
    resources.any(|resource| matches!(plan.resources[resource].kind, ResourceKind::Image { .. }))
}

impl Edit {
    /// Whether the plan has the dependency that this edit changes.
    pub fn applies_to(&self, plan: &Plan) -> bool {
        let targeted = |barrier: &Barrier| self.target.is_among(&barrier.reasons);
        match self.change {
            Change::DropWait | Change::WaitAt(_) => {
                plan.submits.iter().flat_map(|submit| &submit.waits).any(|wait| self.target.is_among(&wait.reasons))
            }
            Change::DropRelease | Change::DropAcquire => {
                plan.barriers().any(|barrier| barrier.transfer.is_some() && targeted(barrier))
            }
            Change::SetEventEarly => plan
                .commands()
                .any(|command| matches!(command, Command::SetEvent { .. }) && command.barriers().any(targeted)),
            _ => plan.barriers().any(targeted),
        }
    }
}

/// The edits of one frame.
struct FrameEdits<'a> {
    planned: &'a Plan,
    edits: &'a [Edit],
    dropped_waits: Vec<&'a Wait>,
    /// The result is for the checker alone.
    even_if_invalid: bool,
}

impl FrameEdits<'_> {
    /// Whether the semaphore wait between the halves of this transfer is dropped.
    fn drops_wait_of(&self, half: &Barrier) -> bool {
        self.dropped_waits.iter().flat_map(|wait| &wait.reasons).any(|reason| half.reasons.contains(reason))
    }
}

impl Editor {
    pub fn apply(&mut self, planned: Plan, edits: &[Edit]) -> Edited {
        if edits.is_empty() && *self == Self::default() {
            return Edited { submitted: planned, described: None };
        }
        let described = self.described.edit(&planned, edits, true);
        let submitted = self.submitted.edit(&planned, edits, false);
        Edited { described: (described != submitted).then_some(described), submitted }
    }
}

impl PlanEditor {
    fn edit(&mut self, planned: &Plan, edits: &[Edit], even_if_invalid: bool) -> Plan {
        let dropped_waits = (planned.submits.iter().flat_map(|submit| &submit.waits))
            .filter(|wait| changes(edits, &wait.reasons).any(|change| change == Change::DropWait))
            .filter(|wait| may_break_wait(planned, wait) && (even_if_invalid || !orders_an_image(planned, wait)))
            .collect();
        let frame = FrameEdits { planned, edits, dropped_waits, even_if_invalid };
        let mut plan = planned.clone();
        for submit in &mut plan.submits {
            let family = planned.queues[submit.queue].family;
            for call in submit.commands.iter_mut().flat_map(Command::barrier_lists_mut) {
                call.retain_mut(|barrier| self.edit_entry(&frame, barrier, family));
            }
            drop_empty_calls(submit);
            for edit in edits.iter().filter(|edit| edit.change == Change::SetEventEarly) {
                set_event_early(submit, &edit.target);
            }
        }
        drop_waits(&mut plan, &frame.dropped_waits);
        plan.submits.iter_mut().for_each(|submit| edit_waits(submit, edits));
        lower_to_api(&mut plan);
        self.age(planned);
        plan
    }

    /// Edits one barrier entry that is recorded in `family`, and returns whether it stays.
    fn edit_entry(&mut self, frame: &FrameEdits, barrier: &mut Barrier, family: u32) -> bool {
        let due: Vec<_> = changes(frame.edits, &barrier.reasons).collect();
        if barrier.is_release_on(family) {
            let is_dropped = due.contains(&Change::DropBarrier) || due.contains(&Change::DropRelease);
            if !self.submit_release(frame.planned, barrier, is_dropped || frame.drops_wait_of(barrier)) {
                return false;
            }
        }
        let lacks_release = barrier.is_acquire_on(family) && self.take_withheld(frame.planned, barrier);
        let may_stand_alone = frame.even_if_invalid && due.contains(&Change::DropRelease);
        if lacks_release && !may_stand_alone {
            // A layout change stays, and must still follow the semaphore.
            (barrier.transfer, barrier.src) = (None, Scope::execution(barrier.dst.stages));
            return barrier.changes_layout();
        }
        let breakable = may_break_barrier(frame.planned, barrier);
        let mut allowed = due.into_iter().filter(|&change| breakable || change == Change::Widen);
        allowed.all(|change| change_barrier(barrier, change, family))
    }

    /// Notes whether a release is withheld, and returns whether it is submitted.
    fn submit_release(&mut self, plan: &Plan, release: &Barrier, withhold: bool) -> bool {
        self.take_withheld(plan, release);
        self.withheld.extend(Withheld::of(plan, release).filter(|_| withhold));
        !withhold
    }

    fn take_withheld(&mut self, plan: &Plan, half: &Barrier) -> bool {
        let wanted = Withheld::of(plan, half);
        self.withheld.extract_if(.., |withheld| Some(&*withheld) == wanted.as_ref()).count() > 0
    }

    fn age(&mut self, plan: &Plan) {
        self.withheld.retain_mut(|withheld| {
            let resource = plan.resources.iter().find(|resource| resource.identity == withheld.identity);
            resource.inspect(|resource| withheld.frames_ago = (withheld.frames_ago + 1) % resource.copies).is_some()
        });
    }
}

impl Withheld {
    fn of(plan: &Plan, half: &Barrier) -> Option<Self> {
        let region = half.region?;
        Some(Self {
            identity: plan.resources[region.resource].identity,
            frames_ago: region.frames_ago,
            range: region.range,
        })
    }
}

fn changes<'a>(edits: &'a [Edit], reasons: &'a [Reason]) -> impl Iterator<Item = Change> + 'a {
    edits.iter().filter(|edit| edit.target.is_among(reasons)).map(|edit| edit.change)
}

/// Returns whether the entry stays.
fn change_barrier(barrier: &mut Barrier, change: Change, family: u32) -> bool {
    match change {
        Change::DropBarrier if barrier.transfer.is_none() => {
            (barrier.src, barrier.dst) = (Scope::NONE, Scope::NONE);
            return barrier.changes_layout();
        }
        Change::DropAcquire => return !barrier.is_acquire_on(family) || barrier.new_layout != Layout::UNDEFINED,
        Change::Widen => widen_fully(barrier, family),
        Change::Source(scope) if barrier.transfer.is_none() => barrier.src = scope,
        Change::Destination(scope) if barrier.transfer.is_none() => barrier.dst = scope,
        Change::ExecutionOnly => {
            (barrier.src, barrier.dst) = (Scope::execution(barrier.src.stages), Scope::execution(barrier.dst.stages));
        }
        Change::DiscardContents if barrier.transfer.is_none() && barrier.changes_layout() => {
            barrier.old_layout = Layout::UNDEFINED;
        }
        _ => {}
    }
    true
}

fn drop_empty_calls(submit: &mut Submit) {
    submit.commands.retain(|command| matches!(command, Command::Pass(_)) || command.barriers().next().is_some());
}

/// An acquire whose release went out before the edit began still needs its wait, which may be in an earlier submit.
fn drop_waits(plan: &mut Plan, dropped: &[&Wait]) {
    let mut later_acquires = HashSet::new();
    for Submit { queue, waits, commands, .. } in plan.submits.iter_mut().rev() {
        let family = plan.queues[*queue].family;
        let acquires = commands.iter().flat_map(Command::barriers).filter(|barrier| barrier.is_acquire_on(family));
        let reasons = acquires.flat_map(|barrier| &barrier.reasons).filter(|it| it.hazard == Hazard::Ownership);
        later_acquires.extend(reasons.map(|reason| (*queue, reason.clone())));
        let is_needed = |wait: &Wait| wait.reasons.iter().any(|it| later_acquires.contains(&(*queue, it.clone())));
        waits.retain(|wait| !dropped.contains(&wait) || is_needed(wait));
    }
}

fn edit_waits(submit: &mut Submit, edits: &[Edit]) {
    for wait in &mut submit.waits {
        for change in changes(edits, &wait.reasons) {
            match change {
                Change::WaitAt(stages) => wait.stages = stages,
                Change::Widen => wait.stages = Stages::ALL_COMMANDS,
                _ => {}
            }
        }
    }
}

fn set_event_early(submit: &mut Submit, target: &EditTarget) {
    let is_producer =
        |command: &Command| matches!(command, Command::Pass(pass) if pass.key.as_ref() == Some(&target.key.producer));
    let is_set = |command: &Command| {
        matches!(command, Command::SetEvent { .. }) && command.barriers().any(|entry| target.is_among(&entry.reasons))
    };
    if let (Some(producer), Some(set)) =
        (submit.commands.iter().position(is_producer), submit.commands.iter().position(is_set))
    {
        submit.commands[producer.min(set)..=set].rotate_right(1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sync::plan::Sharing;
    use crate::sync::planner::tests::bench::{Bench, READ, WRITE, outline};
    use crate::sync::strategy::{COMPUTE, GRAPHICS};

    #[test]
    fn a_dropped_wait_stays_for_as_long_as_a_later_submit_acquires_behind_it() {
        let mut bench = Bench::with("schedule=declared semaphore_wait=all_commands frames_in_flight=2");
        let [shared, owned, seed] = ["shared", "owned", "seed"].map(|name| bench.buffer(name));
        [shared, owned, seed].into_iter().for_each(|buffer| bench.declared(buffer).copies = 3);
        [shared, seed].into_iter().for_each(|buffer| bench.declared(buffer).sharing = Sharing::Concurrent);
        bench.pass("first", GRAPHICS, &[(shared.ago(1), READ), (seed, WRITE)]);
        bench.pass("produce", COMPUTE, &[(seed, READ), (shared, WRITE), (owned, WRITE)]);
        bench.pass("second", GRAPHICS, &[(owned.ago(1), READ)]);
        let plan = bench.steady();
        let target = EditTarget::of(&plan.submits[0].waits[0].reasons[0]);
        let (edits, mut editor) = ([Edit { target, change: Change::DropWait }], Editor::default());
        let mut on_graphics = || {
            let mut lines = outline(&editor.apply(plan.clone(), &edits).submitted);
            lines.retain(|line| line.starts_with("graphics"));
            lines
        };
        assert_eq!(on_graphics(), ["graphics: wait at ALL_COMMANDS, first", "graphics: acquire, second"]);
        assert_eq!(on_graphics(), ["graphics: first", "graphics: second"]);
    }
}
