//! The masks that count in a barrier entry, once the API and ownership transfers have had their say.

use super::pipelines::in_legacy_terms;
use crate::sync::finding::AccessKind;
use crate::sync::masks::{Scope, Stages};
use crate::sync::plan::{Barrier, Plan, Sharing, Site};

/// A barrier entry as it takes effect.
#[derive(Clone, Copy)]
pub struct EffectiveEntry<'a> {
    pub barrier: &'a Barrier,
    /// The release, acquire or layout transition that it makes, if any.
    pub transition: Option<AccessKind>,
    pub src: Scope,
    pub dst: Scope,
}

/// The entries of one call at `site`.
pub fn of_call<'a>(plan: &Plan, site: Site, barriers: &'a [Barrier]) -> Vec<EffectiveEntry<'a>> {
    let shared = shared_stages(plan, barriers).unwrap_or_default();
    barriers.iter().map(|barrier| effective(plan, site, barrier, shared)).collect()
}

/// A subpass dependency keeps its own stage masks, whatever the API.
pub fn of_render_pass<'a>(plan: &Plan, site: Site, barrier: &'a Barrier) -> EffectiveEntry<'a> {
    effective(plan, site, barrier, Default::default())
}

/// The one source and the one destination stage mask of a Vulkan 1.0 call.
pub fn shared_stages(plan: &Plan, barriers: &[Barrier]) -> Option<[Stages; 2]> {
    let union = |[src, dst]: [Stages; 2], entry: &Barrier| [src | entry.src.stages, dst | entry.dst.stages];
    plan.legacy.then(|| barriers.iter().fold([Stages::NONE; 2], union))
}

/// The masks as the plan's API can state them.
pub fn in_plan_terms(plan: &Plan, scope: Scope) -> Scope {
    if plan.legacy { in_legacy_terms(scope) } else { scope }
}

fn effective<'a>(plan: &Plan, site: Site, barrier: &'a Barrier, shared: [Stages; 2]) -> EffectiveEntry<'a> {
    let src = in_plan_terms(plan, barrier.src | Scope::execution(shared[0]));
    let dst = in_plan_terms(plan, barrier.dst | Scope::execution(shared[1]));
    // A release ignores its destination masks and an acquire its source masks, but for maintenance8's stages.
    let far_side = |scope: Scope| match barrier.transfer.is_some_and(|transfer| transfer.use_all_stages) {
        true => Scope::execution(scope.stages),
        false => Scope::NONE,
    };
    let family = plan.queue_at(site).family;
    let exclusive = barrier.region.is_some_and(|region| plan.resources[region.resource].sharing == Sharing::Exclusive);
    let (transition, src, dst) = if exclusive && barrier.is_release_on(family) {
        (Some(AccessKind::Release), src, far_side(dst))
    } else if exclusive && barrier.is_acquire_on(family) {
        (Some(AccessKind::Acquire), far_side(src), dst)
    } else {
        (barrier.changes_layout().then_some(AccessKind::LayoutTransition), src, dst)
    };
    EffectiveEntry { barrier, transition, src, dst }
}

impl EffectiveEntry<'_> {
    pub fn is_transfer(&self) -> bool {
        matches!(self.transition, Some(AccessKind::Release | AccessKind::Acquire))
    }
}
