//! The recording layer, as the two files that the Vulkan loader needs.

use super::format::LAYER_NAME;
use std::path::Path;

/// The shared library that the build script has made of `layer/`.
pub const LIBRARY: &[u8] = include_bytes!(env!("SYNCLAB_LAYER_LIBRARY"));

/// The JSON that tells the loader of the layer, once [`LIBRARY`] has been written to `library`.
pub fn manifest(library: &Path) -> String {
    let layer = serde_json::json!({
        "name": LAYER_NAME,
        "type": "GLOBAL",
        "library_path": library.to_string_lossy(),
        // The loader warns of a layer that is older than the program, and this one passes on what it does not know.
        "api_version": "1.4.0",
        "implementation_version": "1",
        "description": "Writes down a program's calls for synclab",
    });
    serde_json::json!({ "file_format_version": "1.1.2", "layer": layer }).to_string()
}
