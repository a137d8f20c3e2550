//! The specification's facts about stages and accesses: which there are, their order, and what each bit stands for.

use crate::sync::masks::{Accesses as A, Scope, Stages as S};
use crate::sync::plan::QueueKind::{self, Compute, Graphics, Transfer};

const SHADER: &[A] = &[
    A::UNIFORM_READ,
    A::SHADER_SAMPLED_READ,
    A::SHADER_STORAGE_READ,
    A::SHADER_STORAGE_WRITE,
    A::ACCELERATION_STRUCTURE_READ_KHR,
    A::DESCRIPTOR_BUFFER_READ_EXT,
];
const DEPTH: &[A] = &[A::DEPTH_STENCIL_ATTACHMENT_READ, A::DEPTH_STENCIL_ATTACHMENT_WRITE];
const COLOR: &[A] = &[A::COLOR_ATTACHMENT_READ, A::COLOR_ATTACHMENT_WRITE, A::COLOR_ATTACHMENT_READ_NONCOHERENT_EXT];
const COPY: &[A] = &[A::TRANSFER_READ, A::TRANSFER_WRITE];
const STRUCTURE: &[A] = &[A::ACCELERATION_STRUCTURE_READ_KHR, A::ACCELERATION_STRUCTURE_WRITE_KHR];
const BUILD_INPUT: &[A] = &[A::INDIRECT_COMMAND_READ, A::SHADER_STORAGE_READ, A::MICROMAP_READ_EXT];
const MICROMAP: &[A] = &[A::MICROMAP_READ_EXT, A::MICROMAP_WRITE_EXT, A::SHADER_STORAGE_READ];
const FEEDBACK: &[A] =
    &[A::TRANSFORM_FEEDBACK_WRITE_EXT, A::TRANSFORM_FEEDBACK_COUNTER_READ_EXT, A::TRANSFORM_FEEDBACK_COUNTER_WRITE_EXT];

/// Each stage, the least capable queue that has it, and the accesses it can make.
pub const STAGES: &[(S, QueueKind, &[&[A]])] = &[
    (S::TOP_OF_PIPE, Transfer, &[&[A::NONE]]),
    (S::BOTTOM_OF_PIPE, Transfer, &[&[A::NONE]]),
    (S::HOST, Transfer, &[&[A::HOST_READ, A::HOST_WRITE]]),
    (S::COPY, Transfer, &[COPY]),
    (S::BLIT, Transfer, &[COPY]),
    (S::RESOLVE, Transfer, &[COPY]),
    (S::CLEAR, Transfer, &[&[A::TRANSFER_WRITE]]),
    (S::ACCELERATION_STRUCTURE_COPY_KHR, Transfer, &[COPY, STRUCTURE]),
    (S::DRAW_INDIRECT, Compute, &[&[A::INDIRECT_COMMAND_READ, A::TRANSFORM_FEEDBACK_COUNTER_READ_EXT]]),
    (S::COMPUTE_SHADER, Compute, &[SHADER]),
    (S::RAY_TRACING_SHADER_KHR, Compute, &[SHADER, &[A::SHADER_BINDING_TABLE_READ_KHR]]),
    (S::ACCELERATION_STRUCTURE_BUILD_KHR, Compute, &[COPY, STRUCTURE, BUILD_INPUT]),
    (S::MICROMAP_BUILD_EXT, Compute, &[COPY, MICROMAP]),
    (S::CONDITIONAL_RENDERING_EXT, Compute, &[&[A::CONDITIONAL_RENDERING_READ_EXT]]),
    (S::COMMAND_PREPROCESS_NV, Compute, &[&[A::COMMAND_PREPROCESS_READ_NV, A::COMMAND_PREPROCESS_WRITE_NV]]),
    (S::INDEX_INPUT, Graphics, &[&[A::INDEX_READ]]),
    (S::VERTEX_ATTRIBUTE_INPUT, Graphics, &[&[A::VERTEX_ATTRIBUTE_READ]]),
    (S::VERTEX_SHADER, Graphics, &[SHADER]),
    (S::TESSELLATION_CONTROL_SHADER, Graphics, &[SHADER]),
    (S::TESSELLATION_EVALUATION_SHADER, Graphics, &[SHADER]),
    (S::GEOMETRY_SHADER, Graphics, &[SHADER]),
    (S::TASK_SHADER_EXT, Graphics, &[SHADER]),
    (S::MESH_SHADER_EXT, Graphics, &[SHADER]),
    (S::TRANSFORM_FEEDBACK_EXT, Graphics, &[FEEDBACK]),
    (S::FRAGMENT_DENSITY_PROCESS_EXT, Graphics, &[&[A::FRAGMENT_DENSITY_MAP_READ_EXT]]),
    (S::FRAGMENT_SHADING_RATE_ATTACHMENT_KHR, Graphics, &[&[A::FRAGMENT_SHADING_RATE_ATTACHMENT_READ_KHR]]),
    (S::EARLY_FRAGMENT_TESTS, Graphics, &[DEPTH]),
    (S::FRAGMENT_SHADER, Graphics, &[SHADER, &[A::INPUT_ATTACHMENT_READ]]),
    (S::LATE_FRAGMENT_TESTS, Graphics, &[DEPTH]),
    (S::COLOR_ATTACHMENT_OUTPUT, Graphics, &[COLOR]),
];

