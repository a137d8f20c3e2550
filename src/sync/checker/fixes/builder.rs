//! Gathers the parts of one fix, and merges those that change the same thing.

use crate::sync::amendment::Amendment;
use crate::sync::checker::entries::in_plan_terms;
use crate::sync::checker::log::Producer;
use crate::sync::checker::lowering::{implicit_incoming, implicit_outgoing};
use crate::sync::checker::operation::Actor;
use crate::sync::checker::stage_access::StageAccessSet;
use crate::sync::masks::{Scope, Stages};
use crate::sync::plan::{
    Barrier, Command, Item, Plan, QueueKind, Rendering, SemaphoreKind, Signal, Site, SubpassDependency, Wait,
};
use std::collections::BTreeMap;

/// What orders an operation that has no stage of its own.
pub const ANY_STAGE: Scope = Scope::execution(Stages::ALL_COMMANDS);

/// A fix in the making, for one consumer.
pub struct FixBuilder<'a> {
    pub plan: &'a Plan,
    pub consumer: &'a Actor,
    pub stalled: bool,
    amendments: Vec<Amendment>,
    /// Entries as they are to be.
    entries: BTreeMap<Site, Barrier>,
    /// The masks of a new entry on the consumer's region, by where it goes.
    new_entries: BTreeMap<Site, [Scope; 2]>,
    /// The masks that the consumer's render pass needs between two subpasses.
    dependencies: BTreeMap<[Option<usize>; 2], [Scope; 2]>,
    /// What waits and signals need beyond their stages.
    stages: BTreeMap<Site, Stages>,
    /// The timeline values that waits must rise to.
    values: BTreeMap<Site, u64>,
}

impl<'a> FixBuilder<'a> {
    pub fn new(plan: &'a Plan, consumer: &'a Actor, stalled: bool) -> Self {
        let (amendments, entries, new_entries, dependencies, stages, values) = Default::default();
        Self { plan, consumer, stalled, amendments, entries, new_entries, dependencies, stages, values }
    }

    pub fn push(&mut self, amendment: Amendment) {
        if !self.amendments.contains(&amendment) {
            self.amendments.push(amendment);
        }
    }

    /// Drops all that has been gathered, in favour of one amendment.
    pub fn replace_by(&mut self, amendment: Amendment) {
        *self = Self::new(self.plan, self.consumer, self.stalled);
        self.push(amendment);
    }

    /// The producer's site, unless it belongs to an earlier plan.
    pub fn site_of(&self, producer: &Producer) -> Option<Site> {
        (producer.actor.plan_number == self.consumer.plan_number || self.consumer.plan_number == 0)
            .then_some(producer.actor.site)
    }

    /// The source masks that cover a producer.
    pub fn source(&self, producer: &Producer, with_accesses: bool) -> Scope {
        let queue = self.plan.queues[producer.actor.queue].kind;
        let staged = producer.pairs - StageAccessSet::BOTTOM;
        let accesses = if with_accesses { staged.writes().masks(queue).accesses } else { Default::default() };
        let stages = if staged == producer.pairs { staged.masks(queue).stages } else { Stages::ALL_COMMANDS };
        self.in_plan_terms(queue, Scope::new(stages, accesses))
    }

    /// The destination masks that cover some of the consumer's pairs.
    pub fn destination(&self, pairs: StageAccessSet, with_accesses: bool) -> Scope {
        if self.consumer.pairs.is_empty() {
            return ANY_STAGE;
        }
        let queue = self.plan.queues[self.consumer.queue].kind;
        let masks = (pairs - StageAccessSet::HOST).masks(queue);
        self.in_plan_terms(queue, if with_accesses { masks } else { Scope::execution(masks.stages) })
    }

    /// A stage stays as it is where the queue lacks the older one that would stand for it.
    fn in_plan_terms(&self, queue: QueueKind, scope: Scope) -> Scope {
        let older = in_plan_terms(self.plan, scope);
        let is_on_queue = StageAccessSet::on(queue).contains(StageAccessSet::of_stages(older.stages & !scope.stages));
        if is_on_queue { older } else { Scope { stages: scope.stages, ..older } }
    }

    /// Where a command goes that must come before the consumer: ahead of its render pass, if it is in one.
    pub fn before_consumer(&self) -> Site {
        let command = self.consumer.render_pass.map_or(self.consumer.site.holder(), |position| position.begin);
        // Presentation's site is a signal's, which stands for the end of the submit.
        Site { item: None, ..command }
    }

    /// Where a command goes that must come after the one at `site`: beyond its render pass, if it is in one.
    pub fn after(&self, actor: &Actor) -> Site {
        let site = actor.render_pass.map_or(actor.site, |position| position.begin);
        let (commands, first) = (&self.plan.submits[site.submit].commands, site.command.unwrap_or(0));
        let length = match commands[first] {
            Command::BeginRendering(_) => {
                commands[first..].iter().position(|it| *it == Command::EndRendering).unwrap_or(0)
            }
            _ => 0,
        };
        Site {
            submit: site.submit,
            command: Some(first + length + 1).filter(|&next| next < commands.len()),
            item: None,
        }
    }

    /// Changes an entry, and the same entry of its event's other half.
    pub fn change_entry(&mut self, site: Site, change: impl Fn(&mut Barrier)) {
        for site in self.plan.both_halves(site) {
            let stated = self.plan.barrier_at(site).expect("the site is an entry's");
            change(self.entries.entry(site).or_insert_with(|| stated.clone()));
        }
    }

    pub fn widen_entry(&mut self, site: Site, [src, dst]: [Scope; 2]) {
        self.change_entry(site, |entry| (entry.src, entry.dst) = (entry.src | src, entry.dst | dst));
    }

