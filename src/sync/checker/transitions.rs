//! Judges a layout transition, a release or an acquire against the history of a cell, and adds it to that.

use super::clock::{Clock, Mark, Sequence};
use super::history::{History, PastAccess, remember};
use super::log::{Conflict, Consumer, Log};
use super::stage_access::StageAccessSet;
use crate::sync::finding::{AccessKind, Missing};
use crate::sync::plan::Hazard;

/// One transition, between the two halves of its dependencies.
pub struct TransitionCheck<'a> {
    /// What is known once their first scopes are complete, and their availability operations done.
    pub clock: &'a Clock,
    /// Their second scopes, each with the pairs that it makes memory visible to.
    pub second_scopes: &'a [(Mark, StageAccessSet)],
    pub subpass: Option<Sequence>,
    /// What the host has waited for.
    pub host: &'a Clock,
}

impl TransitionCheck<'_> {
    /// `is_matched` is false for an acquire that answers no release, and so has nothing to be ordered after.
    pub fn apply(&self, log: &mut Log, consumer: &Consumer, history: &mut History, is_matched: bool) {
        if consumer.actor.kind != AccessKind::Acquire {
            self.follow_all(log, consumer, history);
        } else if is_matched {
            for release in &history.writes {
                self.follow(log, consumer, release, Hazard::Ownership, Missing::Order);
            }
        }
        // The order of two transitions says nothing to other commands, since a driver may skip either. So one that
        // is not ordered in any other way stays, for later accesses to follow.
        history.writes.retain(|write| {
            // What the host knows only by luck is in the clock too, and says nothing of another run.
            let is_lucky = log.is_stream && write.is_complete(self.host) && !write.is_over_unaided(self.host);
            let is_over = write.is_complete(self.clock) || write.is_complete(self.host);
            in_turn(write, consumer) && write.first_read.is_none() && (is_lucky || !is_over)
        });
        history.reads.clear();
        let (sequence, pairs) = (Sequence::Queue(consumer.actor.queue), StageAccessSet::BOTTOM);
        let mut write = PastAccess::new(
            consumer.actor,
            consumer.frame,
            Mark { sequence, pairs, tick: consumer.tick },
            self.subpass,
        );
        for &(second_scope, visible_to) in self.second_scopes {
            write.make_visible(second_scope, visible_to);
        }
        remember(&mut history.writes, write);
    }

    pub fn follow_all(&self, log: &mut Log, consumer: &Consumer, history: &History) {
        for read in &history.reads {
            self.follow(log, consumer, read, Hazard::WriteAfterRead, Missing::Order);
        }
        let is_aliased = consumer.is_in_alias();
        let may_pass_a_read = history
            .may_pass_a_read(consumer.actor, |read| !read.is_complete(self.clock) && !read.is_complete(self.host));
        for write in &history.writes {
            let is_unread = write.first_read.is_none() || may_pass_a_read;
            if is_aliased || (is_unread && !in_turn(write, consumer)) {
                self.follow(log, consumer, write, Hazard::WriteAfterWrite, Missing::Availability);
            } else if log.is_stream && is_unread && write.is_complete(self.clock) {
                // Later accesses follow that transition through this one, so advice must keep their order.
                self.follow(log, consumer, write, Hazard::WriteAfterWrite, Missing::Order);
            }
        }
    }

    fn follow(&self, log: &mut Log, consumer: &Consumer, earlier: &PastAccess, hazard: Hazard, required: Missing) {
        if !log.is_reporting() {
            return;
        }
        if earlier.is_complete(self.host) {
            if log.is_stream && !earlier.is_over_unaided(self.host) {
                log.met_by_luck(earlier, consumer, StageAccessSet::TOP, required, earlier.is_over_unaided(self.clock));
            }
            return;
        }
        let is_ordered = earlier.is_complete(self.clock);
        let is_met = is_ordered && (required == Missing::Order || earlier.is_available(self.clock));
        let pairs = StageAccessSet::TOP;
        let conflict = Conflict {
            hazard,
            required,
            pairs,
            lacking: if is_met { StageAccessSet::NONE } else { pairs },
            missing: if is_ordered { required } else { Missing::Order },
            is_unaided: earlier.is_over_unaided(self.clock),
        };
        log.conflict(earlier, consumer, conflict);
    }
}

/// A queue's layout transitions run in submission order ("Image Layout Transitions").
fn in_turn(earlier: &PastAccess, consumer: &Consumer) -> bool {
    [earlier.actor.kind, consumer.actor.kind] == [AccessKind::LayoutTransition; 2]
        && earlier.actor.queue == consumer.actor.queue
}
