//! Completes the link of a system shaderc.
//!
//! Debian and Ubuntu ship a `libshaderc_combined.a` that lacks glslang and SPIRV-Tools. Linking their archives here,
//! and not in a set-up script, makes a plain `cargo install` work too.

use std::{env, path::PathBuf};

const ARCHIVES: [&str; 9] = [
    "glslang",
    "MachineIndependent",
    "GenericCodeGen",
    "OSDependent",
    "OGLCompiler",
    "HLSL",
    "SPIRV",
    "SPIRV-Tools-opt",
    "SPIRV-Tools",
];

fn main() {
    println!("cargo:rerun-if-changed=shaders");
    println!("cargo:rerun-if-changed=config");
    let target = |part: &str| env::var(format!("CARGO_CFG_TARGET_{part}")).unwrap_or_default();
    let libraries = PathBuf::from(format!("/usr/lib/{}-linux-gnu", target("ARCH")));
    let chosen_by_user = ["SHADERC_LIB_DIR", "VULKAN_SDK"].iter().any(|name| env::var_os(name).is_some());
    if target("OS") != "linux" || chosen_by_user || !libraries.join("libshaderc_combined.a").exists() {
        return;
    }
    println!("cargo:rustc-link-arg=-Wl,--start-group");
    for archive in ARCHIVES.map(|name| libraries.join(format!("lib{name}.a"))) {
        // Newer releases have merged some of these.
        if archive.exists() {
            println!("cargo:rustc-link-arg={}", archive.display());
        }
    }
    println!("cargo:rustc-link-arg=-Wl,--end-group,-Bstatic,-lstdc++,-Bdynamic,-lm,-lgcc_s,-lc");
}
