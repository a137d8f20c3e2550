//! The picture as a widget: its tools, and what clicks do.

use super::camera::{Camera, LongestNames, Projection};
use super::columns::OpenGroups;
use super::grid::{Folding, Grid, GridPoint};
use super::pointer::{self, Pointed};
use super::{cells, lanes, legend, overlays, symbols};
use crate::inspection::InspectedFrame;
use crate::sync::plan::Site;
use crate::ui::theme;
use crate::ui::views::selection::{Selected, Selection};
use egui::{Color32, Key, Painter, Response, RichText, Sense, Ui, WidgetInfo, WidgetType};
use rustc_hash::FxHashSet;

const ZOOM_STEP: f32 = 1.6;
/// A hazard that is opened is zoomed to if its signs are closer than this.
const LEAST_SIGN_DISTANCE: f32 = 30.0;
const CHOSEN: Color32 = Color32::from_rgba_premultiplied(22, 32, 52, 52);
const HOVERED: Color32 = Color32::from_rgba_premultiplied(12, 14, 20, 20);

/// How a frame is being looked at.
#[derive(Default)]
pub struct FramePicture {
    folding: Folding,
    camera: Camera,
    /// Made when it is first shown, and again after a change of folding.
    grid: Option<(Grid, LongestNames)>,
    /// The selection that was last scrolled to.
    revealed: u64,
    /// From the buttons, for when the picture's size is known.
    zoom: Option<f32>,
    /// How many times Enter has been pressed for this search.
    matches_visited: usize,
    is_search_new: bool,
    /// The message of the finding that was last zoomed to.
    spread_finding: Option<String>,
}

impl FramePicture {
    /// The frame has changed. Its groups lie elsewhere now.
    pub fn forget_frame(&mut self) {
        (self.grid, self.folding.groups) = (None, OpenGroups::all(self.folding.groups.all));
    }

