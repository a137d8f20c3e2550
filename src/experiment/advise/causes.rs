//! Says why a schedule is fast. How overlap and sharing divide the gain is the fitted model's estimate, and what a switch
//! gains is measured, since the model knows few of them.

use super::changes::thrown_switches;
use super::ruling::Finalist;
use super::subject::Subject;
use super::switches::Screening;
use crate::experiment::comparison::Bar;
use crate::measure::distribution::median;
use crate::spelling::{listed, one_line};
use crate::sync::model::OwnershipWait;
use crate::sync::model::simulation::frame_ms;
use crate::sync::plan::ResourceId;
use crate::sync::strategy::GRAPHICS;

/// The most sentences on overlap, and on sharing or switches.
const MOST_OVERLAPS: usize = 4;
const MOST_OF_A_KIND: usize = 2;
/// A cause of less than this share of the frame is not worth a sentence.
pub const WORTH_SAYING: f64 = 0.003;

/// Why the switches that are to be thrown help. The two finalists' `submits_compare` only if nothing else changes.
pub fn of_switches(screening: &Screening, given: Finalist, chosen: Finalist, submits_compare: bool) -> Vec<String> {
    let gains = switch_gains(screening, given, chosen);
    if given.settings.serialize && !chosen.settings.serialize {
        // The search never tries it, and its waits lie between the submits.
        return [vec!["While serialize is on, the host waits for each submit, and none overlap.".into()], gains]
            .concat();
    }
    shortened_submit(given, chosen).filter(|_| submits_compare).map_or(gains, |sentence| vec![sentence])
}

/// What they gained when the search tried them.
fn switch_gains(screening: &Screening, given: Finalist, chosen: Finalist) -> Vec<String> {
    let describe = |(key, [old, new]): (&str, [String; 2])| {
        let ms = chosen.frame_ms * screening.gain_percent(key, [&old, &new])? / 100.0;
        Some((ms, format!("{key}={new} gained {ms:.2} ms when it was tried.")))
    };
    let gains = thrown_switches(chosen.settings, given.settings).into_iter().filter_map(describe);
    largest(gains.collect(), chosen.frame_ms, MOST_OF_A_KIND)
}

/// The submit that has become shorter by most, if that is at least half of the gain.
fn shortened_submit(given: Finalist, chosen: Finalist) -> Option<String> {
    let ms = |finalist: Finalist, submit: &Bar| {
        let alike =
            finalist.measured.timeline.iter().filter(|it| (it.queue, &it.passes) == (submit.queue, &submit.passes));
        median(alike.map(|it| it.end_ms - it.start_ms))
    };
    let submits = chosen.measured.timeline.iter().filter(|submit| !submit.passes.is_empty());
    let times = submits.filter_map(|submit| Some((ms(given, submit)?, ms(chosen, submit)?, submit)));
    let (old_ms, new_ms, submit) = times.max_by(|one, other| (one.0 - one.1).total_cmp(&(other.0 - other.1)))?;
    (old_ms - new_ms >= (given.frame_ms - chosen.frame_ms) / 2.0).then(|| {
        format!("The submit of {} then takes {new_ms:.2} ms, where it took {old_ms:.2}.", one_line(&submit.passes))
    })
}

/// The sentences of the largest gains, of those that matter in a frame of `frame_ms`.
fn largest(mut gains: Vec<(f64, String)>, frame_ms: f64, most: usize) -> Vec<String> {
    gains.sort_by(|one, other| other.0.total_cmp(&one.0));
    let worth = gains.into_iter().filter(|(ms, _)| *ms > WORTH_SAYING * frame_ms);
    worth.take(most).map(|(_, sentence)| sentence).collect()
}

impl Subject<'_> {
    /// For how long two passes run at once, of whichever frames they are.
    fn together_ms(&self, one: usize, other: usize) -> f64 {
        (-2..=2).map(|frames_later| self.prediction.overlap_ms(one, other, frames_later)).sum()
    }

    /// Divides the time that is saved against one pass after another among the runs of passes that hide behind others.
    pub fn overlaps(&self, saved_ms: f64) -> Vec<String> {
        let (schedule, spans) = (self.schedule(), &self.prediction.spans);
        let speed = |pass: usize| self.cost_ms(pass) / (spans[pass][1] - spans[pass][0]);
        let on_graphics = || schedule.order.iter().copied().filter(|&pass| schedule.queues[pass] == GRAPHICS);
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
        let scale = (saved_ms / runs.iter().map(|(ms, _)| ms).sum::<f64>()).min(1.0);
        let gains = runs.into_iter().map(|(ms, words)| (ms * scale, format!("{words}: about {:.2} ms.", ms * scale)));
        largest(gains.collect(), self.prediction.frame_ms, MOST_OVERLAPS)
    }

    /// Who would wait for whom, if a CONCURRENT resource were not.
    pub fn ownership_waits(&self) -> Vec<String> {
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
        largest(
            self.schedule().concurrent.iter().filter_map(describe).collect(),
            self.prediction.frame_ms,
            MOST_OF_A_KIND,
        )
    }
}
