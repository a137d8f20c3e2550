//! Ctrl-C, SIGTERM and SIGHUP, as a request that long work can notice.

use crate::error::{Error, Result};
use crate::files;
use std::sync::{Once, OnceLock};
use std::time::{Duration, Instant};

/// `timeout` and a closing terminal each send their signal twice, which must not count as insisting.
const ECHO: Duration = Duration::from_millis(500);

static REQUESTED_AT: OnceLock<Instant> = OnceLock::new();

/// From now on a first signal asks the command to wind up, and a later one ends it. A signal that was
/// ignored at the start, as SIGHUP is under `nohup`, stays ignored.
pub fn catch() {
    static CAUGHT: Once = Once::new();
    CAUGHT.call_once(|| {
        // It fails only if Ctrl-C is ignored or has a handler, and then leaves it so.
        let _ = ctrlc::try_set_handler(on_signal);
        #[cfg(unix)]
        catch_termination();
    });
}

fn on_signal() {
    if !is_echo_of(*REQUESTED_AT.get_or_init(Instant::now)) {
        files::exit_without_drafts(Error::Interrupted.exit_status());
    }
}

/// Whether a signal that comes now only repeats one that came `earlier`.
pub fn is_echo_of(earlier: Instant) -> bool {
    earlier.elapsed() <= ECHO
}

/// Those of `signals` that this process does not ignore.
#[cfg(unix)]
pub fn not_ignored(signals: &[i32]) -> impl Iterator<Item = i32> {
    let bit = |signal: i32| 1u128 << (signal - 1);
    // Only Linux says what is ignored without `unsafe`. Elsewhere SIGHUP is left as it is, for the sake of `nohup`.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    let ignored = mask.unwrap_or(bit(signal_hook::consts::SIGHUP));
    signals.iter().copied().filter(move |&signal| ignored & bit(signal) == 0)
}

#[cfg(unix)]
fn catch_termination() {
    use signal_hook::consts::{SIGHUP, SIGTERM};
    // If this fails, they go on ending the process as they do by default.
    if let Ok(mut signals) = signal_hook::iterator::Signals::new(not_ignored(&[SIGTERM, SIGHUP])) {
        std::thread::spawn(move || signals.forever().for_each(|_| on_signal()));
    }
}

pub fn requested() -> bool {
    REQUESTED_AT.get().is_some()
}

/// Fails once a signal has come, so that `?` winds up the work.
pub fn check() -> Result<()> {
    if requested() { Err(Error::Interrupted) } else { Ok(()) }
}
