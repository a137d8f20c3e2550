//! Measures variants against the first of them, a block at a time, in rounds of random order.

use super::block::{self, Sample};
use super::comparison::{Comparison, Measured};
use super::shape::Shape;
use super::variant::Variant;
use crate::engine::Engine;
use crate::error::Result;
use crate::gpu::info::DeviceKind;
use crate::gpu::memory::{self, Description, Home, Memory};
use crate::measure::distribution::median;
use crate::measure::statistics::FEWEST_PAIRS;
use crate::settings::Settings;
use std::time::Instant;

/// Blocks are sized for this many rounds: enough for ranks to shrug off a few stalls, while most frames are timed.
const ROUNDS_AIMED_AT: f64 = 20.0;
const MOST_ROUNDS: usize = 1000;
/// Longer blocks would let drift into a round, and keep Ctrl-C waiting.
const LONGEST_BLOCK_MS: f64 = 250.0;
/// A fifth of the measuring time, within these seconds.
const WARM_UP: [f64; 2] = [0.25, 2.0];
/// Below this many rounds, one stall can hide a real difference.
const THIN_ROUNDS: usize = 10;
/// The share of a frame's time above which the CPU sets the pace.
const CPU_BOUND: f64 = 0.8;

struct Arm {
    variant: Variant,
    record: Measured,
    samples: Vec<Sample>,
}

pub struct Trial {
    title: String,
    /// The variants, and then the control: the first of them once more.
    arms: Vec<Arm>,
    seconds: f64,
    shape: Shape,
    /// Whether the variants can take turns in the same memory.
    shares_memory: bool,
    engine: Option<Engine>,
    random: fastrand::Rng,
    /// The arms that this round has yet to run.
    due: Vec<usize>,
    /// The seconds of it that are left, until it is over.
    warm_up: Option<f64>,
    rounds: usize,
    spent: f64,
    taints: Vec<String>,
}

impl Trial {
    /// `host` lends its device and pipelines, and is not disturbed. There has to be a variant.
    pub fn new(host: &Engine, title: &str, mut variants: Vec<Variant>, seconds: f64) -> Result<Self> {
        variants.push(Variant { name: "A/A control".into(), ..variants[0].clone() });
        let device = host.device.abilities();
        let footprints = variants.iter().map(|variant| variant.footprint(device)).collect::<Result<Vec<_>>>()?;
        // What a fault leaves in memory, or in the checker's books, must not be laid at another variant's door.
        let shares_memory = footprints.iter().all(|footprint| footprint.resources == footprints[0].resources)
            && variants.iter().all(|variant| variant.edits.is_empty());
        for (variant, footprint) in variants.iter_mut().zip(&footprints).skip(1) {
            if *footprint == footprints[0] {
                variant.notes.push("this device runs both sides identically".into());
            }
        }
        let arm = |variant: Variant| Arm { record: Measured::of(&variant), variant, samples: Vec::new() };
        let warm_up =
            if device.kind == DeviceKind::Software { 0.0 } else { (seconds / 5.0).clamp(WARM_UP[0], WARM_UP[1]) };
        Ok(Self {
            title: title.into(),
            shape: Shape::least(variants.iter().map(|variant| &variant.settings)),
            arms: variants.into_iter().map(arm).collect(),
            seconds,
            shares_memory,
            engine: None,
            random: fastrand::Rng::new(),
            due: Vec::new(),
            warm_up: Some(warm_up),
            rounds: 0,
            spent: 0.0,
            taints: device_taints(host),
        })
    }

    /// From 0 to 1.
    pub fn progress(&self) -> f64 {
        let rounds = self.arms.iter().map(|arm| arm.samples.len() as f64).sum::<f64>() / self.arms.len() as f64;
        (self.spent / self.seconds).min(rounds / FEWEST_PAIRS as f64).min(1.0)
    }

    pub fn is_done(&self) -> bool {
        self.due.is_empty() && (self.progress() >= 1.0 || self.rounds == MOST_ROUNDS)
    }

    /// Runs one block. The host must have no frame in flight.
    pub fn step(&mut self, host: &Engine) -> Result<()> {
        if self.due.is_empty() {
            self.due = (0..self.arms.len()).collect();
            self.random.shuffle(&mut self.due);
        }
        let index = self.due.pop().expect("a round has blocks");
        let validation_errors = || host.device.instance.validation.verdict().errors.unwrap_or(0);
        let (started, errors_before) = (Instant::now(), validation_errors());
        let sample = if self.shares_memory { self.run_in_place(host, index) } else { self.run_afresh(host, index) }?;
        self.arms[index].samples.push(sample);
        self.arms[index].record.validation_errors += validation_errors() - errors_before;

        let seconds = started.elapsed().as_secs_f64();
        match &mut self.warm_up {
            Some(left) => *left -= seconds,
            None => self.spent += seconds,
        }
        match self.warm_up {
            _ if !self.due.is_empty() => {}
            Some(left) => {
                self.fit_blocks();
                self.warm_up = (left > 0.0).then_some(left);
            }
            None => self.rounds += 1,
        }
        Ok(())
    }

