//! What commands come down to: accesses, dependencies and transitions, with every mask worked out.
//!
//! [`super::lowering`] makes these once for a plan, and [`super::execution`] runs them for each frame.

use super::stage_access::StageAccessSet;
use crate::sync::finding::AccessKind;
use crate::sync::masks::{Layout, Scope, Stages};
use crate::sync::plan::{EventId, Name, QueueId, Range, Reach, Rect, Region, Site, Transfer};
use std::rc::Rc;

/// One step of a submit.
#[derive(Debug)]
pub enum SubmitStep {
    Single(Operation),
    RenderPass(RenderPass),
}

/// What one command does.
#[derive(Debug)]
pub enum Operation {
    /// The accesses of one command, which do not conflict with each other. Its reads come first.
    Accesses(Vec<Access>),
    Barrier(Call),
    SetEvent(EventId, Call),
    WaitEvent(EventId, Call),
    /// With its first scope.
    ResetEvent(EventId, Site, StageAccessSet),
}

/// Who makes an access, and to what. It is what a finding says of either side.
#[derive(Debug, PartialEq)]
pub struct Actor {
    pub site: Site,
    /// Tells the plan that `site` belongs to, when one plan follows another.
    pub plan_number: u64,
    pub kind: AccessKind,
    pub name: Option<Name>,
    pub queue: QueueId,
    pub region: Region,
    /// Where the region starts and ends in its allocation, if other resources may lie there too.
    pub shared_bytes: Option<[u64; 2]>,
    /// All that a use states, or a transition's second access scope.
    pub pairs: StageAccessSet,
    pub atomic: bool,
    pub reach: Reach,
    pub fixed_byte: Option<(u64, bool)>,
    /// It keeps to a rectangle of its subresources.
    pub has_rect: bool,
    /// In a stream, the number that its command was given.
    pub origin: u32,
    pub render_pass: Option<InRenderPass>,
}

/// Where in a render pass instance something happens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InRenderPass {
    /// The command that begins it.
    pub begin: Site,
    /// For a transition, the subpass that it leads into. That is absent for the one to the final layout.
    pub subpass: Option<usize>,
    /// For a transition, the subpass that used the attachment last.
    pub previous_subpass: Option<usize>,
}

/// The reads of one use, or its writes.
#[derive(Clone, Debug)]
pub struct Access {
    pub actor: Rc<Actor>,
    pub writes: bool,
    pub phase: Phase,
    /// The pairs that must follow earlier accesses.
    pub begins: StageAccessSet,
    /// The pairs that later accesses must follow.
    pub ends: StageAccessSet,
    /// The texels that it may conflict in, and those whose contents it needs or changes.
    pub rect: Option<Rect>,
    pub contents_rect: Option<Rect>,
    pub layout: Layout,
    pub contents: Contents,
    pub needs_ownership: bool,
}

/// An access takes the place of earlier ones in the history. Where a pass makes several to the same memory, and
/// one writes, all must be judged before any does that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Both,
    Judge,
    Remember,
}

/// What an access has to do with the values in its range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Contents {
    Needs,
    Leaves,
    Defines,
    Discards,
    /// A store operation: the draws are taken to have covered what the load operation discarded.
    Stores,
}

/// An execution and memory dependency.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dependency {
    pub first_scope: StageAccessSet,
    pub makes_available: StageAccessSet,
    pub second_scope: StageAccessSet,
    pub makes_visible: StageAccessSet,
    /// Its access scopes are all memory, not some regions.
    pub is_global: bool,
}

/// A pipeline barrier, or either half of an event.
#[derive(Debug)]
pub struct Call {
    pub site: Site,
    /// Entries with the same masks share one. They do not chain with each other.
    pub dependencies: Vec<Dependency>,
    pub regions: Vec<RegionBarrier>,
    pub transitions: Vec<Transition>,
}

/// What a buffer or image barrier covers.
#[derive(Debug)]
pub struct RegionBarrier {
    /// Its place in the call's `dependencies`.
    pub place: usize,
    pub region: Region,
    pub makes_transition: bool,
}

/// A layout transition or a half of an ownership transfer. Each may read and write all of its region.
#[derive(Debug)]
pub struct Transition {
    pub actor: Rc<Actor>,
    pub layouts: [Layout; 2],
    pub transfer: Option<Transfer>,
    /// The dependencies whose first scopes come before it, by their places in the call or the render pass.
    pub follows: Vec<usize>,
    /// The dependencies whose second scopes come after it.
    pub precedes: Vec<usize>,
}

/// A render pass instance.
#[derive(Debug)]
pub struct RenderPass {
    pub begin: Site,
    /// With the implicit ones, and without self-dependencies.
    pub dependencies: Vec<SubpassLink>,
    pub subpasses: Vec<Subpass>,
    pub final_transitions: Vec<Transition>,
    /// Every region that it accesses.
    pub regions: Vec<Region>,
}

/// A dependency between subpasses. An absent one is VK_SUBPASS_EXTERNAL.
#[derive(Clone, Debug)]
pub struct SubpassLink {
    pub from: Option<usize>,
    pub to: Option<usize>,
    pub dependency: Dependency,
}

/// One subpass, from the transitions into its layouts to its store operations.
#[derive(Debug, Default)]
pub struct Subpass {
    pub transitions: Vec<Transition>,
    pub loads: Vec<Access>,
    pub operations: Vec<Operation>,
}

impl Actor {
    /// One that makes no access in a pipeline stage, and has no name.
    pub fn new(site: Site, kind: AccessKind, queue: QueueId, region: Region) -> Self {
        let (plan_number, name, pairs, atomic, reach, fixed_byte, has_rect, origin, render_pass) = Default::default();
        Self {
            site,
            plan_number,
            kind,
            name,
            queue,
            region,
            shared_bytes: None,
            pairs,
            atomic,
            reach,
            fixed_byte,
            has_rect,
            origin,
            render_pass,
        }
    }

