//! Draws frames as a lane for each queue: boxes for work, arrows for semaphores, marks for barriers, hatching for bubbles.

use super::theme;
use super::timeline_canvas::{Canvas, Drawing, NAMED_BOX, WorkBox};
use crate::engine::isolated::IsolatedTiming;
use crate::measure::span::Span;
use crate::measure::timeline::{FrameTiming, Timeline};
use crate::sync::plan::{Command, PassKey, QueueId, QueueKind, Reason};
use crate::sync::strategy::MAX_FRAMES_IN_FLIGHT;
use egui::text::LayoutJob;
use egui::{Align2, FontId, Pos2, Rangef, Rect, Response, Sense, Ui, WidgetInfo, WidgetType, pos2};

const NAMES_WIDTH: f32 = 52.0;
/// What a tooltip has room for.
const PASSES_NAMED: usize = 24;
const REASONS_SHOWN: usize = 8;
/// What a row of short passes shrinks to, so that long ones have room for their names.
const THIN_ROW: f32 = 2.5;

/// The stretch of time on show, counted back from the last frame's end.
#[derive(Clone, Copy, PartialEq)]
pub struct TimeRange {
    width_ms: f64,
    back_ms: f64,
}

impl TimeRange {
    /// Two frames, or one where vsync keeps them far apart.
    pub fn fitting(frames: &[FrameTiming]) -> Self {
        let last = last_whole(frames);
        let own_ms = last.completed_at - last.submits.iter().map(|span| span.start).fold(f64::MAX, f64::min);
        let interval = last.interval_ms.unwrap_or(f64::MAX);
        let width_ms = if interval > 2.0 * own_ms { 1.1 * own_ms } else { 2.05 * interval.max(own_ms / 2.0) };
        Self { width_ms: width_ms.max(1e-3), back_ms: -0.015 * width_ms }
    }
}

/// The latest frame beside which all work is known: the compute queue runs ahead, on frames that are not back yet.
fn last_whole(frames: &[FrameTiming]) -> &FrameTiming {
    &frames[frames.len().saturating_sub(MAX_FRAMES_IN_FLIGHT as usize)]
}

/// A run of frames, drawn as a lane for each queue.
pub struct Chart<'a> {
    pub name: &'static str,
    pub frames: &'a [FrameTiming],
    pub range: TimeRange,
    pub isolated: Option<&'a IsolatedTiming>,
}

/// A chart as it was last drawn. Whoever changes its frames has to empty it.
#[derive(Default)]
pub struct ChartCache {
    /// The area, the range, the pointer and the chosen passes.
    drawn_for: Option<(Rect, TimeRange, Option<Pos2>, Vec<PassKey>)>,
    drawing: Drawing,
}

/// What the mouse did to the range.
pub enum Steering {
    None,
    Fit,
    To(TimeRange),
}

impl Steering {
    pub fn steer(self, range: &mut Option<TimeRange>) {
        match self {
            Self::None => {}
            Self::Fit => *range = None,
            Self::To(new) => *range = Some(new),
        }
    }
}

