//! `synclab run` with no window.

use super::offscreen::{encode_png, unattended_input};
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

/// The panel's clock runs as it would on a common display.
const FRAMES_A_SECOND: f64 = 60.0;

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
            // Before the last frame a second passes, so that all that a screenshot shows is due anew.
            let seconds = session.engine.frames() as f64 / FRAMES_A_SECOND + f64::from(session.next_frame_is_last());
            let input = unattended_input(session.engine.settings().size, seconds);
            if let Some(output) = panel.run(input, &mut session.engine, &mut session.requests) {
                overlay.update(&panel.context, output);
            }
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
