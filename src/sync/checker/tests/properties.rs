//! Holds the checker, its fixes and its advice to the reference, on random plans.
//!
//! A random plan is nearly always wrong, and that is easy to agree on. So each is repaired with the checker's own
//! fixes until it is clean, and then weakened again in small ways: the plans that are compared lie along the boundary.
//! `PROPTEST_CASES` and `PROPTEST_RNG_SEED` run more cases, or others.

use super::chains;
use super::generate::{Chooser, Dice, Recipe, build, masks, recipes};
use super::reference::{self, Objection, facts};
use crate::sync::amendment::{Amendment, apply};
use crate::sync::checker::{check, invalid_commands, review};
use crate::sync::file::{read, to_toml};
use crate::sync::finding::{Advice, Finding, Problem};
use crate::sync::masks::{Accesses, Scope, Stages};
use crate::sync::plan::{Command, Hazard, Item, Plan, Reason, Site};
use crate::sync::wording::Wording;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};
use std::cell::RefCell;
use std::collections::BTreeSet;

const MOST_REPAIRS: usize = 24;

type Outcome<T = ()> = Result<T, TestCaseError>;

/// How much was really tried.
#[derive(Debug, Default)]
struct Tally {
    plans: usize,
    clean: usize,
    fixes: usize,
    without_fix: usize,
    advice: usize,
}

#[test]
fn the_checker_its_fixes_and_its_advice_agree_with_the_reference() {
    let stated = Config { failure_persistence: None, max_shrink_iters: 4000, ..Config::default() };
    let rng_seed = if stated.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { stated.rng_seed };
    let (config, tally) = (Config { rng_seed, ..stated }, RefCell::new(Tally::default()));
    let cases = (recipes(), prop::collection::vec(any::<Dice>(), 0..8));
    let result =
        TestRunner::new(config).run(&cases, |(recipe, weakenings)| walk(&recipe, &weakenings, &mut tally.borrow_mut()));
    if let Err(TestError::Fail(why, _) | TestError::Abort(why)) = result {
        panic!("{why}");
    }
    let tally = tally.into_inner();
    println!("{tally:?}");
    assert!(
        tally.clean * 8 > tally.plans && tally.fixes > tally.without_fix && tally.advice * 20 > tally.plans,
        "{tally:?}"
    );
}

fn walk(recipe: &Recipe, weakenings: &[Dice], tally: &mut Tally) -> Outcome {
    let mut plan = build(recipe);
    survives_its_file(&plan)?;
    for _ in 0..MOST_REPAIRS {
        tag_entries(&mut plan);
        let (findings, objections) = compare(&plan, tally)?;
        let Some(first) = findings.first() else { break };
        // One that has a fix, and not always the first, since any may be taken.
        let fixable: Vec<_> = findings.iter().filter(|finding| !finding.fix.is_empty()).collect();
        plan = match fixable.get(usize::from(recipe.declarations[31]) % fixable.len().max(1)) {
            Some(finding) => {
                tally.fixes += 1;
                fixed(&plan, finding, &objections)?
            }
            None => {
                tally.without_fix += 1;
                without(&plan, first.site)
            }
        };
    }
    let review = review(&plan).map_err(fail)?;
    if review.findings.is_empty() {
        survives_its_file(&plan)?;
        tally.advice += review.advice.len();
        advice_is_safe(&plan, &review.advice, tally)?;
        for &dice in weakenings {
            compare(&weakened(&plan, &mut Chooser::new(dice)), tally)?;
        }
    }
    Ok(())
}

fn fail(why: impl ToString) -> TestCaseError {
    TestCaseError::fail(why.to_string())
}

fn require(holds: bool, plan: &Plan, why: impl FnOnce() -> String) -> Outcome {
    if holds { Ok(()) } else { Err(fail(format!("{}\n{}", why(), to_toml(plan)))) }
}

fn is_race(hazard: Hazard) -> bool {
    matches!(hazard, Hazard::ReadAfterWrite | Hazard::WriteAfterRead | Hazard::WriteAfterWrite)
}

