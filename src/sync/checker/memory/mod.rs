//! Finds the cells of a region, and those of the other resources that share its memory.

mod of_stream;

use super::cell::{Cell, Owner};
use super::cell_map::{CellMap, VisitPurpose};
use super::history::PastAccess;
use super::spans::{Stretch, for_each_span};
use crate::sync::masks::{Aspects, Layout};
use crate::sync::plan::{AllocationId, Plan, Range, Region, Resource, ResourceId};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use rustc_hash::FxHashSet;

/// A frame is refused once visiting its cells has cost this much. That takes a second or two.
/// The tests are not optimized, and meet the limit sooner.
pub const MOST_STEPS: usize = if cfg!(test) { 1_000_000 } else { 64_000_000 };

/// Finding an alias's cells takes about as long as visiting this many.
const ALIAS_STEPS: usize = 16;

/// The cells of all resources.
#[derive(Debug, Default)]
pub struct TrackedMemory {
    resources: IndexVec<ResourceId, Resource>,
    /// Each resource's place in `spaces`.
    space_of: IndexVec<ResourceId, usize>,
    spaces: Vec<Space>,
    /// For each resource, those whose memory overlaps its own, unless both are buffers.
    aliases: IndexVec<ResourceId, Vec<ResourceId>>,
    /// The plan repeats, and its start is not known. See [`Self::settle_on`].
    has_no_start: bool,
    pub frame: u64,
    /// What this frame's visits have cost.
    steps: usize,
    /// In a stream, the spaces that may remember accesses.
    busy: Option<FxHashSet<usize>>,
    /// In a stream, the spaces that no resource has, and those of the allocations whose buffers overlap.
    free: Vec<usize>,
    shared: FxHashMap<AllocationId, (usize, u32)>,
}

/// The cells of one resource, for each copy that is followed. The buffers of one allocation share a space, since they
/// see the same bytes.
#[derive(Debug)]
struct Space(Vec<Option<CellMap>>);

/// Where a cell lies in the resource that is being visited.
#[derive(Clone)]
pub struct Piece {
    pub span: Stretch,
    pub aspect: Aspects,
}

/// Another resource in the memory of a region.
#[derive(Clone, Copy)]
pub struct Alias {
    pub is_image: bool,
    /// The region has all the memory that the two resources share.
    pub is_covered: bool,
}

impl TrackedMemory {
    /// Keeps the cells of the resources that the plan still has. New images start in `layout` unless they state one.
    pub fn adopt(&mut self, plan: &Plan, layout: Option<Layout>) {
        if self.resources == plan.resources {
            return;
        }
        let mut spaces: Vec<_> = self.spaces.drain(..).map(Some).collect();
        let old = std::mem::take(&mut self.resources).into_iter().zip(std::mem::take(&mut self.space_of));
        let old: FxHashMap<_, _> = old.map(|(resource, space)| (resource.identity, (resource, space))).collect();
        let mut buffer_spaces = FxHashMap::default();
        for resource in &plan.resources {
            let next = self.spaces.len();
            let shared = resource.binding.as_ref().filter(|_| resource.is_buffer());
            let space = shared.map_or(next, |binding| *buffer_spaces.entry(binding.allocation).or_insert(next));
            self.space_of.push(space);
            if space != next {
                continue;
            }
            let same_shape =
                |was: &Resource| was.copies == resource.copies && was.kind.whole() == resource.kind.whole();
            let kept = old.get(&resource.identity).filter(|(was, _)| same_shape(was));
            self.spaces.push(kept.and_then(|&(_, space)| spaces[space].take()).unwrap_or_else(|| {
                let cell =
                    Cell::new(resource.initial_layout.or(layout), resource.initial_family.filter(|_| shared.is_none()));
                Space(vec![Some(CellMap::new(cell)); resource.copies as usize])
            }));
        }
        self.resources.clone_from(&plan.resources);
        self.find_aliases();
        self.give_shared_buffers_their_owners();
    }

    /// Each has only its own bytes of the space.
    fn give_shared_buffers_their_owners(&mut self) {
        for (resource, &space) in self.resources.iter().zip(&self.space_of).filter(|(it, _)| it.is_buffer()) {
            let Some((binding, family)) = resource.binding.as_ref().zip(resource.initial_family) else { continue };
            for cells in self.spaces[space].0.iter_mut().flatten().take_while(|_| self.frame == 0) {
                self.steps += cells.visit(binding.bytes.clone(), VisitPurpose::Change, Vec::new, |cell, _| {
                    cell.owner = Owner::Family(family);
                    true
                });
            }
            if self.is_exhausted() {
                return;
            }
        }
    }

    /// Sweeps each allocation from its start, so that only resources which overlap are compared.
    fn find_aliases(&mut self) {
        self.aliases = self.resources.iter().map(|_| Vec::new()).collect();
        let bound =
            self.resources.iter_enumerated().filter_map(|(id, resource)| Some((resource.binding.as_ref()?, id)));
        let mut bound: Vec<_> = bound.collect();
        bound.sort_by_key(|(binding, _)| (binding.allocation, binding.bytes.start));
        for (place, &(binding, id)) in bound.iter().enumerate() {
            for &(_, other) in bound[place + 1..].iter().take_while(|(later, _)| later.overlaps(binding)) {
                self.steps += 4;
                if self.is_exhausted() {
                    return;
                }
                if self.space_of[id] != self.space_of[other] {
                    self.aliases[id].push(other);
                    self.aliases[other].push(id);
                }
            }
        }
    }

