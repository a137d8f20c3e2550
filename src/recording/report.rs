//! What `record` and `check` say of a recording.

use super::advice::AdviceGroup;
use super::call_sites::CallSite;
use super::coverage::Coverage;
use super::findings::HazardGroup;
use super::format::Ending;
use super::timing::{RecordedTimeline, TimingSummary};
use crate::spelling::{counted, exit_status, one_line};
use crate::sync::wording::some_names;
use serde::Serialize;
use serde::ser::SerializeStruct;
use std::fmt;

/// Without `--verbose`, this many are shown of the certain hazards, of the possible ones, and of the advice.
const MOST_SHOWN: [usize; 3] = [20, 5, 5];
/// And this many frames of a call site, unless it takes more to tell it from another.
const FRAMES_SHOWN: usize = 3;

/// The findings of one recording.
#[derive(Debug, Serialize)]
pub struct RecordingReport {
    pub file: Option<String>,
    pub program: RecordedProgram,
    /// The certain ones first, and the accepted ones last.
    pub hazards: Vec<HazardGroup>,
    pub advice: Vec<AdviceGroup>,
    pub coverage: Coverage,
    /// Of the device with the most passes, if the recording was made with `--time`.
    pub timing: Option<TimingSummary>,
    #[serde(skip)]
    pub timeline: Option<RecordedTimeline>,
    /// The accepted ids that nothing in this recording has.
    pub accepted_but_absent: Vec<String>,
    #[serde(skip)]
    pub is_verbose: bool,
}

/// What was run, and how it ended.
#[derive(Debug)]
pub struct RecordedProgram {
    pub command: Vec<String>,
    pub ending: Option<Ending>,
}

impl Serialize for RecordedProgram {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (ending, status, signal) = match self.ending {
            Some(Ending::Exited(status)) => ("exited", Some(status), None),
            Some(Ending::Signalled(signal)) => ("signalled", None, Some(signal)),
            Some(Ending::EnoughFrames) => ("enough_frames", None, None),
            Some(Ending::Interrupted) => ("interrupted", None, None),
            None => ("unknown", None, None),
        };
        let mut fields = serializer.serialize_struct("RecordedProgram", 4)?;
        fields.serialize_field("command", &self.command)?;
        fields.serialize_field("ending", ending)?;
        fields.serialize_field("status", &status)?;
        fields.serialize_field("signal", &signal)?;
        fields.end()
    }
}

impl fmt::Display for RecordedProgram {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = one_line(self.command.first().map_or("the program", String::as_str));
        match self.ending {
            Some(Ending::Exited(status)) => write!(out, "{name} exited with status {}", exit_status(status)),
            Some(Ending::Signalled(signal)) => write!(out, "{name} was ended by signal {signal}"),
            Some(Ending::EnoughFrames) => write!(out, "{name} was ended after the frames that were asked for"),
            Some(Ending::Interrupted) => write!(out, "{name} was interrupted"),
            None => write!(out, "the recording of {name} stops before the program's end"),
        }
    }
}

impl RecordingReport {
    /// One that has not been accepted.
    pub fn has_certain_hazard(&self) -> bool {
        self.hazards.iter().any(|hazard| hazard.certain && !hazard.accepted)
    }

    pub fn program_failed(&self) -> bool {
        !matches!(self.program.ending, None | Some(Ending::Exited(0) | Ending::EnoughFrames | Ending::Interrupted))
    }

    fn site(&self, out: &mut fmt::Formatter<'_>, role: &str, site: &CallSite, least: usize) -> fmt::Result {
        let shown = if self.is_verbose { usize::MAX } else { least.max(FRAMES_SHOWN) };
        for (place, line) in site.lines().iter().take(shown).enumerate() {
            let (role, from) = if place == 0 { (role, "") } else { ("", "from ") };
            writeln!(out, "  {role:<9}{from}{line}")?;
        }
        Ok(())
    }

