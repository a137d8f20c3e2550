//! The named faults.

use super::Requests;
use crate::engine::Engine;
use crate::scene::faults::FAULTS;
use egui::{RichText, Ui};

pub fn show(ui: &mut Ui, engine: &mut Engine, requests: &mut Requests) {
    ui.label(RichText::new("Pick a classic mistake, or drop any dependency in the inspector.").small().weak());
    ui.horizontal_wrapped(|ui| {
        for fault in FAULTS {
            let (active, obstacle) =
                (engine.edits().contains(&fault.edit()), fault.obstacle(engine.device.abilities()));
            let button = egui::Button::new(RichText::new(fault.name).small())
                .selected(active)
                .wrap_mode(egui::TextWrapMode::Extend);
            let response = ui.add_enabled(obstacle.is_none(), button).on_hover_text(fault.about);
            match (response.on_disabled_hover_text(obstacle.unwrap_or_default()).clicked(), active) {
                (true, true) => engine.set_edits(Vec::new()),
                (true, false) => {
                    (requests.settings, requests.edits) =
                        (Some(fault.prepare(engine.settings())), Some(vec![fault.edit()]));
                }
                (false, _) => {}
            }
        }
    });
}
