//! What the panel can ask for.

use super::edit_action::EditAction;
use crate::answers::{Ask, InquiryId};
use crate::scene::view::View;

/// One thing that the user asked for, to be done before the next frame.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Changes a setting, as `--set KEY=VALUE` does.
    Set {
        key: String,
        value: String,
    },
    Edit(EditAction),
    /// Moves the camera or the attractor.
    SetView(View),
    TogglePause,
    /// Advances the scene by one step, and pauses.
    Step,
    /// Takes the scene back to its first step.
    Reset,
    Ask(Ask),
    /// Saves one inquiry's results, or else the recent verdicts.
    Export(Option<InquiryId>),
    /// Goes back to what ran before a preset or a config was entered.
    LeaveScene,
    /// Opens the device again, with an emulated compute queue or without.
    EmulateQueue(bool),
    /// Has RenderDoc capture the next frame.
    Capture,
    SetConfigPath(String),
    SaveConfig,
    DismissMessage,
}

impl Action {
    pub(super) fn set(key: impl ToString, value: impl ToString) -> Self {
        Self::Set { key: key.to_string(), value: value.to_string() }
    }
}
