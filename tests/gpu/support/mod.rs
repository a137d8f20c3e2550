//! The harness of the GPU tests: see docs/testing.md.

mod desktop;
mod display;
mod harness;
mod programs;

pub use desktop::Desktop;
pub use display::Display;
pub use harness::*;
pub use programs::{PROGRAMS, RecentLavapipe};

use signal_hook::consts::{SIGHUP, SIGINT};
use std::sync::{Arc, Once};

/// A run of the `synclab` binary, on two queue families until told otherwise.
pub fn synclab() -> Run {
    static SIGNALS: Once = Once::new();
    SIGNALS.call_once(let_children_hear_signals);
    Run::new(env!("CARGO_BIN_EXE_synclab"))
}

/// Tests that run in the background or under `nohup` ignore signals that some of them send, and synclab would inherit
/// that. A handler that does nothing is the same to this process, and is not inherited.
fn let_children_hear_signals() {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:")).unwrap();
    let ignored = u128::from_str_radix(mask.trim(), 16).unwrap();
    for signal in [SIGHUP, SIGINT].into_iter().filter(|signal| ignored >> (signal - 1) & 1 == 1) {
        signal_hook::flag::register(signal, Arc::default()).unwrap();
    }
}
