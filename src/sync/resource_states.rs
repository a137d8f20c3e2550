//! What earlier frames left behind. It outlives plans, so a switch of strategy is nothing special.
//!
//! All of it is relative to the frame about to be planned: when planning leaves it unchanged, the plan repeats.

use super::graph::Graph;
use super::masks::{Layout, Scope};
use super::plan::{PassLabel, QueueId, ResourceKind, Semaphore};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The owner, the layout and the latest accesses of every part of every resource.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ResourceStates {
    /// By resource identity, then by copy (this frame's first, then the last frame's, and so on), then by subresource.
    resources: BTreeMap<u64, Vec<Vec<SubresourceState>>>,
}

/// The state of one part of a buffer, or of one mip of one layer of an image.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct SubresourceState {
    /// The queue that used it last, whose family owns it.
    pub holder: Option<QueueId>,
    pub layout: Layout,
    pub last_pass: Option<PassLabel>,
    /// The last write or layout change, unless the host has waited for it.
    pub write: Option<TrackedAccess>,
    /// What barriers have made that write visible to, on its own queue.
    pub visible: Vec<Scope>,
    /// Each queue's reads since that write, merged.
    pub reads: BTreeMap<QueueId, TrackedAccess>,
    pub pending_release: Option<PendingRelease>,
}

/// A release that has been submitted on the holder's queue, and not acquired yet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PendingRelease {
    /// The queue that it was meant for. Any queue of that one's family can acquire it.
    pub destination: QueueId,
    pub new_layout: Layout,
}

/// An access that later ones may have to wait for.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct TrackedAccess {
    pub position: QueuePosition,
    pub scope: Scope,
    pub pass: PassLabel,
}

/// A place on a queue.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct QueuePosition {
    pub queue: QueueId,
    pub frames_ago: u32,
    pub step: usize,
    /// The first signal after it, known once its frame is planned.
    pub signal: Option<Semaphore>,
}

impl QueuePosition {
    pub fn now(queue: QueueId, step: usize) -> Self {
        Self { queue, frames_ago: 0, step, signal: None }
    }

    /// Grows along a queue.
    pub fn order(&self) -> impl Ord + use<> {
        (Reverse(self.frames_ago), self.step)
    }

    pub fn step_in_this_frame(&self) -> Option<usize> {
        (self.frames_ago == 0).then_some(self.step)
    }
}

impl SubresourceState {
    /// What a writer must come after: the reads, which already follow the write, or else the write.
    pub fn last_accesses(&self) -> impl Iterator<Item = &TrackedAccess> {
        let unread = self.reads.is_empty();
        self.reads.values().chain(self.write.iter().filter(move |_| unread))
    }

    pub fn record_write(&mut self, write: TrackedAccess) {
        self.holder = Some(write.position.queue);
        self.last_pass = Some(write.pass.clone());
        self.write = Some(write);
        self.visible.clear();
        self.reads = Default::default();
    }

    pub fn record_read(&mut self, mut read: TrackedAccess) {
        let queue = read.position.queue;
        self.holder = Some(queue);
        self.last_pass = Some(read.pass.clone());
        // Only the order of a read matters to whatever follows it.
        let earlier = self.reads.remove(&queue).map(|earlier| earlier.scope.stages).unwrap_or_default();
        read.scope = Scope::execution(read.scope.stages | earlier);
        self.reads.insert(queue, read);
    }

    fn accesses_mut(&mut self) -> impl Iterator<Item = &mut TrackedAccess> {
        self.reads.values_mut().chain(&mut self.write)
    }
}

impl ResourceStates {
    /// Keeps the graph's resources alone, and forgets the accesses that the host will have waited for.
    pub(super) fn begin_frame(&mut self, graph: &Graph, frames_in_flight: u32) {
        let mut known = std::mem::take(&mut self.resources);
        for tracked in &graph.resources {
            let resource = &tracked.resource;
            let fresh =
                || vec![vec![SubresourceState::default(); tracked.subresource_count()]; resource.copies as usize];
            let lasts = !matches!(resource.kind, ResourceKind::Swapchain { .. });
            let copies = known.remove(&resource.identity).filter(|_| lasts).unwrap_or_else(fresh);
            self.resources.insert(resource.identity, copies);
        }
        for state in self.resources.values_mut().flatten().flatten() {
            let is_complete = |access: &TrackedAccess| access.position.frames_ago >= frames_in_flight;
            state.reads.retain(|_, read| !is_complete(read));
            state.write.take_if(|write| is_complete(write));
            if state.write.is_none() {
                state.visible.clear();
            }
        }
    }

    /// Ages everything by a frame. `signal_after` names the first signal at or after a queue's step.
    pub(super) fn end_frame(&mut self, signal_after: impl Fn(QueueId, usize) -> Semaphore) {
        for copies in self.resources.values_mut() {
            copies.rotate_right(1);
            for TrackedAccess { position, .. } in copies.iter_mut().flatten().flat_map(SubresourceState::accesses_mut) {
                position.signal.get_or_insert_with(|| signal_after(position.queue, position.step));
                position.frames_ago += 1;
            }
        }
    }

    pub(super) fn subresource(&mut self, identity: u64, copy: usize, index: usize) -> &mut SubresourceState {
        &mut self.resources.get_mut(&identity).expect("begin_frame added every resource")[copy][index]
    }
}
