//! What the pointer is on, and what is said of that.

use super::camera::Projection;
use super::columns::ColumnKind;
use super::grid::{Grid, GridPoint};
use crate::spelling::{counted, one_line};
use crate::sync::plan::{Command, Item, Plan, Site};
use crate::ui::views::selection::Selected;
use egui::{Pos2, Rect, Response, Sense, Ui, Vec2, WidgetInfo, WidgetType};

/// A part of the picture.
#[derive(Clone, Copy, PartialEq)]
pub enum Pointed {
    Label(usize),
    Point(GridPoint),
}

impl Pointed {
    pub fn at(pointer: Pos2, grid: &Grid, seen: &Projection) -> Option<Self> {
        let row = seen.row_at(grid, pointer.y);
        if pointer.x < seen.cells.left() {
            return row.map(Self::Label);
        }
        let column = seen.column_at(grid, pointer).filter(|_| row.is_some() || pointer.y < seen.cells.top())?;
        Some(Self::Point(GridPoint { column, row: row.filter(|&row| grid.rows.all[row].mark_at(column).is_some()) }))
    }

    /// What a click selects. A use stands for its pass, and a call of one entry for that entry.
    pub fn subject(self, plan: &Plan, grid: &Grid) -> Option<Selected> {
        let GridPoint { column, row } = match self {
            Self::Label(row) => return grid.rows.all[row].resource.map(Selected::Resource),
            Self::Point(point) => point,
        };
        let mark = row.and_then(|row| grid.rows.all[row].mark_at(column)).filter(|mark| !mark.effect.is_access());
        let (column, site) = (&grid.columns.all[column], grid.columns.all[column].site());
        let submit = &plan.submits[column.submit];
        let only = match column.kind {
            ColumnKind::Waits if submit.waits.len() == 1 && submit.host_waits.is_empty() => Some(Item::Wait(0)),
            ColumnKind::Signals if submit.signals.len() == 1 => Some(Item::Signal(0)),
            _ => (plan.command_at(site).map_or(0, |it| it.call_entries().len()) == 1).then_some(Item::Barrier(0)),
        };
        Some(Selected::Site(mark.map_or(Site { item: only, ..site }, |mark| mark.site)))
    }

    /// A title, and lines under it.
    pub fn describe(self, plan: &Plan, grid: &Grid) -> (String, Vec<String>) {
        let (site, point) = match (self, self.subject(plan, grid)) {
            (Self::Point(point), Some(Selected::Site(site))) => (site, point),
            (Self::Label(row), _) => return (grid.rows.all[row].label.clone(), Vec::new()),
            (Self::Point(_), _) => unreachable!("every column is a site"),
        };
        let (column, mut title) = (&grid.columns.all[point.column], plan.describe_site(site));
        let mut lines = plan.barrier_at(site).map(Plan::describe_masks).unwrap_or_default();
        if let Some((row, mark)) = point
            .row
            .and_then(|row| Some((row, grid.rows.all[row].mark_at(point.column)?)))
            .filter(|it| it.1.effect.is_access())
        {
            title += &format!(" {} {}", mark.effect.verb(), grid.rows.all[row].label);
            let used = plan
                .command_at(mark.site)
                .map(Command::uses)
                .zip(mark.site.item)
                .and_then(|(uses, item)| uses.get(item.index()));
            lines.extend(used.map(|used| plan.describe_use(used)));
        } else if column.is_folded() {
            lines.push(format!("{} folded here. Double-click to unfold.", counted(column.passes as u64, "command")));
        }
        (one_line(&title), lines)
    }
}

/// Gives screen readers a button for each label, column and sign in sight. Nothing is made unless one is listening.
pub fn announce(ui: &Ui, picture: &Response, plan: &Plan, grid: &Grid, seen: &Projection) {
    const NARROWEST: f32 = 7.0;
    if ui.ctx().accesskit_node_builder(picture.id, |_| ()).is_none() {
        return;
    }
    let columns = if seen.scale.x < NARROWEST { 0..0 } else { seen.columns(grid) };
    let rows = || seen.rows(grid).map(Some).chain([None]);
    let points = columns.flat_map(|column| rows().map(move |row| GridPoint { column, row }));
    let points = points.filter(|it| it.row.is_none_or(|row| grid.rows.all[row].mark_at(it.column).is_some()));
    let labels = seen.rows(grid).map(|row| (Pointed::Label(row), Pos2::new(seen.all.left() + 30.0, seen.y(row))));
    for (number, (pointed, at)) in
        labels.chain(points.map(|it| (Pointed::Point(it), seen.position(grid, it)))).enumerate()
    {
        let response = ui.interact(
            Rect::from_center_size(at, Vec2::splat(4.0)),
            picture.id.with(("part", number)),
            Sense::hover(),
        );
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, pointed.describe(plan, grid).0));
    }
}
