//! Places passes, barriers and waits along each queue, and cuts the result into submits.

use super::schedule::{Rank, Slot, Touch};
use crate::sync::graph::Graph;
use crate::sync::ledger::{Access, Point};
use crate::sync::masks::{Accesses, Layout, Scope, Stages};
use crate::sync::plan::{
    Barrier, Command, Hazard, Name, Pass, Queue, Range, Reason, Region, Signal, Submit, SubpassDependencies, Use, Wait,
};
use crate::sync::strategy::{Rendering, Strategy, WaitStage};
use crate::sync::usage::Load;

/// The latest thing that a barrier follows, which says how early it can begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    EarlierFrame,
    Step(usize),
    Semaphore,
}

/// A pass with what surrounds it, or the barriers of an extra submit.
#[derive(Default)]
pub(super) struct Step {
    pub queue: usize,
    index: usize,
    /// Its place among the steps of both queues.
    serial: usize,
    name: Name,
    pass: Option<Pass>,
    rank: Option<Rank>,
    writes_for_host: Scope,
    /// The first step of its group, before which the whole group's barriers stand.
    head: usize,
    queue_wait: Option<QueueWait>,
    swapchain_wait: Option<Wait>,
    /// Barriers not yet placed, each with whether it guards an attachment of this pass.
    required: Vec<(Barrier, Origin, bool)>,
    before: Vec<Barrier>,
    /// Barriers that may be split, with the step after which each can begin.
    split: Vec<(usize, Barrier)>,
    after: Vec<Barrier>,
    signals: bool,
    presents: Option<Name>,
}

struct QueueWait {
    point: Point,
    stages: Stages,
    reasons: Vec<Reason>,
}

impl Step {
    pub fn access(&self, scope: Scope, pass: &Name) -> Access {
        // Whatever follows a write has only its writes to flush.
        let accesses = scope.accesses & WRITES;
        Access { point: Point::now(self.queue, self.index), scope: Scope { accesses, ..scope }, pass: pass.clone() }
    }

