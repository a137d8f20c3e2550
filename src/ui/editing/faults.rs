//! The named faults by what they teach, to be shown or practised, and the list of edits by hand.

use super::buttons::{ask, by_hand, undo_and_redo, worded};
use crate::scene::faults::{Fault, Lesson};
use crate::sync::edit::Revision;
use crate::ui::action::Action;
use crate::ui::edit_action::EditAction;
use crate::ui::snapshot::Snapshot;
use crate::ui::theme;
use egui::{Button, Id, Label, RichText, TextWrapMode, Ui, WidgetInfo, WidgetType, vec2};
use strum::VariantArray;

pub fn show(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    let id = Id::new("faults are exercises");
    let mut as_exercises = ui.data(|data| data.get_temp(id)).unwrap_or(false);
    ui.horizontal(|ui| {
        (ui.selectable_value(&mut as_exercises, false, "Show a fault"))
            .on_hover_text("Plants a classic mistake, to see which detector notices it.");
        (ui.selectable_value(&mut as_exercises, true, "Exercises"))
            .on_hover_text("The same mistakes without their names, for you to find and fix.");
    });
    ui.data_mut(|data| data.insert_temp(id, as_exercises));
    for lesson in Lesson::VARIANTS {
        ui.label(RichText::new(lesson.to_string()).small().weak());
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = vec2(3.0, 3.0);
            lesson.faults().for_each(|fault| fault_button(ui, lab, fault, as_exercises, actions));
        });
    }
    ui.add_space(4.0);
    ui.horizontal(|ui| {
        undo_and_redo(ui, lab, actions);
        let about = "Ends any fault, takes back every edit, returns each switch to its default or to the config's \
            value, and the work to what the scene began with. Undo brings it all back.";
        ask(ui, "Reset to defaults", about, Some(EditAction::ResetToDefaults), actions);
    });
    by_hand(lab).for_each(|index| edit_row(ui, lab, index, actions));
}

fn fault_button(ui: &mut Ui, lab: &Snapshot, fault: &'static Fault, as_exercise: bool, actions: &mut Vec<Action>) {
    let is_active = lab.editing.fault == Some(fault) && lab.editing.exercise.is_some() == as_exercise;
    let (number, unsupported) = (fault.exercise_number(), fault.why_unsupported(lab.capabilities));
    let (text, name, about) = match (as_exercise, lab.editing.solved.contains(&fault)) {
        (false, _) => (RichText::new(fault.name).small(), fault.name.into(), fault.about),
        (true, false) => (RichText::new(number.to_string()), format!("Exercise {number}"), "Not solved yet."),
        (true, true) => {
            (RichText::new(format!("{number} ✔")).color(theme::GOOD), format!("Exercise {number}, solved"), fault.name)
        }
    };
    let width = if as_exercise { 44.0 } else { 0.0 };
    let button = Button::new((egui::Atom::grow(), text, egui::Atom::grow())).gap(0.0).min_size(vec2(width, 0.0));
    let response = ui.add_enabled(unsupported.is_none(), button.selected(is_active).wrap_mode(TextWrapMode::Extend));
    response.widget_info(|| WidgetInfo::selected(WidgetType::Button, unsupported.is_none(), is_active, &name));
    if response.on_hover_text(about).on_disabled_hover_text(unsupported.unwrap_or_default()).clicked() {
        actions.push(Action::Edit(match (is_active, as_exercise) {
            (true, _) => EditAction::Leave,
            (false, true) => EditAction::Practise(fault),
            (false, false) => EditAction::Break(fault),
        }));
    }
}

fn edit_row(ui: &mut Ui, lab: &Snapshot, index: usize, actions: &mut Vec<Action>) {
    ui.horizontal_top(|ui| {
        let response = ui.small_button("×").on_hover_text("Takes this edit back.");
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, format!("Take back edit {}", index + 1)));
        if response.clicked() {
            actions.push(Action::Edit(EditAction::Revise(Revision::TakeBack(vec![lab.edits[index].clone()]))));
        }
        let (words, color) = worded(lab, index);
        ui.add(Label::new(RichText::new(words).small().color(color)).wrap());
    });
}
