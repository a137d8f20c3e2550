//! One frame's plan, and what is said of it.

use crate::spelling::counted;
use crate::sync::checker::{self, Review};
use crate::sync::file::Lines;
use crate::sync::finding::{Advice, Finding, Party};
use crate::sync::plan::{Plan, Range, Region, ResourceId, Site};
use crate::sync::wording::{CallWording, WordedFinding, Wording};
use rustc_hash::FxHashMap;
use std::sync::{Arc, OnceLock};

/// A plan, with its findings and the places in the user's files that it comes from.
#[derive(Default)]
pub struct InspectedFrame {
    pub plan: Arc<Plan>,
    /// In a recording, counted from 0.
    pub number: Option<u64>,
    /// The gravest first.
    pub findings: Vec<ListedFinding>,
    /// Why the plan could not be judged.
    pub refusal: Option<String>,
    pub(super) size_in_words: OnceLock<String>,
    pub(super) lines: Option<Lines>,
    /// By command.
    pub(super) call_sites: FxHashMap<Site, Arc<str>>,
}

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Hazard,
    PossibleHazard,
    Advice,
}

/// A hazard or a piece of advice, in the parts that the list lays out.
#[derive(Clone, Debug)]
pub struct ListedFinding {
    pub severity: Severity,
    /// Such as `read-after-write` or `needless`.
    pub kind: String,
    /// The name of what it is about.
    pub subject: String,
    pub resource: Option<ResourceId>,
    /// Where in the resource it is, if that is known.
    pub part: Option<Range>,
    pub producer: Option<FindingSide>,
    pub consumer: FindingSide,
    /// For advice, what is too much.
    pub missing: String,
    pub fix: String,
    /// All of it, as `synclab check` says it.
    pub message: String,
    pub count: u64,
    /// In a recording, the frame in which it first showed, if it does not in this one.
    pub other_frame: Option<u64>,
}

/// The producer or the consumer of a finding.
#[derive(Clone, Debug, Default)]
pub struct FindingSide {
    pub who: String,
    /// Its stages and accesses.
    pub scope: String,
    /// Absent if the frame has nothing that stands for it.
    pub site: Option<Site>,
    pub frames_ago: u32,
    /// A line of the plan file, or a call site.
    pub place: Option<Arc<str>>,
}

impl InspectedFrame {
    /// Judges the plan. With `lines`, findings point into its file.
    pub fn of_plan(plan: Arc<Plan>, lines: Option<Lines>) -> Self {
        let mut frame = Self { plan, lines, ..Self::default() };
        match checker::review(&frame.plan) {
            Ok(Review { findings, advice }) => {
                let wording = Wording::new(&frame.plan, frame.lines.as_ref());
                let hazards = findings.iter().map(|finding| frame.hazard(finding, frame.worded(finding, &wording)));
                frame.findings = hazards.chain(advice.iter().map(|it| frame.advice(it, &wording))).collect();
            }
            Err(refusal) => {
                let explained = frame.lines.as_ref().map(|lines| lines.explain(&refusal).to_string());
                frame.refusal = Some(explained.unwrap_or_else(|| refusal.to_string()));
            }
        }
        frame
    }

    /// The line of a plan file or the call site, if either is known.
    pub fn place(&self, site: Site) -> Option<Arc<str>> {
        let line = self.lines.as_ref().map(|lines| format!("line {}", lines.of(site)).into());
        line.or_else(|| self.call_sites.get(&site.holder()).cloned())
    }

    /// Such as `29 passes, 41 barriers, 3 submits`.
    pub fn size_in_words(&self) -> &str {
        self.size_in_words.get_or_init(|| {
            let plan = &self.plan;
            let counts =
                [(plan.passes().count(), "pass"), (plan.barriers().count(), "barrier"), (plan.submits.len(), "submit")];
            counts.map(|(count, noun)| counted(count as u64, noun)).join(", ")
        })
    }

    /// Those that are not advice.
    pub fn hazards(&self) -> &[ListedFinding] {
        &self.findings[..self.findings.partition_point(|it| it.severity != Severity::Advice)]
    }

