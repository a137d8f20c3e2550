//! Changes to a plan, as data. Fixes and advice are lists of them.

use super::masks::Stages;
use super::plan::{
    Attachment, Barrier, Command, FenceId, HostWait, Item, Name, Plan, ResourceId, Semaphore, SemaphoreId,
    SemaphoreKind, Sharing, Signal, Site, Submit, SubpassDependency, Wait,
};
use std::cmp::Reverse;

/// One change to a plan. Its sites are those of the plan as it was judged.
#[derive(Clone, Debug, PartialEq)]
pub enum Amendment {
    /// Before the command at this site, or at the end of the submit if the site names no command.
    Insert(Site, Command),
    /// Takes out a wait, a signal, a barrier entry or a whole command.
    Remove(Site),
    ReplaceCommand(Site, Command),
    ReplaceBarrier(Site, Barrier),
    ReplaceAttachment(Site, Attachment),
    ReplaceDependency(Site, SubpassDependency),
    /// To the render pass object that begins at this site.
    AddDependency(Site, SubpassDependency),
    /// Of a wait, a signal or an event's reset.
    SetStages(Site, Stages),
    SetWaitValue(Site, u64),
    AddWait(usize, Wait),
    AddSignal(usize, Signal),
    /// A new timeline semaphore between two submits, each given with the stages of its side.
    AddSemaphore {
        signal: (usize, Stages),
        wait: (usize, Stages),
        frames_ago: u32,
    },
    /// The host waits for a fence on the submit `signalled_by`, before the command or the submit at `before`.
    /// A submit is cut in two if `before` lies within it.
    AddFence {
        signalled_by: usize,
        before: Site,
        frames_ago: u32,
    },
    SetFramesInFlight(u32),
    /// Absent copies mean one for each of the swapchain's images.
    SetSemaphoreCopies(SemaphoreId, Option<u32>),
    MakeConcurrent(ResourceId),
    GiveOwnMemory(ResourceId),
}

/// The plan with all of the amendments made.
pub fn apply<'a>(plan: &Plan, amendments: impl IntoIterator<Item = &'a Amendment>) -> Plan {
    let lengths: Vec<_> = plan.submits.iter().map(|submit| submit.commands.len()).collect();
    let mut plan = plan.clone();
    let mut amendments: Vec<_> = amendments.into_iter().collect();
    // What moves other things comes last, and from the end, so that every site still means what it did.
    // The list is reversed first, so that commands inserted at one site keep their order.
    amendments.reverse();
    amendments.sort_by_key(|amendment| amendment.moves_from().map(Reverse));
    for amendment in amendments {
        amendment.make(&mut plan, &lengths);
    }
    plan
}

impl Amendment {
    /// Where it shifts what follows, if it does. At one command a cut comes first, so that what is inserted
    /// there stays ahead of it.
    fn moves_from(&self) -> Option<(usize, usize, u8, Option<Item>)> {
        match *self {
            Self::Remove(site) => Some((site.submit, site.command.unwrap_or(usize::MAX), 2, site.item)),
            Self::Insert(site, _) => Some((site.submit, site.command.unwrap_or(usize::MAX), 1, None)),
            Self::AddFence { signalled_by, before, frames_ago } => {
                let cuts = frames_ago == 0 && signalled_by == before.submit;
                cuts.then_some((before.submit, before.command.unwrap_or(0), 3, None))
            }
            _ => None,
        }
    }

