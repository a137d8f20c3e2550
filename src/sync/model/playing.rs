//! Plays frames of a schedule, from one event to the next.
//!
//! A pass goes through phases. It waits for the host, pauses for a barrier or a submit, waits for room, and then
//! works; a large dispatch ends with a tail. A phase is an amount of work, whose speed depends on what else runs.

use super::contention::Assumption::{self, *};
use super::frame::FrameModel;
use super::gradient::Number;
use super::roles::{Arrival, Launcher, MOST_THIN_AT_ONCE, Pause, Role};
use super::steps::{MOST_QUEUES, QueuedFrame, QueuedPass};
use crate::sync::strategy::{GRAPHICS, MAX_FRAMES_IN_FLIGHT};

/// The frames before this one fill the queues.
pub(super) const STEADY_FRAME: usize = 3;
const LAST_FRAME: usize = STEADY_FRAME + 1;
const FRAMES: usize = LAST_FRAME + MAX_FRAMES_IN_FLIGHT as usize;
/// Work that has less than this left is done.
const INSTANT_MS: f64 = 1e-9;
/// A dispatch that began so shortly before does not yet keep another queue's out.
const LAUNCH_MS: f64 = 0.002;
/// Passes of two queues that are due within this time race for the cores, and within twice the time they may.
const DEAD_HEAT_MS: f64 = 0.006;
const LEAST_SPEED: f64 = 0.02;
/// A phase that took no time at all would have no slope, and could never be fitted to take some.
const LEAST_SHARE: f64 = 1e-6;
/// No correction takes a pass below this share of its cost.
const LEAST_COST: f64 = 0.2;

/// Where the assumptions come from.
pub(super) trait Assumed {
    type Number: Number;
    fn general(&self, assumption: Assumption) -> Self::Number;
    /// For one that names a pass. It is nothing unless the frame has been fitted.
    fn of_passes(&self, assumption: Assumption) -> Self::Number;
}

#[derive(Clone, Copy, PartialEq)]
enum PassPhase {
    Host,
    Pause,
    Room,
    /// A draw whose pixels wait for those of an earlier one.
    Behind,
    Work,
}

/// A pass that its queue has taken up.
struct Running<N> {
    frame: usize,
    pass: usize,
    queue: usize,
    phase: PassPhase,
    /// What it does while it works.
    role: Role,
    /// Of this phase.
    left_ms: N,
    speed: N,
    /// What is still to come after this phase.
    pause_ms: N,
    work_ms: N,
    tail_ms: N,
    has_met_draw: bool,
}

/// When a pass had all that it waits for, when the pause before it was over, when it began to work, and when it ended.
/// What has yet to happen is at infinity.
#[derive(Clone, Copy)]
pub(super) struct Times<N> {
    pub ready: N,
    pub due: N,
    pub start: N,
    pub end: N,
    /// When the queue was empty, if this was the last pass that it had taken up. That is when a submit signals.
    drained: f64,
}

/// How far a queue has come.
#[derive(Clone, Copy, Default)]
struct Cursor {
    frame: usize,
    next: usize,
    running: usize,
    /// A running pass keeps the next from being launched.
    is_held: bool,
    last_end: f64,
    /// The place in `times` of the pass that it took up last.
    latest: usize,
}

pub(super) struct Play<'a, A: Assumed> {
    model: &'a FrameModel,
    queued: &'a QueuedFrame,
    assumed: &'a A,
    now: A::Number,
    cursors: [Cursor; MOST_QUEUES],
    /// In the order in which they were taken up.
    running: Vec<Running<A::Number>>,
    /// The places among those of the passes that slow the others now.
    slowing: Vec<usize>,
    /// By frame and then by pass.
    times: Vec<Times<A::Number>>,
    passes_left: [usize; FRAMES],
    completed_at: [A::Number; FRAMES],
}

impl<'a, N: Number, A: Assumed<Number = N>> Play<'a, A> {
    pub fn new(model: &'a FrameModel, queued: &'a QueuedFrame, assumed: &'a A) -> Self {
        Self {
            model,
            queued,
            assumed,
            now: 0.0.into(),
            cursors: Default::default(),
            running: Vec::with_capacity(16),
            slowing: Vec::with_capacity(8),
            times: Vec::with_capacity(FRAMES * model.passes.len()),
            passes_left: [model.passes.len(); FRAMES],
            completed_at: [f64::INFINITY.into(); FRAMES],
        }
    }

