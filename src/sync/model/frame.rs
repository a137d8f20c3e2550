//! A frame's passes and dependencies, which hold under every schedule, and the choices that make up a schedule.

use crate::sync::graph::{Bottleneck, Graph};
use crate::sync::masks::Stages;
use crate::sync::plan::{QueueId, Queues, ResourceId, Sharing};
use crate::sync::planner::subresource_uses;
use crate::sync::strategy::GRAPHICS;
use index_vec::IndexVec;
use std::collections::{BTreeMap, BTreeSet};

/// Larger frames are neither ordered by their costs nor searched pass by pass.
pub const MOST_MODELLED: usize = 300;
/// Stands in for a cost that is not known.
const NOMINAL_COST_MS: f64 = 0.02;

/// What the model knows of a frame. Passes go by their indices in the order of declaration.
#[derive(Clone, Debug)]
pub struct FrameModel {
    pub passes: Vec<ModelledPass>,
    /// The family of each queue.
    pub families: IndexVec<QueueId, u32>,
    /// The passes from this one on end the frame under every schedule.
    pub first_closing: usize,
    pub(super) shared_reads: Vec<SharedRead>,
    pub(super) seams: Vec<Seam>,
}

/// One pass of a [`FrameModel`].
#[derive(Clone, Debug)]
pub struct ModelledPass {
    /// The time that it takes alone.
    pub cost_ms: f64,
    pub bottleneck: Bottleneck,
    /// The queues that a search may give it.
    pub allowed: Vec<QueueId>,
    pub needs: Vec<Prerequisite>,
    pub resources: Vec<ResourceId>,
    /// The images that it writes and its frame goes on to read in another layout, each with those readers.
    pub(super) transitions: Vec<(ResourceId, Vec<usize>)>,
}

/// A pass, of this frame or of an earlier one, that must have ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Prerequisite {
    /// What the two have in common.
    pub resource: ResourceId,
    pub pass: usize,
    pub frames_ago: u32,
    /// The stages that have to wait for it.
    pub stages: Stages,
}

/// Passes that read the same contents. They can run at once, unless the resource has to change its owner for that.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SharedRead {
    pub resource: ResourceId,
    /// Each with its frame, counted from the first one's, and the stages that read.
    pub readers: Vec<(u32, usize, Stages)>,
}

/// Where a resource passes from one frame to a later one. Each side is a writer, or readers that can run at once.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Seam {
    pub last_users: Vec<usize>,
    pub first_users: Vec<usize>,
    pub frames: u32,
}

/// A dependency that only EXCLUSIVE sharing makes: `reader` has to wait until another family has read the resource.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OwnershipWait {
    pub reader: usize,
    pub needs: Prerequisite,
}

/// Where and when each pass runs, and how each resource is shared.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FrameSchedule {
    /// By pass.
    pub queues: Vec<QueueId>,
    /// Every pass, each after all that it needs of its own frame.
    pub order: Vec<usize>,
    pub concurrent: BTreeSet<ResourceId>,
    pub frames_in_flight: u32,
}

