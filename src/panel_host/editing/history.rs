//! Undo and redo.

use crate::scene::faults::Fault;
use crate::settings::Settings;
use crate::sync::edit::Edit;
use std::mem::replace;

/// All that an undo brings back.
#[derive(Clone, Default)]
pub struct EditMoment {
    pub edits: Vec<Edit>,
    pub planted: Option<PlantedFault>,
    /// The user's own settings, where a reset came between this moment and the present.
    pub settings: Option<Settings>,
}

/// A named fault, from when it is chosen until it is left. Its edit may be mended meanwhile.
#[derive(Clone, PartialEq)]
pub struct PlantedFault {
    pub fault: &'static Fault,
    pub is_exercise: bool,
    /// The edits by hand that it took the place of.
    pub shelved: Vec<Edit>,
}

/// The present moment, and those on either side of it.
#[derive(Default)]
pub struct EditHistory {
    past: Vec<EditMoment>,
    pub present: EditMoment,
    future: Vec<EditMoment>,
}

impl EditMoment {
    /// The edits that are left once any fault is.
    pub fn by_hand(&self) -> Vec<Edit> {
        self.planted.as_ref().map_or(&self.edits, |planted| &planted.shelved).clone()
    }
}

impl EditHistory {
    /// A step that changes nothing is not one to undo.
    pub fn step_to(&mut self, next: EditMoment) {
        let EditMoment { edits, planted, settings } = &self.present;
        if (edits, planted) != (&next.edits, &next.planted) || settings.is_some() {
            self.past.push(replace(&mut self.present, next));
            self.future.clear();
        }
    }

    /// One undo too many does not end an exercise.
    pub fn can_undo(&self) -> bool {
        let exercise = self.present.planted.as_ref().filter(|planted| planted.is_exercise);
        self.past.last().is_some_and(|last| exercise.is_none() || last.planted.as_ref() == exercise)
    }

    pub fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }

    /// `own` are the user's settings now, which a redo may have to bring back.
    pub fn undo(&mut self, own: &Settings) {
        if self.can_undo() {
            travel(&mut self.past, &mut self.present, &mut self.future, own);
        }
    }

    pub fn redo(&mut self, own: &Settings) {
        travel(&mut self.future, &mut self.present, &mut self.past, own);
    }
}

fn travel(ahead: &mut Vec<EditMoment>, present: &mut EditMoment, behind: &mut Vec<EditMoment>, own: &Settings) {
    if let Some(next) = ahead.pop() {
        present.settings = next.settings.as_ref().map(|_| own.clone());
        behind.push(replace(present, next));
    }
}
