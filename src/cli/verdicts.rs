//! `synclab compare`, `advise`, `sweep` and `report`.

use super::answer_text;
use super::captures::{CaptureCommand, CaptureOptions};
use super::options::{DeviceOptions, Json, SettingsOptions};
use super::prediction::{self, PredictionRequest};
use super::terminal::{self, Outcome, Progress};
use super::variants::VariantRequest;
use crate::engine::Engine;
use crate::engine::breaking::configure;
use crate::error::{Error, Result};
use crate::experiment::answer::Answer;
use crate::experiment::results::{Question, Results};
use crate::experiment::series::Series;
use crate::experiment::{advise, report, sweep};
use crate::files::{self, OutputFile};
use crate::gpu::shaders::ShaderSource;
use crate::interrupt;
use crate::recording::file::is_recording;
use crate::scene::breakage::Breakage;
use crate::settings::Settings;
use crate::settings::config::{Config, ConfigSaver};
use crate::spelling::one_line;
use clap::Args;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const COMPARE_SECONDS: f64 = 5.0;
const SWEEP_SECONDS_A_VALUE: f64 = 3.0;
const MOST_SECONDS: f64 = 86_400.0;

/// The options that compare, advise and sweep share.
#[derive(Args)]
pub struct MeasureOptions {
    #[command(flatten)]
    settings: SettingsOptions,
    #[command(flatten)]
    device: DeviceOptions,
    /// How long to measure at most, after warming up; slow frames take longer, for six rounds [default: until sure, aiming at 5 for compare, 20 for advise, 3 a value for sweep]
    #[arg(long, value_name = "N", value_parser = parse_seconds)]
    seconds: Option<f64>,
    /// Save the results with their raw samples, for `synclab report`
    #[arg(long, value_name = "FILE.json")]
    out: Option<PathBuf>,
    /// Save the raw samples as a table
    #[arg(long, value_name = "FILE.csv")]
    csv: Option<PathBuf>,
    #[command(flatten)]
    json: Json,
}

/// The command line of `synclab compare`.
#[derive(Args)]
pub struct CompareOptions {
    /// Two or more, each KEY=VALUE[,KEY=VALUE]; break=FAULT works too. The first is the baseline
    #[arg(value_name = "VARIANT", num_args = 2.., required = true)]
    variants: Vec<String>,
    #[command(flatten)]
    captures: CaptureOptions,
    #[command(flatten)]
    measure: MeasureOptions,
}

/// The command line of `synclab advise`.
#[derive(Args)]
pub struct AdviseOptions {
    /// Write the advised config; it keeps the comments of the file given to --config
    #[arg(long, value_name = "FILE.toml")]
    save: Option<PathBuf>,
    /// Show the tables behind the answer too
    #[arg(long)]
    verbose: bool,
    /// Then check the advice against a search that uses no model, for this many seconds
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    audit: Option<f64>,
    #[command(flatten)]
    measure: MeasureOptions,
}

/// The command line of `synclab sweep`.
#[derive(Args)]
pub struct SweepOptions {
    /// The setting to vary, and its values
    #[arg(value_name = "KEY=V1,V2,...")]
    range: String,
    #[command(flatten)]
    measure: MeasureOptions,
}

/// The command line of `synclab report`.
#[derive(Args)]
pub struct ReportOptions {
    /// What compare, advise or sweep saved with --out, on any machines
    #[arg(value_name = "RESULT.json", required = true)]
    results: Vec<PathBuf>,
    /// The page to write
    #[arg(long, value_name = "FILE.html")]
    out: PathBuf,
    #[command(flatten)]
    json: Json,
}

fn parse_seconds(text: &str) -> Result<f64, String> {
    let seconds = text.trim().parse().ok().filter(|seconds| *seconds > 0.0 && *seconds <= MOST_SECONDS);
    seconds.ok_or(format!("expected a number above 0, up to {MOST_SECONDS}"))
}

