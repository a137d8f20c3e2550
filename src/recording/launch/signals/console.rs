//! The Ctrl-C of a Windows console, which the program gets too if it is a console program.

use super::EndRequest;
use crate::error::{Error, Result};
use crate::files;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// Catches Ctrl-C from its making on.
pub struct ConsoleWatch {
    is_pressed: Arc<AtomicBool>,
    /// Set once the program has gone.
    folder_to_remove: Arc<OnceLock<PathBuf>>,
}

impl ConsoleWatch {
    pub fn new() -> Result<Self> {
        let watch = Self { is_pressed: Arc::default(), folder_to_remove: Arc::default() };
        let (is_pressed, folder) = (watch.is_pressed.clone(), watch.folder_to_remove.clone());
        let on_press = move || match folder.get() {
            None => is_pressed.store(true, Relaxed),
            Some(folder) => {
                let _ = std::fs::remove_dir_all(folder);
                files::exit_without_drafts(Error::Interrupted.exit_status());
            }
        };
        ctrlc::set_handler(on_press).map_err(|cause| Error::Machine(format!("cannot catch Ctrl-C: {cause}")))?;
        Ok(watch)
    }

    /// A press since the last call.
    pub fn take(&mut self) -> Option<EndRequest> {
        self.is_pressed.swap(false, Relaxed).then_some(EndRequest { signal: 2, has_reached_group: true })
    }

    /// Once the program has gone, Ctrl-C is meant for synclab. It removes `folder`, and exits.
    pub fn exit_at_the_next(&mut self, folder: &Path) {
        self.folder_to_remove.get_or_init(|| folder.into());
    }
}
