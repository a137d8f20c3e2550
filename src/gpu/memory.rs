//! Buffers and images, in as many copies as a resource has.

use super::claim::Claim;
use super::device::Device;
use super::failure::During;
use super::formats::{self, TexelFormat};
use super::info::Capabilities;
use super::owned::Owned;
use crate::error::{Error, Result};
use crate::sync::masks::Aspects;
use crate::sync::plan::{Name, QueueKind, Range, Sharing};
use crate::sync::usage::Usage;
use ash::vk;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};
use gpu_allocator::{AllocationError, MemoryLocation as HeapChoice};
use std::sync::{Arc, Mutex};

pub use vk::Format;

/// Every device allows an image this many.
pub const MAX_LAYERS: u32 = 256;

/// All that decides how a buffer or an image is made.
#[derive(Clone, Debug, PartialEq)]
pub struct Description {
    pub name: Name,
    pub shape: Shape,
    pub sharing: Sharing,
    pub copies: u32,
}

/// A buffer or an image, with its size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Buffer { size: u64, location: MemoryLocation },
    Image(ImageShape),
}

/// Where a buffer's memory is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MemoryLocation {
    Device,
    /// Mapped, and on the device where it can be: quick for the GPU's atomics, slow for the host's reads.
    Shared,
    /// Mapped, and quick for the host to read.
    Host,
}

/// A two-dimensional image of one sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImageShape {
    pub size: [u32; 2],
    pub format: Format,
    pub mips: u32,
    pub layers: u32,
    pub usage: vk::ImageUsageFlags,
    /// A config's copy may use it on the transfer queue, so if it is CONCURRENT that family shares it too.
    pub meets_transfer_queue: bool,
}

impl Description {
    /// One copy, with EXCLUSIVE sharing.
    pub fn single(name: impl Into<Name>, shape: Shape) -> Self {
        Self { name: name.into(), shape, sharing: Sharing::Exclusive, copies: 1 }
    }

    /// All copies, without the mips and the padding.
    pub fn least_bytes(&self) -> u64 {
        self.shape.least_bytes() * u64::from(self.copies)
    }
}

impl Shape {
    /// `UNDEFINED` for a buffer.
    pub fn format(self) -> Format {
        if let Self::Image(image) = self { image.format } else { Format::UNDEFINED }
    }

    /// Without the mips and the padding.
    pub fn least_bytes(self) -> u64 {
        match self {
            Shape::Buffer { size, .. } => size,
            Shape::Image(ImageShape { size, format, layers, .. }) => {
                let known = TexelFormat::of(format).map(|it| (it.facts.block_extent, it.block_bytes()));
                let (block, bytes) = known.unwrap_or(([1, 1], 4));
                let blocks = [size[0].div_ceil(block[0]), size[1].div_ceil(block[1]), layers];
                blocks.map(u64::from).iter().product::<u64>() * bytes
            }
        }
    }

    /// Whether a device can make it.
    pub fn fits(self, device: &Capabilities) -> bool {
        match self {
            Self::Buffer { size, .. } => (1..=device.max_buffer_bytes).contains(&size),
            Self::Image(ImageShape { size, mips, layers, .. }) => {
                let has_sides = size.iter().all(|side| (1..=device.max_image_side).contains(side));
                has_sides
                    && (1..=size[0].max(size[1]).ilog2() + 1).contains(&mips)
                    && (1..=MAX_LAYERS).contains(&layers)
            }
        }
    }
}

impl ImageShape {
    /// One mip and one layer, which can be cleared and copied.
    pub fn plain(size: [u32; 2], format: Format) -> Self {
        let usage = vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
        Self { size, format, mips: 1, layers: 1, usage, meets_transfer_queue: false }
    }

    pub fn aspects(&self) -> Aspects {
        formats::aspects(self.format)
    }

    pub fn mip_size(&self, mip: u32) -> [u32; 2] {
        self.size.map(|side| (side >> mip).max(1))
    }
}

/// A buffer or an image in all its copies, with the memory under them.
pub struct Memory {
    pub(super) description: Description,
    pub(super) claim: Claim,
    // Views go before their images, and both before the memory under them.
    /// Each view with its copy and its range. There are so few that a search is quicker than a hash.
    views: Mutex<Vec<(usize, Range, Owned<vk::ImageView>)>>,
    buffers: Vec<Owned<vk::Buffer>>,
    images: Vec<Owned<vk::Image>>,
    allocations: Vec<Block>,
    device: Arc<Device>,
}

struct Block {
    allocation: Allocation,
    device: Arc<Device>,
}

