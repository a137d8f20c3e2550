//! Finds the barrier and the semaphore wait that each use of a cell needs.

use super::Planner;
use super::schedule::{Slot, Touch};
use super::step::{Origin, Step, WRITES};
use crate::sync::ledger::{Access, Cell};
use crate::sync::masks::{Layout, Scope};
use crate::sync::plan::{Barrier, Hazard, ResourceKind};

impl Planner<'_> {
    pub(super) fn plan_pass(&mut self, slot: &Slot) {
        // Releases come first, since they may add steps of their own.
        for touch in &slot.touches {
            self.arrange_ownership(touch);
        }
        let mut step = self.lanes.begin_pass(slot);
        for touch in &slot.touches {
            if self.cell(touch).released_as.is_some() {
                self.acquire(touch, touch.group_scope, &mut step);
            } else {
                self.order_after_earlier_uses(touch, &mut step);
            }
            let access = step.access(touch.scope, &touch.pass);
            if touch.writes {
                self.cell(touch).record_write(access);
            } else {
                self.cell(touch).record_read(access);
            }
        }
        self.lanes.push(step);
    }

    fn order_after_earlier_uses(&mut self, touch: &Touch, step: &mut Step) {
        let cell = self.cell(touch).clone();
        let changes_layout = cell.layout != touch.layout;
        let changes_owner = self.changes_owner(touch, cell.holder);
        // After a read, order alone would do. But Khronos validation misses many reads, and takes the two writes around
        // one for a hazard unless the barrier names the second.
        let mut barrier = Barrier { region: Some(touch.region), dst: touch.group_scope, ..Barrier::default() };
        let mut origin = Origin::EarlierFrame;
        let mut crossed_queues = false;

        for (hazard, earlier) in conflicts(&cell, touch, changes_layout, changes_owner) {
            let reason = self.reason(hazard, &earlier.pass, touch);
            if earlier.point.queue == touch.queue {
                barrier.src = barrier.src | earlier.scope;
                barrier.reasons.push(reason);
                origin = origin.max(earlier.point.step_in_this_frame().map_or(Origin::EarlierFrame, Origin::Step));
            } else {
                step.wait_for(&earlier.point, touch.group_scope.stages, reason);
                crossed_queues = true;
            }
        }
        if let (ResourceKind::Swapchain { acquired, .. }, None) = (&self.resource(touch).kind, cell.holder) {
            let reason = self.reason(Hazard::WriteAfterRead, &"present".into(), touch);
            barrier.reasons.push(reason.clone());
            step.wait_for_swapchain(*acquired, touch.scope.stages, reason);
            crossed_queues = true;
        }

        if changes_layout {
            barrier.old_layout = if touch.needs_contents { cell.layout } else { Layout::UNDEFINED };
            barrier.new_layout = touch.layout;
            if barrier.reasons.is_empty() {
                barrier.reasons.push(self.reason(Hazard::Layout, &cell.last_pass, touch));
            }
            if crossed_queues {
                // The layout change follows the semaphore only if the barrier starts where the wait blocks.
                barrier.src.stages |= touch.group_scope.stages;
                origin = Origin::Semaphore;
            }
            let cell = self.cell(touch);
            cell.layout = touch.layout;
            cell.record_write(step.access(Scope::execution(touch.group_scope.stages), &touch.pass));
        }
        if !barrier.reasons.is_empty() {
            self.cell(touch).visible.push(barrier.dst);
            step.require(barrier, origin, touch);
        }
    }
}

/// The earlier accesses that `touch` must come after, and what would go wrong otherwise.
fn conflicts<'a>(
    cell: &'a Cell,
    touch: &Touch,
    changes_layout: bool,
    changes_owner: bool,
) -> Vec<(Hazard, &'a Access)> {
    let overwrites = touch.writes || changes_layout;
    let mut conflicts: Vec<_> = (cell.reads.values())
        .filter(|read| overwrites || changes_owner && read.point.queue != touch.queue)
        .map(|read| (if overwrites { Hazard::WriteAfterRead } else { Hazard::Ownership }, read))
        .collect();
    if let Some(write) = &cell.write {
        let read = Scope { accesses: touch.scope.accesses & !WRITES, ..touch.scope };
        let covers = |visible: &Scope| *visible | read == *visible;
        let visible = write.point.queue == touch.queue && cell.visible.iter().any(covers);
        let unread = cell.reads.is_empty();
        if touch.needs_contents && (unread || !changes_layout && !visible) {
            conflicts.insert(0, (Hazard::ReadAfterWrite, write));
        } else if overwrites && unread {
            conflicts.push((Hazard::WriteAfterWrite, write));
        }
    }
    conflicts
}
