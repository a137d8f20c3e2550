use super::ceiling::ceiling;
use super::contention::Assumption;
use super::fit::{Fit, Reading, TimedSubmit};
use super::roles::{Pause, Role};
use super::simulation::{frame_ms, frame_ms_range, predict, searched};
use super::steps::queue_up;
use super::*;
use crate::engine::planning::steady_state;

use crate::gpu::info::Capabilities;
use crate::scene::{self, Output, placement};
use crate::settings::Settings;
use crate::settings::config::Config;
use crate::sync::graph::Bottleneck;
use crate::sync::strategy::{COMPUTE, GRAPHICS, QueueLayout};
use fastrand::Rng;
use std::collections::BTreeSet;

pub const HOISTED_SHADOWS: &str = include_str!("../../../tests/frames/hoisted-shadows.toml");
pub const DEFERRED_ENGINE: &str = include_str!("../../../tests/frames/deferred-engine.toml");

pub fn settings_of(config: &str, assignments: &[&str]) -> Settings {
    let mut settings = Config::parse("frame.toml", config).unwrap().over(Settings::default());
    assignments.iter().for_each(|assignment| settings.assign(assignment).unwrap());
    settings
}

/// The model of a config, the schedule that it runs with, and its passes' names.
pub fn modelled(config: &str, assignments: &[&str]) -> (FrameModel, FrameSchedule, Vec<String>) {
    let device = Capabilities::imagined(QueueLayout::Split);
    let frame = scene::declare(&settings_of(config, assignments), &device, &Output::default()).unwrap();
    let (model, schedule) = placement::model(&frame);
    (model, schedule, placement::pass_names(&frame))
}

#[track_caller]
fn assert_near(ms: f64, expected: f64) {
    assert!((ms - expected).abs() < 0.11, "{ms} is not {expected}");
}

#[test]
fn the_default_order_leaves_the_shadows_where_they_cover_ssao_and_takes_them_there() {
    let shadows = HOISTED_SHADOWS.lines().find(|line| line.contains("\"shadows\"")).unwrap();
    let listed_first = HOISTED_SHADOWS.replace(shadows, "").replace("pass = [", &format!("pass = [{shadows}"));
    for config in [HOISTED_SHADOWS, &listed_first] {
        let (model, schedule, names) = modelled(config, &[]);
        let order: Vec<_> =
            schedule.order.iter().map(|&pass| &*names[pass]).filter(|it| *it != "ssao" && *it != "blank").collect();
        assert_eq!(order, ["prepass", "gbuffer", "shadows", "lighting"]);
        assert_near(frame_ms(&model, &schedule, &Contention::free()), 7.0);
    }
    let (model, written, _) = modelled(&listed_first, &["schedule=declared"]);
    assert_near(frame_ms(&model, &written, &Contention::free()), 8.0);
}

#[test]
fn the_default_order_takes_an_overlap_that_only_other_gpus_than_the_typical_one_would_gain_from() {
    let config = "scene = 'none'
        pass = [
            { name = 'prepass', kind = 'raster', bound = 'vertices', cost_ms = 1, writes = 'depth' },
            { name = 'shadow', kind = 'raster', bound = 'vertices', cost_ms = 1, writes = 'shadows' },
            { name = 'hiz', kind = 'compute', cost_ms = 0.2, reads = 'depth', writes = 'pyramid' },
            { name = 'ssao', kind = 'compute', cost_ms = 0.6, async = true, reads = 'depth', writes = 'occlusion' },
            { name = 'forward', kind = 'raster', cost_ms = 6, reads = ['occlusion', 'shadows'], writes = 'color' },
        ]";
    let free_ms = |assignments| {
        let (model, schedule, _) = modelled(config, assignments);
        frame_ms(&model, &schedule, &Contention::free())
    };
    assert_near(free_ms(&["schedule=declared"]) - free_ms(&[]), 0.6);
}

#[test]
fn overlap_gains_all_where_it_is_free_and_nothing_where_the_gpu_is_shared() {
    let (model, schedule, _) = modelled(HOISTED_SHADOWS, &[]);
    let [best, worst] = frame_ms_range(&model, &schedule);
    assert_near(best, 7.0);
    assert_near(worst, 8.0);
    frame_ms_range(&model, &modelled(HOISTED_SHADOWS, &["async=off"]).1)
        .into_iter()
        .for_each(|ms| assert_near(ms, 8.0));
}