    fn hazard(&self, out: &mut fmt::Formatter<'_>, hazard: &HazardGroup) -> fmt::Result {
        let HazardGroup { id, count, worded, .. } = hazard;
        let certainty = if hazard.certain { "certain" } else { "possible" };
        let names =
            if hazard.resources.is_empty() { one_line(&worded.resource) } else { some_names(&hazard.resources) };
        let on = if names.is_empty() { "" } else { " on " };
        writeln!(out, "{certainty} {}{on}{names}, {} [{id}]", worded.kind, counted(*count, "time"))?;
        writeln!(out, "  {}", one_line(&worded.message))?;
        hazard.doubt.as_ref().map_or(Ok(()), |doubt| writeln!(out, "  It is not certain, since {doubt}."))?;
        // Two calls through the same wrappers differ only further out.
        let [own, earlier] = [&hazard.call_site, &hazard.earlier_call_site].map(CallSite::lines);
        let telling = own.iter().zip(&earlier).position(|(own, earlier)| own != earlier).map_or(0, |place| place + 2);
        self.site(out, "at:", &hazard.call_site, telling)?;
        self.site(out, "after:", &hazard.earlier_call_site, telling)?;
        self.site(out, "created:", &hazard.creation_call_site, 0)?;
        writeln!(out, "  {:<9}{}\n", "fix:", one_line(&worded.fix))
    }

    fn advice(&self, out: &mut fmt::Formatter<'_>, advice: &AdviceGroup) -> fmt::Result {
        writeln!(out, "advice, {} [{}]\n  {}", counted(advice.count, "time"), advice.id, one_line(&advice.message))?;
        // Other callers of the same line may need it.
        let role = if advice.telling_frames > 1 { "only at:" } else { "at:" };
        self.site(out, role, &advice.call_site, advice.telling_frames)?;
        writeln!(out)
    }

    fn summary(&self, counts: [usize; 3], hidden: usize) -> String {
        let [certain, possible, advice] = counts.map(|count| count as u64);
        let accepted =
            self.hazards.iter().filter(|it| it.accepted).count() + self.advice.iter().filter(|it| it.accepted).count();
        let others = if self.hazards.is_empty() { "" } else { "other " };
        let mut parts = match (certain, possible) {
            _ if self.coverage.submits == 0 => vec!["no submit ran, so nothing was judged".into()],
            (0, 0) if self.coverage.complete => vec![format!("no {others}hazards")],
            (0, 0) => vec![format!("no {others}hazards in what was seen")],
            _ => vec![counted(certain, "certain hazard"), format!("{possible} possible")],
        };
        parts.extend((advice > 0).then(|| format!("{} of advice", counted(advice, "piece"))));
        parts.extend((accepted > 0).then(|| format!("{accepted} accepted")));
        let more = if hidden > 0 { format!("; --verbose shows {hidden} more") } else { String::new() };
        parts.join(", ") + &more
    }
}

impl fmt::Display for RecordingReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limits = if self.is_verbose { [usize::MAX; 3] } else { MOST_SHOWN };
        let hazards = |certain| self.hazards.iter().filter(move |it| !it.accepted && it.certain == certain);
        let advice = || self.advice.iter().filter(|it| !it.accepted);
        hazards(true).take(limits[0]).chain(hazards(false).take(limits[1])).try_for_each(|it| self.hazard(out, it))?;
        advice().take(limits[2]).try_for_each(|it| self.advice(out, it))?;
        if !self.accepted_but_absent.is_empty() {
            writeln!(out, "accepted, but not found: {}", self.accepted_but_absent.join(", "))?;
        }
        if self.program.ending != Some(Ending::Exited(0)) {
            writeln!(out, "{}", self.program)?;
        }
        self.timing.iter().try_for_each(|timing| write!(out, "{timing}"))?;
        let counts = [hazards(true).count(), hazards(false).count(), advice().count()];
        let hidden = counts.iter().zip(limits).map(|(count, limit)| count.saturating_sub(limit)).sum();
        write!(out, "{}\n{}", self.coverage, self.summary(counts, hidden))
    }
}
