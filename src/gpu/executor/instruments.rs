//! What shaders report about themselves, each pass in slots of its own: see shaders/instruments.glsl.
//!
//! Atomics are quick only in the device's memory, and the host reads quickly only from its own: one read across the bus
//! can take 14 microseconds. So there is a buffer in each, and the device's is read only when something was counted.

use super::program::{InstrumentBinding, Program, ReadyPass};
use crate::error::Result;
use crate::gpu::device::Device;
use crate::gpu::memory::{Description, Memory, MemoryLocation, Shape};
use crate::sync::plan::Sharing;
use ash::vk;
use bytemuck::{Pod, Zeroable};
use std::marker::PhantomData;
use std::sync::Arc;

/// What one pass's shaders reported in one frame.
#[derive(Clone, Copy, Debug)]
pub struct Readings {
    /// The shader clock at the pass's start and end, or a copy's timestamps; zero where there is neither.
    pub clocks: [u64; 2],
    pub checked: u64,
    /// One wrong tag: the use, the tag expected and the tag seen, a byte each.
    pub example: u32,
    pub counters: Counters,
}

/// What a pass's shaders add up with atomics: wrong tags by kind, and the state's hash.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Counters {
    pub older: u32,
    pub newer: u32,
    pub never_written: u32,
    any_wrong: u32,
    pub hash: [u32; 2],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Report {
    clocks: [u64; 2],
    example: u32,
    padding: u32,
    checked: [u32; 64],
}

/// The buffers that one frame's shaders report into.
pub(super) struct Instruments {
    reports: Slots<Report>,
    counters: Slots<Counters>,
}

impl Instruments {
    pub fn new(device: &Arc<Device>, owner: &str, passes: u32) -> Result<Self> {
        Ok(Self {
            reports: Slots::new(device, format!("{owner} instruments, reports"), passes, MemoryLocation::Host)?,
            counters: Slots::new(device, format!("{owner} instruments, counters"), passes, MemoryLocation::Shared)?,
        })
    }

    /// The slot of the pass at index `pass`, in the buffer behind `binding`.
    pub fn slot(&self, binding: InstrumentBinding, pass: usize) -> vk::DescriptorBufferInfo {
        match binding {
            InstrumentBinding::Report => self.reports.binding(pass),
            InstrumentBinding::Counters => self.counters.binding(pass),
        }
    }

    /// Reads a completed frame's slots, and leaves them zero for the next.
    ///
    /// # Safety
    /// The frame that last used these instruments must be complete.
    pub unsafe fn take_readings(&mut self, program: &Program) -> Vec<Readings> {
        let take = |(index, pass): (usize, &ReadyPass)| {
            // SAFETY: the caller's promise.
            let Report { clocks, example, checked, .. } = unsafe { self.reports.take(index) };
            let counted = example != 0 || pass.job.instrumentation.hash;
            // SAFETY: the caller's promise.
            let counters = if counted { unsafe { self.counters.take(index) } } else { Counters::default() };
            Readings { clocks, checked: checked.into_iter().map(u64::from).sum(), example, counters }
        };
        program.passes.iter().enumerate().map(take).collect()
    }
}

struct Slots<T> {
    memory: Memory,
    stride: usize,
    kind: PhantomData<T>,
}

impl<T: Pod> Slots<T> {
    fn new(device: &Arc<Device>, name: String, count: u32, location: MemoryLocation) -> Result<Self> {
        let stride = size_of::<T>().next_multiple_of(device.capabilities().storage_alignment as usize);
        let shape = Shape::Buffer { size: u64::from(count) * stride as u64, location };
        // Every queue writes it, each pass its own range: sharing it spares the plan transfers that would be measured.
        let mut memory =
            Memory::new(device, Description { name: name.into(), shape, sharing: Sharing::Concurrent, copies: 1 })?;
        // SAFETY: the buffer is new.
        unsafe { memory.mapped_mut() }.fill(0);
        Ok(Self { memory, stride, kind: PhantomData })
    }

    fn binding(&self, index: usize) -> vk::DescriptorBufferInfo {
        let (offset, range) = ((index * self.stride) as u64, size_of::<T>() as u64);
        vk::DescriptorBufferInfo { buffer: self.memory.buffer(0), offset, range }
    }

    /// # Safety
    /// No frame in flight may use the slots.
    unsafe fn take(&mut self, index: usize) -> T {
        // SAFETY: the caller's promise.
        let bytes = &mut unsafe { self.memory.mapped_mut() }[index * self.stride..][..size_of::<T>()];
        let value = bytemuck::pod_read_unaligned(bytes);
        bytes.fill(0);
        value
    }
}
