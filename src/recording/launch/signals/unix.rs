//! The signals of Unix.

use super::EndRequest;
use crate::error::{Error, Result};
use crate::{files, interrupt};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use signal_hook::iterator::{Handle, SignalsInfo};
use std::path::Path;
use std::time::Instant;

/// Linux's `si_code` of a signal that no process sent.
const SI_KERNEL: i32 = 0x80;

/// Catches the signals from its making on. One that was ignored at the start, as under `nohup`, stays ignored.
pub struct SignalWatch {
    /// Absent once a thread waits for them.
    signals: Option<SignalsInfo<WithRawSiginfo>>,
    handle: Handle,
    last_at: Option<Instant>,
}

impl SignalWatch {
    pub fn new() -> Result<Self> {
        let wanted = interrupt::not_ignored(&[SIGINT, SIGTERM, SIGHUP]);
        let signals =
            SignalsInfo::new(wanted).map_err(|cause| Error::Machine(format!("cannot catch signals: {cause}")))?;
        Ok(Self { handle: signals.handle(), signals: Some(signals), last_at: None })
    }

    /// A signal that has come since the last call.
    pub fn take(&mut self) -> Option<EndRequest> {
        let info = self.signals.as_mut()?.pending().last().filter(|_| is_new(self.last_at))?;
        self.last_at = Some(Instant::now());
        let has_reached_group = info.si_signo == SIGINT && info.si_code == SI_KERNEL;
        Some(EndRequest { signal: info.si_signo, has_reached_group })
    }

    /// Once the program has gone, a signal is meant for synclab. It removes `folder`, and exits.
    pub fn exit_at_the_next(&mut self, folder: &Path) {
        let Some(mut signals) = self.signals.take() else { return };
        let (folder, last_at) = (folder.to_owned(), self.last_at);
        std::thread::spawn(move || {
            if signals.forever().any(|_| is_new(last_at)) {
                let _ = std::fs::remove_dir_all(folder);
                files::exit_without_drafts(Error::Interrupted.exit_status());
            }
        });
    }
}

fn is_new(last_at: Option<Instant>) -> bool {
    !last_at.is_some_and(interrupt::is_echo_of)
}

impl Drop for SignalWatch {
    fn drop(&mut self) {
        self.handle.close();
    }
}
