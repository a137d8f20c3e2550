//! What masks may say on a queue, for those who write them.

use super::stage_access::StageAccessSet;
use super::validity::outside;
use crate::sync::masks::{Accesses, Scope, Stages};
use crate::sync::plan::QueueKind;

pub use super::pipelines::{access_bits, stage_bits};
pub use super::validity::only_graphics;

pub fn queue_has_stage(queue: QueueKind, stage: Stages) -> bool {
    outside(stage, StageAccessSet::on(queue)).is_empty()
}

/// Whether any of the stages can make the access on a queue of this kind.
pub fn can_access(queue: QueueKind, stages: Stages, access: Accesses) -> bool {
    StageAccessSet::of(Scope::new(stages, access)).meets(StageAccessSet::on(queue))
}

/// Whether a wait at `stages` holds up any stage that one at `other` lets run.
pub fn blocks_more(stages: Stages, other: Stages) -> bool {
    !StageAccessSet::second_scope(other).contains(StageAccessSet::second_scope(stages))
}