pub fn compare(CompareOptions { variants, captures, measure }: &CompareOptions) -> Result<Outcome> {
    let config = measure.settings.load()?;
    let requests = variants.iter().map(|text| VariantRequest::parse(text, &config)).collect::<Result<Vec<_>>>()?;
    captures.check_folder()?;
    let mut commands = Vec::new();
    let measurement =
        measure.run(Question::Compare, &config, &requests, COMPARE_SECONDS, |series, seconds, answer| {
            let variants = requests.iter().map(|request| request.resolve(series)).collect::<Result<Vec<_>>>()?;
            let (device, chosen) = (series.host.device().capabilities(), measure.device.device.as_deref());
            commands = captures.commands(&variants, &config, device, chosen);
            series.compare_as_asked("Comparison", variants, seconds, answer)
        })?;
    let outcome = measurement.deliver(&commands, ToString::to_string)?;
    captures.run(&commands).map(|()| outcome)
}

pub fn advise(AdviseOptions { save, verbose, audit, measure }: &AdviseOptions) -> Result<Outcome> {
    if let Some(request) = measure.of_recording(save.as_deref()) {
        if audit.is_some() {
            return Err(Error::Input("--audit needs a config; make one of this recording with --save".into()));
        }
        return prediction::run(request);
    }
    let config = measure.settings.load()?;
    // The config itself may be saved over: it loses nothing.
    let others = [("--out", &measure.out), ("--csv", &measure.csv)];
    let others: Vec<_> = others.iter().filter_map(|(option, path)| Some((*option, path.as_deref()?))).collect();
    let [file] = files::prepare_outputs(&others, [("--save", "toml", save.as_deref())])?;
    let mut saved = None;
    let measurement =
        measure.run(Question::Advise, &config, &[], advise::USUAL_SECONDS, |series, seconds, answer| {
            let (given, device) = (series.host.settings().clone(), series.host.device().capabilities().clone());
            let saver = ConfigSaver::new(config.clone(), &given);
            // A file that cannot take the advice is refused before the search.
            save.iter().try_for_each(|path| saver.text_for(path, &given, &device).map(drop))?;
            let advised = advise::run(series, seconds, answer)?;
            if let (Some(path), Some(file)) = (save, file) {
                file.replace(saver.text_for(path, &advised.settings, &device)?.as_bytes())?;
                saved = Some(files::shown(path));
            }
            audit.map_or(Ok(()), |seconds| advised.audit(series, seconds, answer))
        })?;
    let unwritten = save.as_ref().filter(|_| measurement.results.answer.advice.is_none());
    let outcome = measurement.deliver(&[], |results| answer_text::of_advice(results, *verbose, saved));
    if let Some(path) = unwritten {
        terminal::warn(format!("there is no advice yet, so nothing was written to {}", files::shown(path)));
    }
    outcome
}

pub fn sweep(SweepOptions { range, measure }: &SweepOptions) -> Result<Outcome> {
    let config = measure.settings.load()?;
    // A pass's name may hold `=`, and no value does.
    let parts = range.rsplit_once('=').filter(|(_, values)| values.contains(','));
    let (key, values) = parts
        .ok_or_else(|| Error::Input(format!("{}: expected KEY=V1,V2,... with two values or more", one_line(range))))?;
    let values: Vec<_> = values.split(',').map(|value| value.trim().to_string()).collect();
    values.iter().try_for_each(|value| config.clone().assign(&format!("{key}={value}")))?;
    let default_seconds = SWEEP_SECONDS_A_VALUE * values.len() as f64;
    let measurement = measure.run(Question::Sweep, &config, &[], default_seconds, |series, seconds, answer| {
        sweep::run(series, key.trim(), &values, seconds, answer)
    })?;
    measurement.deliver(&[], ToString::to_string)
}

pub fn report(ReportOptions { results, out, json }: &ReportOptions) -> Result<Outcome> {
    let inputs: Vec<_> = results.iter().map(|path| ("the result", path.as_path())).collect();
    let [page] = files::prepare_outputs(&inputs, [("--out", "html", Some(out))])?;
    // In `report --out *.json`, the shell hands the first result to --out, whatever its extension.
    if files::read_text(out).is_ok_and(|old| old.trim_start().starts_with('{')) {
        return Err(Error::Input(format!(
            "--out {} would replace a JSON file with the page; name an .html file",
            files::shown(out)
        )));
    }
    let results = results.iter().map(|path| Results::load(path)).collect::<Result<Vec<_>>>()?;
    page.expect("it was asked for").replace(report::page(&results).as_bytes())?;
    let path = out.display().to_string();
    json.print(&serde_json::json!({"report": path, "results": results.len()}), format!("wrote {}", files::shown(out)))?;
    Ok(Outcome::Clean)
}

