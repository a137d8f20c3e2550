//! Random changes to a schedule that go by when its passes run.
//!
//! Most changes of the order shift one queue against the other, and so break up the overlaps that follow. These leave
//! passes that run at once together, even where they are of two frames.

use super::frame::{FrameModel, FrameSchedule};
use crate::sync::strategy::GRAPHICS;
use fastrand::Rng;

/// Less than any pass takes.
const MOMENT_MS: f64 = 1e-7;
/// The longest stretches that trade places with their neighbours and with others, as shares of the frame.
const LONGEST_ADJACENT: f64 = 0.4;
const LONGEST_DISTANT: f64 = 0.15;
/// A pass trades with the likest of so many.
const DRAWS_FOR_A_LIKE: usize = 4;
/// A start a whole frame away, and another bottleneck, are as unlike as a cost that is off by so many mean passes.
const FOR_A_FRAME_AWAY: f64 = 2.0;
const FOR_ANOTHER_KIND: f64 = 0.7;
/// A pass with nothing before or after it can go this share of the frame beyond the others.
const BEYOND_THE_ENDS: f64 = 0.1;

/// When the passes of a schedule start, and how long its frames take.
#[derive(Clone)]
pub struct Timetable {
    /// By pass. None is earlier than one before it on its queue.
    pub(super) starts_ms: Vec<f64>,
    pub(super) frame_ms: f64,
}

type Retiming = fn(&mut Retimed, usize, &mut Rng);

/// Each changes something about a pass, and is drawn so often.
const RETIMINGS: [(u32, Retiming); 4] = [
    (4, |it, pass, random| it.trade_adjacent_stretches(pass, random)),
    (2, |it, pass, random| it.trade_distant_stretches(pass, random)),
    (3, |it, pass, random| it.trade_with_a_like(pass, random)),
    (6, |it, pass, random| it.shift_within_slack(pass, random)),
];

/// `schedule`, which runs by `timetable`, with one random change. It may change nothing.
pub fn neighbour(
    model: &FrameModel,
    schedule: &FrameSchedule,
    timetable: &Timetable,
    random: &mut Rng,
) -> FrameSchedule {
    let Timetable { starts_ms, frame_ms } = timetable.clone();
    let mut retimed = Retimed { model, schedule: schedule.clone(), starts_ms, frame_ms };
    super::moves::drawn(&RETIMINGS, random)(&mut retimed, random.usize(..model.passes.len()), random);
    retimed.in_order_of_starts(random.bool())
}

/// A schedule whose order is to follow from its starts.
struct Retimed<'a> {
    model: &'a FrameModel,
    schedule: FrameSchedule,
    starts_ms: Vec<f64>,
    frame_ms: f64,
}

