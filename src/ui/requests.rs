//! What passes between the panel and whoever runs it.

use crate::engine::Engine;
use crate::scene::breakage::Breakage;
use crate::settings::Settings;
use crate::settings::config::Config;
use crate::spelling;
use crate::sync::edit::Edit;

pub struct Requests {
    /// To be applied before the next frame.
    pub settings: Option<Settings>,
    /// To be made if those settings are.
    pub edits: Option<Vec<Edit>>,
    pub capture: bool,
    /// Shown until it is dismissed.
    pub message: Option<String>,
    /// Shown until the shaders compile again.
    pub shader_error: Option<String>,
    pub(super) can_capture: bool,
    config: Config,
}

impl Requests {
    pub fn new(config: Config, can_capture: bool) -> Self {
        Self { settings: None, edits: None, capture: false, message: None, shader_error: None, can_capture, config }
    }

    pub(super) fn set(&mut self, engine: &Engine, key: &str, value: &str) {
        self.message = self.settings.get_or_insert_with(|| engine.settings().clone()).set(key, value).err();
    }

    /// A command that starts the lab as it runs now, with the same work on any device.
    pub fn command_line(&self, engine: &Engine) -> String {
        // A named fault brings settings of its own, and these defaults depend on the device or on --frames.
        let breakages: Vec<_> = engine.edits().iter().map(Breakage::of).collect();
        let defaults = Settings { particles: 0, size: [0; 2], sim_work: None, ..Settings::default() };
        let prepared = Breakage::prepare_all(&breakages, defaults);
        // The file is needed only for its passes.
        let file = self.config.origin.as_ref().filter(|_| !engine.settings().passes.is_empty());
        let base = if file.is_some() { self.config.file_over(prepared) } else { prepared };
        let options = (file.map(|file| ("--config", file.clone())).into_iter())
            .chain(engine.settings().changes_from(&base).into_iter().map(|change| ("--set", change)))
            .chain(breakages.iter().map(|breakage| ("--break", breakage.to_string())));
        spelling::command_line("synclab run".into(), options)
    }
}
