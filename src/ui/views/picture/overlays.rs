//! Paints what lies under and over the grid: the selection, the chain, the hazards and the scroll bars.

use super::camera::Projection;
use super::grid::{Grid, GridPoint, HazardArc};
use super::lanes::fitted;
use super::rows::CellMark;
use super::symbols::{self, PAPER, RULE, severity_color};
use crate::inspection::InspectedFrame;
use crate::sync::masks::Layout;
use crate::ui::theme;
use egui::{Align2, Color32, Painter, Pos2, Rect, Stroke, StrokeKind, Vec2, lerp, pos2, vec2};

const RING: f32 = 9.0;
/// Beyond this many in sight, only the chosen hazard gets its arrow.
const MOST_ARROWS: usize = 40;
const MOST_RINGS: usize = 400;
/// How far a hazard's tag may stand from its arrow, across and down, and the steps in which a place is sought.
const TAG_REACH: Vec2 = vec2(140.0, 60.0);
const TAG_STEP: usize = 4;
const OTHER_ROW_COST: f32 = 4.0;
/// What a layout's name may take up after its sign.
const LAYOUT_NAME_WIDTH: f32 = 64.0;

fn below_names(painter: &Painter, seen: &Projection) -> Painter {
    painter.with_clip_rect(seen.lanes.union(seen.cells))
}

pub fn column_band(painter: &Painter, grid: &Grid, seen: &Projection, column: usize, color: Color32) {
    let span = &grid.columns.all[column].span;
    let bottom = seen.y(grid.rows.all.len()) - 0.5 * seen.scale.y;
    let band = Rect::from_x_y_ranges(
        seen.x(span.start)..=seen.x(span.end).max(seen.x(span.start) + 2.0),
        seen.lanes.top()..=bottom,
    );
    below_names(painter, seen).rect_filled(band, 3.0, color);
}

pub fn row_band(painter: &Painter, seen: &Projection, row: usize, color: Color32) {
    let band = Rect::from_center_size(pos2(seen.all.center().x, seen.y(row)), vec2(seen.all.width(), seen.scale.y));
    painter.rect_filled(band.intersect(Rect::from_x_y_ranges(seen.all.x_range(), seen.cells.y_range())), 3.0, color);
}

pub fn outline(painter: &Painter, grid: &Grid, seen: &Projection, point: GridPoint) {
    let area = Rect::from_center_size(seen.position(grid, point), Vec2::splat(seen.scale.y.min(2.0 * RING + 2.0)));
    below_names(painter, seen).rect_stroke(area, 4.0, (1.2, theme::BRIGHT), StrokeKind::Middle);
}

/// Numbers a link of the chain, as the details do. In a row it stands beside the sign, which is there to be clicked.
pub fn badge(painter: &Painter, grid: &Grid, seen: &Projection, point: GridPoint, number: usize) {
    let aside = if point.row.is_some() { vec2(9.0, 6.0) } else { Vec2::ZERO };
    let (painter, at) = (below_names(painter, seen), seen.position(grid, point) + aside);
    painter.circle_filled(at, 7.0, theme::GOOD);
    painter.text(at, Align2::CENTER_CENTER, number, egui::FontId::proportional(10.5), PAPER);
}

pub fn hazards(painter: &Painter, frame: &InspectedFrame, grid: &Grid, seen: &Projection, chosen: Option<usize>) {
    let (painter, columns) = (&below_names(painter, seen), seen.columns(grid));
    let is_in_sight = |arc: &&HazardArc| {
        let ends = || [arc.producer, arc.consumer].into_iter().flatten().map(|point| point.column);
        ends().any(|column| column >= columns.start) && ends().any(|column| column < columns.end)
    };
    let in_sight: Vec<_> = grid.hazards.iter().filter(is_in_sight).take(MOST_RINGS).collect();
    let others = in_sight.iter().copied().filter(|arc| Some(arc.finding) != chosen);
    for arc in others.chain(grid.hazards.iter().find(|arc| Some(arc.finding) == chosen)) {
        let (finding, is_chosen) = (&frame.findings[arc.finding], Some(arc.finding) == chosen);
        let strength = if is_chosen || chosen.is_none() { 1.0 } else { 0.55 };
        let stroke =
            Stroke::new(if is_chosen { 2.0 } else { 1.4 }, severity_color(finding.severity).gamma_multiply(strength));
        let [producer, consumer] = [arc.producer, arc.consumer].map(|point| point.map(|it| seen.position(grid, it)));
        let is_hidden =
            |point: Option<GridPoint>, at: Pos2| point.is_some_and(|it| it.row.is_some()) && at.y < seen.cells.top();
        for (point, at) in [(arc.producer, producer), (arc.consumer, consumer)] {
            at.filter(|&at| !is_hidden(point, at)).inspect(|&at| _ = painter.circle_stroke(at, RING, stroke));
        }
        let (Some(from), Some(to)) = (producer, consumer) else { continue };
        if is_hidden(arc.producer, from) && is_hidden(arc.consumer, to) || !(is_chosen || in_sight.len() <= MOST_ARROWS)
        {
            continue;
        }
        let apex = arrow(painter, seen, [from, to], stroke, arc.frames_ago > 0);
        if is_chosen || in_sight.len() == 1 {
            let later = match arc.frames_ago {
                0 => String::new(),
                1 => ", a frame later".into(),
                frames => format!(", {frames} frames later"),
            };
            tag(
                painter,
                grid,
                seen,
                apex,
                Rect::from_two_pos(from, to),
                format!("{}{later}", finding.kind),
                stroke.color,
            );
        }
    }
}

