//! Finds the best correct strategy for a frame, and says what mattered on the way.
//!
//! It tunes one queue, finds what is best moved to a second, tunes that, and sets the two against each other afresh:
//! among many candidates, the one that looks best has partly been lucky.

use super::comparison::{Comparison, Contrast, Measured, settings_map};
use super::lab::Lab;
use super::variant::Variant;
use crate::error::{Error, Result};
use crate::gpu::info::Abilities;
use crate::measure::statistics::Verdict;
use crate::settings::{AsyncWork, Declaration, Settings, obstacle};
use crate::sync::strategy::{COMPUTE, Precision, Schedule};
use serde::{Deserialize, Serialize};

/// A steady GPU resolves changes that nobody would restructure a renderer for.
const MATTERS_PERCENT: f64 = 0.5;
/// The first two are tried as placements, and the last is a diagnosis.
const NOT_SCREENED: [&str; 3] = ["async", "async_work", "serialize"];
/// More of a config file's async passes than this are tried only together.
const MOST_TRIED_ALONE: usize = 8;
/// The title of the comparison that says what to move to the compute queue.
pub const PLACING: &str = "What to move";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Advice {
    /// The assignments that turn the given settings into the best ones.
    pub best: Vec<String>,
    /// A fresh measurement found them faster than the given settings.
    pub confirmed: bool,
}

/// Returns the advice, unless the run was interrupted, and what was found in sentences.
pub fn run(lab: &mut Lab, seconds: f64) -> Result<(Option<Advice>, Vec<String>)> {
    let (given, device) = (lab.host.settings().clone(), lab.host.device.abilities().clone());
    let mut adviser = Adviser { lab, given, device, seconds, sentences: Vec::new() };
    let advice = adviser.advise()?;
    Ok((advice, adviser.sentences))
}

struct Adviser<'a, 'lab> {
    lab: &'a mut Lab<'lab>,
    given: Settings,
    device: Abilities,
    seconds: f64,
    sentences: Vec<String>,
}

impl Adviser<'_, '_> {
    fn advise(&mut self) -> Result<Option<Advice>> {
        // No straw man: whatever was given, one queue starts with no barrier between independent passes.
        let (schedule, barriers) = (Schedule::Overlap, Precision::Precise);
        let one = Settings { use_async: false, schedule, barriers, serialize: false, ..self.given.clone() };
        let two = Settings { use_async: true, async_work: AsyncWork::All, ..one.clone() };
        let hindrance = match obstacle("async", "on", &self.device) {
            None if !self.moves_work(&two)? => Some("no pass of this frame may leave the graphics queue"),
            obstacle => obstacle,
        };
        let Some(one) = self.screen("On one queue", &one, if hindrance.is_some() { 0.85 } else { 0.25 })? else {
            return Ok(None);
        };
        let best = match hindrance {
            Some(why) => {
                self.sentences.push(format!("Async compute does nothing here: {why}."));
                Some(one)
            }
            None => self.try_two_queues(one, &two)?,
        };
        best.map_or(Ok(None), |best| self.confirm(best))
    }

    fn compare(&mut self, title: &str, variants: Vec<Variant>, share: f64) -> Result<Option<Comparison>> {
        self.lab.compare(title, variants, share * self.seconds)
    }

    fn moves_work(&self, settings: &Settings) -> Result<bool> {
        let plan = Variant::new("", settings.clone()).footprint(&self.device)?.plan;
        Ok(plan.submits.iter().any(|submit| submit.queue == COMPUTE))
    }

