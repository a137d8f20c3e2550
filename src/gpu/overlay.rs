//! Draws egui's output inside a planned pass.
//!
//! The renderer's own texture upload submits and waits outside the Plan, so the font atlas is kept here as pixels, and
//! reaches the GPU like any other resource.

use super::device::Device;
use super::memory::{Format, is_srgb};
use super::owned::Owned;
use super::pipelines::create_set_layout;
use crate::error::{Error, Result};
use crate::sync::strategy::MAX_FRAMES_IN_FLIGHT;
use ash::vk;
use egui::epaint::Primitive;
use egui_ash_renderer::allocator::{Allocator, GpuAllocator};
use egui_ash_renderer::{DynamicRendering, Options, RenderMode, Renderer, RendererError, RendererResult};
use std::sync::Arc;

pub struct Overlay {
    renderer: Renderer<Naming>,
    atlas_layout: Owned<vk::DescriptorSetLayout>,
    pub atlas: Arc<egui::ColorImage>,
    primitives: Vec<egui::ClippedPrimitive>,
    pixels_per_point: f32,
    device: Arc<Device>,
}

impl Overlay {
    pub fn new(device: &Arc<Device>, format: Format) -> Result<Self> {
        let mode = RenderMode::DynamicRendering(DynamicRendering {
            color_attachment_format: format,
            depth_attachment_format: None,
            stencil_attachment_format: None,
        });
        let in_flight_frames = MAX_FRAMES_IN_FLIGHT as usize;
        let options = Options { in_flight_frames, srgb_framebuffer: is_srgb(format), ..Options::default() };
        let allocator = Naming { inner: GpuAllocator::new(device.allocator.clone()), device: device.clone() };
        // The same definition as the renderer's own layout, which makes the two compatible.
        let atlas = [vk::DescriptorType::COMBINED_IMAGE_SAMPLER];
        Ok(Self {
            renderer: Renderer::with_allocator(allocator, device.raw.clone(), mode, options).map_err(failure)?,
            atlas_layout: create_set_layout(device, "panel", &atlas, vk::ShaderStageFlags::FRAGMENT)?,
            atlas: Arc::new(egui::ColorImage::filled([1, 1], egui::Color32::WHITE)),
            primitives: Vec::new(),
            pixels_per_point: 1.0,
            device: device.clone(),
        })
    }

    /// Takes over what egui has just laid out. The font atlas is the only texture that the panel has.
    pub fn update(&mut self, context: &egui::Context, mut output: egui::FullOutput) {
        for delta in std::mem::take(&mut output.textures_delta.set).into_values().flatten() {
            let egui::ImageData::Color(patch) = delta.image;
            let Some([x, y]) = delta.pos else {
                self.atlas = patch;
                continue;
            };
            // Whoever has uploaded the atlas still holds it, so this makes a new one, which they can tell from theirs.
            let atlas = Arc::make_mut(&mut self.atlas);
            let width = atlas.width();
            for (row, pixels) in patch.pixels.chunks(patch.width().max(1)).enumerate() {
                atlas.pixels[(y + row) * width + x..][..pixels.len()].copy_from_slice(pixels);
            }
        }
        output.textures_delta.clear();
        self.pixels_per_point = output.pixels_per_point;
        self.primitives = context.tessellate(output.shapes, output.pixels_per_point);
    }

    pub(super) fn atlas_layout(&self) -> vk::DescriptorSetLayout {
        *self.atlas_layout
    }

    /// # Safety
    /// `commands` must be rendering to this overlay's format, and at most `MAX_FRAMES_IN_FLIGHT - 1` earlier draws may
    /// be incomplete.
    pub(super) unsafe fn draw(
        &mut self,
        commands: vk::CommandBuffer,
        extent: vk::Extent2D,
        atlas: vk::DescriptorSet,
    ) -> Result<()> {
        let texture = self.renderer.add_user_texture(atlas);
        for clipped in &mut self.primitives {
            if let Primitive::Mesh(mesh) = &mut clipped.primitive {
                mesh.texture_id = texture;
            }
        }
        let drawn = self.renderer.cmd_draw(commands, extent, self.pixels_per_point, &self.primitives);
        self.renderer.remove_user_texture(texture);
        drawn.map_err(failure)
    }
}

impl Drop for Overlay {
    fn drop(&mut self) {
        // Frames in flight cannot hold the renderer's buffers, so they have to finish first.
        let _ = self.device.wait_idle();
    }
}

fn failure(cause: RendererError) -> Error {
    Error::Machine(format!("cannot draw the panel: {cause}"))
}

/// The renderer's allocator, with names for its buffers.
struct Naming {
    inner: GpuAllocator,
    device: Arc<Device>,
}

impl Allocator for Naming {
    type Allocation = <GpuAllocator as Allocator>::Allocation;

    fn create_buffer(
        &mut self,
        device: &ash::Device,
        size: usize,
        usage: vk::BufferUsageFlags,
    ) -> RendererResult<(vk::Buffer, Self::Allocation)> {
        let created = self.inner.create_buffer(device, size, usage)?;
        self.device.name(created.0, &format!("panel {usage:?}"));
        Ok(created)
    }

    fn create_image(
        &mut self,
        device: &ash::Device,
        width: u32,
        height: u32,
    ) -> RendererResult<(vk::Image, Self::Allocation)> {
        self.inner.create_image(device, width, height)
    }

    fn destroy_buffer(
        &mut self,
        device: &ash::Device,
        buffer: vk::Buffer,
        memory: Self::Allocation,
    ) -> RendererResult<()> {
        self.inner.destroy_buffer(device, buffer, memory)
    }

    fn destroy_image(
        &mut self,
        device: &ash::Device,
        image: vk::Image,
        memory: Self::Allocation,
    ) -> RendererResult<()> {
        self.inner.destroy_image(device, image, memory)
    }

    fn update_buffer<T: Copy>(
        &mut self,
        device: &ash::Device,
        memory: &mut Self::Allocation,
        data: &[T],
    ) -> RendererResult<()> {
        self.inner.update_buffer(device, memory, data)
    }
}
