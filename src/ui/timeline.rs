//! The timeline's strip: its controls, its figures, and the live and pinned charts.

use super::action::Action;
use super::snapshot::Snapshot;
use super::status::{FRAMES_AVERAGED, milliseconds, recent};
use super::theme;
use super::timeline_chart::{Chart, TimeRange, percent_over};
use crate::engine::isolated::best_speed_up;
use crate::measure::timeline::FrameTiming;
use crate::settings::Timing;
use crate::sync::plan::{Name, PassKey, PassLabel};
use egui::{RichText, Ui};

const FRAMES_KEPT: usize = 10;
/// Boxes that change every frame cannot be read or hovered.
const REFRESH_SECONDS: f64 = 0.4;
const FIGURES_WIDTH: f32 = 180.0;
const SLOWDOWNS_LISTED: usize = 12;

/// The bottom panel, with the frames that it is holding still.
#[derive(Default)]
pub struct TimelineView {
    live: Vec<FrameTiming>,
    taken_at: f64,
    frozen: bool,
    pinned: Option<(String, Vec<FrameTiming>)>,
    /// Set once the user zooms or pans.
    range: Option<TimeRange>,
}

/// The timeline's side of the selection that all views share.
#[derive(Default)]
pub struct ChosenPasses {
    /// The passes to highlight.
    pub keys: Vec<PassKey>,
    /// The pass whose box was clicked in this frame.
    pub clicked: Option<PassKey>,
}

struct Slowdown {
    pass: Name,
    ms: f64,
    alone_ms: f64,
}

impl TimelineView {
    pub fn show(&mut self, ui: &mut Ui, lab: &Snapshot, _chosen: &mut ChosenPasses, actions: &mut Vec<Action>) {
        let now = ui.input(|input| input.time);
        if !self.frozen && (now - self.taken_at >= REFRESH_SECONDS || self.live.len() < FRAMES_KEPT) {
            let frames = lab.timeline.frames();
            (self.live, self.taken_at) =
                (frames.range(frames.len().saturating_sub(FRAMES_KEPT)..).cloned().collect(), now);
        }
        ui.horizontal_top(|ui| {
            // In a narrow window the charts get all the space.
            if ui.available_width() > 3.0 * FIGURES_WIDTH {
                ui.vertical(|ui| {
                    ui.set_width(FIGURES_WIDTH);
                    self.figures(ui, lab);
                });
                ui.add_space(12.0);
            }
            ui.vertical(|ui| {
                ui.horizontal_wrapped(|ui| self.buttons(ui, lab, actions));
                self.charts(ui, lab);
            });
        });
    }

    fn buttons(&mut self, ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
        let by_pass = lab.settings.timing == Timing::Passes;
        let about = "Boxes for passes, from the shader clock where there is one. Sets timing=passes.";
        if ui.add(egui::Button::new("Passes").selected(by_pass)).on_hover_text(about).clicked() {
            actions.push(Action::set("timing", if by_pass { "frame" } else { "passes" }));
        }
        let freeze = ui.add(egui::Button::new("Freeze").selected(self.frozen));
        self.frozen ^=
            freeze.on_hover_text("Holds the timeline. Scroll to zoom, drag to pan, double-click to fit.").clicked();
        let pin = ui.add(egui::Button::new("Pin").selected(self.pinned.is_some()));
        if pin.on_hover_text("Keeps this timeline above the live one, at the same scale.").clicked()
            && self.pinned.take().is_none()
        {
            self.pinned = Some((lab.settings.strategy_label(), self.live.clone()));
        }
        let about =
            "Runs the passes one at a time for a moment, to measure how much sharing the GPU slows each of them.";
        let measure = ui.add_enabled(lab.capabilities.timestamp_bits > 0, egui::Button::new("Time alone"));
        if measure.on_hover_text(about).clicked() {
            actions.push(Action::TimeInIsolation);
        }
        if by_pass && !lab.uses_shader_clock {
            let caveat =
                "No shader clock: timestamps time the passes, and can keep them from overlapping (up to 2x slower).";
            ui.add(egui::Label::new(RichText::new(caveat).small().color(theme::DOUBTFUL)).truncate());
        }
    }