/// The two must agree on whether the plan is clean, and the reference must confirm every finding. Where there are
/// only races, they must name the same commands.
fn compare(plan: &Plan, tally: &mut Tally) -> Outcome<(Vec<Finding>, BTreeSet<Objection>)> {
    let (findings, objections) =
        (check(plan).map_err(|refusal| fail(format!("{refusal}\n{plan:#?}")))?, reference::judge(plan));
    let worded = Wording::findings(plan, &findings);
    let both = || format!("checker: {worded:#?}\nreference: {objections:#?}");
    tally.plans += 1;
    tally.clean += usize::from(findings.is_empty());
    require(findings.is_empty() == objections.is_empty(), plan, both)?;
    chains::disagreement(plan, &findings).map_or(Ok(()), |why| require(false, plan, || why))?;
    let found: BTreeSet<_> = findings.iter().map(|finding| (finding.site, finding.problem.hazard())).collect();
    let expected: BTreeSet<_> = objections.iter().map(|objection| (objection.site, objection.hazard)).collect();
    let sites = |all: &BTreeSet<(Site, Hazard)>, keep: fn(Hazard) -> bool| -> BTreeSet<_> {
        all.iter().filter(|it| keep(it.1)).map(|it| it.0.holder()).collect()
    };
    let invalid = [&found, &expected].map(|all| sites(all, |hazard| hazard == Hazard::Invalid));
    require(invalid[0].is_empty() == invalid[1].is_empty(), plan, both)?;
    require(!invalid[0].is_empty() || found.is_subset(&expected), plan, both)?;
    if found.iter().chain(&expected).all(|it| is_race(it.1)) {
        require(sites(&found, is_race) == sites(&expected, is_race), plan, || {
            format!("they name different commands\n{}", both())
        })?;
    }
    Ok((findings, objections))
}

/// Gives each barrier entry a reason of its own, by which it is known again when amendments have moved it.
fn tag_entries(plan: &mut Plan) {
    for (number, entry) in plan.commands_mut().flat_map(Command::barrier_lists_mut).flatten().enumerate() {
        entry.reasons = vec![Reason::new(Hazard::Invalid, format!("entry {number}").into(), "".into(), "".into())];
    }
}

/// A name for what is at a site that outlasts amendments.
fn label(plan: &Plan, site: Site) -> String {
    let (submit, command) = (plan.submits.get(site.submit), plan.command_at(site));
    match (plan.barrier_at(site), command, site.item, submit) {
        (Some(entry), ..) => format!("{:?}", entry.reasons),
        (_, Some(command), item, _) if command.name().is_some() => format!("{:?} {item:?}", command.name()),
        (_, Some(command), ..) => {
            format!("{:?} {:?}", site.submit, (command.event(), command.barriers().next().map(|it| &it.reasons)))
        }
        (_, _, Some(Item::Wait(place)), Some(submit)) => {
            format!("wait {:?}", (site.submit, submit.waits[place].semaphore, submit.waits[place].frames_ago))
        }
        (_, _, Some(Item::Signal(place)), Some(submit)) => format!("signal {:?}", submit.signals[place].semaphore),
        _ => format!("{site:?}"),
    }
}

