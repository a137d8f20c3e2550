//! Paints the top of the picture: each queue's passes with their names, and the semaphores and events between them.

use super::camera::{LANE_HEIGHT, Projection, SLANT};
use super::columns::ColumnKind;
use super::grid::{Connection, Grid, GridPoint};
use super::symbols::{self, RULE};
use crate::sync::plan::Plan;
use crate::ui::theme;
use egui::epaint::TextShape;
use egui::text::{LayoutJob, TextWrapping};
use egui::{Align2, Color32, FontId, Galley, Painter, Rect, Stroke, Vec2, pos2, vec2};
use std::sync::Arc;

/// Names that would stand closer than this are left out.
const NAME_SPACING: f32 = 19.0;
/// Beyond this many in sight, connections would only hide each other.
const MOST_CONNECTIONS: usize = 150;

/// One line of text, cut to a width.
pub fn fitted(painter: &Painter, text: String, size: f32, color: Color32, width: f32) -> Arc<Galley> {
    let mut job = LayoutJob::simple_singleline(text, FontId::proportional(size), color);
    job.wrap = TextWrapping::truncate_at_width(width);
    job.break_on_newline = false;
    painter.layout_job(job)
}

/// `chosen` are the columns whose names must show.
pub fn paint(painter: &Painter, plan: &Plan, grid: &Grid, seen: &Projection, chosen: &[usize]) {
    for (lane, &queue) in grid.lanes.iter().enumerate() {
        let room = seen.lanes.left() - seen.all.left() - 22.0;
        let name = fitted(painter, plan.queues[queue].name.to_string(), 11.5, theme::queue(queue), room);
        let at = Align2::LEFT_CENTER.anchor_size(pos2(seen.all.left() + 14.0, seen.lane_y(lane)), name.size());
        painter.galley(at.min, name, theme::TEXT);
    }
    painter.hline(seen.all.x_range(), seen.lanes.bottom() - 0.5, (1.0, RULE));
    let painter = &painter.with_clip_rect(seen.names.union(seen.lanes).intersect(painter.clip_rect()));
    submits(painter, grid, seen);
    commands(painter, grid, seen);
    let in_sight = seen.columns(grid);
    let is_in_sight = |it: &&Connection| {
        it.columns[0].max(it.columns[1]) >= in_sight.start && it.columns[0].min(it.columns[1]) < in_sight.end
    };
    grid.connections
        .iter()
        .filter(is_in_sight)
        .take(MOST_CONNECTIONS)
        .for_each(|it| connection(painter, grid, seen, it));
    names(painter, grid, seen, chosen);
}

/// The columns in sight, but at most one for every `points` of width.
pub fn spaced<'a>(grid: &'a Grid, seen: &'a Projection, points: f32) -> impl Iterator<Item = usize> + 'a {
    let in_sight = seen.columns(grid);
    let next = move |&column: &usize| {
        let place = grid.columns.all[column].span.start + points / seen.scale.x;
        Some(grid.columns.within(place..place).start.max(column + 1))
    };
    std::iter::successors(Some(in_sight.start), move |column| next(column).filter(|&it| it < in_sight.end))
        .take(seen.columns(grid).len())
}

fn submits(painter: &Painter, grid: &Grid, seen: &Projection) {
    let (all, mut last) = (&grid.columns.all, None);
    for column in spaced(grid, seen, 2.0).map(|it| &all[it]).filter(|it| last.replace(it.submit) != Some(it.submit)) {
        let [first, end] =
            [column.submit, column.submit + 1].map(|submit| all.partition_point(|it| it.submit < submit));
        let (across, y) =
            (seen.x(all[first].span.start)..=seen.x(all[end - 1].span.end), seen.lane_y(grid.lane_of(column.queue)));
        let strip = Rect::from_x_y_ranges(across, y - 0.5 * LANE_HEIGHT + 1.5..=y + 0.5 * LANE_HEIGHT - 1.5);
        painter.rect_filled(
            strip.intersect(painter.clip_rect().expand(8.0)),
            4.0,
            theme::queue(column.queue).gamma_multiply(0.14),
        );
    }
}

