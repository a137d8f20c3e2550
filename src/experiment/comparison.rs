//! What a trial found: each variant's samples, and its verdict against the first.

use super::block_length::BlockLength;
use super::emulation::EmulatedUse;
use super::variant::Variant;
use crate::measure::statistics::{FEWEST_PAIRS, PairedChange, Verdict, is_within_margin};
use crate::settings::Settings;
use serde::{Deserialize, Serialize};
use std::fmt;

/// Settings as plain keys and values, so that a file still opens after a setting is renamed or removed.
pub type SettingsMap = serde_json::Map<String, serde_json::Value>;

pub fn settings_map(settings: &Settings) -> SettingsMap {
    serde_json::to_value(settings).and_then(serde_json::from_value).expect("settings are a flat map")
}

/// The part that a comparison plays in its command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Purpose {
    /// Variants that the user named.
    #[default]
    Variants,
    /// Each switch by itself. Only files of synclab 0.1.0 have this purpose and the next.
    Screening,
    /// What to move to the compute queue.
    Placement,
    /// A winner, measured afresh.
    Confirmation,
    /// The advice against the best of a longer search.
    Audit,
    /// Async against one queue, at one value of a sweep.
    SweepPoint,
}

/// The outcome of one trial.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    pub title: String,
    #[serde(default)]
    pub purpose: Purpose,
    /// One for each variant after the first.
    pub results: Vec<Contrast>,
    pub noise_percent: f64,
    /// The caveats that hold for every result.
    #[serde(rename = "taints")]
    pub caveats: Vec<String>,
    pub block_frames: BlockLength,
    /// Every block had memory of its own.
    pub reallocated: bool,
    /// The timed blocks had no instruments in their shaders. Otherwise each variant ran with its own.
    #[serde(default)]
    pub timed_without_instruments: bool,
    pub variants: Vec<Measured>,
    pub control: Measured,
}

/// One variant against the baseline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Contrast {
    pub variant: String,
    pub baseline: String,
    pub verdict: Verdict,
    /// The change in frame time, so less is faster. Absent if the sides use an emulated queue differently.
    pub change_percent: Option<f64>,
    /// Absent then too, and if there were too few rounds for a 95% interval.
    pub interval_percent: Option<[f64; 2]>,
    pub noise_percent: f64,
    /// What limits the worth of this verdict.
    #[serde(rename = "taints")]
    pub caveats: Vec<String>,
}

/// All that was measured of one variant.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Measured {
    pub name: String,
    pub settings: SettingsMap,
    pub edits: Vec<String>,
    pub notes: Vec<String>,
    pub frame_ms: f64,
    pub cpu_ms: f64,
    pub latency_ms: f64,
    pub scene_bytes: u64,
    pub hazards: Vec<String>,
    pub tags_checked: u64,
    pub wrong_tags: u64,
    /// Absent if the lab did not hear the layer: that is not the same as none.
    pub validation_errors: Option<u64>,
    /// One for each round.
    pub samples_ms: Vec<f64>,
    /// A few frames of the last block.
    pub timeline: Vec<Bar>,
    #[serde(skip)]
    pub(super) emulated_use: EmulatedUse,
}

/// One submit, on the GPU.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bar {
    pub frame: usize,
    pub queue: usize,
    /// Absent from files of synclab 0.1.0, in which queue 0 is for graphics and 1 for compute.
    #[serde(default)]
    pub queue_name: String,
    pub start_ms: f64,
    pub end_ms: f64,
    pub passes: String,
}

impl Measured {
    /// Whether the host's recording and submitting set the pace.
    pub fn is_cpu_bound(&self) -> bool {
        self.cpu_ms > 0.8 * self.frame_ms
    }

    pub(super) fn of(variant: &Variant, emulated_use: EmulatedUse) -> Self {
        Self {
            emulated_use,
            name: variant.name.clone(),
            settings: settings_map(&variant.settings),
            edits: variant.edits.iter().map(ToString::to_string).collect(),
            notes: variant.notes.clone(),
            ..Self::default()
        }
    }

    pub fn scene_mib(&self) -> f64 {
        self.scene_bytes as f64 / f64::from(1 << 20)
    }

