//! What a device's calls are decoded into.

use crate::recording::coverage::{BlindSpot, Coverage};
use crate::sync::checker::{Milestone, Stream};
use crate::sync::masks::Stages;
use crate::sync::plan::{Plan, QueueId};

/// The plan, the checker that follows it, and the count of what it holds and lacks.
#[derive(Default)]
pub struct Model {
    /// Its only submit is the batch that is being judged.
    pub plan: Plan,
    pub stream: Stream,
    pub coverage: Coverage,
    /// The frame is one of those that are reported.
    pub counts: bool,
    /// The last frame with a command that may have written images unseen, and so given them contents.
    pub hidden_write: Option<u64>,
    pub frame: u64,
}

impl Model {
    /// What a fence would show, if it came after all that a queue has been given.
    pub fn end_of(&mut self, queue: QueueId) -> Milestone {
        self.stream.signal(&self.plan, queue, &[Stages::ALL_COMMANDS]).remove(0)
    }

    pub fn miss(&mut self, cause: BlindSpot) {
        self.coverage.miss(cause, self.counts.into());
    }
}
