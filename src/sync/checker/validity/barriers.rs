//! The valid usage of barrier entries.

use super::rules::{Rules, Validity, fits_subpass, forbid, layout_for, outside, transition_to};
use crate::sync::checker::entries::{self, EffectiveEntry};
use crate::sync::checker::operation::Dependency;
use crate::sync::checker::stage_access::StageAccessSet;
use crate::sync::finding::Violation;
use crate::sync::masks::{Accesses, Layout, Scope, Stages};
use crate::sync::plan::{Command, SubpassDependency};

impl Rules<'_> {
    pub fn entry(&self, command: &Command, entry: &EffectiveEntry) -> Validity {
        let barrier = entry.barrier;
        for (stated, effective) in [(barrier.src, entry.src), (barrier.dst, entry.dst)] {
            // A Vulkan 1.0 call ignores neither stage mask.
            self.stages_on_queue(if self.plan.legacy { stated.stages } else { effective.stages })?;
            let counted = if effective.accesses.is_empty() { Accesses::NONE } else { stated.accesses };
            let usable = effective.stages & !outside(effective.stages, StageAccessSet::on(self.queue));
            self.masks(Scope::new(usable, counted))?;
        }
        let (src_host, dst_host) =
            (barrier.src.stages.contains(Stages::HOST), barrier.dst.stages.contains(Stages::HOST));
        if let Some(region) = barrier.region {
            self.is_acquired(region)?;
            if barrier.changes_layout() {
                let [old, new] = [barrier.old_layout, barrier.new_layout];
                transition_to(region.range, new)?;
                layout_for(region.range, old)?;
                let is_host_layout = matches!(old, Layout::UNDEFINED | Layout::PREINITIALIZED | Layout::GENERAL);
                let is_checked = !self.plan.legacy && !matches!(command, Command::Pass(_));
                forbid(is_checked && src_host && !is_host_layout, Violation::HostTransitionFromOpaqueLayout(old))?;
            }
        }
        let is_party = barrier.is_release_on(self.family) || barrier.is_acquire_on(self.family);
        forbid(barrier.transfer.is_some() && !is_party, Violation::TransferOnNeitherFamily)?;
        forbid(entry.is_transfer() && !matches!(command, Command::Barrier(_)), Violation::TransferOutsideBarrier)?;
        forbid(entry.is_transfer() && (src_host || dst_host), Violation::HostStageInTransfer)?;
        // Vulkan 1.0 gives a set its source stages alone.
        let on_host = src_host || (dst_host && !self.plan.legacy);
        forbid(on_host && matches!(command, Command::SetEvent { .. }), Violation::HostStageInEvent)
    }

    pub fn entry_in_subpass(&self, command: &Command, entry: &EffectiveEntry) -> Validity {
        let Some((rendering, subpass)) = self.rendering else { return Ok(()) };
        forbid(entry.transition.is_some(), Violation::TransitionInSubpass)?;
        if !matches!(command, Command::Barrier(_)) {
            return Ok(());
        }
        let is_buffer = entry.barrier.region.is_some_and(|region| region.range.aspects().is_empty());
        fits_subpass(rendering, entry.src.stages, entry.dst.stages)?;
        let Some(dependencies) = &rendering.dependencies else { return Ok(()) };
        forbid(is_buffer, Violation::BufferBarrierInSubpass)?;
        forbid(entry.barrier.region.is_some_and(|region| !self.is_attached(region)), Violation::NotAttached)?;
        let allows = |own: &SubpassDependency| {
            let [src, dst] = [own.src, own.dst].map(|scope| entries::in_plan_terms(self.plan, scope));
            [own.src_subpass, own.dst_subpass] == [Some(subpass); 2]
                && Dependency::new(src, dst, true).includes(&Dependency::new(entry.src, entry.dst, true))
        };
        forbid(!dependencies.iter().any(allows), Violation::NoSelfDependency)
    }
}
