//! Makes one edit in one plan, or says why it cannot be made.

use super::change::{Change, Edit, EditTarget};
use super::moves::{is_first_half, may_cross, move_entry, walk};
use super::obstacle::Obstacle;
use super::scopes::{BarrierSide, ScopeRules};
use crate::sync::checker::is_write;
use crate::sync::masks::{Layout, Scope, Stages};
use crate::sync::plan::{Barrier, Command, Hazard, Item, Plan, Reason, Region, ResourceKind, Site, Wait};
use crate::sync::planner::widen_fully;

type Made = Result<(), Obstacle>;

/// Whether breaking this entry leaves the lab able to present and to read its instruments.
pub fn may_break_barrier(plan: &Plan, barrier: &Barrier) -> bool {
    barrier.region.is_some_and(|region| !is_swapchain(plan, region))
}

pub fn may_break_wait(plan: &Plan, wait: &Wait) -> bool {
    let acquires = |kind: &_| matches!(kind, ResourceKind::Swapchain { acquired, .. } if *acquired == wait.semaphore);
    !plan.resources.iter().any(|resource| acquires(&resource.kind))
}

fn is_swapchain(plan: &Plan, region: Region) -> bool {
    matches!(plan.resources[region.resource].kind, ResourceKind::Swapchain { .. })
}

impl Edit {
    /// Makes it in each of the dependency's entries and waits that can take it. Dropped waits and releases are left
    /// to the editor, since they take others with them.
    pub(super) fn make(&self, plan: &mut Plan) -> Made {
        let made = match self.change {
            Change::Insert { src, dst, moved } => insert(plan, &self.target, [src, dst], moved),
            Change::DropWait | Change::WaitAt(_) => self.change_waits(plan),
            Change::Widen => self.change_waits(plan).or(self.change_entries(plan)),
            _ => self.change_entries(plan),
        };
        drop_empty_calls(plan);
        made
    }

    fn change_waits(&self, plan: &mut Plan) -> Made {
        let mut made = Err(Obstacle::NoSuchDependency);
        for (submit, index) in waits_of(plan, &self.target) {
            let may_break = may_break_wait(plan, &plan.submits[submit].waits[index]);
            let rules = ScopeRules::at(plan, Site::of_submit(submit), BarrierSide::Destination);
            let wait = &mut plan.submits[submit].waits[index];
            let stages = match self.change {
                Change::Widen => Ok(Stages::ALL_COMMANDS),
                _ if !may_break => Err(Obstacle::Spared),
                Change::WaitAt(Stages::NONE) => Err(Obstacle::WaitWithoutStage),
                Change::WaitAt(stages) => rules.check(Scope::execution(stages)).map(|()| stages),
                _ => Ok(wait.stages),
            };
            made = made.or(stages.map(|stages| wait.stages = stages));
        }
        made
    }

    fn change_entries(&self, plan: &mut Plan) -> Made {
        let mut sites = entries_of(plan, &self.target);
        sites.retain(|&site| self.concerns(plan, site));
        if matches!(self.change, Change::Move(_) | Change::MoveFirstHalf(_) | Change::SetEventEarly) {
            sites.dedup_by_key(|site| plan.command_at(*site).and_then(Command::event).ok_or(*site));
        }
        // An entry that goes or moves shifts those after it and those on its way, so they have their turn first.
        if !matches!(self.change, Change::Move(..0) | Change::MoveFirstHalf(..0) | Change::SetEventEarly) {
            sites.reverse();
        }
        let stated: Vec<_> = sites.iter().map(|&site| (site, plan.barrier_at(site).cloned())).collect();
        let mut made = Err(Obstacle::NoSuchDependency);
        for (site, entry) in stated {
            let is_it = |other: &Site| {
                other.submit == site.submit && plan.barrier_at(*other) == entry.as_ref() && self.concerns(plan, *other)
            };
            let now = Some(site).filter(is_it).or_else(|| entries_of(plan, &self.target).into_iter().find(is_it));
            made = made.or(now.map_or(Err(Obstacle::NoSuchDependency), |site| self.change_entry(plan, site)));
        }
        made
    }

