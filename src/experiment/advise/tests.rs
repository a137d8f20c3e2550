//! The search on an imagined GPU, which is the model under other assumptions than the search starts from.

use super::*;
use crate::experiment::comparison::{Bar, Contrast, Measured};
use crate::gpu::info::Capabilities;
use crate::sync::model::Contention;
use crate::sync::model::annealing::{Cooling, best_met};
use crate::sync::model::simulation::frame_ms;
use crate::sync::model::tests::{
    DEFERRED_ENGINE, HOISTED_SHADOWS, TWO_READERS, random_frame, settings_of, timed_submits, untypical_gpu,
};
use crate::sync::strategy::QueueLayout;
use contest::Contest;
use fastrand::Rng;
use stopwatch::{CandidateTiming, Candidates, Gaze, Stopwatch, Thinker};

const BLOCK_SECONDS: f64 = 0.06;
const TURNS_A_ROUND: usize = 5;

struct ImaginedGpu<'a> {
    workbench: &'a Workbench,
    contention: Contention,
    /// What no model sees: a pass that uses a CONCURRENT resource takes this share longer.
    concurrent_cost: f64,
    /// The share of the blocks that a stall makes a tenth longer.
    stalls: f64,
    /// The share by which it slows down.
    drift_a_second: f64,
    faulty: Option<Settings>,
    seconds: f64,
    noise: Rng,
}

impl<'a> ImaginedGpu<'a> {
    fn new(workbench: &'a Workbench, contention: Contention) -> Self {
        Self {
            workbench,
            contention,
            concurrent_cost: 0.0,
            stalls: 0.0,
            drift_a_second: 0.0,
            faulty: None,
            seconds: 0.0,
            noise: Rng::with_seed(4),
        }
    }

    fn drift(&self) -> f64 {
        1.0 + self.drift_a_second * self.seconds
    }

    fn true_ms(&self, settings: &Settings) -> f64 {
        let mut space = self.workbench.space(settings).unwrap();
        for pass in &mut space.model.passes {
            if pass.resources.iter().any(|it| space.start.concurrent.contains(it)) {
                pass.cost_ms *= 1.0 + self.concurrent_cost;
            }
        }
        frame_ms(&space.model, &space.start, &self.contention)
    }
}

impl Stopwatch for ImaginedGpu<'_> {
    fn time(&mut self, candidate: &Settings) -> Result<f64> {
        self.seconds += BLOCK_SECONDS;
        if self.faulty.as_ref() == Some(candidate) {
            return Ok(f64::INFINITY);
        }
        let stall = if self.noise.f64() < self.stalls { 1.1 } else { 1.0 };
        Ok(self.true_ms(candidate) * stall * self.drift() * (1.0 + 0.001 * (self.noise.f64() - 0.5)))
    }

    fn seconds(&self) -> f64 {
        self.seconds
    }

    fn watch(&mut self, candidates: Candidates, thinkers: Vec<Thinker>) -> Result<Vec<CandidateTiming>> {
        thinkers.into_iter().for_each(|mut think| (0..TURNS_A_ROUND).for_each(|_| think()));
        let timing = |(candidate, gaze): (Settings, Gaze)| {
            let space = self.workbench.space(&candidate)?;
            self.seconds -= if matches!(gaze, Gaze::Glance { .. }) { BLOCK_SECONDS / 2.0 } else { 0.0 };
            let mut submits = timed_submits(&space.model, &space.start, &self.contention);
            submits.iter_mut().for_each(|submit| submit.span_ms = submit.span_ms.map(|ms| ms * self.drift()));
            Ok(CandidateTiming { frame_ms: self.time(&candidate)?, submits })
        };
        candidates.map(timing).collect()
    }

    fn thinkers(&self) -> usize {
        1
    }
}

fn workbench() -> Workbench {
    Workbench { device: Capabilities::imagined(QueueLayout::Split), pass_ms: Default::default() }
}

