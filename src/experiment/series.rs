//! Runs a command's trials one after another, on work that is calibrated once.

use super::answer::Answer;
use super::comparison::{Comparison, Purpose};
use super::trial::Trial;
use super::variant::Variant;
use crate::engine::Engine;
use crate::engine::breaking::{spell, spell_for_config};
use crate::error::Result;
use crate::interrupt;
use crate::settings::Settings;
use crate::settings::custom::CustomPass;
use crate::sync::edit::Edit;

/// Is told the title of the work in hand, and the share of all the work that is done.
pub type Watcher<'a> = &'a dyn Fn(&str, f64);

/// The trials of one command, and the comparisons that they have given so far.
pub struct Series<'a> {
    /// It holds the settings that variants start from, and never runs a frame.
    pub host: Engine,
    /// The config's, which every variant has unless it names its own.
    pub edits: Vec<Edit>,
    pub comparisons: Vec<Comparison>,
    /// The user did not choose the seconds, so a trial may go past them to be sure.
    pub is_patient: bool,
    watcher: Watcher<'a>,
    /// The seconds that the work is planned to take, and those that stand for what has ended.
    seconds_planned: f64,
    seconds_done: f64,
    /// Settings as they were asked for, and as they were calibrated.
    calibrations: Vec<(Settings, Settings)>,
}

impl<'a> Series<'a> {
    /// `host` was made from the settings `asked`.
    pub fn new(host: Engine, asked: Settings, seconds_planned: f64, watcher: Watcher<'a>) -> Self {
        let calibrations = vec![(asked, host.settings().clone())];
        Self {
            host,
            edits: Vec::new(),
            comparisons: Vec::new(),
            is_patient: false,
            watcher,
            seconds_planned,
            seconds_done: 0.0,
            calibrations,
        }
    }

    pub fn variant(&mut self, name: impl Into<String>, asked: Settings) -> Result<Variant> {
        self.variant_with(name, asked, self.edits.clone())
    }

    /// No two calibrations agree exactly, so variants that ask for the same cost are given the same one.
    pub fn variant_with(&mut self, name: impl Into<String>, asked: Settings, edits: Vec<Edit>) -> Result<Variant> {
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
        let unmade = (edits.iter().zip(spell(&edits, engine.settings(), engine.device().capabilities())))
            .filter_map(|(edit, made)| Some(format!("the edit {edit} is not made here: {}", made.err()?)));
        let notes = engine.notes().iter().cloned().chain(unmade).collect();
        Ok(Variant { notes, edits, ..Variant::new(name, engine.settings().clone()) })
    }

    pub fn spelled_edits(&self) -> Vec<String> {
        spell_for_config(&self.edits, self.host.settings(), self.host.device().capabilities())
    }

    /// Tells the watcher that work which began after the last trial has come so many `seconds` far.
    pub fn report(&self, title: &str, seconds: f64) {
        (self.watcher)(title, (self.seconds_done + seconds) / self.seconds_planned);
    }

    /// Starts the progress anew, for further work of so many seconds.
    pub fn plan_anew(&mut self, seconds: f64) {
        (self.seconds_planned, self.seconds_done) = (seconds, 0.0);
    }

    /// Counts the seconds that were set aside for work which is no trial, once it has ended.
    pub fn count_as_done(&mut self, seconds: f64) {
        self.seconds_done += seconds;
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
        if self.is_patient {
            trial.be_patient(self.host.device().info().kind);
        }
        if matches!(purpose, Purpose::Confirmation | Purpose::Audit) {
            trial.be_a_final();
        }
        let mut ended = Ok(());
        while !trial.is_done() && ended.is_ok() {
            self.report(title, seconds * trial.progress());
            ended = interrupt::check().and_then(|()| trial.step(&self.host));
        }
        self.seconds_done += seconds;
        let comparison = trial.conclude().map(|comparison| Comparison { purpose, ..comparison });
        self.comparisons.extend(comparison.clone());
        ended.map(|()| comparison.expect("a trial that is done has whole rounds"))
    }
}