const PRIMITIVE_SHADERS: &[S] =
    &[S::VERTEX_SHADER, S::TESSELLATION_CONTROL_SHADER, S::TESSELLATION_EVALUATION_SHADER, S::GEOMETRY_SHADER];
const MESH_SHADERS: &[S] = &[S::TASK_SHADER_EXT, S::MESH_SHADER_EXT];
const VERTEX_INPUT: &[S] = &[S::INDEX_INPUT, S::VERTEX_ATTRIBUTE_INPUT];
const INDIRECT: &[S] = &[S::DRAW_INDIRECT];
const SHADING_RATE: &[S] = &[S::FRAGMENT_SHADING_RATE_ATTACHMENT_KHR];
const FRAGMENTS: &[S] =
    &[S::EARLY_FRAGMENT_TESTS, S::FRAGMENT_SHADER, S::LATE_FRAGMENT_TESTS, S::COLOR_ATTACHMENT_OUTPUT];

/// The logical order of each pipeline. A stage that is in none has no stage before or after it.
const PIPELINES: &[&[&[S]]] = &[
    &[INDIRECT, VERTEX_INPUT, PRIMITIVE_SHADERS, &[S::TRANSFORM_FEEDBACK_EXT], SHADING_RATE, FRAGMENTS],
    &[INDIRECT, MESH_SHADERS, SHADING_RATE, FRAGMENTS],
    &[&[S::FRAGMENT_DENSITY_PROCESS_EXT], FRAGMENTS],
    &[INDIRECT, &[S::COMPUTE_SHADER]],
    &[INDIRECT, &[S::RAY_TRACING_SHADER_KHR]],
];

pub const WRITES: &[A] = &[
    A::SHADER_STORAGE_WRITE,
    A::COLOR_ATTACHMENT_WRITE,
    A::DEPTH_STENCIL_ATTACHMENT_WRITE,
    A::TRANSFER_WRITE,
    A::HOST_WRITE,
    A::ACCELERATION_STRUCTURE_WRITE_KHR,
    A::MICROMAP_WRITE_EXT,
    A::COMMAND_PREPROCESS_WRITE_NV,
    A::TRANSFORM_FEEDBACK_WRITE_EXT,
    A::TRANSFORM_FEEDBACK_COUNTER_WRITE_EXT,
];

/// The single stages that a stage bit stands for.
pub fn members(stage: S) -> Vec<S> {
    let all = STAGES.iter();
    match stage {
        S::ALL_COMMANDS => all.map(|row| row.0).filter(|&stage| stage != S::HOST).collect(),
        S::ALL_GRAPHICS => {
            let shared = [S::DRAW_INDIRECT, S::CONDITIONAL_RENDERING_EXT];
            all.filter(|row| row.1 == Graphics).map(|row| row.0).chain(shared).collect()
        }
        S::ALL_TRANSFER => vec![S::COPY, S::BLIT, S::RESOLVE, S::CLEAR, S::ACCELERATION_STRUCTURE_COPY_KHR],
        S::VERTEX_INPUT => VERTEX_INPUT.to_vec(),
        S::PRE_RASTERIZATION_SHADERS => [PRIMITIVE_SHADERS, MESH_SHADERS].concat(),
        S::ACCELERATION_STRUCTURE_BUILD_KHR => vec![stage, S::ACCELERATION_STRUCTURE_COPY_KHR],
        single => all.map(|row| row.0).filter(|&stage| stage == single).collect(),
    }
}

