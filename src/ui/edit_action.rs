//! What the panel can see of the edits, and ask to be done with them.

use crate::engine::exercise::Grade;
use crate::engine::planning::UneditedPlan;
use crate::scene::faults::Fault;
use crate::sync::edit::{Edit, Obstacle, Revision};

/// A change to the edits.
#[derive(Clone, Debug, PartialEq)]
pub enum EditAction {
    /// Breaks the fault's dependency and no other, with the settings that it needs.
    Break(&'static Fault),
    /// The same, but for the user to find and fix.
    Practise(&'static Fault),
    /// Ends the fault, and brings back the settings and the edits from before it.
    Leave,
    /// One step of editing by hand.
    Revise(Revision),
    /// Makes these edits, and no others.
    SetEdits(Vec<Edit>),
    Undo,
    Redo,
    /// Gives the exercise's next hint.
    Hint,
    /// Ends any fault, takes back every edit, and returns to the settings that the lab or its config starts with.
    ResetToDefaults,
}

/// The edits at one moment.
#[derive(Clone, Copy, Default)]
pub struct EditingState<'a> {
    /// For each edit, what keeps it from being made in this frame.
    pub obstacles: &'a [Option<Obstacle>],
    /// Absent where nothing can be edited.
    pub unedited: Option<&'a UneditedPlan>,
    /// The named fault that is shown or practised.
    pub fault: Option<&'static Fault>,
    /// The settings that it has changed, as assignments.
    pub set_by_fault: &'a [String],
    pub exercise: Option<ExerciseState<'a>>,
    /// The faults whose exercises have been solved.
    pub solved: &'a [&'static Fault],
    pub can_undo: bool,
    pub can_redo: bool,
    /// The user is to find the fix, so the views keep it to themselves.
    pub hides_fixes: bool,
}

/// How an exercise stands.
#[derive(Clone, Copy)]
pub struct ExerciseState<'a> {
    pub grade: &'a Grade,
    /// How many of the fault's hints have been given.
    pub hints: usize,
    /// The user has asked how the present fix could be smaller.
    pub shows_advice: bool,
}
