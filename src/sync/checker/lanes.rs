//! What masks mean. A lane is one access type at one stage, so every scope of the specification is a set of lanes.

use crate::sync::masks::{Accesses as A, Scope, Stages as S};
use crate::sync::plan::QueueKind::{self, Compute, Graphics, Transfer};
use std::{ops, sync::LazyLock};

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
const FEEDBACK: &[A] =
    &[A::TRANSFORM_FEEDBACK_WRITE_EXT, A::TRANSFORM_FEEDBACK_COUNTER_READ_EXT, A::TRANSFORM_FEEDBACK_COUNTER_WRITE_EXT];

/// Each stage, the least capable queue that has it, and the accesses it can make.
const STAGES: &[(S, QueueKind, &[&[A]])] = &[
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
    (S::MICROMAP_BUILD_EXT, Compute, &[&[A::MICROMAP_READ_EXT, A::MICROMAP_WRITE_EXT, A::SHADER_STORAGE_READ]]),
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

const WRITES: &[A] = &[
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lanes(u128);

/// The lanes that each bit of a mask stands for.
type ByBit = [Lanes; 64];

struct Tables {
    lanes: Vec<(Scope, QueueKind)>,
    stage: ByBit,
    earlier: ByBit,
    later: ByBit,
    access: ByBit,
    on_compute: Lanes,
    on_transfer: Lanes,
}

static TABLES: LazyLock<Tables> = LazyLock::new(Tables::new);

impl Tables {
    fn new() -> Self {
        let lanes: Vec<_> = STAGES
            .iter()
            .flat_map(|&(stage, queue, accesses)| {
                accesses.concat().into_iter().map(move |access| (Scope::new(stage, access), queue))
            })
            .collect();
        let select = |keep: &dyn Fn(Scope, QueueKind) -> bool| {
            let kept = lanes.iter().enumerate().filter(|(_, (scope, queue))| keep(*scope, *queue));
            Lanes(kept.map(|(lane, _)| 1 << lane).sum())
        };
        let by_stage = |related: fn(S, S) -> bool| -> ByBit {
            std::array::from_fn(|bit| {
                let members: Vec<S> = members(S::from_raw(1 << bit));
                select(&|lane, _| members.iter().any(|&member| related(lane.stages, member)))
            })
        };
        Self {
            stage: by_stage(|lane, named| lane == named),
            earlier: by_stage(is_no_later_than),
            later: by_stage(|lane, named| is_no_later_than(named, lane)),
            access: std::array::from_fn(|bit| select(&|lane, _| includes(A::from_raw(1 << bit), lane.accesses))),
            on_compute: select(&|_, queue| queue != Graphics),
            on_transfer: select(&|_, queue| queue == Transfer),
            lanes,
        }
    }
}

fn members(stage: S) -> Vec<S> {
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
        single => all.map(|row| row.0).filter(|&stage| stage == single).collect(),
    }
}

fn is_no_later_than(first: S, second: S) -> bool {
    let in_order = |pipeline: &&[&[S]]| {
        pipeline.iter().copied().flatten().skip_while(|&&stage| stage != first).any(|&stage| stage == second)
    };
    let on_device = first != S::HOST && second != S::HOST;
    first == second
        || on_device && (first == S::TOP_OF_PIPE || second == S::BOTTOM_OF_PIPE || PIPELINES.iter().any(in_order))
}

fn includes(named: A, access: A) -> bool {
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

/// The positions of a mask's bits.
pub fn bits(mask: impl Into<u128>) -> impl Iterator<Item = usize> {
    let mut rest = mask.into();
    std::iter::from_fn(move || {
        let bit = (rest != 0).then(|| rest.trailing_zeros() as usize)?;
        rest &= rest - 1;
        Some(bit)
    })
}

fn look_up(table: &ByBit, mask: u64) -> Lanes {
    bits(mask).map(|bit| table[bit]).collect()
}

impl Lanes {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u128::MAX);
    /// Where operations without a stage begin and end. Only ALL_COMMANDS and its equivalents reach them.
    pub const TOP: Self = Self(1);
    pub const BOTTOM: Self = Self(2);
    pub const HOST: Self = Self(0b1100);

    pub fn of_stages(stages: S) -> Self {
        look_up(&TABLES.stage, stages.as_raw())
    }

    pub fn of_accesses(accesses: A) -> Self {
        look_up(&TABLES.access, accesses.as_raw())
    }

    /// An access scope: the named stages alone.
    pub fn of(scope: Scope) -> Self {
        Self::of_stages(scope.stages) & Self::of_accesses(scope.accesses)
    }

    /// A first synchronization scope: the named stages and those logically earlier. No queue waits for the host.
    pub fn up_to(stages: S) -> Self {
        (look_up(&TABLES.earlier, stages.as_raw()) | Self::TOP) - Self::HOST
    }

    /// A second synchronization scope: the named stages and those logically later.
    pub fn onward_from(stages: S) -> Self {
        look_up(&TABLES.later, stages.as_raw()) | Self::BOTTOM
    }

    pub fn on(queue: QueueKind) -> Self {
        match queue {
            Graphics => Self::ALL,
            Compute => TABLES.on_compute,
            Transfer => TABLES.on_transfer,
        }
    }

    pub fn writes(self) -> Self {
        self & Self::of_accesses(A::MEMORY_WRITE)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn contains(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }

    pub fn each(self) -> impl Iterator<Item = Self> {
        bits(self.0).map(|lane| Self(1 << lane))
    }

    /// The narrowest masks that name these lanes.
    pub fn scope(self) -> Scope {
        let mut scope =
            bits(self.0).filter_map(|lane| TABLES.lanes.get(lane)).fold(Scope::NONE, |all, lane| all | lane.0);
        // What was stated as TRANSFER should not come back as a list with an extension's stage in it.
        let copies = S::COPY | S::BLIT | S::RESOLVE | S::ACCELERATION_STRUCTURE_COPY_KHR;
        if scope.stages.contains(copies) {
            scope.stages = scope.stages & !(copies | S::CLEAR) | S::ALL_TRANSFER;
        }
        scope
    }
}

impl ops::BitOr for Lanes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl ops::BitAnd for Lanes {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl ops::Sub for Lanes {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl ops::BitOrAssign for Lanes {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl ops::SubAssign for Lanes {
    fn sub_assign(&mut self, other: Self) {
        self.0 &= !other.0;
    }
}

impl FromIterator<Self> for Lanes {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        sets.into_iter().fold(Self::NONE, ops::BitOr::bitor)
    }
}
