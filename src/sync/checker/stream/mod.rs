//! Judges a stream that has no known end, batch by batch, in memory that does not grow with it.
//!
//! The caller keeps one Plan, whose tables last and whose only submit is the next batch. It also pairs each wait with
//! its signal, by the [`Milestone`] that the signal gave.

mod sighting;

pub use sighting::{AccessSighting, Sighting, SightingSide};

use super::advice::{CommandNote, EntryTallies, StreamAdviser};
use super::clock::{Clock, Level};
use super::log::{Log, Reporting};
use super::operation::Actor;
use super::stage_access::StageAccessSet;
use super::world::World;
use super::{lowering, swapchain};
use crate::sync::finding::AccessKind;
use crate::sync::masks::{Layout, Stages};
use crate::sync::plan::{EventId, Plan, QueueId, Region, ResourceId, Site};
use std::collections::VecDeque;
use std::rc::Rc;

/// What a poll has shown is taken to hold in every run once this many frames, or this many other polls, have passed.
const POLL_FRAMES: u64 = 32;
const MOST_POLLS: usize = 1024;
/// Where frames do not end, what is over is forgotten after this many batches.
const BATCHES_PER_SWEEP: u64 = 64;

/// All that is known to be over once some signal has been waited for.
#[derive(Clone, Debug, Default)]
pub struct Milestone {
    known: Rc<Clock>,
    /// A signal with only some stages may have come after the rest through barriers.
    is_narrow: bool,
}

/// One device's work so far.
#[derive(Default)]
pub struct Stream {
    world: World,
    adviser: StreamAdviser,
    log: Log,
    batches: u64,
    has_narrow_signals: bool,
    /// What polls have shown, each with its frame.
    polls: VecDeque<(u64, Milestone)>,
    /// The batches that met the limit on steps, and were not judged to their end.
    pub abandoned: u64,
}

impl Stream {
    /// The plan has a new resource, perhaps in the place of one that was forgotten. It is blank and unowned.
    pub fn declare(&mut self, plan: &Plan, resource: ResourceId) {
        self.world.device.memory.declare(resource, &plan.resources[resource]);
        self.adviser.declare(resource);
    }

    /// A new resource overlaps an older one, and the plan now has the bindings of both.
    pub fn alias(&mut self, plan: &Plan, older: ResourceId, newer: ResourceId) {
        self.world.device.memory.alias(plan, older, newer);
    }

    pub fn forget(&mut self, resource: ResourceId) {
        self.world.device.memory.forget(resource);
    }

    /// Accesses that the plan does not list may reach this resource from now on.
    pub fn expose(&mut self, resource: ResourceId) {
        self.adviser.expose(resource);
    }

    /// Whether the host always knows all writes to the resource to be over.
    pub fn is_settled(&self, resource: ResourceId) -> bool {
        !self.world.device.memory.remembers_writes(resource)
    }

    /// Runs the plan's submit, after `waits`. Each command has a note. Advice learns from a batch that does not
    /// `count`, but is not given because of it.
    pub fn run(&mut self, plan: &Plan, notes: &[CommandNote], waits: &[(Milestone, Stages)], counts: bool) {
        let (submit, host) = (&plan.submits[0], self.world.host.clone());
        self.begin(plan);
        self.world.begin_batch(submit.queue, &host);
        for (Milestone { known, .. }, stages) in waits.iter().filter(|(_, stages)| !stages.is_empty()) {
            self.world.device.queues[submit.queue].order.join(StageAccessSet::second_scope(*stages), known);
            if known.is_from_queue() {
                self.adviser.last_waits.insert(submit.queue, self.world.device.advance());
            }
        }
        let steps = lowering::lower(plan, self.batches, 0, notes.iter().map(|note| note.origin).collect());
        self.world.run_commands(plan, &mut self.log, &host, submit, &steps);
        self.adviser.note_batch(plan, self.batches, notes, &steps, &self.log, self.world.device.advance(), counts);
        self.end(plan);
    }

    /// The signals of one batch, which are in no order among themselves.
    pub fn signal(&mut self, plan: &Plan, queue: QueueId, stages: &[Stages]) -> Vec<Milestone> {
        self.world.add_queues(plan);
        let signals: Vec<_> = stages.iter().map(|&stages| self.milestone(plan, queue, stages)).collect();
        signals.iter().for_each(|Milestone { known, .. }| self.world.queues[queue].signalled.join(known));
        signals
    }

    /// What the host learns when it finds a queue idle. Unlike a fence, that is no signal for later ones to follow.
    pub fn idle(&mut self, plan: &Plan, queue: QueueId) -> Milestone {
        self.world.add_queues(plan);
        self.milestone(plan, queue, Stages::ALL_COMMANDS)
    }

