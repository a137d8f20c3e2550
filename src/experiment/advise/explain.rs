//! Says of a measured schedule what to change, why it is faster, what it costs and how far it is from the ceiling.
//!
//! Frame times are measured. How a gain divides among its causes is the fitted model's estimate.

use super::ruling::AdviceRuling;
use super::space::{ScheduleSpace, Workbench};
use crate::error::Result;
use crate::experiment::answer::{AdviceExplanation, SchedulePicture, Topic};
use crate::experiment::comparison::{Bar, Measured};
use crate::measure::statistics::Verdict;
use crate::settings::Settings;
use crate::spelling::{counted, listed};
use crate::sync::model::ceiling::ceiling;
use crate::sync::model::simulation::{Prediction, frame_ms, predict};
use crate::sync::model::{Contention, FrameSchedule, OwnershipWait};
use crate::sync::plan::ResourceId;
use crate::sync::strategy::GRAPHICS;

/// The most sentences on overlap, on sharing and on the order, and the most names in a list.
const MOST_OVERLAPS: usize = 4;
const MOST_OF_A_KIND: usize = 2;
const MOST_NAMED: usize = 12;
/// A cause of less than this share of the frame is not worth a sentence.
const WORTH_SAYING: f64 = 0.003;

/// Settings as they did in the last trial.
#[derive(Clone, Copy)]
pub struct Finalist<'a> {
    pub settings: &'a Settings,
    pub measured: &'a Measured,
    pub frame_ms: f64,
}

/// The schedule that is explained, under the fitted model.
struct Subject<'a> {
    workbench: &'a Workbench,
    contention: &'a Contention,
    space: ScheduleSpace,
    names: Vec<String>,
    prediction: Prediction,
}

/// `chosen` is what the user is told to run, which may be what was `given`.
pub fn explain(
    workbench: &Workbench,
    contention: &Contention,
    [one_queue, given, chosen]: [Finalist; 3],
    AdviceRuling { verdict, against_given, against_one_queue, .. }: AdviceRuling,
) -> Result<AdviceExplanation> {
    let subject = Subject::of(workbench, contention, chosen.settings)?;
    let is_advised = chosen.settings != given.settings;
    let (rival_name, rival) = if is_advised { ("As given", given) } else { ("The best on one queue", one_queue) };
    let before = Subject::of(workbench, contention, rival.settings)?;

    let limits = ceiling(&subject.space.model, chosen.settings.frames_in_flight.max(2));
    let (saved_ms, possible_ms) = (one_queue.frame_ms - chosen.frame_ms, one_queue.frame_ms - limits.least_ms);
    // Times that were not good enough for a verdict are not good enough to say what overlap gains.
    let is_measured = matches!(verdict, Verdict::Faster | Verdict::NoDifference);
    let is_shown = is_measured && against_one_queue.as_ref().is_none_or(|it| it.verdict != Verdict::Inconclusive);
    let reached = (is_shown && possible_ms > WORTH_SAYING * chosen.frame_ms)
        .then(|| (100.0 * saved_ms / possible_ms).clamp(0.0, 100.0));
    let mut ceiling_sentences = vec![limits.critical_path_sentence(&subject.names)];
    if subject.prediction.frames_overlap() && limits.critical_path_ms > chosen.frame_ms {
        ceiling_sentences[0] += " A frame takes less, since each begins before the last has ended.";
    }
    ceiling_sentences.push(match reached {
        Some(percent) => format!(
            "This reaches {percent:.0}% of the possible overlap, from {:.2} ms on one queue to the {:.2} ms set by {}.",
            one_queue.frame_ms, limits.least_ms, limits.limit
        ),
        None if !is_shown => format!("No schedule can beat the {:.2} ms set by {}.", limits.least_ms, limits.limit),
        None => format!("There is nothing to overlap: one queue already takes the time set by {}.", limits.limit),
    });

    let extra_bytes = chosen.measured.scene_bytes as i64 - given.measured.scene_bytes as i64;
    let extra_latency_ms = chosen.measured.latency_ms - given.measured.latency_ms;
    let (mib, latency_ms) = (chosen.measured.scene_mib(), chosen.measured.latency_ms);
    let price = format!(
        "{:+.1} MiB of memory ({mib:.1} in all), and {extra_latency_ms:+.2} ms of latency ({latency_ms:.2} ms from recording a frame to its completion).",
        mib - given.measured.scene_mib()
    );
    let why = [subject.overlaps(limits.serial_ms - chosen.frame_ms), subject.ownership_waits()].concat();
    let topics = [
        (
            Topic::CHANGE,
            if is_advised { subject.changes(&before, chosen.settings, given.settings) } else { Vec::new() },
        ),
        ("Why", if is_measured { why } else { Vec::new() }),
        ("Price", Vec::from_iter(is_advised.then_some(price))),
        ("Ceiling", ceiling_sentences),
    ];
    let topics = topics.into_iter().filter(|(_, sentences)| !sentences.is_empty());
    let mut pictures = vec![subject.picture(if is_advised { "As advised" } else { "As given" }, chosen.frame_ms)];
    if rival.settings != chosen.settings {
        pictures.insert(0, before.picture(rival_name, rival.frame_ms));
    }
    Ok(AdviceExplanation {
        frame_ms: chosen.frame_ms,
        given_ms: given.frame_ms,
        one_queue_ms: one_queue.frame_ms,
        against_given,
        against_one_queue,
        extra_bytes,
        extra_latency_ms,
        critical_path: limits.critical_path.iter().map(|&pass| subject.names[pass].clone()).collect(),
        critical_path_ms: limits.critical_path_ms,
        least_ms: limits.least_ms,
        overlap_reached_percent: reached,
        topics: topics.map(|(title, sentences)| Topic { title: title.into(), sentences }).collect(),
        pictures,
    })
}

