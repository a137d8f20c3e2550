//! Synchronization as data: planning it, judging it, breaking it and printing it. Nothing here needs a GPU.

pub mod masks;
pub mod plan;
