//! What the checker remembers of each piece of a resource.

use super::clock::{Clock, Level, Mark, QueueState};
use super::lanes::Lanes;
use crate::sync::masks::{Aspects, Layout};
use crate::sync::plan::{Name, Range, Resource, ResourceKind, Transfer};
use std::collections::BTreeMap;
use std::{fmt, ops};

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Deed {
    Pass,
    Presentation,
    #[strum(to_string = "layout change")]
    LayoutChange,
    Release,
    Acquire,
}

/// Who makes an access. A barrier has no name, and goes by the nearest pass of its submit.
#[derive(Clone, Debug)]
pub struct Actor {
    pub deed: Deed,
    pub pass: Option<Name>,
}

impl Actor {
    pub fn name(&self) -> Name {
        self.pass.clone().unwrap_or_else(|| self.deed.to_string().into())
    }

    pub fn is_barrier(&self) -> bool {
        !matches!(self.deed, Deed::Pass | Deed::Presentation)
    }
}

/// The passes on either side of a barrier, in its submit.
#[derive(Clone, Copy)]
pub struct Neighbours<'a> {
    pub before: Option<&'a Name>,
    pub after: Option<&'a Name>,
}

impl Neighbours<'_> {
    /// A release belongs with the pass before it, and any other barrier with the pass that it prepares for.
    pub fn actor(self, deed: Deed) -> Actor {
        let pass = if deed == Deed::Release { self.before.or(self.after) } else { self.after.or(self.before) };
        Actor { deed, pass: pass.cloned() }
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.deed, &self.pass) {
            (Deed::Pass, Some(pass)) => write!(out, "`{pass}`"),
            (deed, Some(pass)) => write!(out, "the {deed} next to `{pass}`"),
            (deed, None) => write!(out, "the {deed}"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Access {
    pub actor: Actor,
    pub frame: u64,
    /// A pass's own lanes, or the second scope of a barrier that writes.
    pub mark: Mark,
    /// The second scopes of dependencies that cover this very access, which the clocks cannot tell.
    pub ordered_by: Vec<Mark>,
    pub available_by: Vec<Mark>,
    /// By queue.
    pub visible_to: Vec<(usize, Lanes)>,
}

impl Access {
    pub fn new(actor: Actor, frame: u64, mark: Mark) -> Self {
        Self { actor, frame, mark, ordered_by: Vec::new(), available_by: Vec::new(), visible_to: Vec::new() }
    }

    /// The dependencies whose second scopes come after this access.
    fn followers(&self) -> impl Iterator<Item = Mark> {
        self.actor.is_barrier().then_some(self.mark).into_iter().chain(self.ordered_by.iter().copied())
    }

    pub fn is_done(&self, clock: &Clock) -> bool {
        clock.covers(Level::Done, self.mark) || self.followers().any(|mark| clock.follows(Level::Chained, mark))
    }

    pub fn is_published(&self, clock: &Clock) -> bool {
        clock.covers(Level::Published, self.mark) || self.followers().any(|mark| clock.follows(Level::Published, mark))
    }

    pub fn is_available(&self, clock: &Clock) -> bool {
        if self.actor.is_barrier() {
            return self.is_done(clock);
        }
        clock.covers(Level::Available, self.mark)
            || self.available_by.iter().any(|&mark| clock.follows(Level::Chained, mark))
            || self.is_published(clock)
    }

    /// The lanes of a later pass that may run before this access is done.
    pub fn unordered(&self, later: Mark, queue: &QueueState) -> Lanes {
        let blocked = self.followers().filter(|mark| mark.queue == later.queue).map(|mark| mark.lanes).collect();
        queue.order.lacking(later.lanes - blocked, |clock| self.is_done(clock))
    }

    /// The lanes of a later pass to which no barrier has made this write visible.
    pub fn unseen(&self, later: Mark, queue: &QueueState) -> Lanes {
        let seen = self.visible_to.iter().filter(|seen| seen.0 == later.queue).map(|seen| seen.1).collect();
        queue.visibility.lacking(later.lanes - seen, |clock| self.is_available(clock))
    }

    /// Records a dependency that follows this write's availability, and makes it visible to `lanes`.
    pub fn hand_on(&mut self, mut dependency: Mark, lanes: Lanes) {
        match self.visible_to.iter_mut().find(|seen| seen.0 == dependency.queue) {
            Some(seen) => seen.1 |= lanes,
            None => self.visible_to.push((dependency.queue, lanes)),
        }
        // An earlier mark on the same lane says more, which keeps the list short.
        for earlier in &self.available_by {
            if earlier.queue == dependency.queue {
                dependency.lanes -= earlier.lanes;
            }
        }
        if !dependency.lanes.is_empty() && !self.actor.is_barrier() {
            self.available_by.push(dependency);
        }
    }
}

/// What the two halves of a transfer must agree on.
#[derive(Clone, Copy, Debug)]
pub struct Half {
    pub transfer: Transfer,
    pub range: Range,
    pub layouts: (Layout, Layout),
}

#[derive(Clone, Copy, Debug, Default)]
pub enum Owner {
    #[default]
    Anyone,
    Family(u32),
    Released(Half),
}

/// A piece of a resource whose parts have all had the same history.
#[derive(Clone, Debug, Default)]
pub struct Cell {
    pub span: ops::Range<u64>,
    /// The last write, lane by lane.
    pub writes: Vec<Access>,
    /// The reads since then.
    pub reads: Vec<Access>,
    /// Absent until a plan that has no start-up states one.
    pub layout: Option<Layout>,
    /// A wrong layout that a pass stated. A barrier from it is the same mistake, and is not reported again.
    pub mistaken_for: Option<Layout>,
    pub owner: Owner,
    /// The transition from UNDEFINED after which no pass has written.
    pub discarded_by: Option<Actor>,
}

/// All copies of one resource. Each maps the start of a piece to its cell.
#[derive(Debug)]
pub struct Memory {
    pub resource: Resource,
    copies: Vec<BTreeMap<u64, Cell>>,
}

impl Memory {
    pub fn new(resource: &Resource, layout: Option<Layout>) -> Self {
        let whole = BTreeMap::from([(0, Cell { span: 0..u64::MAX, layout, ..Cell::default() })]);
        Self { resource: resource.clone(), copies: vec![whole; resource.copies as usize] }
    }

    /// Visits the cells of a range, in the copy that `frame - frames_ago` calls its own.
    pub fn visit(&mut self, frame: u64, frames_ago: u32, range: Range, mut visitor: impl FnMut(&mut Cell, Aspects)) {
        let copy = (i128::from(frame) - i128::from(frames_ago)).rem_euclid(self.copies.len() as i128);
        let cells = &mut self.copies[copy as usize];
        for_each_span(&self.resource.kind, range, |span, aspect| {
            for cut in [span.start, span.end] {
                if let Some((_, cell)) = cells.range_mut(..=cut).next_back().filter(|(start, _)| **start != cut) {
                    let rest = Cell { span: cut..cell.span.end, ..cell.clone() };
                    cell.span.end = cut;
                    cells.insert(cut, rest);
                }
            }
            cells.range_mut(span).for_each(|(_, cell)| visitor(cell, aspect));
        });
    }
}

/// Lays an image out by aspect, mip and layer, so that its ranges are spans like a buffer's.
pub fn for_each_span(kind: &ResourceKind, range: Range, mut visitor: impl FnMut(ops::Range<u64>, Aspects)) {
    let (base_mip, mip_count, base_layer, layer_count, aspects) = match range {
        Range::Bytes { offset, size } => return visitor(offset..offset.saturating_add(size), Aspects::NONE),
        Range::Image { base_mip, mip_count, base_layer, layer_count, aspects } => {
            (u64::from(base_mip), u64::from(mip_count), u64::from(base_layer), u64::from(layer_count), aspects)
        }
    };
    let layers = if let ResourceKind::Image { layers, .. } = kind { u64::from(*layers) } else { 1 };
    for aspect in [Aspects::COLOR, Aspects::DEPTH, Aspects::STENCIL].into_iter().filter(|one| aspects.contains(*one)) {
        let start = |mip: u64| (u64::from(aspect.as_raw()) << 32) + mip * layers + base_layer;
        if layer_count == layers {
            visitor(start(base_mip)..start(base_mip + mip_count), aspect);
        } else {
            (base_mip..base_mip + mip_count).for_each(|mip| visitor(start(mip)..start(mip) + layer_count, aspect));
        }
    }
}
