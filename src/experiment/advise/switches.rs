//! Tries each strategy switch on the leader, keeps those that help, and says what became of each.

use super::contest::{Contest, LEAST_GAIN_PERCENT};
use super::space::Workbench;
use crate::error::{Error, Result};
use crate::experiment::variant::Variant;
use crate::settings::{AsyncWork, Declaration, NameList, Settings, why_unsupported};

/// The first four are searched pass by pass and resource by resource. `serialize` is a diagnosis, a steady frame has
/// no uploads, and a late bloom is another picture, and the user's choice.
const NOT_SCREENED: [&str; 7] =
    ["async", "async_work", "sharing", "image_sharing", "serialize", "uploads", "post_latency"];

/// A strategy switch, and a value to try for it.
type Alternative = (&'static str, &'static str);

/// What became of the switches on one leader.
#[derive(Default)]
pub struct Screening {
    /// Each with its change in percent, and whether it was kept.
    timed: Vec<(Alternative, f64, bool)>,
    /// They change neither the plan nor the resources.
    idle: Vec<Alternative>,
    refused: Vec<(Alternative, &'static str)>,
}

impl Screening {
    /// Tries every other value of every switch that is untried, or nearly paid before.
    pub fn run(&mut self, workbench: &Workbench, contest: &mut Contest) -> Result<()> {
        let fingerprint = |settings: &Settings| Variant::new("", settings.clone()).fingerprint(&workbench.device);
        let (start, mut firsts) = (contest.leader.clone(), Vec::new());
        let unchanged = fingerprint(&start)?;
        let values = screened().flat_map(|switch| switch.domain.choices().iter().map(move |&value| (switch, value)));
        // The search may since have chosen other frames in flight.
        let is_thrown = |(key, value): Alternative| {
            Settings::strategy_switches().any(|it| it.key == key && it.get(&start) == value)
        };
        self.timed.retain(|&(alternative, percent, is_kept)| {
            is_kept == is_thrown(alternative) && (is_kept || percent > -LEAST_GAIN_PERCENT / 4.0)
        });
        (self.idle, self.refused) = Default::default();
        for (switch, value) in values.filter(|(switch, value)| switch.get(&start) != *value) {
            let alternative = (switch.key, value);
            if let Some(why) = why_unsupported(switch.key, value, &workbench.device) {
                self.refused.push((alternative, why));
            } else if self
                .timed
                .iter()
                .all(|&(timed, _, is_kept)| timed != alternative && !(is_kept && timed.0 == switch.key))
            {
                let thrown = thrown(workbench, &start, alternative)?;
                match fingerprint(&thrown)? == unchanged {
                    true => self.idle.push(alternative),
                    false => firsts.push((contest.stopwatch.time(&thrown)?, alternative)),
                }
            }
        }
        firsts.sort_by(|one, other| one.0.total_cmp(&other.0));
        let start_ms = contest.leader_ms;
        for (first_ms, alternative) in firsts {
            // A switch that has been kept meanwhile speeds this one up too.
            let gained = Some(contest.leader_ms / start_ms).filter(|ratio| ratio.is_normal()).unwrap_or(1.0);
            let challenger = thrown(workbench, &contest.leader, alternative)?;
            let outcome = contest.follow_up(&challenger, first_ms * gained)?;
            self.timed.push((alternative, 100.0 * (outcome.ms / outcome.against_ms - 1.0), outcome.has_won));
        }
        Ok(())
    }

    /// A switch was kept on an early schedule, and as the luckiest of many. So its `plain` value meets the leader once
    /// more, and that gives its figure.
    pub fn try_taking_back(&mut self, workbench: &Workbench, contest: &mut Contest, plain: &Settings) -> Result<()> {
        // The frames in flight are a part of the schedule, and have been searched with it.
        for switch in screened().filter(|it| it.key != "frames_in_flight") {
            let value_in = |settings| switch.domain.choices().iter().copied().find(|it| *it == switch.get(settings));
            let values = value_in(&contest.leader).zip(value_in(plain));
            let Some((kept, former)) = values.filter(|(kept, former)| kept != former) else { continue };
            let outcome = contest.meet(&thrown(workbench, &contest.leader, (switch.key, former))?)?;
            let percent = 100.0 * (outcome.against_ms / outcome.ms - 1.0);
            self.timed.retain(|(alternative, ..)| *alternative != (switch.key, kept));
            self.timed.push(((switch.key, kept), percent, !outcome.has_won));
        }
        Ok(())
    }

