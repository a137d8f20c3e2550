//! What the measurements of `advise` leave open, and so what it may claim at the end.

use crate::experiment::comparison::Contrast;
use crate::measure::statistics::{MARGIN_PERCENT, Verdict};
use crate::spelling::counted;

/// The reasons, gathered over all trials, why a better candidate may have been passed over.
#[derive(Default)]
pub struct Doubts {
    /// A trial's baseline was faulty, so none of its candidates got a verdict.
    pub faulty_baseline: bool,
    /// How many results were too noisy to rule out a gain.
    open: u64,
    noise_percent: f64,
}

impl Doubts {
    /// Takes in a result of a candidate that could be advised.
    pub fn add(&mut self, result: &Contrast) {
        let best_case = result.interval_percent.map_or(f64::MIN, |[low, _]| low - result.noise_percent);
        if result.verdict == Verdict::Inconclusive && best_case < -MARGIN_PERCENT {
            self.open += 1;
            self.noise_percent = self.noise_percent.max(result.noise_percent);
        }
    }

    /// Why nothing can be called the best, as a verdict and in words, if anything is in doubt.
    pub fn reason(&self) -> Option<(Verdict, String)> {
        if self.faulty_baseline {
            return Some((Verdict::Faulty, "a fault kept candidates from getting a verdict".into()));
        }
        let (results, noise) = (counted(self.open, "inconclusive result"), self.noise_percent);
        let words =
            format!("{results} could hide a gain (noise up to {noise:.2}%); allow more seconds, on an idle machine");
        (self.open > 0).then_some((Verdict::Inconclusive, words))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Verdict::{Faulty, Inconclusive, NoDifference, Slower};

    fn doubt(results: &[(Verdict, [f64; 2], f64)]) -> Option<Verdict> {
        let mut doubts = Doubts::default();
        results.iter().for_each(|&(verdict, interval, noise)| doubts.add(&Contrast::example(verdict, interval, noise)));
        doubts.reason().map(|(verdict, _)| verdict)
    }

    #[test]
    fn only_a_result_that_could_hide_a_gain_casts_doubt() {
        let settled = [(NoDifference, [-0.9, 0.9], 0.9), (Slower, [5.0, 6.0], 1.0), (Inconclusive, [0.1, 3.0], 0.2)];
        assert_eq!(doubt(&settled), None);
        assert_eq!(doubt(&[(Faulty, [-9.0, -8.0], 0.1)]), None);
        assert_eq!(doubt(&[settled[0], (Inconclusive, [-3.0, 0.1], 0.2)]), Some(Inconclusive));
        assert_eq!(doubt(&[(Inconclusive, [2.0, 9.0], 41.0)]), Some(Inconclusive));
    }
}
