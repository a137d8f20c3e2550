//! What a user asked for: a config file, a preset or a saved result, and the command line's assignments over it.

use super::from_result;
use super::read::ConfigFile;
use crate::error::{Error, Result};
use crate::file_kind::FileKind;
use crate::settings::table::{Declaration, Settings};
use crate::spelling;
use include_dir::{Dir, include_dir};
use std::path::Path;

static PRESETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/config");

/// What a user asked for. It is checked at once, and applied when the device and so the defaults are known.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    /// The file or preset as the user named it.
    pub origin: Option<String>,
    /// Its text, with the user's comments.
    pub(super) text: Option<String>,
    pub(super) file: ConfigFile,
    /// The file with the command line's assignments laid over it.
    pub(super) merged: ConfigFile,
    /// The settings that the command line assigns.
    pub(super) assigned_keys: Vec<&'static str>,
}

pub fn preset_names() -> impl Iterator<Item = &'static str> {
    PRESETS.files().filter_map(|file| file.path().file_stem()?.to_str())
}

impl Config {
    pub fn load(file_or_preset: &Path) -> Result<Self> {
        let origin = file_or_preset.display().to_string();
        let preset = PRESETS.get_file(format!("{}.toml", origin.to_lowercase())).and_then(|file| file.contents_utf8());
        match preset {
            Some(text) if !file_or_preset.is_file() => Self::parse(&origin, text),
            // A recording that is to serve as a config must be turned into one ahead of this, which refuses it.
            _ if file_or_preset.exists() || origin.contains(['.', '/', '\\']) => {
                FileKind::Config.read(file_or_preset, |text| match text.trim_start().starts_with('{') {
                    true => Self::of_file(&origin, from_result::read(&origin, text)),
                    false => Self::parse(&origin, text),
                })
            }
            _ => Err(Error::Input(spelling::unknown("file or preset", &origin, preset_names()))),
        }
    }

    /// Code that makes a frame fills in [`Settings`] and parses their [`super::to_toml`], which checks them.
    pub fn parse(origin: &str, text: &str) -> Result<Self> {
        Ok(Self { text: Some(text.into()), ..Self::of_file(origin, ConfigFile::parse(origin, text))? })
    }

    fn of_file(origin: &str, file: Result<ConfigFile, String>) -> Result<Self> {
        let file = file.map_err(|cause| Error::Input(spelling::one_line(&cause)))?;
        Ok(Self { origin: Some(origin.into()), text: None, merged: file.clone(), file, assigned_keys: Vec::new() })
    }

    /// Adds `KEY=VALUE`, which overrides all that came before.
    pub fn assign(&mut self, assignment: &str) -> Result<()> {
        let (passes, resources) = (std::mem::take(&mut self.merged.passes), std::mem::take(&mut self.merged.resources));
        let mut settings = Settings { passes, resources, ..Settings::default() };
        let assigned = settings.assign(assignment);
        let declared = assignment.split_once('=').and_then(|(key, _)| Declaration::find(key).ok());
        if let (Ok(()), Some(declared)) = (&assigned, declared) {
            self.merged.values.retain(|(key, _)| *key != declared.key);
            self.merged.values.push((declared.key, declared.get(&settings)));
            self.assigned_keys.push(declared.key);
        }
        (self.merged.passes, self.merged.resources) = (settings.passes, settings.resources);
        assigned
    }

    /// The file's edits as `--break` takes them, each with its line.
    pub fn edits(&self) -> &[(usize, String)] {
        &self.file.edits
    }

    pub fn over(&self, defaults: Settings) -> Settings {
        self.merged.over(defaults)
    }

    /// As [`Self::over`], but without the command line's assignments.
    pub fn file_over(&self, defaults: Settings) -> Settings {
        self.file.over(defaults)
    }
}
