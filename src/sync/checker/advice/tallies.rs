//! Sums up all the times that an entry of one call site was run, and gives the advice that holds for every one.

use super::credits::SideCredit;
use super::narrowing::least;
use super::open_entries::OpenEntry;
use crate::sync::checker::entries::{EffectiveEntry, in_plan_terms};
use crate::sync::checker::operation::Dependency;
use crate::sync::checker::pipelines::in_legacy_terms;
use crate::sync::checker::stage_access::StageAccessSet;
use crate::sync::finding::AccessKind;
use crate::sync::masks::{Accesses, Scope, Stages};
use crate::sync::plan::{Barrier, Name, Plan, QueueId, QueueKind};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// How many of an entry's resources are kept by name.
const MOST_NAMED: usize = 16;
/// A call with more entries than this gets no advice.
const MOST_COMPARED: usize = 256;

/// The tally of each entry, by its call's origin and its place in the call.
#[derive(Default)]
pub struct EntryTallies {
    tallies: BTreeMap<(u32, u32), EntryTally>,
    queues: FxHashMap<QueueId, QueueKind>,
    /// Some accesses were not judged, so nothing can be advised.
    pub is_unsound: bool,
    /// Some command has reached exposed resources unseen, so the barriers on those are taken to be meant for that.
    pub(super) has_unseen: bool,
}

/// All the times that one entry was run.
#[derive(Clone)]
struct EntryTally {
    /// The masks, or the first if they vary.
    stated: [Scope; 2],
    varies: bool,
    transition: Option<AccessKind>,
    is_legacy: bool,
    /// The least and the most capable that ran it.
    least_queue: QueueKind,
    queue: QueueKind,
    resources: Vec<(u64, Name)>,
    is_ever_global: bool,
    credit: Option<[SideCredit; 2]>,
    is_exposed: bool,
    is_frozen: bool,
    /// The times that it was run away from the stream's edges.
    count: u64,
    /// It was run between two passes, but the stream ended before the host had waited for it.
    was_unawaited: bool,
}

/// An entry that is needless, or too wide, every time that it was run.
#[derive(Clone, Debug)]
pub struct EntryAdvice {
    pub origin: u32,
    /// Its place in the call.
    pub entry: u32,
    pub count: u64,
    /// Some of those that it names. A global barrier has none.
    pub resources: Vec<Name>,
    pub stated: [Scope; 2],
    /// Absent if it is needless.
    pub narrower: Option<[Scope; 2]>,
    pub is_legacy: bool,
    /// About how much each run of it holds up in vain, in pairs of a stage and an access.
    pub waste: u32,
}

impl EntryTally {
    fn join(&mut self, other: Self) {
        let kinds =
            [self.transition, other.transition].map(|kind| kind.filter(|&it| it != AccessKind::LayoutTransition));
        self.varies |= other.varies || self.stated != other.stated || kinds[0] != kinds[1];
        self.transition = self.transition.or(other.transition);
        self.is_frozen |= other.is_frozen || self.is_legacy != other.is_legacy;
        (self.least_queue, self.queue) = (self.least_queue.min(other.least_queue), self.queue.max(other.queue));
        self.count += other.count;
        self.was_unawaited |= other.was_unawaited;
        self.is_exposed |= other.is_exposed;
        self.is_ever_global |= other.is_ever_global;
        let both = |[src, dst]: [SideCredit; 2], [more_src, more_dst]: [SideCredit; 2]| {
            [src.join(more_src), dst.join(more_dst)]
        };
        self.credit = self.credit.into_iter().chain(other.credit).reduce(both);
        for resource in other.resources {
            if self.resources.len() < MOST_NAMED && self.resources.iter().all(|known| known.0 != resource.0) {
                self.resources.push(resource);
            }
        }
    }

    /// The least that it could state. Absent if it could go.
    fn least(&self) -> Option<[Scope; 2]> {
        let [src, dst] = self.stated;
        let stays = self.credit.is_some() || self.transition.is_some();
        if self.is_frozen || self.count == 0 || (self.varies && stays) {
            return Some(self.stated);
        }
        let plan = Plan { legacy: self.is_legacy, ..Plan::default() };
        let barrier = &Barrier { src, dst, ..Barrier::default() };
        let least =
            least(&plan, self.queue, &EffectiveEntry { barrier, transition: self.transition, src, dst }, self.credit)?;
        // Drivers and layers differ on whether a fill or an update is a clear or a copy.
        let least = [(least[0], src), (least[1], dst)].map(|(least, stated)| {
            let may_widen = StageAccessSet::of_stages(stated.stages).contains(StageAccessSet::of_stages(Stages::COPY));
            Scope {
                stages: if least.stages.contains(Stages::CLEAR) && may_widen {
                    least.stages | Stages::COPY
                } else {
                    least.stages
                },
                ..least
            }
        });
        let [for_src, for_dst] = self.credit.unwrap_or_default();
        let serves = Dependency::new(in_plan_terms(&plan, least[0]), in_plan_terms(&plan, least[1]), true).includes(
            &Dependency {
                first_scope: for_src.order,
                makes_available: for_src.memory,
                second_scope: for_dst.order,
                makes_visible: for_dst.memory,
                is_global: true,
            },
        );
        let named = StageAccessSet::of_stages((least[0].stages | least[1].stages) & !Stages::ALL_COMMANDS);
        let is_valid = self.least_queue == self.queue || StageAccessSet::on(self.least_queue).contains(named);
        Some(if serves && is_valid { least } else { self.stated })
    }

