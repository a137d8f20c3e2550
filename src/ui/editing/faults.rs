//! The named faults.

use crate::scene::faults::FAULTS;
use crate::ui::action::Action;
use crate::ui::edit_action::EditAction;
use crate::ui::snapshot::Snapshot;
use egui::{RichText, Ui};

pub fn show(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    ui.label(RichText::new("Pick a classic mistake, or drop any dependency in the inspector.").small().weak());
    ui.horizontal_wrapped(|ui| {
        for fault in FAULTS {
            let (active, unsupported) = (lab.edits.contains(&fault.edit()), fault.why_unsupported(lab.capabilities));
            let button = egui::Button::new(RichText::new(fault.name).small())
                .selected(active)
                .wrap_mode(egui::TextWrapMode::Extend);
            let response = ui.add_enabled(unsupported.is_none(), button).on_hover_text(fault.about);
            match (response.on_disabled_hover_text(unsupported.unwrap_or_default()).clicked(), active) {
                (true, true) => actions.push(Action::Edit(EditAction::SetEdits(Vec::new()))),
                (true, false) => actions.push(Action::Edit(EditAction::Break(fault))),
                (false, _) => {}
            }
        }
    });
}
