//! Questions that take many frames to answer, and their results.
//!
//! A `block` of frames is one sample of one `variant`. A `trial` interleaves blocks until `stopping` ends it, and
//! gives a `comparison`. `advise` and `sweep` run a `series` of trials and draw an `answer` from it. `results` saves
//! all that, and `report` draws it. `fault_table` tries the named faults.

pub mod advise;
pub mod answer;
mod block;
mod block_length;
pub mod candidate_rows;
pub mod caveats;
pub mod comparison;
mod curve;
pub mod emulation;
pub mod fault_table;
pub mod prediction;
pub mod report;
pub mod results;
pub mod series;
pub mod soak;
mod stopping;
pub mod sweep;
pub mod trial;
pub mod variant;
