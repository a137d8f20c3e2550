//! Writes frames in the Trace Event format, which Perfetto opens: a track for each queue and the CPU, with flow arrows.

use super::span::Span;
use super::timeline::{FrameTiming, Timeline};
use crate::sync::plan::QueueId;
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

const CPU_TRACK: usize = 1;
const PROCESS: u32 = 1;

/// A submit or a pass, on its queue.
pub struct QueueSlice<'a> {
    pub queue: QueueId,
    pub queue_name: &'a str,
    pub name: String,
    pub span: Span,
    pub frame: u64,
    pub is_pass: bool,
}

/// The lab's own frames.
pub fn write(frames: &[FrameTiming], device: &str, out: &mut dyn Write) -> io::Result<()> {
    write_parts(0..frames.len(), |tracks, index| tracks.add_frame(frames, index), device, out)
}

/// What is known of another program's frames.
pub fn write_slices<'a>(
    slices: impl Iterator<Item = QueueSlice<'a>>,
    device: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    write_parts(slices, Tracks::add_slice, device, out)
}

/// Holds only one part's events in memory at a time.
fn write_parts<T>(
    parts: impl Iterator<Item = T>,
    add: impl Fn(&mut Tracks, T),
    device: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    let process = json!({"ph": "M", "pid": PROCESS, "name": "process_name", "args": {"name": device}});
    write!(out, r#"{{"displayTimeUnit":"ms","traceEvents":[{process}"#)?;
    let mut tracks = Tracks::default();
    for part in parts {
        add(&mut tracks, part);
        tracks.events.drain(..).try_for_each(|event| write!(out, ",{event}"))?;
    }
    write!(out, "]}}")
}

fn queue_track(queue: QueueId) -> usize {
    10_000 * (queue.index() + 1)
}

/// Rounded to nanoseconds, so that slices which touch do not overlap when they are read back.
fn microseconds(ms: f64) -> f64 {
    (ms * 1e6).round() / 1e3
}

#[derive(Default)]
struct Tracks {
    /// The events that have yet to be written.
    events: Vec<Value>,
    named: HashSet<usize>,
    arrows: usize,
    /// Slices of one track must nest, so passes that overlap take rows of their own. This is when each row of a queue
    /// is free.
    rows: HashMap<QueueId, Vec<f64>>,
}

impl Tracks {
    fn add_frame(&mut self, frames: &[FrameTiming], index: usize) {
        let frame = &frames[index];
        let number = json!({"frame": frame.number});
        self.name(CPU_TRACK, "CPU");
        self.slice(CPU_TRACK, &format!("frame {}", frame.number), frame.cpu, &number);
        let slice = |queue: QueueId, name, span, is_pass| QueueSlice {
            queue,
            queue_name: &frame.plan.queues[queue].name,
            name,
            span,
            frame: frame.number,
            is_pass,
        };
        for (place, (submit, &span)) in frame.plan.submits.iter().zip(&frame.submits).enumerate() {
            self.add_slice(slice(submit.queue, format!("frame {} submit {}", frame.number, place + 1), span, false));
        }
        for (pass, span) in frame.passes.iter().filter_map(|pass| Some((pass, pass.span?))) {
            self.add_slice(slice(pass.queue, pass.label.name.to_string(), span, true));
        }
        for handover in Timeline::handovers(frames, index) {
            self.arrows += 1;
            // An arrow attaches to the slices that enclose its ends, so they lie just inside.
            for (phase, (queue, ms), inward) in [("s", handover.from, -0.002), ("f", handover.to, 0.002)] {
                self.events.push(json!({
                    "ph": phase, "bp": "e", "id": self.arrows, "cat": "semaphore", "name": frame.plan.semaphores[handover.wait.semaphore].name,
                    "pid": PROCESS, "tid": queue_track(queue), "ts": microseconds(ms) + inward,
                }));
            }
        }
    }

    fn add_slice(&mut self, QueueSlice { queue, queue_name, name, span, frame, is_pass }: QueueSlice) {
        let row = if is_pass { 1 + span.take_row(self.rows.entry(queue).or_default()) } else { 0 };
        let title = if is_pass { format!("{queue_name} passes {row}") } else { format!("{queue_name} queue") };
        self.name(queue_track(queue) + row, &title);
        self.slice(queue_track(queue) + row, &name, span, &json!({"frame": frame}));
    }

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
