//! The views of one frame, which the lab and `synclab view` share: the picture, the calls, the findings and the details.

mod calls;
mod details;
mod findings;
mod frame_views;
mod picture;
mod selection;

pub use frame_views::{FrameViews, PaneOptions};
