//! Searches queues and order. The model proposes, the GPU decides, and each round's readings correct the model.
//!
//! Several explorers each fit the model to a sample of the readings, so they disagree where the readings leave room,
//! and between them they try what is worth finding out.

use super::contest::{Contest, schedule_handicap};
use super::space::ScheduleSpace;
use crate::error::Result;
use crate::sync::model::correction::Correction;
use crate::sync::model::fit::{self, Reading};
use crate::sync::model::simulation::{frame_ms, signature};
use crate::sync::model::{Contention, FrameModel, FrameSchedule, MOST_MODELLED, moves, ordering};
use fastrand::Rng;
use std::collections::HashSet;

const EXPLORERS: usize = 8;
/// The changes to the leader that a round measures, and how many the model may look at to pick each. Where it looks at
/// few, a change that it misjudges gets its chance.
const LOCAL_MOVES: usize = 16;
const LOOKED_AT: [usize; 4] = [4, 30, 80, 150];
/// The loss, as a share of the frame time, that it accepts on its way to one.
const LOCAL_TEMPERATURE: f64 = 0.001;
/// Favourites that all lose by more than this share show a model that is poor here, and fewer are measured next.
const NEAR: f64 = 0.005;
/// The readings that an explorer fits to: so many of the fastest, and as many of the rest.
const FITTED: usize = 14;
/// The share of a round that goes to fitting and annealing, while the GPU waits.
const THINKING: f64 = 0.25;
const MOST_SIMULATIONS: f64 = 20_000.0;
/// A schedule that is predicted to lose by more than this share is not measured.
const HOPELESS: f64 = 0.04;
/// A round that gains less than this share has found nothing new.
const PROGRESS: f64 = 0.002;

/// How far a search has come.
#[derive(Clone, Copy, Debug, Default)]
pub struct Headway {
    pub rounds: usize,
    /// The last quarter of its rounds found something, so that it should not have had to stop.
    pub is_gaining: bool,
}

/// One belief about the GPU, and the schedule that is best by it.
struct Explorer {
    contention: Contention,
    correction: Correction,
    favourite: FrameSchedule,
    random: Rng,
}

/// A search of one space, which can be taken up again.
pub struct Search<'a> {
    space: &'a ScheduleSpace,
    /// The schedule of the contest's leader.
    pub leader: FrameSchedule,
    /// The fit that explains the readings best.
    pub contention: Contention,
    pub headway: Headway,
    explorers: Vec<Explorer>,
    readings: Vec<(FrameSchedule, f64)>,
    seen: HashSet<u64>,
    stale_rounds: usize,
    /// How many of the explorers' favourites the next round measures.
    favourites_measured: usize,
    random: Rng,
}

impl<'a> Search<'a> {
    /// The contest must be led by the settings of `leader`.
    pub fn new(space: &'a ScheduleSpace, leader: FrameSchedule, contention: Contention, headway: Headway) -> Self {
        let mut random = Rng::with_seed(0);
        let explorer = |_| Explorer {
            contention: contention.clone(),
            correction: Correction::default(),
            favourite: leader.clone(),
            random: random.fork(),
        };
        Self {
            space,
            explorers: (0..EXPLORERS).map(explorer).collect(),
            seen: HashSet::from([signature(&space.model, &leader)]),
            leader,
            contention,
            headway,
            readings: Vec::new(),
            stale_rounds: 0,
            favourites_measured: EXPLORERS,
            random,
        }
    }

    /// Whether so many rounds have found nothing that more are unlikely to. More passes hide more.
    pub fn has_converged(&self) -> bool {
        let has_queues = self.space.model.movable().next().is_some();
        self.stale_rounds >= if has_queues { self.space.weighty_passes().max(2) } else { 2 }
    }

    /// Tries what needs no search: the written order and the list schedules, with the queues as they are, and with
    /// every pass moved that can be.
    pub fn try_the_obvious(&mut self, contest: &mut Contest) -> Result<()> {
        let model = &self.space.model;
        let queues = model.all_moved();
        for start in [self.leader.clone(), FrameSchedule { queues, ..self.leader.clone() }] {
            let listed = ordering::list_schedules(model, &start).into_iter();
            let best = listed.map(|it| (self.predict(&it), it)).min_by(|one, other| one.0.total_cmp(&other.0));
            let written = FrameSchedule { order: (0..model.passes.len()).collect(), ..start };
            self.measure(contest, [written].into_iter().chain(best.map(|(_, schedule)| schedule)))?;
        }
        Ok(())
    }

