//! Predicts the frame time of a schedule, and when its passes run.

use super::contention::{Assumption, Contention};
use super::frame::{FrameModel, FrameSchedule};
use super::playing::{Assumed, Play, STEADY_FRAME};
use super::retiming::Timetable;
use super::steps::{QueuedFrame, queue_up};

/// A frame whose passes span more than so many frame times overlaps its neighbours for a good part.
pub(super) const OVERLAPPING: f64 = 1.25;

/// Passes of one queue that start at once are taken to be this far apart.
const IN_TURN_MS: f64 = 1e-4;

/// What a search thinks of a schedule.
pub struct Estimate {
    pub ms: f64,
    /// With one, the search can make changes that go by it.
    pub timetable: Option<Timetable>,
}

/// When the passes of a steady frame run.
pub struct Prediction {
    pub frame_ms: f64,
    /// Each pass's start and end, from the start of its frame's first pass.
    pub spans: Vec<[f64; 2]>,
}

impl Prediction {
    pub fn frames_overlap(&self) -> bool {
        self.spans.iter().any(|[_, end]| *end > OVERLAPPING * self.frame_ms)
    }

    /// How long `one` runs beside the `other` of so many frames later.
    pub fn overlap_ms(&self, one: usize, other: usize, frames_later: i32) -> f64 {
        let [start, end] = self.spans[other].map(|at| at + f64::from(frames_later) * self.frame_ms);
        Some(end.min(self.spans[one][1]) - start.max(self.spans[one][0])).filter(|ms| *ms > 1e-6).unwrap_or(0.0)
    }
}

pub fn predict(model: &FrameModel, schedule: &FrameSchedule, contention: &Contention) -> Prediction {
    let (queued, assumed) = (queue_up(model, schedule), Plain::new(model, contention));
    let mut play = Play::new(model, &queued, &assumed);
    let (frame_ms, times) = (play.steady_ms(), play.times(STEADY_FRAME));
    let origin = times.iter().map(|it| it.start).fold(f64::INFINITY, f64::min);
    Prediction { frame_ms, spans: times.iter().map(|it| [it.start - origin, it.end - origin]).collect() }
}

pub fn frame_ms(model: &FrameModel, schedule: &FrameSchedule, contention: &Contention) -> f64 {
    Play::new(model, &queue_up(model, schedule), &Plain::new(model, contention)).steady_ms()
}

/// The frame time in the best and in the worst case, for when it is not known how the passes will slow each other.
pub fn frame_ms_range(model: &FrameModel, schedule: &FrameSchedule) -> [f64; 2] {
    let [free, shared] = [Contention::free(), Contention::shared()].map(|it| frame_ms(model, schedule, &it));
    [free.min(shared), free.max(shared)]
}

/// The frame time as a search takes it: the second frame's or the steady one, whichever is longer. Most candidates are
/// over `most_ms` by the first of these, which takes less than half the time to find and is then the whole answer.
pub fn searched(model: &FrameModel, queued: &QueuedFrame, contention: &Contention, most_ms: f64) -> Estimate {
    let assumed = Plain::new(model, contention);
    let mut play = Play::new(model, queued, &assumed);
    let second_ms = play.second_ms();
    if second_ms > most_ms {
        return Estimate { ms: second_ms, timetable: None };
    }
    let (frame_ms, times) = (play.steady_ms(), play.times(STEADY_FRAME));
    let mut starts_ms: Vec<_> = times.iter().map(|it| it.start).collect();
    for pair in queued.queues.iter().flat_map(|queue| queue.windows(2).rev()) {
        starts_ms[pair[0].pass] = starts_ms[pair[0].pass].min(starts_ms[pair[1].pass] - IN_TURN_MS);
    }
    Estimate { ms: frame_ms.max(second_ms), timetable: Some(Timetable { starts_ms, frame_ms }) }
}

/// The assumptions as plain numbers.
struct Plain<'a> {
    contention: &'a Contention,
    is_fitted: bool,
}

impl<'a> Plain<'a> {
    fn new(model: &FrameModel, contention: &'a Contention) -> Self {
        Self { contention, is_fitted: contention.passes == model.passes.len() }
    }
}

impl Assumed for Plain<'_> {
    type Number = f64;

    #[inline(always)]
    fn general(&self, assumption: Assumption) -> f64 {
        self.contention.figures[assumption.place(self.contention.passes)]
    }

    #[inline(always)]
    fn of_passes(&self, assumption: Assumption) -> f64 {
        if self.is_fitted { self.general(assumption) } else { 0.0 }
    }
}
