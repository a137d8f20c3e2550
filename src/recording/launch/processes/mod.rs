//! Finds and ends the program and the processes that it has started, and no others.

#[cfg(windows)]
mod job;
#[cfg(unix)]
mod unix;

#[cfg(windows)]
pub use job::{JobMember as LiveProcess, ProcessJob as ProcessTree};
#[cfg(unix)]
pub use unix::{LiveProcess, ProcessTree};
