//! Reading users' text files, and replacing output files whole.

#[cfg(any(windows, test))]
mod windows;

use crate::error::{Error, Result};
use crate::spelling::one_line;
use encoding_rs::DecoderResult;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use tempfile::{NamedTempFile, TempPath};

/// Where Linux gives up on a chain of links too.
const MOST_LINKS: usize = 40;

/// The temporary files that exist now.
static TEMPORARIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn temporaries() -> MutexGuard<'static, Vec<PathBuf>> {
    TEMPORARIES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends the process at once. No destructor runs, so this deletes the drafts itself.
pub fn exit_without_drafts(status: u8) -> ! {
    // The lock is held to the end, so that no other thread begins a draft.
    let temporaries = temporaries();
    temporaries.iter().for_each(|path| drop(fs::remove_file(path)));
    std::process::exit(status.into())
}

/// A temporary file's entry in [`TEMPORARIES`], which lasts as long as this does.
struct Listing(PathBuf);

impl Drop for Listing {
    fn drop(&mut self) {
        temporaries().retain(|path| *path != self.0);
    }
}

/// Reads UTF-8, or whatever a byte order mark announces. Anything else is refused, since a guess could merge names.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).map_err(|cause| Error::Input(format!("cannot read {}: {cause}", shown(path))))?;
    let mut decoder = encoding_rs::UTF_8.new_decoder();
    let longest = decoder.max_utf8_buffer_length_without_replacement(bytes.len()).expect("the file fits in memory");
    let mut text = String::with_capacity(longest);
    if decoder.decode_to_string_without_replacement(&bytes, &mut text, true).0 == DecoderResult::InputEmpty {
        return Ok(text);
    }
    let (line, encoding) = (1 + text.matches('\n').count(), decoder.encoding().name());
    Err(Error::Input(format!("{}:{line}: this line is not {encoding}; save the file as UTF-8", shown(path))))
}

/// A file of a command line, with the words that a message calls it by, such as `--out`.
pub type NamedPath<'a> = (&'a str, &'a Path);

/// Tries each output that was asked for, which comes with its option and its format's extension. It refuses one that is
/// also an input or another output, or that would turn a config or a result into another format.
pub fn prepare_outputs<const N: usize>(
    inputs: &[NamedPath],
    outputs: [(&str, &str, Option<&Path>); N],
) -> Result<[Option<OutputFile>; N]> {
    // A log that the shell has opened for this process would be lost like any input.
    let streams = [("standard output", Path::new("/dev/stdout")), ("standard error", Path::new("/dev/stderr"))];
    let mut taken: Vec<_> = inputs.iter().chain(&streams).map(|&(role, path)| (FileId::of(path), role, path)).collect();
    let mut files = [const { None }; N];
    for (file, (option, format, path)) in files.iter_mut().zip(outputs) {
        let Some(path) = path else { continue };
        *file = Some(OutputFile::prepare(path)?);
        let id = FileId::of(path);
        if let Some((_, role, other)) = taken.iter().find(|(other, ..)| *other == id) {
            let (path, other) = (shown(path), shown(other));
            return Err(Error::Input(format!("{option} {path} would replace {role} {other}: they are the same file")));
        }
        if let Some(old) = guarded_format(path).filter(|old| *old != format) {
            let (path, [old, new]) = (shown(path), [old, format].map(str::to_uppercase));
            return Err(Error::Input(format!(
                "{option} {path} would replace a {old} file with {new}; choose another name"
            )));
        }
        taken.push((id, option, path));
    }
    Ok(files)
}

/// The extension of an existing file that may be a config, a plan or a result.
fn guarded_format(path: &Path) -> Option<&'static str> {
    let file = path.canonicalize().ok()?;
    let extension = file.extension()?;
    ["toml", "json"].into_iter().find(|format| extension.eq_ignore_ascii_case(format))
}

/// What all the names of one file have in common, whether or not it exists yet.
#[derive(PartialEq)]
enum FileId {
    #[cfg(unix)]
    Inode([u64; 2]),
    Path(PathBuf),
}

impl FileId {
    fn of(path: &Path) -> Self {
        #[cfg(unix)]
        if let Ok(file) = fs::metadata(path) {
            use std::os::unix::fs::MetadataExt;
            return Self::Inode([file.dev(), file.ino()]);
        }
        let path = behind_links(path);
        let yet_to_come = |_| folder_of(&path).canonicalize().map(|it| it.join(path.file_name().unwrap_or_default()));
        let path = path.canonicalize().or_else(yet_to_come).unwrap_or(path);
        Self::Path(if cfg!(windows) { path.to_string_lossy().to_uppercase().into() } else { path })
    }
}

/// Unlike `canonicalize`, this also follows a link to a file that does not exist yet.
fn behind_links(path: &Path) -> PathBuf {
    let chain = std::iter::successors(Some(path.to_owned()), |link| Some(folder_of(link).join(link.read_link().ok()?)));
    chain.take(MOST_LINKS).last().expect("the chain starts with the path")
}

