//! Brings presets and configs into the lab, and takes its state to a command line, a config file or a capture.

use super::action::Action;
use super::command_line::command_line;
use super::snapshot::Snapshot;
use crate::answers::{Ask, SHOWCASES};
use egui::{Button, RichText, Ui};

pub fn show(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    ui.horizontal(|ui| {
        let command = || command_line(lab.config, lab.settings, lab.edits, lab.capabilities);
        let copy = ui.add_enabled(!lab.editing.hides_fixes, Button::new("Copy command line"));
        if copy
            .on_disabled_hover_text("It would give the exercise away.")
            .on_hover_ui(|ui| drop(ui.label(command())))
            .clicked()
        {
            ui.ctx().copy_text(command());
        }
        let capture = ui.add_enabled(lab.can_capture, Button::new("RenderDoc capture"));
        let capture = capture.on_hover_text("Captures the next frame's submits.");
        if capture.on_disabled_hover_text("Start the lab from RenderDoc to capture it.").clicked() {
            actions.push(Action::Capture);
        }
    });
}

pub fn scenes(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    ui.label(RichText::new("Each preset runs, and then answers its own question.").small().weak());
    ui.horizontal_wrapped(|ui| {
        for showcase in SHOWCASES {
            let button = Button::new(showcase.preset).wrap_mode(egui::TextWrapMode::Extend);
            let button = ui.add(button.selected(lab.answers.scene.as_deref() == Some(showcase.preset)));
            if button.on_hover_ui(|ui| drop(ui.label(format!("Runs {}.", showcase.about)))).clicked() {
                actions.push(Action::Ask(Ask::Preset(showcase, None)));
            }
        }
    });
    let mut path = lab.config_path.to_string();
    let field = egui::TextEdit::singleline(&mut path).hint_text("the path of a config");
    let field = ui.add(field.desired_width(f32::INFINITY));
    let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter));
    if field.changed() {
        actions.push(Action::SetConfigPath(path.clone()));
    }
    ui.horizontal(|ui| {
        let about = "Runs this config or result file, as --config does. Key: Enter, in the field.";
        if ui.button("Open config").on_hover_text(about).clicked() || is_entered {
            actions.push(Action::Ask(Ask::Config(path)));
        }
        let (verb, about) = match lab.config_exists {
            true => ("Replace config", "Writes what you changed, and keeps the rest of the file as it is."),
            false => ("Save config", "Writes every setting, with calibrated values as their numbers."),
        };
        if ui.button(verb).on_hover_text(about).clicked() {
            actions.push(Action::SaveConfig);
        }
    });
}
