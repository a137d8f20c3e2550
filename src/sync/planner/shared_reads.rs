//! Changes an image's layout right after its writer, where several queues go on to read it.
//!
//! Left to the first reader, the transition would make the readers on all other queues wait until that one had ended.

use super::context::Planner;
use super::step::{ScheduledPass, WRITES};
use super::subresource::{SubresourceKey, SubresourceUse};
use crate::sync::masks::Scope;
use crate::sync::plan::{Barrier, Hazard};
use std::collections::HashMap;

/// The passes that read what one pass wrote, up to the next write or change of layout.
struct Readers<'a> {
    first: &'a SubresourceUse,
    on_several_queues: bool,
}

/// For each pass, the first reader of each of its images that several queues can read at once in another layout.
pub(super) fn after_each<'a>(planner: &Planner, passes: &'a [ScheduledPass]) -> Vec<Vec<&'a SubresourceUse>> {
    let mut upcoming: HashMap<SubresourceKey, Readers> = HashMap::new();
    let mut shared = vec![Vec::new(); passes.len()];
    for (pass, shared) in passes.iter().zip(&mut shared).rev() {
        for used in &pass.uses {
            let later = upcoming.remove(&used.key);
            let stays_owned = |later: &Readers| !planner.changes_owner(used, Some(later.first.queue));
            if used.writes {
                let needs_it = |later: &Readers| later.on_several_queues && later.first.layout != used.layout;
                shared.extend(later.filter(stays_owned).filter(needs_it).map(|later| later.first));
            } else {
                let on_several_queues = (later.filter(stays_owned).filter(|later| used.reads_as(later.first)))
                    .is_some_and(|later| later.on_several_queues || later.first.queue != used.queue);
                upcoming.insert(used.key, Readers { first: used, on_several_queues });
            }
        }
    }
    shared
}

impl Planner<'_> {
    /// `writer` must be the pass that was planned last.
    pub(super) fn transition_for_readers(&mut self, writer: &ScheduledPass, readers: &[&SubresourceUse]) {
        for &reader in readers {
            let written = writer.uses.iter().find(|used| used.key == reader.key).expect("the pass wrote it");
            // The readers' stages may be another queue's. Their own barriers and waits chain to the writer's stages.
            let chained = Scope::execution(written.scope.stages);
            let barrier = Barrier {
                region: Some(written.region),
                src: Scope { accesses: written.scope.accesses & WRITES, ..written.scope },
                dst: chained,
                old_layout: written.layout,
                new_layout: reader.layout,
                reasons: vec![self.reason(Hazard::Layout, Some(&written.pass), reader)],
                ..Barrier::default()
            };
            let transition = self.schedules.append(written.queue, barrier).access(chained, &written.pass);
            let state = self.state(written);
            state.layout = reader.layout;
            state.record_write(transition);
        }
    }
}
