//! The three detectors that judge a frame's correctness: the checker, Khronos validation and the frame tags.

use super::compiler::CompiledFrame;
use super::hazard_list::HazardList;
use crate::error::Result;
use crate::gpu::executor::Completed;
use crate::gpu::validation::{ValidationLog, ValidationReport};
use crate::measure::tags::Tags;
use crate::sync::checker::Checker;
use crate::sync::finding::Finding;
use crate::sync::plan::Plan;
use crate::sync::strategy::{MAX_FRAMES_IN_FLIGHT, TransferMode};
use crate::sync::wording::{WordedFinding, Wording};
use std::mem::take;
use std::sync::Arc;

/// After this many frames of one plan, the checker has seen every pairing of its copies and its frames in flight.
const REPEATS_CHECKED: u32 = 8;

/// What the detectors have found, over the whole run and since the edits last changed.
pub struct Detectors {
    pub(super) is_checking: bool,
    /// Judges by the device as it was created.
    on_this_device: CheckerRun,
    /// Holds what else would be a hazard without maintenance9. Strategies that ask for the feature are left out.
    without_maintenance9: CheckerRun,
    /// The last plan, and how many times in a row it has come again.
    streak: Option<(Arc<Plan>, u32)>,
    tags: Tags,
    validation: ValidationLog,
    current: CurrentCounts,
}

/// One checker, with what it has found.
#[derive(Default)]
struct CheckerRun {
    checker: Checker,
    in_last_plan: Vec<WordedFinding>,
    in_any_plan: HazardList,
}

/// The counts that the panel shows, which start anew when a dependency is broken or fixed.
#[derive(Default)]
struct CurrentCounts {
    /// Frames before this one may still race with those from before the change.
    first_frame: u64,
    /// The errors in the instance's log that came before the change, or from another engine's frames.
    unrelated_validation_errors: u64,
    tags: Tags,
}

/// What the three detectors' findings add up to.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Conclusion {
    #[strum(to_string = "correct")]
    Correct,
    #[strum(to_string = "illegal and seen")]
    IllegalAndSeen,
    #[strum(to_string = "illegal, but nothing showed on this GPU")]
    IllegalButUnseen,
}

impl Conclusion {
    /// Validation reasons about calls as the checker does. Only a tag shows what the GPU did.
    pub fn of(hazards: &[WordedFinding], validation: &ValidationReport, tags: &Tags) -> Self {
        match (tags.stale, hazards.len() as u64 + validation.errors.unwrap_or(0)) {
            (0, 0) => Self::Correct,
            (0, _) => Self::IllegalButUnseen,
            _ => Self::IllegalAndSeen,
        }
    }

    /// In words, for a frame that would have these further hazards on a device without maintenance9.
    pub fn worded(self, hazards_without_maintenance9: &[WordedFinding]) -> String {
        match (self, hazards_without_maintenance9) {
            (Self::Correct, [_, ..]) => "correct here, but illegal without maintenance9".into(),
            _ => self.to_string(),
        }
    }
}

impl Detectors {
    pub(super) fn new(validation: ValidationLog) -> Self {
        Self {
            is_checking: true,
            on_this_device: CheckerRun::default(),
            without_maintenance9: CheckerRun::default(),
            streak: None,
            tags: Tags::default(),
            validation,
            current: CurrentCounts::default(),
        }
    }

    /// The hazards of the whole run.
    pub fn hazards(&self) -> &[WordedFinding] {
        self.on_this_device.in_any_plan.as_slice()
    }

    /// The further hazards that the whole run would have had on a device without maintenance9.
    pub fn hazards_without_maintenance9(&self) -> &[WordedFinding] {
        self.without_maintenance9.in_any_plan.as_slice()
    }

    /// The tags of the whole run.
    pub fn tags(&self) -> &Tags {
        &self.tags
    }

