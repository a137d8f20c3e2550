//! The timeline's shapes, placed by queue and time, each with its tooltip.

use super::theme;
use crate::measure::span::Span;
use crate::measure::ticks::ticks;
use crate::sync::plan::{PassKey, QueueId};
use egui::epaint::Tessellator;
use egui::text::{LayoutJob, TextWrapping};
use egui::{Align2, Color32, FontId, Mesh, Painter, Pos2, Rangef, Rect, Shape, Stroke, StrokeKind, Ui, pos2, vec2};
use std::sync::Arc;

/// The least height and width of a box that has a name in it.
pub const NAMED_BOX: egui::Vec2 = vec2(26.0, 13.0);
/// Above each lane, for its marks.
const LANE_GAP: f32 = 8.0;
const AXIS_HEIGHT: f32 = 13.0;
const HATCH_SPACING: f32 = 7.0;
const HATCH_COLOR: Color32 = Color32::from_rgb(44, 50, 70);
/// The least distance between two ticks of the axis.
const TICK_SPACING: f64 = 90.0;

/// A finished picture, which can be painted again for next to nothing.
#[derive(Default)]
pub struct Drawing {
    mesh: Arc<Mesh>,
    texts: Vec<Shape>,
    /// The text that describes the topmost thing under the pointer.
    pub tooltip: Option<String>,
    /// The pass under the pointer.
    pub pointed: Option<PassKey>,
}

/// The area of a chart, which turns queues and times into points.
pub struct Canvas {
    painter: Painter,
    area: Rect,
    lanes: usize,
    pub shown: Span,
    pointer: Option<Pos2>,
    shapes: Vec<Shape>,
    drawing: Drawing,
}

/// A submit or a pass, as it is drawn.
pub struct WorkBox<'a> {
    pub span: Span,
    pub heights: Rangef,
    pub fill: Color32,
    pub name: &'a str,
    pub pass: Option<&'a PassKey>,
    pub is_chosen: bool,
}

impl Drawing {
    pub fn paint(&self, painter: &Painter) {
        painter.add(Shape::Mesh(self.mesh.clone()));
        painter.extend(self.texts.iter().cloned());
    }
}

impl Canvas {
    pub fn new(ui: &Ui, area: Rect, lanes: usize, shown: Span, pointer: Option<Pos2>) -> Self {
        Self {
            painter: ui.painter().clone(),
            area,
            lanes,
            shown,
            pointer,
            shapes: Vec::new(),
            drawing: Drawing::default(),
        }
    }

    pub fn finish(self) -> Drawing {
        let options = self.painter.ctx().tessellation_options(|options| *options);
        // None of these shapes takes anything from the font atlas but its white corner.
        let mut tessellator = Tessellator::new(self.painter.pixels_per_point(), options, [1, 1], Vec::new());
        let mut mesh = Mesh::default();
        self.shapes.into_iter().for_each(|shape| tessellator.tessellate_shape(shape, &mut mesh));
        Drawing { mesh: mesh.into(), ..self.drawing }
    }

    fn x(&self, ms: f64) -> f32 {
        self.area.left() + ((ms - self.shown.start) / self.shown.length()) as f32 * self.area.width()
    }

    pub fn width_of(&self, span: Span) -> f32 {
        self.x(span.end) - self.x(span.start)
    }

    pub fn lane(&self, queue: QueueId) -> Rangef {
        let pitch = (self.area.height() - AXIS_HEIGHT) / self.lanes as f32;
        let top = self.area.top() + queue.raw() as f32 * pitch;
        Rangef::new((top + LANE_GAP).round(), (top + pitch).round())
    }

    /// The visible part, at least wide enough to see.
    fn rect(&self, span: Span, heights: Rangef) -> Option<Rect> {
        let (left, right) = (self.x(span.start), self.x(span.end));
        Some(Rect::from_x_y_ranges(left..=right.max(left + 1.0), heights).intersect(self.area))
            .filter(Rect::is_positive)
    }

    /// Returns whether the pointer is there.
    fn explain(&mut self, rect: Rect, about: impl FnOnce() -> String) -> bool {
        let is_pointed = self.pointer.is_some_and(|pointer| rect.contains(pointer));
        if is_pointed {
            self.drawing.tooltip = Some(about());
        }
        is_pointed
    }