    fn run_in_place(&mut self, host: &Engine, index: usize) -> Result<Sample> {
        let Arm { variant: Variant { settings, .. }, record, .. } = &mut self.arms[index];
        let engine = match &mut self.engine {
            Some(engine) => engine,
            None => self.engine.insert(host.sibling(settings)?),
        };
        // The detour makes every block begin with a switch, even the control's after the baseline's.
        engine.apply(&Settings { seed: !settings.seed, ..settings.clone() })?;
        engine.apply(settings)?;
        block::run(engine, self.shape, record)
    }

    /// Switching in place would hand each variant the same addresses every time, and with them any luck that they
    /// bring. So every block, the control's too, allocates anew behind a spacer, and luck shows as noise.
    fn run_afresh(&mut self, host: &Engine, index: usize) -> Result<Sample> {
        let shape = memory::Shape::Buffer { size: self.random.u64(1..=64) << 16, home: Home::Device };
        let spacer = Description::single("spacer", shape);
        let _spacer = Memory::new(&host.device, spacer)?;
        let Arm { variant, record, .. } = &mut self.arms[index];
        let mut engine = host.sibling(&variant.settings)?;
        engine.set_edits(variant.edits.clone());
        block::run(&mut engine, self.shape, record)
    }

    /// Sizes the blocks by a round of the warm-up, whose samples are then thrown away.
    fn fit_blocks(&mut self) {
        let samples = self.arms.iter_mut().flat_map(|arm| arm.samples.drain(..));
        let frame_ms = median(samples.map(|sample| sample.frame_ms)).expect("a round has blocks");
        let block_ms = (1000.0 * self.seconds / ROUNDS_AIMED_AT / self.arms.len() as f64).min(LONGEST_BLOCK_MS);
        let waits = |arm: &Arm| arm.variant.settings.frames_in_flight == 1 || arm.variant.settings.serialize;
        self.shape = self.shape.fitted(frame_ms, block_ms, self.arms.iter().any(waits));
    }

    /// What the whole rounds so far show, if there is one.
    pub fn conclude(self) -> Option<Comparison> {
        let Self { title, arms, shape, shares_memory, rounds, mut taints, .. } = self;
        if rounds < FEWEST_PAIRS {
            taints.push(format!("stopped after {rounds} of the {FEWEST_PAIRS} rounds that a verdict needs"));
        } else if rounds < THIN_ROUNDS {
            taints
                .push(format!("thin data: under {THIN_ROUNDS} rounds can miss a real difference; allow more seconds"));
        }
        let measured = |Arm { mut record, samples, .. }| {
            let samples: &[Sample] = &samples[..rounds];
            let typical = |time: fn(&Sample) -> f64| median(samples.iter().map(time));
            record.samples_ms = samples.iter().map(|sample| sample.frame_ms).collect();
            record.frame_ms = typical(|sample| sample.frame_ms)?;
            record.cpu_ms = typical(|sample| sample.cpu_ms)?;
            record.latency_ms = typical(|sample| sample.latency_ms)?;

            Some(record)
        };
        let mut variants = arms.into_iter().map(measured).collect::<Option<Vec<_>>>()?;
        note_cpu_bound(&mut variants, &mut taints);
        let control = variants.pop()?;
        Comparison::judge(title, variants, control, shape, !shares_memory, taints)
    }
}

fn note_cpu_bound(arms: &mut [Measured], common: &mut Vec<String>) {
    const TAINT: &str = "CPU-bound: the host's recording and submitting set the frame time";
    let is_bound = |arm: &Measured| arm.cpu_ms > CPU_BOUND * arm.frame_ms;
    if arms.iter().all(is_bound) {
        return common.push(TAINT.into());
    }
    arms.iter_mut().filter(|arm| is_bound(arm)).for_each(|arm| arm.notes.push(TAINT.into()));
}

fn device_taints(host: &Engine) -> Vec<String> {
    let device = host.device.abilities();
    let taints = [
        (device.kind == DeviceKind::Software, "software device: its times say nothing about a GPU"),
        (host.device.instance.validation.verdict().available, "validation is on, and slows every call"),
        (device.queues.len() == 1, "no compute family, and no second queue: nothing can run async"),
        (
            device.queues.len() > 1 && !device.has_two_families(),
            "no compute family: both queues are of the graphics one",
        ),
    ];
    taints.into_iter().filter(|(applies, _)| *applies).map(|(_, taint)| taint.into()).collect()
}
