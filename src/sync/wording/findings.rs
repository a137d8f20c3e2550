//! Findings and advice as sentences, and as the JSON that scripts read.

use super::amendments::Instructions;
use super::plan::frames_ago_suffix;
use super::violations::explain;
use crate::spelling;
use crate::sync::amendment::Amendment;
use crate::sync::file::Lines;
use crate::sync::finding::{AccessKind, Advice, Finding, Mismatch, Missing, Party, Problem, Violation};
use crate::sync::masks::{Scope, Stages};
use crate::sync::plan::{Command, EventId, Hazard, HostWait, Item, Name, Plan, Region, Site};
use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};
use std::cell::Cell;
use std::collections::HashSet;
use std::fmt;

const DEPENDENCIES: &str = "specification, \"Execution and Memory Dependencies\"";
const TRANSFERS: &str = "specification, \"Queue Family Ownership Transfer\"";
/// Each suggestion reads every name, so only the first few findings get one.
const MOST_SUGGESTIONS: u32 = 16;

/// A finding in words. It needs no plan to be understood.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WordedFinding {
    #[serde(serialize_with = "by_name")]
    pub kind: Hazard,
    /// The semaphore or event, where no resource is at fault. Empty for a global barrier.
    pub resource: Name,
    /// The passes on either side. A barrier goes by the nearest pass of its submit.
    #[serde(rename = "earlier")]
    pub producer: Option<Name>,
    #[serde(rename = "later")]
    pub consumer: Option<Name>,
    #[serde(serialize_with = "site_fields")]
    pub site: Site,
    pub message: String,
    #[serde(rename = "mend")]
    pub fix: String,
    #[serde(skip)]
    pub parts: FindingParts,
}

/// The message of a finding in short pieces, for a table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FindingParts {
    /// Who it is, and its stages and accesses.
    pub producer: Option<[String; 2]>,
    pub consumer: Option<[String; 2]>,
    pub missing: String,
}

/// A piece of advice in words.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WordedAdvice {
    #[serde(serialize_with = "site_fields")]
    pub site: Site,
    /// Absent for a global barrier.
    pub resource: Option<Name>,
    pub message: String,
    /// The source and the destination that would do. Absent if the entry is needless.
    pub narrower: Option<[String; 2]>,
}

fn by_name<S: Serializer>(kind: &Hazard, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(kind)
}

fn site_fields<S: Serializer>(site: &Site, serializer: S) -> Result<S::Ok, S::Error> {
    let mut fields = serializer.serialize_struct("Site", 4)?;
    fields.serialize_field("submit", &site.submit)?;
    fields.serialize_field("command", &site.command)?;
    fields.serialize_field("list", &site.item.map(<&str>::from))?;
    fields.serialize_field("entry", &site.item.map(Item::index))?;
    fields.end()
}

impl fmt::Display for WordedFinding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let on = if self.resource.is_empty() { "" } else { " on " };
        let [resource, message, fix] = [&*self.resource, &self.message, &self.fix].map(spelling::one_line);
        write!(out, "{}{on}{resource}: {message}\n  fix: {fix}", self.kind)
    }
}

/// Words the findings and the advice about one plan.
pub struct Wording<'a> {
    plan: &'a Plan,
    lines: Option<&'a Lines>,
    instructions: Instructions<'a>,
    /// The waits for events that outlive their frame and that nothing resets, in order.
    idle_waits: Vec<(Site, EventId)>,
    suggestions: Cell<u32>,
}

impl<'a> Wording<'a> {
    /// With `lines`, fixes point into the plan's file.
    pub fn new(plan: &'a Plan, lines: Option<&'a Lines>) -> Self {
        let reset = plan.commands().filter(|it| matches!(it, Command::ResetEvent { .. })).filter_map(Command::event);
        let reset: HashSet<_> = reset.collect();
        let waits = plan.sited_commands().filter_map(|(site, command)| match *command {
            Command::WaitEvent { event, .. } => Some((site, event)),
            _ => None,
        });
        let idle_waits = waits.filter(|(_, it)| plan.events[*it].copies.is_some() && !reset.contains(it)).collect();
        Self { plan, lines, instructions: Instructions::new(plan, lines), idle_waits, suggestions: Cell::new(0) }
    }

    pub fn findings(plan: &Plan, findings: &[Finding]) -> Vec<WordedFinding> {
        if findings.is_empty() {
            return Vec::new();
        }
        let wording = Wording::new(plan, None);
        findings.iter().map(|finding| wording.finding(finding)).collect()
    }

