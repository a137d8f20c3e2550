//! The first guess at any GPU: the general figures as they were fitted to some 13,000 readings of eleven frames on an
//! NVIDIA H100 and H200. Those frames had no copies and no thin draws, whose figures come from single pairs of passes.

use super::contention::Assumption::*;
use super::contention::Contention;
use super::roles::Role::{self, *};
use super::roles::{Arrival, Pause};

const DISPATCHES: [Role; 6] = [Arithmetic, Bandwidth, AsyncArithmetic, AsyncBandwidth, ArithmeticTail, BandwidthTail];
/// The speed of each beside each of the dispatches.
const BESIDE_DISPATCHES: [(Role, [f64; 6]); 16] = [
    (Arithmetic, [0.97, 0.97, 0.96, 0.91, 0.39, 0.98]),
    (Bandwidth, [0.97, 0.90, 0.98, 0.95, 0.64, 0.62]),
    (AsyncArithmetic, [0.03, 0.10, 0.05, 0.05, 0.40, 0.74]),
    (AsyncBandwidth, [0.21, 0.06, 0.05, 0.10, 0.44, 0.63]),
    (ArithmeticTail, [0.79, 0.80, 0.78, 0.97, 0.85, 0.46]),
    (BandwidthTail, [0.56, 0.63, 0.86, 0.37, 0.58, 0.52]),
    (ThinDispatch, [0.34, 0.99, 0.68, 0.85, 0.32, 0.79]),
    (DrawArithmetic, [0.95, 0.90, 0.63, 0.24, 0.75, 0.88]),
    (DrawBandwidth, [0.95, 0.18, 0.59, 0.19, 1.00, 0.53]),
    (Fill, [0.75, 0.15, 0.99, 0.31, 0.78, 0.79]),
    (Vertices, [0.17, 0.20, 0.32, 0.25, 0.99, 0.97]),
    (ThinDraw, [0.03, 0.90, 0.03, 0.90, 0.50, 0.90]),
    (Copy, [0.80, 0.50, 0.80, 0.50, 0.90, 0.75]),
    (AsyncCopy, [0.80, 0.50, 0.80, 0.50, 0.90, 0.75]),
    (GraphicsPause, [0.98, 0.32, 1.00, 0.38, 0.85, 0.65]),
    (AsyncPause, [0.98, 0.27, 0.90, 0.30, 0.65, 0.81]),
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
            (Arithmetic, 0.09, [0.25, 1.0, 0.2, 0.05, 0.1]),
            (Bandwidth, 0.07, [0.25, 1.0, 0.2, 0.05, 0.1]),
            (AsyncArithmetic, 0.15, [0.25, 1.0, 0.02, 0.08, 0.1]),
            (AsyncBandwidth, 0.17, [0.17, 1.0, 0.09, 0.17, 0.1]),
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
            (Speed([Vertices, DrawArithmetic]), 0.84),
            (HeadStart([ThinDispatch, Arithmetic]), 0.21),
            (HeadStart([ThinDispatch, AsyncArithmetic]), -0.16),
            (HeadStart([ThinDispatch, BandwidthTail]), 0.17),
            (HeadStart([DrawArithmetic, AsyncArithmetic]), 0.27),
            (Company([ThinDispatch, Arithmetic]), -0.20),
            (Company([DrawArithmetic, AsyncBandwidth]), 0.32),
            (Company([DrawArithmetic, ArithmeticTail]), 0.23),
            (Company([DrawBandwidth, AsyncArithmetic]), 0.16),
            (Company([DrawBandwidth, AsyncBandwidth]), 0.22),
            (Company([Fill, ArithmeticTail]), 0.22),
            (Company([Vertices, AsyncArithmetic]), 0.49),
            (Company([Vertices, AsyncBandwidth]), 0.30),
            (HostMs, 0.25),
        ] {
            typical.set(assumption, value);
        }
        typical
    }
}