impl Memory {
    pub fn new(device: &Arc<Device>, description: Description) -> Result<Self> {
        if !description.shape.fits(device.capabilities()) {
            return Err(Error::Input(format!("`{}` has a size that this device does not allow", description.name)));
        }
        let mut memory = Self {
            description: description.clone(),
            claim: Claim::default(),
            views: Mutex::default(),
            buffers: Vec::new(),
            images: Vec::new(),
            allocations: Vec::new(),
            device: device.clone(),
        };
        let capabilities = device.capabilities();
        let (mode, families) = if description.sharing == Sharing::Concurrent && capabilities.has_two_families() {
            // Sharing with a transfer family can cost an image its compression, even if nothing runs there.
            let with_all = !matches!(description.shape, Shape::Image(image) if !image.meets_transfer_queue);
            let sharers = capabilities.queues.iter().filter(|queue| with_all || queue.kind != QueueKind::Transfer);
            (vk::SharingMode::CONCURRENT, sharers.map(|queue| queue.family).collect())
        } else {
            (vk::SharingMode::EXCLUSIVE, Vec::new())
        };
        for copy in 0..description.copies as usize {
            let name = memory.copy_name(copy);
            match description.shape {
                Shape::Buffer { size, location } => {
                    let info = vk::BufferCreateInfo::default().size(size).sharing_mode(mode);
                    memory.add_buffer(&name, info.queue_family_indices(&families), location)?;
                }
                Shape::Image(shape) => {
                    let info = vk::ImageCreateInfo::default().sharing_mode(mode).queue_family_indices(&families);
                    memory.add_image(&name, info, shape)?;
                }
            }
        }
        Ok(memory)
    }

    /// A buffer that starts out with `contents`.
    pub fn upload(device: &Arc<Device>, name: Name, contents: &[u8]) -> Result<Self> {
        let shape = Shape::Buffer { size: contents.len() as u64, location: MemoryLocation::Host };
        Self::beginning_with(device, Description::single(name, shape), contents)
    }

    /// A mapped buffer of one copy, with these `contents` first.
    pub fn beginning_with(device: &Arc<Device>, description: Description, contents: &[u8]) -> Result<Self> {
        let mut memory = Self::new(device, description)?;
        // SAFETY: the buffer is new.
        let mapped = unsafe { memory.mapped_mut() };
        mapped[..contents.len()].copy_from_slice(contents);
        mapped[contents.len()..].fill(0);
        Ok(memory)
    }

    /// The contents of a mapped buffer.
    ///
    /// # Safety
    /// No frame in flight may write the buffer while the slice lives.
    pub(super) unsafe fn mapped(&self) -> &[u8] {
        self.allocations[0].allocation.mapped_slice().expect("only mapped buffers are read")
    }

    /// # Safety
    /// No frame in flight may use the buffer while the slice lives.
    pub(super) unsafe fn mapped_mut(&mut self) -> &mut [u8] {
        self.allocations[0].allocation.mapped_slice_mut().expect("only mapped buffers are written")
    }

    /// Whether it is what `wanted` describes, on this device, whatever its name.
    pub(super) fn suits(&self, wanted: &Description, device: &Arc<Device>) -> bool {
        let Description { shape, sharing, copies, .. } = self.description;
        (shape, sharing, copies) == (wanted.shape, wanted.sharing, wanted.copies) && Arc::ptr_eq(&self.device, device)
    }

    pub fn bytes(&self) -> u64 {
        self.allocations.iter().map(|block| block.allocation.size()).sum()
    }

    pub(super) fn buffer(&self, copy: usize) -> vk::Buffer {
        *self.buffers[copy]
    }

    pub(super) fn image(&self, copy: usize) -> vk::Image {
        *self.images[copy]
    }

    /// A view of several layers is an array.
    pub(super) fn view(&self, copy: usize, range: Range) -> Result<vk::ImageView> {
        let Shape::Image(shape) = self.description.shape else { unreachable!("buffers have no views") };
        let mut views = self.views.lock().expect("nothing panics while it holds the views");
        if let Some((.., view)) = views.iter().find(|known| known.0 == copy && known.1 == range) {
            return Ok(**view);
        }
        let wanted = subresources(range);
        assert!(
            wanted.base_mip_level + wanted.level_count <= shape.mips
                && wanted.base_array_layer + wanted.layer_count <= shape.layers,
            "{} has no such mips or layers",
            self.description.name
        );
        // SAFETY: the image is this memory's own, in its format and with that range, and the views are dropped first.
        let view = unsafe { create_view(&self.device, &self.copy_name(copy), self.image(copy), shape.format, range) }?;
        let raw = *view;
        views.push((copy, range, view));
        Ok(raw)
    }

    fn copy_name(&self, copy: usize) -> String {
        match self.description.copies {
            1 => self.description.name.to_string(),
            _ => format!("{} #{copy}", self.description.name),
        }
    }

