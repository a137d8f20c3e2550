//! The Ctrl-C of a Windows console, which the program gets too.

use super::EndRequest;
use crate::error::Result;
use crate::interrupt;
use std::path::Path;

/// Catches Ctrl-C from its making on.
pub struct ConsoleWatch {
    is_taken: bool,
}

impl ConsoleWatch {
    pub fn new() -> Result<Self> {
        interrupt::catch();
        Ok(Self { is_taken: false })
    }

    pub fn take(&mut self) -> Option<EndRequest> {
        let is_new = interrupt::requested() && !std::mem::replace(&mut self.is_taken, true);
        is_new.then_some(EndRequest { signal: 2, has_reached_group: true })
    }

    /// A second Ctrl-C ends synclab as it does in any command.
    pub fn exit_at_the_next(&mut self, _folder: &Path) {}
}
