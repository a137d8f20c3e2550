//! Unpacks the layer, and tells the Vulkan loader of it.

use crate::error::{Error, Result};
use crate::files;
use crate::recording::library::{LIBRARY, manifest};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs, io};
use tempfile::TempDir;

/// What parts the loader's lists of folders and of layers. It has no way to escape one.
const SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };

const MANIFEST: &str = "layer.json";

/// A fresh folder with the layer in it, which only this user can enter. It is removed when this is dropped.
pub struct UnpackedLayer(TempDir);

impl UnpackedLayer {
    /// Takes the temporary folder, or another if the loader could not use that.
    pub fn new() -> Result<Self> {
        let others = ["XDG_RUNTIME_DIR", "HOME"].into_iter().filter_map(env::var_os).map(PathBuf::from);
        let mut refusals = Vec::new();
        // There a folder has the rights of its parent, and TMP may name one that all users share.
        let private = env::var_os("LOCALAPPDATA").filter(|_| cfg!(windows)).map(PathBuf::from);
        for parent in
            private.into_iter().chain([env::temp_dir()]).chain(cfg!(unix).then(|| "/var/tmp".into())).chain(others)
        {
            match Self::unpack_in(&parent) {
                Ok(layer) => return Ok(layer),
                Err(cause) => refusals.push(format!("{}: {cause}", files::shown(&parent))),
            }
        }
        let (refusals, variable) = (refusals.join("; "), if cfg!(windows) { "TMP" } else { "TMPDIR" });
        Err(Error::Machine(format!("cannot unpack the layer ({refusals}); set {variable} to another folder")))
    }

    fn unpack_in(parent: &Path) -> io::Result<Self> {
        let parent = std::path::absolute(parent)?;
        if parent.to_string_lossy().contains(SEPARATOR) {
            return Err(io::Error::other(format!("the Vulkan loader cannot take a path with `{SEPARATOR}` in it")));
        }
        #[cfg(target_os = "linux")]
        if rustix::fs::statvfs(&parent)?.f_flag.contains(rustix::fs::StatVfsMountFlags::NOEXEC) {
            return Err(io::Error::other("it is mounted noexec"));
        }
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("synclab-").rand_bytes(12).tempdir_in(parent)?;
        // The loader finds it from the manifest, so no odd letter of the folder's path has to pass through JSON.
        let library = Path::new(".").join(format!("{DLL_PREFIX}VkLayer_synclab_record{DLL_SUFFIX}"));
        fs::write(folder.path().join(&library), LIBRARY)?;
        fs::write(folder.path().join(MANIFEST), manifest(&library))?;
        Ok(Self(folder))
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    /// What lets the loader find the layers.
    pub fn search_variables(&self) -> Vec<(&'static str, OsString)> {
        // On Windows the loader opens a file whatever letters its path has, but cannot list such a folder.
        let ahead = |name| ahead_in(name, self.folder().join(MANIFEST).as_os_str(), SEPARATOR);
        // Even if it is empty, it hides VK_ADD_LAYER_PATH. To set it unasked would hide the system's layers.
        let replacement = env::var_os("VK_LAYER_PATH").map(|_| ahead("VK_LAYER_PATH"));
        [ahead("VK_ADD_LAYER_PATH")].into_iter().chain(replacement).collect()
    }

    /// What makes a program, and its children, load the layers of these `names`.
    ///
    /// The user's own layers stay, and come after these, so that the recording has the calls as the program makes them.
    /// New loaders take that order from the names, and old ones from the folders.
    pub fn variables(&self, names: &[&str]) -> Vec<(&'static str, OsString)> {
        let list = |variable, separator| ahead_in(variable, names.join(separator).as_ref(), separator);
        // The second outranks VK_LOADER_LAYERS_DISABLE, and outlasts a script that sets the first.
        let lists = [list("VK_INSTANCE_LAYERS", SEPARATOR), list("VK_LOADER_LAYERS_ENABLE", ",")];
        self.search_variables().into_iter().chain(lists).collect()
    }
}

/// The variable `name`, with `ours` ahead of what it lists now.
fn ahead_in(name: &'static str, ours: &OsStr, separator: &str) -> (&'static str, OsString) {
    let theirs = env::var_os(name).filter(|theirs| !theirs.is_empty());
    (name, Vec::from_iter([ours.to_owned()].into_iter().chain(theirs)).join(separator.as_ref()))
}
