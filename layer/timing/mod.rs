//! Times a program's passes on the GPU, for `record --time`.
//!
//! `passes` writes timestamps into command buffers while they are recorded, with the query pools of `queries`. `batches`
//! reads them once the program itself has shown that a batch is complete, so nothing is waited for or submitted.

mod batches;
mod passes;
mod queries;
#[cfg(test)]
mod tests;

pub use batches::PendingBatches;
pub use passes::PassMarker;
pub use queries::DeviceTimer;
