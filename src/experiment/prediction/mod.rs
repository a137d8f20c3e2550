//! Predicts what a recorded program would gain from another schedule, by way of its twin.
//!
//! A recording does not show what bounds a pass, and that decides how well two passes overlap. So `choice` finds one
//! schedule for all the `guesses`, and its gain under the worst and the best of them makes the range.

mod choice;
mod guesses;
mod report;
#[cfg(test)]
mod tests;

pub use report::GainPrediction;

use super::trial::Trial;
use super::variant::Variant;
use crate::engine::{DeviceContext, Engine};
use crate::error::{Error, Result};
use crate::gpu::info::{Capabilities, DeviceKind};
use crate::interrupt;
use crate::recording::twin::{Twin, TwinPass};
use crate::scene::{self, Output, placement};
use crate::settings::Settings;
use crate::settings::custom::CustomPass;
use crate::sync::model::simulation::{frame_ms, predict};
use crate::sync::model::{Contention, FrameModel, FrameSchedule};
use crate::sync::plan::Name;
use crate::sync::strategy::QueueLayout;
use crate::sync::wording::some_names;
use choice::ScheduleJudge;
use guesses::BoundGuess;
use indexmap::IndexSet;
use report::{PredictedCase, PredictedMove, TwinPassSummary};

/// The model ranks the guesses, and may err for this GPU. So this many are measured from each end of its ranking.
const MEASURED_AT_EACH_END: usize = 2;

/// A twin, with the schedule that is advised for it.
pub struct AdvisedTwin<'a> {
    twin: &'a Twin,
    /// The plainest guess of its bounds, under the advised schedule.
    pub settings: Settings,
    device: Capabilities,
    model: FrameModel,
    recorded: FrameSchedule,
    advised: FrameSchedule,
}

/// Whether running a twin on a device says more than the model does.
pub fn can_measure(device: &Capabilities) -> bool {
    device.has_async_queue() && device.kind != DeviceKind::Software
}

impl<'a> AdvisedTwin<'a> {
    /// Without a `device`, it is advised for a GPU with a compute and a transfer family.
    pub fn new(twin: &'a Twin, device: Option<&Capabilities>) -> Result<Self> {
        let device = device.cloned().unwrap_or_else(|| Capabilities::imagined(QueueLayout::Transfer));
        let guesses = BoundGuess::all(twin, |_| false);
        let asked = twin.settings(&guesses[0].bounds);
        let frame = scene::declare(&asked.clone().in_effect(&device).0, &device, &Output::default())?;
        let (mut model, mut recorded) = placement::model(&frame);
        // The lab ends every frame with a pass of its own, which is no part of the advice.
        model.passes.truncate(twin.passes.len());
        recorded.queues.truncate(twin.passes.len());
        recorded.order.retain(|&pass| pass < twin.passes.len());

        let typical = [0, guesses.len() / 2, guesses.len() - 1]
            .map(|at| (guesses[at].apply(twin, &model), Contention::typical()));
        let cases = [(model.clone(), Contention::FREE)].into_iter().chain(typical).collect();
        let advised = ScheduleJudge { cases, recorded: &recorded }.best();
        let settings =
            if advised == recorded { asked } else { with_schedule(asked, &placement::spelled_out(&frame, &advised)) };
        Ok(Self { twin, settings, device, model, recorded, advised })
    }

    /// Each guess with the frame times that the model gives it, the least gain first.
    fn ranked_guesses(&self) -> Vec<(BoundGuess, [f64; 2])> {
        let guesses = BoundGuess::all(self.twin, |pass| self.advised.queues[pass] != self.recorded.queues[pass]);
        let timed = guesses.into_iter().filter(|_| self.advised != self.recorded).map(|guess| {
            let model = guess.apply(self.twin, &self.model);
            (guess, [&self.recorded, &self.advised].map(|schedule| frame_ms(&model, schedule, &Contention::typical())))
        });
        let mut ranked: Vec<_> = timed.collect();
        ranked.sort_by(|(_, one), (_, other)| (one[0] - one[1]).total_cmp(&(other[0] - other[1])));
        ranked
    }

