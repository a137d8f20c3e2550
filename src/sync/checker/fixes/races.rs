//! Fixes for two accesses that nothing orders, or a write that does not reach the later access.
//!
//! Each function returns `None` where it knows of no fix.

use super::builder::{ANY_STAGE, FixBuilder};
use crate::sync::amendment::Amendment;
use crate::sync::checker::hazards::may_read_later;
use crate::sync::checker::log::{Evidence, Producer};
use crate::sync::checker::operation::InRenderPass;
use crate::sync::checker::stage_access::StageAccessSet;
use crate::sync::checker::validity::{fits_subpass, only_graphics};
use crate::sync::finding::{AccessKind, Problem};
use crate::sync::masks::{Accesses, Layout, Scope, Stages};
use crate::sync::plan::{Barrier, Command, Hazard, HostWait, Item, ResourceKind, Signal, Site, Wait};

const ALL_GRAPHICS: Scope = Scope::execution(Stages::ALL_GRAPHICS);

/// One producer that the consumer must follow, and the masks that would see to it.
struct Race<'a> {
    producer: &'a Producer,
    src: Scope,
    dst: Scope,
}

pub fn fix<'a>(fix: &mut FixBuilder, evidence: impl Iterator<Item = &'a Evidence> + Clone) -> Option<()> {
    let producers = evidence.clone().filter_map(|evidence| evidence.producer.as_ref());
    if fix.consumer.kind == AccessKind::Presentation {
        return before_presentation(fix, producers);
    }
    let mut races = Vec::new();
    for evidence in evidence {
        let producer = evidence.producer.as_ref()?;
        let memory =
            matches!(evidence.problem, Problem::Race { hazard: Hazard::ReadAfterWrite | Hazard::WriteAfterWrite, .. });
        let race = Race { producer, src: fix.source(producer, memory), dst: fix.destination(evidence.lacking, memory) };
        if evidence.lacking.meets(StageAccessSet::HOST) {
            before_host(fix, &race, evidence.lacking)?;
        }
        races.extend((!StageAccessSet::HOST.contains(evidence.lacking)).then_some(race));
    }
    let is_stuck = |race: &Race| is_beyond_own_masks(fix, race.producer);
    if races.iter().any(is_stuck) {
        return move_transition(fix, &races);
    }
    races.iter().try_for_each(|race| order(fix, race))
}

fn order(fix: &mut FixBuilder, race: &Race) -> Option<()> {
    let Race { producer, src, dst } = *race;
    if producer.actor.kind == AccessKind::Presentation {
        await_acquire(fix, dst, true)
    } else if producer.pairs.meets(StageAccessSet::HOST) {
        // The host reads once it has waited for that frame.
        (producer.frames_ago > 0).then(|| fix.push(Amendment::SetFramesInFlight(producer.frames_ago)))
    } else if producer.actor.queue != fix.consumer.queue {
        let signal = (fix.site_of(producer)?.submit, src.stages);
        fix.add_semaphore(signal, (fix.consumer.site.submit, dst.stages), producer.frames_ago);
        Some(())
    } else if producer.shares_render_pass(fix.consumer) {
        within_render_pass(fix, race)
    } else {
        on_one_queue(fix, race);
        Some(())
    }
}

/// Whether the consumer is an entry whose source masks count, in a call or on the way into a render pass.
fn has_source_masks(fix: &FixBuilder) -> bool {
    matches!(fix.consumer.site.item, Some(Item::Barrier(_) | Item::Incoming(_)))
        && fix.consumer.kind != AccessKind::Acquire
}

fn on_one_queue(fix: &mut FixBuilder, &Race { producer, src, dst }: &Race) {
    let is_initial = |position: InRenderPass| position.previous_subpass.is_none();
    let is_transition = fix.consumer.kind.is_transition();
    let has_destination_masks = |site: &Site| {
        let is_barrier = matches!(fix.plan.command_at(*site), Some(Command::Barrier(_)));
        matches!(producer.actor.kind, AccessKind::LayoutTransition | AccessKind::Acquire)
            && (is_barrier || matches!(site.item, Some(Item::Outgoing(_))))
    };
    if has_source_masks(fix) {
        fix.widen_entry(fix.consumer.site, [src, Scope::NONE]);
    } else if let Some(position) = fix.consumer.render_pass.filter(|&position| is_transition && is_initial(position)) {
        fix.add_dependency([None, position.subpass], [src, Scope::NONE]);
    } else if let Some(site) =
        fix.site_of(producer).filter(|site| !is_transition && !producer.is_merged && has_destination_masks(site))
    {
        fix.widen_entry(site, [Scope::NONE, dst]);
    } else {
        fix.add_barrier(fix.before_consumer(), [src, dst]);
    }
}

