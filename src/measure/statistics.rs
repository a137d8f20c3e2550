//! Judges paired samples of frame time: how large a change is, how sure that is, and whether it clears the noise.

use super::distribution::quantile;
use serde::{Deserialize, Serialize};

/// With fewer pairs, even a clean sweep has more than a 5% chance of being luck.
pub const FEWEST_PAIRS: usize = 6;
/// "No difference" rules out a change of more than this, either way.
pub const MARGIN_PERCENT: f64 = 1.0;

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
}

impl PairedChange {
    /// The Hodges-Lehmann estimate of the pairs' log-ratios, with Wilcoxon's signed-rank interval.
    ///
    /// Pairing cancels drift, and ranks tame outliers. The interval assumes only that the ratios scatter evenly about
    /// their centre, which a random order within each pair provides.
    pub fn between(before: &[f64], after: &[f64]) -> Option<Self> {
        let ratios: Vec<_> = before.iter().zip(after).map(|(before, after)| (after / before).ln()).collect();
        let pairs = ratios.len();
        let mut midpoints: Vec<_> = (0..pairs)
            .flat_map(|one| (one..pairs).map(move |other| (one, other)))
            .map(|(one, other)| ratios[one].midpoint(ratios[other]))
            .collect();
        midpoints.sort_by(f64::total_cmp);
        let (last, left_out) = (midpoints.len().checked_sub(1)?, critical_rank_sum(pairs));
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

/// Whether an interval and the noise beside it rule out a difference that matters.
pub fn is_within_margin([low, high]: [f64; 2], noise: f64) -> bool {
    [-low, high, noise].iter().all(|reach| *reach <= MARGIN_PERCENT)
}

/// By the normal approximation, rounded towards the wider interval.
fn critical_rank_sum(pairs: usize) -> usize {
    let count = pairs as f64;
    let (mean, variance) = (count * (count + 1.0) / 4.0, count * (count + 1.0) * (2.0 * count + 1.0) / 24.0);
    (mean - 1.96 * variance.sqrt() - 0.5).max(0.0) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRIALS: usize = 400;

    /// Rounds of a baseline, its control and a variant, on a GPU that slows by 0.1% a block, wobbles, scatters by 0.4%
    /// and stalls in one block of 25. Returns the variant's change and the noise.
    fn trial(random: &mut fastrand::Rng, rounds: usize, planted_percent: f64) -> (PairedChange, f64) {
        let (mut arms, mut clock) = ([const { Vec::new() }; 3], 0.0f64);
        for _ in 0..rounds {
            let mut order = [0, 1, 2];
            random.shuffle(&mut order);
            for arm in order {
                clock += 1.0;
                let drift = 1.0 + 0.001 * clock + 0.01 * (clock / 9.0).sin();
                let scatter = 1.0 + 0.004 * ((0..12).map(|_| random.f64()).sum::<f64>() - 6.0);
                let stall = if random.usize(..25) == 0 { 1.0 + random.f64() } else { 1.0 };
                let planted = if arm == 2 { 1.0 + planted_percent / 100.0 } else { 1.0 };
                arms[arm].push(drift * scatter * stall * planted);
            }
        }
        (PairedChange::between(&arms[0], &arms[2]).unwrap(), PairedChange::between(&arms[0], &arms[1]).unwrap().noise())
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
            let tail: f64 = chances[..=critical_rank_sum(pairs)].iter().sum();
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
