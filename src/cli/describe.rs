//! The commands that render nothing: `devices`, `plan`, `check` and `settings`.

use super::options::{BreakOptions, Json, QueueSource, SettingsOptions};
use super::overlap_ceiling::OverlapCeiling;
use super::record::{JudgeOptions, refuse_broken_recording};
use super::terminal::{self, Outcome};
use crate::engine::breaking::configure;
use crate::engine::planning::steady_state;
use crate::error::{Error, Result};
use crate::files;
use crate::gpu::info::Capabilities;
use crate::gpu::instance::Instance;
use crate::gpu::memory::Format;
use crate::recording::file::is_recording;
use crate::scene::{self, Output, placement};
use crate::settings::config::{Config, preset_names};
use crate::settings::{DECLARATIONS, Declaration, Settings};
use crate::sync::edit::Edit;
use crate::sync::plan::Plan;
use crate::sync::strategy::QueueLayout;
use crate::sync::wording::Wording;
use crate::sync::{checker, file, report};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use serde_json::json;
use std::path::PathBuf;
use std::sync::Arc;
use strum::VariantNames;

/// The command line of `synclab plan`.
#[derive(Args)]
pub struct PlanOptions {
    /// The device's queues: a compute-only family, two queues of one family, one queue, or split with a transfer-only family
    #[arg(long, default_value = "split", ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(QueueLayout::VARIANTS).try_map(|name| name.parse::<QueueLayout>()))]
    queues: QueueLayout,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: PlanFormat,
    /// Plan for an image in place of a swapchain
    #[arg(long)]
    headless: bool,
    #[command(flatten)]
    settings: SettingsOptions,
    #[command(flatten)]
    breakages: BreakOptions,
    #[command(flatten)]
    json: Json,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum PlanFormat {
    #[default]
    Text,
    /// A plan file, which `synclab check` reads
    Toml,
}

/// The command line of `synclab check`.
#[derive(Args)]
pub struct CheckOptions {
    /// A recording, or a frame's description in TOML; `synclab plan --format toml` writes an example
    file: PathBuf,
    #[command(flatten)]
    judging: JudgeOptions,
    #[command(flatten)]
    json: Json,
}

pub fn plan(options: &PlanOptions) -> Result<Outcome> {
    let (config, device) = (options.settings.load()?, Capabilities::imagined(options.queues));
    let breakages = &options.breakages.breakages;
    let (settings, edits) = configure(&config, breakages, Settings::default(), &device)?;
    let (settings, notes) = settings.in_effect(&device);
    let plan = steady_plan(&settings, &edits, &device, options.headless)?;
    let ceiling = OverlapCeiling::of(&settings, &device)?;
    let hazards = Wording::findings(&plan, &checker::check(&plan)?);
    match options.format {
        _ if options.json.json => options.json.print(
            &json!({"settings": settings, "plan": file::to_json(&plan), "hazards": hazards, "ceiling": ceiling}),
            "",
        )?,
        PlanFormat::Text => {
            let ceiling = ceiling.map_or_else(|| OverlapCeiling::why_none(&settings), |ceiling| ceiling.text);
            terminal::print(format_args!("{}\n{plan}\n{ceiling}", settings.strategy_label()))?
        }
        PlanFormat::Toml => terminal::print(file::to_toml(&plan))?,
    }
    // A broken plan that was asked for has been printed as asked, so its hazards are remarks and no failure.
    notes.iter().for_each(terminal::warn);
    hazards.iter().for_each(terminal::warn);
    Ok(Outcome::clean_if(hazards.is_empty() || !edits.is_empty()))
}

/// The steady plan of a config as it stands, for a window.
pub fn plan_of_config(config: &Config, device: &Capabilities) -> Result<(Settings, Arc<Plan>)> {
    let (settings, edits) = configure(config, &[], Settings::default(), device)?;
    let settings = settings.in_effect(device).0;
    Ok((settings.clone(), steady_plan(&settings, &edits, device, false)?))
}

fn steady_plan(settings: &Settings, edits: &[Edit], device: &Capabilities, is_headless: bool) -> Result<Arc<Plan>> {
    let output = Output { window: (!is_headless).then_some(Format::B8G8R8A8_UNORM), ..Output::default() };
    placement::verify(&scene::declare(settings, device, &Output::default())?)?;
    Ok(steady_state(settings, device, &output, edits)?.1.described)
}

pub fn check(options: &CheckOptions) -> Result<Outcome> {
    let CheckOptions { file, judging, json } = options;
    if is_recording(file) {
        return judging.prepare(&[("the recording", file)], None)?.judge(file, Some(file), *json);
    }
    refuse_broken_recording(file)?;
    let report = report::check_file(file)?;
    if let Some(option) = judging.only_for_recordings() {
        let file = files::shown(file);
        return Err(Error::Input(format!("{option} is for recordings, and {file} is a plan file")));
    }
    json.print(&report, &report)?;
    Ok(Outcome::clean_if(report.hazards.is_empty()))
}

/// The command line of `synclab devices`.
#[derive(Args)]
pub struct DevicesOptions {
    /// The queue families to list
    #[arg(long, value_name = "QUEUES", default_value = "native")]
    queues: QueueSource,
    #[command(flatten)]
    json: Json,
}

pub fn devices(&DevicesOptions { queues, json }: &DevicesOptions) -> Result<Outcome> {
    let native = Instance::new(false, None)?;
    let instance = if queues == QueueSource::Split { native.with_split_queues(None)? } else { native };
    let devices: Vec<_> = instance.adapters()?.into_iter().map(|adapter| adapter.info().clone()).collect();
    let text: Vec<_> = devices.iter().map(|device| format!("{}: {device}", device.index)).collect();
    json.print(&json!({"devices": devices}), text.join("\n")).map(|()| Outcome::Clean)
}

pub fn settings(json: Json) -> Result<Outcome> {
    let (defaults, presets) = (Settings::default(), preset_names().collect::<Vec<_>>());
    let entry = |it: &Declaration| json!({"key": it.key, "values": it.domain.to_string(), "default": it.get(&defaults), "about": it.about});
    let line = |it: &Declaration| format!("{} = {}  ({})\n    {}\n", it.key, it.get(&defaults), it.domain, it.about);
    let text = format!("{}\npresets: {}", DECLARATIONS.iter().map(line).collect::<String>(), presets.join(", "));
    let document = json!({"settings": DECLARATIONS.iter().map(entry).collect::<Vec<_>>(), "presets": presets});
    json.print(&document, text).map(|()| Outcome::Clean)
}
