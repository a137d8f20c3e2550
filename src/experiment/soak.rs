//! Switches strategies, counts and sizes at random while memory churns, and watches for anything to go wrong.
//!
//! All that happens follows from the seed and the frame number, so a run can be replayed.

use crate::engine::summary::Summary;
use crate::engine::{Engine, Target};
use crate::error::{Error, Result};
use crate::gpu::device::Device;
use crate::gpu::info::DeviceKind;
use crate::gpu::memory::{Description, Memory, MemoryLocation, Shape};
use crate::measure::distribution::{Distribution, Reservoir};
use crate::settings::{Declaration, Settings};
use fastrand::Rng;
use serde::Serialize;
use std::fmt;
use std::sync::Arc;
use std::time::Instant;

/// Switched besides the strategy. Every further one would multiply the pipelines to compile.
const SCENE_SWITCHES: [&str; 3] = ["renderer", "trails", "timing"];
const FILLER_PIECES: usize = 16;
/// One switch in this many is made while memory is taken up.
const SQUEEZE_PERIOD: usize = 1000;
/// Early, so that a short run has one too.
const FIRST_SQUEEZE: usize = 4;
const SMALLEST_PIECE: u64 = 4096;
const LONGEST_KEPT: usize = 5;
const SAMPLES_KEPT: usize = 64;

/// A soak test in progress: an engine, and what is done to it.
pub struct Soak {
    engine: Engine,
    schedule: SwitchSchedule,
    /// Buffers that nothing uses, of which one is replaced at each switch.
    filler: [Option<Memory>; FILLER_PIECES],
    switch_ms: Reservoir,
    sample_period: u64,
    started: Instant,
    record: SoakRecord,
}

/// What is asked for, and when. It does not depend on what the device accepts.
struct SwitchSchedule {
    random: Rng,
    mean_gap: u64,
    next_frame: u64,
    largest: Settings,
    wanted: Settings,
}

/// What a soak test has seen of switches and of memory.
#[derive(Default, Serialize)]
pub struct SoakRecord {
    switches: usize,
    /// Switches that did not fit, and so were not made.
    refused: usize,
    /// The host's time for a switch and its frame, compiling included.
    switch_ms: Option<Distribution>,
    longest_switches: Vec<TimedSwitch>,
    memory: Vec<MemorySample>,
}

#[derive(Serialize)]
struct TimedSwitch {
    frame: u64,
    ms: f64,
    changes: Vec<String>,
}

#[derive(Serialize)]
struct MemorySample {
    frame: u64,
    seconds: f64,
    /// The process's resident memory, where the system tells it.
    host_bytes: Option<u64>,
    gpu_bytes: u64,
    /// Cached ones, which take most of the host's memory.
    pipelines: usize,
}

impl Soak {
    /// No count or size grows beyond the engine's present ones.
    pub fn new(engine: Engine, seed: u64, mean_gap: u64) -> Self {
        let (largest, wanted) = (engine.settings().clone(), engine.settings().clone());
        Self {
            engine,
            schedule: SwitchSchedule { random: Rng::with_seed(seed), mean_gap, next_frame: 2, largest, wanted },
            filler: Default::default(),
            switch_ms: Reservoir::new(),
            sample_period: 1,
            started: Instant::now(),
            record: SoakRecord::default(),
        }
    }

    pub fn frames(&self) -> u64 {
        self.engine.frames()
    }

    pub fn has_finding(&self) -> bool {
        self.engine.detectors().has_finding()
    }

    /// Runs a frame, after the switch that is due. The last one hashes the state.
    pub fn frame(&mut self, is_last: bool) -> Result<()> {
        let (frame, target) = (self.frames() + 1, Target { hash_state: is_last, ..Target::default() });
        if frame == self.schedule.next_frame {
            self.switch(frame, target)?;
        } else {
            self.engine.frame(target)?;
        }
        if frame.is_multiple_of(self.sample_period) || is_last {
            self.sample_memory(frame);
        }
        if is_last { self.engine.finish() } else { Ok(()) }
    }

    /// Closes the device first, so that validation also speaks of leaks.
    pub fn conclude(self) -> (Summary, SoakRecord) {
        let Self { engine, filler, switch_ms, record, .. } = self;
        drop(filler);
        (Summary::closing(engine), SoakRecord { switch_ms: switch_ms.distribution(), ..record })
    }

