//! Decides when a trial ends: once its verdicts are sure, or else once it has had its seconds and its rounds.

use crate::gpu::info::DeviceKind;
use crate::measure::statistics::{
    AMPLE_PAIRS, FEWEST_PAIRS, Look, MARGIN_PERCENT, NOISE_GOAL_PERCENT, PairedChange, Verdict, noise_of,
};

const MOST_ROUNDS: usize = 1000;
/// A patient trial that is not sure when its seconds are over goes on to this multiple of them.
const PATIENCE: f64 = 3.0;
/// A final comes on top of a search, so it has less.
const PATIENCE_OF_A_FINAL: f64 = 2.5;
/// With fewer rounds, a single stall reaches into an interval.
const ROUNDS_PAST_A_STALL: usize = 12;

/// What a trial may spend, and what it has spent.
pub struct Stopping {
    /// What the blocks are sized for.
    pub seconds: f64,
    pub spent_seconds: f64,
    /// How many timed ones are complete.
    pub rounds: usize,
    /// Unless it is sure before, the trial ends once it has spent these seconds and has these rounds.
    most_seconds: f64,
    least_rounds: usize,
    /// The variants whose verdicts against each other have to be sure.
    pairs: Vec<[usize; 2]>,
    /// It goes on while its control is noisy or a verdict is blurred, until a stall can no longer be the cause.
    outlasts_a_stall: bool,
    /// It is between the winners of a search, and drops none.
    is_final: bool,
    /// It is a final with long blocks, which make up for fewer rounds if the control is steady.
    is_thorough: bool,
    is_steady: bool,
    is_sure: bool,
}

impl Stopping {
    /// For so many variants, each against the first.
    pub fn new(seconds: f64, variants: usize) -> Self {
        Self {
            seconds,
            spent_seconds: 0.0,
            rounds: 0,
            most_seconds: seconds,
            least_rounds: FEWEST_PAIRS,
            pairs: (1..variants).map(|variant| [0, variant]).collect(),
            outlasts_a_stall: false,
            is_final: false,
            is_thorough: false,
            is_steady: false,
            is_sure: false,
        }
    }

    pub fn be_patient(&mut self, device: DeviceKind) {
        self.least_rounds = AMPLE_PAIRS;
        // No time makes a software device steady.
        if device != DeviceKind::Software {
            (self.most_seconds, self.outlasts_a_stall) = (PATIENCE * self.seconds, true);
        }
    }

    pub fn be_a_final(&mut self, variants: usize) {
        self.pairs = (1..variants).flat_map(|after| (0..after).map(move |before| [before, after])).collect();
        (self.most_seconds, self.is_final) = (self.most_seconds.min(PATIENCE_OF_A_FINAL * self.seconds), true);
    }

    /// The longest round of which a final can afford enough. Other trials have no use for long ones.
    pub fn longest_thorough_round_ms(&self) -> Option<f64> {
        self.is_final.then(|| 1000.0 * self.most_seconds / FEWEST_PAIRS as f64)
    }

    pub fn be_thorough(&mut self) {
        (self.least_rounds, self.is_thorough) = (FEWEST_PAIRS, true);
    }

    /// From 0 to 1, if it does not become sure before its time is over. `of_the_round` is done of the present one.
    pub fn progress(&self, of_the_round: f64) -> f64 {
        let rounds = (self.rounds as f64 + of_the_round) / self.least_rounds as f64;
        (self.spent_seconds / self.most_seconds).min(rounds).min(1.0)
    }

    pub fn is_over(&self) -> bool {
        let has_had_all = self.spent_seconds >= self.most_seconds && self.rounds >= self.least_rounds;
        self.is_sure || has_had_all || self.rounds == MOST_ROUNDS
    }

    /// Takes all samples so far, after a timed round. Returns the variants that need no more.
    pub fn end_round(&mut self, variants: &[&[f64]], control: &[f64]) -> Vec<usize> {
        let Look { is_sure, losers } = Look::at(variants, control, &self.pairs);
        (self.rounds, self.is_sure) = (self.rounds + 1, is_sure);
        // An interval's work grows with the square of the rounds, and later only a final depends on these.
        if self.is_final || self.rounds <= ROUNDS_PAST_A_STALL {
            self.allow_for_noise(variants, noise_of(variants[0], control));
        }
        if self.is_final { Vec::new() } else { losers }
    }

