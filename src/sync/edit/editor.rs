//! Makes a list of edits frame after frame, and keeps the halves of transfers and their waits together.

use super::change::{Change, Edit};
use super::making::{drop_empty_calls, may_break_wait};
use super::obstacle::Obstacle;
use crate::sync::masks::Scope;
use crate::sync::plan::{Barrier, Command, Hazard, Plan, Range, Reason, ResourceKind, Submit, Wait};
use crate::sync::planner::lower_to_api;
use std::collections::HashSet;

/// Applies edits frame after frame. A transfer can span frames, so it remembers the releases that it withheld.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Editor {
    submitted: PlanEditor,
    described: PlanEditor,
}

/// Drops waits and releases from either the submitted plans or the described ones, which withhold different releases.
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
    /// For each edit, what kept it from being made.
    pub obstacles: Vec<Option<Obstacle>>,
}

/// Without such a wait, either queue could find the image in another layout than it states.
fn orders_an_image(plan: &Plan, wait: &Wait) -> bool {
    let mut resources = wait.reasons.iter().filter_map(|reason| reason.resource_id);
    resources.any(|resource| matches!(plan.resources[resource].kind, ResourceKind::Image { .. }))
}

/// The edits of one frame.
struct FrameEdits<'a> {
    /// With every change made but these drops.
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
    /// Each edit is made in the plan that those before it leave.
    pub fn apply(&mut self, mut plan: Plan, edits: &[Edit]) -> Edited {
        if edits.is_empty() && *self == Self::default() {
            return Edited { submitted: plan, described: None, obstacles: Vec::new() };
        }
        let obstacles = edits.iter().map(|edit| edit.make(&mut plan).err()).collect();
        let described = self.described.edit(&plan, edits, true);
        let submitted = self.submitted.edit(&plan, edits, false);
        Edited { described: (described != submitted).then_some(described), submitted, obstacles }
    }

    /// What the edits settle into, in a plan that repeats.
    pub fn settle(planned: &Plan, edits: &[Edit]) -> Edited {
        let mut editor = Self::default();
        // A release is withheld for no longer than its resource takes to come round again.
        for _ in 0..planned.resources.iter().map(|resource| resource.copies).max().unwrap_or(0) {
            editor.apply(planned.clone(), edits);
        }
        editor.apply(planned.clone(), edits)
    }
}

impl Edited {
    /// The plan as the checker and the views are shown it.
    pub fn shown(&self) -> &Plan {
        self.described.as_ref().unwrap_or(&self.submitted)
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
                call.retain_mut(|barrier| self.keeps_entry(&frame, barrier, family));
            }
        }
        drop_empty_calls(&mut plan);
        drop_waits(&mut plan, &frame.dropped_waits);
        lower_to_api(&mut plan);
        self.age(planned);
        plan
    }

    /// Whether an entry that is recorded in `family` stays. An acquire may stay as a mere layout transition.
    fn keeps_entry(&mut self, frame: &FrameEdits, barrier: &mut Barrier, family: u32) -> bool {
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
        true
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sync::edit::EditTarget;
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
