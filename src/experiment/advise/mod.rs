//! Finds the best correct strategy for a frame, and says what mattered on the way.
//!
//! It tunes one queue, finds what is best moved to a second, tunes that, and sets the two against each other afresh:
//! among many candidates, the one that looks best has partly been lucky.

mod doubts;

use super::answer::{Answer, Recommendation};
use super::comparison::{Comparison, Contrast, Measured, Purpose, settings_map};
use super::series::Series;
use super::variant::Variant;
use crate::error::{Error, Result};
use crate::gpu::info::Capabilities;
use crate::measure::statistics::Verdict;
use crate::settings::{AsyncWork, Declaration, Settings, why_unsupported};
use crate::sync::strategy::{COMPUTE, Precision, Schedule};
use doubts::Doubts;

/// A steady GPU resolves changes that nobody would restructure a renderer for.
const LEAST_GAIN_PERCENT: f64 = 0.5;
/// The first two are tried as placements, the third is a diagnosis, and a steady frame has no uploads.
const NOT_SCREENED: [&str; 4] = ["async", "async_work", "serialize", "uploads"];
/// More of a config file's async passes than this are tried only together.
const MOST_TRIED_ALONE: usize = 8;

pub fn run(series: &mut Series, seconds: f64, answer: &mut Answer) -> Result<()> {
    let (given, device) = (series.host.settings().clone(), series.host.device().capabilities().clone());
    let mut adviser =
        Adviser { series, given, device, seconds, sentences: &mut answer.summary, doubts: Doubts::default() };
    answer.advice = Some(adviser.advise()?);
    Ok(())
}

struct Adviser<'a, 'series> {
    series: &'a mut Series<'series>,
    given: Settings,
    device: Capabilities,
    seconds: f64,
    sentences: &'a mut Vec<String>,
    doubts: Doubts,
}

/// A strategy switch, and a value to try for it.
type Alternative = (&'static Declaration, &'static str);

impl Adviser<'_, '_> {
    fn advise(&mut self) -> Result<Recommendation> {
        // No straw man: whatever was given, one queue starts with no barrier between independent passes.
        let (schedule, barriers) = (Schedule::Overlap, Precision::Precise);
        let one = Settings { use_async: false, schedule, barriers, serialize: false, ..self.given.clone() };
        let two = Settings { use_async: true, async_work: AsyncWork::All, ..one.clone() };
        let hindrance = match why_unsupported("async", "on", &self.device) {
            None if !self.moves_work(&two)? => Some("no pass of this frame may leave the graphics queue"),
            unsupported => unsupported,
        };
        let one = self.screen("On one queue", &one, if hindrance.is_some() { 0.85 } else { 0.25 })?;
        let best = match hindrance {
            Some(why) => {
                self.sentences.push(format!("Async compute does nothing here: {why}."));
                one
            }
            None => self.try_two_queues(one, &two)?,
        };
        self.confirm(best)
    }

    fn compare(&mut self, purpose: Purpose, title: &str, variants: Vec<Variant>, share: f64) -> Result<Comparison> {
        let may_be_advised: Vec<_> = variants[1..].iter().map(|it| self.keeps_the_picture(&it.settings)).collect();
        let comparison = self.series.compare(purpose, title, variants, share * self.seconds)?;
        self.doubts.faulty_baseline |=
            [&comparison.variants[0], &comparison.control].iter().any(|it| it.fault().is_some());
        for (result, _) in comparison.results.iter().zip(may_be_advised).filter(|(_, may)| *may) {
            self.doubts.add(result);
        }
        Ok(comparison)
    }

    /// A late bloom is another picture, and the user's choice.
    fn keeps_the_picture(&self, settings: &Settings) -> bool {
        settings.post_latency == self.given.post_latency
    }

    fn moves_work(&self, settings: &Settings) -> Result<bool> {
        let plan = Variant::new("", settings.clone()).fingerprint(&self.device)?.plan;
        Ok(plan.submits.iter().any(|submit| submit.queue == COMPUTE))
    }

