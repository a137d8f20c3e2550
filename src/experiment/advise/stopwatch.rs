//! Times candidates in one engine that switches between them in place.
//!
//! A block starts at rest, as in a trial. Glances and looks follow each other with no break, which keeps the GPU busy.
//! No checker runs meanwhile, since the host would then set the pace: the last trial checks the winners.

pub use super::thinking::Thinker;
use super::thinking::Thinking;
use crate::engine::Engine;
use crate::error::Result;
use crate::experiment::answer::{SearchLog, Tried};
use crate::experiment::block;
use crate::experiment::block_length::BlockLength;
use crate::experiment::comparison::Measured;
use crate::experiment::series::Series;
use crate::experiment::variant::Variant;
use crate::interrupt;
use crate::measure::distribution::mean;
use crate::measure::timeline::FrameTiming;
use crate::settings::Settings;
use crate::sync::model::fit::TimedSubmit;
use std::collections::HashMap;
use std::time::{Duration, Instant};

/// A search gains more from many readings than from long ones, so its blocks are this much shorter than a trial's.
const BREVITY: f64 = 1.5;
const SET_UP_FRAMES: usize = 2;
/// A fault of the frame itself shows in each of a thousand candidates, and further lines would tell nothing.
const MOST_FAULTS: usize = 20;

/// How closely a candidate is watched.
#[derive(Clone, Copy)]
pub enum Gaze {
    /// For a frame or so, which tells the good from the bad.
    Glance { frames_overlap: bool },
    /// For several, which tells the best from the good.
    Look { predicted_ms: f64 },
}

pub type Candidates<'a> = &'a mut dyn Iterator<Item = (Settings, Gaze)>;

/// What a glance or a look saw.
pub struct CandidateTiming {
    /// Infinite if the candidate is faulty.
    pub frame_ms: f64,
    /// Those of a mean frame, if the device can time them.
    pub submits: Vec<TimedSubmit>,
}

/// What a search needs of a GPU.
pub trait Stopwatch {
    /// One block's frame time, which is infinite if the candidate is faulty.
    fn time(&mut self, candidate: &Settings) -> Result<f64>;
    /// How long the search has been going.
    fn seconds(&self) -> f64;
    /// Watches each candidate in turn, and gives the `thinkers` the time that this leaves them.
    fn watch(&mut self, candidates: Candidates, thinkers: Vec<Thinker>) -> Result<Vec<CandidateTiming>>;
    /// How many thinkers it has room for.
    fn thinkers(&self) -> usize;
}

/// The stopwatch of a real device. It writes down each reading, shows progress, and stops at a signal.
pub struct BlockStopwatch<'a> {
    series: &'a Series<'a>,
    pub log: &'a mut SearchLog,
    /// The title of what is being searched.
    pub stage: &'static str,
    /// The seconds of progress that a second stands for, and the most that there can be.
    pub progress: [f64; 2],
    engine: Engine,
    thinking: Thinking,
    /// A guess at the frame time, by which blocks are sized.
    frame_ms: f64,
    /// The place in the log of each candidate.
    entries: HashMap<Vec<String>, usize>,
    started: Instant,
    waited_before: Duration,
}

/// Instruments would change the times, and the winner is proved with them later.
pub fn as_timed(settings: &Settings) -> Settings {
    Variant::new("", settings.clone()).without_instruments().settings
}

impl<'a> BlockStopwatch<'a> {
    pub fn new(series: &'a Series<'a>, log: &'a mut SearchLog, frame_ms: f64) -> Result<Self> {
        let mut engine = series.host.sibling(&as_timed(series.host.settings()))?;
        engine.stop_checking();
        let thinking = Thinking::on(engine.device().info().kind);
        let (entries, started, waited_before) = (HashMap::new(), Instant::now(), engine.context().waited_for_turns());
        Ok(Self {
            series,
            log,
            stage: "",
            progress: [0.0; 2],
            engine,
            thinking,
            frame_ms,
            entries,
            started,
            waited_before,
        })
    }

    fn run_block(&mut self, candidate: &Settings, record: &mut Measured) -> Result<f64> {
        let length = BlockLength::least([candidate].into_iter()).fitted(BREVITY * self.frame_ms, 0.0, false);
        let (errors_before, timed) = (self.validation_errors(), as_timed(candidate));
        // As in a trial, every block begins with a switch, so that the leader's are like its challengers'.
        if *self.engine.settings() == timed {
            self.engine.apply(&Settings { seed: !timed.seed, ..timed.clone() })?;
        }
        let length = self.with_set_up(length, candidate);
        self.engine.apply(&timed)?;
        let sample = block::time(&mut self.engine, length, record)?;
        record.validation_errors = self.validation_errors_since(errors_before);
        Ok(sample.frame_ms)
    }

    /// New memory is set up by frames of its own, which would use up the lead-in.
    fn with_set_up(&self, length: BlockLength, candidate: &Settings) -> BlockLength {
        let old = self.engine.settings();
        let is_new = self.engine.frames() == 0
            || (&old.concurrent, old.buffering) != (&candidate.concurrent, candidate.buffering);
        BlockLength { lead_in: length.lead_in + if is_new { SET_UP_FRAMES } else { 0 }, ..length }
    }

