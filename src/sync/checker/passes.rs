//! Judges what a pass reads and writes.

use super::clock::{Clock, Mark, QueueState};
use super::finding::Site;
use super::frame::Frame;
use super::lanes::Lanes;
use super::log::{Gap, Log, Visit};
use super::memory::{Access, Actor, Cell, Deed};
use crate::sync::masks::{Accesses, Stages};
use crate::sync::plan::{Hazard, Pass, Plan, Use};

/// Reads by render pass objects do not stand in for each other, so their number needs a bound.
const MOST_READS: usize = 64;

/// The lanes on which a use meets earlier accesses, and those on which later ones meet it.
struct Footprint {
    stated: Lanes,
    reads: Lanes,
    first_writes: Lanes,
    last_writes: Lanes,
}

impl Footprint {
    fn new(plan: &Plan, queue: usize, usage: &Use) -> Self {
        let stated = Lanes::of(usage.scope) & Lanes::on(plan.queues[queue].kind);
        let writes = stated.writes();
        if !usage.discard || writes.is_empty() {
            return Self { stated, reads: stated - writes, first_writes: writes, last_writes: writes };
        }
        // A cleared attachment's accesses lie between its load and its store, which for depth have a stage each.
        let (early, late) = (Stages::EARLY_FRAGMENT_TESTS, Stages::LATE_FRAGMENT_TESTS);
        let both = Lanes::of_accesses(Accesses::DEPTH_STENCIL_ATTACHMENT_WRITE);
        let without = |stage| if writes.contains(both) { writes - Lanes::of_stages(stage) } else { writes };
        Self { stated, reads: Lanes::NONE, first_writes: without(late), last_writes: without(early) }
    }
}

/// What is known when a pass runs.
struct Context<'a> {
    queues: &'a [QueueState],
    host: &'a Clock,
    is_render_pass_object: bool,
}

impl Frame<'_> {
    /// All of a pass's reads come before its writes.
    pub fn pass(&mut self, site: Site, pass: &Pass) {
        let tick = self.state.advance();
        let (plan, frame) = (self.log.plan, self.log.frame);
        let queue = plan.submits[site.submit].queue;
        let context = Context {
            queues: &self.state.queues,
            host: &self.state.host,
            is_render_pass_object: pass.subpass.is_some(),
        };
        for writing in [false, true] {
            for (entry, usage) in pass.uses.iter().enumerate() {
                let footprint = Footprint::new(plan, queue, usage);
                let lanes = if writing { footprint.first_writes } else { footprint.reads };
                if lanes.is_empty() {
                    continue;
                }
                let actor = Actor { deed: Deed::Pass, pass: Some(pass.name.clone()) };
                let (region, mark) = (usage.region, Mark { queue, lanes: footprint.stated, tick });
                let (log, visit) =
                    (&mut self.log, Visit { site: site.at_entry(entry), region, actor, mark, first_scope_end: None });
                self.state.memory[region.resource].visit(frame, region.frames_ago, region.range, |cell, aspect| {
                    log.enter(cell);
                    cell.expect_layout(log, &visit, usage.layout, aspect);
                    if writing {
                        context.write(log, &visit, cell, &footprint);
                    } else {
                        if !usage.discard {
                            cell.expect_contents(log, &visit);
                        }
                        context.read(log, &visit, cell, lanes - Lanes::HOST);
                        context.read_on_host(log, &visit, cell, lanes & Lanes::HOST);
                    }
                });
            }
        }
    }
}

