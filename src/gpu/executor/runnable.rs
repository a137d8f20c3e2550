//! What the executor's `unsafe` calls assume of a plan, as a type that only such a plan can have.
//!
//! A runnable plan may well race, since the lab plants races on purpose. It cannot hang a queue, reach outside its
//! memory, or ask a queue for what it cannot do. [`super::Executor::run`] checks the rest, which depends on the frame.

use super::job_rules::{JobRules, Ruling, require};
use crate::error::{Error, Result};
use crate::gpu::info::Capabilities;
use crate::gpu::memory::{Description, Shape};
use crate::gpu::work::{Job, Work};
use crate::sync::checker;
use crate::sync::graph::{IMAGE_ACQUIRED, IMAGE_DRAWN, SWAPCHAIN};
use crate::sync::masks::Stages;
use crate::sync::plan::{
    Command, Pass, Plan, QueueKind, Range, ResourceId, ResourceKind, SemaphoreId, SemaphoreKind, limits,
};
use crate::sync::strategy::{GRAPHICS, MAX_FRAMES_IN_FLIGHT};
use crate::sync::wording::Wording;
use index_vec::IndexVec;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// A plan that a device can run, with the job of each of its passes.
pub struct RunnablePlan {
    plan: Arc<Plan>,
    /// The job of each pass, in the plan's order.
    jobs: Vec<Arc<Job>>,
    descriptions: IndexVec<ResourceId, Description>,
    device: Capabilities,
}

impl RunnablePlan {
    /// `jobs` may come in any order. `descriptions` are those of the memory behind the plan's resources.
    pub fn new(
        plan: Arc<Plan>,
        jobs: &[Arc<Job>],
        descriptions: IndexVec<ResourceId, Description>,
        device: &Capabilities,
    ) -> Result<Self> {
        limits::admit(&plan)?;
        let refusal = |broken: &str| Error::Input(format!("the frame cannot be run: {broken}"));
        let by_key: HashMap<_, _> = jobs.iter().map(|job| (&job.task.label.key, job)).collect();
        require(by_key.len() == jobs.len(), "two jobs have one key").map_err(refusal)?;
        let job_of = |pass: &Pass| by_key.get(pass.key.as_ref()?).map(|&job| job.clone());
        let jobs = plan.passes().map(job_of).collect::<Option<_>>().ok_or_else(|| refusal("a pass has no job"))?;
        let runnable = Self { plan, jobs, descriptions, device: device.clone() };
        let rules =
            [Self::check_frame, Self::check_memory, Self::check_semaphores, Self::check_events, Self::check_commands];
        rules.iter().try_for_each(|rule| rule(&runnable)).map_err(refusal)?;
        let rules = JobRules { plan: &runnable.plan, descriptions: &runnable.descriptions, device };
        for job in &runnable.jobs {
            rules.check(job).map_err(|broken| refusal(&format!("in `{}`, {broken}", job.task.label.name)))?;
        }
        match Wording::findings(&runnable.plan, &checker::invalid_commands(&runnable.plan)).first() {
            Some(invalid) => Err(refusal(&invalid.message)),
            None => Ok(runnable),
        }
    }

    pub fn plan(&self) -> &Arc<Plan> {
        &self.plan
    }

    /// One for each pass, in the plan's order.
    pub fn jobs(&self) -> &[Arc<Job>] {
        &self.jobs
    }

    pub(super) fn descriptions(&self) -> &IndexVec<ResourceId, Description> {
        &self.descriptions
    }

    pub(super) fn device(&self) -> &Capabilities {
        &self.device
    }

    pub(super) fn swapchain(&self) -> Option<ResourceId> {
        self.plan.resources.position(|resource| resource.kind == SWAPCHAIN)
    }

    fn check_frame(&self) -> Ruling {
        let plan = &self.plan;
        require(plan.queues == self.device.queues, "it was planned for other queues")?;
        let repeats = !plan.once && plan.frames_in_flight.is_some_and(|frames| frames <= MAX_FRAMES_IN_FLIGHT);
        require(repeats, "it must repeat, with no more frames in flight than the executor has")?;
        let involves_host = plan.submits.iter().any(|submit| submit.fence.is_some() || !submit.host_waits.is_empty());
        require(!involves_host, "it has a fence or a host wait")?;
        require(self.jobs.iter().filter(|job| job.work == Work::Overlay).count() <= 1, "it draws the panel twice")
    }