    /// A fix names the keys of a plan file if there is one, and otherwise Vulkan's calls.
    fn worded(&self, finding: &Finding, wording: &Wording) -> WordedFinding {
        if self.lines.is_some() {
            return wording.finding(finding);
        }
        let earlier =
            finding.producer.as_ref().and_then(|party| party.site).map(|site| self.plan.submits[site.submit].queue);
        CallWording { plan: &self.plan, is_legacy: self.plan.legacy, place: &|_| None }.finding(finding, earlier)
    }

    fn hazard(&self, finding: &Finding, worded: WordedFinding) -> ListedFinding {
        let mut listed = ListedFinding::of_hazard(&worded, Severity::Hazard);
        let producer = finding.producer.as_ref();
        let producer_site = producer.and_then(Party::command);
        listed.locate(producer_site.zip(producer.map(|party| party.frames_ago)), Some(finding.site));
        for side in listed.producer.iter_mut().chain([&mut listed.consumer]) {
            side.site = side.site.filter(|site| site.submit < self.plan.submits.len());
            side.place = side.site.and_then(|site| self.place(site));
        }
        let Some(region) = finding.region else { return listed };
        let region = Region { range: finding.part.unwrap_or(region.range), frames_ago: 0, ..region };
        ListedFinding {
            subject: self.plan.describe(&region),
            resource: Some(region.resource),
            part: Some(region.range),
            ..listed
        }
    }

    fn advice(&self, advice: &Advice, wording: &Wording) -> ListedFinding {
        let worded = wording.advice(advice);
        let subject = worded.resource.as_deref().unwrap_or("all memory");
        let mut listed = ListedFinding::of_advice(subject, worded.narrower, worded.message);
        listed.locate_advice(&self.plan, advice.site);
        listed.consumer.place = self.place(advice.site);
        listed
    }
}

impl ListedFinding {
    pub(super) fn of_hazard(worded: &WordedFinding, severity: Severity) -> Self {
        let side = |[who, scope]: [String; 2]| FindingSide { who, scope, ..FindingSide::default() };
        let parts = worded.parts.clone();
        Self {
            severity,
            kind: worded.kind.to_string(),
            subject: worded.resource.to_string(),
            resource: None,
            part: None,
            producer: parts.producer.map(side),
            consumer: parts.consumer.map(side).unwrap_or_default(),
            missing: parts.missing,
            fix: worded.fix.clone(),
            message: worded.to_string(),
            count: 1,
            other_frame: None,
        }
    }

    pub(super) fn of_advice(subject: &str, narrower: Option<[String; 2]>, message: String) -> Self {
        let (kind, missing, fix) = match narrower {
            Some([src, dst]) => (
                "over-wide",
                "It waits for more, or holds up more, than its accesses require.",
                format!("{src} -> {dst}"),
            ),
            None => ("needless", "The frame is correct without it.", "remove it".into()),
        };
        Self {
            severity: Severity::Advice,
            kind: kind.into(),
            subject: subject.into(),
            resource: None,
            part: None,
            producer: None,
            consumer: FindingSide::default(),
            missing: missing.into(),
            fix,
            message,
            count: 1,
            other_frame: None,
        }
    }

    pub(super) fn locate(&mut self, producer: Option<(Site, u32)>, consumer: Option<Site>) {
        self.consumer.site = consumer;
        if let (Some(side), Some((site, frames_ago))) = (&mut self.producer, producer) {
            (side.site, side.frames_ago) = (Some(site), frames_ago);
        }
    }

    pub(super) fn locate_advice(&mut self, plan: &Plan, site: Site) {
        let entry = plan.barrier_at(site);
        self.resource = entry.and_then(|entry| entry.region).map(|region| region.resource);
        self.consumer.site = Some(site);
        self.consumer.who = plan.describe_site(site);
        self.consumer.scope = entry.map(|entry| format!("{} -> {}", entry.src, entry.dst)).unwrap_or_default();
    }

    /// Such as `read-after-write on hdr`.
    pub fn title(&self) -> String {
        let doubt = if self.severity == Severity::PossibleHazard { "possible " } else { "" };
        let noun = if self.severity == Severity::Advice { " barrier" } else { "" };
        let on = if self.subject.is_empty() { "" } else { " on " };
        format!("{doubt}{}{noun}{on}{}", self.kind, self.subject)
    }
}