pub const TWO_READERS: &str = r#"scene = "none"
frames_in_flight = 1
schedule = "declared"
pass = [
    { name = "prepass", kind = "raster", cost_ms = 1, writes = ["depth"] },
    { name = "culling", kind = "compute", cost_ms = 2, reads = ["depth"], async = true },
    { name = "gbuffer", kind = "raster", cost_ms = 3, reads = ["depth"] },
]"#;

#[test]
fn two_readers_run_at_once_only_if_the_resource_is_concurrent() {
    let gbuffer_starts = |assignments: &[&str]| {
        let (model, schedule, _) = modelled(TWO_READERS, assignments);
        let waits: Vec<_> =
            model.ownership_waits(&schedule).iter().map(|wait| [wait.reader, wait.needs.pass]).collect();
        (predict(&model, &schedule, &Contention::free()).spans[2][0].round(), waits)
    };
    assert_eq!(gbuffer_starts(&[]), (3.0, vec![[2, 1]]));
    assert_eq!(gbuffer_starts(&["concurrent=depth"]), (1.0, vec![]));
}

#[test]
fn the_ceiling_follows_dependencies_across_frames() {
    let (model, _, names) = modelled(DEFERRED_ENGINE, &[]);
    let limits = ceiling(&model, 2);
    let path: Vec<_> = limits.critical_path.iter().map(|&pass| &*names[pass]).take(7).collect();
    assert_eq!(path, ["upload", "skinning", "depth prepass", "gbuffer", "ssao", "ssao blur", "lighting"]);
    assert_near(limits.serial_ms, 12.85);
    assert_near(limits.critical_path_ms, 8.84);
    // The next prepass overwrites the depth, which TAA is the last to read.
    assert_near(limits.least_ms, 0.9 + 2.2 + 0.9 + 0.25 + 2.0 + 0.7 + 0.5);
    assert_near(ceiling(&model, 1).least_ms, limits.critical_path_ms);
}

#[test]
fn thin_passes_and_copies_do_not_all_run_at_once() {
    let passes =
        (0..64).map(|it| format!("{{ name = 'pass {it}', kind = 'compute', cost_ms = 1, writes = ['image {it}'] }},"));
    let (mut model, schedule, _) = modelled(&format!("scene = 'none'\npass = [{}]", passes.collect::<String>()), &[]);
    let queues = model.families.len() as f64;
    for (bottleneck, least_ms) in
        [(Bottleneck::ThinDispatch, 2.0), (Bottleneck::ThinDraw, 2.0), (Bottleneck::Copy, 64.0 / queues)]
    {
        model.passes.iter_mut().for_each(|pass| pass.bottleneck = bottleneck);
        assert_near(ceiling(&model, 2).least_ms, least_ms);
        assert!(frame_ms(&model, &schedule, &Contention::free()) >= least_ms);
    }
}

#[test]
fn random_schedules_keep_every_dependency_and_every_pin_and_none_beats_the_ceiling() {
    let (model, written, _) = modelled(DEFERRED_ENGINE, &["pass.taa.queue=graphics", "pass.ssao.queue=compute"]);
    let (least_ms, random) = (ceiling(&model, 3).least_ms, &mut Rng::with_seed(1));
    let mut schedule = moves::random_schedule(&model, &written, random);
    for _ in 0..500 {
        schedule = moves::neighbour(&model, &schedule, random);
        assert_eq!(ordering::first_violation(&model, &schedule.order), None);
        assert_eq!((schedule.queues[18], schedule.queues[8], schedule.queues[3]), (GRAPHICS, COMPUTE, GRAPHICS));
        assert!(frame_ms(&model, &schedule, &Contention::free()) >= least_ms);
    }
}

/// Seeded kinds, costs and dependencies, some of them on the last frame.
pub fn random_frame(passes: usize, seed: u64) -> String {
    let random = &mut Rng::with_seed(seed);
    let pass = |index: usize| {
        let kinds = [("raster", "fill"), ("raster", "vertices"), ("compute", "arithmetic"), ("compute", "occupancy")];
        let (kind, bound) = random.choice(kinds).unwrap();
        let earlier = [2, 4].map(|most| index.checked_sub(random.usize(most - 1..=2 * most)));
        let inputs = earlier.into_iter().flatten().chain((random.u8(..8) == 0).then(|| random.usize(index..passes)));
        let reads = Vec::from_iter(BTreeSet::from_iter(inputs.map(|it| format!("image {it}"))));
        let cost_ms = 0.2 + random.f64();
        format!(
            "{{ name = 'pass {index}', kind = '{kind}', bound = '{bound}', cost_ms = {cost_ms}, reads = {reads:?}, writes = ['image {index}'] }},"
        )
    };
    format!("scene = 'none'\npass = [{}]", (0..passes).map(pass).collect::<String>())
}

