//! Runs single operations: accesses, barriers and events.

use super::cell::Cell;
use super::cell_map::VisitPurpose;
use super::clock::{Clock, Guarantees, Level, Mark, Sequence, Tick};
use super::contents::StateCheck;
use super::events::{EventStates, FirstHalf, FirstHalves};
use super::hazards::{AccessCheck, HostKnowledge, may_read_later};
use super::history::Position;
use super::log::{CallMade, Consumer, Log};
use super::memory::TrackedMemory;
use super::operation::{Access, Call, Dependency, Operation, Phase, RegionBarrier, Transition};
use super::stage_access::StageAccessSet;
use super::transitions::TransitionCheck;
use crate::sync::plan::{Plan, QueueId, Reach, Submit};
use index_vec::IndexVec;

/// All that the commands so far have left on the device.
#[derive(Debug, Default)]
pub struct DeviceState {
    tick: Tick,
    pub queues: IndexVec<QueueId, Guarantees>,
    pub memory: TrackedMemory,
    pub events: EventStates,
    /// The global barriers to HOST_READ that the host has not waited for: each one's second scope, and what it knew.
    pub barriers_to_host: Vec<(Mark, Clock)>,
}

impl DeviceState {
    /// Begins the next command.
    pub fn advance(&mut self) -> Tick {
        self.tick += 1;
        self.tick
    }
}

/// One submit, while it runs.
pub struct Execution<'a> {
    plan: &'a Plan,
    pub device: &'a mut DeviceState,
    log: &'a mut Log,
    host: &'a HostKnowledge,
    pub queue: QueueId,
    may_read_later: bool,
    /// Within a subpass, the queue's guarantees in `device` are that subpass's.
    pub subpass: Option<Sequence>,
    pub render_pass_begin: Option<Tick>,
}

impl<'a> Execution<'a> {
    pub fn new(
        plan: &'a Plan,
        device: &'a mut DeviceState,
        log: &'a mut Log,
        host: &'a HostKnowledge,
        submit: &Submit,
    ) -> Self {
        let (queue, may_read_later) = (submit.queue, may_read_later(plan, submit));
        Self { plan, device, log, host, queue, may_read_later, subpass: None, render_pass_begin: None }
    }

    pub fn run(&mut self, operation: &Operation) {
        let (plan, frame) = (self.plan, self.device.memory.frame);
        match operation {
            Operation::Accesses(accesses) => self.accesses(accesses),
            Operation::Barrier(call) => {
                let first_halves = self.first_halves(&call.dependencies);
                self.finish_call(call, &first_halves);
            }
            // An event that is set or reset within a subpass is invalid, and is reported as that alone.
            Operation::SetEvent(..) | Operation::ResetEvent(..) if self.subpass.is_some() => {}
            Operation::SetEvent(event, call) => {
                let first_halves = self.first_halves(&call.dependencies);
                let (signal, known) = self.event_operation(call.dependencies.iter().map(|it| it.first_scope).collect());
                let event = self.device.events.get(plan, *event, frame);
                event.set(plan, self.log, call.site, signal, first_halves, &known);
            }
            Operation::WaitEvent(event, call) => {
                let pairs: StageAccessSet = call.dependencies.iter().map(|it| it.second_scope).collect();
                let (sequence, tick) = (Sequence::Queue(self.queue), self.device.advance());
                let second_scope = Mark { sequence, pairs: pairs | StageAccessSet::BOTTOM, tick };
                let set = self.device.events.get(plan, *event, frame).wait(plan, self.log, call, second_scope);
                // A wait that has no set is taken for a barrier, so that one mistake makes one finding.
                let first_halves = set.unwrap_or_else(|| self.first_halves(&call.dependencies));
                self.finish_call(call, &first_halves);
            }
            Operation::ResetEvent(event, site, first_scope) => {
                let (unsignal, known) = self.event_operation(*first_scope);
                self.device.events.get(plan, *event, frame).reset(self.log, *site, unsignal, &known);
            }
        }
    }

