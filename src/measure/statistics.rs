//! Judges paired samples of frame time: how large a change is, how sure that is, and whether it clears the noise.

use super::distribution::quantile;
use serde::{Deserialize, Serialize};

/// With fewer pairs, even a clean sweep has more than a 5% chance of being luck.
pub const FEWEST_PAIRS: usize = 6;
/// "No difference" rules out a change of more than this, either way.
pub const MARGIN_PERCENT: f64 = 1.0;

/// Below this many rounds, one stall can hide a real difference. No trial stops early before them.
pub const AMPLE_PAIRS: usize = 10;
/// No trial stops early while its control shows more noise than this.
pub const NOISE_GOAL_PERCENT: f64 = 0.5;
/// The half-widths, in standard deviations, of the 95% interval that is reported and of the 99.5% one that may end a
/// trial. Each look at the samples is a chance to be misled, so a look has to be stricter than the verdict.
const REPORTED_DEVIATIONS: f64 = 1.96;
const STOPPING_DEVIATIONS: f64 = 2.81;

/// A change in percent, with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PairedChange {
    pub percent: f64,
    pub interval: [f64; 2],
    pairs: usize,
}

/// What can be said of one variant's frame time against another's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    Faster,
    Slower,
    /// Any difference is within [`MARGIN_PERCENT`].
    NoDifference,
    /// The samples neither show a difference nor rule one out.
    Inconclusive,
    /// One side is incorrect, so neither time can win.
    Faulty,
    /// The sides differ in their use of an emulated queue, whose times say nothing of a real one.
    Emulated,
}

impl PairedChange {
    /// The Hodges-Lehmann estimate of the pairs' log-ratios, with Wilcoxon's signed-rank interval.
    ///
    /// Pairing cancels drift, and ranks tame outliers. The interval assumes only that the ratios scatter evenly about
    /// their centre, which a random order within each pair provides.
    pub fn between(before: &[f64], after: &[f64]) -> Option<Self> {
        Self::within(REPORTED_DEVIATIONS, before, after)
    }

    fn within(deviations: f64, before: &[f64], after: &[f64]) -> Option<Self> {
        let ratios: Vec<_> = before.iter().zip(after).map(|(before, after)| (after / before).ln()).collect();
        let pairs = ratios.len();
        let mut midpoints: Vec<_> = (0..pairs)
            .flat_map(|one| (one..pairs).map(move |other| (one, other)))
            .map(|(one, other)| ratios[one].midpoint(ratios[other]))
            .collect();
        midpoints.sort_by(f64::total_cmp);
        let (last, left_out) = (midpoints.len().checked_sub(1)?, critical_rank_sum(pairs, deviations));
        let percent = |log_ratio: f64| 100.0 * log_ratio.exp_m1();
        let interval = [midpoints[left_out], midpoints[last - left_out]].map(percent);
        Some(Self { percent: percent(quantile(&midpoints, 0.5)), interval, pairs })
    }

    /// For a control, which ought to show no change: the furthest that its interval strays from zero.
    pub fn noise(self) -> f64 {
        self.interval[0].abs().max(self.interval[1].abs())
    }

    /// A change counts only if its whole interval clears `noise`. It is ruled out only if both are within the margin.
    pub fn verdict(self, noise: f64) -> Verdict {
        match self.interval {
            _ if self.pairs < FEWEST_PAIRS => Verdict::Inconclusive,
            [_, high] if high < -noise => Verdict::Faster,
            [low, _] if low > noise => Verdict::Slower,
            interval if is_within_margin(interval, noise) => Verdict::NoDifference,
            _ => Verdict::Inconclusive,
        }
    }
}

/// What a look at the samples so far allows a trial to do.
#[derive(Debug, Default, PartialEq)]
pub struct Look {
    /// Every verdict is sure, and the noise is low enough.
    pub is_sure: bool,
    /// The variants that are surely slower than the first, and need no more samples.
    pub losers: Vec<usize>,
}

impl Look {
    /// The stopping rule. It looks after 10, 14, 19, 26 rounds and so on, at the verdicts on these `pairs` of `variants`.
    pub fn at(variants: &[&[f64]], control: &[f64], pairs: &[[usize; 2]]) -> Self {
        let mut looks = std::iter::successors(Some(AMPLE_PAIRS), |rounds| Some(rounds * 7 / 5));
        if looks.find(|&rounds| rounds >= control.len()) != Some(control.len()) {
            return Self::default();
        }
        let noise = noise_of(variants[0], control);
        let verdict = |&[before, after]: &[usize; 2]| {
            PairedChange::within(STOPPING_DEVIATIONS, variants[before], variants[after])
                .map_or(Verdict::Inconclusive, |change| change.verdict(noise))
        };
        Self {
            is_sure: noise <= NOISE_GOAL_PERCENT && pairs.iter().all(|pair| verdict(pair) != Verdict::Inconclusive),
            losers: (1..variants.len()).filter(|&variant| verdict(&[0, variant]) == Verdict::Slower).collect(),
        }
    }
}

