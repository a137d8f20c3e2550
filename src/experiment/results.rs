//! The document that compare, advise and sweep print and save, and that report reads.

use super::answer::Answer;
use super::comparison::{Comparison, Contrast, Purpose, SettingsMap, settings_map};
use super::series::Series;
use crate::error::{Error, Result};
use crate::file_kind::FileKind;
use crate::files;
use crate::gpu::info::DeviceInfo;
use crate::measure::statistics::{FEWEST_PAIRS, Verdict};
use crate::settings::config;
use crate::spelling::one_line;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::Path;

/// Raised when a field changes its meaning or goes. New fields get defaults instead.
const VERSION: u64 = 1;

/// The command that made a document.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Question {
    Compare,
    Advise,
    Sweep,
}

/// All that one command measured and concluded.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Results {
    pub version: u64,
    pub synclab: String,
    pub command: Question,
    pub config: Option<String>,
    pub device: DeviceInfo,
    /// As Rust names it, such as `windows`. Release 0.1 saved none.
    pub os: Option<String>,
    /// What the variants start from.
    pub settings: SettingsMap,
    /// The same as a config file, with all passes and resources, for `--config`. Release 0.1 saved none.
    pub frame: Option<String>,
    pub notes: Vec<String>,
    /// A signal or a failure cut the command short.
    pub interrupted: bool,
    /// The message of that failure.
    pub failure: Option<String>,
    #[serde(flatten)]
    pub answer: Answer,
    /// The results of all comparisons, in order, for scripts.
    #[serde(skip_deserializing)]
    pub results: Vec<Contrast>,
    pub comparisons: Vec<Comparison>,
}

impl Results {
    /// `cut_short` is what ended the series early, if anything did.
    pub fn new(
        command: Question,
        config: Option<String>,
        series: Series,
        mut answer: Answer,
        cut_short: Option<&Error>,
    ) -> Self {
        let failure = cut_short.filter(|cause| !matches!(cause, Error::Interrupted)).map(ToString::to_string);
        if cut_short.is_some() {
            let cause = failure.as_ref().map(|failure| format!(" by a failure ({failure})")).unwrap_or_default();
            answer.summary.insert(0, format!("Interrupted{cause}: this is what was measured."));
        }
        Self {
            version: VERSION,
            synclab: env!("CARGO_PKG_VERSION").into(),
            command,
            config,
            device: series.host.device().info().clone(),
            os: Some(std::env::consts::OS.into()),
            settings: settings_map(series.host.settings()),
            frame: Some(config::to_toml_with_edits(series.host.settings(), &series.spelled_edits())),
            notes: series.host.notes().to_vec(),
            interrupted: cut_short.is_some(),
            failure,
            answer,
            results: series.comparisons.iter().flat_map(|comparison| comparison.results.clone()).collect(),
            comparisons: series.comparisons,
        }
    }

    pub fn load(path: &Path) -> Result<Self> {
        FileKind::Result.read(path, |text| Self::parse(&files::shown(path), text))
    }

    fn parse(path: &str, text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        let refuse =
            |cause| Error::Input(one_line(&format!("{path} is not a result of compare, advise or sweep: {cause}")));
        match serde_json::from_str(text).map_err(refuse)? {
            Versioned { version: ..=VERSION } => {
                let mut results: Self = serde_json::from_str(text).map_err(refuse)?;
                results.restore_purposes();
                results.drop_unfounded_intervals();
                results.restore_inconclusive();
                Ok(results)
            }
            Versioned { version } => Err(Error::Input(format!(
                "{path} is of version {version}, and this synclab reads results up to version {VERSION}; use a newer one"
            ))),
        }
    }

    /// Files of synclab 0.1.0 state no purposes, so theirs all read as the default. Its titles were fixed.
    fn restore_purposes(&mut self) {
        for comparison in self.comparisons.iter_mut().filter(|it| it.purpose == Purpose::default()) {
            comparison.purpose = match (self.command, comparison.title.as_str()) {
                (Question::Advise, "On one queue" | "On two queues") => Purpose::Screening,
                (Question::Advise, "What to move") => Purpose::Placement,
                (Question::Advise, _) => Purpose::Confirmation,
                (Question::Sweep, title) if title.contains('=') => Purpose::SweepPoint,
                _ => Purpose::Variants,
            };
        }
    }

    /// synclab 0.1.0 stated an interval however few the rounds were.
    fn drop_unfounded_intervals(&mut self) {
        let cut_short = self.comparisons.iter_mut().filter(|it| it.control.samples_ms.len() < FEWEST_PAIRS);
        cut_short.flat_map(|comparison| &mut comparison.results).for_each(|result| result.interval_percent = None);
    }

