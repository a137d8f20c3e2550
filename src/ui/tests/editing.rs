//! Faults and edits.

use super::support::*;
use crate::engine::planning::steady_state;
use crate::gpu::info::Capabilities;
use crate::scene::Output;
use crate::scene::breakage::Breakage;
use crate::settings::Settings;
use crate::settings::config::Config;
use crate::sync::edit::{Change, Edit, EditTarget};
use crate::sync::strategy::QueueLayout;
use crate::ui::{Action, EditAction};
use egui_kittest::kittest::Queryable;

#[test]
fn a_fault_is_found_and_then_fixed() {
    let mut panel = open(QueueLayout::Split);
    click(&mut panel, "Break a dependency");
    let actions = click(&mut panel, "missing-semaphore");
    assert!(matches!(actions[..], [Action::Edit(EditAction::Break(fault))] if fault.name == "missing-semaphore"));
    assert!(shows(&panel, "illegal, but nothing showed") && !shows(&panel, "0 hazards"));
    assert_eq!(click(&mut panel, "Fix"), [Action::Edit(EditAction::SetEdits(Vec::new()))]);
    assert!(shows(&panel, "0 hazards") && panel.query_by_label("correct").is_some() && !shows(&panel, "Fix"));
}

#[test]
fn the_inspector_drops_and_widens_a_dependency() {
    let mut panel = open(QueueLayout::Split);
    click(&mut panel, "async=off");
    click(&mut panel, "Inspector");
    let changes = |panel: &PanelHarness| panel.state().edits.iter().map(|edit| edit.change).collect::<Vec<_>>();
    assert!(!shows(&panel, "MEMORY_WRITE"));
    click(&mut panel, "widen");
    assert_eq!(changes(&panel), [Change::Widen]);
    assert!(shows(&panel, "MEMORY_WRITE") && shows(&panel, "0 hazards"));
    click(&mut panel, "widen");
    assert_eq!(changes(&panel), []);
    click(&mut panel, "drop");
    assert_eq!(changes(&panel), [Change::DropBarrier]);
    assert!(shows(&panel, "illegal"));
}

#[test]
fn a_copied_command_line_tells_apart_dependencies_with_the_same_names() {
    let config = Config::parse("my.toml", include_str!("../../../tests/gpu/correctness/awkward-names.toml")).unwrap();
    let mut settings = config.over(Settings::default());
    settings.assign("schedule=declared").unwrap();
    let device = Capabilities::imagined(QueueLayout::Split);
    let plan = steady_state(&settings, &device, &Output::default(), &[]).unwrap().1.submitted;
    let alike = EditTarget::all_in(&plan).into_iter().filter(|it| it.names.join(",") == "hdr,particles,trails");
    let edits: Vec<_> = alike.map(|target| Edit { target, change: Change::DropBarrier }).collect();
    assert_eq!(edits.len(), 2);
    for edit in edits {
        let command = crate::ui::command_line(&config, &settings, std::slice::from_ref(&edit), &device);
        let breakage: Breakage = command.split_once("--break ").unwrap().1.trim_matches('\'').parse().unwrap();
        assert_eq!(breakage.resolve(&plan).unwrap(), Some(edit));
    }
}
