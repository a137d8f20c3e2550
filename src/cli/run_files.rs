//! The files that `synclab run` writes. One that fails costs neither the run nor the others.

use super::plan_list::PlanList;
use super::run_options::RunOptions;
use super::terminal;
use crate::engine::Engine;
use crate::error::Result;
use crate::files::{self, OutputFile};
use crate::measure::trace;
use crate::sync::file;
use crate::sync::plan::Plan;
use std::sync::Arc;

/// The outputs of a run that have yet to be written.
#[derive(Default)]
pub struct RunFiles {
    screenshot: Option<OutputFile>,
    trace: Option<OutputFile>,
    plans: Option<PlanList>,
    /// The latest plan and its JSON, which a steady frame repeats.
    latest_plan: Option<(Arc<Plan>, String)>,
    /// How the files went that are already written.
    written: Vec<Result<()>>,
}

impl RunFiles {
    pub fn prepare(options: &RunOptions) -> Result<Self> {
        let shaders = options.shader_files();
        let shaders = shaders.iter().map(|path| ("the shader", path.as_path()));
        let inputs: Vec<_> = options.settings.file().into_iter().chain(shaders).collect();
        let outputs = [
            ("--screenshot", "png", &options.screenshot),
            ("--trace", "json", &options.trace),
            ("--plans", "json", &options.plans),
        ];
        let [screenshot, trace, plans] =
            files::prepare_outputs(&inputs, outputs.map(|(option, format, path)| (option, format, path.as_deref())))?;
        Ok(Self { screenshot, trace, plans: plans.map(PlanList::new), ..Self::default() })
    }

    pub fn add_plan(&mut self, plan: &Arc<Plan>) {
        let Some(list) = &mut self.plans else { return };
        self.latest_plan.take_if(|(latest, _)| !Arc::ptr_eq(latest, plan));
        list.push(&self.latest_plan.get_or_insert_with(|| (plan.clone(), file::to_json(plan).to_string())).1);
    }

    pub fn save_screenshot(&mut self, png: &[u8]) {
        self.written.extend(self.screenshot.take().map(|file| file.replace(png)));
    }

    /// Writes what there is, however the run ended. Old files stay if it had no frame to show.
    pub fn save(&mut self, engine: &Engine) -> Result<()> {
        let Self { trace, plans, latest_plan, mut written, .. } = std::mem::take(self);
        written.extend(plans.filter(|_| latest_plan.is_some()).map(PlanList::commit));
        let (frames, device) = (Vec::from(engine.timeline().frames().clone()), &engine.device().info().name);
        let trace = trace.filter(|_| !frames.is_empty());
        written.extend(trace.map(|file| file.draft()?.append(|out| trace::write(&frames, device, out))?.commit()));
        terminal::last_failure(written)
    }
}
