//! What the checker reports, as data. [`super::wording`] puts it into words, and [`super::amendment`] applies it.

use super::amendment::Amendment;
use super::masks::{Accesses, Layout, Scope, Stages};
use super::plan::{Hazard, Name, Range, Region, SemaphoreId, Site};

/// Something that is wrong with a plan.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// The later of two accesses, or what is invalid.
    pub site: Site,
    pub problem: Problem,
    /// What the item at `site` names.
    pub region: Option<Region>,
    /// The first stretch of `region` that is at fault, where that is not all of it.
    pub part: Option<Range>,
    /// The earlier of two accesses, or whatever left the resource as it is.
    pub producer: Option<Party>,
    pub consumer: Option<Party>,
    /// It arises from a stated initial layout or owner, and is cured before the first frame.
    pub at_start: bool,
    /// Made together, these remove the finding. Empty where only the author can know what was meant.
    pub fix: Vec<Amendment>,
}

/// One side of a finding.
#[derive(Clone, Debug, PartialEq)]
pub struct Party {
    pub kind: AccessKind,
    /// Absent if it belongs to an earlier plan.
    pub site: Option<Site>,
    /// The pass or the rendering. A barrier has no name, and goes by the nearest pass of its submit.
    pub name: Option<Name>,
    /// Its subpass or, for a transition, the one that it leads into.
    pub subpass: Option<usize>,
    /// `NONE` for what has no pipeline stage.
    pub scope: Scope,
    pub frames_ago: u32,
}

/// What makes an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum AccessKind {
    Pass,
    LoadOp,
    StoreOp,
    LayoutTransition,
    Release,
    Acquire,
    Presentation,
}

/// What is wrong.
#[derive(Clone, Debug, PartialEq)]
pub enum Problem {
    /// Two accesses conflict. `aliased` says that the producer's is to another resource in the same memory.
    Race {
        hazard: Hazard,
        missing: Missing,
        aliased: bool,
    },
    WrongLayout {
        expected: Layout,
        actual: Layout,
    },
    /// The producer threw away the contents that the consumer reads. `partly` says that some rectangles have theirs.
    LostContents {
        aliased: bool,
        partly: bool,
    },
    NotOwner {
        family: u32,
        owner: u32,
    },
    NotAcquired {
        src_family: u32,
        dst_family: u32,
    },
    UnmatchedAcquire {
        src_family: u32,
        mismatch: Mismatch,
    },
    Invalid(Violation),
}

/// What the dependencies between two accesses lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Missing {
    /// The write is not made visible to the later access.
    Visibility,
    /// The write is not made available.
    Availability,
    /// There is not even an execution dependency.
    Order,
}

/// Why a finding in a recorded program may be harmless.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Uncertainty {
    ChosenAtRunTime,
    OtherParts,
    InTheGaps,
    Overwritten,
    OtherSubresources,
    OtherDevice,
    PresentMayBeOver,
}

/// How an acquire differs from the release that is pending.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mismatch {
    NoRelease,
    Families,
    Range,
    Layouts,
}

/// A broken rule of valid usage.
#[derive(Clone, Debug, PartialEq)]
pub enum Violation {
    StagesNotOnQueue(Stages),
    AccessNotInStages {
        access: Accesses,
        stages: Stages,
    },
    /// The command's name, without `vkCmd`.
    CommandNotOnQueue(&'static str),
    WriteInReadOnlyLayout(Layout),
    AccessNotInLayout {
        access: Accesses,
        layout: Layout,
    },
    LayoutNotForAspect(Layout),
    LayoutNotForAttachment(Layout),
    TransitionToUndefined,
    HostTransitionFromOpaqueLayout(Layout),
    TransferOnNeitherFamily,
    TransferOutsideBarrier,
    HostStageInTransfer,
    HostStageInEvent,
    HostStageInWait,
    AliasesInOneCommand,
    CopyOverlapsItself,
    ImageNotAcquired,

    NonGraphicsStagesInSubpass(Stages),
    DependencyGoesBackwards,
    /// A barrier or a self-dependency leads from framebuffer-space stages to others.
    LeavesFramebufferSpace,
    NoSelfDependency,
    TransitionInSubpass,
    BufferBarrierInSubpass,
    EventChangedInSubpass,
    NotAttached,
    /// A shader reaches an attachment by a descriptor, while either is written.
    FeedbackLoop,

    NeverSignalled,
    Deadlock,
    FenceStillPending,
    /// A timeline's signal does not come after that of the next lower value.
    TimelineMayNotRise,
    BinaryWaitWithoutSignal,
    BinarySignalNotAwaited,
    AcquireNotAwaited(SemaphoreId),
    /// A binary semaphore is signalled while its last wait may still be pending.
    BinaryReusedEarly,
    AcquireSemaphoreReusedEarly,
    PresentSemaphoreByFrame,
    NeverPresented(SemaphoreId),

    EventNotSet,
    EventSetOnOtherQueue,
    EventHalvesDiffer,
    ResetRaces,
    SetRacesWithReset,
}

/// A barrier entry that does more than the frame needs.
#[derive(Clone, Debug, PartialEq)]
pub struct Advice {
    /// For an event, the entry of its wait.
    pub site: Site,
    /// The source and the destination that would do. Absent if the entry is needless.
    pub narrower: Option<[Scope; 2]>,
    /// What takes the advice. An event's has two halves.
    pub change: Vec<Amendment>,
}

impl Finding {
    pub fn invalid(site: Site, violation: Violation, fix: Vec<Amendment>) -> Self {
        let problem = Problem::Invalid(violation);
        Self { site, problem, region: None, part: None, producer: None, consumer: None, at_start: false, fix }
    }
}

impl Party {
    /// Its site, unless it is the presentation engine, which has no command.
    pub fn command(&self) -> Option<Site> {
        self.site.filter(|_| self.kind != AccessKind::Presentation)
    }
}

impl Problem {
    pub fn hazard(&self) -> Hazard {
        match *self {
            Self::Race { hazard, .. } => hazard,
            Self::WrongLayout { .. } => Hazard::Layout,
            Self::LostContents { .. } => Hazard::LostContents,
            Self::NotOwner { .. } | Self::NotAcquired { .. } | Self::UnmatchedAcquire { .. } => Hazard::Ownership,
            Self::Invalid(_) => Hazard::Invalid,
        }
    }
}

impl AccessKind {
    /// Whether a barrier or a render pass makes it, in no pipeline stage, between a dependency's two scopes.
    pub fn is_transition(self) -> bool {
        matches!(self, Self::LayoutTransition | Self::Release | Self::Acquire)
    }
}
