//! Keeps the leader of a search. Most challengers lose by their first block, and the others meet the leader afresh.

use super::steady_mean::{SteadyMean, wobble};
use super::stopwatch::Stopwatch;
use crate::error::Result;
use crate::measure::distribution::median;
use crate::settings::{NameList, Settings};

/// A steady GPU resolves changes that nobody would restructure a renderer for.
pub const LEAST_GAIN_PERCENT: f64 = 0.5;
/// What each thing that the user would have to change must gain, as a share of the frame time. No challenger has to
/// gain more than a switch does, and the three that make up a schedule add up to no more either.
const FOR_A_SWITCH: f64 = LEAST_GAIN_PERCENT / 100.0;
const FOR_FRAMES_IN_FLIGHT: f64 = 0.002;
const FOR_AN_ORDER: f64 = 0.001;
const FOR_ALL_NAMES: f64 = 0.002;
/// So many moved passes and CONCURRENT resources have half of that to gain.
const MANY_NAMES: f64 = 20.0;
/// A lead of so many errors decides a meeting for the challenger or for the leader, and else so many pairs of blocks do.
const SURE: f64 = 2.5;
const SURE_OF_THE_LEADER: f64 = 1.5;
const MOST_PAIRS: usize = 7;
/// Neither a stall nor a few lucky frames must decide a meeting. One pair less will do if the challenger lost all.
const LEAST_PAIRS: usize = 3;
/// A doubt of less than this share of the frame is not worth another pair.
const TRIFLE: f64 = 0.003;

/// A leader, and the means to challenge it.
pub struct Contest<'a> {
    pub stopwatch: &'a mut dyn Stopwatch,
    pub leader: Settings,
    /// The leader's latest reading.
    pub leader_ms: f64,
    /// What candidates are handicapped for differing from. Without it, only their times count.
    plain: Option<Settings>,
    /// How far each reading of a leader was from its last, as a share.
    wobbles: Vec<f64>,
    /// Once the stopwatch shows this, a challenger that has to be faster gets only the fewest pairs.
    pub late_seconds: f64,
}

/// What a challenger has to do in a meeting.
struct Terms {
    handicap: f64,
    /// By how many errors it has to lead if the pairs run out.
    errors: f64,
    most_pairs: usize,
}

/// How a challenger did.
pub struct Challenge {
    pub ms: f64,
    /// The leader's time that goes with it.
    pub against_ms: f64,
    pub has_won: bool,
}

/// The factor by which a schedule has to beat the plain one. `names` counts its moved passes and CONCURRENT resources.
pub fn schedule_handicap(changes_frames_in_flight: bool, has_own_order: bool, names: usize) -> f64 {
    1.0 + FOR_FRAMES_IN_FLIGHT * f64::from(changes_frames_in_flight)
        + FOR_AN_ORDER * f64::from(has_own_order)
        + FOR_ALL_NAMES * names as f64 / (names as f64 + MANY_NAMES)
}

impl<'a> Contest<'a> {
    pub fn new(stopwatch: &'a mut dyn Stopwatch, plain: Option<&Settings>, leader: Settings) -> Result<Self> {
        // The first block warms up the memory and the clocks.
        stopwatch.time(&leader)?;
        let leader_ms = stopwatch.time(&leader)?;
        Ok(Self {
            stopwatch,
            leader,
            leader_ms,
            plain: plain.cloned(),
            wobbles: Vec::new(),
            late_seconds: f64::INFINITY,
        })
    }

    /// Of two candidates that are about as fast, this makes the plainer one win.
    fn handicap(&self, candidate: &Settings) -> f64 {
        let Some(plain) = &self.plain else { return 1.0 };
        let lists = [&candidate.on_compute, &candidate.on_transfer, &candidate.concurrent];
        let names = lists.into_iter().filter_map(NameList::names).map(|names| names.len()).sum();
        let is_free = |key| ["async", "frames_in_flight", "schedule"].contains(&key);
        let thrown = Settings::strategy_switches().filter(|it| !is_free(it.key) && it.get(candidate) != it.get(plain));
        schedule_handicap(
            candidate.frames_in_flight != plain.frames_in_flight,
            candidate.order.names().is_some(),
            names,
        ) + FOR_A_SWITCH * thrown.count() as f64
    }

