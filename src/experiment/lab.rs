//! Runs a command's trials one after another, on work that is calibrated once.

use super::comparison::Comparison;
use super::trial::Trial;
use super::variant::Variant;
use crate::engine::Engine;
use crate::error::Result;
use crate::settings::Settings;
use crate::settings::custom::CustomPass;
use std::ops::ControlFlow;

/// Is told the title of the running trial and the seconds of work done so far, and may call the rest off.
pub type Watcher<'a> = &'a dyn Fn(&str, f64) -> ControlFlow<()>;

pub struct Lab<'a> {
    /// It holds the settings that variants start from, and never runs a frame.
    pub host: Engine,
    pub comparisons: Vec<Comparison>,
    pub interrupted: bool,
    watcher: Watcher<'a>,
    seconds_done: f64,
    /// Settings as they were asked for, and as they were calibrated.
    calibrations: Vec<(Settings, Settings)>,
}

impl<'a> Lab<'a> {
    /// `host` was made from the settings `asked`.
    pub fn new(host: Engine, asked: Settings, watcher: Watcher<'a>) -> Self {
        let calibrations = vec![(asked, host.settings().clone())];
        Self { host, comparisons: Vec::new(), interrupted: false, watcher, seconds_done: 0.0, calibrations }
    }

    /// No two calibrations agree exactly, so variants that ask for the same cost are given the same one.
    pub fn variant(&mut self, name: impl Into<String>, asked: Settings) -> Result<Variant> {
        let mut settings = asked.clone();
        for (earlier, calibrated) in self.calibrations.iter().filter(|(earlier, _)| earlier.size == asked.size) {
            if earlier.workload_label() == asked.workload_label() {
                settings.sim_work = settings.sim_work.or(calibrated.sim_work);
            }
            let cost = |pass: &CustomPass| (pass.kind, pass.bound, pass.cost_ms, pass.work);
            for (pass, (earlier, calibrated)) in
                settings.passes.iter_mut().zip(earlier.passes.iter().zip(&calibrated.passes))
            {
                if cost(pass) == cost(earlier) {
                    pass.work = calibrated.work;
                }
            }
        }
        let engine = self.host.sibling(&settings)?;
        self.calibrations.push((asked, engine.settings().clone()));
        Ok(Variant { notes: engine.notes.clone(), ..Variant::new(name, engine.settings().clone()) })
    }

    /// Every result so far, in words.
    pub fn sentences(&self) -> Vec<String> {
        self.comparisons.iter().flat_map(|comparison| &comparison.results).map(ToString::to_string).collect()
    }

    /// Returns the comparison if the trial ran to its end. What an interrupted one measured is kept all the same.
    pub fn compare(&mut self, title: &str, variants: Vec<Variant>, seconds: f64) -> Result<Option<Comparison>> {
        if self.interrupted {
            return Ok(None);
        }
        variants.iter().for_each(|variant| self.host.prewarm(&variant.settings));
        let mut trial = Trial::new(&self.host, title, variants, seconds)?;
        while !trial.is_done() && !self.interrupted {
            trial.step(&self.host)?;
            self.interrupted = (self.watcher)(title, self.seconds_done + seconds * trial.progress()).is_break();
        }
        self.seconds_done += seconds;
        let comparison = trial.conclude();
        self.comparisons.extend(comparison.clone());
        Ok(comparison.filter(|_| !self.interrupted))
    }
}
