//! Starts the user's program, and explains why it did not start or was not recorded.

use crate::error::{Error, Result};
use crate::files::{self, NamedPath};
use crate::recording::format::Ending;
use crate::spelling::exit_status;
use object::{FileKind, ReadCache};
use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::{Child, Command};

/// Commands that run a program with other variables or other files than their own.
const SANDBOXES: &[&str] =
    &["flatpak", "snap", "docker", "podman", "bwrap", "firejail", "sudo", "doas", "ssh", "steam"];

const LIKELY_CAUSES: &str = "\
Likely causes:
  - it does not use Vulkan, or ended before it did
  - it found no Vulkan driver to its liking; `synclab devices` lists those that there are
  - it handed the work to a copy of itself that was running already
  - it, or a script that starts it, clears the environment or overwrites VK_LAYER_PATH or VK_ADD_LAYER_PATH
  - it runs in a sandbox or a container, with raised privileges, or as a 32-bit process
  - Vulkan Configurator overrides the layers, or the Vulkan loader is too old to know VK_ADD_LAYER_PATH
With VK_LOADER_DEBUG=error,warn,layer the loader says which layers it finds and loads.";

/// The command line that is to be recorded.
pub struct ProgramToRecord<'a> {
    name: &'a Path,
    arguments: &'a [OsString],
    /// Where the system will find it.
    file: Option<PathBuf>,
}

impl<'a> ProgramToRecord<'a> {
    pub fn new(command: &'a [OsString]) -> Self {
        let (name, arguments) = command.split_first().expect("the command line requires a program");
        let name = Path::new(name);
        let file = if name.components().count() > 1 {
            program_file(name)
        } else {
            let folders = env::var_os("PATH").unwrap_or_default();
            env::split_paths(&folders).find_map(|folder| program_file(&folder.join(name)))
        };
        Self { name, arguments, file }
    }

    /// The files that the command line may name, also as `--option=FILE`.
    pub fn files(&self) -> Vec<NamedPath<'_>> {
        let values = self.arguments.iter().filter_map(|word| Some(Path::new(word.to_str()?.split_once('=')?.1)));
        let arguments = self.arguments.iter().map(Path::new).chain(values).map(|path| ("the program's argument", path));
        self.file.as_deref().map(|file| ("the program", file)).into_iter().chain(arguments).collect()
    }

    /// It stays in this process's group, so that it can read the terminal and gets its Ctrl-C.
    pub fn start(&self, variables: Vec<(&str, OsString)>, diverts_output: bool) -> Result<Child> {
        let mut command = Command::new(self.name);
        if diverts_output {
            command.stdout(io::stderr());
        }
        command.args(self.arguments).envs(variables).spawn().map_err(|cause| {
            let name = files::shown(self.name);
            let cause = match cause.kind() {
                ErrorKind::NotFound if self.file.is_some() => "the interpreter that it names does not exist".into(),
                ErrorKind::NotFound if program_file(self.name).is_some() => {
                    format!("it is not on PATH; did you mean .{MAIN_SEPARATOR}{name}?")
                }
                ErrorKind::NotFound => "there is no such program".into(),
                _ if self.name.is_dir() => "it is a folder".into(),
                _ => cause.to_string(),
            };
            Error::Input(format!("cannot run {name}: {cause}"))
        })
    }

    /// The message for a run in which no process loaded the layer.
    pub fn why_unrecorded(&self, ending: Ending) -> String {
        let ending = match ending {
            Ending::Exited(status) => format!("exited with status {}", exit_status(status)),
            Ending::Signalled(signal) => format!("was ended by signal {signal}"),
            Ending::EnoughFrames | Ending::Interrupted => "was interrupted".into(),
        };
        let (name, causes) = (files::shown(self.name), self.known_obstacle().unwrap_or(LIKELY_CAUSES));
        format!("nothing was recorded: {name} made no Vulkan instance under the layer, and {ending}.\n{causes}")
    }

    fn known_obstacle(&self) -> Option<&'static str> {
        let file = self.file.as_ref()?.canonicalize().ok()?;
        if SANDBOXES.iter().any(|sandbox| file.ends_with(format!("{sandbox}{}", env::consts::EXE_SUFFIX))) {
            return Some(
                "It runs programs elsewhere, where the layer's files or variables do not reach. Run synclab record there.",
            );
        }
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::mode(&file.metadata().ok()?) & 0o6000 != 0 {
            return Some(
                "It is setuid or setgid, and the Vulkan loader takes no layers from such a program's environment.",
            );
        }
        let kind = FileKind::parse(&ReadCache::new(File::open(file).ok()?));
        if matches!(kind, Ok(FileKind::Elf32 | FileKind::Pe32)) && cfg!(target_pointer_width = "64") {
            return Some("It is a 32-bit program, and the layer is a 64-bit library.");
        }
        #[cfg(windows)]
        if is_elevated() {
            return Some(
                "It ran as administrator, and the Vulkan loader takes no layers from such a program's environment. \
                 Use an ordinary prompt.",
            );
        }
        None
    }
}

/// The file that `path` starts. Windows adds `.exe`.
fn program_file(path: &Path) -> Option<PathBuf> {
    [path.with_added_extension(env::consts::EXE_EXTENSION), path.into()].into_iter().find(|file| file.is_file())
}

#[cfg(windows)]
fn is_elevated() -> bool {
    use winsafe::{HPROCESS, TokenInfo, co};
    HPROCESS::GetCurrentProcess().OpenProcessToken(co::TOKEN::QUERY).is_ok_and(|token| {
        let elevation = token.GetTokenInformation(co::TOKEN_INFORMATION_CLASS::Elevation);
        matches!(elevation, Ok(TokenInfo::Elevation(elevation)) if elevation.TokenIsElevated())
    })
}
