//! The `synclab` command.

#[cfg(windows)]
mod windows_start;

/// The checker and the panel make many small allocations. Windows's lint has no C compiler to build this with.
#[cfg(unix)]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    #[cfg(windows)]
    return windows_start::run();
    #[cfg(not(windows))]
    synclab::run(std::env::args_os())
}
