//! Private display servers for the window tests.

use std::{
    ffi::OsString,
    fs::{self, File},
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use tempfile::TempDir;

use super::skip;

const WAYLAND_SOCKET: &str = "wayland-test";

/// A display server, stopped on drop.
pub struct Display {
    server: Child,
    folder: TempDir,
    variables: Vec<(&'static str, OsString)>,
}

impl Display {
    /// An Xvfb with no window manager. `None`, reported as a skip, if it is not installed.
    pub fn x11(width: u32, height: u32) -> Option<Self> {
        let mut command = Command::new("Xvfb");
        // By default it resets whenever its last client leaves, and refuses those that come meanwhile.
        command.args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0"]);
        let mut display = Self::start(command.arg(format!("{width}x{height}x24")).stdout(Stdio::piped()))?;
        let mut number = String::new();
        BufReader::new(display.server.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        assert!(!number.is_empty(), "Xvfb did not start:\n{}", display.log());
        display.variables.push(("DISPLAY", format!(":{}", number.trim()).into()));
        Some(display)
    }

    /// A headless weston with an output of this integer scale. `None`, reported as a skip, if it is not installed.
    pub fn wayland(scale: u32) -> Option<Self> {
        let mut command = Command::new("weston");
        // It draws nothing: weston 10's pixman renderer crashes when a window's decorations are rescaled.
        command.args(["--backend=headless-backend.so", "--no-config", "--idle-time=0"]);
        command.args([format!("--socket={WAYLAND_SOCKET}"), format!("--scale={scale}")]).stdout(Stdio::null());
        let mut display = Self::start(&mut command)?;
        while !display.folder.path().join(WAYLAND_SOCKET).exists() {
            assert!(display.server.try_wait().unwrap().is_none(), "weston did not start:\n{}", display.log());
            thread::sleep(Duration::from_millis(20));
        }
        display.variables.push(("WAYLAND_DISPLAY", WAYLAND_SOCKET.into()));
        Some(display)
    }

    /// What a client needs in its environment, for `Run::envs` or `Command::envs`.
    pub fn variables(&self) -> Vec<(&'static str, OsString)> {
        self.variables.clone()
    }

    fn start(command: &mut Command) -> Option<Self> {
        let folder = TempDir::new().unwrap();
        let variables = vec![("XDG_RUNTIME_DIR", folder.path().into())];
        let log = File::create(folder.path().join("log")).unwrap();
        match command.envs(variables.clone()).stdin(Stdio::null()).stderr(log).spawn() {
            Ok(server) => Some(Display { server, folder, variables }),
            Err(error) => {
                skip(&format!("cannot start {}: {error}", command.get_program().display()));
                None
            }
        }
    }

    fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap_or_default()
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        // `Child::kill` would leave it no chance to remove its socket.
        let asked = Command::new("sh").args(["-c", &format!("kill {}", self.server.id())]).status();
        if !asked.is_ok_and(|status| status.success()) {
            let _ = self.server.kill();
        }
        let _ = self.server.wait();
    }
}
