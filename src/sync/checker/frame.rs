//! Walks one frame: the host's waits, then each submit with its semaphores and commands.

use super::barriers::{Applied, Sources};
use super::clock::{Clock, Level, Mark, QueueState, Tick};
use super::finding::{Finding, Site};
use super::lanes::Lanes;
use super::limits::MOST_FRAMES;
use super::log::Log;
use super::memory::{Memory, Neighbours};
use crate::spelling;
use crate::sync::masks::{Layout, Stages};
use crate::sync::plan::{Barrier, Command, Name, Plan, Submit, Wait, frames_ago_suffix};
use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

/// All that outlives a frame.
#[derive(Debug, Default)]
pub struct State {
    pub frames: u64,
    pub tick: Tick,
    pub queues: Vec<QueueState>,
    /// What the host has waited for.
    pub host: Clock,
    /// In the order of the last plan's resources.
    pub memory: Vec<Memory>,
    /// The latest frames, newest first: when each ended, and what its signals stand for.
    past: VecDeque<(Tick, HashMap<Name, Clock>)>,
}

impl State {
    pub fn advance(&mut self) -> Tick {
        self.tick += 1;
        self.tick
    }

    /// Keeps the memory of the resources that the plan still has. New images start in `layout`.
    pub fn adopt(&mut self, plan: &Plan, layout: Option<Layout>) {
        self.queues.resize_with(plan.queues.len(), QueueState::default);
        if self.memory.iter().map(|memory| &memory.resource).eq(&plan.resources) {
            return;
        }
        let mut known: HashMap<_, _> = self.memory.drain(..).map(|memory| (memory.resource.identity, memory)).collect();
        for resource in &plan.resources {
            let same_shape = |memory: &Memory| {
                memory.resource.copies == resource.copies && memory.resource.kind.whole() == resource.kind.whole()
            };
            let kept = known.remove(&resource.identity).filter(same_shape);
            let mut memory = kept.unwrap_or_else(|| Memory::new(resource, layout));
            memory.resource.clone_from(resource);
            self.memory.push(memory);
        }
    }
}

pub struct Frame<'a> {
    pub state: &'a mut State,
    pub log: Log<'a>,
    pub applied: Option<&'a mut Vec<Applied>>,
    pub signals: HashMap<Name, Clock>,
    events: HashMap<&'a Name, (&'a [Barrier], Sources)>,
}

impl<'a> Frame<'a> {
    pub fn new(state: &'a mut State, plan: &'a Plan) -> Self {
        let log = Log::new(plan, state.frames);
        Self { state, log, applied: None, signals: HashMap::new(), events: HashMap::new() }
    }

