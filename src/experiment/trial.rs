//! Measures variants against the first of them, a block at a time, in rounds of random order, until
//! the verdicts are sure or the time is over.
//!
//! Instruments change the shaders, and with them what the GPU may optimize. So the timed rounds run without them, and
//! untimed rounds in between prove with them that each variant is correct.

use super::block::{self, Sample};
use super::block_length::BlockLength;
use super::comparison::{Comparison, Measured};
use super::emulation::{self, EmulatedUse};
use super::stopping::Stopping;
use super::variant::Variant;
use crate::engine::Engine;
use crate::engine::prewarm::prewarm;
use crate::error::Result;
use crate::gpu::info::DeviceKind;
use crate::gpu::memory::{self, Description, Memory, MemoryLocation};
use crate::measure::distribution::median;
use crate::settings::Settings;
use crate::sync::edit::Edit;
use std::time::Instant;

/// Blocks are sized for this many rounds: enough for ranks to shrug off a few stalls, while most frames are timed.
const ROUNDS_AIMED_AT: f64 = 20.0;
/// Longer blocks would let drift into a round, and keep Ctrl-C waiting.
const LONGEST_BLOCK_MS: f64 = 250.0;
/// Every arm runs as many frames, so those of a far slower one set their number: it gets this many blocks' time.
const SLOWEST_BLOCK: f64 = 2.0;
/// A fifth of the measuring time, within these seconds.
const WARM_UP: [f64; 2] = [0.25, 2.0];
/// The timed rounds from one proving round to the next. Races come and go, so a long trial looks more than once.
const ROUNDS_A_PROOF: usize = 10;

/// What a round does with each arm.
#[derive(Clone, Copy, PartialEq)]
enum RoundKind {
    /// Makes the pipelines, so that no block waits for a compiler.
    Compiling,
    /// Gives samples that only size the blocks.
    WarmingUp,
    /// Runs with the instruments, and gives no sample.
    Proving,
    Timing,
}

/// A variant in a trial, and what has been measured of it.
struct Arm {
    variant: Variant,
    /// What the variant's timed blocks run.
    timed: Settings,
    record: Measured,
    samples: Vec<Sample>,
    /// It is surely slower than the baseline, and runs no more.
    has_lost: bool,
}

impl Arm {
    fn times_ms(&self) -> Vec<f64> {
        self.samples.iter().map(|sample| sample.frame_ms).collect()
    }
}

/// A comparison in progress.
pub struct Trial {
    title: String,
    /// The variants, and then the control: the first of them once more.
    arms: Vec<Arm>,
    stopping: Stopping,
    /// It never falls, though the trial may turn out to need more rounds.
    progress: f64,
    length: BlockLength,
    /// Whether the variants can take turns in the same memory.
    shares_memory: bool,
    /// False if the variants differ in their instruments, whose cost is then the question.
    times_without_instruments: bool,
    engine: Option<Engine>,
    random: fastrand::Rng,
    /// The arms that this round has yet to run.
    due: Vec<usize>,
    round_kind: RoundKind,
    /// The seconds of warming up that remain.
    warm_up_left: f64,
    caveats: Vec<String>,
}

impl Trial {
    /// `host` lends its device and pipelines, and is not disturbed. There has to be a variant.
    pub fn new(host: &Engine, title: &str, mut variants: Vec<Variant>, seconds: f64) -> Result<Self> {
        variants.push(Variant { name: "A/A control".into(), ..variants[0].clone() });
        let device = host.device().capabilities();
        let times_without_instruments = Variant::have_same_instruments(&variants);
        let as_timed = |it: &Variant| if times_without_instruments { it.without_instruments() } else { it.clone() };
        let fingerprints =
            variants.iter().map(|variant| as_timed(variant).fingerprint(device)).collect::<Result<Vec<_>>>()?;
        // What a fault leaves in memory, or in the checker's state, must not be laid at another variant's door.
        let shares_memory = fingerprints.iter().all(|fingerprint| fingerprint.resources == fingerprints[0].resources)
            && variants.iter().all(|variant| variant.edits.is_empty());
        for (variant, fingerprint) in variants.iter_mut().zip(&fingerprints).skip(1) {
            if *fingerprint == fingerprints[0] {
                variant.notes.push("this device runs both sides identically".into());
            }
        }
        let arm = |(variant, fingerprint): (Variant, _)| Arm {
            record: Measured::of(&variant, EmulatedUse::of(&variant.settings, fingerprint, device)),
            timed: as_timed(&variant).settings,
            variant,
            samples: Vec::new(),
            has_lost: false,
        };
        let warm_up_left =
            if device.kind == DeviceKind::Software { 0.0 } else { (seconds / 5.0).clamp(WARM_UP[0], WARM_UP[1]) };
        Ok(Self {
            title: title.into(),
            length: BlockLength::least(variants.iter().map(|variant| &variant.settings)),
            stopping: Stopping::new(seconds, variants.len() - 1),
            arms: variants.into_iter().zip(&fingerprints).map(arm).collect(),
            progress: 0.0,
            shares_memory,
            times_without_instruments,
            engine: None,
            random: fastrand::Rng::new(),
            due: Vec::new(),
            round_kind: RoundKind::Compiling,
            warm_up_left,
            caveats: device_caveats(host),
        })
    }

