//! Plays a few frames of a schedule, from one start or end of a pass to the next, and so predicts the frame time.

use super::contention::{Contention, MOST_THIN_AT_ONCE, ROLES, THIN, can_start_beside, role};
use super::frame::{FrameModel, FrameSchedule};
use super::steps::{QueuedPass, Separator, queue_up};
use crate::sync::strategy::MAX_FRAMES_IN_FLIGHT;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// The frames before this one fill the queues. Frames often alternate between long and short, so two are timed.
const FIRST_TIMED: usize = 3;
const LAST_TIMED: usize = FIRST_TIMED + 1;
const FRAMES: usize = LAST_TIMED + MAX_FRAMES_IN_FLIGHT as usize;
/// Times that are nearer than this are the same.
const INSTANT_MS: f64 = 1e-9;

/// When the passes of a steady frame run.
pub struct Prediction {
    pub frame_ms: f64,
    /// Each pass's start and end, from the start of its frame's first pass.
    pub spans: Vec<[f64; 2]>,
}

impl Prediction {
    /// How long `one` runs beside the `other` of so many frames later.
    pub fn overlap_ms(&self, one: usize, other: usize, frames_later: i32) -> f64 {
        let [start, end] = self.spans[other].map(|at| at + f64::from(frames_later) * self.frame_ms);
        Some(end.min(self.spans[one][1]) - start.max(self.spans[one][0])).filter(|ms| *ms > 1e-6).unwrap_or(0.0)
    }

    /// Gives `visit` each two passes that run at once, the lower index first, and for how long they do.
    pub(super) fn visit_overlaps(&self, mut visit: impl FnMut([usize; 2], f64)) {
        let in_one_frame = |(pass, &[start, end]): (usize, &[f64; 2])| (pass, start % self.frame_ms, end - start);
        let mut spans: Vec<_> = self.spans.iter().enumerate().map(in_one_frame).collect();
        spans.sort_by(|one, other| one.1.total_cmp(&other.1));
        for (place, &(pass, start, length)) in spans.iter().enumerate() {
            let next_frame = spans[..place].iter().map(|&(pass, start, length)| (pass, start + self.frame_ms, length));
            for (other, other_start, other_length) in spans[place + 1..].iter().copied().chain(next_frame) {
                let ms = (start + length - other_start).min(other_length);
                if ms <= INSTANT_MS {
                    break;
                }
                visit([pass.min(other), pass.max(other)], ms);
            }
        }
    }
}

pub fn predict(model: &FrameModel, schedule: &FrameSchedule, contention: &Contention) -> Prediction {
    predict_queued(model, schedule, &queue_up(model, schedule), contention)
}

pub(super) fn predict_queued(
    model: &FrameModel,
    schedule: &FrameSchedule,
    queues: &[Vec<QueuedPass>],
    contention: &Contention,
) -> Prediction {
    let simulation = Simulation::play(model, schedule, queues, contention);
    let spans = &simulation.spans[FIRST_TIMED * model.passes.len()..][..model.passes.len()];
    let origin = spans.iter().map(|[start, _]| *start).fold(f64::INFINITY, f64::min);
    Prediction { frame_ms: simulation.frame_ms(), spans: spans.iter().map(|span| span.map(|at| at - origin)).collect() }
}

pub fn frame_ms(model: &FrameModel, schedule: &FrameSchedule, contention: &Contention) -> f64 {
    Simulation::play(model, schedule, &queue_up(model, schedule), contention).frame_ms()
}

/// The frame time in the best and in the worst case, for when it is not known how the passes will slow each other.
pub fn frame_ms_range(model: &FrameModel, schedule: &FrameSchedule) -> [f64; 2] {
    let [free, shared] = [Contention::FREE, Contention::SHARED].map(|it| frame_ms(model, schedule, &it));
    [free.min(shared), free.max(shared)]
}

/// Equal for schedules that give each queue the same passes and waits, however the queues' orders are interleaved.
pub fn signature(model: &FrameModel, schedule: &FrameSchedule) -> u64 {
    let essence = (queue_up(model, schedule), &schedule.concurrent, schedule.frames_in_flight);
    BuildHasherDefault::<DefaultHasher>::default().hash_one(essence)
}

/// A pass that its queue has taken up.
struct Running {
    frame: usize,
    pass: usize,
    queue: usize,
    role: usize,
    starts_at: f64,
    has_room: bool,
    left_ms: f64,
    speed: f64,
}

/// How far a queue has come.
#[derive(Clone, Copy, Default)]
struct Cursor {
    frame: usize,
    next: usize,
    last_end: f64,
    last_start: f64,
}

struct Simulation<'a> {
    model: &'a FrameModel,
    schedule: &'a FrameSchedule,
    contention: &'a Contention,
    now: f64,
    cursors: Vec<Cursor>,
    running: Vec<Running>,
    /// By frame and then by pass. What has not ended ends at infinity.
    spans: Vec<[f64; 2]>,
    passes_left: [usize; FRAMES],
    completed_at: [f64; FRAMES],
}

