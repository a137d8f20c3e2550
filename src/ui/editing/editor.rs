//! The controls that change what is at one site of the plan.

use crate::engine::planning::UneditedPlan;
use crate::sync::edit::{Control, Offer, OfferedEdits};
use crate::sync::plan::{Plan, Site};
use crate::ui::action::Action;
use crate::ui::edit_action::EditAction;
use crate::ui::snapshot::Snapshot;
use crate::ui::theme;
use egui::{Button, Id, RichText, TextWrapMode, Ui, WidgetInfo, WidgetType, vec2};

const SOURCE: [Control; 2] = [Control::SourceStages, Control::SourceAccesses];
const DESTINATION: [Control; 2] = [Control::DestinationStages, Control::DestinationAccesses];

/// `site` is a barrier's entry, a semaphore wait or a pass of `plan`, which is the lab's steady one.
pub fn show(ui: &mut Ui, lab: &Snapshot, plan: &Plan, site: Site, actions: &mut Vec<Action>) {
    let Some(planned) = lab.editing.unedited.and_then(UneditedPlan::get) else { return };
    let offered = OfferedEdits { planned, shown: plan, edits: lab.edits, hides_planned: lab.editing.hides_fixes };
    match offered.at(site) {
        Ok(offers) => controls(ui, &offers, actions),
        Err(obstacle) => drop(ui.label(RichText::new(format!("This cannot be edited: {obstacle}.")).small().weak())),
    }
    // A barrier that has just been inserted is filled in on the spot.
    let inserted = offered.inserted_for(site).and_then(|site| Some((plan.barrier_at(site)?, offered.at(site).ok()?)));
    if let Some((entry, offers)) = inserted {
        ui.separator();
        ui.label(RichText::new(format!("Your barrier on {}", entry.reasons[0].resource)).color(theme::BRIGHT));
        controls(ui, &offers, actions);
    }
}

/// What can grow or shrink with a click comes last, so that nothing moves under the pointer.
fn controls(ui: &mut Ui, offers: &[Offer], actions: &mut Vec<Action>) {
    for control in [Control::Insert, Control::Change, Control::Move, Control::OldLayout, Control::WaitStages] {
        choices(ui, control, offers, actions);
    }
    for control in chosen_side(ui, offers).into_iter().flatten().chain([Control::Add]) {
        choices(ui, control, offers, actions);
    }
}

/// Half a transfer has only one side.
fn chosen_side(ui: &mut Ui, offers: &[Offer]) -> Option<[Control; 2]> {
    let has = |side: &[Control; 2]| offers.iter().any(|offer| offer.control == side[0]);
    if !has(&SOURCE) || !has(&DESTINATION) {
        return [SOURCE, DESTINATION].into_iter().find(has);
    }
    let id = Id::new("edited side");
    let mut side = ui.data(|data| data.get_temp(id)).unwrap_or(SOURCE);
    ui.add_space(4.0);
    ui.columns_const(|[left, right]| {
        let tabs = [
            (left, SOURCE, "Source", "The earlier work that is waited for, and whose writes are made available."),
            (right, DESTINATION, "Destination", "The later work that is held up, and to which they are made visible."),
        ];
        for (ui, own, name, about) in tabs {
            let tab = Button::new((egui::Atom::grow(), name, egui::Atom::grow())).selected(side == own);
            let response = ui.add(tab.min_size(vec2(ui.available_width(), 22.0))).on_hover_text(about);
            let label = format!("Edit the {}", name.to_lowercase());
            response.widget_info(|| WidgetInfo::selected(WidgetType::Button, true, side == own, &label));
            if response.clicked() {
                side = own;
            }
        }
    });
    ui.data_mut(|data| data.insert_temp(id, side));
    Some(side)
}

fn choices(ui: &mut Ui, control: Control, offers: &[Offer], actions: &mut Vec<Action>) {
    let mut own = offers.iter().filter(|offer| offer.control == control).peekable();
    if own.peek().is_none() {
        return;
    }
    let is_command = matches!(control, Control::Change | Control::Move | Control::Insert | Control::Add);
    if !matches!(control, Control::Change | Control::Move) {
        ui.label(RichText::new(control.to_string()).small().weak());
    }
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = vec2(3.0, 3.0);
        if !is_command {
            ui.spacing_mut().button_padding.x = 4.0;
        }
        for Offer { label, is_on, revision, .. } in own {
            let text = if is_command { RichText::new(label) } else { RichText::new(label).monospace() };
            let button = Button::new(text).selected(*is_on).wrap_mode(TextWrapMode::Extend);
            let response = ui.add_enabled(revision.is_ok(), button);
            // The same stage is a button on either side.
            let name = || format!("{control}: {label}");
            response.widget_info(|| WidgetInfo::selected(WidgetType::Button, revision.is_ok(), *is_on, name()));
            match revision {
                Ok(revision) if response.clicked() => actions.push(Action::Edit(EditAction::Revise(revision.clone()))),
                Ok(_) => {}
                Err(obstacle) => drop(response.on_disabled_hover_text(format!("Not possible: {obstacle}."))),
            }
        }
    });
}
