//! What passes between the panel's host and the session that runs the frames.

use crate::engine::Engine;
use crate::error::Result;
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
    /// Whether the device is to be opened again with an emulated compute queue, or without.
    pub emulated_queue: Option<bool>,
    /// Shown until it is dismissed.
    pub message: Option<String>,
    /// Shown until the shaders compile again.
    pub shader_error: Option<String>,
    /// The command line counts on the number of each frame.
    pub is_scripted: bool,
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
            emulated_queue: None,
            is_scripted: false,
            message: None,
            shader_error: None,
            can_capture,
            config,
        }
    }

    /// The config, with what has been changed since. What this device only runs in another way is not a change.
    pub fn running_config(&self, engine: &Engine) -> Result<Config> {
        let (mut config, device) = (self.config.clone(), engine.device().capabilities());
        let unchanged = config.over(Settings::for_device(device)).in_effect(device).0;
        self.displaced
            .put_back(engine.settings())
            .changes_from(&unchanged)
            .iter()
            .try_for_each(|it| config.assign(it))?;
        Ok(config)
    }

    /// A command that starts the lab as it runs now.
    pub fn command_line(&self, engine: &Engine) -> String {
        ui::command_line(&self.config, engine.settings(), engine.edits(), engine.device().capabilities())
    }
}
