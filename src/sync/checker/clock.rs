//! Vector clocks. A dependency updates a few of them, and never visits the accesses that it covers.
//!
//! A clock answers one question: which earlier work is certainly over at this point? docs/checker.md has an example.

use super::stage_access::StageAccessSet;
use crate::sync::plan::{QueueId, ResourceId};
use std::borrow::Cow;

/// Counts commands, across queues and frames.
pub type Tick = u64;

/// Operations that have a submission order among themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sequence {
    Queue(QueueId),
    /// One subpass of one render pass instance, known by the tick at which it began.
    Subpass(Tick),
    /// No commands, only the dependencies that a subpass inherits from its queue. A first scope within the subpass
    /// chains with those, though it covers no command outside.
    Inherited(QueueId),
    /// A queue's semaphore signal operations.
    Signals(QueueId),
    Presentation(ResourceId),
}

/// Some stages of a sequence, at one tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    pub sequence: Sequence,
    pub pairs: StageAccessSet,
    pub tick: Tick,
}

/// How far earlier work has got. Each level implies those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Complete,
    /// Its writes have been made available.
    Available,
    /// Its writes are visible to every access of the device, as they are after a semaphore or a fence.
    Visible,
    /// Semaphores and the host's waits see to that by themselves, with no barrier in the chain. Only a stream tells
    /// this level from the last, for its advice.
    Unaided,
}

/// What is known at some point. Each entry says that the work before its mark has reached its level.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clock(Vec<(Level, Mark)>);

impl Clock {
    /// Adds an entry, and keeps nothing that another entry implies.
    pub fn insert(&mut self, level: Level, mut mark: Mark) {
        for (known, old) in &self.0 {
            if old.sequence == mark.sequence && *known >= level && old.tick >= mark.tick {
                mark.pairs -= old.pairs;
            }
        }
        if mark.pairs.is_empty() {
            return;
        }
        self.0.retain_mut(|(known, old)| {
            if old.sequence == mark.sequence && *known <= level && old.tick <= mark.tick {
                old.pairs -= mark.pairs;
            }
            !old.pairs.is_empty()
        });
        // Sorted, so that clocks which say the same are equal.
        let key = (mark.sequence, level, mark.tick);
        match self.0.binary_search_by_key(&key, |(known, old)| (old.sequence, *known, old.tick)) {
            Ok(place) => self.0[place].1.pairs |= mark.pairs,
            Err(place) => self.0.insert(place, (level, mark)),
        }
    }

    /// Adds all that `other` knows.
    pub fn join(&mut self, other: &Self) {
        if self.0.is_empty() {
            return self.0.clone_from(&other.0);
        }
        for &(level, mark) in &other.0 {
            self.insert(level, mark);
        }
    }

    /// Adds all that `other` knows through a semaphore or a fence, whose access scopes are all accesses of the device.
    pub fn join_visible(&mut self, other: &Self) {
        for &(level, mark) in &other.0 {
            self.insert(level.max(Level::Visible), mark);
        }
    }

