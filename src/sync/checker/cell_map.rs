//! The cells of one copy of a resource, by where they lie.
//!
//! A buffer that is written in a thousand parts and then read whole a thousand times would take a million visits. So
//! a read or a barrier over many cells is remembered as a [`Repeat`], and when the same comes again, only the cells
//! that have been changed since are visited.

use super::cell::Cell;
use super::clock::Sequence;
use super::history::{PastAccess, remember};
use super::spans::Stretch;
use super::stage_access::StageAccessSet;
use crate::sync::masks::Layout;
use std::collections::BTreeMap;

/// A visit to more cells than this is worth remembering. The tests' plans are small, and must meet this path too.
const WIDE: usize = if cfg!(test) { 1 } else { 32 };
/// Over this many cells, a read that is at fault is reported once, and not for each time that it is repeated.
const VERY_WIDE: usize = 256;
const MOST_REPEATS: usize = 8;
/// What each access that is copied to a new tile costs, so that the limit on steps bounds memory too.
const TILE_STEPS: usize = 32;

/// What a visit does, as far as that makes a difference to a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VisitPurpose {
    /// Anything that may change what a later read or barrier finds.
    Change,
    /// A read that is not worth remembering, or that cannot be.
    Look,
    Read {
        sequence: Sequence,
        pairs: StageAccessSet,
        layout: Layout,
        needs_contents: bool,
    },
    MakeVisible {
        sequence: Sequence,
        second_scope: StageAccessSet,
        pairs: StageAccessSet,
    },
}

/// The cells, by their starts. Together they cover every position.
#[derive(Clone, Debug)]
pub struct CellMap {
    entries: BTreeMap<u64, PlacedCell>,
    /// The least recent first.
    repeats: Vec<Repeat>,
    /// The spans that have been changed while there were repeats.
    changes: Vec<Stretch>,
    /// Counts the reads that were put off.
    version: u64,
}

#[derive(Clone, Debug)]
struct PlacedCell {
    end: u64,
    /// It has been given all the reads that were put off up to this version.
    version: u64,
    cell: Cell,
}

/// A wide visit that left nothing to do for another like it.
#[derive(Clone, Debug)]
struct Repeat {
    span: Stretch,
    purpose: VisitPurpose,
    /// How many of the changes it has seen.
    seen: usize,
    /// The latest read, with its version. A cell gets it when it is next visited.
    put_off: (u64, Vec<PastAccess>),
}

impl CellMap {
    pub fn new(cell: Cell) -> Self {
        let entries = BTreeMap::from([(0, PlacedCell { end: u64::MAX, version: 0, cell })]);
        Self { entries, repeats: Vec::new(), changes: Vec::new(), version: 0 }
    }

    /// Visits the cells of a span, and returns the cost. The visitor says whether all is well with a cell.
    /// `reads` are what a read adds to the history of each.
    pub fn visit(
        &mut self,
        span: Stretch,
        purpose: VisitPurpose,
        reads: impl FnOnce() -> Vec<PastAccess>,
        mut visitor: impl FnMut(&mut Cell, Stretch) -> bool,
    ) -> usize {
        let mut tally = Tally::default();
        let Some(place) = self.repeats.iter().position(|repeat| repeat.span == span && repeat.purpose == purpose)
        else {
            self.visit_all(span.clone(), &mut tally, &mut visitor);
            match purpose {
                VisitPurpose::Change if !self.repeats.is_empty() => self.changes.push(span),
                VisitPurpose::Change | VisitPurpose::Look => {}
                _ if tally.cells > WIDE && tally.may_repeat(purpose) => {
                    self.repeats.push(Repeat { span, purpose, seen: self.changes.len(), put_off: (0, Vec::new()) });
                }
                _ => {}
            }
            if self.repeats.len() > MOST_REPEATS || self.changes.len() > self.entries.len() + MOST_REPEATS {
                tally.cost += self.forget_repeats();
            }
            return tally.cost;
        };
        let overlap = |changed: &Stretch| changed.start.max(span.start)..changed.end.min(span.end);
        let mut changed: Vec<_> = self.changes[self.repeats[place].seen..].iter().map(overlap).collect();
        changed.sort_by_key(|changed| changed.start);
        let mut visited_to = span.start;
        for changed in changed {
            self.visit_all(changed.start.max(visited_to)..changed.end, &mut tally, &mut visitor);
            visited_to = visited_to.max(changed.end);
        }
        self.version += 1;
        let repeat = self.repeats.remove(place);
        let is_settled =
            tally.faults == 0 || (self.entries.len() > VERY_WIDE && matches!(purpose, VisitPurpose::Read { .. }));
        let seen = if is_settled { self.changes.len() } else { repeat.seen };
        self.repeats.push(Repeat { seen, put_off: (self.version, reads()), ..repeat });
        tally.cost + 1
    }

