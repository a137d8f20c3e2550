//! Spells things for people: the nearest name to one that is not known, counts, words of a command line, and
//! control characters.

use std::collections::{HashMap, HashSet};

/// More known names than this are not listed.
const MOST_LISTED: usize = 8;
/// Anything longer is no slip of the finger, and would be slow to compare.
const LONGEST_NAME: usize = 200;
/// A name shorter than this is too often a part of another by chance.
const SHORTEST_PART: usize = 6;

/// Says that `given` is not a known `what`. It offers one of `known` that is near, or else lists them if they are few.
pub fn unknown<S: AsRef<str>>(what: &str, given: &str, known: impl IntoIterator<Item = S>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    unknown_with(what, given, nearest(given, known.iter().map(|name| (name, name.as_ref()))), &known)
}

/// As [`unknown`], for a caller that has its own idea of what is near.
pub fn unknown_with<S: AsRef<str>>(what: &str, given: &str, nearest: Option<&str>, known: &[S]) -> String {
    let quote = |name: &str| format!("`{}`", one_line(name));
    let help = match (nearest, known.len()) {
        (Some(nearest), _) => format!("; did you mean {}?", quote(nearest)),
        (None, 0) => "; none is defined.".into(),
        (None, ..=MOST_LISTED) => {
            format!("; expected {}.", known.iter().map(|name| quote(name.as_ref())).collect::<Vec<_>>().join(" or "))
        }
        (None, _) => ".".into(),
    };
    format!("unknown {what} {}{help}", quote(given))
}

/// What goes with the spelling that is nearest to `given`, if any is near.
pub fn nearest<S: AsRef<str>, T>(given: &str, known: impl Iterator<Item = (S, T)>) -> Option<T> {
    let near = known.filter_map(|(spelling, item)| Some((nearness(given, spelling.as_ref())?, item)));
    near.min_by_key(|(rank, _)| *rank).map(|(_, item)| item)
}

/// serde's message, with a suggestion in place of its list of all the keys that it knows.
pub fn of_serde_message(message: &str) -> String {
    match message.strip_prefix("unknown field `").and_then(|rest| rest.rsplit_once("`, expected ")) {
        Some((given, known)) => unknown("key", given, known.split('`').skip(1).step_by(2)),
        None => message.into(),
    }
}

/// Ranks two names that could be meant as one: first those that are alike as a whole, and then those of which one is
/// like some words of the other, as `COMPUTE_SHADER` is like `VK_PIPELINE_STAGE_2_COMPUT_SHADER_BIT`.
fn nearness(given: &str, name: &str) -> Option<(bool, usize)> {
    if given.len().max(name.len()) > LONGEST_NAME {
        return None;
    }
    let lowered = [given, name].map(str::to_lowercase);
    if let Some(slips) = slips(&lowered[0], &lowered[1]) {
        return Some((false, slips));
    }
    let is_gap = |letter: char| !letter.is_alphanumeric();
    let mut words =
        lowered.each_ref().map(|name| name.split(is_gap).filter(|word| !word.is_empty()).collect::<Vec<_>>());
    words.sort_by_key(Vec::len);
    let part = Some(words[0].concat()).filter(|part| part.len() >= SHORTEST_PART)?;
    let fewest = words[1].windows(words[0].len()).filter_map(|run| slips(&part, &run.concat())).min()?;
    Some((true, fewest))
}

/// The edits from one spelling to the other, if they touch at most a third of the letters.
fn slips(one: &str, other: &str) -> Option<usize> {
    let letters = one.chars().count().max(other.chars().count());
    Some(strsim::osa_distance(one, other)).filter(|slips| 3 * slips <= letters)
}

/// `text` with nothing in it that a terminal would obey, apart from line breaks and tabs. The rest is written as JSON
/// and TOML strings escape it, so a document of either kind keeps its meaning.
pub fn visible(text: &str) -> String {
    escaped(&text.replace("\r\n", "\n"), &['\n', '\t'])
}

