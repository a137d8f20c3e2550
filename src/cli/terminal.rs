//! Talking to the terminal: results on standard output, and all else on standard error.

use crate::error::{Error, Result};
use std::fmt::Display;
use std::io::{ErrorKind, Write};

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
