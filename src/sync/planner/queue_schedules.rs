//! Places passes, barriers and waits along each queue.

use super::step::{BarrierSource, QueueWait, RequiredBarrier, ScheduledPass, Step};
use super::submits::ClosedSchedules;
use super::subresource::layout_for;
use crate::sync::masks::Stages;
use crate::sync::plan::{Barrier, Pass, PassLabel, QueueId, QueueKind, Queues, SemaphoreId, Use};
use crate::sync::resource_states::QueuePosition;
use crate::sync::strategy::{RenderingMode, Strategy, WaitStage};
use crate::sync::usage::Load;
use index_vec::IndexVec;

/// The steps of every queue so far.
pub(super) struct QueueSchedules<'a> {
    strategy: &'a Strategy,
    queues: &'a Queues,
    steps_by_queue: IndexVec<QueueId, Vec<Step>>,
    /// For each queue, how many of its steps have no pass.
    extras: IndexVec<QueueId, usize>,
}

impl<'a> QueueSchedules<'a> {
    pub fn new(strategy: &'a Strategy, queues: &'a Queues) -> Self {
        Self {
            strategy,
            queues,
            steps_by_queue: queues.iter().map(|_| Vec::new()).collect(),
            extras: queues.iter().map(|_| 0).collect(),
        }
    }

    pub fn begin_pass(&self, scheduled: &ScheduledPass) -> Step {
        let task = scheduled.task;
        let render_pass = self.strategy.rendering == RenderingMode::RenderPass
            && !task.needs_dynamic_rendering
            && scheduled.uses.iter().any(|used| used.attachment);
        let uses = task.uses.iter().map(|&(region, usage)| {
            let layout = layout_for(region.range, usage);
            Use { discard: usage.load() == Some(Load::Clear), ..Use::new(region, usage.scope(), layout) }
        });
        let pass = Pass {
            key: Some(task.label.key.clone()),
            name: task.label.name.clone(),
            uses: uses.collect(),
            subpass: render_pass.then(Default::default),
        };
        let step = self.begin(task.queue, task.label.clone());
        Step { pass: Some(pass), rank: Some(scheduled.rank), writes_for_host: task.writes_for_host, ..step }
    }

    pub fn begin_extra(&mut self, queue: QueueId, purpose: &str) -> Step {
        self.extras[queue] += 1;
        self.begin(queue, format!("{} {purpose} {}", self.queues[queue].name, self.extras[queue]).into())
    }

    fn begin(&self, queue: QueueId, label: PassLabel) -> Step {
        let index = self.steps_by_queue[queue].len();
        Step::new(queue, index, self.steps_by_queue.iter().map(Vec::len).sum(), label)
    }

    pub fn push(&mut self, mut step: Step) {
        self.settle_waits(&mut step);
        let required = std::mem::take(&mut step.required);
        let schedule = &mut self.steps_by_queue[step.queue];
        if let Some(last) = schedule.last().filter(|last| last.rank.is_some() && last.rank == step.rank) {
            let follows_group =
                |source: BarrierSource| matches!(source, BarrierSource::Step(source) if source >= last.head);
            if !step.waits() && !required.iter().any(|it| follows_group(it.source)) {
                step.head = last.head;
            }
        }
        let (queue, index) = (step.queue, step.index);
        schedule.push(step);
        for required in required {
            self.place(queue, index, required);
        }
    }

