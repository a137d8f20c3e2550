//! Finds the test layer, lavapipe and a validation layer on this machine.

use std::{
    env, fs,
    io::Write,
    path::{Path, PathBuf},
    sync::LazyLock,
    thread,
};

use serde_json::Value;

/// Older validation layers take timeline semaphores for binary ones. scripts/test knows this version too.
const OLDEST_VALIDATION: [u32; 3] = [1, 3, 296];

/// Cargo builds it beside the test binaries, as a dev-dependency.
pub fn test_layer() -> PathBuf {
    let name = format!("{}synclab_test_layer{}", env::consts::DLL_PREFIX, env::consts::DLL_SUFFIX);
    env::current_exe().unwrap().with_file_name(name)
}

fn read_manifest(path: &Path) -> Option<Value> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn system_manifest(folder: &str, names: &[&str]) -> Option<Value> {
    let folders = ["/usr/local/share/vulkan", "/usr/share/vulkan"].map(|root| Path::new(root).join(folder));
    folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name))).find_map(|path| read_manifest(&path))
}

/// lavapipe's library: the one that `SYNCLAB_LAYER_DRIVER` names, else the system's.
pub fn lavapipe() -> String {
    env::var("SYNCLAB_LAYER_DRIVER").unwrap_or_else(|_| {
        let manifest = system_manifest("icd.d", &[&format!("lvp_icd.{}.json", env::consts::ARCH), "lvp_icd.json"]);
        let manifest = manifest.expect("lavapipe is not installed: run scripts/test");
        manifest["ICD"]["library_path"].as_str().unwrap().to_owned()
    })
}

fn new_enough(manifest: &Value) -> bool {
    let version = manifest["layer"]["api_version"].as_str().unwrap_or_default();
    version.split('.').map(|part| part.parse().unwrap_or(0)).ge(OLDEST_VALIDATION)
}

/// A validation layer that understands timeline semaphores.
pub struct Validation {
    pub manifest: Value,
    /// The libstdc++ that conda-forge's layer needs. Left alone, lavapipe would load the system's older one first.
    pub cpp_runtime: Option<PathBuf>,
}

pub static VALIDATION: LazyLock<Option<Validation>> = LazyLock::new(|| {
    let name = "VkLayer_khronos_validation.json";
    if let Some(manifest) = system_manifest("explicit_layer.d", &[name]).filter(new_enough) {
        return Some(Validation { manifest, cpp_runtime: None });
    }
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("validation");
    let mut manifest = read_manifest(&prefix.join("share/vulkan/explicit_layer.d").join(name)).filter(new_enough)?;
    // conda-forge names the library without a path, and it is on no search path.
    let library = prefix.join("lib").join(manifest["layer"]["library_path"].as_str()?);
    manifest["layer"]["library_path"] = library.to_str()?.into();
    Some(Validation { manifest, cpp_runtime: Some(prefix.join("lib/libstdc++.so.6")) })
});

/// Whether a test that needs validation can run. If not, it is reported as skipped, and should return.
#[must_use]
pub fn validation_available() -> bool {
    if VALIDATION.is_none() {
        skip("no validation layer understands timeline semaphores; run scripts/test with micromamba or conda on PATH");
    }
    VALIDATION.is_some()
}

/// Says that the calling test cannot run here. With `CI=true` that fails it.
pub fn skip(reason: &str) {
    let message = format!("SKIPPED {}: {reason}", thread::current().name().unwrap_or("a test"));
    assert!(env::var("CI").as_deref() != Ok("true"), "{message} (in CI a skip fails)");
    // libtest captures `eprintln!`, but not the handle itself.
    std::io::stderr().write_all(format!("\n*** {message} ***\n").as_bytes()).unwrap();
}
