//! The picture's rows: each resource's life through the frame.

use super::columns::{ColumnKind, Columns};
use crate::inspection::{Effect, RegionEffect, effects_of};
use crate::spelling::one_line;
use crate::sync::masks::Layout;
use crate::sync::plan::{Plan, QueueId, Range, Region, ResourceId, Sharing, Site};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

/// More resources than this that the frame only reads are folded into one row.
const MOST_IDLE_ROWS: usize = 6;
/// A resource with more parts than this does not unfold.
const MOST_PARTS: usize = 256;

/// What a row unfolds into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RowFold {
    /// The mips, layers or ranges of a resource, by its identity.
    Parts(u64),
    OnlyRead,
}

/// One copy of a resource, a part of that, or all that is only read.
#[derive(Default)]
pub struct Row {
    pub label: String,
    pub resource: Option<ResourceId>,
    pub is_nested: bool,
    /// Of a row that is a part of its resource.
    part: Option<Range>,
    pub fold: Option<RowFold>,
    /// One for each column that has any, from left to right.
    pub marks: Vec<CellMark>,
    /// Its marks cover the same range, so it has one layout at a time.
    pub is_uniform: bool,
}

/// All that one column does to one row.
#[derive(Clone, Copy)]
pub struct CellMark {
    pub column: usize,
    pub effect: Effect,
    /// Of the use or the entry that is shown.
    pub site: Site,
    /// From here on.
    pub layout: Layout,
    /// The queue whose family owns it from here on. Absent for a concurrent one, and after a release.
    pub owner: Option<QueueId>,
}

/// All rows, from top to bottom.
#[derive(Default)]
pub struct Rows {
    pub all: Vec<Row>,
    by_resource: FxHashMap<ResourceId, Vec<usize>>,
}

/// A copy's effects, each with its column.
type RowHistory = Vec<(usize, RegionEffect)>;

impl Rows {
    /// `is_shown` picks resources. Those that it calls `Some(true)` are never folded away.
    pub fn of(
        plan: &Plan,
        columns: &Columns,
        open: &FxHashSet<RowFold>,
        is_shown: impl Fn(ResourceId, &mut dyn Iterator<Item = usize>) -> Option<bool>,
    ) -> Self {
        let mut histories: IndexMap<ResourceId, IndexMap<u32, RowHistory>> = IndexMap::new();
        for (place, column) in columns.all.iter().enumerate() {
            for it in
                column.commands.clone().flat_map(|command| effects_of(plan, Site::of_command(column.submit, command)))
            {
                let copy = it.region.frames_ago % plan.resources[it.region.resource].copies;
                histories.entry(it.region.resource).or_default().entry(copy).or_default().push((place, it));
            }
        }
        let (mut rows, mut idle) = (Self::default(), Vec::new());
        let mut shown = Vec::new();
        for (resource, mut copies) in histories {
            let Some(stays) = is_shown(resource, &mut copies.values().flatten().map(|it| it.0)) else { continue };
            copies.sort_keys();
            let is_idle = !stays && copies.values().flatten().all(|(_, it)| it.effect == Effect::Read);
            shown.push((resource, copies, is_idle));
        }
        let folds = shown.iter().filter(|it| it.2).count() > MOST_IDLE_ROWS;
        for (resource, copies, is_idle) in shown {
            match is_idle && folds {
                true => idle.push((resource, copies)),
                false => copies
                    .iter()
                    .for_each(|(&copy, history)| rows.add_copy(plan, columns, (resource, copy), history, open)),
            }
        }
        if folds {
            let mut all: RowHistory = idle.iter().flat_map(|(_, copies)| copies.values().flatten().copied()).collect();
            all.sort_by_key(|it| it.0);
            let (label, fold) = (format!("{} only read", idle.len()), Some(RowFold::OnlyRead));
            let marks =
                marks(plan, columns, all.iter()).into_iter().map(|mark| CellMark { owner: None, ..mark }).collect();
            rows.all.push(Row { label, fold, marks, ..Row::default() });
            for (resource, copies) in idle.iter().filter(|_| open.contains(&RowFold::OnlyRead)) {
                copies
                    .iter()
                    .for_each(|(&copy, history)| rows.add_copy(plan, columns, (*resource, copy), history, open));
            }
        }
        rows
    }

