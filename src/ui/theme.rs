//! Colours and type.

use crate::answers::Tone;
use crate::sync::plan::QueueId;
use crate::sync::strategy::queue_color;
use egui::{Color32, FontId, TextStyle, vec2};

pub const BRIGHT: Color32 = Color32::from_rgb(240, 243, 250);
pub const TEXT: Color32 = Color32::from_rgb(196, 203, 218);
pub const FAINT: Color32 = Color32::from_rgb(128, 137, 158);
pub const GOOD: Color32 = Color32::from_rgb(96, 214, 150);
pub const DOUBTFUL: Color32 = Color32::from_rgb(245, 200, 90);
pub const BAD: Color32 = Color32::from_rgb(255, 104, 112);
pub const EVENT: Color32 = Color32::from_rgb(200, 140, 255);
/// What the shaders tint a wrong read with: `WRONG_TINT` in shaders/tags.glsl, as it is displayed.
pub const WRONG_READ: Color32 = Color32::from_rgb(240, 36, 20);
pub const LINE: Color32 = Color32::from_rgb(36, 41, 58);
const ACCENT: Color32 = Color32::from_rgb(40, 92, 166);
pub const WELL: Color32 = Color32::from_rgb(22, 26, 38);

/// A queue's colour, which its labels in a capture have too.
pub fn queue(queue: QueueId) -> Color32 {
    let [red, green, blue] = queue_color(queue).map(|channel| (channel * 255.0).round() as u8);
    Color32::from_rgb(red, green, blue)
}

pub fn tone(tone: Tone) -> Color32 {
    match tone {
        Tone::Better => GOOD,
        Tone::Worse => DOUBTFUL,
        Tone::Even => BRIGHT,
        Tone::Open => TEXT,
        Tone::Wrong => BAD,
    }
}

/// The button for the likeliest next step.
pub fn inviting(words: &str) -> egui::Button<'static> {
    egui::Button::new(egui::RichText::new(words).color(BRIGHT)).fill(ACCENT)
}

/// What lies over both the panel and the scene.
pub fn sheet() -> egui::Frame {
    egui::Frame::NONE.fill(WELL).stroke((1.0, LINE)).corner_radius(6).inner_margin(12)
}

pub fn glass() -> egui::Frame {
    egui::Frame::NONE
        .fill(Color32::from_rgba_unmultiplied(11, 13, 21, 232))
        .inner_margin(egui::Margin::symmetric(12, 9))
}

pub fn install(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    context.all_styles_mut(|style| {
        style.text_styles.extend([
            (TextStyle::Heading, FontId::proportional(20.0)),
            (TextStyle::Body, FontId::proportional(13.0)),
            (TextStyle::Button, FontId::proportional(12.5)),
            (TextStyle::Small, FontId::proportional(11.0)),
            (TextStyle::Monospace, FontId::monospace(10.5)),
        ]);
        style.interaction.selectable_labels = false;
        style.interaction.tooltip_delay = 0.3;
        style.spacing.item_spacing = vec2(6.0, 4.0);
        style.spacing.button_padding = vec2(7.0, 2.0);
        style.spacing.scroll = egui::style::ScrollStyle::thin();
        style.spacing.tooltip_width = 340.0;

        let visuals = &mut style.visuals;
        visuals.weak_text_color = Some(FAINT);
        visuals.selection.bg_fill = ACCENT;
        visuals.selection.stroke.color = BRIGHT;
        visuals.slider_trailing_fill = true;
        (visuals.window_fill, visuals.extreme_bg_color) = (WELL, WELL);
        visuals.widgets.noninteractive.fg_stroke.color = TEXT;
        visuals.widgets.noninteractive.bg_stroke.color = LINE;
        for (widget, fill) in [
            (&mut visuals.widgets.inactive, Color32::from_rgb(32, 37, 54)),
            (&mut visuals.widgets.hovered, Color32::from_rgb(48, 56, 80)),
            (&mut visuals.widgets.active, Color32::from_rgb(60, 72, 104)),
        ] {
            (widget.bg_fill, widget.weak_bg_fill, widget.fg_stroke.color) = (fill, fill, TEXT);
            widget.corner_radius = 4.into();
        }
    });
}