    /// Tries each switch by itself, and returns `start` with the best value of each.
    fn screen(&mut self, title: &str, start: &Settings, share: f64) -> Result<Settings> {
        let mut variants = vec![Variant::new(start.strategy_label(), start.clone())];
        let unchanged = variants[0].fingerprint(&self.device)?;
        let (mut tried, mut idle, mut refused) = (Vec::new(), Vec::new(), Vec::new());
        for (switch, value) in alternatives(start) {
            let mut variant = Variant::new(format!("{}={value}", switch.key), start.clone());
            variant.settings.set(switch.key, value).map_err(Error::Input)?;
            match why_unsupported(switch.key, value, &self.device) {
                Some(why) => refused.push(format!("{} cannot be tried: {why}.", variant.name)),
                None if variant.fingerprint(&self.device)? == unchanged => idle.push(variant.name),
                None => {
                    tried.push(((switch, value), self.keeps_the_picture(&variant.settings)));
                    variants.push(variant);
                }
            }
        }
        let results = self.compare(Purpose::Screening, title, variants, share)?.results;
        let mut ranked: Vec<_> = results.iter().zip(tried).collect();
        ranked.sort_by(|(one, _), (other, _)| one.change_percent.total_cmp(&other.change_percent));

        let mut best = start.clone();
        // The best value of a switch comes last, and so stays.
        for (_, ((switch, value), _)) in ranked.iter().rev().filter(|(result, (_, same))| helps(result) && *same) {
            best.set(switch.key, value).map_err(Error::Input)?;
        }
        let listed = |effect: Effect| -> Vec<_> {
            let name = |result: &Contrast| match effect {
                Effect::Helps | Effect::Hurts => format!("{} ({:+.1}%)", result.variant, result.change_percent),
                _ => result.variant.clone(),
            };
            ranked.iter().filter(|(result, _)| Effect::of(result) == effect).map(|(result, _)| name(result)).collect()
        };
        let groups = [
            ("these shorten the frame", listed(Effect::Helps)),
            ("these lengthen it", listed(Effect::Hurts)),
            ("these get no verdict, because of a fault", listed(Effect::Faulty)),
            ("these make no difference that matters", listed(Effect::Slight)),
            ("these are inconclusive", listed(Effect::Unknown)),
            ("these change nothing in this frame", idle),
        ];
        let groups = groups.into_iter().filter(|(_, names)| !names.is_empty());
        self.sentences.extend(groups.map(|(what, names)| format!("{title}, {what}: {}.", names.join(", "))));
        refused.retain(|sentence| !self.sentences.contains(sentence));
        self.sentences.extend(refused);
        Ok(best)
    }

    /// Returns the better of `one` and the best that two queues can do.
    fn try_two_queues(&mut self, one: Settings, all_moved: &Settings) -> Result<Settings> {
        let rival = |two: &Settings| {
            let equal = Settings { buffering: two.buffering, frames_in_flight: two.frames_in_flight, ..one.clone() };
            Variant::new("the best one-queue schedule, equally buffered", equal)
        };
        let Some(placed) = self.place(rival(all_moved), all_moved)? else { return Ok(one) };
        let two = self.screen("On two queues", &placed.settings, 0.35)?;
        let mut variants = vec![rival(&two), Variant::new(placed.name, two.clone())];
        if variants[0].settings != one {
            variants.push(Variant::new("one queue with its own best buffering", one.clone()));
        }
        let fresh = self.compare(Purpose::Confirmation, "The best of two queues against one, afresh", variants, 0.1)?;
        let (result, others) = (&fresh.results[0], &fresh.results[1..]);
        self.sentences.insert(0, format!("Tuned and measured afresh, {result} {}", price(&fresh)));
        let beats = |other: &Contrast| other.verdict == Verdict::Faulty || result.change_percent < other.change_percent;
        Ok(if helps(result) && others.iter().all(beats) { two } else { one })
    }

