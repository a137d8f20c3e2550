//! Decides in which order the batches of several queues go to the driver. It calls no Vulkan.
//!
//! Each queue keeps its own order, and no batch goes before the signals that it waits for: on one real queue, a wait
//! ahead of its signal would never end. Within those rules a batch goes at once, unless its queue is late. Then it
//! stays until another batch or the host needs it, which is a legal execution, and the one that a missing wait loses.

use super::batch::{Batch, SemaphoreUse};
use ash::vk;
use std::collections::{BTreeMap, BTreeSet};

/// A batch that the driver does not have yet.
struct Held {
    queue: vk::Queue,
    batch: Batch,
    /// It goes as soon as it can.
    is_needed: bool,
}

/// The batches of a device that have yet to go.
#[derive(Default)]
pub struct Schedule {
    pub late_queues: BTreeSet<vk::Queue>,
    /// While a thread waits, nothing new is late: what it waits for may be submitted by another.
    pub waiting_threads: u32,
    /// In the order of their submission.
    held: Vec<Held>,
    /// The value that each timeline semaphore reaches without any held batch. One that may be signalled from outside
    /// the device is not listed, and is treated like a binary one.
    pub timelines: BTreeMap<vk::Semaphore, u64>,
}

impl Schedule {
    pub fn add(&mut self, queue: vk::Queue, batch: Batch) {
        let is_needed = self.waiting_threads > 0 || !self.late_queues.contains(&queue);
        self.held.push(Held { queue, batch, is_needed });
    }

    /// Must end the call that added batches.
    pub fn forget_originals(&mut self) {
        self.held.iter_mut().for_each(|held| held.batch.original = None);
    }

    pub fn holds_any(&self, chosen: impl Fn(vk::Queue) -> bool) -> bool {
        self.held.iter().any(|held| chosen(held.queue))
    }

    pub fn need_queues(&mut self, chosen: impl Fn(vk::Queue) -> bool) {
        self.held.iter_mut().for_each(|held| held.is_needed |= chosen(held.queue));
    }

    pub fn need_fence(&mut self, fence: vk::Fence) {
        self.held.iter_mut().for_each(|held| held.is_needed |= held.batch.fence == fence);
    }

    /// For a wait that is in no batch: the host's, or a present's.
    pub fn need_signal(&mut self, semaphore: vk::Semaphore, value: u64) {
        if let Some(index) = self.awaited(&SemaphoreUse { semaphore, value, ..Default::default() }, self.held.len()) {
            self.held[index].is_needed = true;
        }
    }

    /// Notes a signal that the driver has.
    pub fn signalled(&mut self, semaphore: vk::Semaphore, value: u64) {
        self.timelines.entry(semaphore).and_modify(|reached| *reached = value.max(*reached));
    }

    /// The next batch for the driver, with its queue.
    pub fn take_next(&mut self) -> Option<(vk::Queue, Batch)> {
        let mut needed: Vec<_> = (0..self.held.len()).filter(|&index| self.held[index].is_needed).collect();
        let mut next = None::<usize>;
        while let Some(index) = needed.pop() {
            let ahead = self.ahead_of(index);
            if ahead.is_empty() && self.held[index].batch.waits.iter().all(|wait| !self.is_unreached(wait)) {
                next = Some(next.map_or(index, |next| next.min(index)));
            }
            needed.extend(ahead.into_iter().filter(|&it| !std::mem::replace(&mut self.held[it].is_needed, true)));
        }
        let Held { queue, batch, .. } = self.held.remove(next?);
        batch.signals.iter().for_each(|signal| self.signalled(signal.semaphore, signal.value));
        Some((queue, batch))
    }

    fn is_unreached(&self, wait: &SemaphoreUse) -> bool {
        self.timelines.get(&wait.semaphore).is_some_and(|&reached| reached < wait.value)
    }

    /// The held batches that must go before the one at `index`.
    fn ahead_of(&self, index: usize) -> Vec<usize> {
        let Held { queue, batch, .. } = &self.held[index];
        let previous = self.held[..index].iter().rposition(|held| held.queue == *queue);
        // A binary semaphore can be signalled again only after its wait.
        let binary = batch.signals.iter().filter(|signal| !self.timelines.contains_key(&signal.semaphore));
        batch.waits.iter().chain(binary).filter_map(|it| self.awaited(it, index)).chain(previous).collect()
    }

