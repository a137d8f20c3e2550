//! A control for each setting, made from its declaration.

use super::action::Action;
use super::snapshot::Snapshot;
use super::theme;
use super::widgets::{row, segments, slider};
use crate::settings::custom::MAX_COST_MS;
use crate::settings::{DECLARATIONS, Declaration, Domain, Group, Scene, why_unsupported};
use egui::{RichText, Ui};

/// These stand at the top, outside their group.
const COSTS: [&str; 3] = ["particles", "sim_work", "backdrop"];
const NOTES_SHOWN: usize = 3;

pub fn group(ui: &mut Ui, group: Group, lab: &Snapshot, actions: &mut Vec<Action>) {
    for declared in DECLARATIONS.iter().filter(|declared| declared.group == group && !COSTS.contains(&declared.key)) {
        control(ui, declared, lab, actions);
    }
}

/// How much work each queue has.
pub fn costs(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    if lab.settings.scene == Scene::Particles {
        for declared in DECLARATIONS.iter().filter(|declared| COSTS.contains(&declared.key)) {
            control(ui, declared, lab, actions);
        }
    }
    let about = "This pass's cost in milliseconds. The lab measures how much real work takes that long.";
    let passes = &lab.settings.passes;
    let rows = egui::ScrollArea::vertical().id_salt("passes").max_height(140.0);
    rows.show_rows(ui, ui.spacing().interact_size.y, passes.len(), |ui, visible| {
        for pass in &passes[visible] {
            let cost = |ui: &mut Ui| slider(ui, &pass.name, pass.cost_ms, 0.005..=MAX_COST_MS / 10.0, false, about);
            if let Some(cost) = row(ui, &pass.name, about, cost) {
                actions.push(Action::set(format!("pass.{}.cost_ms", pass.name), cost));
            }
        }
    });
    // Below the sliders, since a note that comes or goes must not move the one that is being dragged.
    let more = (lab.notes.len() > NOTES_SHOWN).then(|| "Further notes are printed when the lab closes.".to_string());
    for note in lab.notes.iter().take(NOTES_SHOWN).chain(&more).filter(|_| !passes.is_empty()) {
        ui.label(RichText::new(note).small().color(theme::DOUBTFUL));
    }
}

/// Says which of the main switches do nothing on this device, and why.
pub fn idle_switches(ui: &mut Ui, lab: &Snapshot) {
    for declared in DECLARATIONS.iter().filter(|declared| declared.group == Group::Main) {
        let why =
            declared.domain.choices().iter().find_map(|choice| why_unsupported(declared.key, choice, lab.capabilities));
        if let Some(why) = why {
            ui.label(
                RichText::new(format!("{} does nothing here: {why}.", declared.key)).small().color(theme::DOUBTFUL),
            );
        }
    }
}

fn control(ui: &mut Ui, declared: &Declaration, lab: &Snapshot, actions: &mut Vec<Action>) {
    let (key, about, current) = (declared.key, declared.about, declared.get(lab.settings));
    let chosen = row(ui, key, about, |ui| match declared.domain {
        Domain::Choice(choices) => {
            segments(ui, key, choices, &current, about, |choice| why_unsupported(key, choice, lab.capabilities))
                .map(String::from)
        }
        Domain::Count { least, most, auto } => {
            let balance = auto && ui.small_button("auto").on_hover_text(about).clicked();
            let count = slider(ui, key, current.parse().unwrap_or(0.0), least.into()..=most.into(), true, about);
            if balance { Some("auto".into()) } else { count.map(|count| count.to_string()) }
        }
        Domain::Names => None,
        Domain::Size => {
            ui.weak(format!("{current}, as the window"));
            None
        }
    });
    if let Some(value) = chosen {
        actions.push(Action::set(key, value));
    }
}
