//! The file that a recording grows in, and the name that it ends up with.

use crate::error::{Error, Result};
use crate::files;
use crate::recording::file::{write_chunk, write_header};
use crate::recording::format::Record;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// A recording's file. It is deleted unless it is kept.
///
/// It has the name that was asked for from the start, so that it is found if synclab is killed. Only if an earlier file
/// has that name does it grow beside it, as `NAME.XXXXXX.partial`.
pub struct Destination {
    file: File,
    /// Absolute, since the program may change its folder.
    path: PathBuf,
    replaces: Option<PathBuf>,
    is_kept: bool,
}

impl Destination {
    pub fn create(out: Option<&Path>, temporary_folder: &Path, session: Record) -> Result<Self> {
        let path = out.map_or(temporary_folder.join("recording"), Path::to_owned);
        let mut destination = Self::open(&path).map_err(|cause| unwritable(&path, &cause))?;
        write_header(&mut destination.file).map_err(|cause| unwritable(&path, &cause))?;
        destination.append([session])?;
        Ok(destination)
    }

    fn open(path: &Path) -> io::Result<Self> {
        let Ok(earlier) = path.canonicalize() else {
            let file = File::options().append(true).create(true).open(path)?;
            return Ok(Self { file, path: path.canonicalize()?, replaces: None, is_kept: false });
        };
        // The name is cut so that the longer one still fits in a folder's entry.
        let name: String = earlier.file_name().unwrap_or_default().to_string_lossy().chars().take(56).collect();
        let create = |path: &Path| File::options().append(true).create_new(true).open(path);
        let folder = earlier.parent().unwrap_or(&earlier);
        let partial =
            tempfile::Builder::new().prefix(&format!("{name}.")).suffix(".partial").make_in(folder, create)?;
        let (file, path) = partial.keep()?;
        // It fails on file systems that have no permissions to keep.
        let _ = fs::metadata(&earlier).and_then(|earlier| file.set_permissions(earlier.permissions()));
        Ok(Self { file, path, replaces: Some(earlier), is_kept: false })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Replaces the earlier file, if there is one. If that fails, both stay.
    pub fn keep(&mut self) -> Result<()> {
        self.is_kept = true;
        if let Some(earlier) = self.replaces.take() {
            self.file.sync_all().and_then(|()| fs::rename(&self.path, &earlier)).map_err(|cause| {
                let (earlier, path) = (files::shown(&earlier), files::shown(&self.path));
                Error::Machine(format!("cannot write {earlier}: {cause}. The recording is in {path}"))
            })?;
            self.path = earlier;
        }
        Ok(())
    }

    /// Returns whether the file was longer.
    pub fn cut_back(&self, length: u64) -> Result<bool> {
        let cut = || {
            let was_longer = self.file.metadata()?.len() > length;
            // Windows does not shorten a file through a handle that appends.
            File::options().write(true).open(&self.path)?.set_len(length).map(|()| was_longer)
        };
        cut().map_err(|cause| unwritable(&self.path, &cause))
    }

    /// Adds a chunk of synclab's own.
    pub fn append<'a>(&mut self, records: impl IntoIterator<Item = Record<'a>>) -> Result<()> {
        let entries = records.into_iter().map(|record| (0, record));
        write_chunk(&mut self.file, 0, entries).map_err(|cause| unwritable(&self.path, &cause))
    }
}

impl Drop for Destination {
    fn drop(&mut self) {
        if !self.is_kept {
            let _ = fs::remove_file(&self.path);
        }
    }
}

fn unwritable(path: &Path, cause: &io::Error) -> Error {
    Error::Machine(format!("cannot write {}: {cause}", files::shown(path)))
}
