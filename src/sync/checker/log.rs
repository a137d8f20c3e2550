//! Collects a frame's findings, and puts hazards into words.

use super::clock::{Mark, Tick};
use super::finding::{Finding, Site};
use super::lanes::Lanes;
use super::memory::{Access, Actor, Cell, Deed};
use super::mend::{self, ANY_STAGE, masks};
use super::part::Part;
use crate::sync::masks::{Layout, Scope, mask_names};
use crate::sync::plan::{Hazard, Plan, Region, frames_ago_suffix};
use std::collections::HashMap;
use std::ops;

/// Bounds the memory that advice takes. Beyond it there is less advice, but none that is wrong.
const MOST_NEEDS: usize = 500_000;

/// The access being judged.
#[derive(Clone)]
pub struct Visit {
    pub site: Site,
    pub region: Region,
    pub actor: Actor,
    /// All the lanes that a use states, or a barrier's second scope.
    pub mark: Mark,
    /// Where a barrier's first scope ends. For an event, that is where it was set.
    pub first_scope_end: Option<Tick>,
}

/// Two accesses that conflict, and that the host's wait does not keep apart. Advice is made from these.
pub struct Need {
    pub earlier: Mark,
    pub earlier_is_barrier: bool,
    pub later: Visit,
    /// Execution order is not enough.
    pub memory: bool,
    pub met: bool,
}

/// What a dependency between two accesses lacks.
#[derive(Clone, Copy)]
pub struct Gap {
    pub kind: Hazard,
    pub memory: bool,
    /// The later access's lanes that are not covered. Empty when all is well.
    pub lanes: Lanes,
    /// There is an execution dependency, at least.
    pub ordered: bool,
}

pub struct Log<'a> {
    pub plan: &'a Plan,
    pub frame: u64,
    pub findings: Vec<Finding>,
    pub needs: Option<Vec<Need>>,
    /// While a frame only warms the checker up.
    pub muted: bool,
    /// The span and the layout of the cell being judged.
    cell: (ops::Range<u64>, Option<Layout>),
    reported: HashMap<(Site, usize, Hazard), Reported>,
}

/// A finding, and the cells in one layout that it holds for.
struct Reported {
    index: usize,
    region: Region,
    layout: Option<Layout>,
    part: Part,
}

impl<'a> Log<'a> {
    pub fn new(plan: &'a Plan, frame: u64) -> Self {
        Self {
            plan,
            frame,
            findings: Vec::new(),
            needs: None,
            muted: false,
            cell: (0..0, None),
            reported: HashMap::new(),
        }
    }

    /// Says which cell the next reports are about.
    pub fn enter(&mut self, cell: &Cell) {
        self.cell = (cell.span.clone(), cell.layout);
    }

    /// Names the part at fault where it is less than the stated range. A layout change or a transfer would harm the
    /// rest, so those mends shrink to it.
    pub fn narrow_findings(&mut self) {
        for Reported { index, region, part, .. } in self.reported.values() {
            let kind = &self.plan.resources[region.resource].kind;
            let Some(range) = part.first_range(kind).filter(|&range| range != region.range) else { continue };
            let finding = &mut self.findings[*index];
            finding.message += &format!(". It shows first in {}", self.plan.describe(&Region { range, ..*region }));
            if finding.kind == Hazard::Layout || finding.mend.ends_with(mend::OR_CONCURRENT) {
                let place = |range| mend::place(self.plan, region.resource, range);
                finding.mend = finding.mend.replace(&place(region.range), &place(range));
            }
        }
    }

    /// Reports once for each entry and kind. `words` turns the region's name into the message and the mend.
    pub fn report(
        &mut self,
        kind: Hazard,
        earlier: Option<&Actor>,
        visit: &Visit,
        words: impl FnOnce(&str) -> (String, String),
    ) {
        if self.muted {
            return;
        }
        let (region, (span, layout)) = (visit.region, self.cell.clone());
        let reported = self.reported.entry((visit.site, region.resource, kind)).or_insert_with(|| {
            let (message, mend) = words(&self.plan.describe(&region));
            let resource = self.plan.resources[region.resource].name.clone();
            let (earlier, later) = (earlier.map(Actor::name), Some(visit.actor.name()));
            self.findings.push(Finding { kind, resource, earlier, later, site: visit.site, message, mend });
            Reported { index: self.findings.len() - 1, region, layout, part: Part::default() }
        });
        if kind != Hazard::Layout || reported.layout == layout {
            reported.part.add(span);
        }
    }

