//! The rules that an entry breaks by itself, whatever came before it.

use super::calls::{self, Entry, Role};
use super::contents::{is_read_only, permits};
use super::finding::{Finding, Site};
use super::lanes::{Lanes, bits};
use super::memory::for_each_span;
use crate::sync::masks::{Accesses, Aspects, Layout, Scope, Stages, mask_names};
use crate::sync::plan::{Command, Name, Plan, Queue, QueueKind, Region, Use};

const STAGES_RULE: &str = "specification, \"Pipeline Stages\"";

/// What is wrong, and how to mend it.
type Problem = Option<(String, String)>;

pub fn findings(plan: &Plan) -> Vec<Finding> {
    let mut findings = Vec::new();
    let name = |region: Option<Region>| region.map_or("".into(), |region| plan.resources[region.resource].name.clone());
    for (index, submit) in plan.submits.iter().enumerate() {
        let (site, queue) = (Site { submit: index, ..Site::default() }, &plan.queues[submit.queue]);
        let waits =
            submit.waits.iter().map(|wait| (&wait.semaphore, wait.stages, "VUID-vkQueueSubmit2-stageMask-03870"));
        let signals = submit
            .signals
            .iter()
            .map(|signal| (&signal.semaphore, signal.stages, "VUID-vkQueueSubmit2-stageMask-03869"));
        for (entry, (semaphore, stages, rule)) in waits.chain(signals).enumerate() {
            if let Some((message, mend)) = missing_stages(queue, stages, rule) {
                findings.push(Finding::invalid(site.at_entry(entry), semaphore.clone(), message, mend));
            }
        }
        for (index, command) in submit.commands.iter().enumerate() {
            let (uses, pass, entries): (&[Use], Option<&Name>, _) = match command {
                Command::Pass(pass) => {
                    let lists = pass.subpass.iter().flat_map(|subpass| [&subpass.incoming, &subpass.outgoing]);
                    let entries = lists.flat_map(|list| calls::subpass_entries(plan, submit.queue, list));
                    (&pass.uses, Some(&pass.name), entries.collect())
                }
                Command::Barrier(barriers)
                | Command::SetEvent { barriers, .. }
                | Command::WaitEvent { barriers, .. } => (&[], None, calls::entries(plan, submit.queue, barriers)),
            };
            let uses = uses.iter().map(|usage| (Some(usage.region), use_problem(plan, queue, usage)));
            let entries =
                entries.iter().map(|entry| (entry.barrier.region, entry_problem(plan, queue, command, entry)));
            for (entry, (region, problem)) in uses.chain(entries).enumerate() {
                if let Some((message, mend)) = problem {
                    let message = pass.map_or(message.clone(), |pass| format!("in `{pass}`, {message}"));
                    let site = Site { command: Some(index), entry: Some(entry), ..site };
                    findings
                        .push(Finding { later: pass.cloned(), ..Finding::invalid(site, name(region), message, mend) });
                }
            }
        }
    }
    findings
}

fn use_problem(plan: &Plan, queue: &Queue, usage: &Use) -> Problem {
    missing_stages(queue, usage.scope.stages, STAGES_RULE)
        .or_else(|| impossible_accesses(queue, usage.scope, Accesses::NONE))
        .or_else(|| graphics_only_command(queue, usage.scope.stages))
        .or_else(|| unfit_layout(plan, usage))
}

/// Any queue's barriers may name these stages, but only a graphics queue has the commands.
fn graphics_only_command(queue: &Queue, stages: Stages) -> Problem {
    let graphics_only = !stages.is_empty() && (Stages::BLIT | Stages::RESOLVE).contains(stages);
    (graphics_only && queue.kind != QueueKind::Graphics).then(|| {
        let rule = "VUID-vkCmdBlitImage2-commandBuffer-cmdpool, VUID-vkCmdResolveImage2-commandBuffer-cmdpool";
        let message =
            format!("`{}` is a {} queue, which can neither blit nor resolve ({rule})", queue.name, queue.kind);
        (message, "move the pass to a graphics queue".into())
    })
}

fn unfit_layout(plan: &Plan, usage: &Use) -> Problem {
    let (scope, layout) = (usage.scope, usage.layout);
    let mut aspects = Vec::new();
    for_each_span(&plan.resources[usage.region.resource].kind, usage.region.range, |_, aspect| aspects.push(aspect));
    if aspects.contains(&Aspects::NONE) {
        return None;
    }
    if aspects.iter().all(|&aspect| is_read_only(layout, aspect)) && !Lanes::of(scope).writes().is_empty() {
        let message = format!("a write in {layout:?}, which is read-only (specification, \"Image Layouts\")");
        return Some((message, "change to a layout that allows the write".into()));
    }
    let mut accesses = bits(scope.accesses.as_raw()).map(|bit| Accesses::from_raw(1 << bit));
    let access = accesses.find(|&access| !aspects.iter().any(|&aspect| permits(layout, aspect, access)))?;
    Some((
        format!("an image in {layout:?} cannot take the access {access:?} (specification, \"Image Layouts\")"),
        "change to a layout that allows the access; GENERAL allows all".into(),
    ))
}