    fn allow_for_noise(&mut self, variants: &[&[f64]], noise: f64) {
        self.is_steady = noise <= NOISE_GOAL_PERCENT;
        // Which of two close winners is ahead is not worth waiting for. Too much noise is.
        if self.is_final && self.is_steady && self.has_ample_data() {
            self.most_seconds = self.seconds;
        }
        let is_blurred = |&[before, after]: &[usize; 2]| {
            PairedChange::between(variants[before], variants[after]).is_some_and(|change| {
                change.verdict(noise) == Verdict::Inconclusive
                    && change.interval[1] - change.interval[0] > MARGIN_PERCENT
            })
        };
        let may_have_stalled = || !self.is_steady || self.pairs.iter().any(is_blurred);
        if self.outlasts_a_stall && self.rounds < ROUNDS_PAST_A_STALL && may_have_stalled() {
            self.least_rounds = self.least_rounds.max(self.rounds + 1);
        }
    }

    fn has_ample_data(&self) -> bool {
        self.rounds >= if self.is_thorough && self.is_steady { FEWEST_PAIRS } else { AMPLE_PAIRS }
    }

    /// What the rounds so far are too few for.
    pub fn caveat(&self) -> Option<String> {
        match self.rounds {
            rounds @ ..FEWEST_PAIRS => {
                Some(format!("stopped after {rounds} of the {FEWEST_PAIRS} rounds that a verdict needs"))
            }
            _ if self.has_ample_data() => None,
            _ => Some(format!("thin data: under {AMPLE_PAIRS} rounds can miss a real difference; allow more seconds")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The last trial of `advise` under default options.
    fn patient_final(device: DeviceKind) -> Stopping {
        let mut stopping = Stopping::new(4.0, 2);
        stopping.be_patient(device);
        stopping.be_a_final(2);
        stopping.be_thorough();
        stopping
    }

    /// The rounds, whether the noise met its goal and the gain was shown, and whether there is a caveat. `stalls` is
    /// asked for each round and arm.
    fn ending(
        mut stopping: Stopping,
        seconds_a_round: f64,
        stalls: impl Fn([usize; 2]) -> bool,
    ) -> (usize, bool, bool) {
        let (mut times, mut random) = ([const { Vec::new() }; 3], fastrand::Rng::with_seed(1));
        while !stopping.is_over() {
            for (arm, ms) in [4.0, 3.8, 4.0].into_iter().enumerate() {
                times[arm].push(ms + 0.004 * random.f64() + 0.4 * f64::from(stalls([stopping.rounds, arm])));
            }
            stopping.spent_seconds += seconds_a_round;
            stopping.end_round(&[&times[0], &times[1]], &times[2]);
        }
        let [change, control] = [1, 2].map(|arm| PairedChange::between(&times[0], &times[arm]).unwrap());
        let is_shown = change.verdict(control.noise()) == Verdict::Faster;
        (stopping.rounds, stopping.is_steady && is_shown, stopping.caveat().is_some())
    }

    #[test]
    fn a_steady_final_ends_after_its_fewest_rounds() {
        assert_eq!(ending(patient_final(DeviceKind::Discrete), 1.2, |_| false), (FEWEST_PAIRS, true, false));
    }

    #[test]
    fn one_stall_anywhere_leaves_a_verdict_with_neither_noise_nor_thin_data_however_long_the_rounds_are() {
        for (seconds_a_round, stalled) in
            [0.5, 1.2, 9.0].into_iter().flat_map(|it| (0..36).map(move |at| (it, [at / 3, at % 3])))
        {
            let mut comparison = Stopping::new(4.0, 2);
            comparison.be_patient(DeviceKind::Discrete);
            for stopping in [comparison, patient_final(DeviceKind::Discrete)] {
                let (rounds, is_clear, has_caveat) = ending(stopping, seconds_a_round, |block| block == stalled);
                assert!(rounds <= 14 && is_clear && !has_caveat, "{seconds_a_round} s, {stalled:?}: {rounds}");
            }
        }
    }

    #[test]
    fn lasting_noise_ends_a_trial_all_the_same_and_chosen_seconds_are_kept() {
        let noisy = |stopping| ending(stopping, 1.2, |[round, arm]| round % 2 == 0 && arm == 2);
        assert_eq!(noisy(patient_final(DeviceKind::Discrete)), (ROUNDS_PAST_A_STALL, false, false));
        assert_eq!(noisy(patient_final(DeviceKind::Software)), (FEWEST_PAIRS, false, true));
        assert_eq!(noisy(Stopping::new(9.0, 2)), (8, false, true));
    }
}
