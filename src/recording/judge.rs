//! Reads a recording from start to end, and has each of its devices judged.

use super::accepted::Accepted;
use super::advice::SiteTallies;
use super::call_sites::{CallSite, CallSites};
use super::coverage::{BlindSpot, Coverage};
use super::decode::{DeviceDecoder, FrameDraft};
use super::file::ChunkReader;
use super::findings::{Findings, HazardGroup};
use super::format::{EMULATED_SUFFIX, Record, RecordEntry, StackId};
use super::frames::FrameCounter;
use super::report::{RecordedProgram, RecordingReport};
use super::survey::{DeviceKey, LastWrites, Survey};
use super::timing::{RecordedTimeline, TimingSummary};
use crate::error::{Error, Result};
use crate::sync::plan::Plan;
use ash::vk::ObjectType;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::path::Path;

/// Takes the plan of each frame of each device.
pub type PlanSink<'a> = &'a mut dyn FnMut(&Plan) -> Result<()>;

/// Takes each frame of each device.
pub type FrameSink<'a> = &'a mut dyn FnMut(&DecodedFrame) -> Result<()>;

/// One device's frame, just after it has been judged.
pub struct DecodedFrame<'a> {
    /// Counted from 0.
    pub number: u64,
    pub plan: &'a Plan,
    pub draft: &'a FrameDraft,
    process: u64,
    call_sites: &'a CallSites,
    groups: &'a [HazardGroup],
}

impl DecodedFrame<'_> {
    pub fn call_site(&self, origin: StackId) -> CallSite {
        self.call_sites.of(self.process, origin)
    }

    pub fn id_of_group(&self, group: usize) -> &str {
        &self.groups[group].id
    }
}

/// A recording, while it is judged.
struct Judging<'a, 'b> {
    survey: &'a Survey,
    last_writes: FxHashMap<DeviceKey, LastWrites>,
    plans: Option<FrameSink<'b>>,
    frames: FxHashMap<u64, FrameCounter>,
    devices: BTreeMap<DeviceKey, DeviceDecoder>,
    findings: Findings<'a>,
    tallies: SiteTallies,
    coverage: Coverage,
    timelines: Vec<RecordedTimeline>,
}

pub fn judge(path: &Path, accepted: &Accepted, plans: Option<PlanSink>) -> Result<RecordingReport> {
    let mut frames = plans.map(|plans| move |frame: &DecodedFrame| plans(frame.plan));
    follow(path, accepted, frames.as_mut().map(|frames| frames as FrameSink))
}

/// As [`judge`], for those who want more of each frame than its plan.
pub fn follow(path: &Path, accepted: &Accepted, plans: Option<FrameSink>) -> Result<RecordingReport> {
    let mut survey = Survey::of(path)?;
    let (last_writes, survey) = (std::mem::take(&mut survey.last_writes), survey);
    let (frames, devices, tallies, coverage, timelines) = Default::default();
    let findings = Findings::new(&survey.call_sites);
    let mut judging =
        Judging { survey: &survey, last_writes, plans, frames, devices, findings, tallies, coverage, timelines };
    let (mut reader, mut now) = (ChunkReader::open(path)?, 0);
    while reader.position() < survey.bytes
        && let Some(chunk) = reader.next_chunk()?
    {
        for entry in chunk.entries() {
            now += 1;
            judging.note(chunk.process, entry?, now)?;
        }
    }
    judging.finish(accepted)
}

