//! Judges an access of a pass, or a load or store operation, against the history of a cell, and adds it to that.

use super::cell_map::VisitPurpose;
use super::clock::{Clock, Guarantees, Mark, Sequence, Tick};
use super::history::{History, PastAccess, Position, remember};
use super::log::{Conflict, Consumer, Log};
use super::operation::{Access, Contents, Phase};
use super::stage_access::StageAccessSet;
use crate::sync::finding::{AccessKind, Missing};
use crate::sync::masks::{Accesses, Stages};
use crate::sync::plan::{Hazard, Plan, QueueId, Reach, Submit};

/// What the host knew when it submitted a batch.
#[derive(Clone, Debug, Default)]
pub struct HostKnowledge {
    /// What it has waited for.
    pub complete: Clock,
    /// What was known at the global barriers to HOST_READ that it has waited for.
    pub shown: Clock,
}

/// Whether a read on the host that `submit` lists may be meant for later, once the host has waited for the frame.
/// It is not, where the submit states a wait of its own for work of this frame.
pub fn may_read_later(plan: &Plan, submit: &Submit) -> bool {
    (plan.frames_in_flight.is_some() || plan.serialize) && submit.host_waits.iter().all(|wait| wait.frames_ago() > 0)
}

/// One access, and all that is known when it is made.
pub struct AccessCheck<'a> {
    pub access: &'a Access,
    pub position: Position<'a>,
    pub host: &'a HostKnowledge,
    /// Every queue's, if the host can put off a read until it has waited for this frame.
    pub all_queues: Option<&'a [Guarantees]>,
    /// When the render pass instance began, if it is in one.
    pub render_pass_begin: Option<Tick>,
}

