//! Lowers single commands: passes, barriers and events.

use crate::sync::checker::entries::{self, EffectiveEntry};
use crate::sync::checker::layouts::{each_aspect, is_read_only};
use crate::sync::checker::operation::{
    Access, Actor, Call, Contents, Dependency, InRenderPass, Operation, Phase, RegionBarrier, Transition,
};
use crate::sync::checker::stage_access::StageAccessSet;
use crate::sync::finding::AccessKind;
use crate::sync::masks::{Accesses, Scope, Stages};
use crate::sync::plan::{Barrier, Command, Item, Name, Pass, Plan, Reach, Region, Site, Use};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::rc::Rc;

/// What lowering needs to know of the submit around a command.
pub struct SubmitLowering<'a> {
    pub plan: &'a Plan,
    plan_number: u64,
    submit: usize,
    /// The places of its passes and renderings.
    named: Vec<usize>,
    /// In a stream, a number for each command.
    origins: Vec<u32>,
}

impl<'a> SubmitLowering<'a> {
    pub fn new(plan: &'a Plan, plan_number: u64, submit: usize, origins: Vec<u32>) -> Self {
        let commands = plan.submits[submit].commands.iter().enumerate();
        let named = commands.filter(|(_, command)| command.name().is_some()).map(|(place, _)| place).collect();
        Self { plan, plan_number, submit, named, origins }
    }

    pub fn is_stream(&self) -> bool {
        !self.origins.is_empty()
    }

    pub fn commands(&self) -> &'a [Command] {
        &self.plan.submits[self.submit].commands
    }

    pub fn site(&self, command: usize) -> Site {
        Site::of_command(self.submit, command)
    }

    pub fn actor(&self, site: Site, kind: AccessKind, region: Region, render_pass: Option<InRenderPass>) -> Actor {
        let (queue, name) = (self.plan.submits[self.submit].queue, self.name(site, kind));
        let origin = site.command.and_then(|place| self.origins.get(place)).copied().unwrap_or(0);
        let shared = self.plan.resources[region.resource].shared_bytes(region.range);
        let (plan_number, shared_bytes) = (self.plan_number, shared.map(|it| [it.bytes.start, it.bytes.end]));
        Actor { plan_number, name, shared_bytes, origin, render_pass, ..Actor::new(site, kind, queue, region) }
    }

    /// A release belongs with the pass before it, and any other barrier with the pass that it prepares for.
    fn name(&self, site: Site, kind: AccessKind) -> Option<Name> {
        let next = self.named.partition_point(|&place| Some(place) < site.command);
        let (before, after) = (self.named[..next].last(), self.named.get(next));
        let nearest = if kind == AccessKind::Release { before.or(after) } else { after.or(before) };
        self.commands()[*nearest?].name().cloned()
    }

    /// Any command but those that bound a rendering.
    pub fn command(&self, place: usize, render_pass: Option<InRenderPass>) -> Operation {
        let site = self.site(place);
        match &self.commands()[place] {
            Command::Pass(pass) => Operation::Accesses(self.pass(site, pass, render_pass, render_pass.is_none())),
            Command::Barrier(barriers) => Operation::Barrier(self.call(site, barriers, render_pass)),
            Command::SetEvent { event, barriers } => {
                Operation::SetEvent(*event, self.call(site, barriers, render_pass))
            }
            Command::WaitEvent { event, barriers } => {
                Operation::WaitEvent(*event, self.call(site, barriers, render_pass))
            }
            Command::ResetEvent { event, stages } => {
                let stages = entries::in_plan_terms(self.plan, Scope::execution(*stages)).stages;
                Operation::ResetEvent(*event, site, StageAccessSet::first_scope(stages))
            }
            Command::BeginRendering(_) | Command::NextSubpass | Command::EndRendering => {
                unreachable!("an admitted plan has these only around renderings")
            }
        }
    }

    /// `is_whole_rendering` says that the uses include the load and store operations of any attachments.
    pub fn pass(
        &self,
        site: Site,
        pass: &Pass,
        render_pass: Option<InRenderPass>,
        is_whole_rendering: bool,
    ) -> Vec<Access> {
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        let stages = if render_pass.is_some() { Stages::ALL_GRAPHICS } else { Stages::ALL_COMMANDS | Stages::HOST };
        let possible = StageAccessSet::of_stages(stages) & StageAccessSet::on(self.plan.queue_at(site).kind);
        for (index, usage) in pass.uses.iter().enumerate() {
            let pairs = StageAccessSet::of(usage.scope) & possible;
            let actor = self.actor(site.at(Item::Use(index)), AccessKind::Pass, usage.region, render_pass);
            let Use { atomic, reach, fixed_byte, rect, .. } = *usage;
            let actor = Rc::new(Actor { pairs, atomic, reach, fixed_byte, has_rect: rect.is_some(), ..actor });
            let (mut read, mut write) = (read_of(&actor, usage), write_of(&actor, usage));
            if is_whole_rendering {
                keep_to_load_and_store(&mut read, &mut write);
            }
            reads.extend((!read.begins.is_empty()).then_some(read));
            writes.extend((!write.begins.is_empty()).then_some(write));
        }
        let mut accesses = reads;
        accesses.append(&mut writes);
        self.split_phases(&mut accesses);
        accesses
    }

    fn split_phases(&self, accesses: &mut Vec<Access>) {
        let memory = |access: &Access| self.plan.memory_of(access.actor.region.resource);
        if accesses.len() < 2 || !accesses.iter().any(|access| access.writes) {
            return;
        }
        // How many accesses each memory has, and whether any writes.
        let mut sharing: BTreeMap<_, (usize, bool)> = BTreeMap::new();
        for access in accesses.iter() {
            let (count, is_written) = sharing.entry(memory(access)).or_default();
            (*count, *is_written) = (*count + 1, *is_written || access.writes);
        }
        for place in 0..accesses.len() {
            if matches!(sharing[&memory(&accesses[place])], (2.., true)) {
                accesses[place].phase = Phase::Judge;
                accesses.push(Access { phase: Phase::Remember, ..accesses[place].clone() });
            }
        }
    }

    fn call(&self, site: Site, barriers: &[Barrier], render_pass: Option<InRenderPass>) -> Call {
        let mut call = Call { site, dependencies: Vec::new(), regions: Vec::new(), transitions: Vec::new() };
        let entries = entries::of_call(self.plan, site, barriers);
        let whole_call = self.legacy_dependency(barriers, &entries);
        call.dependencies.extend(whole_call);
        let mut places = FxHashMap::default();
        for (index, entry) in entries.iter().enumerate() {
            let mut dependency = Dependency::new(entry.src, entry.dst, entry.barrier.region.is_none());
            if let Some(whole_call) = whole_call {
                dependency.makes_available |= whole_call.makes_available & dependency.first_scope;
                dependency.makes_visible |= whole_call.makes_visible & dependency.second_scope;
            }
            let place = *places.entry(dependency).or_insert_with(|| {
                call.dependencies.push(dependency);
                call.dependencies.len() - 1
            });
            let Some(region) = entry.barrier.region else { continue };
            call.regions.push(RegionBarrier { place, region, makes_transition: entry.transition.is_some() });
            // Within a subpass a transition is invalid, and is reported as that alone.
            if let (Some(kind), None) = (entry.transition, render_pass) {
                let links = [vec![place], vec![place]];
                call.transitions.push(self.transition(site.at(Item::Barrier(index)), entry, kind, links, None));
            }
        }
        let in_subpass = [render_pass.is_some(); 2];
        call.dependencies.iter_mut().for_each(|dependency| *dependency = dependency.within_subpass(in_subpass));
        call
    }

    /// A Vulkan 1.0 call is one dependency. Its global access masks hold for every entry, and its stages count even
    /// where a transfer ignores them.
    fn legacy_dependency(&self, barriers: &[Barrier], entries: &[EffectiveEntry]) -> Option<Dependency> {
        let stages = entries::shared_stages(self.plan, barriers)?.map(Scope::execution);
        let globals = entries.iter().filter(|entry| entry.barrier.region.is_none());
        let masks = globals.fold(stages, |[src, dst], entry| [src | entry.src, dst | entry.dst]);
        let [src, dst] = masks.map(|scope| entries::in_plan_terms(self.plan, scope));
        Some(Dependency::new(src, dst, true))
    }

    pub fn transition(
        &self,
        site: Site,
        entry: &EffectiveEntry,
        kind: AccessKind,
        [follows, precedes]: [Vec<usize>; 2],
        render_pass: Option<InRenderPass>,
    ) -> Transition {
        let Barrier { region, old_layout, new_layout, transfer, .. } = *entry.barrier;
        let actor = self.actor(site, kind, region.expect("only a resource makes a transition"), render_pass);
        let transfer = transfer.filter(|_| kind != AccessKind::LayoutTransition);
        Transition { actor: Rc::new(actor), layouts: [old_layout, new_layout], transfer, follows, precedes }
    }
}

