//! Builds what the command embeds or links, and Cargo cannot make by itself.

mod layer;
mod shaderc;
mod windows_resources;

fn main() {
    println!("cargo:rerun-if-changed=shaders");
    println!("cargo:rerun-if-changed=config");
    layer::build();
    shaderc::link();
    windows_resources::link();
}

/// Clippy makes no program. What only a program needs is then left out, which saves time and the target's linker.
fn is_only_linted() -> bool {
    println!("cargo:rerun-if-env-changed=CLIPPY_ARGS");
    std::env::var_os("CLIPPY_ARGS").is_some()
}

/// A part of the target's configuration, such as its `OS`.
fn target(part: &str) -> String {
    std::env::var(format!("CARGO_CFG_TARGET_{part}")).unwrap_or_default()
}
