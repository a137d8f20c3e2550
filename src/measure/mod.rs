//! Turns what the GPU reports into tags, timelines and statistics.

pub mod distribution;
pub mod span;
pub mod statistics;
pub mod tags;
pub mod ticks;
pub mod timeline;
pub mod trace;
