//! The conclusions that a command draws from its comparisons.

use super::comparison::{Bar, Contrast};
use super::curve::Sweep;
use crate::measure::statistics::Verdict;
use crate::spelling::counted;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// It is filled in as the trials end, so that a command which is cut short keeps what it has found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    /// The answer in sentences, with the conclusion first.
    pub summary: Vec<String>,
    pub advice: Option<Recommendation>,
    pub sweep: Option<Sweep>,
    /// What the search of `advise` timed on its way.
    pub search: Option<SearchLog>,
}

impl Answer {
    /// The sentences of the summary that are under no topic of the advice.
    pub fn details(&self) -> impl Iterator<Item = &String> {
        let topics = self.advice.iter().flat_map(|advice| &advice.explanation).flat_map(|it| &it.topics);
        self.summary.iter().filter(move |sentence| topics.clone().all(|topic| !topic.sentences.contains(sentence)))
    }
}

/// The settings that `advise` recommends.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recommendation {
    /// The assignments that turn the given settings into the best ones.
    pub best: Vec<String>,
    /// A fresh measurement found them faster than the given settings.
    pub confirmed: bool,
    /// `Faster` if confirmed, and `NoDifference` if nothing is better than the given settings. `Inconclusive` and
    /// `Faulty` say why there is no advice. Files of synclab 0.1.0 lack it.
    pub verdict: Option<Verdict>,
    /// Files of synclab 0.1.0 lack it.
    pub explanation: Option<AdviceExplanation>,
    pub audit: Option<Audit>,
}

/// The advised schedule, or the given one if there is no advice, in figures and in the user's own names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AdviceExplanation {
    pub frame_ms: f64,
    pub given_ms: f64,
    pub one_queue_ms: f64,
    /// The search's winner against the given settings, unless they are the same.
    pub against_given: Option<Contrast>,
    /// The explained schedule against the best on one queue, unless they are the same.
    pub against_one_queue: Option<Contrast>,
    /// The price, against the given settings.
    pub extra_bytes: i64,
    pub extra_latency_ms: f64,
    pub critical_path: Vec<String>,
    pub critical_path_ms: f64,
    /// The frame time that no schedule can beat.
    pub least_ms: f64,
    /// How much of the way from one queue to that time the schedule goes, if there is such a way and a verdict.
    pub overlap_reached_percent: Option<f64>,
    pub topics: Vec<Topic>,
    /// What is set against the schedule, and then the schedule.
    pub pictures: Vec<SchedulePicture>,
}

/// A part of the answer, such as what to change, or why.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Topic {
    pub title: String,
    pub sentences: Vec<String>,
}

impl Topic {
    /// The title of the first topic of any advice.
    pub const CHANGE: &str = "Change";
}

/// One frame of a schedule. The frame time is measured, and the model places the passes within it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SchedulePicture {
    pub name: String,
    pub frame_ms: f64,
    /// One for each pass.
    pub passes: Vec<Bar>,
}

/// The advice, checked against a search that uses no model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Audit {
    /// The time from the start of `advise` to its advice, without calibration.
    pub advice_seconds: f64,
    pub seconds: f64,
    pub blocks: usize,
    /// The assignments that turn the given settings into that search's best.
    pub best: Vec<String>,
    /// That best against the advice, measured afresh.
    pub result: Contrast,
}

/// The blocks and looks that guide a search. They are no verdicts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SearchLog {
    /// Each pass's time when it runs alone.
    pub pass_ms: IndexMap<String, f64>,
    pub tried: Vec<Tried>,
    /// How many schedules it glanced at. Only those that earned a longer look are among the `tried`.
    #[serde(default)]
    pub glances: usize,
    /// What validation held against the first few faulty candidates.
    pub faults: Vec<String>,
}

impl SearchLog {
    /// How much was tried, in words.
    pub fn extent(&self) -> String {
        let candidates = counted(self.tried.len() as u64, "candidate");
        match self.glances {
            0 => candidates,
            glances => format!("{candidates}, after a glance at {}", counted(glances as u64, "schedule")),
        }
    }

    pub fn blocks(&self) -> usize {
        self.tried.iter().map(|tried| tried.samples_ms.len()).sum()
    }
}

/// One candidate of a search.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tried {
    /// The part of the search that first tried it.
    pub stage: String,
    /// From the given settings.
    pub assignments: Vec<String>,
    pub predicted_ms: Option<f64>,
    pub samples_ms: Vec<f64>,
}
