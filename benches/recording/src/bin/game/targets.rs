//! What a frame writes: the render targets, and the buffers that each frame in flight has for itself.

use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Flags};
use gpu_allocator::MemoryLocation;
use synclab_recording_bench::Result;

use crate::{
    gpu::Gpu,
    pipelines::{self, Descriptor, ELEMENT_BYTES, Pipelines},
    resources::{Buffer, Image, ImageKind},
    scene::{CHARACTERS, EMITTERS, MESH_BYTES, Material, STREAMED_MATERIALS, UNIFORM_STRIDE},
    staging::{Staging, TEXTURE_BYTES},
};

/// Tiny, so that the GPU's own work hardly counts, and a software driver can run some frames.
pub const SCREEN_SIZE: u32 = 64;
pub const LIGHTS: u64 = 64;
const BONES: u64 = 64;
const SHADOW_MAPS: u32 = 52;

/// The images that all frames share.
pub struct Targets {
    pub depth: Image,
    /// Albedo, normal and motion.
    pub gbuffer: Vec<Image>,
    pub depth_pyramid: Image,
    pub shadow_maps: Image,
    /// One for each step of the ambient light's filters.
    pub ambient: Vec<Image>,
    pub probe_faces: Vec<Image>,
    pub probe_depth: Image,
    pub lit: Image,
    pub history: Vec<Image>,
    pub bloom_down: Image,
    pub bloom_up: Image,
    /// Post-processing goes back and forth between these two.
    pub post: Vec<Image>,
}

impl Targets {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let color = |name: &str, size, levels| Image::new(gpu, name, size, ImageKind::Color { levels });
        let colors = |name: &str, count, size, levels| -> Result<Vec<_>> {
            (0..count).map(|index| color(&format!("{name} {index}"), size, levels)).collect()
        };
        let depth = |name, size, layers| Image::new(gpu, name, size, ImageKind::Depth { layers });
        let half = SCREEN_SIZE / 2;
        Ok(Self {
            depth: depth("depth", SCREEN_SIZE, 1)?,
            gbuffer: colors("G-buffer", 3, SCREEN_SIZE, 1)?,
            depth_pyramid: color("depth pyramid", half, 6)?,
            shadow_maps: depth("shadow maps", half, SHADOW_MAPS)?,
            ambient: colors("ambient", 19, half, 1)?,
            probe_faces: colors("probe face", 6, half, 5)?,
            probe_depth: depth("probe depth", half, 1)?,
            lit: color("lit", SCREEN_SIZE, 1)?,
            history: colors("history", 2, SCREEN_SIZE, 1)?,
            bloom_down: color("bloom down", half, 6)?,
            bloom_up: color("bloom up", half, 5)?,
            post: colors("post", 2, SCREEN_SIZE, 1)?,
        })
    }
}

/// What one frame in flight has for itself.
pub struct Slot {
    /// The timelines' values once the last frame in this slot has finished.
    pub finished: [u64; 3],
    /// The materials that it replaced, each with its place.
    pub replaced: Vec<(usize, Material)>,
    pub staging: Staging,
    pub uniforms: Buffer,
    pub positions: Buffer,
    pub bones: Buffer,
    pub lights: Buffer,
    pub visible_lights: Buffer,
    /// The characters' vertices, and then the emitters'.
    pub animated: Vec<Buffer>,
    pub picture: Buffer,
    pub draw_set: vk::DescriptorSet,
    pub lights_set: vk::DescriptorSet,
}

impl Slot {
    pub fn new(gpu: &Arc<Gpu>, pipelines: &Pipelines, targets: &Targets, objects: u64, draws: u64) -> Result<Self> {
        let storage = |name, elements| Buffer::local(gpu, name, elements * ELEMENT_BYTES, Flags::STORAGE_BUFFER);
        let animated = |index| {
            let usage = Flags::STORAGE_BUFFER | Flags::VERTEX_BUFFER;
            Buffer::local(gpu, &format!("animated vertices {index}"), MESH_BYTES, usage)
        };
        let uniforms =
            Buffer::new(gpu, "uniforms", draws * UNIFORM_STRIDE, Flags::UNIFORM_BUFFER, MemoryLocation::CpuToGpu)?;
        let (positions, visible_lights) = (storage("positions", objects)?, storage("visible lights", LIGHTS)?);
        let pool = pipelines::descriptor_pool(gpu, 2, vk::DescriptorPoolCreateFlags::empty())?;
        let for_draws = [Descriptor::DynamicUniform(uniforms.handle), Descriptor::StorageBuffer(positions.handle)];
        let for_lights =
            [Descriptor::Sampled(targets.shadow_maps.array), Descriptor::StorageBuffer(visible_lights.handle)];
        let uploads = (objects + BONES + LIGHTS) * ELEMENT_BYTES + 2 * STREAMED_MATERIALS as u64 * TEXTURE_BYTES;
        let picture_bytes = 8 * u64::from(SCREEN_SIZE * SCREEN_SIZE);
        Ok(Self {
            finished: [0; 3],
            replaced: Vec::new(),
            staging: Staging::new(gpu, uploads)?,
            uniforms,
            positions,
            bones: storage("bones", BONES)?,
            lights: storage("lights", LIGHTS)?,
            visible_lights,
            animated: (0..CHARACTERS + EMITTERS).map(animated).collect::<Result<_>>()?,
            picture: Buffer::new(gpu, "picture", picture_bytes, Flags::TRANSFER_DST, MemoryLocation::GpuToCpu)?,
            draw_set: pipelines.descriptor_set(gpu, pool, pipelines.draw_set, &for_draws)?,
            lights_set: pipelines.descriptor_set(gpu, pool, pipelines.lights_set, &for_lights)?,
        })
    }
}
