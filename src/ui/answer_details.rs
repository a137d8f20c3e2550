//! All of an answer, in a sheet beside the sidebar, and the list of the recent ones.

use super::action::Action;
use super::snapshot::Snapshot;
use super::theme;
use super::widgets::clipped;
use crate::answers::{Ask, CallChange, DiffSign, Inquiry, NextStep, Reply};
use egui::text::{LayoutJob, TextFormat};
use egui::{Button, Popup, PopupCloseBehavior, RectAlign, Response, RichText, Sense, Sides, TextStyle, Ui};

const SHEET_WIDTH: f32 = 520.0;
const LINES_LISTED: usize = 90;

pub fn recent(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    let inquiries = &lab.answers.inquiries;
    ui.horizontal(|ui| {
        let has_verdict = inquiries.iter().any(|it| lab.answers.is_verdict_here(it));
        let about = "Saves this scene's verdicts with their samples, as a new result file for synclab report.";
        let export = ui.add_enabled(has_verdict, Button::new("Export all")).on_hover_text(about);
        if export.on_disabled_hover_text("No switch has been measured in this scene yet.").clicked() {
            actions.push(Action::Export(None));
        }
        let mut is_on = !lab.answers.measures_on_request_only;
        let about = "Turn this off while a profiler watches the lab, so that it sees only the window's frames.";
        if ui.checkbox(&mut is_on, "Measure every switch").on_hover_text(about).changed() {
            actions.push(Action::Ask(Ask::MeasureSwitches(is_on)));
        }
    });
    for inquiry in inquiries {
        let (headline, color) =
            inquiry.reply().map_or(("Measuring…", theme::FAINT), |it| (&it.headline, theme::tone(it.tone)));
        let top = ui.cursor().top();
        let title = |ui: &mut Ui| clipped(ui, &inquiry.title, 12.0, theme::TEXT, 1);
        Sides::new().shrink_left().show(ui, title, |ui| ui.label(RichText::new(headline).size(12.0).color(color)));
        let area = ui.min_rect().with_min_y(top).expand2(egui::vec2(3.0, 1.0));
        let row = ui.interact(area, ui.id().with(inquiry.id), Sense::click());
        row.widget_info(|| {
            egui::WidgetInfo::labeled(egui::WidgetType::Button, true, format!("{}: {headline}", inquiry.title))
        });
        if row.hovered() {
            ui.painter().rect_filled(area, 3, egui::Color32::from_white_alpha(10));
        }
        popup(&row, inquiry, lab, actions);
    }
}

/// An exercise's edit is for the user to find.
pub fn shown_calls<'a>(inquiry: &'a Inquiry, lab: &Snapshot) -> Option<&'a CallChange> {
    inquiry.switch.as_ref().filter(|_| !lab.editing.hides_fixes).map(|(_, calls)| calls)
}

pub fn offers(ui: &mut Ui, lab: &Snapshot, inquiry: &Inquiry, actions: &mut Vec<Action>) {
    for offer in lab.answers.offers(inquiry) {
        let button = match offer {
            NextStep::Measure => ui.button("Measure"),
            NextStep::MeasureLonger => ui.button("Measure longer"),
            NextStep::Scene(_) => ui.add(theme::inviting("Try it where it can matter")),
            NextStep::Apply(_) => ui.add(theme::inviting("Apply the advice")),
        };
        let about = |ui: &mut Ui| {
            ui.label(match offer {
                NextStep::Measure | NextStep::MeasureLonger => {
                    "Times both sides for as long as synclab compare would.".into()
                }
                NextStep::Scene(it) => format!("Asks the same in the preset {}: {}.", it.preset, it.about),
                NextStep::Apply(assignments) => assignments.join("\n"),
            });
        };
        if button.on_hover_ui(about).clicked() {
            match offer {
                NextStep::Measure | NextStep::MeasureLonger => actions.push(Action::Ask(Ask::Measure(inquiry.id))),
                NextStep::Scene(showcase) => actions.push(Action::Ask(Ask::Preset(showcase, Some(inquiry.id)))),
                NextStep::Apply(assignments) => actions.extend(
                    assignments.iter().filter_map(|it| it.rsplit_once('=')).map(|(key, value)| Action::set(key, value)),
                ),
            }
        }
    }
}

/// The sheet that a click on `opener` shows.
pub fn popup(opener: &Response, inquiry: &Inquiry, lab: &Snapshot, actions: &mut Vec<Action>) {
    let screen = opener.ctx.content_rect();
    let popup = Popup::from_toggle_button_response(opener).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    popup.align(RectAlign::RIGHT_START).gap(28.0).frame(theme::sheet()).show(|ui| {
        ui.set_width(SHEET_WIDTH.min(0.8 * screen.width()));
        let height = 0.62 * screen.height();
        egui::ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, |ui| {
            ui.label(RichText::new(&inquiry.title).size(15.0).color(theme::BRIGHT));
            inquiry.reply().into_iter().for_each(|reply| verdict(ui, lab, inquiry, reply, actions));
            shown_calls(inquiry, lab).into_iter().for_each(|calls| changed_calls(ui, calls));
        });
    });
}

fn verdict(ui: &mut Ui, lab: &Snapshot, inquiry: &Inquiry, reply: &Reply, actions: &mut Vec<Action>) {
    ui.horizontal(|ui| {
        ui.label(RichText::new(&reply.headline).size(15.0).color(theme::tone(reply.tone)));
        ui.label(&reply.times);
    });
    ui.label(&reply.why);
    for caveat in &reply.caveats {
        ui.label(RichText::new(caveat).small().color(theme::DOUBTFUL));
    }
    if !reply.offers.is_empty() || inquiry.results.is_some() {
        ui.horizontal(|ui| {
            offers(ui, lab, inquiry, actions);
            let about = "Saves this answer as a new result file for synclab report.";
            if inquiry.results.is_some() && ui.button("Export").on_hover_text(about).clicked() {
                actions.push(Action::Export(Some(inquiry.id)));
            }
        });
    }
    for topic in &reply.topics {
        heading(ui, &topic.title);
        topic.sentences.iter().for_each(|sentence| drop(ui.label(sentence)));
    }
}

fn heading(ui: &mut Ui, title: &str) {
    ui.add_space(6.0);
    ui.label(RichText::new(title.to_uppercase()).small().weak());
}

fn changed_calls(ui: &mut Ui, calls: &CallChange) {
    heading(ui, "In the calls");
    ui.label(&calls.summary);
    let (mut text, font) = (LayoutJob::default(), TextStyle::Monospace.resolve(ui.style()));
    for (sign, line) in calls.diff.iter().take(LINES_LISTED) {
        let color = match sign {
            DiffSign::Kept => theme::TEXT,
            DiffSign::Removed => theme::BAD,
            DiffSign::Added => theme::GOOD,
            DiffSign::Detail => theme::FAINT,
        };
        text.append(&format!("{line}\n"), 0.0, TextFormat::simple(font.clone(), color));
    }
    if !text.is_empty() {
        ui.label(text);
    }
    if calls.diff.len() > LINES_LISTED && ui.button(format!("Copy all {} lines", calls.diff.len())).clicked() {
        ui.ctx().copy_text(calls.diff.iter().map(|(_, line)| format!("{line}\n")).collect());
    }
}
