//! The planner: a pure function from a frame's passes, a strategy and the resources' states to a Plan.
//!
//! It works in phases, a file each. `schedule` orders the passes. `hazards`, `ownership` and `shared_reads` find
//! what must stand between them. `queue_schedules` places that on the queues as `step`s, `submits` cuts those into submits, and `lowering` writes
//! them in the chosen style. `context` holds what the phases share.

mod context;
mod hazards;
mod lowering;
mod ownership;
mod queue_schedules;
mod schedule;
mod shared_reads;
mod step;
mod submits;
mod subresource;
#[cfg(test)]
pub mod tests;

pub(super) use lowering::{lower_to_api, widen_fully};
pub(super) use subresource::subresource_uses;

use super::graph::Graph;
use super::plan::{Plan, Queues};
use super::resource_states::ResourceStates;
use super::strategy::{Api, Strategy, TransferMode};
use context::Planner;
use queue_schedules::QueueSchedules;

/// Plans the next frame, and brings `states` up to the end of it.
pub fn plan_frame(graph: &Graph, strategy: &Strategy, queues: &Queues, states: &mut ResourceStates) -> Plan {
    states.begin_frame(graph, strategy.frames_in_flight);
    let schedules = QueueSchedules::new(strategy, queues);
    let mut planner = Planner { graph, strategy, queues, states, schedules };
    let passes = schedule::order_passes(&planner);
    let shared_reads = shared_reads::after_each(&planner, &passes);
    for (pass, shared_reads) in passes.iter().zip(shared_reads) {
        planner.plan_pass(pass);
        planner.transition_for_readers(pass, &shared_reads);
    }
    planner.prepare_next_frame(&passes);

    let schedules = planner.schedules.close();
    states.end_frame(|queue, step| schedules.signal_after(queue, step));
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
    schedules.write_submits(&mut plan);
    lowering::name_copies_with_fills(&mut plan);
    lowering::set_precision(&mut plan, strategy.precision);
    lowering::lower_to_api(&mut plan);
    plan
}
