//! The panel. Each frame it reads a [`Snapshot`] of the lab and returns [`Action`]s, so it needs no GPU and no files.

mod ab;
mod action;
mod answer_card;
mod answer_details;
mod command_line;
mod controls;
mod edit_action;
mod editing;
mod panel;
mod pass_list;
mod plot;
mod queue_notice;
mod sidebar;
mod snapshot;
mod splash;
mod status;
#[cfg(test)]
mod tests;
mod theme;
mod timeline;
mod timeline_canvas;
mod timeline_chart;
mod timeline_figures;
mod timeline_legend;
mod tools;
mod viewer;
mod viewport;
mod views;
mod widgets;

pub use action::Action;
pub use command_line::{command_line, run_options};
pub use edit_action::{EditAction, EditingState, ExerciseState};
pub use panel::ControlPanel;
pub use snapshot::Snapshot;
pub use splash::show as splash;
pub use theme::install as install_theme;
pub use viewer::FileViewer;
