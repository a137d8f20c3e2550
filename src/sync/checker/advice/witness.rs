//! Finds dependencies that meet a need whatever becomes of all the other barriers, and credits them with it.
//!
//! A witness is one entry, or a subpass dependency. A transition has no stage, so on its side the witness is its own
//! dependency, or forms a chain with that.

use super::credits::{SideCredit, attachment_accesses_of};
use super::open_entries::{Among, EntryNumber, OpenEntries, OpenEntry};
use crate::sync::checker::clock::{Sequence, Tick};
use crate::sync::checker::log::Need;
use crate::sync::checker::operation::{Actor, Dependency, SubpassLink};
use crate::sync::checker::spans::for_each_span;
use crate::sync::checker::stage_access::StageAccessSet;
use crate::sync::finding::Missing;
use crate::sync::plan::{Item, Plan, Site};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// How many entries of a list are tried after the first access of a pair, and again before the second.
const SEARCH: usize = 16;

/// The dependencies of recent render pass objects, by their batches and the commands that begin them.
pub type RenderPassLinks = BTreeMap<(u64, Site), Vec<SubpassLink>>;

/// A dependency that belongs to one side of a need, with its entry unless it is a subpass dependency.
type Own = (Dependency, Option<EntryNumber>);

/// On which sides a witness is not a transition's own dependency, and so must keep its chain with that.
struct Chained {
    exit: bool,
    entrance: bool,
}

/// The search for one need's witnesses.
pub struct WitnessSearch<'a> {
    plan: &'a Plan,
    need: &'a Need,
    /// The dependencies that begin at the producer's own command, and those that end at the consumer's.
    exits: Vec<Own>,
    entrances: Vec<Own>,
    /// The consumer's pairs that have no witness yet.
    wanted: StageAccessSet,
}

/// The entry that makes a transition, if it is still open.
pub fn own_entry(entries: &OpenEntries, actor: &Actor, tick: Tick) -> Option<EntryNumber> {
    let Some(Item::Barrier(place)) = actor.site.item else { return None };
    entries.between(tick, tick).nth(place)
}

impl<'a> WitnessSearch<'a> {
    pub fn new(plan: &'a Plan, need: &'a Need, entries: &OpenEntries, links: &RenderPassLinks) -> Self {
        let own = |actor: &Actor, tick, is_exit: bool| -> Vec<Own> {
            let Some(position) = actor.render_pass else {
                return own_entry(entries, actor, tick)
                    .map(|it| (entries[it].dependency, Some(it)))
                    .into_iter()
                    .collect();
            };
            let (from, to) = (position.previous_subpass, position.subpass);
            let ends = match (actor.kind.is_transition(), is_exit) {
                (false, true) => (to, None),
                (false, false) => (None, to),
                (true, true) if to.is_none() => (from, to),
                (true, false) if from.is_none() => (from, to),
                (true, _) => return Vec::new(),
            };
            let all = links.get(&(actor.plan_number, position.begin)).into_iter().flatten();
            all.filter(|link| (link.from, link.to) == ends).map(|link| (link.dependency, None)).collect()
        };
        let exits = own(&need.producer_actor, need.producer.tick, true);
        Self { plan, need, exits, entrances: own(&need.consumer, need.tick, false), wanted: need.pairs }
    }

    /// Returns whether all of the need has witnesses.
    pub fn credit(mut self, entries: &mut OpenEntries) -> bool {
        let need = self.need;
        if need.producer.sequence != Sequence::Queue(need.consumer.queue) {
            return false;
        }
        let [starts, ends] = [&need.producer_actor, &need.consumer].map(|actor| actor.kind.is_transition());
        // Two transitions of one call are in no order, and nor is an event's after what follows its set.
        let is_apart = |entries: &OpenEntries, number: Option<EntryNumber>| {
            number.is_none_or(|number| entries[number].ticks[0] > need.producer.tick)
        };
        for (exit, number) in self.exits.clone() {
            let src = if starts { Some(SideCredit::default()) } else { self.source(&exit) };
            self.take(entries, number, src, self.destination(&exit), Chained { exit: false, entrance: true });
        }
        for (entrance, number) in self.entrances.clone() {
            let dst = if ends { Some((SideCredit::default(), self.wanted)) } else { self.destination(&entrance) };
            let src = self.source(&entrance).filter(|_| is_apart(entries, number));
            self.take(entries, number, src, dst, Chained { exit: true, entrance: false });
        }
        while !self.wanted.is_empty() {
            let Some(number) = self.best_between(entries) else { return false };
            let dependency = entries[number].dependency;
            let (src, dst) = (self.source(&dependency), self.destination(&dependency));
            self.take(entries, Some(number), src, dst, Chained { exit: true, entrance: true });
        }
        true
    }

