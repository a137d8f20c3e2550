//! Reads the file that `synclab view` shows, and again whenever it is saved.

use super::describe::plan_of_config;
use super::record::refuse_broken_recording;
use crate::error::{Error, Result};
use crate::file_kind::FileKind;
use crate::files;
use crate::gpu::info::Capabilities;
use crate::inspection::InspectedFile;
use crate::recording::file::is_recording;
use crate::settings::config::Config;
use crate::sync::file::admit_size;
use crate::sync::report;
use crate::sync::strategy::QueueLayout;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::SystemTime;

/// A file of any kind that can be viewed.
#[derive(Clone)]
pub struct ViewedFile {
    path: PathBuf,
    frame: Option<u64>,
}

/// Notices when the file has changed, and reads it on another thread.
pub struct FileWatch {
    file: ViewedFile,
    /// Of the version that was read last, and of the one that was seen last.
    read: Option<Version>,
    seen: Version,
    reading: Option<JoinHandle<Result<InspectedFile>>>,
}

/// When a file was written, and its length. Absent while there is no such file, as when an editor replaces it.
type Version = Option<(SystemTime, u64)>;

impl ViewedFile {
    pub fn new(path: &Path, frame: Option<u64>) -> Result<Self> {
        let file = Self { path: path.into(), frame };
        if frame.is_some() && path.exists() && !file.is_recording() {
            return Err(Error::Input(format!("--frame is for recordings, and {} is not one", files::shown(path))));
        }
        Ok(file)
    }

    pub fn is_recording(&self) -> bool {
        is_recording(&self.path)
    }

    pub fn read(&self) -> Result<InspectedFile> {
        let path = &*self.path;
        if self.is_recording() {
            return InspectedFile::of_recording(path, self.frame);
        }
        refuse_broken_recording(path)?;
        // A plan file can be large, so it is tried first, and parsed only once.
        let may_be_config =
            || admit_size(path.metadata().map_or(0, |it| it.len())).is_ok() && FileKind::is_config(path);
        match report::load(path) {
            Err(_) if !path.exists() || may_be_config() => {}
            loaded => return loaded.map(InspectedFile::of_plan_file),
        }
        let (settings, plan) = plan_of_config(&Config::load(path)?, &Capabilities::imagined(QueueLayout::Transfer))?;
        Ok(InspectedFile::of_config(plan, &settings.strategy_label()))
    }

    fn version(&self) -> Version {
        self.path.metadata().and_then(|metadata| Ok((metadata.modified()?, metadata.len()))).ok()
    }
}

impl FileWatch {
    pub fn new(file: ViewedFile, has_been_read: bool) -> Self {
        let seen = file.version();
        Self { read: has_been_read.then_some(seen), seen, file, reading: None }
    }

    pub fn is_reading(&self) -> bool {
        self.reading.is_some()
    }

    /// Returns a new version, once it has been read. One that is still being written waits for a later call.
    pub fn poll(&mut self) -> Option<Result<InspectedFile>> {
        if let Some(reading) = self.reading.take_if(|reading| reading.is_finished()) {
            return Some(reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        let version = self.file.version();
        let is_at_rest = std::mem::replace(&mut self.seen, version) == version;
        if self.reading.is_none() && self.read != Some(version) && (is_at_rest || self.read.is_none()) {
            let file = self.file.clone();
            (self.read, self.reading) = (Some(version), Some(std::thread::spawn(move || file.read())));
        }
        None
    }
}