    /// Whether the change is one for this half of an event or a transfer.
    fn concerns(&self, plan: &Plan, site: Site) -> bool {
        let (entry, family) = (plan.barrier_at(site).expect("the site is an entry's"), plan.queue_at(site).family);
        match self.change {
            Change::Source(_) => BarrierSide::Source.counts_in(entry, family),
            Change::Destination(_) => BarrierSide::Destination.counts_in(entry, family),
            Change::DropRelease => entry.transfer.is_some(),
            Change::DropAcquire => entry.is_acquire_on(family),
            Change::SetEventEarly => matches!(plan.command_at(site), Some(Command::SetEvent { .. })),
            Change::Move(_) => !is_first_half(plan, site),
            Change::MoveFirstHalf(_) => is_first_half(plan, site),
            _ => true,
        }
    }

    fn change_entry(&self, plan: &mut Plan, site: Site) -> Made {
        let mut entry = plan.barrier_at(site).expect("the site is an entry's").clone();
        match self.change {
            Change::Widen => widen_fully(&mut entry, plan.queue_at(site).family),
            _ if !may_break_barrier(plan, &entry) => return Err(Obstacle::Spared),
            Change::DropRelease | Change::DropBarrier if entry.transfer.is_some() => {}
            Change::DropAcquire if entry.new_layout != Layout::UNDEFINED => return Err(Obstacle::ImageNeedsAcquire),
            Change::DropBarrier if entry.changes_layout() => (entry.src, entry.dst) = (Scope::NONE, Scope::NONE),
            Change::DropBarrier | Change::DropAcquire => {
                list_at(plan, site).remove(index_of(site));
                return Ok(());
            }
            Change::Source(scope) => {
                ScopeRules::at(plan, site, BarrierSide::Source).check(scope)?;
                entry.src = scope;
            }
            Change::Destination(scope) => {
                ScopeRules::at(plan, site, BarrierSide::Destination).check(scope)?;
                entry.dst = scope;
            }
            Change::ExecutionOnly => {
                (entry.src, entry.dst) = (Scope::execution(entry.src.stages), Scope::execution(entry.dst.stages));
            }
            Change::DiscardContents if may_discard(&entry, site) => entry.old_layout = Layout::UNDEFINED,
            Change::DiscardContents => return Err(Obstacle::NothingToDiscard),
            Change::Move(passes) | Change::MoveFirstHalf(passes) => return move_entry(plan, site, passes),
            Change::SetEventEarly => return move_entry(plan, site, -passes_since_producer(plan, site, &self.target)?),
            _ => return Err(Obstacle::NoSuchDependency),
        }
        self.replace_entry(plan, site, entry);
        Ok(())
    }

    /// A Vulkan 1.0 call has one pair of stage masks, so an entry that is given stages of its own leaves its call.
    fn replace_entry(&self, plan: &mut Plan, site: Site, entry: Barrier) {
        let stages = |entry: &Barrier| (entry.src.stages, entry.dst.stages);
        let leaves = plan.legacy
            && matches!(self.change, Change::Source(_) | Change::Destination(_))
            && matches!(plan.command_at(site), Some(Command::Barrier(_)))
            && plan.barrier_at(site).map(stages) != Some(stages(&entry));
        match site.command.filter(|_| leaves) {
            Some(call) => {
                list_at(plan, site).remove(index_of(site));
                plan.submits[site.submit].commands.insert(call + 1, Command::Barrier(vec![entry]));
            }
            None => list_at(plan, site)[index_of(site)] = entry,
        }
    }
}

/// A transfer's halves must state the same layouts, and an attachment that is loaded cannot begin as UNDEFINED.
pub fn may_discard(entry: &Barrier, site: Site) -> bool {
    entry.changes_layout() && entry.transfer.is_none() && matches!(site.item, Some(Item::Barrier(_)))
}

/// The sites of a dependency's barrier entries, in the plan's order.
pub fn entries_of(plan: &Plan, target: &EditTarget) -> Vec<Site> {
    let sited = plan
        .sited_commands()
        .flat_map(|(site, command)| command.barrier_items().map(move |item| site.at(item)).zip(command.barriers()));
    sited.filter(|(_, entry)| target.is_among(&entry.reasons)).map(|(site, _)| site).collect()
}

