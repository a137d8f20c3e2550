//! What a sweep measured at each value, and what may be concluded from that.

use super::comparison::Contrast;
use crate::measure::statistics::Verdict;
use serde::{Deserialize, Serialize};

/// Async compute against one queue, over the values of one setting.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sweep {
    pub key: String,
    /// Empty if the key is a strategy switch, whose values are compared with each other.
    pub points: Vec<SweepPoint>,
    /// The values between which async starts or stops winning. Any that lie between them had no clear verdict.
    pub break_even: Vec<[String; 2]>,
}

/// What was measured at one value.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SweepPoint {
    pub value: String,
    /// What the passes that async moves take alone, and the others; absent without timestamps.
    pub compute_ms: Option<f64>,
    pub graphics_ms: Option<f64>,
    /// The verdict on async=on, against async=off.
    pub result: Contrast,
}

impl SweepPoint {
    /// Whether async wins here, if that is known.
    fn wins(&self) -> Option<bool> {
        match self.result.verdict {
            Verdict::Faster => Some(true),
            Verdict::Slower | Verdict::NoDifference => Some(false),
            Verdict::Inconclusive | Verdict::Faulty | Verdict::Emulated => None,
        }
    }
}

impl Sweep {
    pub fn new(key: &str, points: Vec<SweepPoint>) -> Self {
        let break_even = turns(&points).map(|pair| pair.map(|point| point.value.clone())).collect();
        Self { key: key.into(), points, break_even }
    }

    pub fn place(&self, point: &SweepPoint) -> String {
        let cost = point.compute_ms.map(|ms| format!(" ({ms:.3} ms of compute work)")).unwrap_or_default();
        format!("{}={}{cost}", self.key, point.value)
    }

    pub fn sentences(&self) -> Vec<String> {
        let (Some(first), Some(last)) = (self.points.first(), self.points.last()) else { return Vec::new() };
        let turn = |pair: [&SweepPoint; 2]| {
            let [from, to] = pair.map(|point| self.place(point));
            let winner = &pair[usize::from(pair[1].wins() == Some(true))].value;
            format!("Async breaks even between {from} and {to}: of the two, it measurably wins only at {winner}.")
        };
        let mut sentences: Vec<_> = turns(&self.points).map(turn).collect();
        if sentences.is_empty() && self.points.iter().all(|point| point.wins().is_some()) {
            let (from, to) = (self.place(first), self.place(last));
            let how = if first.wins() == Some(true) { "it wins at every value" } else { "it wins at no value" };
            sentences.push(format!("Async does not break even within this range: {how} from {from} to {to}."));
        } else if sentences.is_empty() {
            sentences.push("No conclusion on where async breaks even.".into());
            sentences.extend(self.listing("It wins", |point| point.wins() == Some(true)));
            sentences.extend(self.listing("It does not win", |point| point.wins() == Some(false)));
        }
        for (verdict, opening) in [
            (Verdict::Faulty, "A fault rules out a verdict"),
            (Verdict::Emulated, "The emulated compute queue rules out a verdict"),
            (Verdict::Inconclusive, "The noise is too great to tell"),
        ] {
            sentences.extend(self.listing(opening, |point| point.result.verdict == verdict));
        }
        sentences
    }

    fn listing(&self, opening: &str, chosen: impl Fn(&SweepPoint) -> bool) -> Option<String> {
        let places: Vec<_> = self.points.iter().filter(|point| chosen(point)).map(|point| self.place(point)).collect();
        (!places.is_empty()).then(|| format!("{opening} at {}.", places.join(", ")))
    }
}

/// Among the points with a clear verdict, the neighbours of which async wins only one.
fn turns(points: &[SweepPoint]) -> impl Iterator<Item = [&SweepPoint; 2]> {
    let clear = points.iter().filter(|point| point.wins().is_some());
    clear.clone().zip(clear.skip(1)).filter(|(one, next)| one.wins() != next.wins()).map(Into::into)
}

#[cfg(test)]
mod tests {
    use super::*;
    use Verdict::{Faster, Faulty, Inconclusive, NoDifference, Slower};

    fn sweep(verdicts: &[Verdict]) -> Sweep {
        let point = |(cost, &verdict): (u32, _)| {
            let result = Contrast::example(verdict, [0.0; 2], 0.0);
            SweepPoint { value: cost.to_string(), compute_ms: None, graphics_ms: None, result }
        };
        Sweep::new("k", (1..).zip(verdicts).map(point).collect())
    }

    #[test]
    fn break_even_lies_where_async_starts_or_stops_winning() {
        let starts = sweep(&[Slower, NoDifference, Faster, Faster]);
        assert_eq!(starts.break_even, [["2", "3"]]);
        assert!(starts.sentences()[0].ends_with("k=2 and k=3: of the two, it measurably wins only at 3."));
        assert!(sweep(&[Faster, Slower]).sentences()[0].ends_with("only at 1."));
        assert!(sweep(&[Faster, Faster]).sentences()[0].contains("every value"));
        assert!(sweep(&[Slower, NoDifference]).sentences()[0].contains("no value"));
    }

    #[test]
    fn faulty_and_noisy_points_support_no_conclusion() {
        assert_eq!(sweep(&[Slower, Inconclusive, Faulty, Faster]).break_even, [["1", "4"]]);
        for verdicts in [[Faulty, Faulty], [Inconclusive, Inconclusive], [Faster, Faulty], [Inconclusive, Faster]] {
            let sweep = sweep(&verdicts);
            assert!(sweep.break_even.is_empty());
            assert_eq!(sweep.sentences()[0], "No conclusion on where async breaks even.");
        }
        assert_eq!(
            sweep(&[Slower, Faulty, Inconclusive]).sentences()[1..],
            [
                "It does not win at k=1.",
                "A fault rules out a verdict at k=2.",
                "The noise is too great to tell at k=3."
            ]
        );
    }
}
