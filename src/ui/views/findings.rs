//! The list of findings. The open one is laid out as producer, consumer, what is missing and the fix.

use super::picture::severity_color;
use super::selection::{Selected, Selection, selectable};
use crate::inspection::{FindingSide, InspectedFrame, ListedFinding, Severity};
use crate::spelling::{counted, one_line};
use crate::ui::theme;
use egui::{Align, Label, RichText, Ui, WidgetInfo, WidgetType, vec2};

/// This many more are listed at each asking.
const PAGE: usize = 30;
const HEADING_WIDTH: f32 = 62.0;

/// How much of the list is shown.
#[derive(Default)]
pub struct FindingList {
    further_pages: usize,
    shows_advice: bool,
    /// The finding that was last scrolled to.
    revealed: Option<usize>,
    /// There is room for only a few lines, so the fix comes first.
    pub is_cramped: bool,
    /// In a recording, the frame that the user has asked for, and the finding to open there.
    pub asked_frame: Option<(u64, usize)>,
}

impl FindingList {
    /// `when_clean` is what having no hazard means.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        frame: &InspectedFrame,
        selection: &mut Selection,
        hides_fixes: bool,
        when_clean: &str,
    ) {
        let (hazards, all) = (frame.hazards().len(), frame.findings.len());
        match &frame.refusal {
            Some(refusal) => {
                _ = ui.colored_label(theme::BAD, format!("The checker could not judge this: {}", one_line(refusal)))
            }
            None if hazards == 0 => _ = ui.colored_label(theme::GOOD, when_clean),
            None => self.page(ui, frame, selection, 0..hazards, hides_fixes),
        }
        if all > hazards && !hides_fixes {
            let text = RichText::new(format!("{} of advice", counted((all - hazards) as u64, "piece")));
            let about = "Barriers that are needless, or wider than their accesses require.";
            let open = selection.finding().filter(|&index| index >= hazards);
            if ui.add(egui::Button::new(text).selected(self.shows_advice)).on_hover_text(about).clicked() {
                self.shows_advice ^= true;
                open.filter(|_| !self.shows_advice).inspect(|_| selection.close_finding());
            } else if let Some(shown) = self.shows_advice.then_some(hazards..all).or(open.map(|index| index..index + 1))
            {
                self.page(ui, frame, selection, shown, false);
            }
        }
    }

    fn page(
        &mut self,
        ui: &mut Ui,
        frame: &InspectedFrame,
        selection: &mut Selection,
        all: std::ops::Range<usize>,
        hides_fixes: bool,
    ) {
        let end = all.end.min(all.start + PAGE * (1 + self.further_pages));
        let open_beyond = selection.finding().filter(|index| (end..all.end).contains(index));
        for index in (all.start..end).chain(open_beyond) {
            let (finding, is_open) = (&frame.findings[index], selection.finding() == Some(index));
            let color = severity_color(finding.severity);
            let card = egui::Frame::NONE
                .fill(color.gamma_multiply(if is_open { 0.09 } else { 0.04 }))
                .corner_radius(5)
                .inner_margin(6);
            let card = card.show(ui, |ui| {
                match (heading(ui, finding, is_open), finding.other_frame) {
                    (false, _) => {}
                    (true, _) if is_open => selection.close_finding(),
                    (true, other_frame) => {
                        selection.choose_finding(frame, index);
                        (self.asked_frame, self.revealed) = (other_frame.map(|number| (number, index)), Some(index));
                    }
                }
                if is_open {
                    parts(ui, finding, selection, hides_fixes, self.is_cramped && !hides_fixes);
                }
            });
            if is_open && self.revealed.replace(index) != Some(index) {
                card.response.scroll_to_me(Some(Align::Min));
            }
        }
        if end < all.end && ui.button(format!("Show more of the other {}", all.end - end)).clicked() {
            self.further_pages += 1;
        }
    }
}

/// Returns whether it was clicked.
fn heading(ui: &mut Ui, finding: &ListedFinding, is_open: bool) -> bool {
    let title = one_line(&finding.title());
    let response = ui.scope_builder(egui::UiBuilder::new().sense(egui::Sense::click()), |ui| {
        ui.set_width(ui.available_width());
        ui.spacing_mut().item_spacing.y = 1.0;
        let wrap = if is_open { egui::TextWrapMode::Wrap } else { egui::TextWrapMode::Truncate };
        let times = if finding.count > 1 { format!("  ×{}", finding.count) } else { String::new() };
        ui.add(
            Label::new(RichText::new(format!("{title}{times}")).color(severity_color(finding.severity)))
                .wrap_mode(wrap),
        );
        let between = finding.producer.iter().chain([&finding.consumer]).map(|side| one_line(&side.who));
        let mut between = between.collect::<Vec<_>>().join(", then ");
        between.extend(finding.other_frame.map(|number| format!(" (in frame {number})")));
        if !is_open && !between.is_empty() {
            ui.add(Label::new(RichText::new(between).small().weak()).truncate());
        }
    });
    let response = response.response.on_hover_cursor(egui::CursorIcon::PointingHand);
    response.widget_info(|| WidgetInfo::selected(WidgetType::Button, true, is_open, format!("Finding: {title}")));
    response.clicked()
}

fn parts(ui: &mut Ui, finding: &ListedFinding, selection: &mut Selection, hides_fixes: bool, leads_with_fix: bool) {
    if leads_with_fix {
        fix(ui, finding, hides_fixes);
    }
    let is_advice = finding.severity == Severity::Advice;
    finding.producer.iter().for_each(|producer| part(ui, "Producer", |ui| side(ui, producer, selection)));
    if !finding.consumer.who.is_empty() || finding.consumer.place.is_some() {
        let name = if finding.producer.is_some() { "Consumer" } else { "At" };
        part(ui, name, |ui| side(ui, &finding.consumer, selection));
    }
    part(ui, if is_advice { "Waste" } else { "Missing" }, |ui| _ = ui.label(one_line(&finding.missing)));
    if !leads_with_fix {
        fix(ui, finding, hides_fixes);
    }
}

fn fix(ui: &mut Ui, finding: &ListedFinding, is_hidden: bool) {
    part(ui, "Fix", |ui| match is_hidden {
        true => _ = ui.weak("That is the exercise."),
        false => {
            ui.colored_label(theme::BRIGHT, one_line(&finding.fix));
            if ui.small_button("Copy").on_hover_text(&finding.message).clicked() {
                ui.ctx().copy_text(finding.message.clone());
            }
        }
    });
}

fn part(ui: &mut Ui, name: &str, body: impl FnOnce(&mut Ui)) {
    ui.spacing_mut().interact_size.y = 14.0;
    ui.horizontal_top(|ui| {
        ui.allocate_ui(vec2(HEADING_WIDTH, 0.0), |ui| {
            ui.set_width(HEADING_WIDTH);
            ui.weak(name);
        });
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            body(ui);
        });
    });
}

fn side(ui: &mut Ui, side: &FindingSide, selection: &mut Selection) {
    let who = RichText::new(one_line(&side.who)).color(theme::BRIGHT);
    match side.site {
        Some(site) if ui.link(who.clone()).clicked() => selection.choose(Selected::Site(selectable(site))),
        None if !side.who.is_empty() => _ = ui.label(who),
        _ => {}
    }
    for line in [Some(&*side.scope), side.place.as_deref()].into_iter().flatten().filter(|line| !line.is_empty()) {
        ui.label(RichText::new(line.replace('|', " | ")).small().weak());
    }
}
