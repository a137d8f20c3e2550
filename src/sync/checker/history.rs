//! An access that has been made, and how to ask whether something follows it.
//!
//! The clocks know of dependencies that cover a whole queue. One that covers less, as a buffer barrier or a subpass
//! dependency does, is noted on the accesses that it covers, as a [`Follower`].

use super::clock::{Clock, Guarantees, Level, Mark, Sequence, Tick};
use super::operation::Actor;
use super::stage_access::StageAccessSet;
use crate::sync::masks::Layout;
use crate::sync::plan::{QueueId, Reach};
use std::mem::discriminant;
use std::rc::Rc;

/// One pair of a stage and an access type, of one use or transition.
#[derive(Clone, Debug, PartialEq)]
pub struct PastAccess {
    pub actor: Rc<Actor>,
    pub frame: u64,
    pub mark: Mark,
    /// Its subpass, until the render pass ends.
    pub subpass: Option<Sequence>,
    /// For a write, when a read was first judged against it. That read has seen to its availability.
    pub first_read: Option<Tick>,
    /// For a write, when a load operation last read it.
    pub last_load: Tick,
    /// It has taken the place of earlier accesses that all its followers follow too.
    pub stands_for_others: bool,
    followers: Vec<Follower>,
    /// What buffer and image barriers have made it visible to.
    visible_to: Vec<(Sequence, StageAccessSet)>,
}

/// The second scope of a dependency that covers an access.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Follower {
    pub scope: Mark,
    /// False once its subpass has ended: it then holds up no command, and only chains go through it.
    pub is_open: bool,
    pub effect: FollowerEffect,
}

/// What a dependency does for an access. Each implies those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FollowerEffect {
    Orders,
    MakesAvailable,
    MakesVisibleToHost,
}

/// Where a later command stands.
#[derive(Clone, Copy)]
pub struct Position<'a> {
    pub queue: QueueId,
    pub subpass: Option<Sequence>,
    pub guarantees: &'a Guarantees,
}

impl Follower {
    fn leads_to(&self, clock: &Clock, level: Level) -> bool {
        if self.is_open { clock.chains_from(level, self.scope) } else { clock.reaches(level, self.scope) }
    }

    fn is_at_least(&self, other: &Self) -> bool {
        self.scope.sequence == other.scope.sequence && self.is_open >= other.is_open && self.effect >= other.effect
    }
}

impl Position<'_> {
    fn is_in(&self, sequence: Sequence) -> bool {
        sequence == Sequence::Queue(self.queue) || Some(sequence) == self.subpass
    }
}

impl PastAccess {
    pub fn new(actor: &Rc<Actor>, frame: u64, mark: Mark, subpass: Option<Sequence>) -> Self {
        let (followers, visible_to) = Default::default();
        Self {
            actor: actor.clone(),
            frame,
            mark,
            subpass,
            first_read: None,
            last_load: 0,
            stands_for_others: false,
            followers,
            visible_to,
        }
    }

    fn has_reached(&self, level: Level, clock: &Clock) -> bool {
        clock.reaches(level, self.mark)
            || self.subpass.is_some_and(|sequence| clock.reaches(level, Mark { sequence, ..self.mark }))
    }

    /// A transition's writes are made available by themselves.
    fn followers(&self, effect: FollowerEffect) -> impl Iterator<Item = &Follower> {
        let is_automatic = effect == FollowerEffect::MakesAvailable && self.actor.kind.is_transition();
        self.followers.iter().filter(move |follower| is_automatic || follower.effect >= effect)
    }

    /// Whether the clock would know it to be over even if there were no barriers.
    pub fn is_over_unaided(&self, clock: &Clock) -> bool {
        clock.reaches(Level::Unaided, self.mark)
    }

    pub fn is_complete(&self, clock: &Clock) -> bool {
        self.has_reached(Level::Complete, clock) || self.followers.iter().any(|it| it.leads_to(clock, Level::Complete))
    }

    pub fn is_available(&self, clock: &Clock) -> bool {
        if self.actor.kind.is_transition() {
            return self.is_complete(clock);
        }
        self.has_reached(Level::Available, clock)
            || self.followers(FollowerEffect::MakesAvailable).any(|follower| follower.leads_to(clock, Level::Complete))
            || self.is_visible_to_all(clock)
    }

    /// Whether a semaphore or a fence lies between it and the clock.
    pub fn is_visible_to_all(&self, clock: &Clock) -> bool {
        clock.reaches(Level::Visible, self.mark) || self.followers.iter().any(|it| it.leads_to(clock, Level::Visible))
    }

    /// Whether the host has waited for a buffer or image barrier that made this write visible to it.
    pub fn is_shown_to(&self, host: &Clock) -> bool {
        self.followers(FollowerEffect::MakesVisibleToHost).any(|follower| follower.leads_to(host, Level::Complete))
    }

    /// The pairs of a later command that its followers hold up directly.
    fn held_up(&self, effect: FollowerEffect, later: Position) -> StageAccessSet {
        let followers = self.followers(effect).filter(|it| it.is_open && later.is_in(it.scope.sequence));
        followers.map(|follower| follower.scope.pairs).collect()
    }

    /// Those of `pairs` that may run before this access is complete.
    pub fn unordered(&self, pairs: StageAccessSet, later: Position) -> StageAccessSet {
        later
            .guarantees
            .order
            .lacking(pairs - self.held_up(FollowerEffect::Orders, later), |clock| self.is_complete(clock))
    }

