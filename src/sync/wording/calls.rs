//! Findings and advice for a recorded program, whose author has Vulkan calls to change and no plan file.

use super::findings::{WordedFinding, Wording};
use crate::spelling::one_line;
use crate::sync::amendment::Amendment;
use crate::sync::checker::{EntryAdvice, in_legacy_terms, stays_read_only};
use crate::sync::finding::{AccessKind, Finding, Problem, Uncertainty, Violation};
use crate::sync::masks::{Accesses, Layout, Scope, Stages, mask_names};
use crate::sync::plan::{Barrier, Command, Hazard, LoadOp, Name, Plan, QueueId, Site, SubpassDependency};
use std::fmt;

/// Words findings in terms of calls.
pub struct CallWording<'a> {
    pub plan: &'a Plan,
    /// The program has only Vulkan 1.0's masks.
    pub is_legacy: bool,
    /// Where in the source a command of the batch is.
    pub place: &'a dyn Fn(usize) -> Option<String>,
}

impl fmt::Display for Uncertainty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::ChosenAtRunTime => {
                "the GPU decides as it runs whether this access is made: by an index, a branch or a predicate"
            }
            Self::OtherParts => "a shader need not touch all of its binding, so the two may keep to different parts",
            Self::InTheGaps => {
                "a copy or a draw leaves gaps between its rows or elements, and the other may keep to those"
            }
            Self::Overwritten => "all that matters may be overwritten before anything depends on it",
            Self::OtherSubresources => {
                "the two resources lay their memory out alike, and the accesses name different parts"
            }
            Self::OtherDevice => "the two may have run on different GPUs of the group",
            Self::PresentMayBeOver => "presentation may happen to be over by then",
        })
    }
}

/// The first few, and whether there are more.
pub fn some_names(names: &[Name]) -> String {
    const ROOM: usize = 48;
    let fit = (1..=names.len()).take_while(|&count| names[..count].join(", ").len() <= ROOM);
    let shown: Vec<_> = names.iter().take(fit.count().max(1)).map(|name| one_line(name)).collect();
    shown.join(", ") + if names.len() > shown.len() { " and others" } else { "" }
}

/// Vulkan 1.0 has no empty stage mask.
pub fn sides_in_words([src, dst]: [Scope; 2], is_legacy: bool) -> [String; 2] {
    let side = |scope: Scope, nothing| match is_legacy {
        true if scope.stages.is_empty() => Scope::execution(nothing).to_string(),
        true => in_legacy_terms(scope).to_string().replace("ALL_TRANSFER", "TRANSFER"),
        false => scope.to_string(),
    };
    [side(src, Stages::TOP_OF_PIPE), side(dst, Stages::BOTTOM_OF_PIPE)]
}

fn masks(sides: [Scope; 2], is_legacy: bool) -> String {
    sides_in_words(sides, is_legacy).join(" -> ")
}

pub fn stream_advice(advice: &EntryAdvice, resources: &[Name]) -> String {
    let subject = if resources.is_empty() {
        "The global barrier".into()
    } else {
        format!("The barrier on {}", some_names(resources))
    };
    let stated = masks(advice.stated, advice.is_legacy);
    match advice.narrower {
        None => format!("{subject} ({stated}) was needless every time that it ran."),
        Some(narrower) => format!(
            "{subject} ({stated}) is wider than it needs to be: {} would do.",
            masks(narrower, advice.is_legacy)
        ),
    }
}

