//! Compares the checker with a search of the dependency graph, over random plans of buffers.

use super::sketch;
use crate::sync::checker::{advice::take, advise, check};
use crate::sync::masks::{Accesses, Scope, Stages};
use crate::sync::plan::{Command, Plan, Region};
use fastrand::Rng;

const STAGES: [Stages; 3] = [Stages::VERTEX_SHADER, Stages::FRAGMENT_SHADER, Stages::COMPUTE_SHADER];
const FRAMES: usize = 5;

/// A queue, and a place in the order of submission.
type Place = (usize, usize);

struct Access {
    at: Place,
    frame: usize,
    memory: (usize, usize),
    scope: Scope,
}

struct Dependency {
    from: Place,
    to: Place,
    src: Scope,
    dst: Scope,
    memory: Option<(usize, usize)>,
    is_semaphore: bool,
}

fn named(stages: Stages) -> Stages {
    if stages.contains(Stages::ALL_COMMANDS) { STAGES[0] | STAGES[1] | STAGES[2] } else { stages }
}

fn spread(stages: Stages, from: Stages, to: Stages) -> Stages {
    if named(stages).contains(from) { named(stages) | to } else { named(stages) }
}

fn meets(from: Place, later: Stages, to: Place, earlier: Stages) -> bool {
    from.0 == to.0 && from.1 < to.1 && later.intersects(earlier)
}

impl Dependency {
    fn first(&self) -> Stages {
        spread(self.src.stages, Stages::FRAGMENT_SHADER, Stages::VERTEX_SHADER)
    }

    fn second(&self) -> Stages {
        spread(self.dst.stages, Stages::VERTEX_SHADER, Stages::FRAGMENT_SHADER)
    }

    fn includes(&self, scope: Scope, queue: usize, access: &Access) -> bool {
        self.is_semaphore
            || queue == access.at.0
                && self.memory.is_none_or(|memory| memory == access.memory)
                && named(scope.stages).contains(access.scope.stages)
                && scope.accesses.contains(access.scope.accesses)
    }
}

fn unroll(plan: &Plan) -> (Vec<Access>, Vec<Dependency>) {
    let (mut accesses, mut dependencies) = (Vec::new(), Vec::new());
    let mut signals: Vec<(_, Place, Scope)> = Vec::new();
    let mut places = 0..;
    for (frame, submit) in (0..FRAMES).flat_map(|frame| plan.submits.iter().map(move |submit| (frame, submit))) {
        let memory = |region: Region| (region.resource, frame % plan.resources[region.resource].copies as usize);
        let mut here = || (submit.queue, places.next().unwrap());
        for wait in &submit.waits {
            let wanted = (&wait.semaphore, frame.wrapping_sub(wait.frames_ago as usize));
            let Some(last) = signals.iter().position(|(key, _, _)| *key == wanted) else { continue };
            let (to, dst) = (here(), Scope::execution(wait.stages));
            // A signal comes after the earlier signals of its queue.
            for &(_, from, src) in &signals[..=last] {
                let (queue, _) = signals[last].1;
                dependencies.extend((from.0 == queue).then_some(Dependency {
                    from,
                    to,
                    src,
                    dst,
                    memory: None,
                    is_semaphore: true,
                }));
            }
        }
        for command in &submit.commands {
            let at = here();
            if let Command::Pass(pass) = command {
                accesses.extend(pass.uses.iter().map(|usage| Access {
                    at,
                    frame,
                    memory: memory(usage.region),
                    scope: usage.scope,
                }));
            }
            dependencies.extend(command.barriers().map(|barrier| Dependency {
                from: at,
                to: at,
                src: barrier.src,
                dst: barrier.dst,
                memory: barrier.region.map(memory),
                is_semaphore: false,
            }));
        }
        signals.extend(
            submit.signals.iter().map(|signal| ((&signal.semaphore, frame), here(), Scope::execution(signal.stages))),
        );
    }
    (accesses, dependencies)
}