    /// Runs rounds until it has converged, has had `most_rounds` in all, or the stopwatch shows these seconds.
    pub fn run(&mut self, contest: &mut Contest, most_rounds: usize, until_seconds: f64) -> Result<()> {
        let has_time = |contest: &Contest| contest.stopwatch.seconds() < until_seconds;
        let is_modelled = self.space.model.passes.len() <= MOST_MODELLED;
        while is_modelled && self.headway.rounds < most_rounds && !self.has_converged() && has_time(contest) {
            let started = contest.stopwatch.seconds();
            let before_ms = contest.retime_leader()?;
            self.readings.push((self.leader.clone(), before_ms));
            let round_seconds = (contest.stopwatch.seconds() - started) * (EXPLORERS + LOCAL_MOVES) as f64;
            let seconds = THINKING * round_seconds.min(until_seconds - started);
            let rate = contest
                .stopwatch
                .runs_a_second(EXPLORERS, &|| self.explorers[0].frame_ms(&self.space.model, &self.leader));
            let mut favourites = self.explore((seconds * rate).min(MOST_SIMULATIONS) as usize, contest.noise());
            self.random.shuffle(&mut favourites);
            favourites.truncate(self.favourites_measured);
            let known = self.readings.len();
            let mut gain = self.measure(contest, favourites)?;
            let came_near = self.readings[known..].iter().any(|(_, ms)| *ms < before_ms * (1.0 + NEAR));
            self.favourites_measured = if came_near { EXPLORERS } else { (self.favourites_measured / 2).max(3) };
            for _ in 0..LOCAL_MOVES.min(self.space.weighty_passes()) {
                if has_time(contest) {
                    let nearby = self.promising_neighbour();
                    gain += self.measure(contest, nearby)?;
                }
            }
            if has_time(contest) {
                gain += self.rematch(contest)?;
            }
            self.stale_rounds = if gain > PROGRESS { 0 } else { self.stale_rounds + 1 };
            let rounds = self.headway.rounds + 1;
            self.headway =
                Headway { rounds, is_gaining: self.stale_rounds < rounds.div_ceil(4) && !self.has_converged() };
        }
        Ok(())
    }

    fn predict(&self, schedule: &FrameSchedule) -> f64 {
        frame_ms(&self.space.model, schedule, &self.contention)
    }

    /// Gives each schedule that is new one block, and lets the fastest challenge first. Returns the share gained.
    fn measure(&mut self, contest: &mut Contest, schedules: impl IntoIterator<Item = FrameSchedule>) -> Result<f64> {
        let (mut timed, mut gain) = (Vec::new(), 0.0);
        for schedule in schedules {
            if self.seen.insert(signature(&self.space.model, &schedule)) {
                let settings = self.space.settings(&schedule);
                timed.push((contest.stopwatch.time(&settings, Some(self.predict(&schedule)))?, settings, schedule));
            }
        }
        timed.sort_by(|one, other| one.0.total_cmp(&other.0));
        for (first_ms, settings, schedule) in timed.into_iter().filter(|(ms, ..)| ms.is_finite()) {
            let outcome = contest.follow_up(&settings, first_ms)?;
            if outcome.has_won {
                (self.leader, gain) = (schedule.clone(), gain + 1.0 - outcome.ms / outcome.against_ms);
            }
            self.readings.push((schedule, outcome.ms));
        }
        Ok(gain)
    }

    /// Lets every explorer fit and anneal, side by side, with so many simulations each. Returns their favourites.
    fn explore(&mut self, simulations: usize, noise: f64) -> Vec<FrameSchedule> {
        self.readings.retain(|(_, ms)| ms.is_finite());
        self.readings.sort_by(|one, other| one.1.total_cmp(&other.1));
        let readings: Vec<_> = self.readings.iter().map(|(schedule, ms)| (schedule, *ms)).collect();
        let (space, leader, seen, readings) = (self.space, &self.leader, &self.seen, &readings);
        let (model, plain) = (&space.model, space.start.frames_in_flight);
        let outcomes: Vec<_> = std::thread::scope(|scope| {
            let explorers = self.explorers.iter_mut().enumerate().map(|(index, explorer)| {
                scope.spawn(move || {
                    explorer.fit(model, readings, noise, simulations / 3);
                    let is_hopeful = explorer.anneal(model, index, leader, seen, plain, 2 * simulations / 3);
                    (fit::mean_miss(model, readings, &explorer.contention), is_hopeful)
                })
            });
            explorers.collect::<Vec<_>>().into_iter().map(|it| it.join().expect("an explorer does not panic")).collect()
        });
        let explorers = || self.explorers.iter().zip(&outcomes);
        let (best, _) = explorers().min_by(|one, other| one.1.0.total_cmp(&other.1.0)).expect("there are explorers");
        self.contention = best.contention.clone();
        explorers().filter(|(_, (_, is_hopeful))| *is_hopeful).map(|(it, _)| it.favourite.clone()).collect()
    }

