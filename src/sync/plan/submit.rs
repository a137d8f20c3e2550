//! Queues, the batches that are submitted to them, and the semaphores and fences between those.

use super::command::{Command, Pass};
use super::ids::{FenceId, Name, QueueId, SemaphoreId};
use super::reason::Reason;
use crate::sync::masks::Stages;
use index_vec::IndexVec;

/// A `VkQueue`.
#[derive(Clone, Debug, PartialEq)]
pub struct Queue {
    pub name: Name,
    pub kind: QueueKind,
    pub family: u32,
}

/// A device's queues.
pub type Queues = IndexVec<QueueId, Queue>;

/// What a queue can do. Each kind can do all that the lesser ones can.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum QueueKind {
    Transfer,
    Compute,
    Graphics,
}

/// One batch: a `VkSubmitInfo2`.
#[derive(Clone, Debug, PartialEq)]
pub struct Submit {
    pub queue: QueueId,
    /// What the host waits for before it submits the batch.
    pub host_waits: Vec<HostWait>,
    pub waits: Vec<Wait>,
    pub commands: Vec<Command>,
    pub signals: Vec<Signal>,
    /// Each frame has its own.
    pub fence: Option<FenceId>,
}

/// A `VkSemaphore`.
#[derive(Clone, Debug, PartialEq)]
pub struct Semaphore {
    pub name: Name,
    /// Tells the same semaphore from one plan to the next.
    pub identity: u64,
    pub kind: SemaphoreKind,
}

/// `VkSemaphoreType`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SemaphoreKind {
    /// Its values count from 1 in each frame, above all those of the frames before.
    Timeline,
    /// Frames take turns among `copies`. If that is absent, each frame gets one that is free, as it does when the
    /// semaphore that presentation waits for is chosen by the swapchain's image.
    Binary { copies: Option<u32> },
}

/// A semaphore wait operation.
#[derive(Clone, Debug, PartialEq)]
pub struct Wait {
    pub semaphore: SemaphoreId,
    /// A timeline's value, in the frame `frames_ago` back. A binary semaphore has none, and states 1.
    pub value: u64,
    pub frames_ago: u32,
    pub stages: Stages,
    pub reasons: Vec<Reason>,
}

/// A semaphore signal operation.
#[derive(Clone, Debug, PartialEq)]
pub struct Signal {
    pub semaphore: SemaphoreId,
    /// A timeline's value in this frame. A binary semaphore has none, and states 1.
    pub value: u64,
    pub stages: Stages,
}

/// A call in which the host waits for the device.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HostWait {
    /// For the latest submit with this fence, in the frame `frames_ago` back.
    Fence {
        fence: FenceId,
        frames_ago: u32,
    },
    /// For a timeline's value, in the frame `frames_ago` back.
    Semaphore {
        semaphore: SemaphoreId,
        value: u64,
        frames_ago: u32,
    },
    QueueIdle(QueueId),
    DeviceIdle,
}

impl Submit {
    /// An empty batch.
    pub fn new(queue: QueueId) -> Self {
        let (host_waits, waits, commands, signals) = Default::default();
        Self { queue, host_waits, waits, commands, signals, fence: None }
    }

    pub fn passes(&self) -> impl Iterator<Item = &Pass> {
        self.commands.iter().filter_map(|command| if let Command::Pass(pass) = command { Some(pass) } else { None })
    }
}

impl Wait {
    /// For this frame's first signal of the semaphore.
    pub fn new(semaphore: SemaphoreId, stages: Stages) -> Self {
        Self { semaphore, value: 1, frames_ago: 0, stages, reasons: Vec::new() }
    }
}

impl Signal {
    /// This frame's first signal of the semaphore.
    pub fn new(semaphore: SemaphoreId, stages: Stages) -> Self {
        Self { semaphore, value: 1, stages }
    }
}

impl HostWait {
    /// 0 if it waits for work of this frame.
    pub fn frames_ago(self) -> u32 {
        match self {
            Self::Fence { frames_ago, .. } | Self::Semaphore { frames_ago, .. } => frames_ago,
            Self::QueueIdle(_) | Self::DeviceIdle => 0,
        }
    }
}
