//! Lets a thread that measures share the GPU with the window. Each has it alone in its turn.

use crate::error::{Error, Result};
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

/// The measuring thread asks for a turn before each block of frames. All else that it does, such as compiling and
/// searching, runs beside the window.
#[derive(Default)]
pub struct Turns {
    state: Mutex<TurnState>,
    changed: Condvar,
}

#[derive(Default)]
struct TurnState {
    phase: TurnPhase,
    is_stopped: bool,
    waited: Duration,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum TurnPhase {
    #[default]
    Unwanted,
    Wanted,
    Lent,
}

/// Gives the GPU back when it is dropped.
pub(super) struct Turn<'a>(&'a Turns);

const NO_PANIC: &str = "nothing panics while it holds the state";

impl Turns {
    /// Waits until the window lends the GPU. Fails once the work has been stopped.
    pub(super) fn take(&self) -> Result<Turn<'_>> {
        let asked = Instant::now();
        let state = self.enter(self.state(), TurnPhase::Wanted);
        let waits = |state: &mut TurnState| state.phase == TurnPhase::Wanted && !state.is_stopped;
        let mut state = self.changed.wait_while(state, waits).expect(NO_PANIC);
        state.waited += asked.elapsed();
        let is_stopped = state.is_stopped;
        drop(state);
        let turn = Turn(self);
        if is_stopped { Err(Error::Interrupted) } else { Ok(turn) }
    }

    pub fn is_wanted(&self) -> bool {
        self.state().phase == TurnPhase::Wanted
    }

    /// Lends the GPU for each turn that is asked for within `time`, and returns when the last of them has ended.
    pub fn lend(&self, time: Duration) {
        let (started, mut state) = (Instant::now(), self.state());
        while state.phase == TurnPhase::Wanted {
            state = self.enter(state, TurnPhase::Lent);
            state = self.changed.wait_while(state, |state| state.phase == TurnPhase::Lent).expect(NO_PANIC);
            let Some(left) = time.checked_sub(started.elapsed()) else { return };
            state = self.changed.wait_timeout_while(state, left, |it| it.phase != TurnPhase::Wanted).expect(NO_PANIC).0;
        }
    }

    /// Refuses every further turn.
    pub fn stop(&self) {
        self.state().is_stopped = true;
        self.changed.notify_all();
    }

    /// How long the measuring thread has waited for its turns.
    pub fn waited(&self) -> Duration {
        self.state().waited
    }

    fn state(&self) -> MutexGuard<'_, TurnState> {
        self.state.lock().expect(NO_PANIC)
    }

    fn enter<'a>(&self, mut state: MutexGuard<'a, TurnState>, phase: TurnPhase) -> MutexGuard<'a, TurnState> {
        state.phase = phase;
        self.changed.notify_all();
        state
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        drop(self.0.enter(self.0.state(), TurnPhase::Unwanted));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

    #[test]
    fn a_block_runs_only_while_the_gpu_is_lent_and_none_after_a_stop() {
        let (turns, blocks) = (Turns::default(), AtomicU32::new(0));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while let Ok(_turn) = turns.take() {
                    blocks.fetch_add(1, SeqCst);
                }
            });
            for lent in 0..20 {
                while !turns.is_wanted() {
                    std::thread::yield_now();
                }
                assert_eq!(blocks.load(SeqCst), lent);
                turns.lend(Duration::ZERO);
                assert_eq!(blocks.load(SeqCst), lent + 1);
            }
            turns.stop();
        });
        assert_eq!(blocks.into_inner(), 20);
    }
}