    pub fn cells(&self) -> impl Iterator<Item = (Stretch, &Cell)> {
        self.entries.iter().map(|(&start, entry)| (start..entry.end, &entry.cell))
    }

    /// Gives every cell the reads that were put off, so that the next visits are made in full. Returns the cost.
    pub fn forget_repeats(&mut self) -> usize {
        let mut tally = Tally::default();
        for span in self.repeats.iter().map(|repeat| repeat.span.clone()).collect::<Vec<_>>() {
            self.visit_all(span, &mut tally, &mut |_, _| true);
        }
        self.repeats.clear();
        self.changes.clear();
        tally.cost
    }

    /// Cuts the cells at both ends of the span, visits those between, and joins any that have become alike.
    fn visit_all(&mut self, span: Stretch, tally: &mut Tally, visitor: &mut impl FnMut(&mut Cell, Stretch) -> bool) {
        if span.is_empty() {
            return;
        }
        if self.repeats.is_empty()
            && let Some(entry) = self.entries.get_mut(&span.start).filter(|entry| entry.end == span.end)
        {
            return tally.visit(&mut entry.cell, |cell| visitor(cell, span));
        }
        let inner_ends = self.repeats.iter().flat_map(|repeat| [repeat.span.start, repeat.span.end]);
        for place in inner_ends.filter(|place| span.contains(place)).chain([span.start, span.end]) {
            let around = self.entries.range_mut(..place).next_back().map(|(_, entry)| entry);
            if let Some(entry) = around.filter(|entry| entry.end > place) {
                tally.cost += TILE_STEPS * entry.cell.tiled_size();
                let rest = entry.clone();
                entry.end = place;
                self.entries.insert(place, rest);
            }
        }
        let (mut previous, mut absorbed): (Option<&mut PlacedCell>, _) = (None, Vec::new());
        for (&start, entry) in self.entries.range_mut(span) {
            let due =
                self.repeats.iter().filter(|repeat| repeat.put_off.0 > entry.version && repeat.span.contains(&start));
            for read in due.flat_map(|repeat| &repeat.put_off.1) {
                entry.cell.histories_in(None).for_each(|history| remember(&mut history.reads, read.clone()));
            }
            entry.version = self.version;
            tally.visit(&mut entry.cell, |cell| visitor(cell, start..entry.end));
            match &mut previous {
                Some(previous) if previous.cell == entry.cell => {
                    previous.end = entry.end;
                    absorbed.push(start);
                }
                _ => previous = Some(entry),
            }
        }
        for start in absorbed {
            self.entries.remove(&start);
        }
    }
}

/// What a visit came to.
#[derive(Default)]
struct Tally {
    cells: usize,
    faults: usize,
    cost: usize,
}

impl Tally {
    fn visit(&mut self, cell: &mut Cell, visitor: impl FnOnce(&mut Cell) -> bool) {
        let size = cell.tiled_size();
        self.cells += 1;
        self.faults += usize::from(!visitor(cell));
        self.cost += cell.weight() + TILE_STEPS * cell.tiled_size().saturating_sub(size);
    }

    fn may_repeat(&self, purpose: VisitPurpose) -> bool {
        self.faults == 0 || (self.cells > VERY_WIDE && matches!(purpose, VisitPurpose::Read { .. }))
    }
}