/// A path for a message, in which a line break must not start a line.
pub fn shown(path: &Path) -> String {
    one_line(&dunce::simplified(path).to_string_lossy())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// An output path that has been tried, so that a bad one fails before a long run and not after it.
#[derive(Clone)]
pub struct OutputFile(PathBuf);

impl OutputFile {
    pub fn prepare(path: &Path) -> Result<Self> {
        let refusal = |cause: &dyn std::fmt::Display| Error::Input(format!("cannot write {}: {cause}", shown(path)));
        if path.is_dir() || path.file_name().is_none() || path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(refusal(&"it names a folder"));
        }
        #[cfg(windows)]
        if let Some(obstacle) = windows::obstacle_to_replacing(path) {
            return Err(refusal(&obstacle));
        }
        // The draft has another name, so it would not show that this one is too long.
        if let Some(cause) = fs::symlink_metadata(path).err().filter(|it| it.kind() == ErrorKind::InvalidFilename) {
            return Err(refusal(&cause));
        }
        // Replacing a device or a pipe would destroy it.
        if path.exists() && !path.is_file() {
            return Err(refusal(&"it is not an ordinary file"));
        }
        // Renaming over a file needs no right to write it.
        if fs::metadata(path).is_ok_and(|old| old.permissions().readonly()) {
            return Err(refusal(&"it is read-only"));
        }
        // A link stays, and the file behind it is replaced.
        let file = Self(behind_links(path));
        match file.temporary() {
            Ok(_) => Ok(file),
            Err(full) if matches!(full.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
                Err(file.failure(full))
            }
            Err(cause) => Err(refusal(&cause)),
        }
    }

    /// Replaces the file whole or not at all.
    pub fn replace(&self, contents: &[u8]) -> Result<()> {
        self.draft()?.append(|out| out.write_all(contents))?.commit()
    }

    /// Starts the file's next contents, for output that is too long to keep in memory.
    pub fn draft(&self) -> Result<Draft> {
        let (temporary, listing) = self.temporary().map_err(|cause| self.failure(cause))?;
        // Errors of the whole would name the temporary file, which the user has never heard of.
        let (file, path) = temporary.into_parts();
        Ok(Draft { target: self.clone(), out: BufWriter::new(file), path, _listing: listing })
    }

    fn temporary(&self) -> io::Result<(NamedTempFile, Listing)> {
        let mut listed = temporaries();
        // A file made by `File::create_new` gets the user's usual permissions, unlike tempfile's own.
        let temporary = tempfile::Builder::new().make_in(folder_of(&self.0), |path| File::create_new(path))?;
        if let Ok(old) = fs::metadata(&self.0) {
            // It fails on file systems that have no permissions to keep.
            let _ = temporary.as_file().set_permissions(old.permissions());
        }
        let path = temporary.path().to_owned();
        listed.push(path.clone());
        Ok((temporary, Listing(path)))
    }

    /// The path has been tried, so what goes wrong now is the machine's doing.
    fn failure(&self, cause: io::Error) -> Error {
        Error::Machine(format!("cannot write {}: {cause}", shown(&self.0)))
    }
}

/// The next contents of an output file. The old ones stay until it is committed, and for good if it is dropped.
pub struct Draft {
    target: OutputFile,
    out: BufWriter<File>,
    path: TempPath,
    _listing: Listing,
}

impl Draft {
    /// A draft that could not be written is deleted, which makes room for other outputs.
    pub fn append(mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Self> {
        write(&mut self.out).map_err(|cause| self.target.failure(cause))?;
        Ok(self)
    }

    /// If only the name cannot be had, as when another program has opened the file meanwhile, the contents are kept
    /// under another.
    pub fn commit(self) -> Result<()> {
        let Self { target, out, mut path, _listing } = self;
        // Some file systems report a full disk only now.
        out.into_inner().map_err(io::Error::from).and_then(|file| file.sync_all()).map_err(|it| target.failure(it))?;
        path.disable_cleanup(true);
        fs::rename(&path, &target.0).map_err(|cause| {
            let spare = spare_name(&path, &target.0);
            let kept = if !spare.exists() && fs::rename(&path, &spare).is_ok() { &*spare } else { &*path };
            Error::Machine(format!("{}. Its contents are in {}", target.failure(cause), shown(kept)))
        })
    }
}

/// A name for a draft that is not hidden, and that opens as `target` would.
fn spare_name(draft: &Path, target: &Path) -> PathBuf {
    let random = draft.file_name().unwrap_or_default().to_string_lossy().replace(".tmp", "");
    draft.with_file_name(format!("synclab-{random}")).with_extension(target.extension().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_is_too_long_is_refused_before_the_work() {
        let folder = tempfile::tempdir().unwrap();
        assert!(OutputFile::prepare(&folder.path().join("a".repeat(100))).is_ok());
        assert!(matches!(OutputFile::prepare(&folder.path().join("a".repeat(300))), Err(Error::Input(_))));
    }

    #[test]
    fn contents_whose_name_was_taken_meanwhile_are_kept_under_another() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("result.csv");
        let output = OutputFile::prepare(&path).unwrap();
        fs::create_dir_all(path.join("taken")).unwrap();
        let message = output.replace(b"measured").unwrap_err().to_string();
        let kept = Path::new(message.split_once("Its contents are in ").unwrap().1);
        assert_eq!(fs::read(kept).unwrap(), b"measured");
        assert!(kept.file_name().unwrap().to_str().unwrap().starts_with("synclab-"), "{message}");
        assert_eq!(kept.extension().unwrap(), "csv");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    }
}