    /// For seconds that the user did not choose: the trial goes past them for ample rounds, and while it is not sure.
    pub fn be_patient(&mut self, device: DeviceKind) {
        self.stopping.be_patient(device);
    }

    /// For the winners of a search, which has warmed the GPU up: each is judged against each other one.
    pub fn be_a_final(&mut self) {
        self.stopping.be_a_final(self.arms.len() - 1);
        self.warm_up_left = 0.0;
    }

    /// How much of the trial is done, from 0 to 1, if it does not become sure before its time is over.
    pub fn progress(&self) -> f64 {
        self.progress
    }

    pub fn is_done(&self) -> bool {
        self.due.is_empty() && self.stopping.is_over()
    }

    /// Takes one arm's turn, which is one block once all is compiled. The host must have no frame in flight.
    pub fn step(&mut self, host: &Engine) -> Result<()> {
        if self.due.is_empty() {
            self.due = (0..self.arms.len()).filter(|&arm| !self.arms[arm].has_lost).collect();
            self.random.shuffle(&mut self.due);
        }
        let index = self.due.pop().expect("a round has blocks");
        let validation_errors = || host.device().instance.validation.verdict().errors;
        let (started, waited, errors_before) = (Instant::now(), host.context().waited_for_turns(), validation_errors());
        let ran = self.run_arm(host, index);
        let Arm { variant, record, .. } = &mut self.arms[index];
        if let Some((before, after)) = errors_before.zip(validation_errors()) {
            *record.validation_errors.get_or_insert(0) += after - before;
        }
        ran.map_err(|failure| failure.concerning(format_args!("variant `{}`", variant.name)))?;

        let seconds = started.elapsed().saturating_sub(host.context().waited_for_turns() - waited).as_secs_f64();
        match self.round_kind {
            RoundKind::Compiling => {}
            RoundKind::WarmingUp => self.warm_up_left -= seconds,
            RoundKind::Proving | RoundKind::Timing => self.stopping.spent_seconds += seconds,
        }
        if self.due.is_empty() {
            self.end_round();
        }
        let is_under_way = self.round_kind == RoundKind::Timing && !self.due.is_empty();
        let of_the_round = if is_under_way { 1.0 - self.due.len() as f64 / self.arms.len() as f64 } else { 0.0 };
        self.progress = self.progress.max(self.stopping.progress(of_the_round));
        Ok(())
    }

    fn end_round(&mut self) {
        match self.round_kind {
            RoundKind::WarmingUp => self.fit_blocks(),
            RoundKind::Timing => self.look(),
            RoundKind::Compiling | RoundKind::Proving => {}
        }
        let lacks_tags = |arm: &Arm| arm.variant.settings.tags && !arm.timed.tags;
        let proof_is_due = self.stopping.rounds.is_multiple_of(ROUNDS_A_PROOF) && self.arms.iter().any(lacks_tags);
        self.round_kind = match self.round_kind {
            RoundKind::Compiling => RoundKind::WarmingUp,
            RoundKind::WarmingUp if self.warm_up_left > 0.0 => RoundKind::WarmingUp,
            RoundKind::WarmingUp | RoundKind::Timing if proof_is_due => RoundKind::Proving,
            _ => RoundKind::Timing,
        };
    }

    fn look(&mut self) {
        let times: Vec<_> = self.arms.iter().map(Arm::times_ms).collect();
        let (control, variants) = times.split_last().expect("there is a control");
        for loser in self.stopping.end_round(&variants.iter().map(Vec::as_slice).collect::<Vec<_>>(), control) {
            self.arms[loser].has_lost = true;
        }
    }