/// The tuned settings, their true frame time, and the seconds that the search took of 16.
fn tuned(given: &Settings, contention: Contention) -> (Settings, f64, f64) {
    let workbench = workbench();
    let mut gpu = ImaginedGpu::new(&workbench, contention);
    let found = tune(&workbench, &mut gpu, given, None, [16.0; 2]).unwrap();
    let best = plainer::without_idle_changes(found.settings, given, &workbench.device).unwrap();
    (best.clone(), gpu.true_ms(&best), gpu.seconds())
}

#[test]
fn it_moves_passes_that_nobody_marked_and_leaves_a_pinned_one() {
    let (best, ms, seconds) = tuned(&settings_of(DEFERRED_ENGINE, &["pass.taa.queue=graphics"]), Contention::free());
    // With every marked pass hidden for free, the frame would still take 10.7 ms.
    assert!(ms < 9.6 && seconds < 20.0, "{ms} ms after {seconds} s");
    assert!(!best.on_compute.names().unwrap().contains(&"taa".into()));
}

#[test]
fn where_overlap_gains_nothing_it_moves_nothing_and_keeps_to_its_time() {
    let (best, _, seconds) = tuned(&settings_of(HOISTED_SHADOWS, &[]), Contention::shared());
    assert!(!best.use_async && seconds < 17.0, "{} after {seconds} s", best.strategy_label());
}

#[test]
fn a_schedule_that_is_already_the_best_is_left_as_it_is() {
    let given = settings_of(HOISTED_SHADOWS, &[]);
    assert_eq!(tuned(&given, Contention::free()).0.changes_from(&given), [""; 0]);
}

#[test]
fn on_a_gpu_that_it_has_to_learn_it_comes_near_the_best_despite_stalls_and_drift() {
    let workbench = workbench();
    let regret_percent = |seed| {
        let (given, mut gpu) =
            (settings_of(&random_frame(10, seed), &[]), ImaginedGpu::new(&workbench, untypical_gpu()));
        (gpu.stalls, gpu.drift_a_second, gpu.noise) = (0.05, 0.003, Rng::with_seed(seed));
        let found = tune(&workbench, &mut gpu, &given, None, [12.0; 2]).unwrap();
        // A search that knows the GPU.
        let (space, random) = (workbench.space(&given).unwrap(), &mut Rng::with_seed(seed));
        let start = space.shared(space.start.clone());
        let cooling = Cooling { steps: 6000, temperatures: [0.04, 0.002] };
        let best =
            best_met(&space.model, start, cooling, random, |it| frame_ms(&space.model, &it.schedule, &gpu.contention));
        100.0 * (gpu.true_ms(&found.settings) / best.ms - 1.0)
    };
    let regrets: Vec<_> = (1..=4).map(regret_percent).collect();
    assert!(regrets.iter().all(|regret| *regret < 1.0), "{regrets:?}");
}

#[test]
fn a_search_ends_early_once_nothing_is_left_to_try() {
    let (.., seconds) = tuned(&settings_of(TWO_READERS, &[]), Contention::free());
    assert!(seconds < 10.0, "{seconds} s");
}

#[test]
fn resources_that_are_slower_for_being_concurrent_go_back_to_exclusive() {
    let (workbench, given) = (workbench(), settings_of(HOISTED_SHADOWS, &["image_sharing=concurrent"]));
    let mut gpu = ImaginedGpu { concurrent_cost: 0.05, ..ImaginedGpu::new(&workbench, Contention::free()) };
    let found = tune(&workbench, &mut gpu, &given, None, [16.0; 2]).unwrap();
    assert!(found.settings.use_async && gpu.true_ms(&found.settings) < 7.2, "{} ms", gpu.true_ms(&found.settings));
}

