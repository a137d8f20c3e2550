//! Makes pipelines before they are needed, so that a live switch does not wait for a compiler.

use super::Engine;
use super::planning::{runnable, steady_state};
use crate::gpu::executor::prepare_pipelines;
use crate::gpu::pipelines::Pipelines;
use crate::scene::Output;
use crate::settings::{DECLARATIONS, Declaration, Settings};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

/// A thread that is making pipelines. Dropping it stops the thread, which must not outlive the program's use of Vulkan.
pub struct Prewarming {
    thread: Option<JoinHandle<()>>,
    cancelled: Arc<AtomicBool>,
}

impl Engine {
    /// Makes the pipelines of `settings` now, with that of the hash which ends a run.
    pub fn prewarm(&self, settings: &Settings) {
        prewarm(&self.pipelines, settings, &Output { hash_state: true, ..self.output.clone() });
    }

    /// Makes, in the background, the pipelines of all that one click on a switch could ask for.
    pub fn prewarm_switches(&self) -> Prewarming {
        let (pipelines, base, output) = (self.pipelines.clone(), self.settings.clone(), self.output.clone());
        let cancelled = Arc::new(AtomicBool::new(false));
        let stop = cancelled.clone();
        let choices =
            |declared: &'static Declaration| declared.domain.choices().iter().map(|value| (declared.key, value));
        let thread = std::thread::spawn(move || {
            let switches = DECLARATIONS.iter().flat_map(choices);
            for (key, value) in switches.take_while(|_| !stop.load(Ordering::Relaxed)) {
                let mut settings = base.clone();
                if settings.set(key, value).is_ok() && settings != base {
                    prewarm(&pipelines, &settings, &output);
                }
            }
        });
        Prewarming { thread: Some(thread), cancelled }
    }
}

/// Whatever fails here fails again, and is reported, when the settings are applied.
fn prewarm(pipelines: &Pipelines, settings: &Settings, output: &Output) {
    let device = pipelines.device.capabilities();
    if let Ok((frame, planned)) = steady_state(&settings.in_effect(device).0, device, output, &[]) {
        let _ = runnable(frame, &planned).and_then(|plan| prepare_pipelines(&plan, pipelines));
    }
}

impl Drop for Prewarming {
    fn drop(&mut self) {
        self.cancelled.store(true, Ordering::Relaxed);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
