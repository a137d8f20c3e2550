//! Keeps the frames of a recording that are worth looking at: the usual one, and each with a new hazard.

use super::frame::{InspectedFrame, ListedFinding, Severity};
use crate::error::{Error, Result};
use crate::recording::accepted::Accepted;
use crate::recording::judge::{DecodedFrame, follow};
use crate::recording::report::RecordingReport;
use crate::sync::plan::{Item, Plan, ResourceId, Site};
use crate::sync::wording::some_names;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::Path;
use std::sync::Arc;

const MOST_FRAMES_WITH_NEW_HAZARDS: usize = 16;
/// How many kinds of frame are in the running for the usual one.
const MOST_KINDS: usize = 8;

/// A frame that has been kept, before the whole recording's findings are known.
struct KeptFrame {
    number: u64,
    plan: Arc<Plan>,
    call_sites: FxHashMap<Site, Arc<str>>,
    /// By the id of the group: its resource, its producer and its consumer.
    hazards: FxHashMap<String, LocatedFinding>,
}

type LocatedFinding = (Option<ResourceId>, Option<(Site, u32)>, Option<Site>);

/// The frames that have been kept so far.
#[derive(Default)]
struct Keeper {
    /// The number of the frame that was asked for.
    wanted: Option<u64>,
    frames: Vec<KeptFrame>,
    shown_groups: FxHashSet<usize>,
    /// By the count of commands, how many commands all frames of that kind have had, and one of those frames.
    kinds: FxHashMap<usize, (usize, KeptFrame)>,
}

/// The frames in their order, the place of the one to show first, and the report on all of the recording.
pub fn inspect(path: &Path, wanted: Option<u64>) -> Result<(Vec<InspectedFrame>, usize, RecordingReport)> {
    let mut keeper = Keeper { wanted, ..Keeper::default() };
    let report = follow(
        path,
        &Accepted::default(),
        Some(&mut |frame| {
            keeper.note(frame);
            Ok(())
        }),
    )?;
    let Keeper { mut frames, kinds, .. } = keeper;
    let usual = kinds.into_iter().max_by_key(|(commands, (total, _))| (*total, *commands)).map(|it| it.1.1);
    let Some(usual) = usual else {
        return Err(Error::Input("nothing was submitted, so there is no frame to show".into()));
    };
    let gravest = report.hazards.first().filter(|group| group.certain && !usual.hazards.contains_key(&group.id));
    let first_number = wanted.or(gravest.map(|group| group.first_frame));
    let usual_number = usual.number;
    if frames.iter().all(|frame| (frame.number, &frame.plan) != (usual.number, &usual.plan)) {
        frames.push(usual);
    }
    frames.sort_by_key(|frame| frame.number);
    let place = |number| frames.iter().position(|frame| frame.number == number);
    let first = match (first_number.and_then(place), wanted) {
        (None, Some(wanted)) => {
            let frames = report.coverage.frames;
            return Err(Error::Input(format!(
                "--frame {wanted}: no such frame has a submit; {frames} ended, counted from 0"
            )));
        }
        (found, _) => found.or(place(usual_number)).unwrap_or(0),
    };
    Ok((frames.into_iter().map(|frame| frame.with_findings(&report)).collect(), first, report))
}

impl Keeper {
    fn note(&mut self, frame: &DecodedFrame) {
        let has_news = frame.draft.sightings.keys().any(|group| !self.shown_groups.contains(group));
        if self.wanted == Some(frame.number) || (has_news && self.frames.len() < MOST_FRAMES_WITH_NEW_HAZARDS) {
            self.shown_groups.extend(frame.draft.sightings.keys());
            self.frames.push(KeptFrame::of(frame));
        }
        let commands = frame.plan.commands().count();
        match self.kinds.get_mut(&commands) {
            // The first of a kind may still be settling in. Keeping one costs time, so later ones are taken ever more rarely.
            Some((total, kept)) => {
                *total += commands;
                if (*total / commands.max(1)).is_power_of_two() {
                    *kept = KeptFrame::of(frame);
                }
            }
            None => {
                let least = self.kinds.iter().map(|(&kind, (total, _))| (*total, kind)).min();
                match least.filter(|_| self.kinds.len() == MOST_KINDS) {
                    Some((total, _)) if total > commands => return,
                    Some((_, kind)) => drop(self.kinds.remove(&kind)),
                    None => {}
                }
                self.kinds.insert(commands, (commands, KeptFrame::of(frame)));
            }
        }
    }
}

