//! The times of a program that was recorded with `--time`.
//!
//! `collector` cuts each batch into passes as it is decoded, `uses` says what each of them touches, `timeline` holds
//! the frames once their timestamps are known, and `summary` is what the report says of them. `host_waits`
//! follows what the host waits for, and `period` finds the frame of a program that waits several times in it.

mod collector;
mod host_waits;
mod period;
mod summary;
mod timeline;
mod uses;

pub use collector::PassCollector;
pub use summary::TimingSummary;
#[cfg(test)]
pub use timeline::TimedFrame;
pub use timeline::{RecordedTimeline, TimedPass};
pub use uses::{MemoryUse, PassUses, UsedMemory};

use crate::error::Error;

/// The error for a recording, which the user knows as `name`, that is asked for times and has none.
pub fn untimed_error(name: &str) -> Error {
    Error::Input(format!(
        "{name} holds no times. Record the program again with `synclab record --time --out FILE -- PROGRAM`"
    ))
}
