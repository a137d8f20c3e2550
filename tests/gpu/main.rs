//! Runs synclab on lavapipe, under the two-queue test layer.

mod correctness;
mod bad_input;
mod machines;
pub mod support;
mod verdicts;
mod window;
