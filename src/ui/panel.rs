//! The panel's layout: switches on the left, the timeline and the frame below, the inspector on the right.

use super::action::Action;
use super::snapshot::Snapshot;
use super::timeline::{ChosenPasses, TimelineView};
use super::views::{FrameViews, PaneOptions};
use super::widgets::pressed;
use super::{editing, sidebar, theme, viewport};
use crate::inspection::InspectedFrame;
use crate::scene::faults::Fault;
use crate::settings::Scene;
use crate::spelling::counted;
use crate::sync::edit::Edit;
use egui::{Key, RichText, Ui};
use std::sync::Arc;

const PANEL_WIDTH: f32 = 324.0;
const INSPECTOR_WIDTH: f32 = 330.0;
const TIMELINE_HEIGHT: f32 = 150.0;
/// What the docks leave for the cards over the scene.
const LEAST_SCENE_HEIGHT: f32 = 220.0;
/// With less width or height than this, a view would leave nothing of the scene.
const LEAST_SIZE_FOR_VIEW: f32 = 280.0;
/// In a lower window, the frame takes the timeline's place when it opens.
const LEAST_HEIGHT_FOR_BOTH: f32 = 900.0;

/// What the panel remembers from frame to frame: only how it is being looked at.
pub struct ControlPanel {
    hidden: bool,
    shows_timeline: bool,
    shows_frame: bool,
    shows_inspector: bool,
    timeline: TimelineView,
    views: FrameViews,
    /// The edits that the views have been told of.
    edits: Vec<Edit>,
    /// The last change of edits was made in the inspector, whose selection must then stay.
    is_editing: bool,
    /// The exercise that the views have been told of.
    exercise: Option<&'static Fault>,
    is_new: bool,
}

impl ControlPanel {
    /// With `inspects`, the frame and the inspector are open from the start.
    pub fn new(inspects: bool) -> Self {
        let (hidden, timeline, views, edits, is_editing) = Default::default();
        let (shows_frame, shows_inspector) = (inspects, inspects);
        Self {
            hidden,
            shows_timeline: true,
            shows_frame,
            shows_inspector,
            timeline,
            views,
            edits,
            is_editing,
            exercise: None,
            is_new: true,
        }
    }

    /// The same panes, without the times and the text layouts that belong to the old device and its window.
    pub fn for_other_device(self) -> Self {
        let Self { hidden, shows_timeline, shows_frame, shows_inspector, edits, .. } = self;
        Self { hidden, shows_timeline, shows_frame, shows_inspector, edits, is_new: false, ..Self::new(false) }
    }

    /// Lays out one frame over the whole window, and returns what the user asked for.
    pub fn show(&mut self, ui: &mut Ui, lab: &Snapshot) -> Vec<Action> {
        let mut actions = Vec::new();
        if std::mem::take(&mut self.is_new) && self.shows_frame {
            self.open_frame(ui);
        }
        self.follow(ui, lab);
        self.hidden ^= pressed(ui, Key::H);
        let mut by_inspector = false;
        if !self.hidden {
            let left = egui::Panel::left("controls").exact_size(PANEL_WIDTH).resizable(false).frame(theme::glass());
            left.show(ui, |ui| {
                self.title(ui);
                sidebar::show(ui, lab, &mut actions);
            });
            let asked_before = actions.len();
            self.inspector(ui, lab, &mut actions);
            by_inspector = actions.len() > asked_before;
            self.timeline(ui, lab, &mut actions);
            self.frame(ui, lab);
        }
        egui::CentralPanel::no_frame().show(ui, |ui| viewport::show(ui, lab, &mut actions, !self.hidden));
        if actions.iter().any(|action| matches!(action, Action::Edit(_))) {
            self.is_editing = by_inspector;
        }
        actions
    }

    /// Gives the views the steady plan, and jumps to what a change of edits has broken.
    fn follow(&mut self, ui: &Ui, lab: &Snapshot) {
        let Some(plan) = lab.steady_plan else { return };
        let exercise = lab.editing.fault.filter(|_| lab.editing.exercise.is_some());
        if std::mem::replace(&mut self.exercise, exercise) != exercise && exercise.is_some() {
            let frame = self.views.frame().clone();
            self.views.selection.clear();
            self.views.selection.jump_to_hazard(&frame, true);
        }
        let (shown, is_edited) = (&self.views.frame().plan, self.edits != lab.edits);
        // Judging a plan takes time that a live switch should not pay while nobody looks.
        let is_wanted = is_edited || self.shows_frame || self.shows_inspector;
        if !is_wanted || Arc::ptr_eq(shown, plan) {
            return;
        }
        self.views.set_frame(InspectedFrame::of_plan(plan.clone(), None).into());
        let frame = self.views.frame().clone();
        // In an exercise, finding the place is the user's task.
        self.views.selection.jump_to_hazard(&frame, self.is_editing || !is_edited || exercise.is_some());
        if is_edited && self.is_editing {
            self.views.selection.open_advice(&frame);
        }
        self.edits = lab.edits.to_vec();
        if is_edited && !frame.hazards().is_empty() && !(self.shows_frame && self.shows_inspector) {
            self.open_frame(ui);
        }
    }

