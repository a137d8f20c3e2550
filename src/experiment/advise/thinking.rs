//! Runs a search's thinkers on the cores that measuring leaves free.

use crate::gpu::info::DeviceKind;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

/// One short turn of thought, which is taken again and again.
pub type Thinker<'a> = Box<dyn FnMut() + Send + 'a>;

const MOST_THREADS: usize = 12;
/// With fewer cores, a thinker would get in the way of the driver.
const LEAST_CORES_FOR_BESIDE: usize = 4;
/// How long the GPU waits for thinkers that cannot run beside it, as a share of the time that it has measured.
const THINKING_IN_TURN: f64 = 0.5;

/// How thinking shares the machine with measuring.
#[derive(Clone, Copy)]
pub struct Thinking {
    pub threads: usize,
    is_beside: bool,
}

/// Stops the thinkers when it is dropped, so that a panic does not wait for them for ever.
struct Stopper<'a>(&'a AtomicBool);

impl Drop for Stopper<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

impl Thinking {
    /// An integrated GPU shares its memory and its power with the cores, and a software one the cores themselves.
    pub fn on(device: DeviceKind) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let is_beside =
            cores >= LEAST_CORES_FOR_BESIDE && !matches!(device, DeviceKind::Integrated | DeviceKind::Software);
        // The thread that submits and the driver's must never have to wait for a core.
        Self { threads: if is_beside { cores - (cores / 4).max(2) } else { cores }.min(MOST_THREADS), is_beside }
    }

    /// Lets the thinkers run while it measures, or else afterwards.
    pub fn around<T>(self, thinkers: Vec<Thinker>, measure: impl FnOnce() -> T) -> T {
        if self.is_beside || thinkers.is_empty() {
            return think_during(thinkers, measure);
        }
        let (started, measured) = (Instant::now(), measure());
        let time = started.elapsed().mul_f64(THINKING_IN_TURN);
        think_during(thinkers, || std::thread::sleep(time));
        measured
    }
}

fn think_during<T>(thinkers: Vec<Thinker>, work: impl FnOnce() -> T) -> T {
    let is_over = &AtomicBool::new(false);
    std::thread::scope(|scope| {
        let _stopper = Stopper(is_over);
        for mut think in thinkers {
            scope.spawn(move || {
                while !is_over.load(Relaxed) {
                    think();
                }
            });
        }
        work()
    })
}