    /// `lengths` are those that the submits had at first.
    fn make(&self, plan: &mut Plan, lengths: &[usize]) {
        match self.clone() {
            Self::Insert(site, command) => {
                plan.submits[site.submit].commands.insert(site.command.unwrap_or(lengths[site.submit]), command);
            }
            Self::Remove(site) => remove(&mut plan.submits[site.submit], site),
            Self::ReplaceCommand(site, command) => *command_at(plan, site) = command,
            Self::ReplaceBarrier(site, barrier) => {
                let item = site.item.expect("the site is an entry's");
                entries(command_at(plan, site), item)[item.index()] = barrier;
            }
            Self::ReplaceAttachment(site, attachment) => {
                if let (Command::BeginRendering(rendering), Some(item)) = (command_at(plan, site), site.item) {
                    rendering.attachments[item.index()] = attachment;
                }
            }
            Self::ReplaceDependency(site, dependency) => {
                dependencies(plan, site)[site.item.expect("the site is a dependency's").index()] = dependency;
            }
            Self::AddDependency(site, dependency) => dependencies(plan, site).push(dependency),
            Self::SetStages(site, new) => match site.item {
                Some(Item::Wait(index)) => plan.submits[site.submit].waits[index].stages = new,
                Some(Item::Signal(index)) => plan.submits[site.submit].signals[index].stages = new,
                _ => {
                    if let Command::ResetEvent { stages, .. } = command_at(plan, site) {
                        *stages = new;
                    }
                }
            },
            Self::SetWaitValue(site, value) => {
                plan.submits[site.submit].waits[site.item.expect("the site is a wait's").index()].value = value;
            }
            Self::AddWait(submit, wait) => plan.submits[submit].waits.push(wait),
            Self::AddSignal(submit, signal) => plan.submits[submit].signals.push(signal),
            Self::AddSemaphore { signal, wait, frames_ago } => {
                let identity = plan.semaphores.iter().map(|known| known.identity + 1).max().unwrap_or(0);
                let name = new_semaphore_name(plan, signal.0);
                let semaphore = plan.semaphores.push(Semaphore { name, identity, kind: SemaphoreKind::Timeline });
                plan.submits[signal.0].signals.push(Signal::new(semaphore, signal.1));
                plan.submits[wait.0].waits.push(Wait { frames_ago, ..Wait::new(semaphore, wait.1) });
            }
            Self::AddFence { signalled_by, before, frames_ago } => {
                let cuts = self.moves_from().is_some();
                let waiter = if cuts { cut(plan, before) } else { before.submit };
                let fence = fence_of(plan, signalled_by);
                plan.submits[waiter].host_waits.push(HostWait::Fence { fence, frames_ago });
            }
            Self::SetFramesInFlight(frames) => plan.frames_in_flight = Some(frames),
            Self::SetSemaphoreCopies(id, copies) => plan.semaphores[id].kind = SemaphoreKind::Binary { copies },
            Self::MakeConcurrent(resource) => plan.resources[resource].sharing = Sharing::Concurrent,
            Self::GiveOwnMemory(resource) => plan.resources[resource].binding = None,
        }
    }
}

fn command_at(plan: &mut Plan, site: Site) -> &mut Command {
    &mut plan.submits[site.submit].commands[site.command.expect("the site is a command's")]
}

fn entries(command: &mut Command, item: Item) -> &mut Vec<Barrier> {
    let list = usize::from(matches!(item, Item::Outgoing(_)));
    command.barrier_lists_mut().nth(list).expect("the site is an entry's")
}

fn dependencies(plan: &mut Plan, site: Site) -> &mut Vec<SubpassDependency> {
    let Command::BeginRendering(rendering) = command_at(plan, site) else { panic!("the site is not a rendering's") };
    rendering.dependencies.get_or_insert_default()
}

fn remove(submit: &mut Submit, site: Site) {
    match (site.command, site.item) {
        (None, Some(Item::HostWait(index))) => drop(submit.host_waits.remove(index)),
        (None, Some(Item::Wait(index))) => drop(submit.waits.remove(index)),
        (None, Some(Item::Signal(index))) => drop(submit.signals.remove(index)),
        (Some(command), Some(item)) => drop(entries(&mut submit.commands[command], item).remove(item.index())),
        (Some(command), None) => drop(submit.commands.remove(command)),
        (None, _) => panic!("a whole submit cannot be removed"),
    }
}

/// Moves the commands from `site` on, and the signals, to a submit of their own, whose index it returns.
fn cut(plan: &mut Plan, site: Site) -> usize {
    let first = &mut plan.submits[site.submit];
    let second = Submit {
        commands: first.commands.split_off(site.command.unwrap_or(0)),
        signals: std::mem::take(&mut first.signals),
        fence: first.fence.take(),
        ..Submit::new(first.queue)
    };
    plan.submits.insert(site.submit + 1, second);
    site.submit + 1
}

fn fence_of(plan: &mut Plan, submit: usize) -> FenceId {
    let fence = plan.submits[submit].fence.unwrap_or_else(|| plan.fences.push(fence_name(plan, submit)));
    *plan.submits[submit].fence.insert(fence)
}

/// The name that a semaphore gets when it is added to `submit`.
pub fn new_semaphore_name(plan: &Plan, submit: usize) -> Name {
    unused_name(plan, submit, "done", |name| plan.semaphores.iter().any(|known| *known.name == *name))
}

/// The name of the fence that `submit` has, or would get.
pub fn fence_name(plan: &Plan, submit: usize) -> Name {
    let new = || unused_name(plan, submit, "fence", |name| plan.fences.iter().any(|known| **known == *name));
    plan.submits[submit].fence.map_or_else(new, |fence| plan.fences[fence].clone())
}

fn unused_name(plan: &Plan, submit: usize, suffix: &str, is_taken: impl Fn(&str) -> bool) -> Name {
    let last_pass = plan.submits[submit].commands.iter().rev().find_map(Command::name);
    let stem = format!("{} {suffix}", last_pass.unwrap_or(&plan.queue_at(Site::of_submit(submit)).name));
    let numbered = (2..).map(|number| format!("{stem} {number}"));
    [stem.clone()].into_iter().chain(numbered).find(|name| !is_taken(name)).expect("some number is free").into()
}