impl CallWording<'_> {
    /// `earlier_queue` is that of the producer.
    pub fn finding(&self, finding: &Finding, earlier_queue: Option<QueueId>) -> WordedFinding {
        let mut plain = Finding { fix: Vec::new(), ..finding.clone() };
        // An image's size is known here.
        if let Problem::LostContents { partly, .. } = &mut plain.problem {
            *partly = false;
        }
        let mut worded = Wording::new(self.plan, None).finding(&plain);
        if let (Problem::NotOwner { family, owner }, Some(region), Some(later)) =
            (&finding.problem, finding.region, &finding.consumer)
            && let (Some(name), Accesses::SHADER_STORAGE_WRITE) = (&later.name, later.scope.accesses)
        {
            let region = self.plan.describe(&region);
            worded.message = format!(
                "`{name}` writes {region} in family {family} while family {owner} owns it, so whatever the shader does not \
                 overwrite is lost (specification, \"Resource Sharing\")"
            );
        }
        let steps: Option<Vec<_>> = finding.fix.iter().map(|amendment| self.step(amendment, finding)).collect();
        let fix = steps.filter(|steps| !steps.is_empty()).map(|steps| steps.join("; "));
        let mut fix = fix.or_else(|| self.across_batches(finding, earlier_queue)).unwrap_or(worded.fix);
        if let Some(name) = self.stored_though_read_only(finding) {
            // What lets one rendering load it lets the next, but a shader reads in another stage.
            let is_loaded = finding.consumer.as_ref().is_some_and(|later| later.kind == AccessKind::LoadOp);
            let also = if is_loaded { "" } else { ", and make its last real write or transition visible to this read" };
            fix = format!(
                "give {name} STORE_OP_NONE wherever it is only read, since a store writes even in a read-only layout{also}; \
                 or, {fix}"
            );
        }
        WordedFinding { fix, ..worded }
    }

    /// The attachment, if only a store's write stands between two reads of it.
    fn stored_though_read_only(&self, finding: &Finding) -> Option<String> {
        let (earlier, later) = (finding.producer.as_ref()?, finding.consumer.as_ref()?);
        let only_read = |site: Option<Site>| {
            let Command::BeginRendering(rendering) = self.plan.command_at(site?)? else { return None };
            let attachment = rendering.attachments.get(site?.item?.index())?;
            (stays_read_only(attachment) && attachment.load == LoadOp::Load).then_some(attachment.region)
        };
        let later_only_reads = match later.kind {
            AccessKind::LoadOp => only_read(later.site).is_some(),
            kind => kind == AccessKind::Pass && !later.scope.accesses.contains(Accesses::SHADER_STORAGE_WRITE),
        };
        let is_read = matches!(finding.problem, Problem::Race { hazard: Hazard::ReadAfterWrite, .. });
        let stored =
            only_read(earlier.site).filter(|_| is_read && later_only_reads && earlier.kind == AccessKind::StoreOp);
        stored.map(|region| self.plan.describe(&region).to_string())
    }

    /// A fix whose other half lies in a batch that has gone by.
    fn across_batches(&self, finding: &Finding, earlier_queue: Option<QueueId>) -> Option<String> {
        let (plan, later) = (self.plan, finding.consumer.as_ref());
        let earlier = finding.producer.as_ref().zip(earlier_queue);
        let stages = |scope: Scope| {
            let scope = if self.is_legacy { in_legacy_terms(scope) } else { scope };
            mask_names(if scope.stages.is_empty() { Stages::ALL_COMMANDS } else { scope.stages })
        };
        Some(match (&finding.problem, earlier, later) {
            (Problem::Invalid(Violation::PresentSemaphoreByFrame), ..) => {
                "keep one such semaphore for each swapchain image, and choose it by the index that the acquire gave"
                    .into()
            }
            (&Problem::NotOwner { family, owner }, ..) => format!(
                "release it from family {owner} to family {family} after its last use there, and acquire it before this \
                 one; or create it with VK_SHARING_MODE_CONCURRENT"
            ),
            (Problem::LostContents { aliased: false, .. }, Some((earlier, _)), _) => match earlier.kind {
                AccessKind::LoadOp => "in the earlier call, give that attachment LOAD_OP_LOAD or LOAD_OP_CLEAR".into(),
                AccessKind::StoreOp => "in the earlier call, give that attachment STORE_OP_STORE".into(),
                _ => return None,
            },
            (Problem::Race { hazard: Hazard::Ownership, .. }, ..) => {
                format!(
                    "wait, at ALL_COMMANDS, for a semaphore that is signalled at ALL_COMMANDS after the release{}",
                    self.waits(finding.site.submit)
                )
            }
            (Problem::Race { .. }, Some((earlier, queue)), Some(later)) => {
                if earlier.kind == AccessKind::Presentation {
                    "wait for the acquire's semaphore in this submit or an earlier one, and give the image's first \
                     barrier or subpass dependency that wait's stage as its source"
                        .into()
                } else if later.kind == AccessKind::Presentation {
                    "make the present wait for a semaphore that is signalled, at ALL_COMMANDS, after the last write"
                        .into()
                } else if later.scope.stages == Stages::HOST {
                    "wait for the earlier submit's fence or timeline value first".into()
                } else if queue != plan.submits[finding.site.submit].queue {
                    let [from, to] =
                        [queue, plan.submits[finding.site.submit].queue].map(|queue| &plan.queues[queue].name);
                    let [signal, wait] = [earlier.scope, later.scope].map(stages);
                    format!(
                        "signal a semaphore on `{from}` at {signal} after the earlier access, and wait for it on `{to}` at {wait} before this one{}",
                        self.waits(finding.site.submit)
                    )
                } else if later.kind == AccessKind::StoreOp {
                    "give an attachment that is only read STORE_OP_NONE, or move the other access out of the rendering"
                        .into()
                } else {
                    return None;
                }
            }
            _ => return None,
        })
    }

    fn step(&self, amendment: &Amendment, finding: &Finding) -> Option<String> {
        let place = |site| self.command(site, finding.site);
        Some(match amendment {
            Amendment::Insert(site, Command::Barrier(entries)) => {
                let is_transfer = entries.iter().any(|entry| entry.transfer.is_some());
                let queue = if is_transfer { format!("on `{}`, ", self.plan.queue_at(*site).name) } else { "".into() };
                let entries: Vec<_> = entries.iter().map(|entry| self.entry(entry)).collect();
                format!("{queue}{}, record {}", self.whereabouts(*site, finding.site), entries.join(", and "))
            }
            Amendment::ReplaceBarrier(site, entry) => {
                let stated = self.plan.barrier_at(*site)?;
                let mut changes = self.additions([stated.src, stated.dst], [entry.src, entry.dst]);
                let layouts = [
                    ("oldLayout", stated.old_layout, entry.old_layout),
                    ("newLayout", stated.new_layout, entry.new_layout),
                ];
                changes.extend(
                    layouts
                        .iter()
                        .filter(|it| it.1 != it.2)
                        .map(|(field, was, to)| format!("make its {field} {to:?} in place of {was:?}")),
                );
                // Taking a transition out of a call is no small change to it.
                let is_small =
                    !changes.is_empty() && entry.transfer == stated.transfer && entry.new_layout != Layout::UNDEFINED
                        || !stated.changes_layout() && stated.transfer.is_none();
                let changes = if is_small { changes.join(", and ") } else { format!("make it {}", self.entry(entry)) };
                format!("in {}, find {}: {changes}", place(*site), self.subject(stated).replacen("a ", "the ", 1))
            }
            Amendment::AddDependency(site, dependency) => {
                format!("give the render pass of {} {}", place(*site), self.dependency(dependency))
            }
            Amendment::ReplaceDependency(site, dependency) => {
                format!("in the render pass of {}, make it {}", place(*site), self.dependency(dependency))
            }
            Amendment::ReplaceAttachment(site, attachment) => {
                let Command::BeginRendering(rendering) = self.plan.command_at(*site)? else { return None };
                let change = match &rendering.attachments[site.item?.index()] {
                    stated if stated.load != attachment.load => format!("LOAD_OP_{}", attachment.load),
                    stated if stated.store != attachment.store => format!("STORE_OP_{}", attachment.store),
                    _ => format!("the initial layout {:?}", attachment.initial_layout),
                };
                format!("in {}, give {} {change}", place(*site), self.plan.describe(&attachment.region))
            }
            Amendment::SetStages(site, stages) if site.command.is_some() => {
                format!("give {} the stages {}", place(*site), mask_names(stages))
            }
            Amendment::GiveOwnMemory(resource) => {
                format!(
                    "write all of {} again before reading it, or give it memory of its own",
                    self.plan.resources[*resource].name
                )
            }
            _ => return None,
        })
    }

    /// Where a command is to be inserted.
    fn whereabouts(&self, site: Site, own: Site) -> String {
        match (site.command, self.plan.submits[site.submit].commands.iter().rev().find_map(Command::name)) {
            (Some(_), _) => format!("just before {}", self.command(site, own)),
            (None, _) if site.submit == own.submit => "at the end of this submit".into(),
            (None, Some(last)) => format!("at the end of the submit with `{last}`"),
            (None, None) => format!("at the end of submit {}", site.submit + 1),
        }
    }

    /// Without a place in the source, only the names of passes can say which call is meant.
    fn command(&self, site: Site, own: Site) -> String {
        let (name, place) = (self.plan.command_at(site).and_then(Command::name), site.command.and_then(self.place));
        let (before, after) = self.plan.submits[site.submit].commands.split_at(site.command.unwrap_or(0));
        let next = || after.iter().find_map(Command::name).map(|name| format!(" before `{name}`"));
        let last = || before.iter().rev().find_map(Command::name).map(|name| format!(" after `{name}`"));
        match (name, place) {
            (Some(name), None) => format!("`{name}`"),
            _ if site.holder() == own.holder() => "this call".into(),
            (Some(name), Some(place)) => format!("`{name}` in {place}"),
            (None, Some(place)) => format!("the barrier call in {place}"),
            (None, None) => format!("the barrier call{}", next().or_else(last).unwrap_or_default()),
        }
    }

    /// What masks gain. Several findings may each add to one barrier, so none says what the whole should be.
    fn additions(&self, stated: [Scope; 2], wanted: [Scope; 2]) -> Vec<String> {
        let addition = |(side, name): (usize, &str)| {
            let wanted = if self.is_legacy { in_legacy_terms(wanted[side]) } else { wanted[side] };
            let (stages, accesses) = (wanted.stages & !stated[side].stages, wanted.accesses & !stated[side].accesses);
            let stages = (!stages.is_empty()).then(|| format!("add {} to {name}StageMask", mask_names(stages)));
            stages
                .into_iter()
                .chain((!accesses.is_empty()).then(|| format!("add {} to {name}AccessMask", mask_names(accesses))))
        };
        ["src", "dst"].into_iter().enumerate().flat_map(addition).collect()
    }

    fn subject(&self, entry: &Barrier) -> String {
        entry.region.map_or("a global barrier".into(), |region| format!("a barrier on {}", self.plan.describe(&region)))
    }

    /// What the batch waits for already, which is then too early or at the wrong stage.
    fn waits(&self, submit: usize) -> String {
        let waits: Vec<_> =
            self.plan.submits[submit].waits.iter().take(4).map(|wait| self.plan.describe_wait(wait)).collect();
        if waits.is_empty() {
            String::new()
        } else {
            format!(". This submit's {} does not do that: check its value and its stage", waits.join(" and "))
        }
    }

    fn entry(&self, entry: &Barrier) -> String {
        let mut text = self.subject(entry);
        text += &format!(" with {}", masks([entry.src, entry.dst], self.is_legacy));
        if entry.changes_layout() {
            text += &format!(", from {:?} to {:?}", entry.old_layout, entry.new_layout);
        }
        entry.transfer.inspect(|it| text += &format!(", from family {} to family {}", it.src_family, it.dst_family));
        text
    }

    fn dependency(&self, dependency: &SubpassDependency) -> String {
        let [from, to] = [dependency.src_subpass, dependency.dst_subpass]
            .map(|it| it.map_or("EXTERNAL".into(), |it| format!("subpass {it}")));
        format!("a dependency from {from} to {to} with {}", masks([dependency.src, dependency.dst], self.is_legacy))
    }
}
