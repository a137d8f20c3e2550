//! Lowers a render pass instance: load and store operations, automatic layout transitions and implicit dependencies.

use super::context::SubmitLowering;
use crate::sync::checker::entries;
use crate::sync::checker::operation::{
    Access, Actor, Contents, InRenderPass, Operation, Phase, RenderPass, Subpass, SubpassLink, Transition,
};
use crate::sync::checker::stage_access::StageAccessSet;
use crate::sync::finding::AccessKind;
use crate::sync::masks::{Accesses, Aspects, Layout, Scope, Stages};
use crate::sync::plan::{
    Attachment, Command, Item, LoadOp, Pass, Range, Reach, Region, Rendering, Site, StoreOp, SubpassDependency,
};
use rustc_hash::FxHashSet;
use std::ops;
use std::rc::Rc;

/// What Vulkan adds ahead of an attachment's first transition, where no dependency leads into its subpass.
pub fn implicit_incoming(subpass: usize) -> SubpassDependency {
    let color = Accesses::COLOR_ATTACHMENT_READ | Accesses::COLOR_ATTACHMENT_WRITE;
    let depth = Accesses::DEPTH_STENCIL_ATTACHMENT_READ | Accesses::DEPTH_STENCIL_ATTACHMENT_WRITE;
    let dst = Scope::new(Stages::ALL_COMMANDS, Accesses::INPUT_ATTACHMENT_READ | color | depth);
    SubpassDependency { src_subpass: None, dst_subpass: Some(subpass), src: Scope::NONE, dst }
}

/// What Vulkan adds ahead of an attachment's last transition, where no dependency leads out of its subpass.
pub fn implicit_outgoing(subpass: usize) -> SubpassDependency {
    let src =
        Scope::new(Stages::ALL_COMMANDS, Accesses::COLOR_ATTACHMENT_WRITE | Accesses::DEPTH_STENCIL_ATTACHMENT_WRITE);
    SubpassDependency { src_subpass: Some(subpass), dst_subpass: None, src, dst: Scope::NONE }
}

/// A pass that states its own external dependencies. Each transition follows all those of its side.
pub fn of_pass(lowering: &SubmitLowering, place: usize, pass: &Pass) -> RenderPass {
    let (begin, mut dependencies) = (lowering.site(place), Vec::new());
    let stated = pass.subpass.as_ref().expect("the pass is a render pass object");
    let mut side = |barriers: &[_], from: Option<usize>, to: Option<usize>, item: fn(usize) -> Item| {
        let places: Vec<_> = (dependencies.len()..dependencies.len() + barriers.len()).collect();
        let position = Some(InRenderPass { begin, subpass: to, previous_subpass: from });
        let mut transitions = Vec::new();
        for (index, barrier) in barriers.iter().enumerate() {
            let entry = entries::of_render_pass(lowering.plan, begin, barrier);
            dependencies.push(SubpassLink::new(from, to, entry.src, entry.dst));
            if barrier.changes_layout() {
                let (site, links) = (begin.at(item(index)), [places.clone(), places.clone()]);
                transitions.push(lowering.transition(site, &entry, AccessKind::LayoutTransition, links, position));
            }
        }
        transitions
    };
    let transitions = side(&stated.incoming, None, Some(0), Item::Incoming);
    let final_transitions = side(&stated.outgoing, Some(0), None, Item::Outgoing);
    let accesses = lowering.pass(begin, pass, Some(in_subpass(begin, 0)), true);
    let subpass = Subpass { transitions, loads: Vec::new(), operations: vec![Operation::Accesses(accesses)] };
    finish(begin, dependencies, vec![subpass], final_transitions)
}

/// The commands from a `BeginRendering` up to its `EndRendering`.
pub fn of_rendering(lowering: &SubmitLowering, places: ops::Range<usize>, rendering: &Rendering) -> RenderPass {
    let begin = lowering.site(places.start);
    let mut subpasses = vec![Subpass::default()];
    for place in places.skip(1) {
        let current = subpasses.len() - 1;
        match lowering.commands()[place] {
            Command::NextSubpass => subpasses.push(Subpass::default()),
            _ => subpasses[current].operations.push(lowering.command(place, Some(in_subpass(begin, current)))),
        }
    }
    let dependencies = links(lowering, rendering);
    let mut stores: Vec<Vec<Access>> = subpasses.iter().map(|_| Vec::new()).collect();
    let mut final_transitions = Vec::new();
    for (index, attachment) in rendering.attachments.iter().enumerate() {
        let lowered = AttachmentLowering { lowering, site: begin.at(Item::Attachment(index)), attachment };
        let [(first, first_layout), (last, last_layout)] = lowered.ends();
        let drawn = lowered.drawn(&subpasses[first..]);
        let (load, store) = (lowered.load(first, first_layout, drawn), lowered.store(last, last_layout, drawn));
        subpasses[first].loads.extend([lowered.spill(&load), Some(load)].into_iter().flatten());
        stores[last].extend([store.as_ref().and_then(|store| lowered.spill(store)), store].into_iter().flatten());
        for transition in lowered.transitions(&dependencies) {
            let into = transition.actor.render_pass.and_then(|position| position.subpass);
            into.map_or(&mut final_transitions, |subpass| &mut subpasses[subpass].transitions).push(transition);
        }
    }
    for (subpass, stores) in subpasses.iter_mut().zip(stores) {
        subpass.operations.push(Operation::Accesses(stores));
    }
    finish(begin, dependencies, subpasses, final_transitions)
}