    /// Whether any detector has found anything in the whole run.
    pub fn has_finding(&self) -> bool {
        self.tags.stale > 0 || !self.hazards().is_empty() || self.validation.has_errors()
    }

    /// The hazards of the plan that runs now.
    pub fn current_hazards(&self) -> &[WordedFinding] {
        &self.on_this_device.in_last_plan
    }

    /// The further hazards that the plan which runs now would have on a device without maintenance9.
    pub fn current_hazards_without_maintenance9(&self) -> &[WordedFinding] {
        &self.without_maintenance9.in_last_plan
    }

    /// The tags since the edits last changed.
    pub fn current_tags(&self) -> &Tags {
        &self.current.tags
    }

    /// Validation's verdict since the edits last changed.
    pub fn current_validation(&self) -> ValidationReport {
        let mut verdict = self.validation.verdict();
        verdict.errors = verdict.errors.map(|errors| errors - self.current.unrelated_validation_errors);
        verdict
    }

    /// The errors of all engines on the instance.
    pub(super) fn logged_validation_errors(&self) -> u64 {
        self.validation.verdict().errors.unwrap_or(0)
    }

    /// Leaves out of the current count what has been logged since there were `logged` errors.
    pub(super) fn disown_validation_errors_since(&mut self, logged: u64) {
        self.current.unrelated_validation_errors += self.logged_validation_errors() - logged;
    }

    /// Starts the current counts anew, once the frames around `number` no longer race with each other.
    pub(super) fn restart_current_counts(&mut self, number: u64) {
        (self.current.first_frame, self.current.tags) = (number + u64::from(MAX_FRAMES_IN_FLIGHT), Tags::default());
    }

    /// Hands over the tags and the hazards of the whole run so far.
    pub(super) fn take_totals(&mut self) -> (Tags, Vec<WordedFinding>) {
        (take(&mut self.tags), take(&mut self.on_this_device.in_any_plan).into_vec())
    }

    /// Checks a frame that has just been submitted. `transfer` says whether its strategy means to rely on maintenance9.
    pub(super) fn check(&mut self, frame: &CompiledFrame, transfer: TransferMode, number: u64) -> Result<()> {
        if number <= self.current.first_frame {
            self.current.unrelated_validation_errors = self.logged_validation_errors();
        }
        if !self.is_checking {
            return Ok(());
        }
        let plan = &frame.planned.described;
        match &mut self.streak {
            Some((last, repeats)) if Arc::ptr_eq(last, plan) && *repeats + 1 >= REPEATS_CHECKED => return Ok(()),
            Some((last, repeats)) if Arc::ptr_eq(last, plan) => *repeats += 1,
            streak => *streak = Some((plan.clone(), 0)),
        }
        let findings = self.on_this_device.checker.observe(plan)?;
        self.on_this_device.record(&findings, frame);
        let mut excused = Vec::new();
        if plan.maintenance9 {
            let as_asked = Plan { maintenance9: transfer == TransferMode::Maintenance9, ..Plan::clone(plan) };
            let place = |finding: &Finding| (finding.site, finding.problem.hazard());
            excused = self.without_maintenance9.checker.observe(&as_asked)?;
            excused.retain(|finding| findings.iter().all(|known| place(known) != place(finding)));
        }
        self.without_maintenance9.record(&excused, frame);
        Ok(())
    }

    /// Adds the tags that the shaders of a completed frame read.
    pub(super) fn count_tags(&mut self, frame: &Completed, number: u64) {
        self.tags.add(frame, number);
        if number >= self.current.first_frame {
            self.current.tags.add(frame, number);
        }
    }
}

impl CheckerRun {
    fn record(&mut self, findings: &[Finding], frame: &CompiledFrame) {
        let plan = &frame.planned.described;
        self.in_last_plan = Wording::findings(plan, findings);
        for (finding, worded) in findings.iter().zip(&self.in_last_plan) {
            self.in_any_plan.add(finding, worded, plan, &frame.resources.keys);
        }
    }
}
