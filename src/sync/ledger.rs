//! What earlier frames left behind. It outlives plans, so a switch of strategy is nothing special.
//!
//! All of it is relative to the frame about to be planned: when planning leaves it unchanged, the plan repeats.

use super::graph::Graph;
use super::masks::{Layout, Scope};
use super::plan::{Name, QueueId, ResourceKind, Semaphore};
use std::cmp::Reverse;
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    /// By resource identity, then by copy (this frame's first, then the last frame's, and so on), then by cell.
    resources: BTreeMap<u64, Vec<Vec<Cell>>>,
}

/// One part of a buffer, or one mip of one layer of an image.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Cell {
    /// The queue that used it last, whose family owns it.
    pub holder: Option<QueueId>,
    pub layout: Layout,
    pub last_pass: Name,
    /// The last write or layout change, unless the host has waited for it.
    pub write: Option<Access>,
    /// What barriers have made that write visible to, on its own queue.
    pub visible: Vec<Scope>,
    /// Each queue's reads since that write, merged.
    pub reads: BTreeMap<QueueId, Access>,
    /// The layout that a submitted release is leading to, until it is acquired.
    pub released_as: Option<Layout>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Access {
    pub point: Point,
    pub scope: Scope,
    pub pass: Name,
}

/// A place on a queue.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Point {
    pub queue: QueueId,
    pub frames_ago: u32,
    pub step: usize,
    /// The first signal after it, known once its frame is planned.
    pub signal: Option<Semaphore>,
}

impl Point {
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

impl Cell {
    /// What a writer must come after: the reads, which already follow the write, or else the write.
    pub fn last_accesses(&self) -> impl Iterator<Item = &Access> {
        let unread = self.reads.is_empty();
        self.reads.values().chain(self.write.iter().filter(move |_| unread))
    }

    pub fn record_write(&mut self, write: Access) {
        self.holder = Some(write.point.queue);
        self.last_pass = write.pass.clone();
        self.write = Some(write);
        self.visible.clear();
        self.reads = Default::default();
    }

    pub fn record_read(&mut self, mut read: Access) {
        let queue = read.point.queue;
        self.holder = Some(queue);
        self.last_pass = read.pass.clone();
        // Only the order of a read matters to whatever follows it.
        let earlier = self.reads.remove(&queue).map(|earlier| earlier.scope.stages).unwrap_or_default();
        read.scope = Scope::execution(read.scope.stages | earlier);
        self.reads.insert(queue, read);
    }

    fn accesses_mut(&mut self) -> impl Iterator<Item = &mut Access> {
        self.reads.values_mut().chain(&mut self.write)
    }
}

impl Ledger {
    /// Keeps the graph's resources alone, and forgets the accesses that the host will have waited for.
    pub(super) fn begin_frame(&mut self, graph: &Graph, frames_in_flight: u32) {
        let mut known = std::mem::take(&mut self.resources);
        for tracked in &graph.resources {
            let resource = &tracked.resource;
            let fresh = || vec![vec![Cell::default(); tracked.cell_count()]; resource.copies as usize];
            let lasts = !matches!(resource.kind, ResourceKind::Swapchain { .. });
            let copies = known.remove(&resource.identity).filter(|_| lasts).unwrap_or_else(fresh);
            self.resources.insert(resource.identity, copies);
        }
        for cell in self.resources.values_mut().flatten().flatten() {
            let is_complete = |access: &Access| access.point.frames_ago >= frames_in_flight;
            cell.reads.retain(|_, read| !is_complete(read));
            cell.write.take_if(|write| is_complete(write));
            if cell.write.is_none() {
                cell.visible.clear();
            }
        }
    }

    /// Ages everything by a frame. `signal_after` names the first signal at or after a queue's step.
    pub(super) fn end_frame(&mut self, signal_after: impl Fn(QueueId, usize) -> Semaphore) {
        for copies in self.resources.values_mut() {
            copies.rotate_right(1);
            for Access { point, .. } in copies.iter_mut().flatten().flat_map(Cell::accesses_mut) {
                point.signal.get_or_insert_with(|| signal_after(point.queue, point.step));
                point.frames_ago += 1;
            }
        }
    }

    pub(super) fn cell(&mut self, identity: u64, copy: usize, index: usize) -> &mut Cell {
        &mut self.resources.get_mut(&identity).expect("begin_frame added every resource")[copy][index]
    }
}
