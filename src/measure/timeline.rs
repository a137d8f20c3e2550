//! When each submit and pass of the recent frames ran.

use super::distribution::median;
use super::span::{Span, TimestampClock, covered};
use crate::gpu::executor::Completed;
use crate::gpu::info::Capabilities;
use crate::sync::plan::{PassLabel, Plan, QueueId, Submit, Wait};
use index_vec::IndexVec;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

/// Enough for steady statistics, and a bound on the memory of a long run.
const FRAMES_KEPT: usize = 2000;
/// Work can overlap only with the frames in flight beside its own.
const NEIGHBOURS: usize = 3;
/// A pass that seems to run this far outside its submit was timed by a clock with another origin.
const FAR_OFF_MS: f64 = 1000.0;

/// When the parts of one frame ran.
#[derive(Clone, Debug)]
pub struct FrameTiming {
    pub number: u64,
    pub plan: Arc<Plan>,
    /// The switches, as the frame's debug label has them.
    pub strategy: Arc<str>,
    /// Planning, checking, recording and submitting, with the panel if there is one.
    pub cpu: Span,
    /// When each submit ran, in the plan's order. Empty without timestamps.
    pub submits: Vec<Span>,
    pub passes: Vec<PassTiming>,
    pub completed_at: f64,
    /// From the last frame's completion to this one's, so it includes every stall.
    pub interval_ms: Option<f64>,
    /// The time for which the GPU worked on this frame and on no earlier one. Waiting for vsync is not in it.
    pub gpu_ms: Option<f64>,
    /// The time for which more than one queue was busy.
    pub overlap_ms: f64,
}

/// When one pass ran.
#[derive(Clone, Debug)]
pub struct PassTiming {
    pub label: PassLabel,
    pub queue: QueueId,
    /// Absent unless passes are timed, and for passes without shaders when the shader clock times them.
    pub span: Option<Span>,
}

impl FrameTiming {
    pub fn busy_ms(&self, queue: QueueId) -> Option<f64> {
        let submits = self.plan.submits.iter().zip(&self.submits);
        self.gpu_ms.map(|_| submits.filter(|(submit, _)| submit.queue == queue).map(|(_, span)| span.length()).sum())
    }
}

/// An arrow from the end of one submit to the start of another.
pub struct Handover<'a> {
    pub from: (QueueId, f64),
    pub to: (QueueId, f64),
    pub wait: &'a Wait,
    /// The plan that holds the wait.
    pub plan: &'a Plan,
}

/// The times of the recent frames, on one clock.
pub struct Timeline {
    frames: VecDeque<FrameTiming>,
    /// The last few frames' submits and ends, newest first, whether or not those frames were kept.
    neighbours: VecDeque<(Vec<Span>, f64)>,
    distrusts_shader_clock: bool,
    clock: TimestampClock,
    origin: Instant,
    queue_free_at: IndexVec<QueueId, f64>,
}

impl Timeline {
    /// `timestamp_now` ties the GPU's clock to the host's. Without it, the first submit is taken to start at once.
    pub fn new(device: &Capabilities, timestamp_now: Option<u64>) -> Self {
        let mut clock = TimestampClock::new(device.timestamp_bits, device.timestamp_period_ns);
        timestamp_now.into_iter().for_each(|raw| clock.advance(raw, 0.0));
        Self {
            frames: VecDeque::new(),
            neighbours: VecDeque::new(),
            distrusts_shader_clock: false,
            clock,
            origin: Instant::now(),
            queue_free_at: device.queues.iter().map(|_| f64::MIN).collect(),
        }
    }

    /// The recent frames that are complete, oldest first.
    pub fn frames(&self) -> &VecDeque<FrameTiming> {
        &self.frames
    }

    pub fn take_frames(&mut self) -> Vec<FrameTiming> {
        self.neighbours.clear();
        self.frames.drain(..).collect()
    }

    /// Whether the shader clock has proved not to share the timestamps' time base.
    pub fn distrusts_shader_clock(&self) -> bool {
        self.distrusts_shader_clock
    }

    pub fn ms(&self, instant: Instant) -> f64 {
        instant.duration_since(self.origin).as_secs_f64() * 1000.0
    }

