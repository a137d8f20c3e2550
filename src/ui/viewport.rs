//! The scene's part of the window: the mouse, the attractor's handle, and notices.

use super::action::Action;
use super::snapshot::Snapshot;
use super::widgets::{card, clipped, slot};
use super::{editing, theme};
use crate::answers::SHOWCASES;
use crate::settings::Scene;
use egui::{Color32, CursorIcon, Pos2, Rect, RichText, Sense, Ui, vec2};
use glam::Vec2;

const RADIANS_A_POINT: f32 = 0.006;
/// The galaxy's width in screen heights, as seen from the first camera position.
const GALAXY_WIDTH: f32 = 1.1;
const HANDLE_RADIUS: f32 = 9.0;

pub fn show(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>, shows_handle: bool) {
    let (free, screen) = (ui.max_rect(), ui.ctx().content_rect());
    let to_scene = |point: Pos2| Vec2::from(<[f32; 2]>::from((point - screen.center()) / (0.5 * screen.size())));
    let mut view = lab.view;
    view.centre = to_scene(free.center());
    view.scale = (free.width() / screen.height() / GALAXY_WIDTH).clamp(0.3, 1.0);

    let background = ui.interact(free, ui.id().with("orbit"), Sense::drag());
    view.orbit(Vec2::from(<[f32; 2]>::from(background.drag_delta() * RADIANS_A_POINT)));
    if background.hovered() {
        view.zoom(ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y * 0.002).exp()));
    }

    let aspect = screen.aspect_ratio();
    let has_handle = shows_handle && lab.settings.scene == Scene::Particles;
    if let Some(point) = view.attractor_on_screen(aspect).filter(|_| has_handle) {
        let centre = screen.center() + vec2(point.x, point.y) * 0.5 * screen.size();
        let area = Rect::from_center_size(centre, egui::Vec2::splat(3.0 * HANDLE_RADIUS));
        let handle = ui.interact(area, ui.id().with("attractor"), Sense::drag()).on_hover_cursor(CursorIcon::Grab);
        if let Some(pointer) = handle.interact_pointer_pos() {
            view.drag_attractor(to_scene(pointer), aspect);
        }
        let color = Color32::from_white_alpha(if handle.hovered() || handle.dragged() { 220 } else { 70 });
        ui.painter().circle_stroke(centre, HANDLE_RADIUS, (1.2, color));
        handle.on_hover_text("Drag the attractor. Drag elsewhere to orbit, and scroll to zoom.");
    }
    if view != lab.view {
        actions.push(Action::SetView(view));
    }
    blank_scene(ui, lab, actions);
    wrong_read(ui, lab);
    notices(ui, lab, actions);
}

fn blank_scene(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    if lab.settings.scene == Scene::None {
        slot(ui, Rect::from_center_size(ui.max_rect().center(), vec2(340.0, 90.0))).vertical_centered(|ui| {
            ui.label(RichText::new("This frame has no picture").size(16.0));
            ui.weak("A config's passes draw offscreen. Timeline and Frame show them.");
            let about = "Sets scene=particles. The galaxy's passes then count in the frame time.";
            if ui.button("Add the galaxy").on_hover_text(about).clicked() {
                actions.push(Action::set("scene", Scene::Particles));
            }
        });
    }
}

/// The legend of the tint. It comes and goes as a race is won or lost, so it stands where it moves nothing.
fn wrong_read(ui: &mut Ui, lab: &Snapshot) {
    let Some(example) = lab.tags.examples.first() else { return };
    let free = ui.max_rect();
    card(&mut slot(ui, free.with_min_y(free.bottom() - 68.0)), |ui| {
        ui.horizontal(|ui| {
            let (_, swatch) = ui.allocate_space(vec2(9.0, 9.0));
            ui.painter().circle_filled(swatch.center(), 4.5, theme::WRONG_READ);
            ui.label(RichText::new("Red is what the GPU read from the wrong frame").color(theme::BRIGHT));
        });
        clipped(ui, &example.to_string(), 11.0, theme::TEXT, 1);
    });
}

fn notices(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    if let Some(scene) = &lab.answers.scene {
        card(ui, |ui| {
            ui.horizontal(|ui| {
                if ui.button("Back to my scene").on_hover_text("Puts back the settings from before.").clicked() {
                    actions.push(Action::LeaveScene);
                }
                let about = SHOWCASES.iter().find(|it| it.preset == scene).map(|it| format!("{scene}: {}", it.about));
                clipped(ui, about.as_ref().unwrap_or(scene), 12.0, theme::TEXT, 1);
            });
        });
    }
    editing::cards(ui, lab, actions);
    if let Some(error) = lab.shader_error {
        card(ui, |ui| {
            ui.label("The old shaders keep running until this compiles:");
            ui.label(RichText::new(error).monospace().color(theme::BAD));
        });
    }
    if let Some(message) = lab.message {
        card(ui, |ui| {
            ui.label(RichText::new(message).color(theme::DOUBTFUL));
            if ui.button("OK").clicked() {
                actions.push(Action::DismissMessage);
            }
        });
    }
}
