//! Barriers and events, in the terms of synchronization2.

use super::batch::BatchBuilder;
use crate::recording::coverage::BlindSpot;
use crate::recording::format::{BarrierEntry, BarrierTarget, DependencyCall, Masks, RawHandle, StackId};
use crate::sync::checker::{self, Unseen};
use crate::sync::masks::{Accesses, Layout, Scope, Stages};
use crate::sync::plan::{Barrier, Command, Event, EventId, Plan, Transfer};
use ash::vk;
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// maintenance8's VK_DEPENDENCY_QUEUE_FAMILY_OWNERSHIP_TRANSFER_USE_ALL_STAGES_BIT_KHR.
const USE_ALL_STAGES: u32 = 0x20;

static KNOWN: LazyLock<Scope> = LazyLock::new(|| {
    let known = |knows: fn(u64) -> bool| (0..64).map(|bit| 1 << bit).filter(|&bit| knows(bit)).sum();
    let stages = known(|bit| checker::knows_stage(Stages::from_raw(bit)));
    Scope::new(
        Stages::from_raw(stages),
        Accesses::from_raw(known(|bit| checker::knows_access(Accesses::from_raw(bit)))),
    )
});

/// A device's events. Each enters the plan when it is first named.
#[derive(Default)]
pub struct EventTable {
    /// Each with whether a command has set it.
    ids: FxHashMap<RawHandle, (EventId, bool)>,
    free: Vec<EventId>,
}

/// A stage that the checker does not know, such as video's, may be a link in a chain. It stands for all.
pub fn stages(mask: u64) -> Stages {
    let stated = Stages::from_raw(mask);
    if KNOWN.stages.contains(stated) { stated } else { stated & Stages::HOST | Stages::ALL_COMMANDS }
}

/// The source and the destination.
pub fn scopes(masks: Masks) -> [Scope; 2] {
    let sides = [(masks.src_stages, masks.src_accesses), (masks.dst_stages, masks.dst_accesses)];
    sides.map(|(stated, accesses)| Scope::new(stages(stated), Accesses::from_raw(accesses)))
}

fn is_known(masks: Masks) -> bool {
    KNOWN.stages.contains(Stages::from_raw(masks.src_stages | masks.dst_stages))
        && KNOWN.accesses.contains(Accesses::from_raw(masks.src_accesses | masks.dst_accesses))
}

impl EventTable {
    /// With whether a command has set it, and nothing has reset it since.
    pub fn get(&mut self, plan: &mut Plan, handle: RawHandle) -> &mut (EventId, bool) {
        self.ids.entry(handle).or_insert_with(|| {
            let id = self.free.pop().unwrap_or_else(|| plan.events.push(Event { name: "".into(), copies: Some(1) }));
            plan.events[id].name = format!("event {}", id.index() + 1).into();
            (id, false)
        })
    }

    pub fn remove(&mut self, handle: RawHandle) -> Option<EventId> {
        self.ids.remove(&handle).map(|(id, _)| *self.free.push_mut(id))
    }
}

pub fn barrier(batch: &mut BatchBuilder, call: &DependencyCall, stack: StackId) {
    let (entries, is_as_stated) = entries(batch, call);
    batch.model.coverage.barriers += if batch.model.counts { call.entries.len() as u64 } else { 0 };
    let note = batch.push(Command::Barrier(entries), stack);
    (note.is_legacy, note.is_frozen) = (call.is_legacy, !is_as_stated);
}

pub fn set_event(
    batch: &mut BatchBuilder,
    events: &mut EventTable,
    handle: RawHandle,
    call: &DependencyCall,
    stack: StackId,
) {
    let (barriers, (event, is_set)) = (entries(batch, call).0, events.get(&mut batch.model.plan, handle));
    *is_set = true;
    batch.push(Command::SetEvent { event: *event, barriers }, stack);
}

pub fn reset_event(batch: &mut BatchBuilder, events: &mut EventTable, handle: RawHandle, mask: u64, stack: StackId) {
    let (event, is_set) = events.get(&mut batch.model.plan, handle);
    *is_set = false;
    batch.push(Command::ResetEvent { event: *event, stages: stages(mask) }, stack);
}

