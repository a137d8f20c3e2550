//! A device's queues, and the work that they cannot start yet.
//!
//! A wait may be submitted ahead of its signal. Its queue is then held, so that the checker meets every signal first.

use super::batch::OpenLabels;
use super::signals::SignalTable;
use crate::recording::format::{Awaited, RawHandle, StackId, SubmitBatch};
use crate::sync::checker::Milestone;
use crate::sync::plan::{Plan, Queue, QueueId, QueueKind};
use ash::vk::QueueFlags;
use index_vec::IndexVec;
use std::collections::VecDeque;

/// Beyond this many, work that waits for a signal is taken to have had it from somewhere that is not seen.
const MOST_HELD: usize = 4096;
/// The host's own copies run on a queue that has no handle and no family.
pub const HOST_FAMILY: u32 = u32::MAX;

/// Something that has been given to a queue.
pub enum QueueWork {
    Batch(GivenBatch),
    Present(GivenPresent),
}

/// One batch of a submit.
pub struct GivenBatch {
    pub batch: SubmitBatch,
    /// Null but for the submit's last batch.
    pub fence: RawHandle,
    pub stack: StackId,
    /// The number of the submit's entry. Absent if other work is held, whose writes are then still to come.
    pub submitted_at: Option<u64>,
}

impl GivenBatch {
    pub fn is_sparse_binding(&self) -> bool {
        self.batch.command_buffers == [0]
    }
}

/// A `vkQueuePresentKHR`.
pub struct GivenPresent {
    pub waits: Vec<RawHandle>,
    pub images: Vec<(RawHandle, u32)>,
    pub fences: Vec<RawHandle>,
    pub stack: StackId,
}

/// One queue.
#[derive(Default)]
pub struct TrackedQueue {
    handle: RawHandle,
    held: VecDeque<QueueWork>,
    /// What its last sparse binding came after. Those are in no order with its other work.
    pub last_binding: Milestone,
    pub command_labels: OpenLabels,
    pub own_labels: OpenLabels,
}

/// Those of one device.
#[derive(Default)]
pub struct QueueTable {
    pub queues: IndexVec<QueueId, TrackedQueue>,
}

impl QueueTable {
    pub fn id(&self, handle: RawHandle) -> Option<QueueId> {
        self.queues.position(|queue| queue.handle == handle)
    }

    /// `flags` are those of its family.
    pub fn add(&mut self, plan: &mut Plan, handle: RawHandle, [family, index]: [u32; 2], flags: QueueFlags) {
        let kinds = [(QueueFlags::GRAPHICS, QueueKind::Graphics), (QueueFlags::COMPUTE, QueueKind::Compute)];
        let kind = kinds.iter().find(|(flag, _)| flags.contains(*flag)).map_or(QueueKind::Transfer, |kind| kind.1);
        self.find_or_add(plan, handle, Queue { name: format!("{kind} queue {family}.{index}").into(), kind, family });
    }

    pub fn host(&mut self, plan: &mut Plan) -> QueueId {
        self.find_or_add(plan, 0, Queue { name: "the host".into(), kind: QueueKind::Transfer, family: HOST_FAMILY })
    }

    fn find_or_add(&mut self, plan: &mut Plan, handle: RawHandle, queue: Queue) -> QueueId {
        self.id(handle).unwrap_or_else(|| {
            self.queues.push(TrackedQueue { handle, ..TrackedQueue::default() });
            plan.queues.push(queue)
        })
    }

    pub fn give(&mut self, queue: QueueId, work: QueueWork) {
        self.queues[queue].held.push_back(work);
    }

    pub fn held(&self) -> usize {
        self.queues.iter().map(|queue| queue.held.len()).sum()
    }

    /// Whether the host has seen the end of work that is still held. Its signals then came from somewhere unseen.
    pub fn holds(&self, awaited: Awaited, signals: &SignalTable) -> bool {
        let mut held = self.queues.iter().flat_map(|queue| queue.held.iter().map(move |work| (queue.handle, work)));
        held.any(|(queue, work)| match awaited {
            Awaited::Fence(fence) => matches!(work, QueueWork::Batch(batch) if batch.fence == fence),
            Awaited::Timeline { semaphore, value } => signals.is_early(semaphore, value, false),
            Awaited::QueueIdle(idle) => idle == queue,
            Awaited::DeviceIdle => true,
            Awaited::Event(_) => false,
        })
    }

    /// Takes work that has all its signals. If there is none, `force` takes any.
    pub fn take_ready(&mut self, signals: &SignalTable, force: bool) -> Option<(QueueId, QueueWork)> {
        let total = self.held();
        let is_ready = |queue: &TrackedQueue| {
            let is_early = |semaphore, value| signals.is_early(semaphore, value, total > queue.held.len());
            queue.held.front().is_some_and(|work| match work {
                QueueWork::Batch(it) => !it.batch.waits.iter().any(|wait| is_early(wait.semaphore, wait.value)),
                QueueWork::Present(it) => !it.waits.iter().any(|&semaphore| is_early(semaphore, 0)),
            })
        };
        let forced = || self.queues.position(|queue| (force || total > MOST_HELD) && !queue.held.is_empty());
        let queue = self.queues.position(is_ready).or_else(forced)?;
        let mut work = self.queues[queue].held.pop_front()?;
        if let (QueueWork::Batch(batch), 2..) = (&mut work, total) {
            batch.submitted_at = None;
        }
        Some((queue, work))
    }
}
