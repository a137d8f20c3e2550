//! Corrects what the model assumes of a GPU, by frames whose submits have been timed.
//!
//! A frame time says that the model is wrong, and the submits say where. Each step plays one measured schedule, and
//! moves every assumption that had a part in it a little way towards what was measured.

use super::contention::{Assumption, Contention};
use super::frame::FrameModel;
use super::gradient::{Number, Tape, Traced};
use super::playing::{Assumed, Play, STEADY_FRAME};
use super::simulation::OVERLAPPING;
use super::steps::{MOST_QUEUES, QueuedFrame};
use crate::sync::plan::QueueId;
use fastrand::Rng;
use std::cell::RefCell;
use std::ops::Range;

/// The length of an assumption's first steps and of its last, as shares of its spread.
const PACE: f64 = 0.03;
const LEAST_PACE: f64 = 0.006;
const STEPS_AT_FULL_PACE: f64 = 200.0;
const STEPS_REMEMBERED: f64 = 50.0;
/// An assumption whose whole spread moves the miss by less than this share of the frame takes shorter steps.
const SLIGHT_SLOPE: f64 = 0.004;
/// The share of a step that leads back to the first guess, for each spread that an assumption is away from it.
const PULL: f64 = 0.02;
/// The spreads by which a doubted figure is moved at most.
const DOUBT: f64 = 2.0;
/// From the timestamp at the start of a submit to its first work.
const STAMP_MS: f64 = 0.002;

/// A submit of a measured frame.
#[derive(Clone, Debug)]
pub struct TimedSubmit {
    pub queue: QueueId,
    pub passes: usize,
    pub span_ms: [f64; 2],
}

/// A schedule as it was measured.
#[derive(Clone, Debug)]
pub struct Reading {
    pub queued: QueuedFrame,
    pub frame_ms: f64,
    /// For each queue, its submits that have passes. There are none without timestamps.
    submits: [Vec<PlacedSubmit>; MOST_QUEUES],
}

#[derive(Clone, Debug)]
struct PlacedSubmit {
    /// Among the passes of its queue.
    places: Range<usize>,
    start_ms: f64,
    end_ms: f64,
}

impl Reading {
    /// `timed` are the submits of one frame, in order. All times are divided by `drift`.
    pub fn new(queued: QueuedFrame, frame_ms: f64, timed: &[TimedSubmit], drift: f64) -> Self {
        let mut submits: [Vec<PlacedSubmit>; MOST_QUEUES] = Default::default();
        for submit in timed.iter().filter(|submit| submit.passes > 0) {
            let (placed, [start_ms, end_ms]) =
                (&mut submits[submit.queue.index()], submit.span_ms.map(|ms| ms / drift));
            let first = placed.last().map_or(0, |last| last.places.end);
            placed.push(PlacedSubmit { places: first..first + submit.passes, start_ms, end_ms });
        }
        // A frame that sets memory up has further passes.
        let counts = submits.iter().map(|placed| placed.last().map_or(0, |last| last.places.end));
        let is_steady = counts.eq(queued.queues.iter().map(Vec::len));
        Self { submits: if is_steady { submits } else { Default::default() }, queued, frame_ms: frame_ms / drift }
    }

    fn frames_overlap(&self) -> bool {
        let submits = || self.submits.iter().flatten();
        let start_ms = submits().map(|submit| submit.start_ms).fold(f64::INFINITY, f64::min);
        submits().next().is_none() || submits().any(|submit| submit.end_ms - start_ms > OVERLAPPING * self.frame_ms)
    }

    /// When all that a submit waits for had ended, if its queue was free at `free_ms`.
    fn ready_ms(&self, queue: usize, submit: &PlacedSubmit, free_ms: f64) -> f64 {
        let ended = |(source, wait): (usize, &Option<(u32, u32)>)| {
            let (pass, frames_ago) = (*wait)?;
            let ends_with = |it: &&PlacedSubmit| self.queued.queues[source][it.places.end - 1].pass == pass as usize;
            Some(self.submits[source].iter().find(ends_with)?.end_ms - f64::from(frames_ago) * self.frame_ms)
        };
        self.queued.queues[queue][submit.places.start]
            .waits
            .iter()
            .enumerate()
            .filter_map(ended)
            .fold(free_ms, f64::max)
    }
}

/// A [`Contention`] that is being fitted to one frame.
#[derive(Clone)]
pub struct Fit {
    pub contention: Contention,
    first_guess: Vec<f64>,
    /// For each figure, the mean square of its recent slopes, by which its steps are sized, and their number.
    history: Vec<(f64, f64)>,
    /// With it, each figure that has no history is moved at random when a reading first depends on it.
    doubt: Option<Rng>,
}

/// The assumptions as numbers on a tape.
struct Taped<'a> {
    contention: &'a Contention,
    tape: &'a Tape,
    /// Each with its place on the tape.
    used: RefCell<Vec<(Assumption, usize)>>,
}

