//! Paints the rows of the picture: their labels, each resource's owner and layouts, and what is done to it.

use super::camera::Projection;
use super::columns::ColumnKind;
use super::grid::{Folding, Grid};
use super::lanes::{fitted, spaced};
use super::rows::{CellMark, Row};
use super::symbols::{self, RULE};
use crate::inspection::Effect;
use crate::sync::masks::Layout;
use crate::sync::plan::{Command, Plan, ResourceId};
use crate::ui::theme;
use egui::{Align2, Painter, Rect, Shape, Stroke, pos2, vec2};

/// With passes narrower than this, signs give way to plain strokes.
const NARROWEST_FOR_SIGNS: f32 = 7.0;
const STROKE_SPACING: f32 = 3.0;

pub fn paint(
    painter: &Painter,
    plan: &Plan,
    grid: &Grid,
    seen: &Projection,
    folding: &Folding,
    chosen: Option<ResourceId>,
) {
    let rows = Rect::from_x_y_ranges(seen.all.x_range(), seen.cells.y_range());
    let (labels, painter) = (&painter.with_clip_rect(rows), &painter.with_clip_rect(seen.cells));
    rules(painter, plan, grid, seen);
    for place in seen.rows(grid) {
        let (row, y) = (&grid.rows.all[place], seen.y(place));
        let is_found = row.resource.is_some_and(|it| grid.found_resources.contains(&it));
        let color = match () {
            () if row.resource.is_some() && row.resource == chosen => theme::BRIGHT,
            () if is_found => theme::DOUBTFUL,
            () if row.is_nested || row.resource.is_none() => theme::FAINT,
            () => theme::TEXT,
        };
        let left = seen.all.left() + if row.is_nested { 24.0 } else { 14.0 };
        let label = fitted(labels, row.label.clone(), 11.5, color, seen.cells.left() - left - 4.0);
        labels.galley(Align2::LEFT_CENTER.anchor_size(pos2(left, y), label.size()).min, label, color);
        if let Some(fold) = row.fold {
            let corners = match folding.rows.contains(&fold) {
                true => [(-3.5, -2.0), (3.5, -2.0), (0.0, 3.0)],
                false => [(-2.0, -3.5), (3.0, 0.0), (-2.0, 3.5)],
            };
            let corners = corners.map(|(x, down)| pos2(seen.all.left() + 6.0 + x, y + down));
            labels.add(Shape::convex_polygon(corners.into(), theme::FAINT, Stroke::NONE));
        }
        life(painter, grid, seen, row, y);
    }
}

/// A line down from each pass, and from each barrier that covers all memory.
fn rules(painter: &Painter, plan: &Plan, grid: &Grid, seen: &Projection) {
    let down = seen.cells.top()..=seen.y(grid.rows.all.len()) - 0.5 * seen.scale.y;
    for place in spaced(grid, seen, 4.0).filter(|_| seen.scale.x >= NARROWEST_FOR_SIGNS) {
        let column = &grid.columns.all[place];
        let entries = plan.command_at(column.site()).map_or(&[][..], Command::call_entries);
        let color = match column.kind {
            ColumnKind::Pass => RULE,
            _ if entries.iter().any(|entry| entry.region.is_none()) => theme::TEXT.gamma_multiply(0.45),
            _ => continue,
        };
        painter.vline(seen.column_x(grid, place), down.clone(), (1.0, color));
    }
}

fn life(painter: &Painter, grid: &Grid, seen: &Projection, row: &Row, y: f32) {
    let marks = marks_in_sight(grid, seen, row);
    let x = |mark: &CellMark| seen.cells.x_range().expand(20.0).clamp(seen.column_x(grid, mark.column));
    painter.hline(seen.cells.x_range(), y, (1.0, RULE));
    for stretch in marks.chunk_by(|one, other| one.owner == other.owner && one.effect != Effect::Release) {
        let (first, last) = (&stretch[0], &stretch[stretch.len() - 1]);
        let next = marks.get(marks.partition_point(|mark| mark.column <= last.column));
        let stroke = first.owner.map_or(Stroke::new(1.5, theme::FAINT.gamma_multiply(0.6)), |queue| {
            Stroke::new(2.0, theme::queue(queue).gamma_multiply(0.55))
        });
        let ends = [pos2(x(first), y), pos2(x(next.unwrap_or(last)), y)];
        symbols::line(painter, &ends, stroke, first.effect == Effect::Release);
    }
    if seen.scale.x < NARROWEST_FOR_SIGNS {
        return marks.iter().for_each(|mark| stroke(painter, grid, mark, pos2(x(mark), y)));
    }
    let radius = (0.3 * seen.scale.x).min(0.29 * seen.scale.y).clamp(3.0, 7.0).round();
    if row.is_uniform {
        layouts(painter, &marks, &x, y, radius);
    }
    for mark in &marks {
        symbols::effect(
            painter,
            pos2(x(mark), y),
            radius,
            mark.effect,
            theme::queue(grid.columns.all[mark.column].queue),
        );
    }
}

fn stroke(painter: &Painter, grid: &Grid, mark: &CellMark, at: egui::Pos2) {
    let color = theme::queue(grid.columns.all[mark.column].queue);
    let (height, color) = match mark.effect {
        Effect::Write | Effect::ReadWrite => (11.0, color),
        Effect::Read => (5.0, color),
        _ => (7.0, theme::FAINT),
    };
    painter.rect_filled(Rect::from_center_size(at, vec2(2.0, height)), 0.0, color);
}

/// With the nearest one on either side. Where several would share a stroke, the one that says most stands for them.
fn marks_in_sight(grid: &Grid, seen: &Projection, row: &Row) -> Vec<CellMark> {
    let (columns, marks) = (seen.columns(grid), &row.marks);
    let [start, end] = [columns.start, columns.end].map(|column| marks.partition_point(|mark| mark.column < column));
    let (mut rest, mut shown) = (&marks[start.saturating_sub(1)..(end + 1).min(marks.len())], Vec::new());
    let place = |mark: &CellMark| grid.columns.all[mark.column].middle();
    while let Some(first) = rest.first() {
        let beyond = place(first) + STROKE_SPACING / seen.scale.x;
        let (close, later) = rest.split_at(rest.partition_point(|mark| place(mark) < beyond).max(1));
        shown.extend(close.iter().max_by_key(|mark| mark.effect));
        rest = later;
    }
    shown
}

/// Names each layout once, in the first gap that has room for it.
fn layouts(painter: &Painter, marks: &[CellMark], x: &dyn Fn(&CellMark) -> f32, y: f32, radius: f32) {
    let (mut named, sight) = (Layout::UNDEFINED, painter.clip_rect().x_range());
    for (place, mark) in marks.iter().enumerate().filter(|(_, mark)| mark.layout != Layout::UNDEFINED) {
        let (left, right) =
            (x(mark).max(sight.min) + radius + 4.0, marks.get(place + 1).map_or(sight.max, x).min(sight.max));
        if place > 0 && marks[place - 1].layout != mark.layout {
            named = Layout::UNDEFINED;
        }
        if named == mark.layout || right - left < 24.0 {
            continue;
        }
        let name = fitted(painter, symbols::layout_name(mark.layout), 9.5, theme::FAINT, f32::INFINITY);
        let area = Align2::LEFT_CENTER.anchor_size(pos2(left + 2.0, y), name.size());
        if area.right() + radius + 4.0 <= right {
            painter.rect_filled(area.expand2(vec2(3.0, 0.0)), 3.0, symbols::PAPER);
            painter.galley(area.min, name, theme::FAINT);
            named = mark.layout;
        }
    }
}