/// Arches over the row, or under it where there is no room above. Returns its middle.
fn arrow(painter: &Painter, seen: &Projection, [from, to]: [Pos2; 2], stroke: Stroke, is_dashed: bool) -> Pos2 {
    let height = (0.25 * (to.x - from.x).abs()).clamp(26.0, 40.0);
    let rise = vec2(0.0, if from.y.min(to.y) - height < seen.cells.top() { height } else { -height });
    let lean = vec2(if from.x == to.x { 26.0 } else { (0.2 * (to.x - from.x)).clamp(-60.0, 60.0) }, 0.0);
    let (leaves, arrives) = (rise + lean, rise - lean);
    let points =
        [from + leaves.normalized() * RING, from + leaves, to + arrives, to + arrives.normalized() * (RING + 1.0)];
    symbols::arrow(painter, points, stroke, is_dashed);
    from.lerp(to, 0.5) + 0.75 * rise + rise.normalized() * 12.0
}

/// `ends` spans the two ends of the arrow.
fn tag(painter: &Painter, grid: &Grid, seen: &Projection, apex: Pos2, ends: Rect, text: String, color: Color32) {
    let text = fitted(painter, text, 11.0, PAPER, f32::INFINITY);
    let size = text.size() + vec2(10.0, 2.0);
    let room = seen.cells.shrink2((0.5 * size).min(0.5 * seen.cells.size()));
    let at_apex = Rect::from_center_size(room.clamp(apex), size);
    let arch = ends.expand(RING).union(Rect::from_pos(apex.lerp(ends.center(), 0.3)));
    let area = free_place(grid, seen, at_apex, arch).unwrap_or(at_apex);
    painter.rect_filled(area, 7.0, color);
    painter.galley(area.min + vec2(5.0, 1.0), text, PAPER);
}

/// The nearest place to `wanted` that is in sight, and covers neither the `arch` nor any sign.
fn free_place(grid: &Grid, seen: &Projection, wanted: Rect, arch: Rect) -> Option<Rect> {
    let is_free = |&(row, place): &(usize, Rect)| {
        let marks = &grid.rows.all[row].marks;
        let x = |mark: &CellMark| seen.column_x(grid, mark.column);
        let before = marks[..marks.partition_point(|mark| x(mark) < place.right() + RING)].last();
        let taken = |mark: &CellMark| RING + if mark.layout == Layout::UNDEFINED { 0.0 } else { LAYOUT_NAME_WIDTH };
        before.is_none_or(|mark| x(mark) + taken(mark) < place.left())
    };
    let shifts = (-TAG_REACH.x as i32..=TAG_REACH.x as i32).step_by(TAG_STEP);
    let rows = seen.rows(grid).map(|row| (row, seen.y(row) - wanted.center().y));
    rows.filter(|(_, down)| down.abs() <= TAG_REACH.y)
        .flat_map(|(row, down)| shifts.clone().map(move |across| (row, wanted.translate(vec2(across as f32, down)))))
        .filter(|(_, place)| seen.cells.contains_rect(*place) && !place.intersects(arch))
        .filter(is_free)
        .map(|(_, place)| place)
        // In another row it could be taken to be about that one.
        .min_by_key(|place| ((place.center() - arch.center()) * vec2(1.0, OTHER_ROW_COST)).length() as u32)
}

/// A strip for all of the frame's width with its hazards, and a bar for its height, each only if not all is in sight.
pub fn scroll_bars(painter: &Painter, frame: &InspectedFrame, grid: &Grid, seen: &Projection) {
    let ([across, down], thumb) = (seen.shares_in_sight(grid), theme::FAINT.gamma_multiply(0.55));
    if across.start > 0.0 || across.end < 1.0 {
        let (track, x) = (seen.overview, |share| lerp(seen.overview.x_range(), share));
        painter.rect_filled(track, 4.0, RULE);
        let start = x(across.start).min(track.right() - 8.0);
        painter.rect_filled(Rect::from_x_y_ranges(start..=x(across.end).max(start + 8.0), track.y_range()), 4.0, thumb);
        for arc in grid.hazards.iter().step_by(grid.hazards.len().div_ceil(MOST_RINGS).max(1)) {
            let Some(point) = arc.consumer.or(arc.producer) else { continue };
            let share = grid.columns.all[point.column].middle() / grid.columns.width;
            painter.vline(x(share), track.y_range(), (2.0, severity_color(frame.findings[arc.finding].severity)));
        }
    }
    if down.start > 0.0 || down.end < 1.0 {
        let (right, y) = (seen.cells.right(), |share| lerp(seen.cells.y_range(), share));
        let start = y(down.start).min(seen.cells.bottom() - 8.0);
        painter.rect_filled(
            Rect::from_x_y_ranges(right - 3.0..=right, start..=y(down.end).max(start + 8.0)),
            1.5,
            thumb,
        );
    }
}
