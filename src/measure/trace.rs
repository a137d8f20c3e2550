//! Writes frames in the Trace Event format, which Perfetto opens: a track for each queue and the CPU, with flow arrows.

use super::span::Span;
use super::timeline::{FrameTiming, Timeline};
use serde_json::{Value, json};
use std::collections::HashSet;

const CPU_TRACK: usize = 1;
const PROCESS: u32 = 1;

pub fn to_json(frames: &[FrameTiming], device: &str) -> Value {
    let mut tracks = Tracks::default();
    tracks.events.push(json!({"ph": "M", "pid": PROCESS, "name": "process_name", "args": {"name": device}}));
    tracks.name(CPU_TRACK, "CPU");
    for (index, frame) in frames.iter().enumerate() {
        let number = json!({"frame": frame.number});
        tracks.slice(CPU_TRACK, &format!("frame {}", frame.number), frame.cpu, &number);
        for (place, (submit, &span)) in frame.plan.submits.iter().zip(&frame.submits).enumerate() {
            tracks.name(queue_track(submit.queue), &format!("{} queue", frame.plan.queues[submit.queue].name));
            let name = format!("frame {} submit {}", frame.number, place + 1);
            tracks.slice(queue_track(submit.queue), &name, span, &number);
        }
        for (pass, span) in frame.passes.iter().filter_map(|pass| Some((pass, pass.span?))) {
            let row = span.take_row(&mut tracks.rows[pass.queue]);
            let track = queue_track(pass.queue) + 1 + row;
            tracks.name(track, &format!("{} passes {}", frame.plan.queues[pass.queue].name, row + 1));
            tracks.slice(track, &pass.name, span, &number);
        }
        for handover in Timeline::handovers(frames, index) {
            // An arrow attaches to the slices that enclose its ends, so they lie just inside.
            let id = tracks.events.len();
            for (phase, (queue, ms), inward) in [("s", handover.from, -0.002), ("f", handover.to, 0.002)] {
                tracks.events.push(json!({
                    "ph": phase, "bp": "e", "id": id, "cat": "semaphore", "name": handover.wait.semaphore,
                    "pid": PROCESS, "tid": queue_track(queue), "ts": microseconds(ms) + inward,
                }));
            }
        }
    }
    json!({"displayTimeUnit": "ms", "traceEvents": tracks.events})
}

fn queue_track(queue: usize) -> usize {
    10_000 * (queue + 1)
}

/// Rounded to nanoseconds, so that slices which touch do not overlap when they are read back.
fn microseconds(ms: f64) -> f64 {
    (ms * 1e6).round() / 1e3
}

#[derive(Default)]
struct Tracks {
    events: Vec<Value>,
    named: HashSet<usize>,
    /// Slices of one track must nest, so passes that overlap take rows of their own. This is when each row is free.
    rows: [Vec<f64>; 2],
}

impl Tracks {
    fn name(&mut self, track: usize, name: &str) {
        if self.named.insert(track) {
            self.events
                .push(json!({"ph": "M", "pid": PROCESS, "tid": track, "name": "thread_name", "args": {"name": name}}));
        }
    }

    fn slice(&mut self, track: usize, name: &str, span: Span, args: &Value) {
        let (start, length) = (microseconds(span.start), (microseconds(span.length()) - 0.001).max(0.0));
        self.events.push(
            json!({"ph": "X", "pid": PROCESS, "tid": track, "name": name, "ts": start, "dur": length, "args": args}),
        );
    }
}
