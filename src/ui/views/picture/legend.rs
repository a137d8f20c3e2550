//! Says what the picture's signs mean.

use super::symbols;
use crate::inspection::Effect;
use crate::sync::strategy::GRAPHICS;
use crate::ui::theme;
use egui::{Painter, Pos2, RichText, Sense, Stroke, Ui, vec2};

/// The narrowest space in which the legend stands in one line.
pub const WIDTH: f32 = 640.0;
const LINES: &str = "A row's line has the colour of the queue that owns the resource. It is grey if the resource is \
    concurrent, and dashed while it is released. The words on it are the image's layouts. A dashed arrow comes from an \
    earlier frame.";
const CONTROLS: &str = "Click to select, and Shift-click a second pass to see what orders the two. Double-click a pass to \
    unfold its draws. Drag or scroll to pan, and scroll with Ctrl to zoom.";

/// The signs, in whatever layout `ui` has.
pub fn signs(ui: &mut Ui) {
    let mut item = |name: &str, paint: &dyn Fn(&Painter, Pos2)| {
        let text = ui.painter().layout_no_wrap(name.into(), egui::FontId::proportional(11.0), theme::FAINT);
        let (area, response) = ui.allocate_exact_size(text.size() + vec2(21.0, 0.0), Sense::hover());
        paint(ui.painter(), area.left_center() + vec2(7.0, 0.0));
        ui.painter().galley(area.min + vec2(17.0, 0.0), text, theme::FAINT);
        response.on_hover_text(LINES);
    };
    for (name, effect) in [
        ("read", Effect::Read),
        ("write", Effect::Write),
        ("both", Effect::ReadWrite),
        ("barrier", Effect::Barrier),
        ("transition", Effect::Transition),
        ("release", Effect::Release),
        ("acquire", Effect::Acquire),
    ] {
        item(name, &|painter, at| symbols::effect(painter, at, 5.0, effect, theme::queue(GRAPHICS)));
    }
    item("semaphore", &|painter, at| _ = painter.circle_filled(at, 3.5, theme::GOOD));
    item("event", &|painter, at| _ = painter.circle_filled(at, 3.5, theme::EVENT));
    item("hazard", &|painter, at| _ = painter.circle_stroke(at, 5.5, Stroke::new(1.6, theme::BAD)));
}

pub fn help(ui: &mut Ui) {
    ui.set_max_width(300.0);
    ui.horizontal_wrapped(signs);
    ui.label(LINES);
    ui.label(RichText::new(CONTROLS).weak());
}
