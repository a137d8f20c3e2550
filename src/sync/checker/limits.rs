//! What the checker refuses to judge: plans that are too large, and plans that refer to what is not there.

use super::memory::for_each_span;
use crate::sync::plan::{Command, Plan, Range, Region, ResourceKind};

/// For `frames_in_flight`, `frames_ago` and `copies`.
pub const MOST_FRAMES: u32 = 16;
pub const MOST_MIPS: u32 = 32;
pub const MOST_LAYERS: u32 = 65_536;
const MOST_QUEUES: usize = 16;
const MOST_RESOURCES: usize = 50_000;
/// Commands, uses, barrier entries, submits, waits and signals together.
const MOST_ENTRIES: usize = 500_000;
const MOST_SUBPASS_DEPENDENCIES: usize = 64;
/// Ranges cut a resource into pieces. This counts the pieces of every range in a frame.
const MOST_PIECES: usize = 4_000_000;

fn at_most(what: &str, count: usize, limit: usize) -> Result<(), String> {
    if count <= limit { Ok(()) } else { Err(format!("too many {what}: {count}, and the limit is {limit}")) }
}

fn one_to(what: &str, count: u32, limit: u32) -> Result<(), String> {
    if (1..=limit).contains(&count) { Ok(()) } else { Err(format!("{what} is {count}, but must be from 1 to {limit}")) }
}

/// Says why the plan cannot be judged, if so.
pub fn admit(plan: &Plan) -> Result<(), String> {
    let swapchains = plan.resources.iter().filter(|resource| matches!(resource.kind, ResourceKind::Swapchain { .. }));
    at_most("queues", plan.queues.len(), MOST_QUEUES)?;
    at_most("swapchains", swapchains.count(), MOST_QUEUES)?;
    at_most("resources", plan.resources.len(), MOST_RESOURCES)?;
    one_to("frames_in_flight", plan.frames_in_flight.unwrap_or(1), MOST_FRAMES)?;
    for resource in &plan.resources {
        one_to("copies", resource.copies, MOST_FRAMES)?;
        if let ResourceKind::Image { mips, layers, .. } = resource.kind {
            one_to("mips", mips, MOST_MIPS)?;
            one_to("layers", layers, MOST_LAYERS)?;
        }
    }
    let mut entries = plan.barriers().count();
    for submit in &plan.submits {
        if submit.queue >= plan.queues.len() {
            return Err("a submit names a queue that the plan lacks".into());
        }
        for wait in &submit.waits {
            at_most("frames_ago", wait.frames_ago as usize, MOST_FRAMES as usize)?;
        }
        entries += 1 + submit.waits.len() + submit.signals.len() + submit.commands.len();
    }
    let mut regions: Vec<Region> = plan.barriers().filter_map(|barrier| barrier.region).collect();
    for command in plan.commands() {
        if let Command::Pass(pass) = command {
            at_most("subpass dependencies", command.barriers().count(), MOST_SUBPASS_DEPENDENCIES)?;
            entries += pass.uses.len();
            regions.extend(pass.uses.iter().map(|usage| usage.region));
        }
    }
    at_most("entries", entries, MOST_ENTRIES)?;
    for region in &regions {
        at_most("frames_ago", region.frames_ago as usize, MOST_FRAMES as usize)?;
        if !plan.resources.get(region.resource).is_some_and(|resource| lies_within(region.range, resource.kind.whole()))
        {
            return Err("a range is empty or lies outside its resource".into());
        }
    }
    at_most("overlaps between the ranges of a resource", pieces(plan, &regions), MOST_PIECES)
        .map_err(|reason| reason + ". Name narrower ranges, use global barriers, or declare the parts as resources")
}

pub fn lies_within(part: Range, whole: Range) -> bool {
    let fits = |first: u64, count: u64, all: u64| count > 0 && first.checked_add(count).is_some_and(|end| end <= all);
    match (part, whole) {
        (Range::Bytes { offset, size }, Range::Bytes { size: all, .. }) => fits(offset, size, all),
        (
            Range::Image { base_mip, mip_count, base_layer, layer_count, aspects },
            Range::Image { mip_count: mips, layer_count: layers, aspects: all, .. },
        ) => {
            fits(base_mip.into(), mip_count.into(), mips.into())
                && fits(base_layer.into(), layer_count.into(), layers.into())
                && !aspects.is_empty()
                && all.contains(aspects)
        }
        _ => false,
    }
}

fn pieces(plan: &Plan, regions: &[Region]) -> usize {
    let mut spans = Vec::new();
    for &Region { resource, range, .. } in regions {
        for_each_span(&plan.resources[resource].kind, range, |span, _| {
            spans.push([(resource, span.start), (resource, span.end)])
        });
        if spans.len() > MOST_PIECES {
            return spans.len();
        }
    }
    // A small frame cannot reach the limit, and is spared the sorting.
    let bound = spans.len().saturating_pow(2).saturating_mul(2);
    if bound <= MOST_PIECES {
        return bound;
    }
    let mut cuts = spans.concat();
    cuts.sort_unstable();
    cuts.dedup();
    let place = |cut| cuts.partition_point(|&other| other < cut);
    spans.iter().map(|&[start, end]| place(end) - place(start)).sum()
}
