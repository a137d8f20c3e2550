//! A block: a run of frames from the first step of the scene, which gives one sample.

use super::comparison::{Bar, Measured};
use crate::engine::Engine;
use crate::error::Result;
use crate::measure::distribution::median;
use crate::measure::timeline::FrameTiming;
use crate::settings::Settings;
use crate::sync::plan::Submit;
use serde::{Deserialize, Serialize};

/// Plans take three frames to settle, and the checker then spends CPU time on eight more.
const LEAD_IN: [usize; 2] = [3, 12];
/// Frames longer than a share of this hide the checker's time.
const LEAD_IN_MS: f64 = 16.0;
/// The timeline has to hold a whole block.
const MOST_TIMED: usize = 1500;
const FRAMES_DRAWN: usize = 3;
const PASSES_NAMED: usize = 4;

/// How many frames a block has. All variants of a trial share it, and so time the same steps of the scene.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub lead_in: usize,
    pub timed: usize,
    /// They keep the queues fed to the end of the timed ones.
    pub tail: usize,
}

impl Shape {
    /// The shortest that gives a sample of every one of `variants`.
    pub fn least<'a>(variants: impl Iterator<Item = &'a Settings>) -> Self {
        let tail = variants.map(|settings| settings.frames_in_flight as usize - 1).max().unwrap_or(0);
        Self { lead_in: LEAD_IN[0], timed: 2, tail }
    }

    /// For frames of `frame_ms`, in a block of about `block_ms`. Where the GPU waits for the host, no frame is long
    /// enough to hide the checker's time, though a very long one makes it too small to matter.
    pub fn fitted(self, frame_ms: f64, block_ms: f64, waits_for_host: bool) -> Self {
        let lasting = |ms: f64| ((ms / frame_ms).ceil() as usize).clamp(LEAD_IN[0], LEAD_IN[1]);
        let lead_in = lasting(if waits_for_host { 8.0 * LEAD_IN_MS } else { LEAD_IN_MS });
        let room =
            ((block_ms / frame_ms) as usize).saturating_sub(lead_in + self.tail).clamp(lasting(LEAD_IN_MS), MOST_TIMED);
        // Frames often alternate between long and short, so they are timed in pairs.
        Self { lead_in, timed: room - room % 2, ..self }
    }
}

pub struct Sample {
    pub frame_ms: f64,
    pub cpu_ms: f64,
    /// From the start of a frame's recording to its completion.
    pub latency_ms: f64,
}

/// Runs a block, and enters in `record` what it shows beside its times.
pub fn run(engine: &mut Engine, shape: Shape, record: &mut Measured) -> Result<Sample> {
    engine.reset();
    engine.timeline.frames.clear();
    engine.run_offscreen(shape.lead_in + shape.timed + shape.tail)?;

    let tags = std::mem::take(&mut engine.witnesses.tags);
    record.tags_checked += tags.checked;
    record.wrong_tags += tags.stale;
    let hazards = std::mem::take(&mut engine.witnesses.hazards);
    if record.hazards.is_empty() {
        record.hazards = hazards.iter().map(|it| format!("{} on {}: {}", it.kind, it.resource, it.message)).collect();
    }
    record.scene_bytes = engine.scene_bytes();

    let frames = engine.timeline.frames.make_contiguous();
    let (began, timed) = (frames[shape.lead_in - 1].completed_at, &frames[shape.lead_in..][..shape.timed]);
    record.timeline = bars(&timed[timed.len().saturating_sub(FRAMES_DRAWN)..]);
    let typical = |time: fn(&FrameTiming) -> f64| median(timed.iter().map(time)).unwrap_or(0.0);
    Ok(Sample {
        // A coarse clock may not have ticked, and a ratio needs more than nothing.
        frame_ms: ((timed[shape.timed - 1].completed_at - began) / shape.timed as f64).max(1e-6),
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
            queue: submit.queue,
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_outlast_the_checker_when_frames_are_short_and_stay_brief_when_they_are_long() {
        let least = Shape::least([Settings::default()].iter());
        let frames = |frame_ms, block_ms, waits| {
            let Shape { lead_in, timed, tail } = least.fitted(frame_ms, block_ms, waits);
            [lead_in, timed, tail]
        };
        assert_eq!(frames(0.125, 10.0, false), [12, 66, 1]);
        assert_eq!(frames(4.0, 10.0, false), [4, 4, 1]);
        assert_eq!(frames(4.0, 10.0, true), [12, 4, 1]);
        assert_eq!(frames(100.0, 10.0, false), [3, 2, 1]);
        assert_eq!(frames(1e-6, 250.0, false), [12, MOST_TIMED, 1]);
    }
}
