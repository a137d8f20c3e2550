//! A plan's dependencies as links, each from one stretch of a queue to another.

use crate::sync::checker::entries::in_plan_terms;
use crate::sync::checker::lowering::lower;
use crate::sync::checker::operation::{Access, Call, Dependency, Operation, RenderPass, SubmitStep};
use crate::sync::checker::stage_access::StageAccessSet;
use crate::sync::finding::AccessKind;
use crate::sync::masks::{Scope, Stages};
use crate::sync::plan::{Command, HostWait, Item, Plan, QueueId, ResourceId, SignalIndex, Site};
use std::ops::Range;

/// Counts a frame's operations in the order of submission. Later frames count on.
pub type Moment = i64;

const ALWAYS: Range<Moment> = Moment::MIN..Moment::MAX;

/// What keeps an order of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Track {
    Queue(QueueId),
    /// Each signal of a queue follows those of its earlier submits.
    Signals(QueueId),
    Host,
}

/// A synchronization scope: some stages of some operations.
#[derive(Clone, Debug)]
pub struct SyncScope {
    track: Track,
    moments: Range<Moment>,
    pairs: StageAccessSet,
}

/// One link of a dependency chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkKind {
    /// An entry of a barrier or of an event's wait, or the whole call.
    Call(Site),
    /// A dependency of the render pass that begins here. An absent subpass is `VK_SUBPASS_EXTERNAL`.
    Subpass {
        begin: Site,
        from: Option<usize>,
        to: Option<usize>,
    },
    Signal(Site),
    Wait(Site),
    HostWait(Site),
    /// The host waits for an old frame before it submits a new one.
    FramesInFlight,
    /// The host waits for the queue after this submit.
    Serialize(Site),
    /// The host submits a batch.
    Submit(Site),
    /// Accesses to an attachment within one subpass need no dependency.
    RasterizationOrder,
    /// The rendering that begins here loads an attachment before it does anything else with it.
    LoadOperation(Site),
    /// The rendering that begins here stores an attachment last of all.
    StoreOperation(Site),
}

/// What a dependency comes after, and what comes after it.
pub struct Link {
    /// Most have one. A semaphore has its signal and its wait.
    pub kinds: Vec<LinkKind>,
    pub first: SyncScope,
    /// How many frames before the second scope's the first scope lies.
    pub frames_ago: u32,
    pub second: SyncScope,
    pub resource: Option<ResourceId>,
}

/// An access, with its place among the frame's operations.
pub struct PlacedAccess {
    pub access: Access,
    pub moment: Moment,
    /// Where its subpass begins, if it is in one.
    pub subpass: Option<Moment>,
}

/// All links and accesses of one frame.
#[derive(Default)]
pub struct FrameLinks {
    pub links: Vec<Link>,
    pub accesses: Vec<PlacedAccess>,
    /// How many moments the frame has.
    pub length: Moment,
    /// The moments of each submit. The host's waits come just before them.
    submits: Vec<Range<Moment>>,
    /// Each event's set, by the site of the command.
    sets: Vec<(Site, Moment)>,
    waits: Vec<(Site, Moment, usize)>,
}

impl Link {
    /// It is no execution dependency, and so orders nothing but accesses to its `resource`.
    pub fn is_for_one_attachment(&self) -> bool {
        matches!(self.kinds[..], [LinkKind::LoadOperation(_) | LinkKind::StoreOperation(_)])
    }
}

impl SyncScope {
    pub fn at(queue: QueueId, moment: Moment, pairs: StageAccessSet) -> Self {
        Self { track: Track::Queue(queue), moments: moment..moment + 1, pairs }
    }

    fn before(track: Track, moment: Moment, pairs: StageAccessSet) -> Self {
        Self { track, moments: ALWAYS.start..moment, pairs }
    }

    fn after(track: Track, moment: Moment, pairs: StageAccessSet) -> Self {
        Self { track, moments: moment + 1..ALWAYS.end, pairs }
    }