    fn may_be_taken_for(&self, other: &Self) -> bool {
        let is_full = |tally: &Self| tally.resources.len() == MOST_NAMED;
        let shares = self.resources.iter().any(|own| other.resources.iter().any(|others| own.1 == others.1));
        let are_global = (self.is_ever_global, other.is_ever_global) == (true, true);
        (shares || is_full(self) || is_full(other) || are_global)
            && (self.varies || other.varies || self.stated == other.stated)
    }

    /// What `least` saves. Stages that Vulkan 1.0 does not tell apart are not worth a word, nor accesses short of all
    /// memory.
    fn waste(&self, least: Option<[Scope; 2]>) -> u32 {
        let width = |masks: [Scope; 2]| {
            let [src, dst] = masks.map(in_legacy_terms);
            let scopes = [StageAccessSet::first_scope(src.stages), StageAccessSet::second_scope(dst.stages)];
            let any = Accesses::MEMORY_READ | Accesses::MEMORY_WRITE;
            let catch_alls =
                u32::from(dst.accesses.intersects(any)) + u32::from(src.accesses.contains(Accesses::MEMORY_WRITE));
            scopes.iter().map(|&scope| (scope & StageAccessSet::on(self.queue)).len()).sum::<u32>() + catch_alls
        };
        width(self.stated).saturating_sub(least.map_or(0, width))
    }
}

impl EntryTallies {
    pub(super) fn note_queue(&mut self, queue: QueueId, kind: QueueKind) {
        self.queues.insert(queue, kind);
    }

    /// An entry that is not `is_awaited` may still be needed, so it is no reason to give advice.
    pub(super) fn add(&mut self, entry: OpenEntry, is_awaited: bool) {
        // Work that the stream does not have may come before its first pass.
        let counts = entry.counts && entry.gap > 0;
        let tally = EntryTally {
            stated: [entry.stated.src, entry.stated.dst],
            varies: false,
            transition: entry.transition,
            is_legacy: entry.is_legacy,
            least_queue: self.queues[&entry.queue],
            queue: self.queues[&entry.queue],
            is_ever_global: entry.resource.is_none(),
            resources: entry.resource.into_iter().collect(),
            credit: entry.credit,
            is_exposed: entry.is_exposed,
            is_frozen: entry.is_frozen || entry.stated.transfer.is_some() && entry.transition.is_none(),
            count: u64::from(counts && is_awaited),
            was_unawaited: counts && !is_awaited,
        };
        self.insert(entry.source, tally);
    }

    fn insert(&mut self, source: (u32, u32), tally: EntryTally) {
        match self.tallies.get_mut(&source) {
            Some(known) => known.join(tally),
            None => drop(self.tallies.insert(source, tally)),
        }
    }

    pub(super) fn silence(&mut self, identity: u64) {
        for tally in self.tallies.values_mut() {
            tally.is_frozen |= tally.resources.iter().any(|resource| resource.0 == identity);
        }
    }

    /// Adds another stream's. `origin` gives those that are one place in the source one number.
    pub fn absorb(&mut self, other: Self, mut origin: impl FnMut(u32) -> u32) {
        for ((old, place), tally) in other.tallies {
            let is_frozen = tally.is_frozen || other.is_unsound || (tally.is_exposed && other.has_unseen);
            self.insert((origin(old), place), EntryTally { is_frozen, ..tally });
        }
    }

    /// How many entries seem to do more than is needed, but are frozen or were never awaited. Those that name the host do not count.
    pub fn withheld(&self) -> usize {
        let is_withheld = |tally: &&EntryTally| {
            let least = || EntryTally { is_frozen: false, count: 1, ..(*tally).clone() }.least();
            let gets_none = if tally.count > 0 { tally.is_frozen } else { tally.was_unawaited };
            gets_none && least().is_none_or(|least| tally.waste(Some(least)) > 0)
        };
        self.tallies.values().filter(is_withheld).count()
    }

    /// Any of it can be taken, singly or together, but that a Vulkan 1.0 call has one pair of stage masks.
    pub fn advice(&self) -> Vec<EntryAdvice> {
        let all: Vec<_> = self.tallies.iter().map(|(&source, tally)| (source, tally, tally.least())).collect();
        let mut advice = Vec::new();
        for call in all.chunk_by(|one, other| one.0.0 == other.0.0) {
            let union =
                |side: usize| call.iter().filter_map(|it| it.2).fold(Stages::NONE, |all, it| all | it[side].stages);
            let shared = [union(0), union(1)];
            for &((origin, entry), tally, least) in call {
                let with_shared = |least: [Scope; 2]| [0, 1].map(|side| Scope { stages: shared[side], ..least[side] });
                let narrower = if tally.is_legacy { least.map(with_shared) } else { least };
                let (waste, &EntryTally { count, stated, is_legacy, .. }) = (tally.waste(narrower), tally);
                // The user finds an entry by its resource and its masks, and one call may list those in any order.
                let is_mistakable = call.len() > MOST_COMPARED
                    || call.iter().any(|other| other.2 != least && tally.may_be_taken_for(other.1));
                let stages_vary = is_legacy && call.iter().any(|other| other.1.varies);
                if !is_mistakable && (least.is_none() || (least != Some(stated) && waste > 0 && !stages_vary)) {
                    let resources = tally.resources.iter().map(|resource| resource.1.clone()).collect();
                    advice.push(EntryAdvice { origin, entry, count, resources, stated, narrower, is_legacy, waste });
                }
            }
        }
        advice
    }
}
