//! Buffers and images. Each has 64 elements, so that one workgroup covers it.

use ash::vk::{self, BufferUsageFlags as BufferUsage, ImageUsageFlags as ImageUsage};

use super::gpu::{COMPUTE, GRAPHICS, Gpu};

pub const BYTES: u64 = 256;
pub const SIDE: u32 = 8;
pub const COLOR_FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
pub const DEPTH_FORMAT: vk::Format = vk::Format::D32_SFLOAT;
pub const DEPTH_STENCIL_FORMAT: vk::Format = vk::Format::D32_SFLOAT_S8_UINT;
pub const WHOLE_AREA: vk::Rect2D = columns(0, SIDE);

pub const fn columns(first: i32, count: u32) -> vk::Rect2D {
    vk::Rect2D { offset: vk::Offset2D { x: first, y: 0 }, extent: vk::Extent2D { width: count, height: SIDE } }
}

/// A range of a buffer.
#[derive(Clone, Copy)]
pub struct Buffer {
    pub raw: vk::Buffer,
    pub memory: vk::DeviceMemory,
    pub offset: u64,
    pub size: u64,
}

impl Buffer {
    pub fn part(self, offset: u64, size: u64) -> Self {
        Self { offset, size, ..self }
    }

    pub fn half(self, index: u64) -> Self {
        self.part(index * self.size / 2, self.size / 2)
    }

    pub fn info(self) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo { buffer: self.raw, offset: self.offset, range: self.size }
    }
}

/// One mip level of one layer of an image, in the layout that commands will name.
#[derive(Clone, Copy)]
pub struct Image {
    pub raw: vk::Image,
    pub view: vk::ImageView,
    pub format: vk::Format,
    pub samples: vk::SampleCountFlags,
    pub usage: ImageUsage,
    pub layout: vk::ImageLayout,
    pub mip: u32,
    pub layer: u32,
}

impl Image {
    pub fn in_layout(self, layout: vk::ImageLayout) -> Self {
        Self { layout, ..self }
    }

    pub fn is_depth(self) -> bool {
        self.range().aspect_mask.contains(vk::ImageAspectFlags::DEPTH)
    }

    pub fn range(self) -> vk::ImageSubresourceRange {
        let aspect = match self.format {
            DEPTH_FORMAT => vk::ImageAspectFlags::DEPTH,
            DEPTH_STENCIL_FORMAT => vk::ImageAspectFlags::DEPTH | vk::ImageAspectFlags::STENCIL,
            _ => vk::ImageAspectFlags::COLOR,
        };
        let range = vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(1).layer_count(1);
        range.base_mip_level(self.mip).base_array_layer(self.layer)
    }

    pub fn layers(self) -> vk::ImageSubresourceLayers {
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(self.range().aspect_mask).layer_count(1);
        layers.mip_level(self.mip).base_array_layer(self.layer)
    }

    pub fn extent(self) -> vk::Extent3D {
        vk::Extent3D { width: SIDE >> self.mip, height: SIDE >> self.mip, depth: 1 }
    }

    /// All of it, for a copy to or from a buffer.
    pub fn region(self) -> vk::BufferImageCopy {
        vk::BufferImageCopy::default().image_subresource(self.layers()).image_extent(self.extent())
    }

    pub fn corners(self) -> [vk::Offset3D; 2] {
        let side = self.extent().width as i32;
        [vk::Offset3D::default(), vk::Offset3D { x: side, y: side, z: 1 }]
    }
}

/// For any use that needs no device address.
pub fn buffer_info<'a>() -> vk::BufferCreateInfo<'a> {
    let transfers = BufferUsage::TRANSFER_SRC | BufferUsage::TRANSFER_DST;
    let blocks = BufferUsage::STORAGE_BUFFER | BufferUsage::UNIFORM_BUFFER;
    let texels = BufferUsage::STORAGE_TEXEL_BUFFER | BufferUsage::UNIFORM_TEXEL_BUFFER;
    let draws = BufferUsage::VERTEX_BUFFER | BufferUsage::INDEX_BUFFER | BufferUsage::INDIRECT_BUFFER;
    vk::BufferCreateInfo::default().size(BYTES).usage(transfers | blocks | texels | draws)
}

pub fn image_info<'a>(format: vk::Format) -> vk::ImageCreateInfo<'a> {
    let usage = match format {
        DEPTH_FORMAT | DEPTH_STENCIL_FORMAT => ImageUsage::DEPTH_STENCIL_ATTACHMENT,
        _ => ImageUsage::COLOR_ATTACHMENT | ImageUsage::INPUT_ATTACHMENT | ImageUsage::STORAGE,
    };
    let info = vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).format(format);
    let info = info.extent(WHOLE_AREA.extent.into()).mip_levels(1).array_layers(1);
    let usage = usage | ImageUsage::TRANSFER_SRC | ImageUsage::TRANSFER_DST | ImageUsage::SAMPLED;
    info.samples(vk::SampleCountFlags::TYPE_1).usage(usage)
}

