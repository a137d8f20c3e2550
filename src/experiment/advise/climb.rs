//! Hill climbing by measurement alone, which finds what the model cannot see.

use super::contest::Contest;
use super::space::ScheduleSpace;
use crate::error::Result;
use crate::sync::model::steps::signature;
use crate::sync::model::{FrameSchedule, moves};
use fastrand::Rng;
use std::collections::HashSet;

/// A climb that meets only known schedules so many times in a row has tried all that are near.
const MOST_REPEATS: usize = 200;
/// It then tries them once more, since one unlucky block is enough to lose.
const SWEEPS: usize = 2;
/// The leader is timed anew after so many challengers, or else one lucky block of its own would keep them all out.
const CHALLENGERS_A_READING: usize = 12;

/// Lets small changes challenge `leader`, whose settings must lead the contest. Returns the last leader's schedule.
pub fn climb(
    space: &ScheduleSpace,
    contest: &mut Contest,
    mut leader: FrameSchedule,
    until_seconds: f64,
    random: &mut Rng,
) -> Result<FrameSchedule> {
    let model = &space.model;
    for _ in 0..SWEEPS {
        let (mut seen, mut repeats) = (HashSet::from([signature(model, &leader)]), 0);
        while contest.stopwatch.seconds() < until_seconds && repeats < MOST_REPEATS {
            let mut next = (0..random.usize(1..=2)).fold(leader.clone(), |it, _| moves::neighbour(model, &it, random));
            if let Some(resource) = random.choice(model.crossing(&next)).filter(|_| random.u8(..8) == 0) {
                next.concurrent = &next.concurrent ^ &[resource].into();
            }
            if !seen.insert(signature(model, &next)) {
                repeats += 1;
                continue;
            }
            repeats = 0;
            if seen.len().is_multiple_of(CHALLENGERS_A_READING) {
                contest.retime_leader()?;
            }
            if contest.challenge(&space.settings(&next))?.has_won {
                leader = next;
            }
        }
    }
    Ok(leader)
}
