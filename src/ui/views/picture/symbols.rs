//! The picture's signs, which its legend shares.

use crate::inspection::{Effect, Severity};
use crate::sync::masks::Layout;
use crate::ui::theme;
use egui::epaint::CubicBezierShape;
use egui::{Color32, Painter, Pos2, Rect, Shape, Stroke, Vec2, vec2};

/// What hollow signs are filled with, so that lines pass behind them.
pub const PAPER: Color32 = Color32::from_rgb(13, 16, 25);
pub const RULE: Color32 = Color32::from_rgb(29, 34, 50);

/// `color` is the queue's. A sign is about twice `radius` high.
pub fn effect(painter: &Painter, at: Pos2, radius: f32, effect: Effect, color: Color32) {
    let polygon = |corners: &[(f32, f32)], fill| {
        let points = corners.iter().map(|&(x, y)| at + radius * vec2(x, y)).collect();
        painter.add(Shape::convex_polygon(points, fill, Stroke::NONE))
    };
    let square = Rect::from_center_size(at, Vec2::splat(2.0 * radius));
    match effect {
        Effect::Read => painter.circle(at, radius - 1.2, PAPER, (1.6, color)),
        Effect::Write => painter.rect_filled(square, 2.0, color),
        Effect::ReadWrite => {
            painter.rect_filled(square, 2.0, color);
            painter.circle_filled(at, 0.5 * radius, PAPER)
        }
        Effect::Barrier => painter.rect_filled(Rect::from_center_size(at, vec2(2.0, 2.0 * radius)), 0.0, theme::TEXT),
        Effect::Transition => polygon(&[(0.0, -0.9), (0.75, 0.0), (0.0, 0.9), (-0.75, 0.0)], theme::TEXT),
        Effect::Release => polygon(&[(-0.7, -0.9), (0.8, 0.0), (-0.7, 0.9)], color),
        Effect::Acquire => polygon(&[(0.7, -0.9), (0.7, 0.9), (-0.8, 0.0)], color),
    };
}

pub fn line(painter: &Painter, points: &[Pos2], stroke: Stroke, is_dashed: bool) {
    // It may be far larger than the screen, and dashes would be made along all of it.
    let sight = painter.clip_rect().expand(200.0);
    let mut points: Vec<_> = points.iter().map(|&point| sight.clamp(point)).collect();
    points.dedup();
    match is_dashed {
        true => painter.extend(Shape::dashed_line(&points, stroke, 5.0, 3.5)),
        false => _ = painter.line(points, stroke),
    }
}

/// The colour of a finding, wherever it is shown.
pub fn severity_color(severity: Severity) -> Color32 {
    match severity {
        Severity::Hazard => theme::BAD,
        Severity::PossibleHazard => theme::DOUBTFUL,
        Severity::Advice => theme::TEXT,
    }
}

/// A curve with a head at its end. It is dashed if it comes from an earlier frame.
pub fn arrow(painter: &Painter, points: [Pos2; 4], stroke: Stroke, is_dashed: bool) {
    let curve = CubicBezierShape::from_points_stroke(points, false, Color32::TRANSPARENT, stroke);
    line(painter, &curve.flatten(Some(0.3)), stroke, is_dashed);
    let (tip, along) = (points[3], (points[3] - curve.sample(0.97)).normalized() * (4.0 + 1.5 * stroke.width));
    let head = vec![tip + 0.15 * along, tip - along - 0.5 * along.rot90(), tip - along + 0.5 * along.rot90()];
    painter.add(Shape::convex_polygon(head, stroke.color, Stroke::NONE));
}

/// A layout in a word or two, for the room between two signs.
pub fn layout_name(layout: Layout) -> String {
    match layout {
        Layout::COLOR_ATTACHMENT_OPTIMAL => "color".into(),
        Layout::SHADER_READ_ONLY_OPTIMAL => "shader read".into(),
        Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL | Layout::DEPTH_ATTACHMENT_OPTIMAL => "depth".into(),
        Layout::DEPTH_STENCIL_READ_ONLY_OPTIMAL | Layout::DEPTH_READ_ONLY_OPTIMAL => "depth read".into(),
        Layout::PRESENT_SRC_KHR => "present".into(),
        _ => format!("{layout:?}").replace("_OPTIMAL", "").replace('_', " ").to_lowercase(),
    }
}