    /// The time from the first frame's end to the second's.
    pub fn second_ms(&mut self) -> N {
        self.complete(1) - self.complete(0)
    }

    /// Frames often come in cycles of long and short, so a whole cycle is timed.
    pub fn steady_ms(&mut self) -> N {
        let cycle = self.queued.frames_in_flight.max(2);
        (self.complete(LAST_FRAME) - self.complete(LAST_FRAME - cycle as usize)) / f64::from(cycle).into()
    }

    /// Plays on until `frame` is complete, and returns when it was.
    fn complete(&mut self, frame: usize) -> N {
        while self.passes_left[frame] > 0 {
            for queue in 0..MOST_QUEUES {
                while !self.cursors[queue].is_held && self.take_up_next(queue).is_some() {}
            }
            assert!(!self.running.is_empty(), "the order breaks a dependency");
            self.advance();
        }
        self.completed_at[frame]
    }

    /// Those of the passes of a frame that is complete.
    pub fn times(&self, frame: usize) -> &[Times<N>] {
        &self.times[frame * self.model.passes.len()..][..self.model.passes.len()]
    }

    /// Takes up the queue's next pass, if all that it waits for has ended.
    fn take_up_next(&mut self, queue: usize) -> Option<()> {
        let (Cursor { frame, next, running, last_end, .. }, passes) = (self.cursors[queue], &self.queued.queues[queue]);
        let &QueuedPass { pass, mut pause, waits } = passes.get(next).filter(|_| frame < FRAMES)?;
        if pause.is_some() && running > 0 {
            return None;
        }
        let (assumed, count, own) = (self.assumed, self.model.passes.len(), &self.model.passes[pass]);
        for &(producer, frames_ago) in waits.iter().flatten() {
            if let Some(earlier) = frame.checked_sub(frames_ago as usize) {
                let end = self.times.get(earlier * count + producer as usize)?.drained;
                end.is_finite().then_some(())?;
                pause = if end > last_end { Some(Pause::Wait) } else { pause };
            }
        }
        let is_async = queue != GRAPHICS.index();
        let (role, cost_ms) = (Role::of(own.bottleneck, is_async), own.cost_ms);
        if role.is_thin() && self.running.iter().filter(|it| it.role.is_thin()).count() >= MOST_THIN_AT_ONCE {
            return None;
        }
        let mut host_ms = N::from(0.0);
        if let Some(earlier) =
            frame.checked_sub(self.queued.frames_in_flight as usize).filter(|_| pause >= Some(Pause::Submit))
        {
            (self.passes_left[earlier] == 0).then_some(())?;
            host_ms = self.completed_at[earlier] + assumed.general(HostMs) - self.now;
        }

        let before = passes[next.checked_sub(1).unwrap_or(passes.len() - 1)].pass;
        let in_a_row = assumed.of_passes(InARow { passes: [before, pass], is_separated: pause.is_some() });
        let work_ms = N::from(cost_ms) + assumed.of_passes(CostOf { pass, is_async }) * cost_ms.into()
            - assumed.general(TimingMs(role))
            + in_a_row * cost_ms.min(self.model.passes[before].cost_ms).into();
        let work_ms = work_ms.held_within(LEAST_COST * cost_ms, f64::MAX);
        let tail =
            |_| (assumed.general(Tail(role)) + assumed.of_passes(TailOf(pass))).held_within(LEAST_SHARE, 0.9) * work_ms;
        let tail_ms = role.tail().map_or(0.0.into(), tail);
        let pause_ms = |pause| assumed.general(PauseMs(pause, pausing(queue))).held_within(0.0, f64::MAX);
        self.running.push(Running {
            frame,
            pass,
            queue,
            phase: PassPhase::Host,
            role,
            left_ms: host_ms,
            speed: 1.0.into(),
            pause_ms: pause.map_or(0.0.into(), pause_ms),
            work_ms: work_ms - tail_ms,
            tail_ms,
            has_met_draw: false,
        });
        if self.times.len() <= frame * count {
            let never = N::from(f64::INFINITY);
            self.times.resize(
                (frame + 1) * count,
                Times { ready: never, due: never, start: never, end: never, drained: f64::INFINITY },
            );
        }
        let latest = frame * count + pass;
        let (frame, next) = if next + 1 == passes.len() { (frame + 1, 0) } else { (frame, next + 1) };
        self.cursors[queue] = Cursor { frame, next, running: running + 1, is_held: true, last_end, latest };
        self.move_on(self.running.len() - 1);
        Some(())
    }

