//! Plays the host's part for some frames: submits, semaphores, fences and swapchains.

use super::commands::{Events, Recorder};
use super::facts::for_api;
use super::graph::{Effect, Node, Place, Run, SynchronizationScope};
use crate::sync::finding::AccessKind;
use crate::sync::masks::{Layout, Scope, Stages};
use crate::sync::plan::{HostWait, Item, Plan, QueueId, Region, ResourceKind, SemaphoreId, SemaphoreKind, Site};
use std::collections::HashMap;

/// A wait, a signal or a submit, in one frame.
type Key = (u32, Site);

#[derive(Clone, Copy, PartialEq)]
enum Signaller {
    Queue(Key),
    Swapchain(usize),
}

#[derive(Clone, Copy)]
enum Waiter {
    Queue(Key),
    /// With the queue that signalled, and how often that had gone idle.
    Presentation(QueueId, u32),
}

#[derive(Default)]
struct Binary {
    signal: Option<Signaller>,
    last_wait: Option<Waiter>,
}

struct Batch {
    index: usize,
    host: usize,
    waits: Vec<Option<Signaller>>,
    /// For each binary signal, the wait that must have come before it.
    unsignalled_by: Vec<Option<Key>>,
}

struct Host<'a> {
    plan: &'a Plan,
    run: Run,
    frame: u32,
    place: Place,
    /// The host's latest point.
    now: usize,
    /// Of the waits, signals and fences that have run.
    nodes: HashMap<Key, usize>,
    signals_so_far: HashMap<QueueId, Vec<usize>>,
    binaries: HashMap<(SemaphoreId, i64), Binary>,
    timelines: HashMap<SemaphoreId, ((u32, u64), usize)>,
    idles: HashMap<QueueId, u32>,
    events: Events,
    pending: Vec<Batch>,
}

pub fn unroll(plan: &Plan, frames: u32, judged_from: u32) -> Run {
    let mut run = Run { judged_from, ..Run::default() };
    let now = run.add(Node::default(), &[]);
    let (nodes, signals_so_far, binaries, timelines, idles, events, pending) = Default::default();
    let mut host =
        Host { plan, run, frame: 0, place: 0, now, nodes, signals_so_far, binaries, timelines, idles, events, pending };
    let mut ends: Vec<Vec<usize>> = Vec::new();
    for frame in 0..frames {
        host.frame = frame;
        if let Some(earlier) = plan.frames_in_flight.and_then(|count| frame.checked_sub(count)) {
            host.wait_for(&ends[earlier as usize]);
        }
        host.acquire();
        (0..plan.submits.len()).for_each(|index| host.submit(index));
        ends.push(plan.queues.indices().map(|queue| host.idle(queue, true)).collect());
        host.present();
    }
    host.run
}