    /// By the model alone. It knows only one GPU, so the range also spans overlap that is free and that is futile.
    pub fn modelled(&self) -> GainPrediction {
        let case = |bounds, twin_ms: [f64; 2]| PredictedCase {
            bounds,
            twin_ms,
            predicted_gain_ms: [twin_ms[0] - twin_ms[1]; 2],
        };
        let mut cases: Vec<_> =
            self.ranked_guesses().into_iter().map(|(guess, ms)| case(guess.to_string(), ms)).collect();
        let extremes =
            [("passes share the GPU evenly", Contention::SHARED), ("no pass slows another", Contention::FREE)];
        for (bounds, contention) in extremes.into_iter().filter(|_| self.advised != self.recorded) {
            cases.push(case(
                bounds.into(),
                [&self.recorded, &self.advised].map(|it| frame_ms(&self.model, it, &contention)),
            ));
        }
        self.report(cases, None)
    }

    /// Runs the twin for about so many `seconds` in all, and tells `watcher` what share of that is done.
    pub fn measured(&self, context: &DeviceContext, seconds: f64, watcher: &dyn Fn(f64)) -> Result<GainPrediction> {
        let mut guesses = self.ranked_guesses();
        if guesses.len() > 2 * MEASURED_AT_EACH_END {
            guesses.drain(MEASURED_AT_EACH_END..guesses.len() - MEASURED_AT_EACH_END);
        }
        let (mut cases, mut calibrated) = (Vec::new(), Vec::new());
        for (place, (guess, _)) in guesses.iter().enumerate() {
            let mut settings = self.twin.settings(&guess.bounds);
            for pass in &mut settings.passes {
                let known = calibrated.iter().find(|it: &&CustomPass| (&it.name, it.bound) == (&pass.name, pass.bound));
                known.inspect(|known| pass.clone_from(known));
            }
            let host = Engine::new(context, &settings)?;
            calibrated.extend(host.settings().passes.iter().cloned());
            let advised = host.sibling(&with_schedule(host.settings().clone(), &self.settings))?.settings().clone();
            let variants =
                vec![Variant::new("as recorded", host.settings().clone()), Variant::new("as advised", advised)];
            let mut trial = Trial::new(&host, "The twin", variants, seconds / guesses.len() as f64)?;
            while !trial.is_done() {
                watcher((place as f64 + trial.progress()) / guesses.len() as f64);
                interrupt::check().and_then(|()| trial.step(&host))?;
            }
            let comparison = trial.conclude().expect("a trial that is done has whole rounds");
            if let Some(fault) = comparison.arms().find_map(|arm| arm.fault()) {
                return Err(Error::Machine(format!("no prediction, since the twin did not run correctly: {fault}")));
            }
            let (before, result) = (comparison.variants[0].frame_ms, &comparison.results[0]);
            let [low, high] = result.interval_percent.unwrap_or([result.change_percent; 2]);
            let predicted_gain_ms =
                [high + result.noise_percent, low - result.noise_percent].map(|change| -change / 100.0 * before);
            let twin_ms = [before, before * (1.0 + result.change_percent / 100.0)];
            cases.push(PredictedCase { bounds: guess.to_string(), twin_ms, predicted_gain_ms });
        }
        Ok(self.report(cases, Some(context.device().info().name.clone())))
    }

