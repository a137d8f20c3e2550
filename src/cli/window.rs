//! The event loop of the one window, which shows the lab or a file.

use super::screen::Screen;
use super::terminal::Outcome;
use crate::error::{Error, Result};
use std::time::Duration;
use winit::application::ApplicationHandler;
use winit::event::{StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::WindowId;

/// How long a window with nothing to draw rests before it is asked again.
const REST: Duration = Duration::from_millis(50);

/// What a window shows.
pub trait WindowContent: Sized {
    fn screen(&mut self) -> &mut Screen;

    /// Returns whether the next frame should follow at once.
    fn redraw(&mut self) -> Result<bool>;

    /// Whether there is something new to draw after a rest. Input always leads to a frame.
    fn wakes(&mut self) -> bool;

    fn is_over(&self) -> bool;

    /// Called after each frame. Returns what the next one is to show, which may have a new window.
    fn go_on(self, _: &ActiveEventLoop) -> Result<Self> {
        Ok(self)
    }

    fn close(self) -> Result<Outcome>;
}

struct Application<Content, Open> {
    open: Option<Open>,
    content: Option<Content>,
    outcome: Option<Result<Outcome>>,
}

/// `without_display` is the option that makes do with no window.
pub fn run<Content: WindowContent>(
    without_display: &str,
    open: impl FnOnce(&ActiveEventLoop) -> Result<Content>,
) -> Result<Outcome> {
    let advice = format!("Set DISPLAY or WAYLAND_DISPLAY, or run with {without_display}.");
    let event_loop =
        EventLoop::new().map_err(|_| Error::Machine(format!("there is no display to open a window on. {advice}")))?;
    let mut application = Application { open: Some(open), content: None, outcome: None };
    event_loop
        .run_app(&mut application)
        .map_err(|cause| Error::Machine(format!("the connection to the display broke ({cause})")))?;
    application.outcome.unwrap_or_else(|| Err(Error::Machine("the display closed before the window opened".into())))
}

impl<Content: WindowContent, Open> Application<Content, Open> {
    fn redraw(&mut self, event_loop: &ActiveEventLoop) -> Result<()> {
        let Some(mut content) = self.content.take() else { return Ok(()) };
        let follows_at_once = content.redraw()?;
        let content = self.content.insert(content.go_on(event_loop)?);
        if follows_at_once {
            content.screen().window.request_redraw();
        }
        // A hidden window may get no further redraw, and must still notice Ctrl-C.
        event_loop.set_control_flow(ControlFlow::wait_duration(REST));
        Ok(())
    }

    fn fail(&mut self, event_loop: &ActiveEventLoop, failure: Error) {
        (self.content, self.outcome) = (None, Some(Err(failure)));
        event_loop.exit();
    }
}

impl<Content: WindowContent, Open: FnOnce(&ActiveEventLoop) -> Result<Content>> ApplicationHandler
    for Application<Content, Open>
{
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match self.open.take().map(|open| open(event_loop)) {
            Some(Ok(content)) => self.content.insert(content).screen().window.request_redraw(),
            Some(Err(failure)) => self.fail(event_loop, failure),
            None => {}
        }
    }

    fn new_events(&mut self, event_loop: &ActiveEventLoop, cause: StartCause) {
        if let (Some(content), StartCause::ResumeTimeReached { .. }) = (&mut self.content, cause) {
            if content.wakes() {
                content.screen().window.request_redraw();
            }
            event_loop.set_control_flow(ControlFlow::wait_duration(REST));
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, window: WindowId, event: WindowEvent) {
        let Some(content) = &mut self.content else { return };
        match event {
            _ if window != content.screen().window.id() => {}
            WindowEvent::CloseRequested | WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::RedrawRequested if content.screen().is_minimized() => {
                event_loop.set_control_flow(ControlFlow::wait_duration(REST));
            }
            WindowEvent::RedrawRequested if !content.is_over() => {
                self.redraw(event_loop).unwrap_or_else(|failure| self.fail(event_loop, failure));
            }
            WindowEvent::RedrawRequested => {}
            _ => content.screen().take_event(&event),
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        if self.content.as_ref().is_some_and(WindowContent::is_over) {
            event_loop.exit();
        }
    }

    /// The surface has to go while the display is still connected.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        if let Some(content) = self.content.take() {
            self.outcome = Some(content.close());
        }
    }
}
