//! `synclab run` in a window.

use super::run_options::RunOptions;
use super::screen::Screen;
use super::script::Script;
use super::session::Session;
use super::splash;
use super::terminal::Outcome;
use super::window::{self, WindowContent};
use crate::engine::prewarm::Prewarming;
use crate::engine::{DeviceContext, Target};
use crate::error::Result;
use crate::gpu::pipelines::Pipelines;
use crate::panel_host::PanelHost;
use crate::settings::Settings;
use std::time::{Duration, Instant};
use winit::event_loop::ActiveEventLoop;

const TITLE: &str = "synclab";
const STARTING_TITLE: &str = "synclab: calibrating and compiling shaders...";
/// The scene is stretched over the window until that has kept its size for this long, so a drag rebuilds no target.
const RESIZE_PAUSE: Duration = Duration::from_millis(200);

pub fn run(options: &RunOptions) -> Result<Outcome> {
    let script = Script::read(options)?;
    window::run("--headless", |event_loop| LabWindow::open(event_loop, options, script))
}

/// The running lab, and the window that it draws to.
struct LabWindow {
    prewarming: Option<Prewarming>,
    session: Session,
    panel: PanelHost,
    screen: Screen,
    size: [u32; 2],
    /// When the window took that size, until the scene has been asked to take it too.
    resized_at: Option<Instant>,
}

impl LabWindow {
    fn open(event_loop: &ActiveEventLoop, options: &RunOptions, script: Script) -> Result<Self> {
        let (panel, choose) = (PanelHost::new(options.inspector), |defaults| script.config.over(defaults));
        let mut screen = Screen::open(event_loop, &options.device, STARTING_TITLE, &panel.context, choose)?;
        let context = DeviceContext::new(Pipelines::new(&screen.device, options.shaders()));
        // A run of so many frames presents exactly those.
        if script.last_frame.is_none() {
            splash::present(&mut screen, &context)?;
        }
        let session = Session::start(options, script, context, Some(screen.first_size))?;
        screen.window.set_title(TITLE);
        Ok(Self { prewarming: None, session, panel, size: screen.first_size, resized_at: None, screen })
    }
}

impl WindowContent for LabWindow {
    fn screen(&mut self) -> &mut Screen {
        &mut self.screen
    }

    fn redraw(&mut self) -> Result<bool> {
        let (session, screen) = (&mut self.session, &mut self.screen);
        session.before_frame()?;
        let refreshed = screen.swapchain.refresh(session.engine.settings().vsync);
        let Some(size) = refreshed.map_err(|failure| session.abort(failure))? else { return Ok(false) };
        if std::mem::replace(&mut self.size, size) != size {
            self.resized_at = Some(Instant::now());
        } else if self.resized_at.take_if(|at| at.elapsed() > RESIZE_PAUSE).is_some() {
            session.try_settings(&Settings { size, ..session.engine.settings().clone() })?;
        }

        let started = Instant::now();
        screen.lay_out(|input| self.panel.run(input, &mut session.engine, &mut session.requests));
        let panel_time = started.elapsed();
        if let Some(settings) = session.requests.settings.take() {
            let made = session.try_settings(&settings)?;
            if let Some(edits) = session.requests.edits.take().filter(|_| made) {
                session.engine.set_edits(edits);
            }
            self.prewarming = None;
        }

        let acquired = screen.swapchain.acquire().map_err(|failure| session.abort(failure))?;
        let Some(image) = acquired else { return Ok(false) };
        let overlay = Some(&mut screen.overlay);
        session.frame(Target { swapchain_image: Some(&image), overlay, panel_time, ..Target::default() })?;
        screen.swapchain.present(image).map_err(|failure| session.abort(failure))?;
        self.prewarming.get_or_insert_with(|| Prewarming::of_switches(&session.engine));
        Ok(true)
    }

    fn wakes(&mut self) -> bool {
        true
    }

    fn is_over(&self) -> bool {
        self.session.is_over()
    }

    fn close(self) -> Result<Outcome> {
        let Self { prewarming, mut session, panel, screen, .. } = self;
        session.wind_up(Target::default())?;
        drop((prewarming, panel, screen));
        session.report()
    }
}
