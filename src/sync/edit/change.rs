//! An edit as data: which dependency, and what is done to it.

use crate::spelling::counted;
use crate::sync::masks::{Scope, Stages, mask_names};
use crate::sync::plan::{DependencyKey, Key, Name, Pass, PassKey, Plan, Reason, Region};
use std::collections::BTreeSet;
use std::fmt;

/// Stands for the producer of an inserted barrier, which has none of its own.
const BY_HAND: &str = "by hand";
const ALL_MEMORY: &str = "all memory";

/// A change to one dependency.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub target: EditTarget,
    pub change: Change,
}

/// The dependency that an edit changes. It outlasts a change of strategy, where a place in a plan does not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EditTarget {
    pub key: DependencyKey,
    /// The names of the resource, the producer and the consumer, for display.
    pub names: [Name; 3],
}

/// What an edit does to its dependency. A move counts the passes that it crosses, and is negative towards the start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    /// Drops a barrier entry, an event's entry, or both halves of a transfer.
    DropBarrier,
    /// Drops a semaphore wait, with the transfers that depend on it.
    DropWait,
    /// Drops a release. Only the checker is shown the acquire that is left.
    DropRelease,
    /// Drops a buffer's acquire. An image would be left in the wrong layout.
    DropAcquire,
    /// Makes it ALL_COMMANDS, with every access.
    Widen,
    /// Replaces the source of a barrier, of an event or of a release.
    Source(Scope),
    /// Replaces the destination of a barrier, of an event or of an acquire.
    Destination(Scope),
    /// Empties a barrier's access masks.
    ExecutionOnly,
    /// Replaces the stages of a semaphore wait.
    WaitAt(Stages),
    /// Makes a layout transition start from UNDEFINED.
    DiscardContents,
    /// Sets an event ahead of its producer.
    SetEventEarly,
    /// Moves a barrier entry, an acquire or an event's wait.
    Move(i32),
    /// Moves a release or an event's set.
    MoveFirstHalf(i32),
    /// Adds a barrier before the consumer, and moves it from there.
    Insert { src: Scope, dst: Scope, moved: i32 },
}

impl EditTarget {
    pub fn of(reason: &Reason) -> Self {
        let names = [&reason.resource, &reason.producer, &reason.consumer].map(Name::clone);
        Self { key: reason.dependency.clone(), names }
    }

    /// Every dependency of a plan, once, in an order that no strategy changes.
    pub fn all_in(plan: &Plan) -> BTreeSet<Self> {
        let of_waits = plan.submits.iter().flat_map(|submit| &submit.waits).flat_map(|wait| &wait.reasons);
        of_waits.chain(plan.barriers().flat_map(|barrier| &barrier.reasons)).map(Self::of).collect()
    }

    /// The barriers that could be inserted before a pass: one on each region that it uses, and a global one.
    pub fn insertions_before(plan: &Plan, pass: &Pass) -> Vec<(Self, Option<Region>)> {
        let Some(consumer) = &pass.key else { return Vec::new() };
        let mut insertions: Vec<(Self, _)> = Vec::new();
        for region in pass.uses.iter().map(|used| Some(used.region)).chain([None]) {
            let subject: Name = region.map_or(ALL_MEMORY.into(), |region| plan.describe(&region).into());
            if insertions.iter().all(|(known, _)| known.names[0] != subject) {
                let resource = Key::Lab(subject.clone()).into();
                let key = DependencyKey { resource, producer: by_hand(), consumer: consumer.clone() };
                insertions.push((Self { key, names: [subject, BY_HAND.into(), pass.name.clone()] }, region));
            }
        }
        insertions
    }

    pub fn is_inserted(&self) -> bool {
        self.key.producer == by_hand()
    }

    pub fn is_among(&self, reasons: &[Reason]) -> bool {
        reasons.iter().any(|reason| reason.dependency == self.key)
    }
}

fn by_hand() -> PassKey {
    Key::Lab(BY_HAND.into()).into()
}

impl fmt::Display for Edit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let change = match self.change {
            Change::DropBarrier => "barrier dropped".into(),
            Change::DropWait => "semaphore wait dropped".into(),
            Change::DropRelease => "release dropped".into(),
            Change::DropAcquire => "acquire dropped".into(),
            Change::Widen => "widened".into(),
            Change::Source(scope) => format!("source is {scope}"),
            Change::Destination(scope) => format!("destination is {scope}"),
            Change::ExecutionOnly => "access masks emptied".into(),
            Change::WaitAt(stages) => format!("wait is at {}", mask_names(stages)),
            Change::DiscardContents => "old layout is UNDEFINED".into(),
            Change::SetEventEarly => "event set early".into(),
            Change::Move(passes) => format!("moved {}", distance(passes)),
            Change::MoveFirstHalf(passes) => format!("first half moved {}", distance(passes)),
            Change::Insert { src, dst, moved: 0 } => format!("inserted, {src} -> {dst}"),
            Change::Insert { src, dst, moved } => format!("inserted {}, {src} -> {dst}", distance(moved)),
        };
        write!(out, "{} ({change})", self.target)
    }
}

fn distance(passes: i32) -> String {
    format!("{} {}", counted(passes.unsigned_abs().into(), "pass"), if passes < 0 { "earlier" } else { "later" })
}

impl fmt::Display for EditTarget {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.names {
            [resource, _, consumer] if self.is_inserted() => write!(out, "{resource}: before {consumer}"),
            [resource, producer, consumer] => write!(out, "{resource}: {producer} -> {consumer}"),
        }
    }
}