    pub fn advice(&self, advice: &Advice) -> WordedAdvice {
        let region = self.plan.barrier_at(advice.site).and_then(|entry| entry.region);
        let subject = region
            .map_or("the global barrier".into(), |region| format!("the barrier on {}", self.plan.describe(&region)));
        // Vulkan 1.0 has no empty stage mask.
        let or = |scope: Scope, nothing| Scope {
            stages: if self.plan.legacy && scope.stages.is_empty() { nothing } else { scope.stages },
            ..scope
        };
        let narrower =
            advice.narrower.map(|[src, dst]| [or(src, Stages::TOP_OF_PIPE), or(dst, Stages::BOTTOM_OF_PIPE)]);
        let message = match narrower {
            None => format!("{subject} is needless: the frame is correct without it"),
            Some([src, dst]) => format!("{subject} is wider than its accesses require: {src} -> {dst} would do"),
        };
        WordedAdvice {
            site: advice.site,
            resource: region.map(|region| self.plan.resources[region.resource].name.clone()),
            message,
            narrower: narrower.map(|scopes| scopes.map(|scope| scope.to_string())),
        }
    }

    pub fn finding(&self, finding: &Finding) -> WordedFinding {
        let (plan, site) = (self.plan, finding.site);
        let (mut message, hint) = match &finding.problem {
            Problem::Invalid(violation) => self.violation(finding, violation),
            _ => self.hazard(finding),
        };
        if let (Some(region), Some(range)) = (finding.region, finding.part) {
            message += &format!(". It shows first in {}", plan.describe(&Region { range, ..region }));
        }
        if let Some(event) = self.idle_wait_within(finding) {
            let name = &plan.events[event].name;
            message += &format!(
                ". The event `{name}` between them is never reset, so it is still set from before: reset it after its wait"
            );
        }
        let mut steps: Vec<_> = finding.fix.iter().map(|amendment| self.instructions.of(amendment, site)).collect();
        if matches!(finding.problem, Problem::NotOwner { .. }) && matches!(finding.fix[..], [Amendment::Insert(..), ..])
        {
            steps.push("or else give it sharing = \"concurrent\"".into());
        }
        let fix = match finding.at_start {
            true => {
                "the first frame finds it as its initial_layout and initial_family say: prepare it before that frame"
                    .into()
            }
            false if steps.is_empty() => hint.into(),
            false => steps.join("; "),
        };
        let name = |party: &Party| party.name.clone().unwrap_or_else(|| noun(party.kind).into());
        WordedFinding {
            kind: finding.problem.hazard(),
            resource: finding
                .region
                .map_or_else(|| self.object(finding), |region| plan.resources[region.resource].name.clone()),
            producer: finding.producer.as_ref().map(name),
            consumer: finding
                .consumer
                .as_ref()
                .map(name)
                .or_else(|| plan.command_at(site).and_then(Command::name).cloned()),
            site,
            parts: self.parts(finding, &message),
            message,
            fix,
        }
    }

    fn parts(&self, finding: &Finding, message: &str) -> FindingParts {
        let side = |party: &Party| {
            let scope = if party.scope == Scope::NONE { String::new() } else { party.scope.to_string() };
            [who(party, None).replace('`', "") + &frames_ago_suffix(party.frames_ago), scope]
        };
        let missing = match finding.problem {
            Problem::Race { hazard: Hazard::Ownership, .. } => {
                "An order between the two. A transfer has no stage, so only ALL_COMMANDS orders it.".into()
            }
            Problem::Race { missing: Missing::Order, .. } => "An execution dependency: no chain orders the two.".into(),
            Problem::Race { missing: Missing::Availability, .. } => {
                "Availability: they are ordered, but no source access mask has the write.".into()
            }
            Problem::Race { missing: Missing::Visibility, .. } => {
                "Visibility: they are ordered, but the write is not made available and visible to that access.".into()
            }
            Problem::WrongLayout { expected, actual } => format!("A transition from {actual:?} to {expected:?}."),
            Problem::LostContents { aliased: true, .. } => {
                "The contents: another resource has overwritten their memory.".into()
            }
            Problem::LostContents { .. } => "The contents: they were discarded, and not written again.".into(),
            Problem::NotOwner { family, owner } => {
                format!("An ownership transfer from family {owner} to family {family}.")
            }
            Problem::NotAcquired { src_family, dst_family } => {
                format!("The acquire in family {dst_family} of what family {src_family} has released.")
            }
            Problem::UnmatchedAcquire { src_family, .. } => {
                format!("A release in family {src_family} with the same families, range and layouts.")
            }
            Problem::Invalid(_) => message.into(),
        };
        let site = Some(finding.site).filter(|site| site.submit < self.plan.submits.len());
        let consumer =
            finding.consumer.as_ref().map(side).or_else(|| Some([self.plan.describe_site(site?), String::new()]));
        FindingParts { producer: finding.producer.as_ref().map(side), consumer, missing }
    }

