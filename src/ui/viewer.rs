//! The layout of `synclab view`: one file's frame in the views, filling the window.

use super::theme;
use super::views::{FrameViews, PaneOptions};
use crate::inspection::InspectedFile;
use crate::spelling::{one_line, visible};
use egui::{Align, Layout, RichText, Ui};

/// A file, and how it is being looked at.
pub struct FileViewer {
    name: String,
    /// Absent until it has been read.
    file: Option<InspectedFile>,
    /// Why the latest version could not be read. The one before it stays on show.
    failure: Option<String>,
    pub is_reading: bool,
    views: FrameViews,
}

impl FileViewer {
    pub fn new(name: &str) -> Self {
        let (file, failure, views) = Default::default();
        Self { name: one_line(name), file, failure, is_reading: false, views }
    }

    pub fn has_file(&self) -> bool {
        self.file.is_some()
    }

    /// Takes a new version of the file, or why there is none.
    pub fn take(&mut self, read: Result<InspectedFile, String>) {
        self.failure = read.as_ref().err().map(|failure| visible(failure));
        if let Ok(file) = read {
            let frame = file.frames[file.first].clone();
            self.views.set_frame(frame.clone());
            self.views.selection.jump_to_hazard(&frame, false);
            self.file = Some(file);
        }
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let solid = || theme::glass().fill(theme::glass().fill.to_opaque());
        egui::Panel::top("title").frame(solid()).show(ui, |ui| ui.horizontal(|ui| self.title(ui)));
        let Some(file) = &self.file else {
            let waits = format!("Reading {}…", self.name);
            egui::CentralPanel::no_frame().frame(solid()).show(ui, |ui| ui.centered_and_justified(|ui| ui.weak(waits)));
            return;
        };
        egui::Panel::bottom("about").frame(solid()).show(ui, |ui| match &self.failure {
            Some(failure) => {
                ui.colored_label(theme::BAD, format!("This is the last version that could be read. {failure}"))
            }
            None => ui.label(RichText::new(visible(file.about.trim())).small().weak()),
        });
        let when_clean = if file.is_complete { "No hazards." } else { "No hazards in what was seen." };
        egui::Panel::right("pane").default_size(360.0).size_range(240.0..=640.0).frame(solid()).show(ui, |ui| {
            self.views.pane(ui, PaneOptions { hides_fixes: false, when_clean, editor: None });
        });
        egui::CentralPanel::no_frame().frame(solid()).show(ui, |ui| self.views.overview(ui));
        if let Some((number, finding)) = self.views.findings.asked_frame.take()
            && let Some(frame) =
                file.frames.iter().find(|it| it.number == Some(number) && it.findings[finding].other_frame.is_none())
        {
            self.views.set_frame(frame.clone());
            self.views.selection.choose_finding(frame, finding);
        }
    }

    fn title(&mut self, ui: &mut Ui) {
        ui.label(RichText::new("synclab").heading().color(theme::BRIGHT));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if let Some(file) = &self.file {
                let shown = self.views.frame().number;
                ui.weak(self.views.frame().size_in_words());
                let name = |number: Option<u64>| format!("Frame {}", number.unwrap_or(0));
                let frames = egui::ComboBox::from_id_salt("frame").selected_text(name(shown));
                let frames = shown.map(|_| {
                    frames.show_ui(ui, |ui| {
                        for frame in &file.frames {
                            if ui
                                .selectable_label(std::sync::Arc::ptr_eq(frame, self.views.frame()), name(frame.number))
                                .clicked()
                            {
                                self.views.set_frame(frame.clone());
                            }
                        }
                    })
                });
                let about = "The usual frame, and those in which a hazard first shows. --frame opens any other.";
                frames.map(|frames| frames.response.on_hover_text(about));
                self.is_reading.then(|| ui.weak("reading it again…"));
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(egui::Label::new(&self.name).truncate()));
        });
    }
}
