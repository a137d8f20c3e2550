//! Judges an attempt to mend a named fault by hand, with the checker's findings and its advice.

use crate::error::Result;
use crate::scene::faults::Fault;
use crate::sync::checker::{self, possibilities::blocks_more};
use crate::sync::edit::{Edit, Editor};
use crate::sync::masks::{Accesses, mask_names};
use crate::sync::plan::{Barrier, Plan};
use crate::sync::wording::Wording;

/// How far an attempt has got.
#[derive(Clone, Debug, PartialEq)]
pub enum Grade {
    /// The settings have been changed so that there is nothing to mend.
    FaultHidden,
    Incorrect {
        hazards: usize,
    },
    /// Correct, but `culprit` does more than the frame needs, and `advice` says what would do.
    NotMinimal {
        culprit: String,
        advice: String,
    },
    Minimal,
}

impl Grade {
    /// `planned` has no edits. `edits` are the fault's own, as far as it is still there, and the user's.
    pub fn of(fault: &Fault, edits: &[Edit], planned: &Plan) -> Result<Self> {
        if checker::check(Editor::settle(planned, &[fault.edit()]).shown())?.is_empty() {
            return Ok(Self::FaultHidden);
        }
        let edited = Editor::settle(planned, edits);
        let (plan, review) = (edited.shown(), checker::review(edited.shown())?);
        if !review.findings.is_empty() {
            return Ok(Self::Incorrect { hazards: review.findings.len() });
        }
        // The planner names a little more than it must, for validation's sake. That is not held against the user.
        let entry = |plan: &Plan, site| plan.barrier_at(site).map(Barrier::without_reasons);
        let excused: Vec<_> = checker::review(planned)?.advice.iter().map(|it| entry(planned, it.site)).collect();
        match review.advice.iter().find(|advice| !excused.contains(&entry(plan, advice.site))) {
            Some(advice) => {
                let worded = Wording::new(plan, None).advice(advice);
                Ok(Self::NotMinimal { culprit: barrier_on(worded.resource), advice: worded.message })
            }
            None => Self::of_catch_alls(plan, planned).map_or_else(|| Self::of_waits(plan, planned), Ok),
        }
    }

    /// Where a stage has only one kind of write, the checker takes MEMORY_WRITE for that. An exercise asks for its name.
    fn of_catch_alls(plan: &Plan, planned: &Plan) -> Option<Self> {
        plan.barriers().find_map(|entry| {
            let alike = planned.barriers().filter(|it| it.region == entry.region);
            let as_planned = alike.fold(Accesses::NONE, |all, it| all | it.src.accesses | it.dst.accesses);
            let added = (entry.src.accesses | entry.dst.accesses) & !as_planned;
            let catch_alls = added & (Accesses::MEMORY_READ | Accesses::MEMORY_WRITE);
            (!catch_alls.is_empty()).then(|| {
                let culprit = barrier_on(entry.region.map(|region| plan.describe(&region)));
                let names = mask_names(catch_alls);
                let advice =
                    format!("{culprit} has the catch-all {names}. Name only the accesses that the passes make");
                Self::NotMinimal { culprit, advice }
            })
        })
    }

    /// The checker has no advice on semaphores, so each wait is tried with the planner's stages.
    fn of_waits(plan: &Plan, planned: &Plan) -> Result<Self> {
        for (place, (submit, as_planned)) in plan.submits.iter().zip(&planned.submits).enumerate() {
            for (index, wait) in submit.waits.iter().enumerate() {
                let own = as_planned.waits.iter().find(|it| it.reasons == wait.reasons);
                let Some(own) = own.filter(|own| blocks_more(wait.stages, own.stages)) else { continue };
                let mut narrower = plan.clone();
                narrower.submits[place].waits[index].stages = own.stages;
                if checker::check(&narrower)?.is_empty() {
                    let culprit = format!("the wait for \"{}\"", plan.semaphores[wait.semaphore].name);
                    let advice = format!("{culprit} holds up more than it must: {} would do", mask_names(own.stages));
                    return Ok(Self::NotMinimal { culprit, advice });
                }
            }
        }
        Ok(Self::Minimal)
    }
}

fn barrier_on(resource: Option<impl std::fmt::Display>) -> String {
    resource.map_or("a global barrier".into(), |resource| format!("a barrier on {resource}"))
}
