//! Lays a plan out as lines for the inspector: by queue, by resource, or as what changed.

use super::theme;
use crate::sync::checker;
use crate::sync::edit::{Change, EditTarget, may_break_barrier, may_break_wait};
use crate::sync::plan::{Command, Plan, Reason, Resource, ResourceId, Sharing, Site, Submit};
use crate::sync::wording::Wording;
use egui::Color32;
use index_vec::IndexVec;
use std::collections::{HashMap, HashSet};

/// One row of the inspector.
pub struct Line {
    pub depth: u8,
    pub text: String,
    pub color: Color32,
    pub handle: Handle,
}

/// What can be done with a line.
pub enum Handle {
    None,
    /// A submit's command, to be copied as code.
    Call {
        submit: usize,
        command: usize,
    },
    /// It can be widened, and dropped if there is a change that does so.
    Dependency {
        target: EditTarget,
        drop: Option<Change>,
    },
}

fn line(depth: u8, text: impl Into<String>, color: Color32) -> Line {
    Line { depth, text: text.into(), color, handle: Handle::None }
}

fn dependency(depth: u8, text: String, color: Color32, reasons: &[Reason], drop: Option<Change>) -> Line {
    let handle =
        reasons.first().map_or(Handle::None, |reason| Handle::Dependency { target: EditTarget::of(reason), drop });
    Line { handle, ..line(depth, text, color) }
}

pub fn by_queue(plan: &Plan) -> Vec<Line> {
    let (mut lines, mut advice, wording) = (Vec::new(), HashMap::new(), Wording::new(plan, None));
    match checker::review(plan) {
        Ok(review) => advice.extend(review.advice.iter().map(|it| (it.site, wording.advice(it).message))),
        Err(refusal) => lines.push(line(0, format!("the checker refused this plan: {refusal}"), theme::BAD)),
    }
    for (queue, named) in plan.queues.iter_enumerated() {
        for (index, submit) in plan.submits.iter().enumerate().filter(|(_, submit)| submit.queue == queue) {
            lines.push(line(
                0,
                format!("{} queue, family {}: submit {}", named.name, named.family, index + 1),
                theme::queue(queue),
            ));
            add_submit(&mut lines, plan, index, submit, &advice);
        }
    }
    lines
}

fn add_submit(lines: &mut Vec<Line>, plan: &Plan, index: usize, submit: &Submit, advice: &HashMap<Site, String>) {
    for wait in &submit.waits {
        let drop = may_break_wait(plan, wait).then_some(Change::DropWait);
        lines.push(dependency(1, plan.describe_wait(wait), theme::GOOD, &wait.reasons, drop));
        lines.extend(wait.reasons.iter().map(|reason| line(2, reason.to_string(), theme::FAINT)));
    }
    for (place, command) in submit.commands.iter().enumerate() {
        let color = match command {
            Command::Pass(_) => theme::BRIGHT,
            Command::Barrier(_) => theme::TEXT,
            _ => theme::EVENT,
        };
        let handle = if command.barriers().next().is_some() {
            Handle::Call { submit: index, command: place }
        } else {
            Handle::None
        };
        lines.push(Line { handle, ..line(1, plan.describe_command(command), color) });
        for (item, barrier) in command.barrier_items().zip(command.barriers()) {
            let drop = may_break_barrier(plan, barrier).then_some(Change::DropBarrier);
            lines.push(dependency(
                2,
                plan.describe_subject(barrier, submit.queue),
                theme::TEXT,
                &barrier.reasons,
                drop,
            ));
            lines.extend(Plan::describe_masks(barrier).into_iter().map(|masks| line(3, masks, theme::TEXT)));
            let why =
                |Reason { hazard, producer, consumer, .. }: &Reason| format!("{hazard}: {producer} -> {consumer}");
            lines.extend(barrier.reasons.iter().map(|reason| line(3, why(reason), theme::FAINT)));
            let site = Site::of_command(index, place).at(item);
            lines.extend(advice.get(&site).map(|advice| line(3, format!("advice: {advice}"), theme::DOUBTFUL)));
        }
    }
    lines.extend(submit.signals.iter().map(|signal| line(1, plan.describe_signal(signal), theme::GOOD)));
}

