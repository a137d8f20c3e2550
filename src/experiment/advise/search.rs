//! Searches queues and order. The model proposes, the GPU decides, and each round's readings correct the model.
//!
//! A round glances at what the explorers found in the last one, and takes a longer look at what may be the best.

use super::explorer::{Explorer, Finds};
use super::ledger::Ledger;
use super::space::ScheduleSpace;
use super::stopwatch::{Gaze, Stopwatch, Thinker};
use super::walk::{Briefing, Find};
use crate::error::Result;
use crate::settings::Settings;
use crate::sync::model::annealing::Candidate;
use crate::sync::model::fit::Reading;
use crate::sync::model::simulation::{frame_ms, predict};
use crate::sync::model::{Contention, FrameSchedule, MOST_MODELLED, moves, ordering};
use fastrand::Rng;
use rustc_hash::FxHashSet;

/// A round has as many glances as there are frames in this time, within these limits.
const ROUND_FRAMES_MS: f64 = 120.0;
const GLANCES_A_ROUND: [usize; 2] = [8, 40];
const GLANCES_A_LOOK: usize = 9;
/// One glance in so many is at a small change to the best that no explorer chose, since a model has blind spots.
const GLANCES_A_BLIND_ONE: usize = 6;
/// So many changes are drawn for each of those, and one that is predicted to lose more than this share is passed over.
const DRAWS_A_BLIND_GLANCE: usize = 20;
const BLIND_LOSS: f64 = 0.015;
/// A small frame has been searched through once so many rounds in a row had nothing new to glance at.
const MOST_EMPTY_ROUNDS: usize = 3;
/// A round that gains less than this share has found nothing new.
const PROGRESS: f64 = 0.005;
/// After so many such rounds the search may be stuck, and some explorers then doubt their fits once in so many.
const ROUNDS_UNTIL_STUCK: usize = 3;
const ROUNDS_A_DOUBT: u8 = 4;
/// How many of the best get a look in each of the last heats, as shares of a round's glances.
const HEATS: [f64; 8] = [0.5, 0.3, 0.2, 0.15, 0.12, 0.1, 0.1, 0.06];

/// How far a search has come.
#[derive(Clone, Copy, Debug, Default)]
pub struct Headway {
    pub rounds: usize,
    /// The last quarter of its rounds found something, so that it should not have had to stop.
    pub is_gaining: bool,
}

/// A search of one space, which can be taken up again.
pub struct Search<'a> {
    space: &'a ScheduleSpace,
    pub headway: Headway,
    ledger: Ledger,
    readings: Vec<Reading>,
    explorers: Vec<Explorer>,
    finds: Finds,
    /// Too little time is left for a new family to catch up, so only the best that are known are searched on.
    pub is_closing: bool,
    /// The best of the starts, which is looked at in every round.
    yardstick: Option<FrameSchedule>,
    /// The best of each family, from which the explorers set out.
    pub heads: Vec<FrameSchedule>,
    first_guess: Contention,
    /// The last round that made progress, and the best time then.
    last_gain: (usize, f64),
    empty_rounds: usize,
    random: Rng,
}

impl<'a> Search<'a> {
    /// Tries what needs no search: the `starts`, and for the first of them the written order and the list schedules,
    /// with the queues as they are and with every pass moved that can be.
    pub fn begin(
        space: &'a ScheduleSpace,
        stopwatch: &mut dyn Stopwatch,
        mut starts: Vec<FrameSchedule>,
        first_guess: &Contention,
        plain: &Settings,
    ) -> Result<Self> {
        let (model, mut random) = (&space.model, Rng::with_seed(0));
        let explorers = if model.passes.len() <= MOST_MODELLED { stopwatch.thinkers() } else { 0 };
        let mut search = Self {
            space,
            headway: Headway::default(),
            ledger: Ledger::new(plain.frames_in_flight),
            readings: Vec::new(),
            explorers: (0..explorers).map(|_| Explorer::new(model, first_guess, random.fork())).collect(),
            finds: Finds::default(),
            is_closing: false,
            yardstick: None,
            heads: Vec::new(),
            first_guess: first_guess.clone(),
            last_gain: (0, f64::INFINITY),
            empty_rounds: 0,
            random,
        };
        for start in [starts[0].clone(), FrameSchedule { queues: model.all_moved(), ..starts[0].clone() }] {
            let listed = ordering::list_schedules(model, &start).into_iter();
            let timed = listed.map(|it| (frame_ms(model, &it, first_guess), it));
            starts.extend(timed.min_by(|one, other| one.0.total_cmp(&other.0)).map(|(_, schedule)| schedule));
            starts.push(FrameSchedule { order: (0..model.passes.len()).collect(), ..start });
        }
        search.heads = starts.clone();
        let starts = search.unseen(starts.into_iter().map(|start| Candidate::new(model, start)));
        search.measure(stopwatch, starts.into_iter().map(|start| start.schedule).collect(), Vec::new(), true)?;
        search.last_gain.1 = search.ledger.best_ms();
        search.yardstick = Some(search.ledger.best().clone());
        Ok(search)
    }