    pub fn text(&mut self, at: Pos2, anchor: Align2, job: LayoutJob) {
        let text = self.painter.layout_job(job);
        self.drawing.texts.push(Shape::galley(anchor.anchor_size(at, text.size()).min, text, theme::TEXT));
    }

    pub fn boxed(&mut self, work: WorkBox, about: impl FnOnce() -> String) {
        let Some(rect) = self.rect(work.span, work.heights) else { return };
        let (shape, rounding) = if rect.size().min_elem() > 3.0 { (rect.shrink(0.5), 2.0) } else { (rect, 0.0) };
        self.shapes.push(Shape::rect_filled(shape, rounding, work.fill));
        if work.is_chosen {
            self.shapes.push(Shape::rect_stroke(rect, rounding, (1.5, theme::BRIGHT), StrokeKind::Middle));
        }
        if rect.width() >= NAMED_BOX.x && rect.height() >= NAMED_BOX.y - 2.0 && !work.name.is_empty() {
            let mut job = LayoutJob::simple_singleline(work.name.into(), FontId::proportional(11.0), theme::BRIGHT);
            job.wrap = TextWrapping::truncate_at_width((rect.width() - 5.0).floor());
            self.text(rect.left_center() + vec2(3.0, 0.0), Align2::LEFT_CENTER, job);
        }
        if self.explain(rect.expand2(vec2(1.0, 0.0)), about) {
            self.drawing.pointed = work.pass.cloned();
        }
    }

    pub fn hatched(&mut self, span: Span, queue: QueueId, about: impl FnOnce() -> String) {
        let Some(rect) = self.rect(span, self.lane(queue)) else { return };
        self.shapes.extend(hatching(rect, HATCH_COLOR));
        self.explain(rect, about);
    }

    pub fn mark(&mut self, queue: QueueId, ms: f64, color: Color32, about: impl FnOnce() -> String) {
        let tip = pos2(self.x(ms), self.lane(queue).min);
        if self.area.contains(tip) {
            self.shapes.push(mark(tip, color));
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
        let (tail, tip) = (end(from), end(to));
        if self.area.contains(tail) && self.area.contains(tip) {
            self.shapes.extend(arrow(tail, tip));
            self.explain(Rect::from_two_pos(tail, tip).expand2(vec2(3.0, -2.0)), about);
        }
    }

    /// Ticks at round intervals.
    pub fn axis(&mut self) {
        let rough = self.shown.length() * TICK_SPACING / f64::from(self.area.width()).max(TICK_SPACING);
        for (ms, number) in ticks(0.0, self.shown.length() - 0.5 * rough, rough) {
            let foot = pos2(self.x(self.shown.start + ms), self.area.bottom());
            self.shapes.push(Shape::vline(foot.x, foot.y - AXIS_HEIGHT + 2.0..=foot.y, (1.0, theme::FAINT)));
            let job = LayoutJob::simple_singleline(number + " ms", FontId::proportional(9.5), theme::FAINT);
            self.text(foot + vec2(3.0, 0.0), Align2::LEFT_BOTTOM, job);
        }
    }
}

/// Diagonal stripes, each cut off at the sides of `rect`.
pub fn hatching(rect: Rect, color: Color32) -> impl Iterator<Item = Shape> {
    let [first, last] = [rect.left() - rect.height(), rect.right()].map(|x| (x / HATCH_SPACING).floor() as i32);
    (first + 1..=last).map(move |stripe| {
        let foot = stripe as f32 * HATCH_SPACING;
        let ends = [foot, foot + rect.height()].map(|x| rect.x_range().clamp(x));
        Shape::line_segment(ends.map(|x| pos2(x, rect.bottom() - (x - foot))), (1.0, color))
    })
}

pub fn mark(tip: Pos2, color: Color32) -> Shape {
    Shape::convex_polygon(vec![tip, tip + vec2(-3.0, -5.0), tip + vec2(3.0, -5.0)], color, Stroke::NONE)
}

pub fn arrow(tail: Pos2, tip: Pos2) -> [Shape; 2] {
    let back = (tail - tip).normalized() * 5.0;
    let head = vec![tip, tip + back + 0.6 * back.rot90(), tip + back - 0.6 * back.rot90()];
    [Shape::line_segment([tail, tip], (1.2, theme::GOOD)), Shape::convex_polygon(head, theme::GOOD, Stroke::NONE)]
}
