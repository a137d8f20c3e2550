//! Breaking and editing dependencies: the named faults, the editor, and the cards that list what is changed.

mod cards;
mod editor;
mod faults;

pub(super) use cards::show as cards;
pub(super) use editor::show as editor;
pub(super) use faults::show as faults;
