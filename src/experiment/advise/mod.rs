//! Finds the fastest correct schedule for a frame, and says why it is faster.
//!
//! `tuning` searches several queues and then one, by short runs of a `stopwatch`. Among many candidates the one that
//! looks best has partly been lucky, so both winners and the given settings then meet afresh in a trial, and only that
//! gives a `ruling`. `explain` puts it in the user's words, as `changes` and their `causes`, and `audit` checks it
//! against a search with no model.

mod audit;
mod causes;
mod changes;
mod climb;
mod contest;
mod explain;
mod explorer;
mod knockout;
mod ledger;
mod plainer;
mod ruling;
mod search;
mod space;
mod steady_mean;
mod stopwatch;
mod subject;
mod switches;
#[cfg(test)]
mod tests;
mod thinking;
mod tuning;
mod walk;

use super::answer::{AdviceExplanation, Answer, Recommendation, Topic};
use super::comparison::Purpose;
use super::emulation;
use super::series::Series;
use super::variant::Variant;
use crate::engine::isolated::IsolatedTiming;
use crate::error::Result;
use crate::gpu::info::DeviceKind;
use crate::measure::statistics::Verdict;
use crate::settings::{Settings, why_unsupported};
use crate::sync::model::MOST_MODELLED;
use crate::sync::strategy::{GRAPHICS, Precision, Schedule};
use ruling::{AdviceRuling, Finalist, Lineup};
use space::Workbench;
use std::time::Instant;
use stopwatch::{BlockStopwatch, Stopwatch, as_timed};
use tuning::{Tuned, tune};

/// What it aims at, unless the user chooses.
pub const USUAL_SECONDS: f64 = 20.0;
/// The share of the seconds that goes to the search, and the share of that which goes to one queue.
const SEARCHING: f64 = 0.8;
const ON_ONE_QUEUE: f64 = 0.1;
/// A patient search of frames that are longer than this takes as much longer, up to a point.
const ORDINARY_FRAME_MS: f64 = 14.0;
const MOST_STRETCH: f64 = 5.0;
/// It takes its seconds for a frame of this many weighty passes, and once more or less for so many beyond or short of
/// that, down to a point.
const ORDINARY_PASSES: [f64; 2] = [18.0, 24.0];
const FURTHER_PASSES: f64 = 16.0;
const LEAST_STRETCH: f64 = 0.3;
/// The last trial shrinks with the search, but needs this much of its time for whole blocks.
const LEAST_FOR_CONFIRMING: f64 = 0.65;

/// What `advise` ends with.
pub struct Advised {
    /// The settings to run: the advised ones, or else the given ones.
    pub settings: Settings,
    workbench: Workbench,
    seconds_taken: f64,
}

impl Advised {
    /// Lets a search that uses no model try to beat the settings for so many seconds, and adds the result to `answer`.
    pub fn audit(&self, series: &mut Series, seconds: f64, answer: &mut Answer) -> Result<()> {
        audit::run(series, &self.workbench, &self.settings, [self.seconds_taken, seconds], answer)
    }
}

/// Fills in `answer` as it goes, tells the series' watcher how far it is, and ends early at a signal.
pub fn run(series: &mut Series, seconds: f64, answer: &mut Answer) -> Result<Advised> {
    emulation::refuse_advice(series.host.device().capabilities())?;
    let (started, given) = (Instant::now(), series.host.settings().clone());
    series.report("Timing each pass", 0.0);
    let isolated =
        IsolatedTiming::of(&series.host, &as_timed(&given), true).map_err(|it| it.concerning("isolated timing"))?;
    let workbench = Workbench { device: series.host.device().capabilities().clone(), pass_ms: isolated.pass_ms };
    let mut adviser = Adviser { series, answer, workbench, given, notes: Vec::new() };
    let winners = adviser.search(SEARCHING * seconds)?;
    let stretch = winners.stretch.clamp(LEAST_FOR_CONFIRMING, 1.0);
    let settings = adviser.confirm(winners, stretch * (1.0 - SEARCHING) * seconds)?;
    Ok(Advised { settings, workbench: adviser.workbench, seconds_taken: started.elapsed().as_secs_f64() })
}

