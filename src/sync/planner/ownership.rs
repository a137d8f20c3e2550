//! Moves EXCLUSIVE resources between queue families, and prepares the hand-overs that the next frame will need.

use super::context::Planner;
use super::step::{BarrierSource, ScheduledPass, Step};
use super::subresource::{SubresourceKey, SubresourceUse};
use crate::sync::masks::{Accesses, Layout, Scope, Stages};
use crate::sync::plan::{Barrier, Hazard, PassLabel, QueueId, Region, ResourceKind, SemaphoreId, Transfer};
use crate::sync::resource_states::{PendingRelease, QueuePosition, TrackedAccess};
use crate::sync::strategy::{ReleaseTime, TransferMode};
use std::collections::{BTreeMap, HashMap};

/// A transfer happens in no particular stage, so only this orders it.
const ANY_STAGE: Scope = Scope::execution(Stages::ALL_COMMANDS);

impl Planner<'_> {
    /// The queue that must release the subresource before the use, if one must.
    fn releaser(&mut self, used: &SubresourceUse) -> Option<QueueId> {
        let implicit = self.strategy.transfer == TransferMode::Maintenance9
            && !matches!(self.resource(used).kind, ResourceKind::Image { implicit_transfer: false, .. });
        let holder = self.state(used).holder;
        holder.filter(|_| used.needs_contents && !implicit && self.changes_owner(used, holder))
    }

    /// Leaves the subresource either usable on the use's queue, or released to it in the layout that it needs.
    pub(super) fn arrange_ownership(&mut self, used: &SubresourceUse) {
        let (holder, pending) = (self.state(used).holder, self.state(used).pending_release);
        if !used.needs_contents {
            // A pending release stays unanswered: the write takes ownership by itself.
            if pending.is_some() || self.changes_owner(used, holder) {
                let state = self.state(used);
                (state.layout, state.pending_release) = (Layout::UNDEFINED, None);
            }
            return;
        }
        if let Some(release) = pending {
            if self.share_family(release.destination, used.queue) && release.new_layout == used.layout {
                return;
            }
            // A switch orphaned the release, but the contents matter. Only its destination can take them, and pass them on.
            let mut step = self.schedules.begin_extra(release.destination, "acquire");
            let dst = Scope::new(Stages::ALL_COMMANDS, Accesses::MEMORY_READ);
            let last_pass = self.state(used).last_pass.clone().expect("a pass gave the holder its contents");
            self.acquire(used, release, dst, &last_pass, &mut step);
            self.schedules.push(step);
        }
        if let Some(owner) = self.releaser(used) {
            self.release(owner, used);
        }
    }

    /// Answers the pending release in `step`. Whatever follows the acquire names `pass` as its producer.
    pub(super) fn acquire(
        &mut self,
        used: &SubresourceUse,
        release: PendingRelease,
        dst: Scope,
        pass: &PassLabel,
        step: &mut Step,
    ) {
        let before = self.state(used).clone();
        let mut barrier = self.transfer_half(used, before.holder.expect("a queue has released it"), release);
        let narrow = self.strategy.transfer == TransferMode::Maintenance8;
        barrier.src = if narrow { Scope::execution(dst.stages) } else { Scope::NONE };
        barrier.dst = dst;
        if let Some(released) = &before.write {
            let stages = if narrow { dst.stages } else { ANY_STAGE.stages };
            step.wait_for(&released.position, stages, barrier.reasons[0].clone());
        }
        step.require(barrier, BarrierSource::Semaphore, used);

        let state = self.state(used);
        (state.layout, state.pending_release) = (release.new_layout, None);
        state.record_write(step.access(Scope::execution(dst.stages), pass));
        state.visible.push(dst);
    }

    /// Releases the subresource for a use: right after its last one if that is eager and still possible, else in a
    /// submit of its own.
    fn release(&mut self, owner: QueueId, used: &SubresourceUse) -> QueuePosition {
        let before = self.state(used).clone();
        let release = PendingRelease { destination: used.queue, new_layout: used.layout };
        let mut barrier = self.transfer_half(used, owner, release);
        let (own, others): (Vec<_>, Vec<_>) = (before.last_accesses())
            .filter(|access| self.share_family(access.position.queue, owner))
            .partition(|access| access.position.queue == owner);
        let last = own.first();
        barrier.src = last.map(|access| access.scope).unwrap_or_default();
        if !others.is_empty() {
            barrier.src.stages = ANY_STAGE.stages;
        }
        if self.strategy.transfer == TransferMode::Maintenance8 {
            barrier.dst = if last.is_some() { Scope::execution(barrier.src.stages) } else { ANY_STAGE };
        }
        let step = match others.is_empty() {
            true => last
                .and_then(|it| it.position.step_in_this_frame())
                .filter(|_| self.strategy.release == ReleaseTime::Eager),
            false => Some(self.wait_for_other_readers(owner, &others, used)),
        };
        let position = QueuePosition::now(owner, self.schedules.release(owner, step, barrier));

        let state = self.state(used);
        let pass = before.last_pass.expect("a pass gave the owner its contents");
        state.record_write(TrackedAccess { position: position.clone(), scope: ANY_STAGE, pass });
        state.pending_release = Some(release);
        position
    }

    /// A family gives a resource up only once all its queues have finished with it. Returns the step that waits.
    fn wait_for_other_readers(&mut self, owner: QueueId, reads: &[&TrackedAccess], used: &SubresourceUse) -> usize {
        let mut step = self.schedules.begin_extra(owner, "release");
        for read in reads {
            step.wait_for(&read.position, ANY_STAGE.stages, self.reason(Hazard::Ownership, Some(&read.pass), used));
        }
        let index = step.index;
        self.schedules.push(step);
        index
    }

    /// What both halves of a transfer must state alike.
    fn transfer_half(&mut self, used: &SubresourceUse, owner: QueueId, release: PendingRelease) -> Barrier {
        let (old_layout, last_pass) = (self.state(used).layout, self.state(used).last_pass.clone());
        let transfer = Transfer {
            src_family: self.queues[owner].family,
            dst_family: self.queues[release.destination].family,
            use_all_stages: self.strategy.transfer == TransferMode::Maintenance8,
        };
        Barrier {
            region: Some(used.region),
            old_layout,
            new_layout: release.new_layout,
            transfer: Some(transfer),
            reasons: vec![self.reason(Hazard::Ownership, last_pass.as_ref(), used)],
            ..Barrier::default()
        }
    }

    /// Expects this frame to repeat: releases and signals early whatever another queue will want next.
    pub(super) fn prepare_next_frame(&mut self, passes: &[ScheduledPass]) {
        let mut first_uses: HashMap<SubresourceKey, &SubresourceUse> = HashMap::new();
        let mut last_uses: BTreeMap<SubresourceKey, &SubresourceUse> = BTreeMap::new();
        for pass in passes {
            for used in &pass.uses {
                last_uses.insert(used.key, used);
                if !pass.task.once {
                    first_uses.entry(used.key).or_insert(used);
                }
            }
        }
        for (key, last) in last_uses {
            if let ResourceKind::Swapchain { presented, .. } = &self.resource(last).kind {
                self.hand_to_presentation(last, *presented);
                continue;
            }
            let copies = self.resource(last).copies;
            let use_in = |frames: u32| {
                let copy = (key.copy + frames as usize) % copies as usize;
                first_uses.get(&SubresourceKey { copy, ..key }).map(|next| (frames, *next))
            };
            if let Some((frames, next)) = (1..=copies).find_map(use_in) {
                let region = Region { frames_ago: last.region.frames_ago, ..next.region };
                self.prepare_use(&SubresourceUse { key, region, ..next.clone() }, frames);
            }
        }
    }

    fn prepare_use(&mut self, next: &SubresourceUse, frames_ahead: u32) {
        let awaited: Vec<_> = match self.releaser(next) {
            Some(owner) if self.strategy.release == ReleaseTime::Eager => vec![self.release(owner, next)],
            Some(_) => Vec::new(),
            None => {
                let places = self.state(next).last_accesses().map(|access| access.position.clone());
                places.filter(|position| position.queue != next.queue).collect()
            }
        };
        if frames_ahead < self.strategy.frames_in_flight {
            awaited.iter().for_each(|position| self.schedules.signal_at(position));
        }
    }

    fn hand_to_presentation(&mut self, last: &SubresourceUse, semaphore: SemaphoreId) {
        let present = SubresourceUse { pass: "present".into(), ..last.clone() };
        let barrier = Barrier {
            region: Some(last.region),
            src: self.state(last).last_accesses().fold(Scope::NONE, |scope, access| scope | access.scope),
            old_layout: last.layout,
            new_layout: Layout::PRESENT_SRC_KHR,
            reasons: vec![self.reason(Hazard::Layout, Some(&last.pass), &present)],
            ..Barrier::default()
        };
        self.schedules.present(last.queue, barrier, semaphore);
    }
}