fn read_of(actor: &Rc<Actor>, usage: &Use) -> Access {
    let written = actor.pairs.writes();
    // A cleared attachment's reads all follow its own load operation.
    let pairs = if usage.discard && !written.is_empty() { StageAccessSet::NONE } else { actor.pairs - written };
    Access {
        actor: actor.clone(),
        writes: false,
        phase: Phase::Both,
        begins: pairs,
        ends: pairs,
        rect: usage.rect,
        contents_rect: usage.rect,
        layout: usage.layout,
        contents: if usage.discard { Contents::Leaves } else { Contents::Needs },
        needs_ownership: true,
    }
}

fn write_of(actor: &Rc<Actor>, usage: &Use) -> Access {
    // In a read-only layout the only write is a store operation, which puts back what was there.
    let only_stores = each_aspect(usage.region.range.aspects()).any(|aspect| is_read_only(usage.layout, aspect));
    let leaves_some = usage.partial || usage.atomic || only_stores;
    Access {
        writes: true,
        begins: actor.pairs.writes(),
        ends: actor.pairs.writes(),
        contents: if leaves_some { Contents::Leaves } else { Contents::Defines },
        needs_ownership: leaves_some || usage.rect.is_some() || usage.reach != Reach::All,
        ..read_of(actor, usage)
    }
}

/// A depth attachment is loaded at EARLY_FRAGMENT_TESTS and stored at LATE_FRAGMENT_TESTS, and other commands need
/// only synchronize with those two operations ("Render Pass Load Operations", "Render Pass Store Operations").
fn keep_to_load_and_store(read: &mut Access, write: &mut Access) {
    let [early, late] = [Stages::EARLY_FRAGMENT_TESTS, Stages::LATE_FRAGMENT_TESTS].map(StageAccessSet::of_stages);
    let kinds = [Accesses::DEPTH_STENCIL_ATTACHMENT_READ, Accesses::DEPTH_STENCIL_ATTACHMENT_WRITE];
    for (access, kind) in [read, write].into_iter().zip(kinds) {
        if access.begins.contains(StageAccessSet::of_accesses(kind)) {
            access.begins -= late;
            access.ends -= early;
        }
    }
}