struct Adviser<'a, 'series> {
    series: &'a mut Series<'series>,
    answer: &'a mut Answer,
    workbench: Workbench,
    given: Settings,
    /// What limits the advice, in sentences.
    notes: Vec<String>,
}

/// What the search found.
struct Winners {
    one_queue: Tuned,
    /// Absent if nothing can leave the graphics queue.
    with_async: Option<Tuned>,
    /// The user has pinned a pass to another queue, so one queue is only a yardstick.
    is_pinned: bool,
    /// How many times its seconds the search was given.
    stretch: f64,
}

impl Adviser<'_, '_> {
    fn search(&mut self, seconds: f64) -> Result<Winners> {
        // No straw man: whatever was given, the search starts with no barrier between independent passes.
        let (schedule, barriers) = (Schedule::Overlap, Precision::Precise);
        let several = Settings { use_async: true, schedule, barriers, serialize: false, ..self.given.clone() };
        let one = Settings { use_async: false, ..several.clone() };
        let space = self.workbench.space(&several)?;
        let is_pinned = space.model.passes.iter().any(|pass| !pass.allowed.contains(&GRAPHICS));
        let can_move = is_pinned || space.model.movable().next().is_some();
        let hindrance = why_unsupported("async", "on", &self.workbench.device)
            .or((!can_move).then_some("no pass of this frame may leave the graphics queue"));
        self.notes.extend(hindrance.map(|why| format!("Async compute does nothing here: {why}.")));
        if space.model.passes.len() > MOST_MODELLED {
            self.notes.push(format!(
                "This frame has {} passes, and at most {MOST_MODELLED} are searched one by one. Only the queues as given, all passes moved, a few orders and the switches were tried.",
                space.model.passes.len()
            ));
        }

        let frame_ms = space.serial_ms();
        let stretches = self.series.is_patient && self.workbench.device.kind != DeviceKind::Software;
        let passes = space.weighty_passes() as f64;
        let further = passes - passes.clamp(ORDINARY_PASSES[0], ORDINARY_PASSES[1]);
        let for_passes = (1.0 + further / FURTHER_PASSES).max(LEAST_STRETCH);
        let stretch =
            if stretches { (for_passes * (frame_ms / ORDINARY_FRAME_MS).max(1.0)).min(MOST_STRETCH) } else { 1.0 };
        let log = self.answer.search.insert(Default::default());
        log.pass_ms = space.pass_names().into_iter().zip(space.model.passes.iter().map(|pass| pass.cost_ms)).collect();
        let mut stopwatch = BlockStopwatch::new(self.series, log, frame_ms)?;
        (stopwatch.stage, stopwatch.progress) = ("Searching queues and order", [1.0 / stretch, seconds]);
        let (workbench, end) = (&self.workbench, stretch * seconds);
        let until = [(1.0 - ON_ONE_QUEUE) * end, end];
        let with_async =
            hindrance.is_none().then(|| tune(workbench, &mut stopwatch, &several, None, until)).transpose()?;
        stopwatch.stage = "Searching one queue";
        // It is the yardstick, so it gets its share even if the search before it ran late.
        let until = [1.0, 3.0].map(|shares| end.max(stopwatch.seconds() + shares * ON_ONE_QUEUE * end));
        let one_queue = tune(workbench, &mut stopwatch, &one, with_async.as_ref(), until)?;
        self.notes.extend(with_async.as_ref().and_then(|tuned| tuned.cut_short("all queues")));
        self.notes.extend(one_queue.cut_short("one queue"));
        drop(stopwatch);
        self.series.count_as_done(seconds);
        Ok(Winners { one_queue, with_async, is_pinned, stretch })
    }

