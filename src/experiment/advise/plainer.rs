//! Takes out of a search's winner all that does not pay, so that the advice asks for no more than it needs.

use super::contest::Contest;
use super::space::{ScheduleSpace, Workbench};
use crate::error::Result;
use crate::experiment::variant::Variant;
use crate::gpu::info::Capabilities;
use crate::settings::{NameList, Settings};
use crate::sync::model::simulation::frame_ms;
use crate::sync::model::{Contention, FrameSchedule};
use crate::sync::plan::ResourceId;
use crate::sync::strategy::Schedule;
use std::collections::BTreeSet;

/// A change that the model expects to cost less than this share of the frame is free.
const FREE: f64 = 0.0003;
const MOST_SWAPS_TRIED: usize = 3000;
/// CONCURRENT can cost a resource its compression, which no model shows. So up to this many are each tried without.
const MOST_TRIED_ALONE: usize = 8;

/// Lets plainer forms of the leader challenge it: in the written order, and with fewer resources CONCURRENT.
pub fn simplify(workbench: &Workbench, contest: &mut Contest, contention: &Contention) -> Result<()> {
    let space = workbench.space(&contest.leader)?;
    // A resource that only one family uses has no reason to be CONCURRENT.
    let mut schedule = FrameSchedule { concurrent: space.model.crossing(&space.start), ..space.start.clone() };
    contest.leader = space.settings(&schedule);
    for concurrent in [BTreeSet::new(), needed_concurrent(&space, schedule.clone(), contention)] {
        let plainer = FrameSchedule { concurrent, ..schedule.clone() };
        if contest.take_if_as_fast(&space.settings(&plainer))? {
            schedule = plainer;
            break;
        }
    }
    let is_few = (2..=MOST_TRIED_ALONE).contains(&schedule.concurrent.len());
    for resource in schedule.concurrent.clone().into_iter().filter(|_| is_few) {
        let mut plainer = schedule.clone();
        plainer.concurrent.remove(&resource);
        if contest.challenge(&space.settings(&plainer))?.has_won {
            schedule = plainer;
        }
    }

    let tidy = space.settings(&nearer_to_written(&space, schedule, contention));
    contest.take_if_as_fast(&tidy)?;
    for schedule in [Schedule::Overlap, Schedule::Declared] {
        let unordered = Settings { order: NameList::AUTO, schedule, ..contest.leader.clone() };
        if contest.challenge(&unordered)?.has_won {
            break;
        }
    }
    Ok(())
}

/// The resources that the model does not let go back to EXCLUSIVE for free.
fn needed_concurrent(
    space: &ScheduleSpace,
    mut schedule: FrameSchedule,
    contention: &Contention,
) -> BTreeSet<ResourceId> {
    let most_ms = frame_ms(&space.model, &schedule, contention) * (1.0 + FREE);
    for resource in schedule.concurrent.clone() {
        schedule.concurrent.remove(&resource);
        if frame_ms(&space.model, &schedule, contention) > most_ms {
            schedule.concurrent.insert(resource);
        }
    }
    schedule.concurrent
}

/// Swaps neighbours back into their written order, wherever the model says that this is free.
fn nearer_to_written(space: &ScheduleSpace, mut schedule: FrameSchedule, contention: &Contention) -> FrameSchedule {
    let (most_ms, mut tried) = (frame_ms(&space.model, &schedule, contention) * (1.0 + FREE), 0);
    loop {
        let before = schedule.order.clone();
        for place in 1..before.len() {
            if schedule.order[place - 1] > schedule.order[place] && tried < MOST_SWAPS_TRIED {
                schedule.order.swap(place - 1, place);
                tried += 1;
                if frame_ms(&space.model, &schedule, contention) > most_ms {
                    schedule.order.swap(place - 1, place);
                }
            }
        }
        if schedule.order == before {
            return schedule;
        }
    }
}

/// `best`, with the `given` value of each setting that makes no difference to what the GPU is sent.
pub fn without_idle_changes(mut best: Settings, given: &Settings, device: &Capabilities) -> Result<Settings> {
    let fingerprint = |settings: &Settings| Variant::new("", settings.clone()).fingerprint(device);
    let whole = fingerprint(&best)?;
    if fingerprint(given)? == whole {
        return Ok(given.clone());
    }
    for assignment in given.changes_from(&best).iter().rev() {
        let mut plainer = best.clone();
        plainer.assign(assignment)?;
        if fingerprint(&plainer)? == whole {
            best = plainer;
        }
    }
    Ok(best)
}
