//! Finds the barrier and the semaphore waits that each use of a subresource needs.

use super::context::Planner;
use super::step::{BarrierSource, ScheduledPass, Step, WRITES};
use super::subresource::SubresourceUse;
use crate::sync::masks::{Layout, Scope};
use crate::sync::plan::{Barrier, Hazard, ResourceKind};
use crate::sync::resource_states::{SubresourceState, TrackedAccess};

/// The barrier ahead of one use, while what it must do is being gathered.
struct BarrierDraft {
    /// The barrier so far. It is recorded only if it has gained a reason.
    barrier: Barrier,
    source: BarrierSource,
    /// A semaphore orders the use after something, too.
    follows_semaphore: bool,
}

impl Planner<'_> {
    pub(super) fn plan_pass(&mut self, pass: &ScheduledPass) {
        // Releases come first, since they may add steps of their own.
        for used in &pass.uses {
            self.arrange_ownership(used);
        }
        let mut step = self.schedules.begin_pass(pass);
        for used in &pass.uses {
            match self.state(used).pending_release {
                Some(release) => self.acquire(used, release, used.group_scope, &used.pass, &mut step),
                None => self.order_after_earlier_uses(used, &mut step),
            }
            let access = step.access(used.scope, &used.pass);
            if used.writes {
                self.state(used).record_write(access);
            } else {
                self.state(used).record_read(access);
            }
        }
        self.schedules.push(step);
    }

    fn order_after_earlier_uses(&mut self, used: &SubresourceUse, step: &mut Step) {
        let before = self.state(used).clone();
        // After a read, order alone would do. But Khronos validation misses many reads, and takes the two writes around
        // one for a hazard unless the barrier names the second.
        let barrier = Barrier { region: Some(used.region), dst: used.group_scope, ..Barrier::default() };
        let mut draft = BarrierDraft { barrier, source: BarrierSource::EarlierFrame, follows_semaphore: false };

        self.follow_conflicting_accesses(used, &before, step, &mut draft);
        self.follow_presentation(used, &before, step, &mut draft);
        if before.layout != used.layout {
            self.change_layout(used, &before, step, &mut draft);
        }
        if !draft.barrier.reasons.is_empty() {
            self.state(used).visible.push(draft.barrier.dst);
            step.require(draft.barrier, draft.source, used);
        }
    }

    /// The barrier covers the accesses on the use's own queue, and a semaphore those on each other queue.
    fn follow_conflicting_accesses(
        &self,
        used: &SubresourceUse,
        before: &SubresourceState,
        step: &mut Step,
        draft: &mut BarrierDraft,
    ) {
        for (hazard, earlier) in conflicts(before, used, self.changes_owner(used, before.holder)) {
            let reason = self.reason(hazard, Some(&earlier.pass), used);
            if earlier.position.queue == used.queue {
                let source =
                    earlier.position.step_in_this_frame().map_or(BarrierSource::EarlierFrame, BarrierSource::Step);
                draft.barrier.src = draft.barrier.src | earlier.scope;
                draft.barrier.reasons.push(reason);
                draft.source = draft.source.max(source);
            } else {
                step.wait_for(&earlier.position, used.group_scope.stages, reason);
                draft.follows_semaphore = true;
            }
        }
    }

    /// The frame's first use of a swapchain image waits until presentation has finished reading it.
    fn follow_presentation(
        &self,
        used: &SubresourceUse,
        before: &SubresourceState,
        step: &mut Step,
        draft: &mut BarrierDraft,
    ) {
        if let (&ResourceKind::Swapchain { acquired, .. }, None) = (&self.resource(used).kind, before.holder) {
            let reason = self.reason(Hazard::WriteAfterRead, Some(&"present".into()), used);
            draft.barrier.reasons.push(reason.clone());
            step.wait_for_swapchain(acquired, used.scope.stages, reason);
            draft.follows_semaphore = true;
        }
    }

    /// A layout transition counts as a write, which the use's own stages follow.
    fn change_layout(
        &mut self,
        used: &SubresourceUse,
        before: &SubresourceState,
        step: &Step,
        draft: &mut BarrierDraft,
    ) {
        let barrier = &mut draft.barrier;
        barrier.old_layout = if used.needs_contents { before.layout } else { Layout::UNDEFINED };
        barrier.new_layout = used.layout;
        if barrier.reasons.is_empty() {
            barrier.reasons.push(self.reason(Hazard::Layout, before.last_pass.as_ref(), used));
        }
        if draft.follows_semaphore {
            // The transition follows the semaphore only if the barrier starts where the wait blocks.
            barrier.src.stages |= used.group_scope.stages;
            draft.source = BarrierSource::Semaphore;
        }
        let state = self.state(used);
        state.layout = used.layout;
        state.record_write(step.access(Scope::execution(used.group_scope.stages), &used.pass));
    }
}

/// The earlier accesses that a use must come after, and what would go wrong otherwise.
fn conflicts<'a>(
    state: &'a SubresourceState,
    used: &SubresourceUse,
    changes_owner: bool,
) -> Vec<(Hazard, &'a TrackedAccess)> {
    let changes_layout = state.layout != used.layout;
    let overwrites = used.writes || changes_layout;
    // Reads may overlap each other, but not from two families that own the resource in turn.
    let hazard_with = |read: &TrackedAccess| match overwrites {
        true => Some(Hazard::WriteAfterRead),
        false => (changes_owner && read.position.queue != used.queue).then_some(Hazard::Ownership),
    };
    let mut conflicts: Vec<_> = state.reads.values().filter_map(|read| Some((hazard_with(read)?, read))).collect();
    let Some(write) = &state.write else { return conflicts };

    // Any reads since the write have made it available, and a transition after them makes it visible.
    let is_unread = state.reads.is_empty();
    let lacks_visibility = !changes_layout && !is_visible_to(state, write, used);
    if used.needs_contents && (is_unread || lacks_visibility) {
        conflicts.insert(0, (Hazard::ReadAfterWrite, write));
    } else if overwrites && is_unread {
        conflicts.push((Hazard::WriteAfterWrite, write));
    }
    conflicts
}

/// Whether an earlier barrier on the use's queue has made the write visible to all that the use reads.
fn is_visible_to(state: &SubresourceState, write: &TrackedAccess, used: &SubresourceUse) -> bool {
    let reads = Scope { accesses: used.scope.accesses & !WRITES, ..used.scope };
    write.position.queue == used.queue && state.visible.iter().any(|&visible| visible | reads == visible)
}
