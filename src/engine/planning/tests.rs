//! The lab's real frames, whole and broken, judged with no GPU.

use super::*;
use crate::gpu::memory::Format;
use crate::scene::breakage::Breakage;
use crate::scene::faults::FAULTS;
use crate::settings::config::{Config, preset_names};
use crate::settings::{AsyncWork, Renderer, Scene};
use crate::sync::checker::{self, Checker, tests::sketch::check};
use crate::sync::edit::{Change, EditTarget};
use crate::sync::file;
use crate::sync::masks::Scope;
use crate::sync::plan::{Command, Hazard, Submit};
use crate::sync::planner::tests::bench::random_strategy;
use crate::sync::strategy::{COMPUTE, QueueLayout};
use crate::sync::wording::{WordedFinding, Wording};
use fastrand::Rng;

const LAYOUTS: [QueueLayout; 3] = [QueueLayout::Split, QueueLayout::Same, QueueLayout::One];

pub fn settled(settings: &Settings, layout: QueueLayout, edits: &[Edit]) -> (Frame, Planned) {
    let device = Capabilities::imagined(layout);
    let output = Output { window: Some(Format::B8G8R8A8_UNORM), ..Output::default() };
    let (frame, planned) = steady_state(&settings.in_effect(&device).0, &device, &output, edits).unwrap();
    assert!(planned.repeats, "{} never settles", settings.strategy_label());
    runnable(frame.clone(), &planned).unwrap();
    (frame, planned)
}

/// The galaxy under both renderers, and every preset, each with random strategies.
pub fn real_settings(strategies: usize) -> impl Iterator<Item = (Settings, QueueLayout)> {
    let presets = preset_names().map(|name| Config::load(name.as_ref()).unwrap().over(Settings::default()));
    let galaxies = [Renderer::Sprites, Renderer::Sprites, Renderer::Splat];
    let scenes = galaxies.map(|renderer| Settings { renderer, ..Settings::default() }).into_iter().chain(presets);
    let mut rng = Rng::with_seed(1);
    scenes.flat_map(move |scene| std::iter::repeat_n(scene, strategies)).map(move |scene| {
        let Settings { scene, renderer, passes, resources, .. } = scene;
        let layout = if rng.bool() { QueueLayout::Split } else { rng.choice(LAYOUTS).unwrap() };
        (Settings { scene, renderer, passes, resources, size: [16, 16], ..random_strategy(&mut rng) }, layout)
    })
}

#[test]
fn every_preset_loads_and_declares_a_frame() {
    let device = Capabilities::imagined(QueueLayout::Split);
    assert!(preset_names().count() > 0);
    for name in preset_names() {
        let settings = Config::load(name.as_ref()).unwrap().over(Settings::default());
        assert_ne!(settings, Settings::default(), "{name}");
        scene::declare(&settings, &device, &Output::default()).unwrap();
    }
}

#[test]
fn every_real_plan_passes_the_checker_as_a_plan_file() {
    for (settings, layout) in real_settings(12) {
        let text = file::to_toml(&settled(&settings, layout, &[]).1.submitted);
        assert_eq!(check(&file::read(&text).unwrap().plan), [], "{}\n{text}", settings.strategy_label());
    }
}

#[test]
fn the_checker_flags_every_named_fault_wherever_it_applies() {
    for (fault, layout) in FAULTS.iter().flat_map(|fault| LAYOUTS.map(|layout| (fault, layout))) {
        if fault.why_unsupported(&Capabilities::imagined(layout)).is_some() {
            assert_ne!(layout, QueueLayout::Split, "{} applies nowhere", fault.name);
            continue;
        }
        let (settings, edit) = (fault.prepare(&Settings::default()), fault.edit());
        assert_eq!(check(&settled(&settings, layout, &[]).1.described), []);
        let broken = settled(&settings, layout, std::slice::from_ref(&edit)).1;
        let findings = check(&broken.described);
        assert!(findings.iter().any(|it| it.resource == edit.target.names[0]), "{} on {layout}", fault.name);
        assert_eq!(invalid_calls(check(&broken.submitted)), [], "{} on {layout}", fault.name);
        assert_eq!(broken.described != broken.submitted, fault.name == "missing-release", "{} on {layout}", fault.name);
    }
}

/// Races are what faults are for; these would be undefined behaviour of another kind.
pub fn invalid_calls(mut findings: Vec<WordedFinding>) -> Vec<WordedFinding> {
    findings.retain(|finding| matches!(finding.kind, Hazard::Invalid | Hazard::Layout));
    findings
}

fn random_edit(plan: &Plan, rng: &mut Rng) -> Option<Edit> {
    if rng.u8(..4) == 0 {
        return Some(rng.choice(FAULTS)?.edit());
    }
    let waits = plan.submits.iter().flat_map(|submit| &submit.waits).flat_map(|wait| &wait.reasons);
    let reasons: Vec<_> = match rng.bool() {
        true => waits.collect(),
        false => plan.barriers().flat_map(|barrier| &barrier.reasons).collect(),
    };
    let change = rng.choice([Change::DropBarrier, Change::DropWait, Change::Widen, Change::DropRelease])?;
    Some(Edit { target: EditTarget::of(rng.choice(reasons)?), change })
}

