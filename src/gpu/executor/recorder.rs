//! The state of recording one frame, and the Vulkan objects that its regions mean.
//!
//! Every recording call in this folder is sound for the same reasons. The plan is runnable. `commands` is in the
//! recording state, and used by this thread alone. The frame keeps every handle that it names alive until it is complete.

use super::input::FrameInput;
use super::program::Program;
use super::slot::Slot;
use crate::error::Result;
use crate::gpu::device::Device;
use crate::gpu::memory::{Memory, Shape};
use crate::gpu::swapchain::SwapchainImage;
use crate::sync::plan::Region;
use ash::vk;
use std::sync::Arc;

/// Records one frame of a program into a slot.
pub(super) struct Recorder<'a, 'b> {
    pub device: &'a Arc<Device>,
    pub program: &'a Arc<Program>,
    pub slot: &'a mut Slot,
    pub input: &'a mut FrameInput<'b>,
    pub commands: vk::CommandBuffer,
    /// The pipeline that was bound last in `commands`, if that is known.
    pub bound: Option<vk::Pipeline>,
}

impl<'a, 'b> Recorder<'a, 'b> {
    /// # Safety
    /// `slot` must be idle and prepared for `program`, and `input` must suit it. Only `record_frame` may be called.
    pub unsafe fn new(program: &'a Arc<Program>, slot: &'a mut Slot, input: &'a mut FrameInput<'b>) -> Self {
        Self { device: &program.device, program, slot, input, commands: vk::CommandBuffer::null(), bound: None }
    }

    /// The memory and the copy that a region means in this frame, unless it is the swapchain's.
    fn locate(&self, region: Region) -> Option<(&'a Memory, usize)> {
        let memory = self.program.memory[region.resource].as_deref()?;
        let copies = i64::from(memory.description.copies);
        Some((memory, (self.input.number as i64 - i64::from(region.frames_ago)).rem_euclid(copies) as usize))
    }

    pub fn buffer(&self, region: Region) -> vk::Buffer {
        let (memory, copy) = self.locate(region).expect("the swapchain is no buffer");
        memory.buffer(copy)
    }

    pub fn image(&self, region: Region) -> vk::Image {
        self.locate(region).map_or_else(|| self.swapchain_image().image(), |(memory, copy)| memory.image(copy))
    }

    pub fn view(&self, region: Region) -> Result<vk::ImageView> {
        match self.locate(region) {
            Some((memory, copy)) => memory.view(copy, region.range),
            None => Ok(self.swapchain_image().view()),
        }
    }

    pub fn shape(&self, region: Region) -> Shape {
        let of_swapchain = || Shape::Image(self.swapchain_image().shape());
        self.locate(region).map_or_else(of_swapchain, |(memory, _)| memory.description.shape)
    }

    fn swapchain_image(&self) -> &SwapchainImage {
        self.input.swapchain_image.expect("a plan with a swapchain is run with one of its images")
    }
}
