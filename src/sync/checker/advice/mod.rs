//! Finds barrier entries that are needless or too wide.
//!
//! Each pair of conflicting accesses is credited to one entry that covers it, and an entry needs no more than its
//! credits. That misses chains, so the plan is judged again with all of the advice taken, and what breaks it is
//! withdrawn. Advice only takes away, so what holds for all of it together holds for any part of it.
//!
//! A stream cannot be judged again. `adviser` says what it gets instead.

mod adviser;
mod credits;
mod host;
mod narrowing;
mod open_entries;
mod tallies;
mod unseen;
mod witness;

pub use adviser::{CommandNote, StreamAdviser};
pub use tallies::{EntryAdvice, EntryTallies};
pub use unseen::Unseen;

use super::judgement::Judgement;
use super::log::Need;
use crate::sync::amendment::{self, Amendment};
use crate::sync::finding::Advice;
use crate::sync::plan::{Barrier, Plan};
use credits::{EntryIndex, Suspicion};
use rustc_hash::FxHashSet;

/// `judgement` is that of a plan with no findings.
pub fn advise(plan: &Plan, judgement: &Judgement) -> Vec<Advice> {
    let (Some(needs), Some(calls)) = (&judgement.log.needs, &judgement.log.calls) else { return Vec::new() };
    let index = EntryIndex::new(plan, calls);
    let mut advice = narrowing::propose(plan, &index.credits(needs));
    let gap = |need: &Need| (need.producer_actor.site, need.consumer.site, need.lacking);
    let never_met: FxHashSet<_> = needs.iter().filter(|need| !need.lacking.is_empty()).map(gap).collect();
    for suspicion in [Some(Suspicion::SameResource), Some(Suspicion::Global), Some(Suspicion::All), None] {
        let Some(Ok(again)) = (!advice.is_empty()).then(|| Judgement::of(&trial(plan, &advice), true)) else { break };
        let needs = again.log.needs.iter().flatten();
        let unmet: Vec<_> = needs.filter(|need| !need.lacking.is_empty() && !never_met.contains(&gap(need))).collect();
        if again.is_clean() && unmet.is_empty() && !again.log.is_out_of_room() {
            return advice;
        }
        let Some(suspects) = suspicion.map(|suspicion| index.suspects(&unmet, suspicion)) else { break };
        advice.retain(|advice| !suspects.contains(&advice.site));
    }
    Vec::new()
}

/// The plan with the advice taken. A needless entry is only emptied, so that all else keeps its site and its tick.
fn trial(plan: &Plan, advice: &[Advice]) -> Plan {
    let in_place = |change: &Amendment| match *change {
        Amendment::Remove(site) => Amendment::ReplaceBarrier(site, Barrier::default()),
        _ => change.clone(),
    };
    amendment::apply(plan, &advice.iter().flat_map(|advice| &advice.change).map(in_place).collect::<Vec<_>>())
}
