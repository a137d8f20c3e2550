//! What a pass does, as data. The executor turns it into pipelines and commands.

use crate::sync::graph::Task;
use crate::sync::plan::Region;
use crate::sync::usage::Usage;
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
    Draw { raster: Raster, vertices: Option<[u32; 2]> },
    /// Clears the pass's one resource.
    Clear(Fill),
    /// Copies the first use to the second.
    Copy,
    /// Draws the panel, with the second use as its font atlas.
    Overlay,
}

/// The shaders and the fixed state of a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Raster {
    pub vertex: &'static str,
    pub fragment: &'static str,
    pub points: bool,
    /// Adds to the target's colour and replaces its alpha, which holds the frame tag.
    pub additive: bool,
    /// The size in 32-bit words of the one vertex attribute; 0 for none.
    pub attribute_words: u32,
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

/// The push constants of every shader: see shaders/frame.glsl.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Constants {
    /// The x, y and w rows of the projection.
    pub view: [[f32; 4]; 3],
    pub attractor: [f32; 4],
    pub scene_size: [u32; 2],
    /// The size of the first image that the pass writes.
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

    pub fn region_used_as(&self, wanted: Usage) -> Option<Region> {
        self.task.uses.iter().find(|(_, usage)| *usage == wanted).map(|(region, _)| *region)
    }
}

impl Raster {
    pub const fn triangles(vertex: &'static str, fragment: &'static str) -> Self {
        Self { vertex, fragment, points: false, additive: false, attribute_words: 0 }
    }
}
