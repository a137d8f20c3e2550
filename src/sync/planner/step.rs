//! One place on a queue, and all that the planner gathers around it.

use super::schedule::{Rank, Touch};
use crate::sync::ledger::{Access, Point};
use crate::sync::masks::{Accesses, Layout, Scope, Stages};
use crate::sync::plan::{Barrier, ExternalDependencies, Name, Pass, QueueId, Reason, Region, SemaphoreId, Wait};

/// The latest thing that a barrier follows, which says how early it can begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    EarlierFrame,
    Step(usize),
    Semaphore,
}

/// A pass with what surrounds it, or the barriers of an extra submit.
pub(super) struct Step {
    pub queue: QueueId,
    pub index: usize,
    /// Its place among the steps of both queues.
    pub serial: usize,
    pub name: Name,
    pub pass: Option<Pass>,
    pub rank: Option<Rank>,
    pub writes_for_host: Scope,
    /// The first step of its group, before which the whole group's barriers stand.
    pub head: usize,
    pub queue_wait: Option<QueueWait>,
    pub swapchain_wait: Option<Wait>,
    pub required: Vec<Required>,
    pub before: Vec<Barrier>,
    /// Barriers that may be split, with the step after which each can begin.
    pub split: Vec<(usize, Barrier)>,
    pub after: Vec<Barrier>,
    pub signals: bool,
    pub presents: Option<SemaphoreId>,
}

/// A barrier that is not placed yet.
pub(super) struct Required {
    pub barrier: Barrier,
    pub origin: Origin,
    pub guards_attachment: bool,
}

pub(super) struct QueueWait {
    pub point: Point,
    pub stages: Stages,
    pub reasons: Vec<Reason>,
}

impl Step {
    pub fn new(queue: QueueId, index: usize, serial: usize, name: Name) -> Self {
        let (pass, rank, writes_for_host, queue_wait, swapchain_wait) = Default::default();
        let (required, before, split, after, signals, presents) = Default::default();
        Self {
            queue,
            index,
            serial,
            name,
            head: index,
            pass,
            rank,
            writes_for_host,
            queue_wait,
            swapchain_wait,
            required,
            before,
            split,
            after,
            signals,
            presents,
        }
    }

    pub fn access(&self, scope: Scope, pass: &Name) -> Access {
        // Whatever follows a write has only its writes to flush.
        let accesses = scope.accesses & WRITES;
        Access { point: Point::now(self.queue, self.index), scope: Scope { accesses, ..scope }, pass: pass.clone() }
    }

    pub fn require(&mut self, barrier: Barrier, origin: Origin, touch: &Touch) {
        self.required.push(Required { barrier, origin, guards_attachment: touch.attachment });
    }

    /// One wait serves all that the step needs from the other queue.
    pub fn wait_for(&mut self, point: &Point, stages: Stages, reason: Reason) {
        let wait = self.queue_wait.get_or_insert_with(|| QueueWait { point: point.clone(), stages, reasons: vec![] });
        if point.order() > wait.point.order() {
            wait.point = point.clone();
        }
        wait.stages |= stages;
        if !wait.reasons.contains(&reason) {
            wait.reasons.push(reason);
        }
    }

    pub fn wait_for_swapchain(&mut self, semaphore: SemaphoreId, stages: Stages, reason: Reason) {
        self.swapchain_wait = Some(Wait { reasons: vec![reason], ..Wait::new(semaphore, stages) });
    }

    pub fn waits(&self) -> bool {
        self.queue_wait.is_some() || self.swapchain_wait.is_some()
    }

    pub fn subpass(&mut self) -> Option<&mut ExternalDependencies> {
        self.pass.as_mut()?.subpass.as_mut()
    }

    pub fn has_attachment(&self, region: Option<Region>) -> bool {
        let attached = [Layout::COLOR_ATTACHMENT_OPTIMAL, Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL];
        let mut uses = self.pass.iter().flat_map(|pass| &pass.uses);
        uses.any(|used| Some(used.region) == region && attached.contains(&used.layout))
    }
}

pub(super) const WRITES: Accesses = Accesses::from_raw(
    Accesses::SHADER_STORAGE_WRITE.as_raw()
        | Accesses::COLOR_ATTACHMENT_WRITE.as_raw()
        | Accesses::DEPTH_STENCIL_ATTACHMENT_WRITE.as_raw()
        | Accesses::TRANSFER_WRITE.as_raw(),
);