/// Whether the consumer is a transition that no change to its own masks can order after the producer: the two are
/// entries of one call, or it is an event's and the set comes too early to help.
fn is_beyond_own_masks(fix: &FixBuilder, producer: &Producer) -> bool {
    let is_event = matches!(fix.plan.command_at(fix.consumer.site), Some(Command::WaitEvent { .. }));
    let is_near = producer.actor.queue == fix.consumer.queue && producer.actor.kind != AccessKind::Presentation;
    matches!(fix.consumer.site.item, Some(Item::Barrier(_)))
        && (producer.is_in_same_command(fix.consumer) || (is_event && (producer.is_after_set || !is_near)))
}

/// Gives the consumer a barrier of its own, right after its call.
fn move_transition(fix: &mut FixBuilder, races: &[Race]) -> Option<()> {
    let (site, mut moved) = (fix.consumer.site, fix.plan.barrier_at(fix.consumer.site)?.clone());
    for race in races {
        let producer = race.producer;
        if producer.actor.kind == AccessKind::Presentation {
            await_acquire(fix, ANY_STAGE, false)?;
        } else if producer.actor.queue != fix.consumer.queue || producer.pairs.meets(StageAccessSet::HOST) {
            order(fix, race)?;
        } else if fix.consumer.kind == AccessKind::Acquire {
            let barrier = Barrier { src: race.src, dst: ANY_STAGE, ..Barrier::default() };
            fix.push(Amendment::Insert(fix.after(fix.consumer), Command::Barrier(vec![barrier])));
        } else {
            moved.src = moved.src | race.src;
        }
    }
    fix.change_entry(site, |entry| {
        (entry.old_layout, entry.new_layout, entry.transfer) = (Layout::UNDEFINED, Layout::UNDEFINED, None)
    });
    fix.push(Amendment::Insert(fix.after(fix.consumer), Command::Barrier(vec![moved])));
    Some(())
}

fn within_render_pass(fix: &mut FixBuilder, &Race { producer, src, dst }: &Race) -> Option<()> {
    let (earlier, later) = (producer.actor.render_pass?, fix.consumer.render_pass?);
    let (from_transition, to_transition) = (producer.actor.kind.is_transition(), fix.consumer.kind.is_transition());
    let Some((_, rendering)) = fix.rendering() else {
        // A pass that states its own dependencies.
        match to_transition {
            true if from_transition => return None,
            true => only_graphics(src.stages).ok().map(|()| fix.widen_entry(fix.consumer.site, [src, Scope::NONE]))?,
            false => {
                only_graphics(dst.stages).ok().map(|()| fix.widen_entry(producer.actor.site, [Scope::NONE, dst]))?
            }
        }
        return Some(());
    };
    only_graphics(src.stages | dst.stages).ok()?;
    let first = earlier.subpass?;
    if from_transition && earlier.subpass != later.subpass {
        // Only a chain from the dependencies that lead into its subpass comes after a transition.
        fix.add_dependency([earlier.previous_subpass, earlier.subpass], [Scope::NONE, ALL_GRAPHICS]);
    }
    if to_transition {
        // A transition follows only the dependencies that lead from the attachment's previous subpass.
        let previous = later.previous_subpass.filter(|&previous| first <= previous)?;
        if first < previous {
            fix.add_dependency([Some(first), Some(previous)], [src, ALL_GRAPHICS]);
        }
        fix.add_dependency(
            [Some(previous), later.subpass],
            [if first < previous { ALL_GRAPHICS } else { src }, Scope::NONE],
        );
    } else if earlier.subpass != later.subpass {
        fix.add_dependency([earlier.subpass, later.subpass], [src, dst]);
    } else if from_transition {
        fix.add_dependency([earlier.previous_subpass, later.subpass], [Scope::NONE, dst]);
    } else {
        fits_subpass(rendering, src.stages, dst.stages).ok().filter(|()| fix.consumer.kind == AccessKind::Pass)?;
        fix.add_barrier(fix.consumer.site.holder(), [src, dst]);
        if rendering.dependencies.is_some() {
            fix.add_dependency([later.subpass; 2], [src, dst]);
        }
    }
    Some(())
}

