//! How fast the frame is, and whether it is correct. Each part keeps its height whatever it says.

use super::snapshot::Snapshot;
use super::widgets::{clipped, short, slot};
use super::{plot, theme};
use crate::engine::detectors::Conclusion;
use crate::settings::Timing;
use crate::spelling::{counted, milliseconds};
use egui::{Rect, RichText, Sides, Ui, vec2};

const VERDICT_HEIGHT: f32 = 22.0;
const DETECTORS_HEIGHT: f32 = 30.0;

/// One detector's column.
struct DetectorState {
    name: &'static str,
    about: &'static str,
    /// Absent where it is not looking.
    findings: Option<u64>,
    summary: String,
    detail: fn(&Snapshot) -> String,
}

/// Why there are no GPU times, for when there are none.
pub fn why_untimed(lab: &Snapshot) -> &'static str {
    match lab.settings.timing {
        _ if lab.capabilities.timestamp_bits == 0 => "This device has no timestamps",
        Timing::Off => "Timing is off, under Instruments",
        _ => "Waiting for the first frames",
    }
}

pub fn frame_time(ui: &mut Ui, lab: &Snapshot) {
    let about = "The time for which any queue is busy with a frame, from timestamps at the ends of its submits. \
        Waiting for vsync is not in it.";
    let times = &lab.answers.times;
    let figure = |ui: &mut Ui| match times.gpu_ms {
        Some(ms) => {
            ui.label(RichText::new(milliseconds(ms)).size(19.0).color(theme::BRIGHT)).on_hover_text(about);
            ui.weak("GPU frame time").on_hover_text(about)
        }
        None => ui.weak(why_untimed(lab)),
    };
    let rate = |ui: &mut Ui| times.interval_ms.map(|interval| ui.weak(format!("{:.0} fps", 1000.0 / interval)));
    Sides::new().height(23.0).show(ui, figure, rate);
    plot::show(ui, times, lab.answers.is_measuring());
}

pub fn detectors(ui: &mut Ui, lab: &Snapshot) {
    let Snapshot { hazards, hazards_without_maintenance9, tags, validation, .. } = *lab;
    let conclusion = Conclusion::of(hazards, validation, tags);
    let color = match conclusion {
        Conclusion::Correct if hazards_without_maintenance9.is_empty() => theme::GOOD,
        Conclusion::Correct | Conclusion::IllegalButUnseen => theme::DOUBTFUL,
        Conclusion::IllegalAndSeen => theme::BAD,
    };
    let (_, bar) = ui.allocate_space(vec2(ui.available_width(), VERDICT_HEIGHT));
    ui.painter().rect_filled(bar, 4, color.gamma_multiply(0.13));
    let words = RichText::new(conclusion.worded(hazards_without_maintenance9)).color(color);
    ui.place(bar, egui::Label::new(words).truncate());

    let (_, row) = ui.allocate_space(vec2(ui.available_width(), DETECTORS_HEIGHT));
    let shares = [0.0, 0.27, 0.56, 1.0].map(|share| egui::lerp(row.x_range(), share));
    for (ends, state) in shares.windows(2).zip(states(lab)) {
        let DetectorState { name, about, findings, summary, detail } = state;
        let column = &mut slot(ui, Rect::from_x_y_ranges(ends[0]..=ends[1], row.y_range()));
        column.spacing_mut().item_spacing.y = 0.0;
        column.label(RichText::new(name).small().weak()).on_hover_text(about);
        let color = findings.map_or(theme::FAINT, |count| if count == 0 { theme::GOOD } else { theme::BAD });
        clipped(column, &summary, 12.5, color, 1).on_hover_ui(|ui| {
            ui.label(Some(detail(lab)).filter(|detail| !detail.is_empty()).unwrap_or(about.into()));
        });
    }
}

fn states(lab: &Snapshot) -> [DetectorState; 3] {
    let Snapshot { hazards, tags, validation, .. } = *lab;
    let checker = DetectorState {
        name: "Checker",
        about: "Judges every plan by the specification, ownership included.",
        findings: Some(hazards.len() as u64),
        summary: counted(hazards.len() as u64, "hazard"),
        detail: |lab| {
            let excused = lab.hazards_without_maintenance9.iter().map(|it| format!("Without maintenance9: {it}"));
            let all = lab.hazards.iter().map(ToString::to_string).chain(excused);
            all.take(if lab.editing.hides_fixes { 0 } else { 3 }).collect::<Vec<_>>().join("\n\n")
        },
    };
    let layer = DetectorState {
        name: "Validation",
        about: "The Khronos layer, with synchronization validation. It does not model ownership.",
        findings: validation.errors,
        summary: validation.errors.map_or("not running".into(), |errors| counted(errors, "error")),
        detail: |Snapshot { validation, .. }| {
            let said = validation.messages.last().filter(|_| validation.errors > Some(0));
            said.map(|message| message.text.chars().take(700).collect()).or(validation.note.clone()).unwrap_or_default()
        },
    };
    let count = || match tags.stale {
        0 => format!("0 wrong of {}", short(tags.checked as f64)),
        stale => format!("{} wrong", short(stale as f64)),
    };
    let frame_tags = DetectorState {
        name: "Frame tags",
        about: "Writers stamp their output with the frame, and readers on the GPU count each stamp that is wrong.",
        findings: lab.settings.tags.then_some(tags.stale),
        summary: if lab.settings.tags { count() } else { "off".into() },
        detail: |Snapshot { tags, .. }| {
            tags.examples.iter().take(3).fold(tags.to_string(), |text, example| format!("{text}\n{example}"))
        },
    };
    [checker, layer, frame_tags]
}
