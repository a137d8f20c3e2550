//! Turns what settings ask for in time into amounts of real work, by measuring this GPU.

use super::context::DeviceContext;
use super::limits;
use super::probe::Probe;
use crate::error::{Error, Result};
use crate::gpu::info::DeviceKind;
use crate::interrupt;
use crate::measure::distribution::median;
use crate::scene;
use crate::settings::config;
use crate::settings::custom::{CustomPass, MAX_WORK, PassKind};
use crate::settings::resources::{CustomResource, CustomShape, CustomUse, UseKey};
use crate::settings::{MAX_SIM_WORK, Scene, Settings, Timing};
use crate::sync::plan::{Key, PassKey};
use std::collections::HashMap;
use std::time::{Duration, Instant};

const TOLERANCE: f64 = 0.015;
const NOTABLE_MISS: f64 = 0.1;
const MOST_TRIES: usize = 16;
/// A try adds at most this multiple of the largest amount that fell short.
const LONGEST_STRIDE: f64 = 15.0;
/// An idle GPU runs at a fraction of its clock.
const WARM_UP: Duration = Duration::from_millis(150);
const FRAMES_MEASURED: usize = 7;

/// The settings as they will run, with a number for each `auto`, and notes on what differs from the request.
/// It refuses what is too much for the device, on which the `running` settings have proved safe.
pub fn resolve(
    context: &DeviceContext,
    wanted: &Settings,
    running: Option<&Settings>,
) -> Result<(Settings, Vec<String>)> {
    let (mut settings, mut notes) = wanted.in_effect(context.device().capabilities());
    limits::admit(context, &settings, running)?;
    let mut calibrator = Calibrator { context, probe: None };
    let mut passes = std::mem::take(&mut settings.passes);
    // Passes that are alike are measured once, and get the same work.
    let mut measured = HashMap::new();
    let due: Vec<_> =
        passes.iter_mut().filter(|pass| pass.has_cost() && !(pass.is_timed && pass.work.is_some())).collect();
    let count = due.len() as f64;
    for (index, pass) in due.into_iter().enumerate() {
        (context.calibration_watcher)(&pass.name, index as f64 / count);
        let alone = alone(&settings, pass);
        let likeness = config::to_toml(&alone);
        let (work, ms) = match measured.get(&likeness) {
            Some(&known) => known,
            None => calibrator.work_and_time(alone)?,
        };
        measured.insert(likeness, (work, ms));
        pass.notes.extend(note_on_miss(pass, ms));
        (pass.work, pass.is_timed) = (Some(work), true);
    }
    notes.extend(passes.iter().flat_map(|pass| pass.notes.iter().map(|note| format!("pass {}: {note}", pass.name))));
    settings.passes = passes;
    if settings.sim_work.is_none() {
        let balances = settings.scene == Scene::Particles && context.device().capabilities().has_async_queue();
        settings.sim_work = Some(if balances { calibrator.balanced_octaves(&settings)? } else { 1 });
    }
    Ok((settings, notes))
}

/// A frame of only this pass, with the uses that bear on its time and with no name of the config's.
fn alone(settings: &Settings, pass: &CustomPass) -> Settings {
    let bears_on_time = |used: &&CustomUse| {
        pass.kind == PassKind::Copy
            || used.key.writes()
            || matches!(used.key, UseKey::DepthTest | UseKey::Index | UseKey::Vertex)
    };
    let (mut uses, mut resources) = (Vec::new(), Vec::new());
    for (number, used) in pass.uses.iter().filter(bears_on_time).enumerate() {
        let declared = settings.resources.iter().find(|declared| declared.name == used.resource);
        let shape = declared.map_or(CustomShape::PLAIN_IMAGE, |declared| declared.shape);
        resources.push(CustomResource::new(number.to_string(), shape));
        uses.push(CustomUse { resource: number.to_string(), ..used.clone() });
    }
    // A pass that names no target draws to just such an image.
    if pass.kind != PassKind::Copy && uses.is_empty() {
        resources.push(CustomResource::new("0", CustomShape::PLAIN_IMAGE));
        uses.push(CustomUse::new(UseKey::Writes, "0"));
    }
    let CustomPass { kind, bound, cost_ms, work, .. } = *pass;
    let pass = CustomPass { name: "calibration".into(), kind, bound, cost_ms, work, uses, ..CustomPass::default() };
    Settings { scene: Scene::None, sim_work: Some(1), passes: vec![pass], resources, ..settings.clone() }
}

