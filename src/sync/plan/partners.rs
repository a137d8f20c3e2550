//! Which signal a wait is for, and which set an event's wait.

use super::command::Command;
use super::frame::Plan;
use super::ids::{EventId, SemaphoreId};
use super::site::{Item, Site};
use super::submit::{SemaphoreKind, Signal, Wait};
use rustc_hash::{FxHashMap, FxHashSet};

impl Plan {
    fn signals_of(&self, semaphore: SemaphoreId) -> impl Iterator<Item = (Site, &Signal)> {
        let sited = self.submits.iter().enumerate().flat_map(|(index, submit)| {
            let site = move |place| Site::of_submit(index).at(Item::Signal(place));
            submit.signals.iter().enumerate().map(move |(place, signal)| (site(place), signal))
        });
        sited.filter(move |(_, signal)| signal.semaphore == semaphore)
    }

    /// The first signal that brings a timeline to `value`.
    pub fn timeline_signal(&self, semaphore: SemaphoreId, value: u64) -> Option<Site> {
        let enough = self.signals_of(semaphore).filter(|(_, signal)| value > 0 && signal.value >= value);
        enough.min_by_key(|(_, signal)| signal.value).map(|(site, _)| site)
    }

    /// The signal that a wait of this submit is for, and how many frames ago that was. Absent if a swapchain makes it,
    /// or something before a stream.
    pub fn signal_of(&self, submit: usize, wait: &Wait) -> Option<(Site, u32)> {
        let last = |end| self.signals_of(wait.semaphore).map(|it| it.0).take_while(|site| site.submit < end).last();
        let found = match self.semaphores[wait.semaphore].kind {
            SemaphoreKind::Timeline => (self.timeline_signal(wait.semaphore, wait.value)?, wait.frames_ago),
            SemaphoreKind::Binary { copies } => {
                match (last(submit), copies.map_or(wait.frames_ago, |it| wait.frames_ago % it)) {
                    (Some(site), 0) => (site, 0),
                    (None, 0) => (last(usize::MAX)?, copies?),
                    (_, frames_ago) => (last(usize::MAX)?, frames_ago),
                }
            }
        };
        Some(found).filter(|(_, frames_ago)| *frames_ago == 0 || !self.once)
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
