//! Vector clocks over queues and lanes. A dependency updates a few of them, and never visits the accesses it covers.

use super::lanes::Lanes;

/// Counts commands, across queues and frames.
pub type Tick = u64;

/// Some lanes of one command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    pub queue: usize,
    pub lanes: Lanes,
    pub tick: Tick,
}

/// How much is known of earlier commands. Each level implies those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// The dependencies that blocked them have been met.
    Chained,
    Done,
    Available,
    /// Visible to every device access, as after a semaphore or the host's wait.
    Published,
}

/// What is known at some point: each entry speaks of the commands before its mark.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clock(Vec<(Level, Mark)>);

impl Clock {
    pub fn learn(&mut self, level: Level, mut mark: Mark) {
        for (known, old) in &self.0 {
            if old.queue == mark.queue && *known >= level && old.tick >= mark.tick {
                mark.lanes -= old.lanes;
            }
        }
        if mark.lanes.is_empty() {
            return;
        }
        self.0.retain_mut(|(known, old)| {
            if old.queue == mark.queue && *known <= level && old.tick <= mark.tick {
                old.lanes -= mark.lanes;
            }
            !old.lanes.is_empty()
        });
        // Sorted, so that clocks which say the same are equal.
        let key = (mark.queue, level, mark.tick);
        match self.0.binary_search_by_key(&key, |(known, old)| (old.queue, *known, old.tick)) {
            Ok(place) => self.0[place].1.lanes |= mark.lanes,
            Err(place) => self.0.insert(place, (level, mark)),
        }
    }

    pub fn join(&mut self, other: &Self) {
        if self.0.is_empty() {
            return self.0.clone_from(&other.0);
        }
        for &(level, mark) in &other.0 {
            self.learn(level, mark);
        }
    }

    /// Learns `other` through a semaphore or a fence, whose access scopes are all device accesses.
    pub fn join_published(&mut self, other: &Self) {
        for &(level, mark) in &other.0 {
            self.learn(if level == Level::Chained { level } else { Level::Published }, mark);
        }
    }

    /// Whether every lane of an access is known.
    pub fn covers(&self, level: Level, access: Mark) -> bool {
        self.known(level, access).contains(access.lanes)
    }

    /// Whether a chain leads here from a dependency's second scope, for which one lane is enough.
    pub fn follows(&self, level: Level, dependency: Mark) -> bool {
        self.known(level, dependency).meets(dependency.lanes)
    }

    fn known(&self, level: Level, at: Mark) -> Lanes {
        let mut lanes = Lanes::NONE;
        for (known, mark) in &self.0 {
            if mark.queue == at.queue && *known >= level && mark.tick > at.tick {
                lanes |= mark.lanes;
            }
        }
        lanes
    }
}

/// A clock for each lane of a queue. Lanes that know the same share one.
#[derive(Clone, Debug)]
pub struct Gates(Vec<(Lanes, Clock)>);

impl Default for Gates {
    fn default() -> Self {
        Self(vec![(Lanes::ALL, Clock::default())])
    }
}

impl Gates {
    pub fn teach(&mut self, lanes: Lanes, clock: &Clock) {
        for index in 0..self.0.len() {
            let (group, known) = &mut self.0[index];
            if lanes.contains(*group) {
                known.join(clock);
            } else if lanes.meets(*group) {
                let mut part = (*group & lanes, known.clone());
                part.1.join(clock);
                *group -= lanes;
                self.0.push(part);
            }
        }
        for index in (1..self.0.len()).rev() {
            if let Some(twin) = self.0[..index].iter().position(|(_, known)| *known == self.0[index].1) {
                let (group, _) = self.0.swap_remove(index);
                self.0[twin].0 |= group;
            }
        }
    }

    pub fn clocks(&self, lanes: Lanes) -> impl Iterator<Item = &Clock> {
        self.0.iter().filter(move |(group, _)| group.meets(lanes)).map(|(_, clock)| clock)
    }

    /// Those of `lanes` whose clock fails the test.
    pub fn lacking(&self, lanes: Lanes, test: impl Fn(&Clock) -> bool) -> Lanes {
        self.0.iter().filter(|(group, clock)| group.meets(lanes) && !test(clock)).map(|gate| gate.0 & lanes).collect()
    }
}

/// What the dependencies so far promise the commands still to come on one queue.
#[derive(Clone, Debug, Default)]
pub struct QueueState {
    /// What each lane waits for.
    pub order: Gates,
    /// What was known when a global barrier made memory visible to each lane.
    pub visibility: Gates,
    /// What render passes alone waited for. It blocks nothing later, but chains go through it.
    pub passed: Gates,
    /// A signal comes after the queue's earlier signals.
    pub signalled: Clock,
}

impl QueueState {
    /// What is known once the first scope of a dependency has been waited for.
    pub fn source(&self, level: Level, scope: Mark) -> Clock {
        let mut clock = Clock::default();
        for known in self.order.clocks(scope.lanes).chain(self.passed.clocks(scope.lanes)) {
            clock.join(known);
        }
        clock.learn(level, scope);
        clock
    }
}
