//! Puts the passes in order, and groups those that need nothing between them.

use super::context::Planner;
use super::step::{Rank, ScheduledPass};
use super::subresource::{SubresourceKey, SubresourceUse, subresource_uses};
use crate::sync::masks::Scope;
use crate::sync::plan::QueueId;
use crate::sync::strategy::Schedule;
use std::collections::{BTreeMap, HashMap};

/// The passes that last used a subresource: a writer, or readers that can share it.
#[derive(Default)]
struct Users<'a> {
    latest: Option<&'a SubresourceUse>,
    /// The highest rank among them on each queue.
    current: BTreeMap<QueueId, Rank>,
    /// The same for the users before those.
    previous: BTreeMap<QueueId, Rank>,
}

pub(super) fn order_passes<'a>(planner: &Planner<'a>) -> Vec<ScheduledPass<'a>> {
    let graph = planner.graph;
    let in_turn = |(depth, index): (usize, usize)| {
        let task = &graph.tasks[index];
        ScheduledPass { task, rank: Rank { crossings: 0, depth }, uses: subresource_uses(graph, task) }
    };
    let order = graph.order.clone().unwrap_or_else(|| (0..graph.tasks.len()).collect());
    let mut passes: Vec<_> = order.into_iter().enumerate().map(in_turn).collect();
    if planner.strategy.schedule == Schedule::Overlap {
        let ranks = match graph.order {
            Some(_) => ranks_in_place(planner, &passes),
            None => ranks(planner, &passes, earliest_rank),
        };
        for (rank, pass) in ranks.into_iter().zip(&mut passes) {
            pass.rank = rank;
        }
        if graph.order.is_none() {
            passes.sort_by_key(|pass| pass.rank);
        }
        share_scopes(&mut passes);
    }
    passes
}

/// The first group that a pass can join, given the last group on each queue that it depends on.
fn earliest_rank(pass: &ScheduledPass, needed: &BTreeMap<QueueId, Rank>) -> Rank {
    let after = |(&queue, &earlier): (&QueueId, &Rank)| match queue == pass.task.queue {
        true => Rank { depth: earlier.depth + 1, ..earlier },
        false => Rank { crossings: earlier.crossings + 1, depth: 0 },
    };
    needed.iter().map(after).max().unwrap_or_default()
}

/// Keeps the order. A pass joins the group before it on its queue, unless it depends on that group or has to wait.
fn ranks_in_place(planner: &Planner, passes: &[ScheduledPass]) -> Vec<Rank> {
    let mut open: HashMap<QueueId, Rank> = HashMap::new();
    // For a queue, the last group of each queue that it is known to follow.
    let mut followed: HashMap<[QueueId; 2], Rank> = HashMap::new();
    ranks(planner, passes, |pass, needed| {
        let mut is_blocked = false;
        for (&queue, &earlier) in needed {
            let known = followed.get(&[pass.task.queue, queue]);
            if known.is_none_or(|known| *known < earlier) {
                followed.insert([pass.task.queue, queue], earlier);
                is_blocked |= queue != pass.task.queue || open[&queue] == earlier;
            }
        }
        let group = open.entry(pass.task.queue).or_default();
        group.depth += usize::from(is_blocked);
        *group
    })
}

/// Gives each pass in turn the rank that `choose` makes of the highest ranks, by queue, that the pass depends on.
fn ranks(
    planner: &Planner,
    passes: &[ScheduledPass],
    mut choose: impl FnMut(&ScheduledPass, &BTreeMap<QueueId, Rank>) -> Rank,
) -> Vec<Rank> {
    let raise = |highest: &mut BTreeMap<QueueId, Rank>, queue, rank: Rank| {
        highest.entry(queue).and_modify(|known| *known = rank.max(*known)).or_insert(rank);
    };
    let mut by_subresource: HashMap<SubresourceKey, Users> = HashMap::new();
    let mut ranks = Vec::new();
    for pass in passes {
        let mut needed = BTreeMap::new();
        for used in &pass.uses {
            let users = by_subresource.entry(used.key).or_default();
            let shares =
                |other: &SubresourceUse| used.reads_as(other) && !planner.changes_owner(used, Some(other.queue));
            if !users.latest.replace(used).is_some_and(shares) {
                users.previous = std::mem::take(&mut users.current);
            }
            users.previous.iter().for_each(|(&queue, &earlier)| raise(&mut needed, queue, earlier));
        }
        let rank = choose(pass, &needed);
        for used in &pass.uses {
            raise(&mut by_subresource.entry(used.key).or_default().current, used.queue, rank);
        }
        ranks.push(rank);
    }
    ranks
}

fn share_scopes(passes: &mut [ScheduledPass]) {
    let mut scopes: HashMap<_, Scope> = HashMap::new();
    for pass in passes.iter_mut().rev() {
        for used in &mut pass.uses {
            let shared = scopes.entry((pass.rank, used.queue, used.key)).or_default();
            *shared = *shared | used.scope;
            used.group_scope = *shared;
        }
    }
}
