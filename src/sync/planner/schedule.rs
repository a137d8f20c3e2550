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
    let as_declared = |(depth, task)| ScheduledPass {
        task,
        rank: Rank { crossings: 0, depth },
        uses: subresource_uses(planner.graph, task),
    };
    let mut passes: Vec<_> = planner.graph.tasks.iter().enumerate().map(as_declared).collect();
    if planner.strategy.schedule == Schedule::Overlap {
        for (rank, pass) in earliest_ranks(planner, &passes).into_iter().zip(&mut passes) {
            pass.rank = rank;
        }
        passes.sort_by_key(|pass| pass.rank);
        share_scopes(&mut passes);
    }
    passes
}

fn earliest_ranks(planner: &Planner, passes: &[ScheduledPass]) -> Vec<Rank> {
    let mut by_subresource: HashMap<SubresourceKey, Users> = HashMap::new();
    let mut ranks = Vec::new();
    for pass in passes {
        let mut rank = Rank::default();
        for used in &pass.uses {
            let users = by_subresource.entry(used.key).or_default();
            let shares = |other: &SubresourceUse| {
                !used.writes
                    && !other.writes
                    && used.layout == other.layout
                    && !planner.changes_owner(used, Some(other.queue))
            };
            if !users.latest.replace(used).is_some_and(shares) {
                users.previous = std::mem::take(&mut users.current);
            }
            for (&queue, &earlier) in &users.previous {
                rank = rank.max(match queue == used.queue {
                    true => Rank { depth: earlier.depth + 1, ..earlier },
                    false => Rank { crossings: earlier.crossings + 1, depth: 0 },
                });
            }
        }
        for used in &pass.uses {
            let latest = by_subresource.entry(used.key).or_default().current.entry(used.queue).or_default();
            *latest = rank.max(*latest);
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
