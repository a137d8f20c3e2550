//! Compiles the game's shaders, so that it runs on a machine with no compiler.

use std::{env, error::Error, fs, path::Path, process::Command};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=shaders");
    for entry in fs::read_dir("shaders")? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name.ends_with(".glsl") {
            continue;
        }
        let module = Path::new(&env::var("OUT_DIR")?).join(format!("{name}.spv"));
        let status = Command::new("glslangValidator")
            .args(["--quiet", "-V", &format!("shaders/{name}"), "-o"])
            .arg(module)
            .status()
            .map_err(|cause| format!("cannot run glslangValidator, of Debian's glslang-tools: {cause}"))?;
        if !status.success() {
            return Err(format!("{name} does not compile").into());
        }
    }
    Ok(())
}
