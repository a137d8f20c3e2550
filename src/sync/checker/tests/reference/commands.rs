//! Spells out the commands of one submit.

use super::facts::{self, FACTS, for_api};
use super::graph::{Effect, MemoryAccess, Node, Place, Run, SynchronizationScope};
use crate::sync::finding::AccessKind;
use crate::sync::masks::{Accesses, Aspects, Layout, Scope, Stages};
use crate::sync::plan::{
    Attachment, Barrier, Command, EventId, Item, LoadOp, Pass, Plan, QueueId, Region, Rendering, Sharing, Site,
    StoreOp, SubpassDependency,
};
use std::collections::HashMap;

const EARLY: Stages = Stages::EARLY_FRAGMENT_TESTS;
const LATE: Stages = Stages::LATE_FRAGMENT_TESTS;

/// Events by copy.
pub type Events = HashMap<(EventId, u32), Event>;

#[derive(Default)]
pub struct Event {
    /// The set's queue, its entries, its operation and its first halves.
    set: Option<(QueueId, Vec<Barrier>, usize, Vec<usize>)>,
    /// What a reset must follow.
    uses: Vec<usize>,
    reset: Option<usize>,
}

/// One dependency of a call, and the transition that it makes.
struct Entry {
    src: Scope,
    dst: Scope,
    region: Option<Region>,
    transition: Option<(usize, AccessKind)>,
}

/// A subpass: where its render pass begins, its number, and the places that it lies between.
#[derive(Clone, Copy)]
struct Subpass {
    id: (Place, usize),
    between: [Place; 2],
}

pub struct Recorder<'a> {
    pub plan: &'a Plan,
    pub run: &'a mut Run,
    pub events: &'a mut Events,
    pub frame: u32,
    pub submit: usize,
    pub start: Place,
    pub host: usize,
}

impl<'a> Recorder<'a> {
    fn queue(&self) -> QueueId {
        self.plan.submits[self.submit].queue
    }

