//! Makes pipelines before they are needed, so that a live switch does not wait for a compiler.

use super::Engine;
use crate::scene::Output;
use crate::settings::{DECLARATIONS, Declaration, Settings};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

/// Makes the pipelines that `engine` would need for `settings`, with that of the hash which ends a run.
pub fn prewarm(engine: &Engine, settings: &Settings) {
    engine.context().prewarm(settings, &Output { hash_state: true, ..engine.compiler.output().clone() });
}

/// A thread that is making pipelines. Dropping it stops the thread, which must not outlive the program's use of Vulkan.
pub struct Prewarming {
    thread: Option<JoinHandle<()>>,
    cancelled: Arc<AtomicBool>,
}

impl Prewarming {
    /// Makes, in the background, the pipelines of all that one click on a switch could ask of `engine`.
    pub fn of_switches(engine: &Engine) -> Self {
        let (context, base, output) =
            (engine.context().clone(), engine.settings().clone(), engine.compiler.output().clone());
        let cancelled = Arc::new(AtomicBool::new(false));
        let stop = cancelled.clone();
        let choices =
            |declared: &'static Declaration| declared.domain.choices().iter().map(|value| (declared.key, value));
        let thread = std::thread::spawn(move || {
            let switches = DECLARATIONS.iter().flat_map(choices);
            for (key, value) in switches.take_while(|_| !stop.load(Ordering::Relaxed)) {
                let mut settings = base.clone();
                if settings.set(key, value).is_ok() && settings != base {
                    context.prewarm(&settings, &output);
                }
            }
        });
        Self { thread: Some(thread), cancelled }
    }
}

impl Drop for Prewarming {
    fn drop(&mut self) {
        self.cancelled.store(true, Ordering::Relaxed);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
