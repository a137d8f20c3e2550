//! The controls that change what is at one site of the plan.

use crate::sync::edit::{Change, Edit, EditTarget, may_break_barrier, may_break_wait};
use crate::sync::plan::{Item, Plan, Site};
use crate::ui::action::Action;
use crate::ui::edit_action::EditAction;
use crate::ui::snapshot::Snapshot;
use egui::Ui;

/// `site` is a barrier's entry, a semaphore wait or a pass of `plan`, which is the lab's steady one.
pub fn show(ui: &mut Ui, lab: &Snapshot, plan: &Plan, site: Site, actions: &mut Vec<Action>) {
    let (reasons, drop) = match (plan.barrier_at(site), site.item) {
        (Some(entry), _) => (&entry.reasons, may_break_barrier(plan, entry).then_some(Change::DropBarrier)),
        (None, Some(Item::Wait(index))) => {
            let wait = &plan.submits[site.submit].waits[index];
            (&wait.reasons, may_break_wait(plan, wait).then_some(Change::DropWait))
        }
        _ => return,
    };
    let Some(reason) = reasons.first() else { return };
    ui.horizontal(|ui| {
        for (name, change) in [("drop", drop), ("widen", Some(Change::Widen))] {
            if let Some(change) = change.filter(|_| ui.button(name).clicked()) {
                let (mut edits, edit) = (lab.edits.to_vec(), Edit { target: EditTarget::of(reason), change });
                if edits.extract_if(.., |known| *known == edit).count() == 0 {
                    edits.push(edit);
                }
                actions.push(Action::Edit(EditAction::SetEdits(edits)));
            }
        }
    });
}
