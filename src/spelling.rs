//! Spells things for people: the nearest name to one that is not known, counts, and words of a command line.

/// Says that `given` is not a known `what`, and offers the nearest of `known`.
pub fn unknown<S: AsRef<str>>(what: &str, given: &str, known: impl IntoIterator<Item = S>) -> String {
    let lowered = given.to_lowercase();
    let distance = |name: &S| strsim::damerau_levenshtein(&lowered, &name.as_ref().to_lowercase());
    match known.into_iter().min_by_key(distance) {
        Some(nearest) => format!("unknown {what} `{given}`; did you mean `{}`?", nearest.as_ref()),
        None => format!("unknown {what} `{given}`; none is defined"),
    }
}

/// `1 hazard`, `2 hazards`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `command` with each option and its value.
pub fn command_line(command: String, options: impl Iterator<Item = (&'static str, String)>) -> String {
    options.fold(command, |line, (option, value)| format!("{line} {option} {}", quoted(&value)))
}

/// Single quotes keep a name from a user's file inert, in Unix shells and in PowerShell.
fn quoted(word: &str) -> String {
    let plain = word.chars().all(|letter| letter.is_ascii_alphanumeric() || "=_-./".contains(letter));
    if plain { word.into() } else { format!("'{}'", word.replace('\'', r#"'"'"'"#)) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn offers_the_nearest_name_whatever_its_case() {
        let message = super::unknown("setting", "BARIERS", ["batching", "barriers", "bloom"]);
        assert_eq!(message, "unknown setting `BARIERS`; did you mean `barriers`?");
    }
}
