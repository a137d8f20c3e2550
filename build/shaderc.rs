//! Completes the link of an installed shaderc.
//!
//! Distributions ship a `libshaderc_combined.a` that lacks glslang and SPIRV-Tools, since those are packages of their
//! own. Linking them here, and not in a set-up script, makes a plain `cargo install` work too.

use std::fs::File;
use std::io::Read;
use std::{env, path::Path, path::PathBuf};

/// What a whole archive holds: a part of a symbol that shows it, and the libraries that supply it otherwise.
const PARTS: [(&str, &[&str]); 2] = [
    (
        "glslang17InitializeProcess",
        &["glslang", "MachineIndependent", "GenericCodeGen", "OSDependent", "OGLCompiler", "HLSL", "SPIRV"],
    ),
    ("spvContextCreate", &["SPIRV-Tools-opt", "SPIRV-Tools"]),
];

pub fn link() {
    let Some(folder) = (crate::target("OS") == "linux").then(shaderc_folder).flatten() else { return };
    // Without the archive, shaderc-sys takes the shared library or builds its own, and both are whole.
    let Some(defined) = symbol_index(&folder.join("libshaderc_combined.a")) else { return };
    let missing: Vec<_> =
        PARTS.iter().filter(|(symbol, _)| !defined.contains(symbol)).flat_map(|part| part.1).collect();
    if missing.is_empty() {
        return;
    }
    println!("cargo:rustc-link-search=native={}", folder.display());
    // Newer releases have merged some of these, and left stubs that all define one symbol.
    println!("cargo:rustc-link-arg=-Wl,--allow-multiple-definition");
    for name in missing {
        if folder.join(format!("lib{name}.a")).exists() {
            // Linked whole, or pkg-config's shared libshaderc would supply half of glslang, and the mixture crashes.
            println!("cargo:rustc-link-lib=static:+whole-archive,-bundle={name}");
        } else if folder.join(format!("lib{name}.so")).exists() {
            println!("cargo:rustc-link-lib=dylib={name}");
        }
    }
}

/// Looks where shaderc-sys does, which does not tell what it has found.
fn shaderc_folder() -> Option<PathBuf> {
    let variable = |name: &str| {
        println!("cargo:rerun-if-env-changed={name}");
        env::var_os(name).map(PathBuf::from)
    };
    let of_pkg_config =
        || pkg_config::Config::new().cargo_metadata(false).probe("shaderc").ok()?.link_paths.into_iter().next();
    let usual = [format!("/usr/lib/{}-linux-gnu", crate::target("ARCH")), "/usr/lib64".into(), "/usr/lib".into()];
    (variable("SHADERC_LIB_DIR").or_else(|| Some(variable("VULKAN_SDK")?.join("lib"))).or_else(of_pkg_config))
        .or_else(|| usual.into_iter().map(PathBuf::from).find(|folder| folder.exists()))
}

/// The names that an archive defines. They are its first member, whose size is at a fixed place.
fn symbol_index(archive: &Path) -> Option<String> {
    let (mut file, mut headers, mut index) = (File::open(archive).ok()?, [0; 68], Vec::new());
    file.read_exact(&mut headers).ok()?;
    let size = str::from_utf8(&headers[56..66]).ok()?.trim().parse().ok()?;
    file.take(size).read_to_end(&mut index).ok()?;
    Some(String::from_utf8_lossy(&index).into_owned())
}
