//! Collects the evidence for a frame's findings, and the needs that advice is made from.

use super::cell::{Cell, TransferHalf};
use super::clock::{Mark, Tick};
use super::history::PastAccess;
use super::operation::Actor;
use super::spans::Stretch;
use super::stage_access::StageAccessSet;
use crate::sync::finding::{AccessKind, Finding, Missing, Problem};
use crate::sync::masks::Layout;
use crate::sync::plan::{Hazard, Reach, Site};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Bounds the memory that advice takes. Beyond it there is none.
const MOST_NEEDS: usize = 2_000_000;
/// A fix that would need more parts than this is not worked out.
pub const MOST_PARTS: usize = 64;

/// Which problems a frame reports.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Reporting {
    /// The frame only warms the checker up, so it reports only what a stated initial layout or owner causes.
    InitialStates,
    #[default]
    Everything,
}

/// All that is found in one frame.
#[derive(Default)]
pub struct Log {
    reporting: Reporting,
    pub invalid: Vec<Finding>,
    pub cases: Vec<Case>,
    /// Counts the evidence that has been added to them.
    pub reports: usize,
    /// Each case's place, by the address of its consumer.
    places: FxHashMap<(*const Actor, Hazard), usize>,
    /// Present if advice is wanted.
    pub needs: Option<Vec<Need>>,
    pub calls: Option<Vec<CallMade>>,
    /// A batch had to wait for a signal that was submitted after it.
    pub stalled: bool,
    /// The plan is a piece of a recorded stream.
    pub is_stream: bool,
}

/// All that is wrong, of one kind, with one access.
pub struct Case {
    pub consumer: Rc<Actor>,
    pub evidence: Vec<Evidence>,
    /// There was more than is kept.
    pub is_cut_short: bool,
    /// The parts in which the fault is certain if the consumer touches them, whichever evidence shows it.
    pub sure_spans: Vec<Stretch>,
}

/// One cause of a case. Producers that one amendment would cover are merged, under the latest.
#[derive(Clone)]
pub struct Evidence {
    pub problem: Problem,
    pub producer: Option<Producer>,
    /// In a race, the consumer's pairs that are not covered.
    pub lacking: StageAccessSet,
    pub spans: Vec<Stretch>,
    /// For a problem of ownership, the release that is pending.
    pub release: Option<TransferHalf>,
    /// For lost contents, the layout in which they could have been kept.
    pub real_layout: Option<Layout>,
    /// It holds however little the two sides touch of what they may.
    pub is_certain: bool,
}

/// The earlier side of some evidence.
#[derive(Clone)]
pub struct Producer {
    pub actor: Rc<Actor>,
    pub frames_ago: u32,
    pub tick: Tick,
    /// What a first scope must cover. BOTTOM stands for a transition, which only ALL_COMMANDS does.
    pub pairs: StageAccessSet,
    /// It stands for other accesses too.
    pub is_merged: bool,
    /// It came after the first scope of the consumer, an event's transition, had ended.
    pub is_after_set: bool,
}

/// Two accesses that conflict, and that no wait of the host keeps apart.
#[derive(Clone)]
pub struct Need {
    pub producer: Mark,
    pub producer_actor: Rc<Actor>,
    /// The producer has taken the place of earlier accesses.
    pub stands_for_others: bool,
    pub consumer: Rc<Actor>,
    /// The consumer's pairs that conflict, and its tick.
    pub pairs: StageAccessSet,
    pub tick: Tick,
    /// What the consumer must have of the producer.
    pub required: Missing,
    /// Where in the consumer's resource. Absent if the producer's is another.
    pub span: Option<Stretch>,
    /// Those of `pairs` that are not covered. Two atomics need not be ordered, but advice keeps what order they have.
    pub lacking: StageAccessSet,
    pub support: Support,
}

/// What meets a need in a stream, apart from barriers.
#[derive(Clone, Copy, PartialEq)]
pub enum Support {
    Nothing,
    /// Semaphores, by themselves.
    Semaphores,
    /// The host knew the producer to be over, but in another run it might not.
    Host,
}

/// A barrier call or an event's wait, as it was run.
pub struct CallMade {
    pub site: Site,
    /// When its first scope ends and its second begins. They lie apart for an event.
    pub ticks: [Tick; 2],
}

/// How a later access stands to an earlier one that it conflicts with.
pub struct Conflict {
    pub hazard: Hazard,
    /// What the later access must have of the earlier.
    pub required: Missing,
    /// The later access's pairs that conflict, and those of them that are not covered.
    pub pairs: StageAccessSet,
    pub lacking: StageAccessSet,
    pub missing: Missing,
    /// Semaphores order the two with no barrier's help.
    pub is_unaided: bool,
}

