//! Synchronization as data: planning it, judging it, breaking it and printing it. Nothing here needs a GPU.

pub mod edit;
pub mod graph;
pub mod ledger;
pub mod masks;
pub mod plan;
pub mod planner;
pub mod strategy;
mod text;
pub mod usage;
