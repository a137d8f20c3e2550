//! Runs the operations of one submit: accesses, barriers, events and render passes.

use super::cell::Cell;
use super::clock::{Clock, Guarantees, Level, Mark, Sequence, Tick};
use super::contents::StateCheck;
use super::events::{EventStates, FirstHalf, FirstHalves};
use super::hazards::{AccessCheck, HostKnowledge};
use super::history::{Effect, Follower, PastAccess, Position, remember};
use super::log::{CallMade, Consumer, Log};
use super::memory::TrackedMemory;
use super::operation::{Access, Call, Dependency, Operation, RenderPass, Transition};
use super::stage_access::StageAccessSet;
use super::transitions::TransitionCheck;
use crate::sync::finding::AccessKind;
use crate::sync::plan::{Plan, QueueId};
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
    device: &'a mut DeviceState,
    log: &'a mut Log,
    host: &'a HostKnowledge,
    queue: QueueId,
    /// Within a subpass, the queue's guarantees in `device` are that subpass's.
    subpass: Option<Sequence>,
    /// When each subpass so far made its load operations.
    load_ticks: Vec<Tick>,
}

impl<'a> Execution<'a> {
    pub fn new(
        plan: &'a Plan,
        device: &'a mut DeviceState,
        log: &'a mut Log,
        host: &'a HostKnowledge,
        queue: QueueId,
    ) -> Self {
        Self { plan, device, log, host, queue, subpass: None, load_ticks: Vec::new() }
    }

