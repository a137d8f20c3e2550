//! Keeps the chains that lead to a barrier to the host, whose reads a stream does not show.

use super::credits::SideCredit;
use super::open_entries::{Among, EntryNumber, OpenEntries};
use crate::sync::checker::entries::EffectiveEntry;
use crate::sync::checker::operation::Dependency;
use crate::sync::checker::stage_access::StageAccessSet;
use crate::sync::masks::{Accesses, Scope, Stages};
use crate::sync::plan::{Command, QueueId};
use std::ops::Range;

/// How many earlier entries are looked at. Any before those are frozen.
const SEARCH: usize = 1024;

/// The pairs that a command may write at.
pub fn writes_of(command: &Command) -> StageAccessSet {
    let attachments =
        Scope::new(Stages::ALL_GRAPHICS, Accesses::COLOR_ATTACHMENT_WRITE | Accesses::DEPTH_STENCIL_ATTACHMENT_WRITE);
    let scopes = command.uses().iter().map(|usage| usage.scope);
    let scopes = scopes.chain(matches!(command, Command::BeginRendering(_)).then_some(attachments));
    scopes.map(StageAccessSet::of).collect::<StageAccessSet>().writes()
}

/// A barrier to the host also shows it the writes that earlier entries have made available, if those chain with it.
pub fn credit_chains_to_host(
    entries: &mut OpenEntries,
    earlier: Range<EntryNumber>,
    queue: QueueId,
    host: &EffectiveEntry,
) {
    let dependency = Dependency::new(host.src, host.dst, true);
    // One that makes nothing available means to end a chain, which may be a long one.
    if dependency.makes_available.is_empty() {
        return entries.freeze(earlier, false);
    }
    let mut numbers: Vec<_> = match host.barrier.region {
        Some(region) => [Among::Global, Among::Resource(region.resource)]
            .into_iter()
            .flat_map(|among| entries.among(among, earlier.clone()).rev().take(SEARCH + 1))
            .collect(),
        None => earlier.clone().rev().take(SEARCH + 1).collect(),
    };
    numbers.sort_by(|one, other| other.cmp(one));
    let mut seen_to = dependency.makes_available;
    for (place, number) in numbers.into_iter().enumerate() {
        if place == SEARCH {
            return entries.freeze(earlier.start..number + 1, false);
        }
        let entry = &mut entries[number];
        let writes = (entry.dependency.makes_available & entry.after_writes) - seen_to;
        if entry.queue != queue || writes.is_empty() || !entry.dependency.second_scope.meets(dependency.first_scope) {
            continue;
        }
        let order = StageAccessSet::of_stages(host.src.stages) & entry.dependency.second_scope;
        entry.add_credit([
            SideCredit::of(writes, true),
            if order.is_empty() { SideCredit::CHAIN } else { SideCredit::of(order, false) },
        ]);
        if entry.dependency.is_global {
            seen_to |= writes;
        }
    }
}
