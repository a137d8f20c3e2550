//! The timeline: its controls, its figures, the live and pinned charts, and the longest passes.

use super::action::Action;
use super::snapshot::Snapshot;
use super::status::why_untimed;
use super::timeline_chart::{Chart, ChartCache, TimeRange};
use super::timeline_figures::TimelineFigures;
use super::widgets::{clipped, slot};
use super::{theme, timeline_legend};
use crate::answers::Ask;
use crate::measure::timeline::FrameTiming;
use crate::settings::Timing;
use crate::sync::plan::PassKey;
use egui::{Button, Rect, RichText, Ui, vec2};

const FRAMES_KEPT: usize = 10;
/// Boxes that change every frame cannot be read or hovered.
const REFRESH_SECONDS: f64 = 0.4;
const LEAST_HEIGHT: f32 = 128.0;
const BUTTONS_HEIGHT: f32 = 20.0;
const LINE_HEIGHT: f32 = 18.0;
/// With less width than this for the longest passes, the legend gets a line of its own.
const LEAST_LIST_WIDTH: f32 = 380.0;

/// The timeline, with the frames that it is holding still.
#[derive(Default)]
pub struct TimelineView {
    live: Vec<FrameTiming>,
    figures: TimelineFigures,
    /// When the frames were last looked at. Absent before the first look.
    taken_at: Option<f64>,
    frozen: bool,
    pinned: Option<Vec<FrameTiming>>,
    /// Set once the user zooms or pans.
    range: Option<TimeRange>,
    /// Of the pinned chart and of the live one.
    caches: [ChartCache; 2],
}

/// The timeline's side of the selection that all views share.
#[derive(Default)]
pub struct ChosenPasses {
    /// The passes to highlight.
    pub keys: Vec<PassKey>,
    /// The pass whose box was clicked in this frame.
    pub clicked: Option<PassKey>,
}

impl TimelineView {
    /// Fills the height that `ui` has left.
    pub fn show(&mut self, ui: &mut Ui, lab: &Snapshot, chosen: &mut ChosenPasses, actions: &mut Vec<Action>) {
        self.refresh(ui.input(|input| input.time), lab);
        let (_, whole) = ui.allocate_space(vec2(ui.available_width(), ui.available_height().max(LEAST_HEIGHT)));
        let is_wide = whole.width() >= timeline_legend::WIDTH + LEAST_LIST_WIDTH;
        let (buttons, rest) = whole.split_top_bottom_at_y(whole.top() + BUTTONS_HEIGHT);
        let (charts, foot) = rest.split_top_bottom_at_y(rest.bottom() - LINE_HEIGHT * if is_wide { 1.0 } else { 2.0 });
        let (longest, legend) = match is_wide {
            true => foot.split_left_right_at_x(foot.right() - timeline_legend::WIDTH),
            false => foot.split_top_bottom_at_fraction(0.5),
        };
        slot(ui, buttons).horizontal(|ui| {
            self.buttons(ui, lab, actions);
            match lab.answers.is_measuring() {
                true => drop(ui.weak("held while the lab measures")),
                false => self.figures.show(ui),
            }
        });
        self.charts(ui, charts.shrink2(vec2(0.0, 2.0)), lab, chosen);
        slot(ui, longest)
            .horizontal(|ui| self.figures.show_longest(ui, lab, chosen.keys.as_slice(), &mut chosen.clicked));
        slot(ui, legend).horizontal(|ui| timeline_legend::show(ui, lab.settings.timing == Timing::Passes));
    }