impl FrameModel {
    /// Each pass is allowed only the queue that it has in `graph`.
    pub fn new(graph: &Graph, queues: &Queues) -> Self {
        let uses: Vec<_> = graph.tasks.iter().map(|task| subresource_uses(graph, task)).collect();
        let mut users = BTreeMap::<_, Vec<_>>::new();
        for (pass, used) in uses.iter().enumerate().flat_map(|(pass, uses)| uses.iter().map(move |it| (pass, it))) {
            users.entry((used.key.resource, used.key.index)).or_default().push((used.key.copy as u32, pass, used));
        }
        let (mut needs, mut shared_reads) = (vec![BTreeSet::new(); uses.len()], BTreeSet::new());
        let (mut transitions, mut seams) = (vec![BTreeSet::new(); uses.len()], BTreeSet::new());
        for ((resource, _), mut life) in users {
            // One copy is used as this frame's, then as the last frame's, and so on until its turn comes again. The
            // middle one of three such lives has all that comes before and after it.
            life.sort_by_key(|&(frame, pass, _)| (frame, pass));
            let copies = graph.resources[resource].resource.copies;
            let lives =
                (0..3).flat_map(|lap| life.iter().map(move |&(frame, pass, used)| (frame + lap * copies, pass, used)));
            let (lives, middle): (Vec<_>, _) = (lives.collect(), copies..2 * copies);
            let sides: Vec<_> = lives.chunk_by(|one, other| one.0 == other.0 && one.2.reads_as(other.2)).collect();
            for (last, first) in sides.iter().zip(&sides[1..]).filter(|(last, first)| last[0].0 != first[0].0) {
                let [last_users, first_users] = [last, first].map(|side| side.iter().map(|it| it.1).collect());
                seams.insert(Seam { last_users, first_users, frames: first[0].0 - last[0].0 });
            }
            let groups: Vec<_> = lives.chunk_by(|(.., one), (.., other)| one.reads_as(other)).collect();
            for (before, group) in groups.iter().zip(&groups[1..]).filter(|(_, group)| middle.contains(&group[0].0)) {
                for &(frame, pass, used) in *group {
                    let stages = used.scope.stages;
                    let need = |&(then, pass, _): &(u32, usize, _)| Prerequisite {
                        resource,
                        pass,
                        frames_ago: frame - then,
                        stages,
                    };
                    needs[pass].extend(before.iter().map(need));
                }
                if let &[(frame, writer, written)] = *before
                    && written.writes
                    && !group[0].2.writes
                    && written.layout != group[0].2.layout
                {
                    let readers: Vec<_> = group.iter().filter(|it| it.0 == frame).map(|it| it.1).collect();
                    transitions[writer].extend((!readers.is_empty()).then_some((resource, readers)));
                }
                if group.len() > 1 {
                    let readers = group
                        .iter()
                        .map(|&(frame, pass, used)| (frame - group[0].0, pass, used.scope.stages))
                        .collect();
                    shared_reads.insert(SharedRead { resource, readers });
                }
            }
        }
        let passes = graph.tasks.iter().zip(needs).zip(transitions).map(|((task, needs), transitions)| ModelledPass {
            transitions: transitions.into_iter().collect(),
            cost_ms: task.cost_ms.unwrap_or(NOMINAL_COST_MS),
            bottleneck: task.bottleneck,
            allowed: vec![task.queue],
            needs: needs.into_iter().collect(),
            resources: task.uses.iter().map(|(region, _)| region.resource).collect(),
        });
        Self {
            passes: passes.collect(),
            families: queues.iter().map(|queue| queue.family).collect(),
            first_closing: graph.tasks.iter().rposition(|task| !task.stays_last).map_or(0, |last| last + 1),
            shared_reads: shared_reads.into_iter().collect(),
            seams: seams.into_iter().collect(),
        }
    }

    /// Keeps the first so many passes, which must share no resource with the rest.
    pub fn truncate(&mut self, passes: usize) {
        self.passes.truncate(passes);
        self.seams.retain(|seam| seam.first_users.iter().all(|&pass| pass < passes));
    }

    /// The passes of its own frame that `pass` needs directly.
    pub fn producers(&self, pass: usize) -> impl DoubleEndedIterator<Item = usize> {
        self.passes[pass].needs.iter().filter(|need| need.frames_ago == 0).map(|need| need.pass)
    }

    /// `schedule`, with the passes that end the frame back at its end.
    pub(super) fn closed(&self, mut schedule: FrameSchedule) -> FrameSchedule {
        schedule.order.sort_by_key(|&pass| (pass + 1).saturating_sub(self.first_closing));
        schedule
    }