    pub fn run(mut self) -> Log<'a> {
        let plan = self.log.plan;
        let waited = plan.frames_in_flight.and_then(|frames| self.state.past.get(frames as usize - 1));
        if let Some(&(tick, _)) = waited {
            self.host_waits(0..plan.queues.len(), tick);
        }
        self.acquire_swapchains();
        self.run_submits();
        self.present_swapchains();
        let end = self.state.advance();
        self.state.past.push_front((end, self.signals));
        self.state.past.truncate(MOST_FRAMES as usize);
        self.state.frames += 1;
        self.log.narrow_findings();
        self.log
    }

    fn host_waits(&mut self, queues: std::ops::Range<usize>, tick: Tick) {
        for queue in queues {
            self.state.host.learn(Level::Published, Mark { queue, lanes: Lanes::ALL, tick });
        }
        for queue in &mut self.state.queues {
            queue.order.teach(Lanes::ALL, &self.state.host);
        }
    }

    /// In submission order, except that a queue stalls at a wait whose signal is submitted later.
    fn run_submits(&mut self) {
        let plan = self.log.plan;
        let promised: HashSet<_> =
            plan.submits.iter().flat_map(|submit| &submit.signals).map(|signal| &signal.semaphore).collect();
        let mut pending = vec![VecDeque::new(); plan.queues.len()];
        for (index, submit) in plan.submits.iter().enumerate() {
            pending[submit.queue].push_back(index);
        }
        // How many of the waits at the head of each queue are known not to stall it.
        let mut passed = vec![0; plan.queues.len()];
        loop {
            let stalls = |wait: &Wait| {
                wait.frames_ago == 0
                    && promised.contains(&wait.semaphore)
                    && !self.signals.contains_key(&wait.semaphore)
            };
            let heads = pending.iter().zip(&mut passed).filter_map(|(queue, passed)| {
                let waits = &plan.submits[*queue.front()?].waits;
                *passed += waits[*passed..].iter().take_while(|wait| !stalls(wait)).count();
                Some((*passed < waits.len() && !plan.serialize, queue[0]))
            });
            let Some((_, index)) = heads.min() else { return };
            let submit = &plan.submits[index];
            pending[submit.queue].pop_front();
            passed[submit.queue] = 0;
            let site = Site { submit: index, ..Site::default() };
            for (entry, wait) in submit.waits.iter().enumerate() {
                self.wait(site.at_entry(entry), submit.queue, wait, promised.contains(&wait.semaphore));
            }
            self.commands(site, submit);
            self.signal(site, submit);
        }
    }

    fn wait(&mut self, site: Site, queue: usize, wait: &Wait, promised: bool) {
        let signals = match wait.frames_ago.checked_sub(1).map(|ago| self.state.past.get(ago as usize)) {
            None => &self.signals,
            Some(Some((_, signals))) => signals,
            // Before the first frame, a timeline has its initial value.
            Some(None) => return,
        };
        let name = &wait.semaphore;
        if let Some(clock) = signals.get(name) {
            return self.state.queues[queue].order.teach(Lanes::onward_from(wait.stages), clock);
        }
        let (message, mend) = if promised && wait.frames_ago == 0 {
            (
                format!("deadlock: the signal of `{name}` cannot run until this wait for it has ended"),
                "signal it in an earlier submit, or wait for an earlier frame's signal with frames_ago = 1".into(),
            )
        } else {
            let hint = self.hint("semaphore", name, signals.keys());
            (
                format!("nothing signals this wait{}: {hint}", frames_ago_suffix(wait.frames_ago)),
                format!("add signal = [{{ semaphore = {name:?}, stage = \"ALL_COMMANDS\" }}] to the producer's submit"),
            )
        };
        self.log.findings.push(Finding::invalid(site, name.clone(), message, mend));
    }

    /// Each hint reads every name, so only the first few findings get one.
    fn hint<'n>(&self, what: &str, name: &str, known: impl Iterator<Item = &'n Name>) -> String {
        if self.log.muted || self.log.findings.len() > 16 {
            return format!("unknown {what} `{name}`");
        }
        spelling::unknown(what, name, known.collect::<BTreeSet<_>>())
    }

    fn signal(&mut self, site: Site, submit: &Submit) {
        let (plan, queue, tick) = (self.log.plan, submit.queue, self.state.advance());
        let state = &mut self.state.queues[queue];
        let earlier_signals = state.signalled.clone();
        for (entry, signal) in submit.signals.iter().enumerate() {
            let stages = if plan.legacy { Stages::ALL_COMMANDS } else { signal.stages };
            let mut clock = earlier_signals.clone();
            clock.join_published(&state.source(Level::Done, Mark { queue, lanes: Lanes::up_to(stages), tick }));
            state.signalled.join(&clock);
            if self.signals.insert(signal.semaphore.clone(), clock).is_some() {
                let message =
                    format!("`{}` is signalled twice in a frame, so a wait could mean either", signal.semaphore);
                let site = site.at_entry(submit.waits.len() + entry);
                self.log.findings.push(Finding::invalid(
                    site,
                    signal.semaphore.clone(),
                    message,
                    "give each signal its own name",
                ));
            }
        }
        if plan.serialize {
            self.state.host.join_published(&state.source(Level::Done, Mark { queue, lanes: Lanes::ALL, tick }));
            self.host_waits(queue..queue + 1, tick);
        }
    }

    fn commands(&mut self, site: Site, submit: &'a Submit) {
        let mut passes = submit.commands.iter().filter_map(|command| match command {
            Command::Pass(pass) => Some(&pass.name),
            _ => None,
        });
        let mut near = Neighbours { before: None, after: passes.next() };
        for (index, command) in submit.commands.iter().enumerate() {
            let site = Site { command: Some(index), ..site };
            match command {
                Command::Pass(pass) => {
                    match &pass.subpass {
                        Some(dependencies) => self.render_pass(site, pass, dependencies),
                        None => self.pass(site, pass),
                    }
                    near = Neighbours { before: near.after, after: passes.next() };
                }
                Command::Barrier(barriers) => {
                    let sources = self.begin_call(site, barriers);
                    self.end_call(site, barriers, sources, near);
                }
                Command::SetEvent { event, barriers } => {
                    // Setting an event that is already set does nothing.
                    let sources = self.begin_call(site, barriers);
                    self.events.entry(event).or_insert((barriers, sources));
                }
                Command::WaitEvent { event, barriers } => self.wait_event(site, event, barriers, near),
            }
        }
    }

    fn wait_event(&mut self, site: Site, event: &Name, barriers: &[Barrier], near: Neighbours) {
        let plan = self.log.plan;
        let stated = |barrier: &Barrier| Barrier { reasons: Vec::new(), ..*barrier };
        let mut culprit = barriers.first();
        let (problem, mend) = match self.events.get(event) {
            None => {
                let hint = self.hint("event", event, self.events.keys().copied());
                (
                    format!("is not set before this wait (VUID-vkCmdWaitEvents2-pEvents-03841): {hint}"),
                    "set it earlier on this queue",
                )
            }
            Some((_, sources)) if sources.queue != plan.submits[site.submit].queue => {
                ("is set on another queue (specification, \"Events\")".into(), "use a semaphore between queues")
            }
            Some((set, sources)) if set.iter().map(stated).eq(barriers.iter().map(stated)) => {
                return self.end_call(site, barriers, sources.clone(), near);
            }
            Some((set, _)) => {
                let same = set.iter().zip(barriers).take_while(|(set, waited)| stated(set) == stated(waited)).count();
                culprit = barriers.get(same).or(set.get(same));
                (
                    "is set and waited for with different dependencies (VUID-vkCmdWaitEvents2-pEvents-10788)".into(),
                    "give both commands the same entries",
                )
            }
        };
        let resource =
            culprit.and_then(|barrier| barrier.region).map_or(event, |region| &plan.resources[region.resource].name);
        self.log.findings.push(Finding::invalid(site, resource.clone(), format!("event `{event}` {problem}"), mend));
    }
}