/// That of a control against its baseline, which is infinite until there are samples.
pub fn noise_of(baseline: &[f64], control: &[f64]) -> f64 {
    PairedChange::between(baseline, control).map_or(f64::INFINITY, PairedChange::noise)
}

/// Whether an interval and the noise beside it rule out a difference that matters.
pub fn is_within_margin([low, high]: [f64; 2], noise: f64) -> bool {
    [-low, high, noise].iter().all(|reach| *reach <= MARGIN_PERCENT)
}

/// By the normal approximation, rounded towards the wider interval.
fn critical_rank_sum(pairs: usize, deviations: f64) -> usize {
    let count = pairs as f64;
    let (mean, variance) = (count * (count + 1.0) / 4.0, count * (count + 1.0) * (2.0 * count + 1.0) / 24.0);
    (mean - deviations * variance.sqrt() - 0.5).max(0.0) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRIALS: usize = 400;

    /// Rounds of a baseline, its control and a variant, on a GPU that slows by 0.1% a block, wobbles, scatters by this
    /// share and stalls in one block of 25. They go on until the samples are `enough`.
    fn rounds_until(
        random: &mut fastrand::Rng,
        scatter: f64,
        planted_percent: f64,
        enough: impl Fn(&[Vec<f64>; 3]) -> bool,
    ) -> [Vec<f64>; 3] {
        let (mut arms, mut clock) = ([const { Vec::new() }; 3], 0.0f64);
        while !enough(&arms) {
            let mut order = [0, 1, 2];
            random.shuffle(&mut order);
            for arm in order {
                clock += 1.0;
                let drift = 1.0 + 0.001 * clock + 0.01 * (clock / 9.0).sin();
                let scatter = 1.0 + scatter * ((0..12).map(|_| random.f64()).sum::<f64>() - 6.0);
                let stall = if random.usize(..25) == 0 { 1.0 + random.f64() } else { 1.0 };
                let planted = if arm == 2 { 1.0 + planted_percent / 100.0 } else { 1.0 };
                arms[arm].push(drift * scatter * stall * planted);
            }
        }
        arms
    }

    /// The variant's change, and the noise.
    fn judged([baseline, control, variant]: &[Vec<f64>; 3]) -> (PairedChange, f64) {
        (PairedChange::between(baseline, variant).unwrap(), PairedChange::between(baseline, control).unwrap().noise())
    }

    fn trial(random: &mut fastrand::Rng, rounds: usize, planted_percent: f64) -> (PairedChange, f64) {
        judged(&rounds_until(random, 0.004, planted_percent, |arms| arms[0].len() == rounds))
    }

    /// The verdict of each of many trials that stop by the rule, or else after 70 rounds, with its number of rounds.
    fn stopped_trials(scatter: f64, planted_percent: f64) -> Vec<(Verdict, usize)> {
        let mut random = fastrand::Rng::with_seed(scatter.to_bits() ^ planted_percent.to_bits());
        let stops = |[baseline, control, variant]: &[Vec<f64>; 3]| {
            let look = Look::at(&[baseline, variant], control, &[[0, 1]]);
            look.is_sure || !look.losers.is_empty() || control.len() == 70
        };
        let trial = |_| {
            let arms = rounds_until(&mut random, scatter, planted_percent, stops);
            let (change, noise) = judged(&arms);
            (change.verdict(noise), arms[0].len())
        };
        (0..TRIALS / 2).map(trial).collect()
    }

    #[test]
    fn stopping_early_gives_at_most_five_false_verdicts_in_a_hundred() {
        use Verdict::{Faster, NoDifference, Slower};
        // Equal variants, and those just beyond the margin, are the ones that are easiest to get wrong.
        for (planted, wrong) in
            [(0.0, [Faster, Slower]), (1.01, [Faster, NoDifference]), (-1.01, [Slower, NoDifference])]
        {
            for scatter in [0.001, 0.005, 0.015] {
                let trials = stopped_trials(scatter, planted);
                let false_verdicts = trials.iter().filter(|(verdict, _)| wrong.contains(verdict)).count();
                assert!(100 * false_verdicts <= 5 * trials.len(), "{false_verdicts} at {planted}%, scatter {scatter}");
            }
        }
    }

    #[test]
    fn a_clear_case_on_a_steady_gpu_stops_early_and_a_noisy_one_does_not() {
        let typical_rounds = |scatter, planted| {
            super::super::distribution::median(stopped_trials(scatter, planted).iter().map(|it| it.1 as f64)).unwrap()
        };
        assert!(typical_rounds(0.001, -10.0) <= 14.0 && typical_rounds(0.001, 0.0) <= 19.0);
        assert_eq!(typical_rounds(0.03, 0.0), 70.0);
    }

    fn share(rounds: usize, planted: f64, holds: impl Fn(PairedChange, f64) -> bool) -> f64 {
        let mut random = fastrand::Rng::with_seed(rounds as u64);
        let trials = std::iter::repeat_with(|| trial(&mut random, rounds, planted)).take(TRIALS);
        trials.filter(|&(change, noise)| holds(change, noise)).count() as f64 / TRIALS as f64
    }

    #[test]
    fn equal_variants_are_seldom_called_different() {
        for rounds in [6, 10, 30] {
            let claimed =
                share(rounds, 0.0, |change, noise| matches!(change.verdict(noise), Verdict::Faster | Verdict::Slower));
            assert!(claimed <= 0.02, "{claimed} of trials with {rounds} rounds");
        }
    }

    #[test]
    fn no_difference_needs_an_interval_and_a_control_within_the_margin() {
        let verdict = |interval, noise| PairedChange { percent: 0.0, interval, pairs: 20 }.verdict(noise);
        assert_eq!(verdict([-0.9, 0.4], 0.8), Verdict::NoDifference);
        for (interval, noise) in [([-49.0, 50.0], 0.1), ([-0.1, 1.1], 0.1), ([-1.1, 0.1], 0.1), ([3.0, 4.0], 5.0)] {
            assert_eq!(verdict(interval, noise), Verdict::Inconclusive, "{interval:?}");
        }
        assert_eq!(verdict([-0.1, 0.1], 41.0), Verdict::Inconclusive);
    }

    #[test]
    fn a_difference_beyond_the_margin_is_seldom_denied_and_equals_are_known_in_time() {
        let denied = |rounds, planted| share(rounds, planted, |it, noise| it.verdict(noise) == Verdict::NoDifference);
        assert!([6, 10, 40].into_iter().all(|rounds| denied(rounds, 1.2) <= 0.01));
        assert!(denied(40, 0.0) >= 0.95);
    }

    #[test]
    fn two_percent_is_found_through_drift_and_stalls() {
        for (planted, verdict) in [(2.0, Verdict::Slower), (-2.0, Verdict::Faster)] {
            let found = share(40, planted, |change, noise| change.verdict(noise) == verdict);
            assert!(found >= 0.95, "{planted}% was found in {found} of trials");
        }
    }

    #[test]
    fn the_interval_covers_the_truth_as_often_as_it_claims() {
        for rounds in [6, 12, 40] {
            let covered = share(rounds, 5.0, |change, _| (change.interval[0]..=change.interval[1]).contains(&5.0));
            assert!((0.925..0.99).contains(&covered), "{covered} of trials with {rounds} rounds");
        }
    }

    #[test]
    fn the_critical_value_leaves_at_most_its_share_of_the_exact_distribution() {
        let mut chances = vec![1.0];
        for pairs in 1..=100 {
            let chance = |sum: Option<usize>| sum.and_then(|sum| chances.get(sum)).unwrap_or(&0.0) / 2.0;
            chances =
                (0..chances.len() + pairs).map(|sum| chance(Some(sum)) + chance(sum.checked_sub(pairs))).collect();
            let tail: f64 = chances[..=critical_rank_sum(pairs, REPORTED_DEVIATIONS)].iter().sum();
            assert_eq!(tail <= 0.025, pairs >= FEWEST_PAIRS, "{tail} with {pairs} pairs");
        }
    }

    #[test]
    fn too_few_pairs_give_no_verdict() {
        let halved =
            |pairs| PairedChange::between(&vec![2.0; pairs], &vec![1.0; pairs]).map(|change| change.verdict(0.0));
        assert_eq!([0, 5, 6].map(halved), [None, Some(Verdict::Inconclusive), Some(Verdict::Faster)]);
    }
}
