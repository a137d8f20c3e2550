//! Twins of timelines that are written out by hand.

use super::*;
use crate::gpu::info::Capabilities;
use crate::measure::span::Span;
use crate::recording::format::PassWork;
use crate::recording::timing::{MemoryUse, PassUses, TimedFrame, TimedPass, UsedMemory};
use crate::scene::{self, Output, placement};
use crate::settings::config::Config;
use crate::sync::checker::Unseen;
use crate::sync::masks::Layout;
use crate::sync::plan::Range;
use crate::sync::strategy::{GRAPHICS, QueueLayout};
use std::collections::BTreeSet;

pub const DRAW: PassWork = PassWork::Rendering { vertices: Some(3) };
pub const THIN: PassWork = PassWork::Dispatches { groups: Some(4) };
pub const WIDE: PassWork = PassWork::Dispatches { groups: Some(1 << 14) };

/// A pass's name, work, time and uses.
pub type Sketch = (String, PassWork, f64, PassUses);

/// Each use is of all of a buffer with that number.
pub fn pass(name: &str, work: PassWork, ms: f64, reads: &[u64], writes: &[u64]) -> Sketch {
    let used = |writes| {
        move |&number: &u64| MemoryUse {
            memory: UsedMemory::Resource(number),
            name: format!("buffer {number}").into(),
            range: Range::Bytes { offset: 0, size: 256 },
            layout: Layout::UNDEFINED,
            writes,
            is_exposed: false,
        }
    };
    let uses = reads.iter().map(used(false)).chain(writes.iter().map(used(true))).collect();
    (name.into(), work, ms, PassUses { uses, ..PassUses::default() })
}

/// Of seven frames on one queue.
pub fn twin_of(frame: impl Fn(u64) -> Vec<Sketch>) -> Twin {
    let timed = |number| {
        let (passes, mut end) = (frame(number), 0.0);
        let timed = |(name, work, ms, _): Sketch| {
            end += ms;
            TimedPass { name: name.into(), queue: GRAPHICS, work, span: Ok(Span { start: end - ms, end }) }
        };
        let passes = passes.into_iter().map(timed).collect();
        TimedFrame { number, passes, batches: vec![(GRAPHICS, Span { start: 0.0, end })], ..TimedFrame::default() }
    };
    let timeline = RecordedTimeline {
        device: "a GPU".into(),
        families: vec![0b111, 0b110, 0b100],
        queues: QueueLayout::One.queues(),
        frames: (0..7).map(timed).collect(),
        typical: 0,
        steady_uses: (0..7).map(|number| frame(number).into_iter().map(|pass| pass.3).collect()).collect(),
    };
    Twin::of(&timeline).unwrap()
}

/// What each pass needs of the others in the saved config: its own place, the other's, and how many frames back.
fn dependencies(twin: &Twin) -> BTreeSet<[usize; 3]> {
    let bounds: Vec<_> = twin.passes.iter().map(|pass| pass.bound_like(Bound::Arithmetic)).collect();
    let text = to_config(twin, &twin.settings(&bounds), "frame.rec");
    let (settings, device) = (
        Config::parse("twin", &text).unwrap().over(Settings::default()),
        Capabilities::imagined(QueueLayout::Transfer),
    );
    let model = placement::model(&scene::declare(&settings, &device, &Output::default()).unwrap()).0;
    let needs = model
        .passes
        .iter()
        .zip(0..)
        .flat_map(|(it, pass)| it.needs.iter().map(move |need| [pass, need.pass, need.frames_ago as usize]));
    needs.filter(|[pass, other, _]| pass != other).collect()
}

#[test]
fn copies_that_take_turns_become_one_resource_with_the_same_dependencies() {
    for copies in 1..=3 {
        let twin = twin_of(|frame| {
            vec![pass("fill", WIDE, 1.0, &[], &[frame % copies]), pass("draw", DRAW, 1.0, &[frame % copies], &[])]
        });
        assert_eq!(twin.resources.len(), 1);
        assert_eq!(dependencies(&twin), [[1, 0, 0], [0, 1, copies as usize]].into());
    }
}

#[test]
fn a_history_is_needed_of_the_last_frame() {
    let twin = twin_of(|frame| {
        vec![pass("cull", WIDE, 1.0, &[(frame + 1) % 2], &[]), pass("depth", DRAW, 1.0, &[], &[frame % 2])]
    });
    assert_eq!(dependencies(&twin), [[0, 1, 1], [1, 0, 1]].into());
}

#[test]
fn parts_of_one_buffer_are_apart_and_a_change_of_layout_orders_its_readers() {
    let twin = twin_of(|_| {
        let mut passes = vec![pass("a", WIDE, 1.0, &[], &[0]), pass("b", WIDE, 1.0, &[], &[0])];
        passes[1].3.uses[0].range = Range::Bytes { offset: 256, size: 4 };
        passes.extend(["c", "d"].map(|name| pass(name, WIDE, 1.0, &[0], &[])));
        passes[3].3.uses[0].layout = Layout::GENERAL;
        passes
    });
    let within_a_frame: Vec<_> = dependencies(&twin).into_iter().filter(|need| need[2] == 0).collect();
    assert_eq!(within_a_frame, [[2, 0, 0], [3, 2, 0]]);
}

