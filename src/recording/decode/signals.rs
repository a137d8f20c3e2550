//! Semaphores and fences: what each signal has come after, and which signal each wait gets.

use super::model::Model;
use super::resources::ObjectKey;
use crate::recording::coverage::BlindSpot;
use crate::recording::format::{RawHandle, SemaphoreOperation};
use crate::sync::checker::Milestone;
use crate::sync::plan::{Semaphore, SemaphoreId, SemaphoreKind};
use ash::vk::ObjectType;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

struct TrackedSemaphore {
    id: SemaphoreId,
    /// A wait for no more than this tells nothing new. Absent for a binary one, whose signal is kept under 0.
    reached: Option<u64>,
    signals: BTreeMap<u64, Milestone>,
    is_shared: bool,
}

/// Those of one device.
#[derive(Default)]
pub struct SignalTable {
    semaphores: FxHashMap<RawHandle, TrackedSemaphore>,
    free_ids: Vec<SemaphoreId>,
    pub fences: FxHashMap<RawHandle, Milestone>,
    shared_fences: FxHashSet<RawHandle>,
    /// The semaphores that presentation may still be waiting for, each with one of the images.
    pub presenting: FxHashMap<RawHandle, ObjectKey>,
}

impl SignalTable {
    pub fn add(&mut self, model: &mut Model, handle: RawHandle, initial_value: Option<u64>) {
        let id = self.free_ids.pop().unwrap_or(model.plan.semaphores.next_idx());
        let kind = initial_value.map_or(SemaphoreKind::Binary { copies: Some(1) }, |_| SemaphoreKind::Timeline);
        let semaphore =
            Semaphore { name: format!("semaphore {}", id.index() + 1).into(), identity: id.raw().into(), kind };
        model.plan.semaphores.resize(model.plan.semaphores.len().max(id.index() + 1), semaphore.clone());
        model.plan.semaphores[id] = semaphore;
        self.semaphores.insert(
            handle,
            TrackedSemaphore { id, reached: initial_value, signals: BTreeMap::new(), is_shared: false },
        );
    }

    pub fn id(&self, handle: RawHandle) -> Option<SemaphoreId> {
        self.semaphores.get(&handle).map(|semaphore| semaphore.id)
    }

    pub fn destroy(&mut self, kind: ObjectType, handle: RawHandle) {
        if kind == ObjectType::FENCE {
            self.fences.remove(&handle);
            self.shared_fences.remove(&handle);
        } else {
            self.free_ids.extend(self.semaphores.remove(&handle).map(|semaphore| semaphore.id));
            self.presenting.remove(&handle);
        }
    }

    /// Whoever has the other end may wait for it, and then tell the program in any way.
    pub fn share(&mut self, model: &mut Model, kind: ObjectType, handle: RawHandle) {
        let last = if kind == ObjectType::FENCE {
            self.shared_fences.insert(handle);
            self.fences.get(&handle)
        } else {
            self.semaphores.get_mut(&handle).and_then(|semaphore| {
                semaphore.is_shared = true;
                semaphore.signals.values().next_back()
            })
        };
        last.inspect(|milestone| leak(model, milestone));
    }

    pub fn signal(&mut self, model: &mut Model, handle: RawHandle, value: u64, made: Milestone) {
        let Some(semaphore) = self.semaphores.get_mut(&handle) else { return };
        if semaphore.is_shared {
            leak(model, &made);
        }
        semaphore.signals.insert(semaphore.reached.map_or(0, |_| value), made);
        while let Some(reached) = &mut semaphore.reached
            && let Some(oldest) = semaphore.signals.first_entry().filter(|oldest| model.stream.has_passed(oldest.get()))
        {
            *reached = oldest.remove_entry().0.max(*reached);
        }
    }

    pub fn signal_fence(&mut self, model: &mut Model, handle: RawHandle, made: Milestone) {
        if self.shared_fences.contains(&handle) {
            leak(model, &made);
        }
        self.fences.extend((handle != 0).then_some((handle, made)));
    }

    /// Whether a wait is for a signal that is still to come. A binary semaphore's must have been submitted, so it
    /// can be late only if `others_wait` too.
    pub fn is_early(&self, handle: RawHandle, value: u64, others_wait: bool) -> bool {
        self.semaphores.get(&handle).is_some_and(|semaphore| match semaphore.reached {
            _ if semaphore.is_shared => false,
            Some(reached) => value > reached && semaphore.signals.range(value..).next().is_none(),
            None => others_wait && semaphore.signals.is_empty(),
        })
    }

    /// What a wait comes after, if that is anything.
    pub fn wait(
        &mut self,
        model: &mut Model,
        SemaphoreOperation { semaphore, value, .. }: SemaphoreOperation,
    ) -> Option<Milestone> {
        let Some(semaphore) = self.semaphores.get_mut(&semaphore) else {
            model.miss(BlindSpot::UnknownObjects);
            return None;
        };
        if semaphore.is_shared {
            model.miss(BlindSpot::ExternalSemaphores);
        }
        match semaphore.reached {
            None => semaphore.signals.remove(&0),
            Some(reached) => semaphore.signals.range(value..).next().filter(|_| value > reached).map(|it| it.1.clone()),
        }
    }
}

fn leak(model: &mut Model, milestone: &Milestone) {
    model.stream.host_wait(milestone, true);
    model.miss(BlindSpot::ExternalSemaphores);
}
