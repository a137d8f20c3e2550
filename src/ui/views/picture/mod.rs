//! The picture of a frame: passes in their queues against resources.
//!
//! `columns` and `rows` make the `grid` once for a plan. The `camera` projects it, and only what is in sight is painted,
//! by `lanes`, `cells` and `overlays`. So a frame costs by the size of the window, and not of the plan.

mod camera;
mod cells;
mod columns;
mod grid;
mod lanes;
mod legend;
mod overlays;
mod pointer;
mod rows;
mod symbols;
mod view;

pub use symbols::severity_color;
pub use view::FramePicture;
