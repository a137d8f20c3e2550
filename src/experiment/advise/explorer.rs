//! Thinks up schedules while the GPU measures. Each explorer fits a model of its own to the readings, so they disagree
//! where the readings leave room, and between them they try what is worth finding out.

use super::ledger::Ledger;
use super::stopwatch::Gaze;
use crate::sync::model::annealing::{Candidate, Cooling, anneal};
use crate::sync::model::fit::{Fit, Reading};
use crate::sync::model::simulation::searched_ms;
use crate::sync::model::{Contention, FrameModel, FrameSchedule, moves};
use fastrand::Rng;

/// A turn simulates about so many passes, which takes a few milliseconds.
const PASSES_A_TURN: usize = 6000;
/// A step of the fit costs as much as so many of annealing.
const STEPS_A_LESSON: usize = 7;
/// Half of the lessons are from so many of the latest readings.
const LATEST_READINGS: usize = 100;
/// Walks near a known schedule. Steps are for each pass, and temperatures are shares of a mean pass's time.
const NEAR_WALKS: [(usize, f64); 6] = [(1, 0.03), (3, 0.03), (3, 0.06), (10, 0.06), (30, 0.1), (100, 0.15)];
/// In a large frame they are cut down to so many turns, or the GPU would get no finds for seconds.
const MOST_TURNS_NEAR: usize = 60;
const COLD: f64 = 0.025;
/// Walks that can end anywhere. Each is twice as long as the last, since the first should be of use early.
const FAR_STEPS: [usize; 2] = [100, 1500];
const FAR_TEMPERATURES: [f64; 2] = [0.3, 0.06];
/// A near walk's find that is predicted to lose by more than this share is not measured.
const HOPELESS: f64 = 0.03;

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
    pub first_guess: &'a Contention,
}

impl Briefing<'_> {
    fn estimate_ms(&self, contention: &Contention, candidate: &Candidate, most_ms: f64) -> f64 {
        let handicap = self.ledger.handicap(&candidate.schedule);
        searched_ms(self.model, &candidate.queued, contention, most_ms / handicap) * handicap
    }
}

/// An annealing that goes on for a turn at a time.
struct Walk {
    at: FrameSchedule,
    cooling: Cooling,
    steps_done: usize,
    /// It goes by the first guess. A fit can take one bad overlap for the rule, and so never try a good one.
    is_naive: bool,
    /// The best that it has met, and the best of those that have not been measured.
    best: Option<Candidate>,
    find: Option<Candidate>,
}

/// A schedule that is worth a glance.
pub struct Find {
    pub candidate: Candidate,
    /// Its predicted time over the first head's.
    pub promise: f64,
}

pub struct Explorer {
    pub fit: Fit,
    pub finds: Vec<Find>,
    near: Option<Walk>,
    far: Option<Walk>,
    far_steps: usize,
    /// Where its last far walk led. A new family gets some care before it has to measure up to the others.
    pet: Option<FrameSchedule>,
    turns: usize,
    random: Rng,
}

impl Explorer {
    pub fn new(model: &FrameModel, first_guess: &Contention, random: Rng) -> Self {
        let fit = Fit::new(model, first_guess);
        Self { fit, finds: Vec::new(), near: None, far: None, far_steps: FAR_STEPS[0], pet: None, turns: 0, random }
    }

    /// Learns, walks near, or walks far, by turns.
    pub fn take_turn(&mut self, briefing: &Briefing) {
        let (model, passes) = (briefing.model, briefing.model.passes.len());
        let steps = PASSES_A_TURN.div_ceil(passes);
        self.turns += 1;
        match self.turns % 5 {
            1 => {
                for _ in 0..steps.div_ceil(STEPS_A_LESSON) {
                    let skipped =
                        if self.random.bool() { briefing.readings.len().saturating_sub(LATEST_READINGS) } else { 0 };
                    if let Some(reading) = self.random.choice(&briefing.readings[skipped..]) {
                        self.fit.learn(model, reading);
                    }
                }
            }
            2 | 4 => {
                let mut left = steps;
                while left > 0 {
                    let mut walk = self.near.take().unwrap_or_else(|| self.near_walk(briefing));
                    left -= self.go_on(&mut walk, briefing, left);
                    self.near = self.unless_over(walk, briefing, 1.0 + HOPELESS);
                }
            }
            _ => {
                let mut walk = self.far.take().unwrap_or_else(|| self.far_walk(briefing));
                self.go_on(&mut walk, briefing, steps);
                if walk.is_over() {
                    self.pet = walk.best.take().map(|best| best.schedule);
                }
                // Where the model has not been, it may be wrong either way.
                self.far = self.unless_over(walk, briefing, f64::INFINITY);
            }
        }
    }

