//! The scene's part of the window: the mouse, the attractor's handle, and notices.

use super::action::Action;
use super::snapshot::Snapshot;
use super::widgets::{card, clipped, opaque_card, slot};
use super::{editing, theme};
use crate::answers::SHOWCASES;
use crate::settings::Scene;
use egui::{Color32, CursorIcon, Pos2, Rect, RichText, Sense, Ui, vec2};
use glam::Vec2;

const RADIANS_A_POINT: f32 = 0.006;
/// The galaxy's width in screen heights, as seen from the first camera position.
const GALAXY_WIDTH: f32 = 1.1;
const HANDLE_RADIUS: f32 = 9.0;
const BLANK_NOTICE_SIZE: egui::Vec2 = vec2(340.0, 90.0);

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
    cards(ui, lab, actions);
    match lab.settings.scene {
        Scene::None => blank_scene(ui, actions),
        _ => wrong_read(ui, lab),
    }
    messages(ui, lab, actions);
}

/// Stands in the middle of what the cards leave free, or where that is little, on a card of its own.
fn blank_scene(ui: &mut Ui, actions: &mut Vec<Action>) {
    let (title, why) = ("This frame has no picture", "A config's passes draw offscreen. Timeline and Frame show them.");
    let mut offer = |ui: &mut Ui| {
        let about = "Sets scene=particles. The galaxy's passes then count in the frame time.";
        if ui.button("Add the galaxy").on_hover_text(about).clicked() {
            actions.push(Action::set("scene", Scene::Particles));
        }
    };
    let free = ui.available_rect_before_wrap();
    if free.height() < BLANK_NOTICE_SIZE.y {
        return card(ui, |ui| {
            ui.horizontal(|ui| {
                offer(ui);
                ui.label(title).on_hover_text(why);
            });
        });
    }
    slot(ui, Rect::from_center_size(free.center(), BLANK_NOTICE_SIZE)).vertical_centered(|ui| {
        ui.label(RichText::new(title).size(16.0));
        ui.weak(why);
        offer(ui);
    });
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

fn cards(ui: &mut Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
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
}

/// These can be of any length, so they lie over the docks.
fn messages(ui: &Ui, lab: &Snapshot, actions: &mut Vec<Action>) {
    if lab.shader_error.is_none() && lab.message.is_none() {
        return;
    }
    let free = ui.available_rect_before_wrap();
    let area = egui::Area::new(ui.id().with("messages")).order(egui::Order::Middle).fixed_pos(free.min);
    area.fade_in(false).show(ui.ctx(), |ui| {
        ui.set_max_width(free.width());
        if let Some(message) = lab.message {
            opaque_card(ui, |ui| {
                ui.horizontal_top(|ui| {
                    if ui.button("OK").clicked() {
                        actions.push(Action::DismissMessage);
                    }
                    ui.add(egui::Label::new(RichText::new(message).color(theme::DOUBTFUL)).wrap());
                });
            });
        }
        if let Some(error) = lab.shader_error {
            opaque_card(ui, |ui| {
                ui.label("The old shaders keep running until this compiles:");
                ui.label(RichText::new(error).monospace().color(theme::BAD));
            });
        }
    });
}