impl Chart<'_> {
    /// Returns what the mouse did to the range, and the pass that it clicked.
    pub fn show(
        &self,
        ui: &mut Ui,
        whole: Rect,
        chosen: &[PassKey],
        cache: &mut ChartCache,
    ) -> (Steering, Option<PassKey>) {
        let response = ui.interact(whole, ui.id().with(self.name), Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Image, true, self.name));
        let area = whole.with_min_x(whole.left() + NAMES_WIDTH);
        let pointer = response.hover_pos().or(response.interact_pointer_pos());
        let wanted = Some((whole, self.range, pointer, chosen.to_vec()));
        if cache.drawn_for != wanted {
            *cache = ChartCache { drawn_for: wanted, drawing: self.draw(ui, area, pointer, chosen) };
        }
        cache.drawing.paint(ui.painter());
        let clicked = cache.drawing.pointed.clone().filter(|_| response.clicked());
        let response = cache.drawing.tooltip.iter().fold(response, Response::on_hover_text_at_pointer);
        (self.steering(ui, &response, area), clicked)
    }

    fn draw(&self, ui: &Ui, area: Rect, pointer: Option<Pos2>, chosen: &[PassKey]) -> Drawing {
        let last = last_whole(self.frames);
        // The transfer queue comes last, and gets a lane only while it has work.
        let has_work = |queue| self.frames.iter().flat_map(|frame| &frame.plan.submits).any(|it| it.queue == queue);
        let lanes: Vec<_> = (last.plan.queues.iter_enumerated())
            .filter(|&(id, queue)| queue.kind != QueueKind::Transfer || has_work(id))
            .collect();
        let end = last.completed_at - self.range.back_ms;
        let shown = Span { start: end - self.range.width_ms, end };
        let mut canvas = Canvas::new(ui, area, lanes.len(), shown, pointer);

        for (queue, named) in lanes {
            let name =
                LayoutJob::simple_singleline(named.name.to_string(), FontId::proportional(11.0), theme::queue(queue));
            canvas.text(pos2(area.left() - NAMES_WIDTH, canvas.lane(queue).center()), Align2::LEFT_CENTER, name);
            self.bubbles(&mut canvas, queue);
        }
        let in_sight =
            |frame: &&FrameTiming| frame.submits.iter().any(|it| it.end > shown.start && it.start < shown.end);
        for frame in self.frames.iter().filter(in_sight) {
            submit_boxes(&mut canvas, frame, chosen);
            frame.plan.queues.indices().for_each(|queue| self.pass_boxes(&mut canvas, frame, queue, chosen));
            dependency_marks(&mut canvas, frame);
        }
        for handover in (0..self.frames.len()).flat_map(|index| Timeline::handovers(self.frames, index)) {
            let about = || explain(handover.plan.describe_wait(handover.wait), handover.wait.reasons.iter());
            canvas.arrow(handover.from, handover.to, about);
        }
        canvas.axis();
        canvas.finish()
    }

    fn steering(&self, ui: &Ui, response: &Response, area: Rect) -> Steering {
        let scroll = if response.hovered() { ui.input(|input| input.smooth_scroll_delta.y) } else { 0.0 };
        if response.double_clicked() {
            Steering::Fit
        } else if scroll != 0.0 || response.dragged() {
            let TimeRange { width_ms, back_ms } = self.range;
            let zoomed = (width_ms * f64::from(-scroll * 0.004).exp()).clamp(1e-3, 1e4);
            let from_right =
                f64::from((area.right() - response.hover_pos().map_or(area.right(), |at| at.x)) / area.width());
            let dragged = f64::from(response.drag_delta().x / area.width()) * zoomed;
            Steering::To(TimeRange { width_ms: zoomed, back_ms: back_ms + from_right * (width_ms - zoomed) + dragged })
        } else {
            Steering::None
        }
    }

    fn bubbles(&self, canvas: &mut Canvas, queue: QueueId) {
        let submits = self.frames.iter().flat_map(|frame| frame.plan.submits.iter().zip(&frame.submits));
        let busy = submits.filter(|(submit, _)| submit.queue == queue).map(|(_, span)| *span);
        let mut idle_since = canvas.shown.start;
        for next in busy.chain([Span { start: canvas.shown.end, end: canvas.shown.end }]) {
            let bubble = Span { start: idle_since, end: next.start };
            idle_since = next.end;
            if bubble.length() > 0.0 {
                canvas.hatched(bubble, queue, || format!("bubble: the queue is idle for {:.3} ms", bubble.length()));
            }
        }
    }

    fn pass_boxes(&self, canvas: &mut Canvas, frame: &FrameTiming, queue: QueueId, chosen: &[PassKey]) {
        let timed = frame.passes.iter().filter(|pass| pass.queue == queue).filter_map(|pass| Some((pass, pass.span?)));
        for (pass, span, heights) in stacked(timed.collect(), canvas.lane(queue), |span| canvas.width_of(span)) {
            let (name, key) = (&*pass.label.name, &pass.label.key);
            let about = || {
                let alone = self.isolated.and_then(|times| times.pass_ms.get(&pass.label));
                let slowed =
                    alone.map(|alone| format!("\n{} against {alone:.3} ms alone", percent_over(span.length(), *alone)));
                format!("{name}, frame {}: {:.3} ms{}", frame.number, span.length(), slowed.unwrap_or_default())
            };
            let fill = theme::queue(queue).gamma_multiply(0.56 * shade(frame));
            canvas
                .boxed(WorkBox { span, heights, fill, name, pass: Some(key), is_chosen: chosen.contains(key) }, about);
        }
    }
}

