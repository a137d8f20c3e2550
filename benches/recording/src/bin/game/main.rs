//! A headless Vulkan program of a game's size, for measuring what layers cost. It is correctly synchronized.

mod barriers;
mod commands;
mod frame;
mod gpu;
mod graph;
mod pipelines;
mod resources;
mod scene;
mod staging;
mod targets;
mod workers;

use std::{collections::HashSet, fs, path::PathBuf, sync::Arc, thread, time::Instant};

use clap::Parser;
use fastrand::Rng;
use synclab_recording_bench::{GameReport, ProcessUsage, Result};

use crate::{
    frame::Frame,
    gpu::{Gpu, Role},
    graph::{Batch, Graph},
    pipelines::Pipelines,
    scene::{Scene, SceneSize, UNIFORM_STRIDE},
    targets::{Slot, Targets},
    workers::{FRAMES_IN_FLIGHT, Workers},
};

/// Renders frames of a game's size with no window, and prints what a steady one cost, as JSON.
#[derive(Parser)]
struct Options {
    /// Frames to measure
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    frames: u32,
    /// Frames to render before those
    #[arg(long, default_value_t = 4)]
    warm_up: u32,
    /// Indexed draws in a frame
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    draws: u32,
    #[command(flatten)]
    size: SceneSize,
    /// Decides the level, and what each frame sees of it
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Writes the JSON to this file, and not to standard output
    #[arg(long)]
    report: Option<PathBuf>,
}

/// Sums over frames.
#[derive(Default)]
struct Counts {
    passes: usize,
    draws: usize,
    barriers: usize,
    ownership_transfers: usize,
}

impl Counts {
    fn add(&mut self, batch: &Batch) {
        self.passes += batch.passes.len();
        self.draws += batch.passes.iter().map(|pass| pass.draws()).sum::<usize>();
        self.barriers += batch.passes.iter().map(|pass| pass.barriers.count()).sum::<usize>() + batch.releases.count();
        self.ownership_transfers += batch.releases.count();
    }
}

/// The state that lasts from frame to frame.
struct Game<'a> {
    gpu: &'a Gpu,
    pipelines: &'a Pipelines,
    workers: Workers<'a>,
    scene: Scene,
    targets: Targets,
    slots: Vec<Slot>,
    random: Rng,
    draws: usize,
    /// The last value that was submitted on each timeline.
    submitted: [u64; 3],
    counts: Counts,
}

impl<'a> Game<'a> {
    fn load(gpu: &'a Arc<Gpu>, pipelines: &'a Pipelines, workers: Workers<'a>, options: &Options) -> Result<Self> {
        let mut random = Rng::with_seed(options.seed);
        let targets = Targets::new(gpu)?;
        let slot = |_| Slot::new(gpu, pipelines, &targets, options.size.objects.into(), options.draws.into());
        let slots = (0..FRAMES_IN_FLIGHT).map(slot).collect::<Result<_>>()?;
        let mut graph = Graph::new(gpu, [0; 3]);
        let (scene, _staging) = Scene::load(gpu, pipelines, &mut graph, options.size, &mut random)?;
        let submitted = graph.values;
        workers.run(0, graph.batches)?;
        gpu.wait(submitted)?;
        let (draws, counts) = (options.draws as usize, Counts::default());
        Ok(Self { gpu, pipelines, workers, scene, targets, slots, random, draws, submitted, counts })
    }

    fn frame(&mut self, number: usize) -> Result<()> {
        let Self { scene, targets, random, .. } = self;
        let slot = &mut self.slots[number % FRAMES_IN_FLIGHT];
        if number >= FRAMES_IN_FLIGHT {
            self.gpu.wait(slot.finished)?;
        }
        slot.replaced.drain(..).try_for_each(|(_, material)| scene.unload(material))?;
        slot.staging.reset();
        for uniform in slot.uniforms.mapped().chunks_exact_mut(UNIFORM_STRIDE as usize) {
            let offset_and_scale = [random.f32(), random.f32(), 0.0, 1.0];
            uniform[..size_of_val(&offset_and_scale)].copy_from_slice(bytemuck::bytes_of(&offset_and_scale));
        }

        let mut graph = Graph::new(self.gpu, self.submitted);
        graph.begin_batch(Role::Transfer);
        for (name, buffer) in [("positions", &slot.positions), ("bones", &slot.bones), ("lights", &slot.lights)] {
            slot.staging.upload_random(&mut graph, name, buffer, random);
        }
        slot.replaced = scene.stream(self.pipelines, &mut graph, &mut slot.staging, random)?;
        Frame { graph: &mut graph, scene, targets, slot, random, number, draws: self.draws, shared_out: 0 }.build();

        (slot.finished, self.submitted) = (graph.values, graph.values);
        graph.batches.iter().for_each(|batch| self.counts.add(batch));
        self.workers.run(number % FRAMES_IN_FLIGHT, graph.batches)
    }

    fn measure(&mut self, options: &Options) -> Result<GameReport> {
        let steady = options.warm_up as usize..options.warm_up as usize + options.frames as usize;
        (0..steady.start).try_for_each(|number| self.frame(number))?;
        // So that none of the warm-up's work falls into the measured time.
        self.gpu.wait(self.submitted)?;
        self.counts = Counts::default();
        let (before, start) = (ProcessUsage::of_this_process()?, Instant::now());
        steady.clone().try_for_each(|number| self.frame(number))?;
        self.gpu.wait(self.submitted)?;
        let (after, wall) = (ProcessUsage::of_this_process()?, start.elapsed());
        let frames = f64::from(options.frames);
        Ok(GameReport {
            device: self.gpu.name.clone(),
            tools: self.gpu.tools.clone(),
            queues: self.gpu.queues.iter().map(|queue| queue.family).collect::<HashSet<_>>().len(),
            passes: self.counts.passes as f64 / frames,
            draws: self.counts.draws as f64 / frames,
            barriers: self.counts.barriers as f64 / frames,
            ownership_transfers: self.counts.ownership_transfers as f64 / frames,
            cpu_ms: (after.cpu_ms - before.cpu_ms) / frames,
            wall_ms: wall.as_secs_f64() * 1e3 / frames,
            peak_mib: after.peak_mib,
            checksum: crc32fast::hash(self.slots[(steady.end - 1) % FRAMES_IN_FLIGHT].picture.mapped()),
        })
    }
}

impl Drop for Game<'_> {
    fn drop(&mut self) {
        // SAFETY: only this thread submits. After an error, frames may still be using what is about to be destroyed.
        let _ = unsafe { self.gpu.device.device_wait_idle() };
    }
}

fn main() -> Result<()> {
    let options = Options::parse();
    let gpu = Arc::new(Gpu::new()?);
    let pipelines = Pipelines::new(&gpu)?;
    let report = thread::scope(|scope| {
        Game::load(&gpu, &pipelines, Workers::start(scope, &gpu, &pipelines)?, &options)?.measure(&options)
    })?;
    let json = serde_json::to_string_pretty(&report)?;
    match options.report {
        Some(path) => fs::write(path, json)?,
        None => println!("{json}"),
    }
    Ok(())
}