    /// What the three detectors hold against it.
    pub fn fault(&self) -> Option<String> {
        let counts = [
            ("hazards", self.hazards.len() as u64),
            ("wrong tags", self.wrong_tags),
            ("validation errors", self.validation_errors.unwrap_or(0)),
        ];
        let found: Vec<_> =
            counts.iter().filter(|(_, count)| *count > 0).map(|(what, count)| format!("{what}: {count}")).collect();
        (!found.is_empty()).then(|| format!("faulty ({})", found.join(", ")))
    }

    fn caveats(&self) -> impl Iterator<Item = String> {
        self.fault().into_iter().chain(self.notes.clone()).map(|caveat| format!("{}: {caveat}", self.name))
    }
}

impl Comparison {
    /// A variant's frame time, told through its paired change: its own median drifts with the machine.
    pub fn paired_ms(&self, variant: usize) -> f64 {
        self.variants[0].frame_ms * variant.checked_sub(1).map_or(1.0, |result| self.results[result].ratio())
    }

    pub(super) fn judge(
        title: String,
        variants: Vec<Measured>,
        control: Measured,
        block_frames: BlockLength,
        reallocated: bool,
        timed_without_instruments: bool,
        mut caveats: Vec<String>,
    ) -> Option<Self> {
        let (baseline, others) = variants.split_first()?;
        let noise_percent = PairedChange::between(&baseline.samples_ms, &control.samples_ms)?.noise();
        caveats.extend(baseline.caveats());
        let contrast = |variant| Contrast::between(baseline, variant, &control, noise_percent, &caveats);
        let results = others.iter().map(contrast).collect::<Option<_>>()?;
        Some(Self {
            title,
            purpose: Purpose::default(),
            results,
            noise_percent,
            caveats,
            block_frames,
            reallocated,
            timed_without_instruments,
            variants,
            control,
        })
    }

    /// Any one of the variants against any other.
    pub fn contrast(&self, baseline: usize, variant: usize) -> Option<Contrast> {
        Contrast::between(
            &self.variants[baseline],
            &self.variants[variant],
            &self.control,
            self.noise_percent,
            &self.caveats,
        )
    }

    /// The variants, and then the control.
    pub fn arms(&self) -> impl Iterator<Item = &Measured> {
        self.variants.iter().chain([&self.control])
    }

    /// The common caveats, and then those of single results.
    pub fn all_caveats(&self) -> impl Iterator<Item = &String> {
        let own =
            self.results.iter().flat_map(|result| &result.caveats).filter(|caveat| !self.caveats.contains(caveat));
        self.caveats.iter().chain(own)
    }

    pub fn method(&self) -> String {
        let (rounds, frames) = (self.control.samples_ms.len(), self.block_frames.timed);
        let instruments = if self.timed_without_instruments { ", without instruments" } else { "" };
        format!("{rounds} rounds of {frames} timed frames{instruments}; A/A noise {:.2}%", self.noise_percent)
    }
}

impl Contrast {
    pub(super) fn between(
        baseline: &Measured,
        variant: &Measured,
        control: &Measured,
        noise_percent: f64,
        caveats: &[String],
    ) -> Option<Self> {
        let change = PairedChange::between(&baseline.samples_ms, &variant.samples_ms)?;
        let is_sound = [baseline, control, variant].iter().all(|side| side.fault().is_none());
        let is_comparable = baseline.emulated_use == variant.emulated_use;
        Some(Self {
            variant: variant.name.clone(),
            baseline: baseline.name.clone(),
            verdict: match (is_sound, is_comparable) {
                (false, _) => Verdict::Faulty,
                (true, false) => Verdict::Emulated,
                (true, true) => change.verdict(noise_percent),
            },
            change_percent: is_comparable.then_some(change.percent),
            interval_percent: (is_comparable && variant.samples_ms.len() >= FEWEST_PAIRS).then_some(change.interval),
            noise_percent,
            caveats: caveats.iter().cloned().chain(variant.caveats()).collect(),
        })
    }

    pub fn figures(&self) -> String {
        match (self.change_percent, self.interval_percent) {
            (None, _) => "not compared".into(),
            (Some(change), Some([low, high])) => format!("{change:+.2}%, 95% interval {low:+.2}% to {high:+.2}%"),
            (Some(change), None) => format!("{change:+.2}%, too few rounds for an interval"),
        }
    }