#[test]
fn one_queue_gets_two_rounds_if_there_is_time_and_says_so_if_not() {
    let (workbench, plain) = (workbench(), settings_of(DEFERRED_ENGINE, &["async=off"]));
    let search = |seconds| {
        let mut gpu = ImaginedGpu::new(&workbench, Contention::typical());
        tune(&workbench, &mut gpu, &plain, None, seconds).unwrap()
    };
    assert_eq!(search([1.0, 16.0]).headway.unwrap().rounds, 2);
    let note = search([0.1; 2]).cut_short("one queue").unwrap();
    assert!(note.contains("cut short before its first round"), "{note}");

    // A fit that has had no rounds excuses none.
    let (unproved, mut gpu) = (search([0.1; 2]), ImaginedGpu::new(&workbench, Contention::typical()));
    assert_eq!(tune(&workbench, &mut gpu, &plain, Some(&unproved), [1.0, 16.0]).unwrap().headway.unwrap().rounds, 2);
}

#[test]
fn the_async_winners_order_can_become_the_best_on_one_queue() {
    let (workbench, plain) = (workbench(), settings_of(DEFERRED_ENGINE, &["async=off"]));
    let one_queue_ms = |earlier: Option<&Tuned>, seconds| {
        let mut gpu = ImaginedGpu::new(&workbench, untypical_gpu());
        let found = tune(&workbench, &mut gpu, &plain, earlier, [seconds; 2]).unwrap();
        (gpu.true_ms(&found.settings), found)
    };
    let (searched_ms, searched) = one_queue_ms(None, 6.0);
    let [alone_ms, lent_ms] = [None, Some(&searched)].map(|earlier| one_queue_ms(earlier, 0.0).0);
    assert!(lent_ms < 1.002 * searched_ms && lent_ms < 0.995 * alone_ms, "{searched_ms}, {alone_ms}, {lent_ms}");
}

#[test]
fn no_challenger_has_to_gain_more_than_half_a_percent() {
    assert!(contest::schedule_handicap(true, true, 1000) <= 1.005);
    let workbench = workbench();
    let plain = settings_of(TWO_READERS, &[]);
    let fussy = settings_of(TWO_READERS, &["events=on", "barriers=coarse", "frames_in_flight=3", "concurrent=depth"]);
    let mut gpu = ImaginedGpu::new(&workbench, Contention::free());
    let mut contest = Contest::new(&mut gpu, Some(&plain), plain.clone()).unwrap();
    let first_ms = 0.994 * contest.leader_ms;
    assert!(contest.follow_up(&fussy, first_ms).unwrap().has_won);
}

#[test]
fn a_stall_of_the_leader_seldom_lets_a_useless_switch_or_a_slower_form_win() {
    let (workbench, plain) = (workbench(), settings_of(TWO_READERS, &[]));
    let mut gpu = ImaginedGpu { stalls: 0.1, ..ImaginedGpu::new(&workbench, Contention::free()) };
    let mut contest = Contest::new(&mut gpu, Some(&plain), plain.clone()).unwrap();
    let useless = settings_of(TWO_READERS, &["api=legacy"]);
    let slower = settings_of(TWO_READERS, &["pass.gbuffer.cost_ms=3.2"]);
    for is_switch in [true, false] {
        let wins = |_: &usize| {
            contest.replace_leader(plain.clone()).unwrap();
            if is_switch { contest.meet(&useless).unwrap().has_won } else { contest.take_if_as_fast(&slower).unwrap() }
        };
        let won = (0..300).filter(wins).count();
        assert!(won < 15, "{won} of 300");
    }
}

#[test]
fn a_stall_of_a_faster_challenger_seldom_makes_it_lose() {
    let (workbench, plain) = (workbench(), settings_of(TWO_READERS, &[]));
    let mut gpu = ImaginedGpu { stalls: 0.1, ..ImaginedGpu::new(&workbench, Contention::free()) };
    let mut contest = Contest::new(&mut gpu, Some(&plain), plain.clone()).unwrap();
    let faster = settings_of(TWO_READERS, &["pass.gbuffer.cost_ms=2.88"]);
    let loses = |_: &usize| {
        contest.replace_leader(plain.clone()).unwrap();
        !contest.meet(&faster).unwrap().has_won
    };
    let lost = (0..300).filter(loses).count();
    assert!(lost < 15, "{lost} of 300");
}

