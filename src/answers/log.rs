//! The recent inquiries. The newest question always wins: whatever was being measured for an older one is dropped.

use super::calls::CallChange;
use super::errand::Errand;
use super::frame_times::FrameTimes;
use super::inquiry::{Ask, Inquiry, InquiryId, Standing};
use super::reply::{NextStep, Reply, Tone};
use super::scenes::SceneRequest;
use super::switchover::{FrameSetup, Switchover};
use crate::error::{Error, Result};
use crate::experiment::results::{Question, Results};
use crate::gpu::info::{Capabilities, DeviceKind};
use crate::measure::timeline::Timeline;
use crate::settings::config::Config;
use crate::settings::{Declaration, Settings, why_unsupported};
use crate::spelling::{milliseconds, one_line};
use crate::sync::edit::Edit;
use std::collections::VecDeque;
use std::path::Path;

const INQUIRIES_KEPT: usize = 12;
/// What a trial aims at. The first keeps a block near 30 ms, and the second is `compare`'s own.
const UNASKED_SECONDS: f64 = 2.0;
const ASKED_SECONDS: f64 = 5.0;
/// Before it is measured, a switch runs for this long, so that the plot and the timeline show it.
const SETTLING_SECONDS: f64 = 0.8;
const SETTLING_FRAMES: u64 = 10;
/// A block has some six frames or more, and the window stands still for it.
const LONGEST_UNASKED_FRAME_MS: f64 = 50.0;
/// A software device measures as much of the work as takes it this long, down to a share of it.
const SOFTWARE_FRAME_MS: f64 = 10.0;
const LEAST_SHARE: f64 = 1.0 / 64.0;

/// What the lab is running.
#[derive(Clone, Copy)]
pub struct LabMoment<'a> {
    pub settings: &'a Settings,
    pub edits: &'a [Edit],
    pub device: &'a Capabilities,
    pub timeline: &'a Timeline,
    /// How many frames have been submitted.
    pub frames: u64,
    pub seconds: f64,
}

/// What the newest inquiry waits for.
#[derive(Default)]
enum PendingStep {
    #[default]
    Nothing,
    Settling {
        until_frame: u64,
        until_seconds: f64,
        /// What a frame cost before the switch.
        before_ms: f64,
    },
    /// Somebody to take it.
    Runner(Errand),
    Result,
}

/// Follows the lab, and keeps what was asked and answered.
#[derive(Default)]
pub struct AnswerLog {
    /// Newest first. Only the newest can be unanswered.
    pub inquiries: VecDeque<Inquiry>,
    pub times: FrameTimes,
    /// Somebody uses the panel. The switches of a script are never measured unasked.
    pub is_attended: bool,
    pub measures_on_request_only: bool,
    /// The preset or config that was entered from the window.
    pub scene: Option<String>,
    /// Side A, and what sets the running frame apart from it.
    kept: Option<(FrameSetup, String)>,
    running: Option<FrameSetup>,
    awaited: PendingStep,
    /// How much of the frame's work the latest errand runs.
    share_measured: f64,
    last_id: u64,
}

impl LabMoment<'_> {
    fn setup(&self) -> FrameSetup {
        FrameSetup { settings: self.settings.clone(), edits: self.edits.to_vec() }
    }
}

impl AnswerLog {
    /// To be called before each frame.
    pub fn follow(&mut self, now: LabMoment) {
        if self.running.as_ref().is_none_or(|known| known.settings != *now.settings || known.edits != now.edits) {
            if let Some(before) = self.running.replace(now.setup()) {
                self.notice(before, now);
            }
            if let Some((kept, difference)) = &mut self.kept {
                *difference = Switchover::new(kept.clone(), now.setup()).title();
            }
        }
        self.times.follow(now.timeline, now.seconds);
        if let PendingStep::Settling { until_frame, until_seconds, before_ms } = self.awaited
            && now.frames >= until_frame
            && now.seconds >= until_seconds
        {
            match self.frame_ms().max(before_ms) {
                ms if ms > LONGEST_UNASKED_FRAME_MS && now.device.kind != DeviceKind::Software => self
                    .leave_unmeasured(&format!(
                        "A frame takes {}, so measuring would make the window stutter.",
                        milliseconds(ms)
                    )),
                _ => self.measure(UNASKED_SECONDS, now.device),
            }
        }
    }