#[test]
fn a_pass_with_unseen_accesses_is_pinned_and_keeps_its_place_among_what_it_could_meet() {
    let twin_with = |unseen| {
        twin_of(|_| {
            let mut passes = vec![pass("exposed", WIDE, 1.0, &[], &[0]), pass("plain", WIDE, 1.0, &[], &[1])];
            passes.extend([pass("unseen", WIDE, 1.0, &[], &[]), pass("later", WIDE, 1.0, &[2], &[])]);
            (passes[0].3.uses[0].is_exposed, passes[3].3.uses[0].is_exposed, passes[2].3.unseen) = (true, true, unseen);
            passes
        })
    };
    let within_a_frame =
        |unseen| Vec::from_iter(dependencies(&twin_with(unseen)).into_iter().filter(|need| need[2] == 0));
    assert!(within_a_frame(Unseen::Nothing).is_empty());
    assert_eq!(within_a_frame(Unseen::Reads), [[2, 0, 0]]);
    assert_eq!(within_a_frame(Unseen::Writes), [[2, 0, 0], [3, 2, 0]]);
    assert_eq!(within_a_frame(Unseen::Anything), [[2, 0, 0], [2, 1, 0], [3, 2, 0]]);
    assert_eq!(twin_with(Unseen::Reads).passes[2].least_queue(), QueueKind::Graphics);
}

#[test]
fn a_random_frame_of_any_size_keeps_its_time_and_every_dependency() {
    for (seed, count) in [(1, 8), (2, 20), (3, 40), (4, 64), (5, 700)] {
        let frame = |_| {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut random_pass = |_| {
                let [reads, writes] =
                    [4, 3].map(|most| Vec::from_iter((0..random.usize(..most)).map(|_| random.u64(..count))));
                let name = random.choice(["", "a, b+c", "tonemap", "\u{1b}\n"]).unwrap();
                pass(
                    name,
                    random.choice([DRAW, THIN, WIDE, PassWork::Copies]).unwrap(),
                    0.01 + random.f64(),
                    &reads,
                    &writes,
                )
            };
            (0..count).map(&mut random_pass).collect::<Vec<_>>()
        };
        let (twin, recorded) = (twin_of(frame), frame(0));
        let total_ms: f64 = twin.passes.iter().map(|pass| pass.cost_ms).sum();
        assert!((total_ms - recorded.iter().map(|pass| pass.2).sum::<f64>()).abs() < 1e-6 && twin.passes.len() <= 64);
        let mut follows = vec![BTreeSet::new(); twin.passes.len()];
        for [pass, other, _] in dependencies(&twin).into_iter().filter(|need| need[2] == 0) {
            follows[pass] = &(&follows[pass] | &follows[other]) | &[other].into();
        }
        let place = |member| twin.passes.iter().position(|pass| pass.members.contains(&member)).unwrap();
        for (later, earlier) in (0..recorded.len()).flat_map(|later| (0..later).map(move |earlier| (later, earlier))) {
            let conflicts = |one: &MemoryUse| {
                recorded[earlier].3.uses.iter().any(|it| it.memory == one.memory && (it.writes || one.writes))
            };
            if recorded[later].3.uses.iter().any(conflicts) && place(later) != place(earlier) {
                assert!(follows[place(later)].contains(&place(earlier)), "seed {seed}: {later} after {earlier}");
            }
        }
    }
}

#[test]
fn a_host_wait_orders_all_that_it_awaits_before_all_that_follows() {
    let waiting = |place: usize, unawaited| {
        twin_of(|_| {
            let mut passes = Vec::from(["a", "b", "c", "d"].map(|name| pass(name, WIDE, 1.0, &[], &[])));
            passes[place].3.after_host_wait = Some(unawaited);
            passes
        })
    };
    let within_a_frame = |twin| Vec::from_iter(dependencies(&twin).into_iter().filter(|need| need[2] == 0));
    assert_eq!(within_a_frame(waiting(2, 0)), [[2, 0, 0], [2, 1, 0], [3, 0, 0], [3, 1, 0]]);
    assert_eq!(within_a_frame(waiting(2, 1)), [[2, 0, 0], [3, 0, 0]]);
    assert!(within_a_frame(waiting(2, 2)).is_empty());
    assert_eq!([waiting(0, 0), waiting(0, 4)].map(|twin| twin.frames_in_flight), [1, 2]);
}

#[test]
fn a_copy_of_an_image_is_kept_from_the_transfer_queue() {
    let twin = twin_of(|_| {
        let mut passes = Vec::from([0, 1].map(|target| pass("copy", PassWork::Copies, 1.0, &[], &[target])));
        let aspects = crate::sync::masks::Aspects::COLOR;
        passes[1].3.uses[0].range = Range::Image { aspects, base_mip: 0, mip_count: 1, base_layer: 0, layer_count: 1 };
        passes
    });
    assert_eq!(
        Vec::from_iter(twin.passes.iter().map(TwinPass::least_queue)),
        [QueueKind::Transfer, QueueKind::Compute]
    );
}
