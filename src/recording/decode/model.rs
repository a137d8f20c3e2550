//! What a device's calls are decoded into.

use crate::recording::coverage::{BlindSpot, Coverage};
use crate::sync::checker::Stream;
use crate::sync::plan::Plan;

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
    pub fn miss(&mut self, cause: BlindSpot) {
        self.coverage.miss(cause, self.counts.into());
    }
}
