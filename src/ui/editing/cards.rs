//! A card over the scene for each edit.

use crate::scene::breakage::Breakage;
use crate::ui::action::Action;
use crate::ui::edit_action::EditAction;
use crate::ui::snapshot::Snapshot;
use crate::ui::theme;
use crate::ui::widgets::card;
use egui::{RichText, Ui};

pub fn show(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    for (index, edit) in lab.edits.iter().enumerate() {
        card(ui, |ui| {
            ui.horizontal_wrapped(|ui| {
                if ui.button("Fix").on_hover_text("Puts the dependency back as it was planned.").clicked() {
                    let others = lab.edits.iter().filter(|other| *other != edit).cloned().collect();
                    actions.push(Action::Edit(EditAction::SetEdits(others)));
                }
                ui.label(RichText::new(edit.to_string()).color(theme::BRIGHT));
            });
            if lab.editing.edits_apply.get(index) == Some(&false) {
                ui.colored_label(theme::DOUBTFUL, "These settings make no such dependency, so nothing is changed.");
            } else if let Breakage::Named(fault) = Breakage::of(edit) {
                ui.label(fault.about);
            }
        });
    }
}