    /// The variant's frame time over the baseline's, or 1 if they were not compared.
    pub fn ratio(&self) -> f64 {
        1.0 + self.change_percent.unwrap_or(0.0) / 100.0
    }

    /// The interval, or without one the change itself.
    pub fn reach_percent(&self) -> [f64; 2] {
        self.interval_percent.unwrap_or([self.change_percent.unwrap_or(0.0); 2])
    }

    /// Whether a difference that matters is ruled out.
    pub fn is_within_margin(&self) -> bool {
        self.interval_percent.is_some_and(|interval| is_within_margin(interval, self.noise_percent))
    }

    /// How it stands to the baseline, in words that fit between their names.
    pub fn relation(&self) -> String {
        let ratio = self.ratio();
        match self.verdict {
            Verdict::Faster if ratio < 0.8 => format!("is {:.2}x faster than", ratio.recip()),
            Verdict::Faster => "is faster than".into(),
            Verdict::Slower => "is slower than".into(),
            Verdict::NoDifference => "shows no difference that matters from".into(),
            Verdict::Inconclusive => "is inconclusive against".into(),
            Verdict::Faulty => "gets no verdict, because of a fault, against".into(),
            Verdict::Emulated => "gets no verdict, since the compute queue is emulated, against".into(),
        }
    }
}

impl fmt::Display for Contrast {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { variant, baseline, noise_percent, .. } = self;
        write!(
            out,
            "{variant} {} {baseline} (frame time {}, noise {noise_percent:.2}%).",
            self.relation(),
            self.figures()
        )
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}: {}", self.title, self.method())?;
        let width = self.variants.iter().map(|variant| variant.name.chars().count()).max().unwrap_or(0).min(60);
        let verdicts = self.results.iter().map(|result| format!("{:<13}  {}", result.verdict, result.figures()));
        for (side, (variant, verdict)) in
            self.variants.iter().zip(["baseline".into()].into_iter().chain(verdicts)).enumerate()
        {
            let is_compared = side == 0 || self.results[side - 1].change_percent.is_some();
            let time = if is_compared { format!("{:.3} ms", self.paired_ms(side)) } else { String::new() };
            writeln!(out, "  {:<width$}  {time:>12}  {verdict}", variant.name)?;
        }
        self.all_caveats().try_for_each(|caveat| writeln!(out, "  ! {caveat}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Contrast {
        pub fn example(verdict: Verdict, interval_percent: [f64; 2], noise_percent: f64) -> Self {
            let (variant, baseline, caveats) = Default::default();
            let change_percent = Some(interval_percent[0].midpoint(interval_percent[1]));
            let interval_percent = Some(interval_percent);
            Self { variant, baseline, verdict, change_percent, interval_percent, noise_percent, caveats }
        }
    }

    fn judged(rounds: usize, baseline: Measured, variant: Measured) -> Contrast {
        let taking = |ms, side| Measured { samples_ms: vec![ms; rounds], ..side };
        let (variants, control) = (vec![taking(2.0, baseline), taking(1.0, variant)], taking(2.0, Measured::default()));
        let length = BlockLength::least(std::iter::empty());
        Comparison::judge(String::new(), variants, control, length, false, true, Vec::new()).unwrap().results.remove(0)
    }

    #[test]
    fn there_is_no_interval_under_six_rounds() {
        let [five, six] = [5, 6].map(|rounds| judged(rounds, Measured::default(), Measured::default()).figures());
        assert_eq!(five, "-50.00%, too few rounds for an interval");
        assert_eq!(six, "-50.00%, 95% interval -50.00% to -50.00%");
    }

    #[test]
    fn any_detector_against_either_side_withholds_the_win() {
        let (sound, verdict) = (Measured::default, |baseline, variant| judged(8, baseline, variant).verdict);
        assert_eq!(verdict(sound(), sound()), Verdict::Faster);
        for faulty in [
            Measured { hazards: vec!["race".into()], ..sound() },
            Measured { wrong_tags: 1, ..sound() },
            Measured { validation_errors: Some(1), ..sound() },
        ] {
            assert_eq!([verdict(sound(), faulty.clone()), verdict(faulty, sound())], [Verdict::Faulty; 2]);
        }
    }
}
