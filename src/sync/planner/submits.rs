//! Cuts each queue's steps into submits, and spells out their commands.

use super::step::{QueueWait, Step};
use crate::sync::masks::{Accesses, Scope, Stages};
use crate::sync::plan::{
    Barrier, Command, Event, EventId, Hazard, Name, Plan, QueueId, Reason, Semaphore, SemaphoreId, SemaphoreKind,
    Signal, Submit, Wait,
};
use index_vec::IndexVec;
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// Both queues' steps, once nothing more is added and each queue ends with a signal.
pub(super) struct Closed {
    lanes: IndexVec<QueueId, Vec<Step>>,
    /// For each queue, the steps that signal.
    signalling: IndexVec<QueueId, Vec<usize>>,
    batching: bool,
}

/// The halves of events that stand around one step.
#[derive(Clone, Default)]
struct Events {
    waits: Vec<Command>,
    sets: Vec<Command>,
}

/// Declares a plan's semaphores and events as its submits come to name them.
struct SyncObjects<'a> {
    plan: &'a mut Plan,
    /// By identity.
    semaphores: HashMap<u64, SemaphoreId>,
}

impl SyncObjects<'_> {
    fn semaphore(&mut self, semaphore: Semaphore) -> SemaphoreId {
        *self.semaphores.entry(semaphore.identity).or_insert_with(|| self.plan.semaphores.push(semaphore))
    }
}

impl Closed {
    pub fn new(lanes: IndexVec<QueueId, Vec<Step>>, batching: bool) -> Self {
        let signalling = |lane: &Vec<Step>| lane.iter().filter(|step| step.signals).map(|step| step.index).collect();
        Self { signalling: lanes.iter().map(signalling).collect(), lanes, batching }
    }

    /// The semaphore of the first signal at or after `step`.
    pub fn signal_after(&self, queue: QueueId, step: usize) -> Semaphore {
        let signalling = &self.signalling[queue];
        let first = signalling[signalling.partition_point(|&index| index < step)];
        let name: Name = format!("{} done", self.lanes[queue][first].name).into();
        let identity = BuildHasherDefault::<DefaultHasher>::default().hash_one((queue, &name));
        Semaphore { name, identity, kind: SemaphoreKind::Timeline }
    }

    /// Submits are ordered by their first steps, which puts every signal ahead of its waits.
    pub fn write_submits(self, plan: &mut Plan) {
        let mut objects = SyncObjects { plan, semaphores: HashMap::new() };
        let mut submits: Vec<_> = self.lanes.iter().flat_map(|lane| self.cut(lane, &mut objects)).collect();
        submits.sort_by_key(|(serial, _)| *serial);
        plan.submits = submits.into_iter().map(|(_, submit)| submit).collect();
    }

    fn cut(&self, lane: &[Step], objects: &mut SyncObjects) -> Vec<(usize, Submit)> {
        let events = events(lane, &mut objects.plan.events);
        let same_submit = |step: &Step, next: &Step| !step.signals && !next.waits() && next.pass.is_some();
        let submit = |steps: &[Step]| {
            let (first, last) = (&steps[0], &steps[steps.len() - 1]);
            let mut commands: Vec<_> = steps.iter().flat_map(|step| self.commands(step, &events[step.index])).collect();
            if last.index + 1 == lane.len() {
                commands.extend(host_barrier(lane));
            }
            let done = last.signals.then(|| objects.semaphore(self.signal_after(last.queue, last.index)));
            let signals = done.into_iter().chain(last.presents);
            let signals = signals.map(|semaphore| Signal::new(semaphore, Stages::ALL_COMMANDS)).collect();
            (first.serial, Submit { waits: self.waits(first, objects), commands, signals, ..Submit::new(first.queue) })
        };
        lane.chunk_by(same_submit).map(submit).collect()
    }

    fn waits(&self, step: &Step, objects: &mut SyncObjects) -> Vec<Wait> {
        let on_queue = step.queue_wait.iter().map(|QueueWait { point, stages, reasons }| Wait {
            semaphore: objects
                .semaphore(point.signal.clone().unwrap_or_else(|| self.signal_after(point.queue, point.step))),
            value: 1,
            frames_ago: point.frames_ago,
            stages: *stages,
            reasons: reasons.clone(),
        });
        on_queue.chain(step.swapchain_wait.clone()).collect()
    }

    fn commands(&self, step: &Step, events: &Events) -> Vec<Command> {
        // Either order is legal, but NVIDIA's driver 580 skips a barrier that directly follows vkCmdWaitEvents2.
        let mut commands = self.barrier_calls(&step.before);
        commands.extend_from_slice(&events.waits);
        commands.extend(step.pass.clone().map(Command::Pass));
        commands.extend_from_slice(&events.sets);
        commands.extend(self.barrier_calls(&step.after));
        commands
    }

    fn barrier_calls(&self, barriers: &[Barrier]) -> Vec<Command> {
        let entries_a_call = if self.batching { usize::MAX } else { 1 };
        barriers.chunks(entries_a_call).map(|call| Command::Barrier(call.to_vec())).collect()
    }
}

/// By step. Neighbouring producers for one group share an event: a set between them would keep them from overlapping.
fn events(lane: &[Step], declared: &mut IndexVec<EventId, Event>) -> Vec<Events> {
    let mut events = vec![Events::default(); lane.len()];
    for consumer in lane {
        let mut split: Vec<_> = consumer.split.iter().collect();
        split.sort_by_key(|(source, _)| *source);
        for run in split.chunk_by(|(source, _), (next, _)| next - source <= 1) {
            let (set_after, _) = *run[run.len() - 1];
            let name = format!("{} -> {}", lane[set_after].name, consumer.name).into();
            let event = declared.push(Event { name, copies: None });
            let barriers: Vec<_> = run.iter().map(|(_, barrier)| barrier.clone()).collect();
            events[set_after].sets.push(Command::SetEvent { event, barriers: barriers.clone() });
            events[consumer.index].waits.push(Command::WaitEvent { event, barriers });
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
        producer: last.name.clone(),
        consumer: "host".into(),
    };
    Some(Command::Barrier(vec![Barrier {
        src: lane.iter().fold(Scope::NONE, |scope, step| scope | step.writes_for_host),
        dst: Scope::new(Stages::HOST, Accesses::HOST_READ),
        reasons: vec![reason],
        ..Barrier::default()
    }]))
}