impl KeptFrame {
    fn of(frame: &DecodedFrame) -> Self {
        let (draft, mut summaries) = (frame.draft, FxHashMap::<_, Arc<str>>::default());
        let mut call_sites = FxHashMap::default();
        for (submit, origins) in draft.origins.iter().enumerate() {
            for (place, &origin) in origins.iter().enumerate() {
                let summary = summaries.entry(origin).or_insert_with(|| frame.call_site(origin).summary().into());
                call_sites.extend((!summary.is_empty()).then(|| (Site::of_command(submit, place), summary.clone())));
            }
        }
        let hazards = draft.sightings.iter().map(|(&group, it)| {
            (frame.id_of_group(group).into(), (it.resource, draft.producer_of(frame.plan, it), it.consumer))
        });
        Self { number: frame.number, plan: draft.whole_plan(frame.plan).into(), call_sites, hazards: hazards.collect() }
    }

    fn with_findings(self, report: &RecordingReport) -> InspectedFrame {
        let place = |summary: String| (!summary.is_empty()).then(|| summary.into());
        let mut findings = Vec::new();
        for group in &report.hazards {
            let severity = if group.certain { Severity::Hazard } else { Severity::PossibleHazard };
            let mut listed = ListedFinding { count: group.count, ..ListedFinding::of_hazard(&group.worded, severity) };
            if !group.resources.is_empty() {
                listed.subject = some_names(&group.resources);
            }
            listed.missing.extend(group.doubt.iter().map(|doubt| format!(" It is not certain, since {doubt}.")));
            listed.consumer.place = place(group.call_site.summary());
            listed.producer.iter_mut().for_each(|side| side.place = place(group.earlier_call_site.summary()));
            match self.hazards.get(&group.id) {
                Some(&(resource, producer, consumer)) => {
                    listed.resource = resource;
                    listed.locate(producer, consumer);
                }
                None => listed.other_frame = Some(group.first_frame),
            }
            findings.push(listed);
        }
        let mut calls: FxHashMap<&str, Vec<Site>> = FxHashMap::default();
        for (site, _) in self.plan.sited_commands().filter(|(_, command)| !command.call_entries().is_empty()) {
            self.call_sites.get(&site).inspect(|summary| calls.entry(summary).or_default().push(site));
        }
        for group in &report.advice {
            let subject = if group.resources.is_empty() { "all memory".into() } else { some_names(&group.resources) };
            let mut listed = ListedFinding::of_advice(&subject, group.narrower.clone(), group.message.clone());
            let summary = group.call_site.summary();
            let entries = calls.get(&*summary).into_iter().flatten();
            let mut entries = entries.map(|call| call.at(Item::Barrier(group.entries[0] as usize)));
            let is_meant = |site: &Site| {
                let name = |resource: ResourceId| &self.plan.resources[resource].name;
                let resource =
                    self.plan.barrier_at(*site).map(|entry| entry.region.map(|region| name(region.resource)));
                resource
                    .is_some_and(|name| name.map_or(group.resources.is_empty(), |name| group.resources.contains(name)))
            };
            entries.find(is_meant).inspect(|&site| listed.locate_advice(&self.plan, site));
            (listed.count, listed.consumer.place) = (group.count, place(summary));
            findings.push(listed);
        }
        let Self { number, plan, call_sites, .. } = self;
        InspectedFrame { plan, number: Some(number), findings, call_sites, ..InspectedFrame::default() }
    }
}