    fn within(self, bounds: &Range<Moment>) -> Self {
        Self { moments: self.moments.start.max(bounds.start)..self.moments.end.min(bounds.end), ..self }
    }

    pub fn later_by(&self, moments: Moment) -> Self {
        let shift = |end: Moment| if end == ALWAYS.start || end == ALWAYS.end { end } else { end + moments };
        Self { moments: shift(self.moments.start)..shift(self.moments.end), ..*self }
    }

    /// Two dependencies chain where the second scope of one meets the first scope of the other.
    pub fn meets(&self, other: &Self) -> bool {
        self.track == other.track
            && self.pairs.meets(other.pairs)
            && self.moments.start < other.moments.end
            && other.moments.start < self.moments.end
    }

    pub fn includes(&self, other: &Self) -> bool {
        self.track == other.track
            && self.pairs.contains(other.pairs)
            && self.moments.start <= other.moments.start
            && other.moments.end <= self.moments.end
    }
}

impl PlacedAccess {
    /// What a load or a store operation is in order with by definition, in the rendering that has these `moments`.
    fn given_order(&self, begin: Site, moments: Range<Moment>) -> Option<Link> {
        let Access { actor, begins, ends, .. } = &self.access;
        let own =
            SyncScope::at(actor.queue, self.moment, StageAccessSet::of_stages((*begins | *ends).each_named().stages));
        let pairs = StageAccessSet::attachment_accesses() | StageAccessSet::of_stages(Stages::FRAGMENT_SHADER);
        let (kind, first, second) = match actor.kind {
            AccessKind::LoadOp => {
                let rest = SyncScope::after(own.track, self.moment, pairs).within(&moments);
                (LinkKind::LoadOperation(begin), own, rest)
            }
            AccessKind::StoreOp => (
                LinkKind::StoreOperation(begin),
                SyncScope::before(own.track, self.moment, pairs).within(&moments),
                own,
            ),
            _ => return None,
        };
        Some(Link { kinds: vec![kind], first, frames_ago: 0, second, resource: Some(actor.region.resource) })
    }
}

impl FrameLinks {
    pub fn of(plan: &Plan) -> Self {
        let mut frame = Self::default();
        for (index, submit) in plan.submits.iter().enumerate() {
            frame.advance();
            let start = frame.advance();
            for step in lower(plan, 0, index, Vec::new()) {
                match step {
                    SubmitStep::Single(operation) => frame.operation(plan, submit.queue, operation, &ALWAYS),
                    SubmitStep::RenderPass(render_pass) => frame.render_pass(plan, submit.queue, render_pass),
                }
            }
            let end = frame.advance();
            frame.submits.push(start..end);
        }
        frame.events(plan);
        let signals = plan.signal_index();
        (0..plan.submits.len()).for_each(|index| frame.around_submit(plan, &signals, index));
        frame
    }

    fn advance(&mut self) -> Moment {
        self.length += 2;
        self.length - 1
    }

    fn add(&mut self, kinds: &[LinkKind], first: SyncScope, frames_ago: u32, second: SyncScope) {
        self.links.push(Link { kinds: kinds.to_vec(), first, frames_ago, second, resource: None });
    }

    /// `bounds` are those of its subpass.
    fn operation(&mut self, plan: &Plan, queue: QueueId, operation: Operation, bounds: &Range<Moment>) {
        let (moment, subpass) = (self.advance(), (*bounds != ALWAYS).then_some(bounds.start));
        match operation {
            Operation::Accesses(accesses) => {
                self.accesses.extend(accesses.into_iter().map(|access| PlacedAccess { access, moment, subpass }));
            }
            Operation::Barrier(call) => self.call(plan, queue, &call, moment, bounds),
            Operation::SetEvent(_, call) => self.sets.push((call.site, moment)),
            Operation::WaitEvent(_, call) => {
                let first_link = self.links.len();
                self.call(plan, queue, &call, moment, bounds);
                self.waits.extend((first_link..self.links.len()).map(|link| (call.site, moment, link)));
            }
            Operation::ResetEvent(..) => {}
        }
    }