    fn validation_errors(&self) -> Option<u64> {
        self.engine.device().instance.validation.verdict().errors
    }

    fn validation_errors_since(&self, before: Option<u64>) -> Option<u64> {
        Some(self.validation_errors()? - before?)
    }

    fn show_progress(&self) -> Result<()> {
        self.series.report(self.stage, (self.seconds() * self.progress[0]).min(self.progress[1]));
        interrupt::check()
    }

    fn write_down(&mut self, candidate: &Settings, predicted_ms: Option<f64>, ms: f64) {
        let assignments = candidate.changes_from(self.series.host.settings());
        let entry = *self.entries.entry(assignments).or_insert_with_key(|assignments| {
            let (stage, assignments) = (self.stage.into(), assignments.clone());
            self.log.tried.push(Tried { stage, assignments, predicted_ms, samples_ms: Vec::new() });
            self.log.tried.len() - 1
        });
        self.log.tried[entry].samples_ms.push(ms);
    }

    /// Whether `record` has a fault, which it then writes down.
    fn is_faulty(&mut self, candidate: &Settings, record: &Measured) -> bool {
        let fault = record.fault().map(|fault| format!("{} is {fault}", name(candidate)));
        let faults = &mut self.log.faults;
        faults.extend(fault.clone().filter(|fault| faults.len() < MOST_FAULTS && !faults.contains(fault)));
        fault.is_some()
    }

    fn watch_in_turn(&mut self, candidates: Candidates) -> Result<Vec<CandidateTiming>> {
        let (mut watched, mut frames) = (Vec::new(), Vec::new());
        for (candidate, gaze) in candidates {
            self.show_progress()?;
            let length = match gaze {
                Gaze::Glance { frames_overlap } => {
                    BlockLength::glance(self.frame_ms, candidate.frames_in_flight, frames_overlap)
                }
                Gaze::Look { .. } => BlockLength::look(self.frame_ms, candidate.frames_in_flight),
            };
            let (length, errors_before) = (self.with_set_up(length, &candidate), self.validation_errors());
            let ended = self.engine.run_on(&as_timed(&candidate), length.frames());
            frames.extend(ended.map_err(|failure| failure.concerning(name(&candidate)))?);
            let validation_errors = self.validation_errors_since(errors_before);
            let is_faulty = self.is_faulty(&candidate, &Measured { validation_errors, ..Measured::default() });
            watched.push((candidate, gaze, length, is_faulty));
        }
        frames.extend(self.engine.observe()?.frames);

        let (mut rest, mut timings) = (&frames[..], Vec::new());
        for (candidate, gaze, length, is_faulty) in watched {
            let own = rest.split_off(..length.frames()).expect("every frame is timed");
            let ms = length.frame_ms(own);
            match gaze {
                Gaze::Glance { .. } => self.log.glances += 1,
                Gaze::Look { predicted_ms } => self.write_down(&candidate, Some(predicted_ms), ms),
            }
            let has_times = self.engine.device().info().kind.times_submits();
            let submits = if has_times { timed_submits(&own[length.lead_in..][..length.timed]) } else { Vec::new() };
            timings.push(CandidateTiming { frame_ms: if is_faulty { f64::INFINITY } else { ms }, submits });
        }
        Ok(timings)
    }
}

fn name(candidate: &Settings) -> String {
    format!("variant `{}`", candidate.strategy_label())
}

/// The means of those `frames` that are cut into submits as the last one is.
fn timed_submits(frames: &[FrameTiming]) -> Vec<TimedSubmit> {
    let cut = |frame: &FrameTiming| Vec::from_iter(frame.plan.submits.iter().map(|it| (it.queue, it.passes().count())));
    let steady = cut(frames.last().expect("a frame is timed"));
    let alike: Vec<_> = frames.iter().filter(|frame| cut(frame) == steady).collect();
    let timed = |(index, (queue, passes))| {
        let spans = || alike.iter().filter_map(|frame| frame.submits.get::<usize>(index));
        let span_ms = [mean(spans().map(|span| span.start))?, mean(spans().map(|span| span.end))?];
        Some(TimedSubmit { queue, passes, span_ms })
    };
    steady.into_iter().enumerate().filter_map(timed).collect()
}

impl Stopwatch for BlockStopwatch<'_> {
    fn time(&mut self, candidate: &Settings) -> Result<f64> {
        self.show_progress()?;
        let mut record = Measured::default();
        let ms = self.run_block(candidate, &mut record).map_err(|failure| failure.concerning(name(candidate)))?;
        self.write_down(candidate, None, ms);
        Ok(if self.is_faulty(candidate, &record) { f64::INFINITY } else { ms })
    }

    fn seconds(&self) -> f64 {
        // Beside a window, the time that its frames take is not the search's.
        (self.started.elapsed() + self.waited_before)
            .saturating_sub(self.engine.context().waited_for_turns())
            .as_secs_f64()
    }

    fn watch(&mut self, candidates: Candidates, thinkers: Vec<Thinker>) -> Result<Vec<CandidateTiming>> {
        self.thinking.around(thinkers, || self.watch_in_turn(candidates))
    }

    fn thinkers(&self) -> usize {
        self.thinking.threads
    }
}
