//! What all engines on one device share.

use super::planning::{runnable, steady_state};
use super::turns::Turns;
use crate::error::Result;
use crate::gpu::device::Device;
use crate::gpu::executor::{Program, RunnablePlan, prepare_pipelines};
use crate::gpu::memory::Memory;
use crate::gpu::pipelines::Pipelines;
use crate::scene::Output;
use crate::settings::Settings;
use crate::sync::plan::ResourceId;
use index_vec::IndexVec;
use std::sync::Arc;

/// An open device with its cache of pipelines. It knows no settings and no frame, and clones share both.
#[derive(Clone)]
pub struct DeviceContext {
    pipelines: Arc<Pipelines>,
    pub calibration_watcher: CalibrationWatcher,
    /// Present if its engines measure beside a window, from which they have to borrow the GPU.
    pub turns: Option<Arc<Turns>>,
}

/// Is told which pass is being calibrated, and the share of them that is done.
pub type CalibrationWatcher = Arc<dyn Fn(&str, f64) + Send + Sync>;

impl DeviceContext {
    /// How long this thread has waited for the window to lend the GPU.
    pub fn waited_for_turns(&self) -> std::time::Duration {
        self.turns.as_ref().map(|turns| turns.waited()).unwrap_or_default()
    }

    pub fn new(pipelines: Pipelines) -> Self {
        Self { pipelines: Arc::new(pipelines), calibration_watcher: Arc::new(|_, _| ()), turns: None }
    }

    pub fn device(&self) -> &Arc<Device> {
        &self.pipelines.device
    }

    pub fn pipeline_count(&self) -> usize {
        self.pipelines.count()
    }

    /// The same device with an empty cache, so that each shader is read and compiled again.
    pub(super) fn with_fresh_shaders(&self) -> Self {
        Self::new(Pipelines::new(self.device(), self.pipelines.source.clone()))
    }

    /// Joins a plan to its memory and its pipelines. `label` names its strategy in capture tools.
    pub(super) fn link(
        &self,
        plan: RunnablePlan,
        memory: IndexVec<ResourceId, Option<Arc<Memory>>>,
        label: &str,
    ) -> Result<Arc<Program>> {
        Program::new(plan, memory, &self.pipelines, label).map(Arc::new)
    }

    /// Makes the pipelines of `settings`. Whatever fails here fails again, and is reported, when they are applied.
    pub(super) fn prewarm(&self, settings: &Settings, output: &Output) {
        let device = self.device().capabilities();
        if let Ok((frame, planned)) = steady_state(&settings.in_effect(device).0, device, output, &[]) {
            let _ = runnable(frame, &planned).and_then(|plan| prepare_pipelines(&plan, &self.pipelines));
        }
    }
}
