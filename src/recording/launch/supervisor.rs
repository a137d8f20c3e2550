//! Waits for a recorded program, and ends it when its frames are made or the user says so.

use super::processes::{LiveProcess, ProcessTree};
use super::progress::RecordingProgress;
use super::signals::{EndRequest, SignalWatch};
use crate::recording::format::Ending;
use crate::spelling::one_line;
use std::thread::sleep;
use std::time::{Duration, Instant};

/// How often the recording and the program are looked at.
const TICK: Duration = Duration::from_millis(10);
/// How often all the system's processes are, which is needed only once the program is ending.
const SLOW_TICK: Duration = Duration::from_millis(50);
/// How long a process has to obey a signal.
const GRACE: Duration = Duration::from_secs(3);
/// How long what a launcher left behind has to make the first Vulkan instance, and a further one. It may be a server
/// that never will.
const FIRST_INSTANCE_WAIT: Duration = Duration::from_secs(15);
const NEXT_INSTANCE_WAIT: Duration = Duration::from_secs(2);
/// A shorter wait is not worth a message.
const QUIET_WAIT: Duration = Duration::from_secs(1);

/// Watches one run.
pub struct Supervisor<'a> {
    pub tree: ProcessTree,
    pub progress: &'a mut RecordingProgress,
    pub signals: &'a mut SignalWatch,
    pub warn: &'a dyn Fn(String),
}

/// The time after the program itself has ended.
struct Aftermath {
    began: Instant,
    last_saw_recorded: Instant,
    has_told: bool,
    was_empty: bool,
}

impl Supervisor<'_> {
    /// Returns once nothing writes to the recording any more.
    pub fn run(mut self, last_frame: Option<u64>) -> Ending {
        let mut aftermath = None;
        loop {
            let has_more = self.progress.read_on();
            let ending = self.tree.ending();
            if let Some(request) = self.signals.take() {
                self.end(request);
                return Ending::Interrupted;
            }
            // Frames cannot be counted beyond damage, and an endless program would fill the disk.
            let is_over = |last| self.progress.most_frames >= last || self.progress.damage.is_some();
            if last_frame.is_some_and(is_over) && (ending.is_none() || !self.live().is_empty()) {
                self.end(EndRequest::TERMINATE);
                return ending.filter(|ending| *ending != Ending::Exited(0)).unwrap_or(Ending::EnoughFrames);
            }
            match ending {
                _ if has_more => {}
                None => sleep(TICK),
                Some(_) if self.waits_for_others(&mut aftermath) => {}
                Some(ending) => return ending,
            }
        }
    }

    fn live(&mut self) -> Vec<LiveProcess> {
        self.tree.live(&self.progress.process_ids)
    }

    /// Waits a moment for the processes that have outlived the program, if any is worth it.
    fn waits_for_others(&mut self, aftermath: &mut Option<Aftermath>) -> bool {
        let (now, live) = (Instant::now(), self.live());
        let aftermath = aftermath.get_or_insert(Aftermath {
            began: now,
            last_saw_recorded: now,
            has_told: false,
            was_empty: false,
        });
        // A process in the middle of a fork or an exec can escape one look.
        let was_empty = std::mem::replace(&mut aftermath.was_empty, live.is_empty());
        let Some(last) = live.last() else {
            sleep(TICK);
            return !was_empty;
        };
        let recorded = live.iter().find(|process| self.tree.is_recorded(process, &self.progress.process_ids));
        let shown = recorded.unwrap_or(last);
        let shown = format!("{} (process {})", one_line(&shown.name), shown.id);
        if recorded.is_some() {
            aftermath.last_saw_recorded = now;
        }
        let patience = if self.progress.process_ids.is_empty() { FIRST_INSTANCE_WAIT } else { NEXT_INSTANCE_WAIT };
        if now - aftermath.last_saw_recorded > patience {
            (self.warn)(format!("{shown} has made no Vulkan instance, and runs on unrecorded"));
            return false;
        }
        if now - aftermath.began > QUIET_WAIT && !std::mem::replace(&mut aftermath.has_told, true) {
            (self.warn)(format!("the program has ended; waiting for {shown}, which it started. Ctrl-C ends it"));
        }
        sleep(SLOW_TICK);
        true
    }

    /// Asks all the program's processes to end, and kills those that do not, or at a further signal.
    fn end(&mut self, request: EndRequest) {
        self.tree.signal(request, &self.progress.process_ids);
        let asked_at = Instant::now();
        let mut is_killing = false;
        while self.tree.ending().is_none() || !self.live().is_empty() {
            is_killing |= asked_at.elapsed() > GRACE || self.signals.take().is_some();
            if is_killing {
                self.tree.signal(EndRequest::KILL, &self.progress.process_ids);
            }
            // Even SIGKILL does not end a process that is stuck in a driver.
            if asked_at.elapsed() > 2 * GRACE {
                return (self.warn)("a process of the program could not be ended, and runs on".into());
            }
            sleep(SLOW_TICK);
        }
    }
}
