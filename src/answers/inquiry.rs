//! One question to the lab, and how far its answer has got.

use super::calls::CallChange;
use super::reply::Reply;
use super::scenes::Showcase;
use super::switchover::{FrameSetup, Switchover};
use crate::experiment::results::Results;

/// Tells an inquiry from all others of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct InquiryId(pub(super) u64);

/// What a user can ask outright.
#[derive(Clone, Debug, PartialEq)]
pub enum Ask {
    /// Measures an earlier switch, for as long as `compare` would.
    Measure(InquiryId),
    /// Enters a preset, and asks there about an earlier switch, or else the preset's own question.
    Preset(&'static Showcase, Option<InquiryId>),
    /// Enters the config at this path.
    Config(String),
    Advise,
    /// Times each pass with the GPU to itself.
    TimeInIsolation,
    /// Remembers the running settings and edits as side A.
    KeepAsA,
    /// Measures side A against what is running.
    CompareWithA,
    /// Measures the planner's frame against the edited one that is running.
    CompareWithPlanner,
    /// Whether switches are measured without being asked.
    MeasureSwitches(bool),
    Stop,
}

/// A switch that was thrown, or work that was asked for.
#[derive(Clone, Debug)]
pub struct Inquiry {
    pub id: InquiryId,
    pub title: String,
    pub switch: Option<(Switchover, CallChange)>,
    pub standing: Standing,
    /// All that was measured, as a result file holds it.
    pub results: Option<Results>,
    /// The preset or config that was running, and how.
    pub(super) scene: Option<String>,
    pub(super) asked_under: Option<FrameSetup>,
    /// The device has been opened with other queues since. A result has one device, and offers may not suit this one.
    pub(super) is_of_other_queues: bool,
}

/// How far an inquiry has got.
#[derive(Clone, Debug)]
pub enum Standing {
    /// `done` runs from 0 to 1.
    Working {
        activity: String,
        done: f64,
    },
    Answered(Reply),
}

impl Inquiry {
    pub fn reply(&self) -> Option<&Reply> {
        if let Standing::Answered(reply) = &self.standing { Some(reply) } else { None }
    }
}
