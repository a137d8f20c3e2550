//! What a switch changes in a frame's Vulkan calls.

use super::switchover::Switchover;
use crate::error::Result;
use crate::experiment::emulation::EmulatedUse;
use crate::gpu::info::Capabilities;
use crate::spelling::counted;
use crate::sync::plan::{Command, Plan, Sharing};
use std::collections::{HashMap, HashSet};

/// A pass or a dependency: its call, and then its masks.
type CallLines = Vec<String>;

/// What a line of the difference between two frames stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DiffSign {
    /// A call that both have, with other masks.
    Kept,
    Removed,
    Added,
    /// The masks of a call that comes or goes.
    Detail,
}

/// How many of each thing a frame has.
#[derive(Clone, Copy, Debug)]
pub struct CallCounts {
    pub passes: usize,
    pub queues: usize,
    /// The entries of all barrier calls.
    pub barriers: usize,
    barrier_calls: usize,
    pub transfers: usize,
    pub events: usize,
    subpass_dependencies: usize,
    pub waits: usize,
    submits: usize,
    concurrent: usize,
}

/// The steady frames before and after a switch, set against each other.
#[derive(Clone, Debug)]
pub struct CallChange {
    /// `20 to 26 barriers, 2 transfers gone`.
    pub summary: String,
    pub diff: Vec<(DiffSign, String)>,
    /// How many passes and dependencies differ.
    pub changed: usize,
    pub counts: [CallCounts; 2],
    /// The GPU gets the same commands, on the same resources.
    pub is_nothing: bool,
    /// The sides use an emulated queue differently, so their times would compare nothing real.
    pub is_emulated: bool,
}

impl CallCounts {
    fn of(plan: &Plan) -> Self {
        let sum = |of: fn(&Command) -> usize| plan.commands().map(of).sum();
        Self {
            passes: plan.passes().count(),
            queues: plan.submits.iter().map(|submit| submit.queue).collect::<HashSet<_>>().len(),
            barriers: sum(|command| if let Command::Barrier(entries) = command { entries.len() } else { 0 }),
            barrier_calls: sum(|command| matches!(command, Command::Barrier(_)).into()),
            // Each has a release and an acquire.
            transfers: plan.barriers().filter(|entry| entry.transfer.is_some()).count().div_ceil(2),
            events: sum(|command| matches!(command, Command::SetEvent { .. }).into()),
            subpass_dependencies: sum(|command| command.barriers().count() - command.call_entries().len()),
            waits: plan.submits.iter().map(|submit| submit.waits.len()).sum(),
            submits: plan.submits.len(),
            concurrent: plan.resources.iter().filter(|resource| resource.sharing == Sharing::Concurrent).count(),
        }
    }

