//! Finds the period with which frames repeat, in a program that ends one at each wait of the host.

use super::uses::PassUses;
use std::collections::VecDeque;
use std::rc::Rc;

/// Enough to see each of three copies of a resource written twice.
pub const STEADY_FRAMES: usize = 7;
pub const LEAST_REPEATS: usize = 3;
const LONGEST_PERIOD: usize = 32;

/// A frame's signature, and what each of its passes touches.
type SignedFrame = (u64, Rc<[PassUses]>);

/// Follows the frames' signatures.
#[derive(Default)]
pub struct PeriodFinder {
    recent: VecDeque<SignedFrame>,
    /// For each period from 1 on: how many frames in a row have repeated with it, and their weight.
    runs: [(usize, f64); LONGEST_PERIOD],
    /// The weight and the period of the weightiest run, and its last whole periods.
    best: (f64, usize, Vec<SignedFrame>),
}

/// Several frames that come back in turn, and are one frame to the program.
pub struct FrameCycle {
    pub signatures: Vec<u64>,
    /// What each pass touches, in some whole periods that follow each other.
    pub steady_uses: Vec<Rc<[PassUses]>>,
}

impl PeriodFinder {
    pub fn add(&mut self, signature: u64, uses: Rc<[PassUses]>, weight: f64) {
        self.recent.push_back((signature, uses));
        self.recent.drain(..self.recent.len().saturating_sub(STEADY_FRAMES * LONGEST_PERIOD));
        for (run, period) in self.runs.iter_mut().zip(1..) {
            let repeats = self.recent.iter().nth_back(period).is_some_and(|earlier| earlier.0 == signature);
            *run = if repeats { (run.0 + 1, run.1 + weight) } else { (0, 0.0) };
        }
        // A multiple of a period begins to repeat later, and so weighs less.
        let runs = self.runs.iter().zip(1usize..).filter(|(run, period)| run.0 / period + 1 >= LEAST_REPEATS);
        if let Some((&(frames, weight), period)) = runs.min_by(|one, other| other.0.1.total_cmp(&one.0.1))
            && frames % period == 0
            && weight > self.best.0
        {
            let kept = (frames + period).min(STEADY_FRAMES * period);
            self.best = (weight, period, self.recent.range(self.recent.len() - kept..).cloned().collect());
        }
    }

    /// Absent if single frames repeat best, or nothing does.
    pub fn cycle(self) -> Option<FrameCycle> {
        let (_, period @ 2.., frames) = self.best else { return None };
        let joined = |frames: &[SignedFrame]| frames.iter().flat_map(|it| it.1.iter().cloned()).collect();
        Some(FrameCycle {
            signatures: frames[..period].iter().map(|frame| frame.0).collect(),
            steady_uses: frames.chunks(period).map(joined).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cycle_of(frames: &str) -> Option<(String, usize)> {
        let mut finder = PeriodFinder::default();
        frames.bytes().for_each(|signature| finder.add(signature.into(), [PassUses::default()].into(), 1.0));
        let FrameCycle { signatures, steady_uses } = finder.cycle()?;
        assert!(steady_uses.iter().all(|uses| uses.len() == signatures.len()));
        Some((signatures.iter().map(|&signature| signature as u8 as char).collect(), steady_uses.len()))
    }

    #[test]
    fn the_shortest_period_is_found_between_loading_and_ending() {
        assert_eq!(cycle_of(&format!("xxxxy{}az", "ab".repeat(200))), Some(("ab".into(), STEADY_FRAMES)));
        assert_eq!(cycle_of(&"aaaab".repeat(5)), Some(("aaaab".into(), 5)));
        assert_eq!(cycle_of(&format!("ababab{}", "a".repeat(100))), None);
        assert_eq!(cycle_of("abcabdacb"), None);
    }
}
