//! `synclab compare`, `advise`, `sweep` and `report`.

use super::options::{DeviceOptions, Json, SettingsOptions};
use super::terminal::{self, Outcome};
use super::variants::Request;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::experiment::lab::Lab;
use crate::experiment::results::Results;
use crate::experiment::{advise, report, sweep};
use crate::files::OutputFile;
use crate::gpu::shaders::ShaderSource;
use crate::interrupt;
use crate::settings::Settings;
use crate::settings::config::Config;
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::ops::ControlFlow;
use std::path::PathBuf;

const COMPARE_SECONDS: f64 = 5.0;
const ADVISE_SECONDS: f64 = 45.0;
const SWEEP_SECONDS_A_VALUE: f64 = 3.0;
const MOST_SECONDS: f64 = 86_400.0;

#[derive(Args)]
pub struct MeasureOptions {
    #[command(flatten)]
    settings: SettingsOptions,
    #[command(flatten)]
    device: DeviceOptions,
    /// How long to measure after warming up; slow frames take longer, for six rounds [default: 5 for compare, 45 for advise, 3 a value for sweep]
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

#[derive(Args)]
pub struct CompareOptions {
    /// Two or more, each KEY=VALUE[,KEY=VALUE]; break=FAULT works too. The first is the baseline
    #[arg(value_name = "VARIANT", num_args = 2.., required = true)]
    variants: Vec<String>,
    #[command(flatten)]
    measure: MeasureOptions,
}

#[derive(Args)]
pub struct SweepOptions {
    /// The setting to vary, and its values
    #[arg(value_name = "KEY=V1,V2,...")]
    range: String,
    #[command(flatten)]
    measure: MeasureOptions,
}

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

pub fn compare(CompareOptions { variants, measure }: &CompareOptions) -> Result<Outcome> {
    let config = measure.settings.load()?;
    let requests = variants.iter().map(|text| Request::parse(text, &config)).collect::<Result<Vec<_>>>()?;
    measure.run(&config, &requests, COMPARE_SECONDS, |mut lab, seconds| {
        let variants = requests.iter().map(|request| request.resolve(&mut lab)).collect::<Result<_>>()?;
        lab.compare("Comparison", variants, seconds)?;
        let summary = lab.sentences();
        Ok(Results::new("compare", config.origin.clone(), lab, summary))
    })
}

pub fn advise(measure: &MeasureOptions) -> Result<Outcome> {
    let config = measure.settings.load()?;
    measure.run(&config, &[], ADVISE_SECONDS, |mut lab, seconds| {
        let (advice, summary) = advise::run(&mut lab, seconds)?;
        Ok(Results { advice, ..Results::new("advise", config.origin.clone(), lab, summary) })
    })
}

pub fn sweep(SweepOptions { range, measure }: &SweepOptions) -> Result<Outcome> {
    let config = measure.settings.load()?;
    let parts = range.split_once('=').filter(|(_, values)| values.contains(','));
    let (key, values) =
        parts.ok_or_else(|| Error::Input(format!("{range}: expected KEY=V1,V2,... with two values or more")))?;
    let values: Vec<_> = values.split(',').map(|value| value.trim().to_string()).collect();
    values.iter().try_for_each(|value| config.clone().assign(&format!("{key}={value}")))?;
    measure.run(&config, &[], SWEEP_SECONDS_A_VALUE * values.len() as f64, |mut lab, seconds| {
        let (sweep, summary) = sweep::run(&mut lab, key.trim(), &values, seconds)?;
        Ok(Results { sweep: Some(sweep), ..Results::new("sweep", config.origin.clone(), lab, summary) })
    })
}

pub fn report(ReportOptions { results, out, json }: &ReportOptions) -> Result<Outcome> {
    if results.iter().any(|path| path.canonicalize().is_ok_and(|path| out.canonicalize().is_ok_and(|out| out == path)))
    {
        return Err(Error::Input(format!("--out {}: that would replace one of the results", out.display())));
    }
    let page = OutputFile::prepare(out)?;
    let results = results.iter().map(|path| Results::load(path)).collect::<Result<Vec<_>>>()?;
    page.replace(report::page(&results).as_bytes())?;
    let path = out.display().to_string();
    json.print(&serde_json::json!({"report": path, "results": results.len()}), format!("wrote {path}"))?;
    Ok(Outcome::Clean)
}

impl MeasureOptions {
    /// All that the measuring commands share: the device, the progress bar, Ctrl-C and the output.
    fn run(
        &self,
        config: &Config,
        requests: &[Request],
        default_seconds: f64,
        experiment: impl FnOnce(Lab, f64) -> Result<Results>,
    ) -> Result<Outcome> {
        let prepare = |path: &Option<PathBuf>| path.as_deref().map(OutputFile::prepare).transpose();
        let (out, csv) = (prepare(&self.out)?, prepare(&self.csv)?);
        let pipelines = self.device.open_headless(ShaderSource::default())?;
        let defaults = Settings { sim_work: None, ..Settings::for_device(pipelines.device.abilities()) };
        let settings = config.over(requests.iter().fold(defaults, |settings, request| request.prepare(settings)));

        let seconds = self.seconds.unwrap_or(default_seconds);
        let bar = progress_bar();
        let watcher = |title: &str, seconds_done: f64| {
            bar.set_message(title.to_string());
            bar.set_position((100.0 * seconds_done / seconds) as u64);
            if interrupt::requested() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        interrupt::catch();
        let results = experiment(Lab::new(Engine::new(&pipelines, &settings)?, settings, &watcher), seconds)?;
        drop(bar);

        // A file that fails must not take the printed answer with it, nor the other way round.
        let printed = self.json.print(&results, &results);
        if !results.comparisons.is_empty() {
            let document = serde_json::to_vec_pretty(&results).expect("results are plain data");
            out.map_or(Ok(()), |file| file.replace(&document))?;
            csv.map_or(Ok(()), |file| file.replace(&results.to_csv()))?;
        }
        printed.map(|()| Outcome::clean_if(results.is_faultless()))
    }
}

/// It shows only where standard error is a terminal.
fn progress_bar() -> ProgressBar {
    let style =
        ProgressStyle::with_template("{bar:32} {percent:>3}% {elapsed:>3} {wide_msg}").expect("a valid template");
    let bar = ProgressBar::new(100).with_style(style).with_finish(ProgressFinish::AndClear);
    bar.set_message("Calibrating");
    bar
}