/// As [`visible`], with line breaks and tabs escaped too.
pub fn one_line(text: &str) -> String {
    escaped(text, &[])
}

fn escaped(text: &str, spared: &[char]) -> String {
    // Nearly all text is plain, and a long report is mostly this test.
    if text
        .bytes()
        .fold(true, |plain, byte| plain & (matches!(byte, b' '..=b'~') | (byte == b'\n' && spared.contains(&'\n'))))
    {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        let reorders_text = matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if (letter.is_control() || reorders_text) && !spared.contains(&letter) {
            shown += &format!("\\u{:04x}", u32::from(letter));
        } else {
            shown.push(letter);
        }
    }
    shown
}

/// `1 hazard`, `2 hazards`, `2 passes`.
pub fn counted(count: u64, noun: &str) -> String {
    let plural = if noun.ends_with('s') { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { plural })
}

/// Such as `5 named, #3fa1`: a long list in a label, short enough to read and different for another list.
pub fn digest(items: &[impl ToString]) -> String {
    let text = Vec::from_iter(items.iter().map(ToString::to_string)).join("\n");
    format!("{} named, #{:04x}", items.len(), crc32fast::hash(text.as_bytes()) as u16)
}

/// A time, with as many digits as are worth reading.
pub fn milliseconds(ms: f64) -> String {
    format!("{ms:.*} ms", if ms < 1.0 { 3 } else { 1 + usize::from(ms < 100.0) })
}

/// `text`, or as much of it as fits in `most` characters with an ellipsis.
pub fn shortened(text: &str, most: usize) -> String {
    if text.chars().count() <= most { text.into() } else { text.chars().take(most - 1).chain(['…']).collect() }
}

/// `a`, `a and b`, `a, b and c`, or with more than `most` names `a, b and 2 more`. A very long name is cut short.
pub fn listed<S: AsRef<str>>(names: impl IntoIterator<Item = S>, most: usize) -> String {
    let mut names: Vec<_> = names.into_iter().map(|name| shortened(name.as_ref(), 48)).collect();
    if let Some(more @ 2..) = names.len().checked_sub(most) {
        names.splice(most.., [format!("{more} more")]);
    }
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) }
}

/// A program and its arguments, as a line for the shell.
pub fn shell_words(words: &[String]) -> String {
    Vec::from_iter(words.iter().map(|word| quoted(word))).join(" ")
}

