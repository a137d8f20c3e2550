//! Ctrl-C, SIGTERM and SIGHUP, as a request that long work can notice.

use crate::error::Error;
use std::sync::atomic::{AtomicBool, Ordering};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// From now on a first signal asks the command to wind up, and a second ends it.
pub fn catch() {
    // It fails only if a handler is already in place, which then serves.
    let _ = ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(Error::Interrupted.exit_status().into());
        }
    });
}

pub fn requested() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}
