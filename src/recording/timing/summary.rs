//! What the report on a recording says of its times.

use super::timeline::{RecordedTimeline, TimedFrame};
use crate::measure::distribution::median;
use crate::recording::format::UntimedCause;
use crate::spelling::{counted, distinct, one_line};
use crate::sync::plan::QueueId;
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt;

const PASSES_SHOWN: usize = 5;
/// Of each kind, for the two to be compared.
const LEAST_FRAMES: usize = 3;
/// Typical frames that take less of all GPU time are said to.
const TYPICAL_PERCENT: f64 = 90.0;

/// The times of the frame that the program has settled into. All are medians.
#[derive(Clone, Debug, Serialize)]
pub struct TimingSummary {
    pub device: String,
    /// How many frames were like it, and were timed.
    pub frames: usize,
    /// How long some queue worked on it, with as few timestamps as were tried.
    pub gpu_ms: Option<f64>,
    /// Their share of all GPU time from the first of them on.
    pub covered_percent: Option<f64>,
    /// The longest first.
    pub passes: Vec<PassTime>,
    pub measuring: Option<MeasuringCost>,
    /// The passes of all judged frames that have no time.
    pub untimed: BTreeMap<UntimedCause, u64>,
}

/// One pass of that frame.
#[derive(Clone, Debug, Serialize)]
pub struct PassTime {
    pub name: String,
    pub queue: String,
    pub ms: f64,
}

/// The frame with a timestamp after each pass, against the same frame with those at the ends of command buffers only.
#[derive(Clone, Debug, Serialize)]
pub struct MeasuringCost {
    pub cost_ms: f64,
    pub cost_percent: f64,
    pub by_pass: TimedFrames,
    pub at_ends: TimedFrames,
}

/// The frames that were timed in one way.
#[derive(Clone, Debug, Serialize)]
pub struct TimedFrames {
    pub frames: usize,
    pub timestamps: f64,
    pub gpu_ms: f64,
}

impl TimingSummary {
    pub fn of(timeline: &RecordedTimeline) -> Self {
        let [by_pass, at_ends] = [false, true].map(|is_at_ends| {
            let frames = timeline.typical_frames().filter(|frame| frame.is_timed_at_ends() == is_at_ends);
            let timestamps = median(frames.clone().map(|frame| frame.timestamps as f64))?;
            Some(TimedFrames {
                timestamps,
                gpu_ms: median(frames.clone().map(TimedFrame::gpu_ms))?,
                frames: frames.count(),
            })
        });
        let any_ms = by_pass.as_ref().or(at_ends.as_ref()).map(|frames| frames.gpu_ms);
        let both = by_pass.zip(at_ends).filter(|(one, other)| one.frames.min(other.frames) >= LEAST_FRAMES);
        let measuring = both.filter(|both| both.1.gpu_ms > 0.0).map(|(by_pass, at_ends)| {
            let cost_ms = by_pass.gpu_ms - at_ends.gpu_ms;
            MeasuringCost { cost_ms, cost_percent: 100.0 * cost_ms / at_ends.gpu_ms, by_pass, at_ends }
        });

        let typical = timeline.typical_passes();
        let named = typical.iter().zip(distinct(typical.iter().map(|(pass, _)| &*pass.name)));
        let queue = |queue: QueueId| timeline.queues[queue].name.to_string();
        let mut passes: Vec<_> = named
            .filter_map(|((pass, ms), name)| Some(PassTime { name, queue: queue(pass.queue), ms: (*ms)? }))
            .collect();
        passes.sort_by(|one, other| other.ms.total_cmp(&one.ms));
        let mut untimed = BTreeMap::new();
        for cause in timeline.frames.iter().flat_map(|frame| &frame.passes).filter_map(|pass| pass.span.err()?) {
            *untimed.entry(cause).or_default() += 1;
        }
        let (frames, gpu_ms) =
            (timeline.typical_frames().count(), measuring.as_ref().map(|it| it.at_ends.gpu_ms).or(any_ms));
        // What comes before the first typical frame is loading.
        let settled = timeline.frames.iter().skip_while(|frame| frame.signature != timeline.typical);
        let all_ms: f64 = settled.map(TimedFrame::gpu_ms).sum();
        let alike = timeline.frames.iter().filter(|frame| frame.signature == timeline.typical);
        let covered_percent = (all_ms > 0.0).then(|| 100.0 * alike.map(TimedFrame::gpu_ms).sum::<f64>() / all_ms);
        Self { device: timeline.device.clone(), frames, gpu_ms, covered_percent, passes, measuring, untimed }
    }

