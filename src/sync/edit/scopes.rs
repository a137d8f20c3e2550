//! The masks that each side of a dependency may have.

use super::obstacle::Obstacle;
use crate::sync::checker::possibilities::{access_bits, can_access, only_graphics, queue_has_stage, stage_bits};
use crate::sync::masks::{Accesses, Scope, Stages};
use crate::sync::plan::{Barrier, Item, Plan, QueueKind, Site};

/// The stages that need no device feature, in the order of the pipelines.
pub const STAGES: [Stages; 19] = [
    Stages::TOP_OF_PIPE,
    Stages::DRAW_INDIRECT,
    Stages::INDEX_INPUT,
    Stages::VERTEX_ATTRIBUTE_INPUT,
    Stages::VERTEX_INPUT,
    Stages::VERTEX_SHADER,
    Stages::EARLY_FRAGMENT_TESTS,
    Stages::FRAGMENT_SHADER,
    Stages::LATE_FRAGMENT_TESTS,
    Stages::COLOR_ATTACHMENT_OUTPUT,
    Stages::COMPUTE_SHADER,
    Stages::COPY,
    Stages::BLIT,
    Stages::RESOLVE,
    Stages::CLEAR,
    Stages::ALL_TRANSFER,
    Stages::BOTTOM_OF_PIPE,
    Stages::ALL_GRAPHICS,
    Stages::ALL_COMMANDS,
];

/// The accesses that those stages make, likewise.
pub const ACCESSES: [Accesses; 17] = [
    Accesses::INDIRECT_COMMAND_READ,
    Accesses::INDEX_READ,
    Accesses::VERTEX_ATTRIBUTE_READ,
    Accesses::UNIFORM_READ,
    Accesses::SHADER_SAMPLED_READ,
    Accesses::SHADER_STORAGE_READ,
    Accesses::SHADER_STORAGE_WRITE,
    Accesses::SHADER_READ,
    Accesses::SHADER_WRITE,
    Accesses::DEPTH_STENCIL_ATTACHMENT_READ,
    Accesses::DEPTH_STENCIL_ATTACHMENT_WRITE,
    Accesses::COLOR_ATTACHMENT_READ,
    Accesses::COLOR_ATTACHMENT_WRITE,
    Accesses::TRANSFER_READ,
    Accesses::TRANSFER_WRITE,
    Accesses::MEMORY_READ,
    Accesses::MEMORY_WRITE,
];

/// One of a barrier's two scopes.
#[derive(Clone, Copy, PartialEq)]
pub enum BarrierSide {
    Source,
    Destination,
}

impl BarrierSide {
    pub fn of(self, barrier: &Barrier) -> Scope {
        if self == Self::Source { barrier.src } else { barrier.dst }
    }

    /// An acquire's source and a release's destination are ignored.
    pub fn counts_in(self, barrier: &Barrier, family: u32) -> bool {
        !if self == Self::Source { barrier.is_acquire_on(family) } else { barrier.is_release_on(family) }
    }
}

/// The rules of valid usage for one scope at one site.
#[derive(Clone, Copy)]
pub struct ScopeRules {
    queue: QueueKind,
    /// It is the subpass's own side of a subpass dependency.
    is_subpass: bool,
}

impl ScopeRules {
    /// A semaphore wait has only a destination.
    pub fn at(plan: &Plan, site: Site, side: BarrierSide) -> Self {
        let is_subpass = matches!(
            (site.item, side),
            (Some(Item::Incoming(_)), BarrierSide::Destination) | (Some(Item::Outgoing(_)), BarrierSide::Source)
        );
        Self { queue: plan.queue_at(site).kind, is_subpass }
    }

    pub fn check(self, Scope { stages, accesses }: Scope) -> Result<(), Obstacle> {
        for stage in stage_bits(stages) {
            if !STAGES.contains(&stage) {
                return Err(Obstacle::StageNotEnabled(stage));
            } else if !queue_has_stage(self.queue, stage) {
                return Err(Obstacle::StageNotOnQueue { stage, queue: self.queue });
            } else if self.is_subpass && (stage == Stages::ALL_COMMANDS || only_graphics(stage).is_err()) {
                return Err(Obstacle::StageNotInSubpass(stage));
            }
        }
        let impossible = access_bits(accesses & !self.accesses_of(stages)).next();
        impossible.map_or(Ok(()), |access| Err(Obstacle::AccessNotInStages { access, stages }))
    }

    /// All that these stages can access.
    pub fn accesses_of(self, stages: Stages) -> Accesses {
        let possible = ACCESSES.into_iter().filter(|&access| can_access(self.queue, stages, access));
        possible.fold(Accesses::NONE, |all, access| all | access)
    }
}