    fn commands(&self) -> &'a [Command] {
        &self.plan.submits[self.submit].commands
    }

    fn place(&self, command: usize) -> Place {
        self.start + 100 * (command as Place + 1)
    }

    pub fn record(&mut self) {
        let mut index = 0;
        while let Some(command) = self.commands().get(index) {
            match command {
                Command::BeginRendering(rendering) => index = self.rendering(index, rendering),
                Command::Pass(pass) if pass.subpass.is_some() => self.render_pass_object(index, pass),
                _ => self.command(index, None),
            }
            index += 1;
        }
    }

    pub fn blank(&self, site: Site, kind: AccessKind, region: Region) -> MemoryAccess {
        MemoryAccess {
            site,
            frame: self.frame,
            kind,
            queue: self.plan.submits.get(site.submit).map_or(QueueId::new(0), |submit| submit.queue),
            place: site.command.map_or(self.start, |command| self.place(command)),
            region,
            rect: None,
            render_area: None,
            stage: Stages::NONE,
            access: Accesses::NONE,
            writes: kind.is_transition(),
            atomic: false,
            is_first: true,
            is_last: true,
            layouts: [Layout::UNDEFINED; 2],
            transfer: None,
            effect: Effect::None,
            keeps_the_rest: false,
            subpass: None,
            after: Vec::new(),
            before: Vec::new(),
            host: self.host,
            nodes_so_far: self.run.nodes.len(),
        }
    }

    fn first_half(&mut self, between: [Place; 2], src: Scope, region: Option<Region>, parents: &[usize]) -> usize {
        let mut node = Node::default();
        node.first_scope = Some(SynchronizationScope::new(self.queue(), between, src.stages, true));
        (node.access_scope, node.region) = (facts::named(src), region.map(|region| (self.frame, region)));
        self.run.add(node, parents)
    }

    fn second_half(&mut self, between: [Place; 2], dst: Scope, region: Option<Region>, parents: &[usize]) -> usize {
        let mut node = Node::default();
        node.second_scope = Some(SynchronizationScope::new(self.queue(), between, dst.stages, false));
        (node.access_scope, node.region) = (facts::named(dst), region.map(|region| (self.frame, region)));
        self.run.add(node, parents)
    }

    fn entries(&self, barriers: &[Barrier]) -> Vec<Entry> {
        let (legacy, family) = (self.plan.legacy, self.plan.queues[self.queue()].family);
        // Vulkan 1.0 has one pair of stage masks, and the global access masks hold for all memory.
        let mut shared = [Scope::NONE; 2];
        for barrier in barriers.iter().filter(|_| legacy) {
            let counted = |scope: Scope| if barrier.region.is_none() { scope } else { Scope::execution(scope.stages) };
            shared = [shared[0] | counted(barrier.src), shared[1] | counted(barrier.dst)];
        }
        let entry = |(index, barrier): (usize, &Barrier)| {
            let (mut src, mut dst) =
                (for_api(barrier.src | shared[0], legacy), for_api(barrier.dst | shared[1], legacy));
            let is_exclusive =
                barrier.region.is_some_and(|it| self.plan.resources[it.resource].sharing == Sharing::Exclusive);
            let mut kind = (barrier.old_layout != barrier.new_layout).then_some(AccessKind::LayoutTransition);
            if let Some(transfer) =
                barrier.transfer.filter(|it| is_exclusive && [it.src_family, it.dst_family].contains(&family))
            {
                let (role, far_side, of_call) = match transfer.src_family == family {
                    true => (AccessKind::Release, &mut dst, shared[1]),
                    false => (AccessKind::Acquire, &mut src, shared[0]),
                };
                kind = Some(role);
                *far_side = if transfer.use_all_stages {
                    Scope::new(far_side.stages, for_api(of_call, legacy).accesses)
                } else {
                    Scope::NONE
                };
            }
            Entry { src, dst, region: barrier.region, transition: kind.map(|kind| (index, kind)) }
        };
        let [src, dst] = shared.map(|scope| for_api(scope, legacy));
        barriers
            .iter()
            .enumerate()
            .map(entry)
            .chain(legacy.then_some(Entry { src, dst, region: None, transition: None }))
            .collect()
    }

    fn transition(
        &mut self,
        site: Site,
        kind: AccessKind,
        barrier: &Barrier,
        [after, before]: [Vec<usize>; 2],
    ) -> &mut MemoryAccess {
        let blank = self.blank(site, kind, barrier.region.expect("a transition has a region"));
        let (layouts, transfer) = ([barrier.old_layout, barrier.new_layout], barrier.transfer);
        self.run.accesses.push_mut(MemoryAccess { layouts, transfer, after, before, ..blank })
    }

    fn command(&mut self, index: usize, subpass: Option<Subpass>) {
        let (command, site, place) = (&self.commands()[index], Site::of_command(self.submit, index), self.place(index));
        let [from, to] = subpass.map_or([Place::MIN, Place::MAX], |subpass| subpass.between);
        if let Command::Pass(pass) = command {
            return self.pass(site, pass, subpass, subpass.is_none());
        }
        let (barriers, queue) = (command.call_entries(), self.queue());
        let entries = self.entries(barriers);
        let first_halves =
            |this: &mut Self| entries.iter().map(|it| this.first_half([from, place], it.src, it.region, &[])).collect();
        let key = command
            .event()
            .map(|event| (event, self.plan.events[event].copies.map_or(self.frame, |it| self.frame % it)));
        let mut event = key.and_then(|key| self.events.remove(&key)).unwrap_or_default();
        // An event's signal and unsignal operations have no stage.
        let operation = |this: &mut Self, src: Stages| {
            let before = this.first_half([from, place], Scope::execution(src), None, &[]);
            (before, this.second_half([place, to], Scope::NONE, None, &[]))
        };
        let stated: Vec<_> =
            barriers.iter().map(|barrier| Barrier { reasons: Vec::new(), ..barrier.clone() }).collect();
        let sources: Option<Vec<usize>> = match command {
            Command::SetEvent { .. } | Command::ResetEvent { .. } if subpass.is_some() => None,
            Command::SetEvent { .. } => {
                let halves = first_halves(self);
                let (before, done) = operation(self, entries.iter().fold(Stages::NONE, |all, it| all | it.src.stages));
                if event.reset.take().is_some_and(|reset| !self.run.happens_before(reset, before)) {
                    self.run.invalid(self.frame, site);
                }
                event.uses.push(done);
                event.set.get_or_insert((queue, stated, done, halves));
                None
            }
            Command::ResetEvent { stages, .. } => {
                let (before, done) = operation(self, for_api(Scope::execution(*stages), self.plan.legacy).stages);
                if event.uses.iter().any(|&earlier| !self.run.happens_before(earlier, before)) {
                    self.run.invalid(self.frame, site);
                }
                event = Event { reset: Some(done), ..Event::default() };
                None
            }
            Command::WaitEvent { .. } => {
                event.uses.retain(|&operation| event.set.as_ref().is_none_or(|set| set.2 != operation));
                let dst = entries.iter().fold(Stages::NONE, |all, entry| all | entry.dst.stages);
                event.uses.push(self.second_half([place, to], Scope::execution(dst), None, &[]));
                let set = event.set.as_ref().filter(|set| set.0 == queue && set.1 == stated).map(|set| set.3.clone());
                let is_from_host =
                    event.set.is_none() && !stated.is_empty() && stated.iter().all(|it| it.src.stages == Stages::HOST);
                if set.is_none() && !is_from_host {
                    self.run.invalid(self.frame, site);
                }
                Some(set.unwrap_or_else(|| first_halves(self)))
            }
            _ => Some(first_halves(self)),
        };
        self.events.extend(key.map(|key| (key, event)));
        for (entry, source) in entries.iter().zip(sources.unwrap_or_default()) {
            let destination = self.second_half([place, to], entry.dst, entry.region, &[source]);
            for node in [source, destination] {
                self.run.nodes[node].has_transition = entry.transition.is_some();
            }
            if let Some((index, kind)) = entry.transition.filter(|_| subpass.is_none()) {
                self.transition(
                    site.at(Item::Barrier(index)),
                    kind,
                    &barriers[index],
                    [vec![source], vec![destination]],
                );
            }
        }
    }

    /// A pass outside a rendering has its attachments' load and store operations in it.
    fn pass(&mut self, site: Site, pass: &Pass, subpass: Option<Subpass>, loads_and_stores: bool) {
        let mut accesses = Vec::new();
        for (index, usage) in pass.uses.iter().enumerate() {
            let named = facts::named(usage.scope);
            let stages = named.stages & facts::on_queue(self.plan.queues[self.queue()].kind);
            let stages = if subpass.is_some() { stages & FACTS.graphics } else { stages };
            let pairs: Vec<_> =
                FACTS.pairs.iter().filter(|it| stages.contains(it.0) && named.accesses.contains(it.1)).collect();
            let is_cleared = usage.discard && pairs.iter().any(|pair| pair.2);
            let aspects = facts::aspects_of(usage.region.range.aspects());
            let is_partial =
                usage.partial || usage.atomic || aspects.iter().any(|&it| facts::is_read_only(usage.layout, it));
            for &&(stage, access, writes) in pairs.iter().filter(|pair| pair.2 || !is_cleared) {
                let spans_both = loads_and_stores && stages.contains(EARLY | LATE);
                accesses.push(MemoryAccess {
                    rect: usage.rect,
                    stage,
                    access,
                    writes,
                    atomic: usage.atomic,
                    is_first: !(spans_both && stage == LATE),
                    is_last: !(spans_both && stage == EARLY),
                    layouts: [usage.layout; 2],
                    effect: match writes {
                        false if !usage.discard => Effect::Reads,
                        true if !is_partial => Effect::Defines,
                        _ => Effect::None,
                    },
                    keeps_the_rest: !writes || is_partial || usage.rect.is_some(),
                    subpass: subpass.map(|subpass| subpass.id),
                    ..self.blank(site.at(Item::Use(index)), AccessKind::Pass, usage.region)
                });
            }
        }
        accesses.sort_by_key(|access| access.writes);
        self.run.accesses.extend(accesses);
    }

    fn render_pass_object(&mut self, index: usize, pass: &Pass) {
        let (site, place, legacy) = (Site::of_command(self.submit, index), self.place(index), self.plan.legacy);
        let (stated, inside) = (pass.subpass.as_ref().expect("it is one"), [place - 10, place + 10]);
        let subpass = Subpass { id: (place, 0), between: inside };
        let held_up_by = self.first_half([Place::MIN, place - 20], Scope::NONE, None, &[]);
        let side = |this: &mut Self, barriers: &[Barrier], first, second, item: fn(usize) -> Item, at: Place| {
            let masks = |it: &Barrier| [it.src, it.dst].map(|scope| for_api(scope, legacy));
            let sources: Vec<_> = barriers.iter().map(|it| this.first_half(first, masks(it)[0], None, &[])).collect();
            let destinations = barriers
                .iter()
                .zip(&sources)
                .map(|(it, &source)| this.second_half(second, masks(it)[1], None, &[source]));
            let destinations: Vec<_> = destinations.collect();
            for (index, barrier) in barriers.iter().enumerate().filter(|(_, it)| it.old_layout != it.new_layout) {
                let links = [[&sources[..], &[held_up_by]].concat(), destinations.clone()];
                let transition = this.transition(site.at(item(index)), AccessKind::LayoutTransition, barrier, links);
                (transition.place, transition.subpass) = (at, (at < place).then_some(subpass.id));
            }
        };
        side(self, &stated.incoming, [Place::MIN, place - 20], inside, Item::Incoming, place - 5);
        self.pass(site, pass, Some(subpass), true);
        side(self, &stated.outgoing, inside, [place + 20, Place::MAX], Item::Outgoing, place + 15);
    }

    /// Returns the index of its end.
    fn rendering(&mut self, begin: usize, rendering: &Rendering) -> usize {
        let is_bound = |index: &usize| matches!(self.commands()[*index], Command::NextSubpass | Command::EndRendering);
        let end = (begin..).find(|&index| self.commands()[index] == Command::EndRendering).expect("it ends");
        let bounds: Vec<_> = [begin].into_iter().chain((begin..=end).filter(is_bound)).collect();
        let subpass = |this: &Self, number: usize| Subpass {
            id: (this.place(begin), number),
            between: [this.place(bounds[number]) + 10, this.place(bounds[number + 1]) - 10],
        };
        let (dependencies, site) = (dependencies(rendering), Site::of_command(self.submit, begin));
        let (before, after) = ([Place::MIN, self.place(begin)], [self.place(end), Place::MAX]);
        let held_up_by = self.first_half(before, Scope::NONE, None, &[]);
        let (mut sources, mut destinations) = (HashMap::new(), HashMap::new());
        let subpasses = (0..bounds.len() - 1).map(Some);
        // From outside to the first subpass, and so on to the outside again.
        for (left, entered) in [None].into_iter().chain(subpasses.clone()).zip(subpasses.chain([None])) {
            for (index, it) in dependencies.iter().enumerate().filter(|(_, it)| it.src_subpass == left) {
                let between = left.map_or(before, |number| subpass(self, number).between);
                sources.insert(index, self.first_half(between, for_api(it.src, self.plan.legacy), None, &[]));
            }
            let between = entered.map_or(after, |number| subpass(self, number).between);
            for (index, it) in dependencies.iter().enumerate().filter(|(_, it)| it.dst_subpass == entered) {
                destinations.insert(
                    index,
                    self.second_half(between, for_api(it.dst, self.plan.legacy), None, &[sources[&index]]),
                );
            }
            for (index, attachment) in rendering.attachments.iter().enumerate() {
                let Some((previous, layouts)) = transition_into(attachment, entered) else { continue };
                let uses_it = |it: Option<usize>| it.is_some_and(|number| attachment.layouts[number].is_some());
                let nodes = |halves: &HashMap<usize, usize>, keep: &dyn Fn(&SubpassDependency) -> bool| -> Vec<usize> {
                    (0..dependencies.len())
                        .filter(|&index| keep(&dependencies[index]))
                        .map(|index| halves[&index])
                        .collect()
                };
                let after = nodes(&sources, &|it| {
                    it.src_subpass == previous && (previous.is_some() || uses_it(it.dst_subpass))
                });
                let before = nodes(&destinations, &|it| {
                    it.dst_subpass == entered && (entered.is_some() || uses_it(it.src_subpass))
                });
                self.run.accesses.push(MemoryAccess {
                    place: entered.map_or(between[0] - 1, |_| between[0] + 1),
                    layouts,
                    subpass: entered.map(|number| subpass(self, number).id),
                    after: [after, vec![held_up_by]].concat(),
                    before,
                    ..self.blank(site.at(Item::Attachment(index)), AccessKind::LayoutTransition, attachment.region)
                });
            }
            if let Some(number) = entered {
                let current = subpass(self, number);
                self.load_or_store(site, rendering, current, begin..end, AccessKind::LoadOp);
                (bounds[number] + 1..bounds[number + 1]).for_each(|index| self.command(index, Some(current)));
                self.load_or_store(site, rendering, current, begin..end, AccessKind::StoreOp);
            }
        }
        end
    }

    fn load_or_store(
        &mut self,
        site: Site,
        rendering: &Rendering,
        subpass: Subpass,
        commands: std::ops::Range<usize>,
        kind: AccessKind,
    ) {
        for (index, attachment) in rendering.attachments.iter().enumerate() {
            let (used, is_load): (Vec<_>, _) = (attachment.subpasses().collect(), kind == AccessKind::LoadOp);
            let (number, layout) = if is_load { used[0] } else { used[used.len() - 1] };
            if number != subpass.id.1 {
                continue;
            }
            let [is_read, is_written] = self.drawn(attachment, commands.clone(), used[0].0);
            let is_cleared = matches!(attachment.load, LoadOp::Clear | LoadOp::DontCare);
            let (writes, effect) = match (is_load, attachment.load, attachment.store) {
                (true, LoadOp::Load, _) => (false, Effect::Reads),
                (true, LoadOp::Clear, _) => (true, Effect::Defines),
                (true, LoadOp::DontCare, _) => (true, Effect::Undefines),
                (true, LoadOp::None, StoreOp::None) if !is_read && !is_written => (false, Effect::None),
                (true, LoadOp::None, _) => (false, Effect::Undefines),
                (false, _, StoreOp::Store) => (true, Effect::Stores),
                (false, _, StoreOp::None) if !is_written && !is_cleared => continue,
                (false, ..) => (true, Effect::Undefines),
            };
            let (stage, accesses) = match attachment.region.range.aspects() {
                Aspects::COLOR => (
                    Stages::COLOR_ATTACHMENT_OUTPUT,
                    [Accesses::COLOR_ATTACHMENT_READ, Accesses::COLOR_ATTACHMENT_WRITE],
                ),
                _ => (
                    if is_load { EARLY } else { LATE },
                    [Accesses::DEPTH_STENCIL_ATTACHMENT_READ, Accesses::DEPTH_STENCIL_ATTACHMENT_WRITE],
                ),
            };
            let makes_access = !(is_load && attachment.load == LoadOp::None);
            self.run.accesses.push(MemoryAccess {
                place: if is_load { subpass.between[0] + 2 } else { subpass.between[1] - 1 },
                stage,
                access: accesses[usize::from(writes)],
                writes,
                is_first: makes_access,
                is_last: makes_access,
                layouts: [layout; 2],
                effect,
                render_area: attachment.rect,
                keeps_the_rest: effect == Effect::Reads || attachment.rect.is_some(),
                subpass: Some(subpass.id),
                ..self.blank(site.at(Item::Attachment(index)), kind, attachment.region)
            });
        }
    }

    /// Whether the draws from its first subpass on read the attachment, and whether they write it.
    fn drawn(&self, attachment: &Attachment, commands: std::ops::Range<usize>, first: usize) -> [bool; 2] {
        let (own, mut subpass, mut drawn) = (attachment.region, 0, [false; 2]);
        let copies = self.plan.resources[own.resource].copies;
        for command in &self.commands()[commands] {
            subpass += usize::from(*command == Command::NextSubpass);
            let Command::Pass(pass) = command else { continue };
            for usage in pass.uses.iter().filter(|usage| subpass >= first && usage.region.resource == own.resource) {
                let named = facts::named(usage.scope);
                if usage.region.frames_ago % copies == own.frames_ago % copies && usage.region.range.overlaps(own.range)
                {
                    let pairs = FACTS
                        .pairs
                        .iter()
                        .filter(|it| (named.stages & FACTS.graphics).contains(it.0) && named.accesses.contains(it.1));
                    pairs.for_each(|pair| drawn[usize::from(pair.2)] = true);
                }
            }
        }
        drawn
    }
}

