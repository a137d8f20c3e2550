//! The commands, and the window's event loop.

mod describe;
mod faults;
mod headless;
mod options;
mod run_options;
mod script;
mod session;
mod soak;
mod switch;
mod terminal;
mod variants;
mod verdicts;
mod window;

use crate::error::Result;
use clap::{Parser, Subcommand};
use run_options::RunOptions;
use std::ffi::OsString;
use std::process::ExitCode;
use terminal::Outcome;

const EXAMPLES: &str = "\
Examples:
  synclab                                     open the lab
  synclab --set async=off --set particles=4M  start with other settings
  synclab --break missing-semaphore           see who catches a fault
  synclab run --headless --frames 300 --screenshot galaxy.png --panel
  synclab compare async=off async=on          which is faster on this GPU?
  synclab advise --out mine.json              try every switch, in about a minute
  synclab sweep sim_work=1,8,64               find where async breaks even
  synclab report *.json --out report.html     merge results from several machines
  synclab plan --set events=on                print a frame's barriers, with no GPU
  synclab check my-frame.toml                 judge your own engine's frame

Exit status: 0 all is well, 1 a finding, 2 bad input, 3 the machine failed.";

/// A Vulkan synchronization lab: which strategy is faster on your GPU, why, and whether it is correct.
#[derive(Parser)]
#[command(name = "synclab", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: RunOptions,
}

#[derive(Subcommand)]
enum Command {
    /// Run the lab, in a window or headless (the default command)
    Run(RunOptions),
    /// Measure variants against the first: faster, slower or no difference
    Compare(verdicts::CompareOptions),
    /// Try every switch, and say which matter and what is best on this GPU
    Advise(verdicts::MeasureOptions),
    /// Vary a setting, and find where async compute breaks even
    Sweep(verdicts::SweepOptions),
    /// Merge saved results into one HTML page; needs no GPU
    Report(verdicts::ReportOptions),
    /// List the Vulkan devices, their queue families, and the queues that the lab would use
    Devices(options::Json),
    /// Switch strategies, counts and sizes at random under memory pressure, until something goes wrong
    Soak(soak::SoakOptions),
    /// Print a frame's submits, semaphores, barriers and events; needs no GPU
    Plan(describe::PlanOptions),
    /// Judge a plan file by the specification; needs no GPU
    Check(describe::CheckOptions),
    /// List the named faults that --break takes, or try them all
    Faults(faults::FaultsOptions),
    /// List the settings that --set takes, and the presets that --config takes
    Settings(options::Json),
}

/// Runs a `synclab` command line, whose first item is the program's name.
///
/// The status is 0 if all is well, 1 after a finding, 2 for bad input, and 3 if the machine failed. A window can be
/// opened only from the main thread, and only once.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> ExitCode {
    let outcome = match Arguments::try_parse_from(arguments) {
        Ok(Arguments { command, run }) => dispatch(command.unwrap_or(Command::Run(run))),
        Err(usage) => {
            let _ = usage.print();
            return ExitCode::from(usage.exit_code() as u8);
        }
    };
    match outcome {
        Ok(Outcome::Clean) => ExitCode::SUCCESS,
        Ok(Outcome::Finding) => ExitCode::FAILURE,
        Err(error) => {
            terminal::warn(&error);
            ExitCode::from(error.exit_status())
        }
    }
}

fn dispatch(command: Command) -> Result<Outcome> {
    match command {
        Command::Run(options) if options.needs_no_window() => headless::run(&options),
        Command::Run(options) => window::run(&options),
        Command::Compare(options) => verdicts::compare(&options),
        Command::Advise(options) => verdicts::advise(&options),
        Command::Sweep(options) => verdicts::sweep(&options),
        Command::Report(options) => verdicts::report(&options),
        Command::Devices(json) => describe::devices(json),
        Command::Soak(options) => soak::run(&options),
        Command::Plan(options) => describe::plan(&options),
        Command::Check(options) => describe::check(&options),
        Command::Faults(options) => faults::run(&options),
        Command::Settings(json) => describe::settings(json),
    }
}
