//! The timeline and the plot, on imagined times.

use super::support::*;
use crate::settings::Timing;
use crate::sync::plan::PassLabel;
use crate::sync::strategy::QueueLayout;
use crate::ui::timeline::{ChosenPasses, TimelineView};
use egui::{Color32, Rect, Shape};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;

type TimelineHarness = Harness<'static, (ImaginedLab, TimelineView, ChosenPasses)>;

/// One queue, on which the simulation runs beside many short passes.
fn timeline(height: f32) -> TimelineHarness {
    let mut lab = ImaginedLab::new(QueueLayout::One);
    (lab.settings.timing, lab.settings.lights, lab.pass_ms) = (Timing::Passes, 8, Some(0.1));
    let show = |ui: &mut egui::Ui, (lab, view, chosen): &mut (ImaginedLab, TimelineView, ChosenPasses)| {
        lab.look(ui, |_, ui, snapshot| view.show(ui, snapshot, chosen, &mut Vec::new()));
    };
    let state = (lab, TimelineView::default(), ChosenPasses::default());
    let mut harness = Harness::builder().with_size([950.0, height]).build_ui_state(show, state);
    harness.run_steps(14);
    harness
}

/// Where the chart has painted this name.
fn painted(harness: &TimelineHarness, name: &str) -> Option<Rect> {
    harness.output().shapes.iter().rev().find_map(|clipped| match &clipped.shape {
        Shape::Text(text) if text.galley.text() == name && !text.galley.elided => Some(text.visual_bounding_rect()),
        _ => None,
    })
}

#[test]
fn a_long_pass_is_named_however_many_short_ones_overlap_it() {
    let harness = timeline(130.0);
    assert!(painted(&harness, "simulate").is_some());
    harness.get_by_label("simulate 2.00 ms");
    for entry in ["pass", "barrier", "event", "semaphore", "idle"] {
        harness.get_by_label(entry);
    }
}

#[test]
fn the_chart_fills_the_height_that_it_is_given() {
    let [low, high] = [200.0, 500.0].map(|height| timeline(height).get_by_label("live timeline").rect().height());
    assert_eq!(high - low, 300.0);
}

#[test]
fn a_click_on_a_box_or_a_name_chooses_its_pass_and_the_chosen_one_is_outlined() {
    let (mut harness, simulate) = (timeline(200.0), PassLabel::from("simulate").key);
    let has_outline = |harness: &TimelineHarness| {
        let is_bright = |color: Color32| color == crate::ui::theme::BRIGHT;
        let shapes = harness.output().shapes.iter();
        shapes
            .into_iter()
            .any(|it| matches!(&it.shape, Shape::Mesh(mesh) if mesh.vertices.iter().any(|it| is_bright(it.color))))
    };
    let place = painted(&harness, "simulate").unwrap().center();
    harness.hover_at(place);
    harness.drag_at(place);
    harness.drop_at(place);
    harness.step();
    assert_eq!(harness.state_mut().2.clicked.take(), Some(simulate.clone()));
    harness.get_by_label("simulate 2.00 ms").click();
    harness.step();
    assert_eq!(harness.state_mut().2.clicked.take(), Some(simulate.clone()));
    assert!(!has_outline(&harness));
    harness.state_mut().2.keys = vec![simulate];
    harness.step();
    assert!(has_outline(&harness));
}

#[test]
fn what_has_no_times_says_why_and_the_plot_has_a_scale() {
    let mut panel = open(QueueLayout::Split);
    assert!(shows(&panel, "Waiting for the first frames") && !shows(&panel, "timestamps"));
    panel.state_mut().settings.timing = Timing::Off;
    settle(&mut panel);
    assert!(shows(&panel, "Timing is off"));
    panel.state_mut().device.timestamp_bits = 0;
    settle(&mut panel);
    assert!(shows(&panel, "This device has no timestamps"));

    let mut panel = open(QueueLayout::Split);
    panel.state_mut().pass_ms = Some(0.1);
    settle(&mut panel);
    assert!(shows(&panel, "GPU frame time") && shows(&panel, "plot at 0, 1, 2"));
}
