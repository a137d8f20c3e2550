//! What a run found, for people and as JSON.

use super::Engine;
use super::detectors::Conclusion;
use crate::gpu::info::DeviceInfo;
use crate::gpu::validation::ValidationReport;
use crate::measure::distribution::Distribution;
use crate::measure::tags::Tags;
use crate::measure::timeline::FrameTiming;
use crate::settings::Settings;
use crate::spelling::{counted, distinct};
use crate::sync::plan::PassLabel;
use crate::sync::wording::WordedFinding;
use serde::Serialize;
use std::collections::{BTreeMap, HashMap};
use std::fmt;

/// The first quarter of a run is warm-up, but no more frames than this.
const LONGEST_WARM_UP: u64 = 200;
const SPARED: &str = "only the checker saw the whole fault: the GPU gets no acquire alone, and no wrong layout";

/// The outcome of a run: what ran, how long it took, and what the detectors found.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    pub frames: u64,
    pub device: DeviceInfo,
    pub settings: Settings,
    pub notes: Vec<String>,
    /// The dependencies that were broken or widened.
    pub edits: Vec<String>,
    pub state_hash: Option<String>,
    /// What ended the run early, such as a lost device.
    pub failure: Option<String>,
    /// Absent if the run failed before anything was found: that does not show it correct.
    pub conclusion: Option<Conclusion>,
    pub tags: Tags,
    pub checker: CheckerVerdict,
    pub validation: ValidationReport,
    pub frame_ms: Option<Distribution>,
    pub gpu_ms: Option<Distribution>,
    pub overlap_ms: Option<Distribution>,
    /// Without calibrated timestamps, Vulkan does not promise that two queues' clocks agree.
    pub overlap_is_estimate: bool,
    pub cpu_ms: Option<Distribution>,
    /// Medians, with `timing=passes`.
    pub pass_ms: BTreeMap<String, f64>,
    pub scene_bytes: u64,
}

/// The checker's part of a summary.
#[derive(Clone, Debug, Serialize)]
pub struct CheckerVerdict {
    pub hazards: Vec<WordedFinding>,
}

impl Summary {
    /// Closes the engine first, so that validation also speaks of objects that were left behind.
    pub fn closing(engine: Engine) -> Self {
        let (mut summary, log) = (Self::of(&engine), engine.device().instance.validation.clone());
        let device = std::sync::Arc::downgrade(engine.device());
        drop(engine);
        debug_assert_eq!(device.strong_count(), 0, "leaks are reported only when the device is destroyed");
        summary.validation = log.verdict();
        summary.conclusion = Some(Conclusion::of(&summary.checker.hazards, &summary.validation, &summary.tags));
        summary
    }

    /// What there is to say of the frames before a failure.
    pub fn failed(engine: &Engine, failure: String) -> Self {
        let summary = Self::of(engine);
        let conclusion = summary.conclusion.filter(|found| *found != Conclusion::Correct);
        Self { failure: Some(failure), conclusion, ..summary }
    }

    pub fn of(engine: &Engine) -> Self {
        let warm_up = (engine.frames() / 4).min(LONGEST_WARM_UP);
        let warm: Vec<_> = engine.timeline().frames().iter().filter(|frame| frame.number > warm_up).collect();
        let over = |time: fn(&FrameTiming) -> Option<f64>| Distribution::of(warm.iter().copied().filter_map(time));
        let (validation, detectors) = (engine.device().instance.validation.verdict(), engine.detectors());
        let spared = engine.planned().is_some_and(|planned| planned.described != planned.submitted);
        let notes = engine.notes().iter().cloned().chain(spared.then(|| SPARED.into()));
        Self {
            frames: engine.frames(),
            device: engine.device().info().clone(),
            settings: engine.settings().clone(),
            notes: notes.chain(detectors.hazards_without_maintenance9().iter().map(maintenance9_note)).collect(),
            edits: engine.edits().iter().map(ToString::to_string).collect(),
            state_hash: engine.runner.state_hash().map(|hash| format!("{hash:016x}")),
            failure: None,
            conclusion: Some(Conclusion::of(detectors.hazards(), &validation, detectors.tags())),
            tags: detectors.tags().clone(),
            checker: CheckerVerdict { hazards: detectors.hazards().to_vec() },
            validation,
            // A run of one frame has no interval, only that frame from start to end.
            frame_ms: over(|frame| frame.interval_ms)
                .or_else(|| over(|frame| Some(frame.completed_at - frame.cpu.start))),
            gpu_ms: over(|frame| frame.gpu_ms),
            overlap_ms: over(|frame| frame.gpu_ms.map(|_| frame.overlap_ms)),
            overlap_is_estimate: !engine.device().capabilities().calibrated_timestamps,
            cpu_ms: over(|frame| Some(frame.cpu.length())),
            pass_ms: by_distinct_names(engine.timeline().pass_ms(warm.len())),
            scene_bytes: engine.scene_bytes(),
        }
    }
}

fn maintenance9_note(hazard: &WordedFinding) -> String {
    format!("legal here, because this device has maintenance9 enabled, but illegal without it: {}", hazard.message)
}

/// Of passes that share a name, a config file's comes first and so keeps it.
fn by_distinct_names(pass_ms: HashMap<PassLabel, f64>) -> BTreeMap<String, f64> {
    let ordered = BTreeMap::from_iter(pass_ms);
    distinct(ordered.keys().map(|pass| &*pass.name)).into_iter().zip(ordered.values().copied()).collect()
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = |label: &str, text: String| writeln!(out, "{label:<11} {text}");
        let median =
            |times: Option<Distribution>| times.map_or("unavailable".into(), |it| format!("{:.3} ms", it.median));
        line("device", format!("{} ({})", self.device.name, self.device.driver))?;
        line("strategy", self.settings.strategy_label())?;
        line("workload", self.settings.workload_label())?;
        self.notes.iter().try_for_each(|note| line("note", note.clone()))?;
        self.edits.iter().try_for_each(|edit| line("edit", edit.clone()))?;
        // Where frames take turns at being long and short, only the mean is the pace that a verdict measures.
        let mean = self.frame_ms.map(|it| format!(", {:.3} ms (mean)", it.mean)).unwrap_or_default();
        line("frames", format!("{}, each {} (median){mean}", self.frames, median(self.frame_ms)))?;
        let estimate = if self.overlap_is_estimate { " (an estimate)" } else { "" };
        line("GPU", format!("{} busy, {} on both queues{estimate}", median(self.gpu_ms), median(self.overlap_ms)))?;
        line("CPU", median(self.cpu_ms))?;
        self.pass_ms.iter().try_for_each(|(pass, ms)| line("pass", format!("{ms:.3} ms {pass}")))?;
        self.state_hash.iter().try_for_each(|hash| line("state hash", hash.clone()))?;
        line("checker", counted(self.checker.hazards.len() as u64, "hazard"))?;
        self.checker
            .hazards
            .iter()
            .try_for_each(|hazard| line("", hazard.to_string().replace('\n', "\n            ")))?;
        line("validation", self.validation.to_string())?;
        line("tags", self.tags.to_string())?;
        self.tags.examples.iter().try_for_each(|example| line("", example.to_string()))?;
        line("conclusion", self.conclusion.map_or("none: the run failed".into(), |it| it.to_string()))
    }
}