/// The access that is being judged, in the cell that is being visited.
#[derive(Clone)]
pub struct Consumer<'a> {
    pub actor: &'a Rc<Actor>,
    pub frame: u64,
    pub tick: Tick,
    /// Where the first scope of a transition ends.
    pub first_scope_end: Tick,
    /// Absent in another resource's cell.
    pub span: Option<Stretch>,
}

impl Consumer<'_> {
    /// Whether the cell is another resource's, in the same memory.
    pub fn is_in_alias(&self) -> bool {
        self.span.is_none()
    }
}

impl Producer {
    pub fn of(access: &PastAccess, consumer: &Consumer) -> Self {
        Self {
            actor: access.actor.clone(),
            frames_ago: (consumer.frame - access.frame) as u32,
            tick: access.mark.tick,
            pairs: access.mark.pairs,
            is_merged: access.stands_for_others,
            is_after_set: access.mark.tick > consumer.first_scope_end,
        }
    }

    /// The latest of a cell's accesses that `keep` admits, with the pairs of them all.
    pub fn latest(cell: &Cell, consumer: &Consumer, keep: impl Fn(&PastAccess) -> bool) -> Option<Self> {
        let accesses = cell.histories().flat_map(|history| history.accesses()).filter(|access| keep(access));
        let producer = |access: &PastAccess| match access.first_read {
            Some(_) => Self { pairs: StageAccessSet::NONE, ..Self::of(access, consumer) },
            None => Self::of(access, consumer),
        };
        accesses.map(producer).reduce(Self::merged)
    }

    fn merged(self, other: Self) -> Self {
        let is_merged = self.is_merged || other.is_merged || self.actor.site != other.actor.site;
        let (pairs, is_after_set) = (self.pairs | other.pairs, self.is_after_set || other.is_after_set);
        Self { pairs, is_merged, is_after_set, ..if other.tick > self.tick { other } else { self } }
    }

    /// Whether it is in the very render pass instance that the consumer is in.
    pub fn shares_render_pass(&self, consumer: &Actor) -> bool {
        let begin = |actor: &Actor| actor.render_pass.map(|position| (position.begin, actor.plan_number));
        self.frames_ago == 0 && consumer.render_pass.is_some() && begin(&self.actor) == begin(consumer)
    }

    /// Whether one amendment can order both of these before the consumer.
    fn is_like(&self, other: &Self, consumer: &Actor) -> bool {
        let class = |it: &Self| {
            let is_near = it.shares_render_pass(consumer) || it.is_in_same_command(consumer);
            let near =
                is_near.then_some((it.actor.render_pass, it.actor.kind.is_transition().then_some(it.actor.site)));
            let off_device = (it.actor.kind == AccessKind::Presentation, it.pairs.meets(StageAccessSet::HOST));
            (it.actor.queue, near, off_device)
        };
        class(self) == class(other)
    }

    pub fn is_in_same_command(&self, consumer: &Actor) -> bool {
        self.frames_ago == 0 && self.actor.site.holder() == consumer.site.holder()
    }
}

impl Evidence {
    pub fn new(problem: Problem, producer: Option<Producer>) -> Self {
        let (lacking, spans, release, real_layout) = Default::default();
        Self { problem, producer, lacking, spans, release, real_layout, is_certain: true }
    }

    /// Whether the fault is certain if the consumer touches the part that this is about.
    pub fn is_sure(&self) -> bool {
        let is_race = matches!(self.problem, Problem::Race { .. });
        self.is_certain || (is_race && self.producer.as_ref().is_some_and(|it| it.actor.fills_its_region()))
    }

    fn is_like(&self, other: &Self, consumer: &Actor) -> bool {
        let site = |it: &Self| it.producer.as_ref().map(|producer| (producer.actor.site, producer.frames_ago));
        match (&self.problem, &other.problem, &self.producer, &other.producer) {
            (Problem::Race { .. }, Problem::Race { .. }, Some(one), Some(another)) => {
                (self.is_certain, self.is_sure()) == (other.is_certain, other.is_sure())
                    && one.is_like(another, consumer)
            }
            (Problem::WrongLayout { .. }, ..) => self.problem == other.problem,
            _ => {
                (&self.problem, site(self), self.release, self.real_layout)
                    == (&other.problem, site(other), other.release, other.real_layout)
            }
        }
    }
}

impl Need {
    fn new(
        earlier: &PastAccess,
        consumer: &Consumer,
        pairs: StageAccessSet,
        required: Missing,
        support: Support,
    ) -> Self {
        Self {
            producer: earlier.mark,
            producer_actor: earlier.actor.clone(),
            stands_for_others: earlier.stands_for_others,
            consumer: consumer.actor.clone(),
            pairs,
            tick: consumer.tick,
            required,
            span: consumer.span.clone(),
            lacking: StageAccessSet::NONE,
            support,
        }
    }

