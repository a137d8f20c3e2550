//! Finds the function that a pipeline stage starts in.

use super::module::{ModuleIndex, literal_string};
use ash::vk::ShaderStageFlags;
use spirv::{ExecutionModel, Op, Word};

/// Entry points of different stages may share a name.
pub fn find_entry_point(module: &ModuleIndex, name: &str, stage: ShaderStageFlags) -> Option<Word> {
    let stage_of = |model| {
        Some(match ExecutionModel::from_u32(model)? {
            ExecutionModel::Vertex => ShaderStageFlags::VERTEX,
            ExecutionModel::TessellationControl => ShaderStageFlags::TESSELLATION_CONTROL,
            ExecutionModel::TessellationEvaluation => ShaderStageFlags::TESSELLATION_EVALUATION,
            ExecutionModel::Geometry => ShaderStageFlags::GEOMETRY,
            ExecutionModel::Fragment => ShaderStageFlags::FRAGMENT,
            ExecutionModel::GLCompute => ShaderStageFlags::COMPUTE,
            ExecutionModel::TaskNV | ExecutionModel::TaskEXT => ShaderStageFlags::TASK_EXT,
            ExecutionModel::MeshNV | ExecutionModel::MeshEXT => ShaderStageFlags::MESH_EXT,
            ExecutionModel::RayGenerationKHR => ShaderStageFlags::RAYGEN_KHR,
            ExecutionModel::IntersectionKHR => ShaderStageFlags::INTERSECTION_KHR,
            ExecutionModel::AnyHitKHR => ShaderStageFlags::ANY_HIT_KHR,
            ExecutionModel::ClosestHitKHR => ShaderStageFlags::CLOSEST_HIT_KHR,
            ExecutionModel::MissKHR => ShaderStageFlags::MISS_KHR,
            ExecutionModel::CallableKHR => ShaderStageFlags::CALLABLE_KHR,
            ExecutionModel::Kernel => return None,
        })
    };
    module.globals.iter().find_map(|&instruction| {
        let (Op::EntryPoint, &[model, function, ref text @ ..]) = instruction else { return None };
        (stage_of(model) == Some(stage) && literal_string(text) == name.as_bytes()).then_some(function)
    })
}
