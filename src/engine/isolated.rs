//! What the passes cost when each has the GPU to itself: the yardstick for what sharing it costs and can gain.

use super::Engine;
use crate::error::Result;
use crate::gpu::info::DeviceKind;
use crate::scene::{self, Output};
use crate::settings::{Settings, Timing};
use crate::sync::plan::PassLabel;
use crate::sync::strategy::{Precision, Schedule};
use std::collections::HashMap;

const FRAMES: usize = 15;

/// The passes' times when they run one at a time.
pub struct IsolatedTiming {
    pub pass_ms: HashMap<PassLabel, f64>,
    /// The time of the passes that stay on the graphics queue, and of those that async moves to the compute queue and
    /// to the transfer queue.
    pub queue_ms: [f64; 3],
}

/// The speed-up if all the work of the other queues overlapped with that of the busiest one.
pub fn best_speed_up<const QUEUES: usize>(queue_ms: [f64; QUEUES]) -> f64 {
    queue_ms.iter().sum::<f64>() / queue_ms.into_iter().fold(0.0, f64::max)
}

impl IsolatedTiming {
    /// Times the workload of `host` in an engine of its own.
    pub fn measure(host: &Engine) -> Result<Self> {
        // On lavapipe, a draw's two readings of the shader clock do not enclose its work.
        Self::of(host, host.settings(), host.device().info().kind == DeviceKind::Software)
    }

    /// Timestamps, unlike the shader clock, take in a pass's clears and blending, and need no other pipelines.
    pub fn of(host: &Engine, settings: &Settings, by_timestamps: bool) -> Result<Self> {
        let apart = Settings {
            use_async: false,
            schedule: Schedule::Declared,
            barriers: Precision::Full,
            events: false,
            timing: Timing::Passes,
            ..settings.clone()
        };
        let mut engine = host.sibling(&apart)?;
        if by_timestamps {
            engine.compiler.time_passes_with_timestamps();
        }
        engine.run_offscreen(2 * FRAMES)?;
        let pass_ms = engine.timeline().pass_ms(FRAMES);
        let moved = Settings { use_async: true, ..apart };
        let jobs = scene::declare(&moved, host.device().capabilities(), &Output::default())?.jobs;
        let queue_ms = host.device().capabilities().queues_by_role().map(|queue| {
            let tasks = jobs.iter().map(|job| &job.task).filter(|task| Some(task.queue) == queue);
            tasks.filter_map(|task| pass_ms.get(&task.label)).fold(0.0, |sum, ms| sum + ms)
        });
        Ok(Self { pass_ms, queue_ms })
    }
}
