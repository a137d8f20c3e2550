//! `synclab advise --config RECORDING`.

use super::options::{DeviceOptions, Json};
use super::terminal::{self, Outcome, Progress};
use crate::error::{Error, Result};
use crate::experiment::prediction::{AdvisedTwin, why_not_measured};
use crate::gpu::shaders::ShaderSource;
use crate::recording::accepted::Accepted;
use crate::recording::judge::judge;
use crate::recording::timing::untimed_error;
use crate::recording::twin::{self, Twin};
use crate::{files, interrupt};
use std::path::Path;

const SECONDS: f64 = 8.0;

/// What `advise` is asked of a recording.
pub struct PredictionRequest<'a> {
    pub recording: &'a Path,
    pub device: &'a DeviceOptions,
    pub seconds: Option<f64>,
    pub save: Option<&'a Path>,
    pub json: Json,
    /// An option that was given, and that only a config can answer.
    pub only_for_configs: Option<&'static str>,
}

pub fn run(
    PredictionRequest { recording, device, seconds, save, json, only_for_configs }: PredictionRequest,
) -> Result<Outcome> {
    let name = files::shown(recording);
    if let Some(option) = only_for_configs {
        return Err(Error::Input(format!(
            "{option} is for configs, and {name} is a recording; --save FILE.toml writes its twin as a config"
        )));
    }
    let [file] = files::prepare_outputs(&[("--config", recording)], [("--save", "toml", save)])?;
    // Even an earlier twin may have been refined by hand.
    if let Some(path) = save.filter(|path| path.metadata().is_ok_and(|old| old.is_file() && old.len() > 0)) {
        return Err(Error::Input(format!(
            "--save {} would replace all that the file holds with a new twin; choose another name, or delete it first",
            files::shown(path)
        )));
    }
    let progress = Progress::new("Reading the recording");
    let report = judge(recording, &Accepted::default(), None)?;
    if report.coverage.emulated_compute_queue {
        return Err(Error::Input(format!(
            "{name} was recorded on an emulated compute queue, whose times predict nothing; record it without --queues split"
        )));
    }
    let has_hazards = report.has_certain_hazard();
    let twin = Twin::of(&report.timeline.ok_or_else(|| untimed_error(&name))?).ok_or_else(|| {
        Error::Input(format!("no pass of the typical frame in {name} could be timed; `synclab check` of it says why"))
    })?;

    let context = device.open_headless(ShaderSource::default())?;
    let hindrance = why_not_measured(context.device().capabilities());
    let gpu = hindrance.is_none().then(|| context.device().capabilities());
    progress.show("Choosing a schedule", 0.0);
    let advised = AdvisedTwin::new(&twin, gpu)?;
    let saved = file.map(|file| file.replace(twin::to_config(&twin, &advised.settings, &name).as_bytes()));
    interrupt::catch();
    progress.show("Calibrating the twin", 0.0);
    let mut prediction = match gpu {
        Some(_) => {
            advised.measured(&context, seconds.unwrap_or(SECONDS), &|done| progress.show("Measuring the twin", done))?
        }
        None => advised.modelled(),
    };
    drop(progress);

    let notes = [
        hindrance.map(|why| format!("this device {why}, so only a model ran the twin")),
        has_hazards
            .then(|| "the twin lacks the program's hazards, which `synclab check` shows; fix those first".into()),
        save.filter(|_| matches!(saved, Some(Ok(()))))
            .map(|path| format!("wrote the twin to {}; set its bounds for a sharper answer", files::shown(path))),
    ];
    prediction.notes.extend(notes.into_iter().flatten());
    let document = serde_json::json!({"summary": prediction.sentences(), "prediction": prediction});
    terminal::last_failure([json.print(&document, &prediction), saved.unwrap_or(Ok(()))]).map(|()| Outcome::Clean)
}
