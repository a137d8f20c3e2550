//! One step of editing by hand, which leaves the shortest list of edits that says the same.

use super::change::{Edit, EditTarget};
use super::editor::Editor;
use crate::sync::plan::Plan;
use std::mem::discriminant;

/// A change to a list of edits.
#[derive(Clone, Debug, PartialEq)]
pub enum Revision {
    /// Takes the place of the dependency's earlier edit of the same kind.
    Make(Edit),
    TakeBack(Vec<Edit>),
}

impl Revision {
    /// `planned` is the plan before any edit.
    pub fn of(&self, edits: &[Edit], planned: &Plan) -> Vec<Edit> {
        let mut edits = edits.to_vec();
        match self {
            Self::TakeBack(taken) => edits.retain(|edit| !taken.contains(edit)),
            Self::Make(made) => {
                edits.retain(|it| it.target != made.target || discriminant(&it.change) != discriminant(&made.change));
                edits.push(made.clone());
                drop_idle_edits(&mut edits, &made.target, planned);
            }
        }
        edits
    }
}

/// Drops those of a dependency's edits that later ones have overwritten or undone.
fn drop_idle_edits(edits: &mut Vec<Edit>, target: &EditTarget, planned: &Plan) {
    let result = Editor::settle(planned, edits);
    let own: Vec<_> = edits.iter().filter(|edit| edit.target == *target).cloned().collect();
    for idle in [&own[..]].into_iter().chain(own.chunks(1)) {
        let others: Vec<_> = edits.iter().filter(|edit| !idle.contains(edit)).cloned().collect();
        if others.len() < edits.len() && Editor::settle(planned, &others).shown() == result.shown() {
            *edits = others;
        }
    }
}
