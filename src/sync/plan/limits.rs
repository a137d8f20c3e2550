//! What no plan may be: too large, or not well formed. All that reads a plan may rely on [`admit`] having passed.

use super::command::{Command, Pass};
use super::frame::Plan;
use super::rendering::Rendering;
use super::resource::{Range, Rect, Region, ResourceKind};
use super::site::{Item, Site};
use super::submit::{HostWait, SemaphoreKind, Submit};
use crate::error::Error;
use std::collections::HashMap;

/// For `frames_in_flight`, `frames_ago` and `copies`.
pub const MOST_FRAMES: u32 = 16;
pub const MOST_MIPS: u32 = 32;
pub const MOST_LAYERS: u32 = 65_536;
const MOST_QUEUES: usize = 16;
const MOST_RESOURCES: usize = 50_000;
/// Commands, uses, barrier entries, submits, waits and signals together.
const MOST_ENTRIES: usize = 500_000;
/// For each of a render pass's subpasses, attachments and dependencies.
pub const MOST_IN_RENDER_PASS: usize = 64;
/// Uses of one pass that must be compared with each other.
const MOST_RIVAL_USES: usize = 8192;

/// Why a plan cannot be judged.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Refusal {
    /// Absent if the plan as a whole is at fault.
    pub site: Option<Site>,
    pub cause: String,
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::Input(format!("the frame cannot be checked: {refusal}"))
    }
}

type Admission = Result<(), String>;

/// Refuses a plan that is beyond the limits, or that refers to what is not there.
pub fn admit(plan: &Plan) -> Result<(), Refusal> {
    sizes(plan).and_then(|()| declarations(plan)).map_err(|cause| Refusal { site: None, cause })?;
    plan.submits.iter().enumerate().try_for_each(|(index, submit)| {
        synchronization(plan, submit).map_err(refuse_at(Site::of_submit(index)))?;
        commands(plan, index, submit)
    })
}

fn refuse_at(site: Site) -> impl Fn(String) -> Refusal {
    move |cause| Refusal { site: Some(site), cause }
}

fn require(holds: bool, cause: &str) -> Admission {
    if holds { Ok(()) } else { Err(cause.into()) }
}

fn at_most(what: &str, count: usize, limit: usize) -> Admission {
    if count <= limit { Ok(()) } else { Err(format!("too many {what}: {count}, and the limit is {limit}")) }
}

fn one_to(what: &str, count: u32, limit: u32) -> Admission {
    if (1..=limit).contains(&count) { Ok(()) } else { Err(format!("{what} is {count}, but must be from 1 to {limit}")) }
}

fn sizes(plan: &Plan) -> Admission {
    let swapchains = plan.resources.iter().filter(|resource| matches!(resource.kind, ResourceKind::Swapchain { .. }));
    at_most("queues", plan.queues.len(), MOST_QUEUES)?;
    at_most("swapchains", swapchains.count(), MOST_QUEUES)?;
    at_most("resources", plan.resources.len(), MOST_RESOURCES)?;
    let of_submit = |submit: &Submit| 1 + submit.host_waits.len() + submit.waits.len() + submit.signals.len();
    let of_command = |command: &Command| match command {
        Command::Pass(pass) => 1 + pass.uses.len() + command.barriers().count(),
        Command::BeginRendering(rendering) => {
            1 + rendering.attachments.len() + rendering.dependencies.as_ref().map_or(0, Vec::len)
        }
        _ => 1 + command.call_entries().len(),
    };
    at_most("entries", plan.submits.iter().map(of_submit).chain(plan.commands().map(of_command)).sum(), MOST_ENTRIES)
}

fn declarations(plan: &Plan) -> Admission {
    one_to("frames_in_flight", plan.frames_in_flight.unwrap_or(1), MOST_FRAMES)?;
    let mut copies_by_allocation = HashMap::new();
    for resource in &plan.resources {
        one_to("copies", resource.copies, MOST_FRAMES)?;
        match resource.kind {
            ResourceKind::Buffer { .. } => {}
            ResourceKind::Image { mips, layers, .. } => {
                one_to("mips", mips, MOST_MIPS)?;
                one_to("layers", layers, MOST_LAYERS)?;
            }
            ResourceKind::Swapchain { acquired, presented } => {
                let kinds = [acquired, presented].map(|id| plan.semaphores.get(id).map(|semaphore| semaphore.kind));
                let are_binary = kinds.iter().all(|kind| matches!(kind, Some(SemaphoreKind::Binary { .. })));
                require(are_binary, &format!("the semaphores of the swapchain `{}` must be binary", resource.name))?;
            }
        }
        if let Some(binding) = &resource.binding {
            let name = plan.allocations.get(binding.allocation).ok_or("a resource is in memory that the plan lacks")?;
            if *copies_by_allocation.entry(binding.allocation).or_insert(resource.copies) != resource.copies {
                return Err(format!("the resources in the memory `{name}` must all have the same number of copies"));
            }
        }
    }
    plan.semaphore_and_event_copies().try_for_each(|copies| one_to("copies", copies, MOST_FRAMES))
}

fn frames_ago(frames: u32) -> Admission {
    at_most("frames_ago", frames as usize, MOST_FRAMES as usize)
}