/// One strategy and no tags, as in a timed block, so that two runs which differ only in those get the same work.
/// The copies of the particles stay as given, since more might not fit.
fn as_calibrated(settings: Settings) -> Settings {
    let buffering = settings.buffering;
    Settings { use_async: false, buffering, tags: false, timing: Timing::Passes, ..settings.with_default_strategy() }
}

fn note_on_miss(pass: &CustomPass, ms: f64) -> Option<String> {
    let cost = pass.cost_ms;
    ((ms / cost - 1.0).abs() > NOTABLE_MISS).then(|| match pass.work {
        Some(work) => format!("work={work} takes {ms:.3} ms here, not its cost of {cost}; work=auto follows the cost"),
        None => format!("it takes {ms:.3} ms, the nearest to {cost} that it can"),
    })
}

/// A probe, started on first use, that runs everything on one queue with timestamps around each pass.
struct Calibrator<'a> {
    context: &'a DeviceContext,
    probe: Option<Probe>,
}

impl Calibrator<'_> {
    /// The work that the one pass states, or else the work that comes nearest to its cost, with the time that it takes.
    fn work_and_time(&mut self, alone: Settings) -> Result<(u32, f64)> {
        let pass = &alone.passes[0];
        let mut time = |work| {
            let only_pass = Settings { passes: vec![CustomPass { work: Some(work), ..pass.clone() }], ..alone.clone() };
            let (frame_ms, pass_ms) = self.measure(only_pass, |pass| matches!(pass.0, Key::Config(_)))?;
            Ok(pass_ms.unwrap_or(frame_ms))
        };
        match pass.work {
            Some(work) => Ok((work, time(work)?)),
            None => solve(pass.cost_ms, MAX_WORK, time),
        }
    }

    /// The octaves that make the simulation as long as the rest of the frame.
    fn balanced_octaves(&mut self, settings: &Settings) -> Result<u32> {
        let mut measure =
            |octaves| self.measure(Settings { sim_work: Some(octaves), ..settings.clone() }, scene::is_simulation);
        let (frame_ms, simulation_ms) = measure(1)?;
        let rest_ms = frame_ms - simulation_ms.unwrap_or(0.0);
        let simulation = |octaves| measure(octaves).map(|(frame_ms, own_ms)| own_ms.unwrap_or(frame_ms - rest_ms));
        solve(rest_ms, MAX_SIM_WORK, simulation).map(|(octaves, _)| octaves)
    }

    /// The frame's time and, where there are timestamps, that of the chosen passes together.
    fn measure(&mut self, settings: Settings, chosen: impl Fn(&PassKey) -> bool) -> Result<(f64, Option<f64>)> {
        if interrupt::requested() {
            return Err(Error::Interrupted);
        }
        let (settings, _) = as_calibrated(settings).in_effect(self.context.device().capabilities());
        let probe = match &mut self.probe {
            Some(probe) => probe,
            None => self.probe.insert(warmed_up(self.context, &settings)?),
        };
        probe.set_settings(settings)?;
        let timeline = probe.run(FRAMES_MEASURED + 2)?;
        let recent = timeline.frames().iter().rev().take(FRAMES_MEASURED);
        if !self.context.device().info().kind.times_submits() {
            return Ok((median(recent.filter_map(|frame| frame.interval_ms)).unwrap_or(0.0), None));
        }
        let frame_ms = median(recent.filter_map(|frame| frame.gpu_ms.or(frame.interval_ms))).unwrap_or(0.0);
        let passes = timeline.pass_ms(FRAMES_MEASURED).into_iter().filter(|(pass, _)| chosen(&pass.key));
        Ok((frame_ms, passes.map(|(_, ms)| ms).reduce(|sum, ms| sum + ms)))
    }
}

