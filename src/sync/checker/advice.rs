//! Finds barriers that are needless or too wide.
//!
//! Each pair of conflicting accesses is credited to one entry that covers it, and an entry needs no more than its
//! credits. That misses chains, so the plan is judged again with the advice taken, and what breaks it is withdrawn.

use super::barriers::Applied;
use super::calls::{self, Entry, Role};
use super::clock::Tick;
use super::frame::State;
use super::lanes::Lanes;
use super::log::Need;
use super::memory::for_each_span;
use super::{Site, limits, steady_state, validity};
use crate::sync::masks::{Scope, Stages};
use crate::sync::plan::{Barrier, Command, Name, Plan, Region};
use serde::{Serialize, Serializer};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;

/// How many entries are tried after the first access of a pair, and again before the second.
const SEARCH: usize = 32;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Advice {
    /// For an event, the entry of its wait.
    pub site: Site,
    /// Absent for a global barrier.
    pub resource: Option<Name>,
    pub message: String,
    /// The source and destination that would do. Absent if the entry is needless.
    #[serde(serialize_with = "by_name")]
    pub narrower: Option<[Scope; 2]>,
}

fn by_name<S: Serializer>(scopes: &Option<[Scope; 2]>, serializer: S) -> Result<S::Ok, S::Error> {
    scopes.map(|scopes| scopes.map(|scope| scope.to_string())).serialize(serializer)
}

impl fmt::Display for Advice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

/// All of the advice can be taken at once. A plan with findings gets none: it needs mending first.
pub fn advise(plan: &Plan) -> Vec<Advice> {
    if limits::admit(plan).is_err() || !validity::findings(plan).is_empty() {
        return Vec::new();
    }
    let (mut state, mut applied) = (State::default(), Vec::new());
    let log = steady_state(plan, &mut state, Some(&mut applied));
    if !log.findings.is_empty() {
        return Vec::new();
    }
    let needs = log.needs.unwrap_or_default();
    let index = Index::new(plan, &applied);
    let mut advice = propose(plan, &index.credits(&needs));
    for round in 0..4 {
        if advice.is_empty() {
            break;
        }
        let (edited, mut state, mut applied) = (take(plan, &advice), State::default(), Vec::new());
        let log = steady_state(&edited, &mut state, Some(&mut applied));
        if log.findings.is_empty() {
            return advice;
        }
        let unmet: Vec<_> = log.needs.into_iter().flatten().filter(|need| !need.met).collect();
        let suspects = index.suspects(&unmet, round);
        advice.retain(|advice| !suspects.contains(&advice.site));
    }
    Vec::new()
}

/// An entry, in one of the frames that were run.
struct Occurrence<'a> {
    site: Site,
    queue: usize,
    ticks: (Tick, Tick),
    entry: Entry<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shelf {
    Resource(usize),
    Global,
    All,
}

struct Index<'a> {
    plan: &'a Plan,
    occurrences: Vec<Occurrence<'a>>,
    /// Places in `occurrences`, in order of time.
    shelves: HashMap<Shelf, Vec<usize>>,
}

fn call_at(plan: &Plan, site: Site) -> &[Barrier] {
    match site.command.map(|command| &plan.submits[site.submit].commands[command]) {
        Some(Command::Barrier(barriers) | Command::WaitEvent { barriers, .. }) => barriers,
        _ => &[],
    }
}

impl<'a> Index<'a> {
    fn new(plan: &'a Plan, applied: &[Applied]) -> Self {
        let mut index = Self { plan, occurrences: Vec::new(), shelves: HashMap::new() };
        for &Applied { site, ticks } in applied {
            let queue = plan.submits[site.submit].queue;
            for (place, entry) in calls::entries(plan, queue, call_at(plan, site)).into_iter().enumerate() {
                let own = entry.barrier.region.map_or(Shelf::Global, |region| Shelf::Resource(region.resource));
                for shelf in [own, Shelf::All] {
                    index.shelves.entry(shelf).or_default().push(index.occurrences.len());
                }
                index.occurrences.push(Occurrence { site: site.at_entry(place), queue, ticks, entry });
            }
        }
        index
    }

