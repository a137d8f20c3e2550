//! Breaking and editing dependencies: the named faults, the editor, and the card that says what is changed.

mod buttons;
mod cards;
mod editor;
mod faults;

pub(super) use cards::show as cards;
pub(super) use editor::show as editor;
pub(super) use faults::show as faults;
