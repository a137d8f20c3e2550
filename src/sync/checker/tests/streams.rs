//! Holds a stream's findings and advice to the reference, on random plans that run once.
//!
//! A stream's advice is never tried by the checker itself, so this is what shows it to be safe.

use super::generate::{Chooser, Dice, Recipe, build, recipes};
use super::properties::{weakened, without};
use super::reference;
use crate::sync::amendment::{Amendment, apply};
use crate::sync::checker::stage_access::StageAccessSet;
use crate::sync::checker::{CommandNote, EntryAdvice, EntryTallies, Milestone, Sighting, Stream, check};
use crate::sync::file::{read, to_toml};
use crate::sync::finding::{Finding, Missing, Problem};
use crate::sync::masks::{Layout, Stages};
use crate::sync::plan::{
    Barrier, Command, Hazard, HostWait, Item, Pass, Plan, QueueId, Reach, ResourceId, ResourceKind, Site, Submit, Use,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

/// Origins count a submit's commands in this many steps.
const SUBMIT_ORIGINS: usize = 1000;

/// A random plan with only what a recording can have, and work on either side of it.
fn streamable(recipe: &Recipe) -> Option<Plan> {
    let mut plan = Plan { once: true, frames_in_flight: None, serialize: false, legacy: false, ..build(recipe) };
    for resource in &mut plan.resources {
        (resource.copies, resource.initial_family) = (1, None);
        resource.initial_layout = (!resource.is_buffer()).then_some(Layout::GENERAL);
    }
    plan.events.iter_mut().for_each(|event| event.copies = Some(1));
    for submit in &mut plan.submits {
        submit.waits.retain(|wait| wait.frames_ago == 0);
        submit.host_waits.retain(|wait| wait.frames_ago() == 0);
    }
    for command in plan.commands_mut() {
        match command {
            Command::Pass(pass) => pass.uses.retain(|usage| !usage.scope.stages.contains(Stages::HOST)),
            Command::BeginRendering(rendering) => rendering.attachments.iter_mut().for_each(|it| it.rect = None),
            _ => {}
        }
    }
    let edge = Submit { commands: vec![Command::Pass(Pass::default())], ..Submit::new(QueueId::new(0)) };
    plan.submits = [&[edge.clone()][..], &plan.submits, &[edge]].concat();
    plan.resources.iter().all(|resource| !matches!(resource.kind, ResourceKind::Swapchain { .. })).then_some(plan)
}

fn repaired(mut plan: Plan) -> Option<Plan> {
    for _ in 0..40 {
        let findings = check(&plan).ok()?;
        let Some(first) = findings.first() else { return Some(plan) };
        let fixable = findings.iter().find(|finding| !finding.fix.is_empty());
        plan = fixable.map_or_else(|| without(&plan, first.site), |finding| apply(&plan, &finding.fix));
    }
    None
}

/// What a stream makes of a plan.
struct Judged {
    raced: BTreeSet<ResourceId>,
    has_certain_hazard: bool,
    tallies: EntryTallies,
}

/// Runs a plan as a recording of it would be, unless a wait comes ahead of its signal. `choose` makes some uses
/// uncertain, and has the host happen to find the device idle.
fn run(plan: &Plan, mut choose: Option<Chooser>) -> Option<Judged> {
    let (mut stream, mut piece, mut raced) = (Stream::default(), plan.clone(), BTreeSet::new());
    let mut has_certain_hazard = false;
    for (id, resource) in plan.resources.iter_enumerated() {
        stream.declare(plan, id);
        let overlaps = |other: &ResourceId| {
            plan.resources[*other].binding.iter().zip(&resource.binding).any(|(one, other)| one.overlaps(other))
        };
        plan.resources.indices().take(id.index()).filter(overlaps).for_each(|older| stream.alias(plan, older, id));
    }
    let (mut signals, mut fences) = (BTreeMap::<_, Milestone>::new(), BTreeMap::<_, Milestone>::new());
    let idle = |stream: &mut Stream, queues: &[QueueId], by_luck| {
        for &queue in queues {
            let end = stream.idle(plan, queue);
            stream.host_wait(&end, by_luck);
        }
    };
    let all: Vec<_> = plan.queues.indices().collect();
    for (index, submit) in plan.submits.iter().enumerate() {
        let signal =
            |semaphore, value| Some(signals.range((semaphore, value)..=(semaphore, u64::MAX)).next()?.1.clone());
        for wait in &submit.host_waits {
            match *wait {
                HostWait::Fence { fence, .. } => stream.host_wait(fences.get(&fence)?, false),
                HostWait::Semaphore { semaphore, value, .. } => stream.host_wait(&signal(semaphore, value)?, false),
                HostWait::QueueIdle(queue) => idle(&mut stream, &[queue], false),
                HostWait::DeviceIdle => idle(&mut stream, &all, false),
            }
        }
        piece.submits = vec![submit.clone()];
        if let Some(choose) = &mut choose {
            idle(&mut stream, &all[..choose.pick(&[0, 0, 1, 4])], true);
            for command in piece.commands_mut() {
                let Command::Pass(pass) = command else { continue };
                let reaches = [Reach::All, Reach::Part { footprint: None }, Reach::Perhaps];
                pass.uses.iter_mut().for_each(|usage| usage.reach = choose.pick(&reaches));
            }
        }
        let waits: Option<Vec<_>> =
            submit.waits.iter().map(|it| Some((signal(it.semaphore, it.value)?, it.stages))).collect();
        let note = |place| CommandNote { origin: (index * SUBMIT_ORIGINS + place) as u32, ..CommandNote::default() };
        stream.run(&piece, &(0..submit.commands.len()).map(note).collect::<Vec<_>>(), &waits?, true);
        raced.extend(stream.sightings().filter_map(|sighting| match sighting {
            Sighting::Access(it) => matches!(it.problem(), Problem::Race { .. }).then(|| it.resource()),
            Sighting::Invalid(_) => None,
        }));
        has_certain_hazard |=
            stream.sightings().any(|it| matches!(it, Sighting::Access(it) if it.doubt(&piece).is_none()));
        let stages: Vec<_> = submit.signals.iter().map(|signal| signal.stages).collect();
        signals.extend(submit.signals.iter().map(|it| (it.semaphore, it.value)).zip(stream.signal(
            plan,
            submit.queue,
            &stages,
        )));
        fences.extend(
            submit.fence.map(|fence| (fence, stream.signal(plan, submit.queue, &[Stages::ALL_COMMANDS]).remove(0))),
        );
        stream.end_frame();
    }
    idle(&mut stream, &all, false);
    Some(Judged { raced, has_certain_hazard, tallies: stream.finish() })
}

fn amendments(plan: &Plan, tallies: &EntryTallies) -> Vec<Amendment> {
    let amendment = |advice: &EntryAdvice| {
        let origin = advice.origin as usize;
        let site =
            Site::of_command(origin / SUBMIT_ORIGINS, origin % SUBMIT_ORIGINS).at(Item::Barrier(advice.entry as usize));
        let stated = plan.barrier_at(site).unwrap().clone();
        Amendment::ReplaceBarrier(
            site,
            advice.narrower.map_or(Barrier::default(), |[src, dst]| Barrier { src, dst, ..stated }),
        )
    };
    tallies.advice().iter().map(amendment).collect()
}

/// The resources that the reference objects to. Absent if a call is invalid.
fn faulty(plan: &Plan) -> Option<BTreeSet<ResourceId>> {
    let findings = check(plan).ok()?;
    assert_eq!(findings.is_empty(), reference::judge(plan).is_empty(), "{}", to_toml(plan));
    let resource = |finding: &Finding| finding.region.filter(|_| matches!(finding.problem, Problem::Race { .. }));
    findings.iter().map(|finding| Some(resource(finding)?.resource)).collect()
}

/// The plan as a recording sees it if shaders bind more than they use: some uses name all of a resource, and some
/// passes name one that they need not touch.
fn overstated(plan: &Plan, choose: &mut Chooser) -> Plan {
    let is_bindable = |usage: &Use| {
        usage.rect.is_none()
            && !usage.discard
            && !StageAccessSet::of(usage.scope).meets(StageAccessSet::attachment_accesses())
    };
    let uses = plan.submits.iter().flat_map(|submit| &submit.commands).flat_map(Command::uses);
    let bindable: Vec<_> = uses.filter(|usage| is_bindable(usage)).collect();
    let mut seen = plan.clone();
    for command in seen.commands_mut().filter(|_| !bindable.is_empty()) {
        let Command::Pass(Pass { uses, .. }) = command else { continue };
        let (extra, own) = (choose.pick(&bindable), uses.len());
        if own > 0 && uses.iter().all(|usage| usage.region.resource != extra.region.resource) {
            uses.extend(choose.pick(&[None, Some(extra)]).cloned());
        }
        for (place, usage) in uses.iter_mut().enumerate() {
            if is_bindable(usage) && (place == own || choose.pick(&[false, true])) {
                usage.region.range = plan.resources[usage.region.resource].kind.whole();
                usage.reach = choose.pick(&[Reach::Part { footprint: None }, Reach::Perhaps]);
            }
        }
    }
    seen
}

/// Gives `property` random plans with no findings, each with a second recipe for further choices.
fn for_clean_plans(property: impl Fn(Plan, &Recipe) -> Result<(), TestCaseError>) {
    let stated = Config { failure_persistence: None, max_shrink_iters: 400, ..Config::default() };
    let rng_seed = if stated.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { stated.rng_seed };
    let result = TestRunner::new(Config { rng_seed, ..stated }).run(&(recipes(), recipes()), |(mut recipe, more)| {
        recipe.steps.extend(&more.steps);
        streamable(&recipe).and_then(repaired).map_or(Ok(()), |clean| property(clean, &more))
    });
    result.unwrap_or_else(|failure| panic!("{}", failure.to_string().split("minimal failing input").next().unwrap()));
}

#[test]
fn advice_does_not_lean_on_an_access_that_may_not_be_made() {
    let advised_beside_a_race = Cell::new(0);
    // The earlier write is available and complete, which is all that it would be with the read between them.
    let is_harmless = |finding: &Finding| {
        matches!(finding.problem, Problem::Race { hazard: Hazard::WriteAfterWrite, missing: Missing::Visibility, .. })
    };
    for_clean_plans(|clean, more| {
        for &dice in &more.steps {
            let seen = overstated(&clean, &mut Chooser::new(dice));
            let Some(Judged { raced, has_certain_hazard: false, tallies }) = run(&seen, None) else { continue };
            let advice = amendments(&clean, &tallies);
            advised_beside_a_race.update(|count| count + usize::from(!raced.is_empty() && !advice.is_empty()));
            let broken = check(&apply(&clean, &advice)).unwrap().into_iter().find(|finding| !is_harmless(finding));
            prop_assert!(broken.is_none(), "{broken:?}\n{advice:?}\n{}\nseen as\n{}", to_toml(&clean), to_toml(&seen));
        }
        Ok(())
    });
    println!("{advised_beside_a_race:?} streams have advice and a possible race");
    assert!(advised_beside_a_race.get() > 20);
}

#[test]
fn a_barrier_stays_that_leads_from_a_wait_to_the_semaphores_next_signal_on_another_queue() {
    let text = r#"
        version = 1
        repeats = false
        queues = { graphics = { kind = "graphics", family = 0 }, compute = { kind = "compute", family = 1 } }
        semaphores = { reused = { kind = "binary", copies = 1 }, link = { kind = "timeline" } }
        [[submit]]
        queue = "graphics"
        signal = [{ semaphore = "reused", stage = "ALL_COMMANDS" }]
        command = [{ pass = "first", uses = [] }]
        [[submit]]
        queue = "graphics"
        wait = [{ semaphore = "reused", stage = "FRAGMENT_SHADER" }]
        signal = [{ semaphore = "link", value = 1, stage = "COMPUTE_SHADER" }]
        command = [{ barrier = [{ src_stage = "FRAGMENT_SHADER", dst_stage = "COMPUTE_SHADER" }] }]
        [[submit]]
        queue = "compute"
        wait = [{ semaphore = "link", value = 1, stage = "ALL_COMMANDS" }]
        signal = [{ semaphore = "reused", stage = "ALL_COMMANDS" }]
        [[submit]]
        queue = "graphics"
        wait = [{ semaphore = "reused", stage = "ALL_COMMANDS" }]
        command = [{ pass = "last", uses = [] }]"#;
    let plan = read(text).unwrap().plan;
    let removal = Amendment::ReplaceBarrier(Site::of_command(1, 0).at(Item::Barrier(0)), Barrier::default());
    assert!(check(&plan).unwrap().is_empty() && !check(&apply(&plan, &[removal])).unwrap().is_empty());
    assert_eq!(amendments(&plan, &run(&plan, None).unwrap().tallies), []);
}

#[test]
fn a_streams_findings_and_advice_agree_with_the_reference() {
    let (streams, racing, advised) = (Cell::new(0), Cell::new(0), Cell::new(0));
    for_clean_plans(|clean, more| {
        let weaker = more.steps.iter().take(3).map(|&dice: &Dice| weakened(&clean, &mut Chooser::new(dice)));
        for plan in weaker.chain([clean.clone()]).filter(|plan| plan.frames_in_flight.is_none()) {
            let (Some(before), Some(Judged { raced, .. })) = (faulty(&plan), run(&plan, None)) else { continue };
            prop_assert_eq!(&raced, &before, "{}", to_toml(&plan));
            streams.update(|count| count + 1);
            racing.update(|count| count + usize::from(!raced.is_empty()));
            let is_aliased = plan.resources.iter().any(|resource| resource.binding.is_some());
            for choose in [None, Some(Chooser::new(more.declarations))] {
                let advice = amendments(&plan, &run(&plan, choose).unwrap().tallies);
                advised.update(|count| count + advice.len());
                // Beside a hazard, advice may break nothing else. Aliases share their hazards.
                let is_safe = |taken: &[Amendment]| {
                    faulty(&apply(&plan, taken))
                        .is_some_and(|after| after.is_subset(&before) || (is_aliased && !before.is_empty()))
                };
                prop_assert!(
                    is_safe(&advice) && advice.chunks(1).take(2).all(is_safe),
                    "{advice:#?}\n{}",
                    to_toml(&plan)
                );
            }
        }
        Ok(())
    });
    println!("{streams:?} streams, {racing:?} with races, {advised:?} pieces of advice");
    assert!(racing.get() * 50 > streams.get() && advised.get() > streams.get());
}
