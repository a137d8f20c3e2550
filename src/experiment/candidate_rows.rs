//! The fastest candidates of a search, as rows of a table. Their lists of names are long and nearly alike, so each row
//! says only how it differs from the first.

use super::answer::{SearchLog, Tried};
use crate::measure::distribution::median;
use crate::settings::{NameList, Settings};
use indexmap::IndexSet;

const MOST_ROWS: usize = 10;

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
    let row = |&(ms, tried): &(f64, &Tried)| CandidateRow {
        ms,
        predicted_ms: tried.predicted_ms,
        blocks: tried.samples_ms.len(),
        difference: difference(&timed[0].1.assignments, &tried.assignments),
    };
    timed.iter().take(MOST_ROWS).map(row).collect()
}

/// Both are changes to the given settings. The shortest parts come first, so that a cut loses the fewest.
fn difference(first: &[String], other: &[String]) -> String {
    let sides = [first, other].map(|side| Vec::from_iter(side.iter().filter_map(|it| it.split_once('='))));
    let keys: IndexSet<_> = sides.iter().flatten().map(|(key, _)| *key).collect();
    let describe = |key: &str| match sides.each_ref().map(|side| Some(side.iter().find(|it| it.0 == key)?.1)) {
        [old, new] if old == new => None,
        [_, None] => Some(format!("{key} as given")),
        [old, Some(new)] => Some(old.and_then(|old| of_lists(key, [old, new])).unwrap_or(format!("{key}={new}"))),
    };
    let mut parts: Vec<_> = keys.into_iter().filter_map(describe).filter(|part| !part.is_empty()).collect();
    parts.sort_by_key(String::len);
    parts.join("; ")
}

/// What a list gains and loses, or else where its order first differs.
fn of_lists(key: &str, values: [&str; 2]) -> Option<String> {
    Settings::default().name_lists().iter().find(|(list, _)| *list == key)?;
    let [old, new] = values.map(NameList::parse);
    let [old, new] = [old.names()?, new.names()?];
    let only = |sign, these: &[String], others: &[String]| -> String {
        these.iter().filter(|name| !others.contains(name)).map(|name| format!(" {sign}{name}")).collect()
    };
    let changed = only('+', new, old) + &only('-', old, new);
    match old.iter().zip(new).find(|(old, new)| old != new) {
        Some((old, new)) if key == "order" => Some(format!("{new} ahead of {old}")),
        _ if changed.is_empty() => Some(String::new()),
        _ => Some(format!("{key}{changed}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_says_only_what_sets_it_apart_from_the_first() {
        let first = ["events=on", "on_compute=sim+ssao", "order=depth+sim+ssao+shadows"].map(String::from);
        let against = |other: &[&str]| difference(&first, &Vec::from_iter(other.iter().map(|it| it.to_string())));
        assert_eq!(difference(&first, &first), "");
        assert_eq!(against(&["events=on", "on_compute=ssao+sim", "order=depth+ssao+sim+shadows"]), "ssao ahead of sim");
        assert_eq!(
            against(&["api=legacy", "on_compute=sim+blur", "order=depth+sim+ssao+shadows"]),
            "api=legacy; events as given; on_compute +blur -ssao"
        );
    }
}
