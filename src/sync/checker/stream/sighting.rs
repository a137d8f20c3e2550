//! One thing that is wrong in a stream. Most are repeats, so a full finding is made only when it is asked for.

use crate::sync::checker::fixes;
use crate::sync::checker::log::{Case, Evidence, Log};
use crate::sync::checker::operation::Actor;
use crate::sync::checker::spans::ranges_of;
use crate::sync::finding::{AccessKind, Finding, Problem};
use crate::sync::plan::{Hazard, Name, Plan, QueueId, Reach, ResourceId};

/// An access that is at fault, or a misused event.
pub enum Sighting<'a> {
    Access(AccessSighting<'a>),
    Invalid(&'a Finding),
}

/// An access that is at fault, with the most certain evidence against it.
pub struct AccessSighting<'a> {
    case: &'a Case,
    evidence: &'a Evidence,
}

/// One side of a sighting.
#[derive(Clone, Debug)]
pub struct Culprit {
    pub origin: u32,
    pub kind: AccessKind,
    pub name: Option<Name>,
    pub queue: QueueId,
}

impl<'a> Sighting<'a> {
    pub(super) fn all(log: &'a Log) -> impl Iterator<Item = Self> {
        let of_case = |case: &'a Case| {
            let evidence = case.evidence.iter().find(|evidence| evidence.is_certain).unwrap_or(&case.evidence[0]);
            Self::Access(AccessSighting { case, evidence })
        };
        log.cases.iter().map(of_case).chain(log.invalid.iter().map(Self::Invalid))
    }
}

impl AccessSighting<'_> {
    pub fn problem(&self) -> &Problem {
        &self.evidence.problem
    }

    pub fn resource(&self) -> ResourceId {
        self.case.consumer.region.resource
    }

    /// The earlier side, if it is remembered, and the later.
    pub fn culprits(&self) -> (Option<Culprit>, Culprit) {
        let of = |actor: &Actor| Culprit {
            origin: actor.origin,
            kind: actor.kind,
            name: actor.name.clone(),
            queue: actor.queue,
        };
        (self.evidence.producer.as_ref().map(|producer| of(&producer.actor)), of(&self.case.consumer))
    }

    /// Whether it is a fault however little the commands touch of what they may.
    pub fn is_certain(&self, plan: &Plan) -> bool {
        let (consumer, evidence) = (&*self.case.consumer, self.evidence);
        let resource = &plan.resources[consumer.region.resource];
        let writes = consumer.pairs.writes();
        let must_touch = match consumer.reach {
            Reach::All => true,
            Reach::Part { .. } => ranges_of(&resource.kind, &evidence.spans) == [consumer.region.range],
            Reach::Perhaps => false,
        };
        let is_shared_buffer = resource.is_buffer() && resource.binding.is_some();
        evidence.is_certain
            && match (&evidence.problem, evidence.problem.hazard()) {
                (Problem::Race { .. }, _) => true,
                // What is loaded may all be drawn over, and a shader that also writes may read only what it wrote.
                (_, Hazard::LostContents) => {
                    must_touch && consumer.kind == AccessKind::Pass && writes.is_empty() && !is_shared_buffer
                }
                // A shader that only writes may replace all that anyone reads, and then needs no transfer.
                (Problem::NotOwner { .. }, _) => {
                    let may_replace = consumer.kind == AccessKind::Pass && consumer.pairs == writes && !consumer.atomic;
                    must_touch && !may_replace && !is_shared_buffer
                }
                _ => must_touch,
            }
    }

    pub fn finding(&self, plan: &Plan) -> Finding {
        let is_as_certain = |evidence: &&Evidence| evidence.is_certain == self.evidence.is_certain;
        let evidence = self.case.evidence.iter().filter(is_as_certain).cloned().collect();
        fixes::finding(plan, &Case { consumer: self.case.consumer.clone(), evidence, ..*self.case }, false, false)
    }
}
