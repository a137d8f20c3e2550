//! Looks for new families of schedules. Even long annealings of a large frame can end several percent apart,
//! so many short ones start from anywhere and meet in pairs, and each winner is annealed further.

use super::walk::{Briefing, Course, Find, Walk};
use crate::sync::model::annealing::Candidate;
use crate::sync::model::{Contention, moves};
use fastrand::Rng;

const FROM_ANYWHERE: Course = Course { steps_a_pass: 120, temperatures: [0.4, 0.08] };
const FURTHER: Course = Course { steps_a_pass: 100, temperatures: [0.18, 0.025] };
/// The wins that end a knockout.
const WINS: u32 = 4;
/// One knockout in so many is short, and goes by the typical GPU. A fit can take one bad overlap for the rule, and so
/// never try a good one.
const KNOCKOUTS_A_NAIVE_ONE: u8 = 3;
const NAIVE_WINS: u32 = 2;

struct Entrant {
    best: Candidate,
    wins: u32,
    /// Before it meets the next.
    walks_left: usize,
    /// That of its last walk, until the search takes it.
    find: Option<Find>,
}

/// One knockout after another. The first goes by the fit, which is still close to the first guess.
#[derive(Default)]
pub struct Knockout {
    /// Those with the most wins first. The last is the one that walks, if it has walks left.
    entrants: Vec<Entrant>,
    walk: Option<Walk>,
    /// What a naive knockout goes by.
    typical: Option<Contention>,
    /// The finds of the winners that have left.
    parting_finds: Vec<Find>,
}

impl Knockout {
    pub fn go_on(&mut self, most_steps: usize, briefing: &Briefing, fitted: &Contention, random: &mut Rng) {
        let mut walk = self.walk.take().unwrap_or_else(|| self.next_walk(briefing, random));
        let contention = self.typical.as_ref().unwrap_or(fitted);
        walk.go_on(most_steps, briefing, contention, random);
        if !walk.is_over() {
            self.walk = Some(walk);
            return;
        }
        let walker = self.entrants.last_mut().expect("a walk is an entrant's");
        (walker.best, walker.find) = walk.end(briefing, contention);
        walker.walks_left -= 1;
        if walker.walks_left == 0 {
            self.hold_match(briefing, fitted, random);
        }
    }

    /// One for each entrant that has ended a walk since the last call, and has not lost since.
    pub fn take_finds(&mut self) -> impl Iterator<Item = Find> {
        self.parting_finds.drain(..).chain(self.entrants.iter_mut().filter_map(|entrant| entrant.find.take()))
    }

    fn next_walk(&mut self, briefing: &Briefing, random: &mut Rng) -> Walk {
        if let Some(walker) = self.entrants.last().filter(|last| last.walks_left > 0) {
            return Walk::new(walker.best.schedule.clone(), FURTHER, briefing);
        }
        let anywhere = moves::random_schedule(briefing.model, &briefing.heads[0], random);
        let best = Candidate::new(briefing.model, anywhere.clone());
        self.entrants.push(Entrant { best, wins: 0, walks_left: 1, find: None });
        Walk::new(anywhere, FROM_ANYWHERE, briefing)
    }

    /// The last entrant meets one with as many wins, if there is one. Each win doubles the walks.
    fn hold_match(&mut self, briefing: &Briefing, fitted: &Contention, random: &mut Rng) {
        let estimate_ms = |it: &Candidate| briefing.estimate_ms(self.typical.as_ref().unwrap_or(fitted), it);
        match &mut self.entrants[..] {
            [winner] if winner.wins == if self.typical.is_some() { NAIVE_WINS } else { WINS } => {
                self.parting_finds.extend(self.entrants.drain(..).filter_map(|winner| winner.find));
                self.typical = (random.u8(..KNOCKOUTS_A_NAIVE_ONE) == 0).then(Contention::typical);
            }
            [.., waiting, last] if waiting.wins == last.wins => {
                if estimate_ms(&last.best) < estimate_ms(&waiting.best) {
                    std::mem::swap(waiting, last);
                }
                (waiting.walks_left, waiting.wins) = (1 << waiting.wins, waiting.wins + 1);
                self.entrants.pop();
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::experiment::advise::ledger::Ledger;
    use crate::sync::model::tests::{modelled, random_frame};

    #[test]
    fn the_faster_entrant_goes_on_and_the_last_one_leaves_its_find() {
        let ((model, written, _), random) = (modelled(&random_frame(24, 1), &[]), &mut Rng::with_seed(1));
        let (gpu, ledger, heads) = (Contention::typical(), &Ledger::new(2), &[written]);
        let briefing =
            Briefing { model: &model, ledger, pending: &[], readings: &[], heads, mean_pass: 0.1, is_closing: false };
        let (mut knockout, mut times_ms) = (Knockout { typical: Some(gpu.clone()), ..Knockout::default() }, Vec::new());
        // Four entrants, a further walk for each of two, and two more for the winner.
        for _ in 0..8 {
            knockout.go_on(usize::MAX, &briefing, &Contention::shared(), random);
            times_ms.push(knockout.entrants.iter().map(|it| it.best.ms).fold(f64::INFINITY, f64::min));
        }
        assert!(knockout.entrants.is_empty());
        assert!(
            times_ms[..7].is_sorted_by(|earlier, later| later <= earlier) && times_ms[6] < times_ms[0],
            "{times_ms:?}"
        );
        let finds: Vec<_> = knockout.take_finds().collect();
        let found_ms = briefing.estimate_ms(&gpu, &finds[0].candidate);
        assert!(finds.len() == 1 && found_ms <= times_ms[6] && finds[0].promise < 1.0);
    }
}
