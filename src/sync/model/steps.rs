//! What the planner will make of a schedule, as far as its time goes: the waits, the submits and the barriers.

use super::frame::{FrameModel, FrameSchedule, Prerequisite};
use super::roles::{Launcher, Pause};
use crate::sync::masks::Stages;
use std::cmp::Reverse;
use std::hash::BuildHasher;

/// Graphics, compute and transfer.
pub(super) const MOST_QUEUES: usize = 3;

/// A pass at its place on a queue.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct QueuedPass {
    pub pass: usize,
    /// What stands between it and the pass before it.
    pub pause: Option<Pause>,
    /// For each other queue, the pass whose semaphore it waits for, and how many frames ago that ran.
    pub waits: [Option<(u32, u32)>; MOST_QUEUES],
}

/// All of a schedule that decides its time. It is the same however the queues' orders are interleaved.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct QueuedFrame {
    pub(super) queues: [Vec<QueuedPass>; MOST_QUEUES],
    pub(super) frames_in_flight: u32,
}

/// Equal for schedules that send the GPU the same.
pub fn signature(model: &FrameModel, schedule: &FrameSchedule) -> u64 {
    rustc_hash::FxBuildHasher.hash_one((queue_up(model, schedule), &schedule.concurrent))
}

pub fn queue_up(model: &FrameModel, schedule: &FrameSchedule) -> QueuedFrame {
    let placed = PlacedFrame { model, schedule, places: schedule.places() };
    let (count, ownership) = (model.passes.len(), model.ownership_waits(schedule));
    let mut queues: [Vec<QueuedPass>; MOST_QUEUES] = Default::default();
    queues[..model.families.len()].iter_mut().for_each(|queue| queue.reserve(count));
    // Passes that need nothing between them form a group. Each queue has an open one, and follows some of the others'.
    let (mut groups, mut open, mut followed) = (vec![0; count], [0; MOST_QUEUES], [[None; MOST_QUEUES]; MOST_QUEUES]);
    let (mut signals, mut awaited) = (placed.signals_for_later_frames(), Vec::with_capacity(count));
    for &pass in &schedule.order {
        let queue = placed.queue(pass);
        let handed_over = ownership.iter().filter(|wait| wait.reader == pass).map(|wait| &wait.needs);
        let (mut latest, mut stages) = ([None; MOST_QUEUES], [Stages::NONE; MOST_QUEUES]);
        let mut is_blocked = false;
        let needs = model.passes[pass].needs.iter().chain(handed_over);
        for need in needs.filter(|need| need.frames_ago < schedule.frames_in_flight) {
            let source = placed.queue(need.pass);
            if need.frames_ago == 0 && followed[queue][source] < Some(groups[need.pass]) {
                followed[queue][source] = Some(groups[need.pass]);
                is_blocked |= source != queue || groups[need.pass] == open[queue];
            }
            let producer = placed.last_to_change(pass, need);
            let source = placed.queue(producer);
            stages[source] |= need.stages;
            latest[source] = latest[source].max(Some((Reverse(need.frames_ago), placed.places[producer])));
        }
        open[queue] += usize::from(is_blocked);
        groups[pass] = open[queue];

        let mut waits = [None; MOST_QUEUES];
        for source in (0..MOST_QUEUES).filter(|&source| source != queue) {
            let Some(position @ (Reverse(frames_ago), place)) = latest[source] else { continue };
            let covers = |&(between, earlier, blocked): &([usize; 2], _, Stages)| {
                between == [queue, source] && earlier >= position && blocked.contains(stages[source])
            };
            if !awaited.iter().rev().any(covers) {
                awaited.push(([queue, source], position, stages[source]));
                waits[source] = Some((schedule.order[place] as u32, frames_ago));
                signals[schedule.order[place]] |= frames_ago == 0;
            }
        }
        let launcher = |pass: usize| Launcher::of(model.passes[pass].bottleneck);
        let pause = match queues[queue].last().filter(|_| waits.iter().all(Option::is_none)) {
            None => Some(Pause::Submit),
            Some(last) if is_blocked || placed.ends_with_barrier(last.pass) => Some(Pause::Barrier),
            Some(last) => (launcher(last.pass) != launcher(pass)).then_some(Pause::Drain),
        };
        queues[queue].push(QueuedPass { pass, pause, waits });
    }
    end_submits(&mut queues, &signals);
    QueuedFrame { queues, frames_in_flight: schedule.frames_in_flight }
}

