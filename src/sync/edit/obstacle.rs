//! Why an edit cannot be made.

use crate::sync::masks::{Accesses, Stages, mask_names};
use crate::sync::plan::{Name, QueueKind};

/// What keeps an edit from being made in a plan. The plan then stays as it was.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Obstacle {
    #[error("this frame has no such dependency")]
    NoSuchDependency,
    #[error("the lab needs its dependencies with the swapchain, the panel and the host as they are")]
    Spared,
    #[error("the lab's devices are not asked for {}", mask_names(.0))]
    StageNotEnabled(Stages),
    #[error("a {queue} queue has no {}", mask_names(.stage))]
    StageNotOnQueue { stage: Stages, queue: QueueKind },
    #[error("a subpass has no {}", mask_names(.0))]
    StageNotInSubpass(Stages),
    #[error("{} cannot make the access {}", mask_names(.stages), mask_names(.access))]
    AccessNotInStages { access: Accesses, stages: Stages },
    #[error("a wait needs a stage, so choose another first")]
    WaitWithoutStage,
    #[error("Vulkan 1.0 gives all entries of this call one pair of stage masks")]
    StagesOfWholeCall,
    #[error("a render pass's outgoing dependencies share their destination, since each guards every final layout")]
    SharedDestination,
    #[error("it has to follow the semaphore wait")]
    FollowsSemaphore,
    #[error("without its acquire, an image would be in the wrong layout")]
    ImageNeedsAcquire,
    #[error("only a layout transition in a barrier or an event can discard contents")]
    NothingToDiscard,
    #[error("a subpass dependency belongs to its render pass")]
    PartOfRenderPass,
    #[error("its submit has no further pass that way")]
    EndOfSubmit,
    #[error("an event is set before it is waited for")]
    OtherHalf,
    #[error("`{pass}` uses {resource}, and needs its layout and its owner as they are")]
    UsedOnTheWay { pass: Name, resource: Name },
    #[error("the layout or the owner of {0} changes on the way")]
    ChangedOnTheWay(Name),
}
