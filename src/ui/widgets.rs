//! The few shapes that the panel is built from.

use super::theme;
use crate::settings::parse_number;
use egui::text::LayoutJob;
use egui::{Align, Atom, Color32, FontId, Layout, Rect, Response, RichText, Ui, WidgetInfo, WidgetType, vec2};
use std::ops::RangeInclusive;

const LABEL_WIDTH: f32 = 104.0;
const NUMBER_WIDTH: f32 = 56.0;

pub fn section<T>(ui: &mut Ui, title: &str, body: impl FnOnce(&mut Ui) -> T) {
    egui::CollapsingHeader::new(title).show_unindented(ui, body);
}

/// A notice over the scene.
pub fn card(ui: &mut Ui, body: impl FnOnce(&mut Ui)) {
    framed_card(ui, theme::glass(), body);
}

/// A notice that may lie over other text.
pub fn opaque_card(ui: &mut Ui, body: impl FnOnce(&mut Ui)) {
    framed_card(ui, theme::sheet(), body);
}

fn framed_card(ui: &mut Ui, frame: egui::Frame, body: impl FnOnce(&mut Ui)) {
    let margin = egui::Margin { left: 10, top: 10, right: 10, bottom: 0 };
    frame.corner_radius(6).outer_margin(margin).show(ui, |ui| {
        ui.set_max_width(ui.available_width().min(520.0));
        body(ui);
    });
}

/// Whether the key went down, and was not typed into a field.
pub fn pressed(ui: &Ui, key: egui::Key) -> bool {
    !ui.ctx().egui_wants_keyboard_input() && ui.input(|input| input.key_pressed(key) && !input.modifiers.command)
}

/// A part of the panel that stays within `place`, whatever is put into it.
pub fn slot(ui: &mut Ui, place: Rect) -> Ui {
    let mut slot = ui.new_child(egui::UiBuilder::new().max_rect(place).layout(Layout::top_down(Align::Min)));
    slot.shrink_clip_rect(place.expand(1.0));
    slot
}

/// Text of at most so many rows. What is cut off shows on hover.
pub fn clipped(ui: &mut Ui, text: &str, size: f32, color: Color32, rows: usize) -> Response {
    let mut job = LayoutJob::simple(text.into(), FontId::proportional(size), color, ui.available_width().floor());
    (job.wrap.max_rows, job.wrap.break_anywhere) = (rows, rows == 1);
    ui.label(ui.painter().layout_job(job))
}

/// Says on hover what a control does, and what the command line calls it.
fn explained(response: Response, key: &str, about: &str) -> Response {
    response.on_hover_ui(|ui| {
        ui.label(about);
        ui.label(RichText::new(key).monospace().color(theme::FAINT));
    })
}

/// A setting's name, and then `body`.
pub fn row<T>(ui: &mut Ui, label: &str, key: &str, about: &str, body: impl FnOnce(&mut Ui) -> T) -> T {
    let line = |ui: &mut Ui| {
        ui.allocate_ui_with_layout(
            vec2(LABEL_WIDTH, ui.spacing().interact_size.y),
            Layout::left_to_right(Align::Center),
            |ui| {
                ui.set_min_width(LABEL_WIDTH);
                explained(ui.add(egui::Label::new(label).truncate().show_tooltip_when_elided(false)), key, about);
            },
        );
        body(ui)
    };
    ui.horizontal(line).inner
}

/// Buttons that share the row's width by the length of their words. Returns the one that was clicked.
pub fn segments<'a>(
    ui: &mut Ui,
    key: &str,
    choices: &[&'a str],
    current: &str,
    about: &str,
    why_unsupported: impl Fn(&str) -> Option<&'static str>,
) -> Option<&'a str> {
    let words: Vec<_> =
        choices.iter().map(|choice| choice.replace("maintenance", "maint. ").replace('_', " ")).collect();
    let share = |word: &String| word.len().max(8) as f32;
    (ui.spacing_mut().item_spacing.x, ui.spacing_mut().button_padding.x) = (2.0, 1.0);
    let unit = (ui.available_width() - 2.0 * choices.len() as f32) / words.iter().map(share).sum::<f32>();
    let mut clicked = None;
    for (&choice, word) in choices.iter().zip(&words) {
        let (why_not, size) = (why_unsupported(choice), vec2(unit * share(word), ui.spacing().interact_size.y));
        let button = egui::Button::new((Atom::grow(), word.as_str(), Atom::grow()))
            .selected(choice == current)
            .min_size(size)
            .gap(0.0);
        let response = ui.add_enabled(why_not.is_none(), button);
        // A screen reader would otherwise find a dozen buttons called "on".
        let name = || format!("{key}={choice}");
        response.widget_info(|| WidgetInfo::selected(WidgetType::Button, why_not.is_none(), choice == current, name()));
        if explained(response, &name(), about).on_disabled_hover_text(why_not.unwrap_or_default()).clicked() {
            clicked = Some(choice);
        }
    }
    clicked
}

/// A logarithmic slider that fills the row. A new value can cost an allocation or a calibration, so it is returned
/// only when the slider is let go.
pub fn slider(
    ui: &mut Ui,
    key: &str,
    current: f64,
    range: RangeInclusive<f64>,
    whole: bool,
    about: &str,
) -> Option<f64> {
    let id = ui.id().with(key);
    let mut value = ui.data(|data| data.get_temp(id)).unwrap_or(current);
    ui.spacing_mut().slider_width = (ui.available_width() - NUMBER_WIDTH - ui.spacing().item_spacing.x).max(20.0);
    ui.spacing_mut().interact_size.x = NUMBER_WIDTH;
    let slider = egui::Slider::new(&mut value, range).logarithmic(true).clamping(egui::SliderClamping::Edits);
    let slider =
        if whole { slider.integer().smallest_positive(1.0).custom_formatter(|count, _| short(count)) } else { slider };
    let response = explained(ui.add(slider.custom_parser(parse_number).update_while_editing(false)), key, about);
    if response.dragged() {
        ui.data_mut(|data| data.insert_temp(id, value));
        return None;
    }
    ui.data_mut(|data| data.remove::<f64>(id));
    (value != current).then_some(value)
}

/// A count in a few digits: 950, 60k, 4.19M.
pub fn short(count: f64) -> String {
    let units = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let Some((size, unit)) = units.into_iter().find(|(size, _)| count >= *size && count >= 1e4) else {
        return count.to_string();
    };
    let digits = if count < 10.0 * size { 100.0 } else { 10.0 };
    format!("{}{unit}", (count / size * digits).round() / digits)
}