    /// Tries each switch by itself, and returns `start` with the best value of each.
    fn screen(&mut self, title: &str, start: &Settings, share: f64) -> Result<Option<Settings>> {
        let mut variants = vec![Variant::new(start.strategy_label(), start.clone())];
        let unchanged = variants[0].footprint(&self.device)?;
        let (mut idle, mut refused) = (Vec::new(), Vec::new());
        for (switch, value) in alternatives(start) {
            let mut variant = Variant::new(format!("{}={value}", switch.key), start.clone());
            variant.settings.set(switch.key, value).map_err(Error::Input)?;
            match obstacle(switch.key, value, &self.device) {
                Some(why) => refused.push(format!("{} cannot be tried: {why}.", variant.name)),
                None if variant.footprint(&self.device)? == unchanged => idle.push(variant.name),
                None => variants.push(variant),
            }
        }
        let Some(Comparison { mut results, .. }) = self.compare(title, variants, share)? else { return Ok(None) };
        results.sort_by(|one, other| other.change_percent.total_cmp(&one.change_percent));

        let mut best = start.clone();
        // The best value of a switch comes last, and so stays. A late bloom is another picture, and the user's choice.
        for winner in results.iter().filter(|result| helps(result) && !result.variant.starts_with("post_latency")) {
            best.assign(&winner.variant)?;
        }
        let listed = |chosen: fn(&Contrast) -> bool, with_change: bool| -> Vec<_> {
            let change = |result: &Contrast| {
                if with_change { format!(" ({:+.1}%)", result.change_percent) } else { String::new() }
            };
            results.iter().rev().filter(|result| chosen(result)).map(|it| it.variant.clone() + &change(it)).collect()
        };
        let groups = [
            ("these shorten the frame", listed(helps, true)),
            ("these lengthen it", listed(hurts, true)),
            ("these are faulty, and cannot win", listed(|it| it.verdict == Verdict::Faulty, false)),
            (
                "these did not measurably matter",
                listed(|it| !helps(it) && !hurts(it) && it.verdict != Verdict::Faulty, false),
            ),
            ("these change nothing in this frame", idle),
        ];
        let groups = groups.into_iter().filter(|(_, names)| !names.is_empty());
        self.sentences.extend(groups.map(|(what, names)| format!("{title}, {what}: {}.", names.join(", "))));
        refused.retain(|sentence| !self.sentences.contains(sentence));
        self.sentences.extend(refused);
        Ok(Some(best))
    }

    /// Returns the better of `one` and the best that two queues can do.
    fn try_two_queues(&mut self, one: Settings, all_moved: &Settings) -> Result<Option<Settings>> {
        let rival = |two: &Settings| {
            let equal = Settings { buffering: two.buffering, frames_in_flight: two.frames_in_flight, ..one.clone() };
            Variant::new("the best one-queue schedule, equally buffered", equal)
        };
        let Some(placed) = self.place(rival(all_moved), all_moved)? else { return Ok(None) };
        let Some(two) = self.screen("On two queues", &placed.settings, 0.35)? else { return Ok(None) };
        let mut variants = vec![rival(&two), Variant::new(placed.name, two.clone())];
        if variants[0].settings != one {
            variants.push(Variant::new("one queue with its own best buffering", one.clone()));
        }
        let Some(fresh) = self.compare("The best of two queues against one, afresh", variants, 0.1)? else {
            return Ok(None);
        };
        let (result, others) = (&fresh.results[0], &fresh.results[1..]);
        self.sentences.insert(0, format!("Tuned and measured afresh, {result} {}", price(&fresh)));
        let wins = helps(result) && others.iter().all(|other| result.change_percent < other.change_percent);
        Ok(Some(if wins { two } else { one }))
    }

    /// Asks of each kind of work whether it should move, and returns the move that does best.
    fn place(&mut self, rival: Variant, all_moved: &Settings) -> Result<Option<Variant>> {
        let (mut variants, mut known) = (vec![rival], Vec::new());
        for variant in self.placements(all_moved)? {
            let footprint = variant.footprint(&self.device)?;
            if self.moves_work(&variant.settings)? && !known.contains(&footprint) {
                known.push(footprint);
                variants.push(variant);
            }
        }
        let Some(comparison) = self.compare(PLACING, variants.clone(), 0.2)? else { return Ok(None) };
        self.sentences.splice(..0, comparison.results.iter().map(|result| capitalized(&result.to_string())));
        let same_picture = (comparison.results.iter().zip(variants.into_iter().skip(1)))
            .filter(|(_, variant)| variant.settings.post_latency == self.given.post_latency);
        Ok(same_picture
            .min_by(|(one, _), (other, _)| one.change_percent.total_cmp(&other.change_percent))
            .map(|(_, it)| it))
    }

