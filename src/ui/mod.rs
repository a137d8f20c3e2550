//! The panel: switches and witnesses on the left, the timeline below, the inspector on the right.

mod controls;
mod faults;
mod inspector;
mod outline;
mod requests;
mod status;
mod theme;
mod timeline;
mod timeline_canvas;
mod timeline_chart;
mod tools;
mod versus;
mod viewport;
mod widgets;

pub use requests::Requests;

use crate::engine::Engine;
use crate::settings::Group;
use egui::{Key, RichText, Ui};
use inspector::Inspector;
use timeline::TimelineView;
use widgets::section;

const PANEL_WIDTH: f32 = 324.0;
/// In less, the timeline would leave nothing of the scene.
const ROOM_FOR_TIMELINE: f32 = 280.0;

pub struct Panel {
    pub context: egui::Context,
    hidden: bool,
    shows_timeline: bool,
    shows_inspector: bool,
    timeline: TimelineView,
    inspector: Inspector,
    tools: tools::Tools,
    versus: versus::Versus,
    /// The frame after which a single step ends.
    step_until: Option<u64>,
}

impl Panel {
    pub fn new(shows_inspector: bool) -> Self {
        let context = egui::Context::default();
        theme::install(&context);
        Self {
            context,
            hidden: false,
            shows_timeline: true,
            shows_inspector,
            timeline: TimelineView::default(),
            inspector: Inspector::default(),
            tools: tools::Tools::default(),
            versus: versus::Versus::default(),
            step_until: None,
        }
    }

    pub fn run(&mut self, input: egui::RawInput, engine: &mut Engine, requests: &mut Requests) -> egui::FullOutput {
        if self.step_until.take_if(|last| engine.frames() >= *last).is_some() {
            engine.paused = true;
        }
        self.versus.advance(engine, requests);
        self.inspector.follow(engine);
        self.context.clone().run_ui(input, |ui| {
            self.hidden ^= pressed(ui, Key::H);
            if !self.hidden {
                let left = egui::Panel::left("controls").exact_size(PANEL_WIDTH).resizable(false).frame(theme::glass());
                left.show(ui, |ui| egui::ScrollArea::vertical().show(ui, |ui| self.controls(ui, engine, requests)));
                if self.shows_timeline && ui.available_size().min_elem() >= ROOM_FOR_TIMELINE {
                    let bottom = egui::Panel::bottom("timeline").resizable(false).frame(theme::glass());
                    bottom.show(ui, |ui| self.timeline.show(ui, engine, requests));
                }
                if self.shows_inspector {
                    let right = egui::Panel::right("inspector").default_size(400.0).frame(theme::glass());
                    right.show(ui, |ui| self.inspector.show(ui, engine));
                }
            }
            egui::CentralPanel::no_frame().show(ui, |ui| viewport::show(ui, engine, requests, !self.hidden));
        })
    }

    fn controls(&mut self, ui: &mut Ui, engine: &mut Engine, requests: &mut Requests) {
        ui.horizontal(|ui| {
            ui.label(RichText::new("synclab").heading().color(theme::BRIGHT)).on_hover_text("H hides the panel.");
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                ui.toggle_value(&mut self.shows_inspector, "Inspector")
                    .on_hover_text("Every barrier and semaphore of the frame.");
                ui.toggle_value(&mut self.shows_timeline, "Timeline").on_hover_text("What each queue did, and when.");
            });
        });
        ui.add(egui::Label::new(RichText::new(&engine.device.info().name).weak()).truncate());
        ui.separator();
        controls::group(ui, Group::Main, engine, requests);
        controls::idle_switches(ui, engine);
        ui.separator();
        status::frame_time(ui, engine);
        status::witnesses(ui, engine);
        ui.separator();
        self.versus.show(ui, engine, requests);
        ui.separator();
        controls::costs(ui, engine, requests);
        self.transport(ui, engine);
        ui.separator();
        section(ui, "Break a dependency", |ui| faults::show(ui, engine, requests));
        section(ui, "Across queues", |ui| controls::group(ui, Group::AcrossQueues, engine, requests));
        section(ui, "Within a queue", |ui| controls::group(ui, Group::WithinQueue, engine, requests));
        section(ui, "Scene", |ui| controls::group(ui, Group::Workload, engine, requests));
        section(ui, "Instruments and captures", |ui| {
            controls::group(ui, Group::Instruments, engine, requests);
            self.tools.show(ui, engine, requests);
        });
        section(ui, "Device and queues", |ui| {
            engine.device.info().to_string().lines().for_each(|line| drop(ui.small(line.trim())));
        });
    }

    fn transport(&mut self, ui: &mut Ui, engine: &mut Engine) {
        ui.horizontal(|ui| {
            let about = "Holds the particles still. The passes and their barriers go on running. Key: space.";
            let pause = ui.add(egui::Button::new("Pause").selected(engine.paused)).on_hover_text(about);
            engine.paused ^= pause.clicked() || pressed(ui, Key::Space);
            if ui.button("Step").on_hover_text("Advances one step, and pauses. Key: S.").clicked()
                || pressed(ui, Key::S)
            {
                (engine.paused, self.step_until) = (false, Some(engine.frames() + 1));
            }
            let about = "The next dispatch derives every particle from the seed again. Key: R.";
            if ui.button("Reset").on_hover_text(about).clicked() || pressed(ui, Key::R) {
                engine.reset();
            }
        });
    }
}

fn pressed(ui: &Ui, key: Key) -> bool {
    !ui.ctx().egui_wants_keyboard_input() && ui.input(|input| input.key_pressed(key))
}
