//! Turns the grid's columns and rows into places on the screen, as the user pans and zooms.

use super::grid::{Grid, GridPoint};
use egui::{Pos2, Rect, Response, Ui, Vec2, pos2};
use std::ops::Range;

pub const LANE_HEIGHT: f32 = 17.0;
pub const OVERVIEW_HEIGHT: f32 = 9.0;
/// The angle at which passes' names rise.
pub const SLANT: f32 = 0.62;
const LETTER_WIDTH: f32 = 5.8;
const WIDEST_PASS: f32 = 96.0;
/// A frame that does not fit with passes this wide starts at the second width, and scrolls.
const NARROWEST_FIT: f32 = 11.0;
const READABLE_PASS: f32 = 24.0;
const MARGIN: f32 = 8.0;

/// What the user has zoomed and scrolled to.
#[derive(Default)]
pub struct Camera {
    /// Points for each pass. Absent until the user zooms.
    zoom: Option<f32>,
    /// In widths of a pass, and in rows.
    scroll: Vec2,
}

/// The picture's parts on the screen, in one frame.
pub struct Projection {
    pub all: Rect,
    /// Where the names of passes stand.
    pub names: Rect,
    pub lanes: Rect,
    pub cells: Rect,
    pub overview: Rect,
    /// Points for each pass, and for each row.
    pub scale: Vec2,
    scroll: Vec2,
    /// The width at which all of the frame shows.
    fitting_scale: f32,
}

/// The lengths in letters of the longest label of a row, and the longest name of a pass.
#[derive(Clone, Copy, Default)]
pub struct LongestNames(pub [usize; 2]);

impl Camera {
    /// Also keeps the scroll within the grid.
    pub fn project(&mut self, all: Rect, grid: &Grid, LongestNames([label, name]): LongestNames) -> Projection {
        let left =
            all.left() + (label as f32 * LETTER_WIDTH + 30.0).clamp(84.0, (0.24 * all.width()).clamp(84.0, 260.0));
        let rise =
            (name as f32 * LETTER_WIDTH * SLANT.sin() + 14.0).clamp(24.0, (0.2 * all.height()).clamp(24.0, 110.0));
        let band = |top: f32, bottom: f32| Rect::from_x_y_ranges(left..=all.right().max(left), top..=bottom.max(top));
        let names = band(all.top(), all.top() + rise);
        let lanes = band(names.bottom(), names.bottom() + LANE_HEIGHT * grid.lanes.len() as f32 + 3.0);
        let cells = band(lanes.bottom(), all.bottom() - OVERVIEW_HEIGHT - 2.0);
        // The last name leans out beyond its column.
        let room = (cells.width() - 2.0 * MARGIN - 0.6 * rise).max(1.0);
        let fitting_scale = (room / grid.columns.width.max(1.0)).min(0.6 * WIDEST_PASS);
        let unzoomed = if fitting_scale < NARROWEST_FIT { READABLE_PASS } else { fitting_scale };
        let rows = grid.rows.all.len().max(1) as f32;
        let scale = Vec2::new(
            self.zoom.unwrap_or(unzoomed).clamp(fitting_scale, WIDEST_PASS),
            (cells.height() / rows).clamp(17.0, 30.0).floor(),
        );
        let most = Vec2::new(grid.columns.width - room / scale.x, rows - cells.height() / scale.y);
        self.scroll = self.scroll.min(most).max(Vec2::ZERO);
        let overview = band(all.bottom() - OVERVIEW_HEIGHT, all.bottom());
        Projection { all, names, lanes, cells, overview, scale, scroll: self.scroll, fitting_scale }
    }

    /// Dragging and the wheel pan. The wheel with Ctrl, or a pinch, zooms about the pointer.
    pub fn steer(&mut self, ui: &Ui, response: &Response, seen: &Projection, grid: &Grid) {
        let pressed_at = ui.input(|input| input.pointer.press_origin());
        match response.interact_pointer_pos() {
            Some(pointer) if pressed_at.is_some_and(|it| seen.overview.expand(3.0).contains(it)) => {
                let share = (pointer.x - seen.overview.left()) / seen.overview.width();
                self.scroll.x = share * grid.columns.width - 0.5 * seen.cells.width() / seen.scale.x;
            }
            _ => self.scroll -= response.drag_delta() / seen.scale,
        }
        let Some(pointer) = response.hover_pos() else { return };
        let (zoom, mut wheel) = ui.input(|input| (input.zoom_delta(), input.smooth_scroll_delta));
        if seen.rows(grid).len() == grid.rows.all.len()
            && self.scroll.y == 0.0
            && seen.y(grid.rows.all.len()) <= seen.cells.bottom() + 0.5 * seen.scale.y
        {
            wheel = Vec2::new(wheel.x + wheel.y, 0.0);
        }
        self.scroll -= wheel / seen.scale;
        if zoom != 1.0 {
            self.zoom_about(zoom, pointer.x, seen);
        }
    }