    /// Whether execution order is not enough.
    pub fn is_of_memory(&self) -> bool {
        self.required != Missing::Order
    }
}

impl Log {
    pub fn new(reporting: Reporting, calls: Option<Vec<CallMade>>, needs: Option<Vec<Need>>) -> Self {
        Self { reporting, calls, needs, ..Self::default() }
    }

    pub fn is_reporting(&self) -> bool {
        self.reporting == Reporting::Everything
    }

    /// Whether needs may have gone unlogged.
    pub fn is_out_of_room(&self) -> bool {
        self.needs.as_ref().is_some_and(|needs| needs.len() >= MOST_NEEDS)
    }

    pub fn add_invalid(&mut self, finding: Finding) {
        if self.is_reporting() {
            self.invalid.push(finding);
        }
    }

    pub fn has_case(&self, consumer: &Rc<Actor>, hazard: Hazard) -> bool {
        !self.cases.is_empty() && self.places.contains_key(&(Rc::as_ptr(consumer), hazard))
    }

    /// Notes that the consumer must follow `earlier`, and reports it if it does not.
    pub fn conflict(&mut self, earlier: &PastAccess, consumer: &Consumer, conflict: Conflict) {
        let Conflict { hazard, required, pairs, lacking, missing, is_unaided } = conflict;
        let is_optional = (earlier.actor.atomic && consumer.actor.atomic)
            || [earlier.actor.reach, consumer.actor.reach].contains(&Reach::Spill);
        let support = if is_unaided { Support::Semaphores } else { Support::Nothing };
        self.need(|| Need { lacking, ..Need::new(earlier, consumer, pairs, required, support) });
        if !lacking.is_empty() && !is_optional && self.is_reporting() {
            let problem = Problem::Race { hazard, missing, aliased: consumer.is_in_alias() };
            let race = Evidence::new(problem, Some(Producer::of(earlier, consumer)));
            self.add(consumer, Evidence { lacking, is_certain: earlier.actor.must_meet(consumer.actor), ..race });
        }
    }

    /// The host happens to know `earlier` to be over. A stream's advice does not rely on that.
    pub fn met_by_luck(
        &mut self,
        earlier: &PastAccess,
        consumer: &Consumer,
        pairs: StageAccessSet,
        required: Missing,
        is_unaided: bool,
    ) {
        let support = if is_unaided { Support::Semaphores } else { Support::Host };
        self.need(|| Need::new(earlier, consumer, pairs, required, support));
    }

    fn need(&mut self, need: impl FnOnce() -> Need) {
        if let Some(needs) = self.needs.as_mut().filter(|needs| needs.len() < MOST_NEEDS) {
            needs.push(need());
        }
    }

    /// Adds to the consumer's case of this kind.
    pub fn add(&mut self, consumer: &Consumer, evidence: Evidence) {
        self.reports += 1;
        let key = (Rc::as_ptr(consumer.actor), evidence.problem.hazard());
        let place = *self.places.entry(key).or_insert_with(|| {
            let (evidence, is_cut_short, sure_spans) = Default::default();
            self.cases.push(Case { consumer: consumer.actor.clone(), evidence, is_cut_short, sure_spans });
            self.cases.len() - 1
        });
        let case = &mut self.cases[place];
        let is_race = matches!(evidence.problem, Problem::Race { .. });
        if let Some(span) = consumer.span.clone().filter(|_| evidence.is_sure()) {
            add_span(&mut case.sure_spans, span);
        }
        let known = match case.evidence.iter().position(|known| known.is_like(&evidence, consumer.actor)) {
            Some(place) => {
                let known = &mut case.evidence[place];
                known.lacking |= evidence.lacking;
                known.is_certain &= evidence.is_certain;
                known.producer = known.producer.take().into_iter().chain(evidence.producer).reduce(Producer::merged);
                known
            }
            None if case.evidence.len() == MOST_PARTS => return case.is_cut_short = true,
            None => case.evidence.push_mut(evidence),
        };
        let is_kept = consumer.span.clone().is_none_or(|span| add_span(&mut known.spans, span));
        // A race is fixed for the whole region, so it needs no list of parts.
        case.is_cut_short |= !is_kept && !is_race;
    }
}

/// Spans come in rising order. Returns false if there is no room for this one.
fn add_span(spans: &mut Vec<Stretch>, span: Stretch) -> bool {
    let is_full = spans.len() == MOST_PARTS;
    match spans.last_mut() {
        Some(last) if last.end >= span.start => last.end = last.end.max(span.end),
        _ if is_full => return false,
        _ => spans.push(span),
    }
    true
}
