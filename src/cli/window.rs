//! `synclab run` in a window.

use super::run_options::RunOptions;
use super::script::Script;
use super::session::Session;
use super::terminal::{self, Outcome};
use crate::engine::prewarm::Prewarming;
use crate::engine::{DeviceContext, Target};
use crate::error::{Error, Result};
use crate::gpu::adapter::Adapter;
use crate::gpu::device::Device;
use crate::gpu::instance::Instance;
use crate::gpu::overlay::Overlay;
use crate::gpu::pipelines::Pipelines;
use crate::gpu::surface::Surface;
use crate::gpu::swapchain::Swapchain;
use crate::panel_host::PanelHost;
use crate::settings::Settings;
use std::sync::Arc;
use std::time::{Duration, Instant};
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::{StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::raw_window_handle::HasDisplayHandle;
use winit::window::{Window, WindowId};

/// How long a window that cannot be drawn to rests before it tries again.
const REST: Duration = Duration::from_millis(50);
const TITLE: &str = "synclab";
/// The window stays black until the work is measured and its shaders are compiled.
const STARTING_TITLE: &str = "synclab: calibrating and compiling shaders...";

pub fn run(options: &RunOptions) -> Result<Outcome> {
    let script = Some(Script::read(options)?);
    let advice = "Set DISPLAY or WAYLAND_DISPLAY, or run with --headless.";
    let event_loop =
        EventLoop::new().map_err(|_| Error::Machine(format!("there is no display to open a window on. {advice}")))?;
    let mut application = Application { options, script, lab: None, outcome: None };
    event_loop
        .run_app(&mut application)
        .map_err(|cause| Error::Machine(format!("the connection to the display broke ({cause})")))?;
    application.outcome.unwrap_or_else(|| Err(Error::Machine("the display closed before the window opened".into())))
}

struct Application<'a> {
    options: &'a RunOptions,
    script: Option<Script>,
    lab: Option<LabWindow>,
    outcome: Option<Result<Outcome>>,
}

/// The window, and all that draws to it.
struct LabWindow {
    prewarming: Option<Prewarming>,
    session: Session,
    overlay: Overlay,
    swapchain: Swapchain,
    panel: PanelHost,
    input: egui_winit::State,
    /// The last size that the scene was asked to take, whether or not that fitted.
    asked_size: [u32; 2],
    window: Arc<Window>,
}

impl Application<'_> {
    fn fail(&mut self, event_loop: &ActiveEventLoop, failure: Error) {
        (self.lab, self.outcome) = (None, Some(Err(failure)));
        event_loop.exit();
    }
}

impl ApplicationHandler for Application<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match self.script.take().map(|script| LabWindow::open(event_loop, self.options, script)) {
            Some(Ok(lab)) => self.lab = Some(lab),
            Some(Err(failure)) => self.fail(event_loop, failure),
            None => {}
        }
    }

    fn new_events(&mut self, event_loop: &ActiveEventLoop, cause: StartCause) {
        if let (Some(lab), StartCause::ResumeTimeReached { .. }) = (&self.lab, cause) {
            lab.window.request_redraw();
            event_loop.set_control_flow(ControlFlow::wait_duration(REST));
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(lab) = &mut self.lab else { return };
        let _ = lab.input.on_window_event(&lab.window, &event);
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::RedrawRequested if !lab.session.is_over() => match lab.redraw() {
                Ok(drew) => {
                    if drew {
                        lab.window.request_redraw();
                    }
                    // A hidden window may get no further redraw, and must still notice Ctrl-C.
                    event_loop.set_control_flow(ControlFlow::wait_duration(REST));
                }
                Err(failure) => self.fail(event_loop, failure),
            },
            _ => {}
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        if self.lab.as_ref().is_some_and(|lab| lab.session.is_over()) {
            event_loop.exit();
        }
    }

    /// The surface has to go while the display is still connected.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        if let Some(lab) = self.lab.take() {
            self.outcome = Some(lab.close());
        }
    }
}

