//! Shows the plan that the GPU is getting, and lets any dependency be dropped, widened or copied as code.

use super::action::Action;
use super::outline::{self, Handle, Line};
use super::snapshot::Snapshot;
use super::theme;
use crate::sync::edit::{Change, Edit, EditTarget};
use crate::sync::export;
use crate::sync::plan::Plan;
use egui::{RichText, Ui};
use std::sync::Arc;

const LINE_HEIGHT: f32 = 14.0;

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Queues,
    Resources,
    LastSwitch,
}

/// The right-hand panel, with the lines of its open tab.
#[derive(Default)]
pub struct Inspector {
    tab: Tab,
    /// The steady plan, and the one before the last switch.
    plan: Option<Arc<Plan>>,
    previous: Option<Arc<Plan>>,
    /// Made when they are first shown, for so many columns.
    lines: Option<(usize, Vec<Line>)>,
}

impl Inspector {
    /// Follows the plan even while the inspector is closed, so that it knows the last switch when it opens.
    pub fn follow(&mut self, lab: &Snapshot) {
        let Some(plan) = lab.steady_plan else { return };
        let old = self.plan.replace(plan.clone());
        if old.as_ref().is_none_or(|old| !Arc::ptr_eq(old, plan) && old.submits != plan.submits) {
            (self.previous, self.lines) = (old, None);
        }
    }

    pub fn show(&mut self, ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
        ui.horizontal(|ui| {
            for (tab, name) in
                [(Tab::Queues, "Plan"), (Tab::Resources, "Owners and layouts"), (Tab::LastSwitch, "Last switch")]
            {
                if ui.selectable_value(&mut self.tab, tab, name).changed() {
                    self.lines = None;
                }
            }
        });
        ui.separator();
        let Some(plan) = &self.plan else { return };
        let font = egui::TextStyle::Monospace.resolve(ui.style());
        let letter = ui.fonts_mut(|fonts| fonts.glyph_width(&font, 'M'));
        let columns = (ui.available_width() / letter) as usize;
        self.lines.take_if(|(made_for, _)| *made_for != columns);
        let (_, lines) = self.lines.get_or_insert_with(|| {
            let lines = match self.tab {
                Tab::Queues => outline::by_queue(plan),
                Tab::Resources => outline::by_resource(plan),
                Tab::LastSwitch => outline::changes(self.previous.as_ref().unwrap_or(plan), plan),
            };
            // The rest is for the scroll bar.
            (columns, outline::wrapped(lines, columns.saturating_sub(3)))
        });
        (ui.spacing_mut().item_spacing, ui.spacing_mut().interact_size.y) = (egui::vec2(3.0, 1.0), LINE_HEIGHT);
        ui.spacing_mut().button_padding = egui::vec2(4.0, 0.0);
        egui::ScrollArea::vertical().auto_shrink(false).show_rows(ui, LINE_HEIGHT, lines.len(), |ui, visible| {
            for line in &lines[visible] {
                let text = |ui: &mut Ui| {
                    ui.add_space(letter * f32::from(line.depth));
                    ui.label(RichText::new(&line.text).monospace().color(line.color));
                };
                let sides = egui::Sides::new().height(LINE_HEIGHT).shrink_left().truncate();
                sides.show(ui, text, |ui| buttons(ui, &line.handle, plan, lab.edits, actions));
            }
        });
    }
}

/// The buttons at the end of a line, from right to left.
fn buttons(ui: &mut Ui, handle: &Handle, plan: &Plan, edits: &[Edit], actions: &mut Vec<Action>) {
    let mut button = |name: &str, color, about: &str| {
        ui.small_button(RichText::new(name).size(10.0).color(color)).on_hover_text(about).clicked()
    };
    let mut edit = |target: &EditTarget, change| {
        let mut edits = edits.to_vec();
        let edit = Edit { target: target.clone(), change };
        if edits.extract_if(.., |known| *known == edit).count() == 0 {
            edits.push(edit);
        }
        actions.push(Action::Edit(super::edit_action::EditAction::SetEdits(edits)));
    };
    match handle {
        Handle::None => {}
        Handle::Call { submit, command } => {
            let command = &plan.submits[*submit].commands[*command];
            let as_ash = button("ash", theme::TEXT, "Copies this call as Rust.").then(|| export::ash(plan, command));
            let as_cpp = button("C++", theme::TEXT, "Copies this call as C++.").then(|| export::cpp(plan, command));
            as_ash.or(as_cpp).into_iter().for_each(|code| ui.ctx().copy_text(code));
        }
        Handle::Dependency { target, drop } => {
            if button("widen", theme::TEXT, "Makes it ALL_COMMANDS with every access, as when hunting a bug.") {
                edit(target, Change::Widen);
            }
            if let Some(change) =
                drop.filter(|_| button("drop", theme::BAD, "Drops this dependency. A layout change stays."))
            {
                edit(target, change);
            }
        }
    }
}
