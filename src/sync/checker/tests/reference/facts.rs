//! What vk.xml and the chapter "Synchronization and Cache Control" say of stages, accesses and layouts.

use crate::sync::masks::{Accesses, Aspects, Layout, Scope, Stages};
use crate::sync::plan::QueueKind;
use std::sync::LazyLock;

const SHADERS: &str = "VERTEX_SHADER TESSELLATION_CONTROL_SHADER TESSELLATION_EVALUATION_SHADER GEOMETRY_SHADER \
    FRAGMENT_SHADER COMPUTE_SHADER RAY_TRACING_SHADER_KHR TASK_SHADER_EXT MESH_SHADER_EXT";
const BUILDS: &str = "ACCELERATION_STRUCTURE_BUILD_KHR ACCELERATION_STRUCTURE_COPY_KHR";

/// The table "Supported Access Types". Builds read their inputs as storage.
const SUPPORTED: &[(&str, &[&str])] = &[
    ("INDIRECT_COMMAND_READ", &["DRAW_INDIRECT ACCELERATION_STRUCTURE_BUILD_KHR"]),
    ("INDEX_READ", &["INDEX_INPUT"]),
    ("VERTEX_ATTRIBUTE_READ", &["VERTEX_ATTRIBUTE_INPUT"]),
    ("UNIFORM_READ SHADER_SAMPLED_READ SHADER_STORAGE_WRITE DESCRIPTOR_BUFFER_READ_EXT", &[SHADERS]),
    ("SHADER_STORAGE_READ", &[SHADERS, "ACCELERATION_STRUCTURE_BUILD_KHR MICROMAP_BUILD_EXT"]),
    ("SHADER_BINDING_TABLE_READ_KHR", &["RAY_TRACING_SHADER_KHR"]),
    ("INPUT_ATTACHMENT_READ", &["FRAGMENT_SHADER"]),
    (
        "COLOR_ATTACHMENT_READ COLOR_ATTACHMENT_WRITE COLOR_ATTACHMENT_READ_NONCOHERENT_EXT",
        &["COLOR_ATTACHMENT_OUTPUT"],
    ),
    ("DEPTH_STENCIL_ATTACHMENT_READ DEPTH_STENCIL_ATTACHMENT_WRITE", &["EARLY_FRAGMENT_TESTS LATE_FRAGMENT_TESTS"]),
    ("TRANSFER_READ", &["COPY RESOLVE BLIT MICROMAP_BUILD_EXT", BUILDS]),
    ("TRANSFER_WRITE", &["COPY RESOLVE BLIT CLEAR MICROMAP_BUILD_EXT", BUILDS]),
    ("HOST_READ HOST_WRITE", &["HOST"]),
    ("TRANSFORM_FEEDBACK_WRITE_EXT TRANSFORM_FEEDBACK_COUNTER_WRITE_EXT", &["TRANSFORM_FEEDBACK_EXT"]),
    ("TRANSFORM_FEEDBACK_COUNTER_READ_EXT", &["DRAW_INDIRECT TRANSFORM_FEEDBACK_EXT"]),
    ("CONDITIONAL_RENDERING_READ_EXT", &["CONDITIONAL_RENDERING_EXT"]),
    ("COMMAND_PREPROCESS_READ_NV COMMAND_PREPROCESS_WRITE_NV", &["COMMAND_PREPROCESS_NV"]),
    ("FRAGMENT_SHADING_RATE_ATTACHMENT_READ_KHR", &["FRAGMENT_SHADING_RATE_ATTACHMENT_KHR"]),
    ("FRAGMENT_DENSITY_MAP_READ_EXT", &["FRAGMENT_DENSITY_PROCESS_EXT"]),
    ("ACCELERATION_STRUCTURE_READ_KHR", &[SHADERS, BUILDS]),
    ("ACCELERATION_STRUCTURE_WRITE_KHR", &[BUILDS]),
    ("MICROMAP_READ_EXT", &["MICROMAP_BUILD_EXT ACCELERATION_STRUCTURE_BUILD_KHR"]),
    ("MICROMAP_WRITE_EXT", &["MICROMAP_BUILD_EXT"]),
];

const PIPELINES: &[&str] = &[
    "DRAW_INDIRECT INDEX_INPUT VERTEX_ATTRIBUTE_INPUT VERTEX_SHADER TESSELLATION_CONTROL_SHADER \
     TESSELLATION_EVALUATION_SHADER GEOMETRY_SHADER TRANSFORM_FEEDBACK_EXT FRAGMENT_SHADING_RATE_ATTACHMENT_KHR \
     EARLY_FRAGMENT_TESTS FRAGMENT_SHADER LATE_FRAGMENT_TESTS COLOR_ATTACHMENT_OUTPUT",
    "DRAW_INDIRECT TASK_SHADER_EXT MESH_SHADER_EXT FRAGMENT_SHADING_RATE_ATTACHMENT_KHR EARLY_FRAGMENT_TESTS \
     FRAGMENT_SHADER LATE_FRAGMENT_TESTS COLOR_ATTACHMENT_OUTPUT",
    "FRAGMENT_DENSITY_PROCESS_EXT EARLY_FRAGMENT_TESTS FRAGMENT_SHADER LATE_FRAGMENT_TESTS COLOR_ATTACHMENT_OUTPUT",
    "DRAW_INDIRECT COMPUTE_SHADER",
    "DRAW_INDIRECT RAY_TRACING_SHADER_KHR",
];

