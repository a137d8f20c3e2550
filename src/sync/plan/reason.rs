//! Why the planner put a dependency where it is.

use super::ids::Name;
use std::fmt;

/// The hazard that a dependency prevents.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reason {
    pub hazard: Hazard,
    pub resource: Name,
    /// The earlier pass.
    pub producer: Name,
    /// The later pass.
    pub consumer: Name,
}

/// The kinds of thing that can be wrong with a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Hazard {
    ReadAfterWrite,
    WriteAfterRead,
    WriteAfterWrite,
    Ownership,
    Layout,
    LostContents,
    Invalid,
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} on {}: {} -> {}", self.hazard, self.resource, self.producer, self.consumer)
    }
}
