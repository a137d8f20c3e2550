//! Fixes for a wrong layout, lost contents and ownership.
//!
//! Each function returns `None` where it knows of no fix.

use super::builder::FixBuilder;
use crate::sync::amendment::Amendment;
use crate::sync::checker::cell::TransferHalf;
use crate::sync::checker::log::{Case, Evidence, Producer};
use crate::sync::checker::spans::ranges_of;
use crate::sync::finding::{AccessKind, Mismatch, Problem};
use crate::sync::masks::{Layout, Scope, Stages};
use crate::sync::plan::{Attachment, Barrier, Command, Hazard, LoadOp, Range, Region, StoreOp, Transfer};

pub fn fix(fix: &mut FixBuilder, case: &Case) -> Option<()> {
    match case.evidence[0].problem.hazard() {
        Hazard::Ownership => {
            let transfers = case.evidence.iter().try_for_each(|evidence| transfer(fix, case, evidence));
            if transfers.is_none() || case.is_cut_short {
                fix.replace_by(Amendment::MakeConcurrent(fix.consumer.region.resource));
            }
            // Buffers that share memory share their owner, and one of them cannot decide for the rest.
            transfers.or(fix.plan.resources[fix.consumer.region.resource].binding.is_none().then_some(()))
        }
        _ if case.is_cut_short => None,
        Hazard::Layout => layout(fix, &case.evidence),
        _ => keep_contents(fix, &case.evidence),
    }
}

fn parts(fix: &FixBuilder, evidence: &Evidence) -> Vec<Range> {
    ranges_of(&fix.plan.resources[fix.consumer.region.resource].kind, &evidence.spans)
}

/// The source masks of a new transition on the consumer's queue.
fn source_after(fix: &FixBuilder, last_use: Option<&Producer>) -> Scope {
    last_use.map_or(Scope::NONE, |last_use| fix.source(last_use, true))
}

/// Whether something in the consumer's own command or render pass may have put the cell in its state, so that a new
/// barrier ahead of that would not help.
fn is_own_doing(fix: &FixBuilder, evidence: &Evidence) -> bool {
    let Some(command) = fix.plan.command_at(fix.before_consumer()) else {
        // Presentation comes last, whichever submit signals it.
        let later = fix.plan.submits[fix.consumer.site.submit + 1..].iter().flat_map(|submit| &submit.commands);
        return fix.stalled
            || later.flat_map(Command::regions).any(|region| region.resource == fix.consumer.region.resource);
    };
    let resource = &fix.plan.resources[fix.consumer.region.resource];
    let overlaps = |region: Region| {
        let is_alias = resource.binding.is_some() && fix.plan.resources[region.resource].binding.is_some();
        match region.resource == fix.consumer.region.resource {
            true => parts(fix, evidence).iter().any(|part| part.overlaps(region.range)),
            false => is_alias,
        }
    };
    let own_entry = fix.plan.barrier_at(fix.consumer.site);
    let earlier = command.barriers().take_while(|&entry| !own_entry.is_some_and(|own| std::ptr::eq(own, entry)));
    let mut changed =
        earlier.filter(|entry| entry.changes_layout() || entry.transfer.is_some()).filter_map(|entry| entry.region);
    let is_in_shared_memory = resource.binding.is_some() && fix.consumer.render_pass.is_some();
    let attached = fix.rendering().into_iter().flat_map(|(begin, rendering)| {
        let own = fix.consumer.site.item.filter(|_| fix.consumer.site.holder() == begin).map(|item| item.index());
        let comes_first = fix.consumer.render_pass.is_some_and(|it| it.previous_subpass.is_none());
        rendering.attachments.iter().enumerate().filter(move |&(place, attachment)| {
            let has_transitions = attachment.subpasses().any(|(_, layout)| layout != attachment.initial_layout)
                || attachment.final_layout != attachment.initial_layout;
            has_transitions && !(own == Some(place) && comes_first && fix.consumer.kind == AccessKind::LayoutTransition)
        })
    });
    is_in_shared_memory || changed.any(overlaps) || attached.map(|(_, attachment)| attachment.region).any(overlaps)
}

fn layout(fix: &mut FixBuilder, evidence: &[Evidence]) -> Option<()> {
    let (consumer, mut entries) = (fix.consumer, Vec::new());
    for evidence in evidence {
        let Problem::WrongLayout { expected, actual } = evidence.problem else { return None };
        let parts = parts(fix, evidence);
        let is_entry = consumer.kind == AccessKind::LayoutTransition && fix.plan.barrier_at(consumer.site).is_some();
        if is_entry && parts == [consumer.region.range] {
            fix.change_entry(consumer.site, |entry| entry.old_layout = actual);
            return Some(());
        }
        // A transition from UNDEFINED just before a read would only throw away what it reads.
        let would_discard =
            actual == Layout::UNDEFINED && !consumer.pairs.is_empty() && consumer.pairs.writes().is_empty();
        if would_discard
            || is_own_doing(fix, evidence)
            || matches!(expected, Layout::UNDEFINED | Layout::PREINITIALIZED)
        {
            return None;
        }
        let near = evidence.producer.as_ref().filter(|producer| producer.actor.queue == consumer.queue);
        let (src, dst) = (source_after(fix, near), fix.destination(consumer.pairs, true));
        entries.extend(parts.into_iter().map(|range| Barrier {
            region: Some(Region { range, ..consumer.region }),
            src,
            dst,
            old_layout: actual,
            new_layout: expected,
            ..Barrier::default()
        }));
    }
    fix.push(Amendment::Insert(fix.before_consumer(), Command::Barrier(entries)));
    Some(())
}

