//! Where a command stands, and the rules about masks and layouts that all kinds of command share.

use crate::sync::checker::layouts::{each_aspect, suits};
use crate::sync::checker::pipelines::{access_bits, stage_bits};
use crate::sync::checker::stage_access::StageAccessSet;
use crate::sync::finding::Violation;
use crate::sync::masks::{Accesses, Layout, Scope, Stages};
use crate::sync::plan::{Plan, QueueKind, Range, Region, Rendering, ResourceKind};

pub const FRAMEBUFFER_SPACE: Stages = Stages::from_raw(
    Stages::EARLY_FRAGMENT_TESTS.as_raw()
        | Stages::FRAGMENT_SHADER.as_raw()
        | Stages::LATE_FRAGMENT_TESTS.as_raw()
        | Stages::COLOR_ATTACHMENT_OUTPUT.as_raw(),
);

/// Nothing, or the rule that is broken.
pub type Validity = Result<(), Violation>;

pub fn forbid(broken: bool, violation: Violation) -> Validity {
    if broken { Err(violation) } else { Ok(()) }
}

/// Whether a barrier within a subpass may have these stages.
pub fn fits_subpass(rendering: &Rendering, src: Stages, dst: Stages) -> Validity {
    only_graphics(src | dst)?;
    // Dynamic rendering allows framebuffer-space stages alone.
    let confined = if rendering.dependencies.is_none() { src | dst } else { dst };
    let is_confined = rendering.dependencies.is_none()
        || StageAccessSet::of_stages(src).meets(StageAccessSet::of_stages(FRAMEBUFFER_SPACE));
    forbid(is_confined && !FRAMEBUFFER_SPACE.contains(confined), Violation::LeavesFramebufferSpace)
}

/// In a subpass, ALL_COMMANDS means ALL_GRAPHICS.
pub fn only_graphics(stages: Stages) -> Validity {
    let allowed = StageAccessSet::of_stages(Stages::ALL_GRAPHICS | Stages::TOP_OF_PIPE | Stages::BOTTOM_OF_PIPE);
    let others = outside(stages, allowed);
    forbid(!others.is_empty(), Violation::NonGraphicsStagesInSubpass(others))
}

/// The bits of `stages` that name a stage beyond `allowed`. ALL_COMMANDS means whatever is allowed.
pub fn outside(stages: Stages, allowed: StageAccessSet) -> Stages {
    let is_outside =
        |stage: &Stages| *stage != Stages::ALL_COMMANDS && !allowed.contains(StageAccessSet::of_stages(*stage));
    stage_bits(stages).filter(is_outside).fold(Stages::NONE, |all, one| all | one)
}

pub fn layout_for(range: Range, layout: Layout) -> Validity {
    forbid(!each_aspect(range.aspects()).all(|aspect| suits(layout, aspect)), Violation::LayoutNotForAspect(layout))
}

pub fn transition_to(range: Range, layout: Layout) -> Validity {
    forbid(matches!(layout, Layout::UNDEFINED | Layout::PREINITIALIZED), Violation::TransitionToUndefined)?;
    layout_for(range, layout)
}

/// The rules of valid usage, at one place in a submit.
pub struct Rules<'a> {
    pub plan: &'a Plan,
    pub queue: QueueKind,
    pub family: u32,
    /// The rendering that has begun, and its current subpass.
    pub rendering: Option<(&'a Rendering, usize)>,
    /// The attachments of that subpass, each with whether a load operation or a draw writes it there.
    pub attached: Vec<(Region, bool)>,
}

impl Rules<'_> {
    pub fn stages_on_queue(&self, stages: Stages) -> Validity {
        let missing = outside(stages, StageAccessSet::on(self.queue));
        forbid(!missing.is_empty(), Violation::StagesNotOnQueue(missing))
    }

    pub fn impossible_accesses(&self, scope: Scope) -> impl Iterator<Item = Accesses> {
        let possible = StageAccessSet::of_stages(scope.stages) & StageAccessSet::on(self.queue);
        access_bits(scope.accesses).filter(move |&access| !possible.meets(StageAccessSet::of_accesses(access)))
    }

    pub fn accesses_in_stages(&self, scope: Scope) -> Validity {
        self.impossible_accesses(scope)
            .next()
            .map_or(Ok(()), |access| Err(Violation::AccessNotInStages { access, stages: scope.stages }))
    }

    /// The masks of a dependency, where MEMORY_READ and MEMORY_WRITE go with any stage.
    pub fn masks(&self, scope: Scope) -> Validity {
        self.stages_on_queue(scope.stages)?;
        self.accesses_in_stages(Scope {
            accesses: scope.accesses & !(Accesses::MEMORY_READ | Accesses::MEMORY_WRITE),
            ..scope
        })
    }

    /// Without the stages that the queue lacks, and the accesses that the rest cannot make.
    pub fn trimmed(&self, scope: Scope) -> Scope {
        let stages = scope.stages & !outside(scope.stages, StageAccessSet::on(self.queue));
        let impossible = self.impossible_accesses(Scope { stages, ..scope }).fold(Accesses::NONE, |all, one| all | one);
        Scope::new(stages, scope.accesses & !impossible)
    }

    /// An earlier frame's swapchain image belongs to presentation.
    pub fn is_acquired(&self, region: Region) -> Validity {
        let resource = &self.plan.resources[region.resource];
        let is_swapchain = matches!(resource.kind, ResourceKind::Swapchain { .. });
        forbid(is_swapchain && !region.frames_ago.is_multiple_of(resource.copies), Violation::ImageNotAcquired)
    }

    /// Whether two regions are the same copy of different resources in the same memory, and not both buffers.
    pub fn are_aliases(&self, one: Region, other: Region) -> bool {
        let [first, second] = [one, other].map(|region| &self.plan.resources[region.resource]);
        one.resource != other.resource
            && !(first.is_buffer() && second.is_buffer())
            && one.frames_ago % first.copies == other.frames_ago % second.copies
            && first
                .shared_bytes(one.range)
                .zip(second.shared_bytes(other.range))
                .is_some_and(|(one, other)| one.overlaps(&other))
    }
}
