//! Round values to mark along an axis.

/// The multiples of a round step from `low` to `high`, each with its label. The step is 1, 2 or 5 times a power of ten,
/// and no less than `least_step`. An axis without a length has none.
pub fn ticks(low: f64, high: f64, least_step: f64) -> impl Iterator<Item = (f64, String)> {
    let power = 10f64.powf(least_step.log10().floor());
    let steps = [1.0, 2.0, 5.0].map(|digit| digit * power);
    let step = steps.into_iter().find(|step| *step >= least_step).unwrap_or(10.0 * power);
    let decimals = (-step.log10().floor()).clamp(0.0, 9.0) as usize;
    let (first, last) = ((low / step).ceil(), (high / step).floor());
    let count = Some(last - first + 1.0).filter(|count| count.is_finite()).unwrap_or(0.0) as usize;
    (0..count).map(move |index| (first + index as f64) * step).map(move |value| (value, format!("{value:.decimals$}")))
}

#[cfg(test)]
mod tests {
    fn labels(low: f64, high: f64, least_step: f64) -> Vec<String> {
        super::ticks(low, high, least_step).map(|(_, label)| label).collect()
    }

    #[test]
    fn ticks_are_round_and_lie_on_the_axis() {
        assert_eq!(labels(-0.3, 0.45, 0.11), ["-0.2", "0.0", "0.2", "0.4"]);
        assert_eq!(labels(-3.0, 250.0, 60.0), ["0", "100", "200"]);
        assert!(labels(0.0, 0.0, 0.0).is_empty() && labels(0.0, f64::INFINITY, f64::INFINITY).is_empty());
    }
}