    /// Asks of each kind of work whether it should move, and returns the correct move that does best, if there is one.
    fn place(&mut self, rival: Variant, all_moved: &Settings) -> Result<Option<Variant>> {
        let (mut variants, mut known) = (vec![rival], Vec::new());
        for variant in self.placements(all_moved)? {
            let fingerprint = variant.fingerprint(&self.device)?;
            if self.moves_work(&variant.settings)? && !known.contains(&fingerprint) {
                known.push(fingerprint);
                variants.push(variant);
            }
        }
        let comparison = self.compare(Purpose::Placement, "What to move", variants.clone(), 0.2)?;
        self.sentences.splice(..0, comparison.results.iter().map(|result| capitalized(&result.to_string())));
        let eligible = (comparison.results.iter().zip(variants.into_iter().skip(1)))
            .filter(|(result, variant)| result.verdict != Verdict::Faulty && self.keeps_the_picture(&variant.settings));
        Ok(eligible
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

    fn confirm(&mut self, mut best: Settings) -> Result<Recommendation> {
        let map = settings_map(&best);
        let measured = self.series.comparisons.iter().flat_map(|it| &it.variants).rfind(|it| it.settings == map);
        let cost = measured.map(upkeep);
        // Leave out of the advice whatever changes nothing.
        let whole = Variant::new("", best.clone()).fingerprint(&self.device)?;
        for assignment in self.given.changes_from(&best) {
            let mut plainer = Variant::new("", best.clone());
            plainer.settings.assign(&assignment)?;
            if plainer.fingerprint(&self.device)? == whole {
                best = plainer.settings;
            }
        }
        let changes = best.changes_from(&self.given);
        if changes.is_empty() {
            return Ok(self.advise_no_change(&cost.unwrap_or_default()));
        }
        let pair = vec![Variant::new("the given settings", self.given.clone()), Variant::new(changes.join(","), best)];
        let fresh = self.compare(Purpose::Confirmation, "The advice against the given settings", pair, 0.1)?;
        let result = &fresh.results[0];
        if !helps(result) {
            let cost = upkeep(&fresh.variants[0]);
            return Ok(self.advise_no_change(&format!("{cost} The best candidate was not confirmed: {result}")));
        }
        let price = price(&fresh);
        let sentence = match self.doubts.reason() {
            None => format!("The best correct combination, confirmed afresh: {result} {price}"),
            Some((_, why)) => {
                format!("A gain, confirmed afresh: {result} {price} It may not be the best, since {why}.")
            }
        };
        self.sentences.insert(0, sentence);
        Ok(Recommendation { best: changes, confirmed: true, verdict: Some(Verdict::Faster) })
    }

    /// Finding nothing better is a reason to keep the given settings only if something better would have shown.
    fn advise_no_change(&mut self, details: &str) -> Recommendation {
        let given = self.given.strategy_label();
        let (verdict, sentence) = match self.doubts.reason() {
            None => (Verdict::NoDifference, format!("Keep the given settings ({given}): nothing tried is better.")),
            Some((verdict, why)) => (verdict, format!("No advice on the given settings ({given}): {why}.")),
        };
        self.sentences.insert(0, format!("{sentence} {details}").trim_end().into());
        Recommendation { best: Vec::new(), confirmed: false, verdict: Some(verdict) }
    }
}

/// Every other value of every switch that is screened.
fn alternatives(start: &Settings) -> impl Iterator<Item = Alternative> {
    let switches = Settings::strategy_switches().filter(|switch| !NOT_SCREENED.contains(&switch.key));
    let values = switches.flat_map(|switch| switch.domain.choices().iter().map(move |&value| (switch, value)));
    values.filter(|(switch, value)| switch.get(start) != *value)
}

/// What a result means for the advice.
#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Helps,
    Hurts,
    Slight,
    Unknown,
    Faulty,
}

impl Effect {
    fn of(result: &Contrast) -> Self {
        match result.verdict {
            Verdict::Faster if result.change_percent <= -LEAST_GAIN_PERCENT => Self::Helps,
            Verdict::Slower if result.change_percent >= LEAST_GAIN_PERCENT => Self::Hurts,
            Verdict::Faulty => Self::Faulty,
            Verdict::Inconclusive => Self::Unknown,
            _ if result.is_within_margin() => Self::Slight,
            _ => Self::Unknown,
        }
    }
}

fn helps(result: &Contrast) -> bool {
    Effect::of(result) == Effect::Helps
}

fn upkeep(kept: &Measured) -> String {
    format!("They take {:.1} MiB of memory, and a frame's latency is {:.2} ms.", kept.scene_mib(), kept.latency_ms)
}

/// What the second of two variants costs besides its frame time, in words.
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