/// Follows every chain from `earlier`, with how far it has got: 0 ordered, 1 available, 2 visible to `later`.
fn is_covered(dependencies: &[Dependency], earlier: &Access, later: &Access, goal: u8) -> bool {
    let mut reached: Vec<(&Dependency, u8)> = Vec::new();
    for next in dependencies {
        let follows = |link: &Dependency| meets(link.to, link.second(), next.from, next.first());
        let direct = meets(earlier.at, earlier.scope.stages, next.from, next.first()).then_some(0);
        let Some(mut progress) =
            reached.iter().filter(|(link, _)| follows(link)).map(|link| link.1).chain(direct).max()
        else {
            continue;
        };
        if progress == 0 && next.includes(next.src, next.from.0, earlier) {
            progress = 1;
        }
        if progress == 1 && next.includes(next.dst, next.to.0, later) {
            progress = 2;
        }
        reached.push((next, progress));
    }
    reached
        .iter()
        .any(|(link, progress)| *progress >= goal && meets(link.to, link.second(), later.at, later.scope.stages))
}

fn oracle_says_clean(plan: &Plan) -> bool {
    let (accesses, dependencies) = unroll(plan);
    let writes = |access: &Access| access.scope.accesses == Accesses::SHADER_STORAGE_WRITE;
    accesses.iter().enumerate().filter(|(_, later)| later.frame == FRAMES - 1).all(|(index, later)| {
        let covered = |earlier: &Access, goal| {
            plan.frames_in_flight.is_some_and(|frames| earlier.frame + frames as usize <= later.frame)
                || is_covered(&dependencies, earlier, later, goal)
        };
        let mut history = accesses[..index].iter().rev().filter(|earlier| earlier.memory == later.memory);
        let reads: Vec<_> = history.clone().take_while(|earlier| !writes(earlier)).collect();
        match writes(later) && !reads.is_empty() {
            true => reads.iter().all(|read| covered(read, 0)),
            false => history.find(|earlier| writes(earlier)).is_none_or(|write| covered(write, 2)),
        }
    })
}

fn random_plan(rng: &mut Rng) -> Plan {
    let stage = |rng: &mut Rng| format!("{:?}", STAGES[rng.usize(..3)]);
    let stages = |rng: &mut Rng| if rng.bool() { "all_commands".into() } else { stage(rng) };
    let accesses = ["shader_storage_read", "shader_storage_write", "none", "shader_storage_read|shader_storage_write"];
    let scope = |rng: &mut Rng| format!("{}/{}", stages(rng), accesses[rng.usize(..6).min(3)]);
    let mut text = format!("top frames_in_flight={}\nbuffer a\nbuffer b copies=2\n", rng.u8(1..4));
    let submits = rng.usize(1..4);
    for submit in 0..submits {
        let (queue, other) = (["graphics", "second"][rng.usize(..2)], rng.usize(..submits));
        let wait = format!("wait s{other} {} frames_ago={};", stages(rng), u8::from(other >= submit));
        text += &format!("submit {queue} {} signal s{submit} {}\n", if rng.bool() { &wait } else { "" }, stages(rng));
        for _ in 0..rng.usize(1..6) {
            text += &match rng.u8(..5) {
                0 | 1 => format!("pass p {} {}/{}\n", ["a", "b"][rng.usize(..2)], stage(rng), accesses[rng.usize(..2)]),
                _ => format!("barrier {} {} {}\n", ["a", "b", "*"][rng.usize(..3)], scope(rng), scope(rng)),
            };
        }
    }
    sketch::plan(&text)
}

#[test]
fn the_checker_agrees_with_the_oracle_and_its_advice_is_safe() {
    let mut rng = Rng::with_seed(4);
    let (mut clean, mut advised) = (0, 0);
    for _ in 0..1500 {
        let plan = random_plan(&mut rng);
        let findings = check(&plan);
        assert_eq!(
            findings.is_empty(),
            oracle_says_clean(&plan),
            "{findings:#?}\n{}",
            crate::sync::file::to_toml(&plan)
        );
        let advice = advise(&plan);
        assert_eq!(oracle_says_clean(&take(&plan, &advice)), findings.is_empty(), "{advice:#?}");
        clean += usize::from(findings.is_empty());
        advised += usize::from(!advice.is_empty());
    }
    assert!((300..1200).contains(&clean) && advised > 200, "the sample is lopsided: {clean} clean, {advised} advised");
}
