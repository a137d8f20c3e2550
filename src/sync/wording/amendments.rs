//! Amendments as instructions, with the keys of a plan file ready to paste.

use super::plan::frames_ago_suffix;
use crate::sync::amendment::{Amendment, fence_name, new_semaphore_name};
use crate::sync::file::{Lines, Writer, command_keys, inline_table};
use crate::sync::masks::mask_names;
use crate::sync::plan::{Command, Item, Plan, Site};

/// Words the amendments to one plan.
pub struct Instructions<'a> {
    plan: &'a Plan,
    /// Present if the plan came from a file.
    lines: Option<&'a Lines>,
    writer: Writer<'a>,
}

impl<'a> Instructions<'a> {
    pub fn new(plan: &'a Plan, lines: Option<&'a Lines>) -> Self {
        Self { plan, lines, writer: Writer::new(plan) }
    }

    /// `own` is the site of the finding, which is called "this".
    pub fn of(&self, amendment: &Amendment, own: Site) -> String {
        let (plan, writer) = (self.plan, &self.writer);
        let place = |site| self.place(site, own);
        let submit = |index| place(Site::of_submit(index));
        let frames = |frames_ago| if frames_ago == 0 { String::new() } else { format!(", frames_ago = {frames_ago}") };
        match *amendment {
            Amendment::Insert(site, ref command) => {
                let whereabouts = if site.command.is_some() { "just before" } else { "at the end of" };
                format!("{whereabouts} {}, {}", place(site), command_keys(&writer.command(command)))
            }
            Amendment::Remove(site) => format!("remove {}", place(site)),
            Amendment::ReplaceCommand(site, ref command) => {
                format!("make {} {}", place(site), command_keys(&writer.command(command)))
            }
            Amendment::ReplaceBarrier(site, ref entry) => {
                format!("make {} {}", place(site), inline_table(&writer.barrier(entry)))
            }
            Amendment::ReplaceAttachment(site, ref attachment) => {
                format!("make {} {}", place(site), inline_table(&writer.attachment(attachment)))
            }
            Amendment::ReplaceDependency(site, ref dependency) => {
                format!("make {} {}", place(site), inline_table(&Writer::dependency(dependency)))
            }
            Amendment::AddDependency(site, ref dependency) => {
                format!("add to the dependencies of {} {}", place(site), inline_table(&Writer::dependency(dependency)))
            }
            Amendment::SetStages(site, stages) => format!("give {} stage = \"{}\"", place(site), mask_names(stages)),
            Amendment::SetWaitValue(site, value) => format!("give {} value = {value}", place(site)),
            Amendment::AddWait(index, ref wait) => {
                format!("add to {} wait = [{}]", submit(index), inline_table(&writer.wait(wait)))
            }
            Amendment::AddSignal(index, ref signal) => {
                format!("add to {} signal = [{}]", submit(index), inline_table(&writer.signal(signal)))
            }
            // With no file there is nothing to paste into, and submits have no lines to be found by.
            Amendment::AddSemaphore { signal, wait, frames_ago } if self.lines.is_none() => {
                let side = |(index, stages): (usize, _)| {
                    format!(
                        "submit {} ({}) at {}",
                        index + 1,
                        plan.queues[plan.submits[index].queue].name,
                        mask_names(stages)
                    )
                };
                format!(
                    "signal a semaphore in {}{}, and wait for it in {}",
                    side(signal),
                    frames_ago_suffix(frames_ago),
                    side(wait)
                )
            }
            Amendment::AddSemaphore { signal, wait, frames_ago } => {
                let keys = |stages| {
                    format!("semaphore = {:?}, stage = \"{}\"", new_semaphore_name(plan, signal.0), mask_names(stages))
                };
                let (from, to) = (submit(signal.0), submit(wait.0));
                format!(
                    "add to {from} signal = [{{ {} }}], and to {to} wait = [{{ {}{} }}]",
                    keys(signal.1),
                    keys(wait.1),
                    frames(frames_ago)
                )
            }
            Amendment::AddFence { signalled_by, before, frames_ago } => {
                let fence = format!("fence = {:?}", fence_name(plan, signalled_by));
                let wait = format!("host_wait = [{{ {fence}{} }}]", frames(frames_ago));
                match signalled_by == before.submit && frames_ago == 0 {
                    true => format!(
                        "end the submit just before {} with {fence}, and begin the next with {wait}",
                        place(before)
                    ),
                    false => format!("give {} {fence}, and {} {wait}", submit(signalled_by), submit(before.submit)),
                }
            }
            Amendment::SetFramesInFlight(frames) => {
                format!("set frames_in_flight = {frames}, or give the resource a copy for each frame in flight")
            }
            Amendment::SetSemaphoreCopies(semaphore, copies) => {
                let copies = copies.map_or("\"per_image\"".into(), |copies| copies.to_string());
                format!("give the semaphore `{}` copies = {copies}", plan.semaphores[semaphore].name)
            }
            Amendment::MakeConcurrent(resource) => {
                format!("give `{}` sharing = \"concurrent\", and drop its transfers", plan.resources[resource].name)
            }
            Amendment::GiveOwnMemory(resource) => format!("give `{}` memory of its own", plan.resources[resource].name),
        }
    }

    /// Names what is at a site, by its line if there is a file.
    fn place(&self, site: Site, own: Site) -> String {
        let (plan, command) = (self.plan, self.plan.command_at(site));
        let noun = match (site.item, command) {
            (None, Some(command)) if let Some(name) = command.name() => {
                return self.with_line(format!("`{name}`"), site, own);
            }
            (None, Some(Command::Barrier(_))) => "barrier",
            (None, Some(_)) => "command",
            (None, None) => "submit",
            (Some(Item::HostWait(_) | Item::Wait(_)), _) => "wait",
            (Some(Item::Signal(_)), _) => "signal",
            (Some(Item::Barrier(_) | Item::Incoming(_) | Item::Outgoing(_)), _) => "entry",
            (Some(Item::Use(_)), _) => "use",
            (Some(Item::Attachment(_)), _) => "attachment",
            (Some(Item::Dependency(_)), _) => "dependency",
        };
        if [own, own.holder(), Site::of_submit(own.submit)].contains(&site) {
            return format!("this {noun}");
        }
        if self.lines.is_some() {
            return self.with_line(format!("the {noun}"), site, own);
        }
        let commands = &plan.submits[site.submit].commands;
        let (before, after) = commands.split_at(site.command.unwrap_or(0));
        let nearest = after.iter().find_map(Command::name).or_else(|| before.iter().rev().find_map(Command::name));
        match (site.command, site.item, nearest) {
            (Some(_), _, Some(name)) => format!("the {noun} next to `{name}`"),
            (None, None, _) => format!("submit {} ({})", site.submit + 1, plan.queue_at(site).name),
            _ => format!("the {noun} of submit {}", site.submit + 1),
        }
    }

    fn with_line(&self, what: String, site: Site, own: Site) -> String {
        self.lines
            .filter(|_| site != own.holder())
            .map_or(what.clone(), |lines| format!("{what} on line {}", lines.of(site)))
    }
}
