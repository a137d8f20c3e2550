//! What the card and the sidebar share: undo, redo, and an edit in words.

use crate::sync::edit::Edit;
use crate::ui::action::Action;
use crate::ui::edit_action::EditAction;
use crate::ui::snapshot::Snapshot;
use crate::ui::theme;
use egui::{Button, Color32, Key, KeyboardShortcut, Modifiers, Ui};

/// A button that asks for `action`, and says in its tooltip what that does.
pub fn ask(ui: &mut Ui, label: &str, about: &str, action: Option<EditAction>, actions: &mut Vec<Action>) {
    if ui.add_enabled(action.is_some(), Button::new(label)).on_hover_text(about).clicked() {
        actions.extend(action.map(Action::Edit));
    }
}

pub fn undo_and_redo(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    let (undo, redo) = (lab.editing.can_undo, lab.editing.can_redo);
    ask(ui, "Undo", "Takes back the last step. Key: Ctrl-Z.", undo.then_some(EditAction::Undo), actions);
    ask(ui, "Redo", "Makes it again. Key: Ctrl-Shift-Z or Ctrl-Y.", redo.then_some(EditAction::Redo), actions);
}

/// A text field has an undo of its own.
pub fn undo_keys(ui: &Ui, actions: &mut Vec<Action>) {
    // A shortcut also matches with Shift held, so the one that needs Shift comes first.
    let shortcuts = [
        (Modifiers::COMMAND | Modifiers::SHIFT, Key::Z, EditAction::Redo),
        (Modifiers::COMMAND, Key::Y, EditAction::Redo),
        (Modifiers::COMMAND, Key::Z, EditAction::Undo),
    ];
    for (modifiers, key, action) in shortcuts.into_iter().filter(|_| !ui.ctx().text_edit_focused()) {
        if ui.input_mut(|input| input.consume_shortcut(&KeyboardShortcut::new(modifiers, key))) {
            actions.push(Action::Edit(action));
        }
    }
}

/// The edit, and why it changes nothing if it does not.
pub fn worded(lab: &Snapshot, index: usize) -> (String, Color32) {
    let edit = &lab.edits[index];
    match lab.editing.obstacles.get(index) {
        Some(Some(obstacle)) => (format!("Not made, since {obstacle}: {edit}"), theme::DOUBTFUL),
        _ => (edit.to_string(), theme::TEXT),
    }
}

/// The places of the edits that are not the named fault's own.
pub fn by_hand<'a>(lab: &'a Snapshot) -> impl Iterator<Item = usize> + 'a {
    let of_fault: Option<Edit> = lab.editing.fault.map(|fault| fault.edit());
    (0..lab.edits.len()).filter(move |&index| of_fault.as_ref() != Some(&lab.edits[index]))
}
