//! The masks that count in a barrier call, once the API and ownership transfers have had their say.

use crate::sync::legacy;
use crate::sync::masks::{Scope, Stages};
use crate::sync::plan::{Barrier, Plan, Sharing, Transfer};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Plain,
    Release(Transfer),
    Acquire(Transfer),
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub barrier: &'a Barrier,
    pub role: Role,
    pub src: Scope,
    pub dst: Scope,
}

/// The entries of one call.
pub fn entries<'a>(plan: &Plan, queue: usize, barriers: &'a [Barrier]) -> Vec<Entry<'a>> {
    let shared = shared_stages(plan, barriers);
    barriers.iter().map(|barrier| entry(plan, queue, barrier, shared)).collect()
}

/// Subpass dependencies keep their own stage masks, whatever the API.
pub fn subpass_entries<'a>(plan: &Plan, queue: usize, barriers: &'a [Barrier]) -> Vec<Entry<'a>> {
    barriers.iter().map(|barrier| entry(plan, queue, barrier, None)).collect()
}

/// The one pair of stage masks of a legacy call.
pub fn shared_stages(plan: &Plan, barriers: &[Barrier]) -> Option<(Stages, Stages)> {
    plan.legacy.then(|| legacy::call_stages(barriers))
}

fn entry<'a>(plan: &Plan, queue: usize, barrier: &'a Barrier, shared: Option<(Stages, Stages)>) -> Entry<'a> {
    let widen = |scope: Scope, shared: Option<Stages>| match plan.legacy {
        true => scope | legacy::scope(scope | Scope::execution(shared.unwrap_or_default())),
        false => scope,
    };
    let (src, dst) = (widen(barrier.src, shared.map(|pair| pair.0)), widen(barrier.dst, shared.map(|pair| pair.1)));
    let far_side = |transfer: Transfer, scope: Scope| match transfer.use_all_stages {
        true => Scope::execution(scope.stages),
        false => Scope::NONE,
    };
    let family = plan.queues[queue].family;
    let exclusive = barrier.region.is_some_and(|region| plan.resources[region.resource].sharing == Sharing::Exclusive);
    let (role, src, dst) = match barrier.transfer.filter(|_| exclusive) {
        Some(transfer) if transfer.src_family == family => (Role::Release(transfer), src, far_side(transfer, dst)),
        Some(transfer) if transfer.dst_family == family => (Role::Acquire(transfer), far_side(transfer, src), dst),
        _ => (Role::Plain, src, dst),
    };
    Entry { barrier, role, src, dst }
}