    fn sequence(&self) -> Sequence {
        self.subpass.unwrap_or(Sequence::Queue(self.queue))
    }

    /// A set or a reset, which has no stage, and what is known when it happens.
    fn event_operation(&mut self, first_scope: StageAccessSet) -> (Mark, Clock) {
        let (sequence, tick) = (self.sequence(), self.device.advance());
        let known =
            self.device.queues[self.queue].after(Mark { sequence, pairs: first_scope | StageAccessSet::TOP, tick });
        (Mark { sequence, pairs: StageAccessSet::BOTTOM, tick }, known)
    }

    pub fn accesses(&mut self, accesses: &[Access]) {
        let tick = self.device.advance();
        let DeviceState { queues, memory, .. } = &mut *self.device;
        let (plan, log) = (self.plan, &mut *self.log);
        let position = Position { queue: self.queue, subpass: self.subpass, guarantees: &queues[self.queue] };
        let all_queues = self.may_read_later.then_some(&queues.raw[..]);
        for access in accesses {
            let check = AccessCheck {
                access,
                position,
                host: self.host,
                all_queues,
                render_pass_begin: self.render_pass_begin,
            };
            let consumer =
                Consumer { actor: &access.actor, frame: memory.frame, tick, first_scope_end: tick, span: None };
            let is_judged = access.phase != Phase::Remember;
            memory.visit(
                access.actor.region,
                check.purpose(),
                || check.records(&consumer).collect(),
                |cell, piece| {
                    let (consumer, reports) = (&Consumer { span: Some(piece.span), ..consumer }, log.reports);
                    if is_judged {
                        StateCheck { plan, log, consumer, aspect: piece.aspect }.access(cell, access);
                    }
                    cell.histories_in(access.rect).for_each(|history| check.apply(log, consumer, history));
                    if access.rect.is_none() {
                        cell.join_tiles();
                    }
                    log.reports == reports
                },
            );
            if !is_judged {
                continue;
            }
            memory.change_aliases(access.actor.region, |cell, alias| {
                cell.histories().for_each(|history| check.follow_alias(log, &consumer, history));
                let is_image = !plan.resources[access.actor.region.resource].is_buffer();
                // A shader that writes somewhere in a buffer may miss the images that lie within it.
                if access.writes
                    && (access.actor.reach == Reach::All
                        || is_image && matches!(access.actor.reach, Reach::Part { .. }))
                {
                    cell.lose_to_alias(consumer.actor, consumer.frame, alias.is_image);
                }
            });
        }
    }

    /// The dependencies of one call do not chain with each other, so all look at the queue before any changes it.
    fn first_halves(&mut self, dependencies: &[Dependency]) -> FirstHalves {
        let tick = self.device.advance();
        FirstHalves { tick, halves: dependencies.iter().map(|dependency| self.first_half(dependency, tick)).collect() }
    }

    pub fn first_half(&self, dependency: &Dependency, tick: Tick) -> FirstHalf {
        let first_scope = Mark { sequence: self.sequence(), pairs: dependency.first_scope, tick };
        let mut complete = self.device.queues[self.queue].after(first_scope);
        if self.subpass.is_some() {
            complete.insert(Level::Complete, Mark { sequence: Sequence::Inherited(self.queue), ..first_scope });
        }
        let mut available = complete.clone();
        available.insert(Level::Available, Mark { pairs: dependency.makes_available, ..first_scope });
        FirstHalf { complete, available }
    }

    pub fn second_half(&mut self, dependency: &Dependency, first_half: &FirstHalf, tick: Tick) {
        let second_scope = self.second_scope(dependency, tick);
        guarantee(&mut self.device.queues[self.queue], dependency, first_half);
        if dependency.is_global
            && dependency.makes_visible.contains(StageAccessSet::HOST_READ)
            && self.subpass.is_none()
        {
            self.device.barriers_to_host.push((second_scope, first_half.available.clone()));
        }
    }