/// What a GPU with this `contention` would report of a frame.
pub fn timed_submits(model: &FrameModel, schedule: &FrameSchedule, contention: &Contention) -> Vec<TimedSubmit> {
    let (queued, spans) = (queue_up(model, schedule), predict(model, schedule, contention).spans);
    let mut submits = Vec::new();
    for passes in queued.queues.iter().flat_map(|queue| queue.chunk_by(|_, next| next.pause != Some(Pause::Submit))) {
        let (first, end_ms) = (passes[0].pass, passes.iter().map(|it| spans[it.pass][1]).fold(0.0, f64::max));
        submits.push(TimedSubmit {
            queue: schedule.queues[first],
            passes: passes.len(),
            span_ms: [spans[first][0], end_ms],
        });
    }
    submits
}

/// A GPU on which draws and dispatches do not slow each other, but vertices and pixels do.
pub fn untypical_gpu() -> Contention {
    let mut gpu = Contention::typical();
    for (draw, by) in Role::all().filter(|role| role.draws()).flat_map(|draw| Role::all().map(move |by| (draw, by))) {
        gpu.set(Assumption::Speed([draw, by]), if by.draws() { 0.5 } else { 1.0 });
    }
    gpu
}

#[test]
fn the_model_nearly_always_cuts_a_schedule_into_the_submits_that_the_planner_does() {
    let (device, random) = (Capabilities::imagined(QueueLayout::Split), &mut Rng::with_seed(5));
    let agrees = |seed: &u64| {
        let frame = scene::declare(&settings_of(&random_frame(14, *seed), &[]), &device, &Output::default()).unwrap();
        let (model, written) = placement::model(&frame);
        let shared = FrameSchedule { concurrent: model.shareable(), ..written };
        let schedule = moves::random_schedule(&model, &shared, random);
        let settings = placement::spelled_out(&frame, &schedule);
        let plan = steady_state(&settings, &device, &Output::default(), &[]).unwrap().1.submitted;
        let mut planned: Vec<_> = plan.submits.iter().map(|it| (it.queue, it.passes().count())).collect();
        planned.sort_by_key(|(queue, _)| *queue);
        timed_submits(&model, &schedule, &Contention::free()).iter().map(|it| (it.queue, it.passes)).eq(planned)
    };
    let agreeing = (0..60).filter(agrees).count();
    assert!(agreeing >= 54, "{agreeing}");
}

#[test]
fn a_wait_is_for_the_whole_submit_and_not_for_the_pass_that_it_needs() {
    let config = "scene = 'none'
        frames_in_flight = 1
        schedule = 'overlap'
        order = 'pixels+shadows+fog'
        pass = [
            { name = 'pixels', kind = 'raster', bound = 'fill', cost_ms = 3, writes = 'color' },
            { name = 'shadows', kind = 'raster', bound = 'vertices', cost_ms = 1, writes = 'depth' },
            { name = 'fog', kind = 'compute', cost_ms = 1, async = true, reads = 'depth', writes = 'haze' },
        ]";
    let (model, schedule, _) = modelled(config, &[]);
    let spans = predict(&model, &schedule, &Contention::free()).spans;
    assert_near(spans[1][1], 1.0);
    assert_near(spans[2][0], 3.0);
}

#[test]
fn a_dead_heat_holds_a_dispatch_up_and_a_clear_lead_does_not() {
    let config = "scene = 'none'
        frames_in_flight = 1
        schedule = 'declared'
        pass = [
            { name = 'depth', kind = 'raster', cost_ms = 1, writes = 'depth' },
            { name = 'ssao', kind = 'compute', cost_ms = 0.5, async = true, reads = 'depth', writes = 'occlusion' },
            { name = 'lead', kind = 'raster', bound = 'vertices', cost_ms = 0.1, writes = 'shadows' },
            { name = 'sky', kind = 'raster', bound = 'fill', cost_ms = 2, writes = 'color' },
        ]";
    let mut gpu = Contention::free();
    gpu.set(Assumption::DeadHeat([Role::AsyncArithmetic, Role::Fill]), 0.5);
    let ssao_ms = |order: [usize; 2]| {
        let (model, mut schedule, _) = modelled(config, &[]);
        schedule.order[2..4].copy_from_slice(&order);
        let [start, end] = predict(&model, &schedule, &gpu).spans[1];
        end - start
    };
    assert_near(ssao_ms([3, 2]), 1.5);
    assert_near(ssao_ms([2, 3]), 0.5);
}

