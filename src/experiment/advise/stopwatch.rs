//! Times candidates a block at a time, in one engine that switches between them in place.

use crate::engine::Engine;
use crate::error::Result;
use crate::experiment::answer::{SearchLog, Tried};
use crate::experiment::block;
use crate::experiment::block_length::BlockLength;
use crate::experiment::comparison::Measured;
use crate::experiment::series::Series;
use crate::experiment::variant::Variant;
use crate::interrupt;
use crate::settings::Settings;
use std::collections::HashMap;
use std::time::{Duration, Instant};

/// A search gains more from many readings than from long ones, so its blocks are this much shorter than a trial's.
const BREVITY: f64 = 1.5;

/// What a search needs of a GPU.
pub trait Stopwatch {
    /// One reading of the frame time, which is infinite if the candidate is faulty.
    fn time(&mut self, candidate: &Settings, predicted_ms: Option<f64>) -> Result<f64>;
    /// How long the search has been going.
    fn seconds(&self) -> f64;
    /// How often each of so many threads can run `work` in a second, side by side.
    fn runs_a_second(&self, threads: usize, work: &dyn Fn() -> f64) -> f64;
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
        let engine = series.host.sibling(&as_timed(series.host.settings()))?;
        let (entries, started, waited_before) = (HashMap::new(), Instant::now(), engine.context().waited_for_turns());
        Ok(Self { series, log, stage: "", progress: [0.0; 2], engine, frame_ms, entries, started, waited_before })
    }

    fn run_block(&mut self, candidate: &Settings, record: &mut Measured) -> Result<f64> {
        let length = BlockLength::least([candidate].into_iter()).fitted(BREVITY * self.frame_ms, 0.0, false);
        let errors = |engine: &Engine| engine.device().instance.validation.verdict().errors;
        let (errors_before, timed) = (errors(&self.engine), as_timed(candidate));
        // As in a trial, every block begins with a switch, so that the leader's are like its challengers'.
        if *self.engine.settings() == timed {
            self.engine.apply(&Settings { seed: !timed.seed, ..timed.clone() })?;
        }
        let old = self.engine.settings();
        let needs_memory = (&old.concurrent, old.buffering) != (&timed.concurrent, timed.buffering);
        self.engine.apply(&timed)?;
        if needs_memory {
            // New memory is set up by frames of its own, which would use up the lead-in.
            block::run(&mut self.engine, BlockLength { lead_in: 2, timed: 0, tail: 0 }, record)?;
        }
        let sample = block::time(&mut self.engine, length, record)?;
        record.validation_errors = errors(&self.engine).zip(errors_before).map(|(after, before)| after - before);
        Ok(sample.frame_ms)
    }
}

impl Stopwatch for BlockStopwatch<'_> {
    fn time(&mut self, candidate: &Settings, predicted_ms: Option<f64>) -> Result<f64> {
        interrupt::check()?;
        self.series.report(self.stage, (self.seconds() * self.progress[0]).min(self.progress[1]));
        let (assignments, mut record) = (candidate.changes_from(self.series.host.settings()), Measured::default());
        let name = || format!("variant `{}`", candidate.strategy_label());
        let ms = self.run_block(candidate, &mut record).map_err(|failure| failure.concerning(name()))?;
        let entry = *self.entries.entry(assignments).or_insert_with_key(|assignments| {
            let (stage, assignments) = (self.stage.into(), assignments.clone());
            self.log.tried.push(Tried { stage, assignments, predicted_ms, samples_ms: Vec::new() });
            self.log.tried.len() - 1
        });
        self.log.tried[entry].samples_ms.push(ms);
        let Some(fault) = record.fault() else { return Ok(ms) };
        self.log.faults.push(format!("{} is {fault} {}", name(), record.hazards.join("; ")).trim_end().into());
        Ok(f64::INFINITY)
    }

    fn seconds(&self) -> f64 {
        // Beside a window, the time that its frames take is not the search's.
        (self.started.elapsed() + self.waited_before)
            .saturating_sub(self.engine.context().waited_for_turns())
            .as_secs_f64()
    }

    fn runs_a_second(&self, threads: usize, work: &dyn Fn() -> f64) -> f64 {
        let timed = |_| {
            let started = Instant::now();
            std::hint::black_box(work());
            started.elapsed().as_secs_f64()
        };
        let cores = std::thread::available_parallelism().map_or(1, usize::from).min(threads);
        cores as f64 / threads as f64 / (0..4).map(timed).fold(f64::INFINITY, f64::min)
    }
}
