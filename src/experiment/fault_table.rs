//! Runs every named fault, and notes which of the three detectors sees it.

use crate::engine::detectors::Conclusion;
use crate::engine::summary::Summary;
use crate::engine::{DeviceContext, Engine};
use crate::error::Result;
use crate::gpu::info::{DeviceInfo, DeviceKind};
use crate::gpu::validation::ValidationReport;
use crate::measure::tags::Tags;
use crate::scene::faults::{FAULTS, Fault};
use crate::settings::Settings;
use crate::sync::wording::WordedFinding;
use serde::Serialize;
use std::fmt;

/// What each detector made of each named fault, on one device.
#[derive(Serialize)]
pub struct FaultTable {
    device: DeviceInfo,
    /// What validation said over all of the faults.
    validation: ValidationReport,
    faults: Vec<FaultRow>,
}

#[derive(Serialize)]
struct FaultRow {
    #[serde(flatten)]
    fault: &'static Fault,
    /// Why this device cannot show the fault, which then has no detections.
    #[serde(rename = "obstacle")]
    unsupported: Option<&'static str>,
    #[serde(flatten)]
    detections: Option<Detections>,
}

#[derive(Serialize)]
struct Detections {
    hazards: Vec<WordedFinding>,
    /// What else would be a hazard if the device did not have maintenance9 enabled.
    hazards_without_maintenance9: Vec<WordedFinding>,
    /// Absent while validation is unavailable.
    validation_errors: Option<u64>,
    tags: Tags,
    conclusion: Conclusion,
}

/// A scene, and for how many frames it runs.
type Workload = (Settings, usize);

/// Enough for all who only reason about the calls.
fn token_workload() -> Workload {
    (Settings { particles: 4096, size: [96, 64], backdrop: 1, ..Settings::default() }, 8)
}

/// A race shows only if the side that should come first is the slower, so each queue gets a turn at being that.
fn racing_workloads(context: &DeviceContext) -> Vec<Workload> {
    let device = context.device().capabilities();
    if device.kind == DeviceKind::Software {
        return vec![token_workload()];
    }
    let leaning = |sim_work, backdrop| {
        (Settings { sim_work, backdrop, particles: 100_000, size: [1280, 720], ..Settings::default() }, 40)
    };
    vec![leaning(Some(10_000), 0), leaning(Some(1), 20)]
}

fn run_broken(context: &DeviceContext, fault: &Fault, workloads: &[Workload]) -> Result<Engine> {
    let mut engine = Engine::new(context, &fault.prepare(&workloads[0].0))?;
    engine.set_edits(vec![fault.edit()]);
    for (settings, frames) in workloads {
        engine.apply(&fault.prepare(settings))?;
        engine.run_offscreen(*frames)?;
    }
    Ok(engine)
}

impl FaultTable {
    /// `open` opens the device, with validation or without. Validation slows the host until frames no longer overlap,
    /// which would hide races from the tags, so it gets a round of its own.
    pub fn measure(open: impl Fn(bool) -> Result<DeviceContext>) -> Result<Self> {
        let mut table = Self::race(&open(false)?)?;
        table.validate(&open(true)?)?;
        Ok(table)
    }

    fn race(context: &DeviceContext) -> Result<Self> {
        let detect = |fault| -> Result<_> {
            let engine = run_broken(context, fault, &racing_workloads(context))?;
            let summary = Summary::of(&engine);
            let (hazards, tags) = (summary.checker.hazards, summary.tags);
            let conclusion = Conclusion::of(&hazards, &summary.validation, &tags);
            let hazards_without_maintenance9 = engine.detectors().hazards_without_maintenance9().to_vec();
            Ok(Detections { hazards, hazards_without_maintenance9, validation_errors: None, tags, conclusion })
        };
        let row = |fault: &'static Fault| {
            let unsupported = fault.why_unsupported(context.device().capabilities());
            Ok(FaultRow { fault, unsupported, detections: unsupported.is_none().then(|| detect(fault)).transpose()? })
        };
        let faults = FAULTS.iter().map(row).collect::<Result<_>>()?;
        Ok(Self { device: context.device().info().clone(), validation: ValidationReport::default(), faults })
    }

    fn validate(&mut self, context: &DeviceContext) -> Result<()> {
        let log = &context.device().instance.validation;
        for FaultRow { fault, detections, .. } in &mut self.faults {
            if let (Some(detections), Some(before)) = (detections, log.verdict().errors) {
                run_broken(context, fault, &[token_workload()])?;
                detections.validation_errors = log.verdict().errors.map(|after| after - before);
            }
        }
        self.validation = log.verdict();
        Ok(())
    }
}

impl Detections {
    fn cells(&self) -> [String; 4] {
        let seen = |what: Vec<String>| if what.is_empty() { "missed".into() } else { what.join(", ") };
        let mut kinds: Vec<_> = self.hazards.iter().map(|hazard| hazard.kind.to_string()).collect();
        kinds.sort();
        kinds.dedup();
        let validation = match self.validation_errors {
            None => "unavailable",
            Some(0) => "missed",
            Some(_) => "seen",
        };
        let Tags { checked, older, newer, never_written, .. } = self.tags;
        let wrong = [(older, "older"), (newer, "newer"), (never_written, "never written")];
        let wrong = wrong.iter().filter(|(count, _)| *count > 0).map(|(_, kind)| kind.to_string()).collect();
        let tags = if checked == 0 { "unavailable".into() } else { seen(wrong) };
        let is_excused = kinds.is_empty() && !self.hazards_without_maintenance9.is_empty();
        let checker = if is_excused { "legal with maintenance9".into() } else { seen(kinds) };
        [checker, validation.into(), tags, self.conclusion.worded(&self.hazards_without_maintenance9)]
    }
}

/// A Markdown table.
impl fmt::Display for FaultTable {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let version = self.validation.version.as_deref().filter(|_| self.validation.available);
        let note = self.validation.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
        let DeviceInfo { name, driver, .. } = &self.device;
        writeln!(out, "{name}, {driver}; validation {}{note}\n", version.unwrap_or("unavailable"))?;
        writeln!(out, "| Fault | Checker | Validation | Tags | Conclusion |\n|---|---|---|---|---|")?;
        self.faults.iter().try_for_each(|row| {
            let untried = || format!("| | | cannot apply: {}", row.unsupported.unwrap_or_default());
            let cells = row.detections.as_ref().map_or_else(untried, |detections| detections.cells().join(" | "));
            writeln!(out, "| `{}` | {cells} |", row.fault.name)
        })
    }
}