impl Judging<'_, '_> {
    fn note(&mut self, process: u64, RecordEntry { device, record }: RecordEntry, now: u64) -> Result<()> {
        let (counter, key) = (self.frames.entry(process).or_default(), (process, device));
        let frame = counter.ended;
        // Timestamps come some frames after their own.
        if self.survey.frames.is_some_and(|frames| frame >= self.survey.skip.saturating_add(frames))
            && !matches!(record, Record::Timestamps { .. })
        {
            return Ok(());
        }
        counter.note(&record);
        let ends_frame = counter.ended > frame;
        match record {
            Record::Process { .. } => self.coverage.processes += 1,
            Record::Unwatched { function } => {
                self.coverage.miss(BlindSpot::UnwatchedFunctions, 1);
                self.coverage.name_opaque(&function);
            }
            Record::Device(info) => {
                self.coverage.devices += 1;
                self.coverage.emulated_compute_queue |= info.name.ends_with(EMULATED_SUFFIX);
                let last_writes = self.last_writes.remove(&key).unwrap_or_default();
                self.devices.insert(key, DeviceDecoder::new(process, info, last_writes, self.plans.is_some()));
            }
            Record::Destroy { kind, .. } if ObjectType::from_raw(kind) == ObjectType::DEVICE => self.retire(key)?,
            record => {
                if let Some(decoder) = self.devices.get_mut(&key) {
                    (decoder.model.counts, self.findings.frame) = (frame >= self.survey.skip, frame);
                    decoder.note(record, now, &mut self.findings);
                }
            }
        }
        if ends_frame { self.end_frame(key) } else { Ok(()) }
    }

    fn end_frame(&mut self, key: DeviceKey) -> Result<()> {
        let (number, call_sites, groups) = (self.findings.frame, &self.survey.call_sites, &self.findings.groups[..]);
        let show = |plan: &Plan, draft: &FrameDraft| {
            let frame = DecodedFrame { number, plan, draft, process: key.0, call_sites, groups };
            self.plans.as_mut().map_or(Ok(()), |plans| plans(&frame))
        };
        self.devices.get_mut(&key).and_then(|decoder| decoder.end_frame(show)).unwrap_or(Ok(()))
    }

    fn retire(&mut self, key: DeviceKey) -> Result<()> {
        self.end_frame(key)?;
        self.timelines.extend(self.devices.get_mut(&key).and_then(DeviceDecoder::take_timeline));
        if let Some((coverage, tallies)) = self.devices.remove(&key).map(DeviceDecoder::finish) {
            self.coverage.add(&coverage);
            self.tallies.add(&self.survey.call_sites, key.0, tallies);
        }
        Ok(())
    }

    fn finish(mut self, accepted: &Accepted) -> Result<RecordingReport> {
        while let Some(&key) = self.devices.keys().next() {
            self.retire(key)?;
        }
        let Self { survey, mut coverage, findings, .. } = self;
        let program = RecordedProgram { command: survey.command.clone(), ending: survey.ending };
        if coverage.devices == 0 {
            return Err(Error::Input(format!("no Vulkan device was made, so there is nothing to judge; {program}")));
        }
        let ended = self.frames.values().map(|counter| counter.ended).max().unwrap_or(0);
        coverage.frames = ended.saturating_sub(survey.skip);
        if coverage.submits == 0 && survey.skip > 0 {
            let skip = survey.skip;
            return Err(Error::Input(format!(
                "--skip {skip} leaves nothing to judge, since only {ended} frames ended; {program}"
            )));
        }
        // Without its ending, a recording may have been cut between two chunks.
        coverage.miss(BlindSpot::CutShort, (survey.is_cut_short || survey.ending.is_none()).into());
        coverage.advice_withheld = self.tallies.withheld();
        coverage.complete = coverage.unseen.is_empty();
        // A call that is not even noticed may need any barrier.
        let is_blind = coverage.unseen.contains_key(&BlindSpot::UnwatchedFunctions);
        let (mut hazards, mut advice) = (findings.groups, if is_blind { Vec::new() } else { self.tallies.advice() });
        hazards.iter_mut().for_each(|group| group.accepted = accepted.contains(&group.id));
        advice.iter_mut().for_each(|group| group.accepted = accepted.contains(&group.id));
        hazards.sort_by_key(|group| (group.accepted, !group.certain));
        let is_found = |id: &&str| hazards.iter().any(|it| it.id == *id) || advice.iter().any(|it| it.id == *id);
        let accepted_but_absent = accepted.ids().filter(|id| !is_found(id)).map(String::from).collect();
        let timeline = self.timelines.into_iter().max_by_key(RecordedTimeline::pass_count);
        let timing = timeline.as_ref().map(TimingSummary::of);
        Ok(RecordingReport {
            file: None,
            timing,
            timeline,
            program,
            hazards,
            advice,
            coverage,
            accepted_but_absent,
            is_verbose: false,
        })
    }
}
