//! `synclab run` with no window.

use super::run_options::RunOptions;
use super::script::Script;
use super::session::Session;
use super::terminal::Outcome;
use crate::engine::Target;
use crate::error::Result;
use crate::gpu::overlay::Overlay;
use crate::panel_host::PanelHost;
use crate::scene::PICTURE;
use crate::scene::frame::LDR;
use std::time::Instant;

pub fn run(options: &RunOptions) -> Result<Outcome> {
    let script = Script::read(options)?;
    let mut session = Session::start(options, script, options.device.open_headless(options.shaders())?, None)?;
    let mut panel = match options.panel || options.inspector {
        true => Some((PanelHost::new(options.inspector), Overlay::new(session.engine.device(), LDR)?)),
        false => None,
    };
    let read_back = options.screenshot.as_ref().map(|_| PICTURE);

    while !session.is_over() {
        session.before_frame()?;
        let started = Instant::now();
        if let Some((panel, overlay)) = &mut panel {
            let input = unattended_input(session.engine.settings().size, session.engine.frames());
            let output = panel.run(input, &mut session.engine, &mut session.requests);
            overlay.update(&panel.context, output);
        }
        let (overlay, panel_time) = (panel.as_mut().map(|(_, overlay)| overlay), started.elapsed());
        let read_back = read_back.filter(|_| session.next_frame_is_last());
        session.frame(Target { overlay, panel_time, read_back, delimit: true, ..Target::default() })?;
    }
    session.wind_up(Target { overlay: panel.as_mut().map(|(_, overlay)| overlay), read_back, ..Target::default() })?;
    if read_back.is_some() {
        session.save_screenshot(encode_png)?;
    }
    drop(panel);
    session.report()
}

/// A screen of this size that nobody touches, at the scale that a display of its height usually has.
fn unattended_input([width, height]: [u32; 2], frame: u64) -> egui::RawInput {
    let scale = (height as f32 / 240.0).floor().max(4.0) / 4.0;
    let mut input = egui::RawInput {
        screen_rect: Some(egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(width as f32, height as f32) / scale)),
        // A second a frame, so that animations are over at once.
        time: Some(frame as f64),
        predicted_dt: 1.0,
        ..Default::default()
    };
    input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(scale);
    input
}

/// Alpha is left out: it holds frame tags, not coverage.
fn encode_png([width, height]: [u32; 2], rgba: &[u8]) -> Vec<u8> {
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
