//! What it takes to draw egui with no display, and to save the result.

use crate::settings::{Scene, Settings, Timing};

/// A screen of this size that nobody touches, at the scale that a display of its height usually has.
pub fn unattended_input([width, height]: [u32; 2], seconds: f64) -> egui::RawInput {
    let scale = (height as f32 / 240.0).floor().max(4.0) / 4.0;
    let mut input = egui::RawInput {
        screen_rect: Some(egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(width as f32, height as f32) / scale)),
        time: Some(seconds),
        // So that animations are over at once.
        predicted_dt: 1.0,
        ..Default::default()
    };
    input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(scale);
    input
}

/// Alpha is left out: it holds frame tags, not coverage.
pub fn encode_png([width, height]: [u32; 2], rgba: &[u8]) -> Vec<u8> {
    let texels = rgba.as_chunks::<4>().0.iter().take(width as usize * height as usize);
    let rgb: Vec<u8> = texels.flat_map(|&[red, green, blue, _]| [red, green, blue]).collect();
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(&rgb));
    written.expect("the pixels match the header, and memory takes every write");
    file
}

/// With these the lab's engine draws egui over nothing.
pub fn backdrop(size: [u32; 2]) -> Settings {
    Settings { scene: Scene::None, size, tags: false, timing: Timing::Off, use_async: false, ..Settings::default() }
}