    /// Where the pass has its `times`.
    fn place(&self, it: &Running<N>) -> usize {
        it.frame * self.model.passes.len() + it.pass
    }

    /// A dispatch of another queue that fills the GPU.
    fn filling(&self, queue: usize) -> Option<&Running<N>> {
        self.running.iter().find(|it| it.queue != queue && it.phase == PassPhase::Work && it.role.tail().is_some())
    }

    /// Takes a running pass through all phases that are over. Returns whether it has ended.
    fn move_on(&mut self, index: usize) -> bool {
        loop {
            let it = &self.running[index];
            let is_over = match it.phase {
                PassPhase::Room => it.left_ms.value() <= INSTANT_MS || self.filling(it.queue).is_none(),
                PassPhase::Behind => !self.running[..index]
                    .iter()
                    .any(|earlier| earlier.queue == it.queue && it.role.queues_behind(earlier.role)),
                _ => it.left_ms.value() <= INSTANT_MS,
            };
            if !is_over {
                return false;
            }
            let (place, queue, mut role) = (self.place(it), it.queue, it.role);
            let mut launches = false;
            let (phase, left_ms) = match it.phase {
                PassPhase::Host => {
                    self.times[place].ready = self.now;
                    (PassPhase::Pause, it.pause_ms)
                }
                PassPhase::Pause => {
                    self.times[place].due = self.now;
                    self.race(index);
                    (PassPhase::Room, self.room_ms(&self.running[index]))
                }
                PassPhase::Room => {
                    launches = role.lets_launch();
                    (PassPhase::Behind, 0.0.into())
                }
                PassPhase::Behind => {
                    self.times[place].start = self.now;
                    (PassPhase::Work, it.work_ms)
                }
                PassPhase::Work => {
                    let Some(tail) = role.tail() else { return true };
                    (role, launches) = (tail, true);
                    (PassPhase::Work, it.tail_ms)
                }
            };
            self.cursors[queue].is_held &= !launches;
            let it = &mut self.running[index];
            (it.phase, it.left_ms, it.role) = (phase, left_ms, role);
        }
    }

    /// A signal often lets two queues go on at once. Some workgroups can then be stuck behind the other queue's work.
    fn race(&mut self, index: usize) -> Option<()> {
        let (queue, passes) = (self.running[index].queue, &self.model.passes);
        let is_rival = |it: &Running<N>| it.queue != queue && matches!(it.phase, PassPhase::Room | PassPhase::Work);
        let rival = self.running.iter().rposition(is_rival)?;
        let due = self.times[self.place(&self.running[rival])].due;
        let likelihood = Some(2.0 - (self.now.value() - due.value()) / DEAD_HEAT_MS).filter(|it| *it > 0.0)?.min(1.0);
        for [slowed, by] in [[index, rival], [rival, index]] {
            let (&Running { pass, role, .. }, it) = (&self.running[by], &self.running[slowed]);
            let share = self.assumed.general(DeadHeat([it.role, role]))
                + self.assumed.of_passes(DeadHeatInPair([it.pass, pass]));
            let it = &mut self.running[slowed];
            let last_ms = match it.phase {
                _ if it.role.tail().is_some() => &mut it.tail_ms,
                PassPhase::Work => &mut it.left_ms,
                _ => &mut it.work_ms,
            };
            let more_ms = share.held_within(0.0, 1.0) * (likelihood * passes[pass].cost_ms).into();
            *last_ms = *last_ms + more_ms;
        }
        Some(())
    }