    fn call(&mut self, plan: &Plan, queue: QueueId, call: &Call, moment: Moment, bounds: &Range<Moment>) {
        let entries = plan.command_at(call.site).map_or(&[][..], Command::call_entries);
        let of_regions = (0..entries.len()).filter(|&index| entries[index].region.is_some()).zip(&call.regions);
        let of_regions = of_regions
            .map(|(index, it)| (call.site.at(Item::Barrier(index)), &call.dependencies[it.place], Some(it.region)));
        let only_global = (entries.len() == 1 && entries[0].region.is_none()).then_some(Item::Barrier(0));
        let globals = call.dependencies.iter().filter(|dependency| dependency.is_global);
        let globals = globals.map(|dependency| (Site { item: only_global, ..call.site }, dependency, None));
        for (site, Dependency { first_scope, second_scope, .. }, region) in of_regions.chain(globals) {
            self.links.push(Link {
                kinds: vec![LinkKind::Call(site)],
                first: SyncScope::before(Track::Queue(queue), moment, *first_scope).within(bounds),
                frames_ago: 0,
                second: SyncScope::after(Track::Queue(queue), moment, *second_scope).within(bounds),
                resource: region.map(|region| region.resource),
            });
        }
    }

    fn render_pass(&mut self, plan: &Plan, queue: QueueId, render_pass: RenderPass) {
        let (begin, track, mut subpasses) = (self.advance(), Track::Queue(queue), Vec::new());
        let first_access = self.accesses.len();
        for subpass in render_pass.subpasses {
            let bounds = self.length..self.length + 2 * (subpass.operations.len() as Moment + 1);
            let operations = [Operation::Accesses(subpass.loads)].into_iter().chain(subpass.operations);
            operations.for_each(|operation| self.operation(plan, queue, operation, &bounds));
            subpasses.push(bounds);
        }
        let end = self.advance();
        let given = self.accesses[first_access..].iter().filter_map(|it| it.given_order(render_pass.begin, begin..end));
        self.links.extend(given);
        for link in render_pass.dependencies {
            let Dependency { first_scope, second_scope, .. } = link.dependency;
            let inside = |subpass: usize, pairs| SyncScope { track, moments: subpasses[subpass].clone(), pairs };
            let first = link.from.map_or(SyncScope::before(track, begin, first_scope), |it| inside(it, first_scope));
            let second = link.to.map_or(SyncScope::after(track, end, second_scope), |it| inside(it, second_scope));
            self.add(&[LinkKind::Subpass { begin: render_pass.begin, from: link.from, to: link.to }], first, 0, second);
        }
    }

    /// Ends the first scope of each event's wait at its set.
    fn events(&mut self, plan: &Plan) {
        let partners = plan.event_partners();
        for (wait, moment, link) in std::mem::take(&mut self.waits) {
            let link = &mut self.links[link];
            let set = partners.get(&wait).and_then(|&(set, frames_ago)| {
                Some((self.sets[self.sets.binary_search_by_key(&set, |it| it.0).ok()?].1, frames_ago))
            });
            (link.first.moments, link.frames_ago) = match set {
                Some((set, frames_ago)) => (ALWAYS.start..set, frames_ago),
                None => (moment..moment, 0),
            };
            if set.is_none() {
                link.first.pairs = StageAccessSet::NONE;
            }
        }
    }

    /// The first scope of a signal or a fence at the end of a submit.
    fn up_to(&self, plan: &Plan, submit: usize, stages: Stages) -> SyncScope {
        let stages = if plan.legacy { Stages::ALL_COMMANDS } else { stages };
        let track = Track::Queue(plan.submits[submit].queue);
        SyncScope::before(track, self.submits[submit].end, StageAccessSet::first_scope(stages))
    }

