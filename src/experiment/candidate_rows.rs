//! The fastest candidates of a search, as rows of a table. Their lists of names are long and nearly alike, so each row
//! says only how it differs from the one that was measured most, which is the search's leader as a rule.

use super::answer::{SearchLog, Tried};
use crate::measure::distribution::median;
use crate::settings::{NameList, Settings};
use crate::spelling::listed;
use crate::sync::model::ordering::displaced_places;
use indexmap::IndexSet;

const MOST_ROWS: usize = 10;
/// Of the names that a list gains, loses or moves.
const MOST_NAMED: usize = 6;

/// One candidate.
pub struct CandidateRow {
    /// The median of its blocks.
    pub ms: f64,
    pub predicted_ms: Option<f64>,
    pub blocks: usize,
    pub difference: String,
}

/// The fastest first.
pub fn of(log: &SearchLog) -> Vec<CandidateRow> {
    let mut timed: Vec<_> =
        log.tried.iter().filter_map(|it| Some((median(it.samples_ms.iter().copied())?, it))).collect();
    timed.sort_by(|one, other| one.0.total_cmp(&other.0));
    timed.truncate(MOST_ROWS);
    let Some(&(_, leader)) = timed.iter().rev().max_by_key(|(_, it)| it.samples_ms.len()) else { return Vec::new() };
    let row = |&(ms, tried): &(f64, &Tried)| CandidateRow {
        ms,
        predicted_ms: tried.predicted_ms,
        blocks: tried.samples_ms.len(),
        difference: match std::ptr::eq(tried, leader) {
            true => "(the others are set against this one)".into(),
            false => difference(&leader.assignments, &tried.assignments),
        },
    };
    timed.iter().map(row).collect()
}

/// Both are changes to the given settings.
fn difference(leader: &[String], other: &[String]) -> String {
    let sides = [leader, other].map(|side| Vec::from_iter(side.iter().filter_map(|it| it.split_once('='))));
    let keys: IndexSet<_> = sides.iter().flatten().map(|(key, _)| *key).collect();
    let describe = |key: &str| match sides.each_ref().map(|side| Some(side.iter().find(|it| it.0 == key)?.1)) {
        [old, new] if old == new => Vec::new(),
        [_, None] => vec![format!("{key} as given")],
        [old, Some(new)] => old.and_then(|old| of_lists(key, [old, new])).unwrap_or(vec![format!("{key}={new}")]),
    };
    Vec::from_iter(keys.into_iter().flat_map(describe)).join("; ")
}

/// What a list gains and loses, and which passes an order moves.
fn of_lists(key: &str, values: [&str; 2]) -> Option<Vec<String>> {
    Settings::default().name_lists().iter().find(|(list, _)| *list == key)?;
    let [old, new] = values.map(NameList::parse);
    let [old, new] = [old.names()?, new.names()?].map(IndexSet::<&String>::from_iter);
    let kept: Vec<_> = new.iter().filter_map(|name| old.get_index_of(name)).filter(|_| key == "order").collect();
    let moved = |place: usize| match place.checked_sub(1) {
        Some(before) => format!("{} after {}", old[kept[place]], old[kept[before]]),
        None => format!("{} first", old[kept[place]]),
    };
    let changes = [
        ("gains", Vec::from_iter(new.difference(&old).map(ToString::to_string))),
        ("loses", Vec::from_iter(old.difference(&new).map(ToString::to_string))),
        ("has", Vec::from_iter(displaced_places(&kept).map(moved))),
    ];
    let made = changes.into_iter().filter(|(_, names)| !names.is_empty());
    Some(made.map(|(verb, names)| format!("{key} {verb} {}", listed(names, MOST_NAMED))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_says_all_that_sets_it_apart_from_the_one_that_was_measured_most() {
        let tried = |assignments: [&str; 3], samples_ms: &[f64]| Tried {
            stage: String::new(),
            assignments: assignments.map(String::from).into(),
            predicted_ms: None,
            samples_ms: samples_ms.into(),
        };
        let tried = vec![
            tried(["events=on", "on_compute=sim+ssao", "order=a+b+c+d+e+f"], &[2.0, 2.0]),
            tried(["events=on", "on_compute=ssao+sim", "order=c+a+b+e+f+d"], &[3.0]),
            tried(["api=legacy", "on_compute=sim+blur", "order=a+b+c+d+e+f"], &[1.0]),
        ];
        assert_eq!(
            Vec::from_iter(of(&SearchLog { tried, ..SearchLog::default() }).into_iter().map(|row| row.difference)),
            [
                "events as given; on_compute gains blur; on_compute loses ssao; api=legacy",
                "(the others are set against this one)",
                "order has c first and d after f",
            ]
        );
    }
}
