//! Finds the cells of a region, and those of the other resources that share its memory.

use super::cell::Cell;
use super::spans::{Span, for_each_span};
use crate::sync::masks::{Aspects, Layout};
use crate::sync::plan::{AllocationId, Plan, Range, Region, Resource, ResourceId};
use index_vec::IndexVec;
use std::collections::{BTreeMap, HashMap};

/// A frame is refused once visiting its cells has cost this much. That takes about a second.
pub const MOST_STEPS: usize = 40_000_000;

/// The cells of all resources.
#[derive(Debug, Default)]
pub struct TrackedMemory {
    resources: IndexVec<ResourceId, Resource>,
    /// Each resource's place in `spaces`.
    space_of: IndexVec<ResourceId, usize>,
    spaces: Vec<Space>,
    /// For each allocation, its images, and one of its buffers to stand for them all.
    aliases: HashMap<AllocationId, Vec<ResourceId>>,
    pub frame: u64,
    /// What this frame's visits have cost.
    pub steps: usize,
}

/// The cells of one resource, by copy. The buffers of one allocation share a space, since they see the same bytes.
#[derive(Debug)]
struct Space(Vec<Option<CellMap>>);

/// Maps where each cell starts to where it ends, and to the cell.
#[derive(Clone, Debug)]
struct CellMap(BTreeMap<u64, (u64, Cell)>);

/// Where a cell lies in the resource that is being visited.
#[derive(Clone)]
pub struct Piece {
    pub span: Span,
    pub aspect: Aspects,
}

impl TrackedMemory {
    /// Keeps the cells of the resources that the plan still has. New images start in `layout` unless they state one.
    pub fn adopt(&mut self, plan: &Plan, layout: Option<Layout>) {
        if self.resources == plan.resources {
            return;
        }
        let mut spaces: Vec<_> = self.spaces.drain(..).map(Some).collect();
        let old = std::mem::take(&mut self.resources).into_iter().zip(std::mem::take(&mut self.space_of));
        let old: HashMap<_, _> = old.map(|(resource, space)| (resource.identity, (resource, space))).collect();
        let mut buffer_spaces = HashMap::new();
        self.aliases.clear();
        for (id, resource) in plan.resources.iter_enumerated() {
            let allocation = resource.binding.as_ref().map(|binding| binding.allocation);
            let next = self.spaces.len();
            let shared = allocation.filter(|_| resource.is_buffer());
            let space = shared.map_or(next, |allocation| *buffer_spaces.entry(allocation).or_insert(next));
            self.space_of.push(space);
            if space != next {
                continue;
            }
            let same_shape =
                |was: &Resource| was.copies == resource.copies && was.kind.whole() == resource.kind.whole();
            let kept = old.get(&resource.identity).filter(|(was, _)| same_shape(was));
            self.spaces.push(kept.and_then(|&(_, space)| spaces[space].take()).unwrap_or_else(|| {
                let cell = Cell::new(resource.initial_layout.or(layout), resource.initial_family);
                Space(vec![Some(CellMap(BTreeMap::from([(0, (u64::MAX, cell))]))); resource.copies as usize])
            }));
            allocation.inspect(|&allocation| self.aliases.entry(allocation).or_default().push(id));
        }
        self.resources.clone_from(&plan.resources);
    }

