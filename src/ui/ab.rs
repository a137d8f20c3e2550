//! A/B: keep the settings as A, change them, and have the two measured as `synclab compare` would.

use super::action::Action;
use super::snapshot::{AbState, Snapshot};
use super::theme;
use crate::experiment::comparison::Comparison;
use crate::measure::statistics::Verdict;
use egui::{RichText, Ui};

pub fn show(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    ui.horizontal(|ui| {
        if let AbState::Measuring { progress } = lab.ab {
            if ui.button("Stop").clicked() {
                actions.push(Action::StopComparison);
            }
            ui.add(egui::ProgressBar::new(progress as f32).text("measuring A and B"));
            return;
        }
        let about = "Keeps these settings as A. Change any of them, and compare.";
        if ui.button("Keep as A").on_hover_text(about).clicked() {
            actions.push(Action::KeepAsA);
        }
        let compare = ui.add_enabled(!matches!(lab.ab, AbState::NothingKept), egui::Button::new("Compare A/B"));
        let about = "Times A and the current settings, B, offscreen and in random order for a few seconds.";
        if compare.on_hover_text(about).on_disabled_hover_text("Keep some settings as A first.").clicked() {
            actions.push(Action::StartComparison);
        }
    });
    match lab.ab {
        AbState::Measured { difference, outcome } => show_outcome(ui, outcome, difference),
        AbState::Kept { difference } => drop(ui.label(RichText::new(difference).small().weak())),
        AbState::NothingKept | AbState::Measuring { .. } => {}
    }
}

fn show_outcome(ui: &mut Ui, outcome: &Comparison, difference: &str) {
    let result = &outcome.results[0];
    let colour = match result.verdict {
        Verdict::Faster => theme::GOOD,
        Verdict::Slower => theme::DOUBTFUL,
        Verdict::Faulty => theme::BAD,
        _ => theme::BRIGHT,
    };
    ui.colored_label(colour, format!("B {} A", result.relation()));
    ui.label(result.figures());
    let [a, b] = [0, 1].map(|side| outcome.paired_ms(side));
    ui.label(RichText::new(format!("{difference}: {a:.3} ms to {b:.3} ms\n{}", outcome.method())).small().weak());
    for caveat in &result.caveats {
        ui.label(RichText::new(caveat).small().color(theme::DOUBTFUL));
    }
}
