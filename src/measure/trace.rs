//! Writes frames in the Trace Event format, which Perfetto opens: a track for each queue and the CPU, with flow
//! arrows, the barriers, and the strategy.

use super::span::Span;
use super::timeline::{FrameTiming, Timeline};
use crate::sync::plan::{Command, Plan, QueueId};
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

const CPU_TRACK: usize = 1;
const STRATEGY_TRACK: usize = 2;
/// A queue's barriers come after any number of rows of its passes.
const BARRIER_ROW: usize = 9_999;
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
        let about = json!({"frame": frame.number, "strategy": frame.strategy});
        self.add_strategy(frames, index);
        self.add_barriers(frame);
        self.name(CPU_TRACK, "CPU");
        self.slice(CPU_TRACK, &format!("frame {}", frame.number), frame.cpu, &about);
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

    /// Where a strategy begins: a slice for as long as it lasts, and a mark across all tracks that says what changed.
    fn add_strategy(&mut self, frames: &[FrameTiming], index: usize) {
        let (frame, before) = (&frames[index], frames[..index].last().map(|before| &before.strategy));
        if before == Some(&frame.strategy) {
            return;
        }
        let last = frames[index..].iter().take_while(|it| it.strategy == frame.strategy).last().unwrap_or(frame);
        let (span, number) = (Span { end: last.cpu.end, ..frame.cpu }, frame.number);
        self.name(STRATEGY_TRACK, "strategy");
        self.slice(STRATEGY_TRACK, &frame.strategy, span, &json!({"first_frame": number, "last_frame": last.number}));
        if let Some(before) = before {
            let args = json!({"frame": number, "from": before, "to": frame.strategy});
            self.events.push(json!({
                "ph": "i", "s": "g", "cat": "switch", "name": "switch", "pid": PROCESS, "tid": STRATEGY_TRACK,
                "ts": microseconds(span.start), "args": args,
            }));
        }
    }

    /// A barrier is not timed. Its mark is where the timed passes before it in its submit have ended.
    fn add_barriers(&mut self, frame: &FrameTiming) {
        let (plan, mut passes) = (&frame.plan, frame.passes.iter());
        for (submit, span) in plan.submits.iter().zip(&frame.submits) {
            let (track, mut ms) = (queue_track(submit.queue) + BARRIER_ROW, span.start);
            for command in &submit.commands {
                let entry = |barrier| {
                    let (subject, masks) =
                        (plan.describe_subject(barrier, submit.queue), Plan::describe_masks(barrier));
                    format!("{subject}: {}", masks.join(", "))
                };
                let entries: Vec<_> = command.barriers().map(entry).collect();
                if !entries.is_empty() {
                    self.name(track, &format!("{} barriers", plan.queues[submit.queue].name));
                    self.events.push(json!({
                        "ph": "i", "s": "t", "cat": "barrier", "name": plan.describe_command(command), "pid": PROCESS,
                        "tid": track, "ts": microseconds(ms), "args": {"frame": frame.number, "entries": entries},
                    }));
                }
                if let Command::Pass(_) = command {
                    ms = passes.next().and_then(|pass| pass.span).map_or(ms, |span| span.end.max(ms));
                }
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
