//! Cuts a device's batches into passes at the layer's boundaries, and joins them to the timestamps that follow later.

use super::host_waits::HostWaits;
use super::period::{FrameCycle, LEAST_REPEATS, PeriodFinder, STEADY_FRAMES};
use super::timeline::{RecordedTimeline, TimedFrame, TimedPass, is_label};
use super::uses::PassUses;
use crate::measure::span::TimestampClock;
use crate::recording::format::{BoundaryTimestamp, PassBoundary, PassWork, UntimedCause};
use crate::recording::ids::without_digits;
use crate::sync::checker::CommandNote;
use crate::sync::plan::{Command, Name, Plan, QueueId, Queues, ResourceId};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::mem::{discriminant, take};
use std::rc::Rc;

/// The passes of one timed device, while its recording is read.
#[derive(Default)]
pub struct PassCollector {
    pub host_waits: HostWaits,
    /// The `VkQueueFlags` of each of the device's families.
    pub families: Vec<u32>,
    periods: PeriodFinder,
    period_ns: f64,
    valid_bits: u32,
    batches_run: FxHashMap<QueueId, u64>,
    ticks: FxHashMap<(QueueId, u64), Vec<u64>>,
    /// Each with its number and its signature.
    frames: Vec<(u64, u64, Vec<CutBatch>)>,
    batches: Vec<CutBatch>,
    uses: Vec<PassUses>,
    /// For each signature: whether it has come back often enough, and then the weight of its frames.
    ranks: FxHashMap<u64, (usize, f64)>,
    /// The uses of the last frames, as far back as they have one signature.
    streak: Vec<Rc<[PassUses]>>,
    /// The signature that ranks highest so far, with that rank, and its longest streak.
    typical: (u64, (usize, f64)),
    steady_uses: Vec<Rc<[PassUses]>>,
}

struct CutBatch {
    queue: QueueId,
    number: u64,
    timestamps: usize,
    passes: Vec<CutPass>,
}

struct CutPass {
    name: Name,
    work: PassWork,
    /// The place among the batch's timestamps of the one before it. The next one is after it.
    start: Result<usize, Option<UntimedCause>>,
}

impl PassCollector {
    pub fn new(period_ns: f32, valid_bits: &[u32]) -> Self {
        // The families' counters agree in the bits that they all have.
        let valid_bits = valid_bits.iter().copied().filter(|bits| (1..=64).contains(bits)).min().unwrap_or(64);
        Self { period_ns: period_ns.into(), valid_bits, ..Self::default() }
    }

    pub fn add_timestamps(&mut self, queue: QueueId, batch: u64, ticks: Vec<u64>) {
        self.ticks.insert((queue, batch), ticks);
    }

    /// Each of `boundaries` comes with the place of the command that follows it.
    pub fn add_batch(
        &mut self,
        plan: &Plan,
        queue: QueueId,
        commands: &[Command],
        notes: &[CommandNote],
        boundaries: &[(usize, PassBoundary)],
        is_exposed: impl Fn(ResourceId) -> bool,
    ) {
        let number = *self.batches_run.entry(queue).and_modify(|number| *number += 1).or_default();
        let mut batch = CutBatch { queue, number, timestamps: 0, passes: Vec::new() };
        let edge = PassBoundary { work: None, timestamp: BoundaryTimestamp::Missing(UntimedCause::NotEnclosed) };
        let (mut from, mut before) = (0, edge.timestamp);
        for &(to, PassBoundary { work, timestamp }) in boundaries.iter().chain([&(commands.len(), edge)]) {
            if let Some(name) = name_of(&commands[from..to]) {
                let start = match (before, timestamp) {
                    (BoundaryTimestamp::Written, BoundaryTimestamp::Written) => Ok(batch.timestamps - 1),
                    (_, BoundaryTimestamp::Missing(cause)) | (BoundaryTimestamp::Missing(cause), _) => Err(Some(cause)),
                    _ => Err(None),
                };
                batch.passes.push(CutPass { name, work: work.unwrap_or(PassWork::Unknown), start });
                let uses = PassUses::of(plan, &commands[from..to], &notes[from..to], &is_exposed);
                self.uses.push(PassUses { after_host_wait: self.host_waits.next_pass(), ..uses });
            }
            batch.timestamps += usize::from(timestamp == BoundaryTimestamp::Written);
            (from, before) = (to, timestamp);
        }
        self.batches.push(batch);
    }

