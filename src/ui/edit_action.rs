//! What the panel can see of the edits, and ask to be done with them.

use crate::scene::faults::Fault;
use crate::sync::edit::Edit;

/// A change to the edits.
#[derive(Clone, Debug, PartialEq)]
pub enum EditAction {
    /// Breaks the fault's dependency and no other, with the settings that it needs.
    Break(&'static Fault),
    /// Drops or widens these dependencies, and no others.
    SetEdits(Vec<Edit>),
}

/// The edits at one moment.
#[derive(Clone, Copy, Default)]
pub struct EditingState<'a> {
    /// For each edit, whether the frame has the dependency that it changes.
    pub edits_apply: &'a [bool],
    /// The user is to find the fix, so the views keep it to themselves.
    pub hides_fixes: bool,
}
