//! What `advise` says of a recording. All of it is a prediction, and is called one.

use crate::recording::timing::TimingSummary;
use crate::spelling::one_line;
use crate::sync::plan::Name;
use serde::Serialize;
use std::fmt;

const MOST_SHOWN: usize = 12;
const MOST_NEIGHBOURS_SHOWN: usize = 3;

/// The gain that is predicted for a recorded frame, and the changes that would bring it.
#[derive(Debug, Serialize)]
pub struct GainPrediction {
    /// The least and the most, of the recorded frame's GPU time. A loss is negative.
    pub predicted_gain_ms: [f64; 2],
    pub predicted_gain_percent: [f64; 2],
    /// The longest first.
    pub predicted_moves: Vec<PredictedMove>,
    /// Passes of negligible cost that go along with those.
    pub predicted_minor_moves: Vec<PredictedMove>,
    pub assumed_frames_in_flight: u32,
    /// All passes, if they should run in another order than the recorded one.
    pub predicted_order: Option<Vec<String>>,
    /// The resources that two families would read at once.
    pub predicted_concurrent: Vec<Name>,
    /// All that a moved pass would share with another queue.
    pub predicted_crossing: Vec<Name>,
    /// The guesses that the range comes from, the worst first.
    pub predicted_cases: Vec<PredictedCase>,
    pub twin_passes: Vec<TwinPassSummary>,
    pub recorded: TimingSummary,
    pub notes: Vec<String>,
}

/// A pass that is worth giving another queue.
#[derive(Debug, Serialize)]
pub struct PredictedMove {
    pub pass: Name,
    pub queue: String,
    pub cost_ms: f64,
    /// The passes of other queues that it would run beside, the longest overlap first.
    pub beside: Vec<PredictedNeighbour>,
}

/// A pass that a moved one would run beside.
#[derive(Debug, Serialize)]
pub struct PredictedNeighbour {
    pub pass: String,
    /// 1 for the next frame's, and -1 for the last frame's.
    pub frames_later: i32,
}

impl fmt::Display for PredictedNeighbour {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let frame = match self.frames_later {
            ..0 => "the last frame's ",
            0 => "",
            1.. => "the next frame's ",
        };
        write!(out, "{frame}{}", quoted(&self.pass))
    }
}

fn quoted(name: &str) -> String {
    format!("`{}`", one_line(name))
}

fn listed(items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let (more, shown) = (items.len().saturating_sub(most), Vec::from_iter(items.take(most)).join(", "));
    if more == 0 { shown } else { format!("{shown} and {more} more") }
}

pub fn quoted_names(names: &[Name]) -> String {
    listed(names.iter().map(|name| quoted(name)), MOST_SHOWN)
}

/// The twin's frame time under one guess of its bounds, as recorded and as advised.
#[derive(Debug, Serialize)]
pub struct PredictedCase {
    pub bounds: String,
    /// The GPU on which the twin ran. Without one, the times are the model's.
    pub measured_on: Option<String>,
    pub twin_ms: [f64; 2],
    pub predicted_gain_ms: [f64; 2],
}

/// One pass of the twin.
#[derive(Debug, Serialize)]
pub struct TwinPassSummary {
    pub name: String,
    pub cost_ms: f64,
    /// The least kind of queue that could run it.
    pub could_run_on: String,
    pub pinned_since: Option<&'static str>,
}

impl PredictedCase {
    pub fn modelled(bounds: String, twin_ms: [f64; 2]) -> Self {
        Self { bounds, measured_on: None, twin_ms, predicted_gain_ms: [twin_ms[0] - twin_ms[1]; 2] }
    }
}

impl GainPrediction {
    /// Widens the range down to no gain at all.
    pub(super) fn reach_no_gain(&mut self) {
        for range in [&mut self.predicted_gain_ms, &mut self.predicted_gain_percent] {
            range[0] = range[0].min(0.0);
        }
    }

    /// The answer in words, which the JSON document has too.
    pub fn sentences(&self) -> Vec<String> {
        let ([least, most], [least_percent, most_percent]) = (self.predicted_gain_ms, self.predicted_gain_percent);
        let (frame_ms, device) = (self.recorded.gpu_ms.unwrap_or(0.0), one_line(&self.recorded.device));
        let frame = format!("the recorded {frame_ms:.2} ms a frame on {device}");
        let mut sentences = vec![match self.predicted_cases.is_empty() {
            true => format!("no pass is worth moving, so {frame} would stay"),
            false => {
                format!("a gain of {least:.2} to {most:.2} ms ({least_percent:.0}% to {most_percent:.0}%) on {frame}")
            }
        }];
        for PredictedMove { pass, queue, cost_ms, beside } in self.predicted_moves.iter().take(MOST_SHOWN) {
            let beside = listed(beside.iter().map(ToString::to_string), MOST_NEIGHBOURS_SHOWN);
            let beside = if beside.is_empty() { beside } else { format!(", beside {beside}") };
            sentences.push(format!("move {} ({cost_ms:.2} ms) to the {queue} queue{beside}", quoted(pass)));
        }
        let with_queues = |moves: &[PredictedMove]| {
            listed(moves.iter().map(|it| format!("{} ({})", quoted(&it.pass), it.queue)), MOST_SHOWN)
        };
        if let Some(rest) = self.predicted_moves.get(MOST_SHOWN..).filter(|rest| !rest.is_empty()) {
            sentences.push(format!("move {} too", with_queues(rest)));
        }
        if !self.predicted_minor_moves.is_empty() {
            let passes = with_queues(&self.predicted_minor_moves);
            sentences.push(format!("these gain nothing themselves, and only go along to spare waits: {passes}"));
        }
        sentences.extend(
            self.predicted_order
                .as_ref()
                .map(|_| "the gain needs another order of passes, which --json and --save give".into()),
        );
        if !self.predicted_concurrent.is_empty() {
            sentences.push(format!(
                "make CONCURRENT what two queues would read at once: {}",
                quoted_names(&self.predicted_concurrent)
            ));
        }
        if !self.predicted_crossing.is_empty() {
            let names = quoted_names(&self.predicted_crossing);
            sentences
                .push(format!("what would cross queues needs CONCURRENT sharing or an ownership transfer: {names}"));
        }
        if !self.predicted_moves.is_empty() {
            sentences.push(
                "whatever another queue fills only at times, such as on loading, must be CONCURRENT or transferred before a moved pass uses it".into(),
            );
        }
        let ends = [("worst", self.predicted_cases.first()), ("best", self.predicted_cases.last())];
        for (end, PredictedCase { bounds, measured_on, twin_ms: [before, after], .. }) in
            ends.into_iter().filter_map(|it| Some((it.0, it.1?)))
        {
            let source = measured_on.as_ref().map_or("by the model".into(), |gpu| format!("on {}", one_line(gpu)));
            sentences
                .push(format!("at {end} the twin goes from {before:.2} to {after:.2} ms {source} (bound: {bounds})"));
        }
        sentences
            .into_iter()
            .chain(self.notes.iter().cloned())
            .map(|sentence| format!("prediction: {sentence}"))
            .collect()
    }
}

impl fmt::Display for GainPrediction {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.sentences().join("\n"))
    }
}