    /// synclab 0.1.0 said "no difference" of every result that showed none, however wide its interval.
    fn restore_inconclusive(&mut self) {
        let points = self.answer.sweep.iter_mut().flat_map(|sweep| &mut sweep.points).map(|point| &mut point.result);
        for result in self.comparisons.iter_mut().flat_map(|comparison| &mut comparison.results).chain(points) {
            if result.verdict == Verdict::NoDifference && !result.is_within_margin() {
                result.verdict = Verdict::Inconclusive;
            }
        }
    }

    /// The device and its system, since one GPU has another driver and scheduler on each.
    pub fn machine(&self) -> String {
        let system = match self.os.as_deref() {
            None => return self.device.name.clone(),
            Some("linux") => "Linux",
            Some("windows") => "Windows",
            Some("macos") => "macOS",
            Some(other) => other,
        };
        format!("{} on {system}", self.device.name)
    }

    pub fn is_faultless(&self) -> bool {
        self.comparisons.iter().flat_map(Comparison::arms).all(|arm| arm.fault().is_none())
            && self.answer.search.iter().all(|log| log.faults.is_empty())
    }

    /// The caveats of all verdicts, each once.
    pub fn caveats(&self) -> Vec<&String> {
        let mut seen = std::collections::HashSet::new();
        let all = self.notes.iter().chain(self.comparisons.iter().flat_map(Comparison::all_caveats));
        let all = all.chain(self.answer.search.iter().flat_map(|log| &log.faults));
        all.filter(|caveat| seen.insert(*caveat)).collect()
    }

    /// A row for each block, with its variant's verdict.
    pub fn to_csv(&self) -> Vec<u8> {
        const COLUMNS: &str = "device,comparison,variant,round,frame_ms,verdict,change_percent,low_percent,high_percent,noise_percent,taints";
        let mut rows = vec![COLUMNS.split(',').map(String::from).collect::<Vec<_>>()];
        for comparison in &self.comparisons {
            for (index, arm) in comparison.arms().enumerate() {
                let judged = index.checked_sub(1).and_then(|index| comparison.results.get(index)).map(|result| {
                    let [low, high] =
                        result.interval_percent.map(|ends| ends.map(|it| it.to_string())).unwrap_or_default();
                    let [change, noise] = [result.change_percent, Some(result.noise_percent)]
                        .map(|it| it.map(|it| it.to_string()).unwrap_or_default());
                    [result.verdict.to_string(), change, low, high, noise, as_text(&result.caveats.join("; "))]
                });
                let names = [&self.device.name, &comparison.title, &arm.name].map(|name| as_text(name));
                for (round, ms) in (1..).zip(&arm.samples_ms) {
                    rows.push(
                        [&names[..], &[format!("{round}"), ms.to_string()], &judged.clone().unwrap_or_default()]
                            .concat(),
                    );
                }
            }
        }
        for tried in self.answer.search.iter().flat_map(|log| &log.tried) {
            let names = [&self.device.name, &tried.stage, &tried.assignments.join(",")].map(|name| as_text(name));
            let row = |(round, ms): (u32, &f64)| {
                [&names[..], &[round.to_string(), ms.to_string()], &[const { String::new() }; 6]].concat()
            };
            rows.extend((1..).zip(&tried.samples_ms).map(row));
        }
        let mut table = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::new());
        rows.iter().try_for_each(|row| table.write_record(row)).expect("the rows are of one length");
        table.into_inner().expect("memory takes every write")
    }
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn as_text(cell: &str) -> String {
    if cell.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell.into() }
}

impl fmt::Display for Results {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{} ({})", self.device.name, self.device.driver)?;
        self.notes.iter().try_for_each(|note| writeln!(out, "  ! {note}"))?;
        self.comparisons.iter().try_for_each(|comparison| write!(out, "\n{comparison}"))?;
        writeln!(out)?;
        if let Some(sweep) = &self.answer.sweep {
            for point in &sweep.points {
                let Contrast { verdict, change_percent, .. } = point.result;
                let change = change_percent.map(|change| format!(", {change:+.2}%"));
                writeln!(out, "{}: {verdict}{}", sweep.place(point), change.unwrap_or_default())?;
            }
        }
        self.answer.summary.iter().try_for_each(|sentence| writeln!(out, "{sentence}"))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_that_looks_like_a_formula_stays_text() {
        let cells = ["=1+1", " @sum", "-2", "+x", "async=on"].map(super::as_text);
        assert_eq!(cells, ["'=1+1", "' @sum", "'-2", "'+x", "async=on"]);
    }
}
