//! Where in its submit a barrier or an event's half may stand.

use super::obstacle::Obstacle;
use crate::sync::plan::{Barrier, Command, Item, Plan, Site};

/// Whether the entry at `site` is a release, or is in an event's set.
pub fn is_first_half(plan: &Plan, site: Site) -> bool {
    matches!(plan.command_at(site), Some(Command::SetEvent { .. }))
        || plan.barrier_at(site).is_some_and(|entry| entry.is_release_on(plan.queue_at(site).family))
}

/// Moves the entry at `site` across so many passes, into a call of its own. An event's half moves as a whole.
pub fn move_entry(plan: &mut Plan, site: Site, passes: i32) -> Result<(), Obstacle> {
    let place = landing(plan, site, passes)?;
    if let (Some(from), Some(item), true) = (site.command, site.item, passes != 0) {
        let commands = &mut plan.submits[site.submit].commands;
        // An emptied call keeps the places in between as they are, and is dropped afterwards.
        let moved = match &mut commands[from] {
            Command::Barrier(entries) => Command::Barrier(vec![entries.remove(item.index())]),
            half => std::mem::replace(half, Command::Barrier(Vec::new())),
        };
        commands.insert(place, moved);
    }
    Ok(())
}

/// The place among its submit's commands that the entry at `site` reaches by crossing so many passes.
pub fn landing(plan: &Plan, site: Site, passes: i32) -> Result<usize, Obstacle> {
    let (Some(from), Some(Item::Barrier(index))) = (site.command, site.item) else {
        return Err(Obstacle::PartOfRenderPass);
    };
    let moved = match &plan.submits[site.submit].commands[from] {
        Command::Barrier(entries) => Command::Barrier(vec![entries[index].clone()]),
        half => half.clone(),
    };
    walk(plan, site.submit, &moved, from + usize::from(passes > 0), passes)
}

/// The place that `moved` reaches from the one before the command `place`.
pub fn walk(plan: &Plan, submit: usize, moved: &Command, mut place: usize, passes: i32) -> Result<usize, Obstacle> {
    let (commands, mut left) = (&plan.submits[submit].commands, passes.unsigned_abs());
    while left > 0 {
        let next = if passes < 0 { place.checked_sub(1) } else { Some(place) };
        let crossed = next.and_then(|next| commands.get(next)).ok_or(Obstacle::EndOfSubmit)?;
        may_cross(plan, moved, crossed)?;
        left -= u32::from(matches!(crossed, Command::Pass(_)));
        place = if passes < 0 { place - 1 } else { place + 1 };
    }
    // NVIDIA's driver 580 skips a barrier that directly follows vkCmdWaitEvents2.
    let is_better_ahead = |command: &&Command| {
        matches!((moved, command), (Command::Barrier(_), Command::WaitEvent { .. }))
            && may_cross(plan, moved, command).is_ok()
    };
    Ok(place - commands[..place].iter().rev().take_while(is_better_ahead).count())
}

/// Every command must find an image in the layout that it states, and a transfer's halves must enclose no use.
pub fn may_cross(plan: &Plan, moved: &Command, crossed: &Command) -> Result<(), Obstacle> {
    if moved.event().is_some() && moved.event() == crossed.event() {
        return Err(Obstacle::OtherHalf);
    }
    let changes_state = |entry: &Barrier| entry.changes_layout() || entry.transfer.is_some();
    for (entry, region) in moved.barriers().filter_map(|entry| Some((entry, entry.region?))) {
        let resource = || plan.resources[region.resource].name.clone();
        let is_used = crossed.uses().iter().any(|used| plan.overlap(used.region, region));
        if let Some(pass) = crossed.name().filter(|_| is_used && changes_state(entry)) {
            return Err(Obstacle::UsedOnTheWay { pass: pass.clone(), resource: resource() });
        }
        let mut others = crossed.barriers().filter(|other| other.region.is_some_and(|it| plan.overlap(it, region)));
        if others.any(|other| changes_state(entry) || changes_state(other)) {
            return Err(Obstacle::ChangedOnTheWay(resource()));
        }
    }
    Ok(())
}
