//! A/B: keeps the settings as A, and measures them against later ones as `synclab compare` would.

use crate::engine::Engine;
use crate::error::Result;
use crate::experiment::comparison::Comparison;
use crate::experiment::trial::Trial;
use crate::experiment::variant::Variant;
use crate::scene::breakage::Breakage;
use crate::settings::Settings;
use crate::sync::edit::Edit;
use crate::ui::AbState;

const SECONDS: f64 = 4.0;

/// A comparison between kept settings and the running ones, from the first click to its outcome.
#[derive(Default)]
pub struct AbTest {
    /// A as it was kept, and B as it runs now.
    sides: Option<[Variant; 2]>,
    /// What sets B apart now, and what did in the running trial or the last one.
    difference: String,
    measured_difference: String,
    trial: Option<Trial>,
    outcome: Option<Comparison>,
}

impl AbTest {
    pub fn state(&self) -> AbState<'_> {
        match (&self.trial, &self.outcome, &self.sides) {
            (Some(trial), ..) => AbState::Measuring { progress: trial.progress() },
            (_, Some(outcome), _) => AbState::Measured { difference: &self.measured_difference, outcome },
            (.., Some(_)) => AbState::Kept { difference: &self.difference },
            _ => AbState::NothingKept,
        }
    }

    pub fn keep(&mut self, settings: &Settings, edits: &[Edit]) {
        let sides = ["A", "B"].map(|name| Variant { edits: edits.to_vec(), ..Variant::new(name, settings.clone()) });
        *self = Self { difference: difference(&sides), sides: Some(sides), ..Self::default() };
    }

    /// Makes B what is running now.
    pub fn follow(&mut self, settings: &Settings, edits: &[Edit]) {
        let Some(sides) = self.sides.as_mut().filter(|[_, b]| b.settings != *settings || b.edits != edits) else {
            return;
        };
        let [a, b] = &mut *sides;
        (b.settings, b.edits) = (settings.clone(), edits.to_vec());
        // The window's size and vsync belong to neither side.
        (a.settings.size, a.settings.vsync) = (settings.size, settings.vsync);
        self.difference = difference(sides);
    }

    pub fn start(&mut self, engine: &Engine) -> Result<()> {
        if let Some(sides) = &self.sides {
            (self.measured_difference, self.outcome) = (self.difference.clone(), None);
            self.trial = Some(Trial::new(engine, "A/B", sides.to_vec(), SECONDS)?);
        }
        Ok(())
    }

    /// Runs one block offscreen, with the window's frames out of the way, so that vsync has no part in it.
    /// A failure ends the trial.
    pub fn step(&mut self, engine: &mut Engine) -> Result<()> {
        let Some(mut trial) = self.trial.take() else { return Ok(()) };
        engine.stand_aside(|host| trial.step(host))?;
        if trial.is_done() {
            self.outcome = trial.conclude();
        } else {
            self.trial = Some(trial);
        }
        Ok(())
    }

    pub fn stop(&mut self) {
        if let Some(trial) = self.trial.take() {
            self.outcome = trial.conclude();
        }
    }
}

fn difference([a, b]: &[Variant; 2]) -> String {
    let mut changes = b.settings.changes_from(&a.settings);
    if a.edits != b.edits {
        changes.extend(b.edits.iter().map(|edit| format!("break={}", Breakage::of(edit))));
        changes.extend(b.edits.is_empty().then(|| "break=none".into()));
    }
    if changes.is_empty() { "B is the same as A".into() } else { format!("B is A with {}", changes.join(" ")) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::faults::Fault;

    #[test]
    fn b_follows_the_lab_and_the_window_belongs_to_neither_side() {
        let (mut test, a) = (AbTest::default(), Settings::default());
        test.follow(&a, &[]);
        assert!(matches!(test.state(), AbState::NothingKept));
        test.keep(&a, &[]);
        test.follow(&Settings { size: [9, 9], vsync: false, ..a.clone() }, &[]);
        assert!(matches!(test.state(), AbState::Kept { difference: "B is the same as A" }));
        test.follow(&Settings { events: true, ..a }, &[Fault::named("missing-semaphore").unwrap().edit()]);
        assert_eq!(test.difference, "B is A with events=on break=missing-semaphore");
    }
}
