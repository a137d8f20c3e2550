//! Sums up a few readings of one time, or of one ratio.
//!
//! Where two queues race, a schedule is slower now and then, and a median would hide that. A stall of the machine is
//! larger and no fault of the schedule. So this is a mean, in which no reading counts for more than a race can cost.
//! That takes three readings.

use crate::measure::distribution::{mean, median};

/// The share by which a reading is taken to differ from the median at most.
pub const MOST_OFF: f64 = 0.03;
/// The usual noise weighs as much as so many readings, since a few say little about their own.
const READINGS_OF_USUAL_NOISE: f64 = 2.0;

/// A mean that stalls do not sway.
#[derive(Clone, Copy, Debug)]
pub struct SteadyMean {
    pub mean: f64,
    /// The standard error, as a share of the mean.
    pub error: f64,
}

impl SteadyMean {
    /// There must be a reading. One that is infinite tells of a fault, and stands for all.
    pub fn of(readings: &[f64], usual_noise: f64) -> Self {
        if readings.contains(&f64::INFINITY) {
            return Self { mean: f64::INFINITY, error: 0.0 };
        }
        let (middle, count) = (median(readings.iter().copied()).expect("there is a reading"), readings.len() as f64);
        let held = || readings.iter().map(|it| it.clamp(middle * (1.0 - MOST_OFF), middle * (1.0 + MOST_OFF)));
        let mean = mean(held()).unwrap_or(middle);
        let squares = held().map(|it| (it / mean - 1.0).powi(2)).sum::<f64>();
        let variance =
            (squares + READINGS_OF_USUAL_NOISE * usual_noise.powi(2)) / (count - 1.0 + READINGS_OF_USUAL_NOISE);
        Self { mean, error: (variance / count).sqrt() }
    }
}

/// The share by which two readings differ, unless one tells of a fault.
pub fn wobble(one: f64, other: f64) -> Option<f64> {
    Some((one / other).ln().abs()).filter(|wobble| wobble.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn races_count_in_full_and_a_stall_only_as_one_of_them() {
        let mean = |readings: &[f64]| (100.0 * SteadyMean::of(readings, 0.0).mean).round();
        assert_eq!(mean(&[10.0, 10.2, 10.0, 10.3, 10.0]), 1010.0);
        assert_eq!(mean(&[10.0, 10.0, 10.0, 25.0, 10.0]), 1006.0);
        assert_eq!(mean(&[10.0, 10.0, f64::INFINITY]), f64::INFINITY);
    }

    #[test]
    fn the_error_is_the_usual_noise_at_first_and_then_that_of_the_readings() {
        assert_eq!(SteadyMean::of(&[10.0], 0.004).error, 0.004);
        let [calm, restless] = [0.0, 0.2].map(|off| SteadyMean::of(&[10.0 - off, 10.0 + off].repeat(8), 0.004).error);
        assert!(calm < 0.0004 && (0.004..0.006).contains(&restless), "{calm}, {restless}");
    }
}
