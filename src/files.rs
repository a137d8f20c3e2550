//! Reading users' text files, and replacing output files whole.

use crate::error::{Error, Result};
use std::io::Write;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// Reads UTF-8, or whatever a byte order mark announces.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes =
        std::fs::read(path).map_err(|cause| Error::Input(format!("cannot read {}: {cause}", path.display())))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// An output path that has been tried, so that a bad one fails before a long run and not after it.
pub struct OutputFile(PathBuf);

impl OutputFile {
    pub fn prepare(path: &Path) -> Result<Self> {
        let file = Self(path.to_owned());
        if path.is_dir() || path.file_name().is_none() || path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(file.failure("it names a folder"));
        }
        // Replacing a device or a pipe would destroy it.
        if path.exists() && !path.is_file() {
            return Err(file.failure("it is not an ordinary file"));
        }
        // A link stays, and the file behind it is replaced.
        let file = if path.is_symlink() { path.canonicalize().map_or(file, Self) } else { file };
        file.draft()?;
        Ok(file)
    }

    /// Replaces the file whole or not at all.
    pub fn replace(&self, contents: &[u8]) -> Result<()> {
        let mut draft = self.draft()?;
        draft.write_all(contents).map_err(|cause| self.failure(cause))?;
        draft.persist(&self.0).map(drop).map_err(|cause| self.failure(cause.error))
    }

    fn draft(&self) -> Result<NamedTempFile> {
        // A file made by `File::create_new` gets the user's usual permissions, unlike tempfile's own.
        tempfile::Builder::new()
            .make_in(self.0.parent().unwrap_or(Path::new(".")), |path| std::fs::File::create_new(path))
            .map_err(|cause| self.failure(cause))
    }

    fn failure(&self, cause: impl std::fmt::Display) -> Error {
        Error::Input(format!("cannot write {}: {cause}", self.0.display()))
    }
}