fn warmed_up(context: &DeviceContext, settings: &Settings) -> Result<Probe> {
    let mut probe = Probe::new(context, settings.clone())?;
    probe.run(1)?;
    let started = Instant::now();
    while context.device().info().kind != DeviceKind::Software && started.elapsed() < WARM_UP {
        probe.run(FRAMES_MEASURED)?;
    }
    Ok(probe)
}

/// The amount, from 1 to `most`, whose time is nearest `target_ms`, with that time.
/// It comes from below in bounded steps, so that no try runs long enough to trip a driver's watchdog.
fn solve(target_ms: f64, most: u32, mut time: impl FnMut(u32) -> Result<f64>) -> Result<(u32, f64)> {
    let mut tried = vec![(1, time(1)?)];
    let miss = |&(_, ms): &(u32, f64)| (ms / target_ms - 1.0).abs();
    while tried.len() < MOST_TRIES && tried.iter().all(|attempt| miss(attempt) > TOLERANCE) {
        let Some(&(low, low_ms)) = tried.iter().filter(|(_, ms)| *ms < target_ms).max_by_key(|(amount, _)| amount)
        else {
            break;
        };
        let above =
            tried.iter().filter(|&&(amount, ms)| ms >= target_ms && amount > low).min_by_key(|(amount, _)| amount);
        // Until the target is bracketed, the line through the first try stands in for the one through the bracket.
        let &(other, other_ms) = above.unwrap_or(&tried[0]);
        let per_ms = (f64::from(other) - f64::from(low)) / (other_ms - low_ms);
        let ahead = if per_ms > 0.0 { per_ms * (target_ms - low_ms) } else { f64::INFINITY };
        let amount = (low + ahead.min(LONGEST_STRIDE * f64::from(low)).round() as u32).min(most);
        if tried.iter().any(|&(known, _)| known == amount) {
            break;
        }
        tried.push((amount, time(amount)?));
    }
    Ok(tried.into_iter().min_by(|one, other| miss(one).total_cmp(&miss(other))).expect("there was a first try"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calibration_lands_on_the_cost_without_ever_running_far_over_it() {
        let mut noise = fastrand::Rng::with_seed(6);
        for (fixed, slope, knee) in [(0.0, 1e-3, 0.0), (0.3, 1e-5, 0.0), (0.05, 2e-4, 3000.0), (0.01, 0.01, 0.0)] {
            let true_ms = |amount: u32| fixed + slope * (f64::from(amount) - knee).max(0.0);
            let timed = |amount| {
                assert!(true_ms(amount) < 20.0, "{amount} would take {} ms", true_ms(amount));
                Ok(true_ms(amount) * (1.0 + 0.01 * (noise.f64() - 0.5)))
            };
            let (amount, _) = solve(1.0, MAX_WORK, timed).unwrap();
            assert!((true_ms(amount) - 1.0).abs() < 0.03, "{amount} takes {} ms", true_ms(amount));
        }
    }

    #[test]
    fn neither_the_strategy_nor_the_tags_change_what_is_calibrated() {
        let given = Settings { particles: 77, trails: false, ..Settings::default() };
        let plain = as_calibrated(given.clone());
        assert_eq!((plain.particles, plain.trails, plain.use_async, plain.tags), (77, false, false, false));

        let switches = Settings::strategy_switches().filter(|switch| switch.key != "buffering");
        let values = switches.flat_map(|switch| switch.domain.choices().iter().map(|&value| (switch.key, value)));
        for (key, value) in values.chain([("tags", "off"), ("order", "simulate"), ("concurrent", "particles")]) {
            let mut switched = given.clone();
            switched.set(key, value).unwrap();
            assert_eq!(as_calibrated(switched), plain, "{key}={value}");
        }
    }

    #[test]
    fn a_cost_out_of_reach_gives_the_nearest_end() {
        assert_eq!(solve(0.1, 100, |amount| Ok(f64::from(amount))).unwrap().0, 1);
        assert_eq!(solve(1e6, 100, |amount| Ok(f64::from(amount))).unwrap().0, 100);
    }
}
