use super::*;
use crate::engine::planning::steady_state;
use crate::gpu::info::Capabilities;
use crate::scene::{self, Output};
use crate::sync::checker;
use crate::sync::model::moves;
use crate::sync::model::tests::{DEFERRED_ENGINE, HOISTED_SHADOWS, settings_of};
use crate::sync::plan::Plan;
use crate::sync::planner::tests::bench::random_strategy;
use crate::sync::strategy::QueueLayout;

fn declared(settings: &Settings) -> Frame {
    scene::declare(settings, &Capabilities::imagined(QueueLayout::Split), &Output::default()).unwrap()
}

fn planned(settings: &Settings) -> std::sync::Arc<Plan> {
    let device = Capabilities::imagined(QueueLayout::Split);
    steady_state(settings, &device, &Output::default(), &[]).unwrap().1.described
}

fn passes_on(plan: &Plan, queue: QueueId) -> Vec<&str> {
    plan.submits.iter().filter(|it| it.queue == queue).flat_map(|it| it.passes()).map(|pass| &*pass.name).collect()
}

#[test]
fn a_partial_order_takes_along_what_it_needs_and_leaves_the_rest_as_listed() {
    let plan = planned(&settings_of(HOISTED_SHADOWS, &["async=off", "order=shadows+ssao"]));
    assert_eq!(passes_on(&plan, GRAPHICS), ["shadows", "prepass", "gbuffer", "ssao", "lighting", "blank"]);
}

#[test]
fn a_list_takes_the_place_of_the_marks_but_not_of_a_pin_or_of_async_off() {
    let lists = ["on_compute=taa+upload", "pass.hiz.queue=compute"];
    assert_eq!(passes_on(&planned(&settings_of(DEFERRED_ENGINE, &lists)), COMPUTE), ["upload", "hiz", "taa"]);
    assert_eq!(passes_on(&planned(&settings_of(DEFERRED_ENGINE, &[lists[0], "async=off"])), COMPUTE), [""; 0]);
}

#[test]
fn what_cannot_be_done_is_refused_by_name() {
    for (assignment, message) in [
        ("order=lighting+prepass", "order: `lighting` cannot come before `prepass`, which it depends on"),
        ("order=shadow", "did you mean `shadows`"),
        ("concurrent=dept", "did you mean `depth`"),
        ("on_compute=gbuffer", "on_compute: `gbuffer` cannot go there: it draws"),
        ("on_transfer=ssao", "a transfer queue only copies"),
    ] {
        let refusal = verify(&declared(&settings_of(HOISTED_SHADOWS, &[assignment]))).unwrap_err().to_string();
        assert!(refusal.contains(message), "{refusal}");
    }
}

#[test]
fn a_reader_of_a_concurrent_image_does_not_wait_for_another_queues_reader() {
    let plan = planned(&settings_of(DEFERRED_ENGINE, &["schedule=declared", "concurrent=depth"]));
    let reasons = plan.submits.iter().flat_map(|it| &it.waits).flat_map(|wait| &wait.reasons);
    let awaited: Vec<_> = reasons.filter(|it| &*it.consumer == "particles sim").map(|it| &*it.producer).collect();
    assert!(awaited.contains(&"depth prepass") && !awaited.contains(&"hiz"), "{awaited:?}");
}

#[test]
fn any_schedule_can_be_spelled_out_runs_as_spelled_and_has_no_hazard() {
    let random = &mut fastrand::Rng::with_seed(3);
    // A config's pass with the name of one of the lab's, and names that need escaping.
    let awkward = "pass = [{ name = 'tonemap', kind = 'compute', cost_ms = 1, writes = ['a+b, c=d'] },
        { name = 'none', kind = 'compute', cost_ms = 1, count = 2, reads = ['a+b, c=d'] }]";
    for config in [DEFERRED_ENGINE, awkward, "scene = 'deferred'", "renderer = 'splat'"].repeat(12) {
        let (mut base, strategy) = (settings_of(config, &[]), random_strategy(random));
        Settings::strategy_switches().for_each(|it| it.copy(&strategy, &mut base));
        let frame = declared(&base);
        let (model, written) = model(&frame);
        let mut schedule = moves::random_schedule(&model, &written, random);
        schedule.concurrent = model.crossing(&schedule).into_iter().filter(|_| random.bool()).collect();
        let mut settings = base.clone();
        spelled_out(&frame, &schedule).changes_from(&base).iter().for_each(|it| settings.assign(it).unwrap());
        verify(&declared(&settings)).unwrap();
        assert_eq!(super::model(&declared(&settings)).1, schedule);

        let plan = planned(&settings);
        let on_compute: Vec<_> = schedule.moved().map(|pass| &*frame.jobs[pass].task.label.name).collect();
        assert_eq!(passes_on(&plan, COMPUTE), on_compute);
        assert!(checker::check(&plan).unwrap().is_empty(), "{}\n{plan}", settings.strategy_label());
    }
}

#[test]
fn a_copy_stays_on_the_graphics_queue_of_a_device_without_a_transfer_queue() {
    let settings =
        settings_of("pass = [{ name = 'upload', kind = 'copy', to = 'instances' }]", &["on_transfer=upload"]);
    let device = Capabilities { transfer_timestamps: false, ..Capabilities::imagined(QueueLayout::Split) };
    verify(&scene::declare(&settings, &device, &Output::default()).unwrap()).unwrap();
    assert!(passes_on(&planned(&settings), GRAPHICS).contains(&"upload"));
}