impl AccessCheck<'_> {
    pub fn apply(&self, log: &mut Log, consumer: &Consumer, history: &mut History) {
        match (self.access.phase, self.access.writes) {
            (Phase::Remember, _) => {}
            (_, false) => self.judge_read(log, consumer, history),
            (_, true) => self.judge_write(log, consumer, history),
        }
        if self.access.phase != Phase::Judge {
            self.remember(consumer, history);
        }
    }

    /// Accesses through different aliases must be ordered, and the earlier's writes available ("Memory Aliasing").
    pub fn follow_alias(&self, log: &mut Log, consumer: &Consumer, history: &History) {
        let is_earlier = |earlier: &&PastAccess| earlier.mark.tick != consumer.tick;
        let hazard = if self.access.writes { Hazard::WriteAfterWrite } else { Hazard::ReadAfterWrite };
        for write in history.writes.iter().filter(is_earlier) {
            // What the host would read there is lost contents, which is reported as that.
            let pairs = self.access.begins - StageAccessSet::HOST_READ;
            self.follow(log, consumer, write, pairs, hazard, Missing::Availability);
        }
        for read in history.reads.iter().filter(is_earlier).filter(|_| self.access.writes) {
            self.follow(log, consumer, read, self.access.begins, Hazard::WriteAfterRead, Missing::Order);
        }
    }

    fn judge_read(&self, log: &mut Log, consumer: &Consumer, history: &mut History) {
        for write in history.writes.iter_mut().filter(|write| write.mark.tick != consumer.tick) {
            let pairs = self.unordered_by_render_pass(write) - StageAccessSet::HOST;
            self.follow(log, consumer, write, pairs, Hazard::ReadAfterWrite, Missing::Visibility);
            // A read that may pass the write by has seen to nothing, unless the dependency for it is there.
            let counts = || {
                self.access.actor.reach == Reach::All
                    || write.actor.must_meet(&self.access.actor)
                    || !self.lacks(write, PastAccess::invisible)
            };
            if !pairs.is_empty() && !self.is_atomic_like(write) && counts() {
                write.first_read.get_or_insert(consumer.tick);
                if self.access.actor.kind == AccessKind::LoadOp {
                    write.last_load = consumer.tick;
                }
            }
        }
        // A stream does not show whether the host's memory is coherent, so its reads need only be ordered.
        if self.access.begins.meets(StageAccessSet::HOST) && log.is_stream {
            for write in &history.writes {
                self.follow(log, consumer, write, StageAccessSet::HOST_READ, Hazard::ReadAfterWrite, Missing::Order);
            }
        } else if self.access.begins.meets(StageAccessSet::HOST) {
            self.read_on_host(log, consumer, history);
        }
    }

    /// The host reads at once what it has already been shown, and the rest of this frame's copy after its wait for the frame.
    fn read_on_host(&self, log: &mut Log, consumer: &Consumer, history: &mut History) {
        let (pairs, mut is_put_off) = (StageAccessSet::HOST_READ, false);
        let all_queues = self.all_queues.filter(|_| consumer.actor.region.frames_ago == 0);
        for write in history.writes.iter().filter(|write| write.mark.tick != consumer.tick) {
            let will_be_shown = |(queue, guarantees)| {
                write.not_shown(pairs, Position { queue: QueueId::new(queue), subpass: None, guarantees }).is_empty()
            };
            let is_shown = write.is_available(&self.host.shown) || write.is_shown_to(&self.host.complete);
            let can_wait = !is_shown && all_queues.is_some_and(|all| all.iter().enumerate().any(will_be_shown));
            is_put_off |= !is_shown && all_queues.is_some();
            let is_ordered = all_queues.is_some() || write.is_complete(&self.host.complete);
            let conflict = Conflict {
                hazard: Hazard::ReadAfterWrite,
                required: Missing::Visibility,
                pairs,
                lacking: if is_shown || can_wait { StageAccessSet::NONE } else { pairs },
                missing: if is_ordered { Missing::Visibility } else { Missing::Order },
                is_unaided: false,
            };
            log.conflict(write, consumer, conflict);
        }
        match self.access.phase {
            _ if !is_put_off => {}
            Phase::Both => remember(&mut history.reads, self.past(consumer, pairs)),
            _ => history.reads.push(self.past(consumer, pairs)),
        }
    }

    fn judge_write(&self, log: &mut Log, consumer: &Consumer, history: &History) {
        let is_own = |earlier: &PastAccess| earlier.mark.tick == consumer.tick;
        for read in history.reads.iter().filter(|read| !is_own(read)) {
            let pairs = self.unordered_by_render_pass(read);
            self.follow(log, consumer, read, pairs, Hazard::WriteAfterRead, Missing::Order);
        }
        let may_pass_a_read =
            history.may_pass_a_read(consumer.actor, |read| !is_own(read) && self.lacks(read, PastAccess::unordered));
        let is_partial = self.access.actor.reach != Reach::All;
        for write in history.writes.iter().filter(|write| !is_own(write)) {
            let pairs = self.unordered_by_render_pass(write);
            let required = match write.first_read {
                // This write follows that read, which followed the earlier write.
                Some(read) if read != consumer.tick && !self.access.actor.atomic && !may_pass_a_read => continue,
                // The use's own read has been reported already.
                Some(_) if log.has_case(consumer.actor, Hazard::ReadAfterWrite) => continue,
                None if is_partial
                    && !self.is_atomic_like(write)
                    && log.has_case(consumer.actor, Hazard::ReadAfterWrite) =>
                {
                    continue;
                }
                Some(_) => Missing::Availability,
                // What a release leaves is undefined, so there is nothing to see.
                None if write.actor.kind == AccessKind::Release => Missing::Availability,
                None => Missing::Visibility,
            };
            self.follow(log, consumer, write, pairs, Hazard::WriteAfterWrite, required);
        }
    }

    fn remember(&self, consumer: &Consumer, history: &mut History) {
        let actor = &self.access.actor;
        // An atomic has not been judged against other atomics, so it cannot take their place.
        if self.access.writes && !actor.atomic && actor.reach != Reach::Spill {
            // Later accesses must also follow what this write neither follows nor must meet.
            let is_own = |earlier: &PastAccess| earlier.mark.tick == consumer.tick;
            history.writes.retain(|write| {
                is_own(write) || (!write.actor.must_meet(actor) && self.lacks(write, PastAccess::unavailable))
            });
            // Any barrier may order a read, so advice cannot do with a meeting that is only assumed.
            history.reads.retain(|read| {
                let may_miss = actor.reach != Reach::All || !read.actor.must_meet(actor);
                is_own(read) || (may_miss && self.lacks(read, PastAccess::unordered))
            });
        }
        let list = if self.access.writes { &mut history.writes } else { &mut history.reads };
        self.records(consumer).for_each(|record| remember(list, record));
    }

    /// Whether some of the access is `lacking` what it needs of an earlier one.
    fn lacks(
        &self,
        earlier: &PastAccess,
        lacking: fn(&PastAccess, StageAccessSet, Position) -> StageAccessSet,
    ) -> bool {
        !earlier.is_complete(&self.host.complete)
            && !lacking(earlier, self.unordered_by_render_pass(earlier), self.position).is_empty()
    }

    fn is_atomic_like(&self, earlier: &PastAccess) -> bool {
        earlier.actor.atomic && self.access.actor.atomic
    }

    /// What the access adds to a history. Submitting makes the host's writes visible, so they leave nothing.
    pub fn records(&self, consumer: &Consumer) -> impl Iterator<Item = PastAccess> {
        (self.access.ends - StageAccessSet::HOST).each().map(|pair| self.past(consumer, pair))
    }

    /// Two plain reads with the same purpose do the same to a cell.
    pub fn purpose(&self) -> VisitPurpose {
        let Access { ref actor, writes, phase, begins: pairs, rect, layout, contents, .. } = *self.access;
        let is_plain = actor.kind == AccessKind::Pass
            && !actor.atomic
            && actor.reach != Reach::Perhaps
            && !pairs.meets(StageAccessSet::HOST);
        if writes || contents == Contents::Discards {
            VisitPurpose::Change
        } else if is_plain && phase == Phase::Both && rect.is_none() {
            let sequence = self.position.subpass.unwrap_or(Sequence::Queue(self.position.queue));
            VisitPurpose::Read { sequence, pairs, layout, needs_contents: contents == Contents::Needs }
        } else {
            VisitPurpose::Look
        }
    }

    fn past(&self, consumer: &Consumer, pairs: StageAccessSet) -> PastAccess {
        let mark = Mark { sequence: Sequence::Queue(self.position.queue), pairs, tick: consumer.tick };
        PastAccess::new(consumer.actor, consumer.frame, mark, self.position.subpass)
    }

    /// The access's pairs that the render pass does not order after `earlier` by itself.
    fn unordered_by_render_pass(&self, earlier: &PastAccess) -> StageAccessSet {
        let pairs = self.access.begins;
        let Some(begin) = self.render_pass_begin else { return pairs };
        let (in_instance, kind) = (earlier.subpass.is_some(), earlier.actor.kind);
        let (attachment, input) =
            (StageAccessSet::attachment_accesses(), StageAccessSet::of_accesses(Accesses::INPUT_ATTACHMENT_READ));
        if self.access.actor.kind == AccessKind::StoreOp {
            // A store follows what went through the attachment, and its own subpass's fragment shaders.
            let fragments = StageAccessSet::of_stages(Stages::FRAGMENT_SHADER);
            let followed = attachment | if earlier.subpass == self.position.subpass { fragments } else { input };
            return if in_instance && followed.contains(earlier.mark.pairs) { StageAccessSet::NONE } else { pairs };
        }
        // The load operation comes before every draw, and has been judged against the writes before it.
        let was_loaded = earlier.last_load > begin || (in_instance && kind == AccessKind::LoadOp);
        if was_loaded && self.access.actor.kind == AccessKind::Pass {
            return pairs - attachment - input;
        }
        let in_rasterization_order = earlier.subpass == self.position.subpass
            && kind == AccessKind::Pass
            && attachment.contains(earlier.mark.pairs);
        if in_rasterization_order { pairs - StageAccessSet::coherent_attachment_accesses() } else { pairs }
    }

    fn follow(
        &self,
        log: &mut Log,
        consumer: &Consumer,
        earlier: &PastAccess,
        pairs: StageAccessSet,
        hazard: Hazard,
        required: Missing,
    ) {
        if pairs.is_empty() || !log.is_reporting() {
            return;
        }
        let (order, is_stream) = (&self.position.guarantees.order, log.is_stream);
        let is_unaided = || is_stream && order.lacking(pairs, |clock| earlier.is_over_unaided(clock)).is_empty();
        if earlier.is_complete(&self.host.complete) {
            if is_stream && !earlier.is_over_unaided(&self.host.complete) {
                log.met_by_luck(earlier, consumer, pairs, required, is_unaided());
            }
            return;
        }
        // The host has not waited for it, and nothing else holds the host up.
        let (on_host, on_device) = (pairs & StageAccessSet::HOST, pairs - StageAccessSet::HOST);
        let lacking = on_host
            | match required {
                Missing::Order => earlier.unordered(on_device, self.position),
                Missing::Availability => earlier.unavailable(on_device, self.position),
                Missing::Visibility => earlier.invisible(on_device, self.position),
            };
        let is_ordered = on_host.is_empty() && earlier.unordered(lacking, self.position).is_empty();
        let missing = if is_ordered { required } else { Missing::Order };
        log.conflict(
            earlier,
            consumer,
            Conflict { hazard, required, pairs, lacking, missing, is_unaided: is_unaided() },
        );
    }
}
