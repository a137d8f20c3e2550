//! The objects that one frame in flight has to itself. A slot is reused only after the host has waited for its frame.

use super::instruments::Instruments;
use super::job_rules::MAX_BINDINGS;
use super::program::Program;
use crate::error::Result;
use crate::gpu::device::Device;
use crate::gpu::failure::During;
use crate::gpu::owned::Owned;
use crate::sync::plan::{EventId, QueueId, Resource};
use ash::vk;
use index_vec::IndexVec;
use std::sync::{Arc, Weak};

/// The submits and passes that a new slot has room for.
const FIRST_SPANS: u32 = 64;

/// The pools, events and framebuffers of one frame in flight.
pub(super) struct Slot {
    device: Arc<Device>,
    name: String,
    command_pools: IndexVec<QueueId, Commands>,
    pub events: IndexVec<EventId, Owned<vk::Event>>,
    pub framebuffers: Vec<Owned<vk::Framebuffer>>,
    pub pools: FramePools,
    pub sets: Sets,
}

/// The descriptor sets that the slot's last frame used.
#[derive(Default)]
pub(super) struct Sets {
    program: Weak<Program>,
    frame: u64,
    /// The set of each pass, or null where it binds nothing.
    pub by_pass: Vec<vk::DescriptorSet>,
}

impl Sets {
    pub fn new(program: &Arc<Program>, frame: u64, by_pass: Vec<vk::DescriptorSet>) -> Self {
        Self { program: Arc::downgrade(program), frame, by_pass }
    }

    /// They serve again in a frame of the same program in which every resource has come round to the same copy.
    pub fn suit(&self, program: &Arc<Program>, frame: u64) -> bool {
        let came_round = |resource: &Resource| frame.abs_diff(self.frame).is_multiple_of(resource.copies.into());
        self.program.as_ptr() == Arc::as_ptr(program) && program.plan().resources.iter().all(came_round)
    }
}

struct Commands {
    pool: Owned<vk::CommandPool>,
    buffers: Vec<vk::CommandBuffer>,
    in_use: usize,
}

/// What grows with the length of the frame.
pub(super) struct FramePools {
    spans: u32,
    pub descriptors: Owned<vk::DescriptorPool>,
    /// A pair of timestamps for each submit, then for each pass.
    pub queries: Owned<vk::QueryPool>,
    pub instruments: Instruments,
}

impl Slot {
    pub fn new(device: &Arc<Device>, number: u32) -> Result<Self> {
        let name = format!("frame slot {number}");
        let mut command_pools = IndexVec::new();
        for queue in &device.capabilities().queues {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(queue.family);
            // SAFETY: the family is one of the device's.
            let pool =
                unsafe { device.own(&format!("{name} {}", queue.name), device.raw.create_command_pool(&info, None)) }?;
            command_pools.push(Commands { pool, buffers: Vec::new(), in_use: 0 });
        }
        let pools = FramePools::new(device, &name, FIRST_SPANS)?;
        Ok(Self {
            device: device.clone(),
            name,
            command_pools,
            events: IndexVec::new(),
            framebuffers: Vec::new(),
            pools,
            sets: Sets::default(),
        })
    }

    /// Resets all but the descriptor sets, and makes enough of everything for `program`.
    ///
    /// # Safety
    /// The slot's last frame must be complete.
    pub unsafe fn prepare(&mut self, program: &Program) -> Result<()> {
        let device = &self.device;
        let spans = (program.plan().submits.len() + program.passes.len()) as u32;
        if spans > self.pools.spans {
            (self.pools, self.sets) =
                (FramePools::new(device, &self.name, spans.next_power_of_two())?, Sets::default());
        }
        self.framebuffers.clear();
        // SAFETY: the slot's last frame is complete, so the GPU uses none of these.
        unsafe {
            for commands in self.command_pools.iter_mut().filter(|commands| commands.in_use > 0) {
                device.raw.reset_command_pool(*commands.pool, Default::default()).during("resetting commands")?;
                commands.in_use = 0;
            }
            device.raw.reset_query_pool(*self.pools.queries, 0, 2 * spans);
        }
        while self.events.len() < program.plan().events.len() {
            let info = vk::EventCreateInfo::default().flags(vk::EventCreateFlags::DEVICE_ONLY);
            let name = format!("{} event {}", self.name, self.events.len());
            // SAFETY: a call with no preconditions; a device without events gets no plan that has any.
            self.events.push(unsafe { device.own(&name, device.raw.create_event(&info, None)) }?);
        }
        Ok(())
    }

    pub fn next_command_buffer(&mut self, queue: QueueId) -> Result<vk::CommandBuffer> {
        let commands = &mut self.command_pools[queue];
        if commands.in_use == commands.buffers.len() {
            let info = vk::CommandBufferAllocateInfo::default().command_pool(*commands.pool).command_buffer_count(1);
            // SAFETY: the slot has sole use of its pools.
            let buffer = unsafe { self.device.raw.allocate_command_buffers(&info) }.during("allocating commands")?[0];
            let queue = &self.device.capabilities().queues[queue].name;
            // SAFETY: the buffer is new.
            unsafe { self.device.name(buffer, &format!("{} {queue} commands {}", self.name, commands.in_use + 1)) };
            commands.buffers.push(buffer);
        }
        commands.in_use += 1;
        Ok(commands.buffers[commands.in_use - 1])
    }

    /// # Safety
    /// The slot's last frame must be complete, and have written this many pairs from pair `first` on.
    pub unsafe fn timestamps(&self, first: usize, pairs: usize) -> Result<Vec<[u64; 2]>> {
        let mut stamps = vec![[0u64; 2]; pairs];
        if pairs > 0 {
            // The frame is complete, so the flag costs no wait; some drivers want it all the same.
            let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
            let (pool, first) = (*self.pools.queries, 2 * first as u32);
            // SAFETY: the caller's promise.
            unsafe { self.device.raw.get_query_pool_results(pool, first, stamps.as_flattened_mut(), flags) }
                .during("reading timestamps")?;
        }
        Ok(stamps)
    }
}

impl FramePools {
    fn new(device: &Arc<Device>, slot: &str, spans: u32) -> Result<Self> {
        use vk::DescriptorType as Kind;
        let sizes = [Kind::STORAGE_BUFFER, Kind::UNIFORM_BUFFER, Kind::STORAGE_IMAGE, Kind::COMBINED_IMAGE_SAMPLER]
            .map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: spans * MAX_BINDINGS as u32 });
        let descriptors = vk::DescriptorPoolCreateInfo::default().max_sets(spans).pool_sizes(&sizes);
        let queries = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2 * spans);
        // SAFETY: the structures outlive the calls.
        unsafe {
            Ok(Self {
                spans,
                descriptors: device
                    .own(&format!("{slot} sets"), device.raw.create_descriptor_pool(&descriptors, None))?,
                queries: device.own(&format!("{slot} timestamps"), device.raw.create_query_pool(&queries, None))?,
                instruments: Instruments::new(device, slot, spans)?,
            })
        }
    }
}