    /// An event that looks as if it ordered the two sides of a race.
    fn idle_wait_within(&self, finding: &Finding) -> Option<EventId> {
        let Problem::Race { missing: Missing::Order, .. } = finding.problem else { return None };
        let earlier = finding.producer.as_ref().filter(|party| party.frames_ago == 0)?.site?;
        let &(site, event) = self.idle_waits.get(self.idle_waits.partition_point(|&(site, _)| site < earlier))?;
        (site < finding.site && !self.plan.once).then_some(event)
    }

    /// The name of the semaphore, the fence or the event that a finding is about.
    fn object(&self, finding: &Finding) -> Name {
        let (plan, site) = (self.plan, finding.site);
        let semaphore = match (&finding.problem, site.item) {
            (Problem::Invalid(Violation::AcquireNotAwaited(semaphore)), _) => *semaphore,
            (_, Some(Item::Wait(place))) => plan.submits[site.submit].waits[place].semaphore,
            (_, Some(Item::Signal(place))) => plan.submits[site.submit].signals[place].semaphore,
            (_, Some(Item::HostWait(place))) => match plan.submits[site.submit].host_waits[place] {
                HostWait::Semaphore { semaphore, .. } => semaphore,
                HostWait::Fence { fence, .. } => return plan.fences[fence].clone(),
                HostWait::QueueIdle(_) | HostWait::DeviceIdle => return Name::default(),
            },
            _ => {
                return plan
                    .command_at(site)
                    .and_then(Command::event)
                    .map(|it| plan.events[it].name.clone())
                    .unwrap_or_default();
            }
        };
        plan.semaphores[semaphore].name.clone()
    }

    fn violation(&self, finding: &Finding, violation: &Violation) -> (String, &'static str) {
        let (plan, site, name) = (self.plan, finding.site, self.object(finding));
        let queue = plan.submits.get(site.submit).map(|submit| &plan.queues[submit.queue]);
        let explanation = explain(plan, queue, &name, violation);
        let within =
            plan.command_at(site).and_then(Command::name).map(|name| format!("in `{name}`, ")).unwrap_or_default();
        let suggestion =
            self.suggestion(violation, &name).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
        (format!("{within}{} ({}){suggestion}", explanation.message, explanation.rule), explanation.hint)
    }

    /// A name that is signalled or set, and is nearly the one that is waited for.
    fn suggestion(&self, violation: &Violation, name: &str) -> Option<&Name> {
        let plan = self.plan;
        if !matches!(violation, Violation::NeverSignalled | Violation::EventNotSet)
            || self.suggestions.get() >= MOST_SUGGESTIONS
        {
            return None;
        }
        self.suggestions.update(|made| made + 1);
        let set = plan.commands().filter(|it| matches!(it, Command::SetEvent { .. })).filter_map(Command::event);
        let signals =
            plan.submits.iter().flat_map(|submit| &submit.signals).map(|it| &plan.semaphores[it.semaphore].name);
        let fences = plan.submits.iter().filter_map(|submit| Some(&plan.fences[submit.fence?]));
        let known: Vec<_> = match violation {
            Violation::EventNotSet => set.map(|event| &plan.events[event].name).collect(),
            _ => signals.chain(fences).collect(),
        };
        spelling::nearest(name, known.into_iter().map(|known| (known, known))).filter(|near| ***near != *name)
    }