    fn switch(&mut self, frame: u64, target: Target) -> Result<()> {
        let (device, random) = (self.engine.device().clone(), &mut self.schedule.random);
        self.filler[usize::from(random.u8(..)) % FILLER_PIECES] = filler(&device, 1 << random.u32(8..=24))?;
        let squeezed =
            if self.record.switches % SQUEEZE_PERIOD == FIRST_SQUEEZE { squeeze(&device)? } else { Vec::new() };
        let wanted = self.schedule.advance();
        let changes = wanted.changes_from(self.engine.settings());

        let started = Instant::now();
        match self.engine.apply(wanted) {
            Err(Error::OutOfMemory(_) | Error::Input(_)) => self.record.refused += 1,
            // The run ends with the next frame, and reports what it has.
            Err(Error::Interrupted) => {}
            other => other?,
        }
        let applying = started.elapsed();
        drop(squeezed);
        let started = Instant::now();
        self.engine.frame(target)?;
        let ms = (applying + started.elapsed()).as_secs_f64() * 1000.0;

        self.record.switches += 1;
        self.switch_ms.add(ms);
        let longest = &mut self.record.longest_switches;
        longest.insert(longest.partition_point(|known| known.ms > ms), TimedSwitch { frame, ms, changes });
        longest.truncate(LONGEST_KEPT);
        Ok(())
    }

    /// The samples thin out as the run grows, so that they span all of it.
    fn sample_memory(&mut self, frame: u64) {
        let samples = &mut self.record.memory;
        if samples.len() == SAMPLES_KEPT {
            self.sample_period *= 2;
            samples.retain(|sample| sample.frame.is_multiple_of(self.sample_period));
        }
        samples.push(MemorySample {
            frame,
            seconds: self.started.elapsed().as_secs_f64(),
            host_bytes: memory_stats::memory_stats().map(|usage| usage.physical_mem as u64),
            gpu_bytes: self.engine.device().reserved_bytes(),
            pipelines: self.engine.context().pipeline_count(),
        });
    }
}

impl SwitchSchedule {
    fn advance(&mut self) -> &Settings {
        let Self { random, largest, wanted, .. } = self;
        // Half of the switches come while the last one's frames are still in flight. Their gaps average 2, so the
        // others' must average 2 * mean_gap - 2.
        let longest_gap = if random.bool() { 3 } else { 4 * self.mean_gap - 5 };
        self.next_frame += random.u64(1..=longest_gap);

        // It is slow and hides races, so it lasts only until the next switch.
        wanted.serialize = false;
        let scene = SCENE_SWITCHES.iter().filter_map(|key| Declaration::find(key).ok());
        let switches: Vec<_> = Settings::strategy_switches().chain(scene).collect();
        for _ in 0..random.u32(1..=3) {
            let declared = switches[random.u32(..switches.len() as u32) as usize];
            let current = declared.get(wanted);
            let others: Vec<_> = declared.domain.choices().iter().filter(|choice| **choice != current).collect();
            let choice = others[random.u32(..others.len() as u32) as usize];
            wanted.set(declared.key, choice).expect("it is one of the setting's own choices");
        }
        match random.u32(..8) {
            0 => wanted.particles = random.u32(1..=largest.particles),
            1 => wanted.size = largest.size.map(|side| random.u32(1..=side)),
            2 if largest.lights > 0 => wanted.lights = random.u32(1..=largest.lights),
            _ => {}
        }
        wanted
    }
}

/// Nothing if it does not fit.
fn filler(device: &Arc<Device>, size: u64) -> Result<Option<Memory>> {
    let shape = Shape::Buffer { size, location: MemoryLocation::Device };
    match Memory::new(device, Description::single("filler", shape)) {
        Err(Error::OutOfMemory(_)) => Ok(None),
        other => other.map(Some),
    }
}

/// Takes all the memory that a discrete GPU will give. Any other shares the host's, and loses only a part.
fn squeeze(device: &Arc<Device>) -> Result<Vec<Memory>> {
    let total = device.info().memory_bytes / if device.info().kind == DeviceKind::Discrete { 1 } else { 8 };
    let (mut taken, mut piece) = (Vec::new(), (total / 16).min(1 << 30));
    // Ever smaller pieces fill the holes too.
    while piece >= SMALLEST_PIECE && device.reserved_bytes() + piece <= total {
        match filler(device, piece)? {
            Some(memory) => taken.push(memory),
            None => piece /= 4,
        }
    }
    Ok(taken)
}

impl fmt::Display for SoakRecord {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "switches    {}, of which {} did not fit", self.switches, self.refused)?;
        for TimedSwitch { frame, ms, changes } in &self.longest_switches {
            writeln!(out, "longest     {ms:.1} ms at frame {frame}: {}", changes.join(" "))?;
        }
        let mut shown: Vec<_> = self.memory.iter().rev().step_by(self.memory.len() / 4 + 1).collect();
        shown.reverse();
        shown.into_iter().try_for_each(|MemorySample { frame, host_bytes, gpu_bytes, pipelines, .. }| {
            let host = host_bytes.map_or("unavailable".into(), |bytes| format!("{} MiB", bytes >> 20));
            writeln!(
                out,
                "memory      host {host}, GPU {} MiB, {pipelines} pipelines at frame {frame}",
                gpu_bytes >> 20
            )
        })
    }
}
