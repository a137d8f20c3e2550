//! How fast the frame is, and whether it is correct.

use super::snapshot::Snapshot;
use super::theme;
use super::widgets::{row, short};
use crate::engine::detectors::Conclusion;
use crate::measure::distribution::{Distribution, median};
use crate::measure::timeline::FrameTiming;
use crate::spelling::counted;
use crate::sync::strategy::GRAPHICS;
use egui::{Color32, RichText, Ui};

const FRAMES_PLOTTED: usize = 240;
/// Numbers are medians over this many frames, so that they can be read.
pub const FRAMES_AVERAGED: usize = 30;

pub fn recent(lab: &Snapshot, time: impl Fn(&FrameTiming) -> Option<f64>) -> Option<f64> {
    median(lab.timeline.frames().iter().rev().take(FRAMES_AVERAGED).filter_map(time))
}

pub fn milliseconds(ms: Option<f64>) -> String {
    ms.map_or("unavailable".into(), |ms| format!("{ms:.*} ms", if ms < 1.0 { 3 } else { 2 }))
}

pub fn frame_time(ui: &mut Ui, lab: &Snapshot) {
    let about = "The time for which any queue is busy with a frame, from timestamps at the ends of its submits. \
        Waiting for vsync is not in it.";
    ui.horizontal(|ui| {
        let gpu_ms = milliseconds(recent(lab, |frame| frame.gpu_ms));
        ui.label(RichText::new(gpu_ms).size(19.0).color(theme::BRIGHT)).on_hover_text(about);
        ui.weak("GPU frame time").on_hover_text(about);
        if let Some(interval) = recent(lab, |frame| frame.interval_ms) {
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                ui.weak(format!("{:.0} fps", 1000.0 / interval))
            });
        }
    });
    let frames = lab.timeline.frames().iter().rev().take(FRAMES_PLOTTED);
    let points: Vec<_> = (0..).zip(frames).filter_map(|(age, frame)| Some([-f64::from(age), frame.gpu_ms?])).collect();
    // One hitch should not flatten the rest.
    let top = Distribution::of(points.iter().map(|[_, ms]| *ms)).map_or(1.0, |it| 1.3 * it.p95);
    let plot = egui_plot::Plot::new("frame time").height(54.0).show_axes(false).show_grid(false).show_x(false);
    let plot = plot.allow_drag(false).allow_zoom(false).allow_scroll(false).allow_boxed_zoom(false);
    plot.show(ui, |plot| {
        plot.set_plot_bounds(egui_plot::PlotBounds::from_min_max(
            [1.0 - FRAMES_PLOTTED as f64, 0.0],
            [0.0, top.max(1e-3)],
        ));
        plot.line(egui_plot::Line::new("ms", points).color(theme::queue(GRAPHICS)).fill(0.0f32).fill_alpha(0.12f32));
    });
}

pub fn detectors(ui: &mut Ui, lab: &Snapshot) {
    let Snapshot { hazards, hazards_without_maintenance9, tags, validation, .. } = *lab;
    let conclusion = Conclusion::of(hazards, validation, tags);
    let color = match conclusion {
        Conclusion::Correct if hazards_without_maintenance9.is_empty() => theme::GOOD,
        Conclusion::Correct | Conclusion::IllegalButUnseen => theme::DOUBTFUL,
        Conclusion::IllegalAndSeen => theme::BAD,
    };
    egui::Frame::NONE.fill(color.gamma_multiply(0.13)).corner_radius(4).inner_margin(3).show(ui, |ui| {
        ui.vertical_centered(|ui| {
            ui.label(RichText::new(conclusion.worded(hazards_without_maintenance9)).color(color))
        });
    });

    let about = "Judges every plan by the specification, ownership included.";
    let excused = hazards_without_maintenance9.iter().map(|hazard| format!("Without maintenance9: {hazard}"));
    let found = hazards.iter().map(ToString::to_string).chain(excused).take(3).collect::<Vec<_>>().join("\n\n");
    detector(ui, "checker", about, Some(hazards.len() as u64), counted(hazards.len() as u64, "hazard"), found);

    let about = "The Khronos layer, with synchronization validation. It does not model ownership.";
    let said = validation.messages.last().filter(|_| validation.errors > Some(0));
    let detail =
        said.map(|message| message.text.chars().take(700).collect()).or(validation.note.clone()).unwrap_or_default();
    let count = validation.errors.map_or("unavailable".into(), |errors| counted(errors, "error"));
    detector(ui, "validation", about, validation.errors, count, detail);

    let about = "Writers stamp their output with the frame, and readers on the GPU count each stamp that is wrong.";
    let checking = lab.settings.tags;
    let count = format!("{} wrong of {} reads", short(tags.stale as f64), short(tags.checked as f64));
    let examples = tags.examples.iter().take(3).fold(tags.to_string(), |text, example| format!("{text}\n{example}"));
    detector(
        ui,
        "frame tags",
        about,
        checking.then_some(tags.stale),
        if checking { count } else { "off".into() },
        examples,
    );
}

/// It comes and goes as a race is won or lost, so it stands below the sliders that decide the race.
pub fn wrong_tag(ui: &mut Ui, lab: &Snapshot) {
    if let Some(example) = lab.tags.examples.first() {
        ui.label(RichText::new(example.to_string()).small().color(theme::BAD));
    }
}

/// `findings` is absent where the detector is not looking.
fn detector(ui: &mut Ui, name: &str, about: &str, findings: Option<u64>, summary: String, detail: String) {
    let color: Color32 = findings.map_or(theme::FAINT, |count| if count == 0 { theme::GOOD } else { theme::BAD });
    row(ui, name, about, |ui| {
        ui.label(RichText::new(summary).color(color)).on_hover_text(if detail.is_empty() { about } else { &detail });
    });
}
