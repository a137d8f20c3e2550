//! A frame's passes in batches, with the barriers and semaphore waits between them.

use std::ffi::CString;

use ash::vk;

use crate::{
    barriers::{Barriers, BatchId, Tracked, Usage},
    gpu::{Gpu, Role},
    pipelines::{Descriptor, Kernel, Technique},
};

/// One indexed draw.
#[derive(Clone, Copy)]
pub struct Draw {
    pub permutation: usize,
    pub material: vk::DescriptorSet,
    pub vertices: vk::Buffer,
    pub indices: vk::Buffer,
    pub index_count: u32,
    pub object: u32,
    pub uniform_offset: u32,
}

/// One dynamic rendering.
pub struct Rendering {
    pub technique: Technique,
    pub colors: Vec<vk::ImageView>,
    pub clear_colors: bool,
    pub depth: vk::ImageView,
    pub clear_depth: bool,
    pub size: u32,
    pub draw_set: vk::DescriptorSet,
    pub lights_set: vk::DescriptorSet,
    pub draws: Vec<Draw>,
}

/// What a pass does after its barriers.
pub enum Work {
    Nothing,
    CopyBuffer(vk::Buffer, vk::Buffer, vk::BufferCopy),
    CopyToImage(vk::Buffer, vk::Image, Vec<vk::BufferImageCopy>),
    CopyFromImage(vk::Image, vk::Buffer, vk::BufferImageCopy),
    Dispatch(Kernel, Vec<Descriptor>, [u32; 2]),
    Render(Rendering),
}

/// Some work under a debug label.
pub struct Pass {
    pub name: CString,
    pub barriers: Barriers,
    pub work: Work,
}

impl Pass {
    pub fn draws(&self) -> usize {
        if let Work::Render(rendering) = &self.work { rendering.draws.len() } else { 0 }
    }
}

/// The passes of one submit.
pub struct Batch {
    pub id: BatchId,
    /// For each role, the value to wait for and the stages that wait. A value of 0 is no wait.
    pub waits: [(u64, vk::PipelineStageFlags2); 3],
    pub passes: Vec<Pass>,
    pub releases: Barriers,
}

/// A frame while it is being put together.
pub struct Graph<'a> {
    gpu: &'a Gpu,
    /// The last value given out on each role's timeline.
    pub values: [u64; 3],
    pub batches: Vec<Batch>,
    next_barriers: Barriers,
}

impl<'a> Graph<'a> {
    pub fn new(gpu: &'a Gpu, values: [u64; 3]) -> Self {
        Self { gpu, values, batches: Vec::new(), next_barriers: Barriers::default() }
    }

    pub fn begin_batch(&mut self, role: Role) {
        self.values[role as usize] += 1;
        let id = BatchId { role, value: self.values[role as usize] };
        self.batches.push(Batch { id, waits: Default::default(), passes: Vec::new(), releases: Barriers::default() });
    }

    /// Declares that the next pass uses a resource and needs its contents.
    pub fn uses(&mut self, resource: &Tracked, usage: Usage) {
        self.declare(resource, usage, false);
    }

    /// Declares that the next pass writes all of a resource.
    pub fn replaces(&mut self, resource: &Tracked, usage: Usage) {
        self.declare(resource, usage, true);
    }

    pub fn declare(&mut self, resource: &Tracked, usage: Usage, discard: bool) {
        let (batch, earlier) = self.batches.split_last_mut().expect("a batch has begun");
        let Some(handover) = resource.prepare(self.gpu, batch.id, usage, discard, &mut self.next_barriers) else {
            return;
        };
        let (value, stages) = &mut batch.waits[handover.from.role as usize];
        *value = handover.from.value.max(*value);
        *stages |= handover.wait_stages;
        if handover.release.count() > 0 {
            let owner = earlier.iter_mut().find(|batch| batch.id == handover.from);
            owner.expect("contents change queues only within a frame").releases.append(handover.release);
        }
    }

    pub fn pass(&mut self, name: impl Into<String>, work: Work) {
        let name = CString::new(name.into()).expect("names hold no NUL");
        let pass = Pass { name, barriers: std::mem::take(&mut self.next_barriers), work };
        self.batches.last_mut().expect("a batch has begun").passes.push(pass);
    }
}
