//! Walks one frame as the host does: its waits, and each submit as soon as the signals that it waits for have run.

use super::clock::{Clock, Level, Mark, Sequence};
use super::entries::in_plan_terms;
use super::hazards::HostKnowledge;
use super::log::Log;
use super::operation::SubmitStep;
use super::semaphores::{SemaphoreStates, Signalled, SubmittedSignal, SubmittedWait};
use super::stage_access::StageAccessSet;
use super::swapchain::UsedSwapchain;
use super::world::World;
use crate::sync::finding::{Finding, Violation};
use crate::sync::masks::{Scope, Stages};
use crate::sync::plan::{HostWait, Item, Plan, QueueId, Site, limits};
use index_vec::IndexVec;
use std::collections::VecDeque;
use std::rc::Rc;

/// All that outlives a frame.
#[derive(Debug, Default)]
pub struct RepeatingWorld {
    pub now: World,
    semaphores: SemaphoreStates,
    /// What is known once each of the latest frames is complete, newest first.
    frame_ends: VecDeque<Clock>,
}

/// A submit that the host has made, and that has not run yet.
struct Batch {
    index: usize,
    host: Rc<HostKnowledge>,
    waits: Vec<SubmittedWait>,
    /// How many of the waits are known not to hold it up.
    passed: usize,
    signals: Vec<SubmittedSignal>,
    fence: Option<Signalled>,
}

/// One frame, while it runs.
pub struct FrameRun<'a> {
    plan: &'a Plan,
    operations: &'a [Vec<SubmitStep>],
    world: &'a mut World,
    semaphores: &'a mut SemaphoreStates,
    frame_ends: &'a mut VecDeque<Clock>,
    log: &'a mut Log,
    pending: IndexVec<QueueId, VecDeque<Batch>>,
}

impl Batch {
    fn is_held_up(&mut self) -> bool {
        let has_signal = |wait: &&SubmittedWait| wait.signal.as_ref().is_none_or(|signal| signal.get().is_some());
        self.passed += self.waits[self.passed..].iter().take_while(has_signal).count();
        self.passed < self.waits.len()
    }
}

impl<'a> FrameRun<'a> {
    pub fn new(
        plan: &'a Plan,
        operations: &'a [Vec<SubmitStep>],
        world: &'a mut RepeatingWorld,
        log: &'a mut Log,
    ) -> Self {
        let RepeatingWorld { now: world, semaphores, frame_ends } = world;
        world.add_queues(plan);
        Self {
            plan,
            operations,
            world,
            semaphores,
            frame_ends,
            log,
            pending: plan.queues.iter().map(|_| VecDeque::new()).collect(),
        }
    }

    pub fn run(mut self, swapchains: &[UsedSwapchain]) {
        let plan = self.plan;
        self.world.device.events.begin_frame(plan);
        self.semaphores.begin_frame(plan, self.world.device.memory.frame);
        if let Some(end) = plan.frames_in_flight.and_then(|frames| self.frame_ends.get(frames as usize - 1)) {
            self.world.host_learns(&end.clone());
        }
        for swapchain in swapchains {
            swapchain.acquire(plan, self.log, &mut self.world.device, self.semaphores);
        }
        (0..plan.submits.len()).for_each(|index| self.submit(index));
        let mut end = Clock::default();
        for queue in plan.queues.indices() {
            end.join(&self.drain(queue, StageAccessSet::ALL));
        }
        for swapchain in swapchains {
            swapchain.present(plan, self.log, &mut self.world.device, self.semaphores);
        }
        self.semaphores.end_frame(plan, self.log);
        self.frame_ends.truncate(limits::MOST_FRAMES as usize - 1);
        self.frame_ends.push_front(end);
    }

    fn submit(&mut self, index: usize) {
        let (plan, site) = (self.plan, Site::of_submit(index));
        let submit = &plan.submits[index];
        for (place, wait) in submit.host_waits.iter().enumerate() {
            self.host_wait(site.at(Item::HostWait(place)), *wait);
        }
        let (semaphores, host) = (&mut *self.semaphores, &self.world.host);
        let waits = submit.waits.iter().enumerate();
        let waits = waits.map(|(place, wait)| {
            semaphores.submit_wait(plan, self.log, site.at(Item::Wait(place)), wait, &host.complete)
        });
        let waits = waits.collect();
        let signals = submit.signals.iter().enumerate();
        let signals =
            signals.map(|(place, it)| semaphores.submit_signal(plan, self.log, site.at(Item::Signal(place)), it));
        let signals = signals.collect();
        let fence = submit.fence.map(|fence| semaphores.submit_fence(fence));
        self.pending[submit.queue].push_back(Batch { index, host: host.clone(), waits, passed: 0, signals, fence });
        self.run_what_can_run();
        self.log.stalled |= !self.pending[submit.queue].is_empty();
        if plan.serialize {
            // This wait is also where the host makes the reads that it has put off.
            self.wait_idle(submit.queue, StageAccessSet::ALL);
        }
    }

