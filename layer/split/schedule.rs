//! Decides in which order the batches of several queues go to the driver. It calls no Vulkan.
//!
//! Each queue keeps its own order, and no batch goes before the signals that it waits for: on one real queue, a wait
//! ahead of its signal would never end. Within those rules a batch goes at once, unless its queue is late. Then it
//! stays until another batch or the host needs it, which is a legal execution, and the one that a missing wait loses.

use super::batch::{Batch, SemaphoreUse};
use ash::vk;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// A batch's queue, and its number among all that have been submitted.
type Place = (vk::Queue, u64);

/// A batch that the driver does not have yet.
struct Held {
    number: u64,
    batch: Batch,
    /// The uses of a binary semaphore keep their order, so these batches go first.
    follows: Vec<Place>,
}

/// One queue's held batches, in order.
#[derive(Default)]
struct Backlog {
    held: VecDeque<Held>,
    /// Those up to this number go as soon as they can.
    needed: u64,
}

/// The batches of a device that have yet to go.
#[derive(Default)]
pub struct Schedule {
    pub late_queues: BTreeSet<vk::Queue>,
    /// While a thread waits, nothing new is late: what it waits for may be submitted by another.
    pub waiting_threads: u32,
    /// The value that each timeline semaphore reaches without any held batch. One that may be signalled from outside
    /// the device is not listed, and is treated like a binary one.
    pub timelines: BTreeMap<vk::Semaphore, u64>,
    backlogs: BTreeMap<vk::Queue, Backlog>,
    /// The held signals of timelines, by semaphore and value.
    signals: BTreeMap<(vk::Semaphore, u64), Place>,
    /// The last held batch that uses each binary semaphore.
    last_uses: BTreeMap<vk::Semaphore, Place>,
    /// The number of the last batch, and of the last one whose call has returned.
    submitted: u64,
    forgotten: u64,
}

impl Schedule {
    pub fn add(&mut self, queue: vk::Queue, batch: Batch) {
        self.submitted += 1;
        let (number, is_timeline) = (self.submitted, |it: &&SemaphoreUse| self.timelines.contains_key(&it.semaphore));
        self.signals
            .extend(batch.signals.iter().filter(is_timeline).map(|it| ((it.semaphore, it.value), (queue, number))));
        let binary = batch.waits.iter().chain(&batch.signals).filter(|it| !is_timeline(it));
        let earlier = binary.filter_map(|it| self.last_uses.insert(it.semaphore, (queue, number)));
        let follows = earlier.filter(|place| place.0 != queue).collect();
        self.backlogs.entry(queue).or_default().held.push_back(Held { number, batch, follows });
        if self.waiting_threads > 0 || !self.late_queues.contains(&queue) {
            self.need((queue, number));
        }
    }

    /// Must end the call that added batches.
    pub fn forget_originals(&mut self) {
        let before = std::mem::replace(&mut self.forgotten, self.submitted);
        for backlog in self.backlogs.values_mut() {
            let added = backlog.held.iter_mut().rev().take_while(|held| held.number > before);
            added.for_each(|held| held.batch.original = None);
        }
    }

    pub fn holds_any(&self, chosen: impl Fn(vk::Queue) -> bool) -> bool {
        self.heads().any(|(queue, _)| chosen(queue))
    }

    pub fn need_queues(&mut self, chosen: impl Fn(vk::Queue) -> bool) {
        self.backlogs.iter_mut().filter(|(queue, _)| chosen(**queue)).for_each(|(_, it)| it.needed = self.submitted);
    }

    pub fn need_fence(&mut self, fence: vk::Fence) {
        for Backlog { held, needed } in self.backlogs.values_mut() {
            *needed = held.iter().rfind(|it| it.batch.fence == fence).map_or(0, |it| it.number).max(*needed);
        }
    }

    /// For a wait that is in no batch: the host's, or a present's.
    pub fn need_signal(&mut self, semaphore: vk::Semaphore, value: u64) {
        let wait = SemaphoreUse { semaphore, value, ..Default::default() };
        if let Some(place) = self.signal_for(&wait).or(self.last_uses.get(&semaphore).copied()) {
            self.need(place);
        }
    }

    /// Notes a signal that the driver has.
    pub fn signalled(&mut self, semaphore: vk::Semaphore, value: u64) {
        self.timelines.entry(semaphore).and_modify(|reached| *reached = value.max(*reached));
    }

    /// The next batch for the driver, with its queue.
    pub fn take_next(&mut self) -> Option<(vk::Queue, Batch)> {
        let overlooked =
            |all: &Self| all.needed_heads().flat_map(|it| all.ahead_of(it.1)).find(|&it| !all.is_needed(it));
        while let Some(place) = overlooked(self) {
            self.need(place);
        }
        let can_go = |held: &Held| {
            self.ahead_of(held).next().is_none() && !held.batch.waits.iter().any(|wait| self.is_unreached(wait))
        };
        let (queue, _) = self.needed_heads().filter(|(_, held)| can_go(held)).min_by_key(|(_, held)| held.number)?;
        let Held { number, batch, .. } = self.backlogs.get_mut(&queue)?.held.pop_front()?;
        for &SemaphoreUse { semaphore, value, .. } in &batch.signals {
            self.signals.remove(&(semaphore, value));
            self.signalled(semaphore, value);
        }
        for SemaphoreUse { semaphore, .. } in batch.waits.iter().chain(&batch.signals) {
            if self.last_uses.get(semaphore) == Some(&(queue, number)) {
                self.last_uses.remove(semaphore);
            }
        }
        Some((queue, batch))
    }

    /// Only the first batch of a queue can be the next to go.
    fn heads(&self) -> impl Iterator<Item = (vk::Queue, &Held)> {
        self.backlogs.iter().filter_map(|(&queue, backlog)| Some((queue, backlog.held.front()?)))
    }

    fn needed_heads(&self) -> impl Iterator<Item = (vk::Queue, &Held)> {
        self.heads().filter(|&(queue, held)| self.is_needed((queue, held.number)))
    }

    fn is_needed(&self, (queue, number): Place) -> bool {
        self.backlogs[&queue].needed >= number
    }

    fn need(&mut self, (queue, number): Place) {
        self.backlogs.entry(queue).and_modify(|backlog| backlog.needed = number.max(backlog.needed));
    }

    fn is_unreached(&self, wait: &SemaphoreUse) -> bool {
        self.timelines.get(&wait.semaphore).is_some_and(|&reached| reached < wait.value)
    }

    /// The held batches that its semaphores put before `held`.
    fn ahead_of(&self, held: &Held) -> impl Iterator<Item = Place> {
        let is_held =
            |&(queue, number): &Place| self.backlogs[&queue].held.front().is_some_and(|it| it.number <= number);
        let signals = held.batch.waits.iter().filter_map(|wait| self.signal_for(wait));
        held.follows.iter().copied().filter(is_held).chain(signals)
    }

    /// The held batch with the lowest value that will do, since a higher one may itself wait for the waiting batch.
    fn signal_for(&self, wait: &SemaphoreUse) -> Option<Place> {
        let mut enough = self.signals.range((wait.semaphore, wait.value)..=(wait.semaphore, u64::MAX));
        enough.next().map(|(_, &place)| place).filter(|_| self.is_unreached(wait))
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
