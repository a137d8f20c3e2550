//! Takes the lab's state elsewhere: to a command line, a config file or a capture.

use super::action::Action;
use super::command_line::command_line;
use super::snapshot::Snapshot;
use egui::Ui;

pub fn show(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    ui.horizontal(|ui| {
        let command = || command_line(lab.config, lab.settings, lab.edits, lab.capabilities);
        if ui.button("Copy command line").on_hover_ui(|ui| drop(ui.label(command()))).clicked() {
            ui.ctx().copy_text(command());
        }
        let capture = ui.add_enabled(lab.can_capture, egui::Button::new("RenderDoc capture"));
        let capture = capture.on_hover_text("Captures the next frame's submits.");
        if capture.on_disabled_hover_text("Start the lab from RenderDoc to capture it.").clicked() {
            actions.push(Action::Capture);
        }
    });
    ui.horizontal(|ui| {
        let (verb, about) = match lab.config_exists {
            true => ("Replace config", "Writes what you changed, and keeps the rest of the file as it is."),
            false => ("Save config", "Writes every setting, with calibrated values as their numbers."),
        };
        if ui.button(verb).on_hover_text(about).clicked() {
            actions.push(Action::SaveConfig);
        }
        let mut path = lab.config_path.to_string();
        if ui.add(egui::TextEdit::singleline(&mut path).desired_width(f32::INFINITY)).changed() {
            actions.push(Action::SetConfigPath(path));
        }
    });
}
