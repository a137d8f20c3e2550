//! The valid usage of a rendering's attachments and subpass dependencies.

use super::rules::{Rules, Validity, fits_subpass, forbid, layout_for, only_graphics, transition_to};
use crate::sync::checker::layouts::{each_aspect, is_read_only, permits};
use crate::sync::finding::Violation;
use crate::sync::masks::{Accesses, Layout};
use crate::sync::plan::{Attachment, Command, LoadOp, Region, Rendering, SubpassDependency, Use};

const ATTACHMENT_WRITES: Accesses =
    Accesses::from_raw(Accesses::COLOR_ATTACHMENT_WRITE.as_raw() | Accesses::DEPTH_STENCIL_ATTACHMENT_WRITE.as_raw());

impl<'a> Rules<'a> {
    /// `commands` begin with the subpass's first.
    pub fn enter_subpass(&mut self, rendering: &'a Rendering, subpass: usize, commands: &[Command]) {
        let inside = commands.iter().take_while(|it| !matches!(it, Command::NextSubpass | Command::EndRendering));
        let uses = inside.flat_map(Command::uses);
        let drawn_to = uses.filter(|usage| usage.scope.accesses.intersects(ATTACHMENT_WRITES));
        let state = |attachment: &Attachment| {
            let is_cleared = matches!(attachment.load, LoadOp::Clear | LoadOp::DontCare)
                && attachment.subpasses().next().is_some_and(|(first, _)| first == subpass);
            (
                attachment.region,
                is_cleared || drawn_to.clone().any(|it| self.plan.overlap(it.region, attachment.region)),
            )
        };
        self.attached = rendering.attachments.iter().filter(|it| it.layouts[subpass].is_some()).map(state).collect();
        self.rendering = Some((rendering, subpass));
    }

    pub fn is_attached(&self, region: Region) -> bool {
        self.attached.iter().any(|&(attachment, _)| self.plan.overlap(attachment, region))
    }

    /// Attachment accesses need an attachment, and a shader's other accesses must keep clear of those.
    pub fn use_in_rendering(&self, usage: &Use) -> Validity {
        let (accesses, is_attached) = (usage.scope.accesses, self.is_attached(usage.region));
        let reads =
            Accesses::COLOR_ATTACHMENT_READ | Accesses::DEPTH_STENCIL_ATTACHMENT_READ | Accesses::INPUT_ATTACHMENT_READ;
        let needs_attachment = self.rendering.is_some() && accesses.intersects(ATTACHMENT_WRITES | reads);
        forbid(needs_attachment && !is_attached, Violation::NotAttached)?;
        let stores = accesses.intersects(Accesses::SHADER_WRITE | Accesses::SHADER_STORAGE_WRITE);
        let samples = accesses
            .intersects(Accesses::SHADER_READ | Accesses::SHADER_SAMPLED_READ | Accesses::SHADER_STORAGE_READ)
            && usage.layout != Layout::ATTACHMENT_FEEDBACK_LOOP_OPTIMAL_EXT
            && !is_read_only(usage.layout, usage.region.range.aspects());
        let is_written =
            |&(attachment, is_written): &(Region, bool)| is_written && self.plan.overlap(attachment, usage.region);
        forbid((stores && is_attached) || (samples && self.attached.iter().any(is_written)), Violation::FeedbackLoop)
    }

    pub fn attachment(&self, attachment: &Attachment) -> Validity {
        let range = attachment.region.range;
        self.is_acquired(attachment.region)?;
        layout_for(range, attachment.initial_layout)?;
        attachment
            .subpasses()
            .map(|(_, layout)| layout)
            .chain([attachment.final_layout])
            .try_for_each(|it| transition_to(range, it))?;
        for (_, layout) in attachment.subpasses() {
            let access = Accesses::INPUT_ATTACHMENT_READ;
            let is_usable =
                |aspect| permits(layout, aspect, access) || permits(layout, aspect, Accesses::COLOR_ATTACHMENT_WRITE);
            forbid(!each_aspect(range.aspects()).all(is_usable), Violation::LayoutNotForAttachment(layout))?;
        }
        let (_, first) = attachment.subpasses().next().expect("a subpass uses each attachment of an admitted plan");
        let is_read_only = each_aspect(range.aspects()).any(|aspect| is_read_only(first, aspect));
        forbid(attachment.load == LoadOp::Clear && is_read_only, Violation::WriteInReadOnlyLayout(first))
    }

    /// Attachments in the same memory must take turns: one's last subpass comes before the other's first.
    pub fn no_alias_attached(&self, attachment: &Attachment, earlier: &[Attachment]) -> Validity {
        let own = attachment.region;
        let is_before = |one: &Attachment, other: &Attachment| {
            one.subpasses().next_back().map(|last| last.0) < other.subpasses().next().map(|first| first.0)
        };
        let clashes = |other: &Attachment| {
            let is_same = self.plan.overlap(own, other.region);
            (is_same || self.are_aliases(own, other.region))
                && !is_before(attachment, other)
                && !is_before(other, attachment)
        };
        forbid(earlier.iter().any(clashes), Violation::AliasesInOneCommand)
    }

    pub fn dependency(&self, rendering: &Rendering, dependency: &SubpassDependency) -> Validity {
        let SubpassDependency { src_subpass, dst_subpass, src, dst } = *dependency;
        for (subpass, scope) in [(src_subpass, src), (dst_subpass, dst)] {
            self.masks(scope)?;
            subpass.map_or(Ok(()), |_| only_graphics(scope.stages))?;
        }
        match (src_subpass, dst_subpass) {
            (None, None) => Err(Violation::DependencyGoesBackwards),
            (Some(from), Some(to)) if from == to => fits_subpass(rendering, src.stages, dst.stages),
            (Some(from), Some(to)) => forbid(from > to, Violation::DependencyGoesBackwards),
            _ => Ok(()),
        }
    }
}
