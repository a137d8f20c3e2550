//! The words around the timeline: its figures, and its longest passes. They are worked out once for each refresh.

use super::snapshot::Snapshot;
use super::theme;
use super::timeline_chart::percent_over;
use crate::engine::isolated::best_speed_up;
use crate::measure::timeline::FrameTiming;
use crate::settings::Timing;
use crate::spelling::{milliseconds, shortened};
use crate::sync::plan::{PassKey, PassLabel};
use egui::{Button, RichText, Ui};

const SLOWDOWNS_LISTED: usize = 12;
const LONGEST_LISTED: usize = 6;
/// A generous guess at a letter's width, by which what does not fit is left out whole.
const LETTER_WIDTH: f32 = 6.0;

/// What the latest frames come to.
#[derive(Default)]
pub struct TimelineFigures {
    /// Each phrase with its tooltip.
    phrases: Vec<(String, String)>,
    /// Each pass with its name and time in words.
    longest: Vec<(PassKey, String)>,
    /// Timestamps time the passes, for want of a shader clock.
    lacks_shader_clock: bool,
}

impl TimelineFigures {
    pub fn refresh(&mut self, lab: &Snapshot) {
        let frames = lab.answers.times.latest(lab.timeline).count();
        if frames == 0 {
            return;
        }
        let mut pass_ms = Vec::from_iter(lab.timeline.pass_ms(frames));
        pass_ms.sort_by(|(one, one_ms), (other, other_ms)| other_ms.total_cmp(one_ms).then(one.cmp(other)));
        let worded = |(pass, ms): &(PassLabel, f64)| {
            (pass.key.clone(), format!("{} {}", shortened(&pass.name, 24), milliseconds(*ms)))
        };
        self.longest = pass_ms.iter().take(LONGEST_LISTED).map(worded).collect();
        self.phrases = [slowdown(lab, &pass_ms), overlap(lab), ceiling(lab), cpu(lab)].into_iter().flatten().collect();
        self.lacks_shader_clock = lab.settings.timing == Timing::Passes && !lab.uses_shader_clock;
    }

    pub fn show(&self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing.x = 14.0;
        ui.add_space(6.0);
        if self.lacks_shader_clock {
            let about = "This device has no shader clock, so timestamps time the passes. They can keep passes from \
                overlapping, which has made frames up to twice as slow.";
            ui.label(RichText::new("timestamps may hinder overlap").small().color(theme::DOUBTFUL))
                .on_hover_text(about);
        }
        for (phrase, about) in &self.phrases {
            if fits(ui, phrase) {
                ui.label(RichText::new(phrase).size(11.5)).on_hover_text(about);
            }
        }
    }

    /// Names the passes that matter most, however small their boxes are.
    pub fn show_longest(&self, ui: &mut Ui, lab: &Snapshot, chosen: &[PassKey], clicked: &mut Option<PassKey>) {
        if lab.settings.timing != Timing::Passes {
            ui.label(RichText::new("Press Passes to see and name each pass.").small().weak());
            return;
        }
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.spacing_mut().button_padding = egui::vec2(5.0, 0.0);
        ui.label(RichText::new("Longest:").small().weak());
        for (key, words) in &self.longest {
            if !fits(ui, words) {
                break;
            }
            if ui.add(Button::selectable(chosen.contains(key), RichText::new(words).small())).clicked() {
                *clicked = Some(key.clone());
            }
        }
    }
}

fn fits(ui: &Ui, words: &str) -> bool {
    words.chars().count() as f32 * LETTER_WIDTH <= ui.available_width()
}

fn recent(lab: &Snapshot, time: impl Fn(&FrameTiming) -> Option<f64>) -> Option<f64> {
    lab.answers.times.recent(lab.timeline, time)
}

fn cpu(lab: &Snapshot) -> Option<(String, String)> {
    let about = "Laying out this panel, and planning, checking, recording and submitting the frame.";
    Some((format!("CPU {}", milliseconds(recent(lab, |it| Some(it.cpu.length()))?)), about.into()))
}

fn overlap(lab: &Snapshot) -> Option<(String, String)> {
    let ms = recent(lab, |it| it.gpu_ms.and(Some(it.overlap_ms))).filter(|_| lab.settings.use_async)?;
    if lab.capabilities.emulated_compute_queue {
        return Some(("emulated queues never overlap".into(), "One real queue runs the work of both.".into()));
    }
    let (roughly, about) = match lab.capabilities.calibrated_timestamps {
        true => ("", "The time for which more than one queue is busy."),
        false => ("about ", "An estimate: without calibrated timestamps, the queues' clocks need not agree."),
    };
    Some((format!("queues overlap for {roughly}{}", milliseconds(ms)), about.into()))
}

fn ceiling(lab: &Snapshot) -> Option<(String, String)> {
    let busy_ms = |queue| recent(lab, |it| it.busy_ms(queue));
    let running = || lab.capabilities.queues_by_role().map(|queue| queue.and_then(busy_ms).unwrap_or(0.0));
    let queue_ms = lab.isolated.map_or_else(running, |isolated| isolated.queue_ms);
    let about = "The speed-up over one queue if the other queues' work hid wholly behind the busiest one's. \
        Until the passes are timed alone, it goes by times that sharing has stretched.";
    (queue_ms[1] + queue_ms[2] > 0.0 && !lab.capabilities.emulated_compute_queue)
        .then(|| (format!("async gains {:.2}x at best", best_speed_up(queue_ms)), about.into()))
}

fn slowdown(lab: &Snapshot, pass_ms: &[(PassLabel, f64)]) -> Option<(String, String)> {
    let alone = &lab.isolated.filter(|_| !lab.capabilities.emulated_compute_queue)?.pass_ms;
    let paired =
        pass_ms.iter().filter_map(|(pass, ms)| Some((&pass.name, *ms, *alone.get(pass).filter(|ms| **ms > 0.0)?)));
    let mut slowed: Vec<_> = paired.collect();
    slowed.sort_by(|(_, one, one_alone), (_, other, other_alone)| (other - other_alone).total_cmp(&(one - one_alone)));
    let mut about = String::from("How much longer the passes take while they share the GPU.");
    for (pass, ms, alone_ms) in slowed.iter().take(SLOWDOWNS_LISTED) {
        about += &format!("\n{pass}: {alone_ms:.3} to {ms:.3} ms ({})", percent_over(*ms, *alone_ms));
    }
    let (ms, alone_ms) = slowed.iter().map(|it| (it.1, it.2)).reduce(|sum, it| (sum.0 + it.0, sum.1 + it.1))?;
    let direction = if ms >= alone_ms { "longer" } else { "less" };
    Some((format!("passes take {:.0}% {direction} than alone", 100.0 * (ms / alone_ms - 1.0).abs()), about))
}
