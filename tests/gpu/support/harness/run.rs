//! Sets up one run of a program, and starts it.

use std::{
    ffi::OsStr,
    fs::{self, File},
    os::unix::fs::symlink,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Outcome, installed};

/// Turns a hang into a failure that shows the program's output.
const HANG: Duration = Duration::from_secs(120);
const RECORDING: &str = "calls.jsonl";
const VALIDATION_LOG: &str = "validation.log";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// A graphics family and a compute-only family.
    Split,
    /// Two queues of one family.
    Same,
    One,
    /// As `Split`, with a transfer-only family.
    Transfer,
}

impl Layout {
    /// Those that differ in where a steady frame runs.
    pub const ALL: [Layout; 3] = [Layout::Split, Layout::Same, Layout::One];

    /// As `synclab plan --queues` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Layout::Split => "split",
            Layout::Same => "same",
            Layout::One => "one",
            Layout::Transfer => "transfer",
        }
    }
}

/// The queue that runs as late as its semaphores allow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hold {
    Graphics,
    Compute,
    Transfer,
}

impl Hold {
    /// Those that a steady frame uses.
    pub const ALL: [Hold; 2] = [Hold::Graphics, Hold::Compute];
}

#[must_use]
pub struct Run {
    command: Command,
    folder: TempDir,
    portability_driver: bool,
}

impl Run {
    /// The program starts in an empty folder, and sees neither the user's display nor their Vulkan set-up.
    pub fn new(program: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let [work, layers] = ["work", "layers"].map(|name| folder.path().join(name));
        [&work, &layers].into_iter().for_each(|path| fs::create_dir(path).unwrap());
        let mut command = Command::new(program);
        if let Some(validation) = &*installed::VALIDATION {
            fs::write(layers.join("validation.json"), validation.manifest.to_string()).unwrap();
            if let Some(runtime) = &validation.cpp_runtime {
                symlink(runtime, layers.join(runtime.file_name().unwrap())).unwrap();
                command.env("LD_LIBRARY_PATH", &layers);
            }
        }
        let theirs = ["VK_", "SYNCLAB_LAYER_", "DISPLAY", "WAYLAND_"];
        for (name, _) in std::env::vars_os() {
            if theirs.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        let driver = folder.path().join("driver.json");
        command.current_dir(work).env("VK_LAYER_PATH", layers).env("NODEVICE_SELECT", "1");
        // The second name is for loaders older than 1.3.207.
        command.env("VK_DRIVER_FILES", &driver).env("VK_ICD_FILENAMES", &driver);
        Run { command, folder, portability_driver: false }.mock("DRIVER", installed::lavapipe())
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn envs(mut self, variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) -> Self {
        self.command.envs(variables);
        self
    }

    /// Sets `SYNCLAB_LAYER_<name>`: docs/testing.md lists them.
    pub fn mock(self, name: &str, value: impl ToString) -> Self {
        self.envs([(format!("SYNCLAB_LAYER_{name}"), value.to_string())])
    }

    pub fn layout(self, layout: Layout) -> Self {
        self.mock("QUEUES", layout.name())
    }

    pub fn hold(self, hold: Hold) -> Self {
        self.mock("HOLD", format!("{hold:?}").to_lowercase())
    }

    pub fn record(self) -> Self {
        let path = self.folder.path().join(RECORDING);
        self.mock("RECORD", path.display())
    }

    /// Like MoltenVK: hidden unless portability enumeration is enabled, and without events.
    pub fn portability_subset(self) -> Self {
        Run { portability_driver: true, ..self }.mock("EMULATE", "VK_KHR_portability_subset").mock("HIDE", "events")
    }

    /// Turns on Khronos validation, with synchronization validation, as vkconfig does: the program does not ask for it.
    pub fn validated_from_outside(self) -> Self {
        let log = self.folder.path().join(VALIDATION_LOG);
        self.envs([("VK_LAYER_LOG_FILENAME", log)]).envs([
            ("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"),
            ("VK_LAYER_VALIDATE_SYNC", "true"),
            ("VK_LAYER_REPORT_FLAGS", "error,warn,perf"),
        ])
    }

    /// Whether synchronization validation takes a shader to access all that its descriptors cover, or nothing.
    pub fn shader_accesses(self, seen: bool) -> Self {
        self.envs([("VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC", seen.to_string())])
    }

    pub fn without_validation_layer(self) -> Self {
        let empty = self.folder.path().join("work");
        self.envs([("VK_LAYER_PATH", empty)])
    }

    pub fn without_driver(self) -> Self {
        let missing = self.folder.path().join("missing.json");
        self.envs([("VK_DRIVER_FILES", &missing), ("VK_ICD_FILENAMES", &missing)])
    }

    pub fn run(self) -> Outcome {
        self.spawn().wait()
    }

    pub fn spawn(mut self) -> Running {
        let path = |name| self.folder.path().join(name);
        let manifest = json!({
            "file_format_version": "1.0.1",
            "ICD": {
                "library_path": installed::test_layer(), "api_version": "1.3.0",
                "is_portability_driver": self.portability_driver,
            },
        });
        fs::write(path("driver.json"), manifest.to_string()).unwrap();
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| File::create(path(name)).unwrap());
        let child = self.command.stdin(Stdio::null()).stdout(stdout).stderr(stderr).spawn().unwrap();
        Running { child, command: format!("{:?}", self.command), folder: self.folder }
    }
}

/// A program that was started. It is killed on drop.
pub struct Running {
    child: Child,
    command: String,
    folder: TempDir,
}

impl Running {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn stderr(&self) -> String {
        self.read("stderr")
    }

    /// The calls recorded so far.
    pub fn calls(&self) -> Vec<Value> {
        let text = self.read(RECORDING);
        let whole_lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        whole_lines.map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Blocks until the calls recorded so far satisfy `reached`. The program must not end first.
    pub fn wait_for(&mut self, reached: impl Fn(&[Value]) -> bool) {
        self.poll(|running| {
            let ended = running.child.try_wait().unwrap();
            let reached = reached(&running.calls());
            assert!(reached || ended.is_none(), "{} ended early:\n{}", running.command, running.read("stderr"));
            reached.then_some(())
        });
    }

    /// Blocks until standard error has this text.
    pub fn wait_to_say(&mut self, text: &str) {
        self.poll(|running| running.stderr().contains(text).then_some(()));
    }

    pub fn wait(mut self) -> Outcome {
        let status = self.poll(|running| running.child.try_wait().unwrap());
        let (stdout, stderr) = (self.read("stdout"), self.read("stderr"));
        let Some(status) = status.code() else { panic!("{} crashed, {status}:\n{stderr}", self.command) };
        // The layer announces its log file on standard output.
        let announcement = format!(
            "Validation Layer Info - Logging validation error to {}\n",
            self.folder.path().join(VALIDATION_LOG).display()
        );
        let json = serde_json::from_str(&stdout.replace(&announcement, "")).unwrap_or_default();
        Outcome {
            command: self.command.clone(),
            status,
            json,
            stdout,
            stderr,
            calls: self.calls(),
            validation_log: self.read(VALIDATION_LOG),
        }
    }

    fn poll<T>(&mut self, mut look: impl FnMut(&mut Self) -> Option<T>) -> T {
        let start = Instant::now();
        loop {
            if let Some(found) = look(self) {
                return found;
            }
            assert!(start.elapsed() < HANG, "{} hangs:\n{}", self.command, self.read("stderr"));
            thread::sleep(Duration::from_millis(20));
        }
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.folder.path().join(name)).unwrap_or_default()).into_owned()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Both fail only if it has already ended.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