impl<'a> Subject<'a> {
    fn of(workbench: &'a Workbench, contention: &'a Contention, settings: &Settings) -> Result<Self> {
        let space = workbench.space(settings)?;
        let prediction = predict(&space.model, &space.start, contention);
        Ok(Self { workbench, contention, names: space.pass_names(), space, prediction })
    }

    fn schedule(&self) -> &FrameSchedule {
        &self.space.start
    }

    fn named(&self, passes: impl IntoIterator<Item = usize>, most: usize) -> String {
        listed(passes.into_iter().map(|pass| &self.names[pass]), most)
    }

    fn cost_ms(&self, pass: usize) -> f64 {
        self.space.model.passes[pass].cost_ms
    }

    /// What the user has to do to get from the schedule `before` to this one.
    fn changes(&self, before: &Self, chosen: &Settings, given: &Settings) -> Vec<String> {
        let (schedule, mut sentences) = (self.schedule(), Vec::new());
        let queue_before =
            |pass: usize| Some(before.schedule().queues[before.names.iter().position(|it| *it == self.names[pass])?]);
        for (queue, described) in self.workbench.device.queues.iter_enumerated().rev() {
            let arrives =
                |&pass: &usize| schedule.queues[pass] == queue && queue_before(pass).is_some_and(|old| old != queue);
            let passes: Vec<_> = (0..self.names.len()).filter(arrives).collect();
            if !passes.is_empty() {
                let back = if queue == GRAPHICS { " back" } else { "" };
                sentences.push(format!(
                    "Move {}{back} to the {} queue.",
                    self.named(passes, MOST_NAMED),
                    described.name
                ));
            }
        }
        let concurrent = |subject: &Self| -> Vec<_> {
            let names = subject.space.resource_names();
            subject.schedule().concurrent.iter().map(|it| names[it.index()].clone()).collect()
        };
        let [old, new] = [before, self].map(concurrent);
        for (mode, these, others) in [("CONCURRENT", &new, &old), ("EXCLUSIVE", &old, &new)] {
            let changed: Vec<_> = these.iter().filter(|name| !others.contains(name)).collect();
            sentences
                .extend((!changed.is_empty()).then(|| format!("Make {} {mode}.", listed(changed, MOST_NAMED / 2))));
        }
        if chosen.order != given.order || chosen.schedule != given.schedule || !sentences.is_empty() {
            sentences.extend(self.reorderings());
        }
        let switches = Settings::strategy_switches().filter(|it| it.key != "async" && it.get(chosen) != it.get(given));
        let thrown: Vec<_> = switches.map(|it| format!("{}={}", it.key, it.get(chosen))).collect();
        sentences.extend((!thrown.is_empty()).then(|| format!("Set {}.", listed(thrown, usize::MAX))));
        if sentences.is_empty() {
            sentences.push("Record the passes in the order in which they are written.".into());
        }
        sentences
    }

