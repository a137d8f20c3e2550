//! The left-hand column: the verdict, the frame time and the switches.

use super::action::Action;
use super::snapshot::Snapshot;
use super::widgets::{pressed, section};
use super::{ab, controls, editing, status, tools};
use crate::settings::Group;
use egui::{Key, RichText, Ui};

pub fn show(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    egui::ScrollArea::vertical().show(ui, |ui| {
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
        section(ui, "Break a dependency", |ui| editing::faults(ui, lab, actions));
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
    });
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