    fn moves(&self) -> Vec<PredictedMove> {
        let (passes, queues) = (&self.twin.passes, &self.advised.queues);
        let timed = predict(&self.model, &self.advised, &Contention::FREE);
        let overlap_ms = |one: usize, other: usize| {
            let ([start, end], [other_start, other_end]) = (timed.spans[one], timed.spans[other]);
            let shifts = [-timed.frame_ms, 0.0, timed.frame_ms];
            shifts
                .iter()
                .map(|shift| (end.min(other_end + shift) - start.max(other_start + shift)).max(0.0))
                .sum::<f64>()
        };
        let moved = (0..passes.len()).filter(|&pass| queues[pass] != self.recorded.queues[pass]).map(|pass| {
            let mut beside: Vec<_> =
                (0..passes.len()).filter(|&it| queues[it] != queues[pass] && overlap_ms(pass, it) > 0.0).collect();
            beside.sort_by(|&one, &other| overlap_ms(pass, other).total_cmp(&overlap_ms(pass, one)));
            PredictedMove {
                pass: passes[pass].name.as_str().into(),
                queue: self.device.queues[queues[pass]].name.to_string(),
                cost_ms: passes[pass].cost_ms,
                beside: beside.into_iter().map(|it| passes[it].name.as_str().into()).collect(),
            }
        });
        let mut moves: Vec<_> = moved.collect();
        moves.sort_by(|one, other| other.cost_ms.total_cmp(&one.cost_ms));
        moves
    }

    fn notes(&self) -> Vec<String> {
        let Twin { passes, is_steady, .. } = self.twin;
        let pinned: Vec<Name> = passes.iter().filter(|it| it.pin.is_some()).map(|it| it.name.as_str().into()).collect();
        let recorded = passes.last().map_or(0, |last| last.members.end);
        let notes = [
            (!pinned.is_empty()).then(|| format!("it leaves in place what was not wholly seen or timed: {}", some_names(&pinned))),
            (recorded > passes.len()).then(|| format!("the twin merges the frame's {recorded} passes into {}", passes.len())),
            (!is_steady).then(|| "too few frames in a row were alike to see what each needs of the last, so none overlap; record more".into()),
        ];
        notes.into_iter().flatten().collect()
    }

    fn report(&self, mut cases: Vec<PredictedCase>, twin_measured_on: Option<String>) -> GainPrediction {
        let Twin { passes, resources, timing, .. } = self.twin;
        cases.sort_by(|one, other| (one.twin_ms[0] - one.twin_ms[1]).total_cmp(&(other.twin_ms[0] - other.twin_ms[1])));
        let ends = || cases.iter().flat_map(|case| case.predicted_gain_ms);
        let predicted_gain_ms = [ends().reduce(f64::min), ends().reduce(f64::max)].map(Option::unwrap_or_default);
        let frame_ms = timing.gpu_ms.unwrap_or(0.0).max(f64::MIN_POSITIVE);
        let order = self.advised.order.iter().map(|&pass| passes[pass].name.clone());
        let order = Some(Vec::from_iter(order)).filter(|order| order.iter().ne(passes.iter().map(|pass| &pass.name)));
        let shared = resources
            .iter()
            .filter(|it| self.settings.concurrent.names().is_some_and(|names| names.contains(&it.name)));
        let summary = |pass: &TwinPass| TwinPassSummary {
            name: pass.name.clone(),
            cost_ms: pass.cost_ms,
            could_run_on: pass.least_queue().to_string(),
            pinned_since: pass.pin,
        };
        GainPrediction {
            predicted_gain_ms,
            predicted_gain_percent: predicted_gain_ms.map(|ms| 100.0 * ms / frame_ms),
            predicted_moves: self.moves(),
            predicted_order: order,
            predicted_concurrent: shared
                .flat_map(|it| it.recorded_names.clone())
                .collect::<IndexSet<_>>()
                .into_iter()
                .collect(),
            predicted_cases: cases,
            twin_measured_on,
            twin_passes: passes.iter().map(summary).collect(),
            recorded: timing.clone(),
            notes: self.notes(),
        }
    }
}

fn with_schedule(settings: Settings, scheduled: &Settings) -> Settings {
    let Settings { on_compute, on_transfer, order, concurrent, .. } = scheduled.clone();
    Settings { on_compute, on_transfer, order, concurrent, ..settings }
}
