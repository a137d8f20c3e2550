//! How passes that run at once slow each other, and what it costs to pass from one to the next.

use crate::sync::graph::Bottleneck::{self, *};
use crate::sync::plan::QueueId;
use crate::sync::strategy::GRAPHICS;

/// Each [`Bottleneck`], and then the three that can fill the GPU from another queue than graphics.
pub(super) const ROLES: usize = 12;
const ASYNC_ARITHMETIC: usize = 9;
const ASYNC_BANDWIDTH: usize = 10;
const ASYNC_COPY: usize = 11;

/// A thin pass still fills a part of the GPU. How many fit at once is an assumption: so many of the lab's own
/// have a workgroup for each of 128 cores.
pub(super) const MOST_THIN_AT_ONCE: usize = 32;
pub(super) const THIN: [Bottleneck; 2] = [ThinDispatch, ThinDraw];

/// A pass's row and column in the tables. GPUs tend to favour the graphics queue, so the queue is a part of it.
pub(super) fn role(bottleneck: Bottleneck, queue: QueueId) -> usize {
    match (bottleneck, queue == GRAPHICS) {
        (DispatchArithmetic, false) => ASYNC_ARITHMETIC,
        (DispatchBandwidth, false) => ASYNC_BANDWIDTH,
        (Copy, false) => ASYNC_COPY,
        _ => bottleneck as usize,
    }
}

/// What the model assumes of a GPU.
#[derive(Clone, Debug, PartialEq)]
pub struct Contention {
    /// The speed of a pass beside another, as a share of its speed alone. Of several, the worst counts.
    pub(super) speed: [[f64; ROLES]; ROLES],
    /// How long a pass waits for room to start beside one of another queue, as a share of that one's cost.
    pub(super) room: [f64; ROLES],
    pub(super) barrier_ms: f64,
    /// From the end of one submit to the start of the next on its queue.
    pub(super) submit_ms: f64,
    /// From a signal to the start of the work that waits for it.
    pub(super) handover_ms: f64,
    /// From the end of the host's wait for a frame to the arrival of the next.
    pub(super) host_ms: f64,
}

impl Contention {
    /// The best case: passes that run at once do not slow each other.
    pub const FREE: Self = Self::uniform(1.0);
    /// The worst case: they share the GPU evenly, so that overlap gains nothing.
    pub const SHARED: Self = Self::uniform(0.5);

    const fn uniform(speed: f64) -> Self {
        Self {
            speed: [[speed; ROLES]; ROLES],
            room: [0.0; ROLES],
            barrier_ms: 0.004,
            submit_ms: 0.015,
            handover_ms: 0.011,
            host_ms: 0.1,
        }
    }

    /// What pairs of passes showed on an NVIDIA H100. It is a first guess for any other GPU.
    pub fn typical() -> Self {
        let mut typical = Self::FREE;
        let beside_full_dispatches = [
            (DispatchArithmetic as usize, [0.97, 0.97]),
            (DispatchBandwidth as usize, [0.97, 0.9]),
            (ASYNC_ARITHMETIC, [0.05, 0.05]),
            (ASYNC_BANDWIDTH, [0.05, 0.1]),
            (ThinDispatch as usize, [0.33, 0.96]),
            (DrawArithmetic as usize, [0.95, 0.9]),
            (DrawBandwidth as usize, [0.95, 0.18]),
            (Fill as usize, [0.75, 0.15]),
            (Vertices as usize, [0.17, 0.2]),
            (ThinDraw as usize, [0.03, 0.9]),
            (Copy as usize, [0.8, 0.5]),
            (ASYNC_COPY, [0.8, 0.5]),
        ];
        for (slowed, [by_arithmetic, by_bandwidth]) in beside_full_dispatches {
            let row = &mut typical.speed[slowed];
            [row[DispatchArithmetic as usize], row[ASYNC_ARITHMETIC]] = [by_arithmetic; 2];
            [row[DispatchBandwidth as usize], row[ASYNC_BANDWIDTH]] = [by_bandwidth; 2];
        }
        typical.speed[Vertices as usize][DrawArithmetic as usize] = 0.4;
        typical.speed[Vertices as usize][DrawBandwidth as usize] = 0.65;
        typical.speed[Vertices as usize][Fill as usize] = 0.78;
        [typical.room[DispatchArithmetic as usize], typical.room[DispatchBandwidth as usize]] = [0.95; 2];
        [typical.room[ASYNC_ARITHMETIC], typical.room[ASYNC_BANDWIDTH]] = [0.12; 2];
        typical
    }
}

/// Whether a pass can start while an earlier one of its queue runs, if no barrier stands between them.
///
/// A queue launches its work in order. Only a thin dispatch is launched at once, and only a draw that is bound by its
/// pixels leaves the geometry units free. Between dispatches and draws, the queue drains.
pub(super) fn can_start_beside(later: Bottleneck, running: Bottleneck) -> bool {
    matches!(
        (later, running),
        (DispatchArithmetic | DispatchBandwidth | ThinDispatch, ThinDispatch)
            | (Vertices, DrawArithmetic | DrawBandwidth | Fill | ThinDraw)
            | (ThinDraw, ThinDraw)
    )
}

/// Sorts independent passes so that each can start beside those before it, where any can.
pub(super) fn launch_order(bottleneck: Bottleneck) -> u8 {
    match bottleneck {
        ThinDispatch => 0,
        DispatchArithmetic | DispatchBandwidth | Copy => 1,
        DrawArithmetic | DrawBandwidth | Fill | ThinDraw => 2,
        Vertices => 3,
    }
}
