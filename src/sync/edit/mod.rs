//! Changes the dependencies of a Plan, without ever making a call invalid.
//!
//! Masks are emptied but layout changes stay; events and transfers go in pairs; the swapchain and the host are spared.
//!
//! - `change` says what an edit is, `verbs` how it is spelled, and `obstacle` why one cannot be made.
//! - `scopes` and `moves` hold the rules for masks and for places, by which `making` makes one edit.
//! - `editor` makes all of them, frame after frame.
//! - `offers` lists what can be done at one site, and `revision` keeps the list of edits short.

mod change;
mod editor;
mod making;
mod moves;
mod obstacle;
mod offers;
mod revision;
mod scopes;
mod verbs;

pub use change::{Change, Edit, EditTarget};
pub use editor::{Edited, Editor};
pub use obstacle::Obstacle;
pub use offers::{Control, Offer, OfferedEdits};
pub use revision::Revision;