    /// Notes that `visit` must follow `earlier`, and reports it if it does not.
    pub fn conflict(&mut self, earlier: &Access, visit: &Visit, gap: Gap) {
        let met = gap.lanes.is_empty();
        if let Some(needs) = self.needs.as_mut().filter(|needs| needs.len() < MOST_NEEDS) {
            let earlier_is_barrier = earlier.actor.is_barrier();
            needs.push(Need {
                earlier: earlier.mark,
                earlier_is_barrier,
                later: visit.clone(),
                memory: gap.memory,
                met,
            });
        }
        if !met {
            let (plan, frames_ago) = (self.plan, (self.frame - earlier.frame) as u32);
            let pair = Pair { plan, earlier, visit, gap, frames_ago };
            self.report(gap.kind, Some(&earlier.actor), visit, |region| (pair.message(region), pair.mend()));
        }
    }
}

struct Pair<'a> {
    plan: &'a Plan,
    earlier: &'a Access,
    visit: &'a Visit,
    gap: Gap,
    frames_ago: u32,
}

impl Pair<'_> {
    fn message(&self, region: &str) -> String {
        let place = |actor: &Actor, lanes: Lanes| match actor.deed {
            Deed::Pass => format!(" at {}", lanes.scope()),
            _ => String::new(),
        };
        let (first, second) = (&self.earlier.actor, &self.visit.actor);
        let when = frames_ago_suffix(self.frames_ago);
        let (does, did) = match self.gap.kind {
            Hazard::Ownership => {
                return format!(
                    "{second} of {region} is not ordered after {first}{when}. A transfer has no stage, so only \
                     ALL_COMMANDS orders it (specification, \"Queue Family Ownership Transfer\")"
                );
            }
            Hazard::ReadAfterWrite => ("reads", "writes"),
            Hazard::WriteAfterRead => ("writes", "reads"),
            _ => ("writes", "writes"),
        };
        let missing = match (self.gap.ordered, second.is_barrier()) {
            (false, _) => "no chain of dependencies orders the two",
            (true, true) => "they are ordered, but the write is not made available",
            (true, false) => "they are ordered, but the write is not made available and visible to that access",
        };
        format!(
            "{second} {does} {region}{} after {first}{when} {did} it{}: {missing} (specification, \"Execution and \
             Memory Dependencies\")",
            place(second, self.gap.lanes),
            place(first, self.earlier.mark.lanes),
        )
    }

    fn mend(&self) -> String {
        let (first, second) = (&self.earlier.actor, &self.visit.actor);
        let side = |actor: &Actor, lanes: Lanes| match lanes.scope() {
            _ if actor.deed != Deed::Pass => ANY_STAGE,
            scope if self.gap.memory => scope,
            scope => Scope::execution(scope.stages),
        };
        let (src, dst) = (side(first, self.earlier.mark.lanes), side(second, self.gap.lanes));
        let queue = |mark: Mark| &self.plan.queues[mark.queue].name;
        let on_host = |actor: &Actor, lanes| actor.deed == Deed::Pass && Lanes::HOST.contains(lanes);
        if first.deed == Deed::Presentation {
            mend::await_swapchain(self.plan, self.visit, dst.stages)
        } else if second.deed == Deed::Presentation {
            format!("signal the swapchain's `presented` semaphore after {first}, at {}", mask_names(src.stages))
        } else if on_host(first, self.earlier.mark.lanes) || on_host(second, self.gap.lanes) && !self.gap.ordered {
            "let the host wait in between: set frames_in_flight, and give the resource at least as many copies".into()
        } else if self.earlier.mark.queue != self.visit.mark.queue && !on_host(second, self.gap.lanes) {
            let ago = mend::frames_ago(self.frames_ago);
            format!(
                "a semaphore: signal it on `{}` after {first} with stage = \"{}\", and wait for it on `{}` before \
                 {second} with stage = \"{}\"{ago}",
                queue(self.earlier.mark),
                mask_names(src.stages),
                queue(self.visit.mark),
                mask_names(dst.stages),
            )
        } else if self.visit.first_scope_end.is_some_and(|set| set < self.earlier.mark.tick) && !first.is_barrier() {
            format!("set the event after {first}, and add to both of its entries {}", masks("src", src))
        } else if second.is_barrier() && second.deed != Deed::Acquire {
            format!("add to this entry {}", masks("src", src))
        } else if first.is_barrier() && first.deed != Deed::Release && !second.is_barrier() {
            format!("add to {first} {}", masks("dst", dst))
        } else {
            let keys = format!("{}, {}", masks("src", src), masks("dst", dst));
            format!("just before {second}, {}", mend::barrier(self.plan, self.visit.region, &keys))
        }
    }
}
