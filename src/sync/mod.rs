//! Synchronization as data: planning it, judging it, breaking it and printing it. Nothing here needs a GPU.

pub mod amendment;
pub mod checker;
pub mod edit;
pub mod export;
pub mod file;
pub mod finding;
pub mod graph;
mod legacy;
pub mod masks;
pub mod model;
pub mod plan;
pub mod planner;
pub mod report;
pub mod resource_states;
pub mod strategy;
pub mod usage;
pub mod wording;