fn in_subpass(begin: Site, subpass: usize) -> InRenderPass {
    InRenderPass { begin, subpass: Some(subpass), previous_subpass: None }
}

fn finish(
    begin: Site,
    dependencies: Vec<SubpassLink>,
    subpasses: Vec<Subpass>,
    final_transitions: Vec<Transition>,
) -> RenderPass {
    let mut regions: Vec<Region> = Vec::new();
    for subpass in &subpasses {
        regions.extend(subpass.transitions.iter().map(|transition| transition.actor.region));
        regions.extend(subpass.loads.iter().chain(subpass.accesses()).map(|access| access.actor.region));
    }
    let mut seen = FxHashSet::default();
    regions.retain(|&region| seen.insert(region));
    RenderPass { begin, dependencies, subpasses, final_transitions, regions }
}

/// The stated dependencies that order anything, and the implicit ones.
fn links(lowering: &SubmitLowering, rendering: &Rendering) -> Vec<SubpassLink> {
    let mut all = rendering.dependencies.clone().unwrap_or_default();
    all.retain(|dependency| match (dependency.src_subpass, dependency.dst_subpass) {
        (Some(src), Some(dst)) => src < dst,
        (src, dst) => src != dst,
    });
    for attachment in &rendering.attachments {
        let first = attachment.subpasses().next().filter(|&(_, layout)| layout != attachment.initial_layout);
        let last = attachment.subpasses().next_back().filter(|&(_, layout)| layout != attachment.final_layout);
        let wanted = [first.map(|(it, _)| implicit_incoming(it)), last.map(|(it, _)| implicit_outgoing(it))];
        for implicit in wanted.into_iter().flatten() {
            if !all.iter().any(|it| (it.src_subpass, it.dst_subpass) == (implicit.src_subpass, implicit.dst_subpass)) {
                all.push(implicit);
            }
        }
    }
    let link = |stated: SubpassDependency| {
        let [src, dst] = [stated.src, stated.dst].map(|scope| entries::in_plan_terms(lowering.plan, scope));
        SubpassLink::new(stated.src_subpass, stated.dst_subpass, src, dst)
    };
    all.into_iter().map(link).collect()
}

/// What the draws of a rendering do to an attachment.
#[derive(Clone, Copy, Default)]
struct Drawn {
    read: bool,
    written: bool,
}

struct AttachmentLowering<'a> {
    lowering: &'a SubmitLowering<'a>,
    site: Site,
    attachment: &'a Attachment,
}