    fn room_ms(&self, due: &Running<N>) -> N {
        let Some(filling) = self.filling(due.queue) else { return 0.0.into() };
        let began = self.times[self.place(filling)].start;
        if due.queue != GRAPHICS.index() && (self.now - began).value() < LAUNCH_MS {
            return 0.0.into();
        }
        let arrival = match Launcher::of(self.model.passes[due.pass].bottleneck) {
            Launcher::Compute if due.queue == GRAPHICS.index() => Arrival::Dispatch,
            Launcher::Compute => Arrival::AsyncDispatch,
            Launcher::Graphics if filling.has_met_draw => Arrival::LaterDraw,
            Launcher::Graphics => Arrival::FirstDraw,
            Launcher::Copy => Arrival::Copy,
        };
        let share = self.assumed.general(Room(arrival, filling.role))
            + self.assumed.of_passes(RoomInPair([due.pass, filling.pass]));
        share.held_within(LEAST_SHARE, 1.0) * self.model.passes[filling.pass].cost_ms.into()
    }

    /// Of all that slow a pass, the worst counts.
    fn speed(&self, index: usize) -> N {
        let is_slowed = matches!(self.running[index].phase, PassPhase::Pause | PassPhase::Work);
        let others = self.slowing.iter().filter(|&&other| is_slowed && other != index);
        let speed = others.map(|&other| self.speed_beside(index, other)).reduce(N::lesser);
        speed.map_or(1.0.into(), |speed| speed.held_within(LEAST_SPEED, 1.0))
    }

    fn speed_beside(&self, index: usize, other_index: usize) -> N {
        let (it, other, assumed) = (&self.running[index], &self.running[other_index], self.assumed);
        let role = if it.phase == PassPhase::Pause { pausing(it.queue) } else { it.role };
        let roles = [role, other.role];
        let mut speed = assumed.general(Speed(roles)) + assumed.of_passes(SpeedBeside(role, other.pass));
        if it.phase == PassPhase::Work {
            speed = speed + assumed.of_passes(SpeedOf(it.pass, other.role));
            speed = speed + assumed.of_passes(SpeedInPair([it.pass, other.pass]));
            if index < other_index {
                speed = speed + assumed.general(HeadStart(roles));
            }
            if self.cursors[it.queue].running > 1 && other.queue != it.queue {
                speed = speed + assumed.general(Company(roles));
            }
        }
        speed
    }

    /// Goes on to the next time at which a phase ends.
    fn advance(&mut self) {
        // Two thin passes stand for all, which keeps many of them from costing their square.
        let mut thin = 0;
        self.slowing.clear();
        for (index, it) in self.running.iter().enumerate().filter(|(_, it)| it.phase == PassPhase::Work) {
            thin += usize::from(it.role.is_thin());
            self.slowing.extend((!it.role.is_thin() || thin <= 2).then_some(index));
        }
        let (mut step, mut draws) = (N::from(f64::INFINITY), false);
        for index in 0..self.running.len() {
            let speed = self.speed(index);
            let it = &mut self.running[index];
            it.speed = speed;
            if it.phase != PassPhase::Behind {
                step = step.lesser(it.left_ms / speed);
            }
            draws |= it.phase == PassPhase::Work && it.role.draws();
        }
        self.now = self.now + step;
        for it in self.running.iter_mut().filter(|it| it.phase != PassPhase::Behind) {
            it.left_ms = it.left_ms - it.speed * step;
            it.has_met_draw |= draws && it.phase == PassPhase::Work;
        }
        // Work comes first, since its end can make room for a pass that was taken up earlier.
        for is_working in [true, false] {
            let mut index = 0;
            while index < self.running.len() {
                if (self.running[index].phase == PassPhase::Work) == is_working && self.move_on(index) {
                    self.end(index);
                } else {
                    index += 1;
                }
            }
        }
    }

    fn end(&mut self, index: usize) {
        let place = self.place(&self.running[index]);
        let Running { frame, queue, role, .. } = self.running.remove(index);
        self.times[place].end = self.now;
        let cursor = &mut self.cursors[queue];
        (cursor.running, cursor.last_end) = (cursor.running - 1, self.now.value());
        cursor.is_held &= role.lets_launch();
        if cursor.running == 0 {
            self.times[cursor.latest].drained = cursor.last_end;
        }
        self.passes_left[frame] -= 1;
        if self.passes_left[frame] == 0 {
            self.completed_at[frame] = self.now;
        }
    }
}

fn pausing(queue: usize) -> Role {
    if queue == GRAPHICS.index() { Role::GraphicsPause } else { Role::AsyncPause }
}
