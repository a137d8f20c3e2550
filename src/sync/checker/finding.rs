//! What the checker reports, and where.

use crate::sync::plan::{Hazard, Name};
use serde::{Serialize, Serializer};
use std::fmt;

/// A place in a plan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Site {
    pub submit: usize,
    /// Absent for the submit's semaphores.
    pub command: Option<usize>,
    /// Counts a command's uses and then its barrier entries, or a submit's waits and then its signals.
    pub entry: Option<usize>,
}

impl Site {
    pub fn at_entry(self, entry: usize) -> Self {
        Self { entry: Some(entry), ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    #[serde(serialize_with = "by_name")]
    pub kind: Hazard,
    /// The semaphore or event, where no resource is at fault. Empty for a global barrier.
    pub resource: Name,
    /// The passes on either side. A barrier goes by the nearest pass of its submit.
    pub earlier: Option<Name>,
    pub later: Option<Name>,
    /// The later of the two accesses, or the invalid entry.
    pub site: Site,
    pub message: String,
    pub mend: String,
}

impl Finding {
    pub(super) fn invalid(site: Site, resource: Name, message: String, mend: impl Into<String>) -> Self {
        Self { kind: Hazard::Invalid, resource, earlier: None, later: None, site, message, mend: mend.into() }
    }
}

fn by_name<S: Serializer>(kind: &Hazard, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(kind)
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let on = if self.resource.is_empty() { "" } else { " on " };
        write!(out, "{}{on}{}: {}\n  mend: {}", self.kind, self.resource, self.message, self.mend)
    }
}
