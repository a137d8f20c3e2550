//! Derives barriers from the way that passes use a resource, as an engine's render graph does.

use std::cell::RefCell;

use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stages};

use crate::gpu::{Gpu, Role};

/// The ways in which a pass uses a resource.
#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    CopySource,
    CopyDestination,
    Vertices,
    Indices,
    VertexStorage,
    FragmentUniform,
    FragmentSampled,
    FragmentStorage,
    ColorAttachment,
    DepthAttachment,
    ComputeSampled,
    ComputeRead,
    ComputeWrite,
    ComputeUpdate,
    HostRead,
}

/// One side of a barrier.
#[derive(Clone, Copy, Default)]
struct Scope {
    stages: Stages,
    access: Access,
    layout: Layout,
}

impl Usage {
    /// The stages, the reads, the writes, and an image's layout.
    fn describe(self) -> (Stages, Access, Access, Layout) {
        let none = Access::NONE;
        let (sampled, read, write) =
            (Access::SHADER_SAMPLED_READ, Access::SHADER_STORAGE_READ, Access::SHADER_STORAGE_WRITE);
        match self {
            Self::CopySource => (Stages::COPY, Access::TRANSFER_READ, none, Layout::TRANSFER_SRC_OPTIMAL),
            Self::CopyDestination => (Stages::COPY, none, Access::TRANSFER_WRITE, Layout::TRANSFER_DST_OPTIMAL),
            Self::Vertices => (Stages::VERTEX_ATTRIBUTE_INPUT, Access::VERTEX_ATTRIBUTE_READ, none, Layout::GENERAL),
            Self::Indices => (Stages::INDEX_INPUT, Access::INDEX_READ, none, Layout::GENERAL),
            Self::VertexStorage => (Stages::VERTEX_SHADER, read, none, Layout::GENERAL),
            Self::FragmentUniform => (Stages::FRAGMENT_SHADER, Access::UNIFORM_READ, none, Layout::GENERAL),
            Self::FragmentSampled => (Stages::FRAGMENT_SHADER, sampled, none, Layout::SHADER_READ_ONLY_OPTIMAL),
            Self::FragmentStorage => (Stages::FRAGMENT_SHADER, read, none, Layout::GENERAL),
            Self::ColorAttachment => (
                Stages::COLOR_ATTACHMENT_OUTPUT,
                Access::COLOR_ATTACHMENT_READ,
                Access::COLOR_ATTACHMENT_WRITE,
                Layout::COLOR_ATTACHMENT_OPTIMAL,
            ),
            Self::DepthAttachment => (
                Stages::EARLY_FRAGMENT_TESTS | Stages::LATE_FRAGMENT_TESTS,
                Access::DEPTH_STENCIL_ATTACHMENT_READ,
                Access::DEPTH_STENCIL_ATTACHMENT_WRITE,
                Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
            ),
            Self::ComputeSampled => (Stages::COMPUTE_SHADER, sampled, none, Layout::SHADER_READ_ONLY_OPTIMAL),
            Self::ComputeRead => (Stages::COMPUTE_SHADER, read, none, Layout::GENERAL),
            Self::ComputeWrite => (Stages::COMPUTE_SHADER, none, write, Layout::GENERAL),
            Self::ComputeUpdate => (Stages::COMPUTE_SHADER, read, write, Layout::GENERAL),
            Self::HostRead => (Stages::HOST, Access::HOST_READ, none, Layout::GENERAL),
        }
    }
}

/// What one barrier entry covers.
#[derive(Clone, Copy)]
pub enum Target {
    Buffer(vk::Buffer),
    Image(vk::Image, vk::ImageSubresourceRange),
}

/// The entries of one `vkCmdPipelineBarrier2`.
#[derive(Default)]
pub struct Barriers {
    pub buffers: Vec<vk::BufferMemoryBarrier2<'static>>,
    pub images: Vec<vk::ImageMemoryBarrier2<'static>>,
}

impl Barriers {
    pub fn count(&self) -> usize {
        self.buffers.len() + self.images.len()
    }

    pub fn append(&mut self, mut other: Self) {
        self.buffers.append(&mut other.buffers);
        self.images.append(&mut other.images);
    }

