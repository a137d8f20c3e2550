//! How the command starts on Windows: from a shell, which expands no wildcards, or from Explorer, which leaves no
//! console to read a failure in.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::os::windows::process::CommandExt;
use std::process::{Command, ExitCode, Stdio};
use std::{env, process};
use winsafe::prelude::Handle;
use winsafe::{HPROCESSLIST, HWND, co};

/// A message box does not scroll.
const MOST_LINES_SHOWN: usize = 20;

pub fn run() -> ExitCode {
    let arguments = arguments();
    if !is_started_by_explorer() {
        return synclab::run(arguments);
    }
    if arguments.len() == 1 {
        return open_without_console();
    }
    // A shortcut or a dropped file may ask for any command, so the console stays.
    let status = synclab::run(arguments);
    if status != ExitCode::SUCCESS && io::stdin().is_terminal() {
        eprintln!("Press Enter to close this window.");
        let _ = io::stdin().read_line(&mut String::new());
    }
    status
}

/// A recorded program gets its wildcards as they were typed, as it would without synclab.
fn arguments() -> Vec<OsString> {
    let is_recording = env::args_os().nth(1).is_some_and(|command| command == "record");
    if is_recording { env::args_os().collect() } else { wild::args_os().collect() }
}

fn is_started_by_explorer() -> bool {
    let parent_name = || {
        let snapshot = || HPROCESSLIST::CreateToolhelp32Snapshot(co::TH32CS::SNAPPROCESS, None).ok();
        let parent =
            snapshot()?.iter_processes().flatten().find(|it| it.th32ProcessID == process::id())?.th32ParentProcessID;
        Some(snapshot()?.iter_processes().flatten().find(|it| it.th32ProcessID == parent)?.szExeFile())
    };
    parent_name().is_some_and(|name| name.eq_ignore_ascii_case("explorer.exe"))
}

/// The lab runs in a second process, so that a panic or a driver's crash is told like any other failure.
fn open_without_console() -> ExitCode {
    // Nothing may be printed from here on: the standard handles are closed.
    let _ = winsafe::FreeConsole();
    let lab = env::current_exe().and_then(|synclab| {
        let mut lab = Command::new(synclab);
        lab.arg("run").creation_flags(co::CREATE::DETACHED_PROCESS.raw()).stdout(Stdio::null()).output()
    });
    let failure = match lab {
        Ok(lab) => match lab.status.code() {
            Some(0) => return ExitCode::SUCCESS,
            // The panel has shown the finding.
            Some(1) => return ExitCode::FAILURE,
            Some(2 | 3) => last_lines(&lab.stderr),
            _ => format!("The lab ended unexpectedly ({}).\n\n{}", lab.status, last_lines(&lab.stderr)),
        },
        Err(cause) => format!("The lab could not be started: {cause}"),
    };
    let _ = HWND::NULL.MessageBox(&failure, "synclab cannot go on", co::MB::ICONERROR | co::MB::SETFOREGROUND);
    ExitCode::from(3)
}

fn last_lines(output: &[u8]) -> String {
    let output = String::from_utf8_lossy(output);
    let lines: Vec<_> = output.lines().collect();
    lines[lines.len().saturating_sub(MOST_LINES_SHOWN)..].join("\n")
}
