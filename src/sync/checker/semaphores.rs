//! Pairs each wait with its signal, and keeps the rules for reusing a semaphore.

use super::clock::{Clock, Level, Mark, Tick};
use super::log::Log;
use super::stage_access::StageAccessSet;
use crate::sync::amendment::Amendment;
use crate::sync::finding::{Finding, Violation};
use crate::sync::masks::Stages;
use crate::sync::plan::{FenceId, Plan, QueueId, SemaphoreId, SemaphoreKind, Signal, Site, Wait, limits};
use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::rc::Rc;

/// A signal operation that has been submitted. Once it has run, it holds all that came before it.
pub type Signalled = Rc<OnceCell<Clock>>;
/// A wait operation that has been submitted. Once it has run, it holds its second scope.
pub type Waited = Rc<OnceCell<Mark>>;

/// The state of all semaphores and fences. Semaphores go by their identities.
#[derive(Debug, Default)]
pub struct SemaphoreStates {
    frame: u64,
    /// The signals of this frame, then of the last one, and so on.
    frames: VecDeque<FrameSignals>,
    /// By copy.
    binaries: HashMap<(u64, u64), BinaryState>,
    /// Each timeline's latest signal operation, with its frame and value.
    timelines: HashMap<u64, ((u64, u64), Mark)>,
    /// When the host last waited for each queue to go idle.
    pub idle_at: HashMap<QueueId, Tick>,
}

#[derive(Debug, Default)]
struct FrameSignals {
    timelines: HashMap<u64, BTreeMap<u64, Signalled>>,
    fences: HashMap<FenceId, Signalled>,
    presented: HashMap<SemaphoreId, (Site, Signalled)>,
    plain: OnceCell<HashSet<SemaphoreId>>,
}

#[derive(Debug, Default)]
struct BinaryState {
    pending: Option<PendingSignal>,
    last_wait: Option<LastWait>,
    /// Each frame gets one that is free, so this one is not used again.
    is_for_one_frame: bool,
}

/// A binary semaphore's signal that no wait has taken yet.
#[derive(Debug)]
pub struct PendingSignal {
    pub signalled: Signalled,
    semaphore: SemaphoreId,
    /// Absent if a swapchain signals it.
    pub site: Option<Site>,
}

#[derive(Debug)]
enum LastWait {
    Queue(Waited),
    /// Presentation tells nobody when its wait is over.
    Presentation(QueueId, Tick),
}

/// What a wait that has been submitted waits for.
#[derive(Default)]
pub struct SubmittedWait {
    /// Absent if it does not wait: it is invalid, or the signal came before the first frame.
    pub signal: Option<Signalled>,
    pub waited: Waited,
}

/// A signal that has been submitted.
pub struct SubmittedSignal {
    pub signalled: Signalled,
    /// The wait that must have unsignalled a binary semaphore by then.
    after: Option<Waited>,
}

impl SemaphoreStates {
    /// A timeline may be waited for before it is signalled, so all of the frame's signals are listed first.
    pub fn begin_frame(&mut self, plan: &Plan, frame: u64) {
        let mut signals = FrameSignals::default();
        for signal in plan.submits.iter().flat_map(|submit| &submit.signals) {
            signals
                .timelines
                .entry(plan.semaphores[signal.semaphore].identity)
                .or_default()
                .entry(signal.value)
                .or_default();
        }
        self.frame = frame;
        self.frames.truncate(limits::MOST_FRAMES as usize);
        self.frames.push_front(signals);
    }

    /// Reports the signals that this frame's own semaphores are left with.
    pub fn end_frame(&mut self, plan: &Plan, log: &mut Log) {
        let ended = self.binaries.extract_if(|_, state| state.is_for_one_frame);
        for pending in ended.filter_map(|(_, state)| state.pending) {
            log.add_invalid(not_awaited(plan, pending.semaphore, pending.site));
        }
    }

    fn binary(&mut self, plan: &Plan, id: SemaphoreId, frames_ago: u32) -> Option<&mut BinaryState> {
        let SemaphoreKind::Binary { copies } = plan.semaphores[id].kind else { return None };
        let age = i64::from(frames_ago);
        let copy = copies.map_or(age, |copies| (self.frame as i64 - age).rem_euclid(copies.into())) as u64;
        let state = self.binaries.entry((plan.semaphores[id].identity, copy)).or_default();
        state.is_for_one_frame = copies.is_none();
        Some(state)
    }