#[test]
fn edits_fixes_and_switches_at_any_frame_submit_only_valid_calls() {
    let rng = &mut Rng::with_seed(2);
    for (mut settings, layout) in real_settings(20).filter(|(settings, _)| settings.scene != Scene::None) {
        let (frame, mut planned) = settled(&settings, layout, &[]);
        let (graph, mut checker, mut edits) = (frame.graph(|index| index.raw().into()), Checker::default(), Vec::new());
        planned.state = PlannerState::default();
        for number in 0..24 {
            match rng.u8(..6) {
                _ if number < 4 => {}
                0 | 1 => edits.extend(random_edit(&planned.submitted, rng)),
                2 => edits.clear(),
                3 => settings = random_strategy(rng),
                _ => {}
            }
            planned = planned.state.plan(&graph, &settings.strategy(), &layout.queues(), false, &edits);
            runnable(frame.clone(), &planned).unwrap();
            let plan = &planned.submitted;
            assert_eq!(
                invalid_calls(Wording::findings(plan, &checker.observe(plan).unwrap())),
                [],
                "frame {number} with {edits:?}\n{plan}"
            );
        }
    }
}

#[test]
fn a_wait_that_orders_layout_changes_is_dropped_for_the_checker_alone() {
    let settings = Settings { async_work: AsyncWork::Bloom, ..Settings::default() };
    let breakage: Breakage = "drop-wait=bloom up,upsample 0,tonemap".parse().unwrap();
    let edit = breakage.resolve(&settled(&settings, QueueLayout::Split, &[]).1.submitted).unwrap().unwrap();
    let broken = settled(&settings, QueueLayout::Split, &[edit]).1;
    assert!(check(&broken.described).iter().any(|finding| &*finding.resource == "bloom up"));
    assert_eq!(check(&broken.submitted), []);
}

#[test]
fn a_transfer_that_spans_frames_goes_with_its_wait_in_the_described_plan() {
    let settings = Settings { async_work: AsyncWork::Bloom, post_latency: 1, ..Settings::default() };
    let breakage: Breakage = "drop-wait=hdr,trails,downsample 0".parse().unwrap();
    let edit = breakage.resolve(&settled(&settings, QueueLayout::Split, &[]).1.submitted).unwrap().unwrap();
    let broken = settled(&settings, QueueLayout::Split, std::slice::from_ref(&edit)).1;
    assert!(broken.described.submits.iter().flat_map(|it| &it.waits).all(|wait| !edit.target.is_among(&wait.reasons)));
    let findings = check(&broken.described);
    assert!(findings.iter().any(|finding| &*finding.resource == "hdr"));
    assert!(findings.iter().all(|finding| !finding.message.contains("no release is pending")), "{findings:?}");
    assert_eq!(check(&broken.submitted), []);
}

#[test]
fn the_default_plans_are_exact_but_for_the_writes_that_they_name_for_validation() {
    for (scene, layout) in [Scene::Particles, Scene::Deferred].into_iter().flat_map(|it| LAYOUTS.map(|on| (it, on))) {
        let mut plan = Plan::clone(&settled(&Settings { scene, ..Settings::default() }, layout, &[]).1.submitted);
        for barrier in plan.commands_mut().flat_map(Command::barrier_lists_mut).flatten() {
            if !barrier.changes_layout() && barrier.reasons.iter().all(|it| it.hazard == Hazard::WriteAfterRead) {
                barrier.dst = Scope::execution(barrier.dst.stages);
            }
        }
        let advice = checker::review(&plan).unwrap().advice;
        assert_eq!(advice, [], "{scene} on {layout}");
    }
}

/// Mere order is often given by another resource's barrier too, which the planner rightly does not count on. Subpass
/// dependencies are global, and so can stand in for anything.
#[test]
fn no_precise_plan_has_a_needless_memory_dependency() {
    for (settings, layout) in real_settings(12) {
        let Settings { barriers, api, rendering, serialize, .. } = Settings::default();
        let settings = Settings { barriers, api, rendering, serialize, ..settings };
        let plan = settled(&settings, layout, &[]).1.submitted;
        let flushes = |site| !plan.barrier_at(site).unwrap().src.accesses.is_empty();
        let mut advice = checker::review(&plan).unwrap().advice;
        advice.retain(|advice| advice.narrower.is_none() && flushes(advice.site));
        assert_eq!(advice, [], "{} on {layout}", settings.strategy_label());
    }
}

#[test]
fn a_late_bloom_never_holds_up_the_simulation() {
    let mut settings = Settings::default();
    ["async_work=all", "post_latency=1"].into_iter().for_each(|assignment| settings.assign(assignment).unwrap());
    let plan = settled(&settings, QueueLayout::Split, &[]).1.submitted;
    let runs = |submit: &Submit, name: &str| submit.passes().any(|pass| &*pass.name == name);
    let compute: Vec<_> = plan.submits.iter().filter(|submit| submit.queue == COMPUTE).collect();
    assert!(runs(compute[0], "simulate") && compute[0].waits.is_empty() && !runs(compute[0], "downsample 0"), "{plan}");
    // Nor does it wait for this frame's raster work, with which it can therefore overlap.
    assert!(compute.iter().flat_map(|submit| &submit.waits).all(|wait| wait.frames_ago > 0), "{plan}");
}
