//! Learns from measured schedules what the simulation gets wrong about this frame on this GPU.
//!
//! A schedule has traits: a pass on a queue, two passes in a row or at once, a wait. Each is taken to add or save
//! some time that the simulation does not see, and ridge regression shares the readings' misses out among them.

use super::contention::Contention;
use super::fit::Reading;
use super::frame::{FrameModel, FrameSchedule};
use super::simulation::predict_queued;
use super::steps::{Separator, queue_up};
use crate::sync::plan::QueueId;
use fastrand::Rng;
use std::collections::{BTreeMap, HashMap};

/// How much a trait is expected to matter: as a share of its passes' cost, or else of the frame time.
const OF_A_COST: f64 = 0.25;
const OF_A_WAIT: f64 = 0.01;
const OF_FRAMES_IN_FLIGHT: f64 = 0.015;
const OF_EVERY_SCHEDULE: f64 = 0.05;
/// The share of a predicted difference that may be untrue.
const OF_A_PREDICTION: f64 = 0.3;
/// The share of a reading that no trait explains, even on a steady GPU.
const UNEXPLAINED: f64 = 0.015;
const SWEEPS: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Trait {
    Any,
    Prediction,
    FramesInFlight(u32),
    OnQueue(usize, QueueId),
    InARow { passes: [usize; 2], is_separated: bool },
    Wait { pass: usize, producer: usize },
    Overlap([usize; 2]),
}

/// What to add to the simulation's frame time. The default adds nothing.
#[derive(Clone, Default)]
pub struct Correction {
    /// In units of how much each trait is expected to matter.
    weights: HashMap<Trait, f64>,
    /// The frame time that predictions are compared with.
    usual_ms: f64,
}

impl Correction {
    /// `noise` is the share by which two readings of one schedule differ.
    pub fn fit(model: &FrameModel, readings: &[Reading], contention: &Contention, noise: f64) -> Self {
        let usual_ms = readings.iter().map(|(_, ms)| ms).sum::<f64>() / readings.len().max(1) as f64;
        let (mut columns, mut rows) = (HashMap::new(), Vec::new());
        for &(schedule, ms) in readings {
            let mut sizes = BTreeMap::new();
            let simulated_ms = visit_traits(model, schedule, contention, usual_ms, |it, size| {
                let next = columns.len();
                *sizes.entry(*columns.entry(it).or_insert(next)).or_insert(0.0) += size;
            });
            rows.push((Vec::from_iter(sizes), ms - simulated_ms));
        }
        let learnt = ridge(&rows, columns.len(), (UNEXPLAINED.hypot(noise) * usual_ms).powi(2));
        let weights = columns.into_iter().map(|(it, column)| (it, learnt[column])).collect();
        Self { weights, usual_ms }
    }

    /// `contention` has to be the one that it was fitted with.
    pub fn frame_ms(&self, model: &FrameModel, schedule: &FrameSchedule, contention: &Contention) -> f64 {
        let mut added_ms = 0.0;
        let simulated_ms = visit_traits(model, schedule, contention, self.usual_ms, |it, size| {
            added_ms += size * self.weights.get(&it).unwrap_or(&0.0);
        });
        simulated_ms + added_ms
    }
}

/// Gives `visit` each trait, with how many milliseconds it is expected to matter. Returns the simulated frame time.
fn visit_traits(
    model: &FrameModel,
    schedule: &FrameSchedule,
    contention: &Contention,
    usual_ms: f64,
    mut visit: impl FnMut(Trait, f64),
) -> f64 {
    let queues = queue_up(model, schedule);
    let prediction = predict_queued(model, schedule, &queues, contention);
    visit(Trait::Any, OF_EVERY_SCHEDULE * usual_ms);
    visit(Trait::Prediction, OF_A_PREDICTION * (prediction.frame_ms - usual_ms));
    visit(Trait::FramesInFlight(schedule.frames_in_flight), OF_FRAMES_IN_FLIGHT * usual_ms);
    let cost_ms = |pass: usize| model.passes[pass].cost_ms;
    for pass in schedule.moved() {
        visit(Trait::OnQueue(pass, schedule.queues[pass]), OF_A_COST * cost_ms(pass));
    }
    // A queue's first pass follows its last one of the frame before.
    for (before, queued) in queues.iter().flat_map(|passes| passes.last().into_iter().chain(passes).zip(passes)) {
        let (passes, is_separated) = ([before.pass, queued.pass], queued.separator != Separator::Nothing);
        visit(Trait::InARow { passes, is_separated }, OF_A_COST * cost_ms(passes[0]).min(cost_ms(passes[1])));
        for &(producer, _) in &queued.waits {
            visit(Trait::Wait { pass: queued.pass, producer }, OF_A_WAIT * usual_ms);
        }
    }
    prediction.visit_overlaps(|passes, ms| visit(Trait::Overlap(passes), OF_A_COST * ms));
    prediction.frame_ms
}

/// The weights that best explain the targets of sparse `rows`, by coordinate ascent on the dual problem.
fn ridge(rows: &[(Vec<(usize, f64)>, f64)], columns: usize, variance: f64) -> Vec<f64> {
    let (mut weights, mut duals) = (vec![0.0; columns], vec![0.0; rows.len()]);
    let (mut order, mut random) = (Vec::from_iter(0..rows.len()), Rng::with_seed(0));
    for _ in 0..SWEEPS {
        random.shuffle(&mut order);
        for &index in &order {
            let (row, target) = &rows[index];
            let explained: f64 = row.iter().map(|&(column, size)| weights[column] * size).sum();
            let squares: f64 = row.iter().map(|(_, size)| size * size).sum();
            let step = (target - explained - variance * duals[index]) / (squares + variance);
            duals[index] += step;
            row.iter().for_each(|&(column, size)| weights[column] += step * size);
        }
    }
    weights
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sync::model::moves::random_schedule;
    use crate::sync::model::simulation::frame_ms;
    use crate::sync::model::tests::{DEFERRED_ENGINE, modelled};
    use crate::sync::strategy::GRAPHICS;

    #[test]
    fn it_learns_that_some_passes_are_slower_off_the_graphics_queue() {
        let ((model, start, _), contention) = (modelled(DEFERRED_ENGINE, &[]), Contention::typical());
        let true_ms = |schedule: &FrameSchedule| {
            let slow = model.movable().step_by(2).filter(|&pass| schedule.queues[pass] != GRAPHICS);
            frame_ms(&model, schedule, &contention) + slow.map(|pass| 0.5 * model.passes[pass].cost_ms).sum::<f64>()
        };
        let random = &mut Rng::with_seed(1);
        let schedules: Vec<_> = (0..200).map(|_| random_schedule(&model, &start, random)).collect();
        let readings: Vec<_> = schedules.iter().map(|schedule| (schedule, true_ms(schedule))).collect();
        let (seen, unseen) = readings.split_at(150);
        // Only differences between schedules count.
        let spread_of_misses = |correction: Correction| {
            let misses: Vec<_> =
                unseen.iter().map(|(it, ms)| correction.frame_ms(&model, it, &contention) - ms).collect();
            misses.windows(2).map(|pair| (pair[0] - pair[1]).abs()).sum::<f64>()
        };
        let [before, after] = [&[], seen].map(|it| spread_of_misses(Correction::fit(&model, it, &contention, 0.0)));
        assert!(after < 0.5 * before, "{before} became {after}");
    }
}
