//! Cuts each queue's steps into submits, and spells out their commands.

use super::step::{QueueWait, Step};
use crate::sync::masks::{Accesses, Scope, Stages};
use crate::sync::plan::{
    Barrier, Command, Event, EventId, Hazard, Plan, QueueId, Reason, Semaphore, SemaphoreId, SemaphoreKind, Signal,
    Submit, Wait,
};
use index_vec::IndexVec;
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// Every queue's steps, once nothing more is added and each queue ends with a signal.
pub(super) struct ClosedSchedules {
    steps_by_queue: IndexVec<QueueId, Vec<Step>>,
    /// For each queue, the steps that signal.
    signalling: IndexVec<QueueId, Vec<usize>>,
    batching: bool,
}

/// The halves of events that stand around one step.
#[derive(Clone, Default)]
struct EventHalves {
    waits: Vec<Command>,
    sets: Vec<Command>,
}

/// Declares a plan's semaphores and events as its submits come to name them.
struct SyncObjects<'a> {
    plan: &'a mut Plan,
    /// The plan's semaphores so far, by their identities.
    semaphores: HashMap<u64, SemaphoreId>,
}

impl SyncObjects<'_> {
    fn semaphore(&mut self, semaphore: Semaphore) -> SemaphoreId {
        *self.semaphores.entry(semaphore.identity).or_insert_with(|| self.plan.semaphores.push(semaphore))
    }
}

impl ClosedSchedules {
    pub fn new(steps_by_queue: IndexVec<QueueId, Vec<Step>>, batching: bool) -> Self {
        let signalling =
            |schedule: &Vec<Step>| schedule.iter().filter(|step| step.signals).map(|step| step.index).collect();
        Self { signalling: steps_by_queue.iter().map(signalling).collect(), steps_by_queue, batching }
    }

    /// The semaphore of the first signal at or after `step`.
    pub fn signal_after(&self, queue: QueueId, step: usize) -> Semaphore {
        let signalling = &self.signalling[queue];
        let first = signalling[signalling.partition_point(|&index| index < step)];
        let label = &self.steps_by_queue[queue][first].label;
        let identity = BuildHasherDefault::<DefaultHasher>::default().hash_one((queue, &label.key));
        let name = format!("{} done", label.name).into();
        Semaphore { name, identity, kind: SemaphoreKind::Timeline }
    }

    /// Submits are ordered by their first steps, which puts every signal ahead of its waits.
    pub fn write_submits(self, plan: &mut Plan) {
        let mut objects = SyncObjects { plan, semaphores: HashMap::new() };
        let mut submits: Vec<_> =
            self.steps_by_queue.iter().flat_map(|schedule| self.cut(schedule, &mut objects)).collect();
        submits.sort_by_key(|(serial, _)| *serial);
        plan.submits = submits.into_iter().map(|(_, submit)| submit).collect();
        number_events_as_set(plan);
    }

    fn cut(&self, schedule: &[Step], objects: &mut SyncObjects) -> Vec<(usize, Submit)> {
        let events = events(schedule, &mut objects.plan.events);
        let same_submit = |step: &Step, next: &Step| !step.signals && !next.waits() && next.pass.is_some();
        let submit = |steps: &[Step]| {
            let (first, last) = (&steps[0], &steps[steps.len() - 1]);
            let mut commands: Vec<_> = steps.iter().flat_map(|step| self.commands(step, &events[step.index])).collect();
            if last.index + 1 == schedule.len() {
                commands.extend(host_barrier(schedule));
            }
            let done = last.signals.then(|| objects.semaphore(self.signal_after(last.queue, last.index)));
            let signals = done.into_iter().chain(last.presents);
            let signals = signals.map(|semaphore| Signal::new(semaphore, Stages::ALL_COMMANDS)).collect();
            (first.serial, Submit { waits: self.waits(first, objects), commands, signals, ..Submit::new(first.queue) })
        };
        schedule.chunk_by(same_submit).map(submit).collect()
    }

    fn waits(&self, step: &Step, objects: &mut SyncObjects) -> Vec<Wait> {
        let on_queue = step.queue_waits.values().map(|QueueWait { position, stages, reasons }| Wait {
            semaphore: objects
                .semaphore(position.signal.clone().unwrap_or_else(|| self.signal_after(position.queue, position.step))),
            value: 1,
            frames_ago: position.frames_ago,
            stages: *stages,
            reasons: reasons.clone(),
        });
        on_queue.chain(step.swapchain_wait.clone()).collect()
    }

    fn commands(&self, step: &Step, events: &EventHalves) -> Vec<Command> {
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
fn events(schedule: &[Step], declared: &mut IndexVec<EventId, Event>) -> Vec<EventHalves> {
    let mut events = vec![EventHalves::default(); schedule.len()];
    for consumer in schedule {
        let mut split: Vec<_> = consumer.split.iter().collect();
        split.sort_by_key(|(source, _)| *source);
        for run in split.chunk_by(|(source, _), (next, _)| next - source <= 1) {
            let (set_after, _) = *run[run.len() - 1];
            let name = format!("{} -> {}", schedule[set_after].label.name, consumer.label.name).into();
            let event = declared.push(Event { name, copies: None });
            let barriers: Vec<_> = run.iter().map(|(_, barrier)| barrier.clone()).collect();
            events[set_after].sets.push(Command::SetEvent { event, barriers: barriers.clone() });
            events[consumer.index].waits.push(Command::WaitEvent { event, barriers });
        }
    }
    events
}

/// Numbers the events in the order of their sets, which is how a capture lists them.
fn number_events_as_set(plan: &mut Plan) {
    let (declared, mut new_ids) = (std::mem::take(&mut plan.events), HashMap::new());
    for command in plan.submits.iter_mut().flat_map(|submit| &mut submit.commands) {
        if let Command::SetEvent { event, .. } | Command::WaitEvent { event, .. } = command {
            *event = *new_ids.entry(*event).or_insert_with(|| plan.events.push(declared[*event].clone()));
        }
    }
}

/// A wait on the host does not expose writes to it. This is a call of its own, since a transfer may not share HOST.
fn host_barrier(schedule: &[Step]) -> Option<Command> {
    let last = schedule.iter().rfind(|step| step.writes_for_host != Scope::NONE)?;
    let reason = Reason::new(Hazard::ReadAfterWrite, "read-back".into(), last.label.clone(), "host".into());
    Some(Command::Barrier(vec![Barrier {
        src: schedule.iter().fold(Scope::NONE, |scope, step| scope | step.writes_for_host),
        dst: Scope::new(Stages::HOST, Accesses::HOST_READ),
        reasons: vec![reason],
        ..Barrier::default()
    }]))
}
