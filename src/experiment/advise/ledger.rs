//! All that a search has measured, and which schedules that makes the best or worth another look.

use super::contest::schedule_handicap;
use super::steady_mean::{MOST_OFF, SteadyMean, wobble};
use crate::measure::distribution::{mean, median};
use crate::sync::model::FrameSchedule;
use crate::sync::model::annealing::Candidate;
use crate::sync::model::steps::QueuedFrame;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// The share by which two looks are taken to differ until there are some, and the least that is believed.
const FIRST_NOISE: f64 = 0.004;
const LEAST_NOISE: f64 = 0.001;
/// No schedule has a say in that with more pairs of looks.
const PAIRS_FOR_NOISE: usize = 4;
/// A glance is so many times as uncertain as a look.
const GLANCE_NOISE: f64 = 1.5;
/// Only glances that allow for their luck get looks, which then tell the luck. Without limits that would feed itself.
const MOST_LUCK: Luck = Luck { of_all: 0.015, of_surprise: 0.7 };
/// The share of a surprise that is taken for luck until looks tell, and the sum of squared surprises that it weighs.
const FIRST_LUCK_OF_SURPRISE: (f64, f64) = (0.3, 0.0005);
/// The best is the fastest if each takes so many errors more than it was measured to.
const SURE: f64 = 2.0;
/// The looks at the yardstick that tell how fast the GPU is now.
const RECENT_LOOKS: usize = 5;
/// Schedules that are further apart than this share of their passes are of two families.
const FAMILY_DISTANCE: f64 = 0.3;
const MOST_FAMILIES: usize = 6;
/// A family that is behind by more than this share is given up.
const MOST_BEHIND: f64 = 0.04;

/// What is known of one schedule. Its times are those of the GPU as it was at first.
struct LedgerEntry {
    schedule: FrameSchedule,
    glance_ms: f64,
    /// The share by which the glance beat the prediction.
    surprise: f64,
    looks_ms: Vec<f64>,
    /// The factor by which it has to beat the plainest schedule.
    handicap: f64,
}

/// How much longer a look takes than the glance that earned it. Where frames differ much from each other, the model
/// knows more than a glance does, and where they do not, it knows less.
#[derive(Clone, Copy)]
struct Luck {
    /// As a share of the time.
    of_all: f64,
    /// As a share of the glance's surprise.
    of_surprise: f64,
}

/// The measured schedules, of which a faulty one takes for ever.
pub struct Ledger {
    entries: IndexMap<QueuedFrame, LedgerEntry, FxBuildHasher>,
    plain_frames_in_flight: u32,
    /// The looks at one schedule that never changes, since a GPU's speed drifts.
    yardstick_ms: Vec<f64>,
}

impl Ledger {
    pub fn new(plain_frames_in_flight: u32) -> Self {
        Self { entries: IndexMap::default(), plain_frames_in_flight, yardstick_ms: Vec::new() }
    }

    pub fn has(&self, queued: &QueuedFrame) -> bool {
        self.entries.contains_key(queued)
    }

    pub fn handicap(&self, schedule: &FrameSchedule) -> f64 {
        schedule_handicap(schedule.frames_in_flight != self.plain_frames_in_flight, false, schedule.moved().count())
    }

    pub fn add_yardstick(&mut self, ms: f64) {
        self.yardstick_ms.extend(ms.is_finite().then_some(ms));
    }

    /// How many times as long a frame takes now as it did at first.
    pub fn drift(&self) -> f64 {
        let first = median(self.yardstick_ms.iter().copied().take(RECENT_LOOKS));
        let recent = median(self.yardstick_ms.iter().copied().rev().take(RECENT_LOOKS));
        recent.zip(first).map_or(1.0, |(recent, first)| recent / first)
    }

    /// The share by which two looks at one schedule usually differ. Good schedules have more races than the yardstick.
    fn noise(&self) -> f64 {
        let pairs = self.entries.values().flat_map(|entry| entry.looks_ms.windows(2).take(PAIRS_FOR_NOISE));
        let wobbles = pairs.filter_map(|pair| wobble(pair[0], pair[1]));
        mean(wobbles.map(|wobble| wobble.min(MOST_OFF)).chain([FIRST_NOISE])).unwrap_or_default().max(LEAST_NOISE)
    }