/// The host must wait for the producer and, to read, needs a barrier to HOST_READ too.
fn before_host(fix: &mut FixBuilder, &Race { producer, src, .. }: &Race, lacking: StageAccessSet) -> Option<()> {
    let is_on_device = producer.actor.kind != AccessKind::Presentation && !producer.pairs.meets(StageAccessSet::HOST);
    let site = fix.site_of(producer).filter(|_| is_on_device && fix.consumer.render_pass.is_none())?;
    let (reads, after) = (lacking.contains(StageAccessSet::HOST_READ), fix.after(&producer.actor));
    let shows_it = |entry: &Barrier| {
        let covers = entry.region.is_none_or(|region| region == fix.consumer.region && producer.frames_ago == 0);
        let is_plain = entry.transfer.is_none() && !entry.changes_layout();
        let masks = [(entry.src, producer.pairs), (entry.dst, StageAccessSet::HOST_READ)];
        covers && is_plain && masks.iter().all(|&(scope, pairs)| StageAccessSet::of(scope).contains(pairs))
    };
    let next = fix.plan.command_at(after).filter(|command| matches!(command, Command::Barrier(_)));
    if reads && !next.is_some_and(|command| command.barriers().any(shows_it)) {
        let barrier = Barrier { src, dst: Scope::new(Stages::HOST, Accesses::HOST_READ), ..Barrier::default() };
        fix.push(Amendment::Insert(after, Command::Barrier(vec![barrier])));
    }
    let (before, frames_ago) = (fix.before_consumer(), producer.frames_ago);
    let own = &fix.plan.submits[before.submit];
    let fence = fix.plan.submits[site.submit].fence.filter(|_| frames_ago > 0 || site.submit < before.submit);
    let has_waited = fence.is_some_and(|fence| own.host_waits.contains(&HostWait::Fence { fence, frames_ago }))
        || fix.plan.frames_in_flight.is_some_and(|frames| frames <= frames_ago);
    if reads && (has_waited || (fix.consumer.region.frames_ago == 0 && may_read_later(fix.plan, own))) {
        return Some(());
    }
    (!fix.stalled).then(|| fix.push(Amendment::AddFence { signalled_by: site.submit, before, frames_ago }))
}

/// Orders the consumer after the wait for a swapchain's `acquired` semaphore.
fn await_acquire(fix: &mut FixBuilder, dst: Scope, may_widen_entry: bool) -> Option<()> {
    let (plan, own) = (fix.plan, fix.consumer.site.submit);
    let ResourceKind::Swapchain { acquired, .. } = plan.resources[fix.consumer.region.resource].kind else {
        return None;
    };
    let waited = plan.submits.iter().enumerate().find_map(|(index, submit)| {
        let place = submit.waits.iter().position(|wait| wait.semaphore == acquired && wait.frames_ago == 0)?;
        Some((Site::of_submit(index).at(Item::Wait(place)), submit.waits[place].stages))
    });
    match waited {
        Some((site, stages)) if site.submit <= own && plan.submits[site.submit].queue == fix.consumer.queue => {
            let stages = stages & !(Stages::BOTTOM_OF_PIPE | Stages::HOST);
            let is_initial = fix
                .consumer
                .render_pass
                .filter(|it| fix.consumer.kind.is_transition() && it.previous_subpass.is_none());
            match is_initial {
                _ if stages.is_empty() || !may_widen_entry => fix.widen_stages(site, dst.stages),
                _ if has_source_masks(fix) => {
                    fix.widen_entry(fix.consumer.site, [Scope::execution(stages), Scope::NONE])
                }
                Some(position) => fix.add_dependency([None, position.subpass], [Scope::execution(stages), Scope::NONE]),
                None => fix.widen_stages(site, dst.stages),
            }
        }
        Some((site, _)) if site.submit < own && !fix.stalled => {
            fix.add_semaphore((site.submit, Stages::ALL_COMMANDS), (own, dst.stages), 0);
        }
        Some((site, _)) if site.submit < own => return None,
        _ => {
            waited.inspect(|&(site, _)| fix.push(Amendment::Remove(site)));
            fix.push(Amendment::AddWait(own, Wait::new(acquired, dst.stages)));
        }
    }
    Some(())
}

/// The signal of `presented` must follow every write, so it moves to the last of them if that comes later.
fn before_presentation<'a>(fix: &mut FixBuilder, producers: impl Iterator<Item = &'a Producer> + Clone) -> Option<()> {
    let (plan, signal) = (fix.plan, fix.consumer.site);
    let last = producers.clone().map(|producer| producer.actor.site.submit).fold(signal.submit, usize::max);
    if last > signal.submit {
        let presented = plan.submits[signal.submit].signals[signal.item?.index()].semaphore;
        fix.push(Amendment::Remove(signal));
        fix.push(Amendment::AddSignal(last, Signal::new(presented, Stages::ALL_COMMANDS)));
        // What the signal came after so far, it must still come after.
        if plan.submits[last].queue != fix.consumer.queue {
            fix.add_semaphore((signal.submit, Stages::ALL_COMMANDS), (last, Stages::ALL_COMMANDS), 0);
        }
    }
    for producer in producers {
        let stages = fix.source(producer, false).stages;
        if producer.actor.queue != plan.submits[last].queue {
            fix.add_semaphore((producer.actor.site.submit, stages), (last, Stages::ALL_COMMANDS), 0);
        } else if last == signal.submit {
            fix.widen_stages(signal, stages);
        }
    }
    (!fix.stalled).then_some(())
}