    /// The passes that leave their written place on their queue, in a sentence. The costliest are named.
    fn reorderings(&self) -> Option<String> {
        let schedule = self.schedule();
        let mut displaced = Vec::new();
        for queue in self.space.model.families.indices() {
            let passes: Vec<_> =
                schedule.order.iter().copied().filter(|&pass| schedule.queues[pass] == queue).collect();
            let staying = longest_rising(&passes);
            displaced.extend((0..passes.len()).filter(|place| !staying.contains(place)).map(|place| {
                let neighbour = place.checked_sub(1).map(|place| format!("after {}", self.named([passes[place]], 1)));
                (passes[place], neighbour.unwrap_or("first on its queue".into()))
            }));
        }
        displaced.sort_by(|one, other| self.cost_ms(other.0).total_cmp(&self.cost_ms(one.0)));
        let told: Vec<_> = displaced
            .iter()
            .take(MOST_OF_A_KIND + 1)
            .map(|(pass, place)| format!("{} {place}", self.named([*pass], 1)))
            .collect();
        let rest = match displaced.len() - told.len() {
            0 => String::new(),
            more => format!("; and make {}", counted(more as u64, "smaller move")),
        };
        (!told.is_empty()).then(|| format!("Record {}{rest}.", told.join("; ")))
    }

    /// For how long two passes run at once, of whichever frames they are.
    fn together_ms(&self, one: usize, other: usize) -> f64 {
        (-2..=2).map(|frames_later| self.prediction.overlap_ms(one, other, frames_later)).sum()
    }

    /// Divides the time that is saved against one pass after another among the runs of passes that hide behind others.
    fn overlaps(&self, saved_ms: f64) -> Vec<String> {
        let (schedule, spans) = (self.schedule(), &self.prediction.spans);
        let speed = |pass: usize| self.cost_ms(pass) / (spans[pass][1] - spans[pass][0]);
        let is_own = |pass: &usize| *pass < self.space.model.first_closing;
        let on_graphics =
            || schedule.order.iter().copied().filter(is_own).filter(|&pass| schedule.queues[pass] == GRAPHICS);
        let lost_ms = |pass: usize| spans[pass][1] - spans[pass][0] - self.cost_ms(pass);
        let covered_ms = |pass: usize| schedule.moved().map(|moved| self.together_ms(moved, pass)).sum::<f64>();
        // What an async pass gets done beside another, less what it costs that one.
        let hidden_ms = |moved: usize, beside: usize| match self.together_ms(moved, beside) {
            0.0 => 0.0,
            ms => ms * speed(moved) - lost_ms(beside) * ms / covered_ms(beside),
        };
        let mut moved: Vec<_> = schedule.moved().collect();
        moved.sort_by_key(|&pass| schedule.queues[pass]);
        let main_partner = |pass: usize| {
            on_graphics().max_by(|&one, &other| self.together_ms(pass, one).total_cmp(&self.together_ms(pass, other)))
        };
        let is_one_run = |&one: &usize, &next: &usize| {
            let is_chain = self.space.model.producers(next).any(|it| it == one)
                && spans[next][0] - spans[one][1] < self.cost_ms(one);
            schedule.queues[one] == schedule.queues[next] && (is_chain || main_partner(one) == main_partner(next))
        };
        let describe = |run: &[usize]| {
            let gains: Vec<_> = on_graphics()
                .map(|beside| (beside, run.iter().map(|&it| hidden_ms(it, beside)).sum::<f64>()))
                .collect();
            let total_ms: f64 = gains.iter().map(|(_, ms)| ms).sum();
            let partners = gains.iter().filter(|(_, ms)| *ms > 0.15 * total_ms).map(|(pass, _)| *pass);
            (
                total_ms.max(0.0),
                format!("Run {} beside {}", self.named(run.iter().copied(), 3), self.named(partners, 3)),
            )
        };
        let mut runs: Vec<_> = moved.chunk_by(is_one_run).map(describe).collect();
        // Within a queue, the later pass hides behind the earlier.
        let places = schedule.places();
        runs.extend(on_graphics().map(|cover| {
            let follows =
                |&pass: &usize| schedule.queues[pass] == schedule.queues[cover] && places[pass] > places[cover];
            let is_outermost = (0..places.len()).all(|it| {
                it == cover
                    || follows(&it)
                    || schedule.queues[it] != schedule.queues[cover]
                    || self.together_ms(it, cover) == 0.0
            });
            let hidden: Vec<_> = schedule
                .order
                .iter()
                .copied()
                .filter(follows)
                .filter(|&it| is_outermost && self.together_ms(it, cover) > 0.0)
                .collect();
            let ms = hidden.iter().map(|&it| self.together_ms(it, cover) * speed(it)).sum::<f64>();
            (
                ms,
                format!(
                    "Run {} beside {} on one queue, with no barrier between them",
                    self.named(hidden, 3),
                    self.named([cover], 1)
                ),
            )
        }));
        runs.sort_by(|one, other| other.0.total_cmp(&one.0));
        let scale = (saved_ms / runs.iter().map(|(ms, _)| ms).sum::<f64>()).min(1.0);
        let worth = runs.into_iter().filter(|(ms, _)| ms * scale > WORTH_SAYING * self.prediction.frame_ms);
        worth.take(MOST_OVERLAPS).map(|(ms, words)| format!("{words}: about {:.2} ms.", ms * scale)).collect()
    }