    pub fn add_barrier(&mut self, site: Site, masks: [Scope; 2]) {
        join(self.new_entries.entry(site).or_default(), masks);
    }

    pub fn add_dependency(&mut self, subpasses: [Option<usize>; 2], masks: [Scope; 2]) {
        join(self.dependencies.entry(subpasses).or_default(), masks);
    }

    pub fn widen_stages(&mut self, site: Site, stages: Stages) {
        *self.stages.entry(site).or_default() |= stages;
    }

    /// Makes one submit wait for another, by the semaphore that they already share if there is one.
    pub fn add_semaphore(&mut self, signal: (usize, Stages), wait: (usize, Stages), frames_ago: u32) {
        let (plan, submits) = (self.plan, &self.plan.submits);
        let shared = submits[signal.0].signals.iter().enumerate().find_map(|(signal_place, own)| {
            let is_on_it =
                |it: &Wait| (it.semaphore, it.frames_ago) == (own.semaphore, frames_ago) && it.value <= own.value;
            let wait_place = submits[wait.0].waits.iter().position(is_on_it)?;
            let is_timeline = plan.semaphores[own.semaphore].kind == SemaphoreKind::Timeline;
            let is_rival = |it: &&Signal| it.semaphore == own.semaphore && it.value == own.value;
            let is_alone = submits.iter().flat_map(|submit| &submit.signals).filter(is_rival).count() == 1;
            let waits = submits.iter().flat_map(|submit| &submit.waits).filter(|it| it.semaphore == own.semaphore);
            (is_alone && (is_timeline || (frames_ago == 0 && signal.0 < wait.0 && waits.count() == 1)))
                .then_some((signal_place, wait_place))
        });
        let Some((signal_place, wait_place)) = shared else {
            return self.push(Amendment::AddSemaphore { signal, wait, frames_ago });
        };
        let value = submits[signal.0].signals[signal_place].value;
        if submits[wait.0].waits[wait_place].value < value {
            let wanted = self.values.entry(Site::of_submit(wait.0).at(Item::Wait(wait_place))).or_default();
            *wanted = value.max(*wanted);
        }
        self.widen_stages(Site::of_submit(signal.0).at(Item::Signal(signal_place)), signal.1);
        self.widen_stages(Site::of_submit(wait.0).at(Item::Wait(wait_place)), wait.1);
    }

    pub fn rendering(&self) -> Option<(Site, &'a Rendering)> {
        let begin = self.consumer.render_pass?.begin;
        match self.plan.command_at(begin)? {
            Command::BeginRendering(rendering) => Some((begin, rendering)),
            _ => None,
        }
    }

    pub fn finish(mut self) -> Vec<Amendment> {
        let mut all = Vec::new();
        for (site, entry) in std::mem::take(&mut self.entries) {
            all.push(Amendment::ReplaceBarrier(site, entry));
        }
        for (&subpasses, &masks) in &self.dependencies {
            all.push(self.dependency(subpasses, masks));
        }
        for (&site, &[src, dst]) in &self.new_entries {
            // A subpass takes no buffer barrier, and one on a part of a buffer does not cover an image in its memory.
            let resource = &self.plan.resources[self.consumer.region.resource];
            let region = Some(self.consumer.region)
                .filter(|_| resource.binding.is_none() || !resource.is_buffer())
                .filter(|_| self.consumer.render_pass.is_none() || site == self.before_consumer());
            all.push(Amendment::Insert(
                site,
                Command::Barrier(vec![Barrier { region, src, dst, ..Barrier::default() }]),
            ));
        }
        all.append(&mut self.amendments);
        all.extend(self.values.iter().map(|(&site, &value)| Amendment::SetWaitValue(site, value)));
        all.extend(self.stages.iter().filter_map(|(&site, &stages)| self.wider_stages(site, stages)));
        all
    }

    fn wider_stages(&self, site: Site, wanted: Stages) -> Option<Amendment> {
        let submit = &self.plan.submits[site.submit];
        let (stated, scope): (_, fn(Stages) -> StageAccessSet) = match site.item? {
            Item::Wait(place) => (submit.waits[place].stages, StageAccessSet::second_scope),
            item => (submit.signals[item.index()].stages, StageAccessSet::first_scope),
        };
        let stages = if wanted.contains(Stages::ALL_COMMANDS) { Stages::ALL_COMMANDS } else { stated | wanted };
        (!scope(stated).contains(scope(wanted))).then_some(Amendment::SetStages(site, stages))
    }

    /// A stated dependency takes the place of an implicit one, so it must do that one's work too.
    fn dependency(&self, [src_subpass, dst_subpass]: [Option<usize>; 2], [src, dst]: [Scope; 2]) -> Amendment {
        let (begin, rendering) = self.rendering().expect("only a render pass object gets dependencies");
        let widened = |base: SubpassDependency| SubpassDependency { src: base.src | src, dst: base.dst | dst, ..base };
        let stated = rendering.dependencies.iter().flatten().enumerate();
        let mut between = stated.filter(|(_, it)| (it.src_subpass, it.dst_subpass) == (src_subpass, dst_subpass));
        if let Some((place, &stated)) = between.next().filter(|_| src_subpass != dst_subpass) {
            return Amendment::ReplaceDependency(begin.at(Item::Dependency(place)), widened(stated));
        }
        let base = match (src_subpass, dst_subpass) {
            (None, Some(subpass)) => implicit_incoming(subpass),
            (Some(subpass), None) => implicit_outgoing(subpass),
            _ => SubpassDependency { src_subpass, dst_subpass, src, dst },
        };
        Amendment::AddDependency(begin, widened(base))
    }
}

fn join(masks: &mut [Scope; 2], [src, dst]: [Scope; 2]) {
    *masks = [masks[0] | src, masks[1] | dst];
}