    /// The first signal that brings a timeline to `value`. `Ok(None)` if there is nothing to wait for.
    pub fn timeline_signal(
        &self,
        plan: &Plan,
        id: SemaphoreId,
        value: u64,
        frames_ago: u32,
    ) -> Result<Option<Signalled>, Violation> {
        let Some(frame) = self.frames.get(frames_ago as usize).filter(|_| value > 0) else { return Ok(None) };
        let values = frame.timelines.get(&plan.semaphores[id].identity);
        let first = values.and_then(|values| values.range(value..).next()).ok_or(Violation::NeverSignalled)?;
        Ok(Some(first.1.clone()))
    }

    /// The latest submit's with this fence. `Ok(None)` before the first frame.
    pub fn fence_signal(&self, fence: FenceId, frames_ago: u32) -> Result<Option<Signalled>, Violation> {
        let frame = self.frames.get(frames_ago as usize);
        frame.map(|frame| frame.fences.get(&fence).cloned().ok_or(Violation::NeverSignalled)).transpose()
    }

    pub fn submit_fence(&mut self, fence: FenceId) -> Signalled {
        self.frames[0].fences.entry(fence).insert_entry(Signalled::default()).get().clone()
    }

    /// `host` is what the host has waited for.
    pub fn submit_wait(&mut self, plan: &Plan, log: &mut Log, site: Site, wait: &Wait, host: &Clock) -> SubmittedWait {
        let Some(state) = self.binary(plan, wait.semaphore, wait.frames_ago) else {
            let signal = self.timeline_signal(plan, wait.semaphore, wait.value, wait.frames_ago);
            let report = |violation| log.add_invalid(Finding::invalid(site, violation, Vec::new()));
            return SubmittedWait { signal: signal.map_err(report).unwrap_or_default(), ..SubmittedWait::default() };
        };
        let Some(pending) = state.pending.take() else {
            log.add_invalid(Finding::invalid(site, Violation::BinaryWaitWithoutSignal, vec![Amendment::Remove(site)]));
            return SubmittedWait::default();
        };
        if pending.signalled.get().is_none() {
            log.add_invalid(Finding::invalid(site, Violation::BinaryWaitWithoutSignal, Vec::new()));
        }
        // The image is taken to be acquired just before this submit, which is when its semaphore must be free.
        let waited = Waited::default();
        if let (None, Some(LastWait::Queue(last))) =
            (pending.site, state.last_wait.replace(LastWait::Queue(waited.clone())))
            && !is_over(&last, host)
        {
            log.add_invalid(Finding::invalid(
                site,
                Violation::AcquireSemaphoreReusedEarly,
                self.more_copies(plan, wait.semaphore),
            ));
        }
        SubmittedWait { signal: Some(pending.signalled), waited }
    }

    pub fn submit_signal(&mut self, plan: &Plan, log: &mut Log, site: Site, signal: &Signal) -> SubmittedSignal {
        let semaphore = signal.semaphore;
        let Some(state) = self.binary(plan, semaphore, 0) else {
            let signalled = self.frames[0].timelines[&plan.semaphores[semaphore].identity][&signal.value].clone();
            return SubmittedSignal { signalled, after: None };
        };
        let signalled = Signalled::default();
        if state.pending.replace(PendingSignal { signalled: signalled.clone(), semaphore, site: Some(site) }).is_some()
        {
            log.add_invalid(not_awaited(plan, semaphore, Some(site)));
        }
        let after = match state.last_wait.take() {
            Some(LastWait::Queue(waited)) => Some(waited),
            Some(LastWait::Presentation(queue, tick)) if self.idle_at.get(&queue).is_none_or(|&idle| idle < tick) => {
                let by_image = vec![Amendment::SetSemaphoreCopies(semaphore, None)];
                log.add_invalid(Finding::invalid(site, Violation::PresentSemaphoreByFrame, by_image));
                None
            }
            _ => None,
        };
        SubmittedSignal { signalled, after }
    }

