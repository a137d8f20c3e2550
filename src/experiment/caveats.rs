//! Folds warnings that say the same of different passes or variants into one.

use indexmap::IndexMap;

/// The caveats in groups that differ only in their subject, which stands before a colon, and in their figures.
pub fn grouped<'a>(caveats: impl IntoIterator<Item = &'a String>) -> Vec<Vec<&'a String>> {
    let mut groups = IndexMap::<String, Vec<_>>::new();
    for caveat in caveats {
        let predicate = caveat.rsplit(": ").next().unwrap_or_default();
        groups
            .entry(predicate.replace(|letter: char| letter.is_ascii_digit() || letter == '.', ""))
            .or_default()
            .push(caveat);
    }
    groups.into_values().collect()
}

/// A group in one line.
pub fn folded(group: &[&String]) -> String {
    match group {
        [only] => only.to_string(),
        _ => format!("{} (and {} more like it)", group[0], group.len() - 1),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn warnings_that_differ_only_in_subject_and_figures_become_one() {
        let caveats =
            ["pass a: it takes 0.31 ms", "validation is on", "pass b: c: it takes 12 ms", "pass a: it is odd"]
                .map(String::from);
        let lines: Vec<_> = grouped(&caveats).iter().map(|group| folded(group)).collect();
        assert_eq!(lines, ["pass a: it takes 0.31 ms (and 1 more like it)", "validation is on", "pass a: it is odd"]);
    }
}
