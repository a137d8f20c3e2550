//! A frame laid out as the picture shows it, in columns and rows and not yet in pixels.

use super::columns::{Columns, OpenGroups};
use super::rows::{RowFold, Rows};
use crate::inspection::{FindingSide, InspectedFrame};
use crate::sync::plan::{Item, Plan, QueueId, ResourceId, Site};
use rustc_hash::FxHashSet;

/// What the user has unfolded and searched for.
#[derive(Default)]
pub struct Folding {
    pub groups: OpenGroups,
    pub rows: FxHashSet<RowFold>,
    pub search: String,
}

/// All that the picture draws.
#[derive(Default)]
pub struct Grid {
    pub columns: Columns,
    pub rows: Rows,
    /// The queues that have a submit, in the order of their lanes.
    pub lanes: Vec<QueueId>,
    /// From each signal or set to its wait.
    pub connections: Vec<Connection>,
    pub hazards: Vec<HazardArc>,
    /// The columns whose names the search finds, and the resources.
    pub found_columns: Vec<usize>,
    pub found_resources: Vec<ResourceId>,
}

/// A semaphore or an event, between two columns.
pub struct Connection {
    pub columns: [usize; 2],
    pub is_event: bool,
    pub frames_ago: u32,
}

/// A hazard between its two accesses.
pub struct HazardArc {
    pub finding: usize,
    pub producer: Option<GridPoint>,
    pub consumer: Option<GridPoint>,
    pub frames_ago: u32,
}

/// A cell or, with no row, a place in the column's lane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GridPoint {
    pub column: usize,
    pub row: Option<usize>,
}

impl Grid {
    pub fn of(frame: &InspectedFrame, folding: &Folding) -> Self {
        let (plan, search) = (&*frame.plan, folding.search.trim().to_lowercase());
        let is_found = |name: &str| !search.is_empty() && name.to_lowercase().contains(&search);
        let columns = Columns::of(plan, &folding.groups);
        let has_found = |&place: &usize| {
            let (column, commands) = (&columns.all[place], &plan.submits[columns.all[place].submit].commands);
            commands[column.commands.clone()].iter().filter_map(|command| command.name()).any(|name| is_found(name))
        };
        let found_columns: Vec<_> = (0..columns.all.len()).filter(has_found).collect();
        let at_fault: FxHashSet<_> = frame.hazards().iter().filter_map(|finding| finding.resource).collect();
        let rows = Rows::of(plan, &columns, &folding.rows, |resource, mut columns| {
            let is_named = is_found(&plan.resources[resource].name);
            let is_used = Iterator::any(&mut columns, |column| found_columns.binary_search(&column).is_ok());
            (search.is_empty() || is_named || is_used).then(|| is_named || at_fault.contains(&resource))
        });
        let mut found_resources: Vec<_> = rows.all.iter().filter_map(|row| row.resource).collect();
        found_resources.dedup();
        found_resources.retain(|&resource| is_found(&plan.resources[resource].name));
        let lanes = plan.queues.indices().filter(|&queue| plan.submits.iter().any(|it| it.queue == queue)).collect();
        let connections = connections(plan, &columns);
        let mut grid = Self { columns, rows, lanes, connections, found_columns, found_resources, hazards: Vec::new() };
        let arcs = frame.hazards().iter().enumerate().map(|(finding, listed)| {
            let point = |side: &FindingSide| {
                let GridPoint { column, row } = grid.point(plan, side.site?, listed.resource)?;
                let of_part =
                    listed.resource.zip(listed.part).and_then(|(id, part)| grid.rows.of_part(id, part, column));
                Some(GridPoint { column, row: of_part.or(row) })
            };
            let frames_ago = listed.producer.as_ref().map_or(0, |side| side.frames_ago);
            HazardArc {
                finding,
                producer: listed.producer.as_ref().and_then(point),
                consumer: point(&listed.consumer),
                frames_ago,
            }
        });
        grid.hazards = arcs.filter(|arc| arc.producer.or(arc.consumer).is_some()).collect();
        grid
    }

    /// Where `site` is shown: in the row of what it names, or else in that of `resource`.
    pub fn point(&self, plan: &Plan, site: Site, resource: Option<ResourceId>) -> Option<GridPoint> {
        let column = self.columns.of_site(site)?;
        let resource = plan.region_at(site).map(|region| region.resource).or(resource);
        Some(GridPoint { column, row: resource.and_then(|it| self.rows.of_resource(it, Some(column), Some(site))) })
    }

    pub fn lane_of(&self, queue: QueueId) -> usize {
        self.lanes.iter().position(|&lane| lane == queue).expect("each submit's queue has a lane")
    }
}

fn connections(plan: &Plan, columns: &Columns) -> Vec<Connection> {
    let signals = &plan.signal_index();
    let of_semaphores = plan.submits.iter().enumerate().flat_map(|(index, submit)| {
        let wait = move |place| Site::of_submit(index).at(Item::Wait(place));
        let waits = submit.waits.iter().enumerate();
        waits.filter_map(move |(place, it)| Some((wait(place), signals.of_wait(index, it)?, false)))
    });
    let of_events = plan.event_partners().into_iter().map(|(wait, set)| (wait, set, true));
    let connection = |(wait, (signal, frames_ago), is_event)| {
        Some(Connection { columns: [columns.of_site(signal)?, columns.of_site(wait)?], is_event, frames_ago })
    };
    of_semaphores.chain(of_events).filter_map(connection).collect()
}