impl Gpu {
    /// lavapipe's one memory type is host-visible and coherent.
    pub unsafe fn memory(&self, info: vk::MemoryAllocateInfo) -> vk::DeviceMemory {
        self.keep("memory", self.device.allocate_memory(&info, None), ash::Device::free_memory)
    }

    pub unsafe fn unbound_buffer(&self, name: &str, info: vk::BufferCreateInfo) -> Buffer {
        let raw = self.keep(name, self.device.create_buffer(&info, None), ash::Device::destroy_buffer);
        Buffer { raw, memory: vk::DeviceMemory::null(), offset: 0, size: info.size }
    }

    pub unsafe fn bind(&self, buffer: Buffer, memory: vk::DeviceMemory, offset: u64) -> Buffer {
        self.device.bind_buffer_memory(buffer.raw, memory, offset).unwrap();
        Buffer { memory, ..buffer }
    }

    /// It starts as zeros, in memory of its own.
    pub unsafe fn buffer_from(&self, name: &str, info: vk::BufferCreateInfo) -> Buffer {
        let buffer = self.unbound_buffer(name, info);
        let mut flags = vk::MemoryAllocateFlagsInfo::default();
        if info.usage.contains(BufferUsage::SHADER_DEVICE_ADDRESS) {
            flags.flags = vk::MemoryAllocateFlags::DEVICE_ADDRESS;
        }
        let size = self.device.get_buffer_memory_requirements(buffer.raw).size;
        let memory = self.memory(vk::MemoryAllocateInfo::default().allocation_size(size).push_next(&mut flags));
        let buffer = self.bind(buffer, memory, 0);
        self.mapped(buffer, |bytes| bytes.fill(0));
        buffer
    }

    pub unsafe fn buffer(&self, name: &str) -> Buffer {
        self.buffer_from(name, buffer_info())
    }

    /// Both families may use it without a transfer.
    pub unsafe fn concurrent_buffer(&self, name: &str) -> Buffer {
        let info = buffer_info().sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(&[GRAPHICS, COMPUTE]);
        self.buffer_from(name, info)
    }

    pub unsafe fn addressable_buffer(&self, name: &str, size: u64, usage: BufferUsage) -> Buffer {
        let usage = usage | buffer_info().usage | BufferUsage::SHADER_DEVICE_ADDRESS;
        self.buffer_from(name, buffer_info().size(size).usage(usage))
    }

    pub unsafe fn address(&self, buffer: Buffer) -> u64 {
        self.device.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer.raw))
            + buffer.offset
    }

    pub unsafe fn mapped<T>(&self, buffer: Buffer, access: impl FnOnce(&mut [u8]) -> T) -> T {
        let start = self.device.map_memory(buffer.memory, buffer.offset, buffer.size, Default::default()).unwrap();
        let result = access(std::slice::from_raw_parts_mut(start.cast(), buffer.size as usize));
        self.device.unmap_memory(buffer.memory);
        result
    }

    pub unsafe fn store<T>(&self, buffer: Buffer, value: T) {
        assert!(size_of::<T>() as u64 <= buffer.size);
        self.mapped(buffer, |bytes| bytes.as_mut_ptr().cast::<T>().write_unaligned(value));
    }

    /// Its layout is still UNDEFINED.
    pub unsafe fn undefined_image(&self, name: &str, info: vk::ImageCreateInfo) -> Image {
        let raw = self.keep(name, self.device.create_image(&info, None), ash::Device::destroy_image);
        let size = self.device.get_image_memory_requirements(raw).size;
        let memory = self.memory(vk::MemoryAllocateInfo::default().allocation_size(size));
        self.device.bind_image_memory(raw, memory, 0).unwrap();
        self.wrap_image(raw, info)
    }

    /// The same, at the start of memory that others may share.
    pub unsafe fn image_in(&self, memory: vk::DeviceMemory, name: &str, info: vk::ImageCreateInfo) -> Image {
        let raw = self.keep(name, self.device.create_image(&info, None), ash::Device::destroy_image);
        self.device.bind_image_memory2(&[vk::BindImageMemoryInfo::default().image(raw).memory(memory)]).unwrap();
        self.wrap_image(raw, info)
    }

    pub unsafe fn wrap_image(&self, raw: vk::Image, info: vk::ImageCreateInfo) -> Image {
        let vk::ImageCreateInfo { format, samples, usage, initial_layout: layout, .. } = info;
        self.view(Image { raw, view: vk::ImageView::null(), format, samples, usage, layout, mip: 0, layer: 0 })
    }

    /// Gives it a view of its mip level and layer.
    pub unsafe fn view(&self, image: Image) -> Image {
        self.view_of_layers(image, 1)
    }

    /// Gives it a view that begins at its layer.
    pub unsafe fn view_of_layers(&self, image: Image, count: u32) -> Image {
        let kind = if count == 1 { vk::ImageViewType::TYPE_2D } else { vk::ImageViewType::TYPE_2D_ARRAY };
        let info = vk::ImageViewCreateInfo::default().image(image.raw).view_type(kind).format(image.format);
        let view = self.device.create_image_view(&info.subresource_range(image.range().layer_count(count)), None);
        Image { view: self.keep("view", view, ash::Device::destroy_image_view), ..image }
    }
}
