//! What the timeline's shapes mean.

use super::theme;
use super::timeline_canvas::{arrow, hatching, mark};
use crate::sync::strategy::GRAPHICS;
use egui::{Rect, RichText, Shape, Ui, vec2};

/// What the whole legend takes.
pub const WIDTH: f32 = 330.0;

type Glyph = fn(Rect) -> Vec<Shape>;

pub fn show(ui: &mut Ui, by_pass: bool) {
    let work = if by_pass { "pass" } else { "submit" };
    let entries: [(&str, &str, Glyph); 5] = [
        (work, "Work, in the colour of its queue. Neighbouring frames differ in shade.", |place| {
            vec![Shape::rect_filled(place, 2, theme::queue(GRAPHICS).gamma_multiply(0.62))]
        }),
        ("barrier", "A pipeline barrier. Hover over one for its reasons.", |place| {
            vec![mark(place.center() + vec2(0.0, 3.0), theme::TEXT)]
        }),
        ("event", "The set, wait or reset of an event.", |place| {
            vec![mark(place.center() + vec2(0.0, 3.0), theme::EVENT)]
        }),
        ("semaphore", "From a signal to the submit that waited for it.", |place| {
            arrow(place.left_center(), place.right_center()).into()
        }),
        ("idle", "A bubble: the queue has nothing to do.", |place| hatching(place, theme::FAINT).collect()),
    ];
    ui.spacing_mut().item_spacing.x = 3.0;
    for (name, about, glyph) in entries {
        let (_, place) = ui.allocate_space(vec2(13.0, 9.0));
        ui.painter().extend(glyph(place));
        ui.label(RichText::new(name).small().weak()).on_hover_text(about);
        ui.add_space(7.0);
    }
}