fn entry_problem(plan: &Plan, queue: &Queue, command: &Command, entry: &Entry) -> Problem {
    let barrier = entry.barrier;
    // A legacy call ignores neither stage mask.
    let counted = |stated: Scope, effective: Scope| if plan.legacy { stated.stages } else { effective.stages };
    let any_stage = Accesses::MEMORY_READ | Accesses::MEMORY_WRITE;
    let accesses = |stated: Scope, effective: Scope| {
        impossible_accesses(queue, Scope::new(effective.stages, stated.accesses & effective.accesses), any_stage)
    };
    let (src_rule, dst_rule) = match (command, barrier.region) {
        (Command::Barrier(_), None) => {
            ("VUID-vkCmdPipelineBarrier2-srcStageMask-09673", "VUID-vkCmdPipelineBarrier2-dstStageMask-09674")
        }
        (Command::Barrier(_), _) => {
            ("VUID-vkCmdPipelineBarrier2-srcStageMask-09675", "VUID-vkCmdPipelineBarrier2-dstStageMask-09676")
        }
        _ => (STAGES_RULE, STAGES_RULE),
    };
    let problem = |message: &str, mend: &str| Some((message.into(), mend.into()));
    let masks = missing_stages(queue, counted(barrier.src, entry.src), src_rule)
        .or_else(|| missing_stages(queue, counted(barrier.dst, entry.dst), dst_rule))
        .or_else(|| accesses(barrier.src, entry.src))
        .or_else(|| accesses(barrier.dst, entry.dst));
    if masks.is_some() {
        masks
    } else if barrier.changes_layout() && matches!(barrier.new_layout, Layout::UNDEFINED | Layout::PREINITIALIZED) {
        problem(
            "no image can change to this layout (VUID-VkImageMemoryBarrier2-newLayout-01198)",
            "state the layout of its next use as new_layout",
        )
    } else if barrier.transfer.is_some() && !barrier.is_release_on(queue.family) && !barrier.is_acquire_on(queue.family)
    {
        problem(
            "a transfer on a queue of neither family (specification, \"Queue Family Ownership Transfer\")",
            "release on a queue of src_family, and acquire on one of dst_family",
        )
    } else if entry.role != Role::Plain && !matches!(command, Command::Barrier(_)) {
        problem(
            "only a pipeline barrier can transfer ownership (specification, \"Queue Family Ownership Transfer\")",
            "move the entry to a barrier command",
        )
    } else if entry.role != Role::Plain && (barrier.src.stages | barrier.dst.stages).contains(Stages::HOST) {
        problem(
            "a transfer names the HOST stage (VUID-VkBufferMemoryBarrier2-srcStageMask-03851)",
            "give the host a barrier of its own",
        )
    } else {
        None
    }
}

fn missing_stages(queue: &Queue, stages: Stages, rule: &str) -> Problem {
    let lacks =
        |stage: &Stages| *stage != Stages::ALL_COMMANDS && !Lanes::on(queue.kind).contains(Lanes::of_stages(*stage));
    let missing =
        bits(stages.as_raw()).map(|bit| Stages::from_raw(1 << bit)).filter(lacks).reduce(|all, one| all | one)?;
    let missing = mask_names(missing);
    Some((
        format!("`{}` is a {} queue, which has no {missing} stage ({rule})", queue.name, queue.kind),
        format!("remove {missing}; between queues, a semaphore orders the work"),
    ))
}

fn impossible_accesses(queue: &Queue, scope: Scope, exempt: Accesses) -> Problem {
    let possible = Lanes::of_stages(scope.stages) & Lanes::on(queue.kind);
    let mut accesses = bits((scope.accesses & !exempt).as_raw()).map(|bit| Accesses::from_raw(1 << bit));
    let access = accesses.find(|&access| !possible.meets(Lanes::of_accesses(access)))?;
    let makers = (Lanes::of_accesses(access) & Lanes::on(queue.kind)).scope().stages;
    let or_add = if makers.is_empty() { String::new() } else { format!(", or name one of {}", mask_names(makers)) };
    Some((
        format!(
            "{} on a {} queue cannot make the access {access:?} (specification, table \"Supported Access Types\")",
            mask_names(scope.stages),
            queue.kind
        ),
        format!("remove {access:?}{or_add}"),
    ))
}
