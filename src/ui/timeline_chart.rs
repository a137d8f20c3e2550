//! Draws frames as a lane for each queue: boxes for work, arrows for semaphores, marks for barriers, hatching for bubbles.

use super::theme;
use crate::engine::solo::Solo;
use crate::measure::span::Span;
use crate::measure::timeline::{FrameTiming, Timeline};
use crate::sync::plan::{Command, Plan, Reason};
use crate::sync::strategy::MAX_FRAMES_IN_FLIGHT;
use egui::{Align2, Color32, FontId, Painter, Pos2, Rangef, Rect, Sense, Stroke, Ui, pos2, vec2};

const LANE_HEIGHT: f32 = 27.0;
const LANE_GAP: f32 = 9.0;
const AXIS_HEIGHT: f32 = 12.0;
const NAMES_WIDTH: f32 = 52.0;

/// The stretch of time on show, counted back from the last frame's end.
#[derive(Clone, Copy)]
pub struct Window {
    width_ms: f64,
    back_ms: f64,
}

impl Window {
    /// Three frames, or one where vsync keeps them far apart.
    pub fn fitting(frames: &[FrameTiming]) -> Self {
        let last = last_whole(frames);
        let own_ms = last.completed_at - last.submits.iter().map(|span| span.start).fold(f64::MAX, f64::min);
        let interval = last.interval_ms.unwrap_or(f64::MAX);
        let width_ms = if interval > 2.0 * own_ms { 1.1 * own_ms } else { 3.05 * interval.max(own_ms / 3.0) };
        Self { width_ms: width_ms.max(1e-3), back_ms: -0.015 * width_ms }
    }
}

/// The latest frame beside which all work is known: the compute queue runs ahead, on frames that are not back yet.
fn last_whole(frames: &[FrameTiming]) -> &FrameTiming {
    &frames[frames.len().saturating_sub(MAX_FRAMES_IN_FLIGHT as usize)]
}

pub struct Chart<'a> {
    pub frames: &'a [FrameTiming],
    pub window: Window,
    pub solo: Option<&'a Solo>,
}

/// What the mouse did to the window.
pub enum Steering {
    None,
    Fit,
    To(Window),
}

impl Steering {
    pub fn steer(self, window: &mut Option<Window>) {
        match self {
            Self::None => {}
            Self::Fit => *window = None,
            Self::To(new) => *window = Some(new),
        }
    }
}

struct Canvas {
    painter: Painter,
    area: Rect,
    shown: Span,
    pointer: Option<Pos2>,
    /// About the topmost thing under the pointer.
    tooltip: Option<String>,
}

