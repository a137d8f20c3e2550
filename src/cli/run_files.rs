//! The files that `synclab run` writes. One that fails costs neither the run nor the others.

use super::run_options::RunOptions;
use super::terminal;
use crate::engine::Engine;
use crate::error::Result;
use crate::files::{self, Draft, OutputFile};
use crate::measure::trace;
use crate::sync::file;
use crate::sync::plan::Plan;
use std::sync::Arc;

/// The outputs of a run that have yet to be written.
#[derive(Default)]
pub struct RunFiles {
    screenshot: Option<OutputFile>,
    trace: Option<OutputFile>,
    /// The list so far, or why it had to be given up.
    plans: Option<Result<PlanList>>,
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
        Ok(Self { screenshot, trace, plans: plans.map(|file| Ok(PlanList::new(file))), written: Vec::new() })
    }

    pub fn add_plan(&mut self, plan: &Arc<Plan>) {
        self.plans = self.plans.take().map(|list| list?.with(plan));
    }

    pub fn save_screenshot(&mut self, png: &[u8]) {
        self.written.extend(self.screenshot.take().map(|file| file.replace(png)));
    }

    /// Writes what there is, however the run ended. Old files stay if it had no frame to show.
    pub fn save(&mut self, engine: &Engine) -> Result<()> {
        let Self { trace, plans, mut written, .. } = std::mem::take(self);
        written.extend(plans.map(|list| list?.commit()));
        let (frames, device) = (Vec::from(engine.timeline().frames().clone()), &engine.device().info().name);
        let trace = trace.filter(|_| !frames.is_empty());
        written.extend(trace.map(|file| file.draft()?.append(|out| trace::write(&frames, device, out))?.commit()));
        terminal::last_failure(written)
    }
}

/// A JSON list of plans, which goes to the disk as it grows.
struct PlanList {
    file: OutputFile,
    /// From the first plan on: the draft, the latest plan, and that plan's JSON, which a steady frame repeats.
    begun: Option<(Draft, Arc<Plan>, String)>,
}

impl PlanList {
    fn new(file: OutputFile) -> Self {
        Self { file, begun: None }
    }

    fn with(self, plan: &Arc<Plan>) -> Result<Self> {
        let (draft, separator, repeated) = match self.begun {
            Some((draft, latest, json)) => (draft, ',', Arc::ptr_eq(&latest, plan).then_some(json)),
            None => (self.file.draft()?, '[', None),
        };
        let json = repeated.unwrap_or_else(|| file::to_json(plan).to_string());
        let draft = draft.append(|out| write!(out, "{separator}{json}"))?;
        Ok(Self { file: self.file, begun: Some((draft, plan.clone(), json)) })
    }

    fn commit(self) -> Result<()> {
        self.begun.map_or(Ok(()), |(draft, ..)| draft.append(|out| write!(out, "]"))?.commit())
    }
}
