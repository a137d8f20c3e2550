//! The answer of `advise` as a terminal shows it: one screen, or with `--verbose` the tables behind it too.

use crate::experiment::answer::SearchLog;
use crate::experiment::candidate_rows::{self, CandidateRow};
use crate::experiment::caveats;
use crate::experiment::results::Results;
use crate::spelling::{self, counted, one_line};
use std::fmt::Write;

const COLUMNS: usize = 100;
const INDENT: usize = 9;
const CAVEATS_SHOWN: usize = 3;

/// `saved` is where the config went, if it was asked for.
pub fn of_advice(results: &Results, is_verbose: bool, saved: Option<String>) -> String {
    let (mut text, advice) =
        (format!("{} ({})\n\n", results.device.name, results.device.driver), &results.answer.advice);
    let Some((advice, explanation)) = advice.as_ref().and_then(|it| Some((it, it.explanation.as_ref()?))) else {
        text.extend(results.answer.summary.iter().map(|sentence| wrapped("", 0, sentence)));
        // Faults come last, and there is no answer that they could crowd off the screen.
        return text + &warnings(results, is_verbose, usize::MAX) + &tables(results);
    };
    for sentence in results.answer.summary.iter().take(1 + usize::from(results.interrupted)) {
        text += &wrapped("", 0, sentence);
    }
    text += "\n";
    for topic in &explanation.topics {
        let titles = [topic.title.as_str()].into_iter().chain(std::iter::repeat(""));
        text.extend(titles.zip(&topic.sentences).map(|(title, sentence)| wrapped(title, INDENT, sentence)));
    }
    text += &warnings(results, is_verbose, CAVEATS_SHOWN);
    text += &match saved {
        Some(path) if advice.confirmed => format!("\nSaved as {path}."),
        Some(path) => format!("\nSaved the given settings as {path}."),
        None if advice.confirmed => "\n--save FILE.toml writes this as a config.".into(),
        None => String::new(),
    };
    if is_verbose { text + &details(results, &advice.best) } else { text + "\n--verbose shows all that was measured." }
}

/// Unless it is verbose, like ones are folded, and the first so many shown.
fn warnings(results: &Results, is_verbose: bool, most: usize) -> String {
    let mut caveats: Vec<_> = match is_verbose {
        true => results.caveats().into_iter().cloned().collect(),
        false => caveats::grouped(results.caveats()).iter().map(|group| caveats::folded(group)).collect(),
    };
    if !is_verbose && caveats.len() > most {
        let more = caveats.drain(most..).count();
        caveats.push(format!("and {}", counted(more as u64, "more warning")));
    }
    caveats.iter().map(|caveat| wrapped("!", INDENT, caveat)).collect()
}

fn tables(results: &Results) -> String {
    let trials = results.comparisons.iter().map(|comparison| format!("\n{comparison}"));
    trials.chain(results.answer.search.iter().map(candidates)).collect()
}

fn details(results: &Results, best: &[String]) -> String {
    let mut text = String::from("\n");
    if !best.is_empty() {
        let options = best.iter().map(|assignment| ("--set", assignment.clone()));
        _ = writeln!(text, "\n{}", spelling::command_line("The advice as options:".into(), options));
    }
    text += &tables(results);
    text += "\nThe switches, by a few blocks against the best schedule at the time, which give no verdict:\n";
    let rest = results.answer.details().skip(1 + usize::from(results.interrupted));
    text + &rest.map(|sentence| wrapped("", 2, sentence)).collect::<String>()
}

/// The fastest that the search met.
fn candidates(log: &SearchLog) -> String {
    let mut text = format!("\nThe fastest of {}, unconfirmed:\n", log.extent());
    text += "   measured  predicted  blocks  how they differ\n";
    for CandidateRow { ms, predicted_ms, blocks, difference } in candidate_rows::of(log) {
        let predicted = predicted_ms.map(|ms| format!("{ms:.3}")).unwrap_or_default();
        let figures = format!("  {ms:>9.3}  {predicted:>9}  {blocks:>6}  ");
        text += &wrapped(&figures, figures.len(), &spelling::shortened(&difference, 3 * COLUMNS));
    }
    text
}

/// `sentence` in lines that begin at `indent`, with `title` before the first. Lines after the first stand further in.
fn wrapped(title: &str, indent: usize, sentence: &str) -> String {
    let (mut text, mut column) = (format!("{title:indent$}"), indent);
    for (index, word) in one_line(sentence).split(' ').enumerate() {
        let length = word.chars().count();
        if index > 0 && column + 1 + length > COLUMNS {
            column = if indent > 0 { indent + 2 } else { 0 };
            text += &format!("\n{:column$}", "");
        } else if index > 0 {
            (text, column) = (text + " ", column + 1);
        }
        (text, column) = (text + word, column + length);
    }
    text + "\n"
}
