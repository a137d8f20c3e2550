//! The card over the scene: the fault, the exercise or the edits by hand. Its buttons keep their places.

use super::buttons::{ask, by_hand, undo_and_redo, undo_keys, worded};
use crate::answers::Ask;
use crate::engine::exercise::Grade;
use crate::scene::faults::Fault;
use crate::spelling::counted;
use crate::ui::action::Action;
use crate::ui::edit_action::{EditAction, ExerciseState};
use crate::ui::snapshot::Snapshot;
use crate::ui::theme;
use crate::ui::widgets::{card, clipped};
use egui::{Align, Color32, Id, Layout, RichText, TextStyle, Ui, vec2};
use std::ops::RangeInclusive;

/// The lines that a text always takes, and those after which it is cut.
const TEXT_LINES: RangeInclusive<usize> = 2..=2;
/// A hint is of no use without its end.
const EXERCISE_LINES: RangeInclusive<usize> = 3..=8;
const AS_PLANNED: &str = "The frame is as planned again.";

pub fn show(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    undo_keys(ui, actions);
    let id = Id::new("the card has been closed");
    let is_undone = lab.edits.is_empty() && lab.editing.fault.is_none() && lab.editing.can_redo;
    let mut is_closed = is_undone && ui.data(|data| data.get_temp(id)).unwrap_or(false);
    match (lab.editing.fault, lab.editing.exercise) {
        (Some(fault), Some(exercise)) => card(ui, |ui| of_exercise(ui, lab, fault, exercise, actions)),
        (Some(fault), None) => card(ui, |ui| of_fault(ui, lab, fault, actions)),
        (None, _) if is_undone && !is_closed => card(ui, |ui| is_closed = of_undone(ui, lab, actions)),
        (None, _) if lab.edits.is_empty() => {}
        (None, _) => card(ui, |ui| of_edits(ui, lab, actions)),
    }
    ui.data_mut(|data| data.insert_temp(id, is_closed));
}

/// Keeps Redo in its place after the last undo. Returns whether it was closed.
fn of_undone(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) -> bool {
    heading(ui, "No edits", checker_says(lab));
    text(ui, (AS_PLANNED.into(), theme::TEXT));
    let close = |ui: &mut Ui| ui.button("Close").on_hover_text("Redo stays under Break a dependency.").clicked();
    egui::Sides::new().show(ui, |ui| undo_and_redo(ui, lab, actions), close).1
}

fn of_edits(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    heading(ui, &format!("{} by hand", counted(lab.edits.len() as u64, "edit")), checker_says(lab));
    let unmade = lab.editing.obstacles.iter().take(lab.edits.len()).position(Option::is_some);
    text(ui, worded(lab, unmade.unwrap_or(lab.edits.len() - 1)));
    let about = "Takes back every edit, and runs the planner's frame.";
    buttons(ui, lab, actions, ("Clear", about, EditAction::SetEdits(Vec::new())), |_, _| {});
}

fn of_fault(ui: &mut Ui, lab: &Snapshot, fault: &Fault, actions: &mut Vec<Action>) {
    heading(ui, &format!("Fault: {}", fault.name), checker_says(lab));
    let unmade = lab.editing.obstacles.iter().take(lab.edits.len()).position(Option::is_some);
    match unmade.or(by_hand(lab).last()) {
        Some(index) => text(ui, worded(lab, index)),
        None if lab.edits.is_empty() => text(ui, (AS_PLANNED.into(), theme::TEXT)),
        None => text(ui, (fault.about.into(), theme::TEXT)),
    }
    let about = "Ends the fault, and puts back the settings that it changed.";
    buttons(ui, lab, actions, ("Fix", about, EditAction::Leave), |ui, _| {
        if let all @ [_, ..] = lab.editing.set_by_fault {
            let words = format!("with {} changed", counted(all.len() as u64, "setting"));
            ui.label(RichText::new(words).small().weak()).on_hover_text(all.join("\n"));
        }
    });
}

