//! Masks as Vulkan 1.0 states them.

use crate::sync::masks::{Accesses, Scope, Stages};
use crate::sync::plan::Barrier;

/// Replaces each bit that only synchronization2 has by the older bits that include it.
pub fn scope(scope: Scope) -> Scope {
    let tessellation = Stages::TESSELLATION_CONTROL_SHADER | Stages::TESSELLATION_EVALUATION_SHADER;
    let stages = [
        (Stages::COPY | Stages::BLIT | Stages::RESOLVE | Stages::CLEAR, Stages::ALL_TRANSFER),
        (Stages::INDEX_INPUT | Stages::VERTEX_ATTRIBUTE_INPUT, Stages::VERTEX_INPUT),
        (Stages::PRE_RASTERIZATION_SHADERS, Stages::VERTEX_SHADER | tessellation | Stages::GEOMETRY_SHADER),
        (Stages::ACCELERATION_STRUCTURE_COPY_KHR, Stages::ACCELERATION_STRUCTURE_BUILD_KHR),
        (Stages::MICROMAP_BUILD_EXT, Stages::ALL_COMMANDS),
    ];
    let accesses = [
        (
            Accesses::SHADER_SAMPLED_READ | Accesses::SHADER_STORAGE_READ | Accesses::SHADER_BINDING_TABLE_READ_KHR,
            Accesses::SHADER_READ,
        ),
        (Accesses::SHADER_STORAGE_WRITE, Accesses::SHADER_WRITE),
        (Accesses::DESCRIPTOR_BUFFER_READ_EXT | Accesses::MICROMAP_READ_EXT, Accesses::MEMORY_READ),
        (Accesses::MICROMAP_WRITE_EXT, Accesses::MEMORY_WRITE),
    ];
    Scope::new(
        stages
            .into_iter()
            .fold(scope.stages, |mask, (new, old)| if mask.intersects(new) { mask & !new | old } else { mask }),
        accesses
            .into_iter()
            .fold(scope.accesses, |mask, (new, old)| if mask.intersects(new) { mask & !new | old } else { mask }),
    )
}

/// The source and destination stages of a whole call. Neither may be empty.
pub fn call_stages(barriers: &[Barrier]) -> (Stages, Stages) {
    let (src, dst) = barriers.iter().fold((Scope::NONE, Scope::NONE), |(src, dst), one| (src | one.src, dst | one.dst));
    let or = |stages: Stages, nothing| if stages.is_empty() { nothing } else { stages };
    (or(scope(src).stages, Stages::TOP_OF_PIPE), or(scope(dst).stages, Stages::BOTTOM_OF_PIPE))
}
