//! The three witnesses of a frame's correctness: the checker, Khronos validation and the frame tags.

use crate::error::Result;
use crate::gpu::executor::Completed;
use crate::gpu::validation::{ValidationLog, ValidationReport};
use crate::measure::tags::Tags;
use crate::sync::checker::Checker;
use crate::sync::plan::Plan;
use crate::sync::strategy::{MAX_FRAMES_IN_FLIGHT, TransferMode};
use crate::sync::wording::{WordedFinding, Wording};
use std::sync::Arc;

/// After this many frames of one plan, the checker has seen every pairing of its copies and its frames in flight.
const REPEATS_JUDGED: u32 = 8;

pub struct Witnesses {
    /// Over the whole run.
    pub tags: Tags,
    pub hazards: Vec<WordedFinding>,
    /// What else would be a hazard if the device did not have maintenance9 enabled. Strategies that ask for the feature
    /// are left out.
    pub hazards_without_maintenance9: Vec<WordedFinding>,
    /// About the plan that runs now.
    pub current_hazards: Vec<WordedFinding>,
    /// Since the dependencies were last broken or mended.
    pub current_tags: Tags,
    validation: ValidationLog,
    earlier_errors: u64,
    current_from: u64,
    checker: Checker,
    checker_without_maintenance9: Checker,
    last_plan: Option<Arc<Plan>>,
    repeats: u32,
}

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
}

impl Witnesses {
    pub(super) fn new(validation: ValidationLog) -> Self {
        Self {
            tags: Tags::default(),
            hazards: Vec::new(),
            hazards_without_maintenance9: Vec::new(),
            current_hazards: Vec::new(),
            current_tags: Tags::default(),
            validation,
            earlier_errors: 0,
            current_from: 0,
            checker: Checker::default(),
            checker_without_maintenance9: Checker::default(),
            last_plan: None,
            repeats: 0,
        }
    }

    /// Validation's verdict since the dependencies were last broken or mended.
    pub fn current_validation(&self) -> ValidationReport {
        let mut verdict = self.validation.verdict();
        verdict.errors = verdict.errors.map(|errors| errors - self.earlier_errors);
        verdict
    }

    /// A sentence for each of [`Self::hazards_without_maintenance9`].
    pub fn maintenance9_notes(&self) -> impl Iterator<Item = String> {
        self.hazards_without_maintenance9.iter().map(|hazard| {
            format!(
                "legal here, because this device has maintenance9 enabled, but illegal without it: {}",
                hazard.message
            )
        })
    }

    /// Starts the current counts anew, once the frames around `number` no longer race with each other.
    pub(super) fn start_over(&mut self, number: u64) {
        self.current_from = number + u64::from(MAX_FRAMES_IN_FLIGHT);
        self.current_tags = Tags::default();
    }

    /// `transfer` is the strategy's, which says whether the plan means to rely on maintenance9.
    pub(super) fn judge(&mut self, plan: &Arc<Plan>, transfer: TransferMode, number: u64) -> Result<()> {
        if number <= self.current_from && self.current_from > 0 {
            self.earlier_errors = self.validation.verdict().errors.unwrap_or(0);
        }
        let same = self.last_plan.replace(plan.clone()).is_some_and(|last| Arc::ptr_eq(&last, plan));
        self.repeats = if same { self.repeats.saturating_add(1) } else { 0 };
        if self.repeats < REPEATS_JUDGED {
            self.current_hazards = Wording::findings(plan, &self.checker.observe(plan)?);
            add_new(&mut self.hazards, &self.current_hazards);
            if plan.maintenance9 {
                let as_asked = Plan { maintenance9: transfer == TransferMode::Maintenance9, ..Plan::clone(plan) };
                let mut excused = Wording::findings(plan, &self.checker_without_maintenance9.observe(&as_asked)?);
                let remains = |it: &WordedFinding| {
                    self.current_hazards.iter().any(|known| (known.site, known.kind) == (it.site, it.kind))
                };
                excused.retain(|finding| !remains(finding));
                add_new(&mut self.hazards_without_maintenance9, &excused);
            }
        }
        Ok(())
    }

    pub(super) fn hear(&mut self, frame: &Completed, number: u64) {
        self.tags.add(frame, number);
        if number >= self.current_from {
            self.current_tags.add(frame, number);
        }
    }
}

fn add_new(known: &mut Vec<WordedFinding>, findings: &[WordedFinding]) {
    for finding in findings {
        if !is_among(finding, known) {
            known.push(finding.clone());
        }
    }
}

fn is_among(finding: &WordedFinding, known: &[WordedFinding]) -> bool {
    known.iter().any(|other| is_same_hazard(finding, other))
}

/// Its place and its wording may change from plan to plan.
fn is_same_hazard(one: &WordedFinding, other: &WordedFinding) -> bool {
    one.kind == other.kind
        && one.resource == other.resource
        && one.producer == other.producer
        && one.consumer == other.consumer
}