    fn host_wait(&mut self, site: Site, wait: HostWait) {
        let on_device = StageAccessSet::first_scope(Stages::ALL_COMMANDS);
        let signal = match wait {
            HostWait::QueueIdle(queue) => return self.wait_idle(queue, on_device),
            HostWait::DeviceIdle => {
                return self.plan.queues.indices().for_each(|queue| self.wait_idle(queue, on_device));
            }
            HostWait::Fence { fence, frames_ago } => self.semaphores.fence_signal(fence, frames_ago),
            HostWait::Semaphore { semaphore, value, frames_ago } => {
                self.semaphores.timeline_signal(self.plan, semaphore, value, frames_ago)
            }
        };
        let violation = match signal.as_ref().map(|signal| signal.as_ref().map(|signal| signal.get())) {
            Ok(None) => return,
            Ok(Some(Some(known))) => return self.world.host_learns(known),
            Ok(Some(None)) => Violation::Deadlock,
            Err(violation) => violation.clone(),
        };
        self.log.add_invalid(Finding::invalid(site, violation, Vec::new()));
    }

    fn wait_idle(&mut self, queue: QueueId, pairs: StageAccessSet) {
        let known = self.drain(queue, pairs);
        self.semaphores.idle_at.insert(queue, self.world.device.advance());
        self.world.host_learns(&known);
    }

    /// Runs all that has been submitted to a queue, through any deadlock, and returns what is then known.
    fn drain(&mut self, queue: QueueId, pairs: StageAccessSet) -> Clock {
        while let Some(batch) = self.pending[queue].pop_front() {
            self.run_batch(batch);
            self.run_what_can_run();
        }
        self.world.after_signal(queue, pairs).1
    }

    /// In the order of submission, but for queues that are held up.
    fn run_what_can_run(&mut self) {
        loop {
            let heads = self.pending.iter_mut().filter_map(|queue| queue.front_mut());
            let Some(index) = heads.filter_map(|batch| (!batch.is_held_up()).then_some(batch.index)).min() else {
                return;
            };
            let batch = self.pending[self.plan.submits[index].queue].pop_front().expect("it was just seen");
            self.run_batch(batch);
        }
    }

    fn run_batch(&mut self, batch: Batch) {
        let (plan, site) = (self.plan, Site::of_submit(batch.index));
        let submit = &plan.submits[batch.index];
        let (queue, sequence) = (submit.queue, Sequence::Queue(submit.queue));
        let tick = self.world.device.advance();
        self.world.begin_batch(queue, &batch.host);
        let order = &mut self.world.device.queues[queue].order;
        for (place, (wait, submitted)) in submit.waits.iter().zip(&batch.waits).enumerate() {
            let pairs = StageAccessSet::second_scope(in_plan_terms(plan, Scope::execution(wait.stages)).stages);
            submitted.waited.get_or_init(|| Mark { sequence, pairs, tick });
            match submitted.signal.as_ref().map(|signal| signal.get()) {
                // A wait that names no stage holds nothing up, so no chain goes through it.
                Some(Some(_)) if wait.stages.is_empty() => {}
                Some(Some(known)) => order.join(pairs, known),
                Some(None) => {
                    self.log.add_invalid(Finding::invalid(site.at(Item::Wait(place)), Violation::Deadlock, Vec::new()))
                }
                None => {}
            }
        }

        self.world.run_commands(plan, self.log, &batch.host, submit, &self.operations[batch.index]);

        // The signals of one batch are in no order among themselves, so each is marked by a bit of its own.
        let (sequence, tick) = (Sequence::Signals(queue), self.world.device.advance());
        let bits = StageAccessSet::ALL.each().chain(std::iter::repeat(StageAccessSet::ALL));
        let mut all_signals = Clock::default();
        for (place, ((signal, submitted), pairs)) in submit.signals.iter().zip(batch.signals).zip(bits).enumerate() {
            let stages = if plan.legacy { Stages::ALL_COMMANDS } else { signal.stages };
            let (_, known) = self.world.after_signal(queue, StageAccessSet::first_scope(stages));
            all_signals.join(&known);
            let operation = Mark { sequence, pairs, tick };
            self.semaphores.signal(plan, self.log, site.at(Item::Signal(place)), submitted, operation, known);
        }
        all_signals.insert(Level::Visible, Mark { sequence, pairs: StageAccessSet::ALL, tick: tick + 1 });
        self.world.queues[queue].signalled.join(&all_signals);
        if let Some(fence) = batch.fence {
            let (_, known) = self.world.after_signal(queue, StageAccessSet::first_scope(Stages::ALL_COMMANDS));
            self.world.queues[queue].signalled.join(&known);
            fence.get_or_init(|| known);
        }
    }
}
