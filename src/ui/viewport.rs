//! The scene's part of the window: the mouse, the attractor's handle, and notices.

use super::action::Action;
use super::snapshot::Snapshot;
use super::widgets::card;
use super::{editing, theme};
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
    notices(ui, lab, actions);
}

fn notices(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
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
