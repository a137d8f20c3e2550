//! Sums up a list of times.

use serde::{Deserialize, Serialize};

/// The typical and the worst of a list of times.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Distribution {
    pub median: f64,
    pub mean: f64,
    pub p95: f64,
    pub max: f64,
    pub samples: usize,
}

impl Distribution {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut sorted: Vec<_> = values.into_iter().collect();
        sorted.sort_by(f64::total_cmp);
        let (max, samples) = (*sorted.last()?, sorted.len());
        let mean = mean(sorted.iter().copied())?;
        Some(Self { median: quantile(&sorted, 0.5), mean, p95: quantile(&sorted, 0.95), max, samples })
    }
}

/// Sums up a stream of any length in bounded memory. The count, the mean and the maximum are exact, and the quantiles
/// are those of a uniform random sample.
pub struct Reservoir {
    sample: Vec<f64>,
    random: fastrand::Rng,
    count: usize,
    sum: f64,
    max: f64,
}

impl Reservoir {
    const CAPACITY: usize = 8192;

    pub fn new() -> Self {
        Self { sample: Vec::new(), random: fastrand::Rng::with_seed(0), count: 0, sum: 0.0, max: f64::MIN }
    }

    pub fn add(&mut self, value: f64) {
        (self.count, self.sum, self.max) = (self.count + 1, self.sum + value, self.max.max(value));
        if self.sample.len() < Self::CAPACITY {
            self.sample.push(value);
        } else if let Some(replaced) = self.sample.get_mut(self.random.usize(..self.count)) {
            *replaced = value;
        }
    }

    pub fn distribution(self) -> Option<Distribution> {
        let Self { sample, count, sum, max, .. } = self;
        Some(Distribution { mean: sum / count as f64, max, samples: count, ..Distribution::of(sample)? })
    }
}

pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    Distribution::of(values).map(|distribution| distribution.median)
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.into_iter().fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    (count > 0.0).then_some(sum / count)
}

/// Interpolates in a sorted list that is not empty.
pub fn quantile(sorted: &[f64], fraction: f64) -> f64 {
    let place = fraction * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    below + (above - below) * place.fract()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reservoir_stays_small_and_speaks_for_the_whole_stream() {
        let mut reservoir = Reservoir::new();
        (0..=200_000).for_each(|value| reservoir.add(f64::from(value)));
        assert_eq!(reservoir.sample.len(), Reservoir::CAPACITY);
        let Distribution { median, mean, p95, max, samples } = reservoir.distribution().unwrap();
        assert_eq!((mean, max, samples), (1e5, 2e5, 200_001));
        assert!((median - 1e5).abs() < 4e3 && (p95 - 1.9e5).abs() < 2e3, "{median} and {p95}");
    }

    #[test]
    fn an_even_count_has_its_median_between_two_values() {
        let distribution = Distribution::of([4.0, 1.0, 2.0, 9.0]).unwrap();
        assert_eq!((distribution.median, distribution.mean, distribution.max), (3.0, 4.0, 9.0));
        assert_eq!(Distribution::of([]), None);
    }
}