/// A submit ends with each pass that `signals`, and a wait for any pass of a submit is one for its end.
fn end_submits(queues: &mut [Vec<QueuedPass>], signals: &[bool]) {
    let mut signallers = vec![0; signals.len()];
    for queue in queues.iter_mut() {
        let mut next = queue.len().saturating_sub(1);
        for place in (0..queue.len()).rev() {
            if signals[queue[place].pass] {
                next = place;
                queue.get_mut(place + 1).into_iter().for_each(|after| after.pause = Some(Pause::Submit));
            }
            signallers[queue[place].pass] = queue[next].pass as u32;
        }
    }
    let waits = queues.iter_mut().flatten().flat_map(|queued| queued.waits.iter_mut().flatten());
    waits.for_each(|(pass, _)| *pass = signallers[*pass as usize]);
}

struct PlacedFrame<'a> {
    model: &'a FrameModel,
    schedule: &'a FrameSchedule,
    places: Vec<usize>,
}

impl PlacedFrame<'_> {
    fn queue(&self, pass: usize) -> usize {
        self.schedule.queues[pass].index()
    }

    fn first(&self, passes: &[usize]) -> usize {
        *passes.iter().min_by_key(|&&pass| self.places[pass]).expect("there are some")
    }

    fn share_a_queue(&self, passes: &[usize]) -> bool {
        passes.iter().all(|&pass| self.queue(pass) == self.queue(passes[0]))
    }

    /// An image's first reader changes its layout, and the other readers follow that one in place of the writer.
    fn last_to_change(&self, pass: usize, need: &Prerequisite) -> usize {
        let transition = self.model.passes[need.pass].transitions.iter().find(|(image, _)| *image == need.resource);
        let first =
            transition.filter(|(_, readers)| self.share_a_queue(readers)).map(|(_, readers)| self.first(readers));
        first.filter(|&first| need.frames_ago > 0 || self.places[first] < self.places[pass]).unwrap_or(need.pass)
    }

    /// With readers on several queues, the writer has to change the layout. After a draw, that holds up only pixels,
    /// which keep their order anyway.
    fn ends_with_barrier(&self, pass: usize) -> bool {
        let pass = &self.model.passes[pass];
        Launcher::of(pass.bottleneck) != Launcher::Graphics
            && pass.transitions.iter().any(|(_, readers)| !self.share_a_queue(readers))
    }

    /// By pass. A frame cannot know which waits a later one will leave out, so it signals wherever one could be due.
    fn signals_for_later_frames(&self) -> Vec<bool> {
        let mut signals = vec![false; self.places.len()];
        for seam in self.model.seams.iter().filter(|seam| seam.frames < self.schedule.frames_in_flight) {
            let mut last_places = [None; MOST_QUEUES];
            for &pass in &seam.last_users {
                last_places[self.queue(pass)] = last_places[self.queue(pass)].max(Some(self.places[pass]));
            }
            last_places[self.queue(self.first(&seam.first_users))] = None;
            last_places.into_iter().flatten().for_each(|place| signals[self.schedule.order[place]] = true);
        }
        signals
    }
}

impl QueuedFrame {
    /// The share of the passes that follow another pass than they do in `other`, or are on another queue.
    pub fn distance(&self, other: &Self) -> f64 {
        let links = |frame: &Self| {
            let mut links = vec![(0, None); frame.queues.iter().map(Vec::len).sum()];
            for (queue, passes) in frame.queues.iter().enumerate() {
                passes.iter().fold(None, |before, it| {
                    links[it.pass] = (queue, before);
                    Some(it.pass)
                });
            }
            links
        };
        let (own, others) = (links(self), links(other));
        own.iter().zip(&others).filter(|(one, other)| one != other).count() as f64 / own.len() as f64
    }
}
