//! The `synclab` command.

fn main() -> std::process::ExitCode {
    synclab::run(std::env::args_os())
}
