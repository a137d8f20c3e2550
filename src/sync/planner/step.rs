//! One place on a queue, and all that the planner gathers around it.

use super::subresource::SubresourceUse;
use crate::sync::graph::Task;
use crate::sync::masks::{Accesses, Layout, Scope, Stages};
use crate::sync::plan::{Barrier, ExternalDependencies, Pass, PassLabel, QueueId, Reason, Region, SemaphoreId, Wait};
use crate::sync::resource_states::{QueuePosition, TrackedAccess};
use std::collections::BTreeMap;

/// Passes with equal ranks are independent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Rank {
    /// How often the work before it crosses queues. This comes first, so that a queue does all it can before it waits.
    pub crossings: usize,
    pub depth: usize,
}

/// A pass whose place in the order is settled.
pub(super) struct ScheduledPass<'a> {
    pub task: &'a Task,
    pub rank: Rank,
    pub uses: Vec<SubresourceUse>,
}

/// The latest thing that a barrier follows, which says how early it can begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum BarrierSource {
    EarlierFrame,
    Step(usize),
    Semaphore,
}

/// A pass with what surrounds it, or the barriers of an extra submit.
pub(super) struct Step {
    pub queue: QueueId,
    pub index: usize,
    /// The step's place among the steps of all queues.
    pub serial: usize,
    pub label: PassLabel,
    pub pass: Option<Pass>,
    pub rank: Option<Rank>,
    pub writes_for_host: Scope,
    /// The first step of its group, before which the whole group's barriers stand.
    pub head: usize,
    /// The step's semaphore waits, by the queue that is waited for.
    pub queue_waits: BTreeMap<QueueId, QueueWait>,
    pub swapchain_wait: Option<Wait>,
    pub required: Vec<RequiredBarrier>,
    pub before: Vec<Barrier>,
    /// Barriers that may be split, with the step after which each can begin.
    pub split: Vec<(usize, Barrier)>,
    pub after: Vec<Barrier>,
    pub signals: bool,
    pub presents: Option<SemaphoreId>,
}

/// A barrier that is not placed yet.
pub(super) struct RequiredBarrier {
    pub barrier: Barrier,
    pub source: BarrierSource,
    pub guards_attachment: bool,
    pub may_split: bool,
}

/// A semaphore wait for a place on another queue.
pub(super) struct QueueWait {
    pub position: QueuePosition,
    pub stages: Stages,
    pub reasons: Vec<Reason>,
}

impl Step {
    pub fn new(queue: QueueId, index: usize, serial: usize, label: PassLabel) -> Self {
        let (pass, rank, writes_for_host, queue_waits, swapchain_wait) = Default::default();
        let (required, before, split, after, signals, presents) = Default::default();
        Self {
            queue,
            index,
            serial,
            label,
            head: index,
            pass,
            rank,
            writes_for_host,
            queue_waits,
            swapchain_wait,
            required,
            before,
            split,
            after,
            signals,
            presents,
        }
    }

    pub fn access(&self, scope: Scope, pass: &PassLabel) -> TrackedAccess {
        // Whatever follows a write has only its writes to flush.
        let accesses = scope.accesses & WRITES;
        TrackedAccess {
            position: QueuePosition::now(self.queue, self.index),
            scope: Scope { accesses, ..scope },
            pass: pass.clone(),
        }
    }

    pub fn require(&mut self, barrier: Barrier, source: BarrierSource, used: &SubresourceUse) {
        self.required.push(RequiredBarrier {
            barrier,
            source,
            guards_attachment: used.attachment,
            may_split: used.may_split,
        });
    }

    /// One wait serves all that the step needs from any one other queue.
    pub fn wait_for(&mut self, position: &QueuePosition, stages: Stages, reason: Reason) {
        let wait = self.queue_waits.entry(position.queue).or_insert_with(|| QueueWait {
            position: position.clone(),
            stages,
            reasons: vec![],
        });
        if position.order() > wait.position.order() {
            wait.position = position.clone();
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
        !self.queue_waits.is_empty() || self.swapchain_wait.is_some()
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
