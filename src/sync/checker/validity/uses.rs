//! The valid usage of a pass's uses.

use super::rules::{Rules, Validity, forbid, layout_for, only_graphics};
use crate::sync::checker::layouts::{each_aspect, is_read_only, permits};
use crate::sync::checker::pipelines::access_bits;
use crate::sync::checker::stage_access::StageAccessSet;
use crate::sync::finding::Violation;
use crate::sync::masks::{Accesses, Aspects, Scope, Stages};
use crate::sync::plan::{QueueKind, Use};

impl Rules<'_> {
    pub fn usage(&self, usage: &Use, in_subpass: bool) -> Validity {
        let Use { region, scope, layout, .. } = *usage;
        self.stages_on_queue(scope.stages)?;
        self.accesses_in_stages(scope)?;
        // Any queue's barriers may name these stages, but not every queue has the commands.
        let aspects = region.range.aspects();
        let (command, needs) = match scope.stages {
            Stages::CLEAR if aspects == Aspects::COLOR => ("ClearColorImage", QueueKind::Compute),
            Stages::CLEAR if !aspects.is_empty() => ("ClearDepthStencilImage", QueueKind::Graphics),
            Stages::RESOLVE => ("ResolveImage2", QueueKind::Graphics),
            stages if !stages.is_empty() && (Stages::BLIT | Stages::RESOLVE).contains(stages) => {
                ("BlitImage2", QueueKind::Graphics)
            }
            _ => ("", QueueKind::Transfer),
        };
        forbid(self.queue < needs, Violation::CommandNotOnQueue(command))?;
        if in_subpass {
            only_graphics(scope.stages)?;
        }
        self.is_acquired(region)?;
        if aspects.is_empty() {
            return Ok(());
        }
        layout_for(region.range, layout)?;
        self.use_in_rendering(usage)?;
        // Outside a rendering a use includes a depth attachment's store operation, which writes even in a read-only layout.
        let store =
            StageAccessSet::of(Scope::new(Stages::LATE_FRAGMENT_TESTS, Accesses::DEPTH_STENCIL_ATTACHMENT_WRITE));
        let store = if self.rendering.is_none() { store } else { StageAccessSet::NONE };
        let writes = !(StageAccessSet::of(scope).writes() - store).is_empty();
        forbid(
            writes && each_aspect(aspects).all(|aspect| is_read_only(layout, aspect)),
            Violation::WriteInReadOnlyLayout(layout),
        )?;
        let is_refused = |&access: &Accesses| !each_aspect(aspects).any(|aspect| permits(layout, aspect, access));
        access_bits(scope.accesses)
            .find(is_refused)
            .map_or(Ok(()), |access| Err(Violation::AccessNotInLayout { access, layout }))
    }

    /// Nothing can order the uses of one command, so it may not write an image's memory through another resource, and a
    /// copy may not write what it reads.
    pub fn no_clash(&self, one: &Use, other: &Use) -> Validity {
        let writes = |usage: &Use| !StageAccessSet::of(usage.scope).writes().is_empty();
        let is_aliased = self.are_aliases(one.region, other.region) && (writes(one) || writes(other));
        forbid(is_aliased, Violation::AliasesInOneCommand)?;
        let copies = |from: &Use, to: &Use| {
            (from.scope.accesses, to.scope.accesses) == (Accesses::TRANSFER_READ, Accesses::TRANSFER_WRITE)
        };
        let overlap = || {
            self.plan.overlap(one.region, other.region)
                && one.rect.zip(other.rect).is_none_or(|(one, other)| one.overlaps(other))
        };
        forbid((copies(one, other) || copies(other, one)) && overlap(), Violation::CopyOverlapsItself)
    }
}