/// Applies a finding's fix, after which the reference must no longer make that objection.
fn fixed(plan: &Plan, finding: &Finding, before: &BTreeSet<Objection>) -> Outcome<Plan> {
    let (after, hazard) = (apply(plan, &finding.fix), finding.problem.hazard());
    let explain = || {
        let worded = Wording::findings(plan, std::slice::from_ref(finding));
        format!(
            "the fix does not remove {worded:#?}\nand leaves {:?}",
            reference::judge(&after).iter().filter(|it| it.hazard == hazard).collect::<Vec<_>>()
        )
    };
    let remaining = check(&after).map_err(|refusal| fail(format!("{refusal}: {}", explain())))?;
    let own = label(plan, finding.site);
    if let Problem::Invalid(_) = finding.problem {
        // An item may break several rules, and the reference does not say which.
        let count = |plan: &Plan, all: &[Finding]| {
            all.iter().filter(|it| it.problem == finding.problem && label(plan, it.site) == own).count()
        };
        return require(count(&after, &remaining) < count(plan, &check(plan).map_err(fail)?), plan, explain)
            .map(|()| after);
    }
    let cause = finding.producer.as_ref().and_then(|party| Some((label(plan, party.site?), party.kind)));
    let is_same = |it: &Objection| {
        it.hazard == hazard
            && it.access == finding.consumer.as_ref().map(|party| (party.kind, party.subpass))
            && label(&after, it.site) == own
            && it.cause.is_none_or(|(site, kind)| Some((label(&after, site), kind)) == cause)
    };
    let objections = reference::judge(&after);
    let is_invalid = |all: &BTreeSet<Objection>| all.iter().any(|objection| objection.hazard == Hazard::Invalid);
    // With invalid calls about, or a start that the plan does not lead back to, other things may be to blame.
    let has_start = finding.region.is_some_and(|it| {
        plan.resources[it.resource].initial_layout.is_some() || plan.resources[it.resource].initial_family.is_some()
    });
    // A transition from a layout that a pass was wrong about is that pass's mistake, and its finding.
    let is_passes = |it: &Finding| it.consumer.as_ref().is_some_and(|party| !party.kind.is_transition());
    let is_shared = hazard == Hazard::Layout
        && !is_passes(finding)
        && remaining.iter().any(|it| it.problem.hazard() == hazard && is_passes(it));
    // So is a use's write, where its own read is at fault.
    let is_own_read = |it: &Finding| it.problem.hazard() == Hazard::ReadAfterWrite && label(&after, it.site) == own;
    let is_shared = is_shared || (hazard == Hazard::WriteAfterWrite && remaining.iter().any(is_own_read));
    // A layout or an owner that the plan never sets is that of the first use, which may differ from copy to copy.
    let has_copies = finding.region.is_some_and(|region| plan.resources[region.resource].copies > 1);
    let is_still_found = remaining.iter().any(|it| it.problem.hazard() == hazard && label(&after, it.site) == own);
    let is_shared = is_shared || (has_copies && !is_race(hazard) && !is_still_found);
    require(
        is_invalid(before)
            || is_shared
            || (has_start && !plan.once && !is_race(hazard))
            || !objections.iter().any(is_same),
        plan,
        explain,
    )?;
    require(is_invalid(before) || !is_race(hazard) || !is_invalid(&objections), plan, || {
        format!("it makes a call invalid: {}", explain())
    })?;
    Ok(after)
}

/// Takes out what is at a site, so that the walk can go on past a finding that has no fix.
pub fn without(plan: &Plan, site: Site) -> Plan {
    let mut plan = plan.clone();
    match (site.command.map(|command| &mut plan.submits[site.submit].commands[command]), site.item) {
        (Some(Command::Pass(pass)), Some(Item::Use(place))) => drop(pass.uses.remove(place)),
        (Some(Command::BeginRendering(rendering)), Some(Item::Attachment(place))) => {
            drop(rendering.attachments.remove(place))
        }
        (Some(Command::BeginRendering(rendering)), Some(Item::Dependency(place))) => {
            rendering.dependencies.get_or_insert_default().remove(place);
        }
        (Some(Command::BeginRendering(_)), _) | (None, None) => {}
        _ => return apply(&plan, &[Amendment::Remove(site)]),
    }
    plan
}

/// A file leaves out what a valid plan implies, so an invalid one may read back as another.
fn survives_its_file(plan: &Plan) -> Outcome {
    let text = to_toml(plan);
    let again = read(&text).map_err(|error| fail(format!("{error}\n{text}")))?.plan;
    let verdict = |plan: &Plan| {
        check(plan).map(|all| all.iter().map(|it| (it.site, it.problem.hazard())).collect::<BTreeSet<_>>()).ok()
    };
    let holds = verdict(&again) == verdict(plan) && again.regions().eq(plan.regions());
    require(holds || !invalid_commands(plan).is_empty(), plan, || format!("it reads back as\n{}", to_toml(&again)))
}

