//! The questions that are asked outright: advice, and A/B of any two states of the lab.

use super::action::Action;
use super::snapshot::Snapshot;
use crate::answers::Ask;
use egui::{Button, Ui};

pub fn show(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    ui.horizontal(|ui| {
        let about = "Searches for the fastest queues, order and sharing for this scene, as synclab advise does. \
            It takes about half a minute, and the scene keeps running.";
        let hindrance = match lab.edits {
            _ if lab.capabilities.emulated_compute_queue => {
                Some("An emulated compute queue has no times to advise by. Use real queues first.")
            }
            [_, ..] => Some("Advice is for the planner's frame: undo the edits first."),
            [] => None,
        };
        let advise = ui.add_enabled(hindrance.is_none(), Button::new("Advise")).on_hover_text(about);
        if advise.on_disabled_hover_text(hindrance.unwrap_or_default()).clicked() {
            actions.push(Action::Ask(Ask::Advise));
        }
        let about = "Keeps these settings and edits as A. Change any number of them, and compare.";
        if ui.button("Keep as A").on_hover_text(about).clicked() {
            actions.push(Action::Ask(Ask::KeepAsA));
        }
        let difference = lab.answers.difference_from_a();
        let compare = ui.add_enabled(difference.is_some(), Button::new("Compare A/B")).on_hover_ui(|ui| {
            ui.label("Times A against what runs now, B, as synclab compare does.");
            ui.weak(difference.unwrap_or_default());
        });
        if compare.on_disabled_hover_text("Keep some settings as A first.").clicked() {
            actions.push(Action::Ask(Ask::CompareWithA));
        }
    });
}
