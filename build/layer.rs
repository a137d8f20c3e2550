//! Builds the recording layer, a shared library, for the command to embed.
//!
//! `cargo install` installs no libraries, and `cargo package` drops any folder that has a manifest of its own. So the
//! layer's manifest is written here, and a second Cargo builds it from crates that the first has already fetched.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const MANIFEST: &str = r#"
[package]
name = "synclab-layer"
version = "0.0.0"
edition = "2024"

[workspace]

[dependencies]
ash = { version = "0.38", default-features = false }
crc32fast = "1"
postcard = { version = "1", default-features = false, features = ["alloc"] }
rustc-hash = "2"
serde = { version = "1", features = ["derive"] }

[profile.release]
strip = true
codegen-units = 1

[lib]
crate-type = ["cdylib"]
"#;

/// What the outer build sets for itself: a wrapper of the compiler, its folders, and flags such as those for coverage.
const OUTER_VARIABLES: [&str; 5] = [
    "RUSTC_WORKSPACE_WRAPPER",
    "CARGO_ENCODED_RUSTFLAGS",
    "RUSTFLAGS",
    "CARGO_BUILD_BUILD_DIR",
    "CARGO_PROFILE_RELEASE_PANIC",
];

pub fn build() {
    println!("cargo:rerun-if-changed=layer");
    println!("cargo:rerun-if-changed=src/recording/format");
    println!("cargo:rerun-if-changed=src/recording/frames.rs");
    let variable = |name: &str| env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"));
    let (root, folder) = (PathBuf::from(variable("CARGO_MANIFEST_DIR")), PathBuf::from(variable("OUT_DIR")));
    if crate::is_only_linted() {
        fs::write(folder.join("absent"), "").expect("OUT_DIR can be written");
        return println!("cargo:rustc-env=SYNCLAB_LAYER_LIBRARY={}", folder.join("absent").display());
    }
    let (target, system) = (variable("TARGET"), variable("CARGO_CFG_TARGET_OS"));
    let (manifest, lock) = (folder.join("Cargo.toml"), folder.join("Cargo.lock"));
    let source = root.join("layer/lib.rs").to_string_lossy().replace('\\', r"\\").replace('"', "\\\"");
    fs::write(&manifest, format!("{MANIFEST}path = \"{source}\"\n")).expect("OUT_DIR can be written");

    let mut cargo = Command::new(variable("CARGO"));
    cargo.args(["rustc", "--lib", "--release", "--offline", "--target", &target]);
    cargo.arg("--manifest-path").arg(&manifest).arg("--target-dir").arg(folder.join("target")).arg("--");
    if system == "linux" {
        // The loader unloads a layer with its last instance, which would lose the process's state.
        cargo.arg("-Clink-arg=-Wl,-z,nodelete");
    }
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        cargo.arg(format!("-Clinker={linker}"));
    }
    for name in OUTER_VARIABLES {
        cargo.env_remove(name);
    }
    let mut run = || cargo.output().expect("Cargo can be run");
    // `cargo install` without `--locked` may have fetched other versions than the lock file names.
    let locked = fs::read(root.join("Cargo.lock")).and_then(|text| fs::write(&lock, text)).map(|()| run());
    let output = locked.ok().filter(|output| output.status.success()).unwrap_or_else(|| {
        fs::remove_file(&lock).ok();
        run()
    });
    assert!(output.status.success(), "the layer did not build:\n{}", String::from_utf8_lossy(&output.stderr));

    let name = match &*system {
        "windows" => "synclab_layer.dll",
        "macos" => "libsynclab_layer.dylib",
        _ => "libsynclab_layer.so",
    };
    let library = folder.join("target").join(target).join("release").join(name);
    println!("cargo:rustc-env=SYNCLAB_LAYER_LIBRARY={}", library.display());
}
