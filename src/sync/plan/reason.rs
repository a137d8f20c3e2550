//! Why the planner put a dependency where it is.

use super::ids::{Name, ResourceId};
use super::keys::{DependencyKey, PassLabel, ResourceLabel};
use std::fmt;

/// The hazard that a dependency prevents.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reason {
    pub hazard: Hazard,
    pub dependency: DependencyKey,
    /// Absent for memory that the plan does not declare.
    pub resource_id: Option<ResourceId>,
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

impl Reason {
    pub fn new(hazard: Hazard, resource: ResourceLabel, producer: PassLabel, consumer: PassLabel) -> Self {
        let dependency = DependencyKey { resource: resource.key, producer: producer.key, consumer: consumer.key };
        Self {
            hazard,
            dependency,
            resource_id: None,
            resource: resource.name,
            producer: producer.name,
            consumer: consumer.name,
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} on {}: {} -> {}", self.hazard, self.resource, self.producer, self.consumer)
    }
}
