//! The left-hand column: the main switches, the frame time and the verdicts, and under them all other controls.

use super::action::Action;
use super::snapshot::Snapshot;
use super::widgets::{pressed, section};
use super::{ab, answer_card, answer_details, controls, editing, queue_notice, status, tools};
use crate::settings::Group;
use egui::{Key, RichText, Ui};

/// In a window that is lower than this, the fixed part would leave no room for the rest, so all of it scrolls.
const LEAST_HEIGHT_TO_FIX: f32 = 540.0;

pub fn show(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    let is_fixed = ui.available_height() >= LEAST_HEIGHT_TO_FIX;
    if is_fixed {
        always_in_sight(ui, lab, actions);
    }
    egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        if !is_fixed {
            always_in_sight(ui, lab, actions);
        }
        queue_notice::show(ui, lab, actions);
        controls::costs(ui, lab, actions);
        playback(ui, lab, actions);
        ui.separator();
        section(ui, "Recent answers", |ui| answer_details::recent(ui, lab, actions));
        section(ui, "Presets and configs", |ui| tools::scenes(ui, lab, actions));
        section(ui, "Break a dependency", |ui| editing::faults(ui, lab, actions));
        section(ui, "Across queues", |ui| controls::group(ui, Group::AcrossQueues, lab, actions));
        section(ui, "Within a queue", |ui| controls::group(ui, Group::WithinQueue, lab, actions));
        section(ui, "Schedule by name", |ui| controls::group(ui, Group::Placement, lab, actions));
        section(ui, "Scene", |ui| controls::group(ui, Group::Workload, lab, actions));
        section(ui, "Instruments and captures", |ui| {
            controls::group(ui, Group::Instruments, lab, actions);
            tools::show(ui, lab, actions);
        });
        section(ui, "Device and queues", |ui| {
            lab.device.to_string().lines().for_each(|line| drop(ui.small(line.trim())));
        });
    });
}

/// None of this ever changes its height.
fn always_in_sight(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    ui.add(egui::Label::new(RichText::new(&lab.device.name).weak()).truncate());
    ui.separator();
    controls::group(ui, Group::Main, lab, actions);
    status::frame_time(ui, lab);
    answer_card::show(ui, lab, actions);
    ab::show(ui, lab, actions);
    ui.add_space(2.0);
    status::detectors(ui, lab);
    ui.separator();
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