    pub fn tools(&mut self, ui: &mut Ui, frame: &InspectedFrame, selection: &mut Selection) {
        let field = egui::TextEdit::singleline(&mut self.folding.search).hint_text("Find…").desired_width(120.0);
        let field = ui.add(field).on_hover_text(
            "Shows only the resources that match, or that matching passes use. Enter goes to the next match.",
        );
        field.widget_info(|| WidgetInfo::labeled(WidgetType::TextEdit, true, "Find"));
        if field.changed() {
            (self.grid, self.matches_visited, self.is_search_new) = (None, 0, true);
        }
        if field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) {
            self.next_match(frame, selection);
            field.request_focus();
        }
        for (sign, name, factor) in [("−", "Zoom out", 1.0 / ZOOM_STEP), ("+", "Zoom in", ZOOM_STEP)] {
            let button = ui.button(sign).on_hover_text(format!("{name}. Scrolling with Ctrl does too."));
            button.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, name));
            self.zoom = button.clicked().then_some(factor).or(self.zoom);
        }
        if ui.button("Fit").on_hover_text("Shows the whole frame.").clicked() {
            self.camera.fit();
        }
        let folds = self.grid.as_ref().is_some_and(|(grid, _)| grid.columns.has_groups);
        let unfold = egui::Button::new("Draws").selected(self.folding.groups.all);
        if folds && ui.add(unfold).on_hover_text("Gives each draw of a rendering a column of its own.").clicked() {
            (self.grid, self.folding.groups) = (None, OpenGroups::all(!self.folding.groups.all));
            self.revealed = 0;
        }
        ui.menu_button("Legend", legend::help);
        if ui.available_width() > legend::WIDTH {
            ui.add_space(ui.available_width() - legend::WIDTH);
            legend::signs(ui);
        }
    }

    fn next_match(&mut self, frame: &InspectedFrame, selection: &mut Selection) {
        let (grid, _) = self.grid.get_or_insert_with(|| lay_out(frame, &mut self.folding));
        let passes = grid.found_columns.iter().map(|&column| Selected::Site(grid.columns.all[column].site()));
        let matches: Vec<_> = passes.chain(grid.found_resources.iter().copied().map(Selected::Resource)).collect();
        if let Some(place) = self.matches_visited.checked_rem(matches.len()) {
            selection.choose(matches[place]);
            self.matches_visited += 1;
        }
    }

    /// Fills the space that is left.
    pub fn show(&mut self, ui: &mut Ui, frame: &InspectedFrame, selection: &mut Selection) {
        let (response, painter) = ui.allocate_painter(ui.available_size(), Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Image, true, "Picture of the frame"));
        let (grid, names) = &*self.grid.get_or_insert_with(|| lay_out(frame, &mut self.folding));
        let area = response.rect.shrink(4.0);
        let seen = self.camera.project(area, grid, *names);
        self.camera.steer(ui, &response, &seen, grid);
        if let Some(factor) = self.zoom.take() {
            self.camera.zoom_about(factor, seen.cells.center().x, &seen);
        }
        // A finding's number says nothing once the frame has changed.
        let open = selection.finding().map(|index| &frame.findings[index].message);
        if self.spread_finding.as_ref() != open {
            self.spread_finding = open.cloned();
            let arc = grid.hazards.iter().find(|arc| Some(arc.finding) == selection.finding());
            if let Some((one, other)) = arc.and_then(|arc| arc.producer.zip(arc.consumer)) {
                let apart = (seen.column_x(grid, one.column) - seen.column_x(grid, other.column)).abs();
                // A barrier between the two ends needs room of its own.
                let least = LEAST_SIGN_DISTANCE * one.column.abs_diff(other.column).min(2) as f32;
                if (1.0..least).contains(&apart) {
                    self.camera.zoom_about(least / apart, seen.cells.center().x, &seen);
                }
            }
        }
        let seen = self.camera.project(area, grid, *names);
        if std::mem::take(&mut self.is_search_new) {
            self.camera.reveal(
                grid.found_columns.first().map(|&column| (Some(column), Some(0))).into_iter(),
                &seen,
                grid,
            );
        }
        if std::mem::replace(&mut self.revealed, selection.changes()) != selection.changes() {
            self.camera.reveal(places_to_reveal(frame, grid, selection).into_iter(), &seen, grid);
        }
        let seen = self.camera.project(area, grid, *names);
        let pointed = response.hover_pos().filter(|_| !response.dragged()).and_then(|at| Pointed::at(at, grid, &seen));
        painter.rect_filled(response.rect, 6.0, symbols::PAPER);
        paint(&painter, frame, grid, &seen, &self.folding, selection, pointed);
        pointer::announce(ui, &response, &frame.plan, grid, &seen);
        if grid.rows.all.is_empty() {
            let why = if self.folding.search.trim().is_empty() {
                "No command names a resource."
            } else {
                "No pass or resource has that in its name."
            };
            ui.place(seen.cells, egui::Label::new(RichText::new(why).weak()));
        }
        if let Some(pointed) = pointed {
            self.respond(response, pointed, frame, selection);
        }
    }

    fn respond(&mut self, response: Response, pointed: Pointed, frame: &InspectedFrame, selection: &mut Selection) {
        let Some((grid, _)) = &self.grid else { return };
        let response = response.on_hover_ui_at_pointer(|ui| {
            let (title, lines) = pointed.describe(&frame.plan, grid);
            ui.colored_label(theme::BRIGHT, title);
            lines.into_iter().for_each(|line| _ = ui.small(line));
        });
        if let Some(subject) = pointed.subject(&frame.plan, grid).filter(|_| response.clicked()) {
            selection.click(&frame.plan, subject, response.ctx.input(|input| input.modifiers.shift));
            self.revealed = selection.changes();
        }
        match pointed {
            Pointed::Label(row) if response.clicked() => {
                let Some(fold) = grid.rows.all[row].fold else { return };
                if !self.folding.rows.remove(&fold) {
                    self.folding.rows.insert(fold);
                }
            }
            Pointed::Point(GridPoint { column, .. }) if response.double_clicked() => {
                grid.columns.all[column].group.into_iter().for_each(|group| self.folding.groups.toggle(group));
            }
            _ => return,
        }
        self.grid = None;
        response.ctx.request_repaint();
    }
}

