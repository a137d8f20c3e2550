//! Runs a command's trials one after another, on work that is calibrated once.

use super::answer::Answer;
use super::comparison::{Comparison, Purpose};
use super::trial::Trial;
use super::variant::Variant;
use crate::engine::Engine;
use crate::error::Result;
use crate::interrupt;
use crate::settings::Settings;
use crate::settings::custom::CustomPass;

/// Is told the title of the running trial and the seconds of work done so far.
pub type Watcher<'a> = &'a dyn Fn(&str, f64);

/// The trials of one command, and the comparisons that they have given so far.
pub struct Series<'a> {
    /// It holds the settings that variants start from, and never runs a frame.
    pub host: Engine,
    pub comparisons: Vec<Comparison>,
    watcher: Watcher<'a>,
    seconds_done: f64,
    /// Settings as they were asked for, and as they were calibrated.
    calibrations: Vec<(Settings, Settings)>,
}

impl<'a> Series<'a> {
    /// `host` was made from the settings `asked`.
    pub fn new(host: Engine, asked: Settings, watcher: Watcher<'a>) -> Self {
        let calibrations = vec![(asked, host.settings().clone())];
        Self { host, comparisons: Vec::new(), watcher, seconds_done: 0.0, calibrations }
    }

    /// No two calibrations agree exactly, so variants that ask for the same cost are given the same one.
    pub fn variant(&mut self, name: impl Into<String>, asked: Settings) -> Result<Variant> {
        let (name, mut settings) = (name.into(), asked.clone());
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
        let engine =
            self.host.sibling(&settings).map_err(|failure| failure.concerning(format_args!("variant `{name}`")))?;
        self.calibrations.push((asked, engine.settings().clone()));
        Ok(Variant { notes: engine.notes().to_vec(), ..Variant::new(name, engine.settings().clone()) })
    }

    /// Compares variants that the user named, and answers with a sentence on each.
    pub fn compare_as_asked(
        &mut self,
        title: &str,
        variants: Vec<Variant>,
        seconds: f64,
        answer: &mut Answer,
    ) -> Result<()> {
        let ended = self.compare(Purpose::Variants, title, variants, seconds);
        answer.summary = self.comparisons.iter().flat_map(|it| &it.results).map(ToString::to_string).collect();
        ended.map(drop)
    }

    /// Runs a trial to its end. If a signal or a failure comes first, its whole rounds are kept all the same.
    pub fn compare(
        &mut self,
        purpose: Purpose,
        title: &str,
        variants: Vec<Variant>,
        seconds: f64,
    ) -> Result<Comparison> {
        let mut trial = Trial::new(&self.host, title, variants, seconds)?;
        let mut ended = Ok(());
        while !trial.is_done() && ended.is_ok() {
            (self.watcher)(title, self.seconds_done + seconds * trial.progress());
            ended = interrupt::check().and_then(|()| trial.step(&self.host));
        }
        self.seconds_done += seconds;
        let comparison = trial.conclude().map(|comparison| Comparison { purpose, ..comparison });
        self.comparisons.extend(comparison.clone());
        ended.map(|()| comparison.expect("a trial that is done has whole rounds"))
    }
}
