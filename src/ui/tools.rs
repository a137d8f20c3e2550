//! Takes the lab's state elsewhere: to a command line, a config file or a capture.

use super::Requests;
use crate::engine::Engine;
use crate::files::OutputFile;
use egui::Ui;
use std::path::Path;

pub struct Tools {
    config_path: String,
}

impl Default for Tools {
    fn default() -> Self {
        Self { config_path: "synclab.toml".into() }
    }
}

impl Tools {
    pub fn show(&mut self, ui: &mut Ui, engine: &Engine, requests: &mut Requests) {
        ui.horizontal(|ui| {
            let copy = ui.button("Copy command line").on_hover_ui(|ui| drop(ui.label(requests.command_line(engine))));
            if copy.clicked() {
                ui.ctx().copy_text(requests.command_line(engine));
            }
            let capture = ui.add_enabled(requests.can_capture, egui::Button::new("RenderDoc capture"));
            let capture = capture.on_hover_text("Captures the next frame's submits.");
            requests.capture |= capture.on_disabled_hover_text("Start the lab from RenderDoc to capture it.").clicked();
        });
        ui.horizontal(|ui| {
            let path = Path::new(&self.config_path);
            let verb = if path.exists() { "Replace config" } else { "Save config" };
            if ui.button(verb).on_hover_text("Writes every setting, with calibrated values as their numbers.").clicked()
            {
                let saved =
                    OutputFile::prepare(path).and_then(|file| file.replace(engine.settings().to_toml().as_bytes()));
                requests.message =
                    Some(saved.map_or_else(|failure| failure.to_string(), |()| format!("saved {}", path.display())));
            }
            ui.add(egui::TextEdit::singleline(&mut self.config_path).desired_width(f32::INFINITY));
        });
    }
}