    /// How much longer a frame takes without the `new` value of a switch, if that was kept or the `old` one was tried.
    pub fn gain_percent(&self, key: &str, [old, new]: [&str; 2]) -> Option<f64> {
        let percent = |value, is_kept| Some(self.timed.iter().find(|it| (it.0, it.2) == ((key, value), is_kept))?.1);
        percent(new, true)
            .map(|change| -change / (1.0 + change / 100.0))
            .or(percent(old, false))
            .filter(|gain| gain.is_finite())
    }

    /// A sentence for each fate that any switch had.
    pub fn sentences(&self, title: &str) -> Vec<String> {
        let timed = |belongs: &dyn Fn(f64, bool) -> bool| -> Vec<_> {
            let chosen = self.timed.iter().filter(|&&(_, percent, is_kept)| belongs(percent, is_kept));
            chosen.map(|((key, value), percent, _)| format!("{key}={value} ({percent:+.1}%)")).collect()
        };
        let groups = [
            ("these shortened the frame", timed(&|_, is_kept| is_kept)),
            ("these made too little difference", timed(&|percent, is_kept| !is_kept && percent < LEAST_GAIN_PERCENT)),
            (
                "these were slower",
                timed(&|percent, is_kept| !is_kept && (LEAST_GAIN_PERCENT..f64::INFINITY).contains(&percent)),
            ),
            (
                "these were faulty",
                self.timed
                    .iter()
                    .filter(|it| !it.1.is_finite())
                    .map(|((key, value), ..)| format!("{key}={value}"))
                    .collect(),
            ),
            (
                "these change nothing in this frame",
                self.idle.iter().map(|(key, value)| format!("{key}={value}")).collect(),
            ),
            (
                "these cannot be tried",
                self.refused.iter().map(|((key, value), why)| format!("{key}={value} ({why})")).collect(),
            ),
        ];
        let groups = groups.into_iter().filter(|(_, names)| !names.is_empty());
        groups.map(|(what, names)| format!("{title}, {what}: {}.", names.join(", "))).collect()
    }
}

fn screened() -> impl Iterator<Item = &'static Declaration> {
    Settings::strategy_switches().filter(|switch| !NOT_SCREENED.contains(&switch.key))
}

/// `settings` with the switch thrown. That can add passes or take resources away, so the lists are written anew.
fn thrown(workbench: &Workbench, settings: &Settings, (key, value): Alternative) -> Result<Settings> {
    let mut settings = settings.clone();
    settings.set(key, value).map_err(Error::Input)?;
    let space = workbench.space(&settings)?;
    let Settings { order, concurrent, .. } = space.settings(&space.start);
    let anew = |old: &NameList, new| if old.names().is_some() { new } else { NameList::AUTO };
    Ok(Settings { order: anew(&settings.order, order), concurrent: anew(&settings.concurrent, concurrent), ..settings })
}

/// What showing bloom a frame late would gain against the leader, in a sentence, if the frame has a bloom.
pub fn late_bloom(workbench: &Workbench, contest: &mut Contest, plain: &Settings) -> Result<Option<String>> {
    let [prompt, late] = [0, 1].map(|post_latency| Settings {
        use_async: true,
        async_work: AsyncWork::All,
        post_latency,
        ..plain.clone()
    });
    let fingerprint = |settings: &Settings| Variant::new("", settings.clone()).fingerprint(&workbench.device);
    if plain.post_latency == 1 || fingerprint(&prompt)? == fingerprint(&late)? {
        return Ok(None);
    }
    let percent = 100.0 * (contest.stopwatch.time(&late)? / contest.leader_ms - 1.0);
    Ok(Some(format!(
        "Moving bloom and showing it a frame late (async_work=all,post_latency=1) took {percent:+.1}%. It changes the picture, so it is never advised."
    )))
}
