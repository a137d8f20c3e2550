//! Advice for a stream, which is seen once and cannot be tried again with the advice taken.
//!
//! So the credits must be safe by themselves. Each need gets a witness that meets it whatever becomes of the other
//! barriers. Where there is none, or where an access is not seen, the entries that could matter are frozen.

use super::credits::SideCredit;
use super::host::{credit_chains_to_host, writes_of};
use super::open_entries::{Among, EntryNumber, OpenEntries, OpenEntry};
use super::tallies::EntryTallies;
use super::unseen::{Happening, Unseen, Unsettled, has_waited};
use super::witness::{RenderPassLinks, WitnessSearch, own_entry};
use crate::sync::checker::clock::{Clock, Level, Sequence, Tick};
use crate::sync::checker::entries;
use crate::sync::checker::log::{CallMade, Log, Need, Support};
use crate::sync::checker::operation::{Actor, Dependency, SubmitStep};
use crate::sync::checker::stage_access::StageAccessSet;
use crate::sync::masks::Stages;
use crate::sync::plan::{AllocationId, Command, Plan, QueueId, Reach, ResourceId, SemaphoreId, SemaphoreKind, Submit};
use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::ops::Range;

/// Where the host never waits, entries beyond this many are closed as frozen.
const MOST_OPEN_ENTRIES: u64 = 1 << 17;
/// Among more entries than this, a chain is taken to exist.
const LONGEST_CHAIN: u64 = 256;
/// How many render pass objects keep their dependencies for use as witnesses.
const MOST_RENDER_PASSES: usize = 4096;

/// What a stream knows of a command, beyond what a plan says.
#[derive(Clone, Copy, Debug, Default)]
pub struct CommandNote {
    /// Any number that tells where the command came from. Findings and advice go by it.
    pub origin: u32,
    pub unseen: Unseen,
    /// Its entries share one pair of stage masks.
    pub is_legacy: bool,
    /// Its entries are not quite what the program stated, so they get no advice.
    pub is_frozen: bool,
}

#[derive(Clone, Copy, Default)]
struct ResourceNote {
    is_exposed: bool,
    /// It has had a hazard, so what its barriers are meant for is not known.
    is_silenced: bool,
    /// A side of that hazard may have kept to a part. The program may then be right, though the history says otherwise.
    is_in_doubt: bool,
    /// The end of the last batch that used it.
    last_batch: Tick,
    /// The first entry after its first use since the host last caught up with every queue.
    first_entry: EntryNumber,
}

/// Credits a stream's entries, batch by batch.
#[derive(Default)]
pub struct StreamAdviser {
    entries: OpenEntries,
    tallies: EntryTallies,
    unsettled: Unsettled,
    links: RenderPassLinks,
    resources: IndexVec<ResourceId, ResourceNote>,
    /// Those in which an alias is in doubt.
    allocations_in_doubt: FxHashSet<AllocationId>,
    passes: u64,
    /// The end of the first batch since the host last caught up with every queue.
    first_unsettled_batch: Tick,
    /// The end of the last batch with a dependency in a render pass, which may be a link in a chain and is no entry.
    last_inner_link: Tick,
    /// The queue that last signalled each timeline.
    signallers: FxHashMap<SemaphoreId, QueueId>,
    /// The end of the last batch that signalled with only some stages.
    last_partial_signal: Tick,
    /// The last batch that waited for each semaphore, until the host has caught up with it.
    unsettled_waits: FxHashMap<SemaphoreId, (QueueId, Tick)>,
    /// When each queue last waited for a semaphore that a queue signalled.
    pub last_waits: FxHashMap<QueueId, Tick>,
    /// When the host last learnt of something through barriers, as it does from a signal that has only some stages.
    pub last_aided_wait: Tick,
    /// What each queue has written since the host last caught up with it, and the end of its last batch.
    written: FxHashMap<QueueId, (StageAccessSet, Tick)>,
}

impl StreamAdviser {
    pub fn declare(&mut self, resource: ResourceId) {
        self.resources.resize(self.resources.len().max(resource.index() + 1), ResourceNote::default());
        self.resources[resource] = ResourceNote::default();
    }

    pub fn expose(&mut self, resource: ResourceId) {
        let note = &mut self.resources[resource];
        if !std::mem::replace(&mut note.is_exposed, true) && note.last_batch > 0 {
            self.unsettled.note_late_exposure(note.last_batch);
        }
    }

