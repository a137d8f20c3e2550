//! The planner: a pure function from a frame's passes, a strategy and the ledger to a Plan.
//!
//! It works in phases, a file each: `schedule` orders the passes, `hazards` and `ownership` find what must stand between
//! them, `lanes` places that on the queues as `step`s, `submits` cuts those into submits, and `lowering` writes them in
//! the chosen style.

mod hazards;
mod lanes;
mod lowering;
mod ownership;
mod schedule;
mod step;
mod submits;
#[cfg(test)]
pub mod tests;

pub(super) use lowering::{lower_to_api, widen_fully};

use super::graph::Graph;
use super::ledger::{Cell, Ledger};
use super::plan::{Hazard, Name, Plan, Queues, Reason, Resource};
use super::strategy::{Api, Strategy, TransferMode};
use lanes::Lanes;
use schedule::{Timetable, Touch};

/// Plans the next frame, and brings `ledger` up to the end of it. `queues` holds one queue or two.
pub fn plan_frame(graph: &Graph, strategy: &Strategy, queues: &Queues, ledger: &mut Ledger) -> Plan {
    ledger.begin_frame(graph, strategy.frames_in_flight);
    let lanes = Lanes::new(graph, strategy, queues);
    let mut planner = Planner { graph, strategy, queues, ledger: std::mem::take(ledger), lanes };
    let timetable = Timetable::new(&planner);
    for slot in &timetable.slots {
        planner.plan_pass(slot);
    }
    planner.prepare_next_frame(&timetable);

    *ledger = planner.ledger;
    let lanes = planner.lanes.close();
    ledger.end_frame(|queue, step| lanes.signal_after(queue, step));
    let mut plan = Plan {
        frames_in_flight: Some(strategy.frames_in_flight),
        serialize: strategy.serialize,
        legacy: strategy.api == Api::Legacy,
        maintenance9: strategy.transfer == TransferMode::Maintenance9,
        queues: queues.clone(),
        resources: graph.resources.iter().map(|tracked| tracked.resource.clone()).collect(),
        semaphores: graph.swapchain_semaphores(),
        ..Plan::default()
    };
    lanes.write_submits(&mut plan);
    lowering::name_copies_with_fills(&mut plan);
    lowering::set_precision(&mut plan, strategy.precision);
    lowering::lower_to_api(&mut plan);
    plan
}

struct Planner<'a> {
    graph: &'a Graph,
    strategy: &'a Strategy,
    queues: &'a Queues,
    ledger: Ledger,
    lanes: Lanes<'a>,
}

impl<'a> Planner<'a> {
    fn resource(&self, touch: &Touch) -> &'a Resource {
        &self.graph.resources[touch.key.resource].resource
    }

    fn cell(&mut self, touch: &Touch) -> &mut Cell {
        self.ledger.cell(self.resource(touch).identity, touch.key.copy, touch.key.index)
    }

    fn reason(&self, hazard: Hazard, after: &Name, touch: &Touch) -> Reason {
        let after = if after.is_empty() { "creation".into() } else { after.clone() };
        Reason { hazard, resource: self.resource(touch).name.clone(), producer: after, consumer: touch.pass.clone() }
    }
}
