//! What `record --time` adds to a recording.

use serde::{Deserialize, Serialize};

/// The layer times the program's passes if this variable is not empty.
pub const TIME_VARIABLE: &str = "SYNCLAB_RECORDING_TIME";

/// A place in a command buffer, outside any render pass instance, at which one pass has ended and the next may begin.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PassBoundary {
    /// What has been recorded since the last one.
    pub work: Option<PassWork>,
    pub timestamp: BoundaryTimestamp,
}

/// The kind of commands that a pass is made of. A count is absent if some of it is indirect.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum PassWork {
    Rendering {
        vertices: Option<u64>,
    },
    /// Also traces and builds, which have no count.
    Dispatches {
        groups: Option<u64>,
    },
    /// Copies, fills and updates.
    Copies,
    ImageClears,
    /// Blits and resolves.
    Blits,
    /// Opaque commands, or secondary command buffers that have no boundaries of their own.
    Unknown,
}

/// Whether the GPU writes down when all the work before a boundary is complete.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum BoundaryTimestamp {
    Written,
    /// The command buffer is timed at its ends only, to show what the other timestamps cost.
    Spared,
    Missing(UntimedCause),
}

/// Why a pass has no time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UntimedCause {
    FamilyWithoutTimestamps,
    /// It cannot reset queries, and the program has not enabled `hostQueryReset`.
    TransferQueue,
    VideoQueue,
    Protected,
    /// Two queues could run the command buffer at once, and race for its queries.
    SimultaneousUse,
    DeviceGroup,
    NoQueryPool,
    /// The program ended, or submitted the command buffer again, before it was known to be complete.
    NotCollected,
    /// No timestamp can be placed on both sides of it.
    NotEnclosed,
    /// A performance query may have to end its command buffer, so that no timestamp can follow it.
    PerformanceQueries,
}
