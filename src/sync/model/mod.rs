//! A model of how long a frame takes under a schedule. It is all pure functions, and needs no GPU.
//!
//! A [`FrameModel`] has the passes' costs and dependencies, and a [`FrameSchedule`] their queues and order. `simulation`
//! plays a few frames of the two under some [`Contention`], which `fit` adjusts to measurements. `correction` learns
//! what it still gets wrong. `ceiling` says what no schedule can beat, `ordering` finds the default order, and `moves`
//! makes the candidates of a search.

pub mod ceiling;
mod contention;
pub mod correction;
pub mod fit;
mod frame;
pub mod moves;
pub mod ordering;
pub mod simulation;
mod steps;
#[cfg(test)]
pub mod tests;

pub use contention::Contention;
pub use frame::{FrameModel, FrameSchedule, MOST_MODELLED, OwnershipWait};
