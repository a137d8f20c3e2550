//! Runs synclab on lavapipe, under the two-queue test layer.

mod correctness;
pub mod support;
mod verdicts;