/// Whether `first` is `second`, or is logically earlier.
pub fn is_no_later_than(first: S, second: S) -> bool {
    let in_order = |pipeline: &&[&[S]]| {
        pipeline.iter().copied().flatten().skip_while(|&&stage| stage != first).any(|&stage| stage == second)
    };
    let on_device = first != S::HOST && second != S::HOST;
    first == second
        || on_device && (first == S::TOP_OF_PIPE || second == S::BOTTOM_OF_PIPE || PIPELINES.iter().any(in_order))
}

/// Whether an access bit stands for a single access type.
pub fn includes(named: A, access: A) -> bool {
    match named {
        A::MEMORY_WRITE => WRITES.contains(&access),
        A::MEMORY_READ => access != A::NONE && !WRITES.contains(&access),
        A::SHADER_WRITE => access == A::SHADER_STORAGE_WRITE,
        A::SHADER_READ => {
            matches!(access, A::SHADER_SAMPLED_READ | A::SHADER_STORAGE_READ | A::SHADER_BINDING_TABLE_READ_KHR)
        }
        _ => access == named,
    }
}

/// The masks that a Vulkan 1.0 call would state for these. Its own bits are the low 32.
///
/// The lab widens its calls by a table of its own, so that a mistake there shows here.
pub fn in_legacy_terms(scope: Scope) -> Scope {
    let stage = |stage: S| match stage {
        S::COPY | S::BLIT | S::RESOLVE | S::CLEAR => S::ALL_TRANSFER,
        S::INDEX_INPUT | S::VERTEX_ATTRIBUTE_INPUT => S::VERTEX_INPUT,
        S::PRE_RASTERIZATION_SHADERS => {
            [PRIMITIVE_SHADERS, MESH_SHADERS].concat().into_iter().fold(S::NONE, |a, b| a | b)
        }
        // A transfer queue has the copy, but not the build.
        S::ACCELERATION_STRUCTURE_COPY_KHR => stage | S::ACCELERATION_STRUCTURE_BUILD_KHR,
        S::MICROMAP_BUILD_EXT => S::ALL_COMMANDS,
        older => older,
    };
    let access = |access: A| match access {
        A::SHADER_SAMPLED_READ | A::SHADER_STORAGE_READ | A::SHADER_BINDING_TABLE_READ_KHR => A::SHADER_READ,
        A::SHADER_STORAGE_WRITE => A::SHADER_WRITE,
        A::DESCRIPTOR_BUFFER_READ_EXT | A::MICROMAP_READ_EXT => A::MEMORY_READ,
        A::MICROMAP_WRITE_EXT => A::MEMORY_WRITE,
        older => older,
    };
    Scope::new(
        stage_bits(scope.stages).map(stage).fold(S::NONE, |all, one| all | one),
        access_bits(scope.accesses).map(access).fold(A::NONE, |all, one| all | one),
    )
}

/// The positions of a mask's bits.
pub fn bits(mask: impl Into<u128>) -> impl Iterator<Item = usize> {
    let mut rest = mask.into();
    std::iter::from_fn(move || {
        let bit = (rest != 0).then(|| rest.trailing_zeros() as usize)?;
        rest &= rest - 1;
        Some(bit)
    })
}

pub fn stage_bits(stages: S) -> impl Iterator<Item = S> {
    bits(stages.as_raw()).map(|bit| S::from_raw(1 << bit))
}

pub fn access_bits(accesses: A) -> impl Iterator<Item = A> {
    bits(accesses.as_raw()).map(|bit| A::from_raw(1 << bit))
}
