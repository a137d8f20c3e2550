//! Splits a pass's uses into the smallest pieces whose state is tracked.

use crate::sync::graph::{Graph, Task};
use crate::sync::masks::{Aspects, Layout, Scope};
use crate::sync::plan::{PassLabel, QueueId, Range, Region, ResourceId};
use crate::sync::usage::Usage;
use std::collections::BTreeMap;

/// A part of a buffer, or a mip of a layer of an image, in the copy that was current so many frames ago.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SubresourceKey {
    pub resource: ResourceId,
    pub copy: usize,
    pub index: usize,
}

/// All that one pass does to one subresource.
#[derive(Clone, Debug)]
pub struct SubresourceUse {
    pub key: SubresourceKey,
    pub region: Region,
    pub pass: PassLabel,
    pub queue: QueueId,
    pub scope: Scope,
    /// With the scopes of the group's other readers, so that one barrier serves them all.
    pub group_scope: Scope,
    pub layout: Layout,
    pub needs_contents: bool,
    pub writes: bool,
    pub attachment: bool,
    /// Khronos validation misses the stencil of an event's barrier on a part of an image, so that is never split.
    pub may_split: bool,
}

impl SubresourceUse {
    /// Whether both only read, and in one layout, so that neither has to follow the other.
    pub fn reads_as(&self, other: &Self) -> bool {
        !self.writes && !other.writes && self.layout == other.layout
    }
}

/// A buffer has no layout, whatever its usage.
pub(super) fn layout_for(range: Range, usage: Usage) -> Layout {
    if matches!(range, Range::Bytes { .. }) { Layout::UNDEFINED } else { usage.layout() }
}

pub fn subresource_uses(graph: &Graph, task: &Task) -> Vec<SubresourceUse> {
    let mut uses = BTreeMap::new();
    for &(region, usage) in &task.uses {
        let tracked = &graph.resources[region.resource];
        let copy = region.frames_ago % tracked.resource.copies;
        for (index, range) in tracked.subresources(region.range) {
            let key = SubresourceKey { resource: region.resource, copy: copy as usize, index };
            let used = uses.entry(key).or_insert_with(|| SubresourceUse {
                key,
                region: Region { resource: region.resource, frames_ago: copy, range },
                pass: task.label.clone(),
                queue: task.queue,
                scope: Scope::NONE,
                group_scope: Scope::NONE,
                layout: layout_for(range, usage),
                needs_contents: false,
                writes: false,
                // A subpass dependency would show a read-only attachment to this pass alone, and not to later readers.
                attachment: usage.load().is_some() && usage.writes(),
                may_split: !range.aspects().contains(Aspects::STENCIL) || tracked.subresource_count() == 1,
            });
            used.scope = used.scope | usage.scope();
            used.group_scope = used.scope;
            used.needs_contents |= usage.needs_contents();
            used.writes |= usage.writes();
        }
    }
    uses.into_values().collect()
}