fn lay_out(frame: &InspectedFrame, folding: &mut Folding) -> (Grid, LongestNames) {
    let mut grid = Grid::of(frame, folding);
    if !std::mem::replace(&mut folding.groups.shows_hazards, true) {
        // A hazard within one folded column would have no two ends to be drawn between.
        let within_one = grid
            .hazards
            .iter()
            .filter_map(|arc| Some(arc.producer?.column).filter(|&it| Some(it) == arc.consumer.map(|it| it.column)));
        let groups: FxHashSet<_> =
            within_one.map(|it| &grid.columns.all[it]).filter(|it| it.is_folded()).filter_map(|it| it.group).collect();
        if !groups.is_empty() {
            groups.into_iter().for_each(|group| folding.groups.toggle(group));
            grid = Grid::of(frame, folding);
        }
    }
    let queues = grid.lanes.iter().map(|&queue| &*frame.plan.queues[queue].name);
    let label = grid.rows.all.iter().map(|row| &*row.label).chain(queues).map(|it| it.chars().count()).max();
    let name = grid.columns.all.iter().map(|column| column.title().chars().count()).max();
    (grid, LongestNames([label, name].map(Option::unwrap_or_default)))
}

/// Columns and rows, the one that matters most last.
fn places_to_reveal(frame: &InspectedFrame, grid: &Grid, selection: &Selection) -> Vec<(Option<usize>, Option<usize>)> {
    let of_site = |site| grid.point(&frame.plan, site, None);
    let of_hazard = grid
        .hazards
        .iter()
        .filter(|arc| Some(arc.finding) == selection.finding())
        .flat_map(|arc| [arc.producer, arc.consumer]);
    let points = of_hazard.chain([selection.other(), selection.site()].into_iter().flatten().map(of_site)).flatten();
    let row = selection.resource().and_then(|resource| grid.rows.of_resource(resource, None, None));
    points.map(|point| (Some(point.column), point.row)).chain([(None, row)]).collect()
}

fn paint(
    painter: &Painter,
    frame: &InspectedFrame,
    grid: &Grid,
    seen: &Projection,
    folding: &Folding,
    selection: &Selection,
    pointed: Option<Pointed>,
) {
    let point = |site: Site| grid.point(&frame.plan, site, None);
    let chosen: Vec<_> = [selection.site(), selection.other()].into_iter().flatten().filter_map(point).collect();
    let mut named: Vec<_> = chosen.iter().map(|point| point.column).collect();
    named.dedup();
    named.iter().for_each(|&column| overlays::column_band(painter, grid, seen, column, CHOSEN));
    let is_chosen = |&row: &usize| grid.rows.all[row].resource.is_some_and(|it| Some(it) == selection.resource());
    seen.rows(grid).filter(is_chosen).for_each(|row| overlays::row_band(painter, seen, row, CHOSEN));
    if let Some(Pointed::Point(GridPoint { column, .. })) = pointed {
        overlays::column_band(painter, grid, seen, column, HOVERED);
    }
    if let Some(Pointed::Label(row) | Pointed::Point(GridPoint { row: Some(row), .. })) = pointed {
        overlays::row_band(painter, seen, row, HOVERED);
    }
    lanes::paint(painter, &frame.plan, grid, seen, &named);
    cells::paint(painter, &frame.plan, grid, seen, folding, selection.resource());
    chosen.iter().filter(|it| it.row.is_some()).for_each(|&point| overlays::outline(painter, grid, seen, point));
    for (place, link) in selection.chain().iter().enumerate() {
        let at =
            link.site().and_then(point).filter(|it| it.row.is_some() || grid.columns.all[it.column].name.is_none());
        at.into_iter().for_each(|at| overlays::badge(painter, grid, seen, at, place + 1));
    }
    overlays::hazards(painter, frame, grid, seen, selection.finding());
    overlays::scroll_bars(painter, frame, grid, seen);
}
