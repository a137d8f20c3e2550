//! Runs synclab on lavapipe, under the two-queue test layer.

mod bad_input;
mod captures;
mod correctness;
mod lost_work;
mod machines;
mod record_command;
mod recorded_programs;
mod released;
mod split_queues;
pub mod support;
mod timed_recordings;
mod verdicts;
mod view;
mod window;
