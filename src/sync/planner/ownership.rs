//! Moves EXCLUSIVE resources between queue families, and prepares the hand-overs that the next frame will need.

use super::Planner;
use super::schedule::{CellKey, Timetable, Touch};
use super::step::{Origin, Step};
use crate::sync::ledger::{Access, Point};
use crate::sync::masks::{Accesses, Layout, Scope, Stages};
use crate::sync::plan::{Barrier, Hazard, QueueId, Region, ResourceKind, SemaphoreId, Sharing, Transfer};
use crate::sync::strategy::{COMPUTE, GRAPHICS, ReleaseTime, TransferMode};
use std::collections::{BTreeMap, HashMap};

/// A transfer happens in no particular stage, so only this orders it.
const ANY_STAGE: Scope = Scope::execution(Stages::ALL_COMMANDS);

impl Planner<'_> {
    pub(super) fn changes_owner(&self, touch: &Touch, holder: Option<QueueId>) -> bool {
        let foreign = |holder: QueueId| self.queues[holder].family != self.queues[touch.queue].family;
        self.resource(touch).sharing == Sharing::Exclusive && holder.is_some_and(foreign)
    }

    fn needs_transfer(&mut self, touch: &Touch) -> bool {
        let implicit = self.strategy.transfer == TransferMode::Maintenance9
            && !matches!(self.resource(touch).kind, ResourceKind::Image { implicit_transfer: false, .. });
        let holder = self.cell(touch).holder;
        touch.needs_contents && !implicit && self.changes_owner(touch, holder)
    }

    /// Leaves the cell either usable on the touch's queue, or released to it in the layout that it needs.
    pub(super) fn arrange_ownership(&mut self, touch: &Touch) {
        let (holder, released_as) = (self.cell(touch).holder, self.cell(touch).released_as);
        if !touch.needs_contents {
            // A pending release stays unanswered: the write takes ownership by itself.
            if released_as.is_some() || self.changes_owner(touch, holder) {
                let cell = self.cell(touch);
                (cell.layout, cell.released_as) = (Layout::UNDEFINED, None);
            }
            return;
        }
        if let (Some(holder), Some(layout)) = (holder, released_as) {
            if holder != touch.queue && layout == touch.layout {
                return;
            }
            // A switch orphaned the release, but the contents matter: the transfer has to be finished first.
            let mut step = self.lanes.begin_extra(other(holder), "acquire");
            self.acquire(touch, Scope::new(Stages::ALL_COMMANDS, Accesses::MEMORY_READ), &mut step);
            self.lanes.push(step);
        }
        if self.needs_transfer(touch) {
            self.release(touch);
        }
    }

    /// Answers the cell's pending release in `step`.
    pub(super) fn acquire(&mut self, touch: &Touch, dst: Scope, step: &mut Step) {
        let cell = self.cell(touch).clone();
        let mut barrier = self.transfer_half(touch, other(step.queue), cell.released_as.unwrap_or_default());
        let narrow = self.strategy.transfer == TransferMode::Maintenance8;
        barrier.src = if narrow { Scope::execution(dst.stages) } else { Scope::NONE };
        barrier.dst = dst;
        if let Some(release) = &cell.write {
            let stages = if narrow { dst.stages } else { ANY_STAGE.stages };
            step.wait_for(&release.point, stages, barrier.reasons[0].clone());
        }
        step.require(barrier, Origin::Semaphore, touch);

        let cell = self.cell(touch);
        cell.layout = cell.released_as.take().unwrap_or_default();
        cell.record_write(step.access(Scope::execution(dst.stages), &touch.pass));
        cell.visible.push(dst);
    }

    /// Releases the cell for `touch`: right after its last use if that is eager and still possible, else in a submit of
    /// its own.
    fn release(&mut self, touch: &Touch) -> Point {
        let owner = other(touch.queue);
        let cell = self.cell(touch).clone();
        let mut barrier = self.transfer_half(touch, owner, touch.layout);
        let last = cell.last_accesses().find(|access| access.point.queue == owner);
        barrier.src = last.map(|access| access.scope).unwrap_or_default();
        if self.strategy.transfer == TransferMode::Maintenance8 {
            barrier.dst = if last.is_some() { Scope::execution(barrier.src.stages) } else { ANY_STAGE };
        }
        let eagerly = last.and_then(|access| access.point.step_in_this_frame());
        let step = eagerly.filter(|_| self.strategy.release == ReleaseTime::Eager);
        let point = Point::now(owner, self.lanes.release(owner, step, barrier));

        let released = self.cell(touch);
        released.record_write(Access { point: point.clone(), scope: ANY_STAGE, pass: cell.last_pass });
        released.released_as = Some(touch.layout);
        point
    }

    /// What both halves of a transfer must state alike.
    fn transfer_half(&mut self, touch: &Touch, from_queue: QueueId, new_layout: Layout) -> Barrier {
        let (old_layout, last_pass) = (self.cell(touch).layout, self.cell(touch).last_pass.clone());
        let transfer = Transfer {
            src_family: self.queues[from_queue].family,
            dst_family: self.queues[other(from_queue)].family,
            use_all_stages: self.strategy.transfer == TransferMode::Maintenance8,
        };
        let reasons = vec![self.reason(Hazard::Ownership, &last_pass, touch)];
        Barrier {
            region: Some(touch.region),
            old_layout,
            new_layout,
            transfer: Some(transfer),
            reasons,
            ..Barrier::default()
        }
    }

    /// Expects this frame to repeat: releases and signals early whatever the other queue will want next.
    pub(super) fn prepare_next_frame(&mut self, timetable: &Timetable) {
        let mut first_uses: HashMap<CellKey, &Touch> = HashMap::new();
        let mut last_uses: BTreeMap<CellKey, &Touch> = BTreeMap::new();
        for slot in &timetable.slots {
            for touch in &slot.touches {
                last_uses.insert(touch.key, touch);
                if !self.graph.tasks[slot.task].once {
                    first_uses.entry(touch.key).or_insert(touch);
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
                first_uses.get(&CellKey { copy, ..key }).map(|next| (frames, *next))
            };
            if let Some((frames, next)) = (1..=copies).find_map(use_in) {
                let region = Region { frames_ago: last.region.frames_ago, ..next.region };
                self.prepare_use(&Touch { key, region, ..next.clone() }, frames);
            }
        }
    }

    fn prepare_use(&mut self, next: &Touch, frames_ahead: u32) {
        let other_queue = |access: &&Access| access.point.queue != next.queue;
        let mut awaited = self.cell(next).last_accesses().find(other_queue).map(|access| access.point.clone());
        if self.needs_transfer(next) {
            awaited = (self.strategy.release == ReleaseTime::Eager).then(|| self.release(next));
        }
        if let Some(point) = awaited.filter(|_| frames_ahead < self.strategy.frames_in_flight) {
            self.lanes.signal_at(&point);
        }
    }

    fn hand_to_presentation(&mut self, last: &Touch, semaphore: SemaphoreId) {
        let present = Touch { pass: "present".into(), ..last.clone() };
        let barrier = Barrier {
            region: Some(last.region),
            src: self.cell(last).last_accesses().fold(Scope::NONE, |scope, access| scope | access.scope),
            old_layout: last.layout,
            new_layout: Layout::PRESENT_SRC_KHR,
            reasons: vec![self.reason(Hazard::Layout, &last.pass, &present)],
            ..Barrier::default()
        };
        self.lanes.present(last.queue, barrier, semaphore);
    }
}

fn other(queue: QueueId) -> QueueId {
    if queue == GRAPHICS { COMPUTE } else { GRAPHICS }
}