pub fn wait_events(
    batch: &mut BatchBuilder,
    events: &mut EventTable,
    handles: &[RawHandle],
    call: &DependencyCall,
    stack: StackId,
) {
    let (barriers, _) = entries(batch, call);
    batch.model.coverage.barriers += if batch.model.counts { call.entries.len() as u64 } else { 0 };
    let awaits_host = barriers.iter().any(|entry| entry.src.stages.contains(Stages::HOST));
    let all = handles.iter().map(|&handle| *events.get(&mut batch.model.plan, handle));
    let on_device: Vec<_> = all.filter(|&(_, is_set)| is_set || !awaits_host).map(|(event, _)| event).collect();
    if let [event] = on_device[..] {
        batch.push(Command::WaitEvent { event, barriers }, stack);
        return;
    }
    // A plan waits for one event at a time. The transitions then follow all of those waits, by a chain.
    let plain =
        |entry: &Barrier| Barrier { region: entry.region, src: entry.src, dst: entry.dst, ..Barrier::default() };
    for &event in &on_device {
        batch.withhold_advice(Unseen::Anything);
        batch.push(Command::WaitEvent { event, barriers: barriers.iter().map(plain).collect() }, stack);
    }
    let source = |entry: &Barrier| Scope::execution(if on_device.is_empty() { Stages::HOST } else { entry.dst.stages });
    let transitions = barriers.into_iter().filter(Barrier::changes_layout).map(|it| Barrier { src: source(&it), ..it });
    batch.push(Command::Barrier(transitions.collect()), stack).is_frozen = true;
}

/// Also says whether they are just as the program stated them.
fn entries(batch: &mut BatchBuilder, call: &DependencyCall) -> (Vec<Barrier>, bool) {
    let mut is_as_stated = call.entries.iter().all(|entry| is_known(entry.masks));
    let mut entries = Vec::with_capacity(call.entries.len());
    for stated in &call.entries {
        let [src, dst] = scopes(stated.masks);
        let plain = Barrier { src, dst, ..Barrier::default() };
        let entry = with_target(batch, stated, call.flags, plain);
        is_as_stated &= entry.is_some();
        entries.push(entry.unwrap_or_else(|| execution_alone(src, dst)));
    }
    // A Vulkan 1.0 call is one dependency. Its global access masks hold for its transitions too, and its stages count
    // even where a transfer ignores them.
    if call.is_legacy {
        let globals = entries.iter().filter(|entry| entry.region.is_none());
        let [src, dst] = globals.fold([Scope::NONE; 2], |[src, dst], entry| [src | entry.src, dst | entry.dst]);
        for entry in entries.iter_mut().filter(|entry| entry.changes_layout() || entry.transfer.is_some()) {
            is_as_stated &= entry.src | src == entry.src && entry.dst | dst == entry.dst;
            (entry.src, entry.dst) = (entry.src | src, entry.dst | dst);
        }
        if let Some(&Barrier { src, dst, .. }) = entries.iter().find(|entry| entry.transfer.is_some()) {
            entries.push(execution_alone(src, dst));
            is_as_stated = false;
        }
    }
    (entries, is_as_stated)
}

fn execution_alone(src: Scope, dst: Scope) -> Barrier {
    Barrier { src: Scope::execution(src.stages), dst: Scope::execution(dst.stages), ..Barrier::default() }
}

fn with_target(batch: &mut BatchBuilder, stated: &BarrierEntry, flags: u32, plain: Barrier) -> Option<Barrier> {
    let (target, families, layouts) = match stated.target {
        BarrierTarget::Global => return Some(plain),
        BarrierTarget::Buffer { buffer, offset, size, families } => {
            (batch.resources.buffer(buffer).and_then(|whole| whole.bytes(offset, size)), families, [0; 2])
        }
        BarrierTarget::Image { image, range, layouts, families } => {
            (batch.resources.subresources(image, range), families, layouts)
        }
    };
    let (target, [src_family, dst_family]) = (batch.known(target)?, families);
    let outside = [vk::QUEUE_FAMILY_EXTERNAL, vk::QUEUE_FAMILY_FOREIGN_EXT];
    if src_family != dst_family && families.iter().any(|family| outside.contains(family)) {
        batch.resources.get_mut(target.key)?.blind_spot = Some(BlindSpot::ExternalMemory);
    }
    let is_transfer = src_family != dst_family && src_family.max(dst_family) < vk::QUEUE_FAMILY_FOREIGN_EXT;
    let transfer =
        is_transfer.then_some(Transfer { src_family, dst_family, use_all_stages: flags & USE_ALL_STAGES != 0 });
    let [old_layout, new_layout] = layouts.map(Layout::from_raw);
    Some(Barrier { region: Some(batch.region(target)?), old_layout, new_layout, transfer, ..plain })
}