    /// Whether two accesses that may conflict must touch the same memory.
    ///
    /// A shader that only reads is taken to read something of what was written, if all of its binding was open to the
    /// writer. Two shaders that both write may each keep to a part of their own.
    pub fn must_meet(&self, other: &Self) -> bool {
        let writes = |actor: &Self| !actor.pairs.writes().is_empty();
        match (self.reach, other.reach) {
            (Reach::All, Reach::All) => true,
            (Reach::Perhaps | Reach::Spill, _) | (_, Reach::Perhaps | Reach::Spill) => false,
            (Reach::All, Reach::Gapped { longest_gap }) => {
                self.bytes_with(other).is_some_and(|([start, end], [first, after])| {
                    start <= first || end >= after || end - start > longest_gap
                })
            }
            (Reach::All, _) => self.encloses(other) || self.covers_fixed_byte(other),
            (_, Reach::All) => other.must_meet(self),
            (Reach::Gapped { .. }, Reach::Gapped { .. }) => {
                self.bytes_with(other).is_some_and(|(own, others)| own[0] == others[0] || own[1] == others[1])
            }
            (Reach::Gapped { .. }, _) | (_, Reach::Gapped { .. }) => false,
            (Reach::Part { footprint }, _) if writes(self) && writes(other) => {
                footprint.is_some() && self.reach == other.reach && self.region.resource == other.region.resource
            }
            _ if writes(self) => self.encloses(other),
            _ => other.encloses(self),
        }
    }

    /// Whether it touches all of its region, so that several like it may cover a later binding between them.
    pub fn fills_its_region(&self) -> bool {
        self.reach == Reach::All && !self.has_rect
    }

    /// Whether it must touch `part` of its own resource, where `other` is what it races with.
    pub fn must_reach(&self, part: Range, other: &Self) -> bool {
        let region = Region { range: part, ..self.region };
        Self { region, reach: Reach::All, has_rect: false, name: None, ..*other }.must_meet(self)
    }

    /// Where each of the two starts and ends. That is not known of an alias that was used before it became one.
    fn bytes_with(&self, other: &Self) -> Option<([u64; 2], [u64; 2])> {
        let bytes = |actor: &Self| match actor.region.range {
            _ if self.region.resource != other.region.resource => actor.shared_bytes,
            Range::Bytes { offset, size } => Some([offset, offset.saturating_add(size)]),
            Range::Image { .. } => None,
        };
        bytes(self).zip(bytes(other))
    }

    fn covers_fixed_byte(&self, other: &Self) -> bool {
        other.fixed_byte.is_some_and(|(offset, is_written)| {
            self.region.resource == other.region.resource
                && self.region.range.contains(Range::Bytes { offset, size: 1 })
                && (is_written || !self.pairs.writes().is_empty())
        })
    }

    fn encloses(&self, other: &Self) -> bool {
        match other.region.range {
            others if self.region.resource == other.region.resource => {
                !self.has_rect && self.region.range.contains(others)
            }
            Range::Bytes { .. } => {
                self.bytes_with(other).is_some_and(|(own, others)| own[0] <= others[0] && own[1] >= others[1])
            }
            // An image's texels may lie anywhere in its memory, and a write to an alias spoils them all.
            Range::Image { .. } => true,
        }
    }
}

impl Dependency {
    pub fn new(src: Scope, dst: Scope, is_global: bool) -> Self {
        Self {
            first_scope: StageAccessSet::first_scope(src.stages),
            makes_available: StageAccessSet::of(src).writes() - StageAccessSet::HOST,
            second_scope: StageAccessSet::second_scope(dst.stages),
            makes_visible: StageAccessSet::of(dst),
            is_global,
        }
    }

    /// Limits the sides that lie in a subpass to graphics stages, which is what ALL_COMMANDS means there. Those sides
    /// then have no other operation that lacks a stage, though the queue's own ALL_COMMANDS still has theirs.
    pub fn within_subpass(mut self, [first, second]: [bool; 2]) -> Self {
        let graphics = StageAccessSet::of_stages(Stages::ALL_GRAPHICS);
        if first {
            self.first_scope = self.first_scope & (graphics | StageAccessSet::TOP);
            self.makes_available = self.makes_available & graphics;
        }
        if second {
            self.second_scope = self.second_scope & (graphics | StageAccessSet::BOTTOM);
            self.makes_visible = self.makes_visible & graphics;
        }
        self
    }

    /// Whether it does all that `other` does.
    pub fn includes(&self, other: &Self) -> bool {
        self.first_scope.contains(other.first_scope)
            && self.makes_available.contains(other.makes_available)
            && self.second_scope.contains(other.second_scope)
            && self.makes_visible.contains(other.makes_visible)
    }
}

impl Subpass {
    /// Those of its draws and its store operations.
    pub fn accesses(&self) -> impl Iterator<Item = &Access> {
        self.operations.iter().flat_map(|operation| match operation {
            Operation::Accesses(accesses) => &accesses[..],
            _ => &[],
        })
    }
}

impl SubpassLink {
    pub fn new(from: Option<usize>, to: Option<usize>, src: Scope, dst: Scope) -> Self {
        Self { from, to, dependency: Dependency::new(src, dst, true).within_subpass([from.is_some(), to.is_some()]) }
    }
}

impl Transition {
    pub fn changes_layout(&self) -> bool {
        self.layouts[0] != self.layouts[1]
    }
}