    fn push(&mut self, target: Target, source: Scope, destination: Scope, families: [u32; 2]) {
        macro_rules! entry {
            ($kind:ty) => {
                <$kind>::default()
                    .src_stage_mask(source.stages)
                    .src_access_mask(source.access)
                    .dst_stage_mask(destination.stages)
                    .dst_access_mask(destination.access)
                    .src_queue_family_index(families[0])
                    .dst_queue_family_index(families[1])
            };
        }
        match target {
            Target::Buffer(buffer) => {
                self.buffers.push(entry!(vk::BufferMemoryBarrier2).buffer(buffer).size(vk::WHOLE_SIZE));
            }
            Target::Image(image, range) => {
                let entry = entry!(vk::ImageMemoryBarrier2).image(image).subresource_range(range);
                self.images.push(entry.old_layout(source.layout).new_layout(destination.layout));
            }
        }
    }
}

/// Names a batch by the value that it signals on its role's timeline.
#[derive(Clone, Copy, PartialEq)]
pub struct BatchId {
    pub role: Role,
    pub value: u64,
}

/// What a use needs from the batch that last had the resource on another queue.
pub struct Handover {
    pub from: BatchId,
    pub wait_stages: Stages,
    /// Goes at the end of that batch.
    pub release: Barriers,
}

#[derive(Default)]
struct State {
    batch: Option<BatchId>,
    /// The last write, layout transition or semaphore wait.
    written: Scope,
    /// The uses since then.
    readers: Vec<Usage>,
}

/// A resource, and how it was last used.
pub struct Tracked {
    target: Target,
    state: RefCell<State>,
}

impl Tracked {
    pub fn new(target: Target) -> Self {
        Self { target, state: RefCell::default() }
    }

    /// Adds to `barriers` what must come before this use. `discard` says that it needs none of the contents.
    pub fn prepare(
        &self,
        gpu: &Gpu,
        batch: BatchId,
        usage: Usage,
        discard: bool,
        barriers: &mut Barriers,
    ) -> Option<Handover> {
        const NO_TRANSFER: [u32; 2] = [vk::QUEUE_FAMILY_IGNORED; 2];
        let state = &mut *self.state.borrow_mut();
        let previous = state.batch.replace(batch);
        let other_queue = previous.filter(|previous| previous.role != batch.role);
        if other_queue.is_none() && state.readers.last() == Some(&usage) {
            return None;
        }
        let (stages, reads, writes, layout) = usage.describe();
        let destination = Scope { stages, access: reads | writes, layout };
        let old_layout = if discard { Layout::UNDEFINED } else { state.written.layout };
        let transition = matches!(self.target, Target::Image(..)) && old_layout != layout;
        let used_stages = state.readers.iter().fold(state.written.stages, |all, reader| all | reader.describe().0);
        let all_earlier = Scope { stages: used_stages, layout: old_layout, ..state.written };

        let mut handover = None;
        if let Some(from) = other_queue {
            let handover = handover.insert(Handover { from, wait_stages: stages, release: Barriers::default() });
            let families = [from.role, batch.role].map(|role| gpu.queue(role).family);
            let after_wait = Scope { stages, access: Access::NONE, layout: old_layout };
            if families[0] != families[1] && !discard {
                // An acquire happens in no particular stage.
                handover.wait_stages = Stages::ALL_COMMANDS;
                handover.release.push(self.target, all_earlier, Scope { layout, ..Scope::default() }, families);
                barriers.push(self.target, after_wait, destination, families);
            } else if transition {
                barriers.push(self.target, after_wait, destination, NO_TRANSFER);
            }
        } else if transition || (previous.is_some() && !writes.is_empty()) {
            barriers.push(self.target, all_earlier, destination, NO_TRANSFER);
        } else if writes.is_empty() {
            if !state.readers.contains(&usage) {
                barriers.push(self.target, state.written, destination, NO_TRANSFER);
                state.readers.push(usage);
            }
            return None;
        }
        state.written = Scope { stages, access: writes, layout };
        state.readers.clear();
        state.readers.extend(writes.is_empty().then_some(usage));
        handover
    }
}