    /// Runs a signal operation that comes after `known`.
    pub fn signal(
        &mut self,
        plan: &Plan,
        log: &mut Log,
        site: Site,
        submitted: SubmittedSignal,
        operation: Mark,
        mut known: Clock,
    ) {
        let signal = &plan.submits[site.submit].signals[site.item.expect("the site is a signal's").index()];
        let semaphore = &plan.semaphores[signal.semaphore];
        if submitted.after.is_some_and(|wait| !is_over(&wait, &known)) {
            log.add_invalid(Finding::invalid(
                site,
                Violation::BinaryReusedEarly,
                self.more_copies(plan, signal.semaphore),
            ));
        }
        let value = (self.frame, signal.value);
        if semaphore.kind == SemaphoreKind::Timeline
            && let Some((last_value, last)) = self.timelines.insert(semaphore.identity, (value, operation))
            && (last_value >= value
                || !last.pairs.each().all(|pairs| known.reaches(Level::Complete, Mark { pairs, ..last })))
        {
            log.add_invalid(Finding::invalid(site, Violation::TimelineMayNotRise, Vec::new()));
        }
        // A batch's signals are told apart by one bit of `pairs` each. Any beyond the 128th have every bit, so a
        // wait for one of those must not claim to know of it: that would claim all the others too.
        if operation.pairs != StageAccessSet::ALL {
            known.insert(Level::Visible, Mark { tick: operation.tick + 1, ..operation });
        }
        submitted.signalled.get_or_init(|| known);
    }

    /// A swapchain signals its semaphore for the image that it hands out.
    pub fn acquire(&mut self, plan: &Plan, log: &mut Log, semaphore: SemaphoreId, known: Clock) {
        let state = self.binary(plan, semaphore, 0).expect("a swapchain's semaphores are binary");
        if state.pending.replace(PendingSignal { signalled: Rc::new(known.into()), semaphore, site: None }).is_some() {
            log.add_invalid(not_awaited(plan, semaphore, None));
        }
    }

    /// Presentation takes the signal, if a submit has made one. Swapchains with one semaphore are presented together.
    pub fn present(&mut self, plan: &Plan, semaphore: SemaphoreId, tick: Tick) -> Option<(Site, Signalled)> {
        if let Some(taken) = self.frames[0].presented.get(&semaphore) {
            return Some(taken.clone());
        }
        let state = self.binary(plan, semaphore, 0)?;
        let PendingSignal { signalled, site, .. } = state.pending.take_if(|pending| pending.site.is_some())?;
        state.last_wait = Some(LastWait::Presentation(plan.submits.get(site?.submit)?.queue, tick));
        Some(self.frames[0].presented.entry(semaphore).or_insert((site?, signalled)).clone())
    }

    /// With a copy for each frame in flight, the host has waited for a copy's last frame before its next.
    fn more_copies(&self, plan: &Plan, semaphore: SemaphoreId) -> Vec<Amendment> {
        let SemaphoreKind::Binary { copies: Some(copies) } = plan.semaphores[semaphore].kind else { return Vec::new() };
        let is_plain = self.frames[0].plain.get_or_init(|| plain_semaphores(plan)).contains(&semaphore);
        let enough = plan.frames_in_flight.filter(|&frames| is_plain && frames > copies);
        enough.map(|frames| Amendment::SetSemaphoreCopies(semaphore, Some(frames))).into_iter().collect()
    }
}

fn is_over(wait: &Waited, known: &Clock) -> bool {
    wait.get().is_some_and(|&second_scope| known.chains_from(Level::Complete, second_scope))
}

/// The semaphores with one wait in a frame, for one signal before it or for a swapchain's.
fn plain_semaphores(plan: &Plan) -> HashSet<SemaphoreId> {
    // Each wait is its `frames_ago`, and each signal is absent.
    let mut operations: HashMap<_, Vec<_>> = HashMap::new();
    for submit in &plan.submits {
        submit.waits.iter().for_each(|wait| operations.entry(wait.semaphore).or_default().push(Some(wait.frames_ago)));
        submit.signals.iter().for_each(|signal| operations.entry(signal.semaphore).or_default().push(None));
    }
    operations.into_iter().filter(|(_, all)| matches!(all[..], [Some(0)] | [None, Some(0)])).map(|it| it.0).collect()
}

/// `site` is that of the signal, unless a swapchain makes it.
fn not_awaited(plan: &Plan, semaphore: SemaphoreId, site: Option<Site>) -> Finding {
    let Some(site) = site else {
        let wait = Amendment::AddWait(0, Wait::new(semaphore, Stages::ALL_COMMANDS));
        let fix = (!plan.submits.is_empty()).then_some(wait).into_iter().collect();
        return Finding::invalid(Site::default(), Violation::AcquireNotAwaited(semaphore), fix);
    };
    Finding::invalid(site, Violation::BinarySignalNotAwaited, vec![Amendment::Remove(site)])
}