    /// A shelf, and the part of it from a need's first access to its second.
    fn between(&self, shelf: Shelf, need: &Need) -> (&[usize], std::ops::Range<usize>) {
        let places = self.shelves.get(&shelf).map_or(&[][..], Vec::as_slice);
        let before = |tick| places.partition_point(|&place| self.occurrences[place].ticks.1 < tick);
        (places, before(need.earlier.tick)..before(need.later.mark.tick + 1))
    }

    /// The source and destination that each entry is needed for.
    fn credits(&self, needs: &[Need]) -> BTreeMap<Site, Option<[Scope; 2]>> {
        let mut credits: BTreeMap<_, _> = self.occurrences.iter().map(|one| (one.site, None)).collect();
        for need in needs {
            let shelves = [Shelf::Resource(need.later.region.resource), Shelf::Global];
            let mut candidates = shelves.into_iter().flat_map(|shelf| {
                let (places, span) = self.between(shelf, need);
                let (early, late) = places[span.clone()].split_at(span.len().min(SEARCH));
                early.iter().chain(late.iter().rev().take(SEARCH)).map(|&place| &self.occurrences[place])
            });
            if let Some((site, [src, dst])) = candidates.find_map(|one| Some((one.site, self.credit(one, need)?))) {
                let so_far = credits[&site].unwrap_or([Scope::NONE; 2]);
                credits.insert(site, Some([so_far[0] | src, so_far[1] | dst]));
            }
        }
        credits
    }

    /// What the entry does for the need, if it meets it alone.
    fn credit(&self, one: &Occurrence, need: &Need) -> Option<[Scope; 2]> {
        let (entry, earlier, later) = (&one.entry, need.earlier, need.later.mark);
        let side = |lanes: Lanes| match need.memory {
            true => with_both_depth_stages(lanes.scope()),
            false => Scope::execution(lanes.scope().stages),
        };
        let waits = one.queue == earlier.queue
            && !need.earlier_is_barrier
            && one.ticks.0 > earlier.tick
            && if need.memory { Lanes::of(entry.src) } else { Lanes::up_to(entry.src.stages) }.contains(earlier.lanes);
        if need.later.actor.is_barrier() {
            // A layout change that waits through a chain keeps the stages that join it.
            let src = if waits { side(earlier.lanes) } else { Scope::execution(entry.src.stages) };
            return (one.site == need.later.site && one.ticks.1 == later.tick).then_some([src, Scope::NONE]);
        }
        let reached =
            later.lanes & if need.memory { Lanes::of(entry.dst) } else { Lanes::onward_from(entry.dst.stages) };
        let covers = entry.barrier.region.is_none_or(|region| self.overlap(region, need.later.region));
        let src = match need.earlier_is_barrier {
            true if one.ticks.1 == earlier.tick => entry.barrier.region.map(|_| Scope::NONE),
            true => (one.queue == earlier.queue && Lanes::up_to(entry.src.stages).meets(earlier.lanes))
                .then_some(Scope::execution(entry.src.stages)),
            false => waits.then(|| side(earlier.lanes)),
        };
        Some([src?, side(reached)]).filter(|_| covers && one.queue == later.queue && !reached.is_empty())
    }

    fn overlap(&self, first: Region, second: Region) -> bool {
        let (kind, mut found) = (&self.plan.resources[first.resource].kind, false);
        for_each_span(kind, first.range, |one, _| {
            for_each_span(kind, second.range, |other, _| found |= one.start < other.end && other.start < one.end);
        });
        found
    }

    /// The entries between the accesses of unmet needs: first those on the resource, then global ones, then all.
    fn suspects(&self, unmet: &[Need], round: u32) -> HashSet<Site> {
        let shelf = |need: &Need| match round {
            0 => Shelf::Resource(need.later.region.resource),
            1 => Shelf::Global,
            _ => Shelf::All,
        };
        let mut spans: Vec<_> = unmet.iter().map(|need| (shelf(need), self.between(shelf(need), need))).collect();
        spans.sort_by_key(|(_, (_, span))| span.start);
        let (mut swept, mut suspects) = (HashMap::new(), HashSet::new());
        for (shelf, (places, span)) in spans {
            let end: &mut usize = swept.entry(shelf).or_default();
            suspects.extend((span.start.max(*end)..span.end).map(|at| self.occurrences[places[at]].site));
            *end = span.end.max(*end);
        }
        suspects
    }
}

