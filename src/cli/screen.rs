//! A window with all that it takes to draw egui on it.

use super::options::DeviceOptions;
use super::terminal;
use crate::error::{Error, Result};
use crate::gpu::adapter::Adapter;
use crate::gpu::device::Device;
use crate::gpu::instance::Instance;
use crate::gpu::overlay::Overlay;
use crate::gpu::surface::Surface;
use crate::gpu::swapchain::Swapchain;
use crate::settings::Settings;
use std::sync::Arc;
use std::time::{Duration, Instant};
use winit::dpi::PhysicalSize;
use winit::event::WindowEvent;
use winit::event_loop::ActiveEventLoop;
use winit::raw_window_handle::HasDisplayHandle;
use winit::window::{Icon, Window};

/// X11 tells whether a window is minimized only by a round trip, which not every frame should pay for.
const MINIMIZED_POLL: Duration = Duration::from_millis(250);

/// The window, its swapchain, and egui's way in and out.
pub struct Screen {
    pub overlay: Overlay,
    pub swapchain: Swapchain,
    pub device: Arc<Device>,
    /// The size that the swapchain started with.
    pub first_size: [u32; 2],
    input: egui_winit::State,
    seen_open_at: Instant,
    pub window: Arc<Window>,
}

impl Screen {
    /// `choose` sets the size and vsync over defaults that fit the monitor.
    pub fn open(
        event_loop: &ActiveEventLoop,
        options: &DeviceOptions,
        title: &str,
        context: &egui::Context,
        choose: impl FnOnce(Settings) -> Settings,
    ) -> Result<Self> {
        let no_window = |cause: &dyn std::fmt::Display| Error::Machine(format!("cannot open a window: {cause}"));
        let display = event_loop.display_handle().map_err(|cause| no_window(&cause))?;
        let instance = options.instance(Some(display.as_raw()))?;
        let candidates = instance.candidates(options.device.as_deref())?;

        let mut defaults = Settings::for_device(candidates[0].capabilities());
        let monitor = event_loop.primary_monitor().or_else(|| event_loop.available_monitors().next());
        if let Some(monitor) = &monitor {
            let screen: [u32; 2] = monitor.size().into();
            let fitted = |axis: usize| {
                (f64::from(defaults.size[axis]) * monitor.scale_factor()).min(0.9 * f64::from(screen[axis]))
            };
            defaults.size = [0, 1].map(|axis| (fitted(axis) as u32).max(480));
        }
        let Settings { size, vsync, .. } = choose(defaults);
        // A Wayland window starts at scale 1 and keeps its logical size, so pixels would be multiplied by the scale.
        let logical = PhysicalSize::<u32>::from(size).to_logical::<f64>(monitor.map_or(1.0, |it| it.scale_factor()));
        let attributes =
            Window::default_attributes().with_title(title).with_inner_size(logical).with_window_icon(icon());
        let window = Arc::new(event_loop.create_window(attributes).map_err(|cause| no_window(&cause))?);
        let (device, mut swapchain) =
            first_that_presents(&instance, &Surface::new(&instance, &window)?, &candidates, vsync)?;

        let first_size = swapchain.refresh(vsync)?.unwrap_or(size);
        let scale = Some(window.scale_factor() as f32);
        let input = egui_winit::State::new(context.clone(), egui::ViewportId::ROOT, &window, scale, None, None);
        Ok(Self {
            overlay: Overlay::new(&device, swapchain.format)?,
            swapchain,
            device,
            first_size,
            input,
            seen_open_at: Instant::now(),
            window,
        })
    }

    /// Not every system takes a minimized window's size away, which would stop the drawing by itself.
    pub fn is_minimized(&mut self) -> bool {
        if self.window.has_focus() || self.seen_open_at.elapsed() < MINIMIZED_POLL {
            return false;
        }
        let is_minimized = self.window.is_minimized() == Some(true);
        if !is_minimized {
            self.seen_open_at = Instant::now();
        }
        is_minimized
    }

    pub fn take_event(&mut self, event: &WindowEvent) {
        if self.input.on_window_event(&self.window, event).repaint {
            self.window.request_redraw();
        }
    }

    /// Has `run` lay out a frame from the input so far, and keeps any result in the overlay.
    pub fn lay_out(&mut self, run: impl FnOnce(egui::RawInput) -> Option<egui::FullOutput>) {
        let Some(mut output) = run(self.input.take_egui_input(&self.window)) else { return };
        self.input.handle_platform_output(&self.window, std::mem::take(&mut output.platform_output));
        self.overlay.update(self.input.egui_ctx(), output);
    }
}

/// The one that the build script has linked in. Other systems take a window's icon from an installed desktop entry.
fn icon() -> Option<Icon> {
    cfg_select! {
        windows => winit::platform::windows::IconExtWindows::from_resource(1, None).ok(),
        _ => None,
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