impl<'a> Assumed for Taped<'a> {
    type Number = Traced<'a>;

    fn general(&self, assumption: Assumption) -> Traced<'a> {
        let traced = self.tape.input(self.contention.figures[assumption.place(self.contention.passes)]);
        self.used.borrow_mut().push((assumption, traced.place));
        traced
    }

    fn of_passes(&self, assumption: Assumption) -> Traced<'a> {
        self.general(assumption)
    }
}

impl Fit {
    pub fn new(model: &FrameModel, first_guess: &Contention) -> Self {
        let contention = first_guess.for_frame_of(model.passes.len());
        let history = vec![(0.0, 0.0); contention.figures.len()];
        Self { first_guess: contention.figures.clone(), contention, history, doubt: None }
    }

    /// Readings leave open which of several figures is to blame for a loss, and fits that start alike blame alike. So this
    /// unsettles the figures, and further lessons bring them to agree with the readings in another way.
    pub fn doubt(&mut self, random: Rng) {
        self.history.fill((0.0, 0.0));
        self.doubt = Some(random);
    }

    pub fn learn(&mut self, model: &FrameModel, reading: &Reading) {
        let tape = Tape::new();
        let taped = Taped { contention: &self.contention, tape: &tape, used: RefCell::default() };
        let slopes = tape.slopes(miss(&mut Play::new(model, &reading.queued, &taped), reading));
        let used = taped.used.into_inner().into_iter().filter(|(_, place)| slopes[*place].abs() > 1e-9);
        let mut used: Vec<_> = used.map(|(it, place)| (it.place(model.passes.len()), it, slopes[place])).collect();
        used.sort_unstable_by_key(|(place, ..)| *place);
        for uses in used.chunk_by(|one, other| one.0 == other.0) {
            let (place, spread) = (uses[0].0, uses[0].1.spread());
            // By the spread, and as a share of the frame.
            let slope = uses.iter().map(|(.., slope)| slope).sum::<f64>() * spread / reading.frame_ms;
            let (square, steps) = &mut self.history[place];
            if let Some(random) = self.doubt.as_mut().filter(|_| *steps == 0.0) {
                self.contention.figures[place] += DOUBT * spread * (2.0 * random.f64() - 1.0);
            }
            *steps += 1.0;
            *square += (slope * slope - *square) / steps.min(STEPS_REMEMBERED);
            let figure = &mut self.contention.figures[place];
            let pull = PULL * (*figure - self.first_guess[place]) / spread;
            let pace = (PACE / (1.0 + *steps / STEPS_AT_FULL_PACE).sqrt()).max(LEAST_PACE);
            *figure -= pace * spread * (slope / (square.sqrt() + SLIGHT_SLOPE) + pull);
        }
    }
}

/// A number with the slopes of how far the model is from a reading, in ms.
fn miss<'a>(play: &mut Play<Taped<'a>>, reading: &Reading) -> Traced<'a> {
    let off = |modelled: Traced<'a>, measured_ms: f64, Term { weight, small_ms }: Term| {
        let off_ms = modelled.value() - measured_ms;
        modelled * (weight * off_ms / off_ms.hypot(small_ms)).into()
    };
    // Races make some frames of a schedule much longer than the rest, and those count too.
    let of_frame = Term { weight: 8.0, small_ms: 0.015 * reading.frame_ms };
    let of_submit = Term { weight: 1.0, small_ms: 0.002 * reading.frame_ms };
    let (of_pause, of_interval) = (Term { weight: 1.0, small_ms: 0.002 }, Term { weight: 0.5, ..of_submit });

    // The second frame is quicker to play, and is like the later ones unless frames overlap.
    let (frame_ms, frame) =
        if reading.frames_overlap() { (play.steady_ms(), STEADY_FRAME) } else { (play.second_ms(), 1) };
    let (mut sum, times) = (off(frame_ms, reading.frame_ms, of_frame), play.times(frame));
    for (queue, submits) in reading.submits.iter().enumerate() {
        let mut last = None;
        for submit in submits {
            let passes = &reading.queued.queues[queue][submit.places.clone()];
            let (first, start_ms) = (times[passes[0].pass], submit.start_ms + STAMP_MS);
            let end = passes.iter().fold(first.due, |end, queued| end.later(times[queued.pass].end));
            sum = sum + off(end - first.due, submit.end_ms - start_ms, of_submit);
            if let Some((last_end, last_end_ms)) = last.replace((end, submit.end_ms)) {
                sum = sum
                    + off(first.due - first.ready, start_ms - reading.ready_ms(queue, submit, last_end_ms), of_pause);
                sum = sum + off(end - last_end, submit.end_ms - last_end_ms, of_interval);
            }
        }
    }
    sum
}

/// How one kind of miss counts: by its square while it is small, and then by its size.
#[derive(Clone, Copy)]
struct Term {
    weight: f64,
    small_ms: f64,
}
