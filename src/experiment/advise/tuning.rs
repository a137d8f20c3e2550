//! The course of the search for one queue, and of that for several: schedules, switches, and then plainer forms.

use super::contest::Contest;
use super::plainer;
use super::search::Search;
use super::space::{ScheduleSpace, Workbench};
use super::stopwatch::Stopwatch;
use super::switches::{self, Screening};
use crate::error::Result;
use crate::settings::Settings;
use crate::sync::model::{Contention, FrameSchedule};

/// The share of the time after which the switches are tried, and the share that is left for the plainer forms.
const SWITCHES_AT: f64 = 0.4;
const LEFT_FOR_PLAINER: f64 = 0.12;

/// The best that a search found.
pub struct Tuned {
    pub settings: Settings,
    pub contention: Contention,
    /// What became of the switches.
    pub sentences: Vec<String>,
    /// The search was still gaining when its time was over.
    pub was_cut_short: bool,
}

/// Searches from `plain`, on one queue if it has async off, until the stopwatch shows these seconds at the latest.
pub fn tune(
    workbench: &Workbench,
    stopwatch: &mut dyn Stopwatch,
    plain: &Settings,
    until_seconds: f64,
) -> Result<Tuned> {
    let started = stopwatch.seconds();
    let at = |share: f64| started + share * (until_seconds - started);
    let shared = |space: &ScheduleSpace| FrameSchedule { concurrent: space.shareable(), ..space.start.clone() };
    let space = workbench.space(plain)?;
    let mut contest = Contest::new(stopwatch, Some(plain), space.settings(&shared(&space)))?;
    let mut search = Search::new(&space, shared(&space), Contention::typical());
    search.try_the_obvious(&mut contest)?;
    search.run(&mut contest, at(SWITCHES_AT))?;

    let (mut screening, switched) = (Screening::default(), std::cell::OnceCell::new());
    if screening.run(workbench, &mut contest)? {
        // Another frame, perhaps with other passes and dependencies, for which only the fit still holds.
        let led = workbench.space(&contest.leader)?.start;
        let space = workbench.space(&Settings { use_async: plain.use_async, ..contest.leader.clone() })?;
        let space = switched.get_or_init(|| space);
        let leader = FrameSchedule { concurrent: space.shareable(), ..led };
        contest.leader = space.settings(&leader);
        search = Search::new(space, leader, search.contention);
    }
    search.run(&mut contest, at(1.0 - LEFT_FOR_PLAINER))?;

    plainer::simplify(workbench, &mut contest, &search.contention)?;
    // How ownership is handed over matters only now that some resources are EXCLUSIVE again.
    screening.run(workbench, &mut contest)?;
    let mut sentences = screening.sentences(if plain.use_async { "With async" } else { "On one queue" });
    if plain.use_async {
        sentences.extend(switches::late_bloom(workbench, &mut contest, plain)?);
    }
    Ok(Tuned { was_cut_short: search.is_gaining(), settings: contest.leader, contention: search.contention, sentences })
}
