//! Runs a program on lavapipe under the test layer. The layer's own tests use this too.

mod installed;
mod outcome;
mod run;

pub use installed::{skip, validation_available};
pub use outcome::Outcome;
pub use run::{Hold, Layout, Run, Running};