    /// For one that has proved itself elsewhere.
    pub fn replace_leader(&mut self, leader: Settings) -> Result<()> {
        (self.leader_ms, self.leader) = (self.stopwatch.time(&leader)?, leader);
        Ok(())
    }

    /// Takes a new reading of the leader, since a GPU's speed drifts.
    pub fn retime_leader(&mut self) -> Result<f64> {
        let ms = self.stopwatch.time(&self.leader)?;
        self.wobbles.extend(wobble(ms, self.leader_ms));
        self.leader_ms = ms;
        Ok(ms)
    }

    /// The share by which two readings of the leader usually differ.
    fn noise(&self) -> f64 {
        median(self.wobbles.iter().copied()).unwrap_or(0.0)
    }

    /// A challenger that is clearly behind after one block gets no more.
    pub fn challenge(&mut self, challenger: &Settings) -> Result<Challenge> {
        let first_ms = self.stopwatch.time(challenger)?;
        self.follow_up(challenger, first_ms)
    }

    /// Goes on with a challenger that has had its first block.
    pub fn follow_up(&mut self, challenger: &Settings, first_ms: f64) -> Result<Challenge> {
        match first_ms * self.handicap_against_leader(challenger) < self.leader_ms {
            true => self.meet(challenger),
            false => Ok(Challenge { ms: first_ms, against_ms: self.leader_ms, has_won: false }),
        }
    }

    /// For a challenger that has earned a meeting, whatever a first block would say.
    pub fn meet(&mut self, challenger: &Settings) -> Result<Challenge> {
        let most_pairs = if self.stopwatch.seconds() < self.late_seconds { MOST_PAIRS } else { LEAST_PAIRS };
        self.meet_with(
            challenger,
            Terms { handicap: self.handicap_against_leader(challenger), errors: SURE, most_pairs },
        )
    }

    /// For a challenger that is plainer in a way that no handicap sees: it wins if it is shown to be as fast.
    pub fn take_if_as_fast(&mut self, challenger: &Settings) -> Result<bool> {
        Ok(self
            .meet_with(challenger, Terms { handicap: 1.0 - FOR_AN_ORDER, errors: 1.0, most_pairs: MOST_PAIRS })?
            .has_won)
    }

    fn handicap_against_leader(&self, challenger: &Settings) -> f64 {
        (self.handicap(challenger) / self.handicap(&self.leader)).clamp(1.0 - FOR_A_SWITCH, 1.0 + FOR_A_SWITCH)
    }

    /// The two take blocks in turn, until noise can no longer explain the difference or no longer matters.
    fn meet_with(&mut self, challenger: &Settings, Terms { handicap, errors, most_pairs }: Terms) -> Result<Challenge> {
        if *challenger == self.leader {
            return Ok(Challenge { ms: self.leader_ms, against_ms: self.leader_ms, has_won: true });
        }
        let mut ratios = Vec::new();
        let (ms, has_won) = loop {
            let (against_ms, ms) = (self.retime_leader()?, self.stopwatch.time(challenger)?);
            if against_ms.is_infinite() || ms.is_infinite() {
                break (ms, ms < against_ms);
            }
            ratios.push(ms / against_ms);
            let SteadyMean { mean: ratio, error } = SteadyMean::of(&ratios, self.noise());
            let lead = 1.0 - ratio * handicap;
            let least_pairs = LEAST_PAIRS - usize::from(ratios.iter().all(|ratio| ratio * handicap > 1.0));
            let sure = if lead > 0.0 { SURE } else { SURE_OF_THE_LEADER };
            let is_sure = ratios.len() >= least_pairs && sure * error < lead.abs().max(TRIFLE);
            if is_sure || ratios.len() == most_pairs {
                // The leader has the benefit of a doubt that is left.
                break (ratio * against_ms, lead > errors * (error - TRIFLE / SURE).max(0.0));
            }
        };
        let outcome = Challenge { ms, against_ms: self.leader_ms, has_won };
        if outcome.has_won {
            (self.leader, self.leader_ms) = (challenger.clone(), outcome.ms);
        }
        Ok(outcome)
    }
}
