//! Runs an errand on a thread of its own, which borrows the GPU between the window's frames.

use crate::answers::{Errand, ErrandResult, InquiryId};
use crate::engine::{Engine, Turns};
use crate::error::Result;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

/// The GPU is lent for about as long as the window's own frame takes, and for this long at least.
const LEAST_LOAN_MS: f64 = 12.0;
const NO_PANIC: &str = "nothing panics while it holds the progress";

/// An errand under way. Dropping it stops the thread, which must not outlive the program's use of Vulkan.
pub struct Worker {
    pub inquiry: InquiryId,
    turns: Arc<Turns>,
    /// The latest activity and share that is done, until they are taken.
    progress: Arc<Mutex<Option<(String, f64)>>>,
    thread: Option<JoinHandle<Result<ErrandResult>>>,
}

impl Worker {
    pub fn start(inquiry: InquiryId, errand: Errand, engine: &Engine) -> Self {
        let (turns, progress) = (Arc::new(Turns::default()), Arc::new(Mutex::new(None)));
        let shared = progress.clone();
        let watcher = move |activity: &str, done: f64| *shared.lock().expect(NO_PANIC) = Some((activity.into(), done));
        let (mut context, calibrating) = (engine.context().clone(), watcher.clone());
        context.turns = Some(turns.clone());
        context.calibration_watcher = Arc::new(move |pass, done| calibrating(&format!("Calibrating {pass}"), done));
        let host = engine.sibling_maker(context, engine.settings().clone());
        let thread = Some(std::thread::spawn(move || errand.run(&host()?, &watcher)));
        Self { inquiry, turns, progress, thread }
    }

    /// Lets it run the blocks that it has ready, with the window's frames out of the way and out of the timeline.
    pub fn lend_gpu(&self, engine: &mut Engine, frame_ms: f64) -> Result<()> {
        engine.leave_untimed();
        if !self.turns.is_wanted() {
            return Ok(());
        }
        engine.stand_aside(|_| {
            self.turns.lend(Duration::from_secs_f64(frame_ms.max(LEAST_LOAN_MS) / 1000.0));
            Ok(())
        })
    }

    pub fn take_progress(&self) -> Option<(String, f64)> {
        self.progress.lock().expect(NO_PANIC).take()
    }

    /// It ends when it next asks for the GPU.
    pub fn stop(&self) {
        self.turns.stop();
    }

    /// Never waits: there is nothing until the thread has ended.
    pub fn take_result(&mut self) -> Option<Result<ErrandResult>> {
        let ended = self.thread.take_if(|thread| thread.is_finished())?.join();
        Some(ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