    /// Those of `pairs` that may run before this write is available.
    pub fn unavailable(&self, pairs: StageAccessSet, later: Position) -> StageAccessSet {
        let pairs = pairs - self.held_up(FollowerEffect::MakesAvailable, later);
        later.guarantees.order.lacking(pairs, |clock| self.is_available(clock))
    }

    /// Those of `pairs` to which no barrier has made this write visible.
    pub fn not_shown(&self, pairs: StageAccessSet, later: Position) -> StageAccessSet {
        let shown = self.visible_to.iter().filter(|(sequence, _)| later.is_in(*sequence)).map(|it| it.1).collect();
        later.guarantees.visibility.lacking(pairs - shown, |clock| self.is_available(clock))
    }

    /// Those of `pairs` to which neither a barrier, a semaphore nor a fence has made this write visible.
    pub fn invisible(&self, pairs: StageAccessSet, later: Position) -> StageAccessSet {
        later.guarantees.order.lacking(self.not_shown(pairs, later), |clock| self.is_visible_to_all(clock))
    }

    /// Notes a dependency that covers this access. An earlier one on the same stages says more, so the list stays short.
    pub fn add_follower(&mut self, mut follower: Follower) {
        for earlier in &self.followers {
            if earlier.is_at_least(&follower) {
                follower.scope.pairs -= earlier.scope.pairs;
            }
        }
        self.followers.extend((!follower.scope.pairs.is_empty()).then_some(follower));
    }

    /// Notes a dependency that comes after this write's availability, and makes it visible to `pairs`.
    pub fn make_visible(&mut self, second_scope: Mark, pairs: StageAccessSet) {
        let sequence = second_scope.sequence;
        if matches!(sequence, Sequence::Subpass(_)) && self.subpass.is_none() {
            // The subpass's clocks know of a write from outside already, and earlier subpasses are over.
            self.visible_to.retain(|&(known, _)| known == sequence || matches!(known, Sequence::Queue(_)));
        } else {
            let to_host = pairs.contains(StageAccessSet::HOST_READ);
            let effect = if to_host { FollowerEffect::MakesVisibleToHost } else { FollowerEffect::MakesAvailable };
            self.add_follower(Follower { scope: second_scope, is_open: true, effect });
        }
        match self.visible_to.iter_mut().find(|(known, _)| *known == sequence) {
            Some((_, known)) => *known |= pairs,
            None => self.visible_to.push((sequence, pairs)),
        }
    }

    /// Restates what was noted within subpasses for the queue at `tick`, where their render pass ends.
    pub fn leave_render_pass(&mut self, tick: Tick) {
        let sequence = self.mark.sequence;
        self.subpass = None;
        self.visible_to.retain(|(known, _)| !matches!(known, Sequence::Subpass(_)));
        for follower in std::mem::take(&mut self.followers) {
            self.add_follower(match follower.scope.sequence {
                Sequence::Subpass(_) => {
                    Follower { scope: Mark { sequence, tick, ..follower.scope }, is_open: false, ..follower }
                }
                _ => follower,
            });
        }
    }

    /// Whether all that follows this access also follows `older`, which then need not be kept.
    pub fn stands_for(&self, older: &Self) -> bool {
        let follows_older = |follower: &Follower| {
            let alike = older.followers.iter().filter(|known| known.is_at_least(follower));
            alike.map(|known| known.scope.pairs).collect::<StageAccessSet>().contains(follower.scope.pairs)
        };
        let sees_older = |(sequence, pairs): &(Sequence, StageAccessSet)| {
            older.visible_to.iter().any(|(known, shown)| known == sequence && shown.contains(*pairs))
        };
        (self.mark.sequence, self.mark.pairs, self.subpass) == (older.mark.sequence, older.mark.pairs, older.subpass)
            && (self.actor.atomic, self.actor.kind) == (older.actor.atomic, older.actor.kind)
            && discriminant(&self.actor.reach) == discriminant(&older.actor.reach)
            && self.first_read.is_some() <= older.first_read.is_some()
            && self.followers.iter().all(follows_older)
            && self.visible_to.iter().all(sees_older)
    }
}

/// The accesses to some memory that later ones must still follow.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    /// The last write. Atomics and layout transitions that nothing has ordered add to it.
    pub writes: Vec<PastAccess>,
    /// The reads since then.
    pub reads: Vec<PastAccess>,
    /// What made the contents undefined, if no pass has written them since.
    pub discarded: Option<Discard>,
}

/// An operation that left contents undefined.
#[derive(Clone, Debug, PartialEq)]
pub struct Discard {
    pub actor: Rc<Actor>,
    pub frame: u64,
    /// The layout in which they could have been kept. Absent if there was nothing to keep.
    pub real_layout: Option<Layout>,
    /// A shader has since written some of them, and perhaps all that will be read.
    pub is_partly_rewritten: bool,
}

impl History {
    /// Whether `writer` may overtake a read and yet miss it. The reads are then no link from the last write to this one.
    pub fn may_pass_a_read(&self, writer: &Actor, is_unordered: impl Fn(&PastAccess) -> bool) -> bool {
        self.reads
            .iter()
            .any(|read| read.actor.reach != Reach::All && !read.actor.must_meet(writer) && is_unordered(read))
    }

    pub fn accesses(&self) -> impl Iterator<Item = &PastAccess> {
        self.writes.iter().chain(&self.reads)
    }
}

/// Adds an access to a list, in place of those that it stands for.
pub fn remember(list: &mut Vec<PastAccess>, mut access: PastAccess) {
    let count = list.len();
    list.retain(|older| !access.stands_for(older));
    access.stands_for_others |= list.len() < count;
    list.push(access);
}