impl Retimed<'_> {
    /// Where a pass has overtaken one that it needs, either that one comes earlier too, or the pass later again.
    fn in_order_of_starts(self, pulls: bool) -> FrameSchedule {
        let Self { model, mut schedule, starts_ms: mut starts, .. } = self;
        let needs = (0..starts.len()).flat_map(|pass| model.producers(pass).map(move |producer| (pass, producer)));
        match pulls {
            true => needs.rev().for_each(|(pass, it)| starts[it] = starts[it].min(starts[pass] - MOMENT_MS)),
            false => needs.for_each(|(pass, it)| starts[pass] = starts[pass].max(starts[it] + MOMENT_MS)),
        }
        schedule.order.sort_by(|&one, &other| starts[one].total_cmp(&starts[other]));
        model.closed(schedule)
    }

    /// How long after `from_ms` the pass next starts, in whichever frame.
    fn after_ms(&self, from_ms: f64, pass: usize) -> f64 {
        let frames = (self.starts_ms[pass] - from_ms + MOMENT_MS) / self.frame_ms;
        (frames - frames.floor()) * self.frame_ms
    }

    /// Between a mean pass's time and the `longest` share of the frame, and more often short than long.
    fn any_length_ms(&self, longest: f64, random: &mut Rng) -> f64 {
        let count = self.starts_ms.len() as f64;
        self.frame_ms / count * (longest * count).powf(random.f64())
    }

    /// Both stretches end a moment before a pass of the graphics queue starts, which so belongs to the next.
    fn trade_adjacent_stretches(&mut self, pass: usize, random: &mut Rng) {
        let mut length_from = |from_ms: f64| {
            let least_ms = self.any_length_ms(LONGEST_ADJACENT, random);
            let on_graphics = (0..self.starts_ms.len()).filter(|&it| self.schedule.queues[it] == GRAPHICS);
            least_ms + on_graphics.map(|it| self.after_ms(from_ms + least_ms, it)).reduce(f64::min).unwrap_or(0.0)
        };
        let from_ms = self.starts_ms[pass];
        let first_ms = length_from(from_ms) - 2.0 * MOMENT_MS;
        let second_ms = length_from(from_ms + first_ms) - 2.0 * MOMENT_MS;
        self.trade([(from_ms, first_ms, second_ms), (from_ms + first_ms, second_ms, -first_ms)], None);
    }

    /// Both are equally long, and of all queues or only of that of `pass`.
    fn trade_distant_stretches(&mut self, pass: usize, random: &mut Rng) {
        let [one_ms, other_ms] = [pass, random.usize(..self.starts_ms.len())].map(|it| self.starts_ms[it]);
        let (length_ms, only_beside) = (self.any_length_ms(LONGEST_DISTANT, random), random.bool().then_some(pass));
        self.trade([(one_ms, length_ms, other_ms - one_ms), (other_ms, length_ms, one_ms - other_ms)], only_beside);
    }

    /// Each stretch has its start, its length and its shift.
    fn trade(&mut self, stretches: [(f64, f64, f64); 2], only_beside: Option<usize>) {
        for pass in 0..self.starts_ms.len() {
            let stretch = stretches.iter().find(|(from_ms, length_ms, _)| self.after_ms(*from_ms, pass) < *length_ms);
            if only_beside.is_none_or(|it| self.schedule.queues[it] == self.schedule.queues[pass]) {
                self.starts_ms[pass] += stretch.map_or(0.0, |(.., shift_ms)| *shift_ms);
            }
        }
    }

    /// One of the same cost and kind leaves the rest where they are, and a near one breaks few dependencies.
    fn trade_with_a_like(&mut self, pass: usize, random: &mut Rng) {
        let (passes, count) = (&self.model.passes, self.starts_ms.len());
        let unlikeness = |&other: &usize| {
            let costs = (passes[other].cost_ms - passes[pass].cost_ms).abs() * count as f64;
            let starts = (self.starts_ms[other] - self.starts_ms[pass]).abs() * FOR_A_FRAME_AWAY;
            (costs + starts) / self.frame_ms
                + FOR_ANOTHER_KIND * f64::from(passes[other].bottleneck != passes[pass].bottleneck)
        };
        let others = (0..DRAWS_FOR_A_LIKE).map(|_| random.usize(..count));
        let others =
            others.filter(|&other| other != pass && self.model.can_trade_queues(&self.schedule, [pass, other]));
        if let Some(like) = others.min_by(|one, other| unlikeness(one).total_cmp(&unlikeness(other))) {
            self.schedule.queues.swap(pass, like);
            self.starts_ms.swap(pass, like);
        }
    }

    /// To any time between what it needs and what needs it, and sometimes to another queue.
    fn shift_within_slack(&mut self, pass: usize, random: &mut Rng) {
        let (model, starts, beyond_ms) = (self.model, &self.starts_ms, BEYOND_THE_ENDS * self.frame_ms);
        let consumers = (pass + 1..starts.len()).filter(|&it| model.producers(it).any(|it| it == pass));
        let [earliest_ms, latest_ms] = [f64::min, f64::max].map(|end| starts.iter().copied().fold(starts[pass], end));
        let first_ms = model.producers(pass).map(|it| starts[it]).fold(earliest_ms - beyond_ms, f64::max);
        let last_ms = consumers.map(|it| starts[it]).fold(latest_ms + beyond_ms, f64::min);
        self.starts_ms[pass] = first_ms + (last_ms - first_ms) * random.f64();
        if let Some(&queue) = random.choice(&model.passes[pass].allowed).filter(|_| random.bool()) {
            self.schedule.queues[pass] = queue;
        }
    }
}
