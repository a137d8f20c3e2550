//! Puts the passes in order, and groups those that need nothing between them.

use super::Planner;
use crate::sync::masks::{Layout, Scope};
use crate::sync::plan::{Name, QueueId, Range, Region, ResourceId};
use crate::sync::strategy::Schedule;
use std::collections::{BTreeMap, HashMap};

/// A cell of the ledger, as this frame sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct CellKey {
    pub resource: ResourceId,
    pub copy: usize,
    pub index: usize,
}

/// All that one pass does to one cell.
#[derive(Clone, Debug)]
pub(super) struct Touch {
    pub key: CellKey,
    pub region: Region,
    pub pass: Name,
    pub queue: QueueId,
    pub scope: Scope,
    /// With the scopes of the group's other readers, so that one barrier serves them all.
    pub group_scope: Scope,
    pub layout: Layout,
    pub needs_contents: bool,
    pub writes: bool,
    pub attachment: bool,
}

/// Passes with equal ranks are independent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Rank {
    /// How often the work before it crosses queues. This comes first, so that a queue does all it can before it waits.
    crossings: usize,
    depth: usize,
}

pub(super) struct Slot {
    pub task: usize,
    pub rank: Rank,
    pub touches: Vec<Touch>,
}

pub(super) struct Timetable {
    pub slots: Vec<Slot>,
}

/// The passes that last used a cell: a writer, or readers that can share it.
#[derive(Default)]
struct Users<'a> {
    latest: Option<&'a Touch>,
    current: BTreeMap<QueueId, Rank>,
    previous: BTreeMap<QueueId, Rank>,
}

impl Timetable {
    pub fn new(planner: &Planner) -> Self {
        let slot = |task| Slot { task, rank: Rank { crossings: 0, depth: task }, touches: touches(planner, task) };
        let mut slots: Vec<_> = (0..planner.graph.tasks.len()).map(slot).collect();
        if planner.strategy.schedule == Schedule::Overlap {
            for (rank, slot) in earliest_ranks(planner, &slots).into_iter().zip(&mut slots) {
                slot.rank = rank;
            }
            slots.sort_by_key(|slot| slot.rank);
            share_scopes(&mut slots);
        }
        Self { slots }
    }
}

fn touches(planner: &Planner, task: usize) -> Vec<Touch> {
    let task = &planner.graph.tasks[task];
    let mut touches = BTreeMap::new();
    for &(region, usage) in &task.uses {
        let tracked = &planner.graph.resources[region.resource];
        let copy = region.frames_ago % tracked.resource.copies;
        for (index, range) in tracked.cells(region.range) {
            let key = CellKey { resource: region.resource, copy: copy as usize, index };
            let touch = touches.entry(key).or_insert_with(|| Touch {
                key,
                region: Region { resource: region.resource, frames_ago: copy, range },
                pass: task.name.clone(),
                queue: task.queue,
                scope: Scope::NONE,
                group_scope: Scope::NONE,
                layout: if matches!(range, Range::Bytes { .. }) { Layout::UNDEFINED } else { usage.layout() },
                needs_contents: false,
                writes: false,
                attachment: usage.load().is_some(),
            });
            touch.scope = touch.scope | usage.scope();
            touch.group_scope = touch.scope;
            touch.needs_contents |= usage.needs_contents();
            touch.writes |= usage.writes();
        }
    }
    touches.into_values().collect()
}

fn earliest_ranks(planner: &Planner, slots: &[Slot]) -> Vec<Rank> {
    let mut cells: HashMap<CellKey, Users> = HashMap::new();
    let mut ranks = Vec::new();
    for slot in slots {
        let mut rank = Rank::default();
        for touch in &slot.touches {
            let users = cells.entry(touch.key).or_default();
            let shares = |other: &Touch| {
                !touch.writes
                    && !other.writes
                    && touch.layout == other.layout
                    && !planner.changes_owner(touch, Some(other.queue))
            };
            if !users.latest.replace(touch).is_some_and(shares) {
                users.previous = std::mem::take(&mut users.current);
            }
            for (&queue, &earlier) in &users.previous {
                rank = rank.max(match queue == touch.queue {
                    true => Rank { depth: earlier.depth + 1, ..earlier },
                    false => Rank { crossings: earlier.crossings + 1, depth: 0 },
                });
            }
        }
        for touch in &slot.touches {
            let latest = cells.entry(touch.key).or_default().current.entry(touch.queue).or_default();
            *latest = rank.max(*latest);
        }
        ranks.push(rank);
    }
    ranks
}

fn share_scopes(slots: &mut [Slot]) {
    let mut scopes: HashMap<_, Scope> = HashMap::new();
    for slot in slots.iter_mut().rev() {
        for touch in &mut slot.touches {
            let shared = scopes.entry((slot.rank, touch.queue, touch.key)).or_default();
            *shared = *shared | touch.scope;
            touch.group_scope = *shared;
        }
    }
}