    /// Absent if the typical frame stands for nearly all of the program's work.
    pub fn coverage_note(&self) -> Option<String> {
        let percent = self.covered_percent.filter(|percent| *percent < TYPICAL_PERCENT)?;
        Some(format!(
            "frames like this one take only {percent:.0}% of the GPU time after loading; the others have other passes"
        ))
    }
}

fn in_words(cause: UntimedCause) -> &'static str {
    match cause {
        UntimedCause::FamilyWithoutTimestamps => "on a queue family without timestamps",
        UntimedCause::TransferQueue => "on a transfer-only queue, which needs hostQueryReset to be enabled",
        UntimedCause::VideoQueue => "on a video queue",
        UntimedCause::Protected => "in protected command buffers",
        UntimedCause::SimultaneousUse => "in SIMULTANEOUS_USE command buffers that could race for their queries",
        UntimedCause::DeviceGroup => "on a device group",
        UntimedCause::PerformanceQueries => "on a device with VK_KHR_performance_query, whose queries must come last",
        UntimedCause::NoQueryPool => "for lack of query pools",
        UntimedCause::NotCollected => "not seen to finish before the program ended or submitted them again",
        UntimedCause::NotEnclosed => "with no room for a timestamp on both sides",
    }
}

impl fmt::Display for TimingSummary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (device, frames) = (one_line(&self.device), counted(self.frames as u64, "frame"));
        match self.gpu_ms {
            Some(ms) => writeln!(out, "GPU time on {device}: {ms:.3} ms a frame, the median of {frames} alike")?,
            None => writeln!(out, "GPU time on {device}: no typical frame could be timed")?,
        }
        for PassTime { name, queue, ms } in self.passes.iter().take(PASSES_SHOWN) {
            let has_queues = self.passes.iter().any(|pass| pass.queue != *queue);
            let place = if has_queues { format!(" ({})", one_line(queue)) } else { String::new() };
            writeln!(out, "  {ms:8.3} ms  {}{place}", one_line(name))?;
        }
        if let Some(rest) = self.passes.get(PASSES_SHOWN..).filter(|rest| !rest.is_empty()) {
            writeln!(out, "  {:8.3} ms  in {} more", rest.iter().map(|pass| pass.ms).sum::<f64>(), rest.len())?;
        }
        self.coverage_note().iter().try_for_each(|note| writeln!(out, "{note}"))?;
        match &self.measuring {
            Some(MeasuringCost { cost_ms, cost_percent, by_pass, at_ends }) => writeln!(
                out,
                "measuring costs {cost_ms:+.3} ms ({cost_percent:+.1}%): {} frames with {:.0} timestamps, against {} with {:.0}",
                by_pass.frames, by_pass.timestamps, at_ends.frames, at_ends.timestamps
            )?,
            None if self.gpu_ms.is_some() => writeln!(
                out,
                "what measuring costs is not known: that takes a dozen frames whose command buffers are recorded anew and hold several passes"
            )?,
            None => {}
        }
        self.untimed
            .iter()
            .try_for_each(|(&cause, &count)| writeln!(out, "not timed: {} {}", counted(count, "pass"), in_words(cause)))
    }
}