const TRANSFER: &str = "COPY BLIT RESOLVE CLEAR ACCELERATION_STRUCTURE_COPY_KHR";
const PRE_RASTERIZATION: &str = "VERTEX_SHADER TESSELLATION_CONTROL_SHADER TESSELLATION_EVALUATION_SHADER GEOMETRY_SHADER TASK_SHADER_EXT MESH_SHADER_EXT";
const COMPUTE: &str = "DRAW_INDIRECT COMPUTE_SHADER RAY_TRACING_SHADER_KHR ACCELERATION_STRUCTURE_BUILD_KHR \
    MICROMAP_BUILD_EXT CONDITIONAL_RENDERING_EXT COMMAND_PREPROCESS_NV";

pub fn each_stage(mask: Stages) -> impl Iterator<Item = Stages> {
    (0..64).map(|bit| Stages::from_raw(1 << bit)).filter(move |&bit| mask.contains(bit))
}

pub fn each_access(mask: Accesses) -> impl Iterator<Item = Accesses> {
    (0..64).map(|bit| Accesses::from_raw(1 << bit)).filter(move |&bit| mask.contains(bit))
}

fn stage_list(names: &str) -> Vec<Stages> {
    let named = |name| each_stage(!Stages::NONE).find(|stage| format!("{stage:?}") == name).expect(name);
    names.split_whitespace().map(named).collect()
}

fn stages(names: &str) -> Stages {
    stage_list(names).into_iter().fold(Stages::NONE, |all, one| all | one)
}

pub struct Facts {
    /// Every stage with every access that it can make, and whether that writes.
    pub pairs: Vec<(Stages, Accesses, bool)>,
    pipelines: Vec<Vec<Stages>>,
    transfer: Stages,
    compute: Stages,
    pub graphics: Stages,
    pre_rasterization: Stages,
}

pub static FACTS: LazyLock<Facts> = LazyLock::new(|| {
    let mut pairs = Vec::new();
    for (accesses, supported) in SUPPORTED {
        for name in accesses.split_whitespace() {
            let access = each_access(!Accesses::NONE).find(|access| format!("{access:?}") == name).expect(name);
            pairs.extend(
                stage_list(&supported.join(" ")).into_iter().map(|stage| (stage, access, name.contains("WRITE"))),
            );
        }
    }
    Facts {
        pairs,
        pipelines: PIPELINES.iter().map(|names| stage_list(names)).collect(),
        transfer: stages(TRANSFER),
        compute: stages(COMPUTE),
        graphics: stages(&PIPELINES[..3].join(" ")) | Stages::CONDITIONAL_RENDERING_EXT,
        pre_rasterization: stages(PRE_RASTERIZATION),
    }
});

/// The single stages that a queue has.
pub fn on_queue(kind: QueueKind) -> Stages {
    let common = FACTS.transfer | Stages::HOST | Stages::TOP_OF_PIPE | Stages::BOTTOM_OF_PIPE;
    match kind {
        QueueKind::Transfer => common,
        QueueKind::Compute => common | FACTS.compute,
        QueueKind::Graphics => common | FACTS.compute | FACTS.graphics,
    }
}

/// The single stages that a mask names.
pub fn named_stages(mask: Stages) -> Stages {
    let groups = [
        (Stages::ALL_COMMANDS, FACTS.transfer | FACTS.compute | FACTS.graphics),
        (Stages::ALL_GRAPHICS, FACTS.graphics),
        (Stages::ALL_TRANSFER, FACTS.transfer),
        (Stages::VERTEX_INPUT, Stages::INDEX_INPUT | Stages::VERTEX_ATTRIBUTE_INPUT),
        (Stages::PRE_RASTERIZATION_SHADERS, FACTS.pre_rasterization),
    ];
    let named = groups
        .into_iter()
        .fold(mask, |all, (group, members)| if mask.contains(group) { all & !group | members } else { all });
    // "ACCELERATION_STRUCTURE_BUILD specifies the execution of acceleration structure commands or copy commands."
    if named.contains(Stages::ACCELERATION_STRUCTURE_BUILD_KHR) {
        named | Stages::ACCELERATION_STRUCTURE_COPY_KHR
    } else {
        named
    }
}

/// The single access types that a mask names.
pub fn named_accesses(mask: Accesses) -> Accesses {
    let shader_reads =
        Accesses::SHADER_SAMPLED_READ | Accesses::SHADER_STORAGE_READ | Accesses::SHADER_BINDING_TABLE_READ_KHR;
    let is_named = |&&(_, access, writes): &&(Stages, Accesses, bool)| {
        mask.intersects(access | if writes { Accesses::MEMORY_WRITE } else { Accesses::MEMORY_READ })
            || (mask.contains(Accesses::SHADER_READ) && shader_reads.contains(access))
            || (mask.contains(Accesses::SHADER_WRITE) && access == Accesses::SHADER_STORAGE_WRITE)
    };
    FACTS.pairs.iter().filter(is_named).fold(Accesses::NONE, |all, pair| all | pair.1)
}

