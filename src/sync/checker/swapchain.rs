//! The presentation engine: a reader in a sequence of its own, which only the swapchain's semaphores reach.

use super::clock::{Clock, Level, Mark, Sequence};
use super::contents::StateCheck;
use super::execution::DeviceState;
use super::history::PastAccess;
use super::log::{Conflict, Consumer, Log};
use super::operation::Actor;
use super::semaphores::SemaphoreStates;
use super::stage_access::StageAccessSet;
use crate::sync::amendment::Amendment;
use crate::sync::finding::{AccessKind, Finding, Missing, Violation};
use crate::sync::masks::Stages;
use crate::sync::plan::{Hazard, Plan, QueueId, Region, ResourceKind, SemaphoreId, Signal, Site};
use std::collections::HashSet;
use std::rc::Rc;

/// A swapchain that a plan makes use of.
pub struct UsedSwapchain {
    pub image: Region,
    acquired: SemaphoreId,
    presented: SemaphoreId,
}

impl UsedSwapchain {
    /// Those whose image or semaphores the plan names. One that is only declared is never acquired.
    pub fn all(plan: &Plan) -> Vec<Self> {
        let declared = plan.resources.iter_enumerated().filter_map(|(id, resource)| match resource.kind {
            ResourceKind::Swapchain { acquired, presented } => {
                Some(Self { image: plan.whole(id), acquired, presented })
            }
            _ => None,
        });
        let mut swapchains: Vec<_> = declared.collect();
        swapchains.retain(|swapchain| {
            let own = HashSet::from([swapchain.acquired, swapchain.presented]);
            plan.submits.iter().any(|submit| {
                submit.waits.iter().any(|wait| own.contains(&wait.semaphore))
                    || submit.signals.iter().any(|signal| own.contains(&signal.semaphore))
            }) || plan.regions().any(|region| region.resource == swapchain.image.resource)
        });
        swapchains
    }

    pub fn acquire(&self, plan: &Plan, log: &mut Log, device: &mut DeviceState, semaphores: &mut SemaphoreStates) {
        let mut known = Clock::default();
        known.insert(Level::Visible, hand_out(self.image, device));
        semaphores.acquire(plan, log, self.acquired, known);
    }

    pub fn present(&self, plan: &Plan, log: &mut Log, device: &mut DeviceState, semaphores: &mut SemaphoreStates) {
        let Some((site, signalled)) = semaphores.present(plan, self.presented, device.advance()) else {
            let mut is_written = false;
            device.memory.change(self.image, |cell, _| is_written |= cell.histories().any(|it| !it.writes.is_empty()));
            if is_written {
                log.add_invalid(self.never_presented(plan));
            }
            return;
        };
        let actor = Rc::new(Actor::new(site, AccessKind::Presentation, plan.submits[site.submit].queue, self.image));
        show(plan, log, device, &actor, signalled.get().expect("every submit has run"));
    }

    fn never_presented(&self, plan: &Plan) -> Finding {
        let last = plan.submits.len() - 1;
        let fix = vec![Amendment::AddSignal(last, Signal::new(self.presented, Stages::ALL_COMMANDS))];
        let finding = Finding::invalid(Site::of_submit(last), Violation::NeverPresented(self.presented), fix);
        Finding { region: Some(self.image), ..finding }
    }
}

/// An image that is acquired may still be on screen. Returns what the acquire's signal comes after.
pub fn hand_out(image: Region, device: &mut DeviceState) -> Mark {
    let sequence = Sequence::Presentation(image.resource);
    let mark = Mark { sequence, pairs: StageAccessSet::TOP, tick: device.advance() };
    let actor = Rc::new(Actor::new(Site::default(), AccessKind::Presentation, QueueId::new(0), image));
    let read = PastAccess::new(&actor, device.memory.frame, mark, None);
    device.memory.change(image, |cell, _| {
        for history in cell.histories_in(None) {
            history.writes.clear();
            history.reads.retain(|read| read.mark.sequence != sequence);
            history.reads.push(read.clone());
        }
    });
    Mark { tick: device.advance(), ..mark }
}

/// Judges the presentation of an image, which has waited for `known`.
pub fn show(plan: &Plan, log: &mut Log, device: &mut DeviceState, actor: &Rc<Actor>, known: &Clock) {
    let (tick, frame) = (device.advance(), device.memory.frame);
    device.memory.change(actor.region, |cell, piece| {
        let consumer = &Consumer { actor, frame, tick, first_scope_end: tick, span: Some(piece.span) };
        StateCheck { plan, log, consumer, aspect: piece.aspect }.presentation(cell);
        for history in cell.histories_in(None) {
            for write in &history.writes {
                let (pairs, order) = (StageAccessSet::TOP, Missing::Order);
                let lacking = if write.is_complete(known) { StageAccessSet::NONE } else { pairs };
                let (hazard, is_unaided) = (Hazard::ReadAfterWrite, write.is_over_unaided(known));
                let conflict = Conflict { hazard, required: order, pairs, lacking, missing: order, is_unaided };
                log.conflict(write, consumer, conflict);
            }
            // What presentation has waited for is over before the image is acquired again.
            history.reads.retain(|read| !read.is_complete(known));
        }
    });
}
