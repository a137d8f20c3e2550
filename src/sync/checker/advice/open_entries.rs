//! The barrier entries of a stream that later accesses may still turn out to need.

use super::credits::SideCredit;
use crate::sync::checker::clock::Tick;
use crate::sync::checker::operation::Dependency;
use crate::sync::checker::stage_access::StageAccessSet;
use crate::sync::finding::AccessKind;
use crate::sync::plan::{Barrier, Name, QueueId, ResourceId};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::ops;

/// Counts the entries of a stream.
pub type EntryNumber = u64;

/// One entry, as it was run once.
pub struct OpenEntry {
    /// Its call's origin, and its place in the call.
    pub source: (u32, u32),
    pub is_legacy: bool,
    pub queue: QueueId,
    pub ticks: [Tick; 2],
    pub stated: Barrier,
    pub transition: Option<AccessKind>,
    pub dependency: Dependency,
    /// Its resource's identity and name.
    pub resource: Option<(u64, Name)>,
    pub is_exposed: bool,
    /// How many passes came before it.
    pub gap: u64,
    pub counts: bool,
    pub credit: Option<[SideCredit; 2]>,
    /// It stays as it is.
    pub is_frozen: bool,
    pub freezes: FrozenEnds,
    /// What its queue had written before it, and the host has not waited for.
    pub after_writes: StageAccessSet,
    /// The pairs for which the chains that lead through it have been kept, and back to which entry.
    pub kept_chains: (StageAccessSet, EntryNumber),
}

/// Where the entries that are frozen, from some entry on, end.
#[derive(Clone, Copy, Default)]
pub struct FrozenEnds {
    all: EntryNumber,
    global: EntryNumber,
}

/// Which entries are looked at.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Among {
    Resource(ResourceId),
    Global,
}

/// The open entries, oldest first.
#[derive(Default)]
pub struct OpenEntries {
    entries: VecDeque<OpenEntry>,
    first: EntryNumber,
    lists: FxHashMap<Among, VecDeque<EntryNumber>>,
    /// The furthest that the entries which have been closed freeze.
    frozen: FrozenEnds,
}

impl OpenEntry {
    fn among(&self) -> Among {
        self.stated.region.map_or(Among::Global, |region| Among::Resource(region.resource))
    }

    pub fn add_credit(&mut self, [src, dst]: [SideCredit; 2]) {
        let [known_src, known_dst] = self.credit.unwrap_or_default();
        self.credit = Some([known_src.join(src), known_dst.join(dst)]);
    }
}

impl OpenEntries {
    pub fn numbers(&self) -> ops::Range<EntryNumber> {
        self.first..self.first + self.entries.len() as u64
    }

    pub fn push(&mut self, entry: OpenEntry) {
        let number = self.numbers().end;
        self.lists.entry(entry.among()).or_default().push_back(number);
        self.entries.push_back(entry);
    }

    pub fn oldest(&self) -> Option<&OpenEntry> {
        self.entries.front()
    }

    pub fn close_oldest(&mut self) -> Option<OpenEntry> {
        let mut entry = self.entries.pop_front()?;
        let (all, global) = (self.frozen.all.max(entry.freezes.all), self.frozen.global.max(entry.freezes.global));
        self.frozen = FrozenEnds { all, global };
        entry.is_frozen |= self.first < all || (self.first < global && entry.among() == Among::Global);
        self.lists.get_mut(&entry.among()).and_then(VecDeque::pop_front);
        self.first += 1;
        Some(entry)
    }

    /// Those whose second scopes begin from `first` to `last`.
    pub fn between(&self, first: Tick, last: Tick) -> ops::Range<EntryNumber> {
        let before = |tick| self.first + self.entries.partition_point(|entry| entry.ticks[1] < tick) as u64;
        before(first)..before(last + 1)
    }

    pub fn among(
        &self,
        among: Among,
        numbers: ops::Range<EntryNumber>,
    ) -> impl DoubleEndedIterator<Item = EntryNumber> {
        self.lists.get(&among).into_iter().flat_map(move |list| {
            let [start, end] = [numbers.start, numbers.end].map(|bound| list.partition_point(|&it| it < bound));
            list.range(start..end.max(start)).copied()
        })
    }

    /// Keeps the stages of those of the entries that may be links of a chain which holds up `pairs`.
    pub fn keep_chains_to(&mut self, numbers: ops::Range<EntryNumber>, mut pairs: StageAccessSet) {
        let start = numbers.start.max(self.first);
        for number in (start..numbers.end).rev() {
            let entry = &mut self[number];
            let (kept, kept_from) = entry.kept_chains;
            if kept.contains(pairs) && kept_from <= start {
                return;
            }
            entry.kept_chains = (if kept_from == start { kept | pairs } else { pairs }, start);
            if entry.dependency.second_scope.meets(pairs) {
                entry.add_credit([SideCredit::CHAIN; 2]);
                pairs |= entry.dependency.first_scope;
            }
        }
    }

    /// Takes constant time: the range is noted on its first entry.
    pub fn freeze(&mut self, numbers: ops::Range<EntryNumber>, only_global: bool) {
        let start = numbers.start.max(self.first);
        if start < numbers.end {
            let FrozenEnds { all, global } = &mut self[start].freezes;
            let end = if only_global { global } else { all };
            *end = numbers.end.max(*end);
        }
    }
}

impl ops::Index<EntryNumber> for OpenEntries {
    type Output = OpenEntry;

    fn index(&self, number: EntryNumber) -> &OpenEntry {
        &self.entries[(number - self.first) as usize]
    }
}

impl ops::IndexMut<EntryNumber> for OpenEntries {
    fn index_mut(&mut self, number: EntryNumber) -> &mut OpenEntry {
        &mut self.entries[(number - self.first) as usize]
    }
}