    /// Of some untried schedules near the leader, the one that a random explorer likes best.
    fn promising_neighbour(&mut self) -> Option<FrameSchedule> {
        let (model, random) = (&self.space.model, &mut self.random);
        let (explorer, steps) =
            (&self.explorers[random.usize(..EXPLORERS)], LOOKED_AT[random.usize(..LOOKED_AT.len())]);
        let estimate = |schedule: &FrameSchedule| explorer.frame_ms(model, schedule);
        let is_new = |schedule: &FrameSchedule| !self.seen.contains(&signature(model, schedule));
        let best = moves::anneal(model, self.leader.clone(), steps, LOCAL_TEMPERATURE, random, estimate, is_new);
        (estimate(&best) < estimate(&self.leader) * (1.0 + HOPELESS)).then_some(best)
    }

    /// One slow block is enough to lose. So if all the readings together speak for a loser, it challenges again.
    fn rematch(&mut self, contest: &mut Contest) -> Result<f64> {
        let model = &self.space.model;
        let plain = self.space.start.frames_in_flight;
        let estimate = |it: &FrameSchedule| self.explorers[0].frame_ms(model, it) * handicap(it, plain);
        let near = self.readings.iter().filter(|(_, ms)| *ms < contest.leader_ms * (1.0 + HOPELESS));
        let best = near.map(|(it, _)| (estimate(it), it)).min_by(|one, other| one.0.total_cmp(&other.0));
        let Some((_, loser)) = best.filter(|(ms, _)| *ms < estimate(&self.leader)) else { return Ok(0.0) };
        self.seen.remove(&signature(model, loser));
        self.measure(contest, [loser.clone()])
    }
}

fn handicap(schedule: &FrameSchedule, plain_frames_in_flight: u32) -> f64 {
    schedule_handicap(schedule.frames_in_flight != plain_frames_in_flight, false, schedule.moved().count())
}

impl Explorer {
    fn frame_ms(&self, model: &FrameModel, schedule: &FrameSchedule) -> f64 {
        self.correction.frame_ms(model, schedule, &self.contention)
    }

    /// `readings` begin with the fastest.
    fn fit(&mut self, model: &FrameModel, readings: &[Reading], noise: f64, simulations: usize) {
        let (fastest, rest) = readings.split_at(readings.len().min(2 * FITTED));
        let sample = [fastest, rest].map(|part| self.random.choose_multiple(part.iter().copied(), FITTED)).concat();
        let tries = simulations / sample.len().max(1);
        self.contention = fit::refine(model, &sample, self.contention.clone(), tries, &mut self.random);
        self.correction = Correction::fit(model, readings, &self.contention, noise);
    }

    /// Finds a favourite that has not been `seen`, and says whether it may beat the leader. By its `index`, an explorer
    /// stays near the leader, goes on from its last favourite, or starts anywhere.
    fn anneal(
        &mut self,
        model: &FrameModel,
        index: usize,
        leader: &FrameSchedule,
        seen: &HashSet<u64>,
        plain_frames_in_flight: u32,
        steps: usize,
    ) -> bool {
        let (start, temperature) = match index % 4 {
            0 => (leader.clone(), 0.002),
            1 => (leader.clone(), 0.008),
            2 => (self.favourite.clone(), 0.008),
            _ => (moves::random_schedule(model, leader, &mut self.random), 0.015),
        };
        let estimate = |it: &FrameSchedule| {
            self.correction.frame_ms(model, it, &self.contention) * handicap(it, plain_frames_in_flight)
        };
        let is_new = |schedule: &FrameSchedule| !seen.contains(&signature(model, schedule));
        self.favourite = moves::anneal(model, start, steps, temperature, &mut self.random, estimate, is_new);
        estimate(&self.favourite) < estimate(leader) * (1.0 + HOPELESS)
    }
}