/// An experiment that has ended, with all that has yet to be printed and saved.
struct Measurement {
    results: Results,
    ended: Result<()>,
    files: [Option<OutputFile>; 2],
    json: Json,
}

/// The JSON on standard output. The commands name this machine's paths, so a saved result lacks them.
#[derive(serde::Serialize)]
struct Printed<'a> {
    #[serde(flatten)]
    results: &'a Results,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    captures: &'a [CaptureCommand],
}

impl MeasureOptions {
    /// All that the measuring commands share: the device, the progress bar and the files. Whatever ends the
    /// experiment early, its whole rounds are kept.
    fn run(
        &self,
        question: Question,
        config: &Config,
        requests: &[VariantRequest],
        default_seconds: f64,
        experiment: impl FnOnce(&mut Series, f64, &mut Answer) -> Result<()>,
    ) -> Result<Measurement> {
        let outputs = [("--out", "json", self.out.as_deref()), ("--csv", "csv", self.csv.as_deref())];
        let files = files::prepare_outputs(self.settings.file().as_slice(), outputs)?;
        let mut context = self.device.open_headless(ShaderSource::default())?;
        let defaults = Settings { sim_work: None, ..Settings::for_device(context.device().capabilities()) };
        let defaults = requests.iter().fold(defaults, |settings, request| request.prepare(settings));
        // An edit belongs to one strategy, and advice weighs them all.
        let leaves_out_edits = matches!(question, Question::Advise) && !config.edits().is_empty();
        if leaves_out_edits {
            terminal::warn("advise weighs the planner's own barriers, and leaves out the config's `break`");
        }
        let breakages = leaves_out_edits.then_some(Breakage::Nothing);
        let (settings, edits) = configure(config, breakages.as_slice(), defaults, context.device().capabilities())?;

        let seconds = self.seconds.unwrap_or(default_seconds);
        let progress = Arc::new(Progress::new("Calibrating"));
        let calibrating = progress.clone();
        context.calibration_watcher =
            Arc::new(move |pass, done| calibrating.show(&format!("Calibrating {pass}"), done));
        let watcher = |title: &str, done: f64| progress.show(title, done);
        interrupt::catch();
        let mut series = Series::new(Engine::new(&context, &settings)?, settings, seconds, &watcher);
        (series.is_patient, series.edits) = (self.seconds.is_none(), edits);
        let mut answer = Answer::default();
        let ended = experiment(&mut series, seconds, &mut answer);
        if series.comparisons.is_empty() && answer.search.iter().all(|log| log.tried.len() < 2) {
            return Err(ended.expect_err("an experiment that ends well has compared something"));
        }
        let results = Results::new(question, config.origin.clone(), series, answer, ended.as_ref().err());
        Ok(Measurement { results, ended, files, json: self.json })
    }
}

impl Measurement {
    fn deliver(self, captures: &[CaptureCommand], text: impl FnOnce(&Results) -> String) -> Result<Outcome> {
        let Self { results, ended, files: [out, csv], json } = self;
        // The files come first, since a terminal that has hung up or a full pipe may hold up the printing.
        let document = serde_json::to_vec_pretty(&results).expect("results are plain data");
        terminal::last_failure([
            // A signal asks for the results so far, and here they are.
            if matches!(ended, Err(Error::Interrupted)) { Ok(()) } else { ended },
            out.map_or(Ok(()), |file| file.replace(&document)),
            csv.map_or(Ok(()), |file| file.replace(&results.to_csv())),
            json.print(
                &Printed { results: &results, captures },
                captures.iter().fold(text(&results), |text, it| format!("{text}{it}")),
            ),
        ])?;
        Ok(Outcome::clean_if(results.is_faultless()))
    }
}

impl MeasureOptions {
    /// Absent unless `--config` names a recording. `save` is the file for its twin.
    fn of_recording<'a>(&'a self, save: Option<&'a Path>) -> Option<PredictionRequest<'a>> {
        let Self { settings, device, seconds, out, csv, json } = self;
        let recording = settings.config.as_deref().filter(|path| is_recording(path))?;
        let given = [("--set", !settings.assignments.is_empty()), ("--out", out.is_some()), ("--csv", csv.is_some())];
        let only_for_configs = given.into_iter().find_map(|(option, is_given)| is_given.then_some(option));
        Some(PredictionRequest { recording, device, seconds: *seconds, save, json: *json, only_for_configs })
    }
}