    pub fn ask(&mut self, ask: Ask, now: LabMoment) -> Result<()> {
        match ask {
            Ask::Measure(id) => {
                let Some(switchover) = self.switchover(id).cloned() else { return Ok(()) };
                // Validation's messages on the window's frames would be held against both sides.
                if now.setup().is_hazardous(now.device) {
                    return Err(Error::Input("Nothing is measured while the running frame has a hazard.".into()));
                }
                // A verdict stays listed beside its repetition, so that none can be picked by trying again.
                self.inquiries.retain(|it| it.id != id || it.results.is_some());
                self.compare(switchover, now);
            }
            Ask::CompareWithA => {
                let kept = self.kept.as_ref().ok_or_else(|| Error::Input("keep some settings as A first".into()))?;
                self.compare(Switchover::new(kept.0.clone(), now.setup()), now);
            }
            Ask::CompareWithPlanner => {
                self.compare(Switchover::new(FrameSetup { edits: Vec::new(), ..now.setup() }, now.setup()), now);
            }
            Ask::Preset(showcase, about) => {
                let request = showcase.request(about.and_then(|id| self.switchover(id)), now.settings, now.device)?;
                self.start(format!("Preset {}", showcase.preset), "Calibrating", Errand::Calibrate(request.into()));
            }
            Ask::Config(path) => {
                let request = SceneRequest::of(Config::load(Path::new(&path))?, now.settings, now.device)?;
                self.start(format!("Config {}", one_line(&path)), "Calibrating", Errand::Calibrate(request.into()));
            }
            Ask::Advise => {
                let errand = Errand::Advise { share: self.choose_share(now.device) };
                self.start(self.in_scene("Advice".into()), "Timing each pass", errand);
            }
            Ask::TimeInIsolation => self.start("Each pass alone".into(), "Timing each pass", Errand::TimeInIsolation),
            Ask::KeepAsA => self.kept = Some((now.setup(), Switchover::new(now.setup(), now.setup()).title())),
            Ask::MeasureSwitches(is_on) => self.measures_on_request_only = !is_on,
            Ask::Stop => self.abandon("Stopped", "It was stopped before it had a result."),
        }
        Ok(())
    }

    /// What sets the running frame apart from side A, if there is one.
    pub fn difference_from_a(&self) -> Option<&str> {
        self.kept.as_ref().map(|(_, difference)| &**difference)
    }

    /// The errand that is due. Its result is wanted for as long as [`Self::awaits`] says so.
    pub fn take_errand(&mut self) -> Option<(InquiryId, Errand)> {
        match std::mem::replace(&mut self.awaited, PendingStep::Result) {
            PendingStep::Runner(errand) => Some((self.inquiries[0].id, errand)),
            other => {
                self.awaited = other;
                None
            }
        }
    }

    pub fn awaits(&self, id: InquiryId) -> bool {
        self.is_measuring() && self.inquiries[0].id == id
    }

    pub fn is_measuring(&self) -> bool {
        matches!(self.awaited, PendingStep::Result)
    }

    pub fn report_progress(&mut self, activity: &str, done: f64) {
        let newest = &mut self.inquiries[0];
        // A trial goes by the title that the panel already shows.
        let activity = if activity == newest.title { "Measuring both sides in turns" } else { activity };
        newest.standing = Standing::Working { activity: activity.into(), done };
    }

    pub fn take_results(&mut self, results: Results, device: &Capabilities) {
        let mut reply = match &self.inquiries[0].switch {
            Some((switchover, calls)) => Reply::of_comparison(switchover, calls, &results, device),
            None => Reply::of_advice(&results),
        };
        // Times of less work must not be taken for those of the window's frame.
        let measured_size = results.settings.get("size").and_then(|size| size.as_str());
        if let Some(size) = measured_size.filter(|_| self.share_measured < 1.0 && !reply.times.is_empty()) {
            reply.times += &format!(" at {size}");
        }
        self.answer(reply);
        self.inquiries[0].results = Some(results);
    }

    pub fn take_failure(&mut self, failure: &Error) {
        self.answer(Reply::new(Tone::Wrong, "Failed", failure.to_string()));
    }

    /// The errand has ended with nothing to list.
    pub fn withdraw(&mut self) {
        self.inquiries.pop_front();
        self.awaited = PendingStep::Nothing;
    }

    /// The lab has entered the scene that was asked for, and runs as `now`.
    pub fn arrive(&mut self, request: &SceneRequest, now: LabMoment) {
        self.enter(request.config.origin.clone(), now);
        let mut before = now.setup();
        if let Some((key, value)) = &request.against
            && before.settings.set(key, value).is_ok()
            && before.settings.in_effect(now.device).0 != *now.settings
        {
            self.withdraw();
            return self.inquire_unasked(Switchover::new(before, now.setup()), now);
        }
        let declared = request.against.as_ref().and_then(|(key, _)| Declaration::find(key).ok());
        let hindrance = declared.and_then(|declared| {
            declared.domain.choices().iter().find_map(|choice| why_unsupported(declared.key, choice, now.device))
        });
        let why = hindrance.map(|why| format!("Its question cannot be asked here: {why}."));
        let next =
            if now.device.emulated_compute_queue { "Throw a switch." } else { "Throw a switch, or ask for advice." };
        self.answer(Reply::new(Tone::Even, "Running", why.unwrap_or(next.into())));
    }

