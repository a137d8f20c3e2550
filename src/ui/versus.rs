//! A/B: keep the settings as A, change them, and have the two measured as `synclab compare` would.

use super::{Requests, theme};
use crate::engine::Engine;
use crate::error::Result;
use crate::experiment::comparison::Comparison;
use crate::experiment::trial::Trial;
use crate::experiment::variant::Variant;
use crate::measure::statistics::Verdict;
use crate::scene::breakage::Breakage;
use crate::settings::Settings;
use egui::{RichText, Ui};

const SECONDS: f64 = 4.0;

#[derive(Default)]
pub struct Versus {
    kept: Option<Variant>,
    trial: Option<Trial>,
    /// What sets B apart in the running trial, or in the last one.
    measured: String,
    outcome: Option<Comparison>,
}

impl Versus {
    /// Runs one block offscreen, with the window's frames out of the way, so that vsync has no part in it.
    pub fn advance(&mut self, engine: &mut Engine, requests: &mut Requests) {
        let Some(mut trial) = self.trial.take() else { return };
        match engine.finish().and_then(|()| trial.step(engine)) {
            Err(failure) => requests.message = Some(format!("A/B stopped: {failure}")),
            Ok(()) if trial.is_done() => self.outcome = trial.conclude(),
            Ok(()) => self.trial = Some(trial),
        }
    }

    pub fn show(&mut self, ui: &mut Ui, engine: &Engine, requests: &mut Requests) {
        ui.horizontal(|ui| match self.trial.as_ref().map(Trial::progress) {
            Some(progress) => {
                if ui.button("Stop").clicked() {
                    self.outcome = self.trial.take().and_then(Trial::conclude);
                }
                ui.add(egui::ProgressBar::new(progress as f32).text("measuring A and B"));
            }
            None => {
                let about = "Keeps these settings as A. Change any of them, and compare.";
                if ui.button("Keep as A").on_hover_text(about).clicked() {
                    (self.kept, self.outcome) = (Some(current("A", engine)), None);
                }
                let compare = ui.add_enabled(self.kept.is_some(), egui::Button::new("Compare A/B"));
                let about = "Times A and the current settings, B, offscreen and in random order for a few seconds.";
                if compare.on_hover_text(about).on_disabled_hover_text("Keep some settings as A first.").clicked() {
                    requests.message = self.start(engine).err().map(|failure| failure.to_string());
                }
            }
        });
        if let Some(outcome) = &self.outcome {
            show_outcome(ui, outcome, &self.measured);
        } else if let Some([a, b]) = self.sides(engine).filter(|_| self.trial.is_none()) {
            ui.label(RichText::new(difference(&a, &b)).small().weak());
        }
    }

    /// The window's size and vsync belong to neither side.
    fn sides(&self, engine: &Engine) -> Option<[Variant; 2]> {
        let (mut kept, Settings { size, vsync, .. }) = (self.kept.clone()?, engine.settings());
        (kept.settings.size, kept.settings.vsync) = (*size, *vsync);
        Some([kept, current("B", engine)])
    }

    fn start(&mut self, engine: &Engine) -> Result<()> {
        if let Some([a, b]) = self.sides(engine) {
            (self.measured, self.outcome) = (difference(&a, &b), None);
            self.trial = Some(Trial::new(engine, "A/B", vec![a, b], SECONDS)?);
        }
        Ok(())
    }
}

fn current(name: &str, engine: &Engine) -> Variant {
    Variant { edits: engine.edits().to_vec(), ..Variant::new(name, engine.settings().clone()) }
}

fn difference(a: &Variant, b: &Variant) -> String {
    let mut changes = b.settings.changes_from(&a.settings);
    if a.edits != b.edits {
        changes.extend(b.edits.iter().map(|edit| format!("break={}", Breakage::of(edit))));
        changes.extend(b.edits.is_empty().then(|| "break=none".into()));
    }
    if changes.is_empty() { "B is the same as A".into() } else { format!("B is A with {}", changes.join(" ")) }
}

fn show_outcome(ui: &mut Ui, outcome: &Comparison, difference: &str) {
    let result = &outcome.results[0];
    let colour = match result.verdict {
        Verdict::Faster => theme::GOOD,
        Verdict::Slower => theme::DOUBTFUL,
        Verdict::NoDifference => theme::BRIGHT,
        Verdict::Faulty => theme::BAD,
    };
    ui.colored_label(colour, format!("B {} A", result.relation()));
    ui.label(result.figures());
    let [a, b] = [0, 1].map(|side| outcome.paired_ms(side));
    ui.label(RichText::new(format!("{difference}: {a:.3} ms to {b:.3} ms\n{}", outcome.method())).small().weak());
    for taint in &result.taints {
        ui.label(RichText::new(taint).small().color(theme::DOUBTFUL));
    }
}
