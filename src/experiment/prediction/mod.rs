//! Predicts what a recorded program would gain from another schedule, by way of its twin.
//!
//! A recording does not show what bounds a pass, and that decides how well two passes overlap. So `choice` finds one
//! schedule for all the `guesses`, and its gain under the worst and the best of them makes the range: by the model,
//! and as `runner` measures it.

mod choice;
mod guesses;
mod report;
mod runner;
#[cfg(test)]
mod tests;

pub use report::GainPrediction;

use crate::engine::DeviceContext;
use crate::error::Result;
use crate::gpu::info::{Capabilities, DeviceKind};
use crate::recording::twin::{Twin, TwinPass, TwinResource};
use crate::scene::frame::Frame;
use crate::scene::{self, Output, placement};
use crate::settings::Settings;
use crate::spelling::counted;
use crate::sync::model::simulation::{frame_ms, predict};
use crate::sync::model::{Contention, FrameModel, FrameSchedule};
use crate::sync::plan::{Name, QueueId, QueueKind};
use crate::sync::strategy::{COMPUTE, QueueLayout};
use choice::{ScheduleJudge, is_negligible};
use guesses::BoundGuess;
use indexmap::IndexSet;
use report::{PredictedCase, PredictedMove, PredictedNeighbour, TwinPassSummary, quoted_names};
use runner::TwinRunner;

/// The model ranks the guesses, and may err for this GPU. So this many are measured from each end of its ranking.
const MEASURED_AT_EACH_END: usize = 2;
/// A twin is only a likeness, so each end of the range moves out by this share of the frame.
const UNLIKENESS: f64 = 0.02;
/// How far its time may be from what its costs add up to, as a share of that.
const MOST_UNLIKE: f64 = 0.2;

/// A twin, with the schedule that is advised for it.
pub struct AdvisedTwin<'a> {
    twin: &'a Twin,
    /// The plainest credible guess of its bounds, under the advised schedule.
    pub settings: Settings,
    frame: Frame,
    model: FrameModel,
    recorded: FrameSchedule,
    advised: FrameSchedule,
}

/// Why running a twin on a device would say no more than the model does.
pub fn why_not_measured(device: &Capabilities) -> Option<&'static str> {
    let is_software = (device.kind == DeviceKind::Software).then_some("is a software renderer");
    let is_emulated = device.emulated_compute_queue.then_some("only emulates its second queue");
    is_software.or(is_emulated).or((!device.has_async_queue()).then_some("has no second queue"))
}

impl<'a> AdvisedTwin<'a> {
    /// It is given only queues that the recorded device has, and `device` too if there is one.
    pub fn new(twin: &'a Twin, device: Option<&Capabilities>) -> Result<Self> {
        let device = device.cloned().unwrap_or_else(|| Capabilities::imagined(QueueLayout::Transfer));
        let frame = scene::declare(
            &twin.settings(&BoundGuess::plainest(twin)).in_effect(&device).0,
            &device,
            &Output::default(),
        )?;
        let (mut model, mut recorded) = placement::model(&frame);
        // The lab ends every frame with a pass of its own, which is no part of the advice.
        model.truncate(twin.passes.len());
        recorded.queues.truncate(twin.passes.len());
        recorded.order.retain(|&pass| pass < twin.passes.len());
        for (pass, &own) in model.passes.iter_mut().zip(&recorded.queues) {
            let kind = |queue: QueueId| {
                if queue == COMPUTE && device.has_async_queue() {
                    QueueKind::Compute
                } else {
                    device.queues[queue].kind
                }
            };
            pass.allowed.retain(|&queue| queue == own || twin.queue_kinds.contains(&kind(queue)));
        }

        let guesses = BoundGuess::credible(twin, &model, [&recorded; 2]);
        let (asked, model) = (twin.settings(&guesses[0].bounds), guesses[0].apply(twin, &model));
        let typical = [0, guesses.len() / 2, guesses.len() - 1]
            .map(|at| (guesses[at].apply(twin, &model), Contention::typical()));
        let cases = [(model.clone(), Contention::free())].into_iter().chain(typical).collect();
        let advised = ScheduleJudge { cases, recorded: &recorded }.best();
        let settings = if advised == recorded { asked } else { with_schedule(asked, &frame, &advised) };
        Ok(Self { twin, settings, frame, model, recorded, advised })
    }

    /// Each guess with the frame times that the model gives it, the least gain first.
    fn ranked_guesses(&self) -> Vec<(BoundGuess, [f64; 2])> {
        let guesses = BoundGuess::credible(self.twin, &self.model, [&self.recorded, &self.advised]);
        let timed = guesses.into_iter().filter(|_| self.advised != self.recorded).map(|guess| {
            let model = guess.apply(self.twin, &self.model);
            (guess, [&self.recorded, &self.advised].map(|schedule| frame_ms(&model, schedule, &Contention::typical())))
        });
        let mut ranked: Vec<_> = timed.collect();
        ranked.sort_by(|(_, one), (_, other)| (one[0] - one[1]).total_cmp(&(other[0] - other[1])));
        ranked
    }

