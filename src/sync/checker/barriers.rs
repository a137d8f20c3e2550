//! Applies barriers, events and subpass dependencies, and judges the layout changes and transfers that they make.

use super::calls::{self, Entry, Role};
use super::clock::{Clock, Level, Mark, Tick};
use super::finding::Site;
use super::frame::Frame;
use super::lanes::Lanes;
use super::log::{Gap, Log, Visit};
use super::memory::{Access, Cell, Deed, Half, Neighbours, Owner};
use crate::sync::masks::{Aspects, Layout};
use crate::sync::plan::{Barrier, Hazard, Pass, SubpassDependencies};

/// The first halves of a call's dependencies: what is known once their first scopes have been waited for.
#[derive(Clone)]
pub struct Sources {
    pub queue: usize,
    tick: Tick,
    clocks: Vec<Clock>,
    /// A legacy call's own execution dependency, which the far side of a transfer does not escape.
    shared: Option<(Clock, Lanes)>,
}

/// A call as it was applied, for advice.
pub struct Applied {
    pub site: Site,
    /// When its first scope ends and its second begins. They differ for an event.
    pub ticks: (Tick, Tick),
}

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Queue,
    /// The second scope is one render pass.
    IntoPass,
    /// The first scope is one render pass.
    OutOfPass,
}