    fn refresh(&mut self, now: f64, lab: &Snapshot) {
        if self.taken_at.is_some_and(|then| now - then < REFRESH_SECONDS) && !self.live.is_empty() {
            return;
        }
        // Even a frozen chart is drawn anew, since its text does not outlive the font atlas.
        (self.taken_at, self.caches) = (Some(now), Default::default());
        let frames = lab.timeline.frames();
        if let Some(last) = frames.back().filter(|_| !self.frozen) {
            // Frames beside a measurement are not kept, and a chart cannot span the gap that they leave.
            let ages = (0..FRAMES_KEPT as u64).zip(frames.iter().rev());
            let unbroken = ages.take_while(|(age, frame)| frame.number + age == last.number).count();
            if unbroken >= self.live.len().min(FRAMES_KEPT / 2) {
                self.live = frames.range(frames.len() - unbroken..).cloned().collect();
            }
            self.figures.refresh(lab);
        }
    }

    fn buttons(&mut self, ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
        let by_pass = lab.settings.timing == Timing::Passes;
        let about = "A box for each pass, from the shader clock where there is one. Sets timing=passes.";
        if ui.add(Button::new("Passes").selected(by_pass)).on_hover_text(about).clicked() {
            actions.push(Action::set("timing", if by_pass { "frame" } else { "passes" }));
        }
        let freeze = ui.add(Button::new("Freeze").selected(self.frozen));
        self.frozen ^=
            freeze.on_hover_text("Holds the timeline. Scroll to zoom, drag to pan, double-click to fit.").clicked();
        let pin = ui.add(Button::new("Pin").selected(self.pinned.is_some()));
        if pin.on_hover_text("Keeps this timeline above the live one, at the same scale.").clicked()
            && self.pinned.take().is_none()
        {
            (self.pinned, self.caches) = (Some(self.live.clone()), Default::default());
        }
        let about =
            "Runs the passes one at a time for a moment, to measure how much sharing the GPU slows each of them.";
        let measure = ui.add_enabled(lab.capabilities.timestamp_bits > 0, Button::new("Time each pass alone"));
        if measure.on_hover_text(about).clicked() {
            actions.push(Action::Ask(Ask::TimeInIsolation));
        }
    }

    fn charts(&mut self, ui: &mut Ui, mut area: Rect, lab: &Snapshot, chosen: &mut ChosenPasses) {
        if !is_timed(&self.live) {
            ui.painter().rect_filled(area, 4, theme::WELL);
            ui.place(area, egui::Label::new(RichText::new(why_untimed(lab)).weak()));
            return;
        }
        let pinned = self.pinned.as_ref().filter(|frames| is_timed(frames));
        let fitted = TimeRange::fitting(pinned.unwrap_or(&self.live));
        let (range, [pinned_cache, live_cache]) = (self.range.unwrap_or(fitted), &mut self.caches);
        let mut draw = |ui: &mut Ui, area, chart: Chart, cache| {
            let (steering, clicked) = chart.show(ui, area, &chosen.keys, cache);
            steering.steer(&mut self.range);
            chosen.clicked = clicked.or(chosen.clicked.take());
        };
        if let Some(frames) = pinned {
            let strategy = |frames: &[FrameTiming]| {
                let label = &*frames[frames.len() - 1].strategy;
                label
                    .split_once(" break=")
                    .filter(|_| lab.editing.hides_fixes)
                    .map_or(label, |(switches, _)| switches)
                    .to_string()
            };
            let titled = |ui: &mut Ui, half: Rect, title: String| {
                clipped(&mut slot(ui, half), &title, 10.0, theme::FAINT, 1);
                half.with_min_y(half.top() + 11.0)
            };
            let (above, below) = area.split_top_bottom_at_fraction(0.5);
            let above = titled(ui, above, format!("pinned: {}", strategy(frames)));
            draw(ui, above, Chart { name: "pinned timeline", frames, range, isolated: None }, pinned_cache);
            area = titled(ui, below, format!("live: {}", strategy(&self.live)));
        }
        draw(ui, area, Chart { name: "live timeline", frames: &self.live, range, isolated: lab.isolated }, live_cache);
    }
}

fn is_timed(frames: &[FrameTiming]) -> bool {
    !frames.is_empty() && frames.iter().all(|frame| !frame.submits.is_empty())
}