impl Context<'_> {
    fn read(&self, log: &mut Log, visit: &Visit, cell: &mut Cell, lanes: Lanes) {
        if lanes.is_empty() {
            return;
        }
        cell.expect_owner(log, visit);
        for write in &cell.writes {
            self.follow(log, write, visit, lanes, Hazard::ReadAfterWrite, true);
        }
        self.remember_read(log, visit, cell, lanes);
    }

    /// The host reads at once what it has already waited for, and anything else after its wait for this frame.
    fn read_on_host(&self, log: &mut Log, visit: &Visit, cell: &mut Cell, lanes: Lanes) {
        if lanes.is_empty() {
            return;
        }
        let ordered = log.plan.frames_in_flight.is_some() || log.plan.serialize;
        for write in &cell.writes {
            let mut queues = self.queues.iter().enumerate();
            let seen = queues.any(|(queue, state)| write.unseen(Mark { queue, lanes, ..visit.mark }, state).is_empty());
            let lanes = if seen && ordered { Lanes::NONE } else { lanes };
            log.conflict(write, visit, Gap { kind: Hazard::ReadAfterWrite, memory: true, lanes, ordered });
        }
        if !cell.writes.iter().all(|write| write.is_done(self.host)) {
            self.remember_read(log, visit, cell, lanes);
        }
    }

    fn remember_read(&self, log: &Log, visit: &Visit, cell: &mut Cell, lanes: Lanes) {
        let mark = Mark { lanes, ..visit.mark };
        // Whatever waits for this read waits for earlier ones on its lanes, unless it waits for this pass alone.
        cell.reads.retain_mut(|read| {
            if read.mark.queue == mark.queue
                && (!self.is_render_pass_object || read.unordered(mark, &self.queues[mark.queue]).is_empty())
            {
                read.mark.lanes -= lanes;
            }
            !read.mark.lanes.is_empty()
        });
        if self.is_render_pass_object && cell.reads.len() >= MOST_READS {
            let alike = cell.reads.iter().position(|read| read.mark.queue == mark.queue && read.mark.lanes == lanes);
            if let Some(oldest) = alike {
                cell.reads.remove(oldest);
            }
        }
        cell.reads.push(Access::new(visit.actor.clone(), log.frame, mark));
    }

    fn write(&self, log: &mut Log, visit: &Visit, cell: &mut Cell, footprint: &Footprint) {
        let (tick, lanes) = (visit.mark.tick, footprint.first_writes);
        let last_write = cell.writes.first().map_or(0, |write| write.mark.tick);
        for read in cell.reads.iter().filter(|read| read.mark.tick != tick) {
            self.follow(log, read, visit, lanes, Hazard::WriteAfterRead, false);
        }
        // A read in between has been judged against the last write, and has seen to its availability.
        if last_write != tick && !cell.reads.iter().any(|read| last_write < read.mark.tick && read.mark.tick < tick) {
            let reads_first = cell.reads.iter().any(|read| read.mark.tick == tick);
            for write in &cell.writes {
                let memory = !reads_first && write.actor.deed != Deed::Release;
                let same_stages = reads_first && Lanes::of_stages(footprint.reads.scope().stages).contains(lanes);
                if !same_stages {
                    self.follow(log, write, visit, lanes, Hazard::WriteAfterWrite, memory);
                }
            }
        }
        cell.writes.retain(|write| write.mark.tick == tick && !footprint.last_writes.meets(write.mark.lanes));
        cell.reads.retain(|read| read.mark.tick == tick);
        cell.discarded_by = None;
        // Submitting makes the host's writes visible, so they leave nothing to wait for.
        for lanes in (footprint.last_writes - Lanes::HOST).each() {
            cell.writes.push(Access::new(visit.actor.clone(), log.frame, Mark { lanes, ..visit.mark }));
            cell.take(log.plan, visit);
        }
    }

    fn follow(&self, log: &mut Log, earlier: &Access, visit: &Visit, lanes: Lanes, kind: Hazard, memory: bool) {
        if earlier.is_published(self.host) {
            return;
        }
        let queue = &self.queues[visit.mark.queue];
        let later = Mark { lanes: lanes - Lanes::HOST, ..visit.mark };
        let unordered = earlier.unordered(later, queue) | (lanes & Lanes::HOST);
        let lacking = match memory {
            true => unordered | queue.order.lacking(earlier.unseen(later, queue), |clock| earlier.is_published(clock)),
            false => unordered,
        };
        log.conflict(earlier, visit, Gap { kind, memory, lanes: lacking, ordered: unordered.is_empty() });
    }
}
