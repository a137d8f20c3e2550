//! `synclab run` in a window.

use super::options::{DeviceOptions, QueueSource};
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
    window::run("--headless", |event_loop| {
        let (panel, screen) = open_screen(event_loop, options, &options.device, &script)?;
        LabWindow::start(options, script, panel, screen)
    })
}

/// The running lab, and the window that it draws to.
struct LabWindow<'a> {
    options: &'a RunOptions,
    prewarming: Option<Prewarming>,
    session: Session,
    panel: PanelHost,
    screen: Screen,
    size: [u32; 2],
    /// When the window took that size, until the scene has been asked to take it too.
    resized_at: Option<Instant>,
}

fn open_screen(
    event_loop: &ActiveEventLoop,
    options: &RunOptions,
    device: &DeviceOptions,
    script: &Script,
) -> Result<(PanelHost, Screen)> {
    let (panel, choose) = (PanelHost::new(options.inspector), |defaults| script.config.over(defaults));
    let screen = Screen::open(event_loop, device, STARTING_TITLE, &panel.context, choose)?;
    Ok((panel, screen))
}

impl<'a> LabWindow<'a> {
    fn start(options: &'a RunOptions, script: Script, panel: PanelHost, mut screen: Screen) -> Result<Self> {
        let context = DeviceContext::new(Pipelines::new(&screen.device, options.shaders()));
        // A run of so many frames presents exactly those.
        if script.last_frame.is_none() {
            splash::present(&mut screen, &context)?;
        }
        let session = Session::start(options, script, context, Some(screen.first_size))?;
        screen.window.set_title(TITLE);
        Ok(Self { options, prewarming: None, session, panel, size: screen.first_size, resized_at: None, screen })
    }
}

impl WindowContent for LabWindow<'_> {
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

    /// Queues are chosen when the instance is made, so all that hangs on it is made anew.
    fn go_on(self, event_loop: &ActiveEventLoop) -> Result<Self> {
        let Some(emulates) = self.session.requests.emulated_queue else { return Ok(self) };
        let Self { options, prewarming, session, panel, screen, .. } = self;
        let position = screen.window.outer_position();
        drop(prewarming);
        let handover = panel.hand_over(&session.engine, &session.requests);
        let mut script = session.hand_over()?;
        script.config.assign(&format!("size={}x{}", self.size[0], self.size[1]))?;
        drop(screen);

        let open = |emulates| {
            let queues = Some(if emulates { QueueSource::Split } else { QueueSource::Native });
            open_screen(event_loop, options, &DeviceOptions { queues, ..options.device.clone() }, &script)
        };
        let ((panel, screen), refusal) = match open(emulates) {
            Ok(opened) => (opened, None),
            Err(failure) => (open(!emulates)?, Some(failure.to_string())),
        };
        position.into_iter().for_each(|position| screen.window.set_outer_position(position));
        let mut next = Self::start(options, script, panel, screen)?;
        next.session.requests.message = refusal;
        next.panel.take_over(handover, &mut next.session.engine, &mut next.session.requests);
        Ok(next)
    }

    fn close(self) -> Result<Outcome> {
        let Self { prewarming, mut session, panel, screen, .. } = self;
        session.wind_up(Target::default())?;
        drop((prewarming, panel, screen));
        session.report()
    }
}