impl Host<'_> {
    fn wait_for(&mut self, signals: &[usize]) {
        self.now = self.run.add(Node::default(), &[signals, &[self.now]].concat());
    }

    fn advance(&mut self) -> Place {
        self.place += 100;
        self.place
    }

    /// "The first synchronization scope includes all semaphore signal operations which occur earlier."
    fn signal(&mut self, queue: QueueId, stages: Stages, ends_host_reads: bool) -> usize {
        let first_scope = Some(SynchronizationScope::new(queue, [Place::MIN, self.advance()], stages, true));
        let mut node = Node::default();
        (node.first_scope, node.is_signal, node.ends_host_reads) = (first_scope, true, ends_host_reads);
        self.run.add(node, &self.signals_so_far.get(&queue).cloned().unwrap_or_default())
    }

    fn idle(&mut self, queue: QueueId, ends_host_reads: bool) -> usize {
        while let Some(place) = self.pending.iter().position(|batch| self.plan.submits[batch.index].queue == queue) {
            self.execute(place);
            self.execute_all_that_can();
        }
        self.signal(queue, Stages::ALL_COMMANDS, ends_host_reads)
    }

    fn wait_idle(&mut self, queue: QueueId, ends_host_reads: bool) {
        let signal = self.idle(queue, ends_host_reads);
        *self.idles.entry(queue).or_default() += 1;
        self.wait_for(&[signal]);
    }

    /// Absent for a timeline.
    fn binary(&mut self, semaphore: SemaphoreId, frames_ago: u32) -> Option<&mut Binary> {
        let SemaphoreKind::Binary { copies } = self.plan.semaphores[semaphore].kind else { return None };
        let frame = i64::from(self.frame) - i64::from(frames_ago);
        Some(
            self.binaries
                .entry((semaphore, copies.map_or(frame, |copies| frame.rem_euclid(copies.into()))))
                .or_default(),
        )
    }

    /// The signal of the least value that is enough. `Err` if there is none.
    fn timeline_signal(&self, semaphore: SemaphoreId, value: u64, frames_ago: u32) -> Result<Option<Key>, ()> {
        let Some(frame) = self.frame.checked_sub(frames_ago).filter(|_| value > 0) else { return Ok(None) };
        let mut enough = Vec::new();
        for (index, submit) in self.plan.submits.iter().enumerate() {
            let signals =
                submit.signals.iter().enumerate().filter(|(_, it)| it.semaphore == semaphore && it.value >= value);
            enough
                .extend(signals.map(|(place, signal)| (signal.value, Site::of_submit(index).at(Item::Signal(place)))));
        }
        enough.into_iter().min().map(|(_, site)| Some((frame, site))).ok_or(())
    }

    fn host_wait(&mut self, site: Site, wait: HostWait) {
        let key = match wait {
            HostWait::QueueIdle(queue) => return self.wait_idle(queue, false),
            HostWait::DeviceIdle => return self.plan.queues.indices().for_each(|queue| self.wait_idle(queue, false)),
            HostWait::Semaphore { semaphore, value, frames_ago } => self.timeline_signal(semaphore, value, frames_ago),
            HostWait::Fence { fence, frames_ago } => {
                let so_far = &self.plan.submits[..if frames_ago == 0 { site.submit } else { self.plan.submits.len() }];
                let latest = so_far.iter().rposition(|submit| submit.fence == Some(fence)).ok_or(());
                self.frame.checked_sub(frames_ago).map(|frame| Ok((frame, Site::of_submit(latest?)))).transpose()
            }
        };
        match key.map(|key| key.map(|key| self.nodes.get(&key).copied())) {
            Ok(None) => {}
            Ok(Some(Some(signal))) => self.wait_for(&[signal]),
            _ => self.run.invalid(self.frame, site),
        }
    }

    fn node_of(&self, signaller: Signaller) -> Option<usize> {
        match signaller {
            Signaller::Queue(key) => self.nodes.get(&key).copied(),
            Signaller::Swapchain(node) => Some(node),
        }
    }

    fn has_come_before(&self, wait: Key, node: usize) -> bool {
        self.nodes.get(&wait).is_some_and(|&wait| self.run.happens_before(wait, node))
    }

    fn submit(&mut self, index: usize) {
        let (submit, frame) = (&self.plan.submits[index], self.frame);
        let at = |item| Site::of_submit(index).at(item);
        for (place, &wait) in submit.host_waits.iter().enumerate() {
            self.host_wait(at(Item::HostWait(place)), wait);
        }
        // "If fence is not VK_NULL_HANDLE, fence must not be associated with any other queue command that has not yet
        // completed execution."
        let is_pending = |earlier: usize| {
            let (fence, queue) = (self.plan.submits[earlier].fence, self.plan.submits[earlier].queue);
            let ends_it = |&wait: &HostWait| match wait {
                HostWait::Fence { fence: waited, frames_ago } => Some(waited) == fence && frames_ago == 0,
                _ => wait == HostWait::DeviceIdle || wait == HostWait::QueueIdle(queue),
            };
            fence.is_some()
                && fence == submit.fence
                && !self.plan.submits[earlier + 1..=index].iter().flat_map(|it| &it.host_waits).any(ends_it)
        };
        if !self.plan.serialize && (0..index).any(is_pending) {
            self.run.invalid(frame, Site::of_submit(index));
        }
        let mut batch = Batch { index, host: self.now, waits: Vec::new(), unsignalled_by: Vec::new() };
        for (place, wait) in submit.waits.iter().enumerate() {
            let site = at(Item::Wait(place));
            let (signaller, is_valid) = match self.binary(wait.semaphore, wait.frames_ago) {
                None => {
                    let signal = self.timeline_signal(wait.semaphore, wait.value, wait.frames_ago);
                    (signal.unwrap_or_default().map(Signaller::Queue), signal.is_ok())
                }
                Some(Binary { signal: None, .. }) => (None, false),
                Some(binary) => {
                    let (signaller, last) =
                        (binary.signal.take(), binary.last_wait.replace(Waiter::Queue((frame, site))));
                    // To acquire, "semaphore must not have any uncompleted signal or wait operations pending".
                    let is_pending = matches!((signaller, last), (Some(Signaller::Swapchain(_)), Some(Waiter::Queue(last))) if !self.has_come_before(last, self.now));
                    (signaller, !is_pending && signaller.and_then(|it| self.node_of(it)).is_some())
                }
            };
            batch.waits.push(signaller);
            if !is_valid {
                self.run.invalid(frame, site);
            }
        }
        for (place, signal) in submit.signals.iter().enumerate() {
            let site = at(Item::Signal(place));
            let was = self.binary(signal.semaphore, 0).map(|binary| {
                (binary.signal.replace(Signaller::Queue((frame, site))).is_some(), binary.last_wait.take())
            });
            let (was_signalled, last_wait) = was.unwrap_or_default();
            batch.unsignalled_by.push(if let Some(Waiter::Queue(wait)) = last_wait { Some(wait) } else { None });
            let is_presenting = matches!(last_wait, Some(Waiter::Presentation(queue, idles)) if self.idles.get(&queue).copied().unwrap_or(0) == idles);
            if was_signalled || is_presenting {
                self.run.invalid(frame, site);
            }
        }
        self.pending.push(batch);
        self.execute_all_that_can();
        if self.plan.serialize {
            self.wait_idle(submit.queue, true);
        }
    }

    fn execute_all_that_can(&mut self) {
        let queue = |batch: &Batch| self.plan.submits[batch.index].queue;
        let can_run = |place: &usize| {
            let batch = &self.pending[*place];
            self.pending[..*place].iter().all(|earlier| queue(earlier) != queue(batch))
                && batch.waits.iter().flatten().all(|&signaller| self.node_of(signaller).is_some())
        };
        if let Some(place) = (0..self.pending.len()).find(can_run) {
            self.execute(place);
            self.execute_all_that_can();
        }
    }

    fn second_half(&mut self, queue: QueueId, from: Place, stages: Stages, parents: &[usize]) -> usize {
        let mut node = Node::default();
        node.second_scope = Some(SynchronizationScope::new(queue, [from, Place::MAX], stages, false));
        self.run.add(node, parents)
    }

    fn execute(&mut self, place: usize) {
        let (Batch { index, host, waits, unsignalled_by }, plan, frame) =
            (self.pending.remove(place), self.plan, self.frame);
        let (submit, start) = (&plan.submits[index], self.advance());
        let (queue, at) = (submit.queue, |item| Site::of_submit(index).at(item));
        self.second_half(queue, start, Stages::ALL_COMMANDS, &[host]);
        for (place, (wait, signaller)) in submit.waits.iter().zip(waits).enumerate() {
            let signal = signaller.and_then(|signaller| self.node_of(signaller));
            if signaller.is_some() && signal.is_none() {
                self.run.invalid(frame, at(Item::Wait(place)));
            }
            let node = self.second_half(
                queue,
                start,
                for_api(Scope::execution(wait.stages), plan.legacy).stages,
                signal.filter(|_| wait.stages != Stages::NONE).as_slice(),
            );
            self.nodes.insert((frame, at(Item::Wait(place))), node);
        }
        self.place += 100 * (submit.commands.len() as Place + 1);
        Recorder { plan, run: &mut self.run, events: &mut self.events, frame, submit: index, start, host }.record();
        let mut signals = Vec::new();
        for (place, (signal, unsignalled_by)) in submit.signals.iter().zip(unsignalled_by).enumerate() {
            let node = self.signal(queue, if plan.legacy { Stages::ALL_COMMANDS } else { signal.stages }, false);
            let last = (plan.semaphores[signal.semaphore].kind == SemaphoreKind::Timeline)
                .then(|| self.timelines.insert(signal.semaphore, ((frame, signal.value), node)));
            let rises = last
                .flatten()
                .is_none_or(|(value, last)| value < (frame, signal.value) && self.run.happens_before(last, node));
            if !rises || unsignalled_by.is_some_and(|wait| !self.has_come_before(wait, node)) {
                self.run.invalid(frame, at(Item::Signal(place)));
            }
            self.nodes.insert((frame, at(Item::Signal(place))), node);
            signals.push(node);
        }
        self.signals_so_far.entry(queue).or_default().extend(signals);
        if submit.fence.is_some() {
            let node = self.signal(queue, Stages::ALL_COMMANDS, false);
            self.nodes.insert((frame, Site::of_submit(index)), node);
            self.signals_so_far.entry(queue).or_default().push(node);
        }
    }

    fn swapchains(&self) -> Vec<(Region, SemaphoreId, SemaphoreId)> {
        let plan = self.plan;
        let mut named: Vec<_> =
            plan.submits.iter().flat_map(|submit| &submit.waits).map(|wait| wait.semaphore).collect();
        named.extend(plan.submits.iter().flat_map(|submit| &submit.signals).map(|signal| signal.semaphore));
        let used = plan.resources.iter_enumerated().filter_map(|(id, resource)| {
            let ResourceKind::Swapchain { acquired, presented } = resource.kind else { return None };
            let is_used =
                named.contains(&acquired) || named.contains(&presented) || plan.regions().any(|it| it.resource == id);
            is_used.then_some((plan.whole(id), acquired, presented))
        });
        used.collect()
    }

    fn recorder(&mut self) -> Recorder<'_> {
        let (plan, frame, start, host) = (self.plan, self.frame, self.advance(), self.now);
        Recorder { plan, run: &mut self.run, events: &mut self.events, frame, submit: 0, start, host }
    }

    fn acquire(&mut self) {
        for (image, acquired, _) in self.swapchains() {
            let mut node = Node::default();
            node.is_signal = true;
            let signal = self.run.add(node, &[]);
            let mut read = self.recorder().blank(Site::default(), AccessKind::Presentation, image);
            (read.effect, read.before) = (Effect::Acquires, vec![signal]);
            self.run.accesses.push(read);
            if self.binary(acquired, 0).and_then(|binary| binary.signal.replace(Signaller::Swapchain(signal))).is_some()
            {
                self.run.invalid(self.frame, Site::default());
            }
        }
    }

    fn present(&mut self) {
        for (image, _, presented) in self.swapchains() {
            let signaller = self.binary(presented, 0).and_then(|binary| binary.signal.take());
            let site = if let Some(Signaller::Queue((_, site))) = signaller {
                site
            } else {
                Site::of_submit(self.plan.submits.len() - 1)
            };
            let mut read = self.recorder().blank(site, AccessKind::Presentation, image);
            (read.effect, read.layouts) = (Effect::Reads, [Layout::PRESENT_SRC_KHR; 2]);
            read.after.extend(signaller.and_then(|signaller| self.node_of(signaller)));
            self.run.accesses.push(read);
            let queue = self.plan.submits[site.submit].queue;
            let waiter = Waiter::Presentation(queue, self.idles.get(&queue).copied().unwrap_or(0));
            self.binary(presented, 0)
                .filter(|_| signaller.is_some())
                .into_iter()
                .for_each(|it| it.last_wait = Some(waiter));
        }
        // A semaphore that is one frame's own must end that frame unsignalled.
        for (id, semaphore) in self.plan.semaphores.iter_enumerated() {
            if semaphore.kind == (SemaphoreKind::Binary { copies: None }) {
                match self.binary(id, 0).and_then(|binary| binary.signal.take()) {
                    Some(Signaller::Queue((frame, site))) => self.run.invalid(frame, site),
                    Some(Signaller::Swapchain(_)) => self.run.invalid(self.frame, Site::default()),
                    None => {}
                }
            }
        }
    }
}
