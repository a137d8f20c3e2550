//! Thinks up schedules while the GPU measures. Each explorer fits a model of its own to the readings, so they disagree
//! where the readings leave room, and between them they try what is worth finding out.

use super::knockout::Knockout;
use super::walk::{Briefing, Course, Find, Walk};
use crate::sync::model::fit::Fit;
use crate::sync::model::{Contention, FrameModel};
use fastrand::Rng;

/// A turn simulates about so many passes, which takes a few milliseconds.
const PASSES_A_TURN: usize = 6000;
/// A step of the fit costs as much as so many of annealing.
const STEPS_A_LESSON: usize = 7;
/// Half of the lessons are from so many of the latest readings.
const LATEST_READINGS: usize = 100;
/// A doubted fit agrees with the readings again after about so many.
const LESSONS_AFTER_DOUBT: usize = 300;
/// The steps for each pass and the first temperature of the walks near a measured schedule.
const NEAR_WALKS: [(usize, f64); 6] = [(1, 0.03), (3, 0.03), (3, 0.06), (10, 0.06), (30, 0.1), (100, 0.17)];
/// In a large frame they are cut down to so many turns, or the GPU would get no finds for seconds.
const MOST_TURNS_NEAR: usize = 60;
const COLD: f64 = 0.025;
/// A near walk's find that is predicted to lose by more than this share is not measured.
const HOPELESS: f64 = 0.03;

pub struct Explorer {
    pub fit: Fit,
    near: Option<Walk>,
    near_finds: Vec<Find>,
    knockout: Knockout,
    turns: usize,
    /// The lessons that it has to take before it walks again.
    lessons_due: usize,
    random: Rng,
}

/// What explorers have found, and the GPU has yet to see.
#[derive(Default)]
pub struct Finds {
    /// Near the heads of the measured families.
    pub near: Vec<Find>,
    /// From anywhere.
    pub far: Vec<Find>,
}

impl Explorer {
    pub fn new(model: &FrameModel, first_guess: &Contention, random: Rng) -> Self {
        let fit = Fit::new(model, first_guess);
        Self {
            fit,
            near: None,
            near_finds: Vec::new(),
            knockout: Knockout::default(),
            turns: 0,
            lessons_due: 0,
            random,
        }
    }

    /// Learns, walks near, or walks far, by turns.
    pub fn take_turn(&mut self, briefing: &Briefing) {
        let steps = PASSES_A_TURN.div_ceil(briefing.model.passes.len());
        self.turns += 1;
        match self.turns % 5 {
            turn if turn == 1 || self.lessons_due > 0 => self.learn(steps.div_ceil(STEPS_A_LESSON), briefing),
            turn if turn == 2 || briefing.is_closing => self.walk_near(steps, briefing),
            _ => self.knockout.go_on(steps, briefing, &self.fit.contention, &mut self.random),
        }
    }

    /// For when nothing is expected of any schedule, which may be because all fits have made one mistake.
    pub fn doubt_its_fit(&mut self) {
        self.fit.doubt(self.random.fork());
        self.lessons_due = LESSONS_AFTER_DOUBT;
    }

    pub fn hand_over(&mut self, finds: &mut Finds) {
        finds.near.append(&mut self.near_finds);
        finds.far.extend(self.knockout.take_finds());
    }

    fn learn(&mut self, lessons: usize, Briefing { model, readings, .. }: &Briefing) {
        self.lessons_due = self.lessons_due.saturating_sub(lessons);
        for _ in 0..lessons {
            let skipped = if self.random.bool() { readings.len().saturating_sub(LATEST_READINGS) } else { 0 };
            if let Some(reading) = self.random.choice(&readings[skipped..]) {
                self.fit.learn(model, reading);
            }
        }
    }

    fn walk_near(&mut self, mut steps: usize, briefing: &Briefing) {
        while steps > 0 {
            let mut walk = self.near.take().unwrap_or_else(|| self.next_near_walk(briefing));
            steps -= walk.go_on(steps, briefing, &self.fit.contention, &mut self.random);
            if walk.is_over() {
                let (_, find) = walk.end(briefing, &self.fit.contention);
                self.near_finds.extend(find.filter(|find| find.promise < 1.0 + HOPELESS));
            } else {
                self.near = Some(walk);
            }
        }
    }

    /// From the first head half of the time, from the second a quarter, and so on.
    fn next_near_walk(&mut self, briefing: &Briefing) -> Walk {
        let head = briefing.heads[self.random.u32(..).trailing_zeros() as usize % briefing.heads.len()].clone();
        let (steps_a_pass, hot) = NEAR_WALKS[self.random.usize(..NEAR_WALKS.len())];
        let most_a_pass = (MOST_TURNS_NEAR * PASSES_A_TURN).div_ceil(head.order.len().pow(2));
        Walk::new(head, Course { steps_a_pass: steps_a_pass.min(most_a_pass), temperatures: [hot, COLD] }, briefing)
    }
}