    /// Who would wait for whom, if a CONCURRENT resource were not.
    fn ownership_waits(&self) -> Vec<String> {
        let (model, resources) = (&self.space.model, self.space.resource_names());
        let describe = |&resource: &ResourceId| {
            let mut exclusive = self.schedule().clone();
            exclusive.concurrent.remove(&resource);
            let spans = &self.prediction.spans;
            let delay_ms = |wait: &OwnershipWait| {
                spans[wait.needs.pass][1]
                    - f64::from(wait.needs.frames_ago) * self.prediction.frame_ms
                    - spans[wait.reader][0]
            };
            let waits = model.ownership_waits(&exclusive).into_iter().filter(|wait| wait.needs.resource == resource);
            let worst = waits.max_by(|one, other| delay_ms(one).total_cmp(&delay_ms(other)))?;
            let lost_ms = frame_ms(model, &exclusive, self.contention) - self.prediction.frame_ms;
            let [reader, awaited] = [worst.reader, worst.needs.pass].map(|pass| self.named([pass], 1));
            let name = listed([&resources[resource.index()]], 1);
            Some((lost_ms, format!("While {name} is EXCLUSIVE, {reader} waits for {awaited}: about {lost_ms:.2} ms.")))
        };
        let mut costs: Vec<_> = self.schedule().concurrent.iter().filter_map(describe).collect();
        costs.sort_by(|one, other| other.0.total_cmp(&one.0));
        let worth = costs.into_iter().filter(|(ms, _)| *ms > WORTH_SAYING * self.prediction.frame_ms);
        worth.take(MOST_OF_A_KIND).map(|(_, sentence)| sentence).collect()
    }

    fn picture(&self, name: &str, frame_ms: f64) -> SchedulePicture {
        let bar = |&pass: &usize| {
            let [start_ms, end_ms] = self.prediction.spans[pass].map(|at| at * frame_ms / self.prediction.frame_ms);
            let queue = self.schedule().queues[pass];
            let queue_name = self.workbench.device.queues[queue].name.to_string();
            Bar { frame: 0, queue: queue.index(), queue_name, start_ms, end_ms, passes: self.names[pass].clone() }
        };
        SchedulePicture { name: name.into(), frame_ms, passes: self.schedule().order.iter().map(bar).collect() }
    }
}

/// The places of as many of `values` as can be found in rising order.
fn longest_rising(values: &[usize]) -> Vec<usize> {
    // For each place, the length of the longest such run that ends there, and the place before it in that run.
    let mut runs: Vec<(usize, Option<usize>)> = Vec::new();
    for (place, value) in values.iter().enumerate() {
        let before = (0..place).filter(|&earlier| values[earlier] < *value).max_by_key(|&earlier| runs[earlier].0);
        runs.push((before.map_or(1, |earlier| runs[earlier].0 + 1), before));
    }
    std::iter::successors((0..values.len()).max_by_key(|&place| runs[place].0), |&place| runs[place].1).collect()
}
