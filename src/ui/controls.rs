//! A control for each setting, made from its declaration.

use super::action::Action;
use super::pass_list;
use super::snapshot::Snapshot;
use super::widgets::{row, segments, slider};
use crate::settings::{DECLARATIONS, Declaration, Domain, Group, NameList, Scene, why_unsupported};
use egui::Ui;

/// These stand at the top, outside their group.
const COSTS: [&str; 3] = ["particles", "sim_work", "backdrop"];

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
    pass_list::show(ui, lab, actions);
}

fn control(ui: &mut Ui, declared: &Declaration, lab: &Snapshot, actions: &mut Vec<Action>) {
    let (key, about, current) = (declared.key, declared.about, declared.get(lab.settings));
    let chosen = row(ui, declared.label, key, about, |ui| match declared.domain {
        Domain::Choice(choices) => {
            segments(ui, key, choices, &current, about, |choice| why_unsupported(key, choice, lab.capabilities))
                .map(String::from)
        }
        Domain::Count { least, most, auto } => {
            let balance = auto && ui.small_button("auto").on_hover_text(about).clicked();
            let count = slider(ui, key, current.parse().unwrap_or(0.0), least.into()..=most.into(), true, about);
            if balance { Some("auto".into()) } else { count.map(|count| count.to_string()) }
        }
        Domain::Names => {
            let named = NameList::parse(&current).names().map(<[_]>::len);
            let label = named.map_or("automatic".into(), |count| format!("{count} named"));
            ui.weak(label).on_hover_text(&current);
            named.filter(|_| ui.small_button("back to automatic").clicked()).map(|_| "auto".into())
        }
        Domain::Size => {
            ui.weak(format!("{current}, as the window"));
            None
        }
    });
    if let Some(value) = chosen {
        actions.push(Action::set(key, value));
    }
}