    /// The lab is back in an earlier scene. That is listed, so that no answer about another scene stays on the card.
    pub fn come_back(&mut self, scene: Option<String>, remark: &str, now: LabMoment) {
        self.abandon("Not measured", "The lab left its scene first.");
        self.enter(scene, now);
        self.list(format!("Back in {}", self.scene.as_deref().map_or("your scene".into(), one_line)), "");
        self.answer(Reply::new(Tone::Even, "Running", remark));
    }

    /// The log that goes on once `device` has been opened again with other queues. What was measured stays listed.
    pub fn for_other_queues(self, device: &Capabilities) -> Self {
        let Self { mut inquiries, measures_on_request_only, scene, last_id, .. } = self;
        inquiries.retain(|inquiry| inquiry.results.is_some());
        for inquiry in inquiries.iter_mut().filter(|inquiry| !inquiry.is_of_other_queues) {
            inquiry.title += if device.emulated_compute_queue { ", on emulated queues" } else { ", on real queues" };
            inquiry.is_of_other_queues = true;
        }
        Self { inquiries, measures_on_request_only, scene, last_id, ..Self::default() }
    }

    /// One inquiry's results, or else the verdicts on this scene's recent switches, oldest first: a result has one frame.
    pub fn export(&self, only: Option<InquiryId>) -> Option<Results> {
        let chosen =
            self.inquiries.iter().rev().filter(|it| only.map_or(self.is_verdict_here(it), |only| only == it.id));
        let mut all = chosen.filter_map(|it| it.results.clone()).reduce(|earlier, mut later| {
            later.comparisons.splice(..0, earlier.comparisons);
            later.answer.summary.splice(..0, earlier.answer.summary);
            later
        })?;
        all.results = all.comparisons.iter().flat_map(|comparison| comparison.results.clone()).collect();
        Some(all)
    }

    pub fn is_verdict_here(&self, inquiry: &Inquiry) -> bool {
        let is_verdict = inquiry.results.as_ref().is_some_and(|it| it.command == Question::Compare);
        is_verdict && inquiry.scene == self.scene && !inquiry.is_of_other_queues
    }

