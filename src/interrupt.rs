//! Ctrl-C, SIGTERM and SIGHUP, as a request that long work can notice.

use crate::error::{Error, Result};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// `timeout` and a closing terminal each send their signal twice, which must not count as insisting.
const ECHO: Duration = Duration::from_millis(500);

static REQUESTED_AT: OnceLock<Instant> = OnceLock::new();

/// From now on a first signal asks the command to wind up, and a later one ends it.
pub fn catch() {
    // It fails only if a handler is already in place, which then serves.
    let _ = ctrlc::set_handler(|| {
        if REQUESTED_AT.get_or_init(Instant::now).elapsed() > ECHO {
            std::process::exit(Error::Interrupted.exit_status().into());
        }
    });
}

pub fn requested() -> bool {
    REQUESTED_AT.get().is_some()
}

/// Fails once a signal has come, so that `?` winds up the work.
pub fn check() -> Result<()> {
    if requested() { Err(Error::Interrupted) } else { Ok(()) }
}
