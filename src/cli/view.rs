//! `synclab view`: a plan file, a config or a recording in the lab's views.

use super::offscreen::{backdrop, encode_png, unattended_input};
use super::options::DeviceOptions;
use super::screen::Screen;
use super::terminal::{self, Outcome};
use super::viewed_file::{FileWatch, ViewedFile};
use super::window::{self, WindowContent};
use crate::engine::{DeviceContext, Engine, Target};
use crate::error::{Error, Result};
use crate::gpu::overlay::Overlay;
use crate::gpu::pipelines::Pipelines;
use crate::gpu::shaders::ShaderSource;
use crate::scene::PICTURE;
use crate::scene::frame::LDR;
use crate::settings::Settings;
use crate::spelling::one_line;
use crate::ui::{self, FileViewer};
use crate::{files, interrupt};
use clap::Args;
use std::path::PathBuf;
use std::time::Instant;
use winit::event_loop::ActiveEventLoop;

const SCREENSHOT_SIZE: [u32; 2] = [1600, 900];
/// egui sizes some things by what they took in the frame before.
const SETTLING_FRAMES: u64 = 3;

/// The command line of `synclab view`.
#[derive(Args)]
pub struct ViewOptions {
    /// A plan file, a config, a preset or a recording
    file: PathBuf,
    /// Save a picture of the window in place of opening it; needs no display
    #[arg(long, value_name = "FILE.png")]
    screenshot: Option<PathBuf>,
    /// The size of the window or the picture
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// Show this frame of a recording, counted from 0
    #[arg(long, value_name = "N")]
    frame: Option<u64>,
    /// The GPU that draws, by its index or a part of its name; by default the best one
    #[arg(long, value_name = "INDEX_OR_NAME")]
    device: Option<String>,
}

fn parse_size(text: &str) -> Result<[u32; 2], String> {
    let mut settings = Settings::default();
    settings.set("size", text).map(|()| settings.size)
}

pub fn run(options: &ViewOptions) -> Result<Outcome> {
    let file = ViewedFile::new(&options.file, options.frame)?;
    let (context, mut viewer) = (egui::Context::default(), FileViewer::new(&files::shown(&options.file)));
    ui::install_theme(&context);
    let device = DeviceOptions::native(options.device.clone());
    let inputs = [("the file to view", &*options.file)];
    let [screenshot] = files::prepare_outputs(&inputs, [("--screenshot", "png", options.screenshot.as_deref())])?;
    // A recording may take a while, so its window opens first and says so.
    let reads_now = !file.is_recording() || screenshot.is_some();
    let watch = FileWatch::new(file.clone(), reads_now);
    if reads_now {
        viewer.take(Ok(file.read()?));
    }
    match screenshot {
        Some(output) => output
            .replace(&draw(&device, options.size.unwrap_or(SCREENSHOT_SIZE), &context, &mut viewer)?)
            .map(|()| Outcome::Clean),
        None => window::run("--screenshot", |event_loop| {
            ViewWindow::open(event_loop, options, &device, context, viewer, watch)
        }),
    }
}

fn draw(device: &DeviceOptions, size: [u32; 2], context: &egui::Context, viewer: &mut FileViewer) -> Result<Vec<u8>> {
    let mut engine = Engine::new(&device.open_headless(ShaderSource::default())?, &backdrop(size))?;
    let mut overlay = Overlay::new(engine.device(), LDR)?;
    for frame in 0..SETTLING_FRAMES {
        overlay.update(context, context.run_ui(unattended_input(size, frame as f64), |ui| viewer.show(ui)));
    }
    engine.frame(Target { overlay: Some(&mut overlay), read_back: Some(PICTURE), ..Target::default() })?;
    engine.finish()?;
    Ok(encode_png(size, &engine.read_back()?))
}

/// The viewer in a window, which is drawn only when something changes.
struct ViewWindow {
    engine: Engine,
    screen: Screen,
    context: egui::Context,
    viewer: FileViewer,
    watch: FileWatch,
    /// When egui next wants to be drawn with no input, as for a tooltip.
    due: Option<Instant>,
    /// The file could not be read the first time.
    failure: Option<Error>,
}

impl ViewWindow {
    fn open(
        event_loop: &ActiveEventLoop,
        options: &ViewOptions,
        device: &DeviceOptions,
        context: egui::Context,
        viewer: FileViewer,
        watch: FileWatch,
    ) -> Result<Self> {
        let title = format!("{} - synclab", one_line(&files::shown(&options.file)));
        let choose = |fitted: Settings| backdrop(options.size.unwrap_or(fitted.size));
        let screen = Screen::open(event_loop, device, &title, &context, choose)?;
        let pipelines = Pipelines::new(&screen.device, ShaderSource::default());
        let engine = Engine::new(&DeviceContext::new(pipelines), &backdrop(screen.first_size))?;
        interrupt::catch();
        Ok(Self { engine, screen, context, viewer, watch, due: None, failure: None })
    }
}

impl WindowContent for ViewWindow {
    fn screen(&mut self) -> &mut Screen {
        &mut self.screen
    }

    fn redraw(&mut self) -> Result<bool> {
        // While the pointer moves, the window never rests.
        self.wakes();
        self.due = Some(Instant::now());
        let Some(size) = self.screen.swapchain.refresh(true)? else { return Ok(false) };
        if size != self.engine.settings().size {
            self.engine.apply(&backdrop(size))?;
        }
        let mut delay = None;
        self.screen.lay_out(|input| {
            let output = self.context.run_ui(input, |ui| self.viewer.show(ui));
            delay = output.viewport_output.get(&egui::ViewportId::ROOT).map(|viewport| viewport.repaint_delay);
            Some(output)
        });
        let Some(image) = self.screen.swapchain.acquire()? else { return Ok(false) };
        let overlay = Some(&mut self.screen.overlay);
        self.engine.frame(Target { swapchain_image: Some(&image), overlay, ..Target::default() })?;
        self.screen.swapchain.present(image)?;
        self.due = delay.and_then(|delay| Instant::now().checked_add(delay));
        Ok(delay.is_some_and(|delay| delay.is_zero()))
    }

    fn wakes(&mut self) -> bool {
        let read = self.watch.poll();
        let has_news = read.is_some() || self.viewer.is_reading != self.watch.is_reading();
        self.viewer.is_reading = self.watch.is_reading();
        match read {
            Some(Err(failure)) if !self.viewer.has_file() => self.failure = Some(failure),
            Some(read) => self
                .viewer
                .take(read.inspect_err(|failure| terminal::warn(failure)).map_err(|failure| failure.to_string())),
            None => {}
        }
        has_news || self.due.is_some_and(|due| due <= Instant::now())
    }

    fn is_over(&self) -> bool {
        self.failure.is_some() || interrupt::requested()
    }

    fn close(mut self) -> Result<Outcome> {
        self.engine.finish()?;
        self.failure.map_or(Ok(Outcome::Clean), Err)
    }
}
