//! Ctrl-C, SIGTERM and SIGHUP while a program is recorded.
//!
//! Other commands end at a second signal. This one must know which signal came, and must not go before the program has.

#[cfg(not(unix))]
mod console;
#[cfg(unix)]
mod unix;

#[cfg(not(unix))]
pub use console::ConsoleWatch as SignalWatch;
#[cfg(unix)]
pub use unix::SignalWatch;

/// Why the program is to end.
#[derive(Clone, Copy)]
#[cfg_attr(not(unix), expect(dead_code, reason = "only Unix has signals to pass on"))]
pub struct EndRequest {
    /// The signal to send.
    pub signal: i32,
    /// The terminal has sent it to this process's whole group, and a program may take a second one for impatience.
    pub has_reached_group: bool,
}

impl EndRequest {
    pub const TERMINATE: Self = Self { signal: 15, has_reached_group: false };
    pub const KILL: Self = Self { signal: 9, has_reached_group: false };
}
