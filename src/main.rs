//! The `synclab` command.

#[cfg(windows)]
mod windows_start;

fn main() -> std::process::ExitCode {
    #[cfg(windows)]
    return windows_start::run();
    #[cfg(not(windows))]
    synclab::run(std::env::args_os())
}
