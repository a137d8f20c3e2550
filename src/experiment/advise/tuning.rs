//! The course of the search for one queue, and of that for several: schedules, switches, plainer forms, and a
//! last climb.

use super::climb::climb;
use super::contest::Contest;
use super::plainer;
use super::search::{Headway, Search};
use super::space::{ScheduleSpace, Workbench};
use super::stopwatch::Stopwatch;
use super::switches::{self, Screening};
use crate::error::Result;
use crate::settings::Settings;
use crate::sync::model::{Contention, FrameSchedule, MOST_MODELLED};
use crate::sync::strategy::GRAPHICS;
use fastrand::Rng;

/// The share of the time after which the switches are tried, and the share that is left for the plainer forms.
const SWITCHES_AT: f64 = 0.4;
const LEFT_FOR_PLAINER: f64 = 0.12;
/// The first round fits the model, so only the second can profit from it.
const LEAST_ROUNDS: usize = 2;
/// A step of the last climb has to gain this share, or noise would litter the advice with changes.
const LEAST_STEP: f64 = 0.001;

/// The best that a search found.
pub struct Tuned {
    pub settings: Settings,
    pub contention: Contention,
    /// What became of the switches.
    pub sentences: Vec<String>,
    /// Absent if the frame is too large for any rounds.
    pub headway: Option<Headway>,
}

impl Tuned {
    /// What to say if its time was over too soon. `subject` is what it searched.
    pub fn cut_short(&self, subject: &str) -> Option<String> {
        let how = match self.headway? {
            Headway { rounds: 0, .. } => "before its first round",
            Headway { rounds: 1, .. } => "after one round",
            Headway { is_gaining: true, .. } => "while it was still gaining",
            _ => return None,
        };
        Some(format!("The search of {subject} was cut short {how}; more --seconds may find a faster schedule."))
    }

    /// Climbs from the settings as they will be advised, sharing and all, until the stopwatch shows these seconds.
    pub fn climb_on(
        &mut self,
        workbench: &Workbench,
        stopwatch: &mut dyn Stopwatch,
        plain: &Settings,
        until_seconds: f64,
    ) -> Result<()> {
        if self.headway.is_none() || stopwatch.seconds() >= until_seconds {
            return Ok(());
        }
        let (space, start) = space_around(workbench, &self.settings, plain)?;
        let mut contest = Contest::new(stopwatch, Some(plain), self.settings.clone())?;
        contest.least_gain = LEAST_STEP;
        let mut summit = climb(&space, &mut contest, start.clone(), until_seconds, &mut Rng::with_seed(0))?;
        if summit != start {
            summit.concurrent = &summit.concurrent & &space.model.crossing(&summit);
            self.defend(stopwatch, plain, &space.settings(&summit))?;
        }
        Ok(())
    }

    /// Lets the order and the switches of `rival` challenge these settings, with every pass on the graphics queue.
    pub fn meet_on_one_queue(
        &mut self,
        workbench: &Workbench,
        stopwatch: &mut dyn Stopwatch,
        plain: &Settings,
        rival: &Settings,
    ) -> Result<()> {
        let space = workbench.space(rival)?;
        let queues = vec![GRAPHICS; space.model.passes.len()];
        let schedule = FrameSchedule { queues, concurrent: Default::default(), ..space.start.clone() };
        self.defend(stopwatch, plain, &space.settings(&schedule))
    }

    fn defend(&mut self, stopwatch: &mut dyn Stopwatch, plain: &Settings, challenger: &Settings) -> Result<()> {
        let mut contest = Contest::new(stopwatch, Some(plain), self.settings.clone())?;
        // It has earned a meeting, whatever a first block would say.
        contest.follow_up(challenger, 0.0)?;
        self.settings = contest.leader;
        Ok(())
    }
}

/// The space that has the switches of `leader` and the queues that `plain` allows, and the schedule of `leader`.
fn space_around(workbench: &Workbench, leader: &Settings, plain: &Settings) -> Result<(ScheduleSpace, FrameSchedule)> {
    let space = workbench.space(&Settings { use_async: plain.use_async, ..leader.clone() })?;
    Ok((space, workbench.space(leader)?.start))
}

/// Searches from `plain`, on one queue if it has async off, until the stopwatch shows `until_seconds`. Its first two
/// rounds may go on to `latest_seconds`.
pub fn tune(
    workbench: &Workbench,
    stopwatch: &mut dyn Stopwatch,
    plain: &Settings,
    [until_seconds, latest_seconds]: [f64; 2],
) -> Result<Tuned> {
    let started = stopwatch.seconds();
    let at = |share: f64| started + share * (until_seconds - started);
    let shared = |space: &ScheduleSpace| FrameSchedule { concurrent: space.model.shareable(), ..space.start.clone() };
    let space = workbench.space(plain)?;
    let mut contest = Contest::new(stopwatch, Some(plain), space.settings(&shared(&space)))?;
    let mut search = Search::new(&space, shared(&space), Contention::typical(), Headway::default());
    search.try_the_obvious(&mut contest)?;
    search.run(&mut contest, usize::MAX, at(SWITCHES_AT))?;

    let (mut screening, switched) = (Screening::default(), std::cell::OnceCell::new());
    if screening.run(workbench, &mut contest)? {
        // Another frame, perhaps with other passes and dependencies, for which only the fit still holds.
        let (space, led) = space_around(workbench, &contest.leader, plain)?;
        let space = switched.get_or_init(|| space);
        let leader = FrameSchedule { concurrent: space.model.shareable(), ..led };
        contest.leader = space.settings(&leader);
        search = Search::new(space, leader, search.contention, search.headway);
    }
    search.run(&mut contest, LEAST_ROUNDS, latest_seconds)?;
    search.run(&mut contest, usize::MAX, at(1.0 - LEFT_FOR_PLAINER))?;

    plainer::simplify(workbench, &mut contest, &search.contention)?;
    // How ownership is handed over matters only now that some resources are EXCLUSIVE again.
    screening.run(workbench, &mut contest)?;
    let mut sentences = screening.sentences(if plain.use_async { "With async" } else { "On one queue" });
    if plain.use_async {
        sentences.extend(switches::late_bloom(workbench, &mut contest, plain)?);
    }
    let headway = (space.model.passes.len() <= MOST_MODELLED).then_some(search.headway);
    Ok(Tuned { headway, settings: contest.leader, contention: search.contention, sentences })
}
