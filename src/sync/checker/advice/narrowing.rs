//! Works out the least that each entry could state, given what it is needed for.

use super::credits::{Credits, SideCredit};
use crate::sync::amendment::Amendment;
use crate::sync::checker::entries::{self, EffectiveEntry, in_plan_terms};
use crate::sync::checker::operation::Dependency;
use crate::sync::checker::pipelines::{access_bits, stage_bits};
use crate::sync::checker::stage_access::StageAccessSet;
use crate::sync::finding::{AccessKind, Advice};
use crate::sync::masks::{DEPTH_TESTS, Scope, Stages};
use crate::sync::plan::{Barrier, Command, EventId, Item, Plan, QueueKind, Site};
use rustc_hash::FxHashMap;

/// The advice that the credits suggest. It has not been tried yet.
pub fn propose(plan: &Plan, credits: &Credits) -> Vec<Advice> {
    let mut halves: FxHashMap<EventId, Vec<Site>> = FxHashMap::default();
    for (site, command) in plan.sited_commands().filter(|(_, command)| !matches!(command, Command::ResetEvent { .. })) {
        command.event().inspect(|&event| halves.entry(event).or_default().push(site));
    }
    let mut advice = Vec::new();
    for call in credits.keys().filter(|site| site.item == Some(Item::Barrier(0))).map(|site| site.holder()) {
        let command = plan.command_at(call).expect("the site is a call's");
        let sites = command.event().map_or(&[call][..], |event| &halves[&event]).to_vec();
        // An event that is used again, or that the host sets, is left alone.
        let is_plain = command.event().is_none()
            || matches!(sites[..], [set, _] if matches!(plan.command_at(set), Some(Command::SetEvent { .. })));
        let entries = entries::of_call(plan, call, command.call_entries());
        if !is_plain || entries.iter().any(|entry| borrows_stages(plan, entry)) {
            continue;
        }
        let least: Vec<_> = (entries.iter().enumerate())
            .map(|(place, entry)| least(plan, plan.queue_at(call).kind, entry, credits[&call.at(Item::Barrier(place))]))
            .collect();
        for (place, (entry, narrower)) in entries.iter().zip(least).enumerate() {
            let stated = entry.barrier;
            let change = |site: &Site| match narrower {
                Some([src, dst]) => {
                    Amendment::ReplaceBarrier(site.at(Item::Barrier(place)), Barrier { src, dst, ..stated.clone() })
                }
                None => Amendment::Remove(site.at(Item::Barrier(place))),
            };
            if narrower.is_none_or(|narrower| is_narrower(plan, entry, narrower)) {
                advice.push(Advice {
                    site: call.at(Item::Barrier(place)),
                    narrower,
                    change: sites.iter().map(change).collect(),
                });
            }
        }
    }
    advice
}

/// In a Vulkan 1.0 call, whether an entry is valid only because of another's stages.
fn borrows_stages(plan: &Plan, entry: &EffectiveEntry) -> bool {
    let borrows = |scope: Scope| {
        let own = StageAccessSet::of_stages(scope.stages);
        access_bits(scope.accesses).any(|access| !own.meets(StageAccessSet::of_accesses(access)))
    };
    plan.legacy && (borrows(entry.barrier.src) || borrows(entry.barrier.dst))
}

/// The least that an entry could state, if it must stay at all.
pub fn least(
    plan: &Plan,
    queue: QueueKind,
    entry: &EffectiveEntry,
    credit: Option<[SideCredit; 2]>,
) -> Option<[Scope; 2]> {
    let Barrier { src, dst, transfer, .. } = *entry.barrier;
    // The host may read and write what the plan does not list.
    if (src.stages | dst.stages).contains(Stages::HOST) {
        return Some([src, dst]);
    }
    let must_stay = entry.transition.is_some() || transfer.is_some();
    let [for_src, for_dst] = credit.or(must_stay.then(Default::default))?;
    let narrow = |stated, credit, scope| narrowed(plan, queue, stated, credit, scope);
    let keeps_src = entry.transition == Some(AccessKind::Acquire);
    // With no pass to hand over to, the destination may be what joins a semaphore or another barrier.
    let keeps_dst = for_dst == SideCredit::default();
    Some([
        if keeps_src { src } else { narrow(src, for_src, StageAccessSet::first_scope) },
        if keeps_dst { dst } else { narrow(dst, for_dst, StageAccessSet::second_scope) },
    ])
}

/// The stages that a mask names. BOTTOM_OF_PIPE as a source and TOP_OF_PIPE as a destination name them all.
fn named(stages: Stages, scope: fn(Stages) -> StageAccessSet) -> StageAccessSet {
    let all = scope(Stages::ALL_COMMANDS);
    if scope(stages).contains(all) { all } else { StageAccessSet::of_stages(stages) }
}

/// One side, made only of stages and accesses that it has already. It stays as it is if there is no such choice.
fn narrowed(
    plan: &Plan,
    queue: QueueKind,
    stated: Scope,
    credit: SideCredit,
    scope: fn(Stages) -> StageAccessSet,
) -> Scope {
    let in_terms = in_plan_terms(plan, stated);
    let may_name = named(in_terms.stages, scope);
    let mut least = credit.memory.masks(queue);
    // Depth accesses may happen at either test stage, so naming both is never too wide.
    if least.stages.intersects(DEPTH_TESTS) && may_name.contains(StageAccessSet::of_stages(DEPTH_TESTS)) {
        least.stages |= DEPTH_TESTS;
    }
    if credit.chains {
        least.stages = stated.stages;
    }
    least.stages |= ((credit.order - scope(least.stages)) & may_name).masks(queue).stages;
    for stage in stage_bits(stated.stages) {
        if (credit.order - scope(least.stages)).meets(scope(stage)) {
            least.stages |= stage;
        }
    }
    let least = in_plan_terms(plan, least);
    let adds_nothing = may_name.contains(StageAccessSet::of_stages(least.stages & !stated.stages))
        && StageAccessSet::of_accesses(in_terms.accesses).contains(StageAccessSet::of_accesses(least.accesses))
        && StageAccessSet::of(in_terms).contains(StageAccessSet::of(least));
    if adds_nothing { least } else { stated }
}

/// Whether the entry would really do less. A source's reads and a group's name make no difference to that.
fn is_narrower(plan: &Plan, entry: &EffectiveEntry, [src, dst]: [Scope; 2]) -> bool {
    let on_queue = |src, dst| Dependency::new(in_plan_terms(plan, src), in_plan_terms(plan, dst), true);
    let (stated, narrower) = (on_queue(entry.barrier.src, entry.barrier.dst), on_queue(src, dst));
    stated.includes(&narrower) && stated != narrower
}
