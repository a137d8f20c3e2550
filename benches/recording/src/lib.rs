//! What the game and the program that measures it share. Both are for Linux.

use std::{io, mem, process::Child};

use serde::{Deserialize, Serialize};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// What the game prints. The counts and times are those of one steady frame, on average.
#[derive(Debug, Serialize, Deserialize)]
pub struct GameReport {
    pub device: String,
    /// The layers that announce themselves through `vkGetPhysicalDeviceToolProperties`.
    pub tools: Vec<String>,
    pub queues: usize,
    pub passes: f64,
    pub draws: f64,
    pub barriers: f64,
    pub ownership_transfers: f64,
    /// Of all the process's threads, the driver's included.
    pub cpu_ms: f64,
    pub wall_ms: f64,
    pub peak_mib: f64,
    /// Of the last frame's picture.
    pub checksum: u32,
}

/// What a process has used so far.
#[derive(Clone, Copy)]
pub struct ProcessUsage {
    /// In user and kernel mode together.
    pub cpu_ms: f64,
    /// The largest resident set.
    pub peak_mib: f64,
}

impl ProcessUsage {
    pub fn of_this_process() -> io::Result<Self> {
        // SAFETY: the pointer leads to a `rusage`.
        Self::from_call(|usage| unsafe { libc::getrusage(libc::RUSAGE_SELF, usage) })
    }

    /// Waits for the child to end, and also gives its wait status.
    pub fn of_child(child: Child) -> io::Result<(Self, i32)> {
        let mut status = 0;
        // SAFETY: both pointers are valid, and owning `child` means that nothing else waits for it.
        let usage = Self::from_call(|usage| unsafe { libc::wait4(child.id() as i32, &mut status, 0, usage) })?;
        Ok((usage, status))
    }

    fn from_call(call: impl FnOnce(&mut libc::rusage) -> i32) -> io::Result<Self> {
        // SAFETY: `rusage` holds only integers.
        let mut usage = unsafe { mem::zeroed() };
        if call(&mut usage) < 0 {
            return Err(io::Error::last_os_error());
        }
        let ms = |time: libc::timeval| time.tv_sec as f64 * 1e3 + time.tv_usec as f64 / 1e3;
        Ok(Self { cpu_ms: ms(usage.ru_utime) + ms(usage.ru_stime), peak_mib: usage.ru_maxrss as f64 / 1024.0 })
    }
}
