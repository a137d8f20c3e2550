//! A model of how long a frame takes under a schedule. It is all pure functions, and needs no GPU.
//!
//! A [`FrameModel`] has the passes' costs and dependencies, and a [`FrameSchedule`] their queues and order. `steps`
//! works out the submits and barriers of the two, `playing` runs those under some [`Contention`] between `roles`, and
//! `simulation` makes a prediction of that. `fit` takes the `typical` contention towards measurements, along a
//! `gradient`. `ceiling` says what no schedule can beat, `ordering` finds the default order, and `annealing` searches
//! by `moves` and `retiming`.

pub mod annealing;
pub mod ceiling;
mod contention;
pub mod fit;
mod frame;
mod gradient;
pub mod moves;
pub mod ordering;
mod playing;
pub mod retiming;
mod roles;
pub mod simulation;
pub mod steps;
#[cfg(test)]
pub mod tests;
mod typical;

pub use contention::Contention;
pub use frame::{FrameModel, FrameSchedule, MOST_MODELLED, OwnershipWait};
