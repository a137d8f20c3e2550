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
        let mean = sorted.iter().sum::<f64>() / samples as f64;
        Some(Self { median: quantile(&sorted, 0.5), mean, p95: quantile(&sorted, 0.95), max, samples })
    }
}

pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    Distribution::of(values).map(|distribution| distribution.median)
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
    fn an_even_count_has_its_median_between_two_values() {
        let distribution = Distribution::of([4.0, 1.0, 2.0, 9.0]).unwrap();
        assert_eq!((distribution.median, distribution.mean, distribution.max), (3.0, 4.0, 9.0));
        assert_eq!(Distribution::of([]), None);
    }
}