    /// As it is known to what learns it from a barrier, or by luck.
    pub fn aided(&self) -> Cow<'_, Self> {
        if self.0.iter().all(|(level, _)| *level < Level::Unaided) {
            return Cow::Borrowed(self);
        }
        let mut aided = Self(Vec::with_capacity(self.0.len()));
        self.0.iter().for_each(|&(level, mark)| aided.insert(level.min(Level::Visible), mark));
        Cow::Owned(aided)
    }

    /// Whether it has been through a queue's signal, and is not only an acquire's.
    pub fn is_from_queue(&self) -> bool {
        self.0.iter().any(|(level, mark)| *level == Level::Unaided && matches!(mark.sequence, Sequence::Queue(_)))
    }

    /// Without what it knows of subpasses, which means nothing once their render pass has ended.
    pub fn outside_render_pass(&self) -> Self {
        Self(self.0.iter().filter(|(_, mark)| !matches!(mark.sequence, Sequence::Subpass(_))).copied().collect())
    }

    /// Whether a chain leads here from a second scope, through its own sequence or a subpass that inherits from it.
    pub fn chains_from(&self, level: Level, scope: Mark) -> bool {
        let inherited = |queue| Mark { sequence: Sequence::Inherited(queue), ..scope };
        self.reaches(level, scope)
            || matches!(scope.sequence, Sequence::Queue(queue) if self.reaches(level, inherited(queue)))
    }

    /// Whether every pair of `mark` is known to have reached `level`.
    pub fn covers(&self, level: Level, mark: Mark) -> bool {
        let later =
            self.0.iter().filter(|(known, it)| *known >= level && it.sequence == mark.sequence && it.tick > mark.tick);
        later.map(|(_, entry)| entry.pairs).collect::<StageAccessSet>().contains(mark.pairs)
    }

    /// Whether a later first scope that shares a stage with `mark` is known to have reached `level`.
    ///
    /// If `mark` is an access, that access has reached it. If it is a dependency's second scope, the two dependencies
    /// form a chain.
    pub fn reaches(&self, level: Level, mark: Mark) -> bool {
        self.0.iter().any(|(known, entry)| {
            entry.tick > mark.tick
                && *known >= level
                && entry.sequence == mark.sequence
                && entry.pairs.meets(mark.pairs)
        })
    }
}

/// A clock for each pair of a stage and an access. Pairs that know the same share one.
#[derive(Clone, Debug)]
pub struct ClocksByPair(Vec<(StageAccessSet, Clock)>);

impl Default for ClocksByPair {
    fn default() -> Self {
        Self(vec![(StageAccessSet::ALL, Clock::default())])
    }
}

impl ClocksByPair {
    /// Joins `clock` into the clock of each of `pairs`.
    pub fn join(&mut self, pairs: StageAccessSet, clock: &Clock) {
        if pairs.is_empty() {
            return;
        }
        for index in 0..self.0.len() {
            let (group, known) = &mut self.0[index];
            if pairs.contains(*group) {
                known.join(clock);
            } else if pairs.meets(*group) {
                let (split_off, mut joined) = (*group & pairs, known.clone());
                joined.join(clock);
                *group -= pairs;
                self.0.push((split_off, joined));
            }
        }
        for index in (1..self.0.len()).rev() {
            if let Some(twin) = self.0[..index].iter().position(|(_, known)| *known == self.0[index].1) {
                let (group, _) = self.0.swap_remove(index);
                self.0[twin].0 |= group;
            }
        }
    }

    /// Each clock that some of `pairs` have, with those pairs.
    pub fn groups(&self, pairs: StageAccessSet) -> impl Iterator<Item = (StageAccessSet, &Clock)> {
        self.0.iter().filter(move |(group, _)| group.meets(pairs)).map(move |(group, clock)| (*group & pairs, clock))
    }

    /// Those of `pairs` whose clock fails the test.
    pub fn lacking(&self, pairs: StageAccessSet, test: impl Fn(&Clock) -> bool) -> StageAccessSet {
        self.groups(pairs).filter(|(_, clock)| !test(clock)).map(|(group, _)| group).collect()
    }
}

/// What the dependencies so far guarantee to the commands still to come in a queue, or in a subpass.
#[derive(Clone, Debug, Default)]
pub struct Guarantees {
    /// What each stage waits for.
    pub order: ClocksByPair,
    /// For each access, what was known when a global memory barrier last made memory visible to it.
    pub visibility: ClocksByPair,
    /// What the stages of earlier subpasses alone waited for. It blocks nothing later, but chains go through it.
    pub earlier_subpasses: ClocksByPair,
}

impl Guarantees {
    /// What is known once the first scope of a dependency is complete: that scope, and all that it waited for.
    pub fn after(&self, first_scope: Mark) -> Clock {
        let mut clock = Clock::default();
        for (_, known) in self.order.groups(first_scope.pairs).chain(self.earlier_subpasses.groups(first_scope.pairs)) {
            clock.join(known);
        }
        clock.insert(Level::Complete, first_scope);
        clock
    }
}
