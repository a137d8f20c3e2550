//! The shaders that many programs use, and their compiler.

use std::{
    env,
    fs::{self, File},
    hash::{DefaultHasher, Hash, Hasher},
    io::Write,
    process::{self, Command, Stdio},
    thread,
};

use ash::vk::ShaderStageFlags as Stage;

pub const WRITE: &str = "layout(binding = 0) writeonly buffer B { uint to[]; };
    void main() { if (ID < to.length()) to[ID] = ID; }";
pub const READ: &str = "layout(binding = 0) readonly buffer B { uint from[]; };
    void main() { sink = from[ID % from.length()]; }";
/// Binding 0 to binding 1. No qualifier says which is written.
pub const TRANSFORM: &str =
    "layout(binding = 0) buffer A { uint from[]; }; layout(binding = 1) buffer B { uint to[]; };
    void main() { to[ID] = 3 * from[63 - ID] + 1; }";
/// Reads the element of an array of `ELEMENTS` that the push constants choose.
pub const READ_ELEMENT: &str = "layout(binding = 0) readonly buffer B { uint from[]; } all[ELEMENTS];
    layout(push_constant) uniform P { uint index; };
    void main() { sink = all[index].from[ID]; }";
pub const SAMPLE: &str = "layout(binding = 0) uniform texture2D from;
    void main() { sink = uint(texelFetch(from, TEXEL, 0).x); }";
pub const WRITE_IMAGE: &str = "layout(binding = 0, rgba8) writeonly uniform image2D to;
    void main() { imageStore(to, TEXEL, vec4(1)); }";

pub const FULL_SCREEN: &str = "void main() { gl_Position = CORNER; }";
pub const PULL_VERTICES: &str = "layout(binding = 0) readonly buffer B { uint from[]; };
    void main() { gl_Position = CORNER + vec4(from[gl_VertexIndex] & 1, 0, 0, 0); }";
pub const ORANGE: &str = "layout(location = 0) out vec4 color; void main() { color = vec4(1, 0.5, 0, 1); }";

const PRELUDE: &str = "#version 460
    #extension GL_EXT_samplerless_texture_functions : require
    #define ID gl_GlobalInvocationID.x
    #define TEXEL ivec2(ID % 8, ID / 8)
    #define CORNER vec4(gl_VertexIndex % 3 == 1 ? 3 : -1, gl_VertexIndex % 3 == 2 ? 3 : -1, 0.5, 1)\n";

/// GLSL to SPIR-V. glslang takes longer to start than a program to run, so results are kept beside the binary.
pub fn compile(stage: Stage, source: &str) -> Vec<u32> {
    let (suffix, declarations) = match stage {
        // A shader that only reads leaves its result in `sink`, and so writes no resource.
        Stage::COMPUTE => ("comp", "layout(local_size_x = 64) in; shared uint sink;"),
        Stage::VERTEX => ("vert", ""),
        Stage::FRAGMENT => ("frag", ""),
        Stage::MESH_EXT => ("mesh", "#extension GL_EXT_mesh_shader : require"),
        Stage::RAYGEN_KHR => ("rgen", "#extension GL_EXT_ray_tracing : require"),
        _ => panic!("no program has a {stage:?} shader"),
    };
    let source = format!("{PRELUDE}{declarations}\n{source}\n");
    let mut hasher = DefaultHasher::new();
    source.hash(&mut hasher);
    let folder = env::current_exe().unwrap().with_file_name("programs-shaders");
    let path = folder.join(format!("{:016x}.{suffix}.spv", hasher.finish()));
    if !path.exists() {
        fs::create_dir_all(&folder).unwrap();
        let partial = folder.join(format!("{}-{:?}", process::id(), thread::current().id()));
        let mut glslang = Command::new("glslangValidator");
        glslang.args(["--quiet", "--target-env", "vulkan1.2", "--stdin", "-S", suffix, "-o"]).arg(&partial);
        let mut glslang = glslang.stdin(Stdio::piped()).spawn().expect("glslang is not installed: run scripts/test");
        glslang.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
        assert!(glslang.wait().unwrap().success(), "this does not compile:\n{source}");
        fs::rename(partial, &path).unwrap();
    }
    ash::util::read_spv(&mut File::open(path).unwrap()).unwrap()
}
