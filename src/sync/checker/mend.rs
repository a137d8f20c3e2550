//! Writes mends as the keys of a plan file, ready to paste.

use super::log::Visit;
use super::memory::{Access, Cell, Deed, Half};
use crate::sync::masks::{Layout, Scope, Stages, mask_names};
use crate::sync::plan::{Plan, Range, Region, ResourceKind, Transfer};

/// What orders an operation that has no stage of its own.
pub const ANY_STAGE: Scope = Scope::execution(Stages::ALL_COMMANDS);
pub const OR_CONCURRENT: &str = "Or sharing = \"concurrent\"";

pub fn masks(side: &str, scope: Scope) -> String {
    format!("{side}_stage = \"{}\", {side}_access = \"{}\"", mask_names(scope.stages), mask_names(scope.accesses))
}

/// The resource and its range.
pub fn place(plan: &Plan, resource: usize, range: Range) -> String {
    let resource = &plan.resources[resource];
    let keys = match range {
        _ if range == resource.kind.whole() => String::new(),
        Range::Bytes { offset, size } if offset.saturating_add(size) == u64::MAX => format!(", offset = {offset}"),
        Range::Bytes { offset, size } => format!(", offset = {offset}, size = {size}"),
        Range::Image { base_mip, mip_count, base_layer, layer_count, aspects } => format!(
            ", base_mip = {base_mip}, mip_count = {mip_count}, base_layer = {base_layer}, \
             layer_count = {layer_count}, aspect = \"{aspects:?}\""
        ),
    };
    format!("resource = {:?}{keys}", resource.name)
}

pub fn frames_ago(frames: u32) -> String {
    if frames == 0 { String::new() } else { format!(", frames_ago = {frames}") }
}

/// A barrier call of one entry.
pub fn barrier(plan: &Plan, region: Region, keys: &str) -> String {
    format!("barrier = [{{ {}{}, {keys} }}]", place(plan, region.resource, region.range), frames_ago(region.frames_ago))
}

fn layouts(old: Layout, new: Layout) -> String {
    format!("old_layout = \"{old:?}\", new_layout = \"{new:?}\"")
}

/// The first scope that a barrier needs to follow all that was done to the cell. Only near queues have stages.
fn after(cell: &Cell, is_near: impl Fn(usize) -> bool) -> Scope {
    // A read since the last write has seen to that write.
    let unread = cell.writes.iter().filter(|write| cell.reads.iter().all(|read| read.mark.tick <= write.mark.tick));
    let scopes = cell.reads.iter().chain(unread).map(|Access { actor, mark, .. }| {
        match actor.deed == Deed::Pass && is_near(mark.queue) {
            true => Scope::new(mark.lanes.scope().stages, mark.lanes.writes().scope().accesses),
            false => ANY_STAGE,
        }
    });
    scopes.fold(Scope::NONE, |all, one| all | one)
}

fn before(visit: &Visit) -> Scope {
    if visit.actor.deed == Deed::Pass { visit.mark.lanes.scope() } else { ANY_STAGE }
}

pub fn layout_change(plan: &Plan, visit: &Visit, cell: &Cell, actual: Layout, stated: Layout) -> String {
    let src = after(cell, |queue| queue == visit.mark.queue);
    let keys = format!("{}, {}, {}", masks("src", src), masks("dst", before(visit)), layouts(actual, stated));
    let barrier = barrier(plan, visit.region, &keys);
    match visit.actor.deed {
        Deed::Pass => format!("just before {}, {barrier}", visit.actor),
        Deed::Presentation => format!("at the end of this submit, {barrier}"),
        _ => format!(
            "if all of the entry's range is in that layout, state old_layout = \"{actual:?}\"; or, before this call, \
             {barrier}"
        ),
    }
}

/// The release that matches `other`, in the frame of the owner's last use, which may know this copy by another age.
pub fn release(plan: &Plan, visit: &Visit, cell: &Cell, other: Half, frame: u64) -> String {
    let owner = other.transfer.src_family;
    let in_owner = |queue: usize| plan.queues.get(queue).is_some_and(|queue| queue.family == owner);
    let accesses = cell.reads.iter().chain(&cell.writes).filter(|access| in_owner(access.mark.queue));
    let elapsed = frame - accesses.map(|access| access.frame).max().unwrap_or(frame);
    let copies = plan.resources[visit.region.resource].copies;
    let age = (i64::from(visit.region.frames_ago) - elapsed as i64).rem_euclid(copies.into());
    let half = half(plan, Region { frames_ago: age as u32, ..visit.region }, other);
    format!("after its last use in family {owner}, barrier = [{{ {half}, {} }}]", masks("src", after(cell, in_owner)))
}

/// Both halves of a transfer from the family `owner`.
pub fn transfer(plan: &Plan, visit: &Visit, cell: &Cell, owner: u32, frame: u64) -> String {
    let dst_family = plan.queues[visit.mark.queue].family;
    let transfer = Transfer { src_family: owner, dst_family, use_all_stages: false };
    let half = Half { transfer, range: visit.region.range, layouts: (Layout::UNDEFINED, Layout::UNDEFINED) };
    format!(
        "{}; {}; and a semaphore at ALL_COMMANDS between the two. {OR_CONCURRENT}",
        release(plan, visit, cell, half, frame),
        acquire(plan, visit, half),
    )
}

/// The keys that the other half of a transfer must repeat.
pub fn half(plan: &Plan, region: Region, half: Half) -> String {
    let Half { transfer, range, layouts: (old, new) } = half;
    let change = if old == new { String::new() } else { format!(", {}", layouts(old, new)) };
    format!(
        "{}{}, src_family = {}, dst_family = {}{change}",
        place(plan, region.resource, range),
        frames_ago(region.frames_ago),
        transfer.src_family,
        transfer.dst_family
    )
}

pub fn acquire(plan: &Plan, visit: &Visit, release: Half) -> String {
    let family = release.transfer.dst_family;
    if plan.queues.get(visit.mark.queue).is_some_and(|queue| queue.family != family) {
        return format!("release it only after {}, or have family {family} hand it on", visit.actor);
    }
    let (half, dst) = (half(plan, visit.region, release), masks("dst", before(visit)));
    format!("in family {family}, just before {}, barrier = [{{ {half}, {dst} }}]", visit.actor)
}

/// For an access that may run while presentation still reads the image.
pub fn await_swapchain(plan: &Plan, visit: &Visit, stages: Stages) -> String {
    let ResourceKind::Swapchain { acquired, .. } = &plan.resources[visit.region.resource].kind else {
        return String::new();
    };
    let submits = plan.submits[..=visit.site.submit].iter().filter(|submit| submit.queue == visit.mark.queue);
    let waits = submits.flat_map(|submit| &submit.waits);
    let waited = waits.filter(|wait| wait.semaphore == *acquired && wait.frames_ago == 0).map(|wait| wait.stages);
    let wait = |stages| format!("wait = [{{ semaphore = {acquired:?}, stage = \"{}\" }}]", mask_names(stages));
    match waited.reduce(|all, one| all | one) {
        _ if !visit.actor.is_barrier() => format!("give this submit {}", wait(stages)),
        Some(waited) if !(waited & !Stages::BOTTOM_OF_PIPE).is_empty() => {
            format!("add to this entry src_stage = \"{}\", where the wait for `{acquired}` blocks", mask_names(waited))
        }
        _ => format!("give this submit {}, or wait at a stage that this entry's src_stage names", wait(stages)),
    }
}
