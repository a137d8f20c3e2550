//! Looks for new families of schedules. Annealings of a large frame end several percent apart however long they are,
//! so many short ones start from anywhere and meet in pairs, and each winner is annealed further.

use super::walk::{Briefing, Course, Find, Walk};
use crate::sync::model::annealing::Candidate;
use crate::sync::model::{Contention, moves};
use fastrand::Rng;

const FROM_ANYWHERE: Course = Course { steps_a_pass: 120, temperatures: [0.4, 0.08] };
const FURTHER: Course = Course { steps_a_pass: 100, temperatures: [0.2, 0.05] };
/// The wins that end a knockout.
const WINS: u32 = 5;
/// One knockout in so many is short, and goes by the first guess. A fit can take one bad overlap for the rule, and so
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

/// One knockout after another.
#[derive(Default)]
pub struct Knockout {
    /// Those with the most wins first. The last is the one that walks, if it has walks left.
    entrants: Vec<Entrant>,
    walk: Option<Walk>,
    is_naive: bool,
    /// The finds of the winners that have left.
    parting_finds: Vec<Find>,
}

impl Knockout {
    pub fn go_on(&mut self, most_steps: usize, briefing: &Briefing, fitted: &Contention, random: &mut Rng) {
        let contention = if self.is_naive { briefing.first_guess } else { fitted };
        let mut walk = self.walk.take().unwrap_or_else(|| self.next_walk(briefing, random));
        walk.go_on(most_steps, briefing, contention, random);
        if !walk.is_over() {
            self.walk = Some(walk);
            return;
        }
        let walker = self.entrants.last_mut().expect("a walk is an entrant's");
        (walker.best, walker.find) = walk.end(briefing, contention);
        walker.walks_left -= 1;
        if walker.walks_left == 0 {
            self.hold_match(|it| briefing.estimate_ms(contention, it, f64::INFINITY), random);
        }
    }

    /// One for each entrant that has walked since the last call.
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
    fn hold_match(&mut self, estimate_ms: impl Fn(&Candidate) -> f64, random: &mut Rng) {
        match &mut self.entrants[..] {
            [winner] if winner.wins == if self.is_naive { NAIVE_WINS } else { WINS } => {
                self.parting_finds.extend(self.entrants.drain(..).filter_map(|winner| winner.find));
                self.is_naive = random.u8(..KNOCKOUTS_A_NAIVE_ONE) == 0;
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