    fn add_copy(
        &mut self,
        plan: &Plan,
        columns: &Columns,
        (id, copy): (ResourceId, u32),
        history: &RowHistory,
        open: &FxHashSet<RowFold>,
    ) {
        let (whole, parts) = (Region { frames_ago: copy, ..plan.whole(id) }, parts_of(history));
        let fold = (2..=MOST_PARTS).contains(&parts.len()).then_some(RowFold::Parts(plan.resources[id].identity));
        let row = |region: Region| Row {
            label: one_line(&plan.describe(&region)),
            resource: Some(id),
            marks: marks(plan, columns, history.iter().filter(|(_, it)| it.region.range.overlaps(region.range))),
            is_uniform: true,
            ..Row::default()
        };
        let first = self.all.len();
        self.all.push(Row { fold, is_uniform: parts.len() < 2, ..row(whole) });
        for &range in parts.iter().filter(|_| fold.is_some_and(|fold| open.contains(&fold))) {
            let label =
                plan.describe(&Region { range, ..plan.whole(id) })[plan.resources[id].name.len()..].trim().into();
            self.all.push(Row { label, is_nested: true, part: Some(range), ..row(Region { range, ..whole }) });
        }
        self.by_resource.entry(id).or_default().extend(first..self.all.len());
    }

    /// The row of this part of a resource that `column` touches, if the resource is unfolded.
    pub fn of_part(&self, resource: ResourceId, part: Range, column: usize) -> Option<usize> {
        let fits = |row: &Row| row.part.is_some_and(|own| own.overlaps(part)) && row.mark_at(column).is_some();
        self.by_resource.get(&resource)?.iter().copied().find(|&row| fits(&self.all[row]))
    }

    /// The row in which to point at what `column` does to a resource, or at `site` if a row has that.
    pub fn of_resource(&self, resource: ResourceId, column: Option<usize>, site: Option<Site>) -> Option<usize> {
        let own = self.by_resource.get(&resource)?;
        let fit = |&row: &usize| {
            let mark = column.and_then(|column| self.all[row].mark_at(column));
            (
                mark.is_some_and(|mark| Some(mark.site) == site),
                mark.is_some(),
                mark.is_some() && self.all[row].is_nested,
            )
        };
        own.iter().copied().rev().max_by_key(fit)
    }
}

impl Row {
    pub fn mark_at(&self, column: usize) -> Option<&CellMark> {
        self.marks.binary_search_by_key(&column, |mark| mark.column).ok().map(|place| &self.marks[place])
    }
}

/// The distinct ranges that hold no other.
fn parts_of(history: &RowHistory) -> Vec<Range> {
    let ranges: IndexSet<_> = history.iter().map(|(_, it)| it.region.range).collect();
    let mut parts: Vec<_> = ranges.iter().copied().collect();
    if ranges.len() <= MOST_PARTS {
        parts.retain(|&range| ranges.iter().all(|&other| other == range || !range.contains(other)));
    }
    parts.sort_by_key(|range| match *range {
        Range::Bytes { offset, .. } => (offset, 0),
        Range::Image { base_mip, base_layer, .. } => (base_layer.into(), base_mip),
    });
    parts
}

fn marks<'a>(
    plan: &Plan,
    columns: &Columns,
    history: impl Iterator<Item = &'a (usize, RegionEffect)>,
) -> Vec<CellMark> {
    let mut marks: Vec<CellMark> = Vec::new();
    for &(column, RegionEffect { site, region, effect, layout }) in history {
        let layout = marks.last().filter(|_| layout == Layout::UNDEFINED).map_or(layout, |last| last.layout);
        let is_owned = plan.resources[region.resource].sharing == Sharing::Exclusive && effect != Effect::Release;
        let mark = CellMark { column, effect, site, layout, owner: is_owned.then_some(columns.all[column].queue) };
        match marks.last_mut().filter(|last| last.column == column) {
            Some(last) => {
                let is_clearer =
                    effect > last.effect && !(last.effect.is_access() && columns.all[column].kind == ColumnKind::Pass);
                *last = CellMark {
                    effect: last.effect.and(effect),
                    site: if is_clearer { site } else { last.site },
                    ..mark
                };
            }
            None => marks.push(mark),
        }
    }
    marks
}
