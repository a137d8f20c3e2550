//! The device and the host as the submits so far have left them, and what passes between the two and between queues.

use super::clock::{Clock, Level, Mark, Sequence};
use super::execution::{DeviceState, Execution};
use super::hazards::HostKnowledge;
use super::log::Log;
use super::operation::SubmitStep;
use super::stage_access::StageAccessSet;
use super::subpasses;
use crate::sync::plan::{Plan, QueueId, Submit};
use index_vec::IndexVec;
use std::rc::Rc;

/// All that outlives a submit.
#[derive(Debug, Default)]
pub struct World {
    pub device: DeviceState,
    pub host: Rc<HostKnowledge>,
    pub queues: IndexVec<QueueId, QueueProgress>,
}

/// How far one queue's submits have got.
#[derive(Debug, Default)]
pub struct QueueProgress {
    /// What its signals so far came after. Each signal follows those of earlier submits.
    pub signalled: Clock,
    /// What the host knew at its last submit.
    host: Rc<HostKnowledge>,
}

impl World {
    pub fn add_queues(&mut self, plan: &Plan) {
        self.device.queues.resize_with(plan.queues.len(), Default::default);
        self.queues.resize_with(plan.queues.len(), Default::default);
    }

    pub fn host_learns(&mut self, known: &Clock) {
        let HostKnowledge { complete, shown } = Rc::make_mut(&mut self.host);
        complete.join(known);
        self.device.memory.charge(self.device.barriers_to_host.len());
        let is_over = |(scope, _): &mut (Mark, Clock)| complete.chains_from(Level::Complete, *scope);
        self.device.barriers_to_host.extract_if(.., is_over).for_each(|(_, known)| shown.join(&known));
    }

    /// A batch comes after all that the host had waited for when it submitted it.
    pub fn begin_batch(&mut self, queue: QueueId, host: &Rc<HostKnowledge>) {
        if !Rc::ptr_eq(&self.queues[queue].host, host) {
            self.device.queues[queue].order.join(StageAccessSet::ALL, &host.complete);
            self.queues[queue].host = host.clone();
        }
    }

    pub fn run_commands(
        &mut self,
        plan: &Plan,
        log: &mut Log,
        host: &HostKnowledge,
        submit: &Submit,
        steps: &[SubmitStep],
    ) {
        let mut execution = Execution::new(plan, &mut self.device, log, host, submit);
        for step in steps {
            match step {
                SubmitStep::Single(operation) => execution.run(operation),
                SubmitStep::RenderPass(render_pass) => subpasses::run(&mut execution, render_pass),
            }
        }
    }

    /// A signal operation's first scope, and all that the signal would come after.
    pub fn after_signal(&mut self, queue: QueueId, pairs: StageAccessSet) -> (Mark, Clock) {
        let first_scope = Mark { sequence: Sequence::Queue(queue), pairs, tick: self.device.advance() };
        let mut known = self.queues[queue].signalled.clone();
        known.join_visible(&self.device.queues[queue].after(first_scope));
        (first_scope, known)
    }
}