impl Frame<'_> {
    pub fn begin_call(&mut self, site: Site, barriers: &[Barrier]) -> Sources {
        let plan = self.log.plan;
        let queue = plan.submits[site.submit].queue;
        let mut sources = self.sources(queue, &calls::entries(plan, queue, barriers), Level::Done);
        sources.shared = calls::shared_stages(plan, barriers).map(|(src, dst)| {
            let scope = Mark { queue, lanes: Lanes::up_to(src), tick: sources.tick };
            (self.state.queues[queue].source(Level::Done, scope), Lanes::onward_from(dst))
        });
        sources
    }

    pub fn end_call(&mut self, site: Site, barriers: &[Barrier], sources: Sources, near: Neighbours) {
        let (entries, begun) = (calls::entries(self.log.plan, sources.queue, barriers), sources.tick);
        let tick = self.apply(site.at_entry(0), &entries, sources, Reach::Queue, near);
        if let Some(applied) = &mut self.applied {
            applied.push(Applied { site, ticks: (begun, tick) });
        }
    }

    pub fn render_pass(&mut self, site: Site, pass: &Pass, dependencies: &SubpassDependencies) {
        let plan = self.log.plan;
        let queue = plan.submits[site.submit].queue;
        let [incoming, outgoing] =
            [&dependencies.incoming, &dependencies.outgoing].map(|list| calls::subpass_entries(plan, queue, list));
        let near = Neighbours { before: Some(&pass.name), after: None };
        let outside = self.state.queues[queue].clone();
        let sources = self.sources(queue, &incoming, Level::Done);
        self.apply(site.at_entry(pass.uses.len()), &incoming, sources, Reach::IntoPass, near);
        self.pass(site, pass);
        let state = &mut self.state.queues[queue];
        (state.order, state.visibility) = (outside.order, outside.visibility);

        let pass_tick = self.state.tick;
        let sources = self.sources(queue, &outgoing, Level::Chained);
        for (region, entry) in pass.uses.iter().flat_map(|usage| outgoing.iter().map(|entry| (usage.region, entry))) {
            let dependency = Mark { queue, lanes: Lanes::onward_from(entry.dst.stages), tick: sources.tick };
            self.state.memory[region.resource].visit(self.log.frame, region.frames_ago, region.range, |cell, _| {
                let own = cell.reads.iter_mut().chain(&mut cell.writes).filter(|own| own.mark.tick == pass_tick);
                for access in own.filter(|own| Lanes::up_to(entry.src.stages).contains(own.mark.lanes)) {
                    access.ordered_by.push(dependency);
                    if Lanes::of(entry.src).writes().contains(access.mark.lanes) {
                        access.hand_on(dependency, Lanes::of(entry.dst));
                    }
                }
            });
        }
        let first = site.at_entry(pass.uses.len() + incoming.len());
        self.apply(first, &outgoing, sources, Reach::OutOfPass, near);
    }

    /// Entries of one call do not chain with each other, so all look at the queue before any changes it.
    fn sources(&mut self, queue: usize, entries: &[Entry], level: Level) -> Sources {
        let tick = self.state.advance();
        let state = &self.state.queues[queue];
        let source = |entry: &Entry| state.source(level, Mark { queue, lanes: Lanes::up_to(entry.src.stages), tick });
        Sources { queue, tick, clocks: entries.iter().map(source).collect(), shared: None }
    }

    fn apply(&mut self, first: Site, entries: &[Entry], mut sources: Sources, reach: Reach, near: Neighbours) -> Tick {
        let (queue, tick) = (sources.queue, self.state.advance());
        self.update_clocks(entries, &mut sources, reach);
        let second_scope = |entry: &Entry| Mark { queue, lanes: Lanes::onward_from(entry.dst.stages), tick };
        let frame = self.log.frame;
        for (entry, clock) in entries.iter().zip(&sources.clocks) {
            let Some(region) = entry.barrier.region.filter(|_| reach == Reach::Queue && deed(entry).is_none()) else {
                continue;
            };
            self.state.memory[region.resource].visit(frame, region.frames_ago, region.range, |cell, _| {
                for write in cell.writes.iter_mut().filter(|write| write.is_available(clock)) {
                    write.hand_on(second_scope(entry), Lanes::of(entry.dst));
                }
            });
        }

        // A render pass changes layouts after all its dependencies' first scopes, and before all their second ones.
        let mut joint = (Clock::default(), Lanes::NONE, Lanes::NONE);
        for (entry, clock) in entries.iter().zip(&sources.clocks).filter(|_| reach != Reach::Queue) {
            joint.0.join(clock);
            joint.1 |= second_scope(entry).lanes;
            joint.2 |= Lanes::of(entry.dst);
        }
        // In a legacy call they come after the availability operations of its global barriers, too.
        let globals = entries.iter().zip(&sources.clocks).filter(|(entry, _)| entry.barrier.region.is_none());
        for (entry, clock) in globals.filter(|_| sources.shared.is_some()) {
            joint.0.join(clock);
            joint.2 |= Lanes::of(entry.dst);
        }
        for (index, (entry, clock)) in entries.iter().zip(&mut sources.clocks).enumerate() {
            let (Some(region), Some(deed)) = (entry.barrier.region, deed(entry)) else { continue };
            let (mut mark, mut visible_to) = (second_scope(entry), Lanes::of(entry.dst));
            if entry.role == Role::Plain {
                clock.join(&joint.0);
                mark.lanes |= joint.1;
                visible_to |= joint.2;
            }
            let site = first.at_entry(first.entry.unwrap_or(0) + index);
            let visit = Visit { site, region, actor: near.actor(deed), mark, first_scope_end: Some(sources.tick) };
            let own_tick = (reach == Reach::OutOfPass).then_some(sources.tick);
            let rewrite = Rewrite { entry, visit, clock, host: &self.state.host, own_tick, visible_to };
            self.state.memory[region.resource].visit(frame, region.frames_ago, region.range, |cell, aspect| {
                rewrite.apply(&mut self.log, cell, aspect);
            });
        }
        tick
    }

    /// Also adds to each source what its entry makes available.
    fn update_clocks(&mut self, entries: &[Entry], sources: &mut Sources, reach: Reach) {
        let state = &mut self.state.queues[sources.queue];
        if let Some((clock, lanes)) = &sources.shared {
            state.order.teach(*lanes, clock);
        }
        for (entry, clock) in entries.iter().zip(&mut sources.clocks) {
            let written = Lanes::of(entry.src).writes() - Lanes::HOST;
            let flushed = Mark { queue: sources.queue, lanes: written, tick: sources.tick };
            let is_global = entry.barrier.region.is_none() || reach != Reach::Queue;
            if is_global && reach != Reach::OutOfPass {
                clock.learn(Level::Available, flushed);
            }
            let blocked = Lanes::onward_from(entry.dst.stages);
            state.order.teach(blocked, clock);
            if reach == Reach::IntoPass {
                state.passed.teach(blocked, clock);
            }
            match is_global {
                true => state.visibility.teach(Lanes::of(entry.dst), clock),
                false => clock.learn(Level::Available, flushed),
            }
        }
    }
}

