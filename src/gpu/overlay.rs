//! Draws egui's output inside a planned pass.
//!
//! The renderer's own texture upload submits and waits outside the Plan, so the font atlas is kept here as pixels, and
//! reaches the GPU like any other resource.

use super::claim::Claim;
use super::device::Device;
use super::failure::explain;
use super::memory::{Description, Format, Memory, MemoryLocation, Shape, is_srgb};
use super::owned::Owned;
use super::pipelines::create_set_layout;
use crate::error::{Error, Result};
use crate::sync::strategy::MAX_FRAMES_IN_FLIGHT;
use ash::vk;
use egui::epaint::Primitive;
use egui_ash_renderer::allocator::Allocator;
use egui_ash_renderer::{DynamicRendering, Options, RenderMode, Renderer, RendererError, RendererResult};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The panel as egui last laid it out, and the renderer that draws it.
pub struct Overlay {
    pub(super) claim: Claim,
    format: Format,
    renderer: Renderer<Buffers>,
    atlas_layout: Owned<vk::DescriptorSetLayout>,
    pub atlas: Arc<egui::ColorImage>,
    primitives: Vec<egui::ClippedPrimitive>,
    /// How many layouts there have been.
    layouts: Arc<AtomicU64>,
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
        let layouts = Arc::<AtomicU64>::default();
        let allocator = Buffers { device: device.clone(), layouts: layouts.clone() };
        // The same definition as the renderer's own layout, which makes the two compatible.
        let atlas = [(0, vk::DescriptorType::COMBINED_IMAGE_SAMPLER)];
        Ok(Self {
            claim: Claim::default(),
            format,
            renderer: Renderer::with_allocator(allocator, device.raw.clone(), mode, options).map_err(failure)?,
            atlas_layout: create_set_layout(device, "panel", &atlas, vk::ShaderStageFlags::FRAGMENT)?,
            atlas: Arc::new(egui::ColorImage::filled([1, 1], egui::Color32::WHITE)),
            primitives: Vec::new(),
            layouts,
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
        self.layouts.fetch_add(1, Relaxed);
    }

    pub(super) fn draws_to(&self, format: Format, device: &Arc<Device>) -> bool {
        self.format == format && Arc::ptr_eq(&self.device, device)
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
    match cause {
        RendererError::Vulkan(code) => explain(code, "drawing the panel"),
        other => Error::Machine(format!("cannot draw the panel: {other}")),
    }
}

/// Gives the renderer buffers that free themselves. Its own allocator leaks them when memory runs out half way.
struct Buffers {
    device: Arc<Device>,
    layouts: Arc<AtomicU64>,
}

/// A buffer's memory, and the layout whose vertices or indices it holds.
struct Filled {
    memory: Memory,
    layout: Option<u64>,
}

impl Allocator for Buffers {
    type Allocation = Filled;

    fn create_buffer(
        &mut self,
        _: &ash::Device,
        size: usize,
        usage: vk::BufferUsageFlags,
    ) -> RendererResult<(vk::Buffer, Filled)> {
        let shape = Shape::Buffer { size: size.max(1) as u64, location: MemoryLocation::Shared };
        let name = format!("panel {usage:?}");
        match Memory::new(&self.device, Description::single(name, shape)) {
            Ok(memory) => Ok((memory.buffer(0), Filled { memory, layout: None })),
            Err(Error::OutOfMemory(_)) => Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY.into()),
            Err(other) => Err(RendererError::Allocator(other.to_string())),
        }
    }

    fn create_image(&mut self, _: &ash::Device, _: u32, _: u32) -> RendererResult<(vk::Image, Filled)> {
        Err(RendererError::Allocator("the panel's only image is a resource of the plan".into()))
    }

    fn destroy_buffer(&mut self, _: &ash::Device, _: vk::Buffer, _: Filled) -> RendererResult<()> {
        Ok(())
    }

    fn destroy_image(&mut self, _: &ash::Device, _: vk::Image, _: Filled) -> RendererResult<()> {
        Ok(())
    }

    fn update_buffer<T: Copy>(&mut self, _: &ash::Device, buffer: &mut Filled, data: &[T]) -> RendererResult<()> {
        // Most frames draw the last layout again, which need not cross the bus twice.
        let latest = self.layouts.load(Relaxed);
        if buffer.layout.replace(latest) == Some(latest) {
            return Ok(());
        }
        // SAFETY: the renderer has buffers for each frame in flight, and `draw`'s caller has waited for these.
        let destination = &mut unsafe { buffer.memory.mapped_mut() }[..size_of_val(data)];
        // SAFETY: both sides are this many bytes long, and mapped memory does not overlap the renderer's list.
        unsafe { std::ptr::copy_nonoverlapping(data.as_ptr().cast(), destination.as_mut_ptr(), destination.len()) };
        Ok(())
    }
}