/// A dependency's semaphore waits, each as its submit and its place there.
pub fn waits_of(plan: &Plan, target: &EditTarget) -> Vec<(usize, usize)> {
    let placed = plan
        .submits
        .iter()
        .enumerate()
        .flat_map(|(submit, it)| it.waits.iter().enumerate().map(move |(index, wait)| ((submit, index), wait)));
    placed.filter(|(_, wait)| target.is_among(&wait.reasons)).map(|(place, _)| place).collect()
}

pub fn drop_empty_calls(plan: &mut Plan) {
    for submit in &mut plan.submits {
        submit.commands.retain(|command| matches!(command, Command::Pass(_)) || command.barriers().next().is_some());
    }
}

fn index_of(site: Site) -> usize {
    site.item.expect("the site is an entry's").index()
}

fn list_at(plan: &mut Plan, site: Site) -> &mut Vec<Barrier> {
    let command = &mut plan.submits[site.submit].commands[site.command.expect("the site is an entry's")];
    let list = usize::from(matches!(site.item, Some(Item::Outgoing(_))));
    command.barrier_lists_mut().nth(list).expect("the site is an entry's")
}

/// The passes before `site` in its submit, back to the producer and including it.
fn passes_since_producer(plan: &Plan, site: Site, target: &EditTarget) -> Result<i32, Obstacle> {
    let earlier = plan.submits[site.submit].commands[..site.command.unwrap_or(0)].iter().rev();
    let passes = earlier.filter_map(|command| if let Command::Pass(pass) = command { Some(pass) } else { None });
    let producer = (1..).zip(passes).find(|(_, pass)| pass.key.as_ref() == Some(&target.key.producer));
    producer.map(|(count, _)| count).ok_or(Obstacle::EndOfSubmit)
}

fn insert(plan: &mut Plan, target: &EditTarget, [src, dst]: [Scope; 2], moved: i32) -> Made {
    let (site, entry) = entry_to_insert(plan, target)?;
    let rules = ScopeRules::at(plan, site, BarrierSide::Source);
    rules.check(src).and(rules.check(dst))?;
    let call = Command::Barrier(vec![Barrier { src, dst, ..entry }]);
    let place = walk(plan, site.submit, &call, site.command.expect("the site is a pass's"), moved)?;
    plan.submits[site.submit].commands.insert(place, call);
    Ok(())
}

/// The site of the pass that an inserted barrier is for, and its entry with no masks yet.
pub fn entry_to_insert(plan: &Plan, target: &EditTarget) -> Result<(Site, Barrier), Obstacle> {
    let consumer = plan.sited_commands().find_map(|(site, command)| match command {
        Command::Pass(pass) if pass.key.as_ref() == Some(&target.key.consumer) => Some((site, command, pass)),
        _ => None,
    });
    let (site, command, pass) = consumer.ok_or(Obstacle::NoSuchDependency)?;
    let insertion = EditTarget::insertions_before(plan, pass).into_iter().find(|(known, _)| known == target);
    let (_, region) = insertion.ok_or(Obstacle::NoSuchDependency)?;
    if region.is_some_and(|region| is_swapchain(plan, region)) {
        return Err(Obstacle::Spared);
    }
    let used = pass.uses.iter().find(|used| Some(used.region) == region);
    let writes = used.is_some_and(|used| is_write(used.scope.accesses));
    let [resource, producer, consumer] = target.names.clone();
    let reason = Reason {
        hazard: if writes { Hazard::WriteAfterWrite } else { Hazard::ReadAfterWrite },
        dependency: target.key.clone(),
        resource_id: region.map(|region| region.resource),
        resource,
        producer,
        consumer,
    };
    let layout = used.map_or(Layout::UNDEFINED, |used| used.layout);
    let entry = Barrier { region, old_layout: layout, new_layout: layout, reasons: vec![reason], ..Barrier::default() };
    // A render pass object may change the layout only as it begins.
    may_cross(plan, &Command::Barrier(vec![entry.clone()]), command)?;
    Ok((site, entry))
}
