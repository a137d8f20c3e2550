//! Follows submitted batches until they are known to be complete, and then reads their timestamps.
//!
//! A query that has yet to be reset still shows an earlier batch's time, so its availability proves nothing. What does
//! is that the program has waited for the batch, or has done what it may only do afterwards.

use super::passes::PassMarker;
use super::queries::{DeviceTimer, LentPool};
use crate::format::{Awaited, RawHandle, Record, SemaphoreOperation, SubmitBatch};
use ash::vk::{self, PipelineStageFlags2 as Stages};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// Of a queue whose batches are never seen to end, the oldest beyond this many are given up.
const MOST_PENDING: usize = 1024;

/// The batches of a device whose timestamps have not been read.
#[derive(Default)]
pub struct PendingBatches {
    queues: FxHashMap<RawHandle, PendingQueue>,
    /// The queue and the number of the last batch that wrote to each pool.
    writers: FxHashMap<vk::QueryPool, (RawHandle, u64)>,
    /// The highest value that a submit signals of each timeline.
    promised: FxHashMap<RawHandle, u64>,
}

#[derive(Default)]
struct PendingQueue {
    batches: VecDeque<PendingBatch>,
    submitted: u64,
    /// So many of the submitted are known to be complete.
    complete: u64,
}

struct PendingBatch {
    number: u64,
    written: Vec<(Arc<LentPool>, u32)>,
    fence: RawHandle,
    signals: Vec<SemaphoreOperation>,
    /// It waits for something that the program may have yet to do.
    may_be_held: bool,
}

impl PendingBatches {
    /// Comes before the driver gets the batch, whose command buffers are `markers`.
    pub unsafe fn submit(
        &mut self,
        timer: &DeviceTimer,
        (queue, fence): (RawHandle, RawHandle),
        batch: &SubmitBatch,
        markers: &[&PassMarker],
        write: impl Fn(Record),
    ) {
        for marker in markers {
            for (pool, _) in &marker.written {
                let Some(&(queue, number)) = self.writers.get(&pool.raw) else { continue };
                let Some(earlier) = self.queues.get_mut(&queue).filter(|it| it.complete <= number) else { continue };
                // A fence that has been reset or destroyed was given to `waited` first, so it is none of these.
                let mut fences = earlier.batches.iter().filter(|it| it.number >= number).map(|it| it.fence);
                if !marker.is_simultaneous || fences.find(|&fence| fence != 0).is_some_and(|it| timer.is_signalled(it))
                {
                    earlier.complete = number + 1;
                }
            }
        }
        self.collect(timer, write);

        let number = self.queues.entry(queue).or_default().submitted;
        let is_early =
            |wait: &SemaphoreOperation| wait.value > self.promised.get(&wait.semaphore).copied().unwrap_or(0);
        let may_be_held = batch.waits.iter().any(is_early) || markers.iter().any(|it| it.awaits_host);
        for signal in batch.signals.iter().filter(|signal| signal.value > 0) {
            self.promised.insert(signal.semaphore, signal.value);
        }
        let ends_all = Stages::ALL_COMMANDS | Stages::BOTTOM_OF_PIPE;
        let signals = batch.signals.iter().filter(|it| Stages::from_raw(it.stages).intersects(ends_all)).copied();
        let written: Vec<_> = markers.iter().flat_map(|it| it.written.iter().cloned()).collect();
        let own = self.queues.entry(queue).or_default();
        own.submitted += 1;
        own.batches.push_back(PendingBatch {
            number,
            written: written.clone(),
            fence,
            signals: signals.collect(),
            may_be_held,
        });
        own.batches.drain(..own.batches.len().saturating_sub(MOST_PENDING));
        for (pool, _) in &written {
            timer.prepare_for_submit(pool);
            if let Some(overwritten) = self.writers.insert(pool.raw, (queue, number)).and_then(|it| self.find(it)) {
                overwritten.written.clear();
            }
        }
        markers.iter().for_each(|marker| _ = marker.submits.fetch_add(1, Relaxed));
    }

    fn find(&mut self, (queue, number): (RawHandle, u64)) -> Option<&mut PendingBatch> {
        let batches = &mut self.queues.get_mut(&queue)?.batches;
        batches.get_mut(number.checked_sub(batches.front()?.number)? as usize)
    }

    pub fn waited(&mut self, awaited: Awaited) {
        for (&handle, queue) in &mut self.queues {
            let is_meant = |batch: &&PendingBatch| match awaited {
                Awaited::Fence(fence) => batch.fence == fence,
                Awaited::Timeline { semaphore, value } => {
                    batch.signals.iter().any(|signal| signal.semaphore == semaphore && signal.value <= value)
                }
                Awaited::QueueIdle(idle) => idle == handle,
                Awaited::DeviceIdle => true,
                Awaited::Event(_) => false,
            };
            queue.complete = queue.complete.max(queue.batches.iter().rfind(is_meant).map_or(0, |it| it.number + 1));
        }
    }

    pub fn forget_semaphore(&mut self, semaphore: RawHandle) {
        self.promised.remove(&semaphore);
    }

    /// Writes down the timestamps of all that is complete.
    pub unsafe fn collect(&mut self, timer: &DeviceTimer, write: impl Fn(Record)) {
        let mut may_be_held = false;
        for queue in self.queues.values_mut() {
            // A command buffer lets go of its pools when it is begun again or freed.
            let is_let_go = |it: &&PendingBatch| it.written.iter().any(|(pool, _)| Arc::strong_count(pool) == 1);
            queue.complete = queue.complete.max(queue.batches.iter().rfind(is_let_go).map_or(0, |it| it.number + 1));
            may_be_held |= queue.batches.iter().any(|batch| batch.may_be_held && batch.number >= queue.complete);
        }
        // Lavapipe waits for the whole device before it gives any result, which would then be for ever.
        if may_be_held && timer.is_software {
            return;
        }
        for (&handle, queue) in &mut self.queues {
            while let Some(batch) = queue.batches.pop_front_if(|batch| batch.number < queue.complete) {
                let ticks: Option<Vec<_>> =
                    batch.written.iter().map(|(pool, count)| timer.read(pool, *count)).collect();
                if let Some(ticks) = ticks.filter(|ticks| !ticks.is_empty()) {
                    write(Record::Timestamps { queue: handle, batch: batch.number, ticks: ticks.concat() });
                }
            }
        }
    }
}
