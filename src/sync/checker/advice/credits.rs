//! Works out what each barrier entry is needed for.

use crate::sync::checker::clock::{Sequence, Tick};
use crate::sync::checker::entries::{self, EffectiveEntry};
use crate::sync::checker::log::{CallMade, Need};
use crate::sync::checker::operation::Actor;
use crate::sync::checker::stage_access::StageAccessSet;
use crate::sync::finding::AccessKind;
use crate::sync::masks::{Accesses, Aspects, Stages};
use crate::sync::plan::{Command, Item, Plan, QueueId, ResourceId, Site};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::ops;

/// How many entries are tried after the first access of a pair, and again before the second.
const SEARCH: usize = 32;

/// What one side of an entry is needed for.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct SideCredit {
    /// The accesses that its access scope must hold.
    pub memory: StageAccessSet,
    /// The accesses that its synchronization scope must hold.
    pub order: StageAccessSet,
    /// Its stages form a chain with another dependency, and stay as they are.
    pub chains: bool,
}

/// Each entry's source and destination. They are absent if it is needed for nothing.
pub type Credits = BTreeMap<Site, Option<[SideCredit; 2]>>;

/// Which entries between two accesses are looked at.
#[derive(Clone, Copy)]
pub enum Suspicion {
    SameResource,
    Global,
    All,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum EntryList {
    Resource(ResourceId),
    Global,
    All,
}

/// An entry, in one of the frames that were run.
struct Occurrence<'a> {
    site: Site,
    queue: QueueId,
    ticks: [Tick; 2],
    entry: EffectiveEntry<'a>,
}

/// The entries that were run, in order of time.
pub struct EntryIndex<'a> {
    occurrences: Vec<Occurrence<'a>>,
    /// Places in `occurrences`.
    lists: FxHashMap<EntryList, Vec<usize>>,
}

impl SideCredit {
    pub const CHAIN: Self = Self { memory: StageAccessSet::NONE, order: StageAccessSet::NONE, chains: true };

    pub fn of(pairs: StageAccessSet, memory: bool) -> Self {
        if memory { Self { memory: pairs, ..Self::default() } } else { Self { order: pairs, ..Self::default() } }
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            memory: self.memory | other.memory,
            order: self.order | other.order,
            chains: self.chains || other.chains,
        }
    }
}

impl<'a> EntryIndex<'a> {
    pub fn new(plan: &'a Plan, calls: &[CallMade]) -> Self {
        let mut index = Self { occurrences: Vec::new(), lists: FxHashMap::default() };
        for &CallMade { site, ticks } in calls {
            let (queue, barriers) =
                (plan.submits[site.submit].queue, plan.command_at(site).map_or(&[][..], Command::call_entries));
            for (place, entry) in entries::of_call(plan, site, barriers).into_iter().enumerate() {
                let own = entry.barrier.region.map_or(EntryList::Global, |region| EntryList::Resource(region.resource));
                for list in [own, EntryList::All] {
                    index.lists.entry(list).or_default().push(index.occurrences.len());
                }
                index.occurrences.push(Occurrence { site: site.at(Item::Barrier(place)), queue, ticks, entry });
            }
        }
        index
    }

    /// A list, and the part of it from a need's first access to its second.
    fn between(&self, list: EntryList, need: &Need) -> (&[usize], ops::Range<usize>) {
        let places = self.lists.get(&list).map_or(&[][..], Vec::as_slice);
        let before = |tick| places.partition_point(|&place| self.occurrences[place].ticks[1] < tick);
        (places, before(need.producer.tick)..before(need.tick + 1))
    }

    pub fn credits(&self, needs: &[Need]) -> Credits {
        let mut credits: Credits = self.occurrences.iter().map(|occurrence| (occurrence.site, None)).collect();
        for need in needs {
            let lists = [EntryList::Resource(need.consumer.region.resource), EntryList::Global];
            let candidates = lists.into_iter().flat_map(|list| {
                let (places, span) = self.between(list, need);
                let (early, late) = places[span.clone()].split_at(span.len().min(SEARCH));
                early.iter().chain(late.iter().rev().take(SEARCH)).map(|&place| &self.occurrences[place])
            });
            // The consumer's pairs may each be covered by another entry.
            let mut uncovered = need.pairs - need.lacking;
            for occurrence in candidates {
                if uncovered.is_empty() {
                    break;
                }
                let Some(([src, dst], covered)) = occurrence.credit(need, uncovered) else { continue };
                let so_far = credits.entry(occurrence.site).or_default().get_or_insert_default();
                *so_far = [so_far[0].join(src), so_far[1].join(dst)];
                uncovered -= covered;
            }
        }
        credits
    }

