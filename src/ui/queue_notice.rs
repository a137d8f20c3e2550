//! What a device without a compute-only family means for the main switches, and the way round it.

use super::action::Action;
use super::snapshot::Snapshot;
use super::theme;
use crate::settings::{DECLARATIONS, Group, why_unsupported};
use egui::{Button, RichText, Ui};

pub fn show(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    let device = lab.capabilities;
    for declared in DECLARATIONS.iter().filter(|declared| declared.group == Group::Main) {
        let why = declared.domain.choices().iter().find_map(|choice| why_unsupported(declared.key, choice, device));
        why.into_iter().for_each(|why| remark(ui, format!("{} does nothing here: {why}.", declared.label)));
    }
    let mut offer = |ui: &mut Ui, button: Button, about: &str| {
        let about = format!("{about} The window opens again, with the same scene, settings and edits.");
        let button = ui.add_enabled(!lab.is_scripted, button).on_hover_text(about);
        let hindrance = "A run with --frames or --at keeps its device. Start it with --queues.";
        if button.on_disabled_hover_text(hindrance).clicked() {
            actions.push(Action::EmulateQueue(!device.emulated_compute_queue));
        }
    };
    if device.emulated_compute_queue {
        let label = |ui: &mut Ui| remark(ui, "The compute queue is emulated.".into());
        let about = "Now the calls and the checks are real, but one queue runs all the work, so async and sharing get \
            no speed verdict.";
        egui::Sides::new().show(ui, label, |ui| offer(ui, Button::new("Use real queues").small(), about));
    } else if !device.has_two_families() {
        let about = "Shows the lab a compute-only family, so that it makes real releases, acquires and semaphores.";
        offer(ui, theme::inviting("Emulate a compute queue"), about);
    }
}

fn remark(ui: &mut Ui, text: String) {
    ui.label(RichText::new(text).small().color(theme::DOUBTFUL));
}
