//! What every system tells of stacks and of loaded code.

use std::path::PathBuf;

/// A call that has not yet returned.
#[derive(Clone, Copy)]
pub struct StackFrame {
    pub return_address: usize,
    /// Where the stack holds that address, if it is known.
    pub slot: Option<usize>,
}

/// An executable or a library in memory.
pub struct LoadedModule {
    pub path: PathBuf,
    /// What has been added to the addresses in its file.
    pub bias: usize,
}