    /// A frame that is not kept still moves the clock on, and is what the next is measured from.
    pub fn add(&mut self, frame: &Completed, number: u64, cpu: Span, is_kept: bool) {
        let plan = frame.program.plan();
        let submits = self.submit_spans(frame, cpu);
        let passes = self.pass_timings(frame, &submits);
        let on_gpu = submits.iter().map(|span| span.end).reduce(f64::max);
        let completed_at = on_gpu.unwrap_or(self.ms(frame.seen_at));
        // The two clocks cannot be subtracted from each other.
        let previous = self.neighbours.front().filter(|(last, _)| last.is_empty() == submits.is_empty());
        let earlier = || self.neighbours.iter().flat_map(|(submits, _)| submits.iter().copied());
        let gpu_ms = on_gpu.map(|_| covered(earlier().chain(submits.iter().copied())) - covered(earlier()));
        let timing = FrameTiming {
            number,
            plan: plan.clone(),
            strategy: frame.program.strategy.clone(),
            cpu,
            completed_at,
            interval_ms: previous.map(|(_, last_end)| completed_at - last_end),
            gpu_ms,
            overlap_ms: (submits.iter().map(|span| span.length()).sum::<f64>() - gpu_ms.unwrap_or(0.0)).max(0.0),
            submits,
            passes,
        };
        self.neighbours.push_front((timing.submits.clone(), completed_at));
        self.neighbours.truncate(NEIGHBOURS);
        if is_kept {
            self.keep(timing);
        }
    }

    pub fn keep(&mut self, frame: FrameTiming) {
        if self.frames.len() == FRAMES_KEPT {
            self.frames.pop_front();
        }
        self.frames.push_back(frame);
    }

    fn submit_spans(&mut self, frame: &Completed, cpu: Span) -> Vec<Span> {
        self.clock.set_period(frame.timestamp_period_ns);
        if let Some([first, _]) = frame.submit_stamps.first() {
            self.clock.advance(*first, cpu.end);
        }
        let span = |(&stamps, submit): (&[u64; 2], &Submit)| {
            // A submit can start while the one before it drains. That time is counted once.
            let (span, free_at) = (self.clock.span(stamps), &mut self.queue_free_at[submit.queue]);
            let start = span.start.max(*free_at);
            *free_at = span.end.max(start);
            Span { start, end: *free_at }
        };
        frame.submit_stamps.iter().zip(&frame.program.plan().submits).map(span).collect()
    }

    fn pass_timings(&mut self, frame: &Completed, submits: &[Span]) -> Vec<PassTiming> {
        let mut passes = Vec::new();
        for (submit, planned) in frame.program.plan().submits.iter().enumerate() {
            for _ in planned.passes() {
                let label = frame.program.jobs()[passes.len()].task.label.clone();
                let readings = &frame.readings[passes.len()];
                let clocks = Some(readings.clocks).filter(|clocks| !clocks.contains(&0));
                let mut span = frame.pass_stamps.get(passes.len()).copied().or(clocks).map(|raw| self.clock.span(raw));
                if let (Some(_), Some(own), Some(whole)) = (clocks, span, submits.get(submit))
                    && (own.end - whole.end).abs() > whole.length() + FAR_OFF_MS
                {
                    (self.distrusts_shader_clock, span) = (true, None);
                }
                passes.push(PassTiming { label, queue: planned.queue, span });
            }
        }
        passes
    }

    /// The arrows that end in the frame at `index` of `frames`.
    pub fn handovers(frames: &[FrameTiming], index: usize) -> impl Iterator<Item = Handover<'_>> {
        let plan = &*frames[index].plan;
        let submits = plan.submits.iter().zip(&frames[index].submits);
        submits.flat_map(move |(submit, span)| {
            submit.waits.iter().filter_map(move |wait| {
                let source = &frames[index.checked_sub(wait.frames_ago as usize)?];
                let mut signallers = source.plan.submits.iter().zip(&source.submits);
                let (signaller, signalled) = signallers.find(|(submit, _)| {
                    submit.signals.iter().any(|signal| {
                        source.plan.semaphores[signal.semaphore].identity == plan.semaphores[wait.semaphore].identity
                    })
                })?;
                Some(Handover { from: (signaller.queue, signalled.end), to: (submit.queue, span.start), wait, plan })
            })
        })
    }

    /// Each pass's median time over the last `frames`.
    pub fn pass_ms(&self, frames: usize) -> HashMap<PassLabel, f64> {
        let mut times: HashMap<PassLabel, Vec<f64>> = HashMap::new();
        for pass in self.frames.iter().rev().take(frames).flat_map(|frame| &frame.passes) {
            times.entry(pass.label.clone()).or_default().extend(pass.span.map(Span::length));
        }
        times.into_iter().filter_map(|(pass, times)| Some((pass, median(times)?))).collect()
    }
}
