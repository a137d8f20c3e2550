//! The timeline's shapes, placed by queue and time, each with its tooltip.

use super::theme;
use crate::measure::span::Span;
use crate::measure::ticks::ticks;
use crate::sync::plan::QueueId;
use egui::{Align2, Color32, FontId, Painter, Pos2, Rangef, Rect, Stroke, Ui, pos2, vec2};

const LANE_HEIGHT: f32 = 27.0;
const LANE_GAP: f32 = 9.0;
const AXIS_HEIGHT: f32 = 12.0;
const HATCH_SPACING: f32 = 7.0;
const HATCH_COLOR: Color32 = Color32::from_rgb(38, 43, 60);
/// The least distance between two ticks of the axis.
const TICK_SPACING: f64 = 90.0;

/// The area of a chart, which turns queues and times into points.
pub struct Canvas {
    painter: Painter,
    area: Rect,
    pub shown: Span,
    pub pointer: Option<Pos2>,
    /// The text that describes the topmost thing under the pointer.
    pub tooltip: Option<String>,
}

impl Canvas {
    pub fn new(ui: &Ui, area: Rect, shown: Span, pointer: Option<Pos2>) -> Self {
        Self { painter: ui.painter_at(area), area, shown, pointer, tooltip: None }
    }

    pub fn height(lanes: usize) -> f32 {
        lanes as f32 * (LANE_HEIGHT + LANE_GAP) - LANE_GAP + AXIS_HEIGHT
    }

    fn x(&self, ms: f64) -> f32 {
        self.area.left() + ((ms - self.shown.start) / self.shown.length()) as f32 * self.area.width()
    }

    pub fn lane(&self, queue: QueueId) -> Rangef {
        let top = self.area.top() + queue.raw() as f32 * (LANE_HEIGHT + LANE_GAP);
        Rangef::new(top, top + LANE_HEIGHT)
    }

    /// The visible part, at least wide enough to see.
    fn rect(&self, span: Span, heights: Rangef) -> Option<Rect> {
        let (left, right) = (self.x(span.start), self.x(span.end));
        Some(Rect::from_x_y_ranges(left..=right.max(left + 1.0), heights).intersect(self.area))
            .filter(Rect::is_positive)
    }

    fn explain(&mut self, rect: Rect, about: impl FnOnce() -> String) {
        if self.pointer.is_some_and(|pointer| rect.contains(pointer)) {
            self.tooltip = Some(about());
        }
    }

    pub fn boxed(&mut self, span: Span, heights: Rangef, fill: Color32, label: &str, about: impl FnOnce() -> String) {
        let Some(rect) = self.rect(span, heights) else { return };
        let (shape, rounding) = if rect.size().min_elem() > 3.0 { (rect.shrink(0.5), 2.0) } else { (rect, 0.0) };
        self.painter.rect_filled(shape, rounding, fill);
        if rect.width() > 34.0 && rect.height() > 10.0 {
            let mut job =
                egui::text::LayoutJob::simple_singleline(label.into(), FontId::proportional(11.0), theme::BRIGHT);
            job.wrap = egui::text::TextWrapping::truncate_at_width((rect.width() - 8.0).floor());
            let text = self.painter.layout_job(job);
            self.painter.galley(rect.left_center() + vec2(4.0, -0.5 * text.size().y), text, theme::BRIGHT);
        }
        self.explain(rect.expand2(vec2(1.0, 0.0)), about);
    }

    pub fn hatched(&mut self, span: Span, queue: QueueId, about: impl FnOnce() -> String) {
        let Some(rect) = self.rect(span, self.lane(queue)) else { return };
        let painter = self.painter.with_clip_rect(rect);
        let [first, last] = [rect.left() - LANE_HEIGHT, rect.right()].map(|x| (x / HATCH_SPACING) as i32);
        for x in (first..=last).map(|stripe| stripe as f32 * HATCH_SPACING) {
            let ends = [pos2(x, rect.bottom()), pos2(x + LANE_HEIGHT, rect.top())];
            painter.line_segment(ends, Stroke::new(1.0, HATCH_COLOR));
        }
        self.explain(rect, about);
    }

    pub fn mark(&mut self, queue: QueueId, ms: f64, color: Color32, about: impl FnOnce() -> String) {
        let tip = pos2(self.x(ms), self.lane(queue).min + 5.0);
        if self.area.contains(tip) {
            let corners = vec![tip, tip + vec2(-3.0, -5.0), tip + vec2(3.0, -5.0)];
            self.painter.add(egui::Shape::convex_polygon(corners, color, Stroke::NONE));
            self.explain(Rect::from_center_size(tip - vec2(0.0, 2.5), vec2(7.0, 7.0)), about);
        }
    }

    pub fn arrow(&mut self, from: (QueueId, f64), to: (QueueId, f64), about: impl FnOnce() -> String) {
        // Each end sits on the edge of its lane that faces the other.
        let end = |(queue, ms): (QueueId, f64)| {
            pos2(
                self.x(ms),
                if queue == from.0.min(to.0) { self.lane(queue).max - 3.0 } else { self.lane(queue).min + 3.0 },
            )
        };
        let (tail, tip, stroke) = (end(from), end(to), Stroke::new(1.2, theme::GOOD));
        let back = (tail - tip).normalized() * 5.0;
        self.painter.line_segment([tail, tip], stroke);
        let head = vec![tip, tip + back + 0.6 * back.rot90(), tip + back - 0.6 * back.rot90()];
        self.painter.add(egui::Shape::convex_polygon(head, theme::GOOD, Stroke::NONE));
        self.explain(Rect::from_two_pos(tail, tip).expand2(vec2(3.0, -2.0)), about);
    }

    /// Ticks at round intervals.
    pub fn axis(&self) {
        let rough = self.shown.length() * TICK_SPACING / f64::from(self.area.width()).max(TICK_SPACING);
        for (ms, number) in ticks(0.0, self.shown.length() - 0.5 * rough, rough) {
            let foot = pos2(self.x(self.shown.start + ms), self.area.bottom());
            self.painter.vline(foot.x, foot.y - AXIS_HEIGHT + 2.0..=foot.y, Stroke::new(1.0, theme::FAINT));
            let label = format!("{number} ms");
            self.painter.text(
                foot + vec2(3.0, 1.0),
                Align2::LEFT_BOTTOM,
                label,
                FontId::proportional(9.5),
                theme::FAINT,
            );
        }
    }
}
