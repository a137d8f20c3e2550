//! Which signal a wait is for, and which set an event's wait.

use super::command::Command;
use super::frame::Plan;
use super::ids::{EventId, SemaphoreId};
use super::site::{Item, Site};
use super::submit::{SemaphoreKind, Wait};
use rustc_hash::{FxHashMap, FxHashSet};

/// A plan's signals, by which a wait finds its own.
pub struct SignalIndex<'a> {
    plan: &'a Plan,
    /// A timeline's in the order of their values, and a binary semaphore's in that of their submits.
    signals: FxHashMap<SemaphoreId, Vec<(u64, Site)>>,
}

impl SignalIndex<'_> {
    fn all(&self, semaphore: SemaphoreId) -> &[(u64, Site)] {
        self.signals.get(&semaphore).map_or(&[], Vec::as_slice)
    }

    /// The first signal that brings a timeline to `value`.
    pub fn of_value(&self, semaphore: SemaphoreId, value: u64) -> Option<Site> {
        let all = self.all(semaphore);
        all.get(all.partition_point(|it| it.0 < value)).filter(|_| value > 0).map(|it| it.1)
    }

    /// The signal that a wait of this submit is for, and how many frames ago that was. Absent if a swapchain makes it,
    /// or something before a stream.
    pub fn of_wait(&self, submit: usize, wait: &Wait) -> Option<(Site, u32)> {
        let all = self.all(wait.semaphore);
        let last = |end| all[..all.partition_point(|it| it.1.submit < end)].last().map(|it| it.1);
        let found = match self.plan.semaphores[wait.semaphore].kind {
            SemaphoreKind::Timeline => (self.of_value(wait.semaphore, wait.value)?, wait.frames_ago),
            SemaphoreKind::Binary { copies } => {
                match (last(submit), copies.map_or(wait.frames_ago, |it| wait.frames_ago % it)) {
                    (Some(site), 0) => (site, 0),
                    (None, 0) => (last(usize::MAX)?, copies?),
                    (_, frames_ago) => (last(usize::MAX)?, frames_ago),
                }
            }
        };
        Some(found).filter(|(_, frames_ago)| *frames_ago == 0 || !self.plan.once)
    }
}

impl Plan {
    pub fn signal_index(&self) -> SignalIndex<'_> {
        let mut signals: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (index, submit) in self.submits.iter().enumerate() {
            for (place, signal) in submit.signals.iter().enumerate() {
                let value =
                    if self.semaphores[signal.semaphore].kind == SemaphoreKind::Timeline { signal.value } else { 0 };
                signals
                    .entry(signal.semaphore)
                    .or_default()
                    .push((value, Site::of_submit(index).at(Item::Signal(place))));
            }
        }
        signals.values_mut().for_each(|all| all.sort());
        SignalIndex { plan: self, signals }
    }

    /// For each event's wait that has a set to wait for: that set, and how many frames ago it was.
    pub fn event_partners(&self) -> FxHashMap<Site, (Site, u32)> {
        let (mut sets, mut partners, mut is_reset) = (FxHashMap::default(), FxHashMap::default(), FxHashSet::default());
        // The second round meets what the frame before has left. An event that is set already ignores another set.
        for round in 0..if self.once { 1 } else { 2 } {
            sets.retain(|&event: &EventId, _| self.events[event].copies.is_some());
            for (site, command) in self.sited_commands() {
                match *command {
                    Command::SetEvent { event, .. } => _ = sets.entry(event).or_insert((site, round)),
                    Command::ResetEvent { event, .. } => _ = (sets.remove(&event), is_reset.insert(event)),
                    Command::WaitEvent { event, .. } => match sets.get(&event) {
                        Some(&(set, set_in)) if set_in == round => _ = partners.insert(site, (set, 0)),
                        Some(&(set, _)) if is_reset.contains(&event) => {
                            partners.insert(site, (set, self.events[event].copies.unwrap_or(1)));
                        }
                        _ => _ = partners.remove(&site),
                    },
                    _ => {}
                }
            }
        }
        partners
    }
}