/// Both masks in single stages and accesses.
pub fn named(scope: Scope) -> Scope {
    Scope::new(named_stages(scope.stages), named_accesses(scope.accesses))
}

/// A synchronization scope's stages, and whether it has all operations, those without a stage too.
pub fn synchronization_scope(mask: Stages, is_first: bool) -> (Stages, bool) {
    let everything = Stages::ALL_COMMANDS | if is_first { Stages::BOTTOM_OF_PIPE } else { Stages::TOP_OF_PIPE };
    if mask.intersects(everything) {
        return (named_stages(Stages::ALL_COMMANDS), true);
    }
    let own = named_stages(mask) & !(Stages::HOST | Stages::TOP_OF_PIPE | Stages::BOTTOM_OF_PIPE);
    let mut scope = own;
    for pipeline in &FACTS.pipelines {
        for place in (0..pipeline.len()).filter(|&place| own.contains(pipeline[place])) {
            let implied = if is_first { &pipeline[..place] } else { &pipeline[place..] };
            scope = implied.iter().fold(scope, |all, &one| all | one);
        }
    }
    (scope, false)
}

/// Vulkan 1.0 has only the low 32 bits, and states the others by the bits that include them.
pub fn for_api(scope: Scope, legacy: bool) -> Scope {
    if !legacy {
        return scope;
    }
    let older_stages = [Stages::VERTEX_INPUT, Stages::ALL_TRANSFER, Stages::ALL_COMMANDS];
    let widen = |stage: Stages| match stage {
        Stages::PRE_RASTERIZATION_SHADERS => FACTS.pre_rasterization,
        Stages::ACCELERATION_STRUCTURE_COPY_KHR => stage | Stages::ACCELERATION_STRUCTURE_BUILD_KHR,
        Stages::MICROMAP_BUILD_EXT => Stages::ALL_COMMANDS,
        old if old.as_raw() >> 32 == 0 => old,
        new => older_stages.into_iter().find(|&older| named_stages(older).contains(new)).expect("ALL_COMMANDS has it"),
    };
    let older_accesses = [Accesses::SHADER_READ, Accesses::SHADER_WRITE, Accesses::MEMORY_READ, Accesses::MEMORY_WRITE];
    let widen_access = |access: Accesses| match access.as_raw() >> 32 {
        0 => access,
        _ => {
            older_accesses.into_iter().find(|&older| named_accesses(older).contains(access)).expect("a read or a write")
        }
    };
    Scope::new(
        each_stage(scope.stages).fold(Stages::NONE, |all, one| all | widen(one)),
        each_access(scope.accesses).fold(Accesses::NONE, |all, one| all | widen_access(one)),
    )
}

/// The layout that one aspect is in, by "Image Layouts": ATTACHMENT_OPTIMAL and READ_ONLY_OPTIMAL stand for the
/// specific ones. Absent if the layout is not for this aspect.
pub fn layout_of_aspect(layout: Layout, aspect: Aspects) -> Option<Layout> {
    let (attachment, read_only) = (Some(Layout::ATTACHMENT_OPTIMAL), Some(Layout::READ_ONLY_OPTIMAL));
    let [color, depth, stencil] = match layout {
        Layout::COLOR_ATTACHMENT_OPTIMAL => [attachment, None, None],
        Layout::SHADER_READ_ONLY_OPTIMAL => [read_only, Some(layout), Some(layout)],
        Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL => [None, attachment, attachment],
        Layout::DEPTH_STENCIL_READ_ONLY_OPTIMAL => [None, read_only, read_only],
        Layout::DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL => [None, attachment, read_only],
        Layout::DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL => [None, read_only, attachment],
        Layout::DEPTH_ATTACHMENT_OPTIMAL => [None, attachment, None],
        Layout::DEPTH_READ_ONLY_OPTIMAL => [None, read_only, None],
        Layout::STENCIL_ATTACHMENT_OPTIMAL => [None, None, attachment],
        Layout::STENCIL_READ_ONLY_OPTIMAL => [None, None, read_only],
        other => [Some(other); 3],
    };
    [(Aspects::COLOR, color), (Aspects::DEPTH, depth), (Aspects::STENCIL, stencil)]
        .into_iter()
        .find(|it| it.0 == aspect)?
        .1
}

pub fn aspects_of(aspects: Aspects) -> Vec<Aspects> {
    [Aspects::COLOR, Aspects::DEPTH, Aspects::STENCIL].into_iter().filter(|&aspect| aspects.contains(aspect)).collect()
}

pub fn is_read_only(layout: Layout, aspect: Aspects) -> bool {
    let read_only = [Layout::READ_ONLY_OPTIMAL, Layout::SHADER_READ_ONLY_OPTIMAL, Layout::TRANSFER_SRC_OPTIMAL];
    layout_of_aspect(layout, aspect).is_some_and(|layout| read_only.contains(&layout))
}
