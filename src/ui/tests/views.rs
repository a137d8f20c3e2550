//! The frame picture, the findings and the inspector, in the lab and in the viewer.

use super::support::*;
use crate::inspection::InspectedFile;
use crate::scene::faults::Fault;
use crate::sync::checker::tests::sketch;
use crate::sync::file;
use crate::sync::strategy::QueueLayout;
use crate::ui::{FileViewer, install_theme};
use egui::{Key, Modifiers};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use std::path::Path;

const RACE: &str = "top repeats=false
    buffer seeds
    buffer grid
    submit compute
    pass scatter seeds COMPUTE_SHADER/SHADER_STORAGE_WRITE
    barrier seeds COMPUTE_SHADER/SHADER_STORAGE_WRITE COMPUTE_SHADER/SHADER_STORAGE_READ
    pass gather seeds COMPUTE_SHADER/SHADER_STORAGE_READ; grid COMPUTE_SHADER/SHADER_STORAGE_WRITE
    pass blur grid COMPUTE_SHADER/SHADER_STORAGE_READ";

type ViewerHarness = Harness<'static, FileViewer>;

fn of_sketch(text: &str) -> InspectedFile {
    InspectedFile::of_plan_file(file::read(&sketch::toml(text)).unwrap())
}

fn view(file: InspectedFile) -> ViewerHarness {
    let mut viewer = FileViewer::new("frame.toml");
    viewer.take(Ok(file));
    let mut harness = Harness::builder()
        .with_size([1280.0, 720.0])
        .with_step_dt(0.05)
        .build_ui_state(|ui, viewer| viewer.show(ui), viewer);
    install_theme(&harness.ctx);
    harness.run_steps(3);
    harness
}

fn has<State>(harness: &Harness<State>, text: &str) -> bool {
    harness.query_all_by_label_contains(text).next().is_some()
}

/// Clicks the leftmost thing with this label, which is the picture's if the inspector has one too.
fn pick<State>(harness: &mut Harness<State>, label: &str, modifiers: Modifiers) {
    harness
        .get_all_by_label(label)
        .min_by(|one, other| one.rect().left().total_cmp(&other.rect().left()))
        .unwrap()
        .click_modifiers(modifiers);
    // The next click is then no double one.
    harness.run_steps(14);
}

fn press<State>(harness: &mut Harness<State>, label: &str) {
    pick(harness, label, Modifiers::NONE);
}

#[test]
fn a_file_opens_at_its_hazard_with_both_sides_what_is_missing_and_the_fix() {
    let viewer = view(of_sketch(RACE));
    for text in
        ["Finding: read-after-write on grid", "Producer", "Consumer", "An execution dependency", "just before", "line "]
    {
        assert!(has(&viewer, text), "{text}");
    }
    assert!(has(&viewer, "Nothing orders gather before blur"));
    assert!(has(&viewer, "gather writes grid") && has(&viewer, "blur reads grid") && !has(&viewer, "blur reads seeds"));
}

#[test]
fn two_chosen_passes_show_their_chain_and_a_link_leads_to_its_barrier() {
    let mut viewer = view(of_sketch(RACE));
    press(&mut viewer, "scatter");
    assert!(has(&viewer, "Accesses") && !has(&viewer, "What orders"));
    pick(&mut viewer, "gather", Modifiers::SHIFT);
    assert!(has(&viewer, "scatter comes before gather"));
    press(&mut viewer, "1. barrier on seeds: COMPUTE_SHADER to COMPUTE_SHADER");
    assert!(has(&viewer, "dst COMPUTE_SHADER / SHADER_STORAGE_READ") && has(&viewer, "Copy as C++"));

    press(&mut viewer, "scatter");
    press(&mut viewer, "Order against another pass");
    press(&mut viewer, "blur");
    assert!(has(&viewer, "blur waits for scatter, though they share nothing"));
}

#[test]
fn a_search_keeps_the_rows_that_match_and_enter_selects_a_match() {
    let mut viewer = view(of_sketch(RACE));
    press(&mut viewer, "Find");
    viewer.get_by_label("Find").type_text("SCAT");
    viewer.run_steps(3);
    assert!(has(&viewer, "scatter writes seeds") && !has(&viewer, "gather writes grid"));
    viewer.key_press(Key::Enter);
    viewer.run_steps(3);
    assert!(viewer.query_by_label("writes seeds").is_some());
    viewer.get_by_label("Find").type_text("x");
    viewer.run_steps(3);
    assert!(has(&viewer, "No pass or resource has that in its name"));
}