#[test]
fn a_healthy_challenger_takes_over_from_a_faulty_leader_with_its_own_time() {
    let (workbench, plain) = (workbench(), settings_of(TWO_READERS, &[]));
    let mut gpu = ImaginedGpu { faulty: Some(plain.clone()), ..ImaginedGpu::new(&workbench, Contention::free()) };
    let mut contest = Contest::new(&mut gpu, Some(&plain), plain.clone()).unwrap();
    assert!(contest.challenge(&settings_of(TWO_READERS, &["api=legacy"])).unwrap().has_won);
    assert!(contest.leader_ms.is_normal() && !contest.meet(&plain).unwrap().has_won);
    assert!(contest.challenge(&settings_of(TWO_READERS, &["concurrent=depth"])).unwrap().has_won);
}

#[test]
fn the_answer_names_what_to_change_and_why() {
    let (given, one_queue) = (["async=off"], ["async=off", "schedule=overlap"]);
    let settings = [&one_queue[..], &given, &["concurrent=depth"]].map(|it| settings_of(TWO_READERS, it));
    let measured = Measured::default();
    let finalists = [(0, 6.0), (1, 6.0), (2, 4.0)].map(|(index, frame_ms)| Finalist {
        settings: &settings[index],
        measured: &measured,
        frame_ms,
    });
    let explained = |verdict| {
        let ruling = AdviceRuling { verdict, chosen: 2, against_given: None, against_one_queue: None };
        explain::explain(&workbench(), &Contention::free(), &Default::default(), finalists, ruling).unwrap()
    };
    for unsure in [Verdict::Inconclusive, Verdict::Faulty].map(explained) {
        let mut told = unsure.topics.iter().flat_map(|topic| &topic.sentences);
        assert!(
            unsure.overlap_reached_percent.is_none() && !told.any(|it| it.contains("overlap") || it.contains("about"))
        );
    }
    let noisy = |ms: [f64; 6]| Measured { samples_ms: ms.into(), frame_ms: ms[0], ..Measured::default() };
    let [one, advised] = [[6.0; 6], [4.0, 7.0, 4.0, 7.0, 4.0, 7.0]].map(noisy);
    let against_one_queue = Contrast::between(&one, &advised, &one, 0.0, &[]);
    let ruling = AdviceRuling { verdict: Verdict::Faster, chosen: 2, against_given: None, against_one_queue };
    let unshown = explain::explain(&workbench(), &Contention::free(), &Default::default(), finalists, ruling).unwrap();
    assert_eq!(unshown.overlap_reached_percent, None);

    let explanation = explained(Verdict::Faster);
    let told: Vec<_> = explanation.topics.iter().flat_map(|topic| topic.sentences.clone()).collect();
    assert_eq!(told[..2], ["Move culling to the compute queue.", "Make depth CONCURRENT."]);
    assert_eq!(told[2], "Run culling beside gbuffer: about 2.00 ms.");
    assert!(told[3].starts_with("While depth is EXCLUSIVE, gbuffer waits for culling"), "{}", told[3]);
    assert_eq!(
        (explanation.critical_path, explanation.overlap_reached_percent),
        (vec!["prepass".into(), "gbuffer".into()], Some(100.0))
    );
}

/// The sentences on why the second of two settings took 4 ms and the first 5, with these times for one submit.
fn why(frame: &str, settings: [&[&str]; 2], submit_ms: [f64; 2], screening: &switches::Screening) -> Vec<String> {
    let submit =
        |end_ms| Bar { frame: 0, queue: 1, queue_name: "compute".into(), start_ms: 0.0, end_ms, passes: "ssao".into() };
    let measured = submit_ms.map(|ms| Measured { timeline: vec![submit(ms)], ..Measured::default() });
    let settings = settings.map(|it| settings_of(frame, it));
    let finalists = [(0, 5.0), (0, 5.0), (1, 4.0)].map(|(index, frame_ms)| Finalist {
        settings: &settings[index],
        measured: &measured[index],
        frame_ms,
    });
    let ruling = AdviceRuling { verdict: Verdict::Faster, chosen: 2, against_given: None, against_one_queue: None };
    let explanation = explain::explain(&workbench(), &Contention::free(), screening, finalists, ruling).unwrap();
    explanation.topics.into_iter().find(|topic| topic.title == "Why").unwrap().sentences
}

