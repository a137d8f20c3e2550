//! Orders of a frame's passes that break no dependency: the one that a user spells out, and the default.

use super::contention::Contention;
use super::frame::{FrameModel, FrameSchedule};
use super::roles::launch_order;
use super::simulation::frame_ms;
use crate::sync::strategy::GRAPHICS;

/// The model is not trusted with less than this share of a frame: below it, the written order stays.
const LEAST_GAIN: f64 = 0.02;

/// The `named` passes in turn, each after whatever it needs, and then the rest as they were declared.
pub fn starting_with(model: &FrameModel, named: &[usize]) -> Vec<usize> {
    let mut is_placed = vec![false; model.passes.len()];
    let passes = named.iter().copied().chain(0..model.passes.len());
    passes.flat_map(|pass| place_with_producers(model, pass, &mut is_placed)).collect()
}

/// A pass that `named` puts before one that it needs, however indirectly, and that one.
pub fn first_violation(model: &FrameModel, named: &[usize]) -> Option<[usize; 2]> {
    let (mut is_placed, mut is_named) = (vec![false; model.passes.len()], vec![false; model.passes.len()]);
    named.iter().for_each(|&pass| is_named[pass] = true);
    named.iter().find_map(|&pass| {
        let placed = place_with_producers(model, pass, &mut is_placed);
        placed.into_iter().rfind(|&needed| needed != pass && is_named[needed]).map(|needed| [pass, needed])
    })
}

/// Marks `pass` and all that it needs as placed, and returns those that were not, in the order of declaration.
fn place_with_producers(model: &FrameModel, pass: usize, is_placed: &mut [bool]) -> Vec<usize> {
    let (mut due, mut placed) = (vec![pass], Vec::new());
    while let Some(pass) = due.pop() {
        if !std::mem::replace(&mut is_placed[pass], true) {
            placed.push(pass);
            due.extend(model.producers(pass));
        }
    }
    placed.sort_unstable();
    placed
}

/// The default order for the queues of `written`. It leaves the written order only for one that is no slower on any of
/// three GPUs, and clearly faster on the typical one, or else on the one where overlap is free.
pub fn for_overlap(model: &FrameModel, written: &FrameSchedule) -> Vec<usize> {
    let gpus = [Contention::typical(), Contention::free(), Contention::shared()];
    let times = |schedule: &FrameSchedule| gpus.each_ref().map(|gpu| frame_ms(model, schedule, gpu));
    let written_ms = times(written);
    let timed = list_schedules(model, written).into_iter().map(|schedule| (times(&schedule), schedule.order));
    let is_no_slower = |ms: &[f64; 3]| ms.iter().zip(written_ms).all(|(ms, was)| *ms <= was * (1.0 + LEAST_GAIN / 4.0));
    let harmless: Vec<_> = timed.filter(|(ms, _)| is_no_slower(ms)).collect();
    let fastest_on = |gpu: usize| {
        let faster = harmless.iter().filter(|(ms, _)| ms[gpu] < written_ms[gpu] * (1.0 - LEAST_GAIN));
        faster.min_by(|(one, _), (other, _)| one[gpu].total_cmp(&other[gpu]))
    };
    fastest_on(0).or_else(|| fastest_on(1)).map_or(&written.order, |(_, order)| order).clone()
}

/// `start` in the orders that list scheduling gives under several priorities.
pub fn list_schedules(model: &FrameModel, start: &FrameSchedule) -> Vec<FrameSchedule> {
    let count = model.passes.len();
    // The longest chain from each pass to the frame's end, and the longest that leads to another queue's work.
    let (mut to_end, mut to_async) = (vec![0.0f64; count], vec![0.0f64; count]);
    for pass in (0..count).rev() {
        to_end[pass] += model.passes[pass].cost_ms;
        if to_async[pass] > 0.0 || start.queues[pass] != GRAPHICS {
            to_async[pass] += model.passes[pass].cost_ms;
        }
        for producer in model.producers(pass) {
            to_end[producer] = to_end[producer].max(to_end[pass]);
            to_async[producer] = to_async[producer].max(to_async[pass]);
        }
    }
    let mut depths = vec![0usize; count];
    (0..count).for_each(|pass| depths[pass] = model.producers(pass).map(|it| depths[it] + 1).max().unwrap_or(0));
    // This one has the fewest barriers, and the next also puts passes that can overlap side by side.
    let mut by_depth: Vec<_> = (0..count).collect();
    by_depth.sort_by_key(|&pass| depths[pass]);
    let mut by_depth_and_kind = by_depth.clone();
    by_depth_and_kind.sort_by_key(|&pass| (depths[pass], launch_order(model.passes[pass].bottleneck)));

    let listed = [vec![0.0; count], to_end, to_async].map(|priorities| list_schedule(model, start, &priorities));
    let orders = listed.into_iter().chain([by_depth, by_depth_and_kind]);
    orders.map(|order| model.closed(FrameSchedule { order, ..start.clone() })).collect()
}

/// Takes, again and again, the pass that could start first; of several, the one of highest priority.
fn list_schedule(model: &FrameModel, start: &FrameSchedule, priorities: &[f64]) -> Vec<usize> {
    let count = model.passes.len();
    let (mut consumers, mut missing) = (vec![Vec::new(); count], vec![0; count]);
    for (pass, producer) in (0..count).flat_map(|pass| model.producers(pass).map(move |producer| (pass, producer))) {
        consumers[producer].push(pass);
        missing[pass] += 1;
    }
    let mut ready: Vec<_> = (0..count).filter(|&pass| missing[pass] == 0).collect();
    let (mut free_at, mut inputs_at, mut order) = (vec![0.0f64; model.families.len()], vec![0.0f64; count], Vec::new());
    loop {
        let starts_at = |pass: usize| inputs_at[pass].max(free_at[start.queues[pass].index()]);
        let sooner = |&one: &usize, &other: &usize| {
            (starts_at(one).total_cmp(&starts_at(other)))
                .then(priorities[other].total_cmp(&priorities[one]))
                .then(one.cmp(&other))
        };
        let Some(pass) = ready.iter().copied().min_by(sooner) else { return order };
        let ends_at = starts_at(pass) + model.passes[pass].cost_ms;
        free_at[start.queues[pass].index()] = ends_at;
        ready.retain(|&other| other != pass);
        for &consumer in &consumers[pass] {
            (inputs_at[consumer], missing[consumer]) = (inputs_at[consumer].max(ends_at), missing[consumer] - 1);
            ready.extend((missing[consumer] == 0).then_some(consumer));
        }
        order.push(pass);
    }
}

/// The places of the fewest of `values` without which the rest would rise.
pub fn displaced_places(values: &[usize]) -> impl Iterator<Item = usize> + use<> {
    // For each place, the length of the longest rising run that ends there, and the place before it in that run.
    let mut runs: Vec<(usize, Option<usize>)> = Vec::new();
    for (place, value) in values.iter().enumerate() {
        let before = (0..place).filter(|&earlier| values[earlier] < *value).max_by_key(|&earlier| runs[earlier].0);
        runs.push((before.map_or(1, |earlier| runs[earlier].0 + 1), before));
    }
    let last = (0..values.len()).max_by_key(|&place| runs[place].0);
    let staying: Vec<_> = std::iter::successors(last, |&place| runs[place].1).collect();
    (0..values.len()).filter(move |place| !staying.contains(place))
}
