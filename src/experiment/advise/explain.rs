//! Says of a measured schedule what to change, why it is faster, what it costs and how far it is from the ceiling.

use super::causes::{self, WORTH_SAYING};
use super::ruling::{AdviceRuling, Finalist};
use super::space::Workbench;
use super::subject::Subject;
use super::switches::Screening;
use crate::error::Result;
use crate::experiment::answer::{AdviceExplanation, Topic};
use crate::measure::statistics::Verdict;
use crate::sync::model::Contention;
use crate::sync::model::ceiling::ceiling;

/// `chosen` is what the user is told to run, which may be what was `given`. `screening` is of the search that found it.
pub fn explain(
    workbench: &Workbench,
    contention: &Contention,
    screening: &Screening,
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
    let can_overlap = possible_ms > WORTH_SAYING * chosen.frame_ms;
    let reached = (is_shown && can_overlap).then(|| (100.0 * saved_ms / possible_ms).clamp(0.0, 100.0));
    let mut ceiling_sentences = vec![limits.critical_path_sentence(&subject.names)];
    if subject.prediction.frames_overlap() && limits.critical_path_ms > chosen.frame_ms {
        ceiling_sentences[0] += " A frame takes less, since each begins before the last has ended.";
    }
    ceiling_sentences.push(match reached {
        Some(percent) => format!(
            "This reaches {percent:.0}% of the possible overlap, from {:.2} ms on one queue to the {:.2} ms set by {}.",
            one_queue.frame_ms, limits.least_ms, limits.limit
        ),
        None if !is_measured || can_overlap => {
            format!(
                "By the passes' own times, no schedule beats the {:.2} ms set by {}.",
                limits.least_ms, limits.limit
            )
        }
        None => format!("There is nothing to overlap: one queue already takes the time set by {}.", limits.limit),
    });

    let extra_bytes = chosen.measured.scene_bytes as i64 - given.measured.scene_bytes as i64;
    let extra_latency_ms = chosen.measured.latency_ms - given.measured.latency_ms;
    let (mib, latency_ms) = (chosen.measured.scene_mib(), chosen.measured.latency_ms);
    let price = format!(
        "{:+.1} MiB of memory ({mib:.1} in all), and {extra_latency_ms:+.2} ms of latency ({latency_ms:.2} ms from recording a frame to its completion).",
        mib - given.measured.scene_mib()
    );
    let submits_compare =
        is_advised && workbench.device.kind.times_submits() && subject.schedule() == before.schedule();
    let of_switches = causes::of_switches(screening, given, chosen, submits_compare);
    let mut why =
        [of_switches, subject.overlaps(limits.serial_ms - chosen.frame_ms), subject.ownership_waits()].concat();
    if is_advised && why.is_empty() {
        why.push("The gain is measured, but the model of this frame does not show its cause.".into());
    }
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
