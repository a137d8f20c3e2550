//! One annealing of a search. It goes on for a few steps at a time, since the model is being fitted meanwhile.

use super::ledger::Ledger;
use super::stopwatch::Gaze;
use crate::sync::model::annealing::{Candidate, Cooling, anneal};
use crate::sync::model::fit::Reading;
use crate::sync::model::simulation::{Estimate, searched};
use crate::sync::model::{Contention, FrameModel, FrameSchedule};
use fastrand::Rng;

/// What the explorers know in a round.
pub struct Briefing<'a> {
    pub model: &'a FrameModel,
    pub ledger: &'a Ledger,
    /// What the GPU is measuring meanwhile.
    pub pending: &'a [(Gaze, Candidate)],
    pub readings: &'a [Reading],
    /// There is at least one, and the first is likely to be the best.
    pub heads: &'a [FrameSchedule],
    /// The share of the frame that a mean pass takes, among those that matter.
    pub mean_pass: f64,
    /// Too little time is left for a new family to catch up.
    pub is_closing: bool,
}

impl Briefing<'_> {
    fn estimate(&self, contention: &Contention, candidate: &Candidate, most_ms: f64) -> Estimate {
        let handicap = self.ledger.handicap(&candidate.schedule);
        let plain = searched(self.model, &candidate.queued, contention, most_ms / handicap);
        Estimate { ms: plain.ms * handicap, ..plain }
    }

    pub fn estimate_ms(&self, contention: &Contention, candidate: &Candidate) -> f64 {
        self.estimate(contention, candidate, f64::INFINITY).ms
    }

    fn is_new(&self, candidate: &Candidate) -> bool {
        !self.ledger.has(&candidate.queued) && self.pending.iter().all(|(_, it)| it.queued != candidate.queued)
    }
}

/// A schedule that is worth a glance.
pub struct Find {
    pub candidate: Candidate,
    /// Its predicted time over the first head's.
    pub promise: f64,
}

/// How long and how hot a walk is.
#[derive(Clone, Copy)]
pub struct Course {
    pub steps_a_pass: usize,
    /// At first and at last, as shares of a mean pass's time.
    pub temperatures: [f64; 2],
}

pub struct Walk {
    at: FrameSchedule,
    cooling: Cooling,
    steps_done: usize,
    /// The best that it has met, and the best of those that have not been measured.
    best: Candidate,
    best_new: Option<Candidate>,
}

impl Walk {
    pub fn new(at: FrameSchedule, course: Course, briefing: &Briefing) -> Self {
        let temperatures = course.temperatures.map(|temperature| temperature * briefing.mean_pass);
        let cooling = Cooling { steps: course.steps_a_pass * at.order.len(), temperatures };
        Self { best: Candidate::new(briefing.model, at.clone()), at, cooling, steps_done: 0, best_new: None }
    }

    pub fn is_over(&self) -> bool {
        self.steps_done == self.cooling.steps
    }

    /// Returns how many steps it took, of `most_steps`.
    pub fn go_on(
        &mut self,
        most_steps: usize,
        briefing: &Briefing,
        contention: &Contention,
        random: &mut Rng,
    ) -> usize {
        let steps = most_steps.min(self.cooling.steps - self.steps_done);
        let temperatures = [0, steps].map(|ahead| self.cooling.temperature(self.steps_done + ahead));
        let estimate = |it: &Candidate, most_ms| briefing.estimate(contention, it, most_ms);
        self.best_new.take_if(|it| !briefing.is_new(it));
        // The fit has changed since they were met.
        self.best_new
            .iter_mut()
            .chain([&mut self.best])
            .for_each(|known| known.ms = briefing.estimate_ms(contention, known));
        let visit = |met: &Candidate| {
            if met.ms < self.best.ms {
                self.best = met.clone();
            }
            if self.best_new.as_ref().is_none_or(|known| met.ms < known.ms) && briefing.is_new(met) {
                self.best_new = Some(met.clone());
            }
        };
        let cooling = Cooling { steps, temperatures };
        self.at = anneal(briefing.model, self.at.clone(), cooling, random, estimate, visit).schedule;
        self.steps_done += steps;
        steps
    }

    /// The best that it met, and its find.
    pub fn end(self, briefing: &Briefing, contention: &Contention) -> (Candidate, Option<Find>) {
        let head_ms = || briefing.estimate_ms(contention, &Candidate::new(briefing.model, briefing.heads[0].clone()));
        (self.best, self.best_new.map(|candidate| Find { promise: candidate.ms / head_ms(), candidate }))
    }
}
