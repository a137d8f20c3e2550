//! Varies one setting, and finds where async compute breaks even.

use super::comparison::Contrast;
use super::lab::Lab;
use crate::error::{Error, Result};
use crate::measure::statistics::Verdict;
use crate::settings::{Declaration, Settings};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sweep {
    pub key: String,
    /// Empty if the key is a strategy switch, whose values are compared with each other.
    pub points: Vec<Point>,
    /// The neighbouring values between which async starts or stops winning.
    pub break_even: Vec<[String; 2]>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Point {
    pub value: String,
    /// What the passes that async moves take alone, and the others; absent without timestamps.
    pub compute_ms: Option<f64>,
    pub graphics_ms: Option<f64>,
    /// Of async=on, against async=off.
    pub result: Contrast,
}

/// Returns the sweep, and its outcome in sentences.
pub fn run(lab: &mut Lab, key: &str, values: &[String], seconds: f64) -> Result<(Sweep, Vec<String>)> {
    let mut sweep = Sweep { key: key.into(), ..Sweep::default() };
    let at = |lab: &mut Lab, value: &String| {
        let mut settings = lab.host.settings().clone();
        settings.set(key, value).map_err(Error::Input)?;
        lab.variant(format!("{key}={value}"), settings)
    };
    if is_strategy_switch(key) {
        let variants = values.iter().map(|value| at(lab, value)).collect::<Result<_>>()?;
        lab.compare(key, variants, seconds)?;
        return Ok((sweep, lab.sentences()));
    }
    for value in values {
        let point = at(lab, value)?;
        let mut side = |name, use_async| lab.variant(name, Settings { use_async, ..point.settings.clone() });
        let mut sides = vec![side("async=off", false)?, side("async=on", true)?];
        sides[0].notes.extend(point.notes);
        let Some(mut comparison) = lab.compare(&point.name, sides, seconds / values.len() as f64)? else { break };
        // After the trial, so that the GPU is at its working clock.
        let solo = lab.host.sibling(&point.settings)?.measure_solo()?;
        let [graphics_ms, compute_ms] = solo.queue_ms.map(|ms| (!solo.pass_ms.is_empty()).then_some(ms));
        sweep.points.push(Point {
            value: value.clone(),
            compute_ms,
            graphics_ms,
            result: comparison.results.remove(0),
        });
    }
    sweep.break_even = sweep.turns().map(|pair| [0, 1].map(|side| pair[side].value.clone())).collect();
    let sentences = sweep.sentences();
    Ok((sweep, sentences))
}

fn is_strategy_switch(key: &str) -> bool {
    Declaration::find(key).is_ok_and(|found| Settings::strategy_switches().any(|switch| switch.key == found.key))
}

impl Point {
    fn wins(&self) -> bool {
        self.result.verdict == Verdict::Faster
    }
}

impl Sweep {
    fn turns(&self) -> impl Iterator<Item = &[Point]> {
        self.points.windows(2).filter(|pair| pair[0].wins() != pair[1].wins())
    }

    pub fn place(&self, point: &Point) -> String {
        let cost = point.compute_ms.map(|ms| format!(" ({ms:.3} ms of compute work)")).unwrap_or_default();
        format!("{}={}{cost}", self.key, point.value)
    }

    fn sentences(&self) -> Vec<String> {
        let (Some(first), Some(last)) = (self.points.first(), self.points.last()) else { return Vec::new() };
        let turn = |pair: &[Point]| {
            let (from, to) = (self.place(&pair[0]), self.place(&pair[1]));
            let winner = &pair[usize::from(pair[1].wins())].value;
            format!("Async breaks even between {from} and {to}: of the two, it measurably wins only at {winner}.")
        };
        let mut sentences: Vec<_> = self.turns().map(turn).collect();
        if sentences.is_empty() {
            let (from, to) = (self.place(first), self.place(last));
            let how = if first.wins() { "it wins at every value" } else { "it measurably wins at no value" };
            sentences.push(format!("Async does not break even within this range: {how} from {from} to {to}."));
        }
        sentences
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Verdict::{Faster, Faulty, NoDifference, Slower};

    fn outcome(verdicts: &[Verdict]) -> String {
        let point = |(cost, &verdict): (u32, _)| {
            let (variant, baseline, taints) = Default::default();
            let (change_percent, interval_percent, noise_percent) = Default::default();
            let result =
                Contrast { variant, baseline, verdict, change_percent, interval_percent, noise_percent, taints };
            Point { value: cost.to_string(), compute_ms: None, graphics_ms: None, result }
        };
        Sweep { key: "k".into(), points: (1..).zip(verdicts).map(point).collect(), ..Sweep::default() }
            .sentences()
            .join("\n")
    }

    #[test]
    fn break_even_lies_where_async_starts_or_stops_winning() {
        assert!(
            outcome(&[Slower, NoDifference, Faster, Faster])
                .ends_with("k=2 and k=3: of the two, it measurably wins only at 3.")
        );
        assert!(outcome(&[Faster, Slower]).ends_with("only at 1."));
        assert!(outcome(&[Faster, Faster]).contains("every value"));
        assert!(outcome(&[Slower, Faulty, NoDifference]).contains("no value"));
    }
}