/// Depth accesses may happen at either test stage, so naming both is never too wide.
fn with_both_depth_stages(scope: Scope) -> Scope {
    let both = Stages::EARLY_FRAGMENT_TESTS | Stages::LATE_FRAGMENT_TESTS;
    if scope.stages.intersects(both) { scope | Scope::execution(both) } else { scope }
}

fn propose(plan: &Plan, credits: &BTreeMap<Site, Option<[Scope; 2]>>) -> Vec<Advice> {
    let mut advice = Vec::new();
    for &first in credits.keys().filter(|site| site.entry == Some(0)) {
        let (queue, barriers) = (plan.submits[first.submit].queue, call_at(plan, first));
        let stated = calls::entries(plan, queue, barriers);
        let least = stated.iter().enumerate().map(|(place, entry)| least(entry, credits[&first.at_entry(place)]));
        let least: Vec<_> = least.collect();
        let narrowed: Vec<_> =
            barriers.iter().zip(&least).map(|(barrier, least)| with_scopes(barrier, *least)).collect();
        for (place, new) in calls::entries(plan, queue, &narrowed).iter().enumerate() {
            let old = &stated[place];
            let subject = old
                .barrier
                .region
                .map_or("the global barrier".into(), |region| format!("the barrier on {}", plan.describe(&region)));
            let message = match least[place] {
                None => format!("{subject} is needless: the frame is correct without it"),
                Some([src, dst]) if is_wider(old, new) => {
                    format!("{subject} is wider than its accesses require: {src} -> {dst} would do")
                }
                Some(_) => continue,
            };
            let resource = old.barrier.region.map(|region| plan.resources[region.resource].name.clone());
            advice.push(Advice { site: first.at_entry(place), resource, message, narrower: least[place] });
        }
    }
    advice
}

/// The least that an entry could state, if it must stay at all.
fn least(entry: &Entry, credit: Option<[Scope; 2]>) -> Option<[Scope; 2]> {
    let barrier = entry.barrier;
    // The host may read and write what the plan does not list.
    if (barrier.src.stages | barrier.dst.stages).contains(Stages::HOST) {
        return Some([barrier.src, barrier.dst]);
    }
    let must_stay = barrier.changes_layout() || entry.role != Role::Plain;
    let [src, dst] = credit.or(must_stay.then_some([Scope::NONE; 2]))?;
    let src = if matches!(entry.role, Role::Acquire(_)) { barrier.src } else { src };
    // With no pass to hand over to, the destination may be what joins a semaphore or another barrier.
    Some([src, if dst == Scope::NONE { barrier.dst } else { dst }])
}

fn is_wider(old: &Entry, new: &Entry) -> bool {
    let extent = |entry: &Entry| {
        [
            Lanes::up_to(entry.src.stages),
            Lanes::of(entry.src).writes(),
            Lanes::onward_from(entry.dst.stages),
            Lanes::of(entry.dst),
        ]
    };
    extent(old).into_iter().zip(extent(new)).any(|(old, new)| !new.contains(old))
}

fn with_scopes(barrier: &Barrier, scopes: Option<[Scope; 2]>) -> Barrier {
    scopes.map_or_else(Barrier::default, |[src, dst]| Barrier { src, dst, reasons: Vec::new(), ..*barrier })
}

/// The plan with the advice taken. A needless entry is emptied, so that every other keeps its place.
pub(super) fn take(plan: &Plan, advice: &[Advice]) -> Plan {
    let (mut edited, mut events) = (plan.clone(), HashMap::new());
    for Advice { site, narrower, .. } in advice {
        let (Some(command), Some(entry)) = (site.command, site.entry) else { continue };
        let command = &mut edited.submits[site.submit].commands[command];
        command.barrier_lists_mut().for_each(|list| list[entry] = with_scopes(&list[entry], *narrower));
        if let Command::WaitEvent { event, barriers } = command {
            events.insert((event.clone(), entry), barriers[entry].clone());
        }
    }
    for command in edited.commands_mut() {
        if let Command::SetEvent { event, barriers } | Command::WaitEvent { event, barriers } = command {
            for (entry, barrier) in barriers.iter_mut().enumerate() {
                events.get(&(event.clone(), entry)).inspect(|edited| barrier.clone_from(edited));
            }
        }
    }
    edited
}