    fn placements(&self, two: &Settings) -> Result<Vec<Variant>> {
        let moving = |async_work, own: Option<usize>| {
            let mut settings = Settings { async_work, ..two.clone() };
            (0..).zip(&mut settings.passes).for_each(|(index, pass)| pass.may_go_async &= own == Some(index));
            settings
        };
        let (particles, bloom) = (moving(AsyncWork::Particles, None), moving(AsyncWork::Bloom, None));
        // A scene with both particles and bloom always moves one of them along with a config file's passes.
        let (beside, company) = match (self.moves_work(&particles)?, self.moves_work(&bloom)?) {
            (false, _) => (AsyncWork::Particles, ""),
            (true, false) => (AsyncWork::Bloom, ""),
            (true, true) => (AsyncWork::Particles, " with the particles"),
        };
        let late = Settings { post_latency: 1, ..bloom.clone() };
        let mut placements = vec![Variant::new("moving the particles", particles), Variant::new("moving bloom", bloom)];
        let own: Vec<_> = two.passes.iter().enumerate().filter(|(_, pass)| pass.may_go_async).collect();
        for &(index, pass) in own.iter().filter(|_| own.len() <= MOST_TRIED_ALONE) {
            placements.push(Variant::new(format!("moving {}{company}", pass.name), moving(beside, Some(index))));
        }
        placements.push(Variant::new("moving all that can move", two.clone()));
        placements.push(Variant::new("moving bloom and showing it a frame late (post_latency=1)", late));
        Ok(placements)
    }

    fn confirm(&mut self, mut best: Settings) -> Result<Option<Advice>> {
        let map = settings_map(&best);
        let measured = self.lab.comparisons.iter().flat_map(|it| &it.variants).rfind(|it| it.settings == map);
        let cost = measured.map(upkeep);
        // Leave out of the advice whatever changes nothing.
        let whole = Variant::new("", best.clone()).footprint(&self.device)?;
        for assignment in self.given.changes_from(&best) {
            let mut plainer = Variant::new("", best.clone());
            plainer.settings.assign(&assignment)?;
            if plainer.footprint(&self.device)? == whole {
                best = plainer.settings;
            }
        }
        let changes = best.changes_from(&self.given);
        let keep = format!("Keep the given settings ({})", self.given.strategy_label());
        if changes.is_empty() {
            let cost = cost.unwrap_or_default();
            self.sentences
                .insert(0, format!("{keep}: nothing that was tried is measurably better. {cost}").trim_end().into());
            return Ok(Some(Advice::default()));
        }
        let pair = vec![Variant::new("the given settings", self.given.clone()), Variant::new(changes.join(","), best)];
        let Some(fresh) = self.compare("The advice against the given settings", pair, 0.1)? else { return Ok(None) };
        let (result, confirmed) = (&fresh.results[0], helps(&fresh.results[0]));
        let sentence = match confirmed {
            true => format!("The best correct combination, confirmed afresh: {result} {}", price(&fresh)),
            false => format!("{keep}. {} The best candidate was not confirmed: {result}", upkeep(&fresh.variants[0])),
        };
        self.sentences.insert(0, sentence);
        Ok(Some(Advice { best: if confirmed { changes } else { Vec::new() }, confirmed }))
    }
}

/// Every other value of every switch that is screened.
fn alternatives(start: &Settings) -> impl Iterator<Item = (&'static Declaration, &'static str)> {
    let switches = Settings::strategy_switches().filter(|switch| !NOT_SCREENED.contains(&switch.key));
    let values = switches.flat_map(|switch| switch.domain.choices().iter().map(move |&value| (switch, value)));
    values.filter(|(switch, value)| switch.get(start) != *value)
}

fn helps(result: &Contrast) -> bool {
    result.verdict == Verdict::Faster && result.change_percent <= -MATTERS_PERCENT
}

fn hurts(result: &Contrast) -> bool {
    result.verdict == Verdict::Slower && result.change_percent >= MATTERS_PERCENT
}

fn upkeep(kept: &Measured) -> String {
    format!("They take {:.1} MiB of memory, and a frame's latency is {:.2} ms.", kept.scene_mib(), kept.latency_ms)
}

/// Of the second of two variants.
fn price(pair: &Comparison) -> String {
    let both = |figure: fn(&Measured) -> f64| [0, 1].map(|side| figure(&pair.variants[side]));
    let ([old_mib, mib], [old_ms, ms]) = (both(Measured::scene_mib), both(|side| side.latency_ms));
    format!(
        "Its price: {mib:.1} MiB of memory ({:+.1}), and {ms:.2} ms from recording a frame to its completion ({:+.2}).",
        mib - old_mib,
        ms - old_ms
    )
}

fn capitalized(sentence: &str) -> String {
    let mut letters = sentence.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
