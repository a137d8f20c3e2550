//! Presents one frame that says what the window is waiting for.

use super::offscreen::backdrop;
use super::screen::Screen;
use crate::engine::{DeviceContext, Engine, Target};
use crate::error::Result;
use crate::gpu::overlay::Overlay;
use crate::ui;

/// It has an engine and an overlay of its own, so the lab's frames and their count are as they would be without it.
pub fn present(screen: &mut Screen, context: &DeviceContext) -> Result<()> {
    let (size, scale) = (screen.first_size, screen.window.scale_factor() as f32);
    let points = egui::vec2(size[0] as f32, size[1] as f32) / scale;
    let mut input =
        egui::RawInput { screen_rect: Some(egui::Rect::from_min_size(egui::Pos2::ZERO, points)), ..Default::default() };
    input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(scale);
    let (egui, mut overlay) = (egui::Context::default(), Overlay::new(&screen.device, screen.swapchain.format)?);
    overlay.update(&egui, egui.run_ui(input, ui::splash));

    let mut engine = Engine::new(context, &backdrop(size))?;
    let Some(image) = screen.swapchain.acquire()? else { return Ok(()) };
    engine.frame(Target { swapchain_image: Some(&image), overlay: Some(&mut overlay), ..Target::default() })?;
    screen.swapchain.present(image)?;
    engine.finish()
}
