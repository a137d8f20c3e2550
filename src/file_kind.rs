//! Tells the kinds of file apart, so that one which is given to the wrong command is sent to the right one.

use crate::error::{Error, Result};
use crate::recording::file::is_recording;
use crate::settings::Declaration;
use crate::{files, spelling};
use std::path::Path;
use toml::de::DeTable;

/// A kind of file that some command reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileKind {
    Plan,
    Config,
    Result,
    Recording,
}

impl FileKind {
    /// Reads a text file with `parse`. If that fails and the file is of another kind, the error says which takes it.
    pub fn read<T>(self, path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        if is_recording(path) {
            return Err(self.refusal(path, Self::Recording));
        }
        let text = files::read_text(path)?;
        parse(&text).map_err(|cause| match Self::of_text(&text) {
            // A result also serves as a config, so what is wrong with it as one stands.
            Some(found) if found != self && (self, found) != (Self::Config, Self::Result) => self.refusal(path, found),
            _ => cause,
        })
    }

    /// Whether the file is clearly one that `--config` takes.
    pub fn is_config(path: &Path) -> bool {
        files::read_text(path).is_ok_and(|text| matches!(Self::of_text(&text), Some(Self::Config | Self::Result)))
    }

    /// Absent unless the text is clearly of one kind. It may still have mistakes.
    fn of_text(text: &str) -> Option<Self> {
        if let Ok(document) = serde_json::from_str::<serde_json::Value>(text) {
            return document.get("comparisons").map(|_| Self::Result);
        }
        let document = DeTable::parse(text).ok()?.into_inner();
        let keys: Vec<_> = document.keys().map(|key| key.get_ref().to_lowercase()).collect();
        let is_of_config =
            |key: &String| ["pass", "buffer", "image", "break"].contains(&&**key) || Declaration::find(key).is_ok();
        if keys.iter().any(|key| key == "submit") {
            return Some(Self::Plan);
        }
        let is_config = keys.iter().any(is_of_config) && !keys.iter().any(|key| key == "queues" || key == "resources");
        (is_config || keys.iter().any(|key| key == "pass")).then_some(Self::Config)
    }

    fn refusal(self, path: &Path, found: Self) -> Error {
        let with_file = |command: &str, option| {
            spelling::command_line(command.into(), [(option, path.display().to_string())].into_iter())
        };
        let takers = match found {
            Self::Plan => format!("`{}` takes it, and so does `view`", with_file("synclab", "check")),
            Self::Recording => {
                format!("`{}` takes it, and so do `view` and `advise --config`", with_file("synclab", "check"))
            }
            Self::Config => format!("--config takes it, as in `{}`", with_file("synclab advise", "--config")),
            Self::Result => {
                format!("`{} --out FILE.html` takes it, and so does --config", with_file("synclab", "report"))
            }
        };
        let (path, found, wanted) = (files::shown(path), found.noun(), self.noun());
        Error::Input(spelling::one_line(&format!("{path} is {found}, not {wanted}: {takers}")))
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Plan => "a plan file",
            Self::Config => "a config",
            Self::Result => "a result of compare, advise or sweep",
            Self::Recording => "a recording",
        }
    }
}
