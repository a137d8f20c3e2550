//! What the planner will make of a schedule, as far as its time goes: the waits, the submits and the barriers.

use super::frame::{FrameModel, FrameSchedule, Prerequisite};
use std::cmp::Reverse;

/// What stands between a pass and the one before it on its queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Separator {
    Nothing,
    Barrier,
    Submit,
}

/// A pass at its place on a queue.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct QueuedPass {
    pub pass: usize,
    pub separator: Separator,
    /// Its semaphore waits, one at most for each other queue.
    pub waits: Vec<(usize, u32)>,
}

/// The passes of each queue, in order.
pub(super) fn queue_up(model: &FrameModel, schedule: &FrameSchedule) -> Vec<Vec<QueuedPass>> {
    let (places, ownership, count) = (schedule.places(), model.ownership_waits(schedule), model.families.len());
    let lateness = |need: &Prerequisite| (Reverse(need.frames_ago), places[need.pass]);
    let mut queues: Vec<Vec<QueuedPass>> = vec![Vec::new(); count];
    let (mut group_starts, mut awaited) = (vec![0; count], vec![None; count * count]);
    let (mut signals, mut latest) = (vec![false; places.len()], vec![None::<&Prerequisite>; count]);
    for (place, &pass) in schedule.order.iter().enumerate() {
        let queue = schedule.queues[pass].index();
        let handed_over = ownership.iter().filter(|wait| wait.reader == pass).map(|wait| &wait.needs);
        latest.fill(None);
        for need in model.passes[pass].needs.iter().chain(handed_over) {
            let latest = &mut latest[schedule.queues[need.pass].index()];
            if need.frames_ago < schedule.frames_in_flight && latest.map(lateness) < Some(lateness(need)) {
                *latest = Some(need);
            }
        }
        let (mut separator, mut waits) = (Separator::Nothing, Vec::new());
        for (source, need) in latest.iter().enumerate().filter_map(|(source, need)| Some((source, (*need)?))) {
            if source == queue {
                if need.frames_ago == 0 && places[need.pass] >= group_starts[queue] {
                    separator = separator.max(Separator::Barrier);
                }
            } else if awaited[queue * count + source] < Some(lateness(need)) {
                awaited[queue * count + source] = Some(lateness(need));
                (separator, signals[need.pass]) = (Separator::Submit, true);
                waits.push((need.pass, need.frames_ago));
            }
        }
        if separator != Separator::Nothing {
            group_starts[queue] = place;
        }
        queues[queue].push(QueuedPass { pass, separator, waits });
    }
    for queue in &mut queues {
        let mut follows_signal = true;
        for queued in queue {
            if std::mem::replace(&mut follows_signal, signals[queued.pass]) {
                queued.separator = Separator::Submit;
            }
        }
    }
    queues
}