    fn check_memory(&self) -> Ruling {
        require(self.descriptions.len() == self.plan.resources.len(), "a resource has no memory")?;
        let swapchain = self.swapchain();
        self.plan.resources.iter_enumerated().zip(&self.descriptions).try_for_each(|((id, resource), memory)| {
            let is_whole = match (resource.kind.whole(), memory.shape) {
                (Range::Bytes { size: stated, .. }, Shape::Buffer { size, .. }) => stated == size,
                (Range::Image { mip_count, layer_count, aspects, .. }, Shape::Image(image)) => {
                    (mip_count, layer_count, aspects) == (image.mips, image.layers, image.aspects())
                }
                _ => false,
            };
            let is_alike = (resource.copies, resource.sharing) == (memory.copies, memory.sharing);
            require(is_whole && is_alike && resource.binding.is_none(), "a resource differs from its memory")?;
            let is_swapchain = matches!(resource.kind, ResourceKind::Swapchain { .. });
            require(is_swapchain == (swapchain == Some(id)), "it has a swapchain that is not the lab's")
        })
    }

    /// The executor gives each queue one timeline, and has no binary semaphores but the swapchain's.
    fn check_semaphores(&self) -> Ruling {
        let (plan, presents) = (&self.plan, self.swapchain().is_some());
        let is_timeline = |semaphore: SemaphoreId| plan.semaphores[semaphore].kind == SemaphoreKind::Timeline;
        let (mut signalled, mut acquires, mut draws) = (HashSet::new(), 0, 0);
        let mut unsignalled_queues = HashSet::new();
        for submit in &plan.submits {
            for wait in &submit.waits {
                if is_timeline(wait.semaphore) {
                    let is_submitted =
                        wait.frames_ago > 0 || signalled.contains(&plan.semaphores[wait.semaphore].identity);
                    require(wait.value == 1 && is_submitted, "a wait has no signal ahead of it")?;
                } else {
                    require(
                        wait.semaphore == IMAGE_ACQUIRED && wait.frames_ago == 0,
                        "it waits for a binary semaphore",
                    )?;
                    acquires += 1;
                }
            }
            unsignalled_queues.insert(submit.queue);
            for signal in &submit.signals {
                require(signal.stages == Stages::ALL_COMMANDS, "a signal does not cover all commands")?;
                if is_timeline(signal.semaphore) {
                    let is_first = signalled.insert(plan.semaphores[signal.semaphore].identity);
                    require(signal.value == 1 && is_first, "a semaphore is signalled twice")?;
                    unsignalled_queues.remove(&submit.queue);
                } else {
                    require(
                        signal.semaphore == IMAGE_DRAWN && submit.queue == GRAPHICS,
                        "it signals a binary semaphore",
                    )?;
                    draws += 1;
                }
            }
        }
        require([acquires, draws] == [u32::from(presents); 2], "the swapchain's semaphores are not used once each")?;
        require(unsignalled_queues.is_empty(), "a queue ends without a signal for the host to wait for")
    }

    /// Each event is set once, and then waited for once on the same queue, after which the executor resets it.
    fn check_events(&self) -> Ruling {
        let (mut used, mut set) = (HashSet::new(), HashMap::new());
        for (site, command) in self.plan.sited_commands() {
            let queue = self.plan.submits[site.submit].queue;
            match command {
                Command::SetEvent { event, barriers } => {
                    let has_events = self.device.events && self.plan.queues[queue].kind != QueueKind::Transfer;
                    require(has_events, "an event is on a queue that has none")?;
                    require(used.insert(event) && self.plan.events[*event].copies.is_none(), "an event is set twice")?;
                    set.insert(event, (queue, barriers));
                }
                Command::WaitEvent { event, barriers } => {
                    require(
                        set.remove(event) == Some((queue, barriers)),
                        "an event's wait has no matching set ahead of it",
                    )?;
                }
                _ => {}
            }
        }
        require(set.is_empty(), "an event is never waited for")
    }

    fn check_commands(&self) -> Ruling {
        let mut jobs = self.jobs.iter();
        for submit in &self.plan.submits {
            let queue = &self.plan.queues[submit.queue];
            for command in &submit.commands {
                for barrier in command.barriers() {
                    if let Some(transfer) = barrier.transfer {
                        let families = [transfer.src_family, transfer.dst_family];
                        let exist =
                            families.iter().all(|&family| self.plan.queues.iter().any(|it| it.family == family));
                        let is_possible = exist && (self.device.maintenance8 || !transfer.use_all_stages);
                        require(is_possible && families.contains(&queue.family), "the device cannot make a transfer")?;
                    }
                }
                match command {
                    Command::Pass(pass) => {
                        let job = jobs.next().expect("each pass has a job");
                        let declared = job.task.uses.iter().map(|(region, usage)| (*region, usage.scope()));
                        let is_same = job.task.queue == submit.queue
                            && declared.eq(pass.uses.iter().map(|it| (it.region, it.scope)));
                        require(is_same, "a pass differs from its job")?;
                        require(
                            pass.subpass.is_none() || matches!(job.work, Work::Draw { .. }),
                            "a render pass draws nothing",
                        )?;
                    }
                    Command::Barrier(_) | Command::SetEvent { .. } | Command::WaitEvent { .. } => {}
                    _ => return Err("it has a command that the executor does not record"),
                }
            }
        }
        Ok(())
    }
}