    /// The model's worst guess and its best, and that one again under a schedule that is made for it.
    fn modelled_cases(&self) -> Vec<PredictedCase> {
        let ranked = self.ranked_guesses();
        let Some((worst, best)) = ranked.first().zip(ranked.last()) else { return Vec::new() };
        let mut cases = Vec::from([worst, best].map(|(guess, ms)| PredictedCase::modelled(guess.to_string(), *ms)));
        let (model, contention) = (best.0.apply(self.twin, &self.model), Contention::typical());
        let tuned = ScheduleJudge { cases: vec![(model.clone(), contention.clone())], recorded: &self.recorded }.best();
        let tuned_ms = [best.1[0], frame_ms(&model, &tuned, &contention)];
        let bounds = format!("{}; with a schedule made for that", best.0);
        cases.extend((tuned_ms[1] < best.1[1]).then(|| PredictedCase::modelled(bounds, tuned_ms)));
        cases
    }

    /// By the model alone. It knows only one GPU, so the range also spans overlap that is free and that is futile.
    pub fn modelled(&self) -> GainPrediction {
        let mut cases = self.modelled_cases();
        let extremes =
            [("passes share the GPU evenly", Contention::shared()), ("no pass slows another", Contention::free())];
        for (bounds, contention) in extremes.into_iter().filter(|_| self.advised != self.recorded) {
            let ms = [&self.recorded, &self.advised].map(|it| frame_ms(&self.model, it, &contention));
            cases.push(PredictedCase::modelled(bounds.into(), ms));
        }
        self.report(cases)
    }

    /// Also runs the twin, for about so many `seconds` in all, and tells `watcher` what share of that is done.
    pub fn measured(&self, context: &DeviceContext, seconds: f64, watcher: &dyn Fn(f64)) -> Result<GainPrediction> {
        let mut guesses = self.ranked_guesses();
        if guesses.len() > 2 * MEASURED_AT_EACH_END {
            guesses.drain(MEASURED_AT_EACH_END..guesses.len() - MEASURED_AT_EACH_END);
        }
        let (mut runner, mut cases, count) = (TwinRunner::new(context), Vec::new(), guesses.len() as f64);
        for (place, (guess, [modelled_ms, _])) in guesses.iter().enumerate() {
            let advised = |settings| with_schedule(settings, &self.frame, &self.advised);
            let watcher = |done| watcher((place as f64 + done) / count);
            let case = runner.run(self.twin.settings(&guess.bounds), advised, seconds / count, &watcher)?;
            cases.push((PredictedCase { bounds: guess.to_string(), ..case }, *modelled_ms));
        }
        Ok(self.with_measured(cases))
    }

    /// Each case comes with the time that the model expects of it. One that is far from that is no twin, and is left out.
    fn with_measured(&self, mut cases: Vec<(PredictedCase, f64)>) -> GainPrediction {
        let is_unlike =
            |(case, expected_ms): &mut (PredictedCase, f64)| (case.twin_ms[0] / *expected_ms - 1.0).abs() > MOST_UNLIKE;
        let unlike: Vec<_> = cases.extract_if(.., is_unlike).collect();
        let mut prediction = match cases.is_empty() {
            true => self.modelled(),
            false => self.report(cases.into_iter().map(|case| case.0).chain(self.modelled_cases()).collect()),
        };
        if !unlike.is_empty() {
            prediction.reach_no_gain();
        }
        prediction.notes.extend(unlike.first().map(|(case, expected_ms)| {
            let (runs, ms) = (counted(unlike.len() as u64, "run"), case.twin_ms[0]);
            format!("there may be no gain: it leaves out {runs} in which the twin missed its costs, taking {ms:.2} ms in place of {expected_ms:.2}")
        }));
        prediction
    }

    fn is_moved(&self, pass: usize) -> bool {
        self.advised.queues[pass] != self.recorded.queues[pass]
    }

    /// Those that are worth it, and those that only go along.
    fn moves(&self) -> [Vec<PredictedMove>; 2] {
        let (passes, queues) = (&self.twin.passes, &self.advised.queues);
        let timed = predict(&self.model, &self.advised, &Contention::free());
        let described = |pass: usize| {
            let others = (0..passes.len()).filter(|&other| queues[other] != queues[pass]);
            let mut beside: Vec<_> = others
                .flat_map(|other| [0, 1, -1].map(|later| (timed.overlap_ms(pass, other, later), other, later)))
                .collect();
            beside.retain(|it| it.0 > 0.0);
            beside.sort_by(|one, other| other.0.total_cmp(&one.0));
            let neighbour = |(_, other, frames_later): (_, usize, _)| PredictedNeighbour {
                pass: passes[other].name.clone(),
                frames_later,
            };
            PredictedMove {
                pass: passes[pass].name.as_str().into(),
                queue: self.frame.device.queues[queues[pass]].name.to_string(),
                cost_ms: passes[pass].cost_ms,
                beside: beside.into_iter().map(neighbour).collect(),
            }
        };
        let mut moved: Vec<_> = (0..passes.len()).filter(|&pass| self.is_moved(pass)).collect();
        moved.sort_by(|&one, &other| passes[other].cost_ms.total_cmp(&passes[one].cost_ms));
        [false, true].map(|wanted| {
            moved.iter().copied().filter(|&pass| is_negligible(&self.model, pass) == wanted).map(described).collect()
        })
    }

