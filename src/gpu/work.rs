//! What a pass does, as data. The executor turns it into pipelines and commands.

use super::copies::CopyCommand;
use super::memory::Shape;
use crate::sync::graph::Task;
use crate::sync::masks::Aspects;
use crate::sync::plan::{QueueKind, Range, Region, ResourceId};
use crate::sync::usage::Usage;
use ash::vk::{CompareOp, DescriptorType};
use bytemuck::{Pod, Zeroable};

/// A pass: what it uses, and the commands and shaders that it runs.
#[derive(Clone, Debug)]
pub struct Job {
    pub task: Task,
    pub work: Work,
    /// For each of the task's uses that takes a descriptor, the macro that holds its binding number in the shaders.
    pub bindings: Vec<Binding>,
    /// Further macros for the shaders.
    pub defines: Vec<(String, String)>,
    pub arguments: [u32; ARGUMENTS],
    pub instrumentation: Instrumentation,
    /// The commands of [`Work::Transfer`].
    pub copies: Vec<CopyCommand>,
    /// Where its command begins in its indirect arguments, in bytes.
    pub indirect_offset: u64,
}

/// What a pass's shaders measure. Whatever is off is absent from their code and from their bindings.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Instrumentation {
    /// The shaders stamp frame tags, and check those that they read.
    pub tags: bool,
    /// The shaders read the shader clock at the pass's start and end.
    pub clock: bool,
    /// The shaders add up a hash of the simulation's state.
    pub hash: bool,
}

/// A use that the shaders reach through a descriptor.
#[derive(Clone, Debug)]
pub struct Binding {
    pub macro_name: String,
    /// An index into the task's uses.
    pub used: usize,
}

/// The commands of a pass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    /// Without `groups`, the counts come from the pass's indirect arguments.
    Dispatch { shader: &'static str, groups: Option<[u32; 3]> },
    /// A dispatch of as many workgroups as cover `size`, whatever their size in the shader.
    PerPixel { shader: &'static str, size: [u32; 2] },
    /// Without `vertices` (of one instance, and instances), the counts come from the pass's indirect arguments.
    /// A pass that has an index buffer draws with it.
    Draw { raster: Raster, vertices: Option<[u32; 2]> },
    /// Clears the pass's one resource.
    Clear(Fill),
    /// Copies the first use to the second.
    Copy,
    /// Makes the job's copies.
    Transfer,
    /// Draws the panel, with the second use as its font atlas.
    Overlay,
}

/// The shaders and the fixed state of a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Raster {
    pub vertex: &'static str,
    pub fragment: &'static str,
    pub points: bool,
    /// Adds to the target's colour and replaces its alpha, which holds the frame tag. If a target keeps its tag in
    /// its colour, the pass blends by alpha instead, and its shader covers that target wholly.
    pub additive: bool,
    /// The 32-bit words of each vertex, whose first two are its one attribute; 0 for none.
    pub attribute_words: u32,
    /// In its place, this many vertex buffers each give their first word to every vertex.
    pub constant_attributes: u32,
    pub depth_compare: CompareOp,
}

/// What a clear command writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fill {
    /// What a frame starts from: zeros in a buffer, and in an image transparent black or the far plane.
    Blank,
    /// What new memory holds, so that a read of it is told from a stale one. As a count or an index it is safe.
    Poison,
}

pub const ARGUMENTS: usize = 8;
/// A pass binds at most this many of its uses: one for each of the `REPORTERS` of shaders/instruments.glsl.
pub const MAX_BOUND_USES: usize = 64;

/// The push constants of every shader: see shaders/frame.glsl.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Constants {
    /// The x, y and w rows of the projection.
    pub view: [[f32; 4]; 3],
    pub attractor: [f32; 4],
    pub scene_size: [u32; 2],
    /// The size that the attachments have in common, or else that of the first image that the pass writes.
    pub target_size: [u32; 2],
    pub tag: u32,
    pub step: u32,
    pub flags: u32,
    pub seed: u32,
    pub arguments: [u32; ARGUMENTS],
}

impl Constants {
    /// The last frame stamped tags, so what it left can be checked.
    pub const LAST_FRAME_TAGGED: u32 = 1;
    /// The scene has jumped to another part of the window, so the last frame's picture is of no use.
    pub const REFRAMED: u32 = 2;
    pub const PAUSED: u32 = 4;
    /// The pass carries something over from earlier frames, and there is nothing yet to carry.
    pub const FRESH: u32 = 8;
}

impl Job {
    pub fn attachments(&self) -> impl Iterator<Item = (Region, Usage)> {
        self.task.uses.iter().copied().filter(|(_, usage)| usage.load().is_some())
    }

    /// The uses that take descriptors, in the order of their bindings.
    pub fn bound_uses(&self) -> impl Iterator<Item = (Region, Usage)> {
        self.bindings.iter().map(|binding| self.task.uses[binding.used])
    }

    /// The simplest kind of queue that can make its copies. Only a graphics queue copies depth, and a transfer queue
    /// cuts images only by its `granularity`.
    pub fn least_copy_queue(&self, shape_of: impl Fn(ResourceId) -> Shape, granularity: [u32; 2]) -> QueueKind {
        let suits_transfer_queue = |copy: &CopyCommand| {
            let ends = copy.ends.map(|end| self.task.uses[end].0).map(|end| (shape_of(end.resource), end.range));
            copy.portion.pieces(ends).iter().all(|piece| ends.iter().all(|end| piece.suits(end, granularity)))
        };
        if self.task.uses.iter().any(|(region, _)| region.range.aspects().contains(Aspects::DEPTH)) {
            QueueKind::Graphics
        } else if self.copies.iter().all(suits_transfer_queue) {
            QueueKind::Transfer
        } else {
            QueueKind::Compute
        }
    }

    /// Whether it is a copy pass of a config, which is timed although it has no shader.
    pub fn is_timed_copy(&self) -> bool {
        self.work == Work::Transfer && !self.task.once
    }

    pub fn region_used_as(&self, wanted: Usage) -> Option<Region> {
        self.task.uses.iter().find(|(_, usage)| *usage == wanted).map(|(region, _)| *region)
    }
}

/// The kind of descriptor through which shaders reach a use, if they do.
pub fn descriptor_type(region: Region, usage: Usage) -> Option<DescriptorType> {
    Some(match usage {
        Usage::Sampled(_) | Usage::SampledWhileTested(_) => DescriptorType::COMBINED_IMAGE_SAMPLER,
        Usage::Uniform(_) => DescriptorType::UNIFORM_BUFFER,
        Usage::StorageRead(_) | Usage::StorageWrite(_) | Usage::StorageReadWrite(_) => match region.range {
            Range::Bytes { .. } => DescriptorType::STORAGE_BUFFER,
            Range::Image { .. } => DescriptorType::STORAGE_IMAGE,
        },
        _ => return None,
    })
}

impl Raster {
    pub const fn triangles(vertex: &'static str, fragment: &'static str) -> Self {
        Self {
            vertex,
            fragment,
            points: false,
            additive: false,
            attribute_words: 0,
            constant_attributes: 0,
            depth_compare: CompareOp::LESS,
        }
    }
}
