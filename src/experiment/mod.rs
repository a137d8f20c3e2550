//! Questions that take many frames to answer, and their results.
//!
//! A `block` of frames is one sample of one `variant`. A `trial` interleaves blocks and ends in a `comparison`.
//! `advise` and `sweep` are series of trials in a `lab`; `results` saves them, and `report` draws them.
//! `witnessed` tries the named faults.

pub mod advise;
mod block;
pub mod comparison;
pub mod lab;
pub mod report;
pub mod results;
mod shape;
pub mod soak;
pub mod sweep;
pub mod trial;
pub mod variant;
pub mod witnessed;
