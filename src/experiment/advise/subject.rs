//! A schedule that is to be explained, under the fitted model and in the user's names.

use super::space::{ScheduleSpace, Workbench};
use crate::error::Result;
use crate::experiment::answer::SchedulePicture;
use crate::experiment::comparison::Bar;
use crate::settings::Settings;
use crate::spelling::listed;
use crate::sync::model::simulation::{Prediction, predict};
use crate::sync::model::{Contention, FrameSchedule};

/// A schedule, with when the model expects its passes to run.
pub struct Subject<'a> {
    pub workbench: &'a Workbench,
    pub contention: &'a Contention,
    pub space: ScheduleSpace,
    pub names: Vec<String>,
    pub prediction: Prediction,
}

impl<'a> Subject<'a> {
    pub fn of(workbench: &'a Workbench, contention: &'a Contention, settings: &Settings) -> Result<Self> {
        let space = workbench.space(settings)?;
        let prediction = predict(&space.model, &space.start, contention);
        Ok(Self { workbench, contention, names: space.pass_names(), space, prediction })
    }

    pub fn schedule(&self) -> &FrameSchedule {
        &self.space.start
    }

    pub fn named(&self, passes: impl IntoIterator<Item = usize>, most: usize) -> String {
        let whose = |pass| if pass < self.space.model.first_closing { "" } else { " (the lab's own pass)" };
        listed(passes.into_iter().map(|pass| format!("{}{}", self.names[pass], whose(pass))), most)
    }

    pub fn cost_ms(&self, pass: usize) -> f64 {
        self.space.model.passes[pass].cost_ms
    }

    pub fn picture(&self, name: &str, frame_ms: f64) -> SchedulePicture {
        let bar = |&pass: &usize| {
            let [start_ms, end_ms] = self.prediction.spans[pass].map(|at| at * frame_ms / self.prediction.frame_ms);
            let queue = self.schedule().queues[pass];
            let queue_name = self.workbench.device.queues[queue].name.to_string();
            Bar { frame: 0, queue: queue.index(), queue_name, start_ms, end_ms, passes: self.names[pass].clone() }
        };
        SchedulePicture { name: name.into(), frame_ms, passes: self.schedule().order.iter().map(bar).collect() }
    }
}
