//! Cuts each queue's steps into submits, and spells out their commands.

use super::step::{QueueWait, Step};
use crate::sync::masks::{Accesses, Scope, Stages};
use crate::sync::plan::{Barrier, Command, Hazard, Name, Reason, Signal, Submit, Wait};

/// Both queues' steps, once nothing more is added and each queue ends with a signal.
pub(super) struct Closed {
    lanes: [Vec<Step>; 2],
    /// For each queue, the steps that signal.
    signalling: [Vec<usize>; 2],
    batching: bool,
}

/// The halves of events that stand around one step.
#[derive(Clone, Default)]
struct Events {
    waits: Vec<Command>,
    sets: Vec<Command>,
}

impl Closed {
    pub fn new(lanes: [Vec<Step>; 2], batching: bool) -> Self {
        let signalling = |lane: &Vec<Step>| lane.iter().filter(|step| step.signals).map(|step| step.index).collect();
        Self { signalling: lanes.each_ref().map(signalling), lanes, batching }
    }

    /// Names the first signal at or after `step`.
    pub fn signal_after(&self, queue: usize, step: usize) -> Name {
        let signalling = &self.signalling[queue];
        let first = signalling[signalling.partition_point(|&index| index < step)];
        format!("{} done", self.lanes[queue][first].name).into()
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
            let mut commands: Vec<_> = steps.iter().flat_map(|step| self.commands(step, &events[step.index])).collect();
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
fn events(lane: &[Step]) -> Vec<Events> {
    let mut events = vec![Events::default(); lane.len()];
    for consumer in lane {
        let mut split: Vec<_> = consumer.split.iter().collect();
        split.sort_by_key(|(source, _)| *source);
        for run in split.chunk_by(|(source, _), (next, _)| next - source <= 1) {
            let (set_after, _) = *run[run.len() - 1];
            let event: Name = format!("{} -> {}", lane[set_after].name, consumer.name).into();
            let barriers: Vec<_> = run.iter().map(|(_, barrier)| barrier.clone()).collect();
            events[set_after].sets.push(Command::SetEvent { event: event.clone(), barriers: barriers.clone() });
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
