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

pub fn link() {
    let target = |part: &str| env::var(format!("CARGO_CFG_TARGET_{part}")).unwrap_or_default();
    let libraries = PathBuf::from(format!("/usr/lib/{}-linux-gnu", target("ARCH")));
    let chosen_by_user = ["SHADERC_LIB_DIR", "VULKAN_SDK"].iter().any(|name| env::var_os(name).is_some());
    if target("OS") != "linux" || chosen_by_user || !libraries.join("libshaderc_combined.a").exists() {
        return;
    }
    println!("cargo:rustc-link-search=native={}", libraries.display());
    // Newer releases have merged some of these, and left stubs that all define one symbol.
    for name in ARCHIVES.iter().filter(|name| libraries.join(format!("lib{name}.a")).exists()) {
        // Linked whole, or pkg-config's shared libshaderc would supply half of glslang, and the mixture crashes.
        println!("cargo:rustc-link-lib=static:+whole-archive,-bundle={name}");
    }
    println!("cargo:rustc-link-arg=-Wl,--allow-multiple-definition");
}
