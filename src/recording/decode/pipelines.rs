//! Shader modules, pipelines and shader objects.

use crate::recording::format::{DrawState, RawHandle, Record, ShaderCode};
use crate::shader::accesses::ShaderAccesses;
use crate::sync::masks::Stages;
use crate::sync::plan::Name;
use ash::vk::{ObjectType, ShaderStageFlags as InShader};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::rc::Rc;

const STAGES: [(InShader, Stages); 8] = [
    (InShader::VERTEX, Stages::VERTEX_SHADER),
    (InShader::TESSELLATION_CONTROL, Stages::TESSELLATION_CONTROL_SHADER),
    (InShader::TESSELLATION_EVALUATION, Stages::TESSELLATION_EVALUATION_SHADER),
    (InShader::GEOMETRY, Stages::GEOMETRY_SHADER),
    (InShader::FRAGMENT, Stages::FRAGMENT_SHADER),
    (InShader::COMPUTE, Stages::COMPUTE_SHADER),
    (InShader::TASK_EXT, Stages::TASK_SHADER_EXT),
    (InShader::MESH_EXT, Stages::MESH_SHADER_EXT),
];

/// One stage of a pipeline, or a shader object. Its code is scanned when a command first runs it.
pub struct StageShader {
    pub flag: InShader,
    pub stage: Stages,
    code: Rc<[u32]>,
    entry_point: String,
    constants: Vec<(u32, u64)>,
    accesses: OnceCell<Option<ShaderAccesses>>,
}

/// A pipeline with its libraries, or the shader objects that are bound.
#[derive(Clone, Default)]
pub struct ShaderSet {
    pub shaders: Vec<Rc<StageShader>>,
    pub state: Vec<DrawState>,
    pub name: Option<Name>,
    /// It has a part that the recording lacks.
    pub is_incomplete: bool,
}

/// Those of one device.
#[derive(Default)]
pub struct PipelineTable {
    modules: FxHashMap<RawHandle, Rc<[u32]>>,
    pub pipelines: FxHashMap<RawHandle, Rc<ShaderSet>>,
    pub shader_objects: FxHashMap<RawHandle, Rc<StageShader>>,
}

fn words(code: &[u8]) -> Rc<[u32]> {
    code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

impl StageShader {
    /// Absent if it is not known what the shader does.
    pub fn accesses(&self) -> Option<&ShaderAccesses> {
        let read = || ShaderAccesses::read(&self.code, &self.entry_point, self.flag.as_raw(), &self.constants);
        self.accesses.get_or_init(read).as_ref()
    }
}

impl PipelineTable {
    pub fn note(&mut self, record: &Record) {
        match *record {
            Record::ShaderModule { handle, code } => drop(self.modules.insert(handle, words(code))),
            Record::ShaderObject { handle, ref shader, .. } => {
                drop(self.shader_objects.insert(handle, self.shader(shader)))
            }
            Record::Pipeline(ref info) => {
                let shaders = info.shaders.iter().map(|shader| self.shader(shader)).collect();
                let mut set = ShaderSet { shaders, state: info.state.clone(), ..ShaderSet::default() };
                for library in info.libraries.iter().map(|library| self.pipelines.get(library)) {
                    set.is_incomplete |= library.is_none_or(|library| library.is_incomplete);
                    set.shaders.extend(library.iter().flat_map(|library| library.shaders.clone()));
                    set.state.extend(library.iter().flat_map(|library| library.state.clone()));
                }
                // One that is made from binaries may state no shaders at all.
                set.is_incomplete |= set.shaders.is_empty() && set.state.is_empty();
                self.pipelines.insert(info.handle, set.into());
            }
            Record::Name { kind, handle, ref name } if ObjectType::from_raw(kind) == ObjectType::PIPELINE => {
                let pipeline = self.pipelines.get_mut(&handle).filter(|_| !name.is_empty());
                pipeline.into_iter().for_each(|pipeline| Rc::make_mut(pipeline).name = Some(name.as_str().into()));
            }
            Record::Destroy { kind, handle } => match ObjectType::from_raw(kind) {
                ObjectType::SHADER_MODULE => drop(self.modules.remove(&handle)),
                ObjectType::PIPELINE => drop(self.pipelines.remove(&handle)),
                ObjectType::SHADER_EXT => drop(self.shader_objects.remove(&handle)),
                _ => {}
            },
            _ => {}
        }
    }

    fn shader(&self, stated: &ShaderCode) -> Rc<StageShader> {
        let flag = InShader::from_raw(stated.stage);
        let stage = STAGES.iter().find(|row| row.0 == flag).map_or(Stages::RAY_TRACING_SHADER_KHR, |row| row.1);
        let code = self.modules.get(&stated.module).cloned().unwrap_or_else(|| words(stated.code));
        let (entry_point, constants) = (stated.entry_point.clone(), stated.constants.clone());
        Rc::new(StageShader { flag, stage, code, entry_point, constants, accesses: OnceCell::new() })
    }
}
