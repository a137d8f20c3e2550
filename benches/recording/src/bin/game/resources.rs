//! Buffers and images, which share large blocks of memory.

use std::{mem, sync::Arc};

use ash::vk;
use gpu_allocator::{
    MemoryLocation,
    vulkan::{Allocation, AllocationCreateDesc, AllocationScheme},
};
use synclab_recording_bench::Result;

use crate::{
    barriers::{Target, Tracked},
    gpu::Gpu,
};

pub const COLOR_FORMAT: vk::Format = vk::Format::R16G16B16A16_SFLOAT;
pub const DEPTH_FORMAT: vk::Format = vk::Format::D16_UNORM;
pub const TEXTURE_FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

/// A part of a block of device memory, which goes back when dropped.
struct Memory {
    gpu: Arc<Gpu>,
    allocation: Allocation,
}

impl Memory {
    fn new(
        gpu: &Arc<Gpu>,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
    ) -> Result<Self> {
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let description = AllocationCreateDesc { name: "", requirements, location, linear, allocation_scheme };
        Ok(Self { gpu: gpu.clone(), allocation: gpu.allocator.lock().unwrap().allocate(&description)? })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let allocation = mem::take(&mut self.allocation);
        self.gpu.allocator.lock().unwrap().free(allocation).expect("it came from this allocator");
    }
}

/// A buffer. Its owner drops it only when the GPU has finished with it.
pub struct Buffer {
    pub handle: vk::Buffer,
    pub size: u64,
    pub tracked: Tracked,
    memory: Memory,
}

impl Buffer {
    /// One in the GPU's own memory, which copies can fill.
    pub fn local(gpu: &Arc<Gpu>, name: &str, size: u64, usage: vk::BufferUsageFlags) -> Result<Self> {
        Self::new(gpu, name, size, usage | vk::BufferUsageFlags::TRANSFER_DST, MemoryLocation::GpuOnly)
    }

    pub fn new(
        gpu: &Arc<Gpu>,
        name: &str,
        size: u64,
        usage: vk::BufferUsageFlags,
        location: MemoryLocation,
    ) -> Result<Self> {
        // SAFETY: the memory is allocated to the new buffer's requirements.
        unsafe {
            let handle = gpu.device.create_buffer(&vk::BufferCreateInfo::default().size(size).usage(usage), None)?;
            let memory = Memory::new(gpu, gpu.device.get_buffer_memory_requirements(handle), location, true)?;
            gpu.device.bind_buffer_memory(handle, memory.allocation.memory(), memory.allocation.offset())?;
            gpu.set_name(handle, name)?;
            Ok(Self { handle, size, tracked: Tracked::new(Target::Buffer(handle)), memory })
        }
    }

    pub fn mapped(&mut self) -> &mut [u8] {
        &mut self.memory.allocation.mapped_slice_mut().expect("the host can see this buffer")[..self.size as usize]
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: see the type's comment.
        unsafe { self.memory.gpu.device.destroy_buffer(self.handle, None) }
    }
}

/// A view of some subresources that passes use together.
pub struct View {
    pub handle: vk::ImageView,
    pub size: u32,
    pub tracked: Tracked,
}

/// How an image is made, and how it is divided into views.
#[derive(Clone, Copy)]
pub enum ImageKind {
    /// Only ever sampled, with all its mip levels in one view.
    Texture { levels: u32 },
    /// A view for each mip level.
    Color { levels: u32 },
    /// A view for each layer.
    Depth { layers: u32 },
}

/// A square image. Its owner drops it only when the GPU has finished with it.
pub struct Image {
    pub handle: vk::Image,
    pub views: Vec<View>,
    /// All the layers, if there are several.
    pub array: vk::ImageView,
    memory: Memory,
}

impl Image {
    pub fn new(gpu: &Arc<Gpu>, name: &str, size: u32, kind: ImageKind) -> Result<Self> {
        use vk::{ImageAspectFlags as Aspect, ImageUsageFlags as Flags};
        let color_usage = Flags::COLOR_ATTACHMENT | Flags::STORAGE | Flags::TRANSFER_SRC;
        let (format, usage, aspect, levels, layers) = match kind {
            ImageKind::Texture { levels } => (TEXTURE_FORMAT, Flags::TRANSFER_DST, Aspect::COLOR, levels, 1),
            ImageKind::Color { levels } => (COLOR_FORMAT, color_usage, Aspect::COLOR, levels, 1),
            ImageKind::Depth { layers } => (DEPTH_FORMAT, Flags::DEPTH_STENCIL_ATTACHMENT, Aspect::DEPTH, 1, layers),
        };
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(vk::Extent3D { width: size, height: size, depth: 1 })
            .mip_levels(levels)
            .array_layers(layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage | Flags::SAMPLED);
        let whole = vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(levels).layer_count(layers);
        let ranges: Vec<_> = match kind {
            ImageKind::Texture { .. } => vec![whole],
            ImageKind::Color { .. } => (0..levels).map(|level| whole.base_mip_level(level).level_count(1)).collect(),
            ImageKind::Depth { .. } => (0..layers).map(|layer| whole.base_array_layer(layer).layer_count(1)).collect(),
        };
        // SAFETY: the memory is allocated to the new image's requirements, and the views lie within the image.
        unsafe {
            let handle = gpu.device.create_image(&info, None)?;
            let requirements = gpu.device.get_image_memory_requirements(handle);
            let memory = Memory::new(gpu, requirements, MemoryLocation::GpuOnly, false)?;
            gpu.device.bind_image_memory(handle, memory.allocation.memory(), memory.allocation.offset())?;
            gpu.set_name(handle, name)?;
            let create_view = |view_type, range| {
                let info = vk::ImageViewCreateInfo::default().image(handle).view_type(view_type).format(format);
                gpu.device.create_image_view(&info.subresource_range(range), None)
            };
            let view = |range: vk::ImageSubresourceRange| -> Result<View> {
                let tracked = Tracked::new(Target::Image(handle, range));
                let size = size >> range.base_mip_level;
                Ok(View { handle: create_view(vk::ImageViewType::TYPE_2D, range)?, size, tracked })
            };
            let array =
                if layers > 1 { create_view(vk::ImageViewType::TYPE_2D_ARRAY, whole)? } else { vk::ImageView::null() };
            Ok(Self { handle, views: ranges.into_iter().map(view).collect::<Result<_>>()?, array, memory })
        }
    }

    /// The only view, or the largest mip level.
    pub fn view(&self) -> &View {
        &self.views[0]
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        let device = &self.memory.gpu.device;
        // SAFETY: see the type's comment.
        unsafe {
            self.views.iter().for_each(|view| device.destroy_image_view(view.handle, None));
            if self.views.len() > 1 {
                device.destroy_image_view(self.array, None);
            }
            device.destroy_image(self.handle, None);
        }
    }
}
