//! The length of a block of frames.

use crate::measure::timeline::FrameTiming;
use crate::settings::Settings;
use serde::{Deserialize, Serialize};

/// Plans take three frames to settle, and the checker then spends CPU time on eight more.
const LEAST_LEAD_IN: usize = 3;
const MOST_LEAD_IN: usize = 12;
/// Frames longer than a share of this hide the checker's time.
const LEAD_IN_MS: f64 = 16.0;
/// The timeline has to hold a whole block.
const MOST_TIMED: usize = 1500;
/// How long the timed frames of a glance and of a look last at least.
const GLANCE_MS: f64 = 1.5;
const LOOK_MS: f64 = 24.0;
const MOST_CYCLES: usize = 10;
/// So many frames hold whole cycles of two and of three frames.
const WHOLE_CYCLES: usize = 6;
/// One such cycle of frames this long is as steady as two of short ones.
const LONG_FRAME_MS: f64 = 8.0;

/// How many frames a block has. All variants of a trial share it, and so time the same steps of the scene.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlockLength {
    pub lead_in: usize,
    pub timed: usize,
    /// Untimed frames at the end, which keep the queues busy until the timed ones are complete.
    pub tail: usize,
}

impl BlockLength {
    /// For a run that follows another with no break, and is not checked. Where frames hardly overlap, the second
    /// already takes what later ones do, unless it is so short that planning it sets the pace. Single frames differ by
    /// a few percent, and where planning takes longer than a frame, a second one costs little.
    pub fn glance(frame_ms: f64, frames_in_flight: u32, frames_overlap: bool) -> Self {
        match frames_overlap || frame_ms < GLANCE_MS {
            true => Self::settled(GLANCE_MS / frame_ms, frames_in_flight),
            false => Self { lead_in: 1, timed: if frame_ms < LONG_FRAME_MS { 2 } else { 1 }, tail: 1 },
        }
    }

    /// A longer such run.
    pub fn look(frame_ms: f64, frames_in_flight: u32) -> Self {
        Self::settled(LOOK_MS / frame_ms, frames_in_flight)
    }

    /// Frames that wait for the host come in cycles of as many as are in flight, so it times whole ones.
    fn settled(frames: f64, frames_in_flight: u32) -> Self {
        let cycle = frames_in_flight.max(2) as usize;
        let cycles = ((frames / cycle as f64).ceil() as usize).clamp(1, MOST_CYCLES);
        Self { lead_in: LEAST_LEAD_IN, timed: cycles * cycle, tail: cycle - 1 }
    }

    pub fn frames(self) -> usize {
        self.lead_in + self.timed + self.tail
    }

    /// The mean time of the timed ones among a block's `frames`.
    pub fn frame_ms(self, frames: &[FrameTiming]) -> f64 {
        let [began, ended] = [0, self.timed].map(|timed| frames[self.lead_in + timed - 1].completed_at);
        // A coarse clock may not have ticked, and a ratio needs more than nothing.
        ((ended - began) / self.timed as f64).max(1e-6)
    }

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
    pub fn thorough(self, frame_ms: f64, most_frames: usize) -> Option<Self> {
        let lead_in = self.lead_in.max(WHOLE_CYCLES);
        let least_cycles = if frame_ms < LONG_FRAME_MS { 2 } else { 1 };
        let cycles = (self.timed / WHOLE_CYCLES)
            .max(least_cycles)
            .min(most_frames.saturating_sub(lead_in + self.tail) / WHOLE_CYCLES);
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
    fn a_glance_is_a_frame_or_two_unless_frames_overlap_or_are_short_and_then_it_is_whole_cycles() {
        let frames = |BlockLength { lead_in, timed, tail }| [lead_in, timed, tail];
        assert_eq!(frames(BlockLength::glance(10.0, 3, false)), [1, 1, 1]);
        assert_eq!(frames(BlockLength::glance(4.0, 3, false)), [1, 2, 1]);
        assert_eq!(frames(BlockLength::glance(4.0, 2, true)), [3, 2, 1]);
        assert_eq!(frames(BlockLength::glance(4.0, 3, true)), [3, 3, 2]);
        assert_eq!(frames(BlockLength::glance(0.5, 1, false)), [3, 4, 1]);
        assert_eq!(frames(BlockLength::look(1e-6, 2)), [3, 2 * MOST_CYCLES, 1]);
    }

    #[test]
    fn a_thorough_block_times_whole_cycles_after_the_frames_of_a_search_if_there_is_time() {
        let least = BlockLength::least([Settings::default()].iter());
        let frames = |frame_ms, most_frames| {
            least.fitted(frame_ms, 50.0, false).thorough(frame_ms, most_frames).map(|it| [it.lead_in, it.timed])
        };
        assert_eq!(frames(5.0, 40), Some([6, 12]));
        assert_eq!(frames(5.0, 18), Some([6, 6]));
        assert_eq!(frames(10.0, 40), Some([6, 6]));
        assert_eq!(frames(10.0, 12), None);
        assert_eq!(frames(1.0, 400), Some([12, 36]));
    }
}
