//! The layers, as the two files that the Vulkan loader needs.

use super::format::{LAYER_NAME, SPLIT_LAYER_NAME};
use serde_json::json;
use std::path::Path;

/// The shared library that the build script has made of `layer/`.
pub const LIBRARY: &[u8] = include_bytes!(env!("SYNCLAB_LAYER_LIBRARY"));
const NEGOTIATE: &str = "vkNegotiateLoaderLayerInterfaceVersion";

/// The JSON that tells the loader of both layers, once [`LIBRARY`] has been written to `library`.
pub fn manifest(library: &Path) -> String {
    let layer = |name: &str, negotiate: &str, description: &str| {
        json!({
            "name": name,
            "type": "GLOBAL",
            "library_path": library.to_string_lossy(),
            // The loader warns of a layer that is older than the program, and these pass on what they do not know.
            "api_version": "1.4.0",
            "implementation_version": "1",
            "description": description,
            "functions": { NEGOTIATE: negotiate },
        })
    };
    let layers = [
        layer(LAYER_NAME, NEGOTIATE, "Writes down a program's calls for synclab"),
        layer(SPLIT_LAYER_NAME, "synclab_negotiate_split", "Emulates a compute-only queue family"),
    ];
    json!({ "file_format_version": "1.1.2", "layers": layers }).to_string()
}
