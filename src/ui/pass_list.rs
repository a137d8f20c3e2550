//! A config's passes, each with its queue and its cost.

use super::action::Action;
use super::snapshot::Snapshot;
use super::theme;
use super::widgets::{clipped, row, slider};
use crate::settings::custom::{CustomPass, MAX_COST_MS};
use crate::spelling::counted;
use crate::sync::plan::{Key, Pass};
use egui::{RichText, Sides, Ui, vec2};

const QUEUE_WIDTH: f32 = 50.0;
/// A longer list starts folded, or it would push every other control out of sight.
const MOST_UNFOLDED: usize = 8;

pub fn show(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    let passes = &lab.settings.passes;
    if passes.is_empty() {
        return;
    }
    // Notes come and go as costs are calibrated, so they share a line that is always there.
    let title = |ui: &mut Ui| ui.label(RichText::new("The config's passes: queue, and cost in ms").small().weak());
    Sides::new().show(ui, title, |ui| {
        if !lab.notes.is_empty() {
            let notes = RichText::new(counted(lab.notes.len() as u64, "note")).small().color(theme::DOUBTFUL);
            ui.label(notes).on_hover_ui(|ui| lab.notes.iter().for_each(|note| drop(ui.label(note))));
        }
    });
    let list = egui::CollapsingHeader::new(counted(passes.len() as u64, "pass")).id_salt(passes.len());
    list.default_open(passes.len() <= MOST_UNFOLDED).show_unindented(ui, |ui| rows(ui, lab, actions));
}

fn rows(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    let size = vec2(ui.available_width(), ui.spacing().interact_size.y);
    for pass in &lab.settings.passes {
        let (_, place) = ui.allocate_space(size);
        // A config may have a thousand, and only those in sight are laid out.
        if ui.is_rect_visible(place) {
            let builder = egui::UiBuilder::new().max_rect(place).id_salt(&pass.name);
            pass_row(&mut ui.new_child(builder), pass, lab, actions);
        }
    }
}

fn pass_row(ui: &mut Ui, pass: &CustomPass, lab: &Snapshot, actions: &mut Vec<Action>) {
    let about = "This pass's cost in milliseconds. The lab measures how much real work takes that long.";
    let name = if pass.count > 1 { format!("{} ×{}", pass.name, pass.count) } else { pass.name.clone() };
    let key = format!("pass.{}.cost_ms", pass.name);
    let cost = row(ui, &name, &key, about, |ui| {
        ui.allocate_ui(vec2(QUEUE_WIDTH, ui.available_height()), |ui| {
            ui.set_min_width(QUEUE_WIDTH);
            queue(ui, pass, lab);
        });
        slider(ui, &key, pass.cost_ms, 0.005..=MAX_COST_MS / 10.0, false, about)
    });
    actions.extend(cost.map(|cost| Action::set(key, cost)));
}

/// Where the running plan has it. Advice may spread a counted pass over several queues.
fn queue(ui: &mut Ui, pass: &CustomPass, lab: &Snapshot) {
    let Some(plan) =
        lab.timeline.frames().back().map(|last| &last.plan).filter(|_| lab.steady_plan.is_none()).or(lab.steady_plan)
    else {
        return;
    };
    let is_it = |planned: &Pass| {
        planned.key.as_ref().is_some_and(|key| matches!(key.0.root(), Key::Config(name) if **name == *pass.name))
    };
    let mut queues = plan.submits.iter().filter(|submit| submit.passes().any(is_it)).map(|submit| submit.queue);
    let Some(first) = queues.next() else { return };
    let (name, color) = if queues.all(|it| it == first) {
        (&*plan.queues[first].name, theme::queue(first))
    } else {
        ("several", theme::TEXT)
    };
    clipped(ui, name, 11.0, color, 1);
}
