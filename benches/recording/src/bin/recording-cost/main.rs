//! Measures what recording and checking the game cost, beside Khronos synchronization validation.

mod runs;

use std::{fs, path::PathBuf, process::ExitCode};

use clap::Parser;
use serde::Serialize;
use serde_json::{Map, json};
use synclab_recording_bench::{GameReport, Result};

use crate::runs::{Programs, Recorded, Runner};

/// The short recording has this part of the long one's frames.
const SHORT_DIVISOR: u32 = 4;

/// Prints the CPU time that synclab and synchronization validation each add to a frame of the game.
#[derive(Parser)]
struct Options {
    /// Steady frames in each run. A second recording has a quarter as many
    #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u32).range(i64::from(SHORT_DIVISOR)..))]
    frames: u32,
    /// How often all the runs are made, one after the other
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Also writes the figures and every run to this file
    #[arg(long)]
    json: Option<PathBuf>,
    #[command(flatten)]
    programs: Programs,
}

/// One run of each kind. A difference or a ratio is taken within a round, so that a machine's drift cancels.
#[derive(Serialize)]
struct Round {
    frames: u32,
    alone: GameReport,
    long: Recorded,
    validated: GameReport,
    heuristic: GameReport,
    short: Recorded,
}

impl Round {
    fn run(runner: &Runner, frames: u32) -> Result<Self> {
        Ok(Self {
            frames,
            alone: runner.alone(frames)?,
            long: runner.recorded(frames)?,
            validated: runner.validated(frames, false)?,
            heuristic: runner.validated(frames, true)?,
            short: runner.recorded(frames / SHORT_DIVISOR)?,
        })
    }

    fn added_ms(&self, report: &GameReport) -> f64 {
        report.cpu_ms - self.alone.cpu_ms
    }

    /// By the difference between the two recordings, which leaves out starting up and loading the level.
    fn per_frame(&self, total: fn(&Recorded) -> f64) -> f64 {
        (total(&self.long) - total(&self.short)) / f64::from(self.frames - self.frames / SHORT_DIVISOR)
    }

    /// Each figure's key in the JSON, its label and its value.
    fn figures(&self) -> [(&'static str, &'static str, f64); 17] {
        let [layer, validation, heuristic] =
            [&self.long.game, &self.validated, &self.heuristic].map(|report| self.added_ms(report));
        let check = self.per_frame(|recorded| recorded.check_cpu_ms);
        let both = layer + check;
        [
            ("game_ms", "The game alone, ms of CPU a frame", self.alone.cpu_ms),
            ("validation_ms", "Synchronization validation adds, ms", validation),
            ("heuristic_ms", "With its shader-access heuristic it adds, ms", heuristic),
            ("layer_ms", "synclab's layer adds, ms", layer),
            ("check_ms", "`synclab check`, ms a frame (goal: 50)", check),
            ("layer_to_validation", "Layer / validation (goal: 0.2)", layer / validation),
            ("layer_to_heuristic", "Layer / validation with its heuristic", layer / heuristic),
            ("both_to_validation", "Layer and check / validation (goal: 0.5)", both / validation),
            ("both_to_heuristic", "Layer and check / validation with its heuristic", both / heuristic),
            ("recording_mib", "Recording, MiB a frame", self.per_frame(|recorded| recorded.file_mib)),
            ("check_short_peak_mib", "Peak memory of checking the short recording, MiB", self.short.check_peak_mib),
            ("check_long_peak_mib", "The same for the long one, MiB", self.long.check_peak_mib),
            ("game_peak_mib", "Peak memory of the game alone, MiB", self.alone.peak_mib),
            ("recorded_peak_mib", "The same under synclab's layer, MiB", self.long.game.peak_mib),
            ("heuristic_peak_mib", "The same under validation with its heuristic, MiB", self.heuristic.peak_mib),
            ("certain_hazards", "Certain hazards reported (the game has none)", self.long.certain_hazards as f64),
            ("possible_hazards", "Possible hazards reported", self.long.possible_hazards as f64),
        ]
    }
}

fn measure(options: Options) -> Result<()> {
    let Options { frames, rounds, json, programs } = options;
    let runner = Runner::new(programs)?;
    // Fills the driver's shader cache.
    runner.alone(1)?;
    let round = |number| {
        eprintln!("Round {number} of {rounds}");
        Round::run(&runner, frames)
    };
    let rounds = (1..=rounds).map(round).collect::<Result<Vec<_>>>()?;

    let GameReport { device, queues, draws, passes, barriers, .. } = &rounds[0].alone;
    println!("{device}, {queues} queues. A frame has {draws} draws, {passes} passes and {barriers} barrier entries.");
    println!("{} rounds of {frames} frames; the short recording has {}.\n", rounds.len(), frames / SHORT_DIVISOR);
    println!("| What | Median | Least | Most |\n|---|---|---|---|");
    let mut figures = Map::new();
    for (index, (key, label, _)) in rounds[0].figures().into_iter().enumerate() {
        let mut values: Vec<_> = rounds.iter().map(|round| round.figures()[index].2).collect();
        values.sort_by(f64::total_cmp);
        let last = values.len() - 1;
        let (median, least, most) = (values[last / 2].midpoint(values[last.div_ceil(2)]), values[0], values[last]);
        println!("| {label} | {median:.2} | {least:.2} | {most:.2} |");
        figures.insert(key.into(), json!({"median": median, "least": least, "most": most}));
    }
    let unchanged = rounds.iter().all(|round| round.long.game.checksum == round.alone.checksum);
    println!("\nThe last picture {} under synclab's layer.", if unchanged { "is the same" } else { "DIFFERS" });
    if let Some(path) = json {
        let all = json!({"figures": figures, "picture_unchanged": unchanged, "rounds": rounds});
        fs::write(path, serde_json::to_string_pretty(&all)?)?;
    }
    Ok(())
}

fn main() -> ExitCode {
    measure(Options::parse()).map(|()| ExitCode::SUCCESS).unwrap_or_else(|cause| {
        eprintln!("error: {cause}");
        ExitCode::FAILURE
    })
}
