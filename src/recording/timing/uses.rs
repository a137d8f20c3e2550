//! What a timed pass touches, in the few terms that decide which passes depend on which.

use crate::sync::checker::{CommandNote, Unseen, is_read_only, is_write};
use crate::sync::masks::Layout;
use crate::sync::plan::{AllocationId, Command, LoadOp, Name, Plan, Range, Region, ResourceId, StoreOp};

/// What tells one use's memory from another's, in all frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UsedMemory {
    /// By its identity.
    Resource(u64),
    /// Several resources are bound to the same bytes of it.
    Allocation(AllocationId),
}

/// One access of a pass.
#[derive(Clone, Debug)]
pub struct MemoryUse {
    pub memory: UsedMemory,
    pub name: Name,
    pub range: Range,
    pub layout: Layout,
    pub writes: bool,
    /// Device addresses or large descriptor arrays can reach it too.
    pub is_exposed: bool,
}

/// All accesses of one pass.
#[derive(Clone, Debug, Default)]
pub struct PassUses {
    pub uses: Vec<MemoryUse>,
    pub unseen: Unseen,
    pub has_rendering: bool,
    /// The host waited just ahead of it, for all earlier passes but the last so many.
    pub after_host_wait: Option<usize>,
}

impl PassUses {
    pub fn of(
        plan: &Plan,
        commands: &[Command],
        notes: &[CommandNote],
        is_exposed: impl Fn(ResourceId) -> bool,
    ) -> Self {
        let mut pass =
            Self { unseen: notes.iter().map(|note| note.unseen).max().unwrap_or_default(), ..Self::default() };
        let mut add = |Region { resource: id, range, .. }, layout, writes| {
            let (resource, is_exposed) = (&plan.resources[id], is_exposed(id));
            let (memory, name) = (UsedMemory::Resource(resource.identity), resource.name.clone());
            let own = MemoryUse { memory, name, range, layout, writes, is_exposed };
            pass.uses.extend(resource.shared_bytes(range).map(|shared| MemoryUse {
                memory: UsedMemory::Allocation(shared.allocation),
                name: plan.allocations[shared.allocation].clone(),
                range: Range::Bytes { offset: shared.bytes.start, size: shared.bytes.end - shared.bytes.start },
                layout: Layout::UNDEFINED,
                ..own.clone()
            }));
            pass.uses.push(own);
        };
        for command in commands {
            command.uses().iter().for_each(|it| add(it.region, it.layout, is_write(it.scope.accesses)));
            if let Command::BeginRendering(rendering) = command {
                pass.has_rendering = true;
                for attachment in &rendering.attachments {
                    let layout = attachment.layouts.iter().flatten().copied().next().unwrap_or(attachment.final_layout);
                    let is_read_only = is_read_only(layout, attachment.region.range.aspects());
                    let stores = attachment.store != StoreOp::None && !is_read_only;
                    add(
                        attachment.region,
                        layout,
                        stores || matches!(attachment.load, LoadOp::Clear | LoadOp::DontCare),
                    );
                }
            }
        }
        pass
    }
}
