//! Draws frames as a lane for each queue: boxes for work, arrows for semaphores, marks for barriers, hatching for bubbles.

use super::theme;
use super::timeline_canvas::Canvas;
use crate::engine::isolated::IsolatedTiming;
use crate::measure::span::Span;
use crate::measure::timeline::{FrameTiming, Timeline};
use crate::sync::plan::{Command, QueueId, QueueKind, Reason};
use crate::sync::strategy::MAX_FRAMES_IN_FLIGHT;
use egui::{Align2, FontId, Rangef, Sense, Ui, pos2, vec2};

const NAMES_WIDTH: f32 = 52.0;
/// What a tooltip has room for.
const PASSES_NAMED: usize = 24;
const REASONS_SHOWN: usize = 8;

/// The stretch of time on show, counted back from the last frame's end.
#[derive(Clone, Copy)]
pub struct TimeRange {
    width_ms: f64,
    back_ms: f64,
}

impl TimeRange {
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

/// A run of frames, drawn as a lane for each queue.
pub struct Chart<'a> {
    pub frames: &'a [FrameTiming],
    pub range: TimeRange,
    pub isolated: Option<&'a IsolatedTiming>,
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
    pub fn show(&self, ui: &mut Ui) -> Steering {
        let last = last_whole(self.frames);
        // The transfer queue comes last, and gets a lane only while it has work.
        let has_work = |queue| self.frames.iter().flat_map(|frame| &frame.plan.submits).any(|it| it.queue == queue);
        let lanes: Vec<_> = (last.plan.queues.iter_enumerated())
            .filter(|&(id, queue)| queue.kind != QueueKind::Transfer || has_work(id))
            .collect();
        let height = Canvas::height(lanes.len());
        let (whole, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::click_and_drag());
        let area = whole.with_min_x(whole.left() + NAMES_WIDTH);
        let end = last.completed_at - self.range.back_ms;
        let shown = Span { start: end - self.range.width_ms, end };
        let mut canvas = Canvas::new(ui, area, shown, response.hover_pos());

        for (queue, named) in lanes {
            let at = pos2(whole.left(), canvas.lane(queue).center());
            ui.painter().text(at, Align2::LEFT_CENTER, &named.name, FontId::proportional(11.0), theme::queue(queue));
            self.bubbles(&mut canvas, queue);
        }
        let in_sight =
            |frame: &&FrameTiming| frame.submits.iter().any(|it| it.end > shown.start && it.start < shown.end);
        for frame in self.frames.iter().filter(in_sight) {
            self.work(&mut canvas, frame);
            dependency_marks(&mut canvas, frame);
        }
        for handover in (0..self.frames.len()).flat_map(|index| Timeline::handovers(self.frames, index)) {
            let about = || explain(handover.plan.describe_wait(handover.wait), handover.wait.reasons.iter());
            canvas.arrow(handover.from, handover.to, about);
        }
        canvas.axis();

        let response = canvas.tooltip.into_iter().fold(response, egui::Response::on_hover_text_at_pointer);
        let scroll = if response.hovered() { ui.input(|input| input.smooth_scroll_delta.y) } else { 0.0 };
        if response.double_clicked() {
            Steering::Fit
        } else if scroll != 0.0 || response.dragged() {
            let TimeRange { width_ms, back_ms } = self.range;
            let zoomed = (width_ms * f64::from(-scroll * 0.004).exp()).clamp(1e-3, 1e4);
            let from_right = f64::from((area.right() - canvas.pointer.map_or(area.right(), |at| at.x)) / area.width());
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

    fn work(&self, canvas: &mut Canvas, frame: &FrameTiming) {
        let timed = || frame.passes.iter().filter_map(|pass| Some((pass, pass.span?)));
        // Alternate frames differ in shade, to show which work belongs together.
        let shade = if frame.number.is_multiple_of(2) { 1.0 } else { 0.68 };
        let has_timed_passes = timed().next().is_some();
        for (index, (submit, &span)) in frame.plan.submits.iter().zip(&frame.submits).enumerate() {
            let names = submit.passes().map(|pass| &*pass.name);
            let names = names.take(PASSES_NAMED).collect::<Vec<_>>().join(", ");
            let (strength, label) = if has_timed_passes { (0.2, "") } else { (0.75, &*names) };
            let about = || format!("frame {}, submit {}: {:.3} ms\n{names}", frame.number, index + 1, span.length());
            canvas.boxed(
                span,
                canvas.lane(submit.queue),
                theme::queue(submit.queue).gamma_multiply(strength * shade),
                label,
                about,
            );
        }

        for queue in frame.plan.queues.indices() {
            let lane = canvas.lane(queue);
            for (pass, span, share) in stacked(timed().filter(|(pass, _)| pass.queue == queue).collect()) {
                let about = || {
                    let alone = self.isolated.and_then(|times| times.pass_ms.get(&pass.label));
                    let slowed = alone
                        .map(|alone| format!("\n{} against {alone:.3} ms alone", percent_over(span.length(), *alone)));
                    format!(
                        "{}, frame {}: {:.3} ms{}",
                        pass.label.name,
                        frame.number,
                        span.length(),
                        slowed.unwrap_or_default()
                    )
                };
                let heights = Rangef::new(egui::lerp(lane, share.min), egui::lerp(lane, share.max));
                canvas.boxed(span, heights, theme::queue(queue).gamma_multiply(0.8 * shade), &pass.label.name, about);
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