    /// Each count with its noun in the singular and in the plural.
    fn named(self) -> [(usize, [&'static str; 2]); 9] {
        [
            (self.barriers, ["barrier", "barriers"]),
            (self.transfers, ["transfer", "transfers"]),
            (self.events, ["event", "events"]),
            (self.subpass_dependencies, ["subpass dependency", "subpass dependencies"]),
            (self.waits, ["semaphore wait", "semaphore waits"]),
            (self.submits, ["submit", "submits"]),
            (self.passes, ["pass", "passes"]),
            (self.barrier_calls, ["barrier call", "barrier calls"]),
            (self.concurrent, ["CONCURRENT resource", "CONCURRENT resources"]),
        ]
    }
}

impl CallChange {
    pub fn of(switchover: &Switchover, device: &Capabilities) -> Result<Self> {
        let [before, after] = switchover.variants(1.0).map(|side| side.fingerprint(device));
        let (before, after) = (before?, after?);
        let is_emulated = EmulatedUse::of(&switchover.before.settings, &before, device)
            != EmulatedUse::of(&switchover.after.settings, &after, device);
        let (is_nothing, plans) = (before == after, [&before.plan, &after.plan]);
        let ([old, new], counts) = (plans.map(Plan::dependency_lines), plans.map(CallCounts::of));
        let (removed, added) = (only_in(&old, &new), only_in(&new, &old));

        let mut parts: Vec<_> = (counts[0].named().into_iter().zip(counts[1].named()))
            .filter_map(|((old, _), (new, nouns))| count_change(old, new, nouns))
            .collect();
        if parts.is_empty() {
            parts.extend(change_in_place(&old, &new, &added));
        }
        parts.extend(host_changes(plans));
        let summary = match (is_nothing, parts.is_empty()) {
            (true, _) => "the same calls".into(),
            (false, true) => "the same barriers and semaphores".into(),
            (false, false) => parts.join(", "),
        };
        let diff = diff(&removed, &added);
        Ok(Self { summary, diff, changed: removed.len().max(added.len()), counts, is_nothing, is_emulated })
    }
}

/// Those of `these` that have no match in `those`. A line that comes twice needs two.
fn only_in(these: &[CallLines], those: &[CallLines]) -> Vec<CallLines> {
    let mut matches = HashMap::<&CallLines, isize>::new();
    those.iter().for_each(|lines| *matches.entry(lines).or_default() += 1);
    let is_unmatched = |lines: &&CallLines| {
        matches.get_mut(*lines).is_none_or(|left| {
            *left -= 1;
            *left < 0
        })
    };
    these.iter().filter(is_unmatched).cloned().collect()
}

/// A call whose masks have changed is shown once, with the old ones and the new.
fn diff(removed: &[CallLines], added: &[CallLines]) -> Vec<(DiffSign, String)> {
    let whole = |sign, mark: char, lines: &CallLines| {
        let masks = lines[1..].iter().map(|masks| (DiffSign::Detail, format!("    {masks}")));
        [(sign, format!("{mark} {}", lines[0]))].into_iter().chain(masks).collect::<Vec<_>>()
    };
    let (mut diff, mut unpaired) = (Vec::new(), Vec::from_iter(added));
    for old in removed {
        let Some(new) = unpaired.iter().position(|new| new[0] == old[0]).map(|place| unpaired.remove(place)) else {
            diff.extend(whole(DiffSign::Removed, '-', old));
            continue;
        };
        diff.push((DiffSign::Kept, format!("  {}", old[0])));
        for (sign, mark, these, those) in [(DiffSign::Removed, '-', old, new), (DiffSign::Added, '+', new, old)] {
            diff.extend(these.iter().filter(|it| !those.contains(it)).map(|masks| (sign, format!("{mark}   {masks}"))));
        }
    }
    diff.extend(unpaired.into_iter().flat_map(|new| whole(DiffSign::Added, '+', new)));
    diff
}

fn count_change(old: usize, new: usize, [one, several]: [&str; 2]) -> Option<String> {
    let noun = if old.max(new) == 1 { one } else { several };
    match (old, new) {
        _ if old == new => None,
        (0, _) => Some(format!("{new} new {noun}")),
        (_, 0) => Some(format!("{old} {noun} gone")),
        _ => Some(format!("{old} to {new} {noun}")),
    }
}

/// For two frames that have as many of everything.
fn change_in_place(old: &[CallLines], new: &[CallLines], added: &[CallLines]) -> Option<String> {
    let places: std::collections::HashSet<_> = old.iter().map(|lines| &lines[0]).collect();
    let keeps_its_place = |lines: &CallLines| places.contains(&lines[0]);
    match added.len() as u64 {
        0 => (old != new).then(|| "the same calls in another order".into()),
        count if added.iter().all(keeps_its_place) => Some(format!("other masks in {}", counted(count, "barrier"))),
        count => Some(format!("{} changed", counted(count, "call"))),
    }
}

fn host_changes([before, after]: [&Plan; 2]) -> impl Iterator<Item = String> {
    let api = if after.legacy { "every call is Vulkan 1.0's" } else { "every call is synchronization2's" };
    let idle = if after.serialize { "a wait for idle after each submit" } else { "no more waits for idle" };
    let reach = format!("the host waits {} back", counted(after.frames_in_flight.unwrap_or(1).into(), "frame"));
    [
        (before.legacy != after.legacy).then(|| api.into()),
        (before.serialize != after.serialize).then(|| idle.into()),
        (before.frames_in_flight != after.frames_in_flight).then_some(reach),
    ]
    .into_iter()
    .flatten()
}
