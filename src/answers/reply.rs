//! An answer in the words that the panel shows.

use super::calls::CallChange;
use super::reasons;
use super::scenes::Showcase;
use super::switchover::Switchover;
use crate::experiment::answer::Topic;
use crate::experiment::caveats;
use crate::experiment::results::Results;
use crate::gpu::info::Capabilities;
use crate::measure::statistics::Verdict;
use crate::spelling::milliseconds;

/// How welcome an answer is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tone {
    Better,
    Worse,
    Even,
    /// There is no verdict.
    #[default]
    Open,
    Wrong,
}

/// A next step that takes one click.
#[derive(Clone, Debug, PartialEq)]
pub enum NextStep {
    Measure,
    MeasureLonger,
    Scene(&'static Showcase),
    /// The advised assignments.
    Apply(Vec<String>),
}

/// The end of an inquiry.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub tone: Tone,
    pub headline: String,
    /// The frame times before and after.
    pub times: String,
    pub why: String,
    pub caveats: Vec<String>,
    /// All else that there is to read.
    pub topics: Vec<Topic>,
    pub offers: Vec<NextStep>,
}

impl Reply {
    pub fn new(tone: Tone, headline: &str, why: impl Into<String>) -> Self {
        Self { tone, headline: headline.into(), why: why.into(), ..Self::default() }
    }

    /// For two sides that send the GPU the same commands.
    pub(super) fn of_same_calls(switchover: &Switchover, calls: &CallChange) -> Self {
        let why = reasons::from_plans(switchover, calls).unwrap_or_default();
        let offers = Showcase::for_switch(switchover).map(NextStep::Scene).into_iter().collect();
        Self { offers, ..Self::new(Tone::Even, "Nothing to measure", why) }
    }

    pub(super) fn of_emulation() -> Self {
        let why = "The compute queue is emulated here. The calls and the checks are real, but nothing overlaps and \
            sharing costs nothing, so a time would say nothing.";
        Self::new(Tone::Open, "No speed verdict", why)
    }

    pub(super) fn of_comparison(
        switchover: &Switchover,
        calls: &CallChange,
        results: &Results,
        device: &Capabilities,
    ) -> Self {
        let (comparison, caveats) = (&results.comparisons[0], caveats_of(results));
        let result = &comparison.results[0];
        let interval = format!("Frame time {}.", result.figures());
        let sentences = vec![interval.clone(), format!("{}.", comparison.method())];
        let reasons = || reasons::from_measurement(switchover, calls, comparison, device).join(" ");
        let scene = Showcase::for_switch(switchover).map(NextStep::Scene);
        let (tone, headline, why, offers) = match result.verdict {
            Verdict::Faster => (Tone::Better, gain(result.ratio()), interval, vec![]),
            Verdict::Slower => {
                (Tone::Worse, format!("{:.1}% slower", 100.0 * (result.ratio() - 1.0)), interval, vec![])
            }
            Verdict::NoDifference => (Tone::Even, "No difference".into(), reasons(), Vec::from_iter(scene)),
            Verdict::Inconclusive => (
                Tone::Open,
                "Inconclusive".into(),
                reasons(),
                scene.into_iter().chain([NextStep::MeasureLonger]).collect(),
            ),
            Verdict::Emulated => return Self::of_emulation(),
            Verdict::Faulty => {
                let why = "A detector found a fault on one side, and a faulty frame cannot win.";
                return Self { caveats, ..Self::new(Tone::Wrong, "No speed verdict", why) };
            }
        };
        let (times, topics) =
            (times([0, 1].map(|side| comparison.paired_ms(side))), vec![Topic { title: "Method".into(), sentences }]);
        Self { tone, headline, times, why, caveats, topics, offers }
    }

    pub(super) fn of_advice(results: &Results) -> Self {
        let advice = results.answer.advice.as_ref().expect("advise ends with advice");
        let explanation = advice.explanation.as_ref().expect("only old files lack it");
        let (given_ms, frame_ms) = (explanation.given_ms, explanation.frame_ms);
        let (summary, mut topics) = (results.answer.summary[0].as_str(), explanation.topics.clone());
        // The card's headline tells the gain, so its text is for what to change.
        let change = topics.first_mut().filter(|topic| topic.title == Topic::CHANGE).map(|topic| {
            std::mem::replace(topic, Topic { title: "Gain".into(), sentences: vec![summary.into()] })
                .sentences
                .join(" ")
        });
        let (tone, headline, why) = match advice.verdict {
            Some(Verdict::Faster) => (Tone::Better, gain(frame_ms / given_ms), change.as_deref().unwrap_or(summary)),
            Some(Verdict::NoDifference) => (Tone::Even, "Keep these settings".into(), summary),
            Some(Verdict::Faulty) => (Tone::Open, "No advice".into(), "A fault kept the candidates from a verdict."),
            _ => (Tone::Open, "No advice".into(), "The noise could hide a gain. Ask again on an idle machine."),
        };
        Self {
            tone,
            headline,
            times: if advice.confirmed { times([given_ms, frame_ms]) } else { String::new() },
            why: why.into(),
            caveats: caveats_of(results),
            topics,
            offers: advice.confirmed.then(|| NextStep::Apply(advice.best.clone())).into_iter().collect(),
        }
    }
}

fn gain(ratio: f64) -> String {
    match ratio {
        ..0.8 => format!("{:.2}x faster", ratio.recip()),
        _ => format!("{:.1}% faster", 100.0 * (1.0 - ratio)),
    }
}

fn times(ms: [f64; 2]) -> String {
    let [before, after] = ms.map(milliseconds);
    format!("{} to {after}", before.trim_end_matches(" ms"))
}

fn caveats_of(results: &Results) -> Vec<String> {
    // What holds for the whole measurement comes before the notes on single passes.
    let mut all = results.caveats();
    all.sort_by_key(|caveat| results.notes.contains(caveat));
    caveats::grouped(all).iter().map(|group| caveats::folded(group)).collect()
}
