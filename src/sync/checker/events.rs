//! The state of events, and the rules for setting, waiting for and resetting them.

use super::clock::{Clock, Level, Mark, Tick};
use super::log::{Log, MOST_PARTS};
use super::operation::{Call, Dependency};
use super::stage_access::StageAccessSet;
use crate::sync::amendment::Amendment;
use crate::sync::finding::{Finding, Violation};
use crate::sync::masks::{Scope, Stages};
use crate::sync::plan::{Barrier, Command, EventId, Plan, Site};
use std::collections::HashMap;

/// The first halves of a call's dependencies.
#[derive(Clone, Debug)]
pub struct FirstHalves {
    /// Where their first scopes end.
    pub tick: Tick,
    pub halves: Vec<FirstHalf>,
}

/// What is known once a dependency's first scope is complete.
#[derive(Clone, Debug)]
pub struct FirstHalf {
    pub complete: Clock,
    /// With its availability operation. That of a buffer or image barrier holds for its region alone.
    pub available: Clock,
}

/// All events, by copy.
#[derive(Debug, Default)]
pub struct EventStates(HashMap<(EventId, u64), EventState>);

/// One `VkEvent`.
#[derive(Debug, Default)]
pub struct EventState {
    signal: Option<EventSignal>,
    /// The sets and waits that the next reset must follow.
    before_reset: Vec<Mark>,
    /// The reset that the next set must follow.
    reset: Option<Mark>,
}

#[derive(Debug)]
struct EventSignal {
    operation: Mark,
    barriers: Vec<Barrier>,
    first_halves: FirstHalves,
}

impl EventStates {
    /// Forgets the events of which each frame has its own.
    pub fn begin_frame(&mut self, plan: &Plan) {
        self.0.retain(|&(event, _), _| plan.events.get(event).is_some_and(|event| event.copies.is_some()));
    }

    pub fn get(&mut self, plan: &Plan, event: EventId, frame: u64) -> &mut EventState {
        self.0.entry((event, frame % u64::from(plan.events[event].copies.unwrap_or(1)))).or_default()
    }
}

fn entries(plan: &Plan, site: Site) -> &[Barrier] {
    plan.command_at(site).map_or(&[], Command::call_entries)
}

impl EventSignal {
    /// Vulkan 1.0's set states only stages, and its wait says which of their writes are made available.
    fn as_stated_by_wait(&self, wait: &Call) -> FirstHalves {
        let (tick, complete) = (self.first_halves.tick, self.first_halves.complete());
        let set: StageAccessSet =
            self.barriers.iter().map(|entry| StageAccessSet::first_scope(entry.src.stages)).collect();
        let half = |dependency: &Dependency| {
            let mut available = complete.clone();
            let pairs = dependency.makes_available & set;
            available.insert(Level::Available, Mark { pairs, tick, ..self.operation });
            FirstHalf { complete: complete.clone(), available }
        };
        FirstHalves { tick, halves: wait.dependencies.iter().map(half).collect() }
    }
}

impl FirstHalves {
    fn complete(&self) -> Clock {
        let mut complete = Clock::default();
        self.halves.iter().for_each(|half| complete.join(&half.complete));
        complete
    }
}

impl EventState {
    /// What a host that finds the event set knows to be over.
    pub fn shows_host(&self) -> Option<Clock> {
        Some(self.signal.as_ref()?.first_halves.complete())
    }

    /// Of two operations on the same stages of a queue, what follows the later follows both.
    fn follow_by_reset(&mut self, operation: Mark) {
        self.before_reset.retain(|it| (it.sequence, it.pairs) != (operation.sequence, operation.pairs));
        self.before_reset.push(operation);
    }

    /// `operation` is the signal operation itself. Setting an event that is already set does nothing.
    pub fn set(
        &mut self,
        plan: &Plan,
        log: &mut Log,
        site: Site,
        operation: Mark,
        first_halves: FirstHalves,
        known: &Clock,
    ) {
        if let Some(reset) = self.reset.take().filter(|&reset| !known.reaches(Level::Complete, reset)) {
            let all = Scope::execution(Stages::ALL_COMMANDS);
            let barrier = Command::Barrier(vec![Barrier { src: all, dst: all, ..Barrier::default() }]);
            let fix = (reset.sequence == operation.sequence).then_some(Amendment::Insert(site, barrier));
            log.add_invalid(Finding::invalid(site, Violation::SetRacesWithReset, fix.into_iter().collect()));
        }
        self.follow_by_reset(operation);
        let barriers = entries(plan, site).iter().map(Barrier::without_reasons).collect();
        self.signal.get_or_insert(EventSignal { operation, barriers, first_halves });
    }

    /// The first halves that a wait completes. There are none if the host sets the event, or if the wait is invalid.
    pub fn wait(&mut self, plan: &Plan, log: &mut Log, call: &Call, second_scope: Mark) -> Option<FirstHalves> {
        let (site, barriers) = (call.site, entries(plan, call.site));
        let signalled = self.signal.as_ref().map(|signal| signal.operation);
        // The wait follows the set, so a reset that follows the wait follows both.
        self.before_reset.retain(|&operation| Some(operation) != signalled);
        self.follow_by_reset(second_scope);
        let as_barrier = || vec![Amendment::ReplaceCommand(site, Command::Barrier(barriers.to_vec()))];
        let (violation, fix) = match &self.signal {
            None if !barriers.is_empty() && barriers.iter().all(|entry| entry.src.stages == Stages::HOST) => {
                return None;
            }
            None => (Violation::EventNotSet, as_barrier()),
            Some(signal) if signal.operation.sequence != second_scope.sequence => {
                (Violation::EventSetOnOtherQueue, Vec::new())
            }
            Some(signal) if barriers.iter().map(Barrier::without_reasons).eq(signal.barriers.iter().cloned()) => {
                return Some(signal.first_halves.clone());
            }
            Some(signal) if log.is_stream => return Some(signal.as_stated_by_wait(call)),
            Some(signal) => {
                let event = plan.command_at(site).and_then(Command::event).expect("the command is an event's");
                let matching =
                    || Amendment::ReplaceCommand(site, Command::WaitEvent { event, barriers: signal.barriers.clone() });
                (
                    Violation::EventHalvesDiffer,
                    (signal.barriers.len() <= MOST_PARTS).then(matching).into_iter().collect(),
                )
            }
        };
        let same = |(set, waited): &(&Barrier, &Barrier)| **set == waited.without_reasons();
        let set = self.signal.as_ref().map_or(&[][..], |signal| &signal.barriers);
        let culprit = barriers.get(set.iter().zip(barriers).take_while(same).count()).or(barriers.first());
        log.add_invalid(Finding {
            region: culprit.and_then(|entry| entry.region),
            ..Finding::invalid(site, violation, fix)
        });
        None
    }

    /// `known` is what its first scope waits for.
    pub fn reset(&mut self, log: &mut Log, site: Site, operation: Mark, known: &Clock) {
        let races: Vec<_> = self.before_reset.drain(..).filter(|&it| !known.chains_from(Level::Complete, it)).collect();
        if !races.is_empty() {
            let is_near = races.iter().all(|earlier| earlier.sequence == operation.sequence);
            let fix = is_near.then_some(Amendment::SetStages(site, Stages::ALL_COMMANDS));
            log.add_invalid(Finding::invalid(site, Violation::ResetRaces, fix.into_iter().collect()));
        }
        (self.signal, self.reset) = (None, Some(operation));
    }
}
