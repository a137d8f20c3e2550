//! The kinds of work that the model tells apart, and which of them one queue can run at once.

use crate::sync::graph::Bottleneck;
use strum::{EnumCount, EnumIter, IntoEnumIterator};

/// A thin pass still fills a part of the GPU. How many fit at once is an assumption: so many of the lab's own
/// have a workgroup for each of 128 cores.
pub(super) const MOST_THIN_AT_ONCE: usize = 32;
pub(super) const ROLES: usize = Role::COUNT;

/// What a queue is busy with. GPUs tend to favour the graphics queue, so the queue is a part of it.
#[derive(Clone, Copy, Debug, PartialEq, EnumCount, EnumIter)]
pub(super) enum Role {
    Arithmetic,
    Bandwidth,
    AsyncArithmetic,
    AsyncBandwidth,
    /// The last workgroups of a dispatch, which no longer fill the GPU.
    ArithmeticTail,
    BandwidthTail,
    ThinDispatch,
    DrawArithmetic,
    DrawBandwidth,
    Fill,
    Vertices,
    ThinDraw,
    Copy,
    AsyncCopy,
    /// Between passes a queue reads commands and semaphores, which a busy memory delays.
    GraphicsPause,
    AsyncPause,
}

/// Why a queue is empty before a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumCount)]
pub(super) enum Pause {
    /// A queue finishes its dispatches before it draws, its draws before it dispatches, and all before it copies.
    Drain,
    Barrier,
    Submit,
    /// A submit that had to wait for another queue.
    Wait,
}

impl Pause {
    pub const ALL: [Self; Self::COUNT] = [Self::Drain, Self::Barrier, Self::Submit, Self::Wait];
}

/// How a pass comes to the cores that a dispatch of another queue fills.
#[derive(Clone, Copy, EnumCount)]
pub(super) enum Arrival {
    Dispatch,
    AsyncDispatch,
    FirstDraw,
    /// An earlier draw has already taken cores from that dispatch.
    LaterDraw,
    Copy,
}

/// What launches a pass.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Launcher {
    Compute,
    Graphics,
    Copy,
}

impl Launcher {
    pub fn of(bottleneck: Bottleneck) -> Self {
        match bottleneck {
            Bottleneck::DispatchArithmetic | Bottleneck::DispatchBandwidth | Bottleneck::ThinDispatch => Self::Compute,
            Bottleneck::Copy => Self::Copy,
            _ => Self::Graphics,
        }
    }
}

impl Role {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::iter()
    }

    pub fn of(bottleneck: Bottleneck, is_async: bool) -> Self {
        match (bottleneck, is_async) {
            (Bottleneck::DispatchArithmetic, false) => Self::Arithmetic,
            (Bottleneck::DispatchArithmetic, true) => Self::AsyncArithmetic,
            (Bottleneck::DispatchBandwidth, false) => Self::Bandwidth,
            (Bottleneck::DispatchBandwidth, true) => Self::AsyncBandwidth,
            (Bottleneck::Copy, false) => Self::Copy,
            (Bottleneck::Copy, true) => Self::AsyncCopy,
            (Bottleneck::ThinDispatch, _) => Self::ThinDispatch,
            (Bottleneck::DrawArithmetic, _) => Self::DrawArithmetic,
            (Bottleneck::DrawBandwidth, _) => Self::DrawBandwidth,
            (Bottleneck::Fill, _) => Self::Fill,
            (Bottleneck::Vertices, _) => Self::Vertices,
            (Bottleneck::ThinDraw, _) => Self::ThinDraw,
        }
    }

    pub fn is_thin(self) -> bool {
        matches!(self, Self::ThinDispatch | Self::ThinDraw)
    }

    pub fn is_pause(self) -> bool {
        matches!(self, Self::GraphicsPause | Self::AsyncPause)
    }

    /// What a dispatch that fills the GPU becomes once all its workgroups have been launched.
    pub fn tail(self) -> Option<Self> {
        match self {
            Self::Arithmetic | Self::AsyncArithmetic => Some(Self::ArithmeticTail),
            Self::Bandwidth | Self::AsyncBandwidth => Some(Self::BandwidthTail),
            _ => None,
        }
    }

    /// Whether the next pass of the queue can be launched meanwhile. A queue launches its work in order, but a thin
    /// dispatch is launched at once, and a draw that is bound by its pixels leaves the geometry units free.
    pub fn lets_launch(self) -> bool {
        matches!(self, Self::ThinDispatch | Self::ArithmeticTail | Self::BandwidthTail) || self.shades_pixels()
    }

    pub fn draws(self) -> bool {
        self == Self::Vertices || self.shades_pixels()
    }

    fn shades_pixels(self) -> bool {
        matches!(self, Self::DrawArithmetic | Self::DrawBandwidth | Self::Fill | Self::ThinDraw)
    }

    /// Pixels are shaded in the order of their draws, and only those of thin draws all fit at once.
    pub fn queues_behind(self, earlier: Self) -> bool {
        self.shades_pixels() && earlier.shades_pixels() && [self, earlier] != [Self::ThinDraw; 2]
    }
}

/// Sorts independent passes so that each can start beside those before it, where any can.
pub(super) fn launch_order(bottleneck: Bottleneck) -> u8 {
    match bottleneck {
        Bottleneck::ThinDispatch => 0,
        Bottleneck::DispatchArithmetic | Bottleneck::DispatchBandwidth | Bottleneck::Copy => 1,
        Bottleneck::DrawArithmetic | Bottleneck::DrawBandwidth | Bottleneck::Fill | Bottleneck::ThinDraw => 2,
        Bottleneck::Vertices => 3,
    }
}