    /// Credits a dependency that serves on both sides.
    fn take(
        &mut self,
        entries: &mut OpenEntries,
        number: Option<EntryNumber>,
        src: Option<SideCredit>,
        dst: Option<(SideCredit, StageAccessSet)>,
        chained: Chained,
    ) {
        let (Some(src), Some((dst, covered)), false) = (src, dst, self.wanted.is_empty()) else { return };
        self.wanted -= covered;
        number.inspect(|&number| entries[number].add_credit([src, dst]));
        for (_, exit) in self.exits.iter().filter(|_| chained.exit && src.chains) {
            exit.inspect(|&exit| entries[exit].add_credit([SideCredit::default(), SideCredit::CHAIN]));
        }
        for (_, entrance) in self.entrances.iter().filter(|_| chained.entrance && dst.chains) {
            entrance.inspect(|&entrance| entries[entrance].add_credit([SideCredit::CHAIN, SideCredit::default()]));
        }
    }

    /// What a dependency's source does for the producer.
    fn source(&self, dependency: &Dependency) -> Option<SideCredit> {
        let (need, pairs) = (self.need, self.need.producer.pairs);
        if need.producer_actor.kind.is_transition() {
            let chains = self.exits.iter().any(|(exit, _)| exit.second_scope.meets(dependency.first_scope));
            return chains.then_some(SideCredit::CHAIN);
        }
        let scope = if need.is_of_memory() { dependency.makes_available } else { dependency.first_scope };
        scope.contains(pairs).then(|| SideCredit::of(pairs, need.is_of_memory()))
    }

    /// What a dependency's destination does for the consumer, and for which of its pairs.
    fn destination(&self, dependency: &Dependency) -> Option<(SideCredit, StageAccessSet)> {
        let need = self.need;
        if need.consumer.kind.is_transition() {
            let chains = self.entrances.iter().any(|(entrance, _)| dependency.second_scope.meets(entrance.first_scope));
            return chains.then_some((SideCredit::CHAIN, self.wanted));
        }
        let scope =
            if need.required == Missing::Visibility { dependency.makes_visible } else { dependency.second_scope };
        let covered = self.wanted & scope;
        // It is not too wide to name the coming access, even where order would do, nor the others to an attachment.
        let memory = (covered | attachment_accesses_of(&need.consumer)) & dependency.makes_visible;
        (!covered.is_empty()).then_some((SideCredit { memory, order: covered, chains: false }, covered))
    }

    /// One that stays anyway, if there is any. Or else the latest, which most other needs can share, and the narrowest
    /// of those with no pass between them.
    fn best_between(&self, entries: &OpenEntries) -> Option<EntryNumber> {
        let need = self.need;
        let numbers = entries.between(need.producer.tick + 1, need.tick - 1);
        let serves = |&number: &EntryNumber| {
            let entry = &entries[number];
            entry.queue == need.consumer.queue
                && entry.ticks[0] > need.producer.tick
                && self.source(&entry.dependency).is_some()
                && self.destination(&entry.dependency).is_some()
                && (!need.is_of_memory() || self.has_memory(entry))
        };
        let merit = |&number: &EntryNumber| {
            let OpenEntry { dependency, credit, is_frozen, transition, gap, .. } = &entries[number];
            let width = dependency.first_scope.len() + dependency.second_scope.len();
            (
                credit.is_some() || *is_frozen || transition.is_some(),
                *gap,
                Reverse((width, dependency.is_global, number)),
            )
        };
        let own = ends(entries.among(Among::Resource(need.consumer.region.resource), numbers.clone()));
        let best = own.chain(ends(entries.among(Among::Global, numbers.clone()))).filter(serves).max_by_key(merit);
        // The execution dependency of a barrier on any other resource orders the two as well, and an alias's transition may do more.
        best.or_else(|| {
            ends(numbers).filter(|_| !need.is_of_memory() || need.span.is_none()).filter(serves).max_by_key(merit)
        })
    }

    /// Whether the entry's memory dependency covers the place of the conflict.
    fn has_memory(&self, entry: &OpenEntry) -> bool {
        let (Some(region), consumer) = (entry.stated.region, self.need.consumer.region) else { return true };
        let Some(span) = &self.need.span else {
            // An image's transition covers the images that it overlaps, and what it overlaps of any buffer.
            let [own, producer] = [region, self.need.producer_actor.region].map(|it| &self.plan.resources[it.resource]);
            let overlaps = own.binding.iter().zip(&producer.binding).any(|(own, others)| own.overlaps(others));
            let covers = region.resource == consumer.resource || !producer.is_buffer();
            return entry.transition.is_some()
                && !own.is_buffer()
                && own.identity != producer.identity
                && overlaps
                && covers;
        };
        if region.resource != consumer.resource {
            return false;
        }
        let mut covers = false;
        for_each_span(&self.plan.resources[region.resource].kind, region.range, |own, _| {
            covers |= own.start <= span.start && span.end <= own.end;
        });
        covers
    }
}

/// The first few of a list, and the last few of the rest.
fn ends(mut list: impl DoubleEndedIterator<Item = EntryNumber>) -> impl Iterator<Item = EntryNumber> {
    (0..2 * SEARCH).map_while(move |taken| if taken < SEARCH { list.next() } else { list.next_back() })
}
