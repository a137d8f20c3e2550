//! Gives synclab.exe its icon, its version and its manifest.

const ICON: &str = "assets/icon.ico";
const MANIFEST: &str = "assets/windows.manifest";

pub fn link() {
    if crate::target("OS") != "windows" || crate::is_only_linted() {
        return;
    }
    println!("cargo:rerun-if-changed={ICON}");
    println!("cargo:rerun-if-changed={MANIFEST}");
    let mut resources = winresource::WindowsResource::new();
    resources.set_icon(ICON).set_manifest_file(MANIFEST).set("OriginalFilename", "synclab.exe");
    resources.set("Comments", env!("CARGO_PKG_DESCRIPTION")).set("LegalCopyright", env!("CARGO_PKG_LICENSE"));
    // The program works without them, so a missing resource compiler is no reason to stop.
    if let Err(cause) = resources.compile() {
        println!("cargo:warning=synclab.exe gets no icon, version or manifest: {cause}");
    }
}