impl Chart<'_> {
    pub fn show(&self, ui: &mut Ui) -> Steering {
        let last = last_whole(self.frames);
        let height = last.plan.queues.len() as f32 * (LANE_HEIGHT + LANE_GAP) - LANE_GAP + AXIS_HEIGHT;
        let (whole, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::click_and_drag());
        let area = whole.with_min_x(whole.left() + NAMES_WIDTH);
        let end = last.completed_at - self.window.back_ms;
        let shown = Span { start: end - self.window.width_ms, end };
        let mut canvas =
            Canvas { painter: ui.painter_at(area), area, shown, pointer: response.hover_pos(), tooltip: None };

        for (queue, named) in last.plan.queues.iter().enumerate() {
            let at = pos2(whole.left(), canvas.lane(queue).center());
            ui.painter().text(at, Align2::LEFT_CENTER, &named.name, FontId::proportional(11.0), theme::QUEUES[queue]);
            self.bubbles(&mut canvas, queue);
        }
        let in_sight =
            |frame: &&FrameTiming| frame.submits.iter().any(|it| it.end > shown.start && it.start < shown.end);
        for frame in self.frames.iter().filter(in_sight) {
            self.work(&mut canvas, frame);
            dependency_marks(&mut canvas, frame);
        }
        for handover in (0..self.frames.len()).flat_map(|index| Timeline::handovers(self.frames, index)) {
            let about = || explain(Plan::describe_wait(handover.wait), handover.wait.reasons.iter());
            canvas.arrow(handover.from, handover.to, about);
        }
        canvas.axis();

        let response = canvas.tooltip.into_iter().fold(response, egui::Response::on_hover_text_at_pointer);
        let scroll = if response.hovered() { ui.input(|input| input.smooth_scroll_delta.y) } else { 0.0 };
        if response.double_clicked() {
            Steering::Fit
        } else if scroll != 0.0 || response.dragged() {
            let Window { width_ms, back_ms } = self.window;
            let zoomed = (width_ms * f64::from(-scroll * 0.004).exp()).clamp(1e-3, 1e4);
            let from_right = f64::from((area.right() - canvas.pointer.map_or(area.right(), |at| at.x)) / area.width());
            let dragged = f64::from(response.drag_delta().x / area.width()) * zoomed;
            Steering::To(Window { width_ms: zoomed, back_ms: back_ms + from_right * (width_ms - zoomed) + dragged })
        } else {
            Steering::None
        }
    }

    fn bubbles(&self, canvas: &mut Canvas, queue: usize) {
        let submits = self.frames.iter().flat_map(|frame| frame.plan.submits.iter().zip(&frame.submits));
        let busy = submits.filter(|(submit, _)| submit.queue == queue).map(|(_, span)| *span);
        let mut idle_since = canvas.shown.start;
        for next in busy.chain([Span { start: canvas.shown.end, end: canvas.shown.end }]) {
            let bubble = Span { start: std::mem::replace(&mut idle_since, next.end), end: next.start };
            if let Some(rect) = canvas.rect(bubble, canvas.lane(queue)).filter(|_| bubble.length() > 0.0) {
                let painter = canvas.painter.with_clip_rect(rect);
                let first = ((rect.left() - LANE_HEIGHT) / 7.0) as i32;
                for x in (first..=(rect.right() / 7.0) as i32).map(|stripe| stripe as f32 * 7.0) {
                    let ends = [pos2(x, rect.bottom()), pos2(x + LANE_HEIGHT, rect.top())];
                    painter.line_segment(ends, Stroke::new(1.0, Color32::from_rgb(38, 43, 60)));
                }
                canvas.explain(rect, || format!("bubble: the queue is idle for {:.3} ms", bubble.length()));
            }
        }
    }

    fn work(&self, canvas: &mut Canvas, frame: &FrameTiming) {
        let timed = || frame.passes.iter().filter_map(|pass| Some((pass, pass.span?)));
        // Alternate frames differ in shade, to show which work belongs together.
        let shade = if frame.number.is_multiple_of(2) { 1.0 } else { 0.68 };
        for (index, (submit, &span)) in frame.plan.submits.iter().zip(&frame.submits).enumerate() {
            let names = frame.passes.iter().filter(|pass| pass.submit == index).map(|pass| &*pass.name);
            let names = names.take(24).collect::<Vec<_>>().join(", ");
            let (strength, label) = if timed().next().is_some() { (0.2, "") } else { (0.75, &*names) };
            let about = || format!("frame {}, submit {}: {:.3} ms\n{names}", frame.number, index + 1, span.length());
            canvas.boxed(
                span,
                canvas.lane(submit.queue),
                theme::QUEUES[submit.queue].gamma_multiply(strength * shade),
                label,
                about,
            );
        }

        for queue in 0..frame.plan.queues.len() {
            let lane = canvas.lane(queue);
            for (pass, span, share) in stacked(timed().filter(|(pass, _)| pass.queue == queue).collect()) {
                let about = || {
                    let alone = self.solo.and_then(|solo| solo.pass_ms.get(&pass.name));
                    let slowed = alone.map(|alone| {
                        format!("\n{:+.0}% against {alone:.3} ms alone", 100.0 * (span.length() / alone - 1.0))
                    });
                    format!(
                        "{}, frame {}: {:.3} ms{}",
                        pass.name,
                        frame.number,
                        span.length(),
                        slowed.unwrap_or_default()
                    )
                };
                let heights = Rangef::new(egui::lerp(lane, share.min), egui::lerp(lane, share.max));
                canvas.boxed(span, heights, theme::QUEUES[queue].gamma_multiply(0.8 * shade), &pass.name, about);
            }
        }
    }
}

/// Passes that overlap share out the lane's height. Returns each with its part, from 0 to 1.
fn stacked<T>(mut passes: Vec<(T, Span)>) -> Vec<(T, Span, Rangef)> {
    passes.sort_by(|(_, one), (_, other)| one.start.total_cmp(&other.start));
    let (mut placed, mut free_at, mut heap) = (Vec::new(), Vec::new(), Vec::new());
    let mut passes = passes.into_iter().peekable();
    while let Some((pass, span)) = passes.next() {
        heap.push((pass, span, span.take_row(&mut free_at) as f32));
        if passes.peek().is_none_or(|(_, next)| free_at.iter().all(|&free| free <= next.start)) {
            let rows = std::mem::take(&mut free_at).len() as f32;
            placed.extend(
                heap.drain(..).map(|(pass, span, row)| (pass, span, Rangef::new(row / rows, (row + 1.0) / rows))),
            );
        }
    }
    placed
}