#[test]
fn a_switch_is_explained_by_the_submit_that_it_shortens_only_if_nothing_else_changes() {
    let first =
        |given, submit_ms| why(HOISTED_SHADOWS, [given, &["barriers=full"]], submit_ms, &Default::default()).remove(0);
    assert_eq!(first(&[], [2.25, 1.0]), "The submit of ssao then takes 1.00 ms, where it took 2.25.");
    assert!(first(&[], [1.1, 1.0]).starts_with("Run ssao beside"));
    assert!(first(&["serialize=on"], [2.25, 1.0]).starts_with("While serialize is on"));
    assert!(first(&["async=off"], [2.25, 1.0]).starts_with("Run ssao beside"));
}

#[test]
fn a_switch_among_other_changes_is_told_with_what_it_gained_when_it_was_tried() {
    let (workbench, chosen) = (workbench(), settings_of(HOISTED_SHADOWS, &[]));
    let mut gpu = ImaginedGpu::new(&workbench, Contention::free());
    let (mut contest, mut screening) =
        (Contest::new(&mut gpu, Some(&chosen), chosen.clone()).unwrap(), switches::Screening::default());
    screening.run(&workbench, &mut contest).unwrap();
    let lost = gpu.true_ms(&settings_of(HOISTED_SHADOWS, &["frames_in_flight=1"])) / gpu.true_ms(&chosen) - 1.0;
    let told = why(HOISTED_SHADOWS, [&["async=off", "frames_in_flight=1"], &[]], [1.0; 2], &screening);
    assert_eq!(told[0], format!("frames_in_flight=2 gained {:.2} ms when it was tried.", 4.0 * lost));

    // From the other side the switch is kept, and gains as much.
    let (waiting, mut kept) = (settings_of(HOISTED_SHADOWS, &["frames_in_flight=1"]), switches::Screening::default());
    let mut contest = Contest::new(&mut gpu, Some(&waiting), waiting.clone()).unwrap();
    kept.run(&workbench, &mut contest).unwrap();
    let gain = kept.gain_percent("frames_in_flight", ["1", &contest.leader.frames_in_flight.to_string()]).unwrap();
    assert!((gain - 100.0 * lost).abs() < 0.1, "{gain}% against {lost}");
}

#[test]
fn a_kept_switch_is_taken_back_unless_it_still_pays() {
    let (workbench, plain) = (workbench(), settings_of(HOISTED_SHADOWS, &[]));
    for is_needed in [false, true] {
        let (lucky, mut screening) = (settings_of(HOISTED_SHADOWS, &["api=legacy"]), switches::Screening::default());
        let faulty = is_needed.then(|| plain.clone());
        let mut gpu = ImaginedGpu { faulty, ..ImaginedGpu::new(&workbench, Contention::free()) };
        let mut contest = Contest::new(&mut gpu, Some(&plain), lucky.clone()).unwrap();
        screening.try_taking_back(&workbench, &mut contest, &plain).unwrap();
        assert_eq!(&contest.leader, if is_needed { &lucky } else { &plain });
        let fate = if is_needed { "shortened the frame: api=legacy" } else { "too little difference: api=legacy" };
        assert!(screening.sentences("").concat().contains(fate), "{:?}", screening.sentences(""));
    }
}

#[test]
fn a_gain_that_is_owed_to_the_labs_own_pass_or_to_nothing_known_is_said_to_be() {
    let frame = "scene = 'none'\npass = [{ name = 'sim', kind = 'compute', cost_ms = 5, writes = ['state'] }]";
    let told = |chosen| why(frame, [&["async=off"], chosen], [1.0; 2], &Default::default());
    assert!(
        told(&["on_compute=sim"])[0].starts_with("Run sim beside blank (the lab's own pass)"),
        "{:?}",
        told(&["on_compute=sim"])
    );
    assert_eq!(
        told(&["async=off", "api=legacy"]),
        ["The gain is measured, but the model of this frame does not show its cause."]
    );
}
