//! The candidates of a search: random changes to a schedule.

use super::frame::{FrameModel, FrameSchedule};
use crate::sync::strategy::MAX_FRAMES_IN_FLIGHT;
use fastrand::Rng;

type Move = fn(&FrameModel, &mut FrameSchedule, usize, &mut Rng);

/// Each changes something about a pass, and is drawn so often.
const MOVES: [(u32, Move); 8] = [
    (1, |_, schedule, _, random| schedule.frames_in_flight = random.u32(2..=MAX_FRAMES_IN_FLIGHT)),
    (8, |model, schedule, _, random| change_queues(model, schedule, 1, random)),
    (7, |model, schedule, _, random| change_queues(model, schedule, random.usize(2..6), random)),
    (8, shift),
    (5, shift_with_followers),
    (12, shift_within_slack),
    (3, |model, schedule, pass, random| shift_to(model, schedule, pass, random.usize(..2) * (model.passes.len() - 1))),
    (12, trade_places),
];

/// `schedule` with one random change of a queue, of the order or of the frames in flight. It may change nothing.
pub fn neighbour(model: &FrameModel, schedule: &FrameSchedule, random: &mut Rng) -> FrameSchedule {
    let mut next = schedule.clone();
    drawn(&MOVES, random)(model, &mut next, random.usize(..model.passes.len()), random);
    model.closed(next)
}

/// Each choice has so many lots.
pub(super) fn drawn<T: Copy>(choices: &[(u32, T)], random: &mut Rng) -> T {
    let lot = random.u32(..choices.iter().map(|(lots, _)| lots).sum::<u32>());
    let mut lots = choices.iter().flat_map(|&(lots, choice)| std::iter::repeat_n(choice, lots as usize));
    lots.nth(lot as usize).expect("the lot is one choice's")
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

fn change_queues(model: &FrameModel, schedule: &mut FrameSchedule, length: usize, random: &mut Rng) {
    if let Some(pass) = random.choice(model.movable().collect::<Vec<_>>()) {
        move_chain(model, schedule, pass, length, random);
        if random.bool() {
            shift(model, schedule, pass, random);
        }
    }
}

/// A random place in the order, more often near that of `pass` than far from it.
fn place_around(schedule: &FrameSchedule, pass: usize, random: &mut Rng) -> usize {
    let (place, count) = (schedule.places()[pass], schedule.order.len());
    let distance = (count as f64).powf(random.f64()).round() as usize;
    if random.bool() { place.saturating_sub(distance) } else { (place + distance).min(count - 1) }
}

fn shift(model: &FrameModel, schedule: &mut FrameSchedule, pass: usize, random: &mut Rng) {
    shift_to(model, schedule, pass, place_around(schedule, pass, random));
}

/// Neighbours that overlap are worth moving only together.
fn shift_with_followers(model: &FrameModel, schedule: &mut FrameSchedule, pass: usize, random: &mut Rng) {
    let on_its_queue = schedule.order.iter().copied().filter(|&it| schedule.queues[it] == schedule.queues[pass]);
    let run: Vec<_> = on_its_queue.skip_while(|&it| it != pass).take(random.usize(2..7)).collect();
    shift(model, schedule, pass, random);
    for pair in run.windows(2) {
        let places = schedule.places();
        shift_to(model, schedule, pair[1], places[pair[0]] + usize::from(places[pair[1]] > places[pair[0]]));
    }
}

/// To anywhere between what it needs and what needs it, and sometimes to another queue.
fn shift_within_slack(model: &FrameModel, schedule: &mut FrameSchedule, pass: usize, random: &mut Rng) {
    let places = schedule.places();
    let first = model.producers(pass).map(|producer| places[producer] + 1).max().unwrap_or(0);
    let free = schedule.order[places[pass] + 1..].iter().take_while(|&&it| model.producers(it).all(|it| it != pass));
    shift_to(model, schedule, pass, random.usize(first..=places[pass] + free.count()));
    if model.passes[pass].allowed.len() > 1 && random.u8(..3) == 0 {
        move_chain(model, schedule, pass, 1, random);
    }
}

/// With another pass, and their queues too if both may.
fn trade_places(model: &FrameModel, schedule: &mut FrameSchedule, pass: usize, random: &mut Rng) {
    let (places, other) = (schedule.places(), schedule.order[place_around(schedule, pass, random)]);
    if model.can_trade_queues(schedule, [pass, other]) {
        schedule.queues.swap(pass, other);
    }
    shift_to(model, schedule, pass, places[other]);
    shift_to(model, schedule, other, places[pass]);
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