    /// Counts the rounds of the search that this one replaces.
    pub fn go_on_from(&mut self, headway: Headway) {
        (self.headway, self.last_gain.0) = (headway, headway.rounds);
    }

    /// Takes in a schedule that has done well elsewhere.
    pub fn consider(&mut self, stopwatch: &mut dyn Stopwatch, schedule: FrameSchedule) -> Result<()> {
        self.measure(stopwatch, vec![schedule; 2], Vec::new(), false)
    }

    /// One of the fits. A frame that is too large has none.
    pub fn contention(&self) -> &Contention {
        self.explorers.first().map_or(&self.first_guess, |explorer| &explorer.fit.contention)
    }

    fn glances_a_round(&self) -> usize {
        ((ROUND_FRAMES_MS / self.space.serial_ms()) as usize).clamp(GLANCES_A_ROUND[0], GLANCES_A_ROUND[1])
    }

    /// Runs rounds until nothing is left to try, it has had `most_rounds` in all, or the stopwatch shows these seconds.
    pub fn run(&mut self, stopwatch: &mut dyn Stopwatch, most_rounds: usize, until_seconds: f64) -> Result<()> {
        let size = self.glances_a_round();
        while !self.explorers.is_empty()
            && self.empty_rounds < MOST_EMPTY_ROUNDS
            && self.headway.rounds < most_rounds
            && stopwatch.seconds() < until_seconds
        {
            let looks = self.ledger.worth_a_look(2.0).take(size.div_ceil(GLANCES_A_LOOK)).cloned().collect();
            let glances = self.choose_glances(size);
            self.empty_rounds = if glances.is_empty() { self.empty_rounds + 1 } else { 0 };
            if self.is_stuck(&glances) {
                // Half of them never doubt, among them the first, whose fit predicts and explains.
                let doubters = self.explorers.iter_mut().skip(1).step_by(2);
                doubters.filter(|_| self.random.u8(..ROUNDS_A_DOUBT) == 0).for_each(Explorer::doubt_its_fit);
            }
            self.measure(stopwatch, looks, glances, true)?;

            let (rounds, best_ms) = (self.headway.rounds + 1, self.ledger.best_ms());
            if best_ms < self.last_gain.1 * (1.0 - PROGRESS) {
                self.last_gain = (rounds, best_ms);
            }
            let is_gaining = rounds - self.last_gain.0 < rounds.div_ceil(4) && self.empty_rounds < MOST_EMPTY_ROUNDS;
            self.headway = Headway { rounds, is_gaining };
        }
        Ok(())
    }

    /// Whether the last rounds have gained nothing, and nothing is expected of these `glances` either.
    fn is_stuck(&self, glances: &[Candidate]) -> bool {
        let expected_ms = |schedule| frame_ms(&self.space.model, schedule, self.contention());
        self.headway.rounds >= self.last_gain.0 + ROUNDS_UNTIL_STUCK && {
            let worth_ms = expected_ms(self.ledger.best()) * (1.0 - PROGRESS);
            glances.iter().all(|it| expected_ms(&it.schedule) > worth_ms)
        }
    }

    /// Looks at ever fewer of the best, as long as the stopwatch allows. The last round's glances always get one heat.
    pub fn hold_heats(&mut self, stopwatch: &mut dyn Stopwatch, until_seconds: f64) -> Result<()> {
        for share in HEATS {
            let count = ((share * self.glances_a_round() as f64) as usize).max(2);
            let is_last = stopwatch.seconds() >= until_seconds;
            let looks: Vec<_> = self.ledger.worth_a_look(1.0).take(if is_last { 2 } else { count }).cloned().collect();
            if looks.len() > 1 {
                self.measure(stopwatch, looks, Vec::new(), false)?;
            }
            if is_last {
                break;
            }
        }
        Ok(())
    }

    /// Whether the explorers have finds, and expect next to nothing of any.
    pub fn promises_nothing(&self) -> bool {
        let promises = self.finds.near.iter().chain(&self.finds.far).map(|find| find.promise);
        promises.reduce(f64::min).is_some_and(|best| best > 1.0 - PROGRESS)
    }

