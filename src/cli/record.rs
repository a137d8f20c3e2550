//! `synclab record`, and the judging of a recording, which `synclab check` shares.

use super::options::{Json, QueueSource, parse_frames};
use super::plan_list::PlanList;
use super::terminal::{self, Outcome};
use crate::error::{Error, Result};
use crate::files::{self, NamedPath, OutputFile};
use crate::recording::accepted::Accepted;
use crate::recording::format::MAGIC;
use crate::recording::judge::{PlanSink, judge};
use crate::recording::launch::{Launch, ProgramToRecord};
use crate::recording::timing::untimed_error;
use crate::sync::file::recorded_to_json;
use crate::sync::plan::Plan;
use clap::Args;
use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// The command line of `synclab record`.
#[derive(Args)]
pub struct RecordOptions {
    /// Keep the recording in this file, which `synclab check` reads
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Report nothing of the first N frames
    #[arg(long, value_name = "N", default_value = "0", value_parser = parse_skip)]
    skip: u64,
    /// End the program after N more frames
    #[arg(long, value_name = "N", value_parser = parse_frames)]
    frames: Option<u64>,
    /// Time the program's passes on the GPU, for the report and for `synclab advise --config FILE`
    #[arg(long)]
    time: bool,
    /// Let the program find a compute-only queue family on any device, so that it takes its async path
    #[arg(long, value_name = "QUEUES", default_value = "native")]
    queues: QueueSource,
    #[command(flatten)]
    judging: JudgeOptions,
    #[command(flatten)]
    json: Json,
    /// The program to run, and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

fn parse_skip(text: &str) -> Result<u64, String> {
    if text == "0" { Ok(0) } else { parse_frames(text) }
}

/// The options that shape the report on a recording.
#[derive(Args)]
pub struct JudgeOptions {
    /// Do not fail for the findings of a recording whose ids begin the lines of this file
    #[arg(long, value_name = "FILE")]
    accept: Option<PathBuf>,
    /// Save what was decoded of each judged frame of a recording, as a JSON list of plans
    #[arg(long, value_name = "FILE")]
    plans: Option<PathBuf>,
    /// Save the timeline of a recording that was made with --time, for Perfetto; with record it implies --time
    #[arg(long, value_name = "FILE.json")]
    trace: Option<PathBuf>,
    /// Show all findings of a recording, with their whole call stacks
    #[arg(long)]
    verbose: bool,
}

/// The options for a report, with their files read or tried.
pub struct ReportRequest {
    accepted: Accepted,
    plans: Option<PlanList>,
    trace: Option<OutputFile>,
    is_verbose: bool,
}

impl JudgeOptions {
    /// An option that was given, and that only a recording can answer.
    pub fn only_for_recordings(&self) -> Option<&'static str> {
        let given = [("--accept", &self.accept), ("--plans", &self.plans), ("--trace", &self.trace)];
        given.into_iter().find_map(|(option, path)| path.as_ref().map(|_| option))
    }

    /// Tells a mistake before the work, not after it. `inputs` are files that no output may replace.
    pub fn prepare(&self, inputs: &[NamedPath], out: Option<&Path>) -> Result<ReportRequest> {
        let accepted = self.accept.as_deref().map_or(Ok(Accepted::default()), Accepted::read)?;
        let accept = self.accept.as_deref().map(|path| ("--accept", path));
        let outputs = [
            ("--out", "recording", out),
            ("--plans", "json", self.plans.as_deref()),
            ("--trace", "json", self.trace.as_deref()),
        ];
        let [_, plans, trace] = files::prepare_outputs(&[accept.as_slice(), inputs].concat(), outputs)?;
        Ok(ReportRequest { accepted, plans: plans.map(PlanList::new), trace, is_verbose: self.verbose })
    }
}

impl ReportRequest {
    /// Prints the report on the recording at `path`, which the user knows as `name` unless it is temporary.
    pub fn judge(mut self, path: &Path, name: Option<&Path>, json: Json) -> Result<Outcome> {
        let mut save = self.plans.as_mut().map(|list| {
            |plan: &Plan| {
                list.push(&recorded_to_json(plan).to_string());
                Ok(())
            }
        });
        let mut report = judge(path, &self.accepted, save.as_mut().map(|save| save as PlanSink))?;
        report.is_verbose = self.is_verbose;
        report.file = name.map(|name| name.display().to_string());
        let saved = self.plans.map_or(Ok(()), PlanList::commit);
        let traced = self.trace.map_or(Ok(()), |file| {
            let timeline = report.timeline.as_ref().ok_or_else(|| untimed_error(&files::shown(path)))?;
            file.draft()?.append(|out| timeline.write_trace(out))?.commit()
        });
        terminal::last_failure([json.print(&report, &report), saved, traced])?;
        if report.program_failed() && !report.has_certain_hazard() {
            return Err(Error::Machine("the recorded program failed; the report covers what it did until then".into()));
        }
        Ok(Outcome::clean_if(!report.has_certain_hazard()))
    }
}

pub fn run(options: &RecordOptions) -> Result<Outcome> {
    let RecordOptions { out, skip, frames, time, queues, judging, json, command } = options;
    let launch = Launch {
        command,
        out: out.as_deref(),
        skip: *skip,
        frames: *frames,
        is_timed: *time || judging.trace.is_some(),
        splits_queues: *queues == QueueSource::Split,
        diverts_output: json.json,
        warn: &terminal::warn,
    };
    let request = judging.prepare(&ProgramToRecord::new(command).files(), launch.out)?;
    request.judge(launch.record()?.path(), launch.out, *json)
}

/// Refuses a file that is no recording and plainly no text either, of which a TOML parser would say nothing useful.
pub fn refuse_broken_recording(path: &Path) -> Result<()> {
    let mut start = Vec::new();
    // What is read from a pipe would be lost to the parser.
    if !path.is_file() || File::open(path).and_then(|file| file.take(256).read_to_end(&mut start)).is_err() {
        return Ok(());
    }
    let is_binary = || start[0] == MAGIC[0] || start.contains(&0) && encoding_rs::Encoding::for_bom(&start).is_none();
    let fault = match start.len() {
        0 => "the file is empty, so it is neither a plan file nor a recording",
        _ if MAGIC.starts_with(&start) => {
            "the recording is damaged: it ends within its header. Record the program again"
        }
        _ if is_binary() => {
            "this is neither a plan file, which is UTF-8 text, nor a recording. If it was a recording, its start is damaged"
        }
        _ => return Ok(()),
    };
    Err(Error::Input(format!("{}: {fault}", files::shown(path))))
}
