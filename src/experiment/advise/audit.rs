//! A long search that uses no model, to check the advice against: hill climbing by measurement, with random restarts.

use super::climb::climb;
use super::contest::Contest;
use super::space::Workbench;
use super::stopwatch::{BlockStopwatch, Stopwatch};
use crate::error::Result;
use crate::experiment::answer::{Answer, Audit, Recommendation, Topic};
use crate::experiment::comparison::Purpose;
use crate::experiment::series::Series;
use crate::experiment::variant::Variant;
use crate::settings::Settings;
use crate::sync::model::{FrameSchedule, moves};
use fastrand::Rng;

/// The shares of the time by which the climbs end: from the written schedule, twice from a random one, on from the
/// best of those, and last from the advice itself.
const CLIMBS_END_AT: [f64; 5] = [0.2, 0.35, 0.5, 0.7, 1.0];
const TRIAL_SECONDS: f64 = 2.0;

/// Searches for `seconds`, measures the best that it found against `advised` afresh, and adds that to `answer`.
pub fn run(
    series: &mut Series,
    workbench: &Workbench,
    advised: &Settings,
    [advice_seconds, seconds]: [f64; 2],
    answer: &mut Answer,
) -> Result<()> {
    series.plan_anew(seconds + TRIAL_SECONDS);
    let (frame_ms, log) = (workbench.space(advised)?.serial_ms(), answer.search.get_or_insert_default());
    let (blocks_before, mut stopwatch) = (log.blocks(), BlockStopwatch::new(series, log, frame_ms)?);
    (stopwatch.stage, stopwatch.progress) = ("Searching with no model", [1.0, seconds]);
    let best = search(workbench, &mut stopwatch, advised, seconds)?;
    let (seconds, blocks) = (stopwatch.seconds(), stopwatch.log.blocks() - blocks_before);
    drop(stopwatch);
    series.count_as_done(seconds);

    let assignments = best.changes_from(series.host.settings());
    let name = if advised == series.host.settings() { "the given settings" } else { "the advice" };
    let pair = vec![Variant::new(name, advised.clone()), Variant::new("the best of the audit", best)];
    let is_the_same = pair[0].fingerprint(&workbench.device)? == pair[1].fingerprint(&workbench.device)?;
    let result =
        series.compare(Purpose::Audit, &format!("The audit against {name}"), pair, TRIAL_SECONDS)?.results.remove(0);
    let outcome = if is_the_same { format!("nothing had beaten {name}.") } else { result.to_string() };
    let sentence = format!("After {seconds:.0} s of search with no model, {outcome}");
    answer.summary.push(sentence.clone());
    if let Some(Recommendation { audit, explanation: Some(explanation), .. }) = &mut answer.advice {
        explanation.topics.push(Topic { title: "Audit".into(), sentences: vec![sentence] });
        *audit = Some(Audit { advice_seconds, seconds, blocks, best: assignments, result });
    }
    Ok(())
}

/// The fastest settings found in so many `seconds`. They have the switches of `advised`.
pub fn search(
    workbench: &Workbench,
    stopwatch: &mut dyn Stopwatch,
    advised: &Settings,
    seconds: f64,
) -> Result<Settings> {
    let (space, mut random) = (workbench.space(&Settings { use_async: true, ..advised.clone() })?, Rng::new());
    let advised_schedule = workbench.space(advised)?.start;
    let shared = space.shared(space.start.clone());
    let queues = space.model.passes.iter().map(|pass| pass.allowed[0]).collect();
    let written = FrameSchedule { queues, order: (0..shared.order.len()).collect(), ..shared.clone() };
    let mut best = written.clone();
    for (index, share) in CLIMBS_END_AT.into_iter().enumerate() {
        let start = match index {
            0 => written.clone(),
            1 | 2 => moves::random_schedule(&space.model, &shared, &mut random),
            3 => best.clone(),
            _ => advised_schedule.clone(),
        };
        let mut contest = Contest::new(stopwatch, None, space.settings(&start))?;
        let summit = climb(&space, &mut contest, start, share * seconds, &mut random)?;
        if !contest.challenge(&space.settings(&best))?.has_won {
            best = summit;
        }
    }
    Ok(space.settings(&best))
}