fn of_exercise(ui: &mut Ui, lab: &Snapshot, fault: &'static Fault, state: ExerciseState, actions: &mut Vec<Action>) {
    let hints = fault.hints();
    let (verdict, color, words) = match state.grade {
        Grade::FaultHidden => {
            let words = "The settings have changed so that there is nothing to fix. Change them back, or start again.";
            ("Hidden by the settings".into(), theme::DOUBTFUL, words.into())
        }
        Grade::Incorrect { hazards } => {
            let words = match state.hints {
                0 => "One dependency of this frame is wrong. Find it, select it, and fix it in the details.".into(),
                given => format!("Hint {given} of {}: {}", hints.len(), hints[given - 1]),
            };
            (format!("{} to go", counted(*hazards as u64, "hazard")), theme::BAD, words)
        }
        Grade::NotMinimal { culprit, advice } => {
            let words = match state.shows_advice {
                true => format!("Hint: {advice}."),
                false => format!("No hazard is left, but {culprit} does more than the frame needs. Can you trim it?"),
            };
            ("Correct, but not minimal".into(), theme::DOUBTFUL, words)
        }
        Grade::Minimal => {
            ("Correct and minimal".into(), theme::GOOD, format!("It was {}. {}", fault.name, fault.about))
        }
    };
    heading(ui, &format!("Exercise {}: {}", fault.exercise_number(), fault.lesson), (verdict, color));
    text_in(ui, EXERCISE_LINES, (words, theme::TEXT));
    let about = "Ends the exercise, and puts back the settings that it changed.";
    buttons(ui, lab, actions, ("Leave", about, EditAction::Leave), |ui, actions| {
        let hint = |is_left: bool| ("Hint", "Each gives more away.", is_left.then_some(EditAction::Hint));
        let (label, about, action) = match state.grade {
            Grade::Minimal => {
                ("Next", "The next exercise that is still open.", next(lab, fault).map(EditAction::Practise))
            }
            Grade::FaultHidden => ("Start again", "With the fault's settings.", Some(EditAction::Practise(fault))),
            Grade::NotMinimal { .. } => hint(!state.shows_advice),
            Grade::Incorrect { .. } => hint(state.hints < hints.len()),
        };
        ask(ui, label, about, action, actions);
    });
}

fn next(lab: &Snapshot, after: &Fault) -> Option<&'static Fault> {
    let mut round = Fault::in_course_order().skip(after.exercise_number()).chain(Fault::in_course_order());
    round.find(|fault| !lab.editing.solved.contains(fault) && fault.why_unsupported(lab.capabilities).is_none())
}

fn checker_says(lab: &Snapshot) -> (String, Color32) {
    match (lab.hazards.len() as u64, lab.hazards_without_maintenance9) {
        (0, []) => ("No hazard".into(), theme::GOOD),
        (0, _) => ("Legal only with maintenance9".into(), theme::DOUBTFUL),
        (count, _) => (format!("{} found", counted(count, "hazard")), theme::BAD),
    }
}

fn heading(ui: &mut Ui, title: &str, (verdict, color): (String, Color32)) {
    egui::Sides::new().shrink_left().truncate().show(
        ui,
        |ui| ui.label(RichText::new(title).color(theme::BRIGHT)),
        |ui| ui.colored_label(color, verdict),
    );
}

fn text(ui: &mut Ui, words: (String, Color32)) {
    text_in(ui, TEXT_LINES, words);
}

/// What does not fit in its lines is in the tooltip.
fn text_in(ui: &mut Ui, lines: RangeInclusive<usize>, (words, color): (String, Color32)) {
    let line_height = ui.text_style_height(&TextStyle::Body) + 1.0;
    let size = vec2(ui.available_width(), (*lines.start() as f32 * line_height).ceil());
    ui.allocate_ui_with_layout(size, Layout::top_down(Align::Min), |ui| {
        ui.set_min_size(size);
        clipped(ui, &words, TextStyle::Body.resolve(ui.style()).size, color, *lines.end());
    });
}

/// `own` comes last on the left, so that nothing moves when it changes. The way out stands at the right.
fn buttons(
    ui: &mut Ui,
    lab: &Snapshot,
    actions: &mut Vec<Action>,
    (label, about, way_out): (&str, &str, EditAction),
    own: impl FnOnce(&mut Ui, &mut Vec<Action>),
) {
    ui.horizontal(|ui| {
        undo_and_redo(ui, lab, actions);
        let compare = ui.add_enabled(!lab.edits.is_empty(), egui::Button::new("Time it"));
        let compare = compare.on_hover_text("A/B: times this frame against the planner's, under the same settings.");
        if compare.on_disabled_hover_text("This is the planner's own frame.").clicked() {
            actions.push(Action::Ask(Ask::CompareWithPlanner));
        }
        own(ui, actions);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| ask(ui, label, about, Some(way_out), actions));
    });
}
