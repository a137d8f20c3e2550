//! Turns the evidence against an access into a finding, with the amendments that remove it.

mod builder;
mod races;
mod states;

use super::log::{Case, Producer};
use super::operation::Actor;
use super::spans::ranges_of;
use super::stage_access::StageAccessSet;
use crate::sync::finding::{Finding, Party, Problem};
use crate::sync::masks::Scope;
use crate::sync::plan::{Plan, QueueKind};
use builder::FixBuilder;

/// `stalled` says that the plan submits a wait ahead of its signal, so a new wait of the host could deadlock.
pub fn finding(plan: &Plan, case: &Case, at_start: bool, stalled: bool) -> Finding {
    let (consumer, first) = (&*case.consumer, &case.evidence[0]);
    let party = |actor: &Actor, pairs: StageAccessSet, frames_ago| {
        let queue = plan.queues.get(actor.queue).map_or(QueueKind::Graphics, |queue| queue.kind);
        let pairs = pairs - StageAccessSet::TOP - StageAccessSet::BOTTOM;
        let scope = if actor.pairs.is_empty() { Scope::NONE } else { (pairs & actor.pairs).masks(queue) };
        let site = (actor.plan_number == consumer.plan_number).then_some(actor.site);
        Party {
            kind: actor.kind,
            site,
            name: actor.name.clone(),
            subpass: actor.render_pass.and_then(|it| it.subpass),
            scope,
            frames_ago,
        }
    };
    let is_race = matches!(first.problem, Problem::Race { .. });
    let parts = ranges_of(&plan.resources[consumer.region.resource].kind, &first.spans);
    let mut fix = FixBuilder::new(plan, consumer, stalled);
    // What the first frames need is set up before the plan, and changing the plan would break the later ones.
    let is_fixed = !at_start
        && match case.evidence.iter().all(|it| matches!(it.problem, Problem::Race { .. })) {
            true => !case.is_cut_short && races::fix(&mut fix, case.evidence.iter()).is_some(),
            false => states::fix(&mut fix, case).is_some(),
        };
    Finding {
        site: consumer.site,
        problem: first.problem.clone(),
        region: Some(consumer.region),
        part: parts.first().copied().filter(|&part| part != consumer.region.range),
        producer: first
            .producer
            .as_ref()
            .map(|Producer { actor, pairs, frames_ago, .. }| party(actor, *pairs, *frames_ago)),
        consumer: Some(party(consumer, if is_race { first.lacking } else { consumer.pairs }, 0)),
        at_start,
        fix: if is_fixed { fix.finish() } else { Vec::new() },
    }
}