    /// Whether a moved pass would share `resource` with a pass of another queue.
    fn would_cross(&self, resource: &TwinResource) -> bool {
        let queues = &self.advised.queues;
        resource.users().any(|pass| self.is_moved(pass) && resource.users().any(|other| queues[other] != queues[pass]))
    }

    fn notes(&self) -> Vec<String> {
        let Twin { passes, is_steady, timing, queue_kinds, .. } = self.twin;
        let pinned: Vec<Name> = passes.iter().filter(|it| it.pin.is_some()).map(|it| it.name.as_str().into()).collect();
        let recorded = passes.last().map_or(0, |last| last.members.end);
        let notes = [
            (!pinned.is_empty())
                .then(|| format!("it leaves in place what was not wholly seen or timed: {}", quoted_names(&pinned))),
            (recorded > passes.len())
                .then(|| format!("the twin merges the frame's {recorded} passes into {}", passes.len())),
            timing.coverage_note(),
            (!queue_kinds.contains(&QueueKind::Compute))
                .then(|| "the recorded device shows no second queue that can dispatch".into()),
            Some(match (self.twin.frames_in_flight, is_steady) {
                (1, true) => "it assumes 1 frame in flight, since the host waits for the last frame".into(),
                (1, false) => {
                    "it assumes 1 frame in flight, since too few in a row were alike to see what each needs of the last"
                        .into()
                }
                (frames, _) => format!("it assumes {frames} frames in flight"),
            }),
        ];
        notes.into_iter().flatten().collect()
    }

    fn report(&self, mut cases: Vec<PredictedCase>) -> GainPrediction {
        let Twin { passes, resources, timing, .. } = self.twin;
        cases.sort_by(|one, other| (one.twin_ms[0] - one.twin_ms[1]).total_cmp(&(other.twin_ms[0] - other.twin_ms[1])));
        let frame_ms = timing.gpu_ms.unwrap_or(0.0).max(f64::MIN_POSITIVE);
        let margin = UNLIKENESS * frame_ms;
        let misses = |case: &PredictedCase| (case.twin_ms[0] / frame_ms - 1.0).abs() > MOST_UNLIKE;
        let ends = || {
            cases.iter().flat_map(|case| {
                // A twin that runs long has more milliseconds to gain than the program has.
                let scale = if misses(case) { (frame_ms / case.twin_ms[0]).min(1.0) } else { 1.0 };
                [case.predicted_gain_ms[0] * scale - margin, case.predicted_gain_ms[1] * scale + margin]
            })
        };
        let missed_ms = cases.iter().find(|case| misses(case)).map(|case| case.twin_ms[0]);
        let predicted_gain_ms = [ends().reduce(f64::min), ends().reduce(f64::max)].map(Option::unwrap_or_default);
        let order = self.advised.order.iter().map(|&pass| passes[pass].name.clone());
        let order = Some(Vec::from_iter(order)).filter(|order| order.iter().ne(passes.iter().map(|pass| &pass.name)));
        let shared = resources
            .iter()
            .filter(|it| !it.is_read_only() || self.would_cross(it))
            .filter(|it| self.settings.concurrent.names().is_some_and(|names| names.contains(&it.name)));
        let summary = |pass: &TwinPass| TwinPassSummary {
            name: pass.name.clone(),
            cost_ms: pass.cost_ms,
            could_run_on: pass.least_queue().to_string(),
            pinned_since: pass.pin,
        };
        let [predicted_moves, predicted_minor_moves] = self.moves();
        let mut prediction = GainPrediction {
            predicted_gain_ms,
            predicted_gain_percent: predicted_gain_ms.map(|ms| 100.0 * ms / frame_ms),
            predicted_moves,
            predicted_minor_moves,
            assumed_frames_in_flight: self.twin.frames_in_flight,
            predicted_order: order,
            predicted_concurrent: recorded_names(shared),
            predicted_crossing: recorded_names(resources.iter().filter(|it| self.would_cross(it))),
            predicted_cases: cases,
            twin_passes: passes.iter().map(summary).collect(),
            recorded: timing.clone(),
            notes: self.notes(),
        };
        if let Some(ms) = missed_ms {
            prediction.reach_no_gain();
            prediction.notes.insert(0, format!("there may be no gain: the twin is a poor likeness, taking {ms:.3} ms in place of the recorded {frame_ms:.3}"));
        }
        prediction
    }
}

fn recorded_names<'a>(resources: impl Iterator<Item = &'a TwinResource>) -> Vec<Name> {
    Vec::from_iter(IndexSet::<_>::from_iter(resources.flat_map(|it| it.recorded_names.clone())))
}

fn with_schedule(settings: Settings, frame: &Frame, schedule: &FrameSchedule) -> Settings {
    let Settings { on_compute, on_transfer, order, concurrent, .. } = placement::spelled_out(frame, schedule);
    Settings { on_compute, on_transfer, order, concurrent, ..settings }
}