/// The previous subpass and the two layouts, if the attachment changes layout on the way into a subpass, or out.
fn transition_into(attachment: &Attachment, subpass: Option<usize>) -> Option<(Option<usize>, [Layout; 2])> {
    let new = subpass.map_or(Some(attachment.final_layout), |number| attachment.layouts[number])?;
    let previous = attachment.subpasses().rfind(|&(number, _)| subpass.is_none_or(|own| number < own));
    let old = previous.map_or(attachment.initial_layout, |(_, layout)| layout);
    (old != new).then_some((previous.map(|(number, _)| number), [old, new]))
}

/// Those that define a dependency, with the implicit ones.
fn dependencies(rendering: &Rendering) -> Vec<SubpassDependency> {
    let mut all = rendering.dependencies.clone().unwrap_or_default();
    all.retain(|it| {
        it.src_subpass != it.dst_subpass && it.src_subpass.zip(it.dst_subpass).is_none_or(|(src, dst)| src < dst)
    });
    let (stated, writes) = (all.clone(), Accesses::COLOR_ATTACHMENT_WRITE | Accesses::DEPTH_STENCIL_ATTACHMENT_WRITE);
    let reads =
        Accesses::INPUT_ATTACHMENT_READ | Accesses::COLOR_ATTACHMENT_READ | Accesses::DEPTH_STENCIL_ATTACHMENT_READ;
    for attachment in &rendering.attachments {
        let used: Vec<_> = attachment.subpasses().map(|(number, _)| Some(number)).collect();
        let (first, last) = (used[0], used[used.len() - 1]);
        let lacks = |src, dst| !stated.iter().any(|it| (it.src_subpass, it.dst_subpass) == (src, dst));
        if transition_into(attachment, first).is_some() && lacks(None, first) {
            let dst = Scope::new(Stages::ALL_COMMANDS, reads | writes);
            all.push(SubpassDependency { src_subpass: None, dst_subpass: first, src: Scope::NONE, dst });
        }
        if transition_into(attachment, None).is_some() && lacks(last, None) {
            let src = Scope::new(Stages::ALL_COMMANDS, writes);
            all.push(SubpassDependency { src_subpass: last, dst_subpass: None, src, dst: Scope::NONE });
        }
    }
    all
}