    /// Prepares to judge only `frame`, of a plan that repeats.
    ///
    /// The copies that none of `regions` names in that frame are not followed. And each copy's life begins in the frame
    /// that calls it its own, so that all go through the same states, and what holds for one holds for every other.
    pub fn settle_on(&mut self, regions: impl Iterator<Item = Region>, frame: u64) {
        self.has_no_start = true;
        let mut wanted = vec![0u32; self.spaces.len()];
        for region in regions {
            let copies = self.resources[region.resource].copies;
            wanted[self.space_of[region.resource]] |= 1 << copy_index(frame, region.frames_ago, copies as usize);
        }
        for (resource, &space) in self.resources.iter().zip(&self.space_of) {
            if resource.binding.is_none() && !has_start(resource) {
                let copies = self.spaces[space].0.iter_mut().enumerate();
                copies.filter(|(copy, _)| wanted[space] & 1 << copy == 0).for_each(|(_, cells)| *cells = None);
            }
        }
    }

    /// Counts other work that can outgrow the plan against the same limit.
    pub fn charge(&mut self, steps: usize) {
        self.steps += steps;
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps > MOST_STEPS
    }

    /// Returns what the frame has cost. What it left out as repeated, the next must visit again.
    pub fn end_frame(&mut self) -> usize {
        for cells in self.spaces.iter_mut().flat_map(|space| space.0.iter_mut().flatten()) {
            cells.forget_repeats();
        }
        self.frame += 1;
        std::mem::take(&mut self.steps)
    }

    fn is_before_its_life(&self, region: Region) -> bool {
        let resource = &self.resources[region.resource];
        self.has_no_start && self.frame < u64::from(region.frames_ago % resource.copies) && !has_start(resource)
    }

    /// Visits the cells of a region, to change them.
    pub fn change(&mut self, region: Region, mut visitor: impl FnMut(&mut Cell, Piece)) {
        self.visit(region, VisitPurpose::Change, Vec::new, |cell, piece| {
            visitor(cell, piece);
            true
        });
    }

    /// Visits the cells of a region, as [`CellMap::visit`] does.
    pub fn visit(
        &mut self,
        region: Region,
        purpose: VisitPurpose,
        reads: impl Fn() -> Vec<PastAccess>,
        mut visitor: impl FnMut(&mut Cell, Piece) -> bool,
    ) {
        if self.is_before_its_life(region) || self.is_exhausted() {
            return;
        }
        let resource = &self.resources[region.resource];
        if let Some(busy) = &mut self.busy {
            busy.insert(self.space_of[region.resource]);
        }
        let space = &mut self.spaces[self.space_of[region.resource]].0;
        let copy = copy_index(self.frame, region.frames_ago, space.len());
        let Some(cells) = &mut space[copy] else { return };
        let base = resource.binding.as_ref().filter(|_| resource.is_buffer()).map_or(0, |binding| binding.bytes.start);
        // Buffers in one space may differ in their sharing, so a read of one says nothing of another.
        let purpose = if resource.binding.is_some() && matches!(purpose, VisitPurpose::Read { .. }) {
            VisitPurpose::Look
        } else {
            purpose
        };
        for_each_span(&resource.kind, region.range, |span, aspect| {
            let span = base.saturating_add(span.start)..base.saturating_add(span.end);
            let visitor = |cell: &mut Cell, span: Stretch| {
                visitor(cell, Piece { span: span.start - base..span.end - base, aspect })
            };
            self.steps += cells.visit(span, purpose, &reads, visitor);
        });
    }

    /// Visits the cells of other resources that may lie in the same memory as a region.
    pub fn change_aliases(&mut self, region: Region, mut visitor: impl FnMut(&mut Cell, Alias)) {
        let Some(shared) = self.resources[region.resource].shared_bytes(region.range) else { return };
        let bound = self.resources[region.resource].binding.as_ref().map_or(0..0, |binding| binding.bytes.clone());
        for place in 0..self.aliases[region.resource].len() {
            let other = self.aliases[region.resource][place];
            let resource = &self.resources[other];
            self.steps += ALIAS_STEPS;
            if self.is_exhausted() {
                return;
            }
            let Some(own) = resource.binding.as_ref().filter(|binding| binding.overlaps(&shared)) else { continue };
            let (start, end) = (own.bytes.start.max(shared.bytes.start), own.bytes.end.min(shared.bytes.end));
            let is_image = !resource.is_buffer();
            let is_covered = start <= own.bytes.start.max(bound.start) && end >= own.bytes.end.min(bound.end);
            let range = if is_image {
                resource.kind.whole()
            } else {
                Range::Bytes { offset: start - own.bytes.start, size: end - start }
            };
            self.change(Region { resource: other, range, ..region }, |cell, _| {
                visitor(cell, Alias { is_image, is_covered })
            });
        }
    }
}

/// Whether the plan says what state the resource is in before the first frame.
pub fn has_start(resource: &Resource) -> bool {
    resource.initial_layout.is_some() || resource.initial_family.is_some()
}

fn copy_index(frame: u64, frames_ago: u32, copies: usize) -> usize {
    (frame as i64 - i64::from(frames_ago)).rem_euclid(copies as i64) as usize
}