#[test]
fn ten_thousand_draws_fold_and_only_those_in_sight_are_painted() {
    let draws: String =
        (0..10_000).map(|it| format!("pass draw mesh{} VERTEX_SHADER/SHADER_STORAGE_READ\n", it % 500)).collect();
    let meshes: String = (0..500).map(|it| format!("buffer mesh{it}\n")).collect();
    let mut viewer = view(of_sketch(&format!("top repeats=false\n{meshes}submit graphics\n{draws}")));
    let columns = |viewer: &ViewerHarness| viewer.query_all_by_label("draw").count();
    assert!(columns(&viewer) == 1 && has(&viewer, "500 only read") && !has(&viewer, "mesh7"));
    press(&mut viewer, "500 only read");
    press(&mut viewer, "Draws");
    assert!((20..60).contains(&columns(&viewer)) && has(&viewer, "draw reads mesh7"));
    let before = columns(&viewer);
    press(&mut viewer, "Zoom in");
    assert!(columns(&viewer) < before);
    press(&mut viewer, "Fit");
    assert!(viewer.output().shapes.len() < 3000, "{} shapes", viewer.output().shapes.len());
}

#[test]
fn a_new_version_keeps_the_selection_and_a_broken_one_keeps_the_picture() {
    let mut viewer = view(of_sketch(RACE));
    press(&mut viewer, "blur");
    let mended = RACE.replace(
        "pass blur",
        "barrier grid COMPUTE_SHADER/SHADER_STORAGE_WRITE COMPUTE_SHADER/SHADER_STORAGE_READ\npass blur",
    );
    viewer.state_mut().take(Ok(of_sketch(&mended)));
    viewer.run_steps(3);
    assert!(
        has(&viewer, "No hazards.") && has(&viewer, "Just before it") && viewer.query_by_label("reads grid").is_some()
    );
    viewer.state_mut().take(Err("line 3: not valid TOML".into()));
    viewer.run_steps(3);
    assert!(has(&viewer, "last version that could be read. line 3") && has(&viewer, "blur reads grid"));
}

#[test]
fn a_recording_shows_its_hazards_where_they_are() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recordings/version-1.rec");
    let file = InspectedFile::of_recording(&path, None).unwrap();
    let frame = &file.frames[file.first];
    let hazard = &frame.hazards()[0];
    let [producer, consumer] = [hazard.producer.as_ref().unwrap(), &hazard.consumer].map(|side| side.site.unwrap());
    let named = |site| frame.plan.command_at(site).unwrap().regions().any(|it| Some(it.resource) == hazard.resource);
    assert!(named(producer) && named(consumer) && producer != consumer);
    let title = format!("Finding: {}", hazard.title());
    let viewer = view(file);
    assert!(has(&viewer, &title) && has(&viewer, "A recording"));
    assert!(InspectedFile::of_recording(&path, Some(9999)).err().unwrap().to_string().contains("--frame 9999"));
}

#[test]
fn breaking_a_dependency_opens_the_picture_at_the_race_and_mending_it_clears_the_list() {
    let mut panel = open(QueueLayout::Split);
    assert!(!shows(&panel, "Picture of the frame"));
    panel.state_mut().edits = vec![Fault::named("missing-semaphore").unwrap().edit()];
    settle(&mut panel);
    assert!(shows(&panel, "Picture of the frame") && shows(&panel, "Nothing orders simulate before particles"));
    assert!(shows(&panel, "signal a semaphore on `compute` at COMPUTE_SHADER"));
    panel.state_mut().edits.clear();
    settle(&mut panel);
    assert!(shows(&panel, "No hazards.") && shows(&panel, "simulate comes before particles"));
}

#[test]
fn the_picture_the_calls_and_the_inspector_share_one_selection_across_a_switch() {
    let mut panel = open(QueueLayout::Split);
    click(&mut panel, "Frame");
    assert!(shows(&panel, "release render copy to family 0") && !shows(&panel, "Why it is there"));
    press(&mut panel, "barrier on hdr");
    assert!(shows(&panel, "Findings") && shows(&panel, "Why it is there"));
    assert!(copied_by(&mut panel, "Copy as C++").contains("vkCmdPipelineBarrier2"));
    panel.state_mut().settings.assign("barriers=full").unwrap();
    panel.state_mut().settings.assign("sharing=concurrent").unwrap();
    settle(&mut panel);
    assert!(!shows(&panel, "release render copy") && shows(&panel, "Why it is there"));
    click(&mut panel, "Calls");
    press(&mut panel, "simulate");
    assert!(shows(&panel, "submit 1 to compute, family 1"));
}