    pub fn run(&mut self, operations: &[Operation]) {
        let (plan, frame) = (self.plan, self.device.memory.frame);
        for operation in operations {
            match operation {
                Operation::Accesses(accesses) => drop(self.accesses(accesses)),
                Operation::Barrier(call) => {
                    let first_halves = self.first_halves(&call.dependencies);
                    self.finish_call(call, &first_halves);
                }
                // An event that is set or reset within a subpass is invalid, and is reported as that alone.
                Operation::SetEvent(..) | Operation::ResetEvent(..) if self.subpass.is_some() => {}
                Operation::SetEvent(event, call) => {
                    let first_halves = self.first_halves(&call.dependencies);
                    let first_scope = call.dependencies.iter().map(|dependency| dependency.first_scope).collect();
                    let (operation, known) = self.event_operation(first_scope);
                    self.device.events.get(plan, *event, frame).set(
                        plan,
                        self.log,
                        call.site,
                        operation,
                        first_halves,
                        &known,
                    );
                }
                Operation::WaitEvent(event, call) => {
                    let pairs =
                        call.dependencies.iter().map(|it| it.second_scope).chain([StageAccessSet::BOTTOM]).collect();
                    let second_scope =
                        Mark { sequence: Sequence::Queue(self.queue), pairs, tick: self.device.advance() };
                    let set = self.device.events.get(plan, *event, frame).wait(plan, self.log, call.site, second_scope);
                    // A wait that has no set is taken for a barrier, so that one mistake makes one finding.
                    let first_halves = set.unwrap_or_else(|| self.first_halves(&call.dependencies));
                    self.finish_call(call, &first_halves);
                }
                Operation::ResetEvent(event, site, first_scope) => {
                    let (operation, known) = self.event_operation(*first_scope);
                    self.device.events.get(plan, *event, frame).reset(self.log, *site, operation, &known);
                }
                Operation::RenderPass(render_pass) => self.render_pass(render_pass),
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

    /// Returns the command's tick.
    fn accesses(&mut self, accesses: &[Access]) -> Tick {
        let tick = self.device.advance();
        let DeviceState { queues, memory, .. } = &mut *self.device;
        let (plan, log) = (self.plan, &mut *self.log);
        let position = Position { queue: self.queue, subpass: self.subpass, guarantees: &queues[self.queue] };
        let all_queues = (plan.frames_in_flight.is_some() || plan.serialize).then_some(&queues.raw[..]);
        for access in accesses {
            let check = AccessCheck { access, position, host: self.host, all_queues, load_ticks: &self.load_ticks };
            let consumer =
                Consumer { actor: &access.actor, frame: memory.frame, tick, first_scope_end: tick, span: None };
            let is_only_remembered = access.begins.is_empty() && access.actor.kind == AccessKind::Pass;
            memory.visit(access.actor.region, |cell, piece| {
                let consumer = &Consumer { span: Some(piece.span), ..consumer };
                if !is_only_remembered {
                    StateCheck { plan, log, consumer, aspect: piece.aspect }.access(cell, access);
                }
                cell.histories_in(access.rect).for_each(|history| check.apply(log, consumer, history));
                cell.join_tiles();
            });
            memory.visit_aliases(access.actor.region, |cell, is_image| {
                cell.histories().for_each(|history| check.follow_alias(log, &consumer, history));
                if access.writes {
                    cell.lose_to_alias(consumer.actor, consumer.frame, is_image);
                }
            });
        }
        tick
    }

    /// The dependencies of one call do not chain with each other, so all look at the queue before any changes it.
    fn first_halves(&mut self, dependencies: &[Dependency]) -> FirstHalves {
        let tick = self.device.advance();
        FirstHalves { tick, halves: dependencies.iter().map(|dependency| self.first_half(dependency, tick)).collect() }
    }

    fn first_half(&self, dependency: &Dependency, tick: Tick) -> FirstHalf {
        let first_scope = Mark { sequence: self.sequence(), pairs: dependency.first_scope, tick };
        let mut complete = self.device.queues[self.queue].after(first_scope);
        if self.subpass.is_some() {
            complete.insert(Level::Complete, Mark { sequence: Sequence::Inherited(self.queue), ..first_scope });
        }
        let mut available = complete.clone();
        available.insert(Level::Available, Mark { pairs: dependency.makes_available, ..first_scope });
        FirstHalf { complete, available }
    }

    fn second_half(&mut self, dependency: &Dependency, first_half: &FirstHalf, tick: Tick) {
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
        for &(place, region) in &call.regions {
            let (dependency, clock) = (&call.dependencies[place], &first_halves.halves[place].available);
            let second_scope = self.second_scope(dependency, tick);
            let make_visible = |cell: &mut Cell| {
                let writes = cell.histories_in(None).flat_map(|history| &mut history.writes);
                for write in writes.filter(|write| write.is_available(clock)) {
                    write.make_visible(second_scope, dependency.makes_visible);
                }
            };
            self.device.memory.visit(region, |cell, _| make_visible(cell));
            self.device.memory.visit_aliases(region, |cell, _| make_visible(cell));
        }
        for transition in &call.transitions {
            let after = transition.after.iter().map(|&place| &first_halves.halves[place].available);
            let before = transition.before.iter().map(|&place| &call.dependencies[place]);
            self.transition(transition, after, before, [first_halves.tick, tick]);
        }
        if let (Some(calls), None) = (&mut self.log.calls, self.subpass) {
            calls.push(CallMade { site: call.site, ticks: [first_halves.tick, tick] });
        }
    }

    /// `ticks` are where the first scopes end and where the second scopes begin.
    fn transition<'d>(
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
        memory.visit(transition.actor.region, |cell, piece| {
            let consumer = &Consumer { span: Some(piece.span), ..consumer };
            let is_matched = StateCheck { plan, log, consumer, aspect: piece.aspect }.transition(cell, transition);
            cell.histories_in(None).for_each(|history| check.apply(log, consumer, history, is_matched));
            cell.join_tiles();
        });
        memory.visit_aliases(transition.actor.region, |cell, is_image| {
            cell.histories().for_each(|history| check.follow_all(log, &consumer, history));
            cell.lose_to_alias(consumer.actor, consumer.frame, is_image);
        });
    }

    /// Each subpass is a sequence of its own, which starts with the guarantees of the queue.
    fn render_pass(&mut self, render_pass: &RenderPass) {
        let links = &render_pass.dependencies;
        let mut first_halves: Vec<Option<FirstHalf>> = vec![None; links.len()];
        let begin = self.device.advance();
        self.leave(render_pass, None, &mut first_halves);
        // A second scope of ALL_COMMANDS holds up a transition, whichever dependencies it has.
        let queue = self.device.queues[self.queue].clone();
        let held_up_by = queue.after(Mark { sequence: self.sequence(), pairs: StageAccessSet::TOP, tick: begin });
        let transitions =
            |execution: &mut Self, transitions: &[Transition], first_halves: &[Option<FirstHalf>], tick| {
                for transition in transitions {
                    let after =
                        transition.after.iter().flat_map(|&place| &first_halves[place]).map(|half| &half.available);
                    let before = transition.before.iter().map(|&place| &links[place].dependency);
                    execution.transition(transition, after.chain([&held_up_by]), before, [tick; 2]);
                }
            };

        let mut subpasses = Vec::new();
        for (index, subpass) in render_pass.subpasses.iter().enumerate() {
            let tick = self.device.advance();
            self.subpass = Some(Sequence::Subpass(tick));
            self.device.queues[self.queue] = Guarantees { earlier_subpasses: Default::default(), ..queue.clone() };
            for (dependency, first_half) in leading_to(render_pass, Some(index), &first_halves) {
                self.second_half(dependency, first_half, tick);
            }
            transitions(self, &subpass.transitions, &first_halves, tick);
            self.load_ticks.push(Tick::MAX);
            self.load_ticks[index] = self.accesses(&subpass.loads);
            self.run(&subpass.operations);
            self.leave(render_pass, Some(index), &mut first_halves);
            subpasses.push(std::mem::take(&mut self.device.queues[self.queue]));
        }

        let end = self.device.advance();
        (self.subpass, self.device.queues[self.queue]) = (None, queue);
        self.load_ticks.clear();
        transitions(self, &render_pass.final_transitions, &first_halves, end);
        let outgoing: Vec<_> = leading_to(render_pass, None, &first_halves).collect();
        self.note_followers(render_pass, &subpasses, &outgoing, end);
        for (dependency, FirstHalf { complete, available }) in outgoing {
            let outside =
                FirstHalf { complete: complete.outside_render_pass(), available: available.outside_render_pass() };
            self.second_half(dependency, &outside, end);
        }
        for (pairs, clock) in subpasses.iter().flat_map(|subpass| subpass.order.groups(StageAccessSet::ALL)) {
            self.device.queues[self.queue].earlier_subpasses.join(pairs, &clock.outside_render_pass());
        }
    }

    /// Works out the first halves of the dependencies that start from a subpass, or from outside.
    fn leave(&mut self, render_pass: &RenderPass, subpass: Option<usize>, first_halves: &mut [Option<FirstHalf>]) {
        let tick = self.device.advance();
        for (link, half) in render_pass.dependencies.iter().zip(first_halves).filter(|(link, _)| link.from == subpass) {
            *half = Some(self.first_half(&link.dependency, tick));
        }
    }

    /// The clocks forget subpasses where the render pass ends, so what they knew is noted on its accesses.
    fn note_followers(
        &mut self,
        render_pass: &RenderPass,
        subpasses: &[Guarantees],
        outgoing: &[(&Dependency, &FirstHalf)],
        tick: Tick,
    ) {
        let sequence = Sequence::Queue(self.queue);
        let inner: Vec<_> = subpasses.iter().flat_map(|subpass| subpass.order.groups(StageAccessSet::ALL)).collect();
        let restate = |access: &mut PastAccess| {
            let (mut followers, mut shown) = (Vec::new(), Vec::new());
            let outer =
                outgoing.iter().map(|(dependency, half)| (dependency.second_scope, &half.available, Some(dependency)));
            for (pairs, clock, dependency) in outer.chain(inner.iter().map(|&(pairs, clock)| (pairs, clock, None))) {
                let (scope, is_open) = (Mark { sequence, pairs, tick }, dependency.is_some());
                let is_available = access.is_available(clock);
                if is_available || access.is_complete(clock) {
                    let effect = if is_available { Effect::MakesAvailable } else { Effect::Orders };
                    followers.push(Follower { scope, is_open, effect });
                }
                shown.extend(dependency.filter(|_| is_available).map(|dependency| (scope, dependency.makes_visible)));
            }
            access.leave_render_pass(tick);
            followers.into_iter().for_each(|follower| access.add_follower(follower));
            shown.into_iter().for_each(|(scope, pairs)| access.make_visible(scope, pairs));
        };
        for &region in &render_pass.regions {
            self.device.memory.visit(region, |cell, _| {
                for list in cell.histories_in(None).flat_map(|history| [&mut history.writes, &mut history.reads]) {
                    let inside: Vec<_> = list.extract_if(.., |access| access.subpass.is_some()).collect();
                    for mut access in inside {
                        restate(&mut access);
                        remember(list, access);
                    }
                }
            });
        }
    }
}

/// The dependencies whose second scope is a subpass, or lies outside, with their first halves.
fn leading_to<'r>(
    render_pass: &'r RenderPass,
    subpass: Option<usize>,
    first_halves: &'r [Option<FirstHalf>],
) -> impl Iterator<Item = (&'r Dependency, &'r FirstHalf)> {
    let links = render_pass.dependencies.iter().zip(first_halves).filter(move |(link, _)| link.to == subpass);
    links.map(|(link, half)| (&link.dependency, half.as_ref().expect("a dependency leads from an earlier subpass")))
}

/// Makes later commands wait for a first half.
fn guarantee(guarantees: &mut Guarantees, dependency: &Dependency, first_half: &FirstHalf) {
    if dependency.is_global {
        guarantees.order.join(dependency.second_scope, &first_half.available);
        guarantees.visibility.join(dependency.makes_visible, &first_half.available);
    } else {
        guarantees.order.join(dependency.second_scope, &first_half.complete);
    }
}
