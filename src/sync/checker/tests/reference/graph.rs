//! A run of a plan, spelled out: every access, and every half of every dependency, with what happens-before it.

use super::facts;
use crate::sync::finding::AccessKind;
use crate::sync::masks::{Accesses, Layout, Scope, Stages};
use crate::sync::plan::{Hazard, QueueId, Rect, Region, Site, Transfer};
use std::collections::BTreeSet;

/// Something that is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Objection {
    pub site: Site,
    pub hazard: Hazard,
    /// Tells apart the accesses that an attachment makes: their kind, and their subpass.
    pub access: Option<(AccessKind, Option<usize>)>,
    /// What discarded lost contents, or what an acquire does not follow.
    pub cause: Option<(Site, AccessKind)>,
}

/// A place in submission order. There is room between any two commands.
pub type Place = i64;

/// A synchronization scope: the operations between two places of a queue, in some stages.
#[derive(Clone, Copy)]
pub struct SynchronizationScope {
    pub queue: QueueId,
    pub between: [Place; 2],
    stages: Stages,
    /// It has the operations that have no stage, too.
    everything: bool,
}

impl SynchronizationScope {
    pub fn new(queue: QueueId, between: [Place; 2], mask: Stages, is_first: bool) -> Self {
        let (stages, everything) = facts::synchronization_scope(mask, is_first);
        // In a subpass, "ALL_COMMANDS is equivalent to ALL_GRAPHICS".
        match between[0] > Place::MIN && between[1] < Place::MAX {
            true => Self { queue, between, stages: stages & facts::FACTS.graphics, everything: false },
            false => Self { queue, between, stages, everything },
        }
    }

    pub fn has(&self, access: &MemoryAccess) -> bool {
        let has_stage = if access.stage.is_empty() { self.everything } else { self.stages.contains(access.stage) };
        self.queue == access.queue && self.between[0] < access.place && access.place < self.between[1] && has_stage
    }

    /// "An execution dependency chain exists if the intersection of the two is not an empty set."
    fn intersects(&self, other: &Self) -> bool {
        self.queue == other.queue
            && self.between[0].max(other.between[0]) < self.between[1].min(other.between[1])
            && (self.everything || other.everything || self.stages.intersects(other.stages))
    }
}

/// Either half of a dependency, or a point on the host.
#[derive(Default)]
pub struct Node {
    /// All of it happens-before this node.
    pub first_scope: Option<SynchronizationScope>,
    /// This node happens-before all of it.
    pub second_scope: Option<SynchronizationScope>,
    /// What a first half makes available, or a second half visible, in single stages and accesses.
    pub access_scope: Scope,
    /// The frame that names it, and the region that the access scope is limited to.
    pub region: Option<(u32, Region)>,
    pub has_transition: bool,
    /// A semaphore's or a fence's signal: it makes all writes available, and its wait makes them visible.
    pub is_signal: bool,
    /// The host makes its reads when it has waited for this.
    pub ends_host_reads: bool,
    /// For each earlier node, whether it happens-before this one.
    ancestors: Vec<bool>,
}

/// One stage's access of one type, a transition, or a swapchain's acquire or present.
#[derive(Clone)]
pub struct MemoryAccess {
    pub site: Site,
    pub frame: u32,
    pub kind: AccessKind,
    pub queue: QueueId,
    pub place: Place,
    pub region: Region,
    pub rect: Option<Rect>,
    /// A load or a store operation only updates the values in here, though it may write back any others.
    pub render_area: Option<Rect>,
    /// Both are empty where there is no stage.
    pub stage: Stages,
    pub access: Accesses,
    pub writes: bool,
    pub atomic: bool,
    /// Whether it must follow earlier accesses, and whether later ones must follow it.
    pub is_first: bool,
    pub is_last: bool,
    /// The layout that it expects, and the one that it leaves.
    pub layouts: [Layout; 2],
    pub transfer: Option<Transfer>,
    pub effect: Effect,
    pub keeps_the_rest: bool,
    /// Where its render pass begins, and its subpass.
    pub subpass: Option<(Place, usize)>,
    /// The nodes that a transition or a present comes after, and those that a transition or an acquire comes before.
    pub after: Vec<usize>,
    pub before: Vec<usize>,
    /// The host's latest point when its batch was submitted, and how many nodes there were when it ran.
    pub host: usize,
    pub nodes_so_far: usize,
}

/// What an access does to contents.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    None,
    Defines,
    Undefines,
    Stores,
    /// A swapchain hands the image out.
    Acquires,
}

/// All of a run, in an order in which it could happen.
#[derive(Default)]
pub struct Run {
    pub nodes: Vec<Node>,
    pub accesses: Vec<MemoryAccess>,
    pub objections: BTreeSet<Objection>,
    pub judged_from: u32,
}

impl Run {
    /// Adds a node that follows `parents`, and every second half that it forms a chain with.
    pub fn add(&mut self, mut node: Node, parents: &[usize]) -> usize {
        let chains = |earlier: &usize| {
            let scopes = self.nodes[*earlier].second_scope.zip(node.first_scope);
            scopes.is_some_and(|(second, first)| second.intersects(&first))
        };
        let mut ancestors = vec![false; self.nodes.len()];
        for parent in (0..self.nodes.len()).rev().filter(chains).chain(parents.iter().copied()) {
            if !std::mem::replace(&mut ancestors[parent], true) {
                ancestors.iter_mut().zip(&self.nodes[parent].ancestors).for_each(|(own, theirs)| *own |= theirs);
            }
        }
        node.ancestors = ancestors;
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub fn happens_before(&self, one: usize, other: usize) -> bool {
        one == other || self.nodes[other].ancestors.get(one) == Some(&true)
    }

    /// For each node, whether one of `starts` happens-before it.
    pub fn all_after(&self, starts: impl Iterator<Item = usize>) -> Vec<bool> {
        let mut reached = vec![false; self.nodes.len()];
        for start in starts {
            if !reached[start] {
                (start..self.nodes.len()).for_each(|node| reached[node] |= self.happens_before(start, node));
            }
        }
        reached
    }

    pub fn invalid(&mut self, frame: u32, site: Site) {
        if frame >= self.judged_from {
            self.objections.insert(Objection { site, hazard: Hazard::Invalid, access: None, cause: None });
        }
    }
}