    /// The straight line that best tells the first looks' losses from the glances' surprises.
    fn luck(&self) -> Luck {
        let loss =
            |entry: &LedgerEntry| Some((entry.looks_ms.first()? / entry.glance_ms).ln()).filter(|it| it.is_finite());
        let points = self.entries.values().filter_map(|it| Some([it.surprise, loss(it)?.clamp(-MOST_OFF, MOST_OFF)]));
        let points: Vec<_> = points.chain([[0.0; 2]]).collect();
        let [surprise, loss] = [0, 1].map(|axis| mean(points.iter().map(|it| it[axis])).unwrap_or_default());
        let (first, weight) = FIRST_LUCK_OF_SURPRISE;
        let rise = points.iter().map(|it| (it[0] - surprise) * (it[1] - loss)).sum::<f64>() + first * weight;
        let run = points.iter().map(|it| (it[0] - surprise).powi(2)).sum::<f64>() + weight;
        let of_surprise = (rise / run).clamp(0.0, MOST_LUCK.of_surprise);
        Luck { of_all: (loss - of_surprise * surprise).clamp(0.0, MOST_LUCK.of_all), of_surprise }
    }

    /// A schedule's first time counts as a glance, and all later ones as looks.
    pub fn add(&mut self, Candidate { schedule, queued, ms: predicted_ms }: Candidate, ms: f64) {
        let surprise = (predicted_ms / ms - 1.0).clamp(-MOST_OFF, MOST_OFF);
        let handicap = self.handicap(&schedule);
        let entry = self.entries.entry(queued).and_modify(|entry| entry.looks_ms.push(ms));
        entry.or_insert(LedgerEntry { schedule, glance_ms: ms, surprise, looks_ms: Vec::new(), handicap });
    }

    /// The fastest first, if each takes so many `errors` more than it was measured to.
    fn ranked(&self, errors: f64) -> Vec<(f64, &QueuedFrame, &LedgerEntry)> {
        let (noise, luck) = (self.noise(), self.luck());
        let mut ranked: Vec<_> =
            self.entries.iter().map(|(queued, it)| (it.judged_ms(errors, noise, luck), queued, it)).collect();
        ranked.sort_by(|one, other| one.0.total_cmp(&other.0));
        ranked
    }

    /// The one that is surest to be fast. Among many glances some are always lucky, so it has had a look, if any has.
    fn surest(&self) -> &LedgerEntry {
        let ranked = self.ranked(SURE);
        let proved = ranked.iter().find(|(ms, _, entry)| ms.is_finite() && !entry.looks_ms.is_empty());
        proved.or(ranked.first()).expect("a search begins by measuring").2
    }

    pub fn best(&self) -> &FrameSchedule {
        &self.surest().schedule
    }

    pub fn best_ms(&self) -> f64 {
        self.surest().judged_ms(0.0, self.noise(), self.luck())
    }

    /// Those that could turn out to be the fastest, by how much they could.
    pub fn worth_a_look(&self, errors: f64) -> impl Iterator<Item = &FrameSchedule> {
        let best_ms = self.surest().judged_ms(SURE, self.noise(), self.luck()).min(f64::MAX);
        self.ranked(-errors).into_iter().take_while(move |(ms, ..)| *ms <= best_ms).map(|(.., entry)| &entry.schedule)
    }

    /// The best of each family of schedules that still has a chance, with the most likely first.
    pub fn heads_of_families(&self) -> Vec<FrameSchedule> {
        let (ranked, mut heads) = (self.ranked(1.0), Vec::<(&QueuedFrame, &LedgerEntry)>::new());
        for &(_, queued, entry) in ranked.iter().take_while(|(ms, ..)| *ms <= ranked[0].0 * (1.0 + MOST_BEHIND)) {
            if heads.len() < MOST_FAMILIES && heads.iter().all(|(head, _)| head.distance(queued) > FAMILY_DISTANCE) {
                heads.push((queued, entry));
            }
        }
        heads.into_iter().map(|(_, entry)| entry.schedule.clone()).collect()
    }
}

