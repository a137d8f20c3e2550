//! Varies one setting, and finds where async compute breaks even.

use super::answer::Answer;
use super::comparison::Purpose;
use super::curve::{Sweep, SweepPoint};
use super::series::Series;
use super::variant::Variant;
use crate::engine::isolated::IsolatedTiming;
use crate::error::{Error, Result};
use crate::settings::{Declaration, Group, Settings};

pub fn run(series: &mut Series, key: &str, values: &[String], seconds: f64, answer: &mut Answer) -> Result<()> {
    // All of them first, so that one which cannot run is refused before any is measured.
    let at = |value: &String| {
        let mut settings = series.host.settings().clone();
        settings.set(key, value).map_err(Error::Input)?;
        series.variant(format!("{key}={value}"), settings)
    };
    let variants = values.iter().map(at).collect::<Result<Vec<_>>>()?;
    if is_strategy_switch(key) {
        answer.sweep = Some(Sweep::new(key, Vec::new()));
        return series.compare_as_asked(key, variants, seconds, answer);
    }
    let mut points = Vec::new();
    let ended = values.iter().zip(&variants).try_for_each(|(value, variant)| {
        let measured = measure(series, value, variant, seconds / values.len() as f64, &mut points);
        measured.map_err(|failure| failure.concerning(&variant.name))
    });
    answer.summary = answer.sweep.insert(Sweep::new(key, points)).sentences();
    ended
}

/// Adds the point to `points` as soon as it has a verdict.
fn measure(series: &mut Series, value: &str, at: &Variant, seconds: f64, points: &mut Vec<SweepPoint>) -> Result<()> {
    let mut side = |name, use_async| series.variant(name, Settings { use_async, ..at.settings.clone() });
    let mut sides = vec![side("async=off", false)?, side("async=on", true)?];
    sides[0].notes.extend_from_slice(&at.notes);
    let result = series.compare(Purpose::SweepPoint, &at.name, sides, seconds)?.results.remove(0);
    // After the trial, so that the GPU is at its working clock.
    let isolated = series.host.sibling(&at.settings).and_then(|engine| IsolatedTiming::measure(&engine));
    let timed = isolated.as_ref().ok().filter(|isolated| !isolated.pass_ms.is_empty());
    let [graphics_ms, compute_ms] = [0, 1].map(|queue| timed.map(|isolated| isolated.queue_ms[queue]));
    points.push(SweepPoint { value: value.into(), compute_ms, graphics_ms, result });
    isolated.map(drop).map_err(|failure| failure.concerning("isolated timing"))
}

fn is_strategy_switch(key: &str) -> bool {
    Declaration::find(key).is_ok_and(|found| !matches!(found.group, Group::Workload | Group::Instruments))
}