    /// The first head half of the time, the second a quarter, and so on.
    fn any_head(&mut self, briefing: &Briefing) -> FrameSchedule {
        briefing.heads[self.random.u32(..).trailing_zeros() as usize % briefing.heads.len()].clone()
    }

    fn near_walk(&mut self, briefing: &Briefing) -> Walk {
        let pet = self.pet.clone().filter(|_| self.random.u8(..4) == 0);
        let start = pet.unwrap_or_else(|| self.any_head(briefing));
        let (steps, hot) = NEAR_WALKS[self.random.usize(..NEAR_WALKS.len())];
        let most_steps = (MOST_TURNS_NEAR * PASSES_A_TURN).div_ceil(start.order.len().pow(2));
        Walk::new(start, (steps.min(most_steps), hot), COLD, briefing)
    }

    fn far_walk(&mut self, briefing: &Briefing) -> Walk {
        let (head, steps) = (self.any_head(briefing), self.far_steps);
        self.far_steps = (2 * steps).min(FAR_STEPS[1]);
        let [hot, cold] = FAR_TEMPERATURES;
        let kind = self.random.u8(..6);
        if kind < 2 {
            return Walk::new(head, (steps, hot / 2.0), cold, briefing);
        }
        let anywhere = moves::random_schedule(briefing.model, &head, &mut self.random);
        Walk { is_naive: kind == 2, ..Walk::new(anywhere, (steps, hot), cold, briefing) }
    }

    /// Returns how many steps it took, of `most_steps`.
    fn go_on(&mut self, walk: &mut Walk, briefing: &Briefing, most_steps: usize) -> usize {
        let steps = most_steps.min(walk.cooling.steps - walk.steps_done);
        let temperatures = [0, steps].map(|ahead| walk.cooling.temperature(walk.steps_done + ahead));
        let contention = walk.contention(&self.fit, briefing);
        let estimate = |it: &Candidate, most_ms| briefing.estimate_ms(contention, it, most_ms);
        // The fit has changed since they were met.
        walk.best.iter_mut().chain(&mut walk.find).for_each(|known| known.ms = estimate(known, f64::INFINITY));
        let visit = |met: &Candidate| {
            let beats = |known: &Option<Candidate>| known.as_ref().is_none_or(|known| met.ms < known.ms);
            if beats(&walk.best) {
                walk.best = Some(met.clone());
            }
            let is_pending = || briefing.pending.iter().any(|(_, pending)| pending.queued == met.queued);
            if beats(&walk.find) && !briefing.ledger.has(&met.queued) && !is_pending() {
                walk.find = Some(met.clone());
            }
        };
        let cooling = Cooling { steps, temperatures };
        walk.at = anneal(briefing.model, walk.at.clone(), cooling, &mut self.random, estimate, visit).schedule;
        walk.steps_done += steps;
        steps
    }

    /// Takes the find of a walk that is over, if its `promise` is below the worst.
    fn unless_over(&mut self, walk: Walk, briefing: &Briefing, worst_promise: f64) -> Option<Walk> {
        if !walk.is_over() {
            return Some(walk);
        }
        let contention = walk.contention(&self.fit, briefing);
        let (candidate, best) = (walk.find?, Candidate::new(briefing.model, briefing.heads[0].clone()));
        let promise = candidate.ms / briefing.estimate_ms(contention, &best, f64::INFINITY);
        self.finds.extend((promise < worst_promise).then_some(Find { candidate, promise }));
        None
    }
}

impl Walk {
    fn new(at: FrameSchedule, (steps, hot): (usize, f64), cold: f64, briefing: &Briefing) -> Self {
        let temperatures = [hot, cold].map(|temperature| temperature * briefing.mean_pass);
        Self {
            cooling: Cooling { steps: steps * at.order.len(), temperatures },
            at,
            steps_done: 0,
            is_naive: false,
            best: None,
            find: None,
        }
    }

    fn contention<'a>(&self, fit: &'a Fit, briefing: &Briefing<'a>) -> &'a Contention {
        if self.is_naive { briefing.first_guess } else { &fit.contention }
    }

    fn is_over(&self) -> bool {
        self.steps_done == self.cooling.steps
    }
}