impl<'a> Simulation<'a> {
    fn play(
        model: &'a FrameModel,
        schedule: &'a FrameSchedule,
        queues: &[Vec<QueuedPass>],
        contention: &'a Contention,
    ) -> Self {
        let passes = model.passes.len();
        let mut simulation = Self {
            model,
            schedule,
            contention,
            now: 0.0,
            cursors: vec![Cursor::default(); queues.len()],
            running: Vec::new(),
            spans: vec![[f64::INFINITY; 2]; FRAMES * passes],
            passes_left: [passes; FRAMES],
            completed_at: [f64::INFINITY; FRAMES],
        };
        while simulation.passes_left[LAST_TIMED] > 0 {
            for (queue, passes) in queues.iter().enumerate() {
                while simulation.take_up_next(queue, passes).is_some() {}
            }
            assert!(!simulation.running.is_empty(), "the order breaks a dependency");
            simulation.wait_for_room();
            simulation.advance();
        }
        simulation
    }

    fn frame_ms(&self) -> f64 {
        (self.completed_at[LAST_TIMED] - self.completed_at[FIRST_TIMED - 1]) / 2.0
    }

    /// Takes up the queue's next pass, if all that it waits for has ended.
    fn take_up_next(&mut self, queue: usize, passes: &[QueuedPass]) -> Option<()> {
        let Cursor { frame, next, last_end, last_start } = self.cursors[queue];
        let QueuedPass { pass, separator, waits } = passes.get(next).filter(|_| frame < FRAMES)?;
        let (costs, own) = (self.contention, &self.model.passes[*pass]);
        let blocks = |other: &Running| {
            *separator != Separator::Nothing
                || !can_start_beside(own.bottleneck, self.model.passes[other.pass].bottleneck)
        };
        let is_thin = |pass: usize| THIN.contains(&self.model.passes[pass].bottleneck);
        let is_full = is_thin(*pass) && self.running.iter().filter(|it| is_thin(it.pass)).count() >= MOST_THIN_AT_ONCE;
        if is_full || self.running.iter().any(|other| other.queue == queue && blocks(other)) {
            return None;
        }
        let mut starts_at = match separator {
            Separator::Nothing => last_start,
            Separator::Barrier => last_end + costs.barrier_ms,
            Separator::Submit => last_end + costs.submit_ms,
        };
        if let Some(earlier) = frame.checked_sub(self.schedule.frames_in_flight as usize) {
            starts_at = starts_at.max(self.completed_at[earlier] + costs.host_ms);
        }
        for &(producer, frames_ago) in waits {
            if let Some(earlier) = frame.checked_sub(frames_ago as usize) {
                starts_at =
                    starts_at.max(self.spans[earlier * self.model.passes.len() + producer][1] + costs.handover_ms);
            }
        }
        let starts_at = starts_at.is_finite().then_some(starts_at.max(self.now))?;
        let (role, left_ms) = (role(own.bottleneck, self.schedule.queues[*pass]), own.cost_ms);
        self.running.push(Running { frame, pass: *pass, queue, role, starts_at, has_room: false, left_ms, speed: 0.0 });
        let (frame, next) = if next + 1 == passes.len() { (frame + 1, 0) } else { (frame, next + 1) };
        self.cursors[queue] = Cursor { frame, next, last_end, last_start: starts_at };
        Some(())
    }

    /// Puts off, once, each pass that is due while another queue's fills the GPU.
    fn wait_for_room(&mut self) {
        for index in 0..self.running.len() {
            let due = &self.running[index];
            if !due.has_room && due.starts_at <= self.now {
                let others =
                    self.running.iter().filter(|it| it.queue != due.queue && it.has_room && it.starts_at <= self.now);
                let wait = |other: &Running| {
                    other.left_ms.min(self.contention.room[other.role] * self.model.passes[other.pass].cost_ms)
                };
                let starts_at = self.now + others.map(wait).fold(0.0, f64::max);
                (self.running[index].starts_at, self.running[index].has_room) = (starts_at, true);
            }
        }
    }

    /// Goes on to the next time at which a pass starts or ends.
    fn advance(&mut self) {
        let (now, mut active) = (self.now, [0u32; ROLES]);
        self.running.iter().filter(|it| it.starts_at <= now).for_each(|it| active[it.role] += 1);
        let mut next = f64::INFINITY;
        for pass in &mut self.running {
            if pass.starts_at > now {
                (pass.speed, next) = (0.0, next.min(pass.starts_at));
                continue;
            }
            let others = (0..ROLES).filter(|&role| active[role] > u32::from(role == pass.role));
            pass.speed = others.map(|role| self.contention.speed[pass.role][role]).fold(1.0, f64::min);
            next = next.min(now + pass.left_ms / pass.speed);
        }
        self.now = next;
        self.running.retain_mut(|pass| {
            // The same sum as above, so that rounding cannot keep the first to end from ending.
            let has_ended = pass.speed > 0.0 && now + pass.left_ms / pass.speed <= next + INSTANT_MS;
            pass.left_ms -= pass.speed * (next - now);
            if has_ended {
                self.spans[pass.frame * self.model.passes.len() + pass.pass] = [pass.starts_at, next];
                self.cursors[pass.queue].last_end = next;
                self.passes_left[pass.frame] -= 1;
                if self.passes_left[pass.frame] == 0 {
                    self.completed_at[pass.frame] = next;
                }
            }
            !has_ended
        });
    }
}
