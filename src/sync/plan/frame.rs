//! The Plan itself, and ways to walk it.

use super::command::{Barrier, Command, Event, Pass};
use super::ids::{AllocationId, EventId, FenceId, Name, QueueId, ResourceId, SemaphoreId};
use super::resource::{Region, Resource};
use super::site::{Item, Site};
use super::submit::{Queue, Semaphore, SemaphoreKind, Submit};
use crate::sync::masks::Accesses;
use index_vec::IndexVec;
use std::collections::BTreeMap;

/// All the synchronization of one frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// The submits run once. Otherwise they are a frame that repeats for ever.
    pub once: bool,
    /// The host waits for all of frame f - N before it submits frame f.
    pub frames_in_flight: Option<u32>,
    /// The host waits for the queue to go idle after every submit.
    pub serialize: bool,
    /// The calls are Vulkan 1.0's: one pair of stage masks a call, and signals that cover all commands.
    pub legacy: bool,
    /// Buffers, and images that say so, keep their contents across families without a transfer.
    pub maintenance9: bool,
    pub queues: IndexVec<QueueId, Queue>,
    pub resources: IndexVec<ResourceId, Resource>,
    pub allocations: IndexVec<AllocationId, Name>,
    pub semaphores: IndexVec<SemaphoreId, Semaphore>,
    pub events: IndexVec<EventId, Event>,
    pub fences: IndexVec<FenceId, Name>,
    /// In the order in which the host submits them.
    pub submits: Vec<Submit>,
}

impl Plan {
    /// What tells a resource's memory from all other: the allocation that it shares, or else the resource itself.
    pub fn memory_of(&self, resource: ResourceId) -> Result<AllocationId, ResourceId> {
        self.resources[resource].binding.as_ref().map(|binding| binding.allocation).ok_or(resource)
    }

    /// Of each binary semaphore and each event that frames take turns with.
    pub fn semaphore_and_event_copies(&self) -> impl Iterator<Item = u32> {
        let of_semaphores = self.semaphores.iter().filter_map(|semaphore| match semaphore.kind {
            SemaphoreKind::Binary { copies } => copies,
            SemaphoreKind::Timeline => None,
        });
        of_semaphores.chain(self.events.iter().filter_map(|event| event.copies))
    }

    /// The places of a pass's uses that may clash with each other, by memory: those in one shared allocation, and a
    /// copy's sources and destinations in one resource.
    pub fn rival_uses(&self, pass: &Pass) -> impl Iterator<Item = Vec<usize>> {
        let copies = Accesses::TRANSFER_READ | Accesses::TRANSFER_WRITE;
        let mut groups: BTreeMap<_, (Accesses, Vec<usize>)> = BTreeMap::new();
        for (place, usage) in pass.uses.iter().enumerate() {
            let memory = self.memory_of(usage.region.resource);
            if memory.is_ok() || usage.scope.accesses.intersects(copies) {
                let (accesses, places) = groups.entry(memory).or_default();
                *accesses |= usage.scope.accesses;
                places.push(place);
            }
        }
        groups.into_iter().filter(move |(memory, group)| memory.is_ok() || group.0.contains(copies)).map(|it| it.1.1)
    }

    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.submits.iter().flat_map(|submit| &submit.commands)
    }

    pub fn commands_mut(&mut self) -> impl Iterator<Item = &mut Command> {
        self.submits.iter_mut().flat_map(|submit| &mut submit.commands)
    }

    /// Every command, with its place.
    pub fn sited_commands(&self) -> impl Iterator<Item = (Site, &Command)> {
        self.submits.iter().enumerate().flat_map(|(index, submit)| {
            submit.commands.iter().enumerate().map(move |(place, command)| (Site::of_command(index, place), command))
        })
    }

    pub fn passes(&self) -> impl Iterator<Item = &Pass> {
        self.submits.iter().flat_map(Submit::passes)
    }

    pub fn barriers(&self) -> impl Iterator<Item = &Barrier> {
        self.commands().flat_map(Command::barriers)
    }

    /// Every region that a use, a barrier or an attachment names.
    pub fn regions(&self) -> impl Iterator<Item = Region> {
        self.commands().flat_map(Command::regions)
    }

    /// Whether two regions share a part of one copy of one resource.
    pub fn overlap(&self, one: Region, other: Region) -> bool {
        let copies = self.resources[one.resource].copies;
        one.resource == other.resource
            && one.frames_ago % copies == other.frames_ago % copies
            && one.range.overlaps(other.range)
    }

    /// The queue that runs what is at `site`.
    pub fn queue_at(&self, site: Site) -> &Queue {
        &self.queues[self.submits[site.submit].queue]
    }

    pub fn command_at(&self, site: Site) -> Option<&Command> {
        self.submits.get(site.submit)?.commands.get(site.command?)
    }

    pub fn barrier_at(&self, site: Site) -> Option<&Barrier> {
        match (self.command_at(site)?, site.item?) {
            (command, Item::Barrier(index)) => command.call_entries().get(index),
            (Command::Pass(pass), Item::Incoming(index)) => pass.subpass.as_ref()?.incoming.get(index),
            (Command::Pass(pass), Item::Outgoing(index)) => pass.subpass.as_ref()?.outgoing.get(index),
            _ => None,
        }
    }

    /// What the use, the attachment or the entry at `site` names.
    pub fn region_at(&self, site: Site) -> Option<Region> {
        match (self.command_at(site)?, site.item?) {
            (command, Item::Use(index)) => Some(command.uses().get(index)?.region),
            (Command::BeginRendering(rendering), Item::Attachment(index)) => {
                Some(rendering.attachments.get(index)?.region)
            }
            _ => self.barrier_at(site)?.region,
        }
    }

    /// The site of an entry and, if it is an event's, those of the same entry in the event's other sets and waits.
    pub fn both_halves(&self, site: Site) -> Vec<Site> {
        let (Some(event), Some(item)) = (self.command_at(site).and_then(Command::event), site.item) else {
            return vec![site];
        };
        let stated = |site: Site| self.barrier_at(site).map(Barrier::without_reasons);
        let same_event = self.sited_commands().filter(|(_, command)| command.event() == Some(event));
        same_event.map(|(other, _)| other.at(item)).filter(|&other| stated(other) == stated(site)).collect()
    }

    /// All of this frame's copy of a resource.
    pub fn whole(&self, resource: ResourceId) -> Region {
        Region { resource, frames_ago: 0, range: self.resources[resource].kind.whole() }
    }
}
