//! The plot of the GPU's frame time, with its scale and a mark at each switch.

use super::theme;
use crate::answers::{FrameTimes, POINTS_PLOTTED};
use crate::measure::ticks::ticks;
use crate::sync::strategy::GRAPHICS;
use egui::{Align2, FontId, Mesh, Painter, Pos2, Rect, Sense, Shape, Ui, WidgetInfo, WidgetType, pos2, vec2};

const HEIGHT: f32 = 58.0;
const SCALE_WIDTH: f32 = 44.0;
const FONT: FontId = FontId::proportional(9.5);

pub fn show(ui: &mut Ui, times: &FrameTimes, is_held: bool) {
    let (whole, response) = ui.allocate_exact_size(vec2(ui.available_width(), HEIGHT), Sense::hover());
    let (area, painter) = (whole.with_max_x(whole.right() - SCALE_WIDTH), ui.painter_at(whole));
    painter.rect_filled(whole, 4, theme::WELL);
    let scale = || ticks(0.0, 0.9 * times.top_ms, times.top_ms / 4.0);
    response.widget_info(|| {
        let steps: Vec<_> = scale().map(|(_, number)| number).collect();
        let marks: Vec<_> = times.marks.iter().map(|(_, label)| &**label).collect();
        WidgetInfo::labeled(
            WidgetType::Image,
            true,
            format!("plot at {} ms, marked {}", steps.join(", "), marks.join(", ")),
        )
    });
    let x = |age: usize| area.right() - area.width() * age as f32 / (POINTS_PLOTTED - 1) as f32;
    let y = |ms: f64| area.bottom() - area.height() * (ms / times.top_ms).min(1.0) as f32;
    for (ms, number) in scale() {
        painter.hline(area.x_range(), y(ms), (1.0, theme::LINE));
        let place = pos2(area.right() + 4.0, y(ms).min(area.bottom() - 6.0));
        painter.text(
            place,
            Align2::LEFT_CENTER,
            if ms > 0.0 { number + " ms" } else { "0".into() },
            FONT,
            theme::FAINT,
        );
    }
    curve(&painter, area, times.points_ms.iter().rev().enumerate().map(|(age, ms)| pos2(x(age), y(*ms))).collect());
    // All lines come first, so that none is drawn through a label.
    for (age, _) in &times.marks {
        painter.vline(x(*age), area.y_range(), (1.0, theme::BRIGHT.gamma_multiply(0.55)));
    }
    let mut free_until = area.right();
    for (age, label) in times.marks.iter().rev() {
        let text = painter.layout_no_wrap(label.clone(), FONT, theme::TEXT);
        let fits_after = x(*age) + text.size().x + 6.0 <= free_until;
        let left = if fits_after { x(*age) + 3.0 } else { x(*age) - 3.0 - text.size().x };
        // The newest label may stand before its mark. An older one that has no room goes without.
        if fits_after || free_until == area.right() {
            let place = Rect::from_min_size(pos2(left, area.top() + 1.0), text.size());
            painter.rect_filled(place.expand(1.0), 0, theme::WELL);
            painter.galley(place.min, text, theme::TEXT);
        }
        free_until = free_until.min(if fits_after { x(*age) } else { left });
    }
    if is_held {
        let text = painter.layout_no_wrap("held while the lab measures".into(), FONT, theme::TEXT);
        let place = Align2::LEFT_BOTTOM.anchor_size(area.left_bottom() + vec2(5.0, -2.0), text.size());
        painter.rect_filled(place.expand(1.0), 2, theme::WELL);
        painter.galley(place.min, text, theme::TEXT);
    }
}

fn curve(painter: &Painter, area: Rect, points: Vec<Pos2>) {
    let (color, mut fill) = (theme::queue(GRAPHICS), Mesh::default());
    for (index, point) in (0..).zip(&points) {
        fill.colored_vertex(*point, color.gamma_multiply(0.22));
        fill.colored_vertex(pos2(point.x, area.bottom()), color.gamma_multiply(0.04));
        if index > 0 {
            fill.add_triangle(2 * index - 2, 2 * index - 1, 2 * index);
            fill.add_triangle(2 * index - 1, 2 * index, 2 * index + 1);
        }
    }
    painter.add(fill);
    painter.add(Shape::line(points, (1.3, color)));
}
