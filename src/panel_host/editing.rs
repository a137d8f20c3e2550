//! Carries out the panel's changes to the edits.

use super::requests::Requests;
use crate::engine::Engine;
use crate::error::Result;
use crate::ui::{EditAction, EditingState};

/// What editing remembers from frame to frame.
#[derive(Default)]
pub struct Editing;

impl Editing {
    pub fn state<'a>(&'a self, engine: &'a Engine) -> EditingState<'a> {
        EditingState { edits_apply: engine.planned().map_or(&[], |planned| &planned.edits_apply), hides_fixes: false }
    }

    pub fn apply(&mut self, action: EditAction, engine: &mut Engine, requests: &mut Requests) -> Result<()> {
        match action {
            EditAction::Break(fault) => {
                let needed = fault.prepare(engine.settings());
                requests.displaced.note(engine.settings(), &needed);
                (requests.settings, requests.edits) = (Some(needed), Some(vec![fault.edit()]));
            }
            EditAction::SetEdits(edits) => {
                if edits.is_empty() {
                    let own = requests.displaced.put_back(engine.settings());
                    requests.settings = Some(own).filter(|own| own != engine.settings());
                }
                engine.set_edits(edits);
            }
        }
        Ok(())
    }
}