    /// Opens the entries of the batch that has just run, and that ended at `end`.
    #[expect(clippy::too_many_arguments, reason = "each is a different view of the one batch")]
    pub fn note_batch(
        &mut self,
        plan: &Plan,
        batch: u64,
        notes: &[CommandNote],
        steps: &[SubmitStep],
        log: &Log,
        end: Tick,
        counts: bool,
    ) {
        if self.written.is_empty() {
            self.first_unsettled_batch = end;
        }
        let mut calls = log.calls.iter().flatten().peekable();
        for (place, (command, note)) in plan.submits[0].commands.iter().zip(notes).enumerate() {
            let before = self.entries.numbers().end;
            if let Some(call) = calls.next_if(|call| call.site.command == Some(place)) {
                self.open(plan, call, command, note, counts);
            } else if !command.call_entries().is_empty() {
                self.last_inner_link = end;
            }
            self.passes += u64::from(command.name().is_some());
            let mut first_frozen = self.unsettled.note(Happening::AnyCommand, before);
            let mut happens = |happening| first_frozen = first_frozen.min(self.unsettled.note(happening, before));
            note.unseen.happening().map(&mut happens);
            self.tallies.has_unseen |= note.unseen != Unseen::Nothing;
            match command {
                Command::ResetEvent { .. } => happens(Happening::EventReset),
                Command::SetEvent { .. } | Command::WaitEvent { .. } => happens(Happening::EventUse),
                _ => {}
            }
            for (resource, writes) in accessed(command) {
                let resource = &mut self.resources[resource];
                if resource.last_batch < self.first_unsettled_batch {
                    resource.first_entry = before;
                }
                resource.last_batch = end;
                if resource.is_exposed {
                    happens(if writes { Happening::ExposedWrite } else { Happening::ExposedRead });
                }
            }
            self.entries.freeze(first_frozen..self.entries.numbers().end, false);
            let (written, last_batch) = self.written.entry(plan.submits[0].queue).or_default();
            (*written, *last_batch) = (*written | writes_of(command), end);
        }
        self.unsettled.end_batch(plan.submits[0].queue, end);
        self.guard_signals(plan, end);
        self.keep_links(batch, steps, end);
    }

    fn open(&mut self, plan: &Plan, call: &CallMade, command: &Command, note: &CommandNote, counts: bool) {
        let (queue, open_before) = (plan.submits[0].queue, self.entries.numbers());
        for (place, entry) in entries::of_call(plan, call.site, command.call_entries()).into_iter().enumerate() {
            let (stated, dependency) =
                (entry.barrier, Dependency::new(entry.src, entry.dst, entry.barrier.region.is_none()));
            let resource = stated.region.map(|region| region.resource);
            // The host may read and write what no plan lists.
            let names_host = (stated.src.stages | stated.dst.stages).contains(Stages::HOST);
            if stated.dst.stages.contains(Stages::HOST) {
                credit_chains_to_host(&mut self.entries, open_before.clone(), queue, &entry);
            }
            let is_silenced = resource.is_some_and(|resource| self.resources[resource].is_silenced);
            self.entries.push(OpenEntry {
                source: (note.origin, place as u32),
                is_legacy: note.is_legacy,
                queue,
                ticks: call.ticks,
                stated: stated.without_reasons(),
                transition: entry.transition,
                dependency,
                resource: resource.map(|id| (plan.resources[id].identity, plan.resources[id].name.clone())),
                is_exposed: resource.is_some_and(|resource| self.resources[resource].is_exposed),
                gap: self.passes,
                counts,
                credit: None,
                is_frozen: note.is_frozen || names_host || is_silenced || command.event().is_some(),
                freezes: Default::default(),
                kept_chains: Default::default(),
                after_writes: self.written.get(&queue).map_or(StageAccessSet::NONE, |written| written.0),
            });
            self.tallies.note_queue(queue, plan.queues[queue].kind);
        }
    }

    /// A timeline's signals must run in order, and a binary semaphore's must follow its last wait. A signal with only
    /// some stages may do so through barriers, and so may one that follows such a signal on another queue.
    fn guard_signals(&mut self, plan: &Plan, end: Tick) {
        let Submit { queue, waits, signals, .. } = &plan.submits[0];
        self.unsettled_waits.extend(waits.iter().map(|wait| (wait.semaphore, (*queue, end))));
        for signal in signals {
            let is_partial = !signal.stages.intersects(Stages::ALL_COMMANDS | Stages::BOTTOM_OF_PIPE);
            let may_rely_on_barriers = match plan.semaphores[signal.semaphore].kind {
                SemaphoreKind::Timeline => {
                    self.signallers.insert(signal.semaphore, *queue).is_some_and(|last| is_partial && last != *queue)
                }
                SemaphoreKind::Binary { .. } => {
                    self.unsettled_waits.get(&signal.semaphore).is_some_and(|&(waiter, batch)| {
                        is_partial || (waiter != *queue && batch <= self.last_partial_signal)
                    })
                }
            };
            if is_partial {
                self.last_partial_signal = end;
            }
            if may_rely_on_barriers {
                self.entries.freeze(self.entries.numbers(), false);
            }
        }
    }

