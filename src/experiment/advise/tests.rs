//! The search on an imagined GPU, which is the model under other assumptions than the search starts from.

use super::*;
use crate::experiment::comparison::Measured;
use crate::gpu::info::Capabilities;
use crate::sync::model::Contention;
use crate::sync::model::simulation::frame_ms;
use crate::sync::model::tests::{DEFERRED_ENGINE, HOISTED_SHADOWS, TWO_READERS, settings_of};
use crate::sync::strategy::QueueLayout;
use stopwatch::Stopwatch;

const BLOCK_SECONDS: f64 = 0.08;

struct ImaginedGpu<'a> {
    workbench: &'a Workbench,
    contention: Contention,
    blocks: usize,
    noise: fastrand::Rng,
}

impl ImaginedGpu<'_> {
    fn true_ms(&self, settings: &Settings) -> f64 {
        let space = self.workbench.space(settings).unwrap();
        frame_ms(&space.model, &space.start, &self.contention)
    }
}

impl Stopwatch for ImaginedGpu<'_> {
    fn time(&mut self, candidate: &Settings, _: Option<f64>) -> Result<f64> {
        self.blocks += 1;
        Ok(self.true_ms(candidate) * (1.0 + 0.001 * (self.noise.f64() - 0.5)))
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
    let mut gpu = ImaginedGpu { workbench: &workbench, contention, blocks: 0, noise: fastrand::Rng::with_seed(4) };
    let found = tune(&workbench, &mut gpu, given, 16.0).unwrap().settings;
    let best = plainer::without_idle_changes(found, given, &workbench.device).unwrap();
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
fn where_overlap_gains_nothing_it_moves_nothing_and_stops_early() {
    let (best, _, seconds) = tuned(&settings_of(HOISTED_SHADOWS, &[]), Contention::SHARED);
    assert!(!best.use_async && seconds < 10.0, "{} after {seconds} s", best.strategy_label());
}

#[test]
fn a_schedule_that_is_already_the_best_is_left_as_it_is() {
    let given = settings_of(HOISTED_SHADOWS, &[]);
    assert_eq!(tuned(&given, Contention::FREE).0.changes_from(&given), [""; 0]);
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
    let explanation = explain::explain(&workbench(), &Contention::FREE, finalists, None).unwrap();
    let told: Vec<_> = explanation.topics.iter().flat_map(|topic| topic.sentences.clone()).collect();
    assert_eq!(told[..2], ["Move culling to the compute queue.", "Make depth CONCURRENT."]);
    assert_eq!(told[2], "Run culling beside gbuffer: about 2.00 ms.");
    assert!(told[3].starts_with("While depth is EXCLUSIVE, gbuffer waits for culling"), "{}", told[3]);
    assert_eq!(
        (explanation.critical_path, explanation.overlap_reached_percent),
        (vec!["prepass".into(), "gbuffer".into()], Some(100.0))
    );
}
