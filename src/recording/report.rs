//! What `record` and `check` say of a recording.

use super::accepted::Accepted;
use crate::error::{Error, Result};
use std::fmt;
use std::path::Path;

/// The findings of one recording.
#[derive(serde::Serialize)]
pub struct RecordingReport {
    pub file: Option<String>,
    #[serde(skip)]
    pub is_verbose: bool,
}

pub fn judge(_path: &Path, _accepted: &Accepted) -> Result<RecordingReport> {
    Err(Error::Machine("this build cannot judge a recording yet".into()))
}

impl RecordingReport {
    pub fn has_certain_hazard(&self) -> bool {
        false
    }

    pub fn program_failed(&self) -> bool {
        false
    }
}

impl fmt::Display for RecordingReport {
    fn fmt(&self, _out: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}
