//! Runs a twin on the GPU, as it was recorded and as it is advised.

use super::report::PredictedCase;
use crate::engine::{DeviceContext, Engine};
use crate::error::{Error, Result};
use crate::experiment::trial::Trial;
use crate::experiment::variant::Variant;
use crate::interrupt;
use crate::settings::Settings;
use crate::settings::custom::CustomPass;

/// Runs one twin under several guesses, and calibrates each pass once for each of its bounds.
pub struct TwinRunner<'a> {
    context: &'a DeviceContext,
    calibrated: Vec<CustomPass>,
}

impl<'a> TwinRunner<'a> {
    pub fn new(context: &'a DeviceContext) -> Self {
        Self { context, calibrated: Vec::new() }
    }

    /// `advised` gives settings their advised schedule. The case has yet to be given its bounds.
    pub fn run(
        &mut self,
        recorded: Settings,
        advised: impl Fn(Settings) -> Settings,
        seconds: f64,
        watcher: &dyn Fn(f64),
    ) -> Result<PredictedCase> {
        let host = self.calibrate(recorded)?;
        let advised = host.sibling(&advised(host.settings().clone()))?.settings().clone();
        let variants = vec![Variant::new("as recorded", host.settings().clone()), Variant::new("as advised", advised)];
        let mut trial = Trial::new(&host, "The twin", variants, seconds)?;
        while !trial.is_done() {
            watcher(trial.progress());
            interrupt::check().and_then(|()| trial.step(&host))?;
        }
        let comparison = trial.conclude().expect("a trial that is done has whole rounds");
        if let Some(fault) = comparison.arms().find_map(|arm| arm.fault()) {
            return Err(Error::Machine(format!("no prediction, since the twin did not run correctly: {fault}")));
        }
        let (before, result) = (comparison.variants[0].frame_ms, &comparison.results[0]);
        let [low, high] = result.reach_percent();
        let changes = [high + result.noise_percent, low - result.noise_percent];
        Ok(PredictedCase {
            bounds: String::new(),
            measured_on: Some(self.context.device().info().name.clone()),
            twin_ms: [before, before * result.ratio()],
            predicted_gain_ms: changes.map(|change| -change / 100.0 * before),
        })
    }

    fn calibrate(&mut self, mut settings: Settings) -> Result<Engine> {
        for pass in &mut settings.passes {
            let known = self.calibrated.iter().find(|it| (&it.name, it.bound) == (&pass.name, pass.bound));
            known.inspect(|known| pass.clone_from(known));
        }
        let mut host = Engine::new(self.context, &settings)?;
        // The GPU has idled while the schedule was chosen, and may have been slow at first. So the first work is timed
        // again, and what then misses its cost, and gets a note for that, is calibrated anew.
        if self.calibrated.is_empty() {
            let mut settings = host.settings().clone();
            settings.passes.iter_mut().for_each(|pass| (pass.is_timed, pass.notes) = (false, Vec::new()));
            let mut settings = host.sibling(&settings)?.settings().clone();
            settings.passes.iter_mut().filter(|pass| !pass.notes.is_empty()).for_each(|pass| pass.work = None);
            host = host.sibling(&settings)?;
        }
        self.calibrated.extend(host.settings().passes.iter().cloned());
        Ok(host)
    }
}
