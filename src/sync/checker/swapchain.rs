//! The presentation engine: a reader on a queue of its own, which only the swapchain's semaphores reach.

use super::clock::{Clock, Level, Mark};
use super::finding::{Finding, Site};
use super::frame::Frame;
use super::lanes::Lanes;
use super::log::{Gap, Visit};
use super::memory::{Access, Actor, Deed};
use crate::sync::masks::Layout;
use crate::sync::plan::{Hazard, Name, Plan, Region, ResourceKind};

const PRESENTATION: Actor = Actor { deed: Deed::Presentation, pass: None };

/// Each swapchain's image, its presentation queue and its two semaphores.
fn swapchains(plan: &Plan) -> impl Iterator<Item = (Region, usize, &Name, &Name)> {
    let found = plan.resources.iter().enumerate().filter_map(|(index, resource)| match &resource.kind {
        ResourceKind::Swapchain { acquired, presented } => {
            Some((Region { resource: index, frames_ago: 0, range: resource.kind.whole() }, acquired, presented))
        }
        _ => None,
    });
    found.zip(plan.queues.len()..).map(|((region, acquired, presented), queue)| (region, queue, acquired, presented))
}

impl Frame<'_> {
    pub fn acquire_swapchains(&mut self) {
        let frame = self.log.frame;
        for (region, queue, acquired, _) in swapchains(self.log.plan) {
            let mark = Mark { queue, lanes: Lanes::TOP, tick: self.state.advance() };
            self.state.memory[region.resource].visit(frame, 0, region.range, |cell, _| {
                cell.writes.clear();
                cell.reads = vec![Access::new(PRESENTATION, frame, mark)];
            });
            let mut clock = Clock::default();
            clock.learn(Level::Published, Mark { tick: self.state.advance(), ..mark });
            self.signals.insert(acquired.clone(), clock);
        }
    }

    pub fn present_swapchains(&mut self) {
        let plan = self.log.plan;
        for (region, queue, _, presented) in swapchains(plan) {
            let signal = plan.submits.iter().enumerate().find_map(|(index, submit)| {
                let entry = submit.signals.iter().position(|signal| signal.semaphore == *presented)?;
                Some(Site { submit: index, command: None, entry: Some(submit.waits.len() + entry) })
            });
            let mark = Mark { queue, lanes: Lanes::TOP, tick: self.state.advance() };
            let log = &mut self.log;
            self.state.memory[region.resource].visit(log.frame, 0, region.range, |cell, aspect| {
                let (Some(site), Some(clock)) = (signal, self.signals.get(presented)) else {
                    if !cell.writes.is_empty() {
                        log.findings.push(never_presented(plan, region, presented));
                    }
                    return;
                };
                let visit = Visit { site, region, actor: PRESENTATION, mark, first_scope_end: None };
                log.enter(cell);
                cell.expect_layout(log, &visit, Layout::PRESENT_SRC_KHR, aspect);
                cell.expect_contents(log, &visit);
                cell.expect_acquired(log, &visit);
                for write in &cell.writes {
                    let ordered = write.is_done(clock);
                    let lanes = if ordered { Lanes::NONE } else { mark.lanes };
                    log.conflict(write, &visit, Gap { kind: Hazard::ReadAfterWrite, memory: false, lanes, ordered });
                }
            });
        }
    }
}

fn never_presented(plan: &Plan, region: Region, presented: &Name) -> Finding {
    Finding::invalid(
        Site { submit: plan.submits.len() - 1, ..Site::default() },
        plan.resources[region.resource].name.clone(),
        format!(
            "presentation waits for `{presented}`, which nothing signals (VUID-vkQueuePresentKHR-pWaitSemaphores-03268)"
        ),
        format!(
            "add signal = [{{ semaphore = {presented:?}, stage = \"ALL_COMMANDS\" }}] to the last submit that uses it"
        ),
    )
}