#[test]
fn fitting_learns_another_gpu_and_submits_teach_it_more_than_frame_times_do() {
    let (model, written, _) = modelled(DEFERRED_ENGINE, &["image_sharing=concurrent"]);
    let (truth, random) = (untypical_gpu(), &mut Rng::with_seed(2));
    let schedules: Vec<_> = (0..70).map(|_| moves::random_schedule(&model, &written, random)).collect();
    let (seen, unseen) = schedules.split_at(10);
    let mean_miss = |contention: &Contention| {
        let miss = |it| (frame_ms(&model, it, contention) / frame_ms(&model, it, &truth) - 1.0).abs();
        unseen.iter().map(miss).sum::<f64>() / unseen.len() as f64
    };
    let fitted = |has_submits: bool| {
        let read = |it| {
            let submits = if has_submits { timed_submits(&model, it, &truth) } else { Vec::new() };
            Reading::new(queue_up(&model, it), frame_ms(&model, it, &truth), &submits, 1.0)
        };
        let (readings, mut fit) = (Vec::from_iter(seen.iter().map(read)), Fit::new(&model, &Contention::typical()));
        readings.iter().cycle().take(600).for_each(|reading| fit.learn(&model, reading));
        mean_miss(&fit.contention)
    };
    let [before, by_frames, by_submits] = [mean_miss(&Contention::typical()), fitted(false), fitted(true)];
    assert!(by_frames < before && by_submits < by_frames.min(before / 2.0), "{before}, {by_frames}, {by_submits}");
}

#[test]
fn doubted_fits_agree_with_the_readings_again_and_differ_more_on_what_has_not_been_measured() {
    let ((model, written, _), truth) = (modelled(DEFERRED_ENGINE, &[]), untypical_gpu());
    let shared = FrameSchedule { concurrent: model.shareable(), ..written };
    let unseen = FrameSchedule { queues: model.all_moved(), ..shared.clone() };
    let true_ms = frame_ms(&model, &shared, &truth);
    let reading = Reading::new(queue_up(&model, &shared), true_ms, &timed_submits(&model, &shared, &truth), 1.0);
    let learned = |mut fit: Fit| {
        (0..300).for_each(|_| fit.learn(&model, &reading));
        fit
    };
    let settled = learned(Fit::new(&model, &Contention::typical()));
    let doubted = |seed| {
        let mut fit = settled.clone();
        fit.doubt(Rng::with_seed(seed));
        learned(fit).contention
    };
    let fits: Vec<_> = (0..6).map(doubted).collect();
    let [seen_miss, unseen_scatter] = [(&shared, &truth), (&unseen, &settled.contention)].map(|(schedule, against)| {
        let off = |fit| (frame_ms(&model, schedule, fit) / frame_ms(&model, schedule, against) - 1.0).abs();
        fits.iter().map(off).sum::<f64>() / fits.len() as f64
    });
    assert!(seen_miss < 0.003 && unseen_scatter > 0.01, "{seen_miss}, {unseen_scatter}");
}

#[test]
fn retiming_keeps_every_dependency_and_pin_and_mostly_changes_something() {
    let (model, written, _) = modelled(DEFERRED_ENGINE, &["pass.taa.queue=graphics", "pass.ssao.queue=compute"]);
    let (gpu, random) = (Contention::typical(), &mut Rng::with_seed(1));
    let mut schedule = FrameSchedule { concurrent: model.shareable(), ..written };
    let mut met = BTreeSet::new();
    for _ in 0..500 {
        let timetable = searched(&model, &queue_up(&model, &schedule), &gpu, f64::INFINITY).timetable.unwrap();
        schedule = retiming::neighbour(&model, &schedule, &timetable, random);
        assert_eq!(ordering::first_violation(&model, &schedule.order), None);
        assert!(model.passes.iter().zip(&schedule.queues).all(|(pass, queue)| pass.allowed.contains(queue)));
        assert_eq!(schedule.order.last(), Some(&(model.passes.len() - 1)));
        met.insert(steps::signature(&model, &schedule));
    }
    assert!(met.len() > 250, "{}", met.len());
}
