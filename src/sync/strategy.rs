//! The choices that the planner is given, and the queues that it plans for.

use super::plan::{Queue, QueueId, QueueKind, Queues};

/// Declares an enum whose variants are spelled in settings and on the command line. The first is the default.
macro_rules! choice {
    ($(#[$about:meta])* $name:ident { $first:ident $(= $spelled:literal)? $(, $rest:ident $(= $spelling:literal)?)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
        #[strum(serialize_all = "snake_case", ascii_case_insensitive)]
        pub enum $name {
            #[default]
            $(#[strum(serialize = $spelled)])?
            $first
            $(, $(#[strum(serialize = $spelling)])? $rest)*
        }
    };
}
pub(crate) use choice;

choice!(Precision { Precise, Coarse, Full });
choice!(Schedule { Overlap, Declared });
choice!(ReleaseTime { Eager, Lazy });
choice!(TransferMode { Explicit, Maintenance8, Maintenance9 });
choice!(WaitStage { Consumer, AllCommands });
choice!(Api { Sync2, Legacy });
choice!(RenderingMode { Dynamic, RenderPass });
choice!(
    /// The queues of an imagined device: a compute-only family, two queues of one family, one queue, or a
    /// compute-only and a transfer-only family.
    QueueLayout { Split, Same, One, Transfer }
);

/// The settings that the planner reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strategy {
    pub precision: Precision,
    pub events: bool,
    pub batching: bool,
    pub schedule: Schedule,
    pub release: ReleaseTime,
    pub transfer: TransferMode,
    pub wait_stage: WaitStage,
    pub api: Api,
    pub rendering: RenderingMode,
    pub serialize: bool,
    pub frames_in_flight: u32,
}

pub const MAX_FRAMES_IN_FLIGHT: u32 = 3;

/// The queue that every device has.
pub const GRAPHICS: QueueId = QueueId::from_raw_unchecked(0);
/// The queue for async compute, where the device has one.
pub const COMPUTE: QueueId = QueueId::from_raw_unchecked(1);

/// The graphics queue in `family`, and then the async compute and the transfer-only queue, if there are any.
pub fn lab_queues(family: u32, second: Option<(QueueKind, u32)>, transfer_family: Option<u32>) -> Queues {
    let graphics = Queue { name: "graphics".into(), kind: QueueKind::Graphics, family };
    let compute = second.map(|(kind, family)| Queue { name: "compute".into(), kind, family });
    let transfer = transfer_family.map(|family| Queue { name: "transfer".into(), kind: QueueKind::Transfer, family });
    [graphics].into_iter().chain(compute).chain(transfer).collect()
}

impl QueueLayout {
    pub fn queues(self) -> Queues {
        let second = match self {
            Self::Split | Self::Transfer => Some((QueueKind::Compute, 1)),
            Self::Same => Some((QueueKind::Graphics, 0)),
            Self::One => None,
        };
        lab_queues(0, second, (self == Self::Transfer).then_some(2))
    }
}

/// The red, green and blue that stand for a queue, in the panel and in the labels of a capture.
pub fn queue_color(queue: QueueId) -> [f32; 3] {
    const COLORS: [[f32; 3]; 5] =
        [[0.31, 0.63, 1.0], [1.0, 0.62, 0.26], [0.25, 0.8, 0.78], [0.95, 0.5, 0.75], [0.75, 0.8, 0.35]];
    COLORS[queue.index() % COLORS.len()]
}