/// Alternate frames differ in shade, to show which work belongs together.
fn shade(frame: &FrameTiming) -> f32 {
    if frame.number.is_multiple_of(2) { 1.0 } else { 0.68 }
}

/// Where passes have boxes of their own, a submit is only their background. Elsewhere it stands for its first pass.
fn submit_boxes(canvas: &mut Canvas, frame: &FrameTiming, chosen: &[PassKey]) {
    let is_background = frame.passes.iter().any(|pass| pass.span.is_some());
    for (index, (submit, &span)) in frame.plan.submits.iter().zip(&frame.submits).enumerate() {
        let names = submit.passes().map(|pass| &*pass.name).take(PASSES_NAMED).collect::<Vec<_>>().join(", ");
        let keys = || submit.passes().filter_map(|pass| pass.key.as_ref()).filter(|_| !is_background);
        let (strength, name) = if is_background { (0.14, "") } else { (0.62, &*names) };
        let work = WorkBox {
            span,
            heights: canvas.lane(submit.queue),
            fill: theme::queue(submit.queue).gamma_multiply(strength * shade(frame)),
            name,
            pass: keys().next(),
            is_chosen: keys().any(|key| chosen.contains(key)),
        };
        canvas
            .boxed(work, || format!("frame {}, submit {}: {:.3} ms\n{names}", frame.number, index + 1, span.length()));
    }
}

/// Passes that overlap share out the lane. Returns each with its part of it. `width` is that of a span's box.
fn stacked<T>(mut passes: Vec<(T, Span)>, lane: Rangef, width: impl Fn(Span) -> f32) -> Vec<(T, Span, Rangef)> {
    passes.sort_by(|(_, one), (_, other)| one.start.total_cmp(&other.start));
    let (mut placed, mut free_at, mut heap) = (Vec::new(), Vec::new(), Vec::new());
    let mut passes = passes.into_iter().peekable();
    while let Some((pass, span)) = passes.next() {
        heap.push((pass, span, span.take_row(&mut free_at)));
        if passes.peek().is_none_or(|(_, next)| free_at.iter().all(|&free| free <= next.start)) {
            let mut widest = vec![0.0f32; std::mem::take(&mut free_at).len()];
            heap.iter().for_each(|&(_, span, row)| widest[row] = widest[row].max(width(span)));
            let rows = share_out(lane, &widest);
            placed.extend(heap.drain(..).map(|(pass, span, row)| (pass, span, rows[row])));
        }
    }
    placed
}

/// The rows with the widest boxes get the height that a name needs, as far as the lane has it, and the rest are thin.
fn share_out(lane: Rangef, widest: &[f32]) -> Vec<Rangef> {
    let mut by_width: Vec<_> = (0..widest.len()).filter(|&row| widest[row] >= NAMED_BOX.x).collect();
    by_width.sort_by(|&one, &other| widest[other].total_cmp(&widest[one]));
    let for_others = |named: usize| (THIN_ROW * (widest.len() - named) as f32).min(0.4 * lane.span());
    let fits = |&named: &usize| named as f32 * NAMED_BOX.y + for_others(named) <= lane.span();
    let named = &by_width[..(1..=by_width.len()).rfind(fits).unwrap_or(0)];
    let height = |row: usize| match named.contains(&row) {
        _ if named.is_empty() || lane.span() >= NAMED_BOX.y * widest.len() as f32 => lane.span() / widest.len() as f32,
        true => (lane.span() - for_others(named.len())) / named.len() as f32,
        false => for_others(named.len()) / (widest.len() - named.len()) as f32,
    };
    let place = |top: &mut f32, row| Some(Rangef::new(std::mem::replace(top, *top + height(row)), *top));
    (0..widest.len()).scan(lane.min, place).collect()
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
                let color = if matches!(command, Command::Barrier(_)) { theme::TEXT } else { theme::EVENT };
                let about = || {
                    explain(frame.plan.describe_command(command), command.barriers().flat_map(|entry| &entry.reasons))
                };
                canvas.mark(submit.queue, ms, color, about);
            }
        }
    }
}

fn explain<'a>(title: String, reasons: impl Iterator<Item = &'a Reason>) -> String {
    reasons.take(REASONS_SHOWN).fold(title, |text, reason| format!("{text}\n{reason}"))
}

pub fn percent_over(ms: f64, base_ms: f64) -> String {
    format!("{:+.0}%", 100.0 * (ms / base_ms - 1.0))
}