    pub fn end_frame(&mut self, number: u64, is_judged: bool) {
        let (batches, uses) = (take(&mut self.batches), take(&mut self.uses));
        self.host_waits.end_frame();
        if !is_judged || uses.is_empty() {
            return;
        }
        // Some programs put the frame's number into a label.
        let essence =
            |batch: &CutBatch, pass: &CutPass| (batch.queue, without_digits(&pass.name), discriminant(&pass.work));
        let passes: Vec<_> =
            batches.iter().flat_map(|it| it.passes.iter().map(move |pass| essence(it, pass))).collect();
        let signature = FxBuildHasher.hash_one(&passes);
        if self.frames.last().is_some_and(|last| last.1 != signature) {
            self.streak.clear();
        }
        // Late frames with many passes count most, since a program begins by loading.
        let (uses, weight) = (Rc::from(uses), passes.len() as f64 * (self.frames.len() as f64 + 1.0).powi(3));
        if self.host_waits.has_just_waited {
            self.periods.add(signature, Rc::clone(&uses), weight);
        }
        self.streak.push(uses);
        self.streak.drain(..self.streak.len().saturating_sub(STEADY_FRAMES));
        let rank = self.ranks.entry(signature).or_default();
        *rank = (LEAST_REPEATS.min(rank.0 + 1), rank.1 + weight);
        let rank = *rank;
        if rank > self.typical.1 {
            if signature != self.typical.0 || self.streak.len() >= self.steady_uses.len() {
                self.steady_uses.clone_from(&self.streak);
            }
            self.typical = (signature, rank);
        }
        self.frames.push((number, signature, batches));
    }

    /// Makes one frame of each turn of `cycle`, and that the typical one.
    fn join_frames(&mut self, FrameCycle { signatures, steady_uses }: FrameCycle) {
        (self.typical.0, self.steady_uses) = (FxBuildHasher.hash_one(&signatures), steady_uses);
        let mut rest = take(&mut self.frames).into_iter();
        while let Some(&(number, ..)) = rest.as_slice().first() {
            if rest.as_slice().iter().take(signatures.len()).map(|frame| &frame.1).eq(&signatures) {
                let batches = rest.by_ref().take(signatures.len()).flat_map(|frame| frame.2);
                self.frames.push((number, self.typical.0, batches.collect()));
            } else {
                self.frames.extend(rest.next());
            }
        }
    }

    pub fn finish(mut self, device: String, queues: Queues) -> RecordedTimeline {
        if let Some(cycle) = take(&mut self.periods).cycle() {
            self.join_frames(cycle);
        }
        let (mut clock, mut frames) = (TimestampClock::new(self.valid_bits, self.period_ns), Vec::new());
        for (number, signature, batches) in self.frames {
            let mut frame = TimedFrame { number, signature, ..TimedFrame::default() };
            for CutBatch { queue, number, timestamps, passes } in batches {
                let ticks =
                    self.ticks.get(&(queue, number)).filter(|ticks| ticks.len() == timestamps && timestamps > 0);
                if let Some(ticks) = ticks {
                    clock.advance(ticks[0], 0.0);
                    frame.batches.push((queue, clock.span([ticks[0], ticks[timestamps - 1]])));
                }
                frame.timestamps += timestamps;
                frame.passes.extend(passes.into_iter().map(|CutPass { name, work, start }| {
                    let span = match (start, ticks) {
                        (Err(Some(cause)), _) => Err(Some(cause)),
                        (_, None) => Err(Some(UntimedCause::NotCollected)),
                        (start, Some(ticks)) => start.map(|start| clock.span([ticks[start], ticks[start + 1]])),
                    };
                    TimedPass { name, queue, work, span }
                }));
            }
            frames.push(frame);
        }
        RecordedTimeline {
            device,
            families: self.families,
            queues,
            frames,
            typical: self.typical.0,
            steady_uses: self.steady_uses,
        }
    }
}

/// A label may begin only inside a rendering, and is still the better name. Absent if nothing is done.
fn name_of(commands: &[Command]) -> Option<Name> {
    let names = || commands.iter().filter_map(Command::name);
    names().find(|name| is_label(name)).or_else(|| names().next()).cloned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_turn_of_a_cycle_becomes_one_typical_frame() {
        let batch = |number| CutBatch { queue: QueueId::new(0), number, timestamps: 0, passes: Vec::new() };
        let frames = (0..).zip([9, 1, 2, 1, 2, 1]).map(|(number, signature)| (number, signature, vec![batch(number)]));
        let mut collector = PassCollector { frames: frames.collect(), ..PassCollector::default() };
        collector.join_frames(FrameCycle { signatures: vec![1, 2], steady_uses: Vec::new() });
        let joined = collector.frames.iter().map(|it| (it.0, it.1 == collector.typical.0, it.2.len()));
        assert_eq!(Vec::from_iter(joined), [(0, false, 1), (1, true, 2), (3, true, 2), (5, false, 1)]);
    }
}