fn deed(entry: &Entry) -> Option<Deed> {
    match entry.role {
        Role::Release(_) => Some(Deed::Release),
        Role::Acquire(_) => Some(Deed::Acquire),
        Role::Plain => entry.barrier.changes_layout().then_some(Deed::LayoutChange),
    }
}

/// A layout change or a half of a transfer. Each may read and write all of its range.
struct Rewrite<'a> {
    entry: &'a Entry<'a>,
    visit: Visit,
    clock: &'a Clock,
    host: &'a Clock,
    /// When the outgoing dependencies of the same render pass marked its accesses.
    own_tick: Option<Tick>,
    visible_to: Lanes,
}

impl Rewrite<'_> {
    fn apply(&self, log: &mut Log, cell: &mut Cell, aspect: Aspects) {
        log.enter(cell);
        let (visit, barrier) = (&self.visit, self.entry.barrier);
        let half =
            |transfer| Half { transfer, range: visit.region.range, layouts: (barrier.old_layout, barrier.new_layout) };
        let discards = barrier.changes_layout() && barrier.old_layout == Layout::UNDEFINED;
        if let Role::Acquire(transfer) = self.entry.role {
            if cell.expect_release(log, visit, half(transfer)) {
                cell.writes.iter().for_each(|release| self.follow(log, release, Hazard::Ownership, false));
            }
            cell.take(log.plan, visit);
        } else {
            if discards {
                cell.discarded_by = Some(visit.actor.clone());
            } else {
                cell.expect_owner(log, visit);
                if barrier.old_layout != Layout::UNDEFINED {
                    cell.expect_layout(log, visit, barrier.old_layout, aspect);
                }
            }
            self.follow_accesses(log, cell);
            match self.entry.role {
                Role::Release(transfer) => cell.owner = Owner::Released(half(transfer)),
                _ => cell.take(log.plan, visit),
            }
        }
        if barrier.changes_layout() {
            (cell.layout, cell.mistaken_for) = (Some(barrier.new_layout), None);
        }
        let mut write = Access::new(visit.actor.clone(), log.frame, visit.mark);
        write.hand_on(visit.mark, self.visible_to);
        cell.reads.clear();
        cell.writes.clear();
        cell.writes.push(write);
    }

    fn follow_accesses(&self, log: &mut Log, cell: &Cell) {
        for read in &cell.reads {
            self.follow(log, read, Hazard::WriteAfterRead, false);
        }
        for write in &cell.writes {
            // A queue's layout changes run in submission order.
            let in_turn = [write.actor.deed, self.visit.actor.deed] == [Deed::LayoutChange; 2]
                && write.mark.queue == self.visit.mark.queue;
            if !in_turn && !cell.reads.iter().any(|read| read.mark.tick > write.mark.tick) {
                self.follow(log, write, Hazard::WriteAfterWrite, true);
            }
        }
    }

    fn follow(&self, log: &mut Log, earlier: &Access, kind: Hazard, memory: bool) {
        if earlier.is_published(self.host) {
            return;
        }
        let own = |marks: &[Mark]| marks.iter().any(|mark| Some(mark.tick) == self.own_tick);
        let ordered = earlier.is_done(self.clock) || own(&earlier.ordered_by);
        let met = if memory { earlier.is_available(self.clock) || own(&earlier.available_by) } else { ordered };
        let lanes = if met { Lanes::NONE } else { Lanes::TOP };
        log.conflict(earlier, &self.visit, Gap { kind, memory, lanes, ordered });
    }
}
