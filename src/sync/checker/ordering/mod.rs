//! Finds the chain of dependencies that orders two passes, to explain what the checker only decides.

mod links;

pub use links::LinkKind;

use super::stage_access::StageAccessSet;
use crate::sync::finding::AccessKind;
use crate::sync::masks::Stages;
use crate::sync::plan::{Plan, Region, ResourceId, Site};
use indexmap::IndexMap;
use links::{FrameLinks, Link, Moment, PlacedAccess, SyncScope};

/// Whether one pass is made to wait for another, and by what.
#[derive(Clone, Debug, PartialEq)]
pub struct PassOrder {
    pub earlier: Site,
    pub later: Site,
    pub frames_apart: u32,
    /// What both access and one of them writes, as the later one names it. Empty if they need no order.
    pub conflicts: Vec<Region>,
    /// The stages of each that the chain links, or that none does.
    pub stages: [Stages; 2],
    /// The shortest. Where they conflict, it is absent unless every conflicting stage is linked.
    pub chain: Option<Vec<LinkKind>>,
}

/// Two stages whose order is asked about.
struct StagePairing<'a> {
    earlier: (&'a PlacedAccess, Stages),
    later: (&'a PlacedAccess, Stages),
}

/// One answer for each way in which two passes or renderings conflict. If they do not, one for the order they happen
/// to have. None if either makes no access on the device.
pub fn order_between(plan: &Plan, one: Site, other: Site) -> Vec<PassOrder> {
    let frame = FrameLinks::of(plan);
    let [first, second] = [one.min(other), one.max(other)].map(|site| (site, accesses_of(&frame, site)));
    let mut answers: Vec<PassOrder> = Vec::new();
    let directions = if one == other { vec![(&first, &second)] } else { vec![(&first, &second), (&second, &first)] };
    for ((earlier, producers), (later, consumers)) in directions {
        for ((frames_apart, conflict), questions) in conflicts(plan, producers, consumers, one == other) {
            let ask = |question: &StagePairing| {
                (question.stages(), question.answer(&frame, frames_apart, Some(conflict.resource)))
            };
            let asked: Vec<_> = questions.iter().map(ask).collect();
            let worst = asked.into_iter().max_by_key(|(_, chain)| chain.as_ref().map_or(usize::MAX, Vec::len));
            let (stages, chain) = worst.expect("a conflict has two stages");
            let mut answer =
                PassOrder { earlier: *earlier, later: *later, frames_apart, conflicts: vec![conflict], stages, chain };
            // A timeline may be waited for before its signal is submitted, which turns the two around.
            if let (None, 0) = (&answer.chain, frames_apart) {
                let turned = questions.iter().map(|it| it.turned().answer(&frame, 0, Some(conflict.resource)));
                if let Some(mut chains) = turned.collect::<Option<Vec<_>>>() {
                    let (stages, chain) = (questions[0].turned().stages(), Some(chains.swap_remove(0)));
                    answer = PassOrder { earlier: *later, later: *earlier, stages, chain, ..answer };
                }
            }
            let is_alike = |known: &&mut PassOrder| {
                (known.earlier, known.frames_apart, &known.chain) == (answer.earlier, frames_apart, &answer.chain)
            };
            match answers.iter_mut().find(is_alike) {
                Some(known) => {
                    known.conflicts.push(conflict);
                    known.stages = [0, 1].map(|side| known.stages[side] | answer.stages[side]);
                }
                None => answers.push(answer),
            }
        }
    }
    if answers.is_empty() && one != other {
        answers.extend(incidental_order(&frame, &first, &second));
    }
    answers.sort_by_key(|answer| (answer.chain.is_some(), answer.frames_apart));
    answers
}

/// A rendering makes those of its load and store operations and of all its draws.
fn accesses_of(frame: &FrameLinks, site: Site) -> Vec<&PlacedAccess> {
    let is_own = |it: &&PlacedAccess| {
        let actor = &it.access.actor;
        actor.site.holder() == site || actor.render_pass.is_some_and(|position| position.begin == site)
    };
    let own = frame.accesses.iter().filter(is_own).filter(|it| !(it.access.begins - StageAccessSet::HOST).is_empty());
    // Thousands of draws make the same few accesses. The first and the last of a kind stand for those between them.
    let mut ends: IndexMap<_, [&PlacedAccess; 2]> = IndexMap::new();
    for placed @ PlacedAccess { access, subpass, .. } in own {
        let kind = (subpass, access.actor.region, access.begins, access.ends, access.writes, access.actor.atomic);
        ends.entry((kind, access.rect)).or_insert([placed; 2])[1] = placed;
    }
    let mut kept = ends.into_values().collect::<Vec<_>>().into_flattened();
    kept.dedup_by_key(|it| std::ptr::from_ref(*it));
    kept
}

fn stages_in(pairs: StageAccessSet) -> Vec<Stages> {
    let mut stages: Vec<_> = (pairs - StageAccessSet::HOST).each().map(|pair| pair.each_named().stages).collect();
    stages.dedup();
    stages
}

fn questions<'a>(earlier: &'a PlacedAccess, later: &'a PlacedAccess) -> impl Iterator<Item = StagePairing<'a>> {
    stages_in(earlier.access.ends).into_iter().flat_map(move |from| {
        stages_in(later.access.begins)
            .into_iter()
            .map(move |to| StagePairing { earlier: (earlier, from), later: (later, to) })
    })
}

/// What must be ordered, by how many frames later the consumer meets the producer's copy, and by the consumer's region.
fn conflicts<'a>(
    plan: &Plan,
    producers: &[&'a PlacedAccess],
    consumers: &[&'a PlacedAccess],
    is_one_pass: bool,
) -> IndexMap<(u32, Region), Vec<StagePairing<'a>>> {
    let mut found: IndexMap<_, Vec<StagePairing>> = IndexMap::new();
    let written: Vec<_> = producers.iter().copied().filter(|it| it.access.writes).collect();
    for &consumer in consumers {
        for &producer in if consumer.access.writes { producers } else { &written } {
            let Some(frames_apart) = frames_to_conflict(plan, producer, consumer, is_one_pass) else { continue };
            let known = found.entry((frames_apart, consumer.access.actor.region)).or_default();
            for question in questions(producer, consumer) {
                if known.iter().all(|it| it.place() != question.place()) {
                    known.push(question);
                }
            }
        }
    }
    found
}

/// After how many frames the consumer first touches the memory that the producer did, if it ever does.
fn frames_to_conflict(plan: &Plan, producer: &PlacedAccess, consumer: &PlacedAccess, is_one_pass: bool) -> Option<u32> {
    let [earlier, later] = [producer, consumer].map(|it| it.access.actor.region);
    let bytes = |region: Region| plan.resources[region.resource].shared_bytes(region.range);
    let overlaps = match earlier.resource == later.resource {
        true => {
            let rects = producer.access.rect.zip(consumer.access.rect);
            earlier.range.overlaps(later.range) && rects.is_none_or(|(one, other)| one.overlaps(other))
        }
        false => bytes(earlier).zip(bytes(later)).is_some_and(|(one, other)| one.overlaps(&other)),
    };
    let actors = [producer, consumer].map(|it| &it.access.actor);
    let [first, second] = actors.map(|actor| actor.render_pass.map(|position| position.begin));
    // A rendering's load and store operations are in order with its own draws by definition.
    let is_given = first.is_some() && first == second && actors.iter().any(|actor| actor.kind != AccessKind::Pass);
    let copies = plan.resources[later.resource].copies;
    let frames = match (later.frames_ago % copies + copies - earlier.frames_ago % copies) % copies {
        0 if producer.moment >= consumer.moment || is_one_pass || is_given => copies,
        frames => frames,
    };
    let are_atomic = producer.access.actor.atomic && consumer.access.actor.atomic;
    (overlaps && !are_atomic && (frames == 0 || !plan.once)).then_some(frames)
}

/// Any chain between two passes that need none, in either direction within a frame.
fn incidental_order(
    frame: &FrameLinks,
    first: &(Site, Vec<&PlacedAccess>),
    second: &(Site, Vec<&PlacedAccess>),
) -> Option<PassOrder> {
    let distinct = |accesses: &[&'_ PlacedAccess]| {
        let by_stages: IndexMap<_, _> =
            (0..accesses.len()).map(|it| (accesses[it].access.begins.each_named().stages, it)).collect();
        by_stages.into_values().collect::<Vec<_>>()
    };
    let (earlier, later) = (distinct(&first.1), distinct(&second.1));
    let pairs = earlier.iter().flat_map(|&one| later.iter().map(move |&other| (one, other)));
    let all: Vec<_> = pairs.flat_map(|(one, other)| questions(first.1[one], second.1[other])).collect();
    let order = |question: &StagePairing, [earlier, later]: [Site; 2]| {
        let chain = question.answer(frame, 0, None);
        PassOrder { earlier, later, frames_apart: 0, conflicts: Vec::new(), stages: question.stages(), chain }
    };
    let forwards = all.iter().map(|question| order(question, [first.0, second.0]));
    let backwards = all.iter().map(|question| order(&question.turned(), [second.0, first.0]));
    forwards.chain(backwards).find(|it| it.chain.is_some()).or_else(|| Some(order(all.first()?, [first.0, second.0])))
}

impl StagePairing<'_> {
    fn stages(&self) -> [Stages; 2] {
        [self.earlier.1, self.later.1]
    }

    /// Accesses in one subpass, or in one pass outside any, have the same dependencies around them.
    fn place(&self) -> ([Moment; 2], [Stages; 2]) {
        ([self.earlier.0, self.later.0].map(|it| it.subpass.unwrap_or(it.moment)), self.stages())
    }

    fn turned(&self) -> Self {
        Self { earlier: self.later, later: self.earlier }
    }

    fn answer(&self, frame: &FrameLinks, frames_apart: u32, preferred: Option<ResourceId>) -> Option<Vec<LinkKind>> {
        let [(earlier, _), (later, _)] = [self.earlier, self.later];
        let [start, goal] = [self.earlier, self.later].map(|(placed, stage)| {
            SyncScope::at(placed.access.actor.queue, placed.moment, StageAccessSet::of_stages(stage))
        });
        let shares_subpass = frames_apart == 0 && earlier.subpass.is_some() && earlier.subpass == later.subpass;
        if shares_subpass
            && earlier.moment < later.moment
            && preferred.is_some()
            && StageAccessSet::attachment_accesses().contains(earlier.access.begins)
            && StageAccessSet::coherent_attachment_accesses().contains(later.access.begins)
        {
            return Some(vec![LinkKind::RasterizationOrder]);
        }
        shortest_chain(frame, start, &goal.later_by(frame.length * Moment::from(frames_apart)), frames_apart, preferred)
    }
}