    fn milestone(&mut self, plan: &Plan, queue: QueueId, stages: Stages) -> Milestone {
        let (first_scope, mut known) = self.world.after_signal(queue, StageAccessSet::first_scope(stages));
        known.insert(Level::Unaided, first_scope);
        let is_narrow = !first_scope.pairs.contains(StageAccessSet::first_scope(Stages::ALL_COMMANDS));
        self.has_narrow_signals |= is_narrow;
        // Another queue's narrow signal may be behind this one.
        Milestone { known: known.into(), is_narrow: is_narrow || (self.has_narrow_signals && plan.queues.len() > 1) }
    }

    /// What comes after these milestones and the host, and after nothing else: a present, a sparse binding's signal,
    /// or the host's own.
    pub fn after(&self, milestones: &[Milestone]) -> Milestone {
        let mut known = self.world.host.complete.clone();
        milestones.iter().for_each(|milestone| known.join(&milestone.known));
        Milestone { known: known.into(), is_narrow: milestones.iter().any(|milestone| milestone.is_narrow) }
    }

    /// Whether a wait for the milestone would tell the host nothing, in any run.
    pub fn has_passed(&self, milestone: &Milestone) -> bool {
        let mut known = self.world.host.complete.clone();
        known.join(&milestone.known);
        known == self.world.host.complete
    }

    /// The host learns of a milestone. If that was `by_luck`, another run may go on without it.
    pub fn host_wait(&mut self, milestone: &Milestone, by_luck: bool) {
        if milestone.is_narrow {
            self.adviser.last_aided_wait = self.world.device.advance();
        }
        if by_luck {
            self.world.host_learns(&milestone.known.aided());
            self.polls.push_back((self.world.device.memory.frame, milestone.clone()));
        } else {
            self.world.host_learns(&milestone.known);
        }
        self.settle();
    }

    pub fn host_finds_set(&mut self, plan: &Plan, event: EventId) {
        if let Some(known) = self.world.device.events.get(plan, event, 0).shows_host() {
            self.adviser.last_aided_wait = self.world.device.advance();
            self.world.host_learns(&known.aided());
        }
    }

    /// The host resets an event, or a new one takes its place.
    pub fn clear_event(&mut self, plan: &Plan, event: EventId) {
        *self.world.device.events.get(plan, event, 0) = Default::default();
    }

    pub fn host_transition(&mut self, region: Region, layout: Layout) {
        self.world.device.memory.change(region, |cell, _| (cell.layout, cell.mistaken_for) = (Some(layout), None));
    }

    /// A swapchain hands out an image, which it can do only after what its last present waited for.
    pub fn acquire(&mut self, image: Region, presented: &Milestone) -> Milestone {
        let mut known = presented.known.aided().into_owned();
        known.insert(Level::Unaided, swapchain::hand_out(image, &mut self.world.device));
        Milestone { known: known.into(), is_narrow: false }
    }

    /// Returns all that the present waited for.
    pub fn present(
        &mut self,
        plan: &Plan,
        queue: QueueId,
        images: &[Region],
        waits: &[Milestone],
        origin: u32,
    ) -> Milestone {
        self.begin(plan);
        let awaited = self.after(waits);
        for &image in images {
            let actor = Actor::new(Site::default(), AccessKind::Presentation, queue, image);
            let actor = Rc::new(Actor { plan_number: self.batches, origin, ..actor });
            swapchain::show(plan, &mut self.log, &mut self.world.device, &actor, &awaited.known);
        }
        self.end(plan);
        awaited
    }

    /// The number of the last batch or present.
    pub fn last_batch(&self) -> u64 {
        self.batches
    }

    /// What was wrong with the last batch or present.
    pub fn sightings(&self) -> impl Iterator<Item = Sighting<'_>> {
        Sighting::all(&self.log)
    }

    pub fn end_frame(&mut self) {
        self.world.device.memory.frame += 1;
        self.settle();
        self.world.device.memory.sweep(&self.world.host.complete);
    }

    /// What each barrier entry was needed for, over the whole stream.
    pub fn finish(self) -> EntryTallies {
        self.adviser.finish(&self.world.host.complete)
    }

    fn begin(&mut self, plan: &Plan) {
        self.batches += 1;
        self.world.add_queues(plan);
        self.log = Log::new(Reporting::Everything, Some(Vec::new()), Some(Vec::new()));
        self.log.is_stream = true;
    }

    fn end(&mut self, plan: &Plan) {
        let is_abandoned = self.world.device.memory.end_batch();
        self.abandoned += u64::from(is_abandoned);
        self.adviser.credit(plan, &mut self.log, is_abandoned);
        if self.batches.is_multiple_of(BATCHES_PER_SWEEP) {
            self.world.device.memory.sweep(&self.world.host.complete);
        }
    }

    fn settle(&mut self) {
        while let Some((frame, Milestone { known, .. })) = self.polls.front()
            && (self.polls.len() > MOST_POLLS || frame + POLL_FRAMES <= self.world.device.memory.frame)
        {
            self.world.host_learns(known);
            self.polls.pop_front();
        }
        self.adviser.close_settled(&self.world.host.complete);
    }
}
