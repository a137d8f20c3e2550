//! The rules about a cell's layout, owner and contents, as opposed to the order of its accesses.

use super::cell::{Cell, Owner, TransferHalf};
use super::history::{Discard, History, PastAccess};
use super::layouts::meaning;
use super::log::{Consumer, Evidence, Log, Producer};
use super::memory::has_start;
use super::operation::{Access, Contents, Transition};
use super::stage_access::StageAccessSet;
use crate::sync::finding::{AccessKind, Mismatch, Problem};
use crate::sync::masks::{Aspects, Layout};
use crate::sync::plan::{Plan, Reach, ResourceKind, Sharing};

/// One access or transition, meeting the state of one cell.
pub struct StateCheck<'a> {
    pub plan: &'a Plan,
    pub log: &'a mut Log,
    pub consumer: &'a Consumer<'a>,
    pub aspect: Aspects,
}

impl StateCheck<'_> {
    /// Judges what an access needs of the cell, and notes what it leaves.
    pub fn access(&mut self, cell: &mut Cell, access: &Access) {
        match access.actor.reach {
            Reach::All | Reach::Gapped { .. } | Reach::Part { .. } => return self.real_access(cell, access),
            Reach::Spill => return,
            Reach::Perhaps => {}
        }
        // What may not happen changes nothing, but that it may have given the cell contents.
        self.real_access(&mut cell.clone(), access);
        if access.writes {
            cell.is_blank = false;
            cell.histories_in(None).for_each(|history| history.discarded = None);
        }
    }

    fn real_access(&mut self, cell: &mut Cell, access: &Access) {
        self.expect_layout(cell, access.layout);
        // The host belongs to no queue family, and LOAD_OP_NONE touches nothing.
        if !(access.begins - StageAccessSet::HOST).is_empty() {
            if access.needs_ownership {
                self.expect_owner(cell);
                // The shader may have overwritten all that matters, and later uses are not blamed if it has not.
                if access.contents == Contents::Defines && access.actor.reach != Reach::All {
                    self.take_ownership(cell);
                }
            } else {
                // A buffer can be overwritten after an unanswered release, but an image has lost its layout.
                if self.aspect != Aspects::NONE {
                    self.expect_acquired(cell);
                }
                self.take_ownership(cell);
            }
        }
        let is_own_load = |discard: &Discard| {
            let Consumer { actor, frame, .. } = *self.consumer;
            (discard.actor.kind, discard.actor.site, discard.frame) == (AccessKind::LoadOp, actor.site, frame)
        };
        let (layout, partly) = (cell.layout, access.contents_rect.is_none() && cell.has_some_contents());
        let is_blank = cell.is_blank;
        cell.is_blank &= !access.writes || access.contents == Contents::Discards;
        for history in cell.histories_in(access.contents_rect) {
            match access.contents {
                Contents::Needs => self.expect_contents(history, partly),
                Contents::Leaves if access.writes && access.actor.reach != Reach::All => {
                    history.discarded.iter_mut().for_each(|discard| discard.is_partly_rewritten = true)
                }
                Contents::Leaves => {}
                Contents::Discards if is_blank => {}
                Contents::Defines => history.discarded = None,
                Contents::Discards => self.discard(history, layout.filter(|_| history.discarded.is_none())),
                Contents::Stores => drop(history.discarded.take_if(|discard| is_own_load(discard))),
            }
        }
    }

    /// The same for a transition. Returns false for an acquire that answers no release.
    pub fn transition(&mut self, cell: &mut Cell, transition: &Transition) -> bool {
        let (kind, [old, new]) = (self.consumer.actor.kind, transition.layouts);
        let range = self.consumer.actor.region.range;
        let half = transition.transfer.map(|transfer| TransferHalf { transfer, range, layouts: transition.layouts });
        let mut is_matched = true;
        if let (AccessKind::Acquire, Some(half)) = (kind, half) {
            is_matched = self.expect_release(cell, half);
        } else if transition.changes_layout() && old == Layout::UNDEFINED {
            let (layout, is_blank) = (cell.layout, cell.is_blank);
            cell.histories_in(None).filter(|_| !is_blank).for_each(|history| self.discard(history, layout));
        } else {
            self.expect_owner(cell);
            if old != Layout::UNDEFINED {
                self.expect_layout(cell, old);
            }
        }
        match (kind, half) {
            (AccessKind::Release, Some(half)) => cell.owner = Owner::Released(half),
            _ => self.take_ownership(cell),
        }
        if transition.changes_layout() {
            (cell.layout, cell.mistaken_for) = (Some(new), None);
        }
        is_matched
    }

    /// Presentation needs the contents in PRESENT_SRC. The plan does not say which family presents.
    pub fn presentation(&mut self, cell: &mut Cell) {
        self.expect_layout(cell, Layout::PRESENT_SRC_KHR);
        let partly = cell.has_some_contents();
        cell.histories().for_each(|history| self.expect_contents(history, partly));
        self.expect_acquired(cell);
    }

    fn discard(&self, history: &mut History, real_layout: Option<Layout>) {
        let Consumer { actor, frame, .. } = *self.consumer;
        history.discarded = Some(Discard { actor: actor.clone(), frame, real_layout, is_partly_rewritten: false });
    }

    fn report(&mut self, evidence: impl FnOnce(&Self) -> Evidence) {
        let resource = &self.plan.resources[self.consumer.actor.region.resource];
        if self.log.is_reporting() || has_start(resource) {
            let evidence = evidence(self);
            self.log.add(self.consumer, evidence);
        }
    }

    fn family(&self) -> u32 {
        self.plan.queues[self.consumer.actor.queue].family
    }

    /// What a new transition would have to follow on the queues of `family`.
    fn last_use(&self, cell: &Cell, family: u32) -> Option<Producer> {
        Producer::latest(cell, self.consumer, |access: &PastAccess| {
            let is_on_device =
                access.actor.kind != AccessKind::Presentation && !access.mark.pairs.meets(StageAccessSet::HOST);
            is_on_device && self.plan.queues.get(access.actor.queue).is_some_and(|queue| queue.family == family)
        })
    }

    fn expect_layout(&mut self, cell: &mut Cell, expected: Layout) {
        let actual = *cell.layout.get_or_insert(expected);
        if self.aspect == Aspects::NONE || meaning(actual, self.aspect) == meaning(expected, self.aspect) {
            return;
        }
        if !self.consumer.actor.kind.is_transition() {
            cell.mistaken_for = Some(expected);
        } else if cell.mistaken_for == Some(expected) {
            return;
        }
        self.report(|check| {
            Evidence::new(Problem::WrongLayout { expected, actual }, check.last_use(cell, check.family()))
        });
    }

    fn expect_contents(&mut self, history: &History, partly: bool) {
        let Some(Discard { actor, frame, real_layout, is_partly_rewritten }) = &history.discarded else { return };
        self.report(|check| {
            let (pairs, frames_ago) = (actor.pairs, (check.consumer.frame - frame) as u32);
            let producer =
                Producer { actor: actor.clone(), frames_ago, tick: 0, pairs, is_merged: false, is_after_set: false };
            let aliased = actor.region.resource != check.consumer.actor.region.resource;
            Evidence {
                real_layout: *real_layout,
                is_certain: !partly && !is_partly_rewritten,
                ..Evidence::new(Problem::LostContents { aliased, partly }, Some(producer))
            }
        });
    }

    /// Whether the contents stay behind when another family uses the resource without a transfer.
    fn needs_transfers(&self) -> bool {
        let resource = &self.plan.resources[self.consumer.actor.region.resource];
        let is_implicit =
            resource.is_buffer() || matches!(resource.kind, ResourceKind::Image { implicit_transfer: true, .. });
        resource.sharing == Sharing::Exclusive && !(self.plan.maintenance9 && is_implicit)
    }

    fn take_ownership(&self, cell: &mut Cell) {
        cell.owner = if self.needs_transfers() { Owner::Family(self.family()) } else { Owner::Anyone };
    }

    /// The first use of all takes ownership.
    fn expect_owner(&mut self, cell: &mut Cell) {
        let family = self.family();
        match cell.owner {
            Owner::Released(_) => self.expect_acquired(cell),
            Owner::Family(owner) if owner != family && self.needs_transfers() => {
                self.report(|check| Evidence::new(Problem::NotOwner { family, owner }, check.last_use(cell, owner)));
            }
            _ => self.take_ownership(cell),
        }
    }

    fn expect_acquired(&mut self, cell: &Cell) {
        let Owner::Released(release) = cell.owner else { return };
        let (src_family, dst_family) = (release.transfer.src_family, release.transfer.dst_family);
        self.report(|check| Evidence {
            release: Some(release),
            ..Evidence::new(Problem::NotAcquired { src_family, dst_family }, check.last_use(cell, src_family))
        });
    }

    /// Whether a release that matches `acquire` is pending.
    fn expect_release(&mut self, cell: &Cell, acquire: TransferHalf) -> bool {
        let families = |half: TransferHalf| (half.transfer.src_family, half.transfer.dst_family);
        let release = if let Owner::Released(release) = cell.owner { Some(release) } else { None };
        let mismatch = match release {
            None => Mismatch::NoRelease,
            Some(release) if families(release) != families(acquire) => Mismatch::Families,
            Some(release) if release.range != acquire.range => Mismatch::Range,
            Some(release) if release.layouts != acquire.layouts => Mismatch::Layouts,
            Some(_) => return true,
        };
        let src_family = acquire.transfer.src_family;
        self.report(|check| {
            let owned = release.is_some() || cell.owner == Owner::Family(src_family);
            let producer = check.last_use(cell, src_family).filter(|_| owned);
            Evidence { release, ..Evidence::new(Problem::UnmatchedAcquire { src_family, mismatch }, producer) }
        });
        false
    }
}
