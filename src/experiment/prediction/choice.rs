//! Chooses, by the model alone, one schedule for a twin that does well whatever bounds its passes.

use crate::sync::model::annealing::{Cooling, best_met};
use crate::sync::model::ordering::list_schedules;
use crate::sync::model::simulation::frame_ms;
use crate::sync::model::{Contention, FrameModel, FrameSchedule};
use crate::sync::strategy::GRAPHICS;

/// What a pass must gain to be worth moving, and what any change must, as shares of the frame.
const PRICE_OF_A_MOVE: f64 = 0.002;
const LEAST_GAIN: f64 = 0.005;
/// The search takes this many steps divided by the passes and the cases, since each step simulates them all.
const EFFORT: usize = 250_000;
const MOST_STEPS: usize = 3000;
const TEMPERATURE: f64 = 0.01;
const LAST_TEMPERATURE: f64 = 0.0003;
/// A wait between queues takes about this long.
const NEGLIGIBLE_MS: f64 = 0.01;

/// Whether a pass is too short to be worth moving for its own sake.
pub fn is_negligible(model: &FrameModel, pass: usize) -> bool {
    let total_ms: f64 = model.passes.iter().map(|pass| pass.cost_ms).sum();
    model.passes[pass].cost_ms < NEGLIGIBLE_MS.max(LEAST_GAIN * total_ms)
}

/// The frames and GPUs that a schedule should suit.
pub struct ScheduleJudge<'a> {
    pub cases: Vec<(FrameModel, Contention)>,
    pub recorded: &'a FrameSchedule,
}

impl ScheduleJudge<'_> {
    /// The recorded schedule, unless another is clearly better.
    pub fn best(&self) -> FrameSchedule {
        let (model, recorded) = (&self.cases[0].0, self.recorded);
        let all_moved = FrameSchedule { queues: model.all_moved(), ..recorded.clone() };
        let starts =
            [recorded, &all_moved].into_iter().flat_map(|it| list_schedules(model, it).into_iter().chain([it.clone()]));
        let start = starts.min_by(|one, other| self.score(one).total_cmp(&self.score(other))).expect("there are some");
        let steps = (EFFORT / model.passes.len() / self.cases.len()).min(MOST_STEPS);
        let mut random = fastrand::Rng::with_seed(1);
        let mut best = [TEMPERATURE, TEMPERATURE / 4.0].into_iter().fold(start, |start, temperature| {
            let cooling = Cooling { steps, temperatures: [temperature, LAST_TEMPERATURE] };
            best_met(model, start, cooling, &mut random, |it| self.score(&it.schedule)).schedule
        });

        // The plainer of two schedules that do as well is easier to follow.
        let plainer = (0..model.passes.len()).map(Some).chain([None]);
        for pass in plainer {
            let plain = pass.map_or(FrameSchedule { order: recorded.order.clone(), ..best.clone() }, |it| {
                self.without_move(&best, it)
            });
            if plain != best && self.score(&plain) <= self.score(&best) * (1.0 + PRICE_OF_A_MOVE / 2.0) {
                best = plain;
            }
        }
        let moved = || (0..model.passes.len()).filter(|&pass| best.queues[pass] != recorded.queues[pass]);
        let moves_only_trifles = moved().next().is_some() && moved().all(|pass| is_negligible(model, pass));
        if !moves_only_trifles && self.score(&best) < self.score(recorded) * (1.0 - LEAST_GAIN) {
            self.with_sharing(&best)
        } else {
            recorded.clone()
        }
    }

    fn without_move(&self, schedule: &FrameSchedule, pass: usize) -> FrameSchedule {
        let mut back = schedule.clone();
        back.queues[pass] = self.recorded.queues[pass];
        back
    }

    /// Makes CONCURRENT what two families would otherwise have to read in turn.
    fn with_sharing(&self, schedule: &FrameSchedule) -> FrameSchedule {
        let exclusive = FrameSchedule { concurrent: self.recorded.concurrent.clone(), ..schedule.clone() };
        let contested = self.cases[0].0.ownership_waits(&exclusive).into_iter().map(|wait| wait.needs.resource);
        FrameSchedule { concurrent: contested.chain(exclusive.concurrent.clone()).collect(), ..exclusive }
    }

    /// The mean frame time, with a price on each pass that leaves its queue for another than the graphics queue.
    fn score(&self, schedule: &FrameSchedule) -> f64 {
        if schedule.frames_in_flight != self.recorded.frames_in_flight {
            return f64::MAX;
        }
        let schedule = self.with_sharing(schedule);
        let moved =
            schedule.queues.iter().zip(&self.recorded.queues).filter(|(now, was)| now != was && **now != GRAPHICS);
        let total_ms: f64 = self.cases.iter().map(|(model, contention)| frame_ms(model, &schedule, contention)).sum();
        total_ms / self.cases.len() as f64 * (1.0 + PRICE_OF_A_MOVE * moved.count() as f64)
    }
}