    fn second_scope(&self, dependency: &Dependency, tick: Tick) -> Mark {
        Mark { sequence: self.sequence(), pairs: dependency.second_scope, tick }
    }

    fn finish_call(&mut self, call: &Call, first_halves: &FirstHalves) {
        let tick = self.device.advance();
        for (dependency, first_half) in call.dependencies.iter().zip(&first_halves.halves) {
            self.second_half(dependency, first_half, tick);
        }
        for &RegionBarrier { place, region, makes_transition } in &call.regions {
            let (dependency, clock) = (&call.dependencies[place], &first_halves.halves[place].available);
            let second_scope = self.second_scope(dependency, tick);
            // Returns whether every write was available.
            let make_visible = |cell: &mut Cell| {
                let writes = cell.histories_in(None).flat_map(|history| &mut history.writes);
                writes.fold(true, |all_were, write| {
                    let is_available = write.is_available(clock);
                    if is_available {
                        write.make_visible(second_scope, dependency.makes_visible);
                    }
                    all_were && is_available
                })
            };
            let (sequence, pairs) = (second_scope.sequence, dependency.makes_visible);
            let purpose = VisitPurpose::MakeVisible { sequence, second_scope: second_scope.pairs, pairs };
            self.device.memory.visit(region, purpose, Vec::new, |cell, _| make_visible(cell));
            self.device.memory.change_aliases(region, |cell, alias| {
                if alias.is_covered || makes_transition {
                    make_visible(cell);
                }
            });
        }
        for transition in &call.transitions {
            let after = transition.follows.iter().map(|&place| &first_halves.halves[place].available);
            let before = transition.precedes.iter().map(|&place| &call.dependencies[place]);
            self.transition(transition, after, before, [first_halves.tick, tick]);
        }
        if let (Some(calls), None) = (&mut self.log.calls, self.subpass) {
            calls.push(CallMade { site: call.site, ticks: [first_halves.tick, tick] });
        }
    }

    /// `ticks` are where the first scopes end and where the second scopes begin.
    pub fn transition<'d>(
        &mut self,
        transition: &Transition,
        after: impl Iterator<Item = &'d Clock>,
        before: impl Iterator<Item = &'d Dependency>,
        [first_scope_end, tick]: [Tick; 2],
    ) {
        let mut clock = Clock::default();
        after.for_each(|known| clock.join(known));
        let second_scopes: Vec<_> = before.map(|it| (self.second_scope(it, tick), it.makes_visible)).collect();
        let check = TransitionCheck {
            clock: &clock,
            second_scopes: &second_scopes,
            subpass: self.subpass,
            host: &self.host.complete,
        };
        let (plan, log, memory) = (self.plan, &mut *self.log, &mut self.device.memory);
        let consumer = Consumer { actor: &transition.actor, frame: memory.frame, tick, first_scope_end, span: None };
        memory.change(transition.actor.region, |cell, piece| {
            let consumer = &Consumer { span: Some(piece.span), ..consumer };
            let is_matched = StateCheck { plan, log, consumer, aspect: piece.aspect }.transition(cell, transition);
            cell.histories_in(None).for_each(|history| check.apply(log, consumer, history, is_matched));
            cell.join_tiles();
        });
        memory.change_aliases(transition.actor.region, |cell, alias| {
            cell.histories().for_each(|history| check.follow_all(log, &consumer, history));
            cell.lose_to_alias(consumer.actor, consumer.frame, alias.is_image);
        });
    }
}

/// Makes later commands wait for a first half.
fn guarantee(guarantees: &mut Guarantees, dependency: &Dependency, first_half: &FirstHalf) {
    if dependency.is_global {
        let available = first_half.available.aided();
        guarantees.order.join(dependency.second_scope, &available);
        guarantees.visibility.join(dependency.makes_visible, &available);
    } else {
        guarantees.order.join(dependency.second_scope, &first_half.complete.aided());
    }
}