fn keep_contents(fix: &mut FixBuilder, evidence: &[Evidence]) -> Option<()> {
    let [Evidence { problem, producer: Some(culprit), real_layout, .. }] = evidence else { return None };
    if matches!(problem, Problem::LostContents { aliased: true, .. }) {
        fix.push(Amendment::GiveOwnMemory(fix.consumer.region.resource));
        return Some(());
    }
    let (site, kind) = (fix.site_of(culprit)?, culprit.actor.kind);
    let real_layout = || real_layout.filter(|&layout| layout != Layout::UNDEFINED);
    let Command::BeginRendering(rendering) = fix.plan.command_at(site)? else {
        // The other half of a transfer would have to change too.
        let layout = real_layout().filter(|_| kind == AccessKind::LayoutTransition)?;
        fix.change_entry(site, |entry| entry.old_layout = layout);
        return Some(());
    };
    let stated = rendering.attachments[site.item?.index()].clone();
    let kept = match kind {
        AccessKind::LoadOp if real_layout().is_none() => Attachment { load: LoadOp::Clear, ..stated },
        AccessKind::LoadOp => Attachment { load: LoadOp::Load, ..stated },
        AccessKind::StoreOp => Attachment { store: StoreOp::Store, ..stated },
        _ => Attachment { initial_layout: real_layout()?, ..stated },
    };
    fix.push(Amendment::ReplaceAttachment(site, kept));
    Some(())
}

/// Adds whichever half of a transfer is missing, or makes the two agree.
fn transfer(fix: &mut FixBuilder, case: &Case, evidence: &Evidence) -> Option<()> {
    let consumer = fix.consumer;
    if consumer.kind == AccessKind::Presentation || is_own_doing(fix, evidence) {
        return None;
    }
    let (family, last_use) = (fix.plan.queues[consumer.queue].family, evidence.producer.as_ref());
    let is_whole = case.evidence.len() == 1 && parts(fix, evidence) == [consumer.region.range];
    match evidence.problem {
        Problem::NotOwner { owner, .. } => {
            let transfer = Transfer { src_family: owner, dst_family: family, use_all_stages: false };
            for range in parts(fix, evidence) {
                let half = TransferHalf { transfer, range, layouts: [Layout::UNDEFINED; 2] };
                release(fix, last_use?, half)?;
                acquire(fix, half);
            }
        }
        Problem::NotAcquired { dst_family, .. } if dst_family == family => {
            let is_own_release = last_use?.actor.region.resource == consumer.region.resource;
            acquire(fix, evidence.release.filter(|_| is_own_release)?);
        }
        Problem::UnmatchedAcquire { mismatch: Mismatch::NoRelease, .. } if is_whole => {
            let own = fix.plan.barrier_at(consumer.site)?;
            let half = TransferHalf {
                transfer: own.transfer?,
                range: own.region?.range,
                layouts: [own.old_layout, own.new_layout],
            };
            release(fix, last_use?, half)?;
        }
        Problem::UnmatchedAcquire { mismatch: Mismatch::Layouts, .. } if is_whole => {
            let layouts = evidence.release?.layouts;
            fix.change_entry(consumer.site, |entry| [entry.old_layout, entry.new_layout] = layouts);
        }
        Problem::UnmatchedAcquire { mismatch: Mismatch::Range, .. } if case.evidence.len() == 1 => {
            let released = evidence.release?;
            let is_own_release = last_use?.actor.region.resource == consumer.region.resource;
            let region =
                Some(Region { range: released.range, ..consumer.region }).filter(|_| is_own_release && is_whole)?;
            fix.change_entry(consumer.site, |entry| {
                (entry.region, [entry.old_layout, entry.new_layout]) = (Some(region), released.layouts);
            });
        }
        _ => return None,
    }
    let last_use = last_use?;
    let signal = (fix.site_of(last_use)?.submit, Stages::ALL_COMMANDS);
    fix.add_semaphore(signal, (consumer.site.submit, Stages::ALL_COMMANDS), last_use.frames_ago);
    Some(())
}

fn half_entry(region: Region, half: TransferHalf, [src, dst]: [Scope; 2]) -> Command {
    let (transfer, [old_layout, new_layout]) =
        (Some(Transfer { use_all_stages: false, ..half.transfer }), half.layouts);
    let region = Some(Region { range: half.range, ..region });
    Command::Barrier(vec![Barrier { region, src, dst, old_layout, new_layout, transfer, reasons: Vec::new() }])
}

/// In the frame of the owner's last use, which may know this copy by another age.
fn release(fix: &mut FixBuilder, last_use: &Producer, half: TransferHalf) -> Option<()> {
    fix.site_of(last_use)?;
    let region = fix.consumer.region;
    let copies = i64::from(fix.plan.resources[region.resource].copies);
    let frames_ago = (i64::from(region.frames_ago) - i64::from(last_use.frames_ago)).rem_euclid(copies) as u32;
    let entry = half_entry(Region { frames_ago, ..region }, half, [fix.source(last_use, true), Scope::NONE]);
    fix.push(Amendment::Insert(fix.after(&last_use.actor), entry));
    Some(())
}

fn acquire(fix: &mut FixBuilder, half: TransferHalf) {
    let dst = fix.destination(fix.consumer.pairs, true);
    fix.push(Amendment::Insert(fix.before_consumer(), half_entry(fix.consumer.region, half, [Scope::NONE, dst])));
}