    fn keep_links(&mut self, batch: u64, steps: &[SubmitStep], end: Tick) {
        for step in steps {
            if let SubmitStep::RenderPass(render_pass) = step
                && !render_pass.dependencies.is_empty()
            {
                self.last_inner_link = end;
                self.links.insert((batch, render_pass.begin), render_pass.dependencies.clone());
            }
        }
    }

    /// Finds witnesses for the needs of the last batch or present. Its log `is_partial` if the checker gave up.
    pub fn credit(&mut self, plan: &Plan, log: &mut Log, is_partial: bool) {
        if is_partial || log.is_out_of_room() || !log.invalid.is_empty() {
            self.entries.freeze(self.entries.numbers(), false);
        }
        self.tallies.is_unsound |= is_partial;
        let mut needs = log.needs.take().unwrap_or_default();
        // Those that end first choose first, so that the others can share their entries.
        needs.sort_by_key(|need| (need.tick, Reverse(need.producer.tick)));
        needs.iter().for_each(|need| self.meet(plan, need));
        log.cases.iter().for_each(|case| self.silence(plan, case.consumer.region.resource));
        while self.links.len() > MOST_RENDER_PASSES {
            self.links.pop_first();
        }
        while self.entries.numbers().end - self.entries.numbers().start > MOST_OPEN_ENTRIES {
            let oldest = self.entries.close_oldest().map(|entry| OpenEntry { is_frozen: true, ..entry });
            oldest.into_iter().for_each(|entry| self.tallies.add(entry, true));
        }
    }

    fn meet(&mut self, plan: &Plan, need: &Need) {
        let instance = |actor: &Actor| actor.render_pass.map(|position| (actor.plan_number, position.begin));
        let between = self.entries.between(need.producer.tick, need.tick);
        let is_inner = instance(&need.consumer).is_some() && instance(&need.consumer) == instance(&need.producer_actor);
        let (earlier, is_race) = (&need.producer_actor, !need.lacking.is_empty());
        // The producer may have taken the place of older accesses, which the barriers before it still guard.
        let since_first_use = self.first_entry(plan, need).min(between.start)..between.end;
        if self.follow_doubt(plan, need) {
            self.entries.freeze(since_first_use.clone(), true);
        }
        // If the race is only possible, any barrier may be what orders those.
        let hides_older = need.stands_for_others || (earlier.reach != Reach::All && !earlier.pairs.writes().is_empty());
        if is_race && hides_older && !earlier.must_meet(&need.consumer) {
            self.keep_chains_to(need, since_first_use.clone());
        }
        // No barrier that gets advice lies within a render pass, so what is wrong there is not its doing.
        if is_inner && !(is_race && need.stands_for_others) {
            return;
        }
        if is_race {
            self.entries.freeze(if need.stands_for_others { since_first_use } else { between }, true);
            return self.silence(plan, need.consumer.region.resource);
        }
        if need.stands_for_others && need.producer_actor.kind.is_transition() {
            // Barriers have let it take the place of a transition that it does not follow, and they must stay.
            return self.entries.freeze(0..between.end, false);
        }
        if need.support == Support::Semaphores {
            // A transition follows the semaphore's wait through its own source stages.
            let own = own_entry(&self.entries, &need.consumer, need.tick);
            return own
                .into_iter()
                .for_each(|own| self.entries[own].add_credit([SideCredit::CHAIN, SideCredit::default()]));
        }
        let has_witness = WitnessSearch::new(plan, need, &self.entries, &self.links).credit(&mut self.entries);
        if !has_witness && (need.support != Support::Host || self.may_chain(need)) {
            self.entries.freeze(between, false);
        }
    }

    /// The first entry that may follow an access to the memory of this need. Any alias may have made one.
    fn first_entry(&self, plan: &Plan, need: &Need) -> EntryNumber {
        let resource = need.producer_actor.region.resource;
        if plan.resources[resource].binding.is_some() { 0 } else { self.resources[resource].first_entry }
    }

