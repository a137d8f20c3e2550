//! Runs a render pass instance.
//!
//! Each subpass is a sequence of its own, which starts with the guarantees of its queue. Clocks forget those sequences
//! where the instance ends, so what they knew is then noted on the instance's accesses.

use super::clock::{Clock, Guarantees, Mark, Sequence, Tick};
use super::events::FirstHalf;
use super::execution::Execution;
use super::history::{Follower, FollowerEffect, PastAccess, remember};
use super::operation::{Dependency, RenderPass, Transition};
use super::stage_access::StageAccessSet;

/// One instance, while it runs.
struct RenderPassRun<'a> {
    render_pass: &'a RenderPass,
    /// For each dependency, once its first scope has ended.
    first_halves: Vec<Option<FirstHalf>>,
    /// A second scope of ALL_COMMANDS ahead of the instance holds up its transitions, whichever dependencies they have.
    holds_up_transitions: Clock,
}

pub fn run(execution: &mut Execution, render_pass: &RenderPass) {
    let (queue, begin) = (execution.queue, execution.device.advance());
    let outside = execution.device.queues[queue].clone();
    let top = Mark { sequence: Sequence::Queue(queue), pairs: StageAccessSet::TOP, tick: begin };
    let first_halves = vec![None; render_pass.dependencies.len()];
    let mut instance = RenderPassRun { render_pass, first_halves, holds_up_transitions: outside.after(top) };
    instance.leave(execution, None);

    execution.render_pass_begin = Some(begin);
    let mut subpasses = Vec::new();
    for (index, subpass) in render_pass.subpasses.iter().enumerate() {
        let tick = execution.device.advance();
        execution.subpass = Some(Sequence::Subpass(tick));
        execution.device.queues[queue] = Guarantees { earlier_subpasses: Default::default(), ..outside.clone() };
        for (dependency, first_half) in instance.leading_to(Some(index)) {
            execution.second_half(dependency, first_half, tick);
        }
        instance.transitions(execution, &subpass.transitions, tick);
        execution.accesses(&subpass.loads);
        subpass.operations.iter().for_each(|operation| execution.run(operation));
        instance.leave(execution, Some(index));
        subpasses.push(std::mem::take(&mut execution.device.queues[queue]));
    }
    (execution.subpass, execution.render_pass_begin, execution.device.queues[queue]) = (None, None, outside);

    let end = execution.device.advance();
    instance.transitions(execution, &render_pass.final_transitions, end);
    instance.end(execution, &subpasses, end);
}

impl RenderPassRun<'_> {
    /// Works out the first halves of the dependencies that start from a subpass, or from outside.
    fn leave(&mut self, execution: &mut Execution, subpass: Option<usize>) {
        let tick = execution.device.advance();
        for (link, first_half) in self.render_pass.dependencies.iter().zip(&mut self.first_halves) {
            if link.from == subpass {
                *first_half = Some(execution.first_half(&link.dependency, tick));
            }
        }
    }

    /// The dependencies whose second scope is a subpass, or lies outside, with their first halves.
    fn leading_to(&self, subpass: Option<usize>) -> impl Iterator<Item = (&Dependency, &FirstHalf)> {
        let links =
            self.render_pass.dependencies.iter().zip(&self.first_halves).filter(move |(link, _)| link.to == subpass);
        links.map(|(link, half)| (&link.dependency, half.as_ref().expect("a dependency leads from an earlier subpass")))
    }

    fn transitions(&self, execution: &mut Execution, transitions: &[Transition], tick: Tick) {
        for transition in transitions {
            let after =
                transition.follows.iter().flat_map(|&place| &self.first_halves[place]).map(|half| &half.available);
            let before = transition.precedes.iter().map(|&place| &self.render_pass.dependencies[place].dependency);
            execution.transition(transition, after.chain([&self.holds_up_transitions]), before, [tick; 2]);
        }
    }

    /// `subpasses` are the guarantees that each subpass ended with.
    fn end(&self, execution: &mut Execution, subpasses: &[Guarantees], tick: Tick) {
        let inner: Vec<_> = subpasses.iter().flat_map(|subpass| subpass.order.groups(StageAccessSet::ALL)).collect();
        for &region in &self.render_pass.regions {
            execution.device.memory.change(region, |cell, _| {
                for list in cell.histories_in(None).flat_map(|history| [&mut history.writes, &mut history.reads]) {
                    let inside: Vec<_> = list.extract_if(.., |access| access.subpass.is_some()).collect();
                    for mut access in inside {
                        self.note_followers(&mut access, &inner, tick);
                        remember(list, access);
                    }
                }
            });
        }
        for (dependency, FirstHalf { complete, available }) in self.leading_to(None) {
            let first_half =
                FirstHalf { complete: complete.outside_render_pass(), available: available.outside_render_pass() };
            execution.second_half(dependency, &first_half, tick);
        }
        for (pairs, clock) in inner {
            execution.device.queues[execution.queue].earlier_subpasses.join(pairs, &clock.outside_render_pass());
        }
    }

    /// Notes which dependencies follow an access: those to outside, and those that `inner` has the clocks of.
    fn note_followers(&self, access: &mut PastAccess, inner: &[(StageAccessSet, &Clock)], tick: Tick) {
        let scope = |pairs| Mark { pairs, tick, ..access.mark };
        let follower = |pairs, clock: &Clock, is_open| {
            let effect =
                if access.is_available(clock) { FollowerEffect::MakesAvailable } else { FollowerEffect::Orders };
            access.is_complete(clock).then_some(Follower { scope: scope(pairs), is_open, effect })
        };
        let (mut followers, mut made_visible) = (Vec::new(), Vec::new());
        for (dependency, FirstHalf { available: clock, .. }) in self.leading_to(None) {
            followers.extend(follower(dependency.second_scope, clock, true));
            made_visible.extend(
                access.is_available(clock).then_some((scope(dependency.second_scope), dependency.makes_visible)),
            );
        }
        followers.extend(inner.iter().filter_map(|&(pairs, clock)| follower(pairs, clock, false)));
        access.leave_render_pass(tick);
        followers.into_iter().for_each(|follower| access.add_follower(follower));
        made_visible.into_iter().for_each(|(second_scope, pairs)| access.make_visible(second_scope, pairs));
    }
}