    /// The message, and what to do if the finding has no fix.
    fn hazard(&self, finding: &Finding) -> (String, &'static str) {
        let region = finding.region.map(|region| self.plan.describe(&region)).unwrap_or_default();
        let [producer, consumer] = [&finding.producer, &finding.consumer]
            .map(|party| party.as_ref().map(|party| who(party, self.lines)).unwrap_or_default());
        let [earlier_at, later_at] = [&finding.producer, &finding.consumer].map(|party| match party {
            Some(party) if party.scope != Scope::NONE => format!(" at {}", party.scope),
            _ => String::new(),
        });
        let producer = producer + &frames_ago_suffix(finding.producer.as_ref().map_or(0, |party| party.frames_ago));
        match finding.problem {
            Problem::Race { hazard: Hazard::Ownership, .. } => (
                format!(
                    "{consumer} of {region} is not ordered after {producer}. A transfer has no stage, so only \
                     ALL_COMMANDS orders it ({TRANSFERS})"
                ),
                "put a semaphore at ALL_COMMANDS between the two",
            ),
            Problem::Race { hazard, missing, aliased } => {
                let does = if hazard == Hazard::ReadAfterWrite { "reads" } else { "writes" };
                let did = if hazard == Hazard::WriteAfterRead { "reads" } else { "writes" };
                let it = if aliased { "the same memory through another resource" } else { "it" };
                let missing = match missing {
                    Missing::Order => "no chain of dependencies orders the two",
                    Missing::Availability => "they are ordered, but the write is not made available",
                    Missing::Visibility => {
                        "they are ordered, but the write is not made available and visible to that access"
                    }
                };
                (
                    format!(
                        "{consumer} {does} {region}{later_at} after {producer} {did} {it}{earlier_at}: {missing} ({DEPENDENCIES})"
                    ),
                    match finding.consumer.as_ref().map(|party| party.kind) {
                        Some(AccessKind::StoreOp) => {
                            "give an attachment that is only read store = \"NONE\", or move the other access out of the rendering"
                        }
                        _ => "move one of the two to a later rendering, submit or frame, and order them there",
                    },
                )
            }
            Problem::WrongLayout { expected, actual } => {
                let is_transition = finding.consumer.as_ref().is_some_and(|party| party.kind.is_transition());
                let rule = if is_transition {
                    "VUID-VkImageMemoryBarrier2-oldLayout-01197"
                } else {
                    "specification, \"Image Layout Matching Rules\""
                };
                (
                    format!("{consumer} expects {region} in {expected:?}, but it is in {actual:?} ({rule})"),
                    "make this layout agree with the transition that comes before it",
                )
            }
            Problem::LostContents { aliased, partly } => {
                let doubt = if partly {
                    ". The image's size is not known: if its rectangles are all of it, give this use that `rect`, or leave out theirs"
                } else {
                    ""
                };
                let (cause, rule) = match finding.producer.as_ref().map(|party| party.kind) {
                    _ if aliased => ("wrote the same memory through another resource", "Memory Aliasing"),
                    Some(AccessKind::LoadOp) => ("does not load the contents", "Render Pass Load Operations"),
                    Some(AccessKind::StoreOp) => ("does not store the contents", "Render Pass Store Operations"),
                    _ => ("came from UNDEFINED, which discards the contents", "Image Layout Transitions"),
                };
                (
                    format!(
                        "{consumer} reads {region}, but {producer} {cause}, and no pass has written all of it since (specification, \"{rule}\"){doubt}"
                    ),
                    "write it first, or keep its contents by naming its real layout in place of UNDEFINED",
                )
            }
            Problem::NotOwner { family, owner } => (
                format!(
                    "{consumer} needs the contents of {region} in family {family}, but family {owner} owns them \
                     (specification, \"Resource Sharing\")"
                ),
                "release it after the owner's last use, and acquire it before this one",
            ),
            Problem::NotAcquired { src_family, dst_family } => (
                format!(
                    "{consumer} uses {region}, which family {src_family} has released and family {dst_family} has not \
                     acquired, so its contents and any layout are undefined ({TRANSFERS})"
                ),
                "acquire it first, or start again with a transition from UNDEFINED",
            ),
            Problem::UnmatchedAcquire { src_family, mismatch } => {
                let mismatch = match mismatch {
                    Mismatch::NoRelease => "no release is pending",
                    Mismatch::Families => "its release names other families",
                    Mismatch::Range => "its release names another range",
                    Mismatch::Layouts => "its release names other layouts",
                };
                (
                    format!(
                        "{consumer} takes {region} from family {src_family}, but {mismatch} (VUID-vkQueueSubmit2-commandBuffer-03879)"
                    ),
                    "give it a release with the same families, range and layouts",
                )
            }
            Problem::Invalid(_) => unreachable!("a violation has words of its own"),
        }
    }
}

fn noun(kind: AccessKind) -> &'static str {
    match kind {
        AccessKind::Pass => "pass",
        AccessKind::LoadOp => "load operation",
        AccessKind::StoreOp => "store operation",
        AccessKind::LayoutTransition => "layout transition",
        AccessKind::Release => "release",
        AccessKind::Acquire => "acquire",
        AccessKind::Presentation => "presentation",
    }
}

fn who(party: &Party, lines: Option<&Lines>) -> String {
    let is_in_call = party.site.is_none_or(|site| matches!(site.item, Some(Item::Barrier(_))));
    match (party.kind, &party.name) {
        (AccessKind::Pass, Some(name)) => format!("`{name}`"),
        (kind, _) if let Some((site, lines)) = party.site.zip(lines).filter(|_| is_in_call) => {
            format!("the {} on line {}", noun(kind), lines.of(site))
        }
        (kind, Some(name)) if kind.is_transition() && is_in_call => format!("the {} next to `{name}`", noun(kind)),
        (AccessKind::LayoutTransition, Some(name)) => match party.subpass {
            None => format!("the final layout transition of `{name}`"),
            Some(0) => format!("the initial layout transition of `{name}`"),
            Some(subpass) => format!("the layout transition into subpass {subpass} of `{name}`"),
        },
        (kind, Some(name)) => format!("the {} of `{name}`", noun(kind)),
        (kind, None) => format!("the {}", noun(kind)),
    }
}