    /// A barrier becomes a subpass dependency or an event where it can, and otherwise stands before the step's group.
    fn place(
        &mut self,
        queue: QueueId,
        index: usize,
        RequiredBarrier { barrier, source, guards_attachment, may_split }: RequiredBarrier,
    ) {
        let schedule = &mut self.steps_by_queue[queue];
        let head = schedule[index].head;
        let source = if let BarrierSource::Step(step) = source { Some(step) } else { None };
        // An event or a subpass dependency would begin ahead of a transition that stands after the producer.
        let source = source.filter(|&source| schedule[source].after.iter().all(|it| it.region != barrier.region));
        let producer = source.filter(|&source| schedule[source].has_attachment(barrier.region));
        let has_work_between = |source: usize| schedule[source + 1..head].iter().any(|between| between.pass.is_some());
        let has_events = self.strategy.events && self.queues[queue].kind != QueueKind::Transfer;
        let set_after = source.filter(|&source| has_events && may_split && has_work_between(source));
        if let Some(subpass) = schedule[index].subpass().filter(|_| guards_attachment && barrier.transfer.is_none()) {
            subpass.incoming.push(barrier);
        } else if let Some(subpass) = producer.and_then(|producer| schedule[producer].subpass()) {
            subpass.outgoing.push(barrier);
        } else if let Some(source) = set_after {
            schedule[head].split.push((source, barrier));
        } else {
            schedule[head].before.push(barrier);
        }
    }

    /// Drops the waits whose job an earlier one does, and makes sure of the signals for the rest.
    fn settle_waits(&mut self, step: &mut Step) {
        let widest = self.strategy.wait_stage == WaitStage::AllCommands;
        if let Some(wait) = step.swapchain_wait.as_mut().filter(|_| widest) {
            wait.stages = Stages::ALL_COMMANDS;
        }
        for (source, mut wait) in std::mem::take(&mut step.queue_waits) {
            if widest || wait.stages.contains(Stages::ALL_COMMANDS) {
                wait.stages = Stages::ALL_COMMANDS;
            }
            let covers = |earlier: &&mut QueueWait| {
                earlier.position.order() >= wait.position.order()
                    && (earlier.stages == Stages::ALL_COMMANDS || earlier.stages.contains(wait.stages))
            };
            let mut earlier_waits =
                self.steps_by_queue[step.queue].iter_mut().filter_map(|it| it.queue_waits.get_mut(&source));
            if let Some(earlier) = earlier_waits.find(covers) {
                earlier.reasons.extend(wait.reasons);
            } else {
                self.signal_at(&wait.position);
                step.queue_waits.insert(source, wait);
            }
        }
    }

    pub fn signal_at(&mut self, position: &QueuePosition) {
        if let Some(step) = position.step_in_this_frame() {
            self.steps_by_queue[position.queue][step].signals = true;
        }
    }

    /// Puts a release after `step`, or else in an extra submit, and returns where.
    pub fn release(&mut self, queue: QueueId, step: Option<usize>, barrier: Barrier) -> usize {
        let open_extra = self.steps_by_queue[queue].last().filter(|last| last.pass.is_none()).map(|last| last.index);
        let step = step.or(open_extra).unwrap_or_else(|| {
            let extra = self.begin_extra(queue, "release");
            self.steps_by_queue[queue].push(extra);
            self.steps_by_queue[queue].len() - 1
        });
        self.steps_by_queue[queue][step].after.push(barrier);
        step
    }

    /// Puts a barrier after the queue's last step, and returns that step.
    pub fn append(&mut self, queue: QueueId, barrier: Barrier) -> &Step {
        let last = self.steps_by_queue[queue].last_mut().expect("the barrier follows a pass");
        last.after.push(barrier);
        last
    }

    pub fn present(&mut self, queue: QueueId, barrier: Barrier, semaphore: SemaphoreId) {
        let last = self.steps_by_queue[queue].last_mut().expect("a pass on this queue drew to the swapchain");
        last.after.push(barrier);
        last.presents = Some(semaphore);
    }

    /// Ends each queue with the signal that the host waits for.
    pub fn close(mut self) -> ClosedSchedules {
        for last in self.steps_by_queue.iter_mut().filter_map(|schedule| schedule.last_mut()) {
            last.signals = true;
        }
        ClosedSchedules::new(self.steps_by_queue, self.strategy.batching)
    }
}