    /// The inspector comes with it, or the first click in the picture would open that and move all that is there.
    fn open_frame(&mut self, ui: &Ui) {
        (self.shows_frame, self.shows_inspector) = (true, true);
        self.shows_timeline &= ui.ctx().content_rect().height() >= LEAST_HEIGHT_FOR_BOTH;
    }

    fn title(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.label(RichText::new("synclab").heading().color(theme::BRIGHT)).on_hover_text("H hides the panel.");
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                ui.spacing_mut().item_spacing.x = 3.0;
                ui.toggle_value(&mut self.shows_inspector, "Inspector")
                    .on_hover_text("The findings, and whatever is selected, to read and to edit.");
                let about = "Passes against resources, with every barrier, semaphore and hazard.";
                if ui.toggle_value(&mut self.shows_frame, "Frame").on_hover_text(about).clicked() && self.shows_frame {
                    self.open_frame(ui);
                }
                ui.toggle_value(&mut self.shows_timeline, "Timeline").on_hover_text("What each queue did, and when.");
            });
        });
    }

    fn inspector(&mut self, ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
        if !self.shows_inspector {
            return;
        }
        let right = egui::Panel::right("inspector").default_size(INSPECTOR_WIDTH).size_range(260.0..=640.0);
        right.frame(theme::glass()).show(ui, |ui| {
            if lab.steady_plan.is_none() {
                ui.weak("Waiting for the first frame.");
                return;
            }
            if let count @ 1.. = lab.hazards_without_maintenance9.len() as u64 {
                let note =
                    format!("This device has maintenance9, which excuses {} of these.", counted(count, "hazard"));
                ui.label(RichText::new(note).small().color(theme::DOUBTFUL));
            }
            let editor = &mut |ui: &mut Ui, plan: &_, site| editing::editor(ui, lab, plan, site, actions);
            self.views.pane(
                ui,
                PaneOptions { hides_fixes: lab.editing.hides_fixes, when_clean: "No hazards.", editor: Some(editor) },
            );
        });
    }

    fn timeline(&mut self, ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
        if !self.shows_timeline || ui.available_size().min_elem() < LEAST_SIZE_FOR_VIEW {
            return;
        }
        let plan = self.views.frame().plan.clone();
        let mut chosen = ChosenPasses { keys: self.views.selection.pass_keys(&plan), clicked: None };
        dock(ui, "timeline", TIMELINE_HEIGHT, |ui| self.timeline.show(ui, lab, &mut chosen, actions));
        if let Some(key) = chosen.clicked {
            self.shows_inspector = true;
            self.follow(ui, lab);
            let plan = self.views.frame().plan.clone();
            self.views.selection.click_pass(&plan, &key, ui.input(|input| input.modifiers.shift));
        }
    }

    fn frame(&mut self, ui: &mut Ui, lab: &Snapshot) {
        if self.shows_frame && ui.available_size().min_elem() >= LEAST_SIZE_FOR_VIEW {
            let before = self.views.selection.changes();
            let (name, height) = match lab.settings.scene {
                Scene::None => ("frame in the scene's place", ui.available_height()),
                _ => ("frame", (0.47 * ui.available_height()).min(440.0)),
            };
            dock(ui, name, height, |ui| self.views.overview(ui));
            self.shows_inspector |= self.views.selection.changes() != before;
        }
    }
}

/// A view along the bottom, whose upper edge can be dragged.
fn dock(ui: &mut Ui, name: &'static str, height: f32, body: impl FnOnce(&mut Ui)) {
    let heights = 110.0..=(ui.available_height() - LEAST_SCENE_HEIGHT).max(110.0);
    let panel = egui::Panel::bottom(name).resizable(true).default_size(height).size_range(heights);
    panel.frame(theme::glass()).show(ui, |ui| {
        ui.set_min_size(ui.available_size());
        body(ui);
    });
}
