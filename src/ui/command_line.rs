//! The lab's state as a command line.

use crate::scene::breakage::Breakage;
use crate::settings::Settings;
use crate::settings::config::Config;
use crate::spelling;
use crate::sync::edit::Edit;

/// A command that starts a lab with these settings and edits, and the same work on any device.
pub fn command_line(config: &Config, settings: &Settings, edits: &[Edit]) -> String {
    // A named fault brings settings of its own, and these defaults depend on the device or on --frames.
    let breakages: Vec<_> = edits.iter().map(Breakage::of).collect();
    let defaults = Settings { particles: 0, size: [0; 2], sim_work: None, ..Settings::default() };
    let prepared = Breakage::prepare_all(&breakages, defaults);
    // The file is needed only for its passes.
    let file = config.origin.as_ref().filter(|_| !settings.passes.is_empty());
    let base = if file.is_some() { config.file_over(prepared) } else { prepared };
    let options = (file.map(|file| ("--config", file.clone())).into_iter())
        .chain(settings.changes_from(&base).into_iter().map(|change| ("--set", change)))
        .chain(breakages.iter().map(|breakage| ("--break", breakage.to_string())));
    spelling::command_line("synclab run".into(), options)
}
