//! What the planner's phases share while they plan one frame.

use super::queue_schedules::QueueSchedules;
use super::subresource::SubresourceUse;
use crate::sync::graph::Graph;
use crate::sync::plan::{Hazard, Label, PassLabel, QueueId, Queues, Reason, Resource, Sharing};
use crate::sync::resource_states::{ResourceStates, SubresourceState};
use crate::sync::strategy::Strategy;

/// One frame's inputs, and the states and schedules that planning it changes.
pub(super) struct Planner<'a> {
    pub graph: &'a Graph,
    pub strategy: &'a Strategy,
    pub queues: &'a Queues,
    pub states: &'a mut ResourceStates,
    pub schedules: QueueSchedules<'a>,
}

impl<'a> Planner<'a> {
    pub fn resource(&self, used: &SubresourceUse) -> &'a Resource {
        &self.graph.resources[used.key.resource].resource
    }

    pub fn state(&mut self, used: &SubresourceUse) -> &mut SubresourceState {
        self.states.subresource(self.resource(used).identity, used.key.copy, used.key.index)
    }

    pub fn share_family(&self, one: QueueId, other: QueueId) -> bool {
        self.queues[one].family == self.queues[other].family
    }

    /// Whether the use takes an EXCLUSIVE resource away from the family of `holder`.
    pub fn changes_owner(&self, used: &SubresourceUse, holder: Option<QueueId>) -> bool {
        self.resource(used).sharing == Sharing::Exclusive
            && holder.is_some_and(|holder| !self.share_family(holder, used.queue))
    }

    /// With no `producer`, nothing has used the resource since its creation.
    pub fn reason(&self, hazard: Hazard, producer: Option<&PassLabel>, used: &SubresourceUse) -> Reason {
        let tracked = &self.graph.resources[used.key.resource];
        let resource = Label { key: tracked.key.clone(), name: tracked.resource.name.clone() };
        let producer = producer.cloned().unwrap_or_else(|| "creation".into());
        Reason { resource_id: Some(used.key.resource), ..Reason::new(hazard, resource, producer, used.pass.clone()) }
    }
}
