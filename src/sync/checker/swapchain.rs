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

    fn actor(&self, site: Site, queue: QueueId) -> Rc<Actor> {
        let (kind, region, pairs) = (AccessKind::Presentation, self.image, StageAccessSet::NONE);
        Rc::new(Actor {
            site,
            plan_number: 0,
            kind,
            name: None,
            queue,
            region,
            pairs,
            atomic: false,
            render_pass: None,
        })
    }

    /// The image may still be on screen until its semaphore is signalled.
    pub fn acquire(&self, plan: &Plan, log: &mut Log, device: &mut DeviceState, semaphores: &mut SemaphoreStates) {
        let sequence = Sequence::Presentation(self.image.resource);
        let mark = Mark { sequence, pairs: StageAccessSet::TOP, tick: device.advance() };
        let read = PastAccess::new(&self.actor(Site::default(), QueueId::new(0)), device.memory.frame, mark, None);
        device.memory.change(self.image, |cell, _| {
            for history in cell.histories_in(None) {
                history.writes.clear();
                history.reads.retain(|read| read.mark.sequence != sequence);
                history.reads.push(read.clone());
            }
        });
        let mut known = Clock::default();
        known.insert(Level::Visible, Mark { tick: device.advance(), ..mark });
        semaphores.acquire(plan, log, self.acquired, known);
    }

    pub fn present(&self, plan: &Plan, log: &mut Log, device: &mut DeviceState, semaphores: &mut SemaphoreStates) {
        let (tick, frame) = (device.advance(), device.memory.frame);
        let Some((site, signalled)) = semaphores.present(plan, self.presented, tick) else {
            let mut is_written = false;
            device.memory.change(self.image, |cell, _| is_written |= cell.histories().any(|it| !it.writes.is_empty()));
            if is_written {
                log.add_invalid(self.never_presented(plan));
            }
            return;
        };
        let known = signalled.get().expect("every submit has run");
        let actor = self.actor(site, plan.submits[site.submit].queue);
        device.memory.change(self.image, |cell, piece| {
            let consumer = &Consumer { actor: &actor, frame, tick, first_scope_end: tick, span: Some(piece.span) };
            StateCheck { plan, log, consumer, aspect: piece.aspect }.presentation(cell);
            for history in cell.histories_in(None) {
                for write in &history.writes {
                    let (pairs, order) = (StageAccessSet::TOP, Missing::Order);
                    let lacking = if write.is_complete(known) { StageAccessSet::NONE } else { pairs };
                    let hazard = Hazard::ReadAfterWrite;
                    log.conflict(
                        write,
                        consumer,
                        Conflict { hazard, required: order, pairs, lacking, missing: order, aliased: false },
                    );
                }
                // What presentation has waited for is over before the image is acquired again.
                history.reads.retain(|read| !read.is_complete(known));
            }
        });
    }

    fn never_presented(&self, plan: &Plan) -> Finding {
        let last = plan.submits.len() - 1;
        let fix = vec![Amendment::AddSignal(last, Signal::new(self.presented, Stages::ALL_COMMANDS))];
        let finding = Finding::invalid(Site::of_submit(last), Violation::NeverPresented(self.presented), fix);
        Finding { region: Some(self.image), ..finding }
    }
}
