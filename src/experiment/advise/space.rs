//! The schedules that a frame can have under given switches, and the way between them and settings.

use crate::error::Result;
use crate::gpu::info::Capabilities;
use crate::scene::frame::Frame;
use crate::scene::{self, Output, placement};
use crate::settings::Settings;
use crate::sync::model::{FrameModel, FrameSchedule};
use crate::sync::plan::PassLabel;
use std::collections::HashMap;

/// No pass is taken to cost less, whatever its timestamps say.
const LEAST_COST_MS: f64 = 0.001;

/// What is known of the device and the passes before any search.
pub struct Workbench {
    pub device: Capabilities,
    /// Each pass's time when it runs alone.
    pub pass_ms: HashMap<PassLabel, f64>,
}

/// A declared frame with its model.
pub struct ScheduleSpace {
    frame: Frame,
    pub model: FrameModel,
    /// The schedule of the settings that it was made from.
    pub start: FrameSchedule,
}

impl Workbench {
    /// With async off, every schedule of the space has one queue.
    pub fn space(&self, settings: &Settings) -> Result<ScheduleSpace> {
        let frame = scene::declare(settings, &self.device, &Output::default())?;
        let (mut model, start) = placement::model(&frame);
        for (pass, job) in model.passes.iter_mut().zip(&frame.jobs) {
            pass.cost_ms = self.pass_ms.get(&job.task.label).map_or(pass.cost_ms, |ms| ms.max(LEAST_COST_MS));
            if !settings.use_async {
                pass.allowed.truncate(1);
            }
        }
        Ok(ScheduleSpace { frame, model, start })
    }
}

impl ScheduleSpace {
    pub fn settings(&self, schedule: &FrameSchedule) -> Settings {
        placement::spelled_out(&self.frame, schedule)
    }

    /// `schedule` with all CONCURRENT that could cross, so that no change of queues or order needs new memory.
    pub fn shared(&self, schedule: FrameSchedule) -> FrameSchedule {
        FrameSchedule { concurrent: self.model.shareable(), ..schedule }
    }

    pub fn pass_names(&self) -> Vec<String> {
        placement::pass_names(&self.frame)
    }

    pub fn resource_names(&self) -> Vec<String> {
        placement::resource_names(&self.frame)
    }

    /// The sum of the passes' times.
    pub fn serial_ms(&self) -> f64 {
        self.model.passes.iter().map(|pass| pass.cost_ms).sum()
    }

    /// How many passes take long enough for their places to matter.
    pub fn weighty_passes(&self) -> usize {
        let least_ms = self.serial_ms() * (0.25 / self.model.passes.len() as f64).min(0.005);
        self.model.passes.iter().filter(|pass| pass.cost_ms > least_ms).count()
    }
}
