//! A command buffer that is being recorded: its labels, barriers and simplest transfers.

use std::ffi::CString;

use ash::vk;

use super::{
    barrier::{Barrier, Entries},
    gpu::Gpu,
    resources::{Buffer, Image},
    scope::NOTHING,
};

#[derive(Clone, Copy)]
pub struct Commands<'a> {
    pub gpu: &'a Gpu,
    pub raw: vk::CommandBuffer,
    pub family: u32,
}

impl Gpu {
    /// Each has a pool of its own, so any thread may record it.
    pub unsafe fn command_buffer(&self, family: u32, level: vk::CommandBufferLevel) -> Commands<'_> {
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
        let info = info.flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
        let pool = self.keep("pool", self.device.create_command_pool(&info, None), ash::Device::destroy_command_pool);
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).level(level).command_buffer_count(1);
        Commands { gpu: self, raw: self.device.allocate_command_buffers(&info).unwrap()[0], family }
    }
}

impl Commands<'_> {
    /// Replaces what it held.
    pub unsafe fn record(self, info: vk::CommandBufferBeginInfo, commands: impl FnOnce(Self)) -> Self {
        let info = info.flags(info.flags | vk::CommandBufferUsageFlags::SIMULTANEOUS_USE);
        self.gpu.device.begin_command_buffer(self.raw, &info).unwrap();
        commands(self);
        self.gpu.device.end_command_buffer(self.raw).unwrap();
        self
    }

    /// Labels what is recorded until the result is dropped.
    pub unsafe fn label(&self, text: &str) -> impl Drop + use<'_> {
        struct Label<'a>(Commands<'a>);
        impl Drop for Label<'_> {
            fn drop(&mut self) {
                // SAFETY: the label was begun in this command buffer, which is still being recorded.
                unsafe { self.0.gpu.debug.cmd_end_debug_utils_label(self.0.raw) }
            }
        }
        let text = CString::new(text).unwrap();
        self.gpu.debug.cmd_begin_debug_utils_label(self.raw, &vk::DebugUtilsLabelEXT::default().label_name(&text));
        Label(*self)
    }

    pub unsafe fn barrier(self, barrier: Barrier) {
        self.gpu.device.cmd_pipeline_barrier2(self.raw, &Entries::new(&[barrier]).info());
    }

    pub unsafe fn barriers(self, barriers: &[Barrier]) {
        self.gpu.device.cmd_pipeline_barrier2(self.raw, &Entries::new(barriers).info());
    }

    pub unsafe fn legacy_barrier(self, barrier: Barrier) {
        self.legacy_barriers(&[barrier]);
    }

    /// The entries share the stages of them all.
    pub unsafe fn legacy_barriers(self, barriers: &[Barrier]) {
        let Entries { memory, buffers, images } = Entries::legacy(barriers);
        let (src, dst) = barriers.iter().fold((NOTHING, NOTHING), |(src, dst), it| (src | it.src, dst | it.dst));
        let (src, dst) = (src.legacy_stages(), dst.legacy_stages());
        self.gpu.device.cmd_pipeline_barrier(self.raw, src, dst, Default::default(), &memory, &buffers, &images);
    }

    pub unsafe fn fill(self, label: &str, buffer: Buffer) {
        let _label = self.label(label);
        self.gpu.device.cmd_fill_buffer(self.raw, buffer.raw, buffer.offset, buffer.size, 1);
    }

    pub unsafe fn copy(self, label: &str, from: Buffer, to: Buffer) {
        let _label = self.label(label);
        let region = vk::BufferCopy { src_offset: from.offset, dst_offset: to.offset, size: from.size.min(to.size) };
        self.gpu.device.cmd_copy_buffer(self.raw, from.raw, to.raw, &[region]);
    }

    pub unsafe fn clear(self, label: &str, image: Image) {
        let (_label, device, ranges) = (self.label(label), &self.gpu.device, [image.range()]);
        if image.is_depth() {
            device.cmd_clear_depth_stencil_image(self.raw, image.raw, image.layout, &Default::default(), &ranges);
        } else {
            let grey = vk::ClearColorValue { float32: [0.5; 4] };
            device.cmd_clear_color_image(self.raw, image.raw, image.layout, &grey, &ranges);
        }
    }

    /// Copies a new buffer to a part of the image.
    pub unsafe fn upload(self, label: &str, image: Image, region: vk::BufferImageCopy) {
        let (_label, staging) = (self.label(label), self.gpu.buffer("staging"));
        self.gpu.device.cmd_copy_buffer_to_image(self.raw, staging.raw, image.raw, image.layout, &[region]);
    }

    /// Copies the image to a new buffer.
    pub unsafe fn download(self, label: &str, image: Image) -> Buffer {
        let (_label, buffer) = (self.label(label), self.gpu.buffer("download"));
        self.gpu.device.cmd_copy_image_to_buffer(self.raw, image.raw, image.layout, buffer.raw, &[image.region()]);
        buffer
    }
}
