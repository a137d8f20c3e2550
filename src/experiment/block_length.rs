//! The length of a block of frames.

use crate::settings::Settings;
use serde::{Deserialize, Serialize};

/// Plans take three frames to settle, and the checker then spends CPU time on eight more.
const LEAST_LEAD_IN: usize = 3;
const MOST_LEAD_IN: usize = 12;
/// Frames longer than a share of this hide the checker's time.
const LEAD_IN_MS: f64 = 16.0;
/// The timeline has to hold a whole block.
const MOST_TIMED: usize = 1500;
/// So many frames hold whole cycles of two and of three frames.
const WHOLE_CYCLES: usize = 6;

/// How many frames a block has. All variants of a trial share it, and so time the same steps of the scene.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlockLength {
    pub lead_in: usize,
    pub timed: usize,
    /// Untimed frames at the end, which keep the queues busy until the timed ones are complete.
    pub tail: usize,
}

impl BlockLength {
    /// The shortest that gives a sample of every one of `variants`.
    pub fn least<'a>(variants: impl Iterator<Item = &'a Settings>) -> Self {
        let tail = variants.map(|settings| settings.frames_in_flight as usize - 1).max().unwrap_or(0);
        Self { lead_in: LEAST_LEAD_IN, timed: 2, tail }
    }

    /// For frames of `frame_ms`, in a block of about `block_ms`. Where the GPU waits for the host, no frame is long
    /// enough to hide the checker's time, though a very long one makes it too small to matter.
    pub fn fitted(self, frame_ms: f64, block_ms: f64, waits_for_host: bool) -> Self {
        let lasting = |ms: f64| ((ms / frame_ms).ceil() as usize).clamp(LEAST_LEAD_IN, MOST_LEAD_IN);
        let lead_in = lasting(if waits_for_host { 8.0 * LEAD_IN_MS } else { LEAD_IN_MS });
        let most_timed =
            ((block_ms / frame_ms) as usize).saturating_sub(lead_in + self.tail).clamp(lasting(LEAD_IN_MS), MOST_TIMED);
        // Frames often alternate between long and short, so they are timed in pairs.
        Self { lead_in, timed: most_timed - most_timed % 2, ..self }
    }

    /// For confirming a search, whose short blocks favour whatever is fast in just their frames. This starts timing
    /// after those, and times whole cycles. There is none if that takes more than `most_frames`.
    pub fn thorough(self, most_frames: usize) -> Option<Self> {
        let lead_in = self.lead_in.max(WHOLE_CYCLES);
        let cycles =
            (self.timed / WHOLE_CYCLES).max(2).min(most_frames.saturating_sub(lead_in + self.tail) / WHOLE_CYCLES);
        (cycles > 0).then_some(Self { lead_in, timed: cycles * WHOLE_CYCLES, ..self })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_outlast_the_checker_when_frames_are_short_and_stay_brief_when_they_are_long() {
        let least = BlockLength::least([Settings::default()].iter());
        let frames = |frame_ms, block_ms, waits| {
            let BlockLength { lead_in, timed, tail } = least.fitted(frame_ms, block_ms, waits);
            [lead_in, timed, tail]
        };
        assert_eq!(frames(0.125, 10.0, false), [12, 66, 1]);
        assert_eq!(frames(4.0, 10.0, false), [4, 4, 1]);
        assert_eq!(frames(4.0, 10.0, true), [12, 4, 1]);
        assert_eq!(frames(100.0, 10.0, false), [3, 2, 1]);
        assert_eq!(frames(1e-6, 250.0, false), [12, MOST_TIMED, 1]);
    }

    #[test]
    fn a_thorough_block_times_whole_cycles_after_the_frames_of_a_search_if_there_is_time() {
        let least = BlockLength::least([Settings::default()].iter());
        let frames = |frame_ms, most_frames| {
            least.fitted(frame_ms, 50.0, false).thorough(most_frames).map(|it| [it.lead_in, it.timed])
        };
        assert_eq!(frames(10.0, 40), Some([6, 12]));
        assert_eq!(frames(10.0, 18), Some([6, 6]));
        assert_eq!(frames(10.0, 12), None);
        assert_eq!(frames(1.0, 400), Some([12, 36]));
    }
}
