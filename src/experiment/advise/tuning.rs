//! The course of the search for several queues, and of that for one: schedules, switches and plainer forms.

use super::contest::Contest;
use super::plainer;
use super::search::{Headway, Search};
use super::space::{ScheduleSpace, Workbench};
use super::stopwatch::Stopwatch;
use super::switches::{self, Screening};
use crate::error::Result;
use crate::settings::Settings;
use crate::sync::model::{Contention, FrameSchedule, MOST_MODELLED};

/// The share of the time after which the switches are tried, and the shares that are left when the closing rounds, the
/// heats and the plainer forms begin.
const SWITCHES_AT: f64 = 0.2;
const LEFT_FOR_CLOSING: f64 = 0.35;
const LEFT_FOR_HEATS: f64 = 0.14;
const LEFT_FOR_PLAINER: f64 = 0.06;
/// The first round fits the model, so only the second can profit from it.
const LEAST_ROUNDS: usize = 2;

/// The best that a search found.
pub struct Tuned {
    pub settings: Settings,
    pub contention: Contention,
    /// What became of the switches, and the same in words.
    pub screening: Screening,
    pub sentences: Vec<String>,
    /// Absent if the frame is too large for any rounds, or needed none.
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
        Some(format!(
            "The search of {subject} was cut short {how}; a longer one (advise --seconds) may find a faster schedule."
        ))
    }
}

/// The space that has the switches of `leader` and the queues that `plain` allows, and the schedule of `leader`.
fn space_around(workbench: &Workbench, leader: &Settings, plain: &Settings) -> Result<(ScheduleSpace, FrameSchedule)> {
    let space = workbench.space(&Settings { use_async: plain.use_async, ..leader.clone() })?;
    Ok((space, workbench.space(leader)?.start))
}

/// Searches from `plain`, on one queue if it has async off, until the stopwatch shows `until_seconds`. Its first two
/// rounds may go on to `latest_seconds`. An `earlier` search of several queues lends it its fit and its order.
pub fn tune(
    workbench: &Workbench,
    stopwatch: &mut dyn Stopwatch,
    plain: &Settings,
    earlier: Option<&Tuned>,
    [until_seconds, latest_seconds]: [f64; 2],
) -> Result<Tuned> {
    let started = stopwatch.seconds();
    let at = |share: f64| started + share * (until_seconds - started);
    let space = workbench.space(plain)?;
    let (mut starts, mut first_guess) = (vec![space.shared(space.start.clone())], Contention::typical());
    if let Some(earlier) = earlier {
        let found = workbench.space(&earlier.settings)?;
        let has_same_passes = found.pass_names() == space.pass_names();
        starts.extend(has_same_passes.then(|| FrameSchedule { order: found.start.order, ..starts[0].clone() }));
        first_guess = earlier.contention.clone();
    }
    let mut search = Search::begin(&space, stopwatch, starts, &first_guess, plain)?;
    search.run(stopwatch, usize::MAX, at(SWITCHES_AT))?;

    let mut contest = Contest::new(stopwatch, Some(plain), search.winner())?;
    contest.late_seconds = until_seconds;
    let (mut screening, switched) = (Screening::default(), std::cell::OnceCell::new());
    screening.run(workbench, &mut contest)?;
    let (searched, mut switches) = (search.winner(), Settings::strategy_switches());
    if switches.any(|it| it.key != "frames_in_flight" && it.get(&contest.leader) != it.get(&searched)) {
        // Another frame, perhaps with other passes, in which all has to be measured anew.
        let (new, led) = space_around(workbench, &contest.leader, plain)?;
        let has_same_passes = new.pass_names() == space.pass_names();
        let new = switched.get_or_init(|| new);
        let starts = [led].into_iter().chain(search.heads.iter().filter(|_| has_same_passes).cloned());
        let starts = starts.map(|it| new.shared(it)).collect();
        let headway = search.headway;
        search = Search::begin(new, contest.stopwatch, starts, search.contention(), plain)?;
        search.go_on_from(headway);
    } else if contest.leader != searched {
        // The frames in flight are a part of a schedule, so all that has been measured still holds.
        let (_, led) = space_around(workbench, &contest.leader, plain)?;
        search.consider(contest.stopwatch, space.shared(led))?;
    }
    // A fit that has been proved on several queues is believed about one, if time is short.
    let is_proved = earlier.and_then(|it| it.headway).is_some_and(|it| it.rounds >= LEAST_ROUNDS);
    let is_settled = is_proved && search.promises_nothing();
    search.run(contest.stopwatch, if is_settled { 0 } else { LEAST_ROUNDS }, latest_seconds)?;
    search.run(contest.stopwatch, usize::MAX, at(1.0 - LEFT_FOR_CLOSING))?;
    search.is_closing = true;
    search.run(contest.stopwatch, usize::MAX, at(1.0 - LEFT_FOR_HEATS))?;
    search.hold_heats(contest.stopwatch, at(1.0 - LEFT_FOR_PLAINER))?;

    contest.replace_leader(search.winner())?;
    screening.try_taking_back(workbench, &mut contest, plain)?;
    let contention = search.contention().clone();
    plainer::simplify(workbench, &mut contest, &contention)?;
    // How ownership is handed over matters only now that some resources are EXCLUSIVE again.
    screening.run(workbench, &mut contest)?;
    let mut sentences = screening.sentences(if plain.use_async { "With async" } else { "On one queue" });
    if plain.use_async {
        sentences.extend(switches::late_bloom(workbench, &mut contest, plain)?);
    }
    let needed_none = is_settled && !search.headway.is_gaining;
    let headway = (space.model.passes.len() <= MOST_MODELLED && !needed_none).then_some(search.headway);
    Ok(Tuned { headway, settings: contest.leader, contention, screening, sentences })
}