impl LedgerEntry {
    /// Its time with so many `errors` added, and with its handicap.
    fn judged_ms(&self, errors: f64, noise: f64, luck: Luck) -> f64 {
        if self.glance_ms.is_infinite() {
            return f64::INFINITY;
        }
        // A glance that has earned a look was partly lucky, so it does not count again.
        let by_glance_ms = self.glance_ms * (1.0 + luck.of_all + luck.of_surprise * self.surprise);
        let SteadyMean { mean, error } = match self.looks_ms.is_empty() {
            true => SteadyMean { mean: by_glance_ms, error: GLANCE_NOISE * noise },
            false => SteadyMean::of(&self.looks_ms, noise),
        };
        // It takes three looks to tell a stall, so until then there is hope.
        let hope_ms = match self.looks_ms[..] {
            _ if errors >= 0.0 || mean.is_infinite() => f64::INFINITY,
            [only] if only > by_glance_ms * (1.0 + MOST_OFF) => by_glance_ms,
            [one, other] => one.min(other),
            _ => f64::INFINITY,
        };
        hope_ms.min(mean * (errors * error).exp()) * self.handicap
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sync::model::moves::random_schedule;
    use crate::sync::model::tests::{DEFERRED_ENGINE, modelled};

    fn candidates<const COUNT: usize>() -> [Candidate; COUNT] {
        let ((model, written, _), random) = (modelled(DEFERRED_ENGINE, &[]), &mut fastrand::Rng::with_seed(1));
        std::array::from_fn(|_| Candidate::new(&model, random_schedule(&model, &written, random)))
    }

    #[test]
    fn a_lucky_glance_earns_a_look_but_is_not_the_best_until_that_bears_it_out() {
        let ([proved, lucky, good], mut ledger) = (candidates(), Ledger::new(2));
        for (candidate, ms) in [(&proved, 10.0), (&proved, 10.0), (&lucky, 8.0), (&good, 9.0)] {
            ledger.add(candidate.clone(), ms);
        }
        assert_eq!(ledger.best(), &proved.schedule);
        assert_eq!(Vec::from_iter(ledger.worth_a_look(1.0).take(2)), [&lucky.schedule, &good.schedule]);
        ledger.add(lucky, 11.0);
        ledger.add(good.clone(), 9.1);
        assert_eq!(ledger.best(), &good.schedule);
    }

    #[test]
    fn a_glance_that_beats_its_prediction_is_believed_as_far_as_looks_have_borne_such_glances_out() {
        let first_to_get_a_look = |is_borne_out: bool| {
            let ([surprising, expected, earlier @ ..], mut ledger) = (candidates::<22>(), Ledger::new(2));
            for (candidate, glance_ms) in earlier.into_iter().zip([11.8, 12.2].into_iter().cycle()) {
                let candidate = Candidate { ms: 12.0, ..candidate };
                ledger.add(candidate.clone(), glance_ms);
                ledger.add(candidate, if is_borne_out { glance_ms } else { 12.0 });
            }
            ledger.add(Candidate { ms: 10.2, ..surprising.clone() }, 9.9);
            ledger.add(Candidate { ms: 10.0, ..expected }, 10.0);
            ledger.worth_a_look(1.0).next() == Some(&surprising.schedule)
        };
        assert_eq!([true, false].map(first_to_get_a_look), [true, false]);
    }

    #[test]
    fn a_schedule_that_is_mostly_faster_but_often_slower_is_not_the_best() {
        let ([calm, restless], mut ledger) = (candidates(), Ledger::new(2));
        for ms in [9.95, 9.95, 10.25].repeat(3) {
            ledger.add(restless.clone(), ms);
            ledger.add(calm.clone(), 10.0);
        }
        assert_eq!(ledger.best(), &calm.schedule);
    }

    #[test]
    fn a_stall_in_one_of_its_first_looks_does_not_lose_the_best_schedule() {
        for stalled in 0..2 {
            let ([leader, better], mut ledger) = (candidates(), Ledger::new(2));
            [9.18; 6].into_iter().for_each(|ms| ledger.add(leader.clone(), ms));
            ledger.add(better.clone(), 9.0);
            for look in 0..6 {
                assert!(ledger.worth_a_look(1.0).any(|it| *it == better.schedule), "look {look}");
                ledger.add(better.clone(), if look == stalled { 12.0 } else { 9.0 });
            }
            assert_eq!(ledger.best(), &better.schedule);
        }
    }

    #[test]
    fn one_fault_rules_a_schedule_out_and_a_search_goes_on_even_if_all_have_one() {
        let ([faulty, slow], mut ledger) = (candidates(), Ledger::new(2));
        [1.0, 1.0, 1.0, f64::INFINITY].into_iter().for_each(|ms| ledger.add(faulty.clone(), ms));
        assert_eq!((ledger.heads_of_families().len(), ledger.worth_a_look(1.0).count()), (1, 0));
        ledger.add(slow.clone(), 10.0);
        assert_eq!((ledger.best(), ledger.heads_of_families()), (&slow.schedule, vec![slow.schedule.clone()]));
    }

    #[test]
    fn the_drift_follows_the_yardstick_and_not_one_stall() {
        let mut ledger = Ledger::new(2);
        [10.0, 10.0, 15.0, 10.0, 10.0, 11.0, 11.0, 11.0, 17.0].into_iter().for_each(|ms| ledger.add_yardstick(ms));
        assert_eq!(ledger.drift(), 1.1);
    }
}
