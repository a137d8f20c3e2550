//! The first guess at any GPU: the general figures as they were fitted to some 2,000 schedules of six frames on an
//! NVIDIA H100. Those frames had no copies and no thin draws, whose figures come from single pairs of passes.

use super::contention::Assumption::*;
use super::contention::Contention;
use super::roles::Role::{self, *};
use super::roles::{Arrival, Pause};

const DISPATCHES: [Role; 6] = [Arithmetic, Bandwidth, AsyncArithmetic, AsyncBandwidth, ArithmeticTail, BandwidthTail];
/// The speed of each beside each of the dispatches.
const BESIDE_DISPATCHES: [(Role, [f64; 6]); 16] = [
    (Arithmetic, [0.97, 0.97, 0.97, 0.92, 0.74, 1.00]),
    (Bandwidth, [0.97, 0.90, 0.97, 0.91, 0.83, 0.82]),
    (AsyncArithmetic, [0.06, 0.12, 0.05, 0.05, 0.45, 0.54]),
    (AsyncBandwidth, [0.08, 0.05, 0.05, 0.10, 0.22, 0.61]),
    (ArithmeticTail, [0.45, 0.80, 0.74, 0.92, 0.86, 0.57]),
    (BandwidthTail, [0.73, 0.62, 0.97, 0.45, 0.60, 0.60]),
    (ThinDispatch, [0.31, 0.95, 0.65, 0.87, 0.38, 0.65]),
    (DrawArithmetic, [0.95, 0.90, 0.57, 0.42, 0.98, 0.85]),
    (DrawBandwidth, [0.95, 0.18, 0.64, 0.15, 0.98, 0.75]),
    (Fill, [0.75, 0.15, 0.98, 0.15, 0.67, 0.87]),
    (Vertices, [0.17, 0.20, 0.39, 0.26, 0.99, 0.90]),
    (ThinDraw, [0.03, 0.90, 0.03, 0.90, 0.50, 0.90]),
    (Copy, [0.80, 0.50, 0.80, 0.50, 0.90, 0.75]),
    (AsyncCopy, [0.80, 0.50, 0.80, 0.50, 0.90, 0.75]),
    (GraphicsPause, [0.98, 0.32, 0.98, 0.32, 0.86, 0.75]),
    (AsyncPause, [1.00, 0.26, 0.90, 0.30, 0.78, 0.70]),
];

impl Contention {
    pub fn typical() -> Self {
        let mut typical = Self::free();
        for (slowed, speeds) in BESIDE_DISPATCHES {
            DISPATCHES.into_iter().zip(speeds).for_each(|(by, speed)| typical.set(Speed([slowed, by]), speed));
        }
        for slowed in [AsyncArithmetic, AsyncBandwidth, ArithmeticTail, BandwidthTail] {
            [DrawArithmetic, DrawBandwidth, Fill].into_iter().for_each(|by| typical.set(Speed([slowed, by]), 0.96));
        }
        for (dispatch, tail, room) in [
            (Arithmetic, 0.10, [0.25, 1.0, 0.2, 0.05, 0.1]),
            (Bandwidth, 0.06, [0.25, 1.0, 0.2, 0.05, 0.1]),
            (AsyncArithmetic, 0.14, [0.26, 1.0, 0.01, 0.06, 0.1]),
            (AsyncBandwidth, 0.18, [0.18, 1.0, 0.03, 0.17, 0.1]),
        ] {
            typical.set(Tail(dispatch), tail);
            let arrivals =
                [Arrival::Dispatch, Arrival::AsyncDispatch, Arrival::FirstDraw, Arrival::LaterDraw, Arrival::Copy];
            arrivals.into_iter().zip(room).for_each(|(arrival, share)| typical.set(Room(arrival, dispatch), share));
        }
        for (queue, times_ms) in
            [(GraphicsPause, [0.004, 0.004, 0.012, 0.01]), (AsyncPause, [0.003, 0.0025, 0.0096, 0.008])]
        {
            Pause::ALL.into_iter().zip(times_ms).for_each(|(pause, ms)| typical.set(PauseMs(pause, queue), ms));
        }
        Role::all().for_each(|role| typical.set(TimingMs(role), if role.draws() { 0.004 } else { 0.003 }));
        for (assumption, value) in [
            (Speed([Vertices, DrawArithmetic]), 0.13),
            (HeadStart([ThinDispatch, Arithmetic]), 0.17),
            (HeadStart([ThinDispatch, AsyncArithmetic]), -0.16),
            (HeadStart([DrawArithmetic, AsyncArithmetic]), 0.23),
            (Company([DrawArithmetic, AsyncArithmetic]), -0.25),
            (Company([DrawBandwidth, AsyncArithmetic]), 0.35),
            (Company([Fill, ArithmeticTail]), 0.32),
            (Company([Vertices, AsyncArithmetic]), 0.42),
            (Company([Vertices, AsyncBandwidth]), 0.18),
            (HostMs, 0.15),
        ] {
            typical.set(assumption, value);
        }
        typical
    }
}