    fn figures(&self, ui: &mut Ui, lab: &Snapshot) {
        let mut figure = |name: &str, value: String, about: &str| {
            let sides = egui::Sides::new().height(15.0);
            let name = |ui: &mut Ui| ui.label(RichText::new(name).weak()).on_hover_text(about);
            sides.show(ui, name, |ui| ui.label(value).on_hover_text(about));
        };
        let (gpu_ms, overlap_ms) = (recent(lab, |it| it.gpu_ms), recent(lab, |it| it.gpu_ms.and(Some(it.overlap_ms))));
        figure("GPU", milliseconds(gpu_ms), "The time for which any queue is busy with a frame.");
        let about = "Laying out this panel, and planning, checking, recording and submitting the frame.";
        figure("CPU", milliseconds(recent(lab, |it| Some(it.cpu.length()))), about);
        let (name, about) = match lab.capabilities.calibrated_timestamps {
            true => ("overlap", "The time for which more than one queue is busy."),
            false => {
                ("overlap (est.)", "An estimate: without calibrated timestamps, the queues' clocks need not agree.")
            }
        };
        figure(name, milliseconds(overlap_ms), about);

        let queue_ms = lab.isolated.map(|isolated| isolated.queue_ms).or_else(|| {
            let busy_ms = |queue| recent(lab, |it| it.busy_ms(queue));
            let all = lab.capabilities.queues_by_role().map(|queue| queue.and_then(busy_ms).unwrap_or(0.0));
            (all[1] + all[2] > 0.0).then_some(all)
        });
        let about = "The speed-up over one queue if the other queues' work hid wholly behind the busiest one's. \
            Until the passes are timed alone, it goes by times that sharing has stretched.";
        figure("async at best", queue_ms.map_or("time alone".into(), |ms| format!("{:.2}x", best_speed_up(ms))), about);

        let slowed = self.slowdowns(lab);
        let mut about = String::from("How much longer passes take than alone.");
        for Slowdown { pass, ms, alone_ms } in slowed.iter().take(SLOWDOWNS_LISTED) {
            about += &format!("\n{pass}: {alone_ms:.3} to {ms:.3} ms ({})", percent_over(*ms, *alone_ms));
        }
        let total = |time: fn(&Slowdown) -> f64| slowed.iter().map(time).sum();
        let value = match slowed.is_empty() {
            true => "time alone".into(),
            false => percent_over(total(|it| it.ms), total(|it| it.alone_ms)),
        };
        figure("passes slowed", value, &about);
    }

    /// The most slowed first.
    fn slowdowns(&self, lab: &Snapshot) -> Vec<Slowdown> {
        let Some(isolated) = lab.isolated else { return Vec::new() };
        let slowdown = |(pass, ms): (PassLabel, f64)| {
            let alone_ms = *isolated.pass_ms.get(&pass).filter(|alone_ms| **alone_ms > 0.0)?;
            Some(Slowdown { pass: pass.name, ms, alone_ms })
        };
        let mut slowed: Vec<_> = lab.timeline.pass_ms(FRAMES_AVERAGED).into_iter().filter_map(slowdown).collect();
        slowed.sort_by(|one, other| (other.ms - other.alone_ms).total_cmp(&(one.ms - one.alone_ms)));
        slowed
    }

    fn charts(&mut self, ui: &mut Ui, lab: &Snapshot) {
        if !is_timed(&self.live) {
            ui.weak("The timeline is unavailable without timestamps.");
            return;
        }
        let pinned = self.pinned.as_ref().filter(|(_, frames)| is_timed(frames));
        let fitted = TimeRange::fitting(pinned.map_or(&self.live, |(_, frames)| frames));
        let range = self.range.unwrap_or(fitted);
        if let Some((strategy, frames)) = pinned {
            ui.label(RichText::new(format!("pinned: {strategy}")).small().weak());
            Chart { frames, range, isolated: None }.show(ui).steer(&mut self.range);
            ui.label(RichText::new(format!("live: {}", lab.settings.strategy_label())).small().weak());
        }
        Chart { frames: &self.live, range, isolated: lab.isolated }.show(ui).steer(&mut self.range);
    }
}

fn is_timed(frames: &[FrameTiming]) -> bool {
    !frames.is_empty() && frames.iter().all(|frame| !frame.submits.is_empty())
}
