//! Compiles GLSL: the embedded sources, or those of a folder that is being edited.

use crate::error::{Error, Result};
use include_dir::{Dir, include_dir};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/shaders");

/// Where shaders are read from, and how they are compiled.
#[derive(Clone, Debug, Default)]
pub struct ShaderSource {
    /// Files here take the place of the embedded ones of the same name.
    pub folder: Option<PathBuf>,
    /// Keeps the source in the SPIR-V, for capture tools.
    pub debug_info: bool,
}

impl ShaderSource {
    /// The SPIR-V of `file`, with these macros defined.
    pub fn compile(&self, file: &str, defines: &[(String, String)]) -> Result<Vec<u32>> {
        let unavailable = |cause| Error::Machine(format!("cannot start the shader compiler: {cause}"));
        let mut options = shaderc::CompileOptions::new().map_err(unavailable)?;
        options.set_target_env(shaderc::TargetEnv::Vulkan, shaderc::EnvVersion::Vulkan1_3 as u32);
        options.set_include_callback(|name, _, _, _| match self.read(name) {
            Ok(content) => Ok(shaderc::ResolvedInclude { resolved_name: name.into(), content }),
            Err(cause) => Err(cause.to_string()),
        });
        if self.debug_info {
            options.set_generate_debug_info();
        }
        let (kind, stage) = match Path::new(file).extension().and_then(|ending| ending.to_str()) {
            Some("vert") => (shaderc::ShaderKind::Vertex, "VERTEX_STAGE"),
            Some("frag") => (shaderc::ShaderKind::Fragment, "FRAGMENT_STAGE"),
            _ => (shaderc::ShaderKind::Compute, "COMPUTE_STAGE"),
        };
        options.add_macro_definition(stage, None);
        for (name, value) in defines {
            options.add_macro_definition(name, Some(value));
        }
        let compiled = compiler()?.compile_into_spirv(&self.read(file)?, kind, file, "main", Some(&options));
        compiled.map(|spirv| spirv.as_binary().to_vec()).map_err(|cause| Error::Input(cause.to_string()))
    }

    fn read(&self, name: &str) -> Result<String> {
        if let Some(path) = self.folder.as_ref().map(|folder| folder.join(name)).filter(|path| path.exists()) {
            return crate::files::read_text(&path);
        }
        let embedded = EMBEDDED.get_file(name).and_then(|file| file.contents_utf8());
        embedded.map(String::from).ok_or_else(|| Error::Input(format!("there is no shader file {name}")))
    }
}

/// Notices when a file of the shader folder is saved, added or removed.
pub struct ShaderWatch {
    source: ShaderSource,
    files: Vec<(PathBuf, Option<SystemTime>)>,
    looked_at: Instant,
}

impl ShaderWatch {
    pub fn new(source: ShaderSource) -> Self {
        let mut watch = Self { source, files: Vec::new(), looked_at: Instant::now() };
        watch.look();
        watch
    }

    pub fn changed(&mut self) -> bool {
        self.source.folder.is_some() && self.looked_at.elapsed() > Duration::from_millis(250) && self.look()
    }

    fn look(&mut self) -> bool {
        let entries = self.source.folder.iter().flat_map(std::fs::read_dir).flatten().flatten();
        let files = entries.map(|file| (file.path(), file.metadata().and_then(|it| it.modified()).ok())).collect();
        self.looked_at = Instant::now();
        std::mem::replace(&mut self.files, files) != self.files
    }
}

/// One compiler serves the process: glslang parses its built-ins anew each time the last one is dropped.
fn compiler() -> Result<&'static shaderc::Compiler> {
    static COMPILER: std::sync::OnceLock<Result<shaderc::Compiler>> = std::sync::OnceLock::new();
    let start = || shaderc::Compiler::new().map_err(|cause| Error::Machine(format!("cannot start shaderc: {cause}")));
    COMPILER.get_or_init(start).as_ref().map_err(Error::clone)
}
