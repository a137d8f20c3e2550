//! One frame in all its views.

use super::calls::CallList;
use super::details::{Detail, DetailLink, DetailStyle, Details};
use super::findings::FindingList;
use super::picture::FramePicture;
use super::selection::{Selection, is_pass};
use crate::inspection::InspectedFrame;
use crate::spelling::counted;
use crate::sync::export;
use crate::sync::plan::{Plan, Site};
use crate::ui::theme;
use crate::ui::widgets::{clipped, slot};
use egui::{RichText, Ui};
use std::sync::Arc;

/// The findings leave at least this share of the pane to the details.
const DETAILS_SHARE: f32 = 0.45;
const FINDINGS_SHARE_BESIDE_EDITOR: f32 = 0.27;
/// Of two rows of a barrier's masks.
const MASKS_HEIGHT: f32 = 30.0;

/// The frame, the selection, and how each view is being looked at.
#[derive(Default)]
pub struct FrameViews {
    frame: Arc<InspectedFrame>,
    pub selection: Selection,
    picture: FramePicture,
    calls: CallList,
    shows_calls: bool,
    pub findings: FindingList,
    /// With the selection that they were written for.
    details: Option<(u64, Details)>,
}

/// Adds the controls for the selected site.
type SiteEditor<'a> = &'a mut dyn FnMut(&mut Ui, &Plan, Site);

/// What the lab and the viewer differ in, in the side pane.
pub struct PaneOptions<'a> {
    pub hides_fixes: bool,
    /// What having no hazard means.
    pub when_clean: &'a str,
    pub editor: Option<SiteEditor<'a>>,
}

impl FrameViews {
    pub fn frame(&self) -> &Arc<InspectedFrame> {
        &self.frame
    }

    /// What was selected stays so, as far as the new frame has it.
    pub fn set_frame(&mut self, frame: Arc<InspectedFrame>) {
        self.selection.carry_over(&self.frame, &frame);
        self.picture.forget_frame();
        self.calls.forget_frame();
        self.frame = frame;
    }

    /// The picture or the list of calls, under a row of tools.
    pub fn overview(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.shows_calls, false, "Picture");
            ui.selectable_value(&mut self.shows_calls, true, "Calls");
            if !self.shows_calls {
                ui.separator();
                self.picture.tools(ui, &self.frame, &mut self.selection);
            }
        });
        match self.shows_calls {
            true => self.calls.show(ui, &self.frame, &mut self.selection),
            false => self.picture.show(ui, &self.frame, &mut self.selection),
        }
    }

    /// The findings, and under them the details of what is selected.
    pub fn pane(&mut self, ui: &mut Ui, options: PaneOptions) {
        let hazards = self.frame.hazards().len() as u64;
        ui.horizontal(|ui| {
            ui.label(RichText::new("Findings").size(15.0).color(theme::BRIGHT));
            (hazards > 1).then(|| ui.weak(counted(hazards, "hazard")));
        });
        // An edit changes the findings, and the editor's buttons must not move from under the pointer for that.
        let is_editing =
            options.editor.is_some() && self.selection.site().is_some() && self.selection.other().is_none();
        self.findings.is_cramped = is_editing;
        let share = if is_editing { FINDINGS_SHARE_BESIDE_EDITOR } else { 1.0 - DETAILS_SHARE };
        let area = egui::ScrollArea::vertical().id_salt("findings").max_height(share * ui.available_height());
        area.auto_shrink([false, !is_editing]).show(ui, |ui| {
            self.findings.show(ui, &self.frame, &mut self.selection, options.hides_fixes, options.when_clean);
        });
        ui.separator();
        egui::ScrollArea::vertical().id_salt("details").auto_shrink(false).show_viewport(ui, |ui, in_sight| {
            // Content that got shorter would be scrolled back, and take the buttons from under the pointer.
            if is_editing && ui.rect_contains_pointer(ui.clip_rect()) {
                ui.set_min_height(in_sight.bottom());
            }
            self.details(ui, options.editor);
        });
    }

    fn details(&mut self, ui: &mut Ui, editor: Option<SiteEditor>) {
        let (plan, selection) = (&*self.frame.plan, &mut self.selection);
        self.details.take_if(|(written_for, _)| *written_for != selection.changes());
        let (_, details) =
            self.details.get_or_insert_with(|| (selection.changes(), Details::of(&self.frame, selection)));
        let (opening, rest) = details.lines.split_at(details.opening);
        let mut clicked =
            lines(ui, opening, editor.is_some() && selection.site().is_some() && selection.other().is_none());
        if let Some(site) = selection.site().filter(|_| selection.other().is_none()) {
            tools(ui, plan, site, selection);
            editor.into_iter().for_each(|editor| editor(ui, plan, site));
        }
        clicked = lines(ui, rest, false).or(clicked);
        match clicked {
            Some(DetailLink::Choose(subject)) => {
                selection.choose(subject);
                ui.scroll_to_rect(ui.min_rect(), Some(egui::Align::Min));
            }
            Some(DetailLink::ShowOrder(place)) => selection.shown_order = place,
            None => {}
        }
    }
}

fn tools(ui: &mut Ui, plan: &Plan, site: Site, selection: &mut Selection) {
    let call = plan.command_at(site).filter(|command| command.barriers().next().is_some());
    if call.is_none() && !is_pass(plan, site) {
        return;
    }
    ui.horizontal_wrapped(|ui| {
        if is_pass(plan, site) {
            let text = if selection.awaits_other { "Now click the other pass" } else { "Order against another pass" };
            let about = "Shows the chain of dependencies between the two, or that there is none. Shift-click does too.";
            selection.awaits_other ^=
                ui.add(egui::Button::new(text).selected(selection.awaits_other)).on_hover_text(about).clicked();
        }
        let languages: [(_, fn(&_, &_) -> _); 2] = [("Copy as C++", export::cpp), ("Copy as ash", export::ash)];
        for ((name, export), call) in languages.into_iter().zip(call.into_iter().cycle()) {
            if ui.button(name).on_hover_text("Copies the whole call as code.").clicked() {
                ui.ctx().copy_text(export(plan, call));
            }
        }
    });
}

/// Returns the link that was clicked. With `keeps_height`, a longer text takes no more room.
fn lines(ui: &mut Ui, lines: &[Detail], keeps_height: bool) -> Option<DetailLink> {
    let mut clicked = None;
    let spacing = std::mem::replace(&mut ui.spacing_mut().item_spacing.y, 1.0);
    for Detail { text, style, link } in lines {
        if let (true, DetailStyle::Body(color)) = (keeps_height, *style) {
            let (_, place) = ui.allocate_space(egui::vec2(ui.available_width(), MASKS_HEIGHT));
            clipped(&mut slot(ui, place), text, 12.0, color, 2);
            continue;
        }
        let text = RichText::new(text);
        let (space, text) = match *style {
            DetailStyle::Title => (0.0, text.size(15.0).color(theme::BRIGHT)),
            DetailStyle::Heading(color) => (8.0, text.color(color)),
            DetailStyle::Body(color) => (2.0, text.size(12.5).color(color)),
            DetailStyle::Aside => (0.0, text.small().weak()),
        };
        ui.add_space(space);
        match link {
            Some(link) => clicked = ui.link(text).clicked().then_some(*link).or(clicked),
            None if keeps_height => _ = ui.add(egui::Label::new(text).truncate()),
            None => _ = ui.label(text),
        }
    }
    ui.spacing_mut().item_spacing.y = spacing;
    ui.add_space(spacing);
    clicked
}