    /// Whether this need or an earlier one has put its memory in doubt.
    fn follow_doubt(&mut self, plan: &Plan, need: &Need) -> bool {
        let resource = need.consumer.region.resource;
        let is_partial = need.producer_actor.reach != Reach::All || need.consumer.reach != Reach::All;
        let is_in_doubt = &mut self.resources[resource].is_in_doubt;
        *is_in_doubt |= is_partial && !need.lacking.is_empty();
        let Some(binding) = &plan.resources[resource].binding else { return *is_in_doubt };
        self.allocations_in_doubt.extend(is_in_doubt.then_some(binding.allocation));
        self.allocations_in_doubt.contains(&binding.allocation)
    }

    fn keep_chains_to(&mut self, need: &Need, among: Range<EntryNumber>) {
        // Transitions, subpass dependencies and semaphores lead from one stage to another, and are not followed here.
        let last_wait = self.last_waits.get(&need.consumer.queue).map_or(0, |&tick| tick);
        let has_other_links = need.consumer.kind.is_transition()
            || self.entries.oldest().is_some_and(|oldest| oldest.ticks[1] < last_wait.max(self.last_inner_link));
        self.entries.keep_chains_to(among, if has_other_links { StageAccessSet::ALL } else { need.lacking });
    }

    /// Whether barriers may help to order a pair, even if the host had not happened to.
    fn may_chain(&self, need: &Need) -> bool {
        let last_wait = self.last_waits.get(&need.consumer.queue).map_or(0, |&tick| tick).max(self.last_aided_wait);
        let between = self.entries.between(need.producer.tick, need.tick);
        if last_wait > need.producer.tick || need.producer.sequence != Sequence::Queue(need.consumer.queue) {
            return last_wait > need.producer.tick;
        }
        if between.end - between.start > LONGEST_CHAIN || self.last_inner_link > need.producer.tick {
            return true;
        }
        let mut reached = need.producer.pairs;
        let own = own_entry(&self.entries, &need.producer_actor, need.producer.tick);
        between.into_iter().any(|number| {
            let OpenEntry { queue, dependency, .. } = &self.entries[number];
            let is_link =
                *queue == need.consumer.queue && (own == Some(number) || dependency.first_scope.meets(reached));
            if is_link {
                reached |= dependency.second_scope;
            }
            let ends_here = need.consumer.kind.is_transition() && self.entries[number].ticks[1] == need.tick;
            is_link && (ends_here || dependency.second_scope.meets(need.pairs))
        })
    }

    fn silence(&mut self, plan: &Plan, resource: ResourceId) {
        if !std::mem::replace(&mut self.resources[resource].is_silenced, true) {
            let own: Vec<_> = self.entries.among(Among::Resource(resource), self.entries.numbers()).collect();
            own.into_iter().for_each(|number| self.entries[number].is_frozen = true);
            self.tallies.silence(plan.resources[resource].identity);
        }
    }

    /// An entry can be needed no more once the host has waited for it. It is at an edge until a pass follows it.
    pub fn close_settled(&mut self, host: &Clock) {
        self.unsettled.forget_settled(host);
        self.written.retain(|&queue, &mut (_, last_batch)| !has_waited(host, Level::Unaided, queue, last_batch));
        self.unsettled_waits.retain(|_, &mut (queue, batch)| !has_waited(host, Level::Unaided, queue, batch));
        while let Some(entry) = self.entries.oldest()
            && entry.gap < self.passes
            && has_waited(host, Level::Unaided, entry.queue, entry.ticks[1])
        {
            self.entries.close_oldest().into_iter().for_each(|entry| self.tallies.add(entry, true));
        }
    }

    /// Entries that the end of the stream has left open still object to advice, but are no reason to give it.
    pub fn finish(mut self, host: &Clock) -> EntryTallies {
        while let Some(entry) = self.entries.close_oldest() {
            let is_over = has_waited(host, Level::Complete, entry.queue, entry.ticks[1]);
            self.tallies.add(OpenEntry { counts: entry.counts && entry.gap < self.passes, ..entry }, is_over);
        }
        self.tallies
    }
}

/// Each resource that a command accesses, and whether it may write it.
fn accessed(command: &Command) -> impl Iterator<Item = (ResourceId, bool)> {
    let uses = command.uses().iter().map(|usage| (usage.region, !StageAccessSet::of(usage.scope).writes().is_empty()));
    let transitions = command.call_entries().iter().filter(|entry| entry.changes_layout() || entry.transfer.is_some());
    let attachments = command.regions().take_while(|_| matches!(command, Command::BeginRendering(_)));
    let written = transitions.filter_map(|entry| entry.region).chain(attachments);
    uses.chain(written.map(|region| (region, true))).map(|(region, writes)| (region.resource, writes))
}