    /// Those of its offers that still stand. Advice is a change to the very settings that it was asked under.
    pub fn offers<'a>(&self, inquiry: &'a Inquiry) -> impl Iterator<Item = &'a NextStep> {
        let is_unchanged = |(asked, running): (&FrameSetup, &FrameSetup)| {
            let Settings { size, vsync, timing, tags, .. } = running.settings;
            asked.edits == running.edits
                && Settings { size, vsync, timing, tags, ..asked.settings.clone() } == running.settings
        };
        inquiry.reply().into_iter().flat_map(|reply| &reply.offers).filter(move |offer| match offer {
            _ if inquiry.is_of_other_queues => false,
            NextStep::Measure | NextStep::MeasureLonger => inquiry.scene == self.scene,
            NextStep::Scene(showcase) => self.scene.as_deref() != Some(showcase.preset),
            NextStep::Apply(_) => inquiry.asked_under.as_ref().zip(self.running.as_ref()).is_some_and(is_unchanged),
        })
    }

    fn enter(&mut self, scene: Option<String>, now: LabMoment) {
        self.times.mark(now.frames + 1, "scene".into());
        (self.scene, self.running) = (scene, Some(now.setup()));
    }

    fn notice(&mut self, mut before: FrameSetup, now: LabMoment) {
        // The timeline's own buttons change this.
        before.settings.timing = now.settings.timing;
        let mut switchover = Switchover::new(before, now.setup());
        if switchover.before == switchover.after {
            return;
        }
        self.times.mark(now.frames + 1, switchover.mark());
        // An edit is set against the planner's frame, whatever edit or fault came before it.
        if switchover.changes_edits() && !now.edits.is_empty() {
            switchover.before = FrameSetup { settings: now.settings.clone(), edits: Vec::new() };
        }
        self.inquire_unasked(switchover, now);
    }

    fn inquire_unasked(&mut self, switchover: Switchover, now: LabMoment) {
        let throws_a_switch = switchover.throws_a_switch();
        if !self.inquire(switchover, now.device) {
            return;
        }
        if !throws_a_switch {
            self.leave_unmeasured("This changes the amount of work, and the plot shows what that costs.");
        } else if self.measures_on_request_only || !self.is_attended {
            self.leave_unmeasured("Switches are measured only on request.");
        } else {
            let (until_frame, until_seconds) = (now.frames + SETTLING_FRAMES, now.seconds + SETTLING_SECONDS);
            self.awaited = PendingStep::Settling { until_frame, until_seconds, before_ms: self.frame_ms() };
        }
    }

    fn compare(&mut self, switchover: Switchover, now: LabMoment) {
        let mut after = switchover.after;
        after.settings.size = now.settings.size;
        if self.inquire(Switchover::new(switchover.before, after), now.device) {
            self.measure(ASKED_SECONDS, now.device);
        }
    }

    /// Lists the switch, and answers it if the plans suffice. Returns whether it is left to be measured.
    fn inquire(&mut self, switchover: Switchover, device: &Capabilities) -> bool {
        self.list(self.in_scene(switchover.title()), "Letting the new frame settle");
        let calls = match CallChange::of(&switchover, device) {
            Ok(calls) => calls,
            Err(failure) => {
                self.take_failure(&failure);
                return false;
            }
        };
        let reply = if switchover.after.is_hazardous(device) {
            Some(Reply::new(Tone::Wrong, "No speed verdict", "This frame has a hazard, and a faulty frame cannot win."))
        } else if switchover.before.is_hazardous(device) {
            Some(Reply::new(Tone::Open, "No speed verdict", "The frame before had a hazard, so it is no yardstick."))
        } else if calls.is_nothing {
            Some(Reply::of_same_calls(&switchover, &calls))
        } else {
            calls.is_emulated.then(Reply::of_emulation)
        };
        self.inquiries[0].switch = Some((switchover, calls));
        reply.map(|reply| self.answer(reply)).is_none()
    }

    fn measure(&mut self, seconds: f64, device: &Capabilities) {
        let Inquiry { title, switch: Some((switchover, _)), .. } = &self.inquiries[0] else { return };
        let (title, switchover) = (title.clone(), switchover.clone().into());
        self.report_progress(&title, 0.0);
        self.awaited =
            PendingStep::Runner(Errand::Compare { title, switchover, seconds, share: self.choose_share(device) });
    }

    fn start(&mut self, title: String, activity: &str, errand: Errand) {
        self.list(title, activity);
        self.awaited = PendingStep::Runner(errand);
    }

    fn list(&mut self, title: String, activity: &str) {
        self.abandon("Not measured", "A further click came first.");
        self.last_id += 1;
        let (id, standing) = (InquiryId(self.last_id), Standing::Working { activity: activity.into(), done: 0.0 });
        self.inquiries.push_front(Inquiry {
            id,
            title,
            switch: None,
            standing,
            results: None,
            scene: self.scene.clone(),
            asked_under: self.running.clone(),
            is_of_other_queues: false,
        });
        // Idle clicks must not push out what took seconds to measure.
        if self.inquiries.len() > INQUIRIES_KEPT {
            let unmeasured = self.inquiries.iter().rposition(|it| it.results.is_none()).filter(|&place| place > 0);
            self.inquiries.remove(unmeasured.unwrap_or(INQUIRIES_KEPT));
        }
    }

    fn abandon(&mut self, headline: &str, why: &str) {
        if let Some(newest) = self.inquiries.front().filter(|newest| newest.reply().is_none()) {
            let offers = newest.switch.iter().map(|_| NextStep::Measure).collect();
            self.answer(Reply { offers, ..Reply::new(Tone::Open, headline, why) });
        }
    }

    fn leave_unmeasured(&mut self, why: &str) {
        self.abandon("Not measured", why);
    }

    fn answer(&mut self, reply: Reply) {
        (self.inquiries[0].standing, self.awaited) = (Standing::Answered(reply), PendingStep::Nothing);
    }

    fn switchover(&self, id: InquiryId) -> Option<&Switchover> {
        Some(&self.inquiries.iter().find(|it| it.id == id)?.switch.as_ref()?.0)
    }

    fn in_scene(&self, title: String) -> String {
        self.scene.as_ref().map(|scene| format!("{title}, in {}", one_line(scene))).unwrap_or(title)
    }

    /// What a frame of the window costs, or 0 before that is known.
    pub fn frame_ms(&self) -> f64 {
        self.times.gpu_ms.or(self.times.interval_ms).unwrap_or(0.0)
    }

    /// A software device's times say nothing about a GPU at any size, and its whole frames would freeze the window.
    fn choose_share(&mut self, device: &Capabilities) -> f64 {
        let least = if device.kind == DeviceKind::Software { LEAST_SHARE } else { 1.0 };
        self.share_measured = (SOFTWARE_FRAME_MS / self.frame_ms()).clamp(least, 1.0);
        self.share_measured
    }
}
