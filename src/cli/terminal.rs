//! Talking to the terminal: results on standard output, all else on standard error, and Ctrl-C.

use crate::error::{Error, Result};
use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Clean,
    /// A hazard, a wrong tag or a validation error.
    Finding,
}

impl Outcome {
    pub fn clean_if(all_is_well: bool) -> Self {
        if all_is_well { Self::Clean } else { Self::Finding }
    }
}

/// A reader that has gone away, as `head` does, is no failure.
pub fn print(text: impl Display) -> Result<()> {
    match writeln!(std::io::stdout(), "{}", text.to_string().trim_end()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(Error::Machine(format!("cannot print: {cause}"))),
        _ => Ok(()),
    }
}

pub fn warn(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "synclab: {text}");
}

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// From now on a first Ctrl-C asks the command to wind up, and a second ends it.
pub fn catch_interrupts() {
    // It fails only if a handler is already in place, which then serves.
    let _ = ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
    });
}

pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}
