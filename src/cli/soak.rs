//! `synclab soak`.

use super::options::{DeviceOptions, Json, QueueSource, SettingsOptions, parse_frames};
use super::terminal::{self, Outcome, Progress};
use crate::engine::Engine;
use crate::engine::breaking::configure;
use crate::engine::detectors::Conclusion;
use crate::engine::summary::Summary;
use crate::error::{Error, Result};
use crate::experiment::soak::{Soak, SoakRecord};
use crate::gpu::info::DeviceKind;
use crate::interrupt;
use crate::settings::Settings;
use crate::spelling;
use clap::{Args, value_parser};
use serde::Serialize;
use std::time::Instant;

const DEFAULT_SECONDS: u64 = 60;

/// The command line of `synclab soak`.
#[derive(Args)]
pub struct SoakOptions {
    /// Stop after this long [default: 60, unless --frames is given]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    seconds: Option<u64>,
    /// Stop after this many frames
    #[arg(long, value_name = "N", value_parser = parse_frames)]
    frames: Option<u64>,
    /// Decides every switch [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The mean number of frames from one switch to the next
    #[arg(long, value_name = "FRAMES", default_value_t = 90, value_parser = value_parser!(u64).range(2..=1_000_000))]
    gap: u64,
    #[command(flatten)]
    settings: SettingsOptions,
    #[command(flatten)]
    device: DeviceOptions,
    #[command(flatten)]
    json: Json,
}

#[derive(Serialize)]
struct SoakReport {
    #[serde(flatten)]
    summary: Summary,
    #[serde(flatten)]
    record: SoakRecord,
    seed: u64,
    replay: String,
}

pub fn run(options: &SoakOptions) -> Result<Outcome> {
    let config = options.settings.load()?;
    let context = options.device.open_headless(Default::default())?;
    let is_software = context.device().info().kind == DeviceKind::Software;
    let (particles, size) = if is_software { (2000, [96, 64]) } else { (20_000, [256, 144]) };
    let seed = options.seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
    let advise_replay = |command: &str| terminal::warn(format_args!("to replay this: {}", spelling::one_line(command)));
    interrupt::catch();
    let defaults = Settings { particles, size, ..Settings::default() };
    let (settings, edits) = configure(&config, &[], defaults, context.device().capabilities())?;
    let mut engine = Engine::new(&context, &settings).inspect_err(|failure| {
        if matches!(failure, Error::Machine(_)) {
            advise_replay(&options.replay(seed, 1));
        }
    })?;
    engine.set_edits(edits);
    // The engine must be the device's last holder.
    drop(context);

    let mut soak = Soak::new(engine, seed, options.gap);
    run_frames(&mut soak, options).inspect_err(|_| advise_replay(&options.replay(seed, soak.frames() + 1)))?;
    let (summary, record) = soak.conclude();
    let report = SoakReport { replay: options.replay(seed, summary.frames), summary, record, seed };
    options.json.print(&report, format_args!("seed        {seed}\n{}{}", report.record, report.summary))?;
    let all_is_well = report.summary.conclusion == Some(Conclusion::Correct);
    if !all_is_well {
        advise_replay(&report.replay);
    }
    Ok(Outcome::clean_if(all_is_well))
}

fn run_frames(soak: &mut Soak, options: &SoakOptions) -> Result<()> {
    let progress = Progress::new("Soaking");
    let (started, seconds) = (Instant::now(), options.seconds.or(options.frames.is_none().then_some(DEFAULT_SECONDS)));
    loop {
        let by_time = seconds.map_or(0.0, |seconds| started.elapsed().as_secs_f64() / seconds as f64);
        let done = by_time.max(options.frames.map_or(0.0, |frames| (soak.frames() + 1) as f64 / frames as f64));
        progress.show("Soaking", done);
        let is_last = done >= 1.0 || soak.has_finding() || interrupt::requested();
        soak.frame(is_last)?;
        if is_last {
            return Ok(());
        }
    }
}

impl SoakOptions {
    fn replay(&self, seed: u64, frames: u64) -> String {
        let config = self.settings.config.iter().map(|file| ("--config", file.display().to_string()));
        let assignments = self.settings.assignments.iter().map(|assignment| ("--set", assignment.clone()));
        let device = self.device.device.iter().map(|device| ("--device", device.clone()));
        let validate = if self.device.validate { " --validate" } else { "" };
        let command = format!("synclab soak --seed {seed} --frames {frames} --gap {}{validate}", self.gap);
        let queues = (self.device.queues == Some(QueueSource::Split)).then(|| ("--queues", "split".into()));
        spelling::command_line(command, config.chain(assignments).chain(device).chain(queues))
    }
}
