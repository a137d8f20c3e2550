//! Tells the reads that can show nothing new. Most of a game's are of textures and meshes that are never written again.

use crate::sync::masks::Layout;
use crate::sync::plan::Range;

/// How many ways of reading one resource are remembered.
const MOST_READS: usize = 8;

/// A range, a layout and a queue family.
pub type WayOfReading = (Range, Layout, u32);

/// What is known of one resource's reads.
pub struct IdleReads {
    /// After this entry of the recording nothing writes it.
    last_write: u64,
    /// Present once that write is over for good: how it has been read since, without fault.
    judged: Option<Vec<WayOfReading>>,
    /// The frame in which the write was last found not to be over.
    asked_in: Option<u64>,
}

impl IdleReads {
    pub fn after(last_write: u64) -> Self {
        Self { last_write, judged: None, asked_in: None }
    }

    pub fn never() -> Self {
        Self::after(u64::MAX)
    }

    /// Whether a read at entry `now` is like one that was judged, with no write still running or still to come.
    pub fn includes(&mut self, now: u64, frame: u64, is_settled: impl FnOnce() -> bool, read: WayOfReading) -> bool {
        if now <= self.last_write {
            return false;
        }
        if self.judged.is_none() && self.asked_in.replace(frame) != Some(frame) {
            self.judged = is_settled().then(Vec::new);
        }
        let Some(judged) = &mut self.judged else { return false };
        let is_known = judged.contains(&read);
        judged.extend((!is_known && judged.len() < MOST_READS).then_some(read));
        is_known
    }
}
