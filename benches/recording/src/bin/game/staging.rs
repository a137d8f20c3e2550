//! Uploads through a buffer that the host fills.

use std::sync::Arc;

use ash::vk;
use fastrand::Rng;
use gpu_allocator::MemoryLocation;
use synclab_recording_bench::Result;

use crate::{
    barriers::Usage,
    gpu::Gpu,
    graph::{Graph, Work},
    resources::{Buffer, Image, ImageKind},
};

const TEXTURE_LEVELS: u32 = 5;
const TEXTURE_SIZE: u32 = 1 << (TEXTURE_LEVELS - 1);
/// Enough for all of a texture's levels, each with its alignment.
pub const TEXTURE_BYTES: u64 = 2 * 4 * (TEXTURE_SIZE * TEXTURE_SIZE) as u64;

/// The data of one frame's uploads, each after the one before.
pub struct Staging {
    buffer: Buffer,
    used: usize,
}

impl Staging {
    pub fn new(gpu: &Arc<Gpu>, size: u64) -> Result<Self> {
        let buffer = Buffer::new(gpu, "staging", size, vk::BufferUsageFlags::TRANSFER_SRC, MemoryLocation::CpuToGpu)?;
        Ok(Self { buffer, used: 0 })
    }

    /// The uploads so far must have finished.
    pub fn reset(&mut self) {
        self.used = 0;
    }

    fn push(&mut self, bytes: &[u8]) -> u64 {
        let offset = self.used;
        self.buffer.mapped()[offset..][..bytes.len()].copy_from_slice(bytes);
        self.used += bytes.len().next_multiple_of(16);
        offset as u64
    }

    pub fn upload(&mut self, graph: &mut Graph, name: &str, to: &Buffer, bytes: &[u8]) {
        let region = vk::BufferCopy::default().src_offset(self.push(bytes)).size(to.size);
        graph.replaces(&to.tracked, Usage::CopyDestination);
        graph.pass(format!("upload {name}"), Work::CopyBuffer(self.buffer.handle, to.handle, region));
    }

    /// Fills a buffer with numbers from 0 to 1.
    pub fn upload_random(&mut self, graph: &mut Graph, name: &str, to: &Buffer, random: &mut Rng) {
        let numbers: Vec<_> = (0..to.size / 4).map(|_| random.f32()).collect();
        self.upload(graph, name, to, bytemuck::cast_slice(&numbers));
    }

    /// Makes a texture, and fills each of its mip levels with noise.
    pub fn load_texture(&mut self, gpu: &Arc<Gpu>, graph: &mut Graph, name: &str, random: &mut Rng) -> Result<Image> {
        let texture = Image::new(gpu, name, TEXTURE_SIZE, ImageKind::Texture { levels: TEXTURE_LEVELS })?;
        let regions = (0..TEXTURE_LEVELS).map(|level| {
            let size = TEXTURE_SIZE >> level;
            let texels: Vec<_> = (0..size * size).map(|_| random.u32(..)).collect();
            level_copy(level, size).buffer_offset(self.push(bytemuck::cast_slice(&texels)))
        });
        let regions = regions.collect();
        graph.replaces(&texture.view().tracked, Usage::CopyDestination);
        graph.pass(format!("upload {name}"), Work::CopyToImage(self.buffer.handle, texture.handle, regions));
        Ok(texture)
    }
}

/// A copy between a buffer and the whole of a mip level.
pub fn level_copy(level: u32, size: u32) -> vk::BufferImageCopy {
    let color = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR).layer_count(1);
    let extent = vk::Extent3D { width: size, height: size, depth: 1 };
    vk::BufferImageCopy::default().image_subresource(color.mip_level(level)).image_extent(extent)
}