    /// Measures the winners and the given settings afresh, writes the answer, and returns the settings to run.
    fn confirm(&mut self, Winners { one_queue, with_async, is_pinned, .. }: Winners, seconds: f64) -> Result<Settings> {
        let mut variants: Vec<Variant> = Vec::new();
        let mut enter = |name: &str, settings: &Settings| -> Result<usize> {
            let settings = plainer::without_idle_changes(settings.clone(), &self.given, &self.workbench.device)?;
            let known = variants.iter().position(|variant| variant.settings == settings);
            Ok(known.unwrap_or_else(|| {
                variants.push(Variant::new(if settings == self.given { "the given settings" } else { name }, settings));
                variants.len() - 1
            }))
        };
        let one = enter("the best one-queue schedule", &one_queue.settings)?;
        let several = with_async.as_ref().map(|tuned| enter("the best async schedule", &tuned.settings)).transpose()?;
        let given = enter("", &self.given)?;
        let tuned = with_async.as_ref().unwrap_or(&one_queue);
        self.answer.summary = [&one_queue].into_iter().chain(&with_async).flat_map(|it| it.sentences.clone()).collect();
        let fresh =
            self.series.compare(Purpose::Confirmation, "The winners, measured afresh", variants.clone(), seconds)?;

        let ruling = AdviceRuling::of(&fresh, Lineup { one_queue: one, with_async: several, given, is_pinned });
        let AdviceRuling { verdict, chosen, .. } = ruling;
        // Told through the chosen one's change from it, each time agrees with the percentage beside it.
        let ratio = |index| fresh.contrast(index, chosen).map_or(1.0, |change| change.ratio());
        let finalist = |index: usize| Finalist {
            settings: &variants[index].settings,
            measured: &fresh.variants[index],
            frame_ms: fresh.paired_ms(given) * ratio(given) / ratio(index),
        };
        let is_slower = |index| fresh.contrast(one, index).is_some_and(|it| it.verdict == Verdict::Slower);
        let pins_cost = is_pinned && verdict != Verdict::Faulty && several.is_some_and(is_slower) && is_slower(chosen);
        self.notes.extend(pins_cost.then(|| {
            let ms = finalist(one).frame_ms;
            format!("One queue is faster, at {ms:.3} ms, but a pass's `queue` pins it to another. Without that pin, the advice is free to choose.")
        }));
        let screening = if several == Some(chosen) { &tuned.screening } else { &one_queue.screening };
        let finalists = [one, given, chosen].map(finalist);
        let mut explanation = explain::explain(&self.workbench, &tuned.contention, screening, finalists, ruling)?;
        let sentences = std::mem::take(&mut self.notes);
        explanation.topics.extend((!sentences.is_empty()).then(|| Topic { title: "Note".into(), sentences }));
        let told = explanation.topics.iter().flat_map(|topic| topic.sentences.clone());
        self.answer
            .summary
            .splice(..0, [headline(verdict, &explanation, fresh.noise_percent, pins_cost)].into_iter().chain(told));
        let settings = variants.swap_remove(chosen).settings;
        self.answer.advice = Some(Recommendation {
            best: settings.changes_from(&self.given),
            confirmed: verdict == Verdict::Faster,
            verdict: Some(verdict),
            explanation: Some(explanation),
            audit: None,
        });
        Ok(settings)
    }
}

fn headline(verdict: Verdict, explanation: &AdviceExplanation, noise_percent: f64, pins_cost: bool) -> String {
    let AdviceExplanation { frame_ms, given_ms, one_queue_ms, against_given, against_one_queue, .. } = explanation;
    let digits = if *frame_ms < 1.0 { 3 } else { 2 };
    let against =
        against_one_queue.as_ref().map(|it| format!(", and this one {} it ({})", it.relation(), it.figures()));
    let yardstick =
        format!("The best schedule on one queue takes {one_queue_ms:.digits$} ms{}.", against.unwrap_or_default());
    match (verdict, against_given) {
        (Verdict::Faster, Some(result)) => format!(
            "Save {:.digits$} ms a frame: {given_ms:.digits$} ms becomes {frame_ms:.digits$} ms ({}), confirmed afresh. {yardstick}",
            given_ms - frame_ms,
            result.figures()
        ),
        (Verdict::Faulty, _) => "No advice: a fault kept the candidates from getting a verdict.".into(),
        (Verdict::Inconclusive, _) => format!(
            "No advice: the noise ({noise_percent:.2}%) could hide a gain. An idle machine helps, and so does a longer search (advise --seconds). The given settings take {given_ms:.digits$} ms."
        ),
        _ => {
            let tried = if pins_cost { "that keeps the pins" } else { "tried" };
            format!(
                "Keep the given settings, at {given_ms:.digits$} ms a frame: nothing {tried} is better. {yardstick}"
            )
        }
    }
}
