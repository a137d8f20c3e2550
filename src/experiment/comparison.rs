//! What a trial found: each variant's samples, and its verdict against the first.

use super::shape::Shape;
use super::variant::Variant;
use crate::measure::statistics::{Change, Verdict};
use crate::settings::Settings;
use serde::{Deserialize, Serialize};
use std::fmt;

/// Settings as plain keys and values, so that a file still opens after a setting is renamed or removed.
pub type SettingsMap = serde_json::Map<String, serde_json::Value>;

pub fn settings_map(settings: &Settings) -> SettingsMap {
    serde_json::to_value(settings).and_then(serde_json::from_value).expect("settings are a flat map")
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    pub title: String,
    /// One for each variant after the first.
    pub results: Vec<Contrast>,
    pub noise_percent: f64,
    /// Those of every result.
    pub taints: Vec<String>,
    pub block_frames: Shape,
    /// Every block had memory of its own.
    pub reallocated: bool,
    pub variants: Vec<Measured>,
    pub control: Measured,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Contrast {
    pub variant: String,
    pub baseline: String,
    pub verdict: Verdict,
    /// Of frame time, so less is faster.
    pub change_percent: f64,
    pub interval_percent: [f64; 2],
    pub noise_percent: f64,
    pub taints: Vec<String>,
}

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
    pub validation_errors: u64,
    /// One for each round.
    pub samples_ms: Vec<f64>,
    /// A few frames of the last block.
    pub timeline: Vec<Bar>,
}

/// One submit, on the GPU.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bar {
    pub frame: usize,
    pub queue: usize,
    pub start_ms: f64,
    pub end_ms: f64,
    pub passes: String,
}

impl Measured {
    pub(super) fn of(variant: &Variant) -> Self {
        Self {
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

    /// What the three witnesses hold against it.
    pub fn fault(&self) -> Option<String> {
        let counts = [
            ("hazards", self.hazards.len() as u64),
            ("wrong tags", self.wrong_tags),
            ("validation errors", self.validation_errors),
        ];
        let found: Vec<_> =
            counts.iter().filter(|(_, count)| *count > 0).map(|(what, count)| format!("{what}: {count}")).collect();
        (!found.is_empty()).then(|| format!("faulty ({})", found.join(", ")))
    }

    fn taints(&self) -> impl Iterator<Item = String> {
        self.fault().into_iter().chain(self.notes.clone()).map(|taint| format!("{}: {taint}", self.name))
    }
}

impl Comparison {
    /// A variant's frame time, told through its paired change: its own median drifts with the machine.
    pub fn paired_ms(&self, variant: usize) -> f64 {
        let change_percent = variant.checked_sub(1).map_or(0.0, |result| self.results[result].change_percent);
        self.variants[0].frame_ms * (1.0 + change_percent / 100.0)
    }

    pub(super) fn judge(
        title: String,
        variants: Vec<Measured>,
        control: Measured,
        block_frames: Shape,
        reallocated: bool,
        mut taints: Vec<String>,
    ) -> Option<Self> {
        let (baseline, others) = variants.split_first()?;
        let noise_percent = Change::between(&baseline.samples_ms, &control.samples_ms)?.noise();
        taints.extend(baseline.taints());
        let contrast = |variant: &Measured| {
            let change = Change::between(&baseline.samples_ms, &variant.samples_ms)?;
            let is_sound = [baseline, &control, variant].iter().all(|side| side.fault().is_none());
            Some(Contrast {
                variant: variant.name.clone(),
                baseline: baseline.name.clone(),
                verdict: if is_sound { change.verdict(noise_percent) } else { Verdict::Faulty },
                change_percent: change.percent,
                interval_percent: change.interval,
                noise_percent,
                taints: taints.iter().cloned().chain(variant.taints()).collect(),
            })
        };
        let results = others.iter().map(contrast).collect::<Option<_>>()?;
        Some(Self { title, results, noise_percent, taints, block_frames, reallocated, variants, control })
    }

    /// The variants, and then the control.
    pub fn arms(&self) -> impl Iterator<Item = &Measured> {
        self.variants.iter().chain([&self.control])
    }

    /// The common taints, and then those of single results.
    pub fn all_taints(&self) -> impl Iterator<Item = &String> {
        let own = self.results.iter().flat_map(|result| &result.taints).filter(|taint| !self.taints.contains(taint));
        self.taints.iter().chain(own)
    }

    pub fn method(&self) -> String {
        let (rounds, frames) = (self.control.samples_ms.len(), self.block_frames.timed);
        format!("{rounds} rounds of {frames} timed frames; A/A noise {:.2}%", self.noise_percent)
    }
}

impl Contrast {
    pub fn figures(&self) -> String {
        let [low, high] = self.interval_percent;
        format!("{:+.2}%, 95% interval {low:+.2}% to {high:+.2}%", self.change_percent)
    }

    /// How it stands to the baseline, in words that fit between their names.
    pub fn relation(&self) -> String {
        let ratio = 1.0 + self.change_percent / 100.0;
        match self.verdict {
            Verdict::Faster if ratio < 0.8 => format!("is {:.2}x faster than", ratio.recip()),
            Verdict::Faster => "is faster than".into(),
            Verdict::Slower => "is slower than".into(),
            Verdict::NoDifference => "shows no measurable difference from".into(),
            Verdict::Faulty => "gets no verdict, because of a fault, against".into(),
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
            let ms = self.paired_ms(side);
            writeln!(out, "  {:<width$}  {ms:>9.3} ms  {verdict}", variant.name)?;
        }
        self.all_taints().try_for_each(|taint| writeln!(out, "  ! {taint}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(baseline: Measured, variant: Measured) -> Verdict {
        let taking = |ms, side| Measured { samples_ms: vec![ms; 8], ..side };
        let (variants, control) = (vec![taking(2.0, baseline), taking(1.0, variant)], taking(2.0, Measured::default()));
        let shape = Shape::least(std::iter::empty());
        Comparison::judge(String::new(), variants, control, shape, false, Vec::new()).unwrap().results[0].verdict
    }

    #[test]
    fn any_witness_against_either_side_withholds_the_win() {
        let sound = Measured::default;
        assert_eq!(verdict(sound(), sound()), Verdict::Faster);
        for faulty in [
            Measured { hazards: vec!["race".into()], ..sound() },
            Measured { wrong_tags: 1, ..sound() },
            Measured { validation_errors: 1, ..sound() },
        ] {
            assert_eq!([verdict(sound(), faulty.clone()), verdict(faulty, sound())], [Verdict::Faulty; 2]);
        }
    }
}