    pub fn zoom_about(&mut self, factor: f32, x: f32, seen: &Projection) {
        let scale = (seen.scale.x * factor).clamp(seen.fitting_scale, WIDEST_PASS);
        self.scroll.x = seen.place_at(x) - (x - seen.cells.left() - MARGIN) / scale;
        self.zoom = Some(scale);
    }

    /// Shows all of the frame's width, and goes on doing so.
    pub fn fit(&mut self) {
        self.zoom = Some(0.0);
    }

    /// Scrolls as little as it takes to show the points. The last one has the last word.
    pub fn reveal(
        &mut self,
        points: impl Iterator<Item = (Option<usize>, Option<usize>)>,
        seen: &Projection,
        grid: &Grid,
    ) {
        let size = (seen.cells.size() - Vec2::new(2.0 * MARGIN, 0.0)) / seen.scale;
        let include =
            |scroll: &mut f32, wanted: Range<f32>, size: f32| *scroll = scroll.max(wanted.end - size).min(wanted.start);
        for (column, row) in points {
            if let Some(middle) = column.map(|column| grid.columns.all[column].middle()) {
                include(&mut self.scroll.x, middle - 0.15 * size.x..middle + 0.15 * size.x, size.x);
            }
            if let Some(row) = row.map(|row| row as f32) {
                include(&mut self.scroll.y, row - 2.0..row + 2.5, size.y);
            }
        }
    }
}

impl Projection {
    pub fn x(&self, place: f32) -> f32 {
        self.cells.left() + MARGIN + (place - self.scroll.x) * self.scale.x
    }

    pub fn place_at(&self, x: f32) -> f32 {
        (x - self.cells.left() - MARGIN) / self.scale.x + self.scroll.x
    }

    /// The middle of a row.
    pub fn y(&self, row: usize) -> f32 {
        (self.cells.top() + (row as f32 + 0.5 - self.scroll.y) * self.scale.y).round()
    }

    pub fn lane_y(&self, lane: usize) -> f32 {
        (self.lanes.top() + (lane as f32 + 0.5) * LANE_HEIGHT).round()
    }

    pub fn column_x(&self, grid: &Grid, column: usize) -> f32 {
        self.x(grid.columns.all[column].middle()).round()
    }

    pub fn position(&self, grid: &Grid, GridPoint { column, row }: GridPoint) -> Pos2 {
        let in_lane = || self.lane_y(grid.lane_of(grid.columns.all[column].queue));
        pos2(self.column_x(grid, column), row.map_or_else(in_lane, |row| self.y(row)))
    }

    /// Those that are in sight.
    pub fn columns(&self, grid: &Grid) -> Range<usize> {
        grid.columns.within(self.place_at(self.cells.left())..self.place_at(self.cells.right()))
    }

    /// Those that are in sight.
    pub fn rows(&self, grid: &Grid) -> Range<usize> {
        let end = ((self.scroll.y + self.cells.height() / self.scale.y).ceil() as usize).min(grid.rows.all.len());
        (self.scroll.y as usize).min(end)..end
    }

    pub fn row_at(&self, grid: &Grid, y: f32) -> Option<usize> {
        let row = ((y - self.cells.top()) / self.scale.y + self.scroll.y) as usize;
        (self.cells.y_range().contains(y) && row < grid.rows.all.len()).then_some(row)
    }

    /// A name leans, so the column that it belongs to lies to the left of the pointer.
    pub fn column_at(&self, grid: &Grid, pointer: Pos2) -> Option<usize> {
        let lean = (self.names.bottom() - 8.0 - pointer.y).max(0.0) / SLANT.tan();
        let place = self.place_at(pointer.x - lean);
        grid.columns
            .within(place..place + f32::EPSILON.max(place * 1e-6))
            .next()
            .filter(|_| pointer.x >= self.cells.left())
    }

    /// The part of a track that stands for what is in sight, as shares of the grid's width and height.
    pub fn shares_in_sight(&self, grid: &Grid) -> [Range<f32>; 2] {
        let total = Vec2::new(grid.columns.width, grid.rows.all.len() as f32).max(Vec2::splat(1.0));
        let (start, end) = (self.scroll / total, (self.scroll + self.cells.size() / self.scale) / total);
        [start.x..end.x.min(1.0), start.y..end.y.min(1.0)]
    }
}
