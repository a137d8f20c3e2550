//! Simulated annealing of a schedule, by any estimate of its time.

use super::frame::{FrameModel, FrameSchedule};
use super::simulation::Estimate;
use super::steps::{QueuedFrame, queue_up};
use super::{moves, retiming};
use fastrand::Rng;

/// The share of the steps that go by a timetable, where there is one.
const RETIMED: f64 = 0.55;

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
    estimate: impl Fn(&Candidate, f64) -> Estimate,
    mut visit: impl FnMut(&Candidate),
) -> Candidate {
    let mut current = Candidate::new(model, start);
    let Estimate { ms, mut timetable } = estimate(&current, f64::INFINITY);
    current.ms = ms;
    visit(&current);
    for step in 0..cooling.steps {
        let most_ms = current.ms * (1.0 - cooling.temperature(step) * random.f64().ln());
        let changed = match timetable.as_ref().filter(|_| random.f64() < RETIMED) {
            Some(timetable) => retiming::neighbour(model, &current.schedule, timetable, random),
            None => moves::neighbour(model, &current.schedule, random),
        };
        let next = Candidate::new(model, changed);
        if next.queued == current.queued {
            // Another interleaving of the same queues, from which other changes are near.
            current.schedule = next.schedule;
            continue;
        }
        let estimated = estimate(&next, most_ms);
        if estimated.ms <= most_ms {
            (current, timetable) = (Candidate { ms: estimated.ms, ..next }, estimated.timetable);
            visit(&current);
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
    estimate_ms: impl Fn(&Candidate) -> f64,
) -> Candidate {
    let mut best = Candidate::new(model, start.clone());
    let estimate = |it: &Candidate, _| Estimate { ms: estimate_ms(it), timetable: None };
    anneal(model, start, cooling, random, estimate, |met| {
        if met.ms < best.ms {
            best = met.clone();
        }
    });
    best
}
