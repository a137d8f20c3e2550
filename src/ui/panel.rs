//! The panel's layout: switches and detectors on the left, the timeline below, the inspector on the right.

use super::action::Action;
use super::inspector::Inspector;
use super::snapshot::Snapshot;
use super::timeline::TimelineView;
use super::widgets::section;
use super::{ab, controls, faults, status, theme, tools, viewport};
use crate::settings::Group;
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
            left.show(ui, |ui| egui::ScrollArea::vertical().show(ui, |ui| self.controls(ui, lab, &mut actions)));
            if self.shows_timeline && ui.available_size().min_elem() >= LEAST_SIZE_FOR_TIMELINE {
                let bottom = egui::Panel::bottom("timeline").resizable(false).frame(theme::glass());
                bottom.show(ui, |ui| self.timeline.show(ui, lab, &mut actions));
            }
            if self.shows_inspector {
                let right = egui::Panel::right("inspector").default_size(400.0).frame(theme::glass());
                right.show(ui, |ui| self.inspector.show(ui, lab, &mut actions));
            }
        }
        egui::CentralPanel::no_frame().show(ui, |ui| viewport::show(ui, lab, &mut actions, !self.hidden));
        actions
    }

    fn controls(&mut self, ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
        ui.horizontal(|ui| {
            ui.label(RichText::new("synclab").heading().color(theme::BRIGHT)).on_hover_text("H hides the panel.");
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                ui.toggle_value(&mut self.shows_inspector, "Inspector")
                    .on_hover_text("Every barrier and semaphore of the frame.");
                ui.toggle_value(&mut self.shows_timeline, "Timeline").on_hover_text("What each queue did, and when.");
            });
        });
        ui.add(egui::Label::new(RichText::new(&lab.device.name).weak()).truncate());
        ui.separator();
        controls::group(ui, Group::Main, lab, actions);
        controls::idle_switches(ui, lab);
        ui.separator();
        status::frame_time(ui, lab);
        status::detectors(ui, lab);
        ui.separator();
        ab::show(ui, lab, actions);
        ui.separator();
        controls::costs(ui, lab, actions);
        playback(ui, lab, actions);
        status::wrong_tag(ui, lab);
        ui.separator();
        section(ui, "Break a dependency", |ui| faults::show(ui, lab, actions));
        section(ui, "Across queues", |ui| controls::group(ui, Group::AcrossQueues, lab, actions));
        section(ui, "Within a queue", |ui| controls::group(ui, Group::WithinQueue, lab, actions));
        section(ui, "Scene", |ui| controls::group(ui, Group::Workload, lab, actions));
        section(ui, "Instruments and captures", |ui| {
            controls::group(ui, Group::Instruments, lab, actions);
            tools::show(ui, lab, actions);
        });
        section(ui, "Device and queues", |ui| {
            lab.device.to_string().lines().for_each(|line| drop(ui.small(line.trim())));
        });
    }
}

fn playback(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    let pause = "Holds the particles still. The passes and their barriers go on running. Key: space.";
    let buttons = [
        ("Pause", Key::Space, Action::TogglePause, pause),
        ("Step", Key::S, Action::Step, "Advances one step, and pauses. Key: S."),
        ("Reset", Key::R, Action::Reset, "The next dispatch derives every particle from the seed again. Key: R."),
    ];
    ui.horizontal(|ui| {
        for (name, key, action, about) in buttons {
            let button = egui::Button::new(name).selected(lab.paused && action == Action::TogglePause);
            if ui.add(button).on_hover_text(about).clicked() || pressed(ui, key) {
                actions.push(action);
            }
        }
    });
}

fn pressed(ui: &Ui, key: Key) -> bool {
    !ui.ctx().egui_wants_keyboard_input() && ui.input(|input| input.key_pressed(key))
}