    /// The settings of the best schedule.
    pub fn winner(&self) -> Settings {
        self.space.settings(self.ledger.best())
    }

    /// Those that have not been measured, each once.
    fn unseen(&self, candidates: impl Iterator<Item = Candidate>) -> Vec<Candidate> {
        let mut met = FxHashSet::default();
        candidates.filter(|it| !self.ledger.has(&it.queued) && met.insert(it.queued.clone())).collect()
    }

    /// Those that have not been measured, with the most promising first.
    fn by_promise(&self, mut finds: Vec<Find>) -> Vec<Candidate> {
        finds.sort_by(|one, other| one.promise.total_cmp(&other.promise));
        self.unseen(finds.into_iter().map(|find| find.candidate))
    }

    /// Far finds get a share of their own: they seldom promise most, but the fit learns most from them. Of the near
    /// ones, half are the most promising, and half any. The rest go to blind changes.
    fn choose_glances(&mut self, size: usize) -> Vec<Candidate> {
        let (Finds { near, far }, mut random) = (std::mem::take(&mut self.finds), self.random.fork());
        let ([mut near, mut found], room) =
            ([near, far].map(|it| self.by_promise(it)), size - size / GLANCES_A_BLIND_ONE);
        found.truncate((room / 2).max(room.saturating_sub(near.len())));
        let promising = near.len().min((room - found.len()).div_ceil(2));
        random.shuffle(&mut near[promising..]);
        found.extend(near.into_iter().take(room - found.len()));

        let (model, best, contention) = (&self.space.model, self.ledger.best(), self.contention());
        let most_ms = frame_ms(model, best, contention) * (1.0 + BLIND_LOSS);
        let draws = (size - found.len()) * DRAWS_A_BLIND_GLANCE;
        let changes = (0..draws).map(|_| Candidate::new(model, moves::neighbour(model, best, &mut random)));
        let is_near =
            |it: &Candidate| !self.ledger.has(&it.queued) && frame_ms(model, &it.schedule, contention) < most_ms;
        let blind: Vec<_> = changes.filter(is_near).take(size - found.len()).collect();
        self.unseen(found.into_iter().chain(blind))
    }

    fn measure(
        &mut self,
        stopwatch: &mut dyn Stopwatch,
        looks: Vec<FrameSchedule>,
        glances: Vec<Candidate>,
        thinks: bool,
    ) -> Result<()> {
        let (space, model) = (self.space, &self.space.model);
        let look = |schedule: FrameSchedule| {
            let ms = frame_ms(model, &schedule, self.contention());
            (Gaze::Look { predicted_ms: ms }, Candidate { ms, ..Candidate::new(model, schedule) })
        };
        // A find suits the errors of the fit that found it, so it is predicted anew.
        let glance = |it: Candidate| {
            let prediction = predict(model, &it.schedule, self.contention());
            (Gaze::Glance { frames_overlap: prediction.frames_overlap() }, Candidate { ms: prediction.frame_ms, ..it })
        };
        let others = looks.into_iter().filter(|it| Some(it) != self.yardstick.as_ref());
        let looks = self.yardstick.clone().into_iter().chain(others).map(look);
        let batch: Vec<_> = looks.chain(glances.into_iter().map(glance)).collect();

        let (heads, mean_pass) = (&self.heads, 1.0 / space.weighty_passes() as f64);
        let briefing = &Briefing {
            model,
            ledger: &self.ledger,
            pending: &batch,
            readings: &self.readings,
            heads,
            mean_pass,
            is_closing: self.is_closing,
        };
        let thinkers = self.explorers.iter_mut().filter(|_| thinks);
        let thinkers = thinkers.map(|explorer| Box::new(move || explorer.take_turn(briefing)) as Thinker).collect();
        let mut candidates = batch.iter().map(|(gaze, candidate)| (space.settings(&candidate.schedule), *gaze));
        let timings = stopwatch.watch(&mut candidates, thinkers)?;
        self.explorers.iter_mut().for_each(|explorer| explorer.hand_over(&mut self.finds));

        if self.yardstick.is_some() {
            self.ledger.add_yardstick(timings[0].frame_ms);
        }
        let drift = self.ledger.drift();
        for ((_, candidate), timing) in batch.into_iter().zip(timings) {
            let reading = Reading::new(candidate.queued.clone(), timing.frame_ms, &timing.submits, drift);
            self.ledger.add(candidate, reading.frame_ms);
            self.readings.extend(reading.frame_ms.is_finite().then_some(reading));
        }
        self.heads = self.ledger.heads_of_families();
        Ok(())
    }
}
