//! The rules about a cell's layout, owner and contents, as opposed to the order of its accesses.

use super::log::{Log, Visit};
use super::memory::{Cell, Half, Owner};
use super::mend;
use crate::sync::masks::{Accesses, Aspects, Layout};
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

/// Whether an image in this layout can take an access of this kind at all.
pub fn permits(layout: Layout, aspect: Aspects, access: Accesses) -> bool {
    let depth = Accesses::DEPTH_STENCIL_ATTACHMENT_READ | Accesses::DEPTH_STENCIL_ATTACHMENT_WRITE;
    let color = Accesses::COLOR_ATTACHMENT_READ
        | Accesses::COLOR_ATTACHMENT_WRITE
        | Accesses::COLOR_ATTACHMENT_READ_NONCOHERENT_EXT;
    let sampled = Accesses::SHADER_READ | Accesses::SHADER_SAMPLED_READ | Accesses::INPUT_ATTACHMENT_READ;
    let permitted = match meaning(layout, aspect) {
        Layout::UNDEFINED | Layout::PRESENT_SRC_KHR => return false,
        Layout::TRANSFER_SRC_OPTIMAL => Accesses::TRANSFER_READ,
        Layout::TRANSFER_DST_OPTIMAL => Accesses::TRANSFER_WRITE,
        // A depth resolve counts as a colour attachment access.
        Layout::ATTACHMENT_OPTIMAL if aspect != Aspects::COLOR => color | depth,
        Layout::ATTACHMENT_OPTIMAL => color,
        Layout::READ_ONLY_OPTIMAL => sampled | depth,
        Layout::SHADER_READ_ONLY_OPTIMAL => sampled,
        _ => return true,
    };
    (permitted | Accesses::MEMORY_READ | Accesses::MEMORY_WRITE).contains(access)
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
        let rule = match visit.actor.is_barrier() {
            true if self.mistaken_for == Some(stated) => return,
            true => "VUID-VkImageMemoryBarrier2-oldLayout-01197",
            false => {
                self.mistaken_for = Some(stated);
                "specification, \"Image Layout Matching Rules\""
            }
        };
        let plan = log.plan;
        log.report(Hazard::Layout, self.writes.first().map(|write| &write.actor), visit, |region| {
            (
                format!("{} expects {region} in {stated:?}, but it is in {actual:?} ({rule})", visit.actor),
                mend::layout_change(plan, visit, self, actual, stated),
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
        let (plan, frame) = (log.plan, log.frame);
        let family = plan.queues[visit.mark.queue].family;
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
                        mend::transfer(plan, visit, self, owner, frame),
                    )
                });
            }
            _ => self.take(log.plan, visit),
        }
    }

    pub fn expect_acquired(&self, log: &mut Log, visit: &Visit) {
        let Owner::Released(release) = self.owner else { return };
        let (plan, src, dst) = (log.plan, release.transfer.src_family, release.transfer.dst_family);
        log.report(Hazard::Ownership, self.writes.first().map(|write| &write.actor), visit, |region| {
            (
                format!(
                    "{} needs the contents of {region}, which family {src} has released and family {dst} has not \
                     acquired (specification, \"Queue Family Ownership Transfer\")",
                    visit.actor
                ),
                mend::acquire(plan, visit, release),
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
        let (plan, frame, src) = (log.plan, log.frame, acquire.transfer.src_family);
        log.report(Hazard::Ownership, self.writes.first().map(|write| &write.actor), visit, |region| {
            (
                format!(
                    "{} takes {region} from family {src}, but {problem} (VUID-vkQueueSubmit2-commandBuffer-03879)",
                    visit.actor
                ),
                match self.owner {
                    Owner::Released(release) => format!(
                        "make the halves agree: the release has {{ {} }}, and the acquire {{ {} }}",
                        mend::half(plan, visit.region, release),
                        mend::half(plan, visit.region, acquire)
                    ),
                    _ => mend::release(plan, visit, self, acquire, frame),
                },
            )
        });
        false
    }
}