    /// The passes that have more than one queue to choose from.
    pub fn movable(&self) -> impl Iterator<Item = usize> {
        (0..self.passes.len()).filter(|&pass| self.passes[pass].allowed.len() > 1)
    }

    /// Whether each of the two may be on the queue that the other has.
    pub(super) fn can_trade_queues(&self, schedule: &FrameSchedule, [one, other]: [usize; 2]) -> bool {
        let fits = |pass: usize, other: usize| self.passes[pass].allowed.contains(&schedule.queues[other]);
        fits(one, other) && fits(other, one)
    }

    /// For each pass, the last of the queues that it may be given.
    pub fn all_moved(&self) -> Vec<QueueId> {
        self.passes.iter().map(|pass| pass.allowed[pass.allowed.len() - 1]).collect()
    }

    pub fn ownership_waits(&self, schedule: &FrameSchedule) -> Vec<OwnershipWait> {
        let (mut waits, places) = (Vec::new(), schedule.places());
        let family = |pass: usize| self.families[schedule.queues[pass]];
        for SharedRead { resource, readers } in
            self.shared_reads.iter().filter(|it| !schedule.concurrent.contains(&it.resource))
        {
            if readers.iter().all(|&(_, pass, _)| family(pass) == family(readers[0].1)) {
                continue;
            }
            let mut readers = readers.clone();
            readers.sort_by_key(|&(frame, pass, _)| (frame, places[pass]));
            for (&(then, pass, _), &(frame, reader, stages)) in readers.iter().zip(&readers[1..]) {
                if family(pass) != family(reader) {
                    let needs = Prerequisite { resource: *resource, pass, frames_ago: frame - then, stages };
                    waits.push(OwnershipWait { reader, needs });
                }
            }
        }
        waits
    }

    /// The resources that more than one family uses under `schedule`.
    pub fn crossing(&self, schedule: &FrameSchedule) -> BTreeSet<ResourceId> {
        self.crossing_on(schedule.queues.iter().map(std::slice::from_ref))
    }

    /// The resources that some schedule takes from one family to another. While all of them are CONCURRENT, no change
    /// of queues or order needs new memory.
    pub fn shareable(&self) -> BTreeSet<ResourceId> {
        self.crossing_on(self.passes.iter().map(|pass| &*pass.allowed))
    }

    /// `queues` has for each pass those that it may be on.
    fn crossing_on<'a>(&self, queues: impl Iterator<Item = &'a [QueueId]>) -> BTreeSet<ResourceId> {
        let (mut first_families, mut crossing) = (BTreeMap::new(), BTreeSet::new());
        for (pass, queues) in self.passes.iter().zip(queues) {
            for family in queues.iter().map(|&queue| self.families[queue]) {
                crossing
                    .extend(pass.resources.iter().filter(|&it| *first_families.entry(*it).or_insert(family) != family));
            }
        }
        crossing
    }
}

impl FrameSchedule {
    /// The graph's own queues, sharing and order.
    pub fn as_declared(graph: &Graph, frames_in_flight: u32) -> Self {
        let shared = graph.resources.iter_enumerated().filter(|(_, it)| it.resource.sharing == Sharing::Concurrent);
        Self {
            queues: graph.tasks.iter().map(|task| task.queue).collect(),
            order: graph.order.clone().unwrap_or_else(|| (0..graph.tasks.len()).collect()),
            concurrent: shared.map(|(resource, _)| resource).collect(),
            frames_in_flight,
        }
    }

    /// The passes that are not on the graphics queue, in order.
    pub fn moved(&self) -> impl Iterator<Item = usize> {
        self.order.iter().copied().filter(|&pass| self.queues[pass] != GRAPHICS)
    }

    /// For each pass, its place in the order.
    pub fn places(&self) -> Vec<usize> {
        let mut places = vec![0; self.order.len()];
        self.order.iter().enumerate().for_each(|(place, &pass)| places[pass] = place);
        places
    }
}
