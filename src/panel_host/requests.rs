//! What passes between the panel's host and the session that runs the frames.

use crate::engine::Engine;
use crate::settings::Settings;
use crate::settings::config::Config;
use crate::settings::displaced::Displaced;
use crate::sync::edit::Edit;
use crate::ui;

/// What the panel asks of the session, and is told by it. A run without a panel has these too.
pub struct Requests {
    /// Settings to apply before the next frame, by the session, which records a refusal in its report.
    pub settings: Option<Settings>,
    /// Edits to make if those settings are accepted.
    pub edits: Option<Vec<Edit>>,
    /// The user's values of what faults have set, in the panel or on the command line.
    pub displaced: Displaced,
    pub capture: bool,
    /// Shown until it is dismissed.
    pub message: Option<String>,
    /// Shown until the shaders compile again.
    pub shader_error: Option<String>,
    pub(super) can_capture: bool,
    pub(super) config: Config,
}

impl Requests {
    pub fn new(config: Config, displaced: Displaced, can_capture: bool) -> Self {
        Self {
            settings: None,
            edits: None,
            displaced,
            capture: false,
            message: None,
            shader_error: None,
            can_capture,
            config,
        }
    }

    /// A command that starts the lab as it runs now.
    pub fn command_line(&self, engine: &Engine) -> String {
        ui::command_line(&self.config, engine.settings(), engine.edits(), engine.device().capabilities())
    }
}
