//! The answer to the latest click. The card has one size whatever it says, so nothing below it ever moves.

use super::action::Action;
use super::answer_details::{self, offers, shown_calls};
use super::snapshot::Snapshot;
use super::theme;
use super::widgets::{clipped, slot};
use crate::answers::{Ask, Inquiry, Reply, Standing};
use egui::{RichText, Sides, Ui, vec2};

const HEIGHT: f32 = 142.0;
const MARGIN: egui::Vec2 = vec2(9.0, 5.0);
const BUTTONS_HEIGHT: f32 = 20.0;
const HEADLINE_SIZE: f32 = 16.0;
/// The rows that the change in the calls, the reasons and a caveat share.
const TEXT_ROWS: usize = 5;
const ROW_HEIGHT: f32 = 13.0;

pub fn show(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    let newest = lab.answers.inquiries.front();
    let color = newest.and_then(Inquiry::reply).map_or(theme::FAINT, |reply| theme::tone(reply.tone));
    let (_, card) = ui.allocate_space(vec2(ui.available_width(), HEIGHT));
    ui.painter().rect_filled(card, 4, theme::WELL);
    ui.painter().rect_filled(card.with_max_x(card.left() + 2.0), 1, color);
    let inside = card.shrink2(MARGIN);
    let (text, buttons) = inside.split_top_bottom_at_y(inside.bottom() - BUTTONS_HEIGHT);
    let Some(inquiry) = newest else { return invitation(&mut slot(ui, inside)) };

    let (buttons, ui) = (&mut slot(ui, buttons), &mut slot(ui, text));
    ui.spacing_mut().item_spacing.y = 1.0;
    let title = |ui: &mut Ui| clipped(ui, &inquiry.title, 12.0, theme::TEXT, 1);
    let (_, details) = Sides::new().shrink_left().show(ui, title, |ui| ui.small_button("Details"));
    answer_details::popup(&details, inquiry, lab, actions);
    match &inquiry.standing {
        Standing::Working { .. } => headline(ui, "Measuring…", theme::TEXT, ""),
        Standing::Answered(reply) => headline(ui, &reply.headline, color, &reply.times),
    }
    let calls = shown_calls(inquiry, lab).map(|calls| clipped(ui, &calls.summary, 11.0, theme::BRIGHT, 2));
    let rows = TEXT_ROWS - calls.map_or(0, |calls| (calls.rect.height() / ROW_HEIGHT).round() as usize);
    match &inquiry.standing {
        Standing::Working { activity, done } => {
            clipped(ui, activity, 11.0, theme::FAINT, 2);
            progress(buttons, *done, actions);
        }
        Standing::Answered(reply) => {
            reasons(ui, reply, rows);
            buttons.horizontal(|ui| offers(ui, lab, inquiry, actions));
        }
    }
}

fn invitation(ui: &mut Ui) {
    ui.add_space(26.0);
    ui.vertical_centered(|ui| {
        ui.label(RichText::new("Throw a switch").size(HEADLINE_SIZE));
        let promise = "The lab shows what changes in the calls, and then measures it against the setting before.";
        ui.label(RichText::new(promise).size(12.0).weak());
    });
}

fn headline(ui: &mut Ui, words: &str, color: egui::Color32, times: &str) {
    let words = |ui: &mut Ui| clipped(ui, words, HEADLINE_SIZE, color, 1);
    Sides::new().height(21.0).shrink_left().show(ui, words, |ui| ui.label(RichText::new(times).size(11.5)));
}

/// A caveat limits the worth of the verdict, so it never gives way to the reasons.
fn reasons(ui: &mut Ui, reply: &Reply, rows: usize) {
    clipped(ui, &reply.why, 11.0, theme::TEXT, rows - reply.caveats.len().min(1));
    if let [first, others @ ..] = &reply.caveats[..] {
        let text = if others.is_empty() { first.clone() } else { format!("{first} (+{})", others.len()) };
        clipped(ui, &text, 11.0, theme::DOUBTFUL, 1).on_hover_ui(|ui| drop(ui.label(others.join("\n"))));
    }
}

fn progress(ui: &mut Ui, done: f64, actions: &mut Vec<Action>) {
    ui.horizontal(|ui| {
        if ui.button("Stop").clicked() {
            actions.push(Action::Ask(Ask::Stop));
        }
        ui.visuals_mut().extreme_bg_color = ui.visuals().widgets.inactive.bg_fill;
        ui.add(egui::ProgressBar::new(done as f32).desired_height(6.0));
    });
}