impl LabWindow {
    fn open(event_loop: &ActiveEventLoop, options: &RunOptions, script: Script) -> Result<Self> {
        let no_window = |cause: &dyn std::fmt::Display| Error::Machine(format!("cannot open a window: {cause}"));
        let display = event_loop.display_handle().map_err(|cause| no_window(&cause))?;
        let instance = Instance::new(options.device.validate, Some(display.as_raw()))?;
        let candidates = instance.candidates(options.device.device.as_deref())?;

        let mut defaults = Settings::for_device(candidates[0].capabilities());
        let monitor = event_loop.primary_monitor().or_else(|| event_loop.available_monitors().next());
        if let Some(monitor) = &monitor {
            let screen: [u32; 2] = monitor.size().into();
            let fitted = |axis: usize| {
                (f64::from(defaults.size[axis]) * monitor.scale_factor()).min(0.9 * f64::from(screen[axis]))
            };
            defaults.size = [0, 1].map(|axis| (fitted(axis) as u32).max(480));
        }
        let Settings { size, vsync, .. } = script.config.over(defaults);
        // A Wayland window starts at scale 1 and keeps its logical size, so pixels would be multiplied by the scale.
        let logical = PhysicalSize::<u32>::from(size).to_logical::<f64>(monitor.map_or(1.0, |it| it.scale_factor()));
        let attributes = Window::default_attributes().with_title(STARTING_TITLE).with_inner_size(logical);
        let window = Arc::new(event_loop.create_window(attributes).map_err(|cause| no_window(&cause))?);
        let (device, mut swapchain) =
            first_that_presents(&instance, &Surface::new(&instance, &window)?, &candidates, vsync)?;

        let size = swapchain.refresh(vsync)?.unwrap_or(size);
        let session = Session::start(
            options,
            script,
            DeviceContext::new(Pipelines::new(&device, options.shaders())),
            Some(size),
        )?;
        let panel = PanelHost::new(options.inspector);
        let scale = Some(window.scale_factor() as f32);
        let input = egui_winit::State::new(panel.context.clone(), egui::ViewportId::ROOT, &window, scale, None, None);
        window.set_title(TITLE);
        window.request_redraw();
        let overlay = Overlay::new(&device, swapchain.format)?;
        Ok(Self { prewarming: None, session, overlay, swapchain, panel, input, asked_size: size, window })
    }

    /// Returns whether there was anything to draw on.
    fn redraw(&mut self) -> Result<bool> {
        let session = &mut self.session;
        session.before_frame()?;
        let refreshed = self.swapchain.refresh(session.engine.settings().vsync);
        let Some(size) = refreshed.map_err(|failure| session.abort(failure))? else { return Ok(false) };
        if std::mem::replace(&mut self.asked_size, size) != size {
            session.try_settings(&Settings { size, ..session.engine.settings().clone() })?;
        }

        let started = Instant::now();
        let input = self.input.take_egui_input(&self.window);
        let mut output = self.panel.run(input, &mut session.engine, &mut session.requests);
        self.input.handle_platform_output(&self.window, std::mem::take(&mut output.platform_output));
        self.overlay.update(&self.panel.context, output);
        let panel_time = started.elapsed();
        if let Some(settings) = session.requests.settings.take() {
            let made = session.try_settings(&settings)?;
            if let Some(edits) = session.requests.edits.take().filter(|_| made) {
                session.engine.set_edits(edits);
            }
            self.prewarming = None;
        }

        let acquired = self.swapchain.acquire().map_err(|failure| session.abort(failure))?;
        let Some(image) = acquired else { return Ok(false) };
        let overlay = Some(&mut self.overlay);
        session.frame(Target { swapchain_image: Some(&image), overlay, panel_time, ..Target::default() })?;
        self.swapchain.present(image).map_err(|failure| session.abort(failure))?;
        self.prewarming.get_or_insert_with(|| Prewarming::of_switches(&session.engine));
        Ok(true)
    }

    fn close(self) -> Result<Outcome> {
        let Self { prewarming, mut session, overlay, swapchain, .. } = self;
        session.wind_up(Target::default())?;
        drop((prewarming, overlay, swapchain));
        session.report()
    }
}

/// On a laptop with two GPUs, one may claim the surface and still fail to make a swapchain for it.
fn first_that_presents(
    instance: &Arc<Instance>,
    surface: &Arc<Surface>,
    candidates: &[Adapter],
    vsync: bool,
) -> Result<(Arc<Device>, Swapchain)> {
    let mut failures = Vec::new();
    for adapter in candidates {
        let open = || {
            let device = Device::new(instance, adapter)?;
            Swapchain::new(&device, surface, vsync).map(|swapchain| (device, swapchain))
        };
        match surface.suits(adapter).then(open) {
            Some(Ok(opened)) => {
                failures.iter().for_each(|failure| terminal::warn(format_args!("passed over {failure}")));
                return Ok(opened);
            }
            Some(Err(failure)) => failures.push(format!("{}: {failure}", adapter.info().name)),
            None => failures.push(format!("{}: it cannot present to this display", adapter.info().name)),
        }
    }
    Err(Error::Machine(format!("no GPU can draw to the window ({}). --headless needs no window.", failures.join("; "))))
}