fn synchronization(plan: &Plan, submit: &Submit) -> Admission {
    const MISSING: &str = "a submit names a queue, a semaphore or a fence that the plan lacks";
    require(submit.queue < plan.queues.len() && submit.fence.is_none_or(|fence| fence < plan.fences.len()), MISSING)?;
    let signalled = submit.signals.iter().map(|signal| signal.semaphore);
    let mut semaphores = submit.waits.iter().map(|wait| wait.semaphore).chain(signalled);
    require(semaphores.all(|semaphore| semaphore < plan.semaphores.len()), MISSING)?;
    submit.waits.iter().try_for_each(|wait| frames_ago(wait.frames_ago))?;
    submit.host_waits.iter().try_for_each(|wait| match *wait {
        HostWait::Fence { fence, frames_ago: ago } => require(fence < plan.fences.len(), MISSING).and(frames_ago(ago)),
        HostWait::Semaphore { semaphore, frames_ago: ago, .. } => {
            let is_timeline = plan.semaphores.get(semaphore).ok_or(MISSING)?.kind == SemaphoreKind::Timeline;
            require(is_timeline, "the host can wait only for a timeline semaphore").and(frames_ago(ago))
        }
        HostWait::QueueIdle(queue) => require(queue < plan.queues.len(), MISSING),
        HostWait::DeviceIdle => Ok(()),
    })
}

fn commands(plan: &Plan, index: usize, submit: &Submit) -> Result<(), Refusal> {
    // The rendering that has begun, and how many subpasses it has had.
    let mut open: Option<(Site, &Rendering, usize)> = None;
    for (place, command) in submit.commands.iter().enumerate() {
        let site = Site::of_command(index, place);
        references(plan, command).map_err(refuse_at(site))?;
        if let Command::Pass(pass) = command
            && pass.uses.len() > MOST_RIVAL_USES
        {
            let most = plan.rival_uses(pass).map(|places| places.len()).max().unwrap_or(0);
            at_most("uses of one shared memory, or of a copy's one resource", most, MOST_RIVAL_USES)
                .map_err(refuse_at(site))?;
        }
        let misplaced = match (command, &mut open) {
            (Command::BeginRendering(rendering), None) => {
                open = Some((site, rendering, 1));
                continue;
            }
            (Command::NextSubpass, Some((_, _, subpasses))) => {
                *subpasses += 1;
                continue;
            }
            (Command::EndRendering, &mut Some((begun, rendering, subpasses))) => {
                open = None;
                render_pass(plan, begun, rendering, subpasses)?;
                continue;
            }
            (Command::BeginRendering(_) | Command::Pass(Pass { subpass: Some(_), .. }), Some(_)) => {
                "a render pass begins before the last one has ended"
            }
            (Command::NextSubpass | Command::EndRendering, None) => "no rendering has begun",
            _ => continue,
        };
        return Err(refuse_at(site)(misplaced.into()));
    }
    open.map_or(Ok(()), |(begun, ..)| Err(refuse_at(begun)("this rendering does not end in its submit".into())))
}

fn references(plan: &Plan, command: &Command) -> Admission {
    require(command.event().is_none_or(|event| event < plan.events.len()), "an event is not in the plan")?;
    for barrier in command.barriers() {
        barrier.region.map_or(Ok(()), |part| region(plan, part, None))?;
        let is_image = barrier.region.is_some_and(|region| matches!(region.range, Range::Image { .. }));
        require(is_image || !barrier.changes_layout(), "only an image has a layout")?;
    }
    if let Command::Pass(pass) = command {
        at_most("subpass dependencies", command.barriers().count(), MOST_IN_RENDER_PASS)?;
        pass.uses.iter().try_for_each(|usage| region(plan, usage.region, usage.rect))?;
    }
    Ok(())
}

fn region(plan: &Plan, region: Region, rect: Option<Rect>) -> Admission {
    let is_inside = plan.resources.get(region.resource).is_some_and(|it| it.kind.whole().contains(region.range));
    require(is_inside, "a range is empty or lies outside its resource")?;
    require(rect.is_none_or(|Rect { min, max }| min[0] < max[0] && min[1] < max[1]), "a rectangle is empty")?;
    frames_ago(region.frames_ago)
}

fn render_pass(plan: &Plan, site: Site, rendering: &Rendering, subpasses: usize) -> Result<(), Refusal> {
    let dependencies = rendering.dependencies.as_deref().unwrap_or_default();
    at_most("subpasses", subpasses, MOST_IN_RENDER_PASS)
        .and(at_most("attachments", rendering.attachments.len(), MOST_IN_RENDER_PASS))
        .and(at_most("subpass dependencies", dependencies.len(), MOST_IN_RENDER_PASS))
        .and(require(subpasses == 1 || rendering.dependencies.is_some(), "only a render pass object has subpasses"))
        .map_err(refuse_at(site))?;
    for (index, attachment) in rendering.attachments.iter().enumerate() {
        let stated = attachment.layouts.len();
        let one_each = format!("an attachment needs a layout for each of the {subpasses} subpasses, and has {stated}");
        let ends = [attachment.initial_layout, attachment.final_layout];
        let keeps_layout = attachment.subpasses().all(|(_, layout)| ends == [layout; 2]);
        region(plan, attachment.region, attachment.rect)
            .and(require(!attachment.region.range.aspects().is_empty(), "an attachment must be an image"))
            .and(require(stated == subpasses, &one_each))
            .and(require(attachment.subpasses().next().is_some(), "no subpass uses this attachment"))
            .and(require(keeps_layout || rendering.dependencies.is_some(), "only a render pass object changes layouts"))
            .map_err(refuse_at(site.at(Item::Attachment(index))))?;
    }
    for (index, dependency) in dependencies.iter().enumerate() {
        let exist = [dependency.src_subpass, dependency.dst_subpass].iter().flatten().all(|&it| it < subpasses);
        require(exist, &format!("a dependency names a subpass that is not among the {subpasses}, counted from 0"))
            .map_err(refuse_at(site.at(Item::Dependency(index))))?;
    }
    Ok(())
}
