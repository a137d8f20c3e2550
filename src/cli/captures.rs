//! The commands that capture each variant of `synclab compare` in a profiler.

use super::terminal;
use crate::error::{Error, Result};
use crate::experiment::variant::Variant;
use crate::gpu::info::Capabilities;
use crate::settings::config::Config;
use crate::settings::{Settings, Timing};
use crate::{files, interrupt, spelling, ui};
use clap::{Args, ValueEnum};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt, fs, io};

/// By this frame the GPU's clocks have settled.
const FRAME: &str = "300";
/// The run goes on while the tool collects.
const LAST_FRAME: &str = "400";

/// A tool that can start the lab.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Profiler {
    /// Nsight Systems
    Nsys,
    /// GPU Trace of Nsight Graphics
    Ngfx,
    /// Radeon GPU Profiler, through the Radeon Developer Panel
    Rgp,
    /// RADV's own capture, for Radeon GPU Profiler
    #[cfg_attr(windows, value(skip))]
    Radv,
    /// RenderDoc
    Renderdoc,
}

/// The options of `synclab compare` that ask for captures.
#[derive(Args)]
pub struct CaptureOptions {
    /// Then print the commands that capture the same work of each variant with this tool
    #[arg(long, value_name = "TOOL")]
    capture: Option<Profiler>,
    /// Run those commands too, with a new or empty folder for their files
    #[arg(long, value_name = "FOLDER", requires = "capture")]
    capture_into: Option<PathBuf>,
}

/// The command that captures one variant.
#[derive(Serialize)]
pub struct CaptureCommand {
    variant: String,
    environment: BTreeMap<&'static str, &'static str>,
    /// The program, and then its arguments.
    command: Vec<String>,
    /// The lab will exit with a finding, and the tool may pass that on.
    #[serde(skip)]
    is_broken: bool,
}

impl CaptureOptions {
    /// Tells a mistake before the measurement. The tools replace files unasked, so the folder may hold none.
    pub fn check_folder(&self) -> Result<()> {
        let Some(folder) = &self.capture_into else { return Ok(()) };
        if matches!(self.capture, Some(Profiler::Rgp | Profiler::Radv)) {
            let why = "AMD's tools choose the place of their files themselves, so run the printed commands";
            return Err(Error::Input(format!("--capture-into cannot serve this tool: {why}")));
        }
        let why = match fs::create_dir_all(folder).and_then(|()| fs::read_dir(folder)).map(|mut it| it.next()) {
            Ok(None) => return Ok(()),
            Ok(Some(_)) => "it is not empty, and a tool might replace what it holds".into(),
            Err(cause) => cause.to_string(),
        };
        Err(Error::Input(format!("--capture-into {}: {why}", files::shown(folder))))
    }

    /// `chosen_device` is the user's `--device`.
    pub fn commands(
        &self,
        variants: &[Variant],
        config: &Config,
        device: &Capabilities,
        chosen_device: Option<&str>,
    ) -> Vec<CaptureCommand> {
        let Some(profiler) = self.capture else { return Vec::new() };
        // As in the timed rounds, instruments stay only where they are what is compared.
        let is_bare = Variant::have_same_instruments(variants);
        let command = |(number, variant): (usize, &Variant)| {
            let mut settings = Settings { vsync: false, ..variant.settings.clone() };
            if is_bare {
                (settings.tags, settings.timing) = (false, Timing::Off);
            }
            let options = ui::run_options(config, &settings, &variant.edits, device).into_iter();
            let options = options.chain(chosen_device.map(|name| ("--device", name.into())));
            let words = options.flat_map(|(option, value)| [option.into(), value]);
            let run = ["run", "--frames", LAST_FRAME].map(String::from).into_iter().chain(words).collect();
            let output = self.capture_into.as_deref().unwrap_or(Path::new("")).join(format!("variant-{number}"));
            let (environment, command) = profiler.launch(run, &output.to_string_lossy());
            CaptureCommand { variant: variant.name.clone(), environment, command, is_broken: !variant.edits.is_empty() }
        };
        (1..).zip(variants).map(command).collect()
    }