    /// Stops following the copies that none of `regions` names in `frame`, the only one that will be judged.
    pub fn keep_only_copies_of(&mut self, regions: impl Iterator<Item = Region>, frame: u64) {
        let mut wanted = vec![0u32; self.spaces.len()];
        for region in regions {
            let copies = self.resources[region.resource].copies;
            wanted[self.space_of[region.resource]] |= 1 << copy_index(frame, region.frames_ago, copies as usize);
        }
        for (resource, &space) in self.resources.iter().zip(&self.space_of) {
            if resource.binding.is_none() && resource.initial_layout.is_none() && resource.initial_family.is_none() {
                let copies = self.spaces[space].0.iter_mut().enumerate();
                copies.filter(|(copy, _)| wanted[space] & 1 << copy == 0).for_each(|(_, cells)| *cells = None);
            }
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps > MOST_STEPS
    }

    /// Visits the cells of a region.
    pub fn visit(&mut self, region: Region, mut visitor: impl FnMut(&mut Cell, Piece)) {
        let resource = &self.resources[region.resource];
        let space = &mut self.spaces[self.space_of[region.resource]].0;
        let copy = copy_index(self.frame, region.frames_ago, space.len());
        let Some(cells) = space[copy].as_mut().filter(|_| self.steps <= MOST_STEPS) else { return };
        let base = resource.binding.as_ref().filter(|_| resource.is_buffer()).map_or(0, |binding| binding.bytes.start);
        for_each_span(&resource.kind, region.range, |span, aspect| {
            let span = base.saturating_add(span.start)..base.saturating_add(span.end);
            self.steps += cells.visit(span, |cell, span| {
                visitor(cell, Piece { span: span.start - base..span.end - base, aspect });
            });
        });
    }

    /// Visits the cells of other resources that may lie in the same memory as a region, and says which are an image's.
    pub fn visit_aliases(&mut self, region: Region, mut visitor: impl FnMut(&mut Cell, bool)) {
        let Some(shared) = self.resources[region.resource].shared_bytes(region.range) else { return };
        for place in 0..self.aliases[&shared.allocation].len() {
            let other = self.aliases[&shared.allocation][place];
            let (resource, space) = (&self.resources[other], self.space_of[other]);
            self.steps += 1;
            if space == self.space_of[region.resource] || self.is_exhausted() {
                continue;
            }
            if resource.is_buffer() {
                let space = &mut self.spaces[space].0;
                let copy = copy_index(self.frame, region.frames_ago, space.len());
                let cells = space[copy].as_mut().expect("every copy of shared memory is followed");
                self.steps += cells.visit(shared.bytes.clone(), |cell, _| visitor(cell, false));
            } else if resource.binding.as_ref().is_some_and(|binding| binding.overlaps(&shared)) {
                let range: Range = resource.kind.whole();
                self.visit(Region { resource: other, range, ..region }, |cell, _| visitor(cell, true));
            }
        }
    }
}

fn copy_index(frame: u64, frames_ago: u32, copies: usize) -> usize {
    (frame as i64 - i64::from(frames_ago)).rem_euclid(copies as i64) as usize
}

impl CellMap {
    /// Cuts the cells at both ends of the span, visits those between, and joins any that have become alike.
    /// Returns the cost.
    fn visit(&mut self, span: Span, mut visitor: impl FnMut(&mut Cell, Span)) -> usize {
        if let Some((_, cell)) = self.0.get_mut(&span.start).filter(|(end, _)| *end == span.end) {
            visitor(cell, span);
            return cell.weight();
        }
        self.cut_at(span.start);
        self.cut_at(span.end);
        let (mut cost, mut absorbed) = (0, Vec::new());
        let mut previous: Option<&mut (u64, Cell)> = None;
        for (&start, entry) in self.0.range_mut(span) {
            visitor(&mut entry.1, start..entry.0);
            cost += entry.1.weight();
            match &mut previous {
                Some((end, cell)) if *cell == entry.1 => {
                    *end = entry.0;
                    absorbed.push(start);
                }
                _ => previous = Some(entry),
            }
        }
        for start in absorbed {
            self.0.remove(&start);
        }
        cost
    }

    fn cut_at(&mut self, place: u64) {
        let around = self.0.range_mut(..place).next_back().map(|(_, entry)| entry);
        if let Some((end, cell)) = around.filter(|(end, _)| *end > place) {
            let rest = (std::mem::replace(end, place), cell.clone());
            self.0.insert(place, rest);
        }
    }
}
