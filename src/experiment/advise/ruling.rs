//! Decides by the last trial which of the finalists to advise, if any.

use super::contest::LEAST_GAIN_PERCENT;
use crate::experiment::comparison::{Comparison, Contrast, Measured};
use crate::measure::statistics::{MARGIN_PERCENT, Verdict};
use crate::settings::Settings;

/// The places of the finalists among the last trial's variants. Those with the same settings have the same place.
#[derive(Clone, Copy)]
pub struct Lineup {
    pub one_queue: usize,
    pub with_async: Option<usize>,
    pub given: usize,
    /// The user has pinned a pass to another queue, so one queue is only a yardstick.
    pub is_pinned: bool,
}

/// Settings as they did in the last trial.
#[derive(Clone, Copy)]
pub struct Finalist<'a> {
    pub settings: &'a Settings,
    pub measured: &'a Measured,
    pub frame_ms: f64,
}

/// What the last trial shows.
pub struct AdviceRuling {
    pub verdict: Verdict,
    /// The place of the settings to run, which are the given ones unless the verdict is `Faster`.
    pub chosen: usize,
    /// The search's winner against the given settings, and the chosen ones against one queue, where those differ.
    pub against_given: Option<Contrast>,
    pub against_one_queue: Option<Contrast>,
}

impl AdviceRuling {
    pub fn of(fresh: &Comparison, Lineup { one_queue, with_async, given, is_pinned }: Lineup) -> Self {
        let contrast = |baseline, variant| fresh.contrast(baseline, variant).filter(|_| baseline != variant);
        let pays = |baseline, variant| contrast(baseline, variant).is_some_and(|it| helps(&it));
        // Between two that both beat the given settings, more queues have to earn their place.
        let is_preferred = |&it: &usize| match [one_queue, it].map(|finalist| pays(given, finalist)) {
            _ if is_pinned => true,
            [true, true] => contrast(one_queue, it).is_some_and(|it| helps(&it) || is_ahead(&it)),
            [false, false] => fresh.paired_ms(it) < fresh.paired_ms(one_queue),
            [_, async_pays] => async_pays,
        };
        let winner = with_async.filter(is_preferred).unwrap_or(one_queue);
        let eligible = [winner].into_iter().chain(with_async).chain((!is_pinned).then_some(one_queue));
        let hides_a_gain = eligible.filter_map(|it| contrast(given, it)).any(|it| could_hide_a_gain(&it));
        let verdict = if fresh.arms().any(|arm| arm.fault().is_some()) {
            // All finalists come from one planner and one driver, so a fault of any casts doubt on the others.
            Verdict::Faulty
        } else if pays(given, winner) {
            Verdict::Faster
        } else if hides_a_gain || fresh.noise_percent > MARGIN_PERCENT {
            // So much noise has misled the search as well.
            Verdict::Inconclusive
        } else {
            Verdict::NoDifference
        };
        let chosen = if verdict == Verdict::Faster { winner } else { given };
        Self { verdict, chosen, against_given: contrast(given, winner), against_one_queue: contrast(one_queue, chosen) }
    }
}

fn helps(result: &Contrast) -> bool {
    result.verdict == Verdict::Faster && result.change_percent.is_some_and(|change| change <= -LEAST_GAIN_PERCENT)
}

/// The whole interval is a gain, if not one that clears the noise. That is no verdict, but enough to choose by.
fn is_ahead(result: &Contrast) -> bool {
    result.interval_percent.is_some_and(|[_, high]| high <= -LEAST_GAIN_PERCENT)
}

fn could_hide_a_gain(result: &Contrast) -> bool {
    let best_case = result.interval_percent.map_or(f64::MIN, |[low, _]| low - result.noise_percent);
    result.verdict == Verdict::Inconclusive && best_case < -MARGIN_PERCENT
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::experiment::block_length::BlockLength;

    /// Its rounds take turns at the two times.
    fn taking(ms: [f64; 2]) -> Measured {
        Measured { frame_ms: ms[0], samples_ms: ms.repeat(4), ..Measured::default() }
    }

    /// Against given settings that take 10 ms, with a control that shows no noise.
    fn ruling(one_queue: Measured, with_async: Measured) -> AdviceRuling {
        let (control, length) = (Measured { wrong_tags: 0, ..one_queue.clone() }, BlockLength::least([].iter()));
        let variants = vec![one_queue, with_async, taking([10.0; 2])];
        let fresh = Comparison::judge(String::new(), variants, control, length, false, true, Vec::new()).unwrap();
        AdviceRuling::of(&fresh, Lineup { one_queue: 0, with_async: Some(1), given: 2, is_pinned: false })
    }

    #[test]
    fn the_gain_over_one_queue_has_its_interval() {
        let AdviceRuling { verdict, chosen, against_one_queue, .. } = ruling(taking([8.0; 2]), taking([6.0, 7.0]));
        assert_eq!((verdict, chosen), (Verdict::Faster, 1));
        assert!(against_one_queue.unwrap().figures().ends_with("95% interval -25.00% to -12.50%"));
    }

    #[test]
    fn noise_does_not_hand_the_advice_to_the_slower_of_two_that_pay() {
        let variants = vec![taking([8.0; 2]), taking([7.4, 7.8]), taking([10.0; 2])];
        let (control, length) = (taking([7.6, 8.4]), BlockLength::least([].iter()));
        let fresh = Comparison::judge(String::new(), variants, control, length, false, true, Vec::new()).unwrap();
        let ruling = AdviceRuling::of(&fresh, Lineup { one_queue: 0, with_async: Some(1), given: 2, is_pinned: false });
        assert_eq!((ruling.chosen, ruling.against_one_queue.unwrap().verdict), (1, Verdict::Inconclusive));
    }

    #[test]
    fn a_finalist_that_lost_can_still_hide_a_gain() {
        assert_eq!(ruling(taking([10.0; 2]), taking([10.01; 2])).verdict, Verdict::NoDifference);
        assert_eq!(ruling(taking([10.0; 2]), taking([9.5, 10.8])).verdict, Verdict::Inconclusive);
    }

    #[test]
    fn a_fault_of_any_finalist_withholds_the_advice() {
        let AdviceRuling { verdict, chosen, .. } =
            ruling(taking([8.0; 2]), Measured { wrong_tags: 1, ..taking([9.0; 2]) });
        assert_eq!((verdict, chosen), (Verdict::Faulty, 2));
    }
}