    /// Does nothing unless that was asked for. What the tools print goes to standard error.
    pub fn run(&self, commands: &[CaptureCommand]) -> Result<()> {
        let Some(folder) = &self.capture_into else { return Ok(()) };
        for (number, capture) in (1..).zip(commands).take_while(|_| !interrupt::requested()) {
            let (program, arguments) = capture.command.split_first().expect("a command has a program");
            let failure = |why| Error::Machine(format!("cannot capture `{}`: {program} {why}", capture.variant));
            terminal::print_aside(format_args!("Capturing {}", capture.variant));
            let own = folder.join(format!("variant-{number}"));
            let place = if self.capture == Some(Profiler::Ngfx) { &own } else { folder };
            fs::create_dir_all(place).map_err(|cause| failure(format!("needs {}: {cause}", files::shown(place))))?;
            let count_files = || fs::read_dir(place).map_or(0, Iterator::count);
            let files_before = count_files();
            match Command::new(program).args(arguments).envs(&capture.environment).stdout(io::stderr()).status() {
                Ok(status) if status.success() || interrupt::requested() => {}
                Ok(status) if capture.is_broken && status.code() == Some(1) => {}
                Ok(status) => return Err(failure(format!("failed ({status})"))),
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Err(failure("is not on PATH".into())),
                Err(cause) => return Err(failure(format!("did not start: {cause}"))),
            }
            // Not every tool passes on a failure.
            if count_files() == files_before && !interrupt::requested() {
                return Err(failure(format!("left no file in {}", files::shown(place))));
            }
        }
        Ok(())
    }
}

impl Profiler {
    /// The environment and the command that start the lab with the arguments `run`. Tools that count frames by
    /// presents get a window.
    fn launch(self, run: Vec<String>, output: &str) -> (BTreeMap<&'static str, &'static str>, Vec<String>) {
        let lab = env::current_exe().map_or("synclab".into(), |path| path.to_string_lossy().into_owned());
        let (named, joined) = (format!("--output={output}"), in_one_argument(&run));
        let run: Vec<_> = run.iter().map(String::as_str).collect();
        let words: &[&[&str]] = match self {
            Self::Nsys => &[
                &["nsys", "profile", "--trace=vulkan,vulkan-annotations", "--vulkan-gpu-workload=individual"],
                &[&named, &lab],
                &run,
                &["--headless"],
            ],
            Self::Ngfx => &[
                &["ngfx", "--activity", "GPU Trace Profiler", "--exe", &lab, "--dir", ".", "--args", &joined],
                &["--start-after-frames", FRAME, "--limit-to-frames", "3", "--auto-export", "--output-dir", output],
            ],
            Self::Rgp | Self::Radv => &[&[&lab], &run],
            Self::Renderdoc => &[
                &["renderdoccmd", "capture", "--wait-for-exit", "--working-dir", ".", "--capture-file", output, &lab],
                &run,
                &["--headless", "--capture", FRAME],
            ],
        };
        let variables = [("MESA_VK_TRACE", "rgp"), ("MESA_VK_TRACE_FRAME", FRAME)];
        let environment = variables.into_iter().filter(|_| self == Self::Radv).collect();
        (environment, words.concat().into_iter().map(String::from).collect())
    }
}

/// For a tool that splits its program's arguments itself, at spaces outside double quotes.
fn in_one_argument(words: &[String]) -> String {
    let guarded = |word: &String| match word.contains([' ', '"']) {
        true => format!("\"{}\"", word.replace('"', "\\\"")),
        false => word.clone(),
    };
    Vec::from_iter(words.iter().map(guarded)).join(" ")
}

impl fmt::Display for CaptureCommand {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let variables: String = self.environment.iter().map(|(name, value)| format!("{name}={value} ")).collect();
        writeln!(out, "\nTo capture {}:\n  {variables}{}", self.variant, spelling::shell_words(&self.command))
    }
}