    /// Links a signal, and those of its queue's earlier submits, to what waits for it.
    fn awaited(&mut self, plan: &Plan, (signal, frames_ago): (Site, u32), wait: LinkKind, second: SyncScope) {
        let submit = &plan.submits[signal.submit];
        let stages = submit.signals[signal.item.map_or(0, Item::index)].stages;
        let own = self.up_to(plan, signal.submit, stages);
        self.add(&[LinkKind::Signal(signal), wait], own, frames_ago, second.clone());
        let earlier =
            SyncScope::before(Track::Signals(submit.queue), self.submits[signal.submit].start, StageAccessSet::ALL);
        self.add(&[LinkKind::Signal(signal), wait], earlier, frames_ago, second);
    }

    fn around_submit(&mut self, plan: &Plan, signals: &SignalIndex, index: usize) {
        let (submit, site, Range { start, end }) =
            (&plan.submits[index], Site::of_submit(index), self.submits[index].clone());
        let (track, all) = (Track::Queue(submit.queue), StageAccessSet::ALL);
        self.add(
            &[LinkKind::Submit(site)],
            SyncScope::before(Track::Host, start, all),
            0,
            SyncScope::after(track, start, all),
        );
        for (place, wait) in submit.waits.iter().enumerate().filter(|(_, wait)| !wait.stages.is_empty()) {
            let (site, stages) =
                (site.at(Item::Wait(place)), in_plan_terms(plan, Scope::execution(wait.stages)).stages);
            let second = SyncScope::after(track, start, StageAccessSet::second_scope(stages));
            if let Some(signal) = signals.of_wait(index, wait) {
                self.awaited(plan, signal, LinkKind::Wait(site), second);
            }
        }
        let signalled = SyncScope::after(Track::Signals(submit.queue), end, all);
        for (place, signal) in submit.signals.iter().enumerate() {
            let kind = LinkKind::Signal(site.at(Item::Signal(place)));
            self.add(&[kind], self.up_to(plan, index, signal.stages), 0, signalled.clone());
        }
        for (place, &wait) in submit.host_waits.iter().enumerate() {
            self.host_wait(plan, signals, site.at(Item::HostWait(place)), wait);
        }
        let whole = self.up_to(plan, index, Stages::ALL_COMMANDS);
        if submit.fence.is_some() {
            self.add(&[], whole.clone(), 0, signalled);
        }
        if plan.serialize {
            self.add(&[LinkKind::Serialize(site)], whole.clone(), 0, SyncScope::after(Track::Host, end, all));
        }
        if let Some(frames) = plan.frames_in_flight {
            self.add(&[LinkKind::FramesInFlight], whole, frames, SyncScope::after(Track::Host, 0, all));
        }
    }

    fn host_wait(&mut self, plan: &Plan, signals: &SignalIndex, site: Site, wait: HostWait) {
        let (kind, moment) = (LinkKind::HostWait(site), self.submits[site.submit].start - 2);
        let second = SyncScope::after(Track::Host, moment, StageAccessSet::ALL);
        let idle =
            |queue| SyncScope::before(Track::Queue(queue), moment, StageAccessSet::first_scope(Stages::ALL_COMMANDS));
        match wait {
            HostWait::QueueIdle(queue) => self.add(&[kind], idle(queue), 0, second),
            HostWait::DeviceIdle => {
                plan.queues.indices().for_each(|queue| self.add(&[kind], idle(queue), 0, second.clone()))
            }
            HostWait::Fence { fence, frames_ago } => {
                let submitted = if frames_ago == 0 { &plan.submits[..site.submit] } else { &plan.submits };
                if let Some(submit) = submitted.iter().rposition(|submit| submit.fence == Some(fence)) {
                    self.add(&[kind], self.up_to(plan, submit, Stages::ALL_COMMANDS), frames_ago, second);
                }
            }
            HostWait::Semaphore { semaphore, value, frames_ago } => {
                if let Some(signal) = signals.of_value(semaphore, value) {
                    self.awaited(plan, (signal, frames_ago), kind, second);
                }
            }
        }
    }
}
