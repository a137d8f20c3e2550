//! The harness of the GPU tests: see docs/testing.md.

mod desktop;
mod display;
mod harness;

pub use desktop::Desktop;
pub use display::Display;
pub use harness::*;

/// A run of the `synclab` binary, on two queue families until told otherwise.
pub fn synclab() -> Run {
    Run::new(env!("CARGO_BIN_EXE_synclab"))
}
