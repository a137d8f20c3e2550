//! The one table from a named usage to its stages, accesses and layout.

use super::masks::{Accesses, Layout, Scope, Stages};

/// The shader that makes an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ShaderStage {
    Vertex,
    Fragment,
    Compute,
}

/// A way in which a pass uses a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Usage {
    IndirectArguments,
    VertexBuffer,
    IndexBuffer,
    Uniform(ShaderStage),
    Sampled(ShaderStage),
    /// Samples the depth that the same pass tests against, in the layout that the test needs.
    SampledWhileTested(ShaderStage),
    StorageRead(ShaderStage),
    /// Overwrites the whole range.
    StorageWrite(ShaderStage),
    StorageReadWrite(ShaderStage),
    Color(Load),
    Depth(Load),
    /// A depth attachment that is tested against, and neither written nor stored.
    DepthTest,
    CopySource,
    CopyDestination,
    /// A clear or fill command.
    Clear,
}

/// What an attachment holds when its pass begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Load {
    /// Nothing that matters: the pass draws all that anyone will look at.
    Overwrite,
    Clear,
    Keep,
}

impl ShaderStage {
    pub fn stages(self) -> Stages {
        match self {
            Self::Vertex => Stages::VERTEX_SHADER,
            Self::Fragment => Stages::FRAGMENT_SHADER,
            Self::Compute => Stages::COMPUTE_SHADER,
        }
    }
}

impl Usage {
    pub fn scope(self) -> Scope {
        use Accesses as A;
        let tests = Stages::EARLY_FRAGMENT_TESTS | Stages::LATE_FRAGMENT_TESTS;
        let (stages, accesses) = match self {
            Self::IndirectArguments => (Stages::DRAW_INDIRECT, A::INDIRECT_COMMAND_READ),
            Self::VertexBuffer => (Stages::VERTEX_ATTRIBUTE_INPUT, A::VERTEX_ATTRIBUTE_READ),
            Self::IndexBuffer => (Stages::INDEX_INPUT, A::INDEX_READ),
            Self::Uniform(shader) => (shader.stages(), A::UNIFORM_READ),
            Self::Sampled(shader) | Self::SampledWhileTested(shader) => (shader.stages(), A::SHADER_SAMPLED_READ),
            Self::StorageRead(shader) => (shader.stages(), A::SHADER_STORAGE_READ),
            Self::StorageWrite(shader) => (shader.stages(), A::SHADER_STORAGE_WRITE),
            Self::StorageReadWrite(shader) => (shader.stages(), A::SHADER_STORAGE_READ | A::SHADER_STORAGE_WRITE),
            Self::Color(Load::Overwrite) => (Stages::COLOR_ATTACHMENT_OUTPUT, A::COLOR_ATTACHMENT_WRITE),
            Self::Color(_) => (Stages::COLOR_ATTACHMENT_OUTPUT, A::COLOR_ATTACHMENT_READ | A::COLOR_ATTACHMENT_WRITE),
            Self::Depth(Load::Overwrite) => (tests, A::DEPTH_STENCIL_ATTACHMENT_WRITE),
            Self::Depth(_) => (tests, A::DEPTH_STENCIL_ATTACHMENT_READ | A::DEPTH_STENCIL_ATTACHMENT_WRITE),
            Self::DepthTest => (tests, A::DEPTH_STENCIL_ATTACHMENT_READ),
            Self::CopySource => (Stages::COPY, A::TRANSFER_READ),
            Self::CopyDestination => (Stages::COPY, A::TRANSFER_WRITE),
            Self::Clear => (Stages::CLEAR, A::TRANSFER_WRITE),
        };
        Scope::new(stages, accesses)
    }

    /// The layout that an image needs for this usage.
    pub fn layout(self) -> Layout {
        match self {
            Self::IndirectArguments | Self::VertexBuffer | Self::IndexBuffer | Self::Uniform(_) => Layout::UNDEFINED,
            Self::DepthTest | Self::SampledWhileTested(_) => Layout::DEPTH_STENCIL_READ_ONLY_OPTIMAL,
            Self::Sampled(_) => Layout::SHADER_READ_ONLY_OPTIMAL,
            Self::StorageRead(_) | Self::StorageWrite(_) | Self::StorageReadWrite(_) => Layout::GENERAL,
            Self::Color(_) => Layout::COLOR_ATTACHMENT_OPTIMAL,
            Self::Depth(_) => Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
            Self::CopySource => Layout::TRANSFER_SRC_OPTIMAL,
            Self::CopyDestination | Self::Clear => Layout::TRANSFER_DST_OPTIMAL,
        }
    }

    /// Whether what the resource held before matters.
    pub fn needs_contents(self) -> bool {
        match self {
            Self::StorageWrite(_) | Self::CopyDestination | Self::Clear => false,
            Self::Color(load) | Self::Depth(load) => load == Load::Keep,
            _ => true,
        }
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::StorageWrite(_) | Self::StorageReadWrite(_) | Self::Color(_) | Self::Depth(_))
            || matches!(self, Self::CopyDestination | Self::Clear)
    }

    /// The load operation, if this is an attachment.
    pub fn load(self) -> Option<Load> {
        match self {
            Self::Color(load) | Self::Depth(load) => Some(load),
            Self::DepthTest => Some(Load::Keep),
            _ => None,
        }
    }
}