/// A mark stands where the passes before it have ended. Without times for passes, only a submit's ends are known.
fn dependency_marks(canvas: &mut Canvas, frame: &FrameTiming) {
    let mut passes = frame.passes.iter();
    for (submit, span) in frame.plan.submits.iter().zip(&frame.submits) {
        let last_pass = submit.commands.iter().rposition(|command| matches!(command, Command::Pass(_)));
        let mut reached = Some(span.start);
        for (index, command) in submit.commands.iter().enumerate() {
            if let Command::Pass(_) = command {
                let ended = passes.next().and_then(|pass| pass.span).map(|span| span.end);
                reached = ended.map(|end| end.max(reached.unwrap_or(end)));
            } else if let Some(ms) = if Some(index) > last_pass { Some(span.end) } else { reached } {
                let color = if matches!(command, Command::Barrier(_)) { theme::BRIGHT } else { theme::EVENT };
                let about =
                    || explain(Plan::describe_command(command), command.barriers().flat_map(|entry| &entry.reasons));
                canvas.mark(submit.queue, ms, color, about);
            }
        }
    }
}

fn explain<'a>(title: String, reasons: impl Iterator<Item = &'a Reason>) -> String {
    reasons.take(8).fold(title, |text, reason| format!("{text}\n{reason}"))
}

impl Canvas {
    fn x(&self, ms: f64) -> f32 {
        self.area.left() + ((ms - self.shown.start) / self.shown.length()) as f32 * self.area.width()
    }

    fn lane(&self, queue: usize) -> Rangef {
        let top = self.area.top() + queue as f32 * (LANE_HEIGHT + LANE_GAP);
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

    fn boxed(&mut self, span: Span, heights: Rangef, fill: Color32, label: &str, about: impl FnOnce() -> String) {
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

    fn mark(&mut self, queue: usize, ms: f64, color: Color32, about: impl FnOnce() -> String) {
        let tip = pos2(self.x(ms), self.lane(queue).min + 5.0);
        if self.area.contains(tip) {
            let corners = vec![tip, tip + vec2(-3.0, -5.0), tip + vec2(3.0, -5.0)];
            self.painter.add(egui::Shape::convex_polygon(corners, color, Stroke::NONE));
            self.explain(Rect::from_center_size(tip - vec2(0.0, 2.5), vec2(7.0, 7.0)), about);
        }
    }

    fn arrow(&mut self, from: (usize, f64), to: (usize, f64), about: impl FnOnce() -> String) {
        // Each end sits on the edge of its lane that faces the other.
        let end = |(queue, ms): (usize, f64)| {
            pos2(self.x(ms), if queue == 0 { self.lane(0).max - 3.0 } else { self.lane(1).min + 3.0 })
        };
        let (tail, tip, stroke) = (end(from), end(to), Stroke::new(1.2, theme::GOOD));
        let back = (tail - tip).normalized() * 5.0;
        self.painter.line_segment([tail, tip], stroke);
        let head = vec![tip, tip + back + 0.6 * back.rot90(), tip + back - 0.6 * back.rot90()];
        self.painter.add(egui::Shape::convex_polygon(head, theme::GOOD, Stroke::NONE));
        self.explain(Rect::from_two_pos(tail, tip).expand2(vec2(3.0, -2.0)), about);
    }

    /// Ticks at round intervals.
    fn axis(&self) {
        let rough = self.shown.length() * 90.0 / f64::from(self.area.width().max(90.0));
        let decade = 10f64.powf(rough.log10().floor());
        let interval = [1.0, 2.0, 5.0]
            .map(|factor| factor * decade)
            .into_iter()
            .find(|step| *step >= rough)
            .unwrap_or(10.0 * decade);
        let decimals = (-interval.log10().floor()).max(0.0) as usize;
        for ms in (0..).map(|tick| f64::from(tick) * interval).take_while(|ms| *ms < self.shown.length() - 0.5 * rough)
        {
            let foot = pos2(self.x(self.shown.start + ms), self.area.bottom());
            self.painter.vline(foot.x, foot.y - AXIS_HEIGHT + 2.0..=foot.y, Stroke::new(1.0, theme::FAINT));
            let label = format!("{ms:.decimals$} ms");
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