/// `command` with each option and its value.
pub fn command_line(command: String, options: impl Iterator<Item = (&'static str, String)>) -> String {
    options.fold(command, |line, (option, value)| format!("{line} {option} {}", quoted(&value)))
}

/// A word for this system's shells, in which a name from a user's file stays inert.
fn quoted(word: &str) -> String {
    if cfg!(windows) { quoted_for_windows(word) } else { quoted_for_unix(word) }
}

fn is_plain(word: &str, marks: &str) -> bool {
    !word.is_empty() && word.chars().all(|letter| letter.is_ascii_alphanumeric() || marks.contains(letter))
}

fn quoted_for_unix(word: &str) -> String {
    if is_plain(word, "=_-./") { word.into() } else { format!("'{}'", word.replace('\'', r#"'"'"'"#)) }
}

/// Double quotes are the only ones that both cmd and PowerShell know. The few marks that either still obeys within them
/// have no common escape. They get PowerShell's, in a form that cmd passes on as text.
fn quoted_for_windows(word: &str) -> String {
    if is_plain(word, r"=_-./\:") {
        return word.into();
    }
    let mut quoted = String::from('"');
    let mut backslashes = 0;
    let mut letters = word.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            // Neither shell expands these, as in `\\nas\c$\100%.toml`.
            '$' if letters.peek().is_none_or(|next| r"\/. ".contains(*next)) => quoted.push(letter),
            '%' if word.matches('%').count() == 1 => quoted.push(letter),
            // A program takes backslashes before a quote for escapes.
            '"' => quoted.extend([&"\\".repeat(backslashes), "\"\""]),
            // PowerShell takes curly quotes for straight ones.
            '$' | '`' | '“' | '”' | '„' => quoted.extend(['`', letter]),
            // This is nothing to PowerShell, and to cmd it begins the name of no variable.
            '%' => quoted += "%$()",
            _ => quoted.push(letter),
        }
        backslashes = if letter == '\\' { backslashes + 1 } else { 0 };
    }
    quoted + &"\\".repeat(backslashes) + "\""
}

/// An exit status. Windows's own, such as that of an access violation, are known by their hexadecimal form.
pub fn exit_status(status: i32) -> String {
    if status < 0 { format!("{status:#X}") } else { status.to_string() }
}

/// Names as the keys of a map. A repeated one becomes `name #2`, or the next number that no other name has.
pub fn distinct<'a>(names: impl Iterator<Item = &'a str> + Clone) -> Vec<String> {
    let stated: HashSet<&str> = names.clone().collect();
    let mut last_numbers = HashMap::new();
    let distinct = |name: &'a str| loop {
        let number = *last_numbers.entry(name).and_modify(|number| *number += 1).or_insert(1u64);
        let key = if number == 1 { name.into() } else { format!("{name} #{number}") };
        if number == 1 || !stated.contains(&*key) {
            return key;
        }
    };
    names.map(distinct).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offers_the_nearest_name_whatever_its_case() {
        let message = unknown("setting", "BARIERS", ["batching", "barriers", "bloom"]);
        assert_eq!(message, "unknown setting `BARIERS`; did you mean `barriers`?");
        assert_eq!(
            unknown("key", "sharing_mode", ["size", "sharing"]),
            "unknown key `sharing_mode`; did you mean `sharing`?"
        );
    }

    #[test]
    fn a_name_that_is_like_none_gets_a_short_list_or_nothing() {
        let message = unknown("kind", "transfer", ["compute", "raster"]);
        assert_eq!(message, "unknown kind `transfer`; expected `compute` or `raster`.");
        assert_eq!(unknown("pass", "x", ["a", "b"]), "unknown pass `x`; expected `a` or `b`.");
        assert_eq!(unknown("pass", "fog", (0..9).map(|index| format!("light {index}"))), "unknown pass `fog`.");
    }

    #[test]
    fn a_word_is_quoted_as_the_shells_of_its_system_take_it() {
        for (word, unix, windows) in [
            ("async=on", "async=on", "async=on"),
            ("", "''", "\"\""),
            (r"C:\lab\a.toml", r"'C:\lab\a.toml'", r"C:\lab\a.toml"),
            ("drop=hdr,a b&c", "'drop=hdr,a b&c'", "\"drop=hdr,a b&c\""),
            (r"\\nas\c$\100%.toml", r"'\\nas\c$\100%.toml'", r#""\\nas\c$\100%.toml""#),
            ("it's", r#"'it'"'"'s'"#, "\"it's\""),
            (r"my shaders\", r"'my shaders\'", r#""my shaders\\""#),
            (r#"a\"&b"#, r#"'a\"&b'"#, r#""a\\""&b""#),
            ("$(x)`”%PATH%", "'$(x)`”%PATH%'", "\"`$(x)```”%$()PATH%$()\""),
        ] {
            assert_eq!([quoted_for_unix(word), quoted_for_windows(word)], [unix, windows]);
        }
    }

    #[test]
    fn a_crash_on_windows_has_its_familiar_number() {
        assert_eq!([3, -1_073_741_819].map(exit_status), ["3", "0xC0000005"]);
    }

    #[test]
    fn control_characters_become_text_that_json_reads_back() {
        let name = "é\u{1b}[2J\u{7}\r\u{7f}\u{9b}\u{202e}";
        assert_eq!(visible(&format!("{name}\r\n\t")), "é\\u001b[2J\\u0007\\u000d\\u007f\\u009b\\u202e\n\t");
        assert_eq!(one_line("a\nb"), "a\\u000ab");
        let printed = visible(&serde_json::to_string(name).unwrap());
        assert_eq!(serde_json::from_str::<String>(&printed).unwrap(), name);
    }
}
