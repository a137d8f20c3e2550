//! The commands, and the window's event loop.

mod answer_text;
mod captures;
mod describe;
mod faults;
mod headless;
mod lab_window;
mod offscreen;
mod options;
mod overlap_ceiling;
mod plan_list;
mod prediction;
mod record;
mod run_files;
mod run_options;
mod screen;
mod script;
mod session;
mod soak;
mod splash;
mod switch;
mod terminal;
mod variants;
mod verdicts;
mod view;
mod viewed_file;
mod window;

use crate::error::Result;
use clap::builder::Styles;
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
  synclab advise --out mine.json              find a faster schedule, in about half a minute
  synclab sweep sim_work=1,8,64               find where async breaks even
  synclab report *.json --out report.html     merge results from several machines
  synclab plan --set events=on                print a frame's barriers, with no GPU
  synclab check my-frame.toml                 judge a frame that you have described
  synclab record -- ./my-engine               find a program's hazards and needless barriers
  synclab record --frames 10 --out cube.rec -- vkcube
  synclab view cube.rec                       see its frame, and each hazard between its two accesses

Exit status: 0 all is well, 1 a finding, 2 bad input, 3 the machine or the recorded program failed,
130 interrupted with no result.";

/// A Vulkan synchronization lab: which strategy is faster on your GPU, why, and whether it is correct.
#[derive(Parser)]
#[command(name = "synclab", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
// With no styles of clap's own, any escape sequence in its messages is the user's, to be shown as text.
#[command(styles = Styles::plain())]
struct Arguments {
    #[command(subcommand)]
    command: Option<CliCommand>,
    #[command(flatten)]
    run: RunOptions,
}

#[derive(Subcommand)]
enum CliCommand {
    /// Run the lab, in a window or headless (the default command)
    Run(RunOptions),
    /// Measure variants against the first: faster, slower, no difference or inconclusive
    Compare(verdicts::CompareOptions),
    /// Find a frame's fastest queues, order, sharing and switches on this GPU, and say why
    Advise(verdicts::AdviseOptions),
    /// Vary a setting, and find where async compute breaks even
    Sweep(verdicts::SweepOptions),
    /// Merge saved results into one HTML page; needs no GPU
    Report(verdicts::ReportOptions),
    /// List the Vulkan devices, their queue families, and the queues that the lab would use
    Devices(describe::DevicesOptions),
    /// Switch strategies, counts and sizes at random under memory pressure, until something goes wrong
    Soak(soak::SoakOptions),
    /// Print a frame's submits, semaphores, barriers and events; needs no GPU
    Plan(describe::PlanOptions),
    /// Run any Vulkan program, and report its hazards and its needless barriers
    Record(record::RecordOptions),
    /// Judge a plan file or a recording by the specification; needs no GPU
    Check(describe::CheckOptions),
    /// Show a plan file, a config or a recording as a picture with its findings, and follow changes to the file
    View(view::ViewOptions),
    /// List the named faults that --break takes, or try them all
    Faults(faults::FaultsOptions),
    /// List the settings that --set takes, and the presets that --config takes
    Settings(options::Json),
}

/// Runs a `synclab` command line, whose first item is the program's name.
///
/// The status is 0 if all is well, 1 after a finding, 2 for bad input, 3 if the machine or a recorded program
/// failed, and 130 if a signal came before there was a result. A window can be opened only from the main thread, and
/// only once.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> ExitCode {
    let outcome = match Arguments::try_parse_from(arguments) {
        Ok(Arguments { command, run }) => dispatch(command.unwrap_or(CliCommand::Run(run))),
        Err(usage) if usage.use_stderr() => {
            terminal::print_aside(usage.render().ansi());
            return ExitCode::from(usage.exit_code() as u8);
        }
        Err(help) => terminal::print(help.render().ansi()).map(|()| Outcome::Clean),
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

fn dispatch(command: CliCommand) -> Result<Outcome> {
    match command {
        CliCommand::Run(options) if options.needs_no_window() => headless::run(&options),
        CliCommand::Run(options) => lab_window::run(&options),
        CliCommand::Compare(options) => verdicts::compare(&options),
        CliCommand::Advise(options) => verdicts::advise(&options),
        CliCommand::Sweep(options) => verdicts::sweep(&options),
        CliCommand::Report(options) => verdicts::report(&options),
        CliCommand::Devices(options) => describe::devices(&options),
        CliCommand::Soak(options) => soak::run(&options),
        CliCommand::Plan(options) => describe::plan(&options),
        CliCommand::Record(options) => record::run(&options),
        CliCommand::Check(options) => describe::check(&options),
        CliCommand::View(options) => view::run(&options),
        CliCommand::Faults(options) => faults::run(&options),
        CliCommand::Settings(json) => describe::settings(json),
    }
}
