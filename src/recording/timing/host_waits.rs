//! Which passes the host has waited for, by the time that it submits the next one.

use crate::recording::format::{Awaited, RawHandle, Record};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// A wait for an older value of a semaphore than these is taken to be for nothing recent.
const SIGNALS_KEPT: usize = 64;

/// The host's waits on one device. A point in its work is the number of passes that were submitted up to there.
#[derive(Default)]
pub struct HostWaits {
    passes: usize,
    frame_start: usize,
    /// For each queue, fence and semaphore, the values that it was given lately, each with its point.
    signals: FxHashMap<RawHandle, VecDeque<(u64, usize)>>,
    /// The signals of the last submit, whose passes are counted only after it is noted.
    pending: Vec<(RawHandle, u64)>,
    /// The furthest point that was awaited since the last pass.
    awaited: Option<usize>,
    /// The last call was a wait.
    pub has_just_waited: bool,
}

impl HostWaits {
    /// Takes each record before it is decoded.
    pub fn note(&mut self, record: &Record) {
        for (handle, value) in self.pending.drain(..) {
            let signals = self.signals.entry(handle).or_default();
            signals.retain(|earlier| earlier.0 < value);
            signals.push_back((value, self.passes));
            signals.drain(..signals.len().saturating_sub(SIGNALS_KEPT));
        }
        self.has_just_waited = matches!(record, Record::Waited { .. });
        match *record {
            Record::Submit { queue, ref batches, fence, .. } => {
                let signals = batches.iter().flat_map(|batch| &batch.signals).map(|it| (it.semaphore, it.value));
                self.pending.extend(signals.chain([(queue, 0), (fence, 0)]));
            }
            Record::Waited { awaited, is_poll, .. } => self.wait(awaited, is_poll),
            _ => {}
        }
    }

    fn wait(&mut self, awaited: Awaited, is_poll: bool) {
        let point_of = |handle, value| Some(self.signals.get(&handle)?.iter().find(|it| it.0 >= value)?.1);
        let point = match awaited {
            Awaited::Fence(handle) | Awaited::QueueIdle(handle) => point_of(handle, 0),
            Awaited::Timeline { semaphore, value } => point_of(semaphore, value).filter(|_| value > 0),
            Awaited::DeviceIdle | Awaited::Event(_) => Some(self.passes),
        };
        // A poll of an earlier frame is housekeeping. One of this frame may be a loop that waits.
        self.awaited = self.awaited.max(point.filter(|&point| !is_poll || point > self.frame_start));
    }

    /// Counts a pass. If the host has waited ahead of it, this is how many of the latest passes it did not wait for.
    pub fn next_pass(&mut self) -> Option<usize> {
        let unawaited = self.awaited.take().map(|point| self.passes - point);
        self.passes += 1;
        unawaited
    }

    pub fn end_frame(&mut self) {
        self.frame_start = self.passes;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_reaches_as_far_as_the_work_that_signals_it() {
        let mut waits = HostWaits::default();
        waits.signals.insert(7, [(1, 2), (2, 4)].into());
        let timeline = |value| Awaited::Timeline { semaphore: 7, value };
        for (awaited, is_poll, unawaited) in [
            (timeline(2), false, Some(0)),
            (timeline(1), false, Some(2)),
            (timeline(1), true, None),
            (timeline(2), true, Some(0)),
            (Awaited::Fence(9), false, None),
            (Awaited::DeviceIdle, false, Some(0)),
        ] {
            (waits.passes, waits.frame_start) = (4, 2);
            waits.wait(awaited, is_poll);
            assert_eq!([waits.next_pass(), waits.next_pass()], [unawaited, None]);
        }
    }
}
