//! One thing that is wrong in a stream. Most are repeats, so a full finding is made only when it is asked for.

use crate::sync::checker::fixes;
use crate::sync::checker::log::{Case, Evidence, Log, Producer};
use crate::sync::checker::operation::Actor;
use crate::sync::checker::spans::ranges_of;
use crate::sync::checker::stage_access::StageAccessSet;
use crate::sync::finding::{AccessKind, Finding, Problem, Uncertainty};
use crate::sync::masks::Scope;
use crate::sync::plan::{Hazard, Name, Plan, QueueId, Range, Reach, ResourceId, Site};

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
pub struct SightingSide {
    pub origin: u32,
    pub kind: AccessKind,
    pub name: Option<Name>,
    pub queue: QueueId,
    /// The stream's number for its batch, and its site there.
    pub batch: u64,
    pub site: Site,
}

impl<'a> Sighting<'a> {
    pub(super) fn all(log: &'a Log) -> impl Iterator<Item = Self> {
        let of_case = |case: &'a Case| {
            let evidence = case.evidence.iter().min_by_key(|it| (!it.is_certain, !it.is_sure()));
            let evidence = evidence.expect("a case begins with evidence");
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

    pub fn range(&self) -> Range {
        self.case.consumer.region.range
    }

    /// What a dependency must have on either side to end this race, as far as the sides are uses. One call can
    /// differ in those from time to time, while transitions and load and store operations do not.
    pub fn scopes(&self, plan: &Plan) -> [Scope; 2] {
        let (later, Evidence { problem, producer, lacking, .. }) = (&*self.case.consumer, self.evidence);
        let (Problem::Race { hazard, .. }, Some(Producer { actor: earlier, .. })) = (problem, producer) else {
            return [Scope::NONE; 2];
        };
        let of = |actor: &Actor, pairs: StageAccessSet| match actor.kind {
            AccessKind::Pass => pairs.masks(plan.queues[actor.queue].kind),
            _ => Scope::NONE,
        };
        let src = match hazard {
            Hazard::WriteAfterRead => Scope::execution(of(earlier, earlier.pairs).stages),
            _ => of(earlier, earlier.pairs.writes()),
        };
        [src, of(later, if later.reach == Reach::All { *lacking } else { later.pairs })]
    }

    /// The earlier side, if it is remembered, and the later.
    pub fn sides(&self) -> (Option<SightingSide>, SightingSide) {
        let of = |actor: &Actor| SightingSide {
            origin: actor.origin,
            kind: actor.kind,
            name: actor.name.clone(),
            queue: actor.queue,
            batch: actor.plan_number,
            site: actor.site,
        };
        (self.evidence.producer.as_ref().map(|producer| of(&producer.actor)), of(&self.case.consumer))
    }

    /// Whether the two sides name the same subresources or bytes, each of its own resource.
    pub fn names_same_range(&self) -> bool {
        self.evidence.producer.as_ref().is_none_or(|it| it.actor.region.range.overlaps(self.case.consumer.region.range))
    }

    /// How many frames lie between the two sides.
    pub fn frames_apart(&self) -> u64 {
        self.evidence.producer.as_ref().map_or(0, |producer| producer.frames_ago.into())
    }

    /// Why it may be harmless, unless it is a fault however little the commands touch of what they may.
    pub fn doubt(&self, plan: &Plan) -> Option<Uncertainty> {
        let (consumer, evidence) = (&*self.case.consumer, self.evidence);
        let (resource, writes) = (&plan.resources[consumer.region.resource], consumer.pairs.writes());
        let producer = evidence.producer.as_ref().map(|producer| producer.actor.reach);
        let is_race = matches!(evidence.problem, Problem::Race { .. });
        let has_gaps = producer.into_iter().chain([consumer.reach]).any(|it| matches!(it, Reach::Gapped { .. }));
        let is_whole = || ranges_of(&resource.kind, &self.case.sure_spans) == [consumer.region.range];
        Some(match evidence.problem {
            _ if is_race
                && ((evidence.is_certain && self.must_reach_the_fault(plan))
                    || (consumer.reach != Reach::Perhaps && is_whole())) =>
            {
                return None;
            }
            _ if consumer.reach == Reach::Perhaps || (is_race && producer == Some(Reach::Perhaps)) => {
                Uncertainty::ChosenAtRunTime
            }
            _ if is_race && has_gaps => Uncertainty::InTheGaps,
            _ if is_race || (consumer.reach != Reach::All && !is_whole()) => Uncertainty::OtherParts,
            // Buffers that overlap share their state with those that were there before them.
            _ if resource.is_buffer() && resource.binding.is_some() => Uncertainty::OtherParts,
            Problem::LostContents { .. } if !evidence.is_certain => Uncertainty::OtherParts,
            Problem::LostContents { .. } if consumer.kind != AccessKind::Pass || !writes.is_empty() => {
                Uncertainty::Overwritten
            }
            Problem::NotOwner { .. }
                if consumer.kind == AccessKind::Pass && consumer.pairs == writes && !consumer.atomic =>
            {
                Uncertainty::Overwritten
            }
            _ => return None,
        })
    }

    /// A barrier on only the part of a binding that is in use leaves the rest at fault, and harmless.
    fn must_reach_the_fault(&self, plan: &Plan) -> bool {
        let later = &*self.case.consumer;
        let Some(Producer { actor: earlier, .. }) = &self.evidence.producer else { return true };
        // Of two shaders it is the reader that is taken to meet the other.
        let is_earlier_decisive =
            later.reach == Reach::All || (earlier.reach != Reach::All && earlier.pairs.writes().is_empty());
        let (decisive, other) = if is_earlier_decisive { (&**earlier, later) } else { (later, &**earlier) };
        // The parts at fault are known only of the later side's own resource.
        let is_known = decisive.region.resource == later.region.resource && !self.case.sure_spans.is_empty();
        if decisive.reach == Reach::All || !is_known {
            return true;
        }
        let faulty = ranges_of(&plan.resources[later.region.resource].kind, &self.case.sure_spans);
        faulty.into_iter().any(|part| part.overlaps(decisive.region.range) && decisive.must_reach(part, other))
    }

    pub fn finding(&self, plan: &Plan) -> Finding {
        let is_as_certain = |evidence: &&Evidence| evidence.is_certain == self.evidence.is_certain;
        let mut evidence: Vec<_> = self.case.evidence.iter().filter(is_as_certain).cloned().collect();
        evidence.sort_by_key(|evidence| !evidence.is_sure());
        // The barrier for a shader that reads and writes should name both.
        if self.case.consumer.reach != Reach::All {
            evidence.iter_mut().for_each(|evidence| evidence.lacking |= self.case.consumer.pairs);
        }
        let case = Case { consumer: self.case.consumer.clone(), evidence, sure_spans: Vec::new(), ..*self.case };
        fixes::finding(plan, &case, false, false)
    }
}
