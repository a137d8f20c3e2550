//! What the window shows before the lab's first frame.

use super::theme;
use egui::{Align2, FontId, Ui, vec2};

pub fn show(ui: &mut Ui) {
    let (area, painter) = (ui.max_rect(), ui.painter());
    painter.rect_filled(area, 0, theme::WELL);
    painter.text(area.center(), Align2::CENTER_BOTTOM, "synclab", FontId::proportional(28.0), theme::BRIGHT);
    let waits_for = "Measuring this GPU and compiling shaders…";
    painter.text(
        area.center() + vec2(0.0, 8.0),
        Align2::CENTER_TOP,
        waits_for,
        FontId::proportional(14.0),
        theme::TEXT,
    );
}
