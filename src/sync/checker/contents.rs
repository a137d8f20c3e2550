//! The rules about a cell's layout, owner and contents, as opposed to the order of its accesses.

use super::log::{Log, Visit};
use super::memory::{Cell, Half, Owner};
use crate::sync::masks::{Aspects, Layout};
use crate::sync::plan::{Hazard, Plan, Region, ResourceKind, Sharing};

/// One name for all the layouts that mean the same to an aspect.
fn meaning(layout: Layout, aspect: Aspects) -> Layout {
    let is_depth = aspect == Aspects::DEPTH;
    let writable = match layout {
        Layout::COLOR_ATTACHMENT_OPTIMAL if aspect == Aspects::COLOR => true,
        Layout::SHADER_READ_ONLY_OPTIMAL if aspect == Aspects::COLOR => false,
        _ if aspect == Aspects::COLOR => return layout,
        Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL => true,
        Layout::DEPTH_STENCIL_READ_ONLY_OPTIMAL => false,
        Layout::DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL => is_depth,
        Layout::DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL => !is_depth,
        Layout::DEPTH_ATTACHMENT_OPTIMAL if is_depth => true,
        Layout::DEPTH_READ_ONLY_OPTIMAL if is_depth => false,
        Layout::STENCIL_ATTACHMENT_OPTIMAL if !is_depth => true,
        Layout::STENCIL_READ_ONLY_OPTIMAL if !is_depth => false,
        _ => return layout,
    };
    if writable { Layout::ATTACHMENT_OPTIMAL } else { Layout::READ_ONLY_OPTIMAL }
}

pub fn is_read_only(layout: Layout, aspect: Aspects) -> bool {
    matches!(
        meaning(layout, aspect),
        Layout::READ_ONLY_OPTIMAL | Layout::SHADER_READ_ONLY_OPTIMAL | Layout::TRANSFER_SRC_OPTIMAL
    )
}

/// Whether the contents stay behind when another family uses the region without a transfer.
fn needs_transfers(plan: &Plan, region: Region) -> bool {
    let resource = &plan.resources[region.resource];
    let implicit =
        matches!(resource.kind, ResourceKind::Buffer { .. } | ResourceKind::Image { implicit_transfer: true, .. });
    resource.sharing == Sharing::Exclusive && !(plan.maintenance9 && implicit)
}

impl Cell {
    pub fn expect_layout(&mut self, log: &mut Log, visit: &Visit, stated: Layout, aspect: Aspects) {
        let actual = *self.layout.get_or_insert(stated);
        if aspect == Aspects::NONE || meaning(actual, aspect) == meaning(stated, aspect) {
            return;
        }
        let (rule, mend) = match visit.actor.is_barrier() {
            true => ("VUID-VkImageMemoryBarrier2-oldLayout-01197", "in this entry"),
            false => ("specification, \"Image Layout Matching Rules\"", "in a barrier before it"),
        };
        log.report(Hazard::Layout, self.writes.first().map(|write| &write.actor), visit, |region| {
            let new = if visit.actor.is_barrier() { String::new() } else { format!(", new_layout = \"{stated:?}\"") };
            (
                format!("{} expects {region} in {stated:?}, but it is in {actual:?} ({rule})", visit.actor),
                format!("state old_layout = \"{actual:?}\"{new} {mend}"),
            )
        });
    }

    pub fn expect_contents(&self, log: &mut Log, visit: &Visit) {
        let Some(culprit) = &self.discarded_by else { return };
        log.report(Hazard::LostContents, Some(culprit), visit, |region| {
            (
                format!(
                    "{} reads {region}, but {culprit} came from UNDEFINED, which discards the contents, and no pass \
                     has written since (specification, \"Image Layout Transitions\")",
                    visit.actor
                ),
                format!("give {culprit} the image's real layout as old_layout, or write the image first"),
            )
        });
    }

    /// The first use of all takes ownership.
    pub fn expect_owner(&mut self, log: &mut Log, visit: &Visit) {
        let family = log.plan.queues[visit.mark.queue].family;
        match self.owner {
            Owner::Released(_) => self.expect_acquired(log, visit),
            Owner::Family(owner) if owner != family && needs_transfers(log.plan, visit.region) => {
                log.report(Hazard::Ownership, self.writes.first().map(|write| &write.actor), visit, |region| {
                    (
                        format!(
                            "{} needs the contents of {region} in family {family}, but family {owner} owns them \
                             (specification, \"Resource Sharing\")",
                            visit.actor
                        ),
                        format!(
                            "a release and an acquire, both with src_family = {owner}, dst_family = {family}, and a \
                             semaphore at ALL_COMMANDS between them; or sharing = \"concurrent\""
                        ),
                    )
                });
            }
            _ => self.take(log.plan, visit),
        }
    }

    pub fn expect_acquired(&self, log: &mut Log, visit: &Visit) {
        let Owner::Released(Half { transfer, .. }) = self.owner else { return };
        let (src, dst) = (transfer.src_family, transfer.dst_family);
        log.report(Hazard::Ownership, self.writes.first().map(|write| &write.actor), visit, |region| {
            (
                format!(
                    "{} needs the contents of {region}, which family {src} has released and family {dst} has not \
                     acquired (specification, \"Queue Family Ownership Transfer\")",
                    visit.actor
                ),
                format!("acquire it first, with src_family = {src}, dst_family = {dst}; or release it later"),
            )
        });
    }

    pub fn take(&mut self, plan: &Plan, visit: &Visit) {
        self.owner = match needs_transfers(plan, visit.region) {
            true => Owner::Family(plan.queues[visit.mark.queue].family),
            false => Owner::Anyone,
        };
    }

    /// Whether a release that matches `acquire` is pending.
    pub fn expect_release(&self, log: &mut Log, visit: &Visit, acquire: Half) -> bool {
        let families = |half: Half| (half.transfer.src_family, half.transfer.dst_family);
        let problem = match self.owner {
            Owner::Released(release) if families(release) != families(acquire) => "its release names other families",
            Owner::Released(release) if release.range != acquire.range => "its release names another range",
            Owner::Released(release) if release.layouts != acquire.layouts => "its release names other layouts",
            Owner::Released(_) => return true,
            _ => "no release is pending",
        };
        let (src, dst) = families(acquire);
        log.report(Hazard::Ownership, self.writes.first().map(|write| &write.actor), visit, |region| {
            (
                format!(
                    "{} takes {region} from family {src}, but {problem} (VUID-vkQueueSubmit2-commandBuffer-03879)",
                    visit.actor
                ),
                format!(
                    "after its last use in family {src}, a release with src_family = {src}, dst_family = {dst} and \
                     the same range and layouts"
                ),
            )
        });
        false
    }
}
