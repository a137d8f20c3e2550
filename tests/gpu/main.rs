//! Runs synclab on lavapipe, under the two-queue test layer.

mod bad_input;
mod correctness;
mod machines;
pub mod support;
mod verdicts;
mod window;
