//! Simulated annealing of a schedule, by any estimate of its time.

use super::frame::{FrameModel, FrameSchedule};
use super::moves::neighbour;
use super::steps::{QueuedFrame, queue_up};
use fastrand::Rng;

/// A schedule, with what it comes to and the time that it is thought to take.
#[derive(Clone)]
pub struct Candidate {
    pub schedule: FrameSchedule,
    pub queued: QueuedFrame,
    pub ms: f64,
}

impl Candidate {
    /// Nothing is thought of it yet.
    pub fn new(model: &FrameModel, schedule: FrameSchedule) -> Self {
        Self { queued: queue_up(model, &schedule), schedule, ms: f64::INFINITY }
    }
}

/// The course of one annealing.
#[derive(Clone, Copy)]
pub struct Cooling {
    pub steps: usize,
    /// The loss, as a share of the frame time, that a step tends to accept at first and at last.
    pub temperatures: [f64; 2],
}

impl Cooling {
    pub fn temperature(&self, step: usize) -> f64 {
        let [first, last] = self.temperatures;
        first * (last / first).powf(step as f64 / self.steps as f64)
    }
}

/// Walks from `start`, shows `visit` each new schedule that it accepts, and returns the last.
///
/// `estimate` is told the time above which a candidate is refused, and may answer with any such time to say so.
pub fn anneal(
    model: &FrameModel,
    start: FrameSchedule,
    cooling: Cooling,
    random: &mut Rng,
    estimate: impl Fn(&Candidate, f64) -> f64,
    mut visit: impl FnMut(&Candidate),
) -> Candidate {
    let mut current = Candidate::new(model, start);
    current.ms = estimate(&current, f64::INFINITY);
    visit(&current);
    for step in 0..cooling.steps {
        let most_ms = current.ms * (1.0 - cooling.temperature(step) * random.f64().ln());
        let mut next = Candidate::new(model, neighbour(model, &current.schedule, random));
        if next.queued == current.queued {
            // Another interleaving of the same queues, from which other changes are near.
            current.schedule = next.schedule;
            continue;
        }
        next.ms = estimate(&next, most_ms);
        if next.ms <= most_ms {
            visit(&next);
            current = next;
        }
    }
    current
}

/// The best that an annealing meets.
pub fn best_met(
    model: &FrameModel,
    start: FrameSchedule,
    cooling: Cooling,
    random: &mut Rng,
    estimate: impl Fn(&Candidate, f64) -> f64,
) -> Candidate {
    let mut best = Candidate::new(model, start.clone());
    anneal(model, start, cooling, random, estimate, |met| {
        if met.ms < best.ms {
            best = met.clone();
        }
    });
    best
}
