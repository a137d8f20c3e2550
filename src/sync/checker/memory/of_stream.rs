//! The cells of a stream, whose resources come and go one at a time, and whose past must be forgotten.

use super::{Space, TrackedMemory};
use crate::sync::checker::cell::Cell;
use crate::sync::checker::cell_map::{CellMap, VisitPurpose};
use crate::sync::checker::clock::Clock;
use crate::sync::masks::Layout;
use crate::sync::plan::{Plan, Resource, ResourceId};

const EVERYTHING: std::ops::Range<u64> = 0..u64::MAX;

impl Space {
    /// A stream's resources have one copy.
    fn cells(&mut self) -> &mut CellMap {
        self.0[0].as_mut().expect("a stream follows every resource")
    }
}

impl TrackedMemory {
    /// `id` is the next, or that of a resource which has been forgotten.
    pub fn declare(&mut self, id: ResourceId, resource: &Resource) {
        let space = self.new_space(resource.initial_layout);
        if id == self.resources.next_idx() {
            self.resources.push(resource.clone());
            self.space_of.push(space);
            self.aliases.push(Vec::new());
        } else {
            (self.resources[id], self.space_of[id]) = (resource.clone(), space);
        }
        self.resources[id].binding = None;
    }

    fn new_space(&mut self, layout: Option<Layout>) -> usize {
        let mut cell = Cell::new(Some(layout.unwrap_or(Layout::UNDEFINED)), None);
        cell.is_blank = true;
        self.busy.get_or_insert_default();
        let place = self.free.pop().unwrap_or(self.spaces.len());
        self.spaces.resize_with(self.spaces.len().max(place + 1), || Space(Vec::new()));
        self.spaces[place] = Space(vec![Some(CellMap::new(cell))]);
        place
    }

    fn free_space(&mut self, place: usize) {
        self.spaces[place] = Space(Vec::new());
        self.busy.get_or_insert_default().remove(&place);
        self.free.push(place);
    }

    pub fn alias(&mut self, plan: &Plan, older: ResourceId, newer: ResourceId) {
        self.bind(plan, older, true);
        self.bind(plan, newer, false);
        if self.space_of[older] != self.space_of[newer] {
            self.aliases[older].push(newer);
            self.aliases[newer].push(older);
        }
    }

    /// A buffer moves into the space of its allocation, and takes along any past that it has.
    fn bind(&mut self, plan: &Plan, id: ResourceId, has_past: bool) {
        let Some(binding) = plan.resources[id].binding.clone().filter(|_| self.resources[id].binding.is_none()) else {
            return;
        };
        self.resources[id].binding = Some(binding.clone());
        if !self.resources[id].is_buffer() {
            return;
        }
        let (shared, users) =
            self.shared.get(&binding.allocation).copied().unwrap_or_else(|| (self.new_space(None), 0));
        self.shared.insert(binding.allocation, (shared, users + 1));
        let own = std::mem::replace(&mut self.space_of[id], shared);
        let mut past = std::mem::replace(&mut self.spaces[own], Space(Vec::new()));
        past.cells().forget_repeats();
        for (span, cell) in past.cells().cells().filter(|_| has_past) {
            let [start, end] =
                [span.start, span.end].map(|it| it.saturating_add(binding.bytes.start).min(binding.bytes.end));
            self.spaces[shared].cells().visit(start..end, VisitPurpose::Change, Vec::new, |there, _| {
                there.clone_from(cell);
                true
            });
        }
        self.free_space(own);
        self.busy.get_or_insert_default().insert(shared);
    }

    pub fn forget(&mut self, id: ResourceId) {
        for other in std::mem::take(&mut self.aliases[id]) {
            self.aliases[other].retain(|&alias| alias != id);
        }
        if let Some(binding) = self.resources[id].binding.take().filter(|_| self.resources[id].is_buffer()) {
            let (shared, users) = self.shared.remove(&binding.allocation).expect("the buffer was bound");
            if users > 1 {
                self.shared.insert(binding.allocation, (shared, users - 1));
                return;
            }
        }
        self.free_space(self.space_of[id]);
    }

    /// Whether the resource has a write that [`Self::sweep`] has not dropped.
    pub fn remembers_writes(&self, id: ResourceId) -> bool {
        let mut cells = self.spaces[self.space_of[id]].0.iter().flatten().flat_map(CellMap::cells);
        cells.any(|(_, cell)| cell.histories().any(|history| !history.writes.is_empty()))
    }

    /// Returns whether the batch met the limit on steps.
    pub fn end_batch(&mut self) -> bool {
        let is_exhausted = self.is_exhausted();
        self.steps = 0;
        is_exhausted
    }

    /// Drops the accesses that the host always knows to be over, and joins the cells that then are alike.
    pub fn sweep(&mut self, host: &Clock) {
        let spaces = &mut self.spaces;
        self.busy.get_or_insert_default().retain(|&place| {
            let (cells, mut is_busy) = (spaces[place].cells(), false);
            cells.forget_repeats();
            cells.visit(EVERYTHING, VisitPurpose::Change, Vec::new, |cell, _| {
                for history in cell.histories_in(None) {
                    history.writes.retain(|write| !write.is_over_unaided(host));
                    history.reads.retain(|read| !read.is_over_unaided(host));
                    is_busy |= history.accesses().next().is_some();
                }
                cell.join_tiles();
                true
            });
            is_busy
        });
    }
}