/// Each resource's owner and layout at every use and transfer.
pub fn by_resource(plan: &Plan) -> Vec<Line> {
    let heading = |resource: &Resource| {
        let copies = if resource.copies > 1 { format!(", {} copies", resource.copies) } else { String::new() };
        vec![line(0, format!("{} ({}{copies})", resource.name, resource.sharing), theme::BRIGHT)]
    };
    let mut stories: IndexVec<ResourceId, _> = plan.resources.iter().map(heading).collect();
    for submit in &plan.submits {
        let (family, color) = (plan.queues[submit.queue].family, theme::queue(submit.queue));
        for command in &submit.commands {
            for barrier in command.barriers().filter(|barrier| barrier.transfer.is_some()) {
                let Some(region) = barrier.region else { continue };
                stories[region.resource].push(line(1, plan.describe_subject(barrier, submit.queue), theme::GOOD));
            }
            let Command::Pass(pass) = command else { continue };
            for used in &pass.uses {
                let resource = &plan.resources[used.region.resource];
                let owner =
                    if resource.sharing == Sharing::Concurrent { "shared".into() } else { format!("family {family}") };
                let layout =
                    if used.layout == Default::default() { String::new() } else { format!(", {:?}", used.layout) };
                let part = &plan.describe(&used.region)[resource.name.len()..];
                stories[used.region.resource].push(line(1, format!("{}{part}: {owner}{layout}", pass.name), color));
            }
        }
    }
    stories.into_iter().flatten().collect()
}

pub fn changes(before: &Plan, after: &Plan) -> Vec<Line> {
    let calls = |plan: &Plan| plan.commands().filter(|command| !matches!(command, Command::Pass(_))).count();
    let counts = format!(
        "submits: {} to {}; barrier and event calls: {} to {}",
        before.submits.len(),
        after.submits.len(),
        calls(before),
        calls(after)
    );
    let (old, new) = (before.dependency_lines(), after.dependency_lines());
    let only_in = |these: &[Vec<String>], those: &[Vec<String>], sign: char, color| -> Vec<Line> {
        let those: HashSet<_> = those.iter().collect();
        let parts = these.iter().filter(|lines| !those.contains(lines)).flat_map(|lines| lines.iter().enumerate());
        parts
            .map(
                |(part, text)| {
                    if part == 0 { line(0, format!("{sign} {text}"), color) } else { line(2, text, theme::FAINT) }
                },
            )
            .collect()
    };
    let changed = only_in(&old, &new, '-', theme::BAD).into_iter().chain(only_in(&new, &old, '+', theme::GOOD));
    [line(0, counts, theme::BRIGHT)].into_iter().chain(changed).collect()
}

/// Breaks lines that are longer than `columns`, after a space or between a mask's names. Rows keep one height that way,
/// so that only those in sight need laying out.
pub fn wrapped(lines: Vec<Line>, columns: usize) -> Vec<Line> {
    const COLUMNS_OF_BUTTONS: usize = 11;
    let mut rows = Vec::new();
    for Line { depth, text, color, handle } in lines {
        let mut row = Line { handle, ..line(depth, "", color) };
        for word in text.split_inclusive([' ', '|']) {
            let buttons = if matches!(row.handle, Handle::None) { 0 } else { COLUMNS_OF_BUTTONS };
            if !row.text.is_empty() && usize::from(row.depth) + row.text.len() + word.len() + buttons > columns {
                rows.push(std::mem::replace(&mut row, line(depth + 4, "", color)));
            }
            row.text += word;
        }
        rows.push(row);
    }
    rows
}
