//! What the model assumes of a GPU: how passes that run at once slow each other, and what lies between two passes.

use super::roles::{Arrival, Pause, ROLES, Role};
use strum::EnumCount;

/// One figure of a [`Contention`]. Speeds are shares of the speed alone, and what names a pass is added to the rest.
#[derive(Clone, Copy)]
pub(super) enum Assumption {
    /// The speed of the first beside the second.
    Speed([Role; 2]),
    /// What the first gains on that if it began earlier.
    HeadStart([Role; 2]),
    /// What it gains if the second is another queue's, and its own queue has further work running.
    Company([Role; 2]),
    /// What the first takes more if two queues begin the two at once, as a share of the second's cost.
    DeadHeat([Role; 2]),
    /// How long a pass waits for room beside a dispatch of another queue, as a share of that one's cost.
    Room(Arrival, Role),
    /// The share of a dispatch that is left once all its workgroups have been launched.
    Tail(Role),
    /// What a timed pass takes more, in ms, than it does among others.
    TimingMs(Role),
    /// The role is that of the queue's pauses.
    PauseMs(Pause, Role),
    /// From the end of the host's wait for a frame to the arrival of the next.
    HostMs,
    /// What the pass takes more, as a share of its cost.
    CostOf {
        pass: usize,
        is_async: bool,
    },
    TailOf(usize),
    SpeedOf(usize, Role),
    SpeedBeside(Role, usize),
    SpeedInPair([usize; 2]),
    RoomInPair([usize; 2]),
    DeadHeatInPair([usize; 2]),
    /// What the second costs more after the first, as a share of the shorter.
    InARow {
        passes: [usize; 2],
        is_separated: bool,
    },
}

/// The figures that hold for any frame.
const GENERAL: usize = ROLES * (4 * ROLES + Arrival::COUNT + 2 + Pause::COUNT) + 1;
const OF_A_PASS: usize = 3 + 2 * ROLES;
const OF_A_PAIR: usize = 5;

impl Assumption {
    /// Where it is kept. Those of passes come last, and a frame has so many `passes`.
    #[inline(always)]
    pub fn place(self, passes: usize) -> usize {
        let of_role = |row: usize, role: Role| 1 + row * ROLES + role as usize;
        let of_pass = |pass: usize, column: usize| GENERAL + pass * (OF_A_PASS + OF_A_PAIR * passes) + column;
        let of_pair = |[pass, other]: [usize; 2], column: usize| of_pass(pass, OF_A_PASS + OF_A_PAIR * other + column);
        match self {
            Self::HostMs => 0,
            Self::Speed([slowed, by]) => of_role(slowed as usize, by),
            Self::HeadStart([slowed, by]) => of_role(ROLES + slowed as usize, by),
            Self::Company([slowed, by]) => of_role(2 * ROLES + slowed as usize, by),
            Self::DeadHeat([slowed, by]) => of_role(3 * ROLES + slowed as usize, by),
            Self::Tail(role) => of_role(4 * ROLES, role),
            Self::TimingMs(role) => of_role(4 * ROLES + 1, role),
            Self::Room(arrival, by) => of_role(4 * ROLES + 2 + arrival as usize, by),
            Self::PauseMs(pause, role) => of_role(4 * ROLES + 2 + Arrival::COUNT + pause as usize, role),
            Self::CostOf { pass, is_async } => of_pass(pass, usize::from(is_async)),
            Self::TailOf(pass) => of_pass(pass, 2),
            Self::SpeedOf(pass, by) => of_pass(pass, 3 + by as usize),
            Self::SpeedBeside(slowed, pass) => of_pass(pass, 3 + ROLES + slowed as usize),
            Self::SpeedInPair(passes) => of_pair(passes, 0),
            Self::RoomInPair(passes) => of_pair(passes, 1),
            Self::DeadHeatInPair(passes) => of_pair(passes, 2),
            Self::InARow { passes, is_separated } => of_pair(passes, 3 + usize::from(is_separated)),
        }
    }

    /// How far from the first guess it is expected to lie.
    pub fn spread(self) -> f64 {
        match self {
            Self::Speed(_) => 0.25,
            Self::HeadStart(_) => 0.1,
            Self::Company(_) => 0.15,
            Self::DeadHeat(_) => 0.2,
            Self::Room(..) => 0.1,
            Self::Tail(_) => 0.05,
            Self::TimingMs(_) | Self::PauseMs(..) => 0.002,
            Self::HostMs => 0.1,
            Self::CostOf { .. } => 0.03,
            Self::TailOf(_) => 0.04,
            Self::SpeedOf(..) | Self::SpeedBeside(..) => 0.08,
            Self::SpeedInPair(_) => 0.08,
            Self::RoomInPair(_) => 0.06,
            Self::DeadHeatInPair(_) => 0.1,
            Self::InARow { .. } => 0.06,
        }
    }
}

/// A value for each [`Assumption`].
#[derive(Clone, Debug, PartialEq)]
pub struct Contention {
    pub(super) figures: Vec<f64>,
    /// The passes of the frame that it has been fitted to. For any other frame, only the general figures hold.
    pub(super) passes: usize,
}

impl Contention {
    /// The best case: passes that run at once do not slow each other.
    pub fn free() -> Self {
        Self::uniform(1.0)
    }

    /// The worst case: they share the GPU evenly, so that overlap gains nothing.
    pub fn shared() -> Self {
        Self::uniform(0.5)
    }

    fn uniform(speed: f64) -> Self {
        let mut uniform = Self { figures: vec![0.0; GENERAL], passes: 0 };
        for role in Role::all() {
            let speed = if role.is_pause() { 1.0 } else { speed };
            Role::all().for_each(|by| uniform.set(Assumption::Speed([role, by]), speed));
            for (pause, ms) in Pause::ALL.into_iter().zip([0.0, 0.004, 0.015, 0.011]) {
                uniform.set(Assumption::PauseMs(pause, role), ms);
            }
        }
        uniform.set(Assumption::HostMs, 0.1);
        uniform
    }

    pub(super) fn set(&mut self, assumption: Assumption, value: f64) {
        self.figures[assumption.place(self.passes)] = value;
    }

    /// Those of its figures that hold for a frame of so many passes, with room for the rest.
    pub(super) fn for_frame_of(&self, passes: usize) -> Self {
        let mut figures = if passes == self.passes { &self.figures } else { &self.figures[..GENERAL] }.to_vec();
        figures.resize(GENERAL + passes * (OF_A_PASS + OF_A_PAIR * passes), 0.0);
        Self { figures, passes }
    }
}
