//! Gathers one frame's batches, with all that a view of it needs besides their commands.

use crate::recording::format::{RawHandle, StackId};
use crate::sync::checker::{AccessSighting, CommandNote, SightingSide};
use crate::sync::finding::AccessKind;
use crate::sync::plan::{Command, FenceId, HostWait, Plan, ResourceId, SemaphoreKind, Site, Submit};
use rustc_hash::FxHashMap;

/// A frame of a recording, as far as it has been decoded.
#[derive(Default)]
pub struct FrameDraft {
    pub submits: Vec<Submit>,
    /// For each submit, where each of its commands was recorded.
    pub origins: Vec<Vec<StackId>>,
    /// The first time in this frame that each group of hazards showed, by its place among the groups.
    pub sightings: FxHashMap<usize, FrameSighting>,
    /// The stream's number for each submit.
    batches: Vec<u64>,
    /// Each with the submit that it comes before.
    host_waits: Vec<(usize, HostWait)>,
    /// The last submit with each fence.
    fences: FxHashMap<RawHandle, usize>,
}

/// Where in a frame a hazard showed.
pub struct FrameSighting {
    pub resource: Option<ResourceId>,
    /// Absent for a present.
    pub consumer: Option<Site>,
    producer: Option<(SightingSide, u32)>,
}

impl FrameDraft {
    pub fn add_batch(&mut self, number: u64, submit: Submit, notes: &[CommandNote]) {
        self.submits.push(submit);
        self.batches.push(number);
        self.origins.push(notes.iter().map(|note| note.origin).collect());
    }

    pub fn add_fence(&mut self, fence: RawHandle) {
        self.fences.extend(self.submits.len().checked_sub(1).map(|last| (fence, last)));
    }

    pub fn add_host_wait(&mut self, wait: HostWait) {
        self.host_waits.push((self.submits.len(), wait));
    }

    /// Each submit's fence goes by the submit's own number.
    pub fn wait_for_fence(&self, fence: RawHandle) -> Option<HostWait> {
        self.fences.get(&fence).map(|&submit| HostWait::Fence { fence: FenceId::from_usize(submit), frames_ago: 0 })
    }

    pub fn add_sighting(&mut self, group: usize, sighting: &AccessSighting) {
        let (producer, consumer) = sighting.sides();
        let (resource, consumer) = (Some(sighting.resource()), self.site_of(&consumer));
        let producer = producer.map(|side| (side, sighting.frames_apart() as u32));
        self.sightings.entry(group).or_insert(FrameSighting { resource, consumer, producer });
    }

    /// `site` is within the last batch.
    pub fn add_invalid(&mut self, group: usize, site: Site) {
        let consumer = self.submits.len().checked_sub(1).map(|submit| Site { submit, ..site });
        self.sightings.entry(group).or_insert(FrameSighting { resource: None, consumer, producer: None });
    }

    fn site_of(&self, side: &SightingSide) -> Option<Site> {
        let submit = self.batches.binary_search(&side.batch).ok()?;
        Some(Site { submit, ..side.site })
    }

    /// The earlier side, and how many frames ago it ran. One of an earlier frame is shown as this frame's last command
    /// from the same call.
    pub fn producer_of(&self, plan: &Plan, sighting: &FrameSighting) -> Option<(Site, u32)> {
        let (side, frames_ago) =
            sighting.producer.as_ref().filter(|(side, _)| side.kind != AccessKind::Presentation)?;
        let is_alike = |(site, command): &(Site, &Command)| {
            site.command.is_some_and(|place| self.origins[site.submit][place] == side.origin)
                && command.name().is_none_or(|name| Some(name) == side.name.as_ref())
                && command.regions().any(|region| Some(region.resource) == sighting.resource)
        };
        let alike = || Some((plan.sited_commands().filter(is_alike).last()?.0, (*frames_ago).max(1)));
        self.site_of(side).map(|site| (site, 0)).or_else(alike)
    }

    /// The frame's plan with the host's waits in it, and with waits for earlier frames' timeline values marked as such.
    pub fn whole_plan(&self, plan: &Plan) -> Plan {
        let mut plan = plan.clone();
        plan.fences = (1..=plan.submits.len()).map(|submit| format!("of submit {submit}").into()).collect();
        // The lowest value that the frame has signalled on each timeline so far.
        let (mut lowest, mut host_waits) = (FxHashMap::default(), self.host_waits.iter().peekable());
        for index in 0..plan.submits.len() {
            let is_from_before = |semaphore, value| lowest.get(&semaphore).is_none_or(|&lowest| value < lowest);
            while let Some(&(_, wait)) = host_waits.next_if(|(before, _)| *before == index) {
                match wait {
                    HostWait::Semaphore { semaphore, value, .. } if is_from_before(semaphore, value) => continue,
                    HostWait::Fence { fence, .. } => plan.submits[fence.index()].fence = Some(fence),
                    _ => {}
                }
                plan.submits[index].host_waits.push(wait);
            }
            let Submit { waits, signals, .. } = &mut plan.submits[index];
            for wait in waits.iter_mut().filter(|it| plan.semaphores[it.semaphore].kind == SemaphoreKind::Timeline) {
                wait.frames_ago = is_from_before(wait.semaphore, wait.value).into();
            }
            signals.iter().for_each(|signal| _ = lowest.entry(signal.semaphore).or_insert(signal.value));
        }
        plan
    }
}