fn advice_is_safe(plan: &Plan, advice: &[Advice], tally: &mut Tally) -> Outcome {
    let wording = Wording::new(plan, None);
    for taken in advice.chunks(1).chain((advice.len() > 1).then_some(advice)) {
        let explain = || format!("{:#?}", taken.iter().map(|advice| wording.advice(advice)).collect::<Vec<_>>());
        let (findings, objections) = compare(&apply(plan, taken.iter().flat_map(|advice| &advice.change)), tally)?;
        require(findings.is_empty(), plan, || format!("{}\nleads to {objections:#?}", explain()))?;
    }
    for advice in advice {
        let (Some(narrower), Some(entry)) = (advice.narrower, plan.barrier_at(advice.site)) else { continue };
        let adds_nothing = |stated: Scope, narrower: Scope, is_first: bool| {
            let [old, new] = [stated, narrower].map(|scope| facts::for_api(scope, plan.legacy));
            let names_all = facts::synchronization_scope(old.stages, is_first).1;
            (names_all || facts::named(old).stages.contains(facts::named(new).stages))
                && facts::named(old).accesses.contains(facts::named(new).accesses)
        };
        let holds = adds_nothing(entry.src, narrower[0], true) && adds_nothing(entry.dst, narrower[1], false);
        require(holds && narrower != [entry.src, entry.dst], plan, || {
            format!("{:#?} is not narrower", wording.advice(advice))
        })?;
    }
    Ok(())
}

/// The plan with one mask changed, or one thing taken out or moved.
pub fn weakened(plan: &Plan, choose: &mut Chooser) -> Plan {
    let mut plan = plan.clone();
    let index = choose.below(plan.submits.len());
    let allowed = facts::on_queue(plan.queue_at(Site::of_submit(index)).kind) & !Stages::HOST;
    let submit = &mut plan.submits[index];
    let weaken = |choose: &mut Chooser, scope: &mut Scope| match choose.below(3) {
        0 => scope.accesses = Accesses::NONE,
        1 => {
            scope.stages &=
                !choose.pick(&[Stages::NONE].into_iter().chain(facts::each_stage(scope.stages)).collect::<Vec<_>>())
        }
        _ => *scope = masks(choose, allowed),
    };
    match choose.below(8) {
        0 if !submit.waits.is_empty() => drop(submit.waits.remove(choose.below(submit.waits.len()))),
        1 => submit.waits.iter_mut().for_each(|wait| wait.stages = masks(choose, allowed).stages),
        2 if !submit.signals.is_empty() => {
            submit.signals.iter_mut().for_each(|signal| signal.stages = masks(choose, allowed).stages)
        }
        2 => plan.frames_in_flight = choose.pick(&[None, Some(2), Some(3)]),
        3 if submit.commands.len() > 1 => {
            let place = choose.below(submit.commands.len() - 1);
            if submit.commands[place..=place + 1]
                .iter()
                .all(|it| matches!(it, Command::Barrier(_) | Command::SetEvent { .. } | Command::Pass(_)))
            {
                submit.commands.swap(place, place + 1);
            }
        }
        _ => {
            let mut scopes = Vec::new();
            for command in &mut submit.commands {
                match command {
                    Command::BeginRendering(rendering) => scopes
                        .extend(rendering.dependencies.iter_mut().flatten().flat_map(|it| [&mut it.src, &mut it.dst])),
                    _ => scopes.extend(command.barrier_lists_mut().flatten().flat_map(|it| [&mut it.src, &mut it.dst])),
                }
            }
            let place = choose.below(scopes.len());
            scopes.into_iter().skip(place).take(1).for_each(|scope| weaken(choose, scope));
        }
    }
    plan
}

#[test]
fn the_reference_gives_every_sample_its_verdict() {
    for (path, text) in super::samples() {
        let mut plan = read(&text).unwrap().plan;
        tag_entries(&mut plan);
        let (findings, objections) =
            compare(&plan, &mut Tally::default()).unwrap_or_else(|why| panic!("{}: {why}", path.display()));
        assert_eq!(findings.is_empty(), text.starts_with("# expect: clean"), "{}", path.display());
        for finding in findings.iter().filter(|finding| !finding.fix.is_empty()) {
            fixed(&plan, finding, &objections).unwrap_or_else(|why| panic!("{}: {why}", path.display()));
        }
    }
}