    pub fn require(&mut self, barrier: Barrier, origin: Origin, touch: &Touch) {
        self.required.push((barrier, origin, touch.attachment));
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

    pub fn wait_for_swapchain(&mut self, semaphore: &Name, stages: Stages, reason: Reason) {
        self.swapchain_wait = Some(Wait { semaphore: semaphore.clone(), frames_ago: 0, stages, reasons: vec![reason] });
    }

    fn waits(&self) -> bool {
        self.queue_wait.is_some() || self.swapchain_wait.is_some()
    }

    fn subpass(&mut self) -> Option<&mut SubpassDependencies> {
        self.pass.as_mut()?.subpass.as_mut()
    }

    fn has_attachment(&self, region: Option<Region>) -> bool {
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

pub(super) struct Lanes<'a> {
    graph: &'a Graph,
    strategy: &'a Strategy,
    queues: &'a [Queue],
    lanes: [Vec<Step>; 2],
}

impl<'a> Lanes<'a> {
    pub fn new(graph: &'a Graph, strategy: &'a Strategy, queues: &'a [Queue]) -> Self {
        Self { graph, strategy, queues, lanes: Default::default() }
    }

    pub fn begin_pass(&self, slot: &Slot) -> Step {
        let task = &self.graph.tasks[slot.task];
        let render_pass = self.strategy.rendering == Rendering::RenderPass
            && !task.needs_dynamic_rendering
            && slot.touches.iter().any(|touch| touch.attachment);
        let uses = task.uses.iter().map(|&(region, usage)| Use {
            region,
            scope: usage.scope(),
            layout: if matches!(region.range, Range::Bytes { .. }) { Layout::UNDEFINED } else { usage.layout() },
            discard: usage.load() == Some(Load::Clear),
        });
        let pass = Pass { name: task.name.clone(), uses: uses.collect(), subpass: render_pass.then(Default::default) };
        let step = self.begin(task.queue, task.name.clone());
        Step { pass: Some(pass), rank: Some(slot.rank), writes_for_host: task.writes_for_host, ..step }
    }

    pub fn begin_extra(&self, queue: usize, purpose: &str) -> Step {
        let number = self.lanes[queue].iter().filter(|step| step.pass.is_none()).count() + 1;
        self.begin(queue, format!("{} {purpose} {number}", self.queues[queue].name).into())
    }

    fn begin(&self, queue: usize, name: Name) -> Step {
        let index = self.lanes[queue].len();
        Step { queue, index, head: index, serial: self.lanes.iter().map(Vec::len).sum(), name, ..Step::default() }
    }

    pub fn push(&mut self, mut step: Step) {
        self.settle_wait(&mut step);
        let required = std::mem::take(&mut step.required);
        let lane = &mut self.lanes[step.queue];
        if let Some(last) = lane.last().filter(|last| last.rank.is_some() && last.rank == step.rank) {
            let follows_group = |origin: Origin| matches!(origin, Origin::Step(source) if source >= last.head);
            if !step.waits() && !required.iter().any(|(_, origin, _)| follows_group(*origin)) {
                step.head = last.head;
            }
        }
        let (index, head) = (step.index, step.head);
        lane.push(step);

        for (barrier, origin, attachment) in required {
            let source = if let Origin::Step(source) = origin { Some(source) } else { None };
            let producer = source.filter(|&source| lane[source].has_attachment(barrier.region));
            if let Some(subpass) = lane[index].subpass().filter(|_| attachment && barrier.transfer.is_none()) {
                subpass.incoming.push(barrier);
            } else if let Some(subpass) = producer.and_then(|producer| lane[producer].subpass()) {
                subpass.outgoing.push(barrier);
            } else if let Some(source) = source.filter(|&source| {
                self.strategy.events && lane[source + 1..head].iter().any(|between| between.pass.is_some())
            }) {
                lane[head].split.push((source, barrier));
            } else {
                lane[head].before.push(barrier);
            }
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
    pub fn release(&mut self, queue: usize, step: Option<usize>, barrier: Barrier) -> usize {
        let open_extra = self.lanes[queue].last().filter(|last| last.pass.is_none()).map(|last| last.index);
        let step = step.or(open_extra).unwrap_or_else(|| {
            let extra = self.begin_extra(queue, "release");
            self.lanes[queue].push(extra);
            self.lanes[queue].len() - 1
        });
        self.lanes[queue][step].after.push(barrier);
        step
    }

    pub fn present(&mut self, queue: usize, barrier: Barrier, semaphore: &Name) {
        let last = self.lanes[queue].last_mut().expect("a pass on this queue drew to the swapchain");
        last.after.push(barrier);
        last.presents = Some(semaphore.clone());
    }

    /// Ends each queue with the signal that the host waits for.
    pub fn close(&mut self) {
        for last in self.lanes.iter_mut().filter_map(|lane| lane.last_mut()) {
            last.signals = true;
        }
    }

    pub fn signal_after(&self, queue: usize, step: usize) -> Name {
        let signalling = self.lanes[queue][step..].iter().find(|step| step.signals);
        format!("{} done", signalling.expect("every lane ends with a signal").name).into()
    }

    /// Submits are ordered by their first steps, which puts every signal ahead of its waits.
    pub fn into_submits(self) -> Vec<Submit> {
        let mut submits: Vec<_> = self.lanes.iter().flat_map(|lane| self.cut(lane)).collect();
        submits.sort_by_key(|(serial, _)| *serial);
        submits.into_iter().map(|(_, submit)| submit).collect()
    }

    fn cut(&self, lane: &[Step]) -> Vec<(usize, Submit)> {
        let events = events(lane);
        let same_submit = |step: &Step, next: &Step| !step.signals && !next.waits() && next.pass.is_some();
        let submit = |steps: &[Step]| {
            let (first, last) = (&steps[0], &steps[steps.len() - 1]);
            let mut commands: Vec<_> = steps.iter().flat_map(|step| self.commands(step, &events)).collect();
            if last.index + 1 == lane.len() {
                commands.extend(host_barrier(lane));
            }
            let done = last.signals.then(|| self.signal_after(last.queue, last.index));
            let signals = done.into_iter().chain(last.presents.clone());
            let signals = signals.map(|semaphore| Signal { semaphore, stages: Stages::ALL_COMMANDS }).collect();
            (first.serial, Submit { queue: first.queue, waits: self.waits(first), commands, signals })
        };
        lane.chunk_by(same_submit).map(submit).collect()
    }

    fn waits(&self, step: &Step) -> Vec<Wait> {
        let on_queue = step.queue_wait.iter().map(|QueueWait { point, stages, reasons }| Wait {
            semaphore: point.signal.clone().unwrap_or_else(|| self.signal_after(point.queue, point.step)),
            frames_ago: point.frames_ago,
            stages: *stages,
            reasons: reasons.clone(),
        });
        on_queue.chain(step.swapchain_wait.clone()).collect()
    }

    fn commands(&self, step: &Step, events: &[Event]) -> Vec<Command> {
        let calls = |barriers: &[Barrier]| {
            let entries_a_call = if self.strategy.batching { usize::MAX } else { 1 };
            barriers.chunks(entries_a_call).map(|call| Command::Barrier(call.to_vec())).collect::<Vec<_>>()
        };
        let waits = events.iter().filter(|event| event.waited_before == step.index);
        let sets = events.iter().filter(|event| event.set_after == step.index);
        // Either order is legal, but NVIDIA's driver 580 skips a barrier that directly follows vkCmdWaitEvents2.
        (calls(&step.before).into_iter())
            .chain(
                waits.map(|event| Command::WaitEvent { event: event.name.clone(), barriers: event.barriers.clone() }),
            )
            .chain(step.pass.clone().map(Command::Pass))
            .chain(sets.map(|event| Command::SetEvent { event: event.name.clone(), barriers: event.barriers.clone() }))
            .chain(calls(&step.after))
            .collect()
    }
}

struct Event {
    name: Name,
    set_after: usize,
    waited_before: usize,
    barriers: Vec<Barrier>,
}

/// Neighbouring producers for one group share an event: a set between them would keep them from overlapping.
fn events(lane: &[Step]) -> Vec<Event> {
    let mut events = Vec::new();
    for consumer in lane {
        let mut split: Vec<_> = consumer.split.iter().collect();
        split.sort_by_key(|(source, _)| *source);
        for run in split.chunk_by(|(source, _), (next, _)| next - source <= 1) {
            let set_after = run[run.len() - 1].0;
            events.push(Event {
                name: format!("{} -> {}", lane[set_after].name, consumer.name).into(),
                set_after,
                waited_before: consumer.index,
                barriers: run.iter().map(|(_, barrier)| barrier.clone()).collect(),
            });
        }
    }
    events
}

/// A wait on the host does not expose writes to it. This is a call of its own, since a transfer may not share HOST.
fn host_barrier(lane: &[Step]) -> Option<Command> {
    let last = lane.iter().rfind(|step| step.writes_for_host != Scope::NONE)?;
    let reason = Reason {
        hazard: Hazard::ReadAfterWrite,
        resource: "read-back".into(),
        after: last.name.clone(),
        before: "host".into(),
    };
    Some(Command::Barrier(vec![Barrier {
        src: lane.iter().fold(Scope::NONE, |scope, step| scope | step.writes_for_host),
        dst: Scope::new(Stages::HOST, Accesses::HOST_READ),
        reasons: vec![reason],
        ..Barrier::default()
    }]))
}