impl AttachmentLowering<'_> {
    /// Its first subpass and its last, each with its layout there.
    fn ends(&self) -> [(usize, Layout); 2] {
        let ends = [self.attachment.subpasses().next(), self.attachment.subpasses().next_back()];
        ends.map(|end| end.expect("a subpass uses each attachment of an admitted plan"))
    }

    fn drawn(&self, subpasses: &[Subpass]) -> Drawn {
        let (own, mut drawn) = (self.attachment.region, Drawn::default());
        for access in subpasses.iter().flat_map(Subpass::accesses) {
            if self.lowering.plan.overlap(own, access.actor.region) {
                drawn.written |= access.writes;
                drawn.read |= !access.writes;
            }
        }
        drawn
    }

    /// The pairs at which a load operation reads and writes, and at which a store operation writes.
    fn pairs(&self) -> [StageAccessSet; 3] {
        let (early, late, output) =
            (Stages::EARLY_FRAGMENT_TESTS, Stages::LATE_FRAGMENT_TESTS, Stages::COLOR_ATTACHMENT_OUTPUT);
        let is_color = self.attachment.region.range.aspects() == Aspects::COLOR || self.attachment.is_depth_resolve;
        let stages = if is_color { [output; 2] } else { [early, late] };
        let read = Accesses::COLOR_ATTACHMENT_READ | Accesses::DEPTH_STENCIL_ATTACHMENT_READ;
        [(stages[0], read), (stages[0], Accesses::MEMORY_WRITE), (stages[1], Accesses::MEMORY_WRITE)]
            .map(|(stage, access)| StageAccessSet::of(Scope::new(stage, access)))
    }

    /// Whatever the render area, a write may read and write back the whole subresource, so all of it counts. A stream
    /// reports only what must conflict, which is the area, and has [`Self::spill`] for the rest.
    fn access(
        &self,
        kind: AccessKind,
        subpass: usize,
        layout: Layout,
        pairs: StageAccessSet,
        contents: Contents,
    ) -> Access {
        let Attachment { region, rect, .. } = *self.attachment;
        let actor = self.lowering.actor(self.site, kind, region, Some(in_subpass(self.site.holder(), subpass)));
        let (writes, area) = (!pairs.writes().is_empty(), rect.filter(|_| self.lowering.is_stream()));
        Access {
            actor: Rc::new(Actor { pairs, has_rect: area.is_some(), ..actor }),
            writes,
            phase: Phase::Both,
            begins: pairs,
            ends: pairs,
            rect: area,
            layout,
            contents,
            contents_rect: rect,
            needs_ownership: contents == Contents::Needs || rect.is_some(),
        }
    }

    /// In a stream, what a write may do beyond its area and to the image's other aspect.
    fn spill(&self, access: &Access) -> Option<Access> {
        let mut region = access.actor.region;
        if let Range::Image { aspects, .. } = &mut region.range {
            *aspects = self.lowering.plan.whole(region.resource).range.aspects();
        }
        let spills =
            self.lowering.is_stream() && access.writes && (access.rect.is_some() || region != access.actor.region);
        let actor = || Actor { region, reach: Reach::Spill, name: access.actor.name.clone(), ..*access.actor };
        spills.then(|| Access { actor: Rc::new(actor()), rect: None, contents: Contents::Leaves, ..access.clone() })
    }

    /// LOAD_OP_NONE makes no access, but the image must be in its layout, and the draws find undefined contents.
    fn load(&self, subpass: usize, layout: Layout, drawn: Drawn) -> Access {
        let [read, write, _] = self.pairs();
        let is_untouched = !drawn.read && !drawn.written && self.attachment.store == StoreOp::None;
        let (pairs, contents) = match self.attachment.load {
            LoadOp::Load => (read, Contents::Needs),
            LoadOp::Clear => (write, Contents::Defines),
            LoadOp::DontCare => (write, Contents::Discards),
            LoadOp::None if is_untouched => (StageAccessSet::NONE, Contents::Leaves),
            LoadOp::None => (StageAccessSet::NONE, Contents::Discards),
        };
        self.access(AccessKind::LoadOp, subpass, layout, pairs, contents)
    }

    fn store(&self, subpass: usize, layout: Layout, drawn: Drawn) -> Option<Access> {
        let is_written = drawn.written || matches!(self.attachment.load, LoadOp::Clear | LoadOp::DontCare);
        let contents = match self.attachment.store {
            StoreOp::Store => Contents::Stores,
            StoreOp::None if !is_written => return None,
            StoreOp::DontCare | StoreOp::None => Contents::Discards,
        };
        let [.., write] = self.pairs();
        Some(self.access(AccessKind::StoreOp, subpass, layout, write, contents))
    }

    /// Each automatic transition, between the dependencies that "Render Pass Creation" names for it.
    fn transitions(&self, links: &[SubpassLink]) -> Vec<Transition> {
        let Attachment { region, initial_layout, final_layout, ref layouts, .. } = *self.attachment;
        let used = self.attachment.subpasses().map(|(subpass, layout)| (Some(subpass), layout));
        let stops: Vec<_> = [(None, initial_layout)].into_iter().chain(used).chain([(None, final_layout)]).collect();
        let uses_it = |subpass: Option<usize>| subpass.is_some_and(|subpass| layouts[subpass].is_some());
        let select = |keep: &dyn Fn(&SubpassLink) -> bool| (0..links.len()).filter(|&it| keep(&links[it])).collect();
        let transition = |stops: &[(Option<usize>, Layout)]| {
            let [(from, old), (to, new)] = [stops[0], stops[1]];
            let position = InRenderPass { begin: self.site.holder(), subpass: to, previous_subpass: from };
            (old != new).then(|| Transition {
                actor: Rc::new(self.lowering.actor(self.site, AccessKind::LayoutTransition, region, Some(position))),
                layouts: [old, new],
                transfer: None,
                follows: select(&|link| link.from == from && (from.is_some() || uses_it(link.to))),
                precedes: select(&|link| link.to == to && (to.is_some() || uses_it(link.from))),
            })
        };
        stops.windows(2).filter_map(transition).collect()
    }
}