    fn run_arm(&mut self, host: &Engine, index: usize) -> Result<()> {
        let Arm { variant, timed, record, samples, .. } = &mut self.arms[index];
        match self.round_kind {
            RoundKind::Compiling => [&variant.settings, timed].into_iter().for_each(|settings| prewarm(host, settings)),
            RoundKind::Proving => {
                // Memory that was written without tags would read as wrong, and a second scene might not fit.
                self.engine = None;
                block::run(&mut fresh_engine(host, &variant.settings, &variant.edits)?, self.length, record)?;
            }
            RoundKind::WarmingUp | RoundKind::Timing if self.shares_memory => {
                let engine = match &mut self.engine {
                    Some(engine) => engine,
                    None => self.engine.insert(host.sibling(timed)?),
                };
                // The detour makes every block begin with a switch, even the control's after the baseline's.
                engine.apply(&Settings { seed: !timed.seed, ..timed.clone() })?;
                engine.apply(timed)?;
                samples.push(block::time(engine, self.length, record)?);
            }
            // Switching in place would hand each variant the same addresses every time, and with them any luck that
            // they bring. So every block, the control's too, allocates anew behind a spacer, and luck shows as noise.
            RoundKind::WarmingUp | RoundKind::Timing => {
                let shape =
                    memory::Shape::Buffer { size: self.random.u64(1..=64) << 16, location: MemoryLocation::Device };
                let _spacer = Memory::new(host.device(), Description::single("spacer", shape))?;
                samples.push(block::time(&mut fresh_engine(host, timed, &variant.edits)?, self.length, record)?);
            }
        }
        Ok(())
    }

    /// Sizes the blocks by a round of the warm-up, whose samples are then thrown away.
    fn fit_blocks(&mut self) {
        let times: Vec<_> = self.arms.iter_mut().flat_map(|arm| arm.samples.drain(..)).map(|it| it.frame_ms).collect();
        let frame_ms = times.iter().map(|ms| ms / SLOWEST_BLOCK).fold(median(times.clone()).unwrap_or(0.0), f64::max);
        let block_ms =
            (1000.0 * self.stopping.seconds / ROUNDS_AIMED_AT / self.arms.len() as f64).min(LONGEST_BLOCK_MS);
        let waits = |arm: &Arm| arm.variant.settings.frames_in_flight == 1 || arm.variant.settings.serialize;
        self.length = self.length.fitted(frame_ms, block_ms, self.arms.iter().any(waits));
        let most_frames = self.stopping.longest_thorough_round_ms().map(|ms| ms / frame_ms / self.arms.len() as f64);
        if let Some(length) = most_frames.and_then(|frames| self.length.thorough(frame_ms, frames as usize)) {
            self.length = length;
            self.stopping.be_thorough();
        }
    }

    /// What the whole rounds so far show, if there is one.
    pub fn conclude(self) -> Option<Comparison> {
        let Self { title, arms, length, shares_memory, times_without_instruments, stopping, mut caveats, .. } = self;
        caveats.extend(stopping.caveat());
        let measured = |Arm { mut record, samples, .. }| {
            let samples: &[Sample] = &samples[..stopping.rounds.min(samples.len())];
            let typical = |time: fn(&Sample) -> f64| median(samples.iter().map(time));
            record.samples_ms = samples.iter().map(|sample| sample.frame_ms).collect();
            record.frame_ms = typical(|sample| sample.frame_ms)?;
            record.cpu_ms = typical(|sample| sample.cpu_ms)?;
            record.latency_ms = typical(|sample| sample.latency_ms)?;
            Some(record)
        };
        let mut variants = arms.into_iter().map(measured).collect::<Option<Vec<_>>>()?;
        note_cpu_bound(&mut variants, &mut caveats);
        let control = variants.pop()?;
        Comparison::judge(title, variants, control, length, !shares_memory, times_without_instruments, caveats)
    }
}

fn fresh_engine(host: &Engine, settings: &Settings, edits: &[Edit]) -> Result<Engine> {
    let mut engine = host.sibling(settings)?;
    engine.set_edits(edits.to_vec());
    Ok(engine)
}

fn note_cpu_bound(arms: &mut [Measured], common: &mut Vec<String>) {
    const CAVEAT: &str = "CPU-bound: the host's recording and submitting set the frame time";
    if arms.iter().all(Measured::is_cpu_bound) {
        return common.push(CAVEAT.into());
    }
    arms.iter_mut().filter(|arm| arm.is_cpu_bound()).for_each(|arm| arm.notes.push(CAVEAT.into()));
}

fn device_caveats(host: &Engine) -> Vec<String> {
    let device = host.device().capabilities();
    let caveats = [
        (device.kind == DeviceKind::Software, "software device: its times say nothing about a GPU"),
        (host.device().instance.validation.verdict().available, "validation is on, and slows every call"),
        (device.emulated_compute_queue, emulation::CAVEAT),
        (!device.has_async_queue(), "no compute family, and no second queue: nothing can run async"),
        (
            device.has_async_queue() && !device.has_two_families(),
            "no compute family: both queues are of the graphics one",
        ),
    ];
    caveats.into_iter().filter(|(applies, _)| *applies).map(|(_, caveat)| caveat.into()).collect()
}
