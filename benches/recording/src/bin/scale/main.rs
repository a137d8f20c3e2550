//! Times synclab's commands on large inputs, and on inputs of ten times that size. It needs only lavapipe.

mod inputs;

use std::path::PathBuf;
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::{env, fs, os::unix::process::ExitStatusExt, time::Instant};

use clap::Parser;
use synclab_recording_bench::{ProcessUsage, Result};

const TINY_LAB: &str = "--set scene=none --set size=16x16 --set tags=off --set timing=off";
const VIEW: &str = "view INPUT --screenshot view.png";

/// Prints the table of docs/performance.md. `synclab` and `game` must lie beside this program.
#[derive(Parser)]
struct Options {
    /// Only the inputs whose description has this in it
    only: Option<String>,
    /// Decides the made-up plans and configs
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Keeps the inputs in this folder, and uses those that are there
    #[arg(long)]
    keep: Option<PathBuf>,
}

/// A kind of input, with the commands that take it. In those, `INPUT` stands for its file or files.
struct Input {
    about: &'static str,
    size: usize,
    make: fn(&Bench, usize, &str) -> Result<()>,
    commands: &'static [&'static str],
}

/// Where the programs and the files are.
struct Bench {
    programs: PathBuf,
    folder: PathBuf,
    seed: u64,
}

const INPUTS: &[Input] = &[
    Input {
        about: "Plan file of N passes, at 650 bytes each",
        size: 4_000,
        make: |bench, size, file| bench.write(file, inputs::plan_file(size, 0, bench.seed)),
        commands: &["check INPUT", VIEW],
    },
    Input {
        about: "The same with a hazard for every tenth buffer",
        size: 4_000,
        make: |bench, size, file| bench.write(file, inputs::plan_file(size, 10, bench.seed)),
        commands: &["check INPUT", VIEW],
    },
    Input {
        about: "Config of N passes",
        size: 100,
        make: |bench, size, file| bench.write(file, inputs::config(size, bench.seed)),
        commands: &["plan --config INPUT", "run --headless --frames 10 --queues split --config INPUT", VIEW],
    },
    Input {
        about: "Recording of N frames, of 10 passes each",
        size: 10_000,
        make: |bench, size, file| {
            bench.write("small.toml", inputs::config(10, bench.seed))?;
            bench.record(file, "synclab", &format!("run --headless --frames {size} --config small.toml {TINY_LAB}"))
        },
        commands: &["check INPUT", VIEW],
    },
    Input {
        about: "Recording of a game with N buffers and images, and 10,000 draws a frame",
        size: 20_000,
        make: |bench, size, file| {
            bench.record(file, "game", &format!("--frames 1 --materials {0} --meshes {0}", size / 4))
        },
        commands: &["check INPUT", VIEW],
    },
    Input {
        about: "N results",
        size: 50,
        make: |bench, size, file| {
            let variants = "barriers=precise barriers=coarse barriers=full events=on";
            bench.synclab(&format!(
                "compare {variants} --seconds 1 --set particles=1k --set size=64x64 --set sim_work=1 --out {file}"
            ))?;
            let copy = |number| fs::copy(bench.folder.join(file), bench.folder.join(format!("{file}-{number}")));
            Ok((1..size).try_for_each(|number| copy(number).map(drop))?)
        },
        commands: &["report INPUT --out report.html"],
    },
];

fn main() -> ExitCode {
    run(Options::parse())
        .inspect_err(|cause| eprintln!("error: {cause}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run(Options { only, seed, keep }: Options) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let bench =
        Bench { programs: env::current_exe()?.with_file_name(""), folder: keep.unwrap_or(scratch.path().into()), seed };
    fs::create_dir_all(&bench.folder)?;
    println!("| Input | N | Command | At N | At 10 N |\n|---|---|---|---|---|");
    for (number, input) in INPUTS.iter().enumerate().filter(|(_, it)| it.about.contains(only.as_deref().unwrap_or("")))
    {
        let files = [bench.files_of(number, input, input.size)?, bench.files_of(number, input, 10 * input.size)?];
        for command in input.commands {
            let [small, large] = files.each_ref().map(|files| bench.synclab(&command.replace("INPUT", files)));
            let name = command.split(' ').next().unwrap_or_default();
            println!("| {} | {} | `{name}` | {} | {} |", input.about, input.size, small?, large?);
        }
    }
    Ok(())
}

impl Bench {
    /// Makes the input unless it is there, and returns the names of its files.
    fn files_of(&self, number: usize, input: &Input, size: usize) -> Result<String> {
        let file = format!("input-{number}-{size}-seed-{}.in", self.seed);
        if !self.folder.join(&file).exists() {
            (input.make)(self, size, &file)?;
        }
        let names = fs::read_dir(&self.folder)?.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
        Ok(names.filter(|name| name.starts_with(&file)).collect::<Vec<_>>().join(" "))
    }

    fn write(&self, file: &str, text: String) -> Result<()> {
        Ok(fs::write(self.folder.join(file), text)?)
    }

    fn record(&self, file: &str, program: &str, arguments: &str) -> Result<()> {
        let mut command = self.command(&format!("record --out {file} --"));
        command.arg(self.programs.join(program)).args(arguments.split(' '));
        time(command).map(drop)
    }

    fn synclab(&self, arguments: &str) -> Result<String> {
        time(self.command(arguments))
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(self.programs.join("synclab"));
        command.args(arguments.split(' ')).current_dir(&self.folder).stdout(Stdio::null());
        command
    }
}

/// From launch to exit, with the most memory that it took. A finding is no failure.
fn time(mut command: Command) -> Result<String> {
    let started = Instant::now();
    let (usage, status) = ProcessUsage::of_child(command.spawn()?)?;
    match ExitStatus::from_raw(status) {
        status if matches!(status.code(), Some(0 | 1)) => {
            Ok(format!("{:.2} s, {:.0} MiB", started.elapsed().as_secs_f64(), usage.peak_mib))
        }
        status => Err(format!("{command:?} ended with {status}").into()),
    }
}
