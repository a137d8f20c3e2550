//! Says what the user has to do to get from one schedule to another.

use super::subject::Subject;
use crate::settings::Settings;
use crate::spelling::{counted, listed};
use crate::sync::model::ordering::displaced_places;
use crate::sync::strategy::GRAPHICS;

/// The most names in a list, and the most passes whose new places are told.
const MOST_NAMED: usize = 12;
const MOST_PLACED: usize = 3;

/// The strategy switches that differ, each with its given and its chosen value. Moved passes stand for `async`.
pub fn thrown_switches(chosen: &Settings, given: &Settings) -> Vec<(&'static str, [String; 2])> {
    let values = Settings::strategy_switches().map(|it| (it.key, [it.get(given), it.get(chosen)]));
    values.filter(|(key, [given, chosen])| *key != "async" && given != chosen).collect()
}

impl Subject<'_> {
    /// What the user has to do to get from the schedule `before` to this one.
    pub fn changes(&self, before: &Self, chosen: &Settings, given: &Settings) -> Vec<String> {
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
        let thrown: Vec<_> =
            thrown_switches(chosen, given).iter().map(|(key, [_, new])| format!("{key}={new}")).collect();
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
            displaced.extend(displaced_places(&passes).map(|place| {
                let neighbour =
                    place.checked_sub(1).map(|place| format!("right after {}", self.named([passes[place]], 1)));
                (passes[place], neighbour.unwrap_or("first on its queue".into()))
            }));
        }
        displaced.sort_by(|one, other| self.cost_ms(other.0).total_cmp(&self.cost_ms(one.0)));
        let told: Vec<_> = displaced
            .iter()
            .take(MOST_PLACED)
            .map(|(pass, place)| format!("{} {place}", self.named([*pass], 1)))
            .collect();
        let rest = match displaced.len() - told.len() {
            0 => String::new(),
            more => format!("; and make {}", counted(more as u64, "smaller move")),
        };
        (!told.is_empty()).then(|| format!("Record {}{rest}.", told.join("; ")))
    }
}
