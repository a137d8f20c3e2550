//! Places passes, barriers and waits along each queue.

use super::schedule::Slot;
use super::step::{Origin, Required, Step};
use super::submits::Closed;
use crate::sync::graph::Graph;
use crate::sync::ledger::Point;
use crate::sync::masks::{Layout, Stages};
use crate::sync::plan::{Barrier, Name, Pass, QueueId, Queues, Range, SemaphoreId, Use};
use crate::sync::strategy::{Rendering, Strategy, WaitStage};
use crate::sync::usage::Load;
use index_vec::IndexVec;

pub(super) struct Lanes<'a> {
    graph: &'a Graph,
    strategy: &'a Strategy,
    queues: &'a Queues,
    lanes: IndexVec<QueueId, Vec<Step>>,
    /// For each queue, how many of its steps have no pass.
    extras: IndexVec<QueueId, usize>,
}

impl<'a> Lanes<'a> {
    pub fn new(graph: &'a Graph, strategy: &'a Strategy, queues: &'a Queues) -> Self {
        Self {
            graph,
            strategy,
            queues,
            lanes: queues.iter().map(|_| Vec::new()).collect(),
            extras: queues.iter().map(|_| 0).collect(),
        }
    }

    pub fn begin_pass(&self, slot: &Slot) -> Step {
        let task = &self.graph.tasks[slot.task];
        let render_pass = self.strategy.rendering == Rendering::RenderPass
            && !task.needs_dynamic_rendering
            && slot.touches.iter().any(|touch| touch.attachment);
        let uses = task.uses.iter().map(|&(region, usage)| {
            let layout = if matches!(region.range, Range::Bytes { .. }) { Layout::UNDEFINED } else { usage.layout() };
            Use { discard: usage.load() == Some(Load::Clear), ..Use::new(region, usage.scope(), layout) }
        });
        let pass = Pass { name: task.name.clone(), uses: uses.collect(), subpass: render_pass.then(Default::default) };
        let step = self.begin(task.queue, task.name.clone());
        Step { pass: Some(pass), rank: Some(slot.rank), writes_for_host: task.writes_for_host, ..step }
    }

    pub fn begin_extra(&mut self, queue: QueueId, purpose: &str) -> Step {
        self.extras[queue] += 1;
        self.begin(queue, format!("{} {purpose} {}", self.queues[queue].name, self.extras[queue]).into())
    }

    fn begin(&self, queue: QueueId, name: Name) -> Step {
        let index = self.lanes[queue].len();
        Step::new(queue, index, self.lanes.iter().map(Vec::len).sum(), name)
    }

    pub fn push(&mut self, mut step: Step) {
        self.settle_wait(&mut step);
        let required = std::mem::take(&mut step.required);
        let lane = &mut self.lanes[step.queue];
        if let Some(last) = lane.last().filter(|last| last.rank.is_some() && last.rank == step.rank) {
            let follows_group = |origin: Origin| matches!(origin, Origin::Step(source) if source >= last.head);
            if !step.waits() && !required.iter().any(|it| follows_group(it.origin)) {
                step.head = last.head;
            }
        }
        let (queue, index) = (step.queue, step.index);
        lane.push(step);
        for required in required {
            self.place(queue, index, required);
        }
    }

    /// A barrier becomes a subpass dependency or an event where it can, and otherwise stands before the step's group.
    fn place(&mut self, queue: QueueId, index: usize, Required { barrier, origin, guards_attachment }: Required) {
        let lane = &mut self.lanes[queue];
        let head = lane[index].head;
        let source = if let Origin::Step(source) = origin { Some(source) } else { None };
        let producer = source.filter(|&source| lane[source].has_attachment(barrier.region));
        let has_work_between = |source: usize| lane[source + 1..head].iter().any(|between| between.pass.is_some());
        let set_after = source.filter(|&source| self.strategy.events && has_work_between(source));
        if let Some(subpass) = lane[index].subpass().filter(|_| guards_attachment && barrier.transfer.is_none()) {
            subpass.incoming.push(barrier);
        } else if let Some(subpass) = producer.and_then(|producer| lane[producer].subpass()) {
            subpass.outgoing.push(barrier);
        } else if let Some(source) = set_after {
            lane[head].split.push((source, barrier));
        } else {
            lane[head].before.push(barrier);
        }
    }

    /// Drops the step's wait if an earlier one already does its job, and otherwise makes sure of its signal.
    fn settle_wait(&mut self, step: &mut Step) {
        let widest = self.strategy.wait_stage == WaitStage::AllCommands;
        if let Some(wait) = step.swapchain_wait.as_mut().filter(|_| widest) {
            wait.stages = Stages::ALL_COMMANDS;
        }
        let Some(mut wait) = step.queue_wait.take() else { return };
        if widest || wait.stages.contains(Stages::ALL_COMMANDS) {
            wait.stages = Stages::ALL_COMMANDS;
        }
        let covering = self.lanes[step.queue].iter_mut().filter_map(|step| step.queue_wait.as_mut()).find(|earlier| {
            earlier.point.order() >= wait.point.order()
                && (earlier.stages == Stages::ALL_COMMANDS || earlier.stages.contains(wait.stages))
        });
        if let Some(earlier) = covering {
            earlier.reasons.extend(wait.reasons);
        } else {
            self.signal_at(&wait.point);
            step.queue_wait = Some(wait);
        }
    }

    pub fn signal_at(&mut self, point: &Point) {
        if let Some(step) = point.step_in_this_frame() {
            self.lanes[point.queue][step].signals = true;
        }
    }

    /// Puts a release after `step`, or else in an extra submit, and returns where.
    pub fn release(&mut self, queue: QueueId, step: Option<usize>, barrier: Barrier) -> usize {
        let open_extra = self.lanes[queue].last().filter(|last| last.pass.is_none()).map(|last| last.index);
        let step = step.or(open_extra).unwrap_or_else(|| {
            let extra = self.begin_extra(queue, "release");
            self.lanes[queue].push(extra);
            self.lanes[queue].len() - 1
        });
        self.lanes[queue][step].after.push(barrier);
        step
    }

    pub fn present(&mut self, queue: QueueId, barrier: Barrier, semaphore: SemaphoreId) {
        let last = self.lanes[queue].last_mut().expect("a pass on this queue drew to the swapchain");
        last.after.push(barrier);
        last.presents = Some(semaphore);
    }

    /// Ends each queue with the signal that the host waits for.
    pub fn close(mut self) -> Closed {
        for last in self.lanes.iter_mut().filter_map(|lane| lane.last_mut()) {
            last.signals = true;
        }
        Closed::new(self.lanes, self.strategy.batching)
    }
}
