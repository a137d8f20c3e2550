//! A block: a run of frames from the first step of the scene, which gives one sample.

use super::block_length::BlockLength;
use super::comparison::{Bar, Measured};
use crate::engine::{Engine, Observations};
use crate::error::Result;
use crate::measure::distribution::median;
use crate::measure::timeline::FrameTiming;
use crate::sync::plan::Submit;

const FRAMES_DRAWN: usize = 3;
const PASSES_NAMED: usize = 4;

/// The times of one block, by the frame.
pub struct Sample {
    pub frame_ms: f64,
    pub cpu_ms: f64,
    /// The time from the start of a frame's recording to its completion.
    pub latency_ms: f64,
}

/// Runs a block's frames, and adds to `record` what the detectors found in them. Returns their times.
pub fn run(engine: &mut Engine, length: BlockLength, record: &mut Measured) -> Result<Vec<FrameTiming>> {
    let Observations { frames, tags, hazards } = engine.observe_from_start(length.frames())?;
    record.tags_checked += tags.checked;
    record.wrong_tags += tags.stale;
    if record.hazards.is_empty() {
        record.hazards = hazards.iter().map(|it| format!("{} on {}: {}", it.kind, it.resource, it.message)).collect();
    }
    Ok(frames)
}

/// Runs a block for its times, and enters its memory and its last frames in `record` too.
pub fn time(engine: &mut Engine, length: BlockLength, record: &mut Measured) -> Result<Sample> {
    let frames = run(engine, length, record)?;
    record.scene_bytes = engine.scene_bytes();
    let timed = &frames[length.lead_in..][..length.timed];
    record.timeline = bars(&timed[timed.len().saturating_sub(FRAMES_DRAWN)..]);
    let typical = |time: fn(&FrameTiming) -> f64| median(timed.iter().map(time)).unwrap_or(0.0);
    Ok(Sample {
        frame_ms: length.frame_ms(&frames),
        cpu_ms: typical(|frame| frame.cpu.length()),
        latency_ms: typical(|frame| frame.completed_at - frame.cpu.start),
    })
}

fn bars(frames: &[FrameTiming]) -> Vec<Bar> {
    let origin = frames.iter().flat_map(|frame| &frame.submits).map(|span| span.start).fold(f64::INFINITY, f64::min);
    let mut bars = Vec::new();
    for (frame, timing) in frames.iter().enumerate() {
        bars.extend(timing.plan.submits.iter().zip(&timing.submits).map(|(submit, span)| Bar {
            frame,
            queue: submit.queue.index(),
            queue_name: timing.plan.queues[submit.queue].name.to_string(),
            start_ms: span.start - origin,
            end_ms: span.end - origin,
            passes: pass_names(submit),
        }));
    }
    bars
}

fn pass_names(submit: &Submit) -> String {
    let names: Vec<_> = submit.passes().map(|pass| &*pass.name).collect();
    match names.len().checked_sub(PASSES_NAMED) {
        Some(more @ 1..) => format!("{} and {more} more", names[..PASSES_NAMED].join(", ")),
        _ => names.join(", "),
    }
}
