//! The panel's layout: switches and detectors on the left, the timeline below, the inspector on the right.

use super::action::Action;
use super::inspector::Inspector;
use super::snapshot::Snapshot;
use super::timeline::{ChosenPasses, TimelineView};
use super::widgets::pressed;
use super::{sidebar, theme, viewport};
use egui::{Key, RichText, Ui};

const PANEL_WIDTH: f32 = 324.0;
/// With less width or height than this, the timeline would leave nothing of the scene.
const LEAST_SIZE_FOR_TIMELINE: f32 = 280.0;

/// What the panel remembers from frame to frame: only how it is being looked at.
pub struct ControlPanel {
    hidden: bool,
    shows_timeline: bool,
    shows_inspector: bool,
    timeline: TimelineView,
    inspector: Inspector,
}

impl ControlPanel {
    pub fn new(shows_inspector: bool) -> Self {
        let (timeline, inspector) = Default::default();
        Self { hidden: false, shows_timeline: true, shows_inspector, timeline, inspector }
    }

    /// Lays out one frame over the whole window, and returns what the user asked for.
    pub fn show(&mut self, ui: &mut Ui, lab: &Snapshot) -> Vec<Action> {
        let mut actions = Vec::new();
        self.inspector.follow(lab);
        self.hidden ^= pressed(ui, Key::H);
        if !self.hidden {
            let left = egui::Panel::left("controls").exact_size(PANEL_WIDTH).resizable(false).frame(theme::glass());
            left.show(ui, |ui| {
                self.title(ui);
                sidebar::show(ui, lab, &mut actions);
            });
            if self.shows_timeline && ui.available_size().min_elem() >= LEAST_SIZE_FOR_TIMELINE {
                let bottom = egui::Panel::bottom("timeline").resizable(false).frame(theme::glass());
                bottom.show(ui, |ui| self.timeline.show(ui, lab, &mut ChosenPasses::default(), &mut actions));
            }
            if self.shows_inspector {
                let right = egui::Panel::right("inspector").default_size(400.0).frame(theme::glass());
                right.show(ui, |ui| self.inspector.show(ui, lab, &mut actions));
            }
        }
        egui::CentralPanel::no_frame().show(ui, |ui| viewport::show(ui, lab, &mut actions, !self.hidden));
        actions
    }

    fn title(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.label(RichText::new("synclab").heading().color(theme::BRIGHT)).on_hover_text("H hides the panel.");
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                ui.toggle_value(&mut self.shows_inspector, "Inspector")
                    .on_hover_text("Every barrier and semaphore of the frame.");
                ui.toggle_value(&mut self.shows_timeline, "Timeline").on_hover_text("What each queue did, and when.");
            });
        });
    }
}