    /// The entries between the accesses of unmet needs.
    pub fn suspects(&self, unmet: &[&Need], suspicion: Suspicion) -> FxHashSet<Site> {
        let list = |need: &Need| match suspicion {
            Suspicion::SameResource => EntryList::Resource(need.consumer.region.resource),
            Suspicion::Global => EntryList::Global,
            Suspicion::All => EntryList::All,
        };
        let mut spans: Vec<_> = unmet.iter().map(|need| (list(need), self.between(list(need), need))).collect();
        spans.sort_by_key(|(_, (_, span))| span.start);
        // The spans overlap, so each list is swept only from where the last span ended.
        let (mut swept_to, mut suspects) = (FxHashMap::default(), FxHashSet::default());
        for (list, (places, span)) in spans {
            let end: &mut usize = swept_to.entry(list).or_default();
            suspects.extend((span.start.max(*end)..span.end).map(|at| self.occurrences[places[at]].site));
            *end = span.end.max(*end);
        }
        suspects
    }
}

/// Those of a pass or, for a load operation, any that the draws after it may make.
pub fn attachment_accesses_of(actor: &Actor) -> StageAccessSet {
    let accesses = match (actor.kind, actor.region.range.aspects()) {
        (AccessKind::LoadOp, Aspects::COLOR) => Accesses::COLOR_ATTACHMENT_READ | Accesses::COLOR_ATTACHMENT_WRITE,
        (AccessKind::LoadOp, _) => Accesses::DEPTH_STENCIL_ATTACHMENT_READ | Accesses::DEPTH_STENCIL_ATTACHMENT_WRITE,
        _ => return actor.pairs & StageAccessSet::attachment_accesses(),
    };
    StageAccessSet::of_accesses(accesses)
}

impl Occurrence<'_> {
    /// What the entry does by itself for `wanted` of the consumer's pairs, and for which of them.
    fn credit(&self, need: &Need, wanted: StageAccessSet) -> Option<([SideCredit; 2], StageAccessSet)> {
        let (entry, producer) = (&self.entry, need.producer);
        let is_near = producer.sequence == Sequence::Queue(self.queue) && self.ticks[0] > producer.tick;
        let first_scope = StageAccessSet::first_scope(entry.src.stages);
        let source = if need.is_of_memory() { StageAccessSet::of(entry.src) } else { first_scope };
        let covers_producer = is_near && !need.producer_actor.kind.is_transition() && source.contains(producer.pairs);
        if need.consumer.kind.is_transition() {
            let src =
                if covers_producer { SideCredit::of(producer.pairs, need.is_of_memory()) } else { SideCredit::CHAIN };
            return (self.site == need.consumer.site && self.ticks[1] == need.tick)
                .then_some(([src, SideCredit::default()], wanted));
        }
        let src = match need.producer_actor.kind.is_transition() {
            true if self.site == need.producer_actor.site && self.ticks[1] == producer.tick => SideCredit::default(),
            true if is_near && entry.src.stages != Stages::NONE => SideCredit::CHAIN,
            false if covers_producer => SideCredit::of(producer.pairs, need.is_of_memory()),
            _ => return None,
        };
        let covered = wanted
            & if need.is_of_memory() {
                StageAccessSet::of(entry.dst)
            } else {
                StageAccessSet::second_scope(entry.dst.stages)
            };
        // A pass's other accesses to an attachment follow its load operation, but naming them is not too wide.
        let also = attachment_accesses_of(&need.consumer) & StageAccessSet::of(entry.dst);
        let dst = SideCredit::of(if need.is_of_memory() { covered | also } else { covered }, need.is_of_memory());
        let has_region = entry.barrier.region.is_none_or(|region| region.range.overlaps(need.consumer.region.range));
        (has_region && self.queue == need.consumer.queue && !covered.is_empty()).then_some(([src, dst], covered))
    }
}
