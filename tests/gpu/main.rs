//! Runs synclab on lavapipe, under the two-queue test layer.

pub mod support;
mod verdicts;
