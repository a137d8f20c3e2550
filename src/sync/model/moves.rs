//! The candidates of a search: random changes to a schedule, and annealing by any estimate of its time.

use super::frame::{FrameModel, FrameSchedule};
use crate::sync::strategy::MAX_FRAMES_IN_FLIGHT;
use fastrand::Rng;

/// The loss, as a share of the frame time, that annealing still tends to accept at its end.
const LAST_TEMPERATURE: f64 = 0.0003;

/// `schedule` with one random change of a queue, of the order or of the frames in flight. It may change nothing.
pub fn neighbour(model: &FrameModel, schedule: &FrameSchedule, random: &mut Rng) -> FrameSchedule {
    let (mut next, movable) = (schedule.clone(), model.movable().collect::<Vec<_>>());
    let any = random.usize(..model.passes.len());
    match (random.u8(..40), random.choice(movable)) {
        (0, _) => next.frames_in_flight = random.u32(2..=MAX_FRAMES_IN_FLIGHT),
        (kind @ 1..20, Some(pass)) => {
            move_chain(model, &mut next, pass, if kind < 13 { 1 } else { random.usize(2..6) }, random);
            if random.bool() {
                shift(model, &mut next, pass, random);
            }
        }
        (20..25, _) => {
            // Neighbours that overlap are worth moving only together.
            let place = next.places()[any];
            let run: Vec<_> = next.order[place..]
                .iter()
                .copied()
                .filter(|&it| next.queues[it] == next.queues[any])
                .take(random.usize(2..4))
                .collect();
            shift(model, &mut next, any, random);
            for pair in run.windows(2) {
                let places = next.places();
                shift_to(model, &mut next, pair[1], places[pair[0]] + usize::from(places[pair[1]] > places[pair[0]]));
            }
        }
        _ => shift(model, &mut next, any, random),
    }
    model.closed(next)
}

/// Any queues in any order.
pub fn random_schedule(model: &FrameModel, like: &FrameSchedule, random: &mut Rng) -> FrameSchedule {
    let (mut schedule, share_moved) = (like.clone(), random.f64());
    for pass in model.movable() {
        let allowed = &model.passes[pass].allowed;
        schedule.queues[pass] = allowed[if random.f64() < share_moved { random.usize(1..allowed.len()) } else { 0 }];
    }
    for _ in 0..model.passes.len() {
        shift(model, &mut schedule, random.usize(..model.passes.len()), random);
    }
    model.closed(schedule)
}

/// Gives `pass` another queue, and the same one to up to `length` passes in all that depend on each other in turn.
fn move_chain(model: &FrameModel, schedule: &mut FrameSchedule, mut pass: usize, length: usize, random: &mut Rng) {
    let others: Vec<_> = model.passes[pass].allowed.iter().filter(|&&queue| queue != schedule.queues[pass]).collect();
    let &queue = random.choice(others).expect("a movable pass has another queue");
    for _ in 0..length {
        schedule.queues[pass] = queue;
        let able: Vec<_> = model.producers(pass).filter(|&it| model.passes[it].allowed.contains(&queue)).collect();
        let Some(producer) = random.choice(able) else { return };
        pass = producer;
    }
}

/// Moves `pass` to a random place in the order, more often a near one than a far one.
fn shift(model: &FrameModel, schedule: &mut FrameSchedule, pass: usize, random: &mut Rng) {
    let (place, count) = (schedule.places()[pass], schedule.order.len());
    let distance = (count as f64).powf(random.f64()).round() as usize;
    let target = if random.bool() { place.saturating_sub(distance) } else { (place + distance).min(count - 1) };
    shift_to(model, schedule, pass, target);
}

/// On its way, `pass` pushes ahead of it whatever it must not overtake.
fn shift_to(model: &FrameModel, schedule: &mut FrameSchedule, pass: usize, target: usize) {
    let (place, mut is_pushed) = (schedule.places()[pass], vec![false; model.passes.len()]);
    is_pushed[pass] = true;
    if target < place {
        let stretch = &mut schedule.order[target..=place];
        for &other in stretch.iter().rev() {
            if is_pushed[other] {
                model.producers(other).for_each(|producer| is_pushed[producer] = true);
            }
        }
        stretch.sort_by_key(|&other| !is_pushed[other]);
    } else {
        let stretch = &mut schedule.order[place..=target];
        for &other in stretch.iter() {
            is_pushed[other] |= model.producers(other).any(|producer| is_pushed[producer]);
        }
        stretch.sort_by_key(|&other| is_pushed[other]);
    }
}

/// The best wanted schedule by `estimate` that simulated annealing meets in so many `steps`, or else `start`. At first
/// it tends to accept a loss of `temperature`, as a share of the frame time.
pub fn anneal(
    model: &FrameModel,
    start: FrameSchedule,
    steps: usize,
    temperature: f64,
    random: &mut Rng,
    estimate: impl Fn(&FrameSchedule) -> f64,
    is_wanted: impl Fn(&FrameSchedule) -> bool,
) -> FrameSchedule {
    let mut current = (estimate(&start), start);
    let mut best = (if is_wanted(&current.1) { current.0 } else { f64::INFINITY }, current.1.clone());
    for step in 0..steps {
        let temperature = temperature * (LAST_TEMPERATURE / temperature).powf(step as f64 / steps as f64);
        let next = neighbour(model, &current.1, random);
        if next == current.1 {
            continue;
        }
        let ms = estimate(&next);
        if ms < best.0 && is_wanted(&next) {
            best = (ms, next.clone());
        }
        if ms / current.0 - 1.0 <= -temperature * random.f64().ln() {
            current = (ms, next);
        }
    }
    best.1
}