    fn add_buffer(&mut self, name: &str, info: vk::BufferCreateInfo, location: MemoryLocation) -> Result<()> {
        use vk::BufferUsageFlags as Flags;
        // Every usage, so that a switch of how a buffer is read keeps the buffer.
        let usage = Flags::STORAGE_BUFFER | Flags::VERTEX_BUFFER | Flags::INDEX_BUFFER | Flags::INDIRECT_BUFFER;
        let info = info.usage(usage | Flags::UNIFORM_BUFFER | Flags::TRANSFER_SRC | Flags::TRANSFER_DST);
        let heap = match location {
            MemoryLocation::Device => HeapChoice::GpuOnly,
            MemoryLocation::Shared => HeapChoice::CpuToGpu,
            MemoryLocation::Host => HeapChoice::GpuToCpu,
        };
        let device = self.device.clone();
        // SAFETY: the buffer is new, and is bound once, to memory that meets its requirements and outlives it.
        unsafe {
            let buffer = device.own(name, device.raw.create_buffer(&info, None))?;
            let (memory, offset) =
                self.allocate(name, device.raw.get_buffer_memory_requirements(*buffer), heap, true)?;
            device.raw.bind_buffer_memory(*buffer, memory, offset).during(format_args!("binding {name}"))?;
            self.buffers.push(buffer);
        }
        Ok(())
    }

    fn add_image(&mut self, name: &str, info: vk::ImageCreateInfo, shape: ImageShape) -> Result<()> {
        let info = info
            .image_type(vk::ImageType::TYPE_2D)
            .format(shape.format)
            .extent(vk::Extent3D { width: shape.size[0], height: shape.size[1], depth: 1 })
            .mip_levels(shape.mips)
            .array_layers(shape.layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(shape.usage);
        let device = self.device.clone();
        // SAFETY: the image is new, and is bound once, to memory that meets its requirements and outlives it.
        unsafe {
            let image = device.own(name, device.raw.create_image(&info, None))?;
            let requirements = device.raw.get_image_memory_requirements(*image);
            let (memory, offset) = self.allocate(name, requirements, HeapChoice::GpuOnly, false)?;
            device.raw.bind_image_memory(*image, memory, offset).during(format_args!("binding {name}"))?;
            self.images.push(image);
        }
        Ok(())
    }

    fn allocate(
        &mut self,
        name: &str,
        requirements: vk::MemoryRequirements,
        location: HeapChoice,
        linear: bool,
    ) -> Result<(vk::DeviceMemory, u64)> {
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let request = AllocationCreateDesc { name, requirements, location, linear, allocation_scheme };
        let allocation = self.device.allocator().allocate(&request).map_err(|cause| match cause {
            AllocationError::OutOfMemory => {
                Error::OutOfMemory(format!("allocating {} MiB for {name}", requirements.size.div_ceil(1 << 20)))
            }
            other => Error::Machine(format!("cannot allocate {name}: {other}")),
        })?;
        // SAFETY: the handle is only named, and bound to at this allocation's own offset.
        let place = (unsafe { allocation.memory() }, allocation.offset());
        // SAFETY: the allocator made the handle on this device.
        unsafe { self.device.name(place.0, &format!("{location:?} block")) };
        self.allocations.push(Block { allocation, device: self.device.clone() });
        Ok(place)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // Freeing fails only for an allocation of another allocator.
        let _ = self.device.allocator().free(std::mem::take(&mut self.allocation));
    }
}

pub(super) fn subresources(range: Range) -> vk::ImageSubresourceRange {
    let Range::Image { base_mip, mip_count, base_layer, layer_count, aspects } = range else {
        unreachable!("buffers have no subresources")
    };
    vk::ImageSubresourceRange {
        aspect_mask: aspects,
        base_mip_level: base_mip,
        level_count: mip_count,
        base_array_layer: base_layer,
        layer_count,
    }
}

/// # Safety
/// `image` must be a live image of `device` that has `format` and contains `range`, and must outlive the view.
pub(super) unsafe fn create_view(
    device: &Arc<Device>,
    name: &str,
    image: vk::Image,
    format: Format,
    range: Range,
) -> Result<Owned<vk::ImageView>> {
    let range = subresources(range);
    let kind = if range.layer_count > 1 { vk::ImageViewType::TYPE_2D_ARRAY } else { vk::ImageViewType::TYPE_2D };
    let info = vk::ImageViewCreateInfo::default().image(image).view_type(kind).format(format).subresource_range(range);
    let name = format!("{name} view (mip {}, layer {})", range.base_mip_level, range.base_array_layer);
    // SAFETY: the caller's promise.
    unsafe { device.own(&name, device.raw.create_image_view(&info, None)) }
}

/// Whether the hardware encodes what is written to this format.
pub fn is_srgb(format: Format) -> bool {
    matches!(format, Format::B8G8R8A8_SRGB | Format::R8G8B8A8_SRGB)
}

/// What an image must be made with, to be used so.
pub fn image_usage(usage: Usage) -> vk::ImageUsageFlags {
    match usage {
        Usage::Sampled(_) | Usage::SampledWhileTested(_) => vk::ImageUsageFlags::SAMPLED,
        Usage::Color(_) => vk::ImageUsageFlags::COLOR_ATTACHMENT,
        Usage::Depth(_) | Usage::DepthTest => vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT,
        Usage::CopySource => vk::ImageUsageFlags::TRANSFER_SRC,
        Usage::CopyDestination | Usage::Clear => vk::ImageUsageFlags::TRANSFER_DST,
        _ => vk::ImageUsageFlags::STORAGE,
    }
}