/// A second scope that the search has got to, and how.
struct Reached<'a> {
    scope: SyncScope,
    by: Option<(&'a Link, usize)>,
}

/// A breadth-first search through the links of `frames_apart` frames after the first. Links on the `preferred`
/// resource come first, since they are the ones that were meant.
fn shortest_chain(
    frame: &FrameLinks,
    start: SyncScope,
    goal: &SyncScope,
    frames_apart: u32,
    preferred: Option<ResourceId>,
) -> Option<Vec<LinkKind>> {
    let is_for_it = move |link: &&Link| !link.is_for_one_attachment() || link.resource == preferred;
    let in_frame = |number: u32| {
        frame.links.iter().filter(is_for_it).filter(move |link| link.frames_ago <= number).map(move |link| {
            let offset = |number| frame.length * Moment::from(number);
            (link, link.first.later_by(offset(number - link.frames_ago)), link.second.later_by(offset(number)))
        })
    };
    let mut untried: Vec<_> = (0..=frames_apart).flat_map(in_frame).collect();
    untried.sort_by_key(|(link, ..)| preferred.is_some() && link.resource != preferred);
    let (mut reached, mut newest) = (vec![Reached { scope: start, by: None }], 0..1);
    while !newest.is_empty() {
        let mut found = None;
        untried.retain(|(link, first, second)| {
            let Some(from) = newest.clone().find(|&it| found.is_none() && reached[it].scope.meets(first)) else {
                return true;
            };
            if !reached[1..].iter().any(|known| known.scope.includes(second)) {
                found = second.meets(goal).then_some(reached.len());
                reached.push(Reached { scope: second.clone(), by: Some((*link, from)) });
            }
            false
        });
        if let Some(last) = found {
            let backwards: Vec<_> = std::iter::successors(reached[last].by, |&(_, from)| reached[from].by).collect();
            return Some(backwards.iter().rev().flat_map(|(link, _)| link.kinds.clone()).collect());
        }
        newest = newest.end..reached.len();
    }
    None
}