    /// The held batch that a use of a semaphore follows, if that use came after the first `earlier` batches.
    fn awaited(&self, wait: &SemaphoreUse, earlier: usize) -> Option<usize> {
        let is_same = |it: &SemaphoreUse| it.semaphore == wait.semaphore;
        if !self.timelines.contains_key(&wait.semaphore) {
            let uses = |held: &Held| held.batch.signals.iter().chain(&held.batch.waits).any(is_same);
            return self.held[..earlier].iter().rposition(uses);
        }
        // The lowest value that will do, since a higher one may itself wait for this batch.
        let enough = |held: &Held| {
            held.batch.signals.iter().filter(|it| is_same(it) && it.value >= wait.value).map(|it| it.value).min()
        };
        let signals = self.held.iter().enumerate().filter_map(|(index, held)| Some((enough(held)?, index)));
        signals.min().map(|(_, index)| index).filter(|_| self.is_unreached(wait))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ash::vk::Handle;

    const GRAPHICS: u64 = 1;
    const COMPUTE: u64 = 2;
    const TIMELINE: u64 = 10;
    const BINARY: u64 = 11;
    const NOTHING: [u64; 0] = [];

    fn schedule(late: &[u64]) -> Schedule {
        Schedule {
            late_queues: late.iter().map(|&queue| vk::Queue::from_raw(queue)).collect(),
            timelines: [(vk::Semaphore::from_raw(TIMELINE), 0)].into(),
            ..Schedule::default()
        }
    }

    /// The batches that go now, by the names that their fences give them.
    fn due(schedule: &mut Schedule) -> Vec<u64> {
        std::iter::from_fn(|| schedule.take_next()).map(|(_, batch)| batch.fence.as_raw()).collect()
    }

    fn submit(
        schedule: &mut Schedule,
        queue: u64,
        name: u64,
        waits: &[(u64, u64)],
        signals: &[(u64, u64)],
    ) -> Vec<u64> {
        let one = |&(it, value): &_| SemaphoreUse { semaphore: Handle::from_raw(it), value, ..Default::default() };
        let mut batch = Batch::default();
        (batch.waits, batch.signals) = (waits.iter().map(one).collect(), signals.iter().map(one).collect());
        batch.fence = vk::Fence::from_raw(name);
        schedule.add(vk::Queue::from_raw(queue), batch);
        due(schedule)
    }

    #[test]
    fn a_late_queue_runs_only_as_far_as_a_wait_needs() {
        let it = &mut schedule(&[COMPUTE]);
        for value in 1..=3 {
            assert_eq!(submit(it, COMPUTE, value, &[], &[(TIMELINE, value)]), NOTHING);
        }
        assert_eq!(submit(it, GRAPHICS, 4, &[], &[]), [4]);
        assert_eq!(submit(it, GRAPHICS, 5, &[(TIMELINE, 2)], &[]), [1, 2, 5]);
        it.need_signal(vk::Semaphore::from_raw(TIMELINE), 2);
        assert_eq!(due(it), NOTHING);
        it.need_fence(vk::Fence::from_raw(3));
        assert_eq!(due(it), [3]);
    }

    #[test]
    fn a_wait_that_is_submitted_before_its_signal_runs_after_it() {
        for late in [&[][..], &[COMPUTE]] {
            let it = &mut schedule(late);
            assert_eq!(submit(it, GRAPHICS, 1, &[(TIMELINE, 1)], &[]), NOTHING);
            assert_eq!(submit(it, GRAPHICS, 2, &[(TIMELINE, 2)], &[]), NOTHING);
            assert_eq!(submit(it, GRAPHICS, 3, &[], &[]), NOTHING);
            assert_eq!(submit(it, COMPUTE, 4, &[], &[(TIMELINE, 1)]), [4, 1]);
            it.signalled(vk::Semaphore::from_raw(TIMELINE), 2);
            assert_eq!(due(it), [2, 3]);
        }
    }

    #[test]
    fn the_uses_of_a_binary_semaphore_keep_their_order() {
        let it = &mut schedule(&[COMPUTE]);
        assert_eq!(submit(it, GRAPHICS, 1, &[], &[(BINARY, 0)]), [1]);
        assert_eq!(submit(it, COMPUTE, 2, &[(BINARY, 0)], &[]), NOTHING);
        assert_eq!(submit(it, GRAPHICS, 3, &[], &[(BINARY, 0)]), [2, 3]);
    }

    #[test]
    fn nothing_is_late_while_a_thread_waits() {
        let it = &mut schedule(&[COMPUTE]);
        assert_eq!(submit(it, COMPUTE, 1, &[], &[]), NOTHING);
        it.waiting_threads = 1;
        assert_eq!(submit(it, COMPUTE, 2, &[], &[]), [1, 2]);
    }
}
