//! A frame with its findings, ready for the views: the lab's own, or one from a plan file, a config or a recording.

mod effects;
mod file;
mod frame;
mod recording;

pub use effects::{Effect, RegionEffect, effects_of};
pub use file::InspectedFile;
pub use frame::{FindingSide, InspectedFrame, ListedFinding, Severity};
