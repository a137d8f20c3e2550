//! The search on an imagined GPU, which is the model under other assumptions than the search starts from.

use super::*;
use crate::experiment::comparison::Measured;
use crate::gpu::info::Capabilities;
use crate::sync::model::Contention;
use crate::sync::model::simulation::frame_ms;
use crate::sync::model::tests::{DEFERRED_ENGINE, HOISTED_SHADOWS, TWO_READERS, settings_of};
use crate::sync::strategy::QueueLayout;
use contest::Contest;
use stopwatch::Stopwatch;

const BLOCK_SECONDS: f64 = 0.08;

struct ImaginedGpu<'a> {
    workbench: &'a Workbench,
    contention: Contention,
    /// What no model sees: a pass that uses a CONCURRENT resource takes this share longer.
    concurrent_cost: f64,
    /// The share of the blocks that a stall makes a tenth longer.
    stalls: f64,
    blocks: usize,
    noise: fastrand::Rng,
}

impl<'a> ImaginedGpu<'a> {
    fn new(workbench: &'a Workbench, contention: Contention, concurrent_cost: f64) -> Self {
        Self { workbench, contention, concurrent_cost, stalls: 0.0, blocks: 0, noise: fastrand::Rng::with_seed(4) }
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
    fn time(&mut self, candidate: &Settings, _: Option<f64>) -> Result<f64> {
        self.blocks += 1;
        let stall = if self.stalls > 0.0 && self.noise.f64() < self.stalls { 1.1 } else { 1.0 };
        Ok(self.true_ms(candidate) * stall * (1.0 + 0.001 * (self.noise.f64() - 0.5)))
    }

    fn seconds(&self) -> f64 {
        self.blocks as f64 * BLOCK_SECONDS
    }

    fn runs_a_second(&self, _: usize, _: &dyn Fn() -> f64) -> f64 {
        1000.0
    }
}

fn workbench() -> Workbench {
    Workbench { device: Capabilities::imagined(QueueLayout::Split), pass_ms: Default::default() }
}

/// The tuned settings, their true frame time, and the seconds that the search took of 16.
fn tuned(given: &Settings, contention: Contention) -> (Settings, f64, f64) {
    let workbench = workbench();
    let mut gpu = ImaginedGpu::new(&workbench, contention, 0.0);
    let mut found = tune(&workbench, &mut gpu, given, [16.0; 2]).unwrap();
    found.climb_on(&workbench, &mut gpu, given, 16.0).unwrap();
    let best = plainer::without_idle_changes(found.settings, given, &workbench.device).unwrap();
    (best.clone(), gpu.true_ms(&best), gpu.seconds())
}

#[test]
fn it_moves_passes_that_nobody_marked_and_leaves_a_pinned_one() {
    let (best, ms, seconds) = tuned(&settings_of(DEFERRED_ENGINE, &["pass.taa.queue=graphics"]), Contention::FREE);
    // With every marked pass hidden for free, the frame would still take 10.7 ms.
    assert!(ms < 9.6 && seconds < 20.0, "{ms} ms after {seconds} s");
    assert!(!best.on_compute.names().unwrap().contains(&"taa".into()));
}

#[test]
fn where_overlap_gains_nothing_it_moves_nothing_and_keeps_to_its_time() {
    let (best, _, seconds) = tuned(&settings_of(HOISTED_SHADOWS, &[]), Contention::SHARED);
    assert!(!best.use_async && seconds < 17.0, "{} after {seconds} s", best.strategy_label());
}

#[test]
fn a_schedule_that_is_already_the_best_is_left_as_it_is() {
    let given = settings_of(HOISTED_SHADOWS, &[]);
    assert_eq!(tuned(&given, Contention::FREE).0.changes_from(&given), [""; 0]);
}

/// Ten passes with seeded kinds, costs and dependencies.
fn small_frame(seed: u64) -> Settings {
    let mut random = fastrand::Rng::with_seed(seed);
    let pass = |index: usize| {
        let kind = if random.bool() { "raster" } else { "compute" };
        let reads = index.checked_sub(random.usize(2..6)).map(|it| format!("'image {it}'")).unwrap_or_default();
        let cost_ms = 0.2 + random.f64();
        format!(
            "{{ name = 'pass {index}', kind = '{kind}', cost_ms = {cost_ms}, reads = [{reads}], writes = ['image {index}'] }},"
        )
    };
    settings_of(&format!("scene = 'none'\npass = [{}]", (0..10).map(pass).collect::<String>()), &[])
}

#[test]
fn the_last_climb_gains_by_measurement_alone_and_loses_nothing_to_stalls() {
    let workbench = workbench();
    let gain_percent = |seed| {
        let (given, mut gpu) = (small_frame(seed), ImaginedGpu::new(&workbench, Contention::typical(), 0.1));
        (gpu.stalls, gpu.noise) = (0.1, fastrand::Rng::with_seed(seed));
        // With no rounds, all that there is to gain is left to the climb.
        let mut found = tune(&workbench, &mut gpu, &given, [0.0; 2]).unwrap();
        let before_ms = gpu.true_ms(&found.settings);
        found.climb_on(&workbench, &mut gpu, &given, 16.0).unwrap();
        assert!(gpu.seconds() < 17.0, "{} s", gpu.seconds());
        100.0 * (1.0 - gpu.true_ms(&found.settings) / before_ms)
    };
    let gains: Vec<_> = (1..=10).map(gain_percent).collect();
    assert!(
        gains.iter().all(|gain| *gain >= 0.0) && gains.iter().filter(|gain| **gain > 0.5).count() >= 6,
        "{gains:?}"
    );
}

#[test]
fn one_queue_gets_two_rounds_if_there_is_time_and_says_so_if_not() {
    let (workbench, plain) = (workbench(), settings_of(DEFERRED_ENGINE, &["async=off"]));
    let search = |seconds| {
        let mut gpu = ImaginedGpu::new(&workbench, Contention::typical(), 0.0);
        tune(&workbench, &mut gpu, &plain, seconds).unwrap()
    };
    assert_eq!(search([16.0 * ON_ONE_QUEUE, 0.0]).headway.unwrap().rounds, 1);
    assert_eq!(search([16.0 * ON_ONE_QUEUE, 16.0 * MOST_ON_ONE_QUEUE]).headway.unwrap().rounds, 2);
    let note = search([0.1; 2]).cut_short("one queue").unwrap();
    assert!(note.contains("cut short before its first round"), "{note}");
}

#[test]
fn the_async_winners_order_can_become_the_best_on_one_queue() {
    let (workbench, rival) = (workbench(), settings_of(DEFERRED_ENGINE, &[]));
    let plain = settings_of(DEFERRED_ENGINE, &["async=off", "schedule=declared"]);
    let mut gpu = ImaginedGpu::new(&workbench, Contention::FREE, 0.0);
    let mut found =
        Tuned { settings: plain.clone(), contention: Contention::FREE, sentences: Vec::new(), headway: None };
    found.meet_on_one_queue(&workbench, &mut gpu, &plain, &rival).unwrap();
    assert!(!found.settings.use_async && gpu.true_ms(&found.settings) < 0.99 * gpu.true_ms(&plain));
}

#[test]
fn no_challenger_has_to_gain_more_than_half_a_percent() {
    assert!(contest::schedule_handicap(true, true, 1000) <= 1.005);
    let workbench = workbench();
    let plain = settings_of(TWO_READERS, &[]);
    let fussy = settings_of(TWO_READERS, &["events=on", "barriers=coarse", "frames_in_flight=3", "concurrent=depth"]);
    let mut gpu = ImaginedGpu::new(&workbench, Contention::FREE, 0.0);
    let mut contest = Contest::new(&mut gpu, Some(&plain), plain.clone()).unwrap();
    let first_ms = 0.994 * contest.leader_ms;
    assert!(contest.follow_up(&fussy, first_ms).unwrap().has_won);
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
        explain::explain(&workbench(), &Contention::FREE, finalists, ruling).unwrap()
    };
    for unsure in [Verdict::Inconclusive, Verdict::Faulty].map(explained) {
        let mut told = unsure.topics.iter().flat_map(|topic| &topic.sentences);
        assert!(
            unsure.overlap_reached_percent.is_none() && !told.any(|it| it.contains("overlap") || it.contains("about"))
        );
    }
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