fn commands(painter: &Painter, grid: &Grid, seen: &Projection) {
    for place in spaced(grid, seen, 2.0) {
        let (column, at) = (&grid.columns.all[place], seen.position(grid, GridPoint { column: place, row: None }));
        let bar = |size, color| painter.rect_filled(Rect::from_center_size(at, size), 0.0, color);
        let radius = (0.2 * seen.scale.x).clamp(1.5, 3.5);
        match column.kind {
            ColumnKind::Pass => {
                let size = vec2((seen.scale.x - 3.0).max(1.5), LANE_HEIGHT - 7.0);
                painter.rect_filled(
                    Rect::from_center_size(at, size),
                    0.15 * size.x.min(20.0),
                    theme::queue(column.queue),
                )
            }
            ColumnKind::Barrier => {
                bar(vec2(if seen.scale.x < 8.0 { 1.0 } else { 2.0 }, LANE_HEIGHT - 7.0), theme::TEXT)
            }
            ColumnKind::Bound => bar(vec2(1.0, LANE_HEIGHT - 7.0), theme::queue(column.queue)),
            ColumnKind::Event => painter.circle_filled(at, radius, theme::EVENT),
            ColumnKind::Waits => painter.circle(at, radius, symbols::PAPER, (1.4, theme::GOOD)),
            ColumnKind::Signals => painter.circle_filled(at, radius, theme::GOOD),
        };
    }
}

fn connection(painter: &Painter, grid: &Grid, seen: &Projection, connection: &Connection) {
    let [from, to] = connection.columns.map(|column| seen.position(grid, GridPoint { column, row: None }));
    let stroke = Stroke::new(1.2, if connection.is_event { theme::EVENT } else { theme::GOOD });
    // It runs along the edge of its wait's lane, clear of the passes there.
    let side = if from.y > to.y { 1.0 } else { -1.0 };
    let (edge, reach) = (to.y + side * 0.5 * LANE_HEIGHT, (0.5 * (to.x - from.x)).clamp(-14.0, 14.0));
    let (bend, end) = (pos2(from.x + reach, edge), to + vec2(-0.2 * reach, side * 3.5));
    let turn = pos2(to.x - reach, edge);
    symbols::line(painter, &[from, bend, turn], stroke, connection.frames_ago > 0);
    symbols::arrow(painter, [turn, turn + vec2(0.4 * reach, 0.0), turn + vec2(0.4 * reach, 0.0), end], stroke, false);
}

fn names(painter: &Painter, grid: &Grid, seen: &Projection, chosen: &[usize]) {
    let name = |place: usize, color| {
        let galley =
            fitted(painter, grid.columns.all[place].title(), 11.5, color, (seen.names.height() - 12.0) / SLANT.sin());
        let foot = pos2(seen.column_x(grid, place) + 1.0, seen.names.bottom())
            + Vec2::angled(-SLANT).rot90() * galley.size().y;
        painter.add(TextShape::new(foot, galley, color).with_angle(-SLANT));
    };
    let chosen: Vec<_> = chosen.iter().copied().filter(|&it| grid.columns.all[it].name.is_some()).collect();
    chosen.iter().for_each(|&place| name(place, theme::BRIGHT));
    let is_searched = !grid.found_columns.is_empty();
    let mut last = f32::MIN;
    for place in spaced(grid, seen, 2.0).filter(|&it| grid.columns.all[it].name.is_some()) {
        let (x, is_found) = (seen.column_x(grid, place), grid.found_columns.binary_search(&place).is_ok());
        let is_crowded =
            x - last < NAME_SPACING || chosen.iter().any(|&it| (seen.column_x(grid, it) - x).abs() < NAME_SPACING);
        if !is_crowded && (is_found || !is_searched || seen.scale.x >= NAME_SPACING) {
            last = x;
            name(
                place,
                if is_found {
                    theme::DOUBTFUL
                } else if is_searched {
                    theme::FAINT
                } else {
                    theme::TEXT
                },
            );
        }
    }
}
